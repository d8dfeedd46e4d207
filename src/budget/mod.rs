//! A bound on the work of one search, since some inputs take exponential time or nest without end.

use std::cell::Cell;

pub struct Budget {
    steps: Cell<usize>,
    /// How many more calls of `deeper` may lie inside each other.
    depth: Cell<usize>,
}

impl Budget {
    pub fn of(steps: usize) -> Self {
        Self { steps: steps.into(), depth: usize::MAX.into() }
    }

    pub fn with_depth(self, depth: usize) -> Self {
        Self { depth: depth.into(), ..self }
    }

    /// Accounts for work; false once there has been too much.
    pub fn spend(&self, steps: usize) -> bool {
        self.steps.set(self.steps.get().saturating_sub(steps));
        !self.is_spent()
    }

    /// A search stops early once this holds, so it may have missed anything.
    pub fn is_spent(&self) -> bool {
        self.steps.get() == 0
    }

    /// Takes one step of a recursion. To go too deep spends everything.
    pub fn deeper<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        let depth = self.depth.get();
        if !self.spend(if depth > 0 { 1 } else { usize::MAX }) {
            return None;
        }
        self.depth.set(depth - 1);
        let result = work();
        self.depth.set(depth);
        Some(result)
    }
}
