//! What the commands share: flags, input, output, messages and exit statuses. Not a stable interface.

mod args;
mod faults;
mod input;
mod linking;
mod module;
mod output;
mod render;

use std::fmt::Display;
use std::io::Write;
use std::process::ExitCode;

use clap::{ArgMatches, Command};

pub use args::{command, flag, format_arg, llvm_arg, wants_json};
pub use faults::{Severity, TextReport, error_as_json, faults_as_json};
pub use input::{Contents, Input, input_arg, member_args};
pub use linking::{check_result, link_libraries, module_output_args, write_module};
pub use module::Source;
pub use output::{Output, output_arg};
pub use render::{Excerpts, safe};

/// Why a command stops early.
#[derive(Debug)]
pub enum Failure {
    /// The input is refused or invalid, or a file cannot be used: status 1, with this message.
    Refused(String),
    /// The command line is wrong: status 2, with this message.
    Usage(String),
    /// Status 1, and the reasons are already on standard error.
    Reported,
    /// Whoever read our output has stopped: status 0, in silence.
    ClosedPipe,
}

/// The result of a step of a command.
pub type Result<T = (), E = Failure> = std::result::Result<T, E>;

impl Failure {
    /// A refusal that starts with the file or member that it is about.
    pub fn about(place: impl Display, cause: impl Display) -> Self {
        Self::Refused(format!("{place}: {cause}"))
    }

    /// What went wrong, unless there is nothing more to say.
    pub fn message(&self) -> Option<&str> {
        match self {
            Self::Refused(message) | Self::Usage(message) => Some(message),
            Self::Reported | Self::ClosedPipe => None,
        }
    }

    /// Prints the message, if any, and gives the exit status.
    pub fn report(&self) -> u8 {
        if let Some(message) = self.message() {
            say(&format!("error: {message}"));
        }
        match self {
            Self::ClosedPipe => 0,
            Self::Refused(_) | Self::Reported => 1,
            Self::Usage(_) => 2,
        }
    }
}

/// The whole of a command's `main`: parses the command line, runs `body` and reports its failure.
pub fn run(command: Command, body: impl FnOnce(&ArgMatches) -> Result) -> ExitCode {
    let arguments = args::normalise(&command, std::env::args_os());
    let matches = command.get_matches_from(arguments);
    body(&matches).map_or_else(|failure| failure.report(), |()| 0).into()
}

/// Prints a warning about a file or member.
pub fn warn(place: impl Display, message: impl Display) {
    say(&format!("warning: {place}: {message}"));
}

/// Prints lines on standard error, with nothing in them that a terminal would obey.
pub fn say(message: &str) {
    let text: String = message.lines().map(|line| safe(line.as_bytes()) + "\n").collect();
    // There is nowhere left to report a failure of standard error.
    let _ = std::io::stderr().write_all(text.as_bytes());
}

/// Leaves a large value for the system to reclaim at exit, which is faster than freeing it piece by piece.
pub fn abandon<T>(value: T) {
    std::mem::forget(value);
}
