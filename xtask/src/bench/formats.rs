//! Reading, writing and verifying IR.

use std::path::Path;
use std::process::Command;

use super::inputs::Library;
use super::measure::{alternate, comparison};
use super::{Bench, Case};
use crate::Result;

/// The function of libclc that is read alone: `sin` of one `float`.
const LAZY_FUNCTION: &str = "_Z3sinf";

/// One of our commands and its counterpart, each with its flags.
pub struct Tool {
    pub name: &'static str,
    ours: &'static [&'static str],
    llvm: &'static [&'static str],
    reads_text: bool,
    writes: bool,
}

pub const DIS: Tool =
    Tool { name: "dis", ours: &["bc-dis"], llvm: &["llvm-dis-22"], reads_text: false, writes: true };
pub const AS: Tool =
    Tool { name: "as", ours: &["bc-as"], llvm: &["llvm-as-22"], reads_text: true, writes: true };
/// With no pass named, opt verifies once.
pub const VERIFY: Tool = Tool {
    name: "verify",
    ours: &["bc-verify"],
    llvm: &["opt-22", "-disable-output"],
    reads_text: false,
    writes: false,
};
/// Both decode every record and print only totals.
const RECORDS: Tool = Tool {
    name: "records",
    ours: &["bc-dump", "--summary"],
    llvm: &["llvm-bcanalyzer-22"],
    reads_text: false,
    writes: false,
};

impl Tool {
    /// Our command on a library, which writes to `output` if it writes at all.
    pub fn on_library(&self, bench: &Bench, library: Library, output: &Path) -> Result<Command> {
        self.on_file(bench, &self.input(bench, library)?, output)
    }

    /// Our command on any file.
    pub fn on_file(&self, bench: &Bench, input: &Path, output: &Path) -> Result<Command> {
        Ok(self.complete(bench.ours(self.ours[0])?, &self.ours[1..], input, output))
    }

    fn input(&self, bench: &Bench, library: Library) -> Result<std::path::PathBuf> {
        if self.reads_text { bench.inputs.text(library) } else { bench.inputs.bitcode(library) }
    }

    fn complete(&self, mut command: Command, flags: &[&str], input: &Path, output: &Path) -> Command {
        command.args(flags).arg(input);
        if self.writes {
            command.arg("-o").arg(output);
        }
        command
    }

    fn beside_llvm(&self, bench: &Bench, library: Library) -> Result<String> {
        let (input, output) = (self.input(bench, library)?, bench.inputs.scratch("output"));
        let llvm = self.complete(Command::new(self.llvm[0]), &self.llvm[1..], &input, &output);
        let [llvm, ours] =
            alternate(bench.rounds, [vec![llvm], vec![self.on_file(bench, &input, &output)?]])?;
        Ok(comparison(llvm, ours))
    }
}

pub fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for tool in [&DIS, &AS, &VERIFY, &RECORDS] {
        for library in [Library::Libclc, Library::Libstd, Library::Ocml] {
            let name = format!("{} {}", tool.name, library.name());
            cases.push(Case::new(name, move |bench| tool.beside_llvm(bench, library)));
        }
    }
    cases.push(Case::new("lazy libclc", lazy));
    cases
}

fn lazy(bench: &Bench) -> Result<String> {
    let (one, all) = bench.probe("lazy", &bench.inputs.bitcode(Library::Libclc)?, LAZY_FUNCTION)?;
    Ok(format!(
        "one function {:.1} ms   all {:.1} ms   {:.0}% of the time",
        one * 1e3,
        all * 1e3,
        100.0 * one / all
    ))
}
