//! How a revised plan differs from the one before it.

use ap_core::{Brief, Plan, TaskSpec};

use crate::words::masked;

pub(super) fn between(before: &Plan, after: &Plan) -> Vec<String> {
    let mut changes = Vec::new();
    for task in &after.tasks {
        match namesake(before, task) {
            None => changes.push(format!("Added the task \"{}\"", task.title)),
            Some(old) => changes.extend(of_task(old, task)),
        }
    }
    let removed = before.tasks.iter().filter(|task| namesake(after, task).is_none());
    changes.extend(removed.map(|task| format!("Removed the task \"{}\"", task.title)));
    changes.extend(of_brief(&before.brief, &after.brief));
    if changes.is_empty() { vec!["Nothing has changed".into()] } else { changes }
}

fn namesake<'a>(plan: &'a Plan, task: &TaskSpec) -> Option<&'a TaskSpec> {
    plan.tasks.iter().find(|other| other.id == task.id)
}

fn of_task(old: &TaskSpec, new: &TaskSpec) -> Option<String> {
    let was_called = format!("title (it was \"{}\")", old.title);
    let parts = [
        (old.title != new.title, &*was_called),
        (old.description != new.description, "description"),
        (old.criteria != new.criteria, "criteria"),
        (old.checks != new.checks, "checks"),
        (old.depends_on != new.depends_on, "dependencies"),
        ((&old.files, &old.read_first) != (&new.files, &new.read_first), "files"),
        (old.complexity != new.complexity, "complexity"),
        ((old.delegate, old.verify_only) != (new.delegate, new.verify_only), "kind"),
    ];
    let changed: Vec<_> = parts.iter().filter(|part| part.0).map(|part| part.1).collect();
    (!changed.is_empty()).then(|| format!("Changed \"{}\": its {}", new.title, changed.join(", ")))
}

fn of_brief(old: &Brief, new: &Brief) -> Vec<String> {
    let mut changes = Vec::new();
    for (noun, quote, old, new) in [
        ("constraint", '"', &old.constraints, &new.constraints),
        ("setup command", '`', &old.setup, &new.setup),
        ("gate", '`', &old.gates, &new.gates),
        ("final gate", '`', &old.final_gates, &new.final_gates),
    ] {
        for (verb, from, lacking) in [("Added", new, old), ("Removed", old, new)] {
            let items = from.iter().filter(|item| !lacking.contains(item)).map(masked);
            changes.extend(items.map(|item| format!("{verb} the {noun} {quote}{item}{quote}")));
        }
    }
    changes
        .extend((old.architecture != new.architecture).then(|| "Changed the architecture".into()));
    changes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_change_is_named_and_so_is_the_lack_of_any() {
        let plan = |gate: &str, tasks| Plan {
            brief: Brief { gates: vec![gate.into()], ..Brief::default() },
            tasks,
        };
        let before = plan("make", vec![TaskSpec::new("a", "Old"), TaskSpec::new("b", "Gone")]);
        let changed = TaskSpec { checks: vec!["true".into()], ..TaskSpec::new("a", "New") };
        assert_eq!(
            between(&before, &plan("just", vec![changed, TaskSpec::new("c", "Fresh")])),
            [
                "Changed \"New\": its title (it was \"Old\"), checks",
                "Added the task \"Fresh\"",
                "Removed the task \"Gone\"",
                "Added the gate `just`",
                "Removed the gate `make`",
            ]
        );
        assert_eq!(between(&before, &before), ["Nothing has changed"]);
    }
}
