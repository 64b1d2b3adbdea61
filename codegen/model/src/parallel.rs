//! Shares independent work among the cores.
//!
//! The threads last, since a new one can wait milliseconds for a core. `rayon` itself would cost a build script more to
//! compile than it saves, so this takes only its pool.

use rayon_core::{ThreadPool, ThreadPoolBuilder};
use std::sync::{LazyLock, Mutex};

/// Fewer are done before a thread has woken.
const ITEMS_FOR_A_THREAD: usize = 8;
/// The limits on nesting are chosen for a main thread's stack.
pub const STACK: usize = 8 << 20;

/// `None` if the system has no core or thread to spare. The caller then does the work itself.
static POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    let cores = std::thread::available_parallelism().ok().filter(|it| it.get() > 1)?;
    // The first caller counts as one of the threads, so that none has to share a core.
    let pool = ThreadPoolBuilder::new().num_threads(cores.get()).use_current_thread();
    pool.stack_size(STACK).build().ok()
});

/// The results, in the order of the items.
pub fn map<T, R: Send>(
    items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator + Send>,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let items = items.into_iter();
    let most = items.len() / ITEMS_FOR_A_THREAD;
    let Some(pool) = (most > 1).then(|| POOL.as_ref()).flatten() else {
        return items.map(work).collect();
    };
    let mut results = Vec::from_iter((0..items.len()).map(|_| None));
    let queue = Mutex::new(items.zip(&mut results));
    let take = || queue.lock().ok()?.next();
    let drain = || std::iter::from_fn(take).for_each(|(item, result)| *result = Some(work(item)));
    pool.in_place_scope(|scope| {
        (1..most.min(pool.current_num_threads())).for_each(|_| scope.spawn(|_| drain()));
        drain();
    });
    drop(queue);
    results.into_iter().map(|result| result.expect("the queue was drained")).collect()
}

/// As [`map`], for results that would not all fit in memory.
pub fn batched<T: Send, R: Send>(
    mut items: impl Iterator<Item = T>,
    work: impl Fn(T) -> R + Sync,
) -> impl Iterator<Item = R> {
    let batch = move || Some(map(Vec::from_iter(items.by_ref().take(256)), &work));
    std::iter::from_fn(batch).take_while(|results| !results.is_empty()).flatten()
}

/// Runs the two at once where it can. Neither may wait for the other.
pub fn join<A: Send, B>(first: impl FnOnce() -> A + Send, second: impl FnOnce() -> B) -> (A, B) {
    let Some(pool) = &*POOL else { return (first(), second()) };
    let mut result = None;
    let second = pool.in_place_scope(|scope| {
        scope.spawn(|_| result = Some(first()));
        second()
    });
    (result.expect("the scope has ended"), second)
}

#[test]
fn joined_work_runs_at_once() {
    let both = std::sync::Barrier::new(if POOL.is_some() { 2 } else { 1 });
    let (first, second) = join(|| both.wait().is_leader(), || both.wait().is_leader());
    assert_eq!(first != second, POOL.is_some());
}

#[test]
fn results_keep_the_order_of_the_items() {
    for count in [0, 3, 10_000] {
        assert!(map(0..count, |n| n * 2).into_iter().eq((0..count).map(|n| n * 2)));
    }
}
