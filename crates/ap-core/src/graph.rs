//! The dependency graph of a list of tasks, by position in that list.

use std::collections::HashMap;

use crate::{Complexity, TaskSpec};

pub struct Graph {
    dependencies: Vec<Vec<usize>>,
    dependents: Vec<Vec<usize>>,
    order: Vec<usize>,
    weights: Vec<u32>,
}

impl Graph {
    /// Dependencies on unknown ids are left out; [`crate::faults`] reports them.
    pub fn new<'a>(tasks: impl IntoIterator<Item = &'a TaskSpec>) -> Self {
        let tasks: Vec<_> = tasks.into_iter().collect();
        let positions: HashMap<&str, usize> =
            tasks.iter().enumerate().map(|(at, task)| (task.id.as_str(), at)).collect();
        let known = |task: &&TaskSpec| {
            task.depends_on.iter().filter_map(|id| positions.get(id.as_str()).copied()).collect()
        };
        let dependencies: Vec<Vec<usize>> = tasks.iter().map(known).collect();
        let mut dependents = vec![Vec::new(); tasks.len()];
        for (task, needed) in dependencies.iter().enumerate() {
            needed.iter().for_each(|&dependency| dependents[dependency].push(task));
        }

        let mut unmet: Vec<usize> = dependencies.iter().map(Vec::len).collect();
        let mut order: Vec<usize> = (0..tasks.len()).filter(|&task| unmet[task] == 0).collect();
        let mut next = 0;
        while let Some(&task) = order.get(next) {
            next += 1;
            for &dependent in &dependents[task] {
                unmet[dependent] -= 1;
                if unmet[dependent] == 0 {
                    order.push(dependent);
                }
            }
        }
        let weights = tasks.iter().map(|task| weight(task.complexity)).collect();
        Self { dependencies, dependents, order, weights }
    }

    pub fn dependencies(&self, task: usize) -> &[usize] {
        &self.dependencies[task]
    }

    /// Every task after its dependencies. Tasks in or behind a cycle are missing.
    pub fn order(&self) -> &[usize] {
        &self.order
    }

    /// One cycle, with its first task repeated at the end.
    pub fn cycle(&self) -> Option<Vec<usize>> {
        let mut ordered = vec![false; self.dependencies.len()];
        self.order.iter().for_each(|&task| ordered[task] = true);
        let mut task = ordered.iter().position(|is_ordered| !is_ordered)?;
        let mut seen_at = vec![None; ordered.len()];
        let mut path = Vec::new();
        loop {
            path.push(task);
            if let Some(start) = seen_at[task].replace(path.len() - 1) {
                return Some(path.split_off(start));
            }
            task = self.dependencies[task].iter().copied().find(|&next| !ordered[next])?;
        }
    }

    /// For each task, the length of the longest chain of dependencies before it.
    pub fn depths(&self) -> Vec<usize> {
        let mut depths = vec![0; self.dependencies.len()];
        for &task in &self.order {
            let before = self.dependencies[task].iter().map(|&dependency| depths[dependency] + 1);
            depths[task] = before.max().unwrap_or(0);
        }
        depths
    }

    /// For each task, the expected work on the longest chain that starts with it.
    pub fn remaining_chains(&self) -> Vec<u32> {
        let mut chains = self.weights.clone();
        for &task in self.order.iter().rev() {
            let after = self.dependents[task].iter().map(|&dependent| chains[dependent]);
            chains[task] += after.max().unwrap_or(0);
        }
        chains
    }

    /// For each task, whether `task` needs it, directly or not.
    pub fn ancestors(&self, task: usize) -> Vec<bool> {
        let mut needed = vec![false; self.dependencies.len()];
        let mut open = self.dependencies[task].clone();
        while let Some(next) = open.pop() {
            if !std::mem::replace(&mut needed[next], true) {
                open.extend(&self.dependencies[next]);
            }
        }
        needed
    }

    pub(crate) fn ancestry(&self) -> Ancestry {
        let count = self.dependencies.len();
        let mut rows = vec![vec![0; count.div_ceil(128)]; count];
        for &task in &self.order {
            let mut row = std::mem::take(&mut rows[task]);
            for &dependency in &self.dependencies[task] {
                row.iter_mut().zip(&rows[dependency]).for_each(|(own, theirs)| *own |= theirs);
                row[dependency / 128] |= 1 << (dependency % 128);
            }
            rows[task] = row;
        }
        Ancestry { rows }
    }
}

/// The ancestors of every task at once, one bit for each pair.
pub(crate) struct Ancestry {
    rows: Vec<Vec<u128>>,
}

impl Ancestry {
    pub(crate) fn needs(&self, task: usize, other: usize) -> bool {
        self.rows[task][other / 128] & (1 << (other % 128)) != 0
    }
}

fn weight(complexity: Complexity) -> u32 {
    match complexity {
        Complexity::Simple => 1,
        Complexity::Normal => 2,
        Complexity::Hard => 4,
    }
}
