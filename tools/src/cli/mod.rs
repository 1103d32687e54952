//! What the commands share: flags, input, output, messages and exit statuses. Not a stable interface.
//!
//! Whatever a command does with a module, it does through the library's public interface. The one exception is
//! printing in batches, which saves memory and changes no result.

mod args;
mod disassembly;
mod input;
mod job;
mod output;
mod progress;

use std::fmt::Display;
use std::process::ExitCode;

use clap::Command;
use clap_complete::aot::{Shell, generate};

pub use self::args::{choice, command, flag, format_arg, letter, llvm_arg, option};
pub use self::input::{input_arg, member_args};
pub use self::job::Job;
pub use self::output::{Output, module_output_args, output_arg};
use crate::Error;

/// Why a command stops early.
#[derive(Debug)]
pub enum Failure {
    /// The library refused the input: status 1, with its diagnostics.
    Library(Error),
    /// The command itself refused: status 1, with this message.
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

    fn status(&self) -> u8 {
        match self {
            Self::ClosedPipe => 0,
            Self::Library(_) | Self::Refused(_) | Self::Reported => 1,
            Self::Usage(_) => 2,
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Library(error)
    }
}

/// The whole of a command's `main`: parses the command line, runs `body` and reports its failure.
pub fn run(mut command: Command, body: impl FnOnce(&Job) -> Result) -> ExitCode {
    let arguments = args::normalise(&command, std::env::args_os());
    let matches = command.try_get_matches_from_mut(arguments).unwrap_or_else(|error| error.exit());
    let name = command.get_name().to_owned();
    let job = Job::new(&name, matches);
    let outcome = match job.value::<Shell>("completions") {
        Some(&shell) => {
            let mut script = Vec::new();
            generate(shell, &mut command, name, &mut script);
            job.write(&Output::Stdout, &script)
        }
        None => body(&job),
    };
    let Err(failure) = outcome else { return ExitCode::SUCCESS };
    job.report(&failure);
    failure.status().into()
}

/// Leaves a large value for the system to reclaim at exit, which is faster than freeing it piece by piece.
pub fn abandon<T>(value: T) {
    std::mem::forget(value);
}
