//! Where a command's result goes.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use clap::{Arg, value_parser};

use super::{Failure, Job, Result, letter};
use crate::Module;
use crate::file::io_error;
use crate::file::replace::{buffered, replace_file};

/// `-o FILE`.
pub fn output_arg() -> Arg {
    let arg = Arg::new("output").short('o').value_name("FILE").value_parser(value_parser!(PathBuf));
    arg.help("Where to write; - is standard output")
}

/// `-o`, `-S` and `-f`.
pub fn module_output_args() -> [Arg; 3] {
    [
        output_arg(),
        letter("S", "Write text instead of bitcode"),
        letter("f", "Write bitcode even to a terminal"),
    ]
}

/// Where a result goes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Output {
    /// Standard output.
    Stdout,
    /// A file, which is replaced only once the whole result is written.
    File(PathBuf),
}

impl Output {
    /// LLVM's default: the input's name without any of `old_extensions`, and with `extension`; or standard
    /// output for standard input.
    pub fn beside(input: &Path, old_extensions: &[&str], extension: &str) -> Self {
        match input.extension() {
            _ if input == "-" => Self::Stdout,
            Some(old) if old_extensions.iter().any(|&known| old == known) => {
                Self::File(input.with_extension(extension))
            }
            _ => Self::File(input.with_added_extension(extension)),
        }
    }
}

/// The output.
impl Job {
    /// The place that [`output_arg`] names, if it was given.
    pub fn output(&self) -> Option<Output> {
        let path = self.value::<PathBuf>("output")?;
        Some(if path.as_os_str() == "-" { Output::Stdout } else { Output::File(path.clone()) })
    }

    /// Writes a module as [`module_output_args`] say, by default to standard output.
    pub fn write_module(&self, module: Module) -> Result {
        let output = self.output().unwrap_or(Output::Stdout);
        self.step("writing");
        if self.is_set("S") {
            self.write_with(&output, |out| module.print(out))?;
        } else {
            self.write_binary(&output, &module.to_bitcode()?)?;
        }
        super::abandon(module);
        Ok(())
    }

    /// Writes bytes that would garble a terminal, and so refuses one without `-f`.
    pub fn write_binary(&self, output: &Output, bytes: &[u8]) -> Result {
        if *output == Output::Stdout && !self.is_set("f") && io::stdout().is_terminal() {
            let advice = "the output is binary and standard output is a terminal; name a file with -o";
            return Err(Failure::Refused(advice.to_owned()));
        }
        self.write(output, bytes)
    }

    /// Writes a whole result.
    pub fn write(&self, output: &Output, bytes: &[u8]) -> Result {
        self.write_with(output, |out| out.write_all(bytes))
    }

    /// Writes a result as `produce` makes it.
    pub fn write_with(
        &self,
        output: &Output,
        produce: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result {
        let (path, outcome) = match output {
            Output::Stdout => {
                // It may reach the same terminal, if only through a pager.
                self.progress.end();
                (Path::new("<stdout>"), buffered(io::stdout().lock(), produce))
            }
            Output::File(path) => {
                self.step("writing");
                (path.as_path(), replace_file(path, produce))
            }
        };
        outcome.map_err(|error| match error.kind() {
            io::ErrorKind::BrokenPipe => Failure::ClosedPipe,
            _ => io_error(path, "write", &error).into(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn default_names_follow_llvm() {
        for (input, output) in [("a/x.bc", "a/x.ll"), ("x.o", "x.o.ll"), ("x.ll", "x.ll.ll"), ("x", "x.ll")] {
            assert_eq!(Output::beside(input.as_ref(), &["bc"], "ll"), Output::File(output.into()));
        }
    }
}
