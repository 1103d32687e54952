//! Replaces the bitcode in an object or an archive, and leaves every other byte as it is.
//!
//! The symbol index is kept too, with its offsets moved: the new bitcode defines the same symbols.

use std::collections::HashMap;
use std::ops::Range;

use byteorder::{BigEndian, ByteOrder, LittleEndian};
use object::read::archive::{ArchiveFile, ArchiveKind, ArchiveMember};
use object::read::elf::{ElfFile64, FileHeader};
use object::{Endianness, FileKind, Object, ObjectSection, archive, elf};

use super::objects::SECTIONS;
use super::{Cause, Error, Kind, Part, members};

const HEADER_BYTES: usize = size_of::<archive::Header>();
const SIZE_FIELD: Range<usize> = 48..58;
/// Apple's tools want members to stay aligned to this.
const ALIGNMENT: usize = 8;

/// Whether the file is a static library or an rlib.
pub fn is_archive(file: &[u8]) -> bool {
    Kind::of(file) == Some(Kind::Archive)
}

/// A file that [`members`] accepts, with each module replaced by what `convert` makes of it. A module is the whole
/// of the file or of an archive's member, or a section of a 64-bit ELF one. `refuse` turns a fault of the file into
/// the caller's kind of error.
pub fn rewrite<'a, E>(
    file: &'a [u8],
    mut convert: impl FnMut(Part<'a>) -> Result<Vec<u8>, E>,
    refuse: impl Fn(Error) -> E,
) -> Result<Vec<u8>, E> {
    let fail = |member: &[u8], cause: Cause| {
        refuse(Error { member: String::from_utf8_lossy(member).into_owned(), cause: cause.to_string() })
    };
    if is_archive(file) {
        return rewrite_archive(file, convert, fail);
    }
    let Some(slot) = Slot::find(file).map_err(|cause| fail(b"", cause))? else {
        return convert(Part::new(b"", file));
    };
    let bitcode = convert(Part::new(b"", &file[slot.bytes.clone()]))?;
    slot.fill(file, bitcode).map_err(|cause| fail(b"", cause))
}

fn rewrite_archive<'a, E>(
    file: &'a [u8],
    mut convert: impl FnMut(Part<'a>) -> Result<Vec<u8>, E>,
    fail: impl Fn(&[u8], Cause) -> E,
) -> Result<Vec<u8>, E> {
    let archive = ArchiveFile::parse(file).map_err(|error| fail(b"", error.into()))?;
    let (mut out, mut copied, mut moved) = (Vec::new(), 0, HashMap::new());
    for member in archive.members() {
        let member = member.map_err(|error| fail(b"", error.into()))?;
        let fail = |cause: Cause| fail(member.name(), cause);
        let (header, data) = extent(file, &member).map_err(fail)?;
        out.extend_from_slice(&file[copied.min(header)..header]);
        moved.insert(header as u64, out.len() as u64);
        copied = header;
        let Some(slot) = Slot::find(&file[data.clone()]).map_err(fail)? else { continue };
        let bitcode = convert(Part::new(member.name(), &file[data.clone()][slot.bytes.clone()]))?;
        let contents = slot.fill(&file[data.clone()], bitcode).map_err(fail)?;
        append_member(&mut out, &file[header..data.start], &contents, data.len());
        copied = data.end.next_multiple_of(2).min(file.len());
    }
    out.extend_from_slice(&file[copied..]);
    move_index(&mut out, archive.kind(), &moved).map_err(|cause| fail(b"", cause))?;
    Ok(out)
}

/// Where a member's header starts, and where its data is. A long name may stand between them.
fn extent(file: &[u8], member: &ArchiveMember<'_>) -> Result<(usize, Range<usize>), Cause> {
    let header = member.header().ok_or("AIX archives are not supported")?;
    let (start, data) = (member.file_range().0 as usize, member.data(file)?);
    Ok((object::bytes_of(header).as_ptr().addr() - file.as_ptr().addr(), start..start + data.len()))
}

fn append_member(out: &mut Vec<u8>, header_and_name: &[u8], contents: &[u8], old_len: usize) {
    let (start, keeps_alignment) = (out.len(), old_len.is_multiple_of(ALIGNMENT));
    out.extend_from_slice(header_and_name);
    out.extend_from_slice(contents);
    if keeps_alignment {
        out.resize(out.len() + contents.len().next_multiple_of(ALIGNMENT) - contents.len(), 0);
    }
    let size = format!("{:<10}", out.len() - start - HEADER_BYTES);
    out[start..][SIZE_FIELD].copy_from_slice(&size.as_bytes()[..SIZE_FIELD.len()]);
    out.resize(out.len().next_multiple_of(2), b'\n');
}

