//! Every form. [`crate::actions`] reads them.

pub mod afterwards;
pub mod review;

use ap_core::{
    Action, Assumption, Pause, Phase, Question, Reason, Status, Subject, Task, TaskStatus,
};
use ap_files::digest;
use ap_view::Standing;
use maud::{Markup, html};

use super::words::with_commands;
use crate::actions::fingerprint;
use crate::app::View;
use crate::once;

struct Form<'a> {
    view: &'a View,
    intent: &'static str,
    /// Unique to the project, the run and the thing it is about; drafts are kept under it.
    id: String,
}

impl<'a> Form<'a> {
    fn new(view: &'a View, intent: &'static str, about: &str) -> Self {
        let id = format!("{}-{}-{intent}-{about}", view.project.key(), view.run().id);
        Self { view, intent, id }
    }

    /// `sent` is said once the request has been applied.
    fn around(&self, sent: &str, fields: Markup) -> Markup {
        self.draw(None, sent, fields)
    }

    /// The browser goes on to `address` once the request has been applied.
    fn leading_to(&self, address: &str, sent: &str, fields: Markup) -> Markup {
        self.draw(Some(address), sent, fields)
    }

    fn draw(&self, address: Option<&str>, sent: &str, fields: Markup) -> Markup {
        let is_repeatable = matches!(self.intent, "pause" | "resume" | "try_now" | "mark");
        html! {
            form #(self.id) method="post" action=[address] data-sent=(sent) data-repeatable[is_repeatable] {
                (hidden("intent", self.intent))
                (hidden("project", &self.view.project.key()))
                (hidden("run", &self.view.run().id))
                (hidden("nonce", &once::nonce()))
                (fields)
            }
        }
    }

    fn folded(&self, summary: &str, sent: &str, fields: Markup) -> Markup {
        html! {
            details.action #{ (self.id) "-fold" } {
                summary { (summary) } (self.around(sent, fields))
            }
        }
    }

    /// The button of an answer. One with a consequence first says it, and asks again.
    fn answer(&self, subject: &Subject, action: Action, is_usual: bool) -> Markup {
        let label = answer_label(subject, action);
        let Some(consequence) = ap_view::consequence(self.view.run(), subject, action) else {
            return choice(action, label, is_usual);
        };
        let id = format!("{}-{}", self.id, action.name());
        let yes = if action == Action::Done { "Yes, I did it" } else { "Yes, skip" };
        confirmed(&id, label, is_usual, &consequence, choice(action, yes, true))
    }

    /// A field for each of the Architect's questions. In a line, Enter would approve the plan.
    fn assumptions(&self) -> Markup {
        let questions = &self.view.run().brief.questions;
        html! {
            @if !questions.is_empty() {
                h3 { "The Architect asks" }
                p.quiet {
                    "Leave a field empty to keep what is assumed. After another answer, revise the \
                     plan so that it fits."
                }
            }
            @for Assumption { text, default } in questions {
                @let id = format!("{}-{}", self.id, digest::of([text]));
                label.assumption #{ (id) "-label" } {
                    b { (with_commands(text)) }
                    span { "Assumed: " (with_commands(default)) }
                    textarea #(id) name="answer" rows="1" {}
                }
            }
        }
    }

    /// A box to tick for each task that is still to be done.
    fn dependencies(&self) -> Markup {
        let tasks = (1..).zip(&self.view.run().tasks);
        let mut open = tasks.filter(|(_, task)| !task.status.is_settled()).peekable();
        html! {
            @if open.peek().is_some() {
                fieldset {
                    legend { "It waits for" }
                    div.picks {
                        @for (number, task) in open {
                            label #{ (self.id) "-pick-" (task.id()) } {
                                input #{ (self.id) "-after-" (task.id()) } type="checkbox"
                                    name="after" value=(task.id());
                                span.number { (number) } (task.spec.title)
                            }
                        }
                    }
                }
            }
        }
    }

    fn area(&self, name: &str, label: &str, required: bool) -> Markup {
        html! {
            label {
                (label)
                textarea #{ (self.id) "-" (name) } name=(name) rows="2" required[required] {}
            }
        }
    }

    fn line(&self, name: &str, label: &str, required: bool) -> Markup {
        html! {
            label {
                (label) input #{ (self.id) "-" (name) } type="text" name=(name) required[required];
            }
        }
    }
}

