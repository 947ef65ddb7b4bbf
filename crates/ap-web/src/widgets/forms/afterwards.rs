//! The forms for what is done with a run's result. [`crate::actions::afterwards`] reads them.

use ap_core::{GoalId, Task};
use maud::{Markup, html};

use super::{Form, confirmed, hidden};
use crate::app::View;

impl Form<'_> {
    /// A form that is one button, which says what follows and asks again.
    fn asking(&self, label: &str, is_usual: bool, consequence: &str, answers: Markup) -> Markup {
        confirmed(&format!("{}-confirm", self.id), label, is_usual, consequence, answers)
    }

    fn tick(&self, name: &str, label: &str) -> Markup {
        html! {
            label.tick { input #{ (self.id) "-" (name) } type="checkbox" name=(name); (label) }
        }
    }
}

pub fn revise(view: &View, has_comments: bool) -> Markup {
    let form = Form::new(view, "revise", "");
    let label = if has_comments { "Anything else?" } else { "What should change?" };
    let fields = html! {
        (form.area("text", label, !has_comments))
        div.buttons {
            button.primary { "Send to an Implementer" }
            button name="with_plan" value="on" { "Show me a plan first" }
        }
    };
    form.around("Sent. The run goes on with your revision.", fields)
}

/// `target` is the branch that is checked out.
pub fn merge(view: &View, target: &str) -> Markup {
    // With these in its id, an open confirmation closes when either changes.
    let about = format!("{}-{target}", view.run().tip);
    let (form, model) = (Form::new(view, "merge", &about), view.model());
    let unsent = view.folder.user_review().map_or(0, |review| review.unsent().count());
    let consequence = model.before_merging(target, unsent);
    let yes = html! { button.primary { "Yes, merge" } };
    let fields = html! {
        (hidden("tip", &view.run().tip))
        (hidden("target", target))
        (form.asking(&format!("Merge into {target}"), model.awaits_merging(), &consequence, yes))
    };
    form.around("The merge has begun.", fields)
}

pub fn publish(view: &View, has_request: bool) -> Markup {
    let form = Form::new(view, "publish", &view.run().tip);
    let label = if has_request { "Update the pull request" } else { "Open a pull request" };
    let yes = html! { button.primary { "Yes, push" } };
    let fields = html! {
        (hidden("tip", &view.run().tip))
        (form.asking(label, false, &view.model().before_publishing(), yes))
    };
    form.around("The push has begun.", fields)
}

pub fn sync(view: &View) -> Markup {
    let (form, yes) = (Form::new(view, "sync", ""), html! { button.primary { "Yes, rebase" } });
    form.around("Sent.", form.asking("Sync", false, &view.model().before_syncing(), yes))
}

pub fn drop_task(view: &View, task: &Task) -> Markup {
    let form = Form::new(view, "drop", task.id());
    let answers = html! {
        @if view.run().dependents_of(task.id()).is_empty() {
            button.danger { "Yes, drop it" }
        } @else {
            button.danger name="dependents" value="keep" { "Drop only this one" }
            button.danger name="dependents" value="drop" { "Drop them all" }
        }
    };
    let fields = html! {
        (hidden("dropped", task.id()))
        (form.asking("Drop the task", false, &view.model().before_dropping(task), answers))
    };
    // The task's own page goes with the task.
    form.leading_to(&view.links.run(), "Sent.", fields)
}

pub fn goal(view: &View, must_wait: bool) -> Markup {
    let form = Form::new(view, "goal", "");
    let fields = html! {
        (form.area("text", "What should be built? It starts from your last commit.", true))
        (form.tick("unasked", "Approve its plan without asking me"))
        (form.tick("then_merge", "Merge it when it completes"))
        div.buttons {
            button.primary { @if must_wait { "Queue the goal" } @else { "Start the run" } }
        }
    };
    match must_wait {
        true => form.folded("Queue a goal", "Queued.", fields),
        false => form.leading_to(view.links.latest_run(), "Started.", fields),
    }
}

pub fn remove_goal(view: &View, id: GoalId) -> Markup {
    let form = Form::new(view, "remove_goal", &id.to_string());
    let (lost, yes) = (
        "The goal leaves the queue, and its text is not kept.",
        html! { button.danger { "Yes, remove it" } },
    );
    form.around(
        "Removed.",
        html! { (hidden("goal", &id.to_string())) (form.asking("Remove", false, lost, yes)) },
    )
}

pub fn release_queue(view: &View) -> Markup {
    let button = html! { div.buttons { button { "Let the next goal start" } } };
    Form::new(view, "release_queue", "").around("Sent.", button)
}
