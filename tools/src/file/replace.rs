//! Writes a file so that a failure leaves the old one as it was.

use std::fs::{self, OpenOptions};
use std::io::{self, IoSlice, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

const BUFFER_SIZE: usize = 64 << 10;

/// How many symbolic links an output path may pass through, as on Linux.
const MAX_LINKS: usize = 40;

/// Passes on only whole multiples of the buffer's size. The kernel caches such writes in fewer and larger pieces.
struct Blocks<W> {
    out: W,
    /// Less than [`BUFFER_SIZE`].
    held: Vec<u8>,
}

impl<W: Write> Write for Blocks<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let over = (self.held.len() + bytes.len()) % BUFFER_SIZE;
        if self.held.len() + bytes.len() >= BUFFER_SIZE {
            let parts = [&self.held, &bytes[..bytes.len() - over]];
            let count = self.out.write_vectored(&parts.map(IoSlice::new))?;
            self.out.write_all(parts[0].get(count..).unwrap_or_default())?;
            self.out.write_all(&parts[1][count.saturating_sub(parts[0].len())..])?;
            self.held.clear();
        }
        self.held.extend_from_slice(&bytes[bytes.len().saturating_sub(over)..]);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.write_all(&std::mem::take(&mut self.held))?;
        self.out.flush()
    }
}

pub(crate) fn buffered<T>(
    out: impl Write,
    produce: impl FnOnce(&mut dyn Write) -> io::Result<T>,
) -> io::Result<T> {
    let mut out = Blocks { out, held: Vec::new() };
    let outcome = produce(&mut out)?;
    out.flush().map(|()| outcome)
}

/// Writes what `produce` makes to a draft beside `path`, which takes the place of any old file once it is whole.
pub(crate) fn replace_file(
    path: &Path,
    produce: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let Some(draft) = Draft::of(path)? else {
        return buffered(OpenOptions::new().append(true).open(path)?, produce);
    };
    buffered(draft.file(), produce)?;
    draft.keep()
}

/// A file that is deleted unless it takes the place of its target.
pub(crate) struct Draft {
    file: NamedTempFile,
    target: PathBuf,
}

impl Draft {
    /// `None` for a device, a pipe or an inherited descriptor, which is not ours to replace.
    pub(crate) fn of(path: &Path) -> io::Result<Option<Draft>> {
        let existing = fs::metadata(path).ok();
        let target = follow_links(path);
        if names_a_descriptor(&target) || existing.as_ref().is_some_and(|file| !file.is_file()) {
            return Ok(None);
        }
        let folder =
            target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let create = |path: &Path| OpenOptions::new().write(true).create_new(true).open(path);
        let file = tempfile::Builder::new().prefix(".bcforge-").make_in(folder, create)?;
        if let Some(existing) = existing {
            file.as_file().set_permissions(existing.permissions())?;
        }
        Ok(Some(Draft { file, target }))
    }

    pub(crate) fn file(&self) -> &fs::File {
        self.file.as_file()
    }

    pub(crate) fn keep(self) -> io::Result<()> {
        self.file.persist(self.target).map(drop).map_err(|failure| failure.error)
    }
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
        let outcome = replace_file(&path, |out| {
            out.write_all(&[0; 2 * BUFFER_SIZE])?;
            Err(io::Error::other("disk full"))
        });
        assert_eq!(outcome.unwrap_err().to_string(), "disk full");
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn writes_of_any_lengths_arrive_whole() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        let lengths = [0, 1, BUFFER_SIZE - 1, BUFFER_SIZE, 7, 3 * BUFFER_SIZE + 5, 100];
        let parts = lengths.map(|length| Vec::from_iter((0..length).map(|index| (index % 251) as u8)));
        replace_file(&path, |out| parts.iter().try_for_each(|part| out.write_all(part))).unwrap();
        assert!(fs::read(&path).unwrap() == parts.concat());
    }

    /// Takes so many bytes at a time.
    struct Sips(Vec<u8>, usize);

    impl Write for Sips {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.write_vectored(&[IoSlice::new(bytes)])
        }

        fn write_vectored(&mut self, parts: &[IoSlice<'_>]) -> io::Result<usize> {
            let before = self.0.len();
            self.0.extend(parts.iter().flat_map(|part| part.iter()).take(self.1));
            Ok(self.0.len() - before)
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    #[test]
    fn a_short_write_is_continued() {
        let bytes = Vec::from_iter((0..3 * BUFFER_SIZE).map(|index| (index % 251) as u8));
        for sip in [10, 100, 1000] {
            let mut sips = Sips(Vec::new(), sip);
            buffered(&mut sips, |out| {
                out.write_all(&bytes[..100]).and_then(|()| out.write_all(&bytes[100..]))
            })
            .unwrap();
            assert!(sips.0 == bytes, "{sip}");
        }
    }

    #[cfg(unix)]
    #[test]
    fn links_and_permissions_survive() {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let folder = tempfile::tempdir().unwrap();
        let (file, link) = (folder.path().join("file"), folder.path().join("link"));
        symlink("file", &link).unwrap();
        replace_file(&link, |out| out.write_all(b"first")).unwrap();
        fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
        replace_file(&link, |out| out.write_all(b"second")).unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read(&file).unwrap(), b"second");
        assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);
    }
}
