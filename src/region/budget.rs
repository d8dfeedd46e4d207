//! A limit on the work of one comparison, since some patterns take exponential time.

use std::cell::Cell;

/// A step is about one look at one pattern. The manual states this figure.
const STEPS: usize = 5_000_000;

pub struct Budget(Cell<usize>);

impl Budget {
    pub fn full() -> Self {
        Self(Cell::new(STEPS))
    }

    pub fn spend(&self, steps: usize) {
        self.0.set(self.0.get().saturating_sub(steps));
    }

    /// A search stops early once this holds, so what it found from then on means nothing.
    pub fn is_spent(&self) -> bool {
        self.0.get() == 0
    }
}
