//! Sharing a search of a repository among the cores, and its result among the threads that need it.

use std::hash::Hash;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::HashMap;

/// Starting a thread pays from about this many items.
const ITEMS_PER_THREAD: usize = 16;

/// The items that one thread takes, each as it gets to it.
pub struct Share<'s, I> {
    items: &'s [I],
    next: &'s AtomicUsize,
}

/// The results of a share, each with the index of its item.
pub struct Done<T>(Vec<(usize, T)>);

impl<'s, I> Share<'s, I> {
    pub fn map<T>(self, mut work: impl FnMut(&'s I) -> T) -> Done<T> {
        let indices = std::iter::repeat_with(|| self.next.fetch_add(1, Ordering::Relaxed));
        Done(indices.map_while(|index| Some((index, work(self.items.get(index)?)))).collect())
    }
}

/// The results for all items, in order. `work` runs once on each thread, and may keep a state for its share.
///
/// This takes plain threads. The pool's own may be waiting for the result, and must not be handed its work.
pub fn in_parallel<I: Sync, T: Send>(items: &[I], work: impl Fn(Share<'_, I>) -> Done<T> + Sync) -> Vec<T> {
    let next = AtomicUsize::new(0);
    let do_some = || work(Share { items, next: &next }).0;
    let threads = match items.len() / ITEMS_PER_THREAD {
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
    results.into_iter().map(|(_, result)| result).collect()
}

/// Values that are each made once, by the first thread that asks. Another that asks meanwhile waits.
pub struct OnceMap<K, V>(Mutex<HashMap<K, Arc<OnceLock<Arc<V>>>>>);

impl<K, V> Default for OnceMap<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V> OnceMap<K, V> {
    pub fn get_or_make(&self, key: K, make: impl FnOnce() -> V) -> Arc<V> {
        let cell = self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone();
        cell.get_or_init(|| Arc::new(make())).clone()
    }
}
