//! Kind `command`: any program that takes a prompt on standard input and prints its answer.

use ap_core::{Setback, Spend};
use jiff::{SignedDuration, Timestamp, ZonedDateTime};

use super::driver::Launch;
use super::protocol::{AgentExit, Protocol, Standing, Step};
use super::{AgentJob, Answer, Progress};

const OUT_OF_QUOTA: i32 = 75;
/// `EX_NOPERM` and `EX_CONFIG` of `sysexits.h`.
const NEEDS_USER: [i32; 2] = [77, 78];
/// What a shell exits with when it cannot run a program, or cannot find it.
const NOT_RUNNABLE: [i32; 2] = [126, 127];
/// The answer stands at the end, so of a longer output only the end is kept.
const LONGEST_ANSWER: usize = 16 << 20;

pub(super) fn launch(job: &AgentJob) -> Launch {
    Launch::new(Printed::default(), job.whole_prompt())
}

#[derive(Default)]
struct Printed {
    text: String,
}

impl Printed {
    fn last_line(&self) -> Option<&str> {
        self.text.trim_end().lines().next_back()
    }

    fn resets_at(&self, now: &ZonedDateTime) -> Option<Timestamp> {
        let last_line = self.last_line()?.to_ascii_lowercase();
        let seconds: u32 = last_line.trim().strip_prefix("retry-after:")?.trim().parse().ok()?;
        now.timestamp().checked_add(SignedDuration::from_secs(seconds.into())).ok()
    }
}

impl Protocol for Printed {
    fn read(&mut self, line: &str) -> Vec<Step> {
        self.text.push_str(line);
        self.text.push('\n');
        if self.text.len() > 2 * LONGEST_ANSWER {
            self.text.drain(..self.text.ceil_char_boundary(self.text.len() - LONGEST_ANSWER));
        }
        let is_prose = line.starts_with(char::is_alphanumeric);
        let activity = is_prose.then(|| Step::Show(Progress::activity(line)));
        activity.into_iter().chain([Step::log(line)]).collect()
    }

    fn spend(&self) -> Spend {
        Spend::default()
    }

    fn standing(&self, ending: &AgentExit, now: &ZonedDateTime) -> Standing {
        match *ending {
            AgentExit::Exited(0) => Standing::Settled(Ok(Answer::text(self.text.trim()))),
            AgentExit::Exited(OUT_OF_QUOTA) => {
                Standing::Settled(Err(Setback::UsageLimit { resets_at: self.resets_at(now) }))
            }
            AgentExit::Exited(code) if NOT_RUNNABLE.contains(&code) && self.text.is_empty() => {
                Standing::NotStarted
            }
            AgentExit::Exited(code) if NEEDS_USER.contains(&code) => {
                let usual = format!("the agent exited with code {code}");
                Standing::NeedsUser(self.last_line().map_or(usual, Into::into))
            }
            AgentExit::Exited(code) => {
                Standing::GaveUp { code, has_replied: self.last_line().is_some() }
            }
            _ => Standing::Working,
        }
    }
}
