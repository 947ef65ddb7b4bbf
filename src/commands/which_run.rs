//! Choosing the run, and the task, that a command is about.

use anyhow::Result;
use ap_core::{Run, Task};
use ap_files::suggest;
use ap_store::{Project, RunFolder};

use crate::exit::refusal;

const MOST_CHOICES: usize = 10;

#[derive(clap::Args)]
pub struct WhichRun {
    /// An earlier run instead of the current one; `ap report --list` shows them
    #[arg(long = "run", value_name = "ID")]
    id: Option<String>,
}

impl WhichRun {
    /// Without `--run`, and while nothing has landed in the current run, the last unmerged one.
    pub fn or_last_unmerged(self, project: &Project) -> Result<Self> {
        let run = project.state()?.run;
        if self.id.is_some() || run.tip != run.base {
            return Ok(self);
        }
        Ok(Self { id: super::unmerged::last_run(project)?.map(|last| last.run.id) })
    }

    pub fn open(&self, project: &Project) -> Result<(RunFolder, Run)> {
        if let Some(folder) = self.id.as_deref().and_then(|id| project.past(id))
            && let Some(state) = folder.state()?
        {
            return Ok((folder, state.run));
        }
        let run = project.state()?.run;
        match &self.id {
            Some(id) if *id != run.id => {
                Err(refusal(format!("there is no run {id:?}; `ap report --list` shows the runs")))
            }
            _ => Ok((project.current(), run)),
        }
    }
}

pub fn find_task<'a>(run: &'a Run, id: &str) -> Result<&'a Task> {
    run.task(id).ok_or_else(|| {
        let ids: Vec<&str> = run.tasks.iter().map(Task::id).collect();
        let advice = match suggest::nearest(id, ids.iter().copied()) {
            Some(meant) => format!("did you mean {meant:?}?"),
            None if ids.is_empty() => "the run has no plan yet".into(),
            None if ids.len() <= MOST_CHOICES => format!("use one of: {}", ids.join(", ")),
            None => "`ap report` lists the tasks".into(),
        };
        refusal(format!("there is no task {id:?}; {advice}"))
    })
}
