//! What a rule returns, and where the results are collected.

use std::sync::atomic::{AtomicU32, Ordering};

use crate::{Code, Fault, Place};

/// A fault that has no place yet. Boxed, so that a passing check is one null word.
#[derive(Clone, Debug)]
pub struct Problem(Box<(Code, String)>);

/// The result of a rule.
pub type Check<T = ()> = Result<T, Problem>;

impl Problem {
    #[cold]
    pub fn new(code: Code, message: std::fmt::Arguments<'_>) -> Self {
        Self(Box::new((code, message.to_string())))
    }

    /// Says what the problem is about, before its message.
    pub fn about(self, subject: impl std::fmt::Display) -> Self {
        Self::new(self.0.0, format_args!("{subject}: {}", self.0.1))
    }
}

/// Returns a problem with a variant of [`Code`] and a formatted message.
macro_rules! fail {
    ($code:ident, $($message:tt)+) => {
        return Err($crate::problem::Problem::new($crate::Code::$code, format_args!($($message)+)))
    };
}

/// Fails unless the condition holds. The message is formatted only then.
macro_rules! ensure {
    ($condition:expr, $code:ident, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            fail!($code, $($message)+);
        }
    };
}

/// The faults found so far, and the place that is being checked.
#[derive(Default)]
pub struct Faults {
    pub place: Place,
    list: Vec<Fault>,
}

impl Faults {
    /// Notes the result of a rule.
    #[inline]
    pub fn add(&mut self, check: Check) {
        self.add_at(self.place, check);
    }

    /// Notes the result of a rule, and says whether it passed.
    #[inline]
    pub fn passes(&mut self, check: Check) -> bool {
        let passed = check.is_ok();
        self.add(check);
        passed
    }

    /// As [`Faults::add`], for a place other than the current one.
    #[inline]
    pub fn add_at(&mut self, place: Place, check: Check) {
        if let Err(problem) = check {
            self.push(place, problem);
        }
    }

    #[cold]
    fn push(&mut self, place: Place, problem: Problem) {
        let (code, message) = *problem.0;
        self.list.push(Fault { code, message, place });
    }

    pub fn count(&self) -> usize {
        self.list.len()
    }

    pub fn retain(&mut self, keep: impl FnMut(&Fault) -> bool) {
        self.list.retain(keep);
    }

    pub fn append(&mut self, mut other: Faults) {
        self.list.append(&mut other.list);
    }

    pub fn into_list(self) -> Vec<Fault> {
        self.list
    }
}

/// Remembers, across threads, that a shared thing passed its checks under some key.
///
/// Only passes are remembered, so every use of a faulty thing is reported, whichever thread comes first.
pub struct Passed(Vec<AtomicU32>);

impl Passed {
    pub fn new(count: usize) -> Self {
        Self((0..count).map(|_| AtomicU32::new(u32::MAX)).collect())
    }

    /// Runs `check`, unless thing number `index` last passed it under the same key.
    #[inline]
    pub fn once(&self, index: u32, key: u32, faults: &mut Faults, check: impl FnOnce(&mut Faults)) {
        let slot = &self.0[index as usize];
        if slot.load(Ordering::Relaxed) != key {
            let before = faults.count();
            check(faults);
            if faults.count() == before {
                slot.store(key, Ordering::Relaxed);
            }
        }
    }
}
