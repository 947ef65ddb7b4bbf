//! How `ap setup`, `ap adopt` and `ap dispatch` differ. All three run the same loop.

use serde::{Deserialize, Serialize};

use crate::{OnFailure, Settings};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Preset {
    Setup,
    /// Surveys the codebase before it plans.
    Adopt,
    /// A few small tasks, strictly in order.
    Dispatch,
}

impl Preset {
    /// A run that surveys is worth starting without a goal or a plan.
    pub fn surveys_first(self) -> bool {
        self == Self::Adopt
    }
}

impl Settings {
    /// The user's configured settings as the preset changes them. `jobs` is the number that the
    /// user gave for this run, which overrules both.
    pub fn under_preset(mut self, jobs: Option<usize>) -> Self {
        if self.preset == Preset::Dispatch {
            self =
                Self { jobs: 1, attempts: 2, review: false, on_failure: OnFailure::Skip, ..self };
        }
        Self { jobs: jobs.unwrap_or(self.jobs), ..self }
    }
}
