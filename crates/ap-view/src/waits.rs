//! Why a run is not moving: its pause, or the hold on an agent.

use ap_core::{HoldCause, Pause};

/// The arguments to `ap` that end the pause.
pub fn way_on(pause: Pause) -> &'static str {
    match pause {
        Pause::CostCap => "resume --max-cost USD",
        Pause::TimeCap => "resume --max-time DURATION",
        Pause::User | Pause::LowDisk => "resume",
    }
}

/// The cause and the next step.
pub fn pause_text(pause: Pause) -> &'static str {
    match pause {
        Pause::User => "Paused; `ap resume` goes on",
        Pause::CostCap => "Paused at the cost cap; `ap resume --max-cost USD` raises it",
        Pause::TimeCap => "Paused at the time cap; `ap resume --max-time DURATION` raises it",
        Pause::LowDisk => {
            "Paused because the disk is nearly full; free some space (`ap clean` may help), \
                 then `ap resume`"
        }
    }
}

pub fn hold_text(cause: &HoldCause) -> String {
    match cause {
        HoldCause::UsageLimit { agent } => format!("{agent} is at its usage limit"),
        HoldCause::Reserve { agent } => format!("{agent} has only your reserve left"),
        HoldCause::Outage { agent, cause } => format!("{agent} is unavailable ({cause})"),
        HoldCause::Crash { agent, cause } => format!("{agent} crashed ({cause})"),
        HoldCause::Machine { cause } => cause.lines().next().unwrap_or_default().into(),
        HoldCause::Worded(text) => text.clone(),
    }
}
