//! Reading one stored run on the terminal, on the dashboard, in the report and in a notification.

use ap_core::{Entry, EntryKind, Run, TimelineEvent};
use ap_ops::NotifierThread;
use ap_store::{Home, Project, State, Store, stored};
use ap_testkit::{Stage, wait_until};
use jiff::Timestamp;
use serde_json::Value;

use crate::dashboard::{Site, between};
use crate::notifications::webhook;
use crate::support::*;

/// A run as a case wants it to be found.
pub struct Scene {
    pub run: Run,
    pub runner_is_alive: bool,
    /// The event that brought the run here, if it is one that is notified.
    pub event: Option<TimelineEvent>,
}

/// A project whose state the test rewrites, with a dashboard and a notifier.
pub struct Surfaces {
    /// It holds the runner's lock. It is dropped before the stage, which waits for that lock.
    runner: Option<Store>,
    site: Site,
    stage: Stage,
    project: Project,
    /// A real run, in which the task `a` was reviewed and has landed.
    completed: State,
    last_entry: u64,
    notification: Value,
}

/// What each place says, with the name of the place.
pub type Readings = Vec<(&'static str, String)>;

impl Surfaces {
    pub fn new() -> Self {
        let stage = repo();
        stage.run_plan(&plan("a"), &[]).exits(0);
        let project = Project::at(stage.project());
        let completed = project.state().unwrap();
        let last_entry = completed.run.issued.entry;
        let (site, notification) = (Site::open(&stage), Value::Null);
        Self { runner: None, site, stage, project, completed, last_entry, notification }
    }

    /// Stores the completed run as `change` leaves it, and has a notification of it sent. Returns
    /// whether the change named the event for that notification.
    pub fn set_up(&mut self, change: fn(&mut Scene)) -> bool {
        let run = self.completed.run.clone();
        let mut scene = Scene { run, runner_is_alive: false, event: None };
        change(&mut scene);
        let Scene { mut run, runner_is_alive, event } = scene;

        self.runner = None;
        wait_until("the lock is free", || !self.project.runner_is_alive());
        if runner_is_alive {
            self.runner = Store::for_runner(&self.project).unwrap();
        }

        let has_event = event.is_some();
        let any_news = TimelineEvent::Worded { kind: EntryKind::Waiting, text: "News".into() };
        self.last_entry += 1;
        let (seq, at) = (self.last_entry, Timestamp::now());
        run.timeline = vec![Entry { seq, at, task: None, event: event.unwrap_or(any_news) }];
        let state = State { run, ..self.completed.clone() };
        stored::write(&self.project.current().state_path(), &state).unwrap();
        // The real run's own entries are no news.
        self.stage.write(".ap/events.jsonl", "");
        let (url, bodies) = webhook("204 No Content");
        self.stage.configure(&format!("notify = {{ webhook = {url:?}, timeout = '3m' }}"));
        let home = Home::at(self.stage.home().join(".ap"));
        drop(NotifierThread::start(&home, &self.project, &state));
        self.notification = bodies.try_recv().expect("a notification");
        has_event
    }

    pub fn standing(&self) -> Readings {
        let listed = self.printed(&["status", "--all"]);
        vec![
            ("ap status", between(&self.printed(&["status"]), "Story: ", ",").into()),
            ("ap status --all", column(&listed, 1).split(" (").next().unwrap().into()),
            ("ap report --list", column(&self.printed(&["report", "--list"]), 1)),
            ("the overview", badge(&self.site.page("/"))),
            ("the run's page", badge(&self.site.page(&self.site.run_path()))),
            ("the report", between(&self.printed(&["report"]), "**", ":").into()),
            ("a notification", self.notified("standing")),
        ]
    }

    pub fn notification_headline(&self) -> String {
        self.notified("title").replace("ap: project: ", "")
    }

    /// The outcome of the task `a`.
    pub fn outcome(&self) -> Readings {
        let (status, report) = (self.printed(&["status"]), self.printed(&["report"]));
        let (run_page, tally) = (self.site.run_path(), self.notified("tasks"));
        let list = self.site.page(&run_page);
        let row = between(&list, "id=\"task-a\"", "</li>");
        let evidence = between(&report, "- Result: ", "\n");
        vec![
            ("ap status", column(between(&status, "\n  a ", "\n"), 0)),
            ("the list of tasks", between(between(row, "class=\"state", "</a>"), ">", "<").into()),
            ("the task's page", badge(&self.site.page(&format!("{run_page}/t/a")))),
            ("the report's table", between(&report, "| `a` Write a | ", " |").into()),
            ("the report's evidence", evidence.split(',').next().unwrap().into()),
            ("a notification", tally.split(':').next().unwrap().into()),
        ]
    }

    fn printed(&self, args: &[&str]) -> String {
        self.stage.ap(args).exits(0).stdout
    }

    fn notified(&self, field: &str) -> String {
        self.notification[field].as_str().unwrap().into()
    }
}

/// A cell of a table's first row. Columns are at least two spaces apart.
fn column(table: &str, at: usize) -> String {
    table.split("  ").map(str::trim).filter(|cell| !cell.is_empty()).nth(at).unwrap().into()
}

fn badge(page: &str) -> String {
    let badge = between(page, "class=\"standing", "</span>");
    badge.split_once("</svg>").unwrap().1.into()
}
