//! The words of each question that a run asks.

use ap_core::{Question, Reason, Shortfall, counted, describe_failures};

use crate::hold_text;
use crate::words::masked;

pub fn question_text(question: &Question) -> String {
    masked(reason_text(&question.reason))
}

fn reason_text(reason: &Reason) -> String {
    match reason {
        Reason::SurveyKeepsFailing { aspect, cause } => {
            format!("The survey of {aspect} keeps failing: {cause}")
        }
        Reason::NoUsablePlan { faults, shortfall } => {
            let shortfall = shortfall.as_ref().map(|it| format!(".\n{}", shortfall_text(it)));
            format!(
                "The Architect gave no usable plan: {}{}",
                faults.join("; "),
                shortfall.unwrap_or_default()
            )
        }
        Reason::CommandsChanged { change } => format!(
            "A command did not work on the starting commit, so the Architect changed {}. Approve to \
             try that, say what you want instead, or give your own with `ap plan edit`",
            crate::change_text(change)
        ),
        Reason::NoGates { why } => format!(
            "{}. Add a gate with `ap plan edit`, or retry with a word on how the tests are run. \
             Approve to go on without running any",
            crate::commands::with_reason(
                "The project has tests, but no command that runs them was found",
                why.as_deref().unwrap_or_default()
            )
        ),
        Reason::ToolMissing { failures } | Reason::GatesFailAlready { failures }
            if failures.iter().all(|it| it.is_hook() && !it.refused) =>
        {
            format!(
                "Without any task's change, {}, so it would refuse every commit. Its output is in \
                 .ap/logs/{}. Mend the hook or install what it needs, and then retry. Approve to \
                 let tasks land while it fails",
                describe_failures(failures),
                failures.first().map_or("", |failure| &failure.log)
            )
        }
        Reason::ToolMissing { failures } => format!(
            "A tool or dependency is missing in the workspace: {}. Its output is in \
             .ap/logs/{}. Install it, or mend `setup` or the gate with `ap plan edit`, then \
             retry; approve to go on if a task will provide it",
            describe_failures(failures),
            failures.first().map_or("", |failure| &failure.log)
        ),
        Reason::GatesFailAlready { failures } => format!(
            "Without any task's change, {}. Its output is in .ap/logs/{}. It does not show which \
             tests still pass, so a new failure would go unnoticed. If the workspace lacks a file \
             such as .env, list it under `copy` in .ap/config.toml, or change the gate with \
             `ap plan edit`, and then retry. Approve to go on without this gate's protection",
            describe_failures(failures),
            failures.first().map_or("", |failure| &failure.log)
        ),
        Reason::GatesFailOnNewBase { failures } => format!(
            "On the newer commits, without any of the run's work, {}. Its output is in \
             .ap/logs/{}. It does not show which tests still pass, so a new failure would go \
             unnoticed. Mend that branch and retry, approve to go on without this gate's \
             protection, or skip to leave the run's branch as it is",
            describe_failures(failures),
            failures.first().map_or("", |failure| &failure.log)
        ),
        Reason::SandboxRefused { failure } => format!(
            "The sandbox stopped a gate, which costs the task no attempt: {}. Allow it and retry, or \
             retry with a word on how to do without it",
            describe_failures(std::slice::from_ref(failure))
        ),
        Reason::GrantWanted { failure, grant } => crate::grants::question(failure, grant),
        Reason::WorkElsewhere { from, to } => format!(
            "Your checkout of {from} has work that is not on the run's branch, so later tasks would be \
             built without it. Commit it to {to}, for example with `git switch {to}` and \
             `git cherry-pick`, and answer --done again. If the task needs none of it, just answer \
             --done again"
        ),
        Reason::UserStep { title, description, branch } => format!(
            "This step is yours: {}\nIf later tasks need files from it, commit them to {branch}",
            format!("{title}\n{description}").trim_end(),
        ),
        Reason::HandInRejected { rejection } => format!(
            "Your files cannot land: {rejection}. Mend them in the folder that `ap open` gives for \
             this task and answer --done again, or answer --retry to have an Implementer go on from them"
        ),
        Reason::ImplementerAsks { question: text } | Reason::Worded { text } => text.clone(),
        Reason::ReplanningFailed { rejection } => format!("Replanning has not helped: {rejection}"),
        Reason::OutOfAttempts { attempts, last, disputed } => {
            let attempts = counted(*attempts as usize, "attempt");
            let about = if disputed.is_empty() { "" } else { " for this: " };
            format!("No success after {attempts}. The last: {last}{about}{}", disputed.join("; "))
        }
        Reason::FlaggedWithoutReview { rejection } => {
            format!("Review is off, and this change {rejection}")
        }
        Reason::NoUsableReview { fault } => format!("The Reviewer gave no usable verdict: {fault}"),
        Reason::NoUsableAudit { fault } => format!("The Auditor gave no usable verdict: {fault}"),
        Reason::OutOfFixRounds { shortfall, rounds } => {
            let rounds = counted(*rounds as usize, "round");
            format!("{} (after {rounds} of fixes)", shortfall_text(shortfall))
        }
        Reason::NoAccess { name, cause, remedy } => {
            format!("{name} cannot work: {cause}. {remedy}")
        }
        Reason::AgentKeepsFailing { cause, times } => {
            format!("{}, {times} times in a row", hold_text(cause))
        }
        Reason::LimitNeverLifts { cause } => {
            format!("{} again after every reset", hold_text(cause))
        }
        Reason::MachineBroken { cause } => {
            format!("The run cannot go on until this is mended: {cause}")
        }
    }
}

pub(crate) fn shortfall_text(shortfall: &Shortfall) -> String {
    match shortfall {
        Shortfall::Verification { failures } => {
            format!("The final verification failed: {}", describe_failures(failures))
        }
        Shortfall::Audit { objections } => {
            format!("The Auditor found the goal unmet: {}", objections.join("; "))
        }
    }
}
