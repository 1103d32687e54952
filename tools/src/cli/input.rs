//! Reads an input file, and chooses among the modules in it.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Deref;
use std::path::{Path, PathBuf};

use clap::{Arg, ArgMatches, value_parser};
use memmap2::{Mmap, MmapOptions};

use super::{Failure, Output, Result, flag, safe};
use crate::container::{self, Member};
use crate::dump::Identity;

/// How many members a message names before it points to `--list`.
const MEMBERS_IN_A_MESSAGE: usize = 8;

/// From this size on, a file is mapped. That takes a tenth of the time of copying it.
const LEAST_MAPPED_BYTES: u64 = 256 << 10;

/// The positional input file.
pub fn input_arg() -> Arg {
    let arg = Arg::new("input").value_name("FILE").value_parser(value_parser!(PathBuf));
    arg.default_value("-").help("Bitcode, IR text or a container of bitcode; - is standard input")
}

/// `--list` and `--member`.
pub fn member_args() -> [Arg; 2] {
    let member = Arg::new("member").long("member").value_name("MEMBER");
    [
        flag("list", "List the modules in the input, and stop"),
        member.help("Choose a module by its number, its name or a unique part of its name"),
    ]
}

/// A whole input file.
pub struct Input {
    /// Its path, or `None` for standard input.
    pub path: Option<PathBuf>,
    /// Its contents.
    pub bytes: Contents,
}

/// The bytes of a file.
pub enum Contents {
    /// Those of a pipe or a small file.
    Copied(Vec<u8>),
    /// Those of a large file.
    Mapped(Mmap),
}

impl Contents {
    fn of_file(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        if !metadata.is_file() || metadata.len() < LEAST_MAPPED_BYTES {
            return Self::of_stream(file);
        }
        // SAFETY: the commands replace an output by renaming, so they never change a file that they read. Like
        // LLVM's tools, they rely on no other program changing it meanwhile.
        #[allow(unsafe_code)]
        let mapped = unsafe { MmapOptions::new().populate().map(&file) };
        // Some file systems cannot map.
        mapped.map(Self::Mapped).or_else(|_| Self::of_stream(file))
    }

    fn of_stream(mut stream: impl Read) -> io::Result<Self> {
        let mut bytes = Vec::new();
        stream.read_to_end(&mut bytes).map(|_| Self::Copied(bytes))
    }
}

impl Deref for Contents {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Copied(bytes) => bytes,
            Self::Mapped(bytes) => bytes,
        }
    }
}

impl Input {
    /// Reads the file that [`input_arg`] names.
    pub fn from_args(matches: &ArgMatches) -> Result<Self> {
        Self::read(matches.get_one::<PathBuf>("input").map_or(Path::new("-"), PathBuf::as_path))
    }

    /// Reads a file, or standard input for `-`.
    pub fn read(path: &Path) -> Result<Self> {
        let mut input =
            Self { path: (path != "-").then(|| path.to_owned()), bytes: Contents::Copied(Vec::new()) };
        let outcome =
            input.path.as_deref().map_or_else(|| Contents::of_stream(io::stdin()), Contents::of_file);
        input.bytes =
            outcome.map_err(|error| Failure::about(input.name(), format_args!("cannot read: {error}")))?;
        Ok(input)
    }

    /// The name that LLVM's tools give the file and its module: its path, or `<stdin>`.
    pub fn raw_name(&self) -> &[u8] {
        self.path.as_ref().map_or(b"<stdin>", |path| path.as_os_str().as_encoded_bytes())
    }

    /// The name to use in messages.
    pub fn name(&self) -> String {
        safe(self.raw_name())
    }

    /// The name to use in messages about one of its modules.
    pub fn name_of(&self, member: &Member<'_>) -> String {
        match member.name.as_str() {
            "" => self.name(),
            inner => format!("{}({})", self.name(), safe(inner.as_bytes())),
        }
    }

    /// The modules that [`member_args`] select: one with `--member`, none after `--list`, otherwise all.
    pub fn members(&self, matches: &ArgMatches) -> Result<Vec<Member<'_>>> {
        let mut members =
            container::members(&self.bytes).map_err(|error| Failure::about(self.name(), error))?;
        if matches.get_flag("list") {
            Output::Stdout.write(listing(&members).as_bytes())?;
            return Ok(Vec::new());
        }
        let Some(wanted) = matches.get_one::<String>("member") else { return Ok(members) };
        match matching(&members, wanted)[..] {
            [index] => Ok(vec![members.swap_remove(index)]),
            [] => Err(self.undecided(&members, &format!("no module matches '{wanted}'"))),
            _ => Err(self.undecided(&members, &format!("several modules match '{wanted}'"))),
        }
    }

    /// The one module to work on, or `None` after `--list`.
    pub fn member(&self, matches: &ArgMatches) -> Result<Option<Member<'_>>> {
        let mut members = self.members(matches)?;
        if members.len() > 1 {
            return Err(self.needs_choice(&members));
        }
        Ok(members.pop())
    }

    /// The refusal to guess which of several modules is meant.
    pub fn needs_choice(&self, members: &[Member<'_>]) -> Failure {
        self.undecided(members, &format!("it holds {} modules", members.len()))
    }

    fn undecided(&self, members: &[Member<'_>], cause: &str) -> Failure {
        let shown = listing(&members[..members.len().min(MEMBERS_IN_A_MESSAGE)]);
        let more = if members.len() > MEMBERS_IN_A_MESSAGE { "(--list shows them all)" } else { "" };
        Failure::about(self.name(), format_args!("{cause}; choose one with --member\n{shown}{more}"))
    }
}

/// The members that `wanted` means: by number, or else by whole name, or else by part of the name.
fn matching(members: &[Member<'_>], wanted: &str) -> Vec<usize> {
    if let Ok(index) = wanted.parse::<usize>() {
        return members.get(index).map(|_| index).into_iter().collect();
    }
    let named =
        |test: &dyn Fn(&str) -> bool| (0..members.len()).filter(|&i| test(&members[i].name)).collect();
    let exact: Vec<usize> = named(&|name| name == wanted);
    if exact.is_empty() { named(&|name| name.contains(wanted)) } else { exact }
}

/// One line a module: number, size, triple and name, between tabs.
fn listing(members: &[Member<'_>]) -> String {
    let or_dash = |text: &[u8]| if text.is_empty() { "-".to_owned() } else { safe(text) };
    let line = |(index, member): (usize, &Member<'_>)| {
        let triple = or_dash(&Identity::of(&member.bytes).triple);
        format!("{index}\t{}\t{triple}\t{}\n", member.bytes.len(), or_dash(member.name.as_bytes()))
    };
    members.iter().enumerate().map(line).collect()
}
