//! A set of four-byte sequences, for which every text of a large report is searched.

use foldhash::HashSet;

const FILTER_BITS: u32 = 10;

#[derive(Clone, Debug, Default)]
pub struct Traces {
    all: HashSet<[u8; 4]>,
    /// One bit for the hash of each. Testing it is several times as fast as asking the set.
    filter: [u64; 1 << (FILTER_BITS - 6)],
}

impl Traces {
    pub fn insert(&mut self, trace: [u8; 4]) {
        let bit = bit_of(trace);
        self.filter[bit / 64] |= 1 << (bit % 64);
        self.all.insert(trace);
    }

    pub fn any_in(&self, text: &str) -> bool {
        let passes_filter = |window: &&[u8; 4]| {
            let bit = bit_of(**window);
            self.filter[bit / 64] & (1 << (bit % 64)) != 0
        };
        let windows = text.as_bytes().windows(4).filter_map(<[u8]>::first_chunk);
        !self.all.is_empty() && windows.filter(passes_filter).any(|window| self.all.contains(window))
    }
}

/// The top bits of a product with a large odd number depend on all four bytes.
fn bit_of(trace: [u8; 4]) -> usize {
    (u32::from_le_bytes(trace).wrapping_mul(0x9e37_79b1) >> (u32::BITS - FILTER_BITS)) as usize
}
