//! The words of each event on a run's timeline.

use ap_core::{
    Delivery, EntryKind, GatesResult, HoldCause, Pause, Phase, Purpose, Run, TaskStatus,
    TimelineEvent as Event,
};

use crate::commands::{change_text, listed, with_reason};
use crate::questions::shortfall_text;
use crate::run_view::progress;
use crate::words::{counted, short_id};
use crate::{Standing, hold_text, pause_text, question_text};

pub fn event_kind(event: &Event) -> EntryKind {
    match event {
        Event::Landed { .. }
        | Event::AlreadyLanded
        | Event::VerifiedWithoutChange
        | Event::DoneByUser => EntryKind::Landed,
        Event::Paused { pause: Pause::User } => EntryKind::Paused,
        Event::Paused { .. } | Event::Asked { .. } | Event::PlanAwaitsApproval { .. } => {
            EntryKind::NeedsUser
        }
        Event::WaitingForReset { .. } => EntryKind::Waiting,
        // A wait of a few seconds is no news, and neither is one that only goes on.
        Event::BackingOff { wait, earlier: 0, .. } if wait.as_mins() > 0 => EntryKind::Waiting,
        Event::BackingOff { .. }
        | Event::TryingAgain { .. }
        | Event::PlanSentBack { .. }
        | Event::CommandsSentBack { .. }
        | Event::CommandsTakenBack
        | Event::GateFailsAtStart { .. }
        | Event::ReviewAskedAgain { .. }
        | Event::Rejected { .. }
        | Event::TaskFailed { .. }
        | Event::SkippedByUser
        | Event::RewriteCalledOff { .. }
        | Event::FellShort { .. } => EntryKind::Setback,
        Event::Completed { .. } | Event::SurveyCompleted => EntryKind::Completed,
        Event::EndedUndone { .. } | Event::Aborted => EntryKind::Failed,
        Event::Worded { kind, .. } => *kind,
        _ => EntryKind::Progress,
    }
}

/// The text of an event about a task is written to follow that task's name.
pub fn event_text(event: &Event) -> String {
    let text = unmasked_text(event);
    // Only the events that quote a command can hold a password that has not been masked yet.
    if text.contains('`') { crate::words::masked(text) } else { text }
}

