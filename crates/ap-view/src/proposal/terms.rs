//! Who works on a run, who is billed, and what bounds it.

use std::collections::BTreeMap;
use std::time::Duration;

use ap_core::{AgentRef, Role, Run};
use ap_drivers::{CostReports, Resolved};

use super::{Fact, FactKind, fact};
use crate::words;

/// Every agent of a run's cast, by name.
pub type Agents = BTreeMap<String, Resolved>;

/// What a run may do and spend, which is known before there is a plan.
pub fn terms(run: &Run, agents: &Agents) -> Vec<Fact> {
    let Run { settings, branch, round, .. } = run;
    let review = if settings.review { "each reviewed" } else { "no review" };
    let attempts = words::counted(settings.attempts as usize, "attempt");
    let pace = format!("{} at a time, up to {attempts} each, {review}", settings.jobs);
    let cost_cap =
        settings.max_cost_usd.map_or("none".into(), |cap| match round.spent_before_usd {
            0.0 => words::dollars(cap),
            spent => {
                format!("{} more, {} in all", words::dollars(cap - spent), words::dollars(cap))
            }
        });
    let time_cap = settings.max_seconds.map(Duration::from_secs).map(words::duration);
    let merged = if settings.merge { ", then brought into your checkout" } else { "" };
    vec![
        fact("Your changes", FactKind::Plain, crate::users_changes_lines(run)),
        fact("Attached", FactKind::Plain, crate::attachment_names(run)),
        fact("Agents", FactKind::Plain, cast(run, agents)),
        fact("MCP servers", FactKind::Plain, crate::mcp_lines(&settings.mcp)),
        fact("Tasks", FactKind::Plain, [pace]),
        fact("Cost cap", FactKind::Plain, [cost_cap].into_iter().chain(limits_of_cap(run, agents))),
        fact("Time cap", FactKind::Plain, time_cap),
        fact("Branch", FactKind::Plain, branch.iter().map(|branch| format!("{branch}{merged}"))),
    ]
}

/// Names the agents that the cost cap cannot stop within one reply.
fn limits_of_cap(run: &Run, agents: &Agents) -> impl Iterator<Item = String> {
    let agents = agents.values().filter(|_| run.settings.max_cost_usd.is_some());
    agents.filter_map(|Resolved { name, cost_reports, .. }| match cost_reports {
        CostReports::AfterEachReply => None,
        CostReports::WhenAJobEnds => Some(format!(
            "{name} reports its cost only when a job ends, so each running job may pass the cap"
        )),
        CostReports::Never => Some(format!("{name} reports no cost, so the cap does not hold it")),
    })
}

/// Each agent once, with all that it does.
fn cast(run: &Run, agents: &Agents) -> Vec<String> {
    let (settings, cast) = (&run.settings, &run.settings.cast);
    let plays = |role: &Role| match role {
        Role::Surveyor => !run.surveys.is_empty(),
        Role::Reviewer | Role::Auditor => settings.review,
        Role::Architect | Role::Implementer => true,
    };
    let roles = Role::ALL.into_iter().filter(plays).map(|role| (cast.playing(role), role.name()));
    let stand_ins = [
        (&cast.light, "simple tasks"),
        (&cast.middle, "normal tasks"),
        (&cast.fallback, "fallback"),
    ];
    let stand_ins = stand_ins.into_iter().filter_map(|(agent, part)| Some((agent.as_ref()?, part)));
    let mut parts: Vec<(&AgentRef, Vec<&str>)> = Vec::new();
    for (agent, part) in roles.chain(stand_ins) {
        match parts.iter_mut().find(|(known, _)| *known == agent) {
            Some((_, known)) => known.push(part),
            None => parts.push((agent, vec![part])),
        }
    }
    let described = parts.into_iter().map(|(agent, parts)| {
        let billing = agents.get(&agent.name).map(|known| format!("\n  {}", known.billing));
        format!("{agent}: {}{}", parts.join(", "), billing.unwrap_or_default())
    });
    described.collect()
}
