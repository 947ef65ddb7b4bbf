//! Where each task goes in a picture of the plan.

use ap_core::Graph;

/// The nodes are the tasks, by their position in the plan, and after them any waypoints.
pub struct Layout {
    pub tasks: usize,
    /// Each node comes in a later layer than those that lead to it.
    pub layers: Vec<Vec<usize>>,
    /// For each node, those that lead to it.
    pub sources: Vec<Vec<usize>>,
    depths: Vec<usize>,
}

impl Layout {
    pub fn new(graph: &Graph) -> Self {
        let depths = graph.depths();
        let sources = (0..depths.len()).map(|task| direct_dependencies(graph, task)).collect();
        Self { tasks: depths.len(), layers: Vec::new(), sources, depths }.arranged()
    }

    /// Gives a line a place of its own in each layer that it crosses, so no task hides it.
    pub fn with_waypoints(mut self) -> Self {
        for task in 0..self.tasks {
            for line in 0..self.sources[task].len() {
                let mut from = self.sources[task][line];
                for depth in self.depths[from] + 1..self.depths[task] {
                    self.sources.push(vec![from]);
                    self.depths.push(depth);
                    from = self.depths.len() - 1;
                }
                self.sources[task][line] = from;
            }
        }
        self.arranged()
    }

    pub fn widest(&self) -> usize {
        self.layers.iter().map(Vec::len).max().unwrap_or(0)
    }

    /// Puts each node near the middle of its sources, which leaves few lines crossing.
    fn arranged(mut self) -> Self {
        self.layers = vec![Vec::new(); self.depths.iter().max().map_or(0, |deepest| deepest + 1)];
        for (node, &depth) in self.depths.iter().enumerate() {
            self.layers[depth].push(node);
        }
        let mut places = vec![0.0; self.depths.len()];
        for layer in &mut self.layers {
            let pull = |&node: &usize| {
                let sources = &self.sources[node];
                sources.iter().map(|&from| places[from]).sum::<f64>() / sources.len().max(1) as f64
            };
            layer.sort_by(|a, b| pull(a).total_cmp(&pull(b)));
            for (at, &node) in layer.iter().enumerate() {
                places[node] = (at as f64 + 0.5) / layer.len() as f64;
            }
        }
        self
    }
}

/// Without those that another of them already implies.
fn direct_dependencies(graph: &Graph, task: usize) -> Vec<usize> {
    let mut needed = graph.dependencies(task).to_vec();
    // In most plans the last implies many of the others, which then need no search.
    needed.sort_unstable_by(|a, b| b.cmp(a));
    needed.dedup();
    let mut at = 0;
    while needed.len() > 1 && at < needed.len() {
        let (kept, implied) = (needed[at], graph.ancestors(needed[at]));
        needed.retain(|&other| other == kept || !implied[other]);
        at = needed.iter().position(|&other| other == kept).map_or(needed.len(), |at| at + 1);
    }
    needed
}

#[cfg(test)]
mod tests {
    use ap_core::TaskSpec;

    use super::*;

    fn layout(needs: &[&[usize]]) -> Layout {
        let spec = |(at, needs): (usize, &&[usize])| TaskSpec {
            depends_on: needs.iter().map(usize::to_string).collect(),
            ..TaskSpec::new(at.to_string(), "A task")
        };
        Layout::new(&Graph::new(&needs.iter().enumerate().map(spec).collect::<Vec<_>>()))
    }

    #[test]
    fn an_implied_dependency_has_no_line() {
        assert_eq!(layout(&[&[], &[0], &[0, 1]]).sources, [vec![], vec![0], vec![1]]);
        assert_eq!(layout(&[&[1, 2], &[2], &[]]).sources, [vec![1], vec![2], vec![]]);
    }

    #[test]
    fn lines_do_not_cross_without_need() {
        assert_eq!(layout(&[&[], &[], &[1], &[0]]).layers, [[0, 1], [3, 2]]);
    }

    #[test]
    fn a_long_line_goes_round_the_tasks_in_its_way() {
        let layout = layout(&[&[], &[], &[0], &[1, 2]]).with_waypoints();
        assert_eq!(layout.layers, [vec![0, 1], vec![2, 4], vec![3]]);
        assert_eq!((&layout.sources[3], &layout.sources[4]), (&vec![2, 4], &vec![1]));
    }
}
