//! Telling the user that a run needs them, waits on a limit, or has ended.
//!
//! The timeline is the queue, and `.ap/notified.json` says how far it has been taken. So each event
//! goes out once, whichever process recorded it, also if that one died before it could tell.

mod channels;
mod notice;

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::sync::mpsc::{Sender, channel};
use std::thread::JoinHandle;

use ap_core::{Entry, QueueHold};
use ap_files::durable;
use ap_files::text::{one_line, shortened};
use ap_guard::{Secrets, printable};
use ap_process::Environment;
use ap_store::config::{self, Config};
use ap_store::{At, Home, Project, Result, State, Timeline, stored};
use ap_view::News;
pub(crate) use channels::Channel;
use jiff::Timestamp;
use notice::Notice;
use serde::{Deserialize, Serialize};

const LOG_BYTES: u64 = 256 << 10;

/// Delivers on a thread of its own. Dropping it waits for what has been asked of it.
pub struct NotifierThread {
    calls: Option<Sender<Call>>,
    thread: Option<JoinHandle<()>>,
}

enum Call {
    News,
    /// Something that no entry of the timeline tells.
    Failure(News),
}

struct Notifier {
    home: Home,
    project: Project,
    config: Config,
    env: Environment,
    secrets: Secrets,
}

/// What has been told of one run.
#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
struct Told {
    run: String,
    seq: u64,
    /// Why the runner last gave up. Each wake-up may run into it again.
    failure: Option<String>,
}

impl stored::Stored for Told {}

impl NotifierThread {
    /// Begins with whatever an earlier process left untold.
    pub fn start(home: &Home, project: &Project, state: &State) -> Self {
        let Some(notifier) = Notifier::new(home, project, state) else {
            return Self { calls: None, thread: None };
        };
        let (calls, inbox) = channel();
        let deliver = move || {
            notifier.tell(None);
            while let Ok(first) = inbox.recv() {
                let mut waiting = [first].into_iter().chain(inbox.try_iter());
                notifier.tell(waiting.find_map(|call| match call {
                    Call::News => None,
                    Call::Failure(news) => Some(news),
                }));
            }
        };
        Self { calls: Some(calls), thread: Some(std::thread::spawn(deliver)) }
    }

    /// `entries` have just been saved.
    pub fn hear(&self, entries: &[Entry]) {
        if entries.iter().any(|entry| ap_view::is_noteworthy(&entry.event)) {
            self.call(Call::News);
        }
    }

    pub fn runner_failed(&self, cause: &impl ToString) {
        self.call(Call::Failure(News::of_runner_failure(&cause.to_string())));
    }

    pub(crate) fn queue_is_held(&self, hold: &QueueHold) {
        self.call(Call::Failure(News::of_held_queue(hold)));
    }

    fn call(&self, call: Call) {
        let _ = self.calls.as_ref().map(|calls| calls.send(call));
    }
}

impl Drop for NotifierThread {
    fn drop(&mut self) {
        self.calls = None;
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

/// Tells what a runner recorded just before it was killed.
pub(crate) fn catch_up(home: &Home, project: &Project, state: &State) {
    let told = Told::read(project);
    if told.run == state.run.id && told.seq < state.run.issued.entry && !state.needs_runner() {
        drop(NotifierThread::start(home, project, state));
    }
}

impl Notifier {
    /// `None` if the user wants no notifications.
    fn new(home: &Home, project: &Project, state: &State) -> Option<Self> {
        // The user's file alone has these settings, and a fault in the project's is worth telling.
        let load = |project| config::load(home.path(), project).ok();
        let config = load(Some(project.root())).or_else(|| load(None))?.config;
        if Channel::all(&config.notify).is_empty() {
            return None;
        }
        let env = state.launch.restore(&Environment::inherited());
        let secrets = ap_store::secrets::known(project, &config, &env);
        Some(Self { home: home.clone(), project: project.clone(), config, env, secrets })
    }

    fn tell(&self, failure: Option<News>) {
        match self.take_notices(failure) {
            Ok(notices) => std::thread::scope(|scope| {
                for channel in Channel::all(&self.config.notify) {
                    let notices = &notices;
                    scope.spawn(move || self.deliver(channel, notices));
                }
            }),
            Err(error) => self.log(&format!("nothing was sent: {error}")),
        }
    }

    /// The lock is not held while delivering, since a notifier may itself run `ap`.
    fn take_notices(&self, failure: Option<News>) -> Result<Vec<Notice>> {
        let lock = self.project.dir().join("notified.lock");
        let _turn = durable::wait_for_lock(&lock).at(&lock)?;
        // The timeline first, so that the state is at least as new as each entry.
        let mut entries = Timeline::from_start(&self.project.current()).read_new();
        let run = self.project.state()?.run;
        entries.extend(run.timeline.iter().cloned());
        let before = Told::read(&self.project);
        let fresh = Told { run: run.id.clone(), ..Told::default() };
        let mut told = if before.run == run.id { before.clone() } else { fresh };
        let (view, mut notices) = (self.project.view(&run), Vec::new());
        for entry in entries {
            if entry.seq > told.seq {
                told.seq = entry.seq;
                notices.extend(self.notice_of(view, &entry));
            }
        }
        if let Some(news) = failure.filter(|news| told.failure.as_ref() != Some(&news.text)) {
            told.failure = Some(news.text.clone());
            notices.push(self.notice_of_failure(view, news));
        }
        if told != before {
            // On a full disk it is better to tell twice than never.
            let _ = stored::write_lightly(&Told::path(&self.project), &told);
        }
        Ok(notices)
    }

    /// No notice is begun after `notify.timeout`, so a long queue cannot hold up the exit.
    fn deliver(&self, channel: Channel, notices: &[Notice]) {
        let (start, timeout) = (std::time::Instant::now(), self.config.notify.timeout);
        for notice in notices {
            let sent = if start.elapsed() < timeout {
                channel.send(notice, &self.project, &self.env, timeout)
            } else {
                Err("the ones before it used up `notify.timeout`".into())
            };
            if let Err(cause) = sent {
                self.log(&format!("{channel} failed for \"{}\": {cause}", notice.title));
            }
        }
    }

    fn log(&self, text: &str) {
        let (path, line) = (self.project.notify_log(), one_line(&self.clean(text, 2_000)));
        durable::restart_log_over(&path, LOG_BYTES);
        let _ = std::fs::create_dir_all(self.project.current().logs());
        let file = File::options().append(true).create(true).open(path);
        let line = format!("{:.0} {line}\n", Timestamp::now());
        let _ = file.and_then(|mut file| file.write_all(line.as_bytes()));
    }

    /// Masked before it is cut, so that no half of a secret is left.
    fn clean(&self, text: &str, bytes: usize) -> String {
        shortened(&self.secrets.mask(&printable(text)), bytes)
    }
}

impl Told {
    fn read(project: &Project) -> Self {
        stored::read(&Self::path(project), String::new).ok().flatten().unwrap_or_default()
    }

    fn path(project: &Project) -> PathBuf {
        project.dir().join("notified.json")
    }
}
