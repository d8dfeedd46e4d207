//! Which lines two texts share, in near-linear time even for a long shuffled list.

use std::convert::Infallible;
use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::FixedState;
use similar::DiffOp;
use similar::algorithms::{Capture, Compact, DiffHook, Replace, myers};

/// Up to this many lines, Myers' algorithm is quick whatever they hold.
const SHORT_FILE: usize = 2_000;

/// The steps from the `old` lines to the `new` ones.
pub fn diff_lines(old: &[&[u8]], new: &[&[u8]]) -> Vec<DiffOp> {
    let mut joined = Replace::new(Capture::new());
    if old.len() <= SHORT_FILE {
        // This slides each change to where it reads best.
        replay(
            raw_diff(old, new, [0..old.len(), 0..new.len()], Capture::new()),
            &mut Compact::new(&mut joined, old, new),
        );
    } else {
        replay(between_unique_lines(old, new), &mut joined);
    }
    joined.into_inner().into_ops()
}

fn replay(steps: Capture, hook: &mut impl DiffHook<Error = Infallible>) {
    let Ok(()) =
        steps.ops().iter().try_for_each(|step| step.apply_to_hook(hook)).and_then(|()| hook.finish());
}

/// The one call of the library's algorithm: it is compiled anew for each type of hook, which is slow.
fn raw_diff(
    old: &[&[u8]],
    new: &[&[u8]],
    [old_lines, new_lines]: [Range<usize>; 2],
    mut found: Capture,
) -> Capture {
    let Ok(()) = myers::diff(&mut found, old, old_lines, new, new_lines);
    found
}

fn between_unique_lines(old: &[&[u8]], new: &[&[u8]]) -> Capture {
    let mut found = Capture::new();
    let mut compare = |old_lines: Range<usize>, new_lines: Range<usize>| {
        // A long stretch without a unique line is compared piece by piece, at the price of a longer diff.
        let pieces = old_lines.len().min(new_lines.len()).div_ceil(SHORT_FILE).max(1);
        let piece = |lines: &Range<usize>, at: usize| {
            let [start, end] =
                [at, at + 1].map(|at| (lines.start + at * lines.len().div_ceil(pieces)).min(lines.end));
            start..end
        };
        for at in 0..pieces {
            let lines = [piece(&old_lines, at), piece(&new_lines, at)];
            found = raw_diff(old, new, lines, std::mem::take(&mut found));
        }
    };
    let pairs = unique_pairs(old, new);
    let (mut old_done, mut new_done, mut pairs_done) = (0, 0, 0);
    for anchor in longest_ascending(&pairs) {
        let (from, to) = pairs[anchor];
        if from - old_done == anchor - pairs_done {
            // Every old line since the last anchor went elsewhere, so there is nothing to search for.
            compare(old_done..from, new_done..new_done);
            compare(from..from, new_done..to);
        } else {
            compare(old_done..from, new_done..to);
        }
        // The anchor is compared too, so that nothing rests on its hash.
        compare(from..from + 1, to..to + 1);
        (old_done, new_done, pairs_done) = (from + 1, to + 1, anchor + 1);
    }
    compare(old_done..old.len(), new_done..new.len());
    found
}

/// The two places of each line that stands once in either text, in the order of the old one.
fn unique_pairs(old: &[&[u8]], new: &[&[u8]]) -> Vec<(usize, usize)> {
    // Sorting reads memory in order, where a table of this size would miss the cache on every line.
    let hashes = old.iter().chain(new).map(|line| FixedState::default().hash_one(line));
    let mut lines: Vec<_> = hashes.zip(0usize..).collect();
    lines.sort_unstable();
    let pair = |alike: &[(u64, usize)]| match *alike {
        [(_, from), (_, to)] if from < old.len() => Some((from, to.checked_sub(old.len())?)),
        _ => None,
    };
    let mut pairs: Vec<_> = lines.chunk_by(|a, b| a.0 == b.0).filter_map(pair).collect();
    pairs.sort_unstable();
    pairs
}

/// The indices of the longest run of `pairs`, not necessarily adjacent, whose second places ascend too.
fn longest_ascending(pairs: &[(usize, usize)]) -> Vec<usize> {
    // For each length, the second place and the index of the lowest pair that ends a run that long.
    let mut ends: Vec<(usize, usize)> = Vec::new();
    let mut previous = Vec::with_capacity(pairs.len());
    for (index, &(_, place)) in pairs.iter().enumerate() {
        let length = ends.partition_point(|(end, _)| *end < place);
        previous.push(ends[..length].last().map(|(_, index)| *index));
        match ends.get_mut(length) {
            Some(end) => *end = (place, index),
            None => ends.push((place, index)),
        }
    }
    let backwards = std::iter::successors(ends.last().map(|(_, index)| *index), |index| previous[*index]);
    let mut run: Vec<_> = backwards.collect();
    run.reverse();
    run
}

#[cfg(test)]
mod tests {
    use similar::DiffTag;

    use super::*;

    #[test]
    fn a_long_diff_gives_the_new_text_and_keeps_what_did_not_move() {
        // Every third line is the same, and two far apart swap places.
        let line = |number: usize| if number.is_multiple_of(3) { "}".to_owned() } else { number.to_string() };
        let lines: Vec<_> = (0..3 * SHORT_FILE).map(line).collect();
        let old: Vec<_> = lines.iter().map(String::as_bytes).collect();
        let mut swapped = old.clone();
        swapped.swap(1, 4_000);
        let reversed: Vec<_> = old.iter().rev().copied().collect();
        let twice = [&old[..], &old].concat();
        let twice_and_shifted = [&swapped[5..], &reversed, &swapped[..9]].concat();
        for (old, new) in [(&old, &swapped), (&old, &reversed), (&twice, &twice_and_shifted)] {
            let operations = diff_lines(old, new);
            let rebuilt = operations.iter().flat_map(|operation| match operation.tag() {
                DiffTag::Equal => &old[operation.old_range()],
                _ => &new[operation.new_range()],
            });
            assert!(rebuilt.eq(new));
            assert!(operations.iter().flat_map(DiffOp::old_range).eq(0..old.len()));
        }
        let changed = diff_lines(&old, &swapped).into_iter().filter(|it| it.tag() != DiffTag::Equal);
        assert_eq!(changed.map(|it| it.old_range()).collect::<Vec<_>>(), [1..2, 4_000..4_001]);
    }
}