/// Where the one module of a member is.
struct Slot {
    bytes: Range<usize>,
    /// The offset of the ELF section's header, unless the whole member is bitcode.
    section_header: Option<(usize, Endianness)>,
}

impl Slot {
    fn find(member: &[u8]) -> Result<Option<Slot>, Cause> {
        let count = Kind::of(member).and_then(|_| members(member).ok()).map_or(0, |found| found.len());
        if count == 0 {
            return Ok(None);
        }
        if count == 1 && Kind::of(member) == Some(Kind::Bitcode) {
            return Ok(Some(Slot { bytes: 0..member.len(), section_header: None }));
        }
        let unsupported = "only one module, by itself or in a 64-bit ELF object, can be replaced";
        if count > 1 || FileKind::parse(member) != Ok(FileKind::Elf64) {
            return Err(unsupported.into());
        }
        let file = ElfFile64::<Endianness>::parse(member)?;
        let mut sections =
            file.sections().filter(|it| it.name_bytes().is_ok_and(|name| SECTIONS.contains(&name)));
        let section =
            sections.find(|it| it.data().is_ok_and(bcforge_bitstream::is_bitcode)).ok_or(unsupported)?;
        let (start, size) = section.file_range().ok_or(unsupported)?;
        let table = file.elf_header().e_shoff(file.endian()) as usize;
        let header = table + section.index().0 * size_of::<elf::SectionHeader64<Endianness>>();
        Ok(Some(Slot {
            bytes: start as usize..(start + size) as usize,
            section_header: Some((header, file.endian())),
        }))
    }

    /// The member with `bitcode` in the slot. A section that has grown moves to the end of its object.
    fn fill(self, member: &[u8], bitcode: Vec<u8>) -> Result<Vec<u8>, Cause> {
        let Some((header, endian)) = self.section_header else { return Ok(bitcode) };
        let mut object = member.to_vec();
        let fits = bitcode.len() <= self.bytes.len();
        let start = if fits { self.bytes.start } else { object.len().next_multiple_of(ALIGNMENT) };
        object[self.bytes].fill(0);
        object.resize(object.len().max(start + bitcode.len()), 0);
        object[start..][..bitcode.len()].copy_from_slice(&bitcode);
        let (header, _) = object::from_bytes_mut::<elf::SectionHeader64<Endianness>>(&mut object[header..])
            .map_err(|()| "the section's header is cut short")?;
        header.sh_offset.set(endian, start as u64);
        header.sh_size.set(endian, bitcode.len() as u64);
        Ok(object)
    }
}

/// Replaces the offsets of members in the symbol index, which is the first member if there is one.
fn move_index(archive: &mut [u8], kind: ArchiveKind, moved: &HashMap<u64, u64>) -> Result<(), Cause> {
    let first = archive::MAGIC.len();
    if moved.contains_key(&(first as u64)) || archive[first..].starts_with(b"//") {
        return Ok(());
    }
    // A BSD index has its name after the header, and pairs each offset with that of a symbol's name.
    let (width, is_bsd) = match kind {
        ArchiveKind::Gnu => (4, false),
        ArchiveKind::Gnu64 => (8, false),
        ArchiveKind::Bsd => (4, true),
        ArchiveKind::Bsd64 => (8, true),
        _ => return Err("this kind of symbol index is not supported".into()),
    };
    let long_name = archive[first..][..16].strip_prefix(b"#1/").map(String::from_utf8_lossy);
    let start = first + HEADER_BYTES + long_name.map_or(Ok(0), |length| length.trim().parse())?;
    let mut words = archive.get_mut(start..).unwrap_or_default().chunks_exact_mut(width);
    let read = |word: &[u8]| {
        if is_bsd { LittleEndian::read_uint(word, width) } else { BigEndian::read_uint(word, width) }
    };
    let size = words.next().map_or(0, |word| read(word)) as usize;
    let (count, stride) = if is_bsd { (size / width, 2) } else { (size, 1) };
    for word in words.take(count).skip(stride - 1).step_by(stride) {
        let offset = *moved.get(&read(word)).ok_or("the symbol index names no member")?;
        match (offset.checked_shr(8 * width as u32).unwrap_or(0), is_bsd) {
            (0, true) => LittleEndian::write_uint(word, offset, width),
            (0, false) => BigEndian::write_uint(word, offset, width),
            _ => return Err("the archive has outgrown its symbol index".into()),
        }
    }
    Ok(())
}