fn unmasked_text(event: &Event) -> String {
    let tasks = |count: &usize| counted(*count, "task");
    match event {
        Event::SurveyStarted => "Surveying the codebase".into(),
        Event::Surveyed { aspect } => format!("Surveyed: {aspect}"),
        Event::PlanningStarted { purpose } => match purpose {
            Purpose::Start => "The Architect is planning".into(),
            Purpose::Replan { tasks } => {
                format!("The Architect is replanning {}", tasks.join(", "))
            }
            Purpose::Fix => "The Architect is planning fixes".into(),
            Purpose::Revision => "The Architect is planning the revision".into(),
        },
        Event::PlanSentBack { faults } => format!("Plan sent back: {}", faults.join("; ")),
        Event::PlanAwaitsApproval { tasks: count } => {
            format!("A plan of {} awaits approval", tasks(count))
        }
        Event::PlanStarted { tasks: count } => format!("Starting a plan of {}", tasks(count)),
        Event::PlanApproved => "You approved the plan".into(),
        Event::PlanEdited => "You edited the plan".into(),
        Event::PlanRepaired { tasks: count } => {
            format!("The Architect added or changed {}", tasks(count))
        }
        Event::TasksAdded { tasks: count } => format!("You added {}", tasks(count)),
        Event::FindingCommands { failing } if failing.is_empty() => {
            "The Architect is finding out how the project is tested".into()
        }
        Event::FindingCommands { failing } => {
            format!(
                "The Architect is looking at {}, which did not work on the starting commit",
                listed(failing)
            )
        }
        Event::CommandsChanged { change } => {
            format!("The Architect changed {}", change_text(change))
        }
        Event::CommandsKept { reason } => {
            with_reason("The Architect left the commands as they are", reason)
        }
        Event::CommandsSentBack { faults } => format!("Commands sent back: {}", faults.join("; ")),
        Event::CommandsTakenBack => {
            "The changed commands ran fewer tests or did not work, so the earlier ones are used"
                .into()
        }
        Event::CommandsConfigured { list } => {
            format!("Using the `{}` that you have configured", list.name())
        }
        Event::StartMoved { commit } => {
            format!("The run now starts from {}, with your new commits", short_id(commit))
        }
        Event::GateFailsAtStart { gate, required } => {
            let end = if *required {
                "you gave this gate, so it must pass at the end"
            } else {
                "what fails now is left alone"
            };
            format!("`{gate}` already fails on the starting commit; {end}")
        }
        Event::GateFailsOnUserCommits { gate } => format!(
            "`{gate}` fails on the commits that you added to the branch; no task is blamed for that"
        ),
        Event::PassedOnSecondTry { gates_take_turns: false } => {
            "a gate failed and then passed on the same files, so it may be flaky".into()
        }
        Event::PassedOnSecondTry { gates_take_turns: true } => {
            "a gate passed only when it ran alone, so the gates now take turns".into()
        }
        Event::AttemptStarted { number: 1, title } => format!("started: {title}"),
        Event::AttemptStarted { number, .. } => format!("started attempt {number}"),
        Event::RewrittenByGate => "a gate or a hook rewrote its files; checking them again".into(),
        Event::Amended { amendment } => crate::amendment_text(amendment),
        Event::FoundationLost => {
            "the work that it was built on was replaced; its own files are kept".into()
        }
        Event::ReviewStarted { gates } => match gates {
            GatesResult::NoGates => "in review".into(),
            GatesResult::Passed => "passed its gates; in review".into(),
            GatesResult::FailedAsBefore => "fails only gates that failed before; in review".into(),
        },
        Event::ReviewAskedAgain { fault } => format!("asking the Reviewer again: {fault}"),
        Event::Rejected { rejection } => rejection.to_string(),
        Event::TaskFailed { attempts } => {
            format!("failed after {}", counted(*attempts as usize, "attempt"))
        }
        Event::RetriedByUser => "you asked for a new attempt".into(),
        Event::SkippedByUser => "skipped by you".into(),
        Event::AcceptedByUser => "you accepted the change".into(),
        Event::HandedIn => "you handed in its files, which now go through the gates".into(),
        Event::DoneByUser => "done by you".into(),
        Event::Landed { commit } => format!("landed as {}", short_id(commit)),
        Event::AlreadyLanded => "its change was already on the branch".into(),
        Event::VerifiedWithoutChange => "verified; nothing had to change".into(),
        Event::UserCommitsAdopted => "Took in the commits that you added to the branch".into(),
        Event::RevisionWithdrawn => "You took the revision back".into(),
        Event::RewriteAsked { onto: Some(onto), .. } => format!("Rebasing the branch onto {onto}"),
        Event::RewriteAsked { dropping, .. } => {
            format!("Taking {} off the branch", dropping.join(", "))
        }
        Event::RewriteCalledOff { cause } => format!("The branch stays as it was: {cause}"),
        Event::BranchRewritten { onto, old_tip, relanding } => {
            let done = onto.as_ref().map_or("Rewrote the branch".into(), |onto| {
                format!("Rebased the branch onto {onto}")
            });
            let left = match relanding {
                0 => String::new(),
                count => format!(", with {} still to be fitted in", counted(*count, "commit")),
            };
            format!("{done}{left}; its old tip {} stays pinned", short_id(old_tip))
        }
        Event::Dropped { kept: None } => "dropped by you".into(),
        Event::Dropped { kept: Some(commit) } => {
            format!(
                "dropped by you; `git cherry-pick {}` would bring its work back",
                short_id(commit)
            )
        }
        Event::Asked { question } => question_text(question),
        Event::Noted { note } => format!("Your note: {note}"),
        Event::Paused { pause } => pause_text(*pause),
        Event::Resumed => "Resumed".into(),
        Event::WaitingForReset { cause, until } => {
            format!("{} until {}", hold_text(cause), until.strftime("%Y-%m-%d %H:%M:%S UTC"))
        }
        Event::BackingOff { cause: HoldCause::Machine { cause }, wait, .. } => {
            format!("Trying again in {wait:#}: {cause}")
        }
        Event::BackingOff { cause, wait, .. } => {
            format!("{}; trying again in {wait:#}", hold_text(cause))
        }
        Event::TryingAgain { cause } => format!("Trying again: {cause}"),
        Event::VerificationStarted => "Verifying the whole result".into(),
        Event::AuditStarted => "The Auditor is reading the result".into(),
        Event::FellShort { shortfall } => shortfall_text(shortfall),
        Event::SurveyCompleted => "The survey is in .ap/context/architecture.md".into(),
        Event::Completed { tasks: count, branch, delivery } => match delivery {
            Delivery::OnBranch => format!("Completed: {} on {branch}", tasks(count)),
            Delivery::Merged => format!("Completed: {}, now in your checkout", tasks(count)),
            Delivery::Held { cause } => {
                format!("Completed: {} for {branch}, but {cause}", tasks(count))
            }
        },
        Event::EndedUndone { undone, tasks: count } => {
            format!("{}: {undone} of {} not completed", Standing::EndedUndone.label(), tasks(count))
        }
        Event::Aborted => Standing::EndedByUser.label().into(),
        Event::Worded { text, .. } => text.clone(),
    }
}

/// What happened last and where the run stands, if anything has happened since the last save.
pub fn latest_news(run: &Run) -> Option<String> {
    const LONGEST: usize = 200;
    let entry = run.timeline.last()?;
    let text = event_text(&entry.event);
    let first_line = text.lines().next().unwrap_or_default();
    let mut news = entry.task.as_ref().map_or(String::new(), |task| format!("{task}: "));
    let mut sentence = first_line.trim_end_matches('.').chars();
    news.extend(sentence.by_ref().take(LONGEST));
    if sentence.next().is_some() {
        news.push('…');
    } else if !news.ends_with(['?', '!']) {
        news.push('.');
    }
    if run.phase == Phase::Build {
        news += &format!(" {}", progress(run));
        // A pause is recorded before its agents have stopped.
        if run.should_run {
            news += &format!(", {} in progress", run.count(TaskStatus::InProgress));
        }
        if !run.questions.is_empty() {
            news += &format!(", {} open", counted(run.questions.len(), "question"));
        }
        news.push('.');
    }
    Some(news)
}
