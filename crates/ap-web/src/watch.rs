//! Telling an open page that it is out of date.
//!
//! Files are polled, and only while a page listens: a runner's death changes no file, and network
//! file systems send no events.

use std::convert::Infallible;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use ap_store::Project;
use ap_store::hand_overs::HandOver;
use ap_store::logs::LogFile;
use ap_store::notes::Notes;
use ap_view::jobs::works_on;
use axum::extract::{Query, State};
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use serde::Deserialize;

use crate::app::{App, FileStamp, Reading};
use crate::{branches, logs};

const INTERVAL: Duration = Duration::from_millis(150);

/// What a page shows: every project or one, and with that perhaps one of its tasks or logs.
#[derive(Clone, Default, Deserialize)]
pub(crate) struct Watched {
    pub project: Option<String>,
    pub run: Option<String>,
    pub task: Option<String>,
    pub log: Option<String>,
}

impl Watched {
    /// Differs whenever the page would.
    pub fn version(&self, app: &App) -> String {
        let mut hasher = DefaultHasher::new();
        match self.project.as_deref().map(|key| app.project(key)) {
            None => {
                let projects = app.home.projects().unwrap_or_default();
                projects.iter().for_each(|project| hash_run(app, project, &mut hasher));
            }
            Some(Ok(project)) => {
                hash_run(app, &project, &mut hasher);
                hash_afterwards(app, &project, self.run.as_deref(), &mut hasher);
                ap_ops::waking::warning(&app.home).hash(&mut hasher);
                let (folder, notes) = (project.current(), Notes::new(project.root()));
                let log = self.log.as_deref().and_then(|name| logs::locate(&folder, name));
                let paths = [folder.events_path(), folder.review_path(), notes.architecture_path()]
                    .into_iter();
                let growing = self.task.iter().flat_map(|task| logs_in_use(app, &project, task));
                for path in paths.chain(growing.chain(log).map(|log| log.path)) {
                    FileStamp::of(&path).hash(&mut hasher);
                }
            }
            Some(Err(_)) => {}
        }
        format!("{:x}", hasher.finish())
    }
}

/// A task's page shows the ends of these, and they grow while nothing else changes.
fn logs_in_use(app: &App, project: &Project, task: &str) -> Vec<LogFile> {
    let folder = project.current();
    let Ok(Some(state)) = app.read(&folder).state else { return Vec::new() };
    let jobs = state.run.jobs.iter().filter(|job| works_on(&state.run, job, task));
    jobs.filter_map(|job| logs::latest_of(&folder, job)).collect()
}

/// The queue, the user's own branch, and any merge or push, which may be that of an earlier run.
fn hash_afterwards(app: &App, project: &Project, run: Option<&str>, hasher: &mut impl Hasher) {
    let folder = run.and_then(|id| project.past(id)).unwrap_or_else(|| project.current());
    if let Ok(Some(state)) = app.read(&folder).state {
        branches::ref_stamps(project, &state.run).hash(hasher);
    }
    FileStamp::of(&project.queue_path()).hash(hasher);
    HandOver::ALL.map(|kind| folder.hand_over(kind)).hash(hasher);
}

fn hash_run(app: &App, project: &Project, hasher: &mut impl Hasher) {
    let Reading { stamp, state } = app.read(&project.current());
    stamp.hash(hasher);
    let is_unfinished = state.ok().flatten().is_some_and(|state| !state.run.is_finished());
    if is_unfinished && project.runner_is_alive() {
        FileStamp::of(&project.live_path()).hash(hasher);
    }
}

/// Sends the version at once, and again whenever it changes.
pub(crate) async fn events(
    State(app): State<Arc<App>>,
    Query(watched): Query<Watched>,
) -> impl IntoResponse {
    let versions = futures_util::stream::unfold(String::new(), move |sent| {
        let (app, watched) = (Arc::clone(&app), watched.clone());
        async move {
            let version = next_version(app, watched, &sent).await?;
            let event = Event::default().retry(Duration::from_secs(1)).data(&version);
            Some((Ok::<_, Infallible>(event), version))
        }
    });
    // The header keeps a proxy from holding events back.
    ([("x-accel-buffering", "no")], Sse::new(versions).keep_alive(KeepAlive::default()))
}

async fn next_version(app: Arc<App>, watched: Watched, sent: &str) -> Option<String> {
    if !sent.is_empty() {
        tokio::time::sleep(INTERVAL).await;
    }
    loop {
        let (app, watched) = (Arc::clone(&app), watched.clone());
        let version = tokio::task::spawn_blocking(move || watched.version(&app)).await.ok()?;
        if version != sent {
            return Some(version);
        }
        tokio::time::sleep(INTERVAL).await;
    }
}
