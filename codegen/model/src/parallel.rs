//! Shares independent work among the cores. A thread pool would cost a build script more to compile than it saves.

use std::sync::{LazyLock, Mutex};
use std::thread::{Scope, ScopedJoinHandle};

/// Fewer are done before a thread has started.
const ITEMS_FOR_A_THREAD: usize = 8;
/// The limits on nesting are chosen for a main thread's stack.
const STACK: usize = 8 << 20;
/// Asking reads several files.
static CORES: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));

/// The results, in the order of the items.
pub fn map<T, R: Send>(
    items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator + Send>,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let items = items.into_iter();
    let threads = match items.len() / ITEMS_FOR_A_THREAD {
        0 | 1 => return items.map(work).collect(),
        most => most.min(*CORES),
    };
    let mut results = Vec::from_iter((0..items.len()).map(|_| None));
    let queue = Mutex::new(items.zip(&mut results));
    let take = || queue.lock().ok()?.next();
    let drain = || std::iter::from_fn(take).for_each(|(item, result)| *result = Some(work(item)));
    std::thread::scope(|scope| {
        let helpers = Vec::from_iter((1..threads).filter_map(|_| start(scope, drain)));
        drain();
        helpers.into_iter().for_each(finish);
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

/// Runs the two at once.
pub fn join<A: Send, B>(first: impl Fn() -> A + Sync, second: impl FnOnce() -> B) -> (A, B) {
    std::thread::scope(|scope| {
        let helper = start(scope, &first);
        let second = second();
        (helper.map_or_else(&first, finish), second)
    })
}

/// `None` if the system has no thread to spare. The caller then does the work itself.
fn start<'scope, R: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: impl FnOnce() -> R + Send + 'scope,
) -> Option<ScopedJoinHandle<'scope, R>> {
    std::thread::Builder::new().stack_size(STACK).spawn_scoped(scope, work).ok()
}

fn finish<R>(helper: ScopedJoinHandle<R>) -> R {
    helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

#[test]
fn joined_work_runs_at_once() {
    let both = std::sync::Barrier::new(2);
    let (first, second) = join(|| both.wait().is_leader(), || both.wait().is_leader());
    assert_ne!(first, second);
}

#[test]
fn results_keep_the_order_of_the_items() {
    for count in [0, 3, 10_000] {
        assert!(map(0..count, |n| n * 2).into_iter().eq((0..count).map(|n| n * 2)));
    }
}
