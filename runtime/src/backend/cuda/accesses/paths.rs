//! The paths through an entry point that an invocation can take if it does not panic.

use super::syntax::Block;

pub(super) struct Paths {
    successors: Vec<Vec<usize>>,
    returns: Vec<bool>,
}

impl Paths {
    /// `is_guard` says whether a branch only tests the launch's extent or status. Threads that it turns away have no record.
    pub fn new(blocks: &[Block], is_guard: impl Fn(&str) -> bool) -> Self {
        let successors = Vec::from_iter(blocks.iter().map(|block| block.successors.clone()));
        let mut paths =
            Self { successors, returns: Vec::from_iter(blocks.iter().map(|block| block.returns)) };
        let (mut can_return, mut has_changed) = (paths.returns.clone(), true);
        while std::mem::take(&mut has_changed) {
            for block in (0..blocks.len()).rev() {
                if !can_return[block] && paths.successors[block].iter().any(|&next| can_return[next]) {
                    (can_return[block], has_changed) = (true, true);
                }
            }
        }
        paths.successors.iter_mut().for_each(|successors| successors.retain(|&next| can_return[next]));

        for block in (0..blocks.len()).filter(|&block| blocks[block].condition.is_some_and(&is_guard)) {
            let [first, second] = paths.successors[block][..] else { continue };
            let reached = [first, second].map(|start| paths.reach(start, &[]));
            let size = |side: usize| reached[side].iter().filter(|&&is_reached| is_reached).count();
            match (reached[0][block], reached[1][block]) {
                (false, false) => {
                    paths.successors[block] = vec![if size(0) > size(1) { first } else { second }]
                }
                (true, false) => paths.enter_once(block, first, second),
                (false, true) => paths.enter_once(block, second, first),
                (true, true) => {}
            }
        }
        paths
    }

    /// If a loop starts with the guard in `block`, this moves the way out from there to the end of each turn.
    fn enter_once(&mut self, block: usize, body: usize, exit: usize) {
        let is_inside = self.reach(body, &[]);
        let (ends, entrances): (Vec<_>, Vec<_>) = (0..is_inside.len())
            .filter(|&each| self.successors[each].contains(&block))
            .partition(|&each| is_inside[each]);
        if !entrances.is_empty() {
            self.successors[block] = vec![body];
            ends.into_iter().for_each(|end| self.successors[end].push(exit));
        }
    }

    /// Whether each block can be reached from `start` without entering any of `avoided`.
    fn reach(&self, start: usize, avoided: &[usize]) -> Vec<bool> {
        let (mut reached, mut pending) = (vec![false; self.successors.len()], vec![start]);
        while let Some(block) = pending.pop() {
            if !avoided.contains(&block) && !std::mem::replace(&mut reached[block], true) {
                pending.extend(&self.successors[block]);
            }
        }
        reached
    }

    /// Whether an invocation can end without having entered any of these blocks.
    pub fn can_avoid(&self, blocks: &[usize]) -> bool {
        self.reach(0, blocks).iter().zip(&self.returns).any(|(&is_reached, &returns)| is_reached && returns)
    }

    pub fn is_in_loop(&self, block: usize) -> bool {
        self.successors[block].iter().any(|&next| self.reach(next, &[])[block])
    }

    /// For each block, the first of the straight line of blocks that it is in.
    pub fn lines(&self) -> Vec<usize> {
        let (reached, mut entries) = (self.reach(0, &[]), vec![0; self.successors.len()]);
        let used = self.successors.iter().zip(reached).filter(|(_, is_reached)| *is_reached);
        used.flat_map(|(successors, _)| successors).for_each(|&next| entries[next] += 1);
        let mut first = Vec::from_iter(0..self.successors.len());
        for (block, successors) in self.successors.iter().enumerate() {
            if let [next] = successors[..]
                && entries[next] == 1
            {
                first[next] = first[block];
            }
        }
        first
    }
}
