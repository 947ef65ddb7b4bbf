//! Carries out the permission layer's decision, asking the user where it says to.

use crate::permissions::{Decision, Need};
use crate::session::Session;
use crate::{Answer, PromptOutcome, Question};

impl Session {
    pub(crate) fn permit(
        &self,
        tool: &str,
        need: &Need,
        subject: &str,
        diff: impl FnOnce() -> Option<String>,
    ) -> Result<(), String> {
        let permissions = &self.shared.permissions;
        let caution = match permissions.borrow().decide(tool, need, self.only_reads) {
            Decision::Allow => return Ok(()),
            Decision::Deny(reason) => return Err(format!("Refused: {reason}.")),
            Decision::Ask => None,
            Decision::Caution(reason) => Some(reason),
        };
        let always = match need {
            Need::Write(_) => "all edits",
            Need::Run(_) => "this command",
            _ => "this tool",
        };
        let answer = self.shared.host.ask(Question::Permission {
            action: &format!("{tool} {subject}"),
            diff: diff().as_deref(),
            caution: caution.as_deref(),
            always: caution.is_none().then_some(always),
        });
        match answer {
            Answer::Always if caution.is_none() => {
                permissions.borrow_mut().always_allow(tool, need)
            }
            Answer::Yes | Answer::Always => {}
            Answer::No(instead) => return Err(self.declined(instead)),
            Answer::HandOver | Answer::Nobody => {
                return Err(
                    "Refused: this needs the user's approval, and nobody is there to ask. \
                    They can give it with --allow or --mode auto."
                        .into(),
                );
            }
        }
        Ok(())
    }

    pub(crate) fn declined(&self, instead: Option<String>) -> String {
        let Some(instead) = instead else {
            self.end(Ok(PromptOutcome::Declined));
            return "The user said no.".into();
        };
        format!("The user said no, and: {instead}")
    }
}
