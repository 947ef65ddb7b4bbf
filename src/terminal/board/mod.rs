//! The live board: what is running now, and how far the run is.

use std::time::Duration;

use ap_core::{Job, Run, Stage, Task, TaskStatus, TodoStatus, Usage, Work};
use ap_store::{Activity, Live};
use ap_view::words;
use jiff::Timestamp;

use super::screen::Size;
use super::{Line, Tone, table, times};

pub struct Board<'a> {
    pub run: &'a Run,
    pub live: &'a Live,
    pub wake_at: Option<Timestamp>,
    pub now: Timestamp,
    pub elapsed: Duration,
    /// What Ctrl-C does.
    pub hint: &'a str,
}

impl Board<'_> {
    pub fn lines(&self, room: Size) -> Vec<Line> {
        let footer = self.footer(room.columns);
        let mut lines = table(self.rows(room.columns));
        let for_rows = room.rows.saturating_sub(footer.len());
        if lines.len() > for_rows {
            let hidden = lines.split_off(for_rows.saturating_sub(1)).len();
            let more = Line::of(Tone::Faint, format!("  and {hidden} more"));
            lines.extend((for_rows > 0).then_some(more));
        }
        let lines = lines.into_iter().chain(footer).take(room.rows);
        lines.map(|line| line.cut(room.columns)).collect()
    }

    /// The run's own jobs, then its tasks in the plan's order, so that rows keep their places.
    fn rows(&self, columns: usize) -> Vec<[Line; 5]> {
        let own = self.run.jobs.iter().filter(|job| job.work().task().is_none());
        let own = own.map(|job| {
            let (name, title) = describe(job.work());
            self.row(name, title, job.work().name(), Some(job), columns)
        });
        let tasks = self.run.tasks.iter().filter(|task| task.status == TaskStatus::InProgress);
        let tasks = tasks.map(|task| {
            let mut jobs = self.run.jobs.iter().filter(|job| !job.stale);
            let job = jobs.find(|job| job.work().task() == Some(task.id()));
            self.row(task.id(), &task.spec.title, &stage(task, job), job, columns)
        });
        own.chain(tasks).collect()
    }

    fn row(
        &self,
        name: &str,
        title: &str,
        stage: &str,
        job: Option<&Job>,
        columns: usize,
    ) -> [Line; 5] {
        const SPINNER: [char; 8] = ['⠋', '⠙', '⠸', '⢰', '⣠', '⣄', '⡆', '⠇'];
        let frame = (self.elapsed.as_millis() / 100) as usize % SPINNER.len();
        let mark = if job.is_some() { SPINNER[frame] } else { '·' };
        let elapsed = job.map(|job| times::between(job.started_at, self.now)).unwrap_or_default();
        [
            Line::of(Tone::Accent, format!("{mark} {name}")).cut(2 + columns / 6),
            Line::plain(title).cut(columns / 4),
            Line::of(Tone::Strong, stage),
            Line::of(Tone::Faint, elapsed),
            job.and_then(|job| self.live.jobs.get(&job.id)).map(doing).unwrap_or_default(),
        ]
    }

    fn footer(&self, columns: usize) -> Vec<Line> {
        let mut lines = vec![self.progress(columns)];
        if let [first, ..] = &self.run.questions[..] {
            let count = words::counted(self.run.questions.len(), "question");
            let line = Line::of(Tone::Attention, format!("{count} for `ap interact`: "));
            lines.push(line.then(Tone::Plain, ap_view::question_text(first)));
        }
        if let Some(at) = self.wake_at {
            let broken = self.run.machine_hold.as_ref().is_some_and(|hold| hold.until == at);
            let what = if broken { "a failure to pass" } else { "an agent" };
            let text = format!("Waiting for {what}; next try {}", times::countdown(self.now, at));
            lines.push(Line::of(Tone::Attention, text));
        }
        lines.push(Line::of(Tone::Faint, self.hint));
        lines
    }

    fn progress(&self, columns: usize) -> Line {
        let (done, all) = (self.run.count(TaskStatus::Completed), self.run.tasks.len());
        let length = (columns / 4).min(30);
        let bar = (done * length).checked_div(all).map_or_else(Line::default, |full| {
            Line::of(Tone::Good, "━".repeat(full))
                .then(Tone::Faint, "─".repeat(length - full))
                .then(Tone::Strong, format!(" {done}/{all} tasks"))
                .then(Tone::Plain, " · ")
        });
        let running = self.run.jobs.iter().filter_map(|job| self.live.jobs.get(&job.id));
        let spent = running.map(|activity| &activity.usage).chain([&self.run.usage()]).sum();
        let cost = cost(self.run, &spent).map(|cost| format!(" · {cost}")).unwrap_or_default();
        bar.then(Tone::Plain, words::duration(self.elapsed) + &cost)
    }
}

/// `$1.42 of $50.00`; `None` while no agent has reported a cost.
pub fn cost(run: &Run, spent: &Usage) -> Option<String> {
    let cap = run.settings.max_cost_usd.map(|cap| format!(" of {}", words::dollars(cap)));
    Some(words::dollars(spent.cost_usd?) + &cap.unwrap_or_default())
}

fn describe(work: &Work) -> (&'static str, &str) {
    match work {
        Work::Survey { aspect } => ("Surveyor", aspect),
        Work::Plan => ("Architect", "Writing the plan"),
        Work::Prepare => ("run", "Setup and baseline"),
        Work::TimeFinalGates => ("run", "Timing the final gates"),
        Work::TrySetup { .. } => ("run", "Finding out why setup failed"),
        Work::Verify => ("run", "The whole result"),
        Work::Audit => ("Auditor", "The whole result"),
        Work::Deliver => ("run", "Handing over"),
        _ => ("run", "Merge queue"),
    }
}

fn stage(task: &Task, job: Option<&Job>) -> String {
    let name = match (job, task.stage) {
        (Some(job), _) => job.work().name(),
        (None, Stage::Queue) => "queued",
        (None, _) => "waiting",
    };
    if task.attempts > 1 { format!("{name} #{}", task.attempts) } else { name.into() }
}

fn doing(Activity { doing, todos, .. }: &Activity) -> Line {
    let done = todos.iter().filter(|todo| todo.status == TodoStatus::Completed).count();
    let progress = (!todos.is_empty()).then(|| format!("{done}/{} ", todos.len()));
    Line::of(Tone::Good, progress.unwrap_or_default()).then(Tone::Faint, doing)
}

#[cfg(test)]
mod tests;