/// A button that says what follows, and only then offers the `answers` that send its form.
fn confirmed(id: &str, label: &str, is_usual: bool, consequence: &str, answers: Markup) -> Markup {
    html! {
        button.primary[is_usual] type="button" popovertarget=(id) { (label) }
        div.confirm #(id) popover role="dialog" aria-label=(label) {
            h2 { (label) }
            p { (with_commands(consequence)) }
            div.buttons {
                button type="button" popovertarget=(id) popovertargetaction="hide" { "Cancel" }
                (answers)
            }
        }
    }
}

fn hidden(name: &str, value: &str) -> Markup {
    html! { input type="hidden" name=(name) value=(value); }
}

fn choice(action: Action, label: &str, is_usual: bool) -> Markup {
    html! { button.primary[is_usual] name="choice" value=(action.name()) { (label) } }
}

/// Pause or Resume, whichever the run can do. A cap has a form of its own.
pub fn switch(view: &View) -> Markup {
    let is_capped = matches!(view.run().pause, Some(Pause::CostCap | Pause::TimeCap));
    let awaits_approval = view.run().should_run && view.run().phase == Phase::Approval;
    if !view.is_steerable() || is_capped || awaits_approval {
        html! {}
    } else if !view.run().should_run || view.model().standing() == Standing::Interrupted {
        Form::new(view, "resume", "").around("Resumed.", html! { button.primary { "Resume" } })
    } else {
        Form::new(view, "pause", "")
            .around("Paused. All progress is kept.", html! { button { "Pause" } })
    }
}

pub fn raise_cap(view: &View, name: &str, label: &str) -> Markup {
    let form = Form::new(view, "resume", name);
    let button = html! { div.buttons { button.primary { "Raise the cap and resume" } } };
    form.around("Resumed.", html! { (form.line(name, label, true)) (button) })
}

/// Ends the wait for a usage limit or an outage.
pub fn try_now(view: &View) -> Markup {
    let sent = "Trying now. If the limit still holds, the run waits again.";
    Form::new(view, "try_now", "").around(sent, html! { button { "Try now" } })
}

pub fn approval(view: &View) -> Markup {
    let form = Form::new(view, "plan", "");
    let label = "What should change? With an approval, this goes to every task as a note.";
    let approve = if view.run().should_run { "Approve and start" } else { "Approve" };
    let fields = html! {
        (hidden("plan", &fingerprint(&view.run().plan())))
        (form.assumptions())
        (form.area("text", label, false))
        div.buttons {
            (choice(Action::Approve, approve, true))
            (choice(Action::Replan, "Revise the plan", false))
            @if view.run().open_revision.is_some() {
                (choice(Action::Skip, "Withdraw the revision", false))
            }
        }
    };
    form.around("Sent.", fields)
}

pub fn answer(view: &View, question: &Question) -> Markup {
    let form = Form::new(view, "answer", &question.id);
    // Ending the run is never one stray tap away: it has a folded form.
    let actions = question.actions.iter().filter(|&&action| action != Action::Abort);
    let reads_text =
        matches!(question.subject, Subject::Task { .. } | Subject::Planning | Subject::Ending)
            || matches!(question.reason, Reason::CommandsChanged { .. } | Reason::NoGates { .. });
    let wants_words = matches!(question.reason, Reason::ImplementerAsks { .. });
    let fields = html! {
        (hidden("question", &question.id))
        @if reads_text { (form.area("text", "Your answer, or advice for the next attempt", false)) }
        div.buttons {
            // It names no action, so it is refused without a text.
            @if wants_words { button.primary { "Answer and retry" } }
            @for (at, &action) in actions.enumerate() {
                @let is_usual = at == 0 && !wants_words;
                @if let Some(label) = label_for_reason(&question.reason, action) {
                    (choice(action, label, is_usual))
                } @else {
                    (form.answer(&question.subject, action, is_usual))
                }
            }
        }
    };
    form.around("Answered.", fields)
}

