//! The addresses of a project's pages. Notifications rely on `/p/KEY` and `/p/KEY/t/TASK`,
//! from which a browser that has signed in finds its way to the same page under the secret root.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::watch::Watched;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

#[derive(Clone)]
pub(crate) struct Links {
    /// The address of the project's first page.
    project: String,
    /// Set for an earlier run, and then part of every link.
    past: Option<String>,
}

impl Links {
    pub fn new(root: &str, key: &str, past: Option<String>) -> Self {
        Self { project: format!("{root}/p/{key}"), past }
    }

    pub fn of_run(&self, past: Option<&str>) -> Self {
        Self { project: self.project.clone(), past: past.map(Into::into) }
    }

    pub fn run(&self) -> String {
        self.to(&[], &[])
    }

    pub fn task(&self, id: &str) -> String {
        self.to(&["t", id], &[])
    }

    /// `name` is a path under `logs/`.
    pub fn log(&self, name: &str) -> String {
        self.to(&["log"], &[("name", name)])
    }

    pub fn to(&self, path: &[&str], query: &[(&str, &str)]) -> String {
        let mut link = self.project.clone();
        for segment in path {
            link.push('/');
            link.extend(utf8_percent_encode(segment, RESERVED));
        }
        let past = self.past.as_deref().map(|id| ("run", id));
        with_query(link, query.iter().copied().chain(past))
    }
}

pub fn events(root: &str, Watched { project, log }: &Watched) -> String {
    let given = [("project", project), ("log", log)].into_iter();
    let query = given.filter_map(|(name, value)| Some((name, value.as_deref()?)));
    with_query(format!("{root}/events"), query)
}

fn with_query<'a>(mut link: String, query: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    for (at, (name, value)) in query.enumerate() {
        link.extend([if at == 0 { "?" } else { "&" }, name, "="]);
        link.extend(utf8_percent_encode(value, RESERVED));
    }
    link
}
