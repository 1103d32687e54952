//! Spreading work over threads without changing its result.
//!
//! The calling thread works too, beside one thread fewer from rayon's pool. So no more threads run than there are
//! cores, and none spins while it looks for work.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, mpsc};

use crate::{Body, GlobalId, Module};

/// How much work one task takes, counted in instructions or the like. Less is not worth a thread.
const TASK_WEIGHT: usize = 2048;

/// Fewer tasks than this take about 10 ms. Threads would save little of that, and would add a sixth to the CPU time
/// by moving the module between caches.
const LEAST_PARALLEL_TASKS: usize = 128;

/// The same, for a caller that has asked for threads by working in a pool.
const LEAST_TASKS_IN_POOL: usize = 4;

/// How many tasks [`stream`] may be ahead of its consumer, for each thread.
const TASKS_PER_THREAD: usize = 3;

/// Threads wait for each other at the end of a batch, so each has several tasks in it.
const BATCH_TASKS_PER_THREAD: usize = 6;

/// Cuts items with these weights into runs of about one task each.
pub fn runs(weights: impl Iterator<Item = usize>) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    let mut load = TASK_WEIGHT;
    for (index, weight) in weights.enumerate() {
        match runs.last_mut().filter(|_| load < TASK_WEIGHT) {
            Some(run) => run.end = index + 1,
            None => {
                runs.push(index..index + 1);
                load = 0;
            }
        }
        load += weight;
    }
    runs
}

/// As [`runs`], for `count` items of one weight.
pub fn even_runs(count: usize, weight: usize) -> Vec<Range<usize>> {
    let length = TASK_WEIGHT.div_ceil(weight);
    (0..count).step_by(length).map(|start| start..count.min(start + length)).collect()
}

/// How many threads should share so many tasks.
fn threads_for(tasks: usize) -> usize {
    let least =
        if rayon::current_thread_index().is_some() { LEAST_TASKS_IN_POOL } else { LEAST_PARALLEL_TASKS };
    if tasks < least { 1 } else { rayon::current_num_threads() }
}

/// Joins runs into batches that keep the threads busy, or that a lone thread keeps in its cache. Gives also how many
/// batches each should count as, when it asks for threads.
pub(crate) fn batches(runs: &[Range<usize>]) -> (Vec<Range<usize>>, usize) {
    let threads = threads_for(runs.len());
    if threads == 1 {
        return (runs.to_vec(), 1);
    }
    let batches = runs.chunks(BATCH_TASKS_PER_THREAD * threads);
    let count = batches.len();
    (batches.map(|batch| batch[0].start..batch[batch.len() - 1].end).collect(), count)
}

/// Does `work` on each run, in parallel if there are many, and returns the results in order.
pub fn map<T: Send>(runs: &[Range<usize>], work: impl Fn(Range<usize>) -> T + Sync) -> Vec<T> {
    map_batch(runs, 1, work)
}

/// As [`map`], for one of so many like batches.
pub(crate) fn map_batch<T: Send>(
    runs: &[Range<usize>],
    batches: usize,
    work: impl Fn(Range<usize>) -> T + Sync,
) -> Vec<T> {
    let mut results = Vec::with_capacity(runs.len());
    let Ok(()) = in_order(runs, threads_for(runs.len() * batches), runs.len(), work, |result| {
        results.push(result);
        Ok::<(), Infallible>(())
    });
    results
}

/// Like [`map`], but hands each result to `consume` while later ones are worked on, so that few are held.
pub fn stream<T: Send, E>(
    runs: &[Range<usize>],
    work: impl Fn(Range<usize>) -> T + Sync,
    consume: impl FnMut(T) -> Result<(), E>,
) -> Result<(), E> {
    stream_batch(runs, 1, work, consume)
}

/// As [`stream`], for one of so many like batches.
pub(crate) fn stream_batch<T: Send, E>(
    runs: &[Range<usize>],
    batches: usize,
    work: impl Fn(Range<usize>) -> T + Sync,
    consume: impl FnMut(T) -> Result<(), E>,
) -> Result<(), E> {
    in_order(runs, threads_for(runs.len() * batches), TASKS_PER_THREAD, work, consume)
}

/// The functions whose bodies pass a quick `test`, in order. Its state must not affect its answers.
pub(crate) fn filter_bodies<S: Default + Send>(
    module: &Module,
    test: impl Fn(&mut S, &Body) -> bool + Sync,
) -> Vec<GlobalId> {
    let definitions = Vec::from_iter(module.definitions());
    let runs = runs(definitions.iter().map(|(_, body)| 1 + body.inst_count() / 2));
    let states = Spares::default();
    let filter = |run: Range<usize>| {
        states.with(S::default, |state| {
            Vec::from_iter(definitions[run].iter().filter(|(_, body)| test(state, body)).map(|&(id, _)| id))
        })
    };
    map(&runs, filter).concat()
}

