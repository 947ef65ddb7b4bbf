//! The live board: what is running now, and how far the run is.

use std::time::Duration;

use ap_core::{Job, TaskStatus, TodoStatus};
use ap_store::{Activity, Live};
use ap_view::{RunView, jobs, words};

use super::screen::Size;
use super::status::wait_text;
use super::{Line, Tone, table};

pub struct Board<'a> {
    pub view: RunView<'a>,
    pub live: &'a Live,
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
        let run = self.view.run;
        let own = self.view.running_jobs().filter(|job| job.work().task().is_none());
        let own = own.map(|job| {
            let subject = Line::plain(jobs::subject(run, job.work())).cut(columns / 2);
            self.row(&jobs::actor(job.work().role()), subject, "", Some(job), columns)
        });
        let tasks = run.tasks.iter().filter(|task| task.status == TaskStatus::InProgress);
        let tasks = tasks.map(|task| {
            let job = self.view.running_jobs().find(|job| job.work().task() == Some(task.id()));
            let mut stage = self.view.outcome(task).label().to_owned();
            if task.attempts > 1 {
                stage += &format!(" #{}", task.attempts);
            }
            let title = Line::plain(&task.spec.title).cut(columns / 4);
            self.row(task.id(), title, &stage, job, columns)
        });
        own.chain(tasks).collect()
    }

    fn row(
        &self,
        name: &str,
        title: Line,
        stage: &str,
        job: Option<&Job>,
        columns: usize,
    ) -> [Line; 5] {
        const SPINNER: [char; 8] = ['⠋', '⠙', '⠸', '⢰', '⣠', '⣄', '⡆', '⠇'];
        let frame = (self.elapsed.as_millis() / 100) as usize % SPINNER.len();
        let mark = if job.is_some() { SPINNER[frame] } else { '·' };
        let elapsed =
            job.map(|job| words::between(job.started_at, self.view.now)).unwrap_or_default();
        [
            Line::of(Tone::Accent, format!("{mark} {name}")).cut(2 + columns / 6),
            title,
            Line::of(Tone::Strong, stage),
            Line::of(Tone::Faint, elapsed),
            job.and_then(|job| self.live.jobs.get(&job.id)).map(doing).unwrap_or_default(),
        ]
    }

    fn footer(&self, columns: usize) -> Vec<Line> {
        let mut lines = vec![self.progress(columns)];
        if let [first, ..] = &self.view.run.questions[..] {
            let count = words::counted(self.view.run.questions.len(), "question");
            let line = Line::of(Tone::Attention, format!("{count} for `ap interact`: "));
            lines.push(line.then(Tone::Plain, ap_view::question_text(first)));
        }
        lines.extend(wait_text(self.view).map(|text| Line::of(Tone::Attention, text)));
        lines.push(Line::of(Tone::Faint, self.hint));
        lines
    }

    fn progress(&self, columns: usize) -> Line {
        let (done, all) = (self.view.run.count(TaskStatus::Completed), self.view.run.tasks.len());
        let length = (columns / 4).min(30);
        let bar = (done * length).checked_div(all).map_or_else(Line::default, |full| {
            Line::of(Tone::Good, "━".repeat(full))
                .then(Tone::Faint, "─".repeat(length - full))
                .then(Tone::Strong, format!(" {done}/{all} tasks"))
                .then(Tone::Plain, " · ")
        });
        let mut spent = self.view.spent();
        let running = self.view.run.jobs.iter().filter_map(|job| self.live.jobs.get(&job.id));
        running.for_each(|activity| spent.add_running(&activity.usage));
        let cost = self.view.cost_against_cap(&spent);
        let cost = cost.map(|cost| format!(" · {cost}")).unwrap_or_default();
        bar.then(Tone::Plain, words::duration(self.elapsed) + &cost)
    }
}

fn doing(Activity { doing, todos, .. }: &Activity) -> Line {
    let done = todos.iter().filter(|todo| todo.status == TodoStatus::Completed).count();
    let progress = (!todos.is_empty()).then(|| format!("{done}/{} ", todos.len()));
    Line::of(Tone::Good, progress.unwrap_or_default()).then(Tone::Faint, doing)
}

#[cfg(test)]
mod tests;