/// For the answers whose meaning depends on why the user is asked.
fn label_for_reason(reason: &Reason, action: Action) -> Option<&'static str> {
    match (action, reason) {
        (Action::Retry, Reason::ImplementerAsks { .. }) => Some("Just retry"),
        (Action::Retry, Reason::UserStep { .. }) => Some("Give it to an agent"),
        (Action::Approve, Reason::CommandsChanged { .. }) => Some("Try these commands"),
        _ => None,
    }
}

fn answer_label(subject: &Subject, action: Action) -> &'static str {
    match (action, subject) {
        (Action::Approve, Subject::Baseline) => "Go on anyway",
        (Action::Approve, Subject::Grant { .. }) => "Allow it",
        (Action::Skip, Subject::Grant { .. }) => "Do not allow it",
        (Action::Approve, Subject::Rewrite) => "Go on anyway",
        (Action::Skip, Subject::Rewrite) => "Leave the branch as it is",
        (Action::Approve, _) => "Accept as it is",
        (Action::Retry, _) => "Retry",
        (Action::Replan, Subject::Ending) => "Plan fixes",
        (Action::Replan, _) => "Replan",
        (Action::Skip, _) => "Skip",
        (Action::Done, _) => "I did it myself",
        (Action::Abort, _) => "End the run",
    }
}

/// What can be done to the run as a whole.
pub fn steer_run(view: &View) -> Markup {
    let (add, end) = (Form::new(view, "add", ""), Form::new(view, "answer", "end"));
    let new_task = html! {
        (add.line("headline", "Title", true))
        (add.area("text", "Description", false))
        (add.area("criteria", "Criteria, one on each line", false))
        (add.dependencies())
        div.buttons { button.primary { "Add the task" } }
    };
    let ending = html! {
        p.quiet { "The agents stop for good. What has landed stays on the branch." }
        div.buttons { button.danger name="choice" value=(Action::Abort.name()) { "End the run" } }
    };
    html! {
        (note(view, None))
        @if view.run().phase >= Phase::Approval { (add.folded("Add a task", "Added.", new_task)) }
        (end.folded("End the run", "The run has ended.", ending))
    }
}

/// What can be done to one task, if anything. A failed run can be reopened by way of a task.
pub fn steer_task(view: &View, task: &Task) -> Option<Markup> {
    let run = view.run();
    let can_reopen = !view.is_past && run.status == Status::Failed && !run.ending.aborted;
    if task.status == TaskStatus::Completed || !(view.is_steerable() || can_reopen) {
        return None;
    }
    let form = Form::new(view, "answer", &format!("task-{}", task.id()));
    let subject = Subject::Task { task: task.id().into() };
    let answer = |action| form.answer(&subject, action, action == Action::Retry);
    let decision = html! {
        (hidden("task", task.id()))
        (form.area("text", "Advice for the next attempt", false))
        div.buttons {
            @if task.status != TaskStatus::Blocked { (answer(Action::Retry)) }
            (answer(Action::Replan))
            @if task.status != TaskStatus::Skipped { (answer(Action::Skip)) }
            (answer(Action::Done))
        }
    };
    Some(html! {
        @if view.is_steerable() { (note(view, Some(task.id()))) }
        @if run.phase >= Phase::Build && task.status != TaskStatus::WaitingForUser {
            (form.folded("Retry, replan or skip", "Sent.", decision))
        }
    })
}

fn note(view: &View, task: Option<&str>) -> Markup {
    let form = Form::new(view, "note", task.unwrap_or_default());
    let fields = html! {
        @if let Some(task) = task { (hidden("task", task)) }
        (form.area("text", "It reaches the next job, not one that is running.", true))
        div.buttons { button.primary { "Send the note" } }
    };
    form.folded(
        if task.is_some() { "Add a note" } else { "Add a note for every task" },
        "Noted.",
        fields,
    )
}
