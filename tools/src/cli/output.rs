//! Writes a result so that a failed run leaves an existing file as it was.

use std::fs::{self, OpenOptions};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use clap::{Arg, ArgMatches, value_parser};

use super::{Failure, Input, Result, safe};

const BUFFER_SIZE: usize = 64 << 10;

/// How many symbolic links an output path may pass through, as on Linux.
const MAX_LINKS: usize = 40;

/// `-o FILE`.
pub fn output_arg() -> Arg {
    let arg = Arg::new("output").short('o').value_name("FILE").value_parser(value_parser!(PathBuf));
    arg.help("Where to write; - is standard output")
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
    /// The place that [`output_arg`] names, if it was given.
    pub fn from_args(matches: &ArgMatches) -> Option<Self> {
        let path = matches.get_one::<PathBuf>("output")?;
        Some(if path.as_os_str() == "-" { Self::Stdout } else { Self::File(path.clone()) })
    }

    /// LLVM's default: the input's name without any of `old_extensions`, and with `extension`; or standard
    /// output for standard input.
    pub fn beside(input: &Input, old_extensions: &[&str], extension: &str) -> Self {
        let Some(path) = &input.path else { return Self::Stdout };
        let replace = path.extension().is_some_and(|old| old_extensions.iter().any(|&known| old == known));
        Self::File(if replace {
            path.with_extension(extension)
        } else {
            path.with_added_extension(extension)
        })
    }

    /// Writes bytes that would garble a terminal, and so refuses one unless `force` is set.
    pub fn write_binary(&self, bytes: &[u8], force: bool) -> Result {
        if *self == Self::Stdout && !force && io::stdout().is_terminal() {
            let advice = "the output is binary and standard output is a terminal; name a file with -o";
            return Err(Failure::Refused(advice.to_owned()));
        }
        self.write(bytes)
    }

    /// Writes a whole result.
    pub fn write(&self, bytes: &[u8]) -> Result {
        self.write_with(|out| out.write_all(bytes))
    }

    /// Writes a result as `produce` makes it.
    pub fn write_with(&self, produce: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result {
        let (name, outcome) = match self {
            Self::Stdout => ("<stdout>".to_owned(), buffered(io::stdout().lock(), produce)),
            Self::File(path) => (safe(path.as_os_str().as_encoded_bytes()), write_file(path, produce)),
        };
        outcome.map_err(|error| match error.kind() {
            io::ErrorKind::BrokenPipe => Failure::ClosedPipe,
            _ => Failure::about(name, format_args!("cannot write: {error}")),
        })
    }
}

fn buffered(out: impl Write, produce: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(BUFFER_SIZE, out);
    produce(&mut out)?;
    out.flush()
}

fn write_file(path: &Path, produce: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    let target = follow_links(path);
    // A device, a pipe or an inherited descriptor is not ours to replace.
    if names_a_descriptor(&target) || existing.as_ref().is_some_and(|file| !file.is_file()) {
        return buffered(OpenOptions::new().append(true).open(path)?, produce);
    }
    let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let create = |path: &Path| OpenOptions::new().write(true).create_new(true).open(path);
    let mut draft = tempfile::Builder::new().prefix(".bcforge-").make_in(folder, create)?;
    if let Some(existing) = existing {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    buffered(draft.as_file_mut(), produce)?;
    draft.persist(target).map(drop).map_err(|failure| failure.error)
}

/// The file that a path leads to, which need not exist yet.
fn follow_links(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        match fs::read_link(&path) {
            Ok(target) if !names_a_descriptor(&path) => path = path.with_file_name("").join(target),
            _ => break,
        }
    }
    path
}

fn names_a_descriptor(path: &Path) -> bool {
    path.starts_with("/dev/fd") || path.starts_with("/proc")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_keeps_the_old_file_and_leaves_no_other() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        fs::write(&path, "old").unwrap();
        let outcome = Output::File(path.clone()).write_with(|out| {
            out.write_all(&[0; 2 * BUFFER_SIZE])?;
            Err(io::Error::other("disk full"))
        });
        assert!(
            matches!(outcome, Err(Failure::Refused(message)) if message.ends_with("cannot write: disk full"))
        );
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[cfg(unix)]
    #[test]
    fn links_and_permissions_survive() {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let folder = tempfile::tempdir().unwrap();
        let (file, link) = (folder.path().join("file"), folder.path().join("link"));
        symlink("file", &link).unwrap();
        Output::File(link.clone()).write(b"first").unwrap();
        fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
        Output::File(link.clone()).write(b"second").unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read(&file).unwrap(), b"second");
        assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);
    }

    #[test]
    fn default_names_follow_llvm() {
        for (input, output) in [("a/x.bc", "a/x.ll"), ("x.o", "x.o.ll"), ("x.ll", "x.ll.ll"), ("x", "x.ll")] {
            let input = Input { path: Some(input.into()), bytes: crate::cli::Contents::Copied(vec![]) };
            assert_eq!(Output::beside(&input, &["bc"], "ll"), Output::File(output.into()));
        }
    }
}
