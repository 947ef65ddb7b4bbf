//! `ap logs`: the timeline, or what agents and gates wrote.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::Result;
use ap_core::{Entry, Run, Task};
use ap_guard::Secrets;
use ap_process::LogFollower;
use ap_store::logs::LogKind;
use ap_store::{Project, RunFolder, Timeline};

use super::Context;
use super::which_run::{WhichRun, find_task};
use crate::exit::Exit;
use crate::terminal::{self, Line, Tone, times};

const POLL: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
pub struct Args {
    /// Show what this task's agents and gates wrote, instead of the timeline
    task: Option<String>,
    /// Show the jobs of no one task: planning, the merge queue, final gates and the audit
    #[arg(long, conflicts_with = "task")]
    other: bool,
    /// Also show the prompts that agents were given
    #[arg(long)]
    prompts: bool,
    /// Go on printing until the task or the run stops
    #[arg(long, short)]
    follow: bool,
    #[command(flatten)]
    which: WhichRun,
}

pub fn run(Context { project, .. }: &Context, args: Args) -> Result<Exit> {
    let (folder, run) = args.which.open(project)?;
    let task = args.task.as_deref().map(|id| find_task(&run, id)).transpose()?.map(Task::id);
    let of_jobs = task.is_some() || args.other || args.prompts;
    let mut jobs = of_jobs.then(|| JobLogs::new(&folder, task, args.prompts));
    let mut timeline = Timeline::from_start(&folder);
    let secrets = project.secrets();
    loop {
        // Asked before reading, so that the last lines are not missed.
        let goes_on = args.follow && may_write_more(project, &run, task)?;
        match &mut jobs {
            Some(jobs) => jobs.show_new(),
            None => terminal::show(timeline.read_new().iter().flat_map(|e| lines(e, &secrets))),
        }
        if !goes_on || terminal::reader_has_gone() {
            break;
        }
        std::thread::sleep(POLL);
    }
    if jobs.is_some_and(|jobs| jobs.current.is_none()) {
        terminal::note("there are no such logs: nothing has run yet, or `ap clean` removed them");
    }
    Ok(Exit::Done)
}

fn may_write_more(project: &Project, run: &Run, task: Option<&str>) -> Result<bool> {
    // The timeline is written after the state, and is whole only once the runner has gone.
    let alive = project.runner_is_alive();
    let now = project.state()?;
    let is_open = |id| now.run.task(id).is_some_and(|task| !task.status.is_settled());
    Ok(now.run.id == run.id && task.is_none_or(is_open) && (alive || now.needs_runner()))
}

fn lines(entry: &Entry, secrets: &Secrets) -> Vec<Line> {
    let mut start = Line::of(Tone::Faint, format!("{} ", times::date_and_clock(entry.at)));
    if let Some(task) = &entry.task {
        start = start.then(Tone::Accent, format!("{task}: "));
    }
    start.hanging(Tone::Plain, &secrets.mask(&ap_view::event_text(&entry.event)), terminal::width())
}

/// The logs of one task, or of the run's other jobs, each under a heading.
struct JobLogs<'a> {
    folder: &'a RunFolder,
    task: Option<&'a str>,
    with_prompts: bool,
    followers: HashMap<String, LogFollower>,
    /// The log whose heading was printed last.
    current: Option<String>,
}

impl<'a> JobLogs<'a> {
    fn new(folder: &'a RunFolder, task: Option<&'a str>, with_prompts: bool) -> Self {
        Self { folder, task, with_prompts, followers: HashMap::new(), current: None }
    }

    fn show_new(&mut self) {
        let files = self.folder.log_files(self.task).into_iter();
        for file in files.filter(|file| self.with_prompts || file.kind != LogKind::Prompt) {
            let follower = self.followers.entry(file.name.clone()).or_insert_with(|| file.follow());
            // A log may be cleaned away while it is followed.
            let text = follower.read_new().unwrap_or_default();
            let Some(text) = text.strip_suffix('\n') else { continue };
            if self.current.as_ref() != Some(&file.name) {
                let gap = self.current.is_some().then(Line::default);
                let what = if file.kind == LogKind::Prompt { " prompt" } else { "" };
                let heading = Line::of(Tone::Strong, format!("== {}{what} ", file.work))
                    .then(Tone::Faint, format!("(logs/{})", file.name));
                terminal::show(gap.into_iter().chain([heading]));
                self.current = Some(file.name);
            }
            terminal::say(text);
        }
    }
}
