//! Which agent gets a job, and when.

use jiff::Timestamp;

use crate::{AgentRef, Attempt, Complexity, Rejection, Role, Run, Subject, Task, Work, limits};

pub(crate) enum Availability<'a> {
    Now(&'a AgentRef),
    At(Timestamp),
    AfterAnswer,
}

pub(crate) fn cast<'a>(run: &'a Run, work: &Work, role: Role, now: Timestamp) -> Availability<'a> {
    let task = work.task().filter(|_| role == Role::Implementer).and_then(|id| run.task(id));
    let cheaper = task.filter(|_| run.settings.eco).and_then(|task| cheaper_agent(run, task));
    let preferred = cheaper.unwrap_or(run.settings.cast.playing(role));
    let fallback = run.settings.cast.fallback.as_ref().map(|agent| availability(run, agent, now));
    match (availability(run, preferred, now), fallback) {
        (Availability::At(_), Some(Availability::Now(agent))) => Availability::Now(agent),
        (Availability::At(own), Some(Availability::At(other))) => Availability::At(own.min(other)),
        (own, _) => own,
    }
}

fn availability<'a>(run: &Run, agent: &'a AgentRef, now: Timestamp) -> Availability<'a> {
    if run.is_asking(&Subject::Agent { agent: agent.name.clone() }) {
        return Availability::AfterAnswer;
    }
    match run.holds.get(&agent.name) {
        Some(hold) if hold.until > now => Availability::At(hold.until),
        _ => Availability::Now(agent),
    }
}

/// The cheapest model that suits the task and has failed neither it nor the run.
fn cheaper_agent<'a>(run: &'a Run, task: &Task) -> Option<&'a AgentRef> {
    let cast = &run.settings.cast;
    let ladder = match task.spec.complexity {
        Complexity::Simple => [cast.light.as_ref(), cast.middle.as_ref()],
        Complexity::Normal => [cast.middle.as_ref(), None],
        Complexity::Hard => [None, None],
    };
    let rejected_at = |agent: &Option<&AgentRef>| {
        task.history.iter().any(|attempt| Some(&attempt.agent) == *agent && was_faulted(attempt))
    };
    let lowest = ladder.iter().rposition(rejected_at).map_or(0, |rung| rung + 1);
    ladder.into_iter().skip(lowest).flatten().find(|agent| !keeps_failing(run, agent))
}

fn keeps_failing(run: &Run, agent: &AgentRef) -> bool {
    let attempts = run.tasks.iter().flat_map(|task| &task.history);
    let rejected = attempts.filter(|attempt| attempt.agent == *agent && was_faulted(attempt));
    let landed = run.tasks.iter().filter(|task| task.commit.is_some()).filter_map(Task::latest);
    let rejected = rejected.count();
    rejected >= limits::ECO_REJECTIONS
        && rejected > landed.filter(|attempt| attempt.agent == *agent).count()
}

fn was_faulted(attempt: &Attempt) -> bool {
    attempt.rejection.as_ref().is_some_and(Rejection::faults_the_work)
}
