//! Measures the commands beside LLVM 22, and prints one line for each measurement.

mod compiler;
mod formats;
mod inputs;
mod measure;
mod scaling;
mod shapes;

use std::cell::RefCell;
use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use clap::{Arg, value_parser};

use self::inputs::Inputs;
use crate::Result;

/// One run of the benchmarks.
struct Bench {
    root: PathBuf,
    /// Where our commands are, if the user has built them.
    prebuilt: Option<PathBuf>,
    /// The commands that cargo has brought up to date in this run.
    built: RefCell<HashSet<String>>,
    filters: Vec<String>,
    rounds: usize,
    inputs: Inputs,
}

/// Runs the benchmarks that `arguments` select. The first argument is the task's name.
pub fn run(root: &Path, arguments: impl Iterator<Item = OsString>) -> Result<()> {
    let matches = command().get_matches_from(arguments);
    let cpu = matches.get_one::<String>("cpu").ok_or("no --cpu")?;
    let bench = Bench {
        root: root.to_owned(),
        prebuilt: matches.get_one::<PathBuf>("bin").cloned(),
        built: RefCell::default(),
        filters: matches.get_many("filter").into_iter().flatten().cloned().collect(),
        rounds: usize::from(*matches.get_one::<u8>("rounds").ok_or("no --rounds")?),
        inputs: Inputs::new(target_folder(root).join("bench"), cpu)?,
    };
    let cases = [formats::cases(), compiler::cases(), scaling::cases()];
    let selected: Vec<Case> = cases.into_iter().flatten().filter(|case| bench.selects(&case.name)).collect();
    if selected.is_empty() {
        return Err("no measurement has such a name; see `cargo xtask bench --help`".into());
    }
    let mut failures = 0;
    for Case { name, measure } in selected {
        let line = measure(&bench).unwrap_or_else(|error| {
            failures += 1;
            format!("failed: {error}")
        });
        println!("{name:<26}{line}");
    }
    if failures == 0 { Ok(()) } else { Err(format!("{failures} measurements failed").into()) }
}

fn command() -> clap::Command {
    let names = "Run only the measurements whose names start so. The first words are dis, as, verify, records, \
                 lazy, llc, library, threads and growth: try `llc` or `'growth llc'`";
    let rounds = Arg::new("rounds").long("rounds").value_parser(value_parser!(u8).range(1..));
    let bin = Arg::new("bin").long("bin").value_name("FOLDER").value_parser(value_parser!(PathBuf));
    clap::Command::new("cargo xtask bench").about("Measures the commands beside LLVM 22").args([
        Arg::new("filter").value_name("NAME").num_args(0..).help(names),
        Arg::new("cpu").long("cpu").default_value("gfx942").help("The GPU to compile for"),
        rounds.default_value("3").help("How often to run each side; the median is shown"),
        bin.help("Measure the commands in this folder instead of building them"),
    ])
}

fn target_folder(root: &Path) -> PathBuf {
    std::env::var_os("CARGO_TARGET_DIR").map_or_else(|| root.join("target"), PathBuf::from)
}

impl Bench {
    fn selects(&self, name: &str) -> bool {
        self.filters.is_empty() || self.filters.iter().any(|filter| name.starts_with(filter))
    }

    /// One of our programs, built for release.
    fn ours(&self, name: &str) -> Result<Command> {
        if let Some(folder) = &self.prebuilt {
            return Ok(Command::new(folder.join(name)));
        }
        if self.built.borrow_mut().insert(name.to_owned()) {
            let mut cargo = Command::new(env!("CARGO"));
            cargo.current_dir(&self.root).args(["build", "--quiet", "--release", "--bin", name]);
            measure::output(cargo.args(["--package", "bcforge", "--package", "xtask-probe"]))?;
        }
        Ok(Command::new(target_folder(&self.root).join("release").join(name)))
    }

    /// The two times, in seconds, that `xtask-probe` takes of calls into the libraries on one thread.
    fn probe(&self, task: &str, input: &Path, argument: &str) -> Result<(f64, f64)> {
        let mut probe = self.ours("xtask-probe")?;
        probe.arg(task).arg(input).arg(argument).env(measure::THREADS, "1");
        let line = measure::output(&mut probe)?;
        let (first, second) = line.trim().split_once(' ').ok_or("the probe printed no times")?;
        Ok((first.parse()?, second.parse()?))
    }
}

/// Takes one measurement, and gives the rest of its line.
type Measure = Box<dyn Fn(&Bench) -> Result<String>>;

/// A measurement that has not been taken yet, so its input need not exist.
struct Case {
    name: String,
    measure: Measure,
}

impl Case {
    fn new(name: impl Into<String>, measure: impl Fn(&Bench) -> Result<String> + 'static) -> Case {
        Case { name: name.into(), measure: Box::new(measure) }
    }
}
