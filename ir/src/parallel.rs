//! Spreading work over threads without changing its result.

use std::ops::Range;

use rayon::prelude::*;

/// How much work one task takes, counted in instructions or the like. Less is not worth a thread.
const TASK_WEIGHT: usize = 8192;

/// The tasks whose results are held at once, for each thread.
const TASKS_PER_THREAD: usize = 3;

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
    match runs {
        [] | [_] => runs.iter().cloned().map(work).collect(),
        _ => runs.par_iter().cloned().with_max_len(1).map(work).collect(),
    }
}

/// Like [`map`], but hands the results to `consume` a few at a time, so that not all are held.
pub(crate) fn stream<T: Send, E>(
    runs: &[Range<usize>],
    work: impl Fn(Range<usize>) -> T + Send + Sync,
    mut consume: impl FnMut(T) -> Result<(), E>,
) -> Result<(), E> {
    let batch = if runs.len() > 1 { rayon::current_num_threads() * TASKS_PER_THREAD } else { 1 };
    runs.chunks(batch).try_for_each(|runs| map(runs, &work).into_iter().try_for_each(&mut consume))
}