/// Hands out the numbers of tasks, up to a limit that rises.
#[derive(Default)]
struct Tickets {
    next: AtomicUsize,
    limit: AtomicUsize,
}

impl Tickets {
    fn take(&self) -> Option<usize> {
        self.next
            .try_update(Relaxed, Relaxed, |next| (next < self.limit.load(Relaxed)).then_some(next + 1))
            .ok()
    }

    fn left(&self) -> usize {
        self.limit.load(Relaxed) - self.next.load(Relaxed)
    }
}

/// A helper that runs out of tickets ends instead of waiting, so a slow consumer holds up no thread of the pool.
fn in_order<T: Send, E>(
    runs: &[Range<usize>],
    threads: usize,
    lead_per_thread: usize,
    work: impl Fn(Range<usize>) -> T + Sync,
    mut consume: impl FnMut(T) -> Result<(), E>,
) -> Result<(), E> {
    if threads == 1 {
        return runs.iter().cloned().map(work).try_for_each(consume);
    }
    let (tickets, helpers) = (Tickets::default(), AtomicUsize::new(0));
    let (sender, receiver) = mpsc::channel();
    // A panic is passed on as a result, since the caller would otherwise wait for that result for ever.
    let next_task =
        || tickets.take().map(|task| (task, catch_unwind(AssertUnwindSafe(|| work(runs[task].clone())))));
    let help = || {
        std::iter::from_fn(&next_task).for_each(|done| drop(sender.send(done)));
        helpers.fetch_sub(1, Relaxed);
    };
    rayon::in_place_scope(|scope| {
        let mut done = BTreeMap::new();
        (0..runs.len()).try_for_each(|task| {
            tickets.limit.store(runs.len().min(task + lead_per_thread * threads), Relaxed);
            for _ in helpers.load(Relaxed)..(threads - 1).min(tickets.left()) {
                helpers.fetch_add(1, Relaxed);
                scope.spawn(|_| help());
            }
            loop {
                match done.remove(&task) {
                    Some(result) => {
                        return consume(Result::unwrap_or_else(result, |panic| resume_unwind(panic)));
                    }
                    None => done
                        .extend(receiver.try_recv().ok().or_else(next_task).or_else(|| receiver.recv().ok())),
                }
            }
        })
    })
}

/// Storage that one task leaves for the next. What it holds must not affect a result.
pub struct Spares<T>(Mutex<Vec<T>>);

impl<T> Default for Spares<T> {
    fn default() -> Self {
        Spares(Mutex::default())
    }
}

impl<T> Spares<T> {
    /// What an earlier task left, if anything.
    pub fn take(&self) -> Option<T> {
        self.0.lock().ok()?.pop()
    }

    /// Leaves storage for a later task.
    pub fn give(&self, spare: T) {
        if let Ok(mut spares) = self.0.lock() {
            spares.push(spare);
        }
    }

    /// Lends `work` what an earlier task left, or else what `make` gives.
    pub fn with<R>(&self, make: impl FnOnce() -> T, work: impl FnOnce(&mut T) -> R) -> R {
        let mut spare = self.take().unwrap_or_else(make);
        let result = work(&mut spare);
        self.give(spare);
        result
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn in_pool<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
    }

    #[test]
    fn results_come_in_order_with_any_number_of_threads() {
        let runs = even_runs(1000, TASK_WEIGHT / 3);
        for threads in [1, 2, 7] {
            let items = in_pool(threads, || map(&runs, Vec::from_iter)).concat();
            assert_eq!(items, Vec::from_iter(0..1000));
        }
    }

    #[test]
    fn a_caller_in_a_pool_gets_threads_for_less_work() {
        assert_eq!(threads_for(LEAST_PARALLEL_TASKS - 1), 1);
        assert_eq!(threads_for(LEAST_PARALLEL_TASKS), rayon::current_num_threads());
        assert_eq!(in_pool(3, || [LEAST_TASKS_IN_POOL - 1, LEAST_TASKS_IN_POOL].map(threads_for)), [1, 3]);
    }

    #[test]
    fn a_stream_stays_close_to_its_consumer_and_stops_with_it() {
        let started = AtomicUsize::new(0);
        let work = |run: Range<usize>| (started.fetch_add(1, Relaxed), run.start).1;
        let consume = |task| if task == 50 { Err(task) } else { Ok(()) };
        assert_eq!(in_pool(3, || stream(&even_runs(1000, TASK_WEIGHT), work, consume)), Err(50));
        assert!(started.into_inner() <= 50 + 3 * TASKS_PER_THREAD);
    }

    #[test]
    #[should_panic(expected = "task 70")]
    fn a_panic_reaches_the_caller() {
        in_pool(3, || {
            map(&even_runs(100, TASK_WEIGHT), |run| assert!(run.start != 70, "task {}", run.start))
        });
    }
}
