//! Archives, and the sections of ELF, Mach-O and COFF files.

use object::read::archive::ArchiveFile;
use object::read::macho::{FatArch, MachOFatFile32, MachOFatFile64};
use object::{FileKind, Object, ObjectSection};

use super::offload::BUNDLE_MAGIC;
use super::{Cause, Part, Search};

/// The sections that hold bitcode, or containers of it. The Mach-O one is in the segment `__LLVM`.
pub(super) const SECTIONS: [&[u8]; 5] =
    [b".llvmbc", b".llvm.lto", b"__bitcode", b".llvm.offloading", b".hip_fatbin"];

pub(super) fn archive_members<'a>(search: &mut Search, bytes: &'a [u8]) -> Result<Vec<Part<'a>>, Cause> {
    let archive = ArchiveFile::parse(bytes)?;
    if archive.is_thin() {
        return Err("a thin archive only names its members; open those files themselves".into());
    }
    let mut parts = Vec::new();
    for member in archive.members() {
        let member = member?;
        parts.push(search.part(member.name(), member.data(bytes)?)?);
    }
    Ok(parts)
}

pub(super) fn sections<'a>(search: &mut Search, bytes: &'a [u8]) -> Result<Vec<Part<'a>>, Cause> {
    let mut parts = Vec::new();
    for section in object::File::parse(bytes)?.sections() {
        let name = section.name_bytes()?;
        search.spend(name.len())?;
        // A bundled object has one section for each target, named after it.
        let label = name.strip_prefix(BUNDLE_MAGIC).or(SECTIONS.contains(&name).then_some(b""));
        if let Some(label) = label {
            parts.push(search.part(label, section.data()?)?);
        }
    }
    Ok(parts)
}

/// The files for each architecture in a universal Mach-O binary.
pub(super) fn slices<'a>(search: &mut Search, bytes: &'a [u8]) -> Result<Vec<Part<'a>>, Cause> {
    match FileKind::parse(bytes)? {
        FileKind::MachOFat32 => named_slices(search, bytes, MachOFatFile32::parse(bytes)?.arches()),
        _ => named_slices(search, bytes, MachOFatFile64::parse(bytes)?.arches()),
    }
}

fn named_slices<'a>(
    search: &mut Search,
    bytes: &'a [u8],
    arches: &[impl FatArch],
) -> Result<Vec<Part<'a>>, Cause> {
    let mut parts = Vec::new();
    for arch in arches {
        let name = format!("{:?}", arch.architecture()).to_lowercase();
        parts.push(search.part(name.as_bytes(), arch.data(bytes)?)?);
    }
    Ok(parts)
}
