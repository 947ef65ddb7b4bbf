//! Why a run is not moving: its pause, or the hold on an agent.

use ap_core::{HoldCause, Pause, wanted};
use jiff::Timestamp;

use crate::next_steps::way_on;
use crate::{RunView, Standing};

/// Work that is put off until a usage limit resets or a failure has had time to pass.
#[derive(Debug, Clone, Copy)]
pub struct Wait<'a> {
    pub until: Timestamp,
    pub cause: Option<&'a HoldCause>,
}

impl Wait<'_> {
    pub fn reason(self) -> String {
        self.cause.map_or(Standing::WaitingToRetry.label().into(), hold_text)
    }

    pub(crate) fn standing(cause: Option<&HoldCause>) -> Standing {
        match cause {
            Some(HoldCause::UsageLimit { .. } | HoldCause::Reserve { .. }) => {
                Standing::WaitingForLimit
            }
            _ => Standing::WaitingToRetry,
        }
    }
}

impl<'a> RunView<'a> {
    /// The wait that ends first. Other work may be going on meanwhile.
    pub fn wait(self) -> Option<Wait<'a>> {
        // Most runs have no hold, and then the scheduler need not be asked.
        self.run.all_holds().next()?;
        let until = wanted(self.run, self.now).wake_at?;
        let hold = self.run.all_holds().find(|hold| hold.until == until);
        Some(Wait { until, cause: hold.map(|hold| &hold.cause) })
    }
}

/// The pause, and how to end it.
pub fn pause_text(pause: Pause) -> String {
    let first = match pause {
        Pause::User => "To go on, run",
        Pause::CostCap | Pause::TimeCap => "To raise the cap and go on, run",
        Pause::LowDisk => {
            "The disk is nearly full. Free some space (`ap clean` may help), then run"
        }
    };
    format!("{}. {first} `ap {}`.", Standing::from(pause).label(), way_on(pause))
}

pub fn hold_text(cause: &HoldCause) -> String {
    match cause {
        HoldCause::UsageLimit { agent } => format!("{agent} is at its usage limit"),
        HoldCause::Reserve { agent } => {
            format!("{agent} has used all of its quota except your reserve")
        }
        HoldCause::Outage { agent, cause } => format!("{agent} is unavailable ({cause})"),
        HoldCause::Crash { agent, cause } => format!("{agent} crashed ({cause})"),
        HoldCause::Machine { cause } => cause.lines().next().unwrap_or_default().into(),
        HoldCause::Worded(text) => text.clone(),
    }
}
