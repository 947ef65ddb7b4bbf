//! Time, tokens and cost, added up from the ledger.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use ap_core::{FinishedJob, Role, Run, Usage};
use serde::Serialize;

use super::Cleaner;
use crate::words;

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Spending {
    pub total: Spent,
    pub by_role: BTreeMap<Role, Spent>,
    /// By the agent's name where it does not say which model answered.
    pub by_model: BTreeMap<String, Spent>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Spent {
    /// The sum over its jobs, some of which ran side by side.
    pub millis: u64,
    pub agent_jobs: usize,
    /// Input that was not read from the provider's cache.
    pub input_tokens: u64,
    pub cached_tokens: u64,
    pub output_tokens: u64,
    pub jobs_without_tokens: usize,
    /// The sum of the costs that are known. `None` if none is, which is not the same as free.
    pub cost_usd: Option<f64>,
    pub jobs_without_cost: usize,
}

impl Spending {
    pub(super) fn new(run: &Run, clean: Cleaner) -> Self {
        let mut spending = Self::default();
        for finished in &run.ledger {
            spending.total.add(finished);
            let assignment = &finished.job.assignment;
            if let (Some(role), Some(agent)) = (assignment.work.role(), &assignment.agent) {
                let model = clean.text(finished.model.clone().unwrap_or_else(|| agent.to_string()));
                spending.by_role.entry(role).or_default().add(finished);
                spending.by_model.entry(model).or_default().add(finished);
            }
        }
        spending
    }
}

pub(super) fn by_task(run: &Run) -> HashMap<&str, Spent> {
    let mut spent = HashMap::<_, Spent>::new();
    for finished in &run.ledger {
        if let Some(task) = finished.job.work().task() {
            spent.entry(task).or_default().add(finished);
        }
    }
    spent
}

impl<'a> FromIterator<&'a FinishedJob> for Spent {
    fn from_iter<I: IntoIterator<Item = &'a FinishedJob>>(jobs: I) -> Self {
        let mut spent = Self::default();
        jobs.into_iter().for_each(|job| spent.add(job));
        spent
    }
}

impl Spent {
    fn add(&mut self, FinishedJob { job, ended_at, usage, .. }: &FinishedJob) {
        self.millis += ended_at.duration_since(job.started_at).as_millis().max(0) as u64;
        if job.assignment.agent.is_some() {
            self.add_agent_job(usage);
        }
    }

    fn add_agent_job(&mut self, usage: &Usage) {
        self.agent_jobs += 1;
        self.input_tokens += usage.input_tokens;
        self.cached_tokens += usage.cached_tokens;
        self.output_tokens += usage.output_tokens;
        if usage.input_tokens + usage.cached_tokens + usage.output_tokens == 0 {
            self.jobs_without_tokens += 1;
        }
        match usage.cost_usd {
            Some(cost) => *self.cost_usd.get_or_insert(0.0) += cost,
            None => self.jobs_without_cost += 1,
        }
    }

    /// Such as `$1.42`, `at least $1.42` if some jobs reported no cost, or `unknown` if none did.
    pub fn cost(&self) -> String {
        self.qualified(words::dollars(self.cost_usd.unwrap_or(0.0)), self.jobs_without_cost)
    }

    /// [`Self::cost`], for places that leave an unknown cost out.
    pub fn known_cost(&self) -> Option<String> {
        self.cost_usd.map(|_| self.cost())
    }

    /// Says what [`Self::cost`] leaves out, if it leaves anything out.
    pub fn unknown_cost_remark(&self) -> Option<String> {
        let (unknown, all) = (self.jobs_without_cost, words::counted(self.agent_jobs, "agent job"));
        let remark = "An unknown cost is not the same as no cost.";
        (unknown > 0).then(|| format!("No cost was reported for {unknown} of {all}. {remark}"))
    }

    pub fn time(&self) -> String {
        words::duration(Duration::from_millis(self.millis))
    }

    /// Counts what a running job has spent so far, once it has reported a cost.
    pub fn add_running(&mut self, usage: &Usage) {
        if usage.cost_usd.is_some() {
            self.add_agent_job(usage);
        }
    }

    /// Such as `12k in, 340k cached, 2.1k out`, qualified as the cost is.
    pub fn tokens(&self) -> String {
        let [input, cached, output] =
            [self.input_tokens, self.cached_tokens, self.output_tokens].map(rounded);
        let counts = format!("{input} in, {cached} cached, {output} out");
        self.qualified(counts, self.jobs_without_tokens)
    }

    fn qualified(&self, amount: String, unknown_jobs: usize) -> String {
        match unknown_jobs {
            _ if self.agent_jobs == 0 => "none".into(),
            0 => amount,
            all if all == self.agent_jobs => "unknown".into(),
            _ => format!("at least {amount}"),
        }
    }
}

fn rounded(count: u64) -> String {
    match count {
        0..1_000 => count.to_string(),
        1_000..10_000 => format!("{:.1}k", count as f64 / 1e3),
        10_000..999_500 => format!("{:.0}k", count as f64 / 1e3),
        _ => format!("{:.1}M", count as f64 / 1e6),
    }
}
