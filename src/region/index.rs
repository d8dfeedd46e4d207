//! Finding the regions that may overlap a test, without a look at the others.

use super::field::{Field, Region, Test};
use super::heads::related;

/// The head of a pattern, and the number of the region that has it.
type Entry<'r> = (&'r str, usize);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Among {
    /// The regions whose patterns for the field start with some text.
    Specific,
    All,
}

/// Some regions, by what they ask of one field.
#[derive(Default)]
pub struct Index<'r> {
    /// Sorted.
    specific: Vec<Entry<'r>>,
    /// The regions that any value may meet.
    general: Vec<usize>,
}

impl<'r> Index<'r> {
    pub fn of(regions: &[&'r Region], field: &Field) -> Self {
        let mut index = Self::default();
        for (number, region) in regions.iter().enumerate() {
            match region.tests().iter().find(|test| test.field == *field && test.is_positive()) {
                Some(test) => test.set.members().iter().for_each(|member| index.add(member.head(), number)),
                None => index.add("", number),
            }
        }
        index.specific.sort_unstable();
        index
    }

    fn add(&mut self, head: &'r str, region: usize) {
        if head.is_empty() { self.general.push(region) } else { self.specific.push((head, region)) }
    }

    pub fn size(&self) -> usize {
        self.specific.len() + self.general.len()
    }

    /// How many entries the members of a test meet.
    pub fn reach(&self, test: &Test) -> Reach {
        let specific = self.runs(test).map(<[_]>::len).sum();
        Reach { specific, general: self.general.len() * test.set.members().len() }
    }

    /// The regions that the members of a test meet, some of them several times.
    pub fn regions(&self, test: &Test, among: Among) -> Vec<usize> {
        let mut regions = if among == Among::All { self.general.clone() } else { Vec::new() };
        self.runs(test).for_each(|run| regions.extend(run.iter().map(|(_, region)| region)));
        regions
    }

    fn runs(&self, test: &Test) -> impl Iterator<Item = &[Entry<'r>]> {
        test.set.members().iter().flat_map(|member| related(&self.specific, |entry| entry.0, member.head()))
    }
}

#[derive(Clone, Copy)]
pub struct Reach {
    specific: usize,
    general: usize,
}

impl Reach {
    pub fn among(self, among: Among) -> usize {
        match among {
            Among::Specific => self.specific,
            Among::All => self.specific + self.general,
        }
    }

    pub fn is_all_specific(self) -> bool {
        self.general == 0
    }
}
