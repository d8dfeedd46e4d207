//! Sharing a search of a repository among the cores.
//!
//! This takes plain threads. The pool's own are waiting for the result, and must not be handed its work.

use std::sync::atomic::{AtomicUsize, Ordering};

/// Starting a thread pays from about this many items.
const ITEMS_PER_THREAD: usize = 16;

/// The results of `work` for the indices below `end`, in order. `work` may lower `end`.
pub fn map_indices<T: Send>(end: &AtomicUsize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let next = AtomicUsize::new(0);
    let do_some = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let indices = indices.take_while(|index| *index < end.load(Ordering::Relaxed));
        indices.map(|index| (index, work(index))).collect::<Vec<_>>()
    };
    let threads = match end.load(Ordering::Relaxed) / ITEMS_PER_THREAD {
        0 | 1 => 1,
        useful => std::thread::available_parallelism().map_or(1, usize::from).min(useful),
    };
    let mut results = std::thread::scope(|scope| {
        let others: Vec<_> = (1..threads).map(|_| scope.spawn(do_some)).collect();
        let mut results = do_some();
        for other in others {
            results.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    });
    results.sort_by_key(|(index, _)| *index);
    // A thread may have run past the end, and what it found there must not reach a message.
    results.into_iter().take(end.load(Ordering::Relaxed)).map(|(_, result)| result).collect()
}
