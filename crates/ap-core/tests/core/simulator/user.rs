//! What a user asks for, sensibly or not.

use ap_core::*;

use super::dice::Dice;
use crate::support::{answer, edit, steer};

const ACTIONS: [Action; 5] =
    [Action::Approve, Action::Retry, Action::Replan, Action::Skip, Action::Done];

/// Anything, at any moment.
pub fn whim(dice: &mut Dice, run: &Run) -> Request {
    let task = format!("t{}", dice.below(4));
    match dice.below(19) {
        0 | 1 => Request::Pause,
        2 => Request::Resume,
        3 => Request::Adjust(Adjustment { jobs: Some(dice.below(5)), ..Adjustment::default() }),
        4 => Request::Note { task: dice.percent(50).then_some(task), text: "Mind this".into() },
        5 => Request::AddTasks { tasks: vec![dice.repair(run)] },
        6..=8 => edit(run, |plan| scribble(dice, run, plan)),
        9 if dice.percent(30) => answer(Action::Abort),
        10 => answer(dice.pick(&ACTIONS)),
        11 if !run.questions.is_empty() => reply(dice, run),
        16.. => afterthought(dice, run, false),
        _ => steer(&task, dice.pick(&ACTIONS)),
    }
}

/// A revision, a sync or a drop.
pub fn afterthought(dice: &mut Dice, run: &Run, is_merged: bool) -> Request {
    match dice.below(3) {
        0 => Request::Sync { onto: "main".into() },
        1 if !run.tasks.is_empty() => Request::Drop {
            task: run.tasks[dice.below(run.tasks.len())].spec.id.clone(),
            dependents: dice.pick(&[None, Some(Dependents::Drop), Some(Dependents::Keep)]),
        },
        _ => Request::Revise(Box::new(Revision {
            text: "Rename it".into(),
            plan: match dice.below(4) {
                0 => RevisionPlan::OneTask,
                1 => RevisionPlan::Tasks(dice.plan().tasks),
                _ => RevisionPlan::ByArchitect,
            },
            auto_approve: dice.percent(50),
            no_review: dice.percent(10),
            gates: dice.percent(10).then(|| "style".into()).into_iter().collect(),
            limits: Adjustment {
                max_cost_usd: dice.percent(10).then_some(3.0),
                ..Adjustment::default()
            },
            merged_into: is_merged.then(|| "main".into()),
            ..Revision::default()
        })),
    }
}

fn scribble(dice: &mut Dice, run: &Run, plan: &mut Plan) {
    match dice.below(5) {
        0 => plan.brief = dice.plan().brief,
        1 => plan.tasks.reverse(),
        2 => plan.tasks.retain(|_| dice.percent(70)),
        _ => {
            let spec = dice.repair(run);
            plan.tasks.retain(|other| other.id != spec.id);
            plan.tasks.push(spec);
        }
    }
}

/// What a run that has come to rest tells its user to do. It must never be refused.
pub fn next_step(dice: &mut Dice, run: &Run) -> Request {
    match run.pause {
        Some(Pause::CostCap) if run.budget_left() <= Some(0.0) => {
            let max_cost_usd = run.usage().cost_usd.map(|spent| spent + 10.0);
            Request::Adjust(Adjustment { max_cost_usd, ..Adjustment::default() })
        }
        Some(Pause::TimeCap) if run.settings.max_seconds <= Some(run.worked_millis / 1000) => {
            let max_seconds = Some(run.worked_millis / 1000 + 100);
            Request::Adjust(Adjustment { max_seconds, ..Adjustment::default() })
        }
        Some(_) => Request::Resume,
        None if !run.questions.is_empty() => reply(dice, run),
        None if run.open_revision.is_some() && dice.percent(20) => answer(Action::Skip),
        None if dice.percent(85) => answer(Action::Approve),
        None => Request::Answer(Answer { text: "Smaller tasks".into(), ..Answer::default() }),
    }
}

fn reply(dice: &mut Dice, run: &Run) -> Request {
    let question = dice.pick(&run.questions);
    let actions: Vec<_> = question.actions.into_iter().filter(|a| *a != Action::Abort).collect();
    let (action, text) = (Some(dice.pick(&actions)), dice.pick(&["", "Like so"]).into());
    Request::Answer(Answer {
        work_elsewhere: dice.percent(20).then(|| "main".into()),
        question: Some(question.id),
        task: None,
        action,
        text,
    })
}
