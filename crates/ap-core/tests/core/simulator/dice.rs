//! Random settings and plans.

use ap_core::*;

use crate::support::{self, strings, task};

pub struct Dice(fastrand::Rng);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.0.usize(..bound)
    }

    pub fn percent(&mut self, chance: usize) -> bool {
        self.below(100) < chance
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    pub fn settings(&mut self) -> Settings {
        let cast = Cast {
            reviewer: self.pick(&["strong", "critic"]).into(),
            light: Some("strong:light".into()),
            middle: self.percent(70).then(|| "middle".into()),
            fallback: self.percent(30).then(|| "spare".into()),
            ..Cast::of_one("strong".into())
        };
        let configured = Settings {
            preset: self.pick(&[Preset::Setup, Preset::Setup, Preset::Adopt, Preset::Dispatch]),
            cast,
            jobs: self.pick(&[1, 2, 4, 4]),
            attempts: self.pick(&[1, 2, 3]),
            review: self.percent(60),
            eco: self.percent(30),
            on_failure: self.pick(&[OnFailure::Ask, OnFailure::Skip, OnFailure::Replan]),
            auto_approve: self.percent(60),
            new_project: self.percent(20),
            max_cost_usd: self.percent(15).then_some(5.0),
            max_seconds: self.percent(15).then_some(30),
            quota_reserve: self.pick(&[0.0, 0.2]),
            ..support::settings()
        };
        configured.under_preset(self.percent(30).then_some(2))
    }

    /// A task that depends on some of `earlier`.
    pub fn task(&mut self, id: &str, earlier: &[TaskSpec]) -> TaskSpec {
        let needed = earlier.iter().filter(|_| self.percent(30));
        let needed: Vec<&str> = needed.map(|spec| spec.id.as_str()).collect();
        TaskSpec {
            checks: self.percent(20).then(|| format!("check {id}")).into_iter().collect(),
            files: strings(self.pick(&[&[][..], &[], &[], &["src"], &["src/a"], &["src/b"]])),
            complexity: self.pick(&[Complexity::Simple, Complexity::Normal, Complexity::Hard]),
            delegate: self.percent(94),
            verify_only: self.percent(8),
            done: self.percent(4),
            ..task(id, &needed)
        }
    }

    pub fn plan(&mut self) -> Plan {
        let mut plan = support::plan(Vec::new());
        for number in 0..=self.below(5) {
            let spec = self.task(&format!("t{number}"), &plan.tasks);
            plan.tasks.push(spec);
        }
        plan.brief.gates = strings(self.pick(&[&[][..], &["test"], &["test"], &["test", "types"]]));
        plan.brief.final_gates = strings(self.pick(&[&[][..], &["lint"]]));
        plan
    }

    /// A new task or a changed one, which may well be one that cannot change.
    pub fn repair(&mut self, run: &Run) -> TaskSpec {
        let known = run.plan().tasks;
        let id = match known.get(self.below(known.len() * 2 + 1)) {
            Some(spec) => spec.id.clone(),
            None => format!("n{}", self.below(1_000_000)),
        };
        self.task(&id, &known)
    }
}
