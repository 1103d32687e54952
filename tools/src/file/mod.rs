//! Files in memory, and the modules that they hold.

mod member;
pub(crate) mod replace;

use std::path::Path;
use std::sync::Arc;
use std::{fmt, io};

pub use self::member::Member;
use self::replace::replace_file;
use crate::escape::safe;
use crate::{Error, ErrorKind, Module, Result, container};

/// A named file in memory: IR as text or bitcode, or a container of bitcode. Cloning one is cheap.
///
/// What a file holds is recognised by its content, never by its name. The containers are archives and rlibs,
/// ELF, COFF and Mach-O files, and clang's offload bundles and binaries. They may hold one another.
///
/// ```no_run
/// let file = bcforge::File::open("libdemo.rlib")?;
/// for member in file.members()? {
///     println!("{member} has {} functions", member.read()?.functions().count());
/// }
/// # Ok::<(), bcforge::Error>(())
/// ```
#[derive(Clone)]
pub struct File {
    /// As the system spells it. It becomes the identifier of each module.
    name: Arc<[u8]>,
    bytes: Arc<dyn AsRef<[u8]> + Send + Sync>,
}

impl File {
    /// Reads a whole file.
    pub fn open(path: impl AsRef<Path>) -> Result<File> {
        let bytes = std::fs::read(&path).map_err(|error| io_error(path.as_ref(), "read", &error))?;
        Ok(File::new(path, bytes))
    }

    /// A file of bytes that are in memory already, such as a `Vec<u8>`, a `String` or a mapping. They are not copied.
    pub fn new(name: impl AsRef<Path>, bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> File {
        File { name: name.as_ref().as_os_str().as_encoded_bytes().into(), bytes: Arc::new(bytes) }
    }

    /// The contents.
    pub fn bytes(&self) -> &[u8] {
        (*self.bytes).as_ref()
    }

    /// Whether it holds bitcode inside some other format.
    pub fn is_container(&self) -> bool {
        container::is_container(self.bytes())
    }

    /// Whether it is a static library or an rlib.
    pub fn is_archive(&self) -> bool {
        container::is_archive(self.bytes())
    }

    /// The modules in the file, in order and not yet read; never none. Text or plain bitcode is its own one member.
    pub fn members(&self) -> Result<Vec<Member<'_>>> {
        let parts =
            container::members(self.bytes()).map_err(|error| self.refuse(ErrorKind::Unreadable, error))?;
        Ok(parts.into_iter().map(|part| Member::new(self, part)).collect())
    }

    /// Reads the one module of the file, as [`Member::read`] does. It is an error if there are several.
    pub fn read(&self) -> Result<Module> {
        match &self.members()?[..] {
            [only] => only.read(),
            all => {
                Err(self.refuse(ErrorKind::Usage, format_args!("it holds {} modules, not one", all.len())))
            }
        }
    }

    /// A copy of the file in which each module is replaced by the bytes that `convert` gives for it. Inside a
    /// container, those must be bitcode.
    ///
    /// The file is a module, a 64-bit ELF object with one module, or an archive of those and of other members.
    /// Everything else in it stays as it is, machine code and the index of symbols included, so the new modules
    /// should define the same symbols as the old.
    pub fn rewrite<E: From<Error>>(
        &self,
        mut convert: impl FnMut(&Member<'_>) -> Result<Vec<u8>, E>,
    ) -> Result<File, E> {
        self.members()?;
        let convert = |part| convert(&Member::new(self, part));
        let refuse = |error| self.refuse(ErrorKind::Unsupported, error).into();
        let bytes = container::rewrite(self.bytes(), convert, refuse)?;
        Ok(File { name: self.name.clone(), bytes: Arc::new(bytes) })
    }

    /// Writes the contents to `path`. A file that is already there is replaced only once all is written, and keeps
    /// its permissions and the symbolic links to it.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        replace_file(path.as_ref(), |out| out.write_all(self.bytes()))
            .map_err(|error| io_error(path.as_ref(), "write", &error))
    }

    fn refuse(&self, kind: ErrorKind, cause: impl fmt::Display) -> Error {
        Error::in_file(kind, &self.to_string(), cause)
    }
}

pub(crate) fn io_error(path: &Path, action: &str, error: &io::Error) -> Error {
    let name = safe(path.as_os_str().as_encoded_bytes());
    Error::in_file(ErrorKind::Io, &name, format_args!("cannot {action}: {error}"))
}

/// The name, as messages have it.
impl fmt::Display for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&safe(&self.name))
    }
}

impl fmt::Debug for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "File({self}, {} bytes)", self.bytes().len())
    }
}
