//! Reads an input file, and chooses among the modules in it.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use clap::{Arg, value_parser};
use memmap2::MmapOptions;

use super::{Failure, Job, Output, Result, flag, option};
use crate::escape::safe;
use crate::file::io_error;
use crate::{File, Member, Module};

/// How many members a message names before it points to `--list`.
const MEMBERS_IN_A_MESSAGE: usize = 8;

/// From this size on, a file is mapped. That takes a tenth of the time of copying it.
const LEAST_MAPPED_BYTES: u64 = 256 << 10;

/// The name that LLVM's tools give standard input, and its module.
const STDIN: &str = "<stdin>";

/// The positional input file.
pub fn input_arg() -> Arg {
    let arg = Arg::new("input").value_name("FILE").value_parser(value_parser!(PathBuf));
    arg.default_value("-").help("Bitcode, IR text or a container of bitcode; - is standard input")
}

/// `--list` and `--member`.
pub fn member_args() -> [Arg; 2] {
    [
        flag("list", "List the modules in the input, and stop"),
        option("member", "MEMBER", "Choose a module by its number, its name or a unique part of its name"),
    ]
}

fn map(path: &Path) -> io::Result<File> {
    let file = fs::File::open(path)?;
    let metadata = file.metadata()?;
    if !metadata.is_file() || metadata.len() < LEAST_MAPPED_BYTES {
        return copy(path, file);
    }
    // SAFETY: the commands replace an output by renaming, so they never change a file that they read. Like
    // LLVM's tools, they rely on no other program changing it meanwhile.
    #[allow(unsafe_code)]
    let mapped = unsafe { MmapOptions::new().populate().map(&file) };
    // Some file systems cannot map.
    mapped.map(|mapped| File::new(path, mapped)).or_else(|_| copy(path, file))
}

fn copy(name: &Path, mut stream: impl Read) -> io::Result<File> {
    let mut bytes = Vec::new();
    stream.read_to_end(&mut bytes).map(|_| File::new(name, bytes))
}

/// The input.
impl Job {
    /// Reads a file, or standard input for `-`.
    pub fn open(&self, path: &Path) -> crate::Result<File> {
        let (name, file) =
            if path == "-" { (STDIN.as_ref(), copy(STDIN.as_ref(), io::stdin())) } else { (path, map(path)) };
        let file = file.map_err(|error| io_error(name, "read", &error))?;
        self.progress.add_input(file.bytes().len());
        Ok(file)
    }

    /// The path of [`input_arg`].
    pub fn input_path(&self) -> &Path {
        self.value::<PathBuf>("input").map_or(Path::new("-"), PathBuf::as_path)
    }

    /// Reads the file that [`input_arg`] names.
    pub fn input(&self) -> crate::Result<File> {
        self.open(self.input_path())
    }

    /// Whether either of [`member_args`] was given.
    pub fn chooses_members(&self) -> bool {
        self.is_set("list") || self.text("member").is_some()
    }

    /// The modules that [`member_args`] select: one with `--member`, none after `--list`, otherwise all.
    pub fn members<'f>(&self, file: &'f File) -> Result<Vec<Member<'f>>> {
        let mut members = file.members()?;
        if self.is_set("list") {
            self.write(&Output::Stdout, listing(&members).as_bytes())?;
            return Ok(Vec::new());
        }
        let Some(wanted) = self.text("member") else { return Ok(members) };
        match matching(&members, wanted)[..] {
            [index] => Ok(vec![members.swap_remove(index)]),
            [] => Err(undecided(file, &members, &format!("no module matches '{wanted}'"))),
            _ => Err(undecided(file, &members, &format!("several modules match '{wanted}'"))),
        }
    }

    /// The one module to work on, or `None` after `--list`.
    pub fn member<'f>(&self, file: &'f File) -> Result<Option<Member<'f>>> {
        let mut members = self.members(file)?;
        if members.len() > 1 {
            return Err(undecided(file, &members, &format!("it holds {} modules", members.len())));
        }
        Ok(members.pop())
    }

    /// Reads a module. Its warnings are not printed yet.
    pub fn read(&self, member: &Member<'_>) -> crate::Result<Module> {
        self.step("reading");
        member.read()
    }

    /// Reads a module with all its debug info, for `-disable-verify`, and prints its warnings.
    pub fn read_as_written(&self, member: &Member<'_>) -> crate::Result<Module> {
        self.step("reading");
        let mut module = member.read_with_all_debug_info()?;
        self.tell(&module.take_diagnostics());
        Ok(module)
    }

    /// Verifies a module as LLVM's tools do with their input, and prints its warnings.
    pub fn accept(&self, mut module: Module) -> crate::Result<Module> {
        self.step("verifying");
        let verdict = module.verify_leniently();
        self.tell(&module.take_diagnostics());
        verdict.map(|()| module)
    }
}

/// The refusal to guess which of several modules is meant.
fn undecided(file: &File, members: &[Member<'_>], cause: &str) -> Failure {
    let shown = listing(&members[..members.len().min(MEMBERS_IN_A_MESSAGE)]);
    let more = if members.len() > MEMBERS_IN_A_MESSAGE { "(--list shows them all)" } else { "" };
    Failure::about(file, format_args!("{cause}; choose one with --member\n{shown}{more}"))
}

/// The members that `wanted` means: by number, or else by whole name, or else by part of the name.
fn matching(members: &[Member<'_>], wanted: &str) -> Vec<usize> {
    if let Ok(index) = wanted.parse::<usize>() {
        return members.get(index).map(|_| index).into_iter().collect();
    }
    let named =
        |test: &dyn Fn(&str) -> bool| (0..members.len()).filter(|&i| test(members[i].name())).collect();
    let exact: Vec<usize> = named(&|name| name == wanted);
    if exact.is_empty() { named(&|name| name.contains(wanted)) } else { exact }
}

/// One line a module: number, size, triple and name, between tabs.
fn listing(members: &[Member<'_>]) -> String {
    let line = |(index, member): (usize, &Member<'_>)| {
        let triple = member.triple().unwrap_or_else(|| "-".to_owned());
        let name = if member.name().is_empty() { "-" } else { member.name() };
        format!("{index}\t{}\t{triple}\t{}\n", member.bytes().len(), safe(name.as_bytes()))
    };
    members.iter().enumerate().map(line).collect()
}
