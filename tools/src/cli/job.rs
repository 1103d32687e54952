//! One run of a command: its flags, and what it says on standard error.

use std::any::Any;
use std::fmt::Display;

use clap::ArgMatches;

use super::Failure;
use super::progress::Progress;
use crate::escape::safe;
use crate::{Diagnostic, Severity};

/// One run of a command.
#[derive(Debug)]
pub struct Job {
    matches: ArgMatches,
    pub(super) progress: Progress,
}

/// The command line.
impl Job {
    pub(super) fn new(command: &str, matches: ArgMatches) -> Self {
        Self { matches, progress: Progress::new(command) }
    }

    /// Whether a flag without a value was given.
    pub fn is_set(&self, name: &str) -> bool {
        self.matches.get_flag(name)
    }

    /// The value of a flag.
    pub fn value<T: Any + Clone + Send + Sync>(&self, name: &str) -> Option<&T> {
        self.matches.get_one(name)
    }

    /// Every value of a flag: none, one, or several if it may be repeated.
    pub fn values<T: Any + Clone + Send + Sync>(&self, name: &str) -> impl Iterator<Item = &T> + use<'_, T> {
        self.matches.get_many(name).unwrap_or_default()
    }

    /// The value of a flag that takes any text.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.value(name).map(String::as_str)
    }

    /// Whether [`format_arg`](super::format_arg) asks for JSON.
    pub fn wants_json(&self) -> bool {
        self.text("format") == Some("json")
    }
}

/// Standard error.
impl Job {
    /// Names what the command does from now on, which a terminal shows if that takes long.
    pub fn step(&self, what: impl Display) {
        self.progress.begin(what);
    }

    /// As [`Job::step`], for one that may take long however small the input is.
    pub fn open_ended_step(&self, what: impl Display) {
        self.step(what);
        self.progress.start_clock();
    }

    /// Prints lines, with nothing in them that a terminal would obey.
    pub fn say(&self, message: &str) {
        self.progress.print(&message.lines().map(|line| safe(line.as_bytes()) + "\n").collect::<String>());
    }

    /// Prints errors and warnings, and with `-v` notes too.
    pub fn tell(&self, diagnostics: &[Diagnostic]) {
        let is_verbose = matches!(self.matches.try_get_one("v"), Ok(Some(true)));
        let wanted = diagnostics.iter().filter(|it| is_verbose || it.severity() != Severity::Note);
        self.progress.print(&wanted.map(|diagnostic| format!("{diagnostic}\n")).collect::<String>());
    }

    /// Prints what there is to say of a failure.
    pub fn report(&self, failure: &Failure) {
        match failure {
            Failure::Library(error) => self.tell(error.diagnostics()),
            Failure::Refused(message) | Failure::Usage(message) => self.say(&format!("error: {message}")),
            Failure::Reported | Failure::ClosedPipe => {}
        }
    }
}
