//! What `ap setup` and `ap merge` do about an earlier run that is not merged.

use anyhow::Result;
use ap_core::Run;
use ap_store::{Project, State, is_unmerged};
use ap_view::unmerged_text;

use crate::exit::refusal;
use crate::terminal;

/// The newest run on which something landed, if it is not merged.
pub fn last_run(project: &Project) -> Result<Option<State>> {
    let Some(current) = project.current().state()? else { return Ok(None) };
    let has_work = current.run.tip != current.run.base;
    let last = if has_work { Some(current) } else { project.earlier_work().next() };
    Ok(last.filter(|last| project.repository().is_ok_and(|repo| is_unmerged(&repo, &last.run))))
}

/// Lets the user think again if they are there to be asked. Otherwise it returns what to tell them
/// once the new run has started.
pub fn before_starting(project: &Project, may_ask: bool) -> Result<Option<String>> {
    let is_free = project.current().state()?.is_some_and(|state| state.run.is_finished());
    let last = if is_free { last_run(project)? } else { None };
    let Some(State { run, .. }) = last else { return Ok(None) };
    let (text, id) = (unmerged_text(&run), &run.id);
    if !(may_ask && terminal::is_interactive()) {
        return Ok(Some(format!(
            "{text}. `ap merge --run {id}` takes that work. To build on it instead, end this run with \
             `ap interact --abort`, and give the goal to `ap revise --run {id}`"
        )));
    }
    let question = format!("{text}. `ap revise` would build on it. Start a new run all the same?");
    if terminal::confirm(&question, "start without that work", "start nothing")? == Some(true) {
        return Ok(None);
    }
    let which = if project.past(id).is_some() { format!(" --run {id}") } else { String::new() };
    Err(refusal(format!(
        "nothing was started; `ap revise{which} \"TEXT\"` builds on the last run, and `ap merge` takes it"
    )))
}

/// Ends `ap merge`, which has just merged `merged`.
pub fn show_steps_after_merging(project: &Project, merged: &Run) -> Result<()> {
    let (repo, current) = (project.repository()?, project.state()?.run);
    let others = project.earlier_work().map(|state| state.run).filter(|run| run.id != merged.id);
    let mut steps = Vec::new();
    for run in others.filter(|run| is_unmerged(&repo, run)) {
        let branch = run.branch.unwrap_or_default();
        terminal::say(format!("The earlier run {}, on {branch}, is not merged.", run.id));
        steps.push((format!("ap merge --run {}", run.id), "merge that one too"));
    }
    if !current.is_finished() {
        steps.push(("ap status".into(), "see how far the current run is"));
    } else {
        steps.push(("ap setup \"GOAL\"".into(), "start a new run"));
        steps.extend(
            (current.id == merged.id).then(|| ("ap revise \"TEXT\"".into(), "go on with this one")),
        );
    }
    terminal::show(terminal::steps(None, steps));
    Ok(())
}
