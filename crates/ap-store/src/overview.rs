//! Every registered project at a glance. One that is gone or damaged is a finding, not an error.

use std::num::NonZero;

use ap_files::text::quoted;

use crate::error::{Error, Result};
use crate::{Home, Project, State};

pub struct ListedProject {
    pub project: Project,
    pub state: Result<State, Trouble>,
}

#[derive(Debug, thiserror::Error)]
pub enum Trouble {
    #[error("the project was moved or deleted, or its run was")]
    Gone,
    #[error(transparent)]
    Unreadable(Error),
}

impl Trouble {
    /// In the place of a run's status.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Gone => "missing",
            Self::Unreadable(_) => "damaged",
        }
    }
}

impl Home {
    /// In the order of their paths.
    pub fn overview(&self) -> Result<Vec<ListedProject>> {
        let projects = self.projects()?;
        // Parsing is nearly all of the cost, and a handful of states is not worth a thread.
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        let mut shares = projects.chunks(projects.len().div_ceil(cores).max(16));
        let read = |share: &[Project]| share.iter().map(ListedProject::of).collect::<Vec<_>>();
        Ok(std::thread::scope(|scope| {
            let own = shares.next().unwrap_or_default();
            let others: Vec<_> = shares.map(|share| scope.spawn(move || read(share))).collect();
            read(own)
                .into_iter()
                .chain(others.into_iter().flat_map(|t| t.join()).flatten())
                .collect()
        }))
    }
}

impl ListedProject {
    fn of(project: &Project) -> Self {
        let state = project.current().state().map_err(Trouble::Unreadable);
        Self { project: project.clone(), state: state.and_then(|state| state.ok_or(Trouble::Gone)) }
    }
}

impl Project {
    /// `ap ARGUMENTS` for this project, as it can be typed in any folder.
    pub fn command_line(&self, arguments: &str) -> String {
        format!("ap -C {} {arguments}", quoted(&self.root().to_string_lossy()))
    }

    /// What takes it off the list of projects.
    pub fn forget_command(&self) -> String {
        format!("ap clean --forget {}", quoted(&self.root().to_string_lossy()))
    }
}
