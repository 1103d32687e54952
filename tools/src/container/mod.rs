//! Finds the bitcode modules in a file, whatever holds them. Containers are recognised by content.
//!
//! Archives, object files, linked programs, offload bundles and offload binaries may hold one another,
//! as when a HIP library holds objects whose sections hold compressed bundles.

mod identity;
mod limits;
mod objects;
mod offload;
mod rewrite;
mod streams;

use std::borrow::Cow;
use std::fmt;

use object::FileKind;

pub use identity::Identity;
#[cfg(feature = "dump")]
pub use identity::stream_of;
use limits::{MAX_EXPANSION, MAX_NESTING};
pub use rewrite::{is_archive, rewrite};

/// One module in a form that opens by itself or, during a search, a container of more.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part<'a> {
    /// The names of the archive members, bundle entries and so on that lead to it, joined by `:`.
    pub name: String,
    /// Its bitcode, or the whole of a file that is not a container.
    pub bytes: Cow<'a, [u8]>,
}

/// Why a container gives no modules.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    member: String,
    cause: String,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.member.is_empty() {
            write!(f, "in {}: ", self.member.escape_debug())?;
        }
        f.write_str(&self.cause)
    }
}

/// The modules in a file, in order; never none. Anything but a container is its own single member.
pub fn members(file: &[u8]) -> Result<Vec<Part<'_>>, Error> {
    let whole = || vec![Part { name: String::new(), bytes: Cow::Borrowed(file) }];
    let Some(kind) = Kind::of(file) else { return Ok(whole()) };
    let mut search = Search { budget: file.len().saturating_mul(MAX_EXPANSION) };
    let found = search.visit(file, "", 0)?;
    if kind == Kind::Bitcode && found.len() <= 1 {
        return Ok(whole());
    }
    if found.is_empty() {
        let advice = "compile with -flto, -fembed-bitcode or -emit-llvm to keep it";
        return Err(Error {
            member: String::new(),
            cause: format!("this {kind} holds no bitcode; {advice}"),
        });
    }
    Ok(found)
}

/// Whether the file holds bitcode inside some other format.
pub fn is_container(file: &[u8]) -> bool {
    Kind::of(file).is_some_and(|kind| kind != Kind::Bitcode)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Bitcode,
    Archive,
    Object,
    UniversalBinary,
    Bundle,
    CompressedBundle,
    OffloadBinary,
}

impl Kind {
    fn of(bytes: &[u8]) -> Option<Self> {
        if bcforge_bitstream::is_bitcode(bytes) {
            return Some(Self::Bitcode);
        }
        let magics = [
            (offload::BUNDLE_MAGIC, Self::Bundle),
            (offload::COMPRESSED_MAGIC, Self::CompressedBundle),
            (offload::BINARY_MAGIC, Self::OffloadBinary),
            (&object::archive::MAGIC[..], Self::Archive),
            (&object::archive::THIN_MAGIC[..], Self::Archive),
        ];
        if let Some(&(_, kind)) = magics.iter().find(|(magic, _)| bytes.starts_with(magic)) {
            return Some(kind);
        }
        match FileKind::parse(bytes).ok()? {
            FileKind::MachOFat32 | FileKind::MachOFat64 => Some(Self::UniversalBinary),
            FileKind::CoffImport => None,
            _ => Some(Self::Object),
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Bitcode => "bitcode file",
            Self::Archive => "archive",
            Self::Object => "object file",
            Self::UniversalBinary => "universal binary",
            Self::Bundle => "offload bundle",
            Self::CompressedBundle => "compressed offload bundle",
            Self::OffloadBinary => "offload binary",
        })
    }
}

/// One level of a container, opened.
struct Opened<'a> {
    /// What it holds, which may be containers in turn.
    parts: Vec<Part<'a>>,
    /// What follows it. Linkers join containers end to end, with zeros between.
    rest: &'a [u8],
}

/// The cause of a failure to open one level.
type Cause = Box<dyn std::error::Error>;

impl<'a> Part<'a> {
    fn new(name: &[u8], bytes: impl Into<Cow<'a, [u8]>>) -> Self {
        Self { name: String::from_utf8_lossy(name).into_owned(), bytes: bytes.into() }
    }
}

struct Search {
    /// How many more bytes may be looked at, copied or decompressed.
    budget: usize,
}

impl Search {
    fn spend(&mut self, bytes: usize) -> Result<(), Cause> {
        let exceeded = || format!("it would expand to over {MAX_EXPANSION} times the file's size");
        self.budget = self.budget.checked_sub(bytes).ok_or_else(exceeded)?;
        Ok(())
    }

    /// Names and keeps a part. Parts may overlap, so each is paid for in full.
    fn part<'a>(&mut self, name: &[u8], bytes: &'a [u8]) -> Result<Part<'a>, Cause> {
        self.spend(name.len() + bytes.len())?;
        Ok(Part::new(name, bytes))
    }

    fn visit<'a>(&mut self, mut bytes: &'a [u8], path: &str, depth: usize) -> Result<Vec<Part<'a>>, Error> {
        let mut found = Vec::new();
        let mut streams = Vec::new();
        while let Some(kind) = Kind::of(bytes) {
            let fail =
                |cause| Error { member: path.to_owned(), cause: format!("cannot open this {kind}: {cause}") };
            let opened = self.open(kind, bytes, depth).map_err(fail)?;
            for part in opened.parts {
                self.spend(path.len()).map_err(fail)?;
                match kind {
                    Kind::Bitcode => streams.push(part.bytes),
                    _ => found.extend(self.descend(part, path, depth)?),
                }
            }
            let padding = opened.rest.iter().take_while(|&&byte| byte == 0).count();
            bytes = &opened.rest[padding..];
        }
        let several = streams.len() > 1;
        found.extend(streams.into_iter().map(|bytes| {
            let source = if several { Identity::of(&bytes).source_filename } else { Vec::new() };
            Part { name: join(path, &String::from_utf8_lossy(&source)), bytes }
        }));
        Ok(found)
    }

    fn descend<'a>(&mut self, part: Part<'a>, path: &str, depth: usize) -> Result<Vec<Part<'a>>, Error> {
        let path = join(path, &part.name);
        match part.bytes {
            Cow::Borrowed(bytes) => self.visit(bytes, &path, depth + 1),
            Cow::Owned(bytes) => {
                let copy =
                    |inner: Part<'_>| Part { name: inner.name, bytes: inner.bytes.into_owned().into() };
                Ok(self.visit(&bytes, &path, depth + 1)?.into_iter().map(copy).collect())
            }
        }
    }

    fn open<'a>(&mut self, kind: Kind, bytes: &'a [u8], depth: usize) -> Result<Opened<'a>, Cause> {
        if depth > MAX_NESTING {
            return Err(format!("containers nest more than {MAX_NESTING} deep").into());
        }
        let whole = |parts| Opened { parts, rest: &[] };
        match kind {
            Kind::Bitcode => streams::open(self, bytes),
            Kind::Archive => objects::archive_members(self, bytes).map(whole),
            Kind::Object => objects::sections(self, bytes).map(whole),
            Kind::UniversalBinary => objects::slices(self, bytes).map(whole),
            Kind::Bundle => offload::open_bundle(self, bytes),
            Kind::CompressedBundle => offload::open_compressed(self, bytes),
            Kind::OffloadBinary => offload::open_binary(self, bytes),
        }
    }
}

fn join(outer: &str, inner: &str) -> String {
    let separator = if outer.is_empty() || inner.is_empty() { "" } else { ":" };
    [outer, separator, inner].concat()
}
