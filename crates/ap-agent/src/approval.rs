//! Carries out the permission layer's decision, and asks the user where it says to.

use crate::calls::USER_SAID_NO;
use crate::permissions::{Decision, Need};
use crate::session::Session;
use crate::{Answer, PromptOutcome, Question};

const NOBODY_TO_ASK: &str = "Refused: this needs the user's approval, and nobody is there to ask. \
    They can give it with --allow or --mode auto.";

/// The terms on which a call may go ahead.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Approval {
    Usual,
    /// The user lets this one command write, although plan mode is on.
    ExceptionToPlanMode,
}

impl Session {
    /// The error is the refusal, worded for the model.
    pub(crate) fn permit(
        &self,
        tool: &str,
        need: &Need,
        subject: &str,
        diff: impl FnOnce() -> Option<String>,
    ) -> Result<Approval, String> {
        let (permissions, host) = (&self.shared.permissions, &self.shared.host);
        let (caution, approval) = match permissions.borrow().decide(tool, need, self.only_reads) {
            Decision::Allow => return Ok(Approval::Usual),
            Decision::Ask => (None, Approval::Usual),
            Decision::Caution(reason) => (Some(reason), Approval::Usual),
            Decision::NotInPlanMode(reason) if host.has_user() => (
                Some(format!("{reason}; a yes lets it change files")),
                Approval::ExceptionToPlanMode,
            ),
            Decision::Deny(reason) | Decision::NotInPlanMode(reason) => {
                return Err(format!("Refused: {reason}."));
            }
        };
        let always = match need {
            Need::Write(_) => "all edits",
            Need::Run { .. } => "this command",
            _ => "this tool",
        };
        let action = format!("{tool} {subject}");
        let answer = host.ask(Question::Permission {
            action: &action,
            diff: diff().as_deref(),
            caution: caution.as_deref(),
            always: caution.is_none().then_some(always),
        });
        match answer {
            Answer::Always if caution.is_none() => {
                permissions.borrow_mut().always_allow(tool, need)
            }
            Answer::Yes | Answer::Always => {}
            Answer::No(None) => return Err(self.declined(None)),
            Answer::No(Some(instead)) | Answer::Said(instead) => {
                return Err(self.declined(Some((&action, &instead))));
            }
            Answer::HandOver | Answer::Nobody => return Err(NOBODY_TO_ASK.into()),
        }
        Ok(approval)
    }

    /// Takes what was refused and what the user wants instead. A bare no ends the turn.
    pub(crate) fn declined(&self, instruction: Option<(&str, &str)>) -> String {
        const ACTION_TOKENS: u64 = 30;
        let Some((refused, instead)) = instruction else {
            self.end(Ok(PromptOutcome::Declined));
            return format!("{USER_SAID_NO}.");
        };
        let refused = crate::text::shorten(&crate::text::one_line(refused), ACTION_TOKENS);
        self.keep_users_words(format!("The user refused `{refused}`, and said: {instead}"));
        format!("{USER_SAID_NO}, and: {instead}")
    }

    /// Keeps what the user said in mid-turn with their request, so that it outlives a summary.
    pub(crate) fn keep_users_words(&self, words: String) {
        self.notes.borrow_mut().amend_request(&words);
        if let Some(id) = &self.subagent {
            self.shared.said_to_subagents.borrow_mut().push(format!("In subagent {id}: {words}"));
        }
    }
}
