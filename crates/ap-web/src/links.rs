//! The addresses of a run's pages. Each names its run, so it still holds after the next has started.

use axum::http::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::comparison::file;
use crate::comparison::rows::{Line, Side};
use crate::watch::Watched;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

#[derive(Clone)]
pub(crate) struct Links {
    project: String,
    run: String,
}

impl Links {
    pub fn new(root: &str, key: &str, run: &str) -> Self {
        let project = format!("{root}/p/{key}");
        Self { run: format!("{project}/r/{}", utf8_percent_encode(run, RESERVED)), project }
    }

    /// Leads to whichever run of the project is the latest when it is opened.
    pub fn latest_run(&self) -> &str {
        &self.project
    }

    /// An address of the project that names no run in its path, moved to this run.
    pub fn naming_the_run(&self, address: &Uri) -> String {
        let page = address.path().strip_prefix(&self.project).unwrap_or_default();
        format!("{}{page}{}", self.run, query_without(address, "run"))
    }

    pub fn run(&self) -> String {
        self.to(&[], &[])
    }

    pub fn task(&self, id: &str) -> String {
        self.to(&["t", id], &[])
    }

    /// A file as the task changed it.
    pub fn file(&self, task: &str, path: &str, line: Option<u32>) -> String {
        let line = line.map(|number| Line { side: Side::New, number });
        format!("{}#{}", self.to(&["t", task, "diff"], &[]), file::anchor(path, line))
    }

    /// `name` is a path under `logs/`.
    pub fn log(&self, name: &str) -> String {
        self.to(&["log"], &[("name", name)])
    }

    /// One version of a file, by its id in git.
    pub fn blob(&self, id: &str) -> String {
        self.to(&["blob"], &[("name", id)])
    }

    /// `name` is a path under `logs/`.
    pub fn evidence(&self, name: &str) -> String {
        self.to(&["evidence"], &[("name", name)])
    }

    pub fn to(&self, path: &[&str], query: &[(&str, &str)]) -> String {
        let mut link = self.run.clone();
        for segment in path {
            link.push('/');
            link.extend(utf8_percent_encode(segment, RESERVED));
        }
        with_query(link, query.iter().copied())
    }
}

pub fn events(root: &str, Watched { project, run, task, log }: &Watched) -> String {
    let given = [("project", project), ("run", run), ("task", task), ("log", log)].into_iter();
    let query = given.filter_map(|(name, value)| Some((name, value.as_deref()?)));
    with_query(format!("{root}/events"), query)
}

/// With its question mark, unless nothing is left.
pub fn query_without(address: &Uri, name: &str) -> String {
    let pairs = address.query().unwrap_or_default().split('&');
    let is_kept = |pair: &&str| !pair.is_empty() && pair.split('=').next() != Some(name);
    let kept: Vec<&str> = pairs.filter(is_kept).collect();
    if kept.is_empty() { String::new() } else { format!("?{}", kept.join("&")) }
}

fn with_query<'a>(mut link: String, query: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    for (at, (name, value)) in query.enumerate() {
        link.extend([if at == 0 { "?" } else { "&" }, name, "="]);
        link.extend(utf8_percent_encode(value, RESERVED));
    }
    link
}
