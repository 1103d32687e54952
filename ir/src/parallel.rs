//! Spreading work over threads without changing its result.

use std::ops::Range;
use std::sync::Mutex;

use rayon::prelude::*;

/// How much work one task takes, counted in instructions or the like. Less is not worth a thread.
const TASK_WEIGHT: usize = 4096;

/// The tasks in one batch of [`stream`], for each thread.
const TASKS_PER_THREAD: usize = 2;

/// Cuts items with these weights into runs of about one task each.
pub(crate) fn runs(weights: impl Iterator<Item = usize>) -> Vec<Range<usize>> {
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

/// Does `work` on each run, in parallel if there are several, and returns the results in order.
pub(crate) fn map<T: Send>(runs: &[Range<usize>], work: impl Fn(Range<usize>) -> T + Send + Sync) -> Vec<T> {
    if is_serial(runs) {
        return runs.iter().cloned().map(work).collect();
    }
    runs.par_iter().cloned().with_max_len(1).map(work).collect()
}

/// Like [`map`], but hands the results to `consume` in batches, so that not all are held. The next batch is
/// worked on meanwhile.
pub(crate) fn stream<T: Send, E>(
    runs: &[Range<usize>],
    work: impl Fn(Range<usize>) -> T + Send + Sync,
    mut consume: impl FnMut(T) -> Result<(), E>,
) -> Result<(), E> {
    if is_serial(runs) {
        return runs.iter().cloned().map(work).try_for_each(consume);
    }
    let mut ready = Vec::new();
    for batch in runs.chunks(rayon::current_num_threads() * TASKS_PER_THREAD) {
        let earlier = std::mem::take(&mut ready);
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| ready = map(batch, &work));
            earlier.into_iter().try_for_each(&mut consume)
        })?;
    }
    ready.into_iter().try_for_each(consume)
}

/// Storage that one task leaves for the next. What it holds must not affect a result.
pub(crate) struct Spares<T>(Mutex<Vec<T>>);

impl<T> Default for Spares<T> {
    fn default() -> Self {
        Spares(Mutex::default())
    }
}

impl<T> Spares<T> {
    pub(crate) fn take(&self) -> Option<T> {
        self.0.lock().ok()?.pop()
    }

    pub(crate) fn give(&self, spare: T) {
        if let Ok(mut spares) = self.0.lock() {
            spares.push(spare);
        }
    }
}

/// Whether threads cannot help. One run does not even start them.
fn is_serial(runs: &[Range<usize>]) -> bool {
    runs.len() < 2 || rayon::current_num_threads() == 1
}
