//! Spreads independent work over the cores.

use std::num::NonZero;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, Scope, ScopedJoinHandle};

/// Enough for syn, and for decoding what it gave, at the limit of nesting in an unoptimised build.
const STACK_SIZE: usize = 64 << 20;

pub(crate) static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));

/// Starts a thread whose stack is large enough for any source that is within the limits.
pub(crate) fn spawn<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: impl FnOnce() -> T + Send + 'scope,
) -> ScopedJoinHandle<'scope, T> {
    thread::Builder::new()
        .stack_size(STACK_SIZE)
        .spawn_scoped(scope, work)
        .expect("the system should start a thread")
}

/// The result of a thread, or its panic.
pub(crate) fn join<T>(thread: ScopedJoinHandle<'_, T>) -> T {
    thread
        .join()
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Maps in order, on at most this many threads, of which the caller's is one.
pub(crate) fn map_concurrently<T: Sync, U: Send>(
    items: &[T],
    threads: usize,
    work: impl Fn(&T) -> U + Sync,
) -> Vec<U> {
    let next = AtomicUsize::new(0);
    let worker = || {
        let claim = || {
            let index = next.fetch_add(1, Ordering::Relaxed);
            Some((index, work(items.get(index)?)))
        };
        std::iter::from_fn(claim).collect::<Vec<_>>()
    };
    let mut results = thread::scope(|scope| {
        let others = Vec::from_iter((1..threads.min(items.len())).map(|_| spawn(scope, worker)));
        let mut results = worker();
        results.extend(others.into_iter().flat_map(join));
        results
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

#[cfg(test)]
mod tests {
    use super::map_concurrently;

    #[test]
    fn results_keep_their_order_on_any_number_of_threads() {
        let items = Vec::from_iter(0..100);
        for threads in [1, 3, 200] {
            assert_eq!(map_concurrently(&items, threads, |item| *item), items);
        }
    }
}
