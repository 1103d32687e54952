//! The containers that clang keeps GPU code in: offload bundles, plain or compressed, and offload binaries.

use std::io::Read;

use nom::Parser;
use nom::bytes::complete::{tag, take_till};
use nom::multi::length_data;
use nom::number::complete::{le_u16, le_u32, le_u64};

use super::{Cause, Opened, Part, Search};

pub(super) const BUNDLE_MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
pub(super) const COMPRESSED_MAGIC: &[u8] = b"CCOB";
pub(super) const BINARY_MAGIC: &[u8] = b"\x10\xFF\x10\xAD";

const CUT_SHORT: &str = "the file is cut short";
const ZLIB: u16 = 0;
const ZSTD: u16 = 1;
const OFFLOAD_BINARY_VERSION: u32 = 1;

/// Runs a parser of fixed-size fields, which can fail only for want of bytes, and moves `input` past them.
fn take<'a, T>(
    input: &mut &'a [u8],
    mut parser: impl Parser<&'a [u8], Output = T, Error = ()>,
) -> Result<T, Cause> {
    let (rest, value) = parser.parse(input).map_err(|_| CUT_SHORT)?;
    *input = rest;
    Ok(value)
}

fn split(bytes: &[u8], at: u64) -> Result<(&[u8], &[u8]), Cause> {
    Ok(usize::try_from(at).ok().and_then(|at| bytes.split_at_checked(at)).ok_or(CUT_SHORT)?)
}

/// A count, then for each entry its offset, size and target ID.
pub(super) fn open_bundle<'a>(search: &mut Search, bytes: &'a [u8]) -> Result<Opened<'a>, Cause> {
    let mut table = bytes;
    let (_, count) = take(&mut table, (tag(BUNDLE_MAGIC), le_u64))?;
    let (mut parts, mut rest) = (Vec::new(), table);
    for _ in 0..count {
        let (offset, size, id) = take(&mut table, (le_u64, le_u64, length_data(le_u64)))?;
        let (contents, after) = split(split(bytes, offset)?.1, size)?;
        parts.push(search.part(id, contents)?);
        rest = &bytes[bytes.len() - rest.len().min(table.len()).min(after.len())..];
    }
    Ok(Opened { parts, rest })
}

/// A header, whose sizes have grown from version to version, then a compressed bundle.
pub(super) fn open_compressed<'a>(search: &mut Search, bytes: &'a [u8]) -> Result<Opened<'a>, Cause> {
    let mut input = bytes;
    let (_, version, method) = take(&mut input, (tag(COMPRESSED_MAGIC), le_u16, le_u16))?;
    let (file_size, size) = match version {
        1 => (bytes.len() as u64, take(&mut input, le_u32)?.into()),
        2 => take(&mut input, (le_u32.map(u64::from), le_u32.map(u64::from)))?,
        3 => take(&mut input, (le_u64, le_u64))?,
        _ => return Err(format!("version {version} is not known").into()),
    };
    let _hash = take(&mut input, le_u64)?;
    let (file, rest) = split(bytes, file_size)?;
    let compressed = file.get(bytes.len() - input.len()..).ok_or("its size is less than its header's")?;
    let size = usize::try_from(size)?;
    search.spend(size)?;
    let bundle = decompress(method, compressed, size)?;
    if bundle.len() != size {
        return Err(format!("it does not decompress to the {size} bytes that it declares").into());
    }
    Ok(Opened { parts: vec![Part::new(b"", bundle)], rest })
}

fn decompress(method: u16, compressed: &[u8], size: usize) -> Result<Vec<u8>, Cause> {
    match method {
        ZLIB => miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(compressed, size)
            .map_err(|error| error.to_string().into()),
        ZSTD => {
            let mut bundle = Vec::new();
            ruzstd::decoding::StreamingDecoder::new(compressed)?
                .take(size as u64 + 1)
                .read_to_end(&mut bundle)?;
            Ok(bundle)
        }
        _ => Err(format!("compression method {method} is not known").into()),
    }
}

/// A header that points to one entry, which points to a table of strings and to the image.
pub(super) fn open_binary<'a>(search: &mut Search, bytes: &'a [u8]) -> Result<Opened<'a>, Cause> {
    let (_, version, size, entry) = take(&mut &*bytes, (tag(BINARY_MAGIC), le_u32, le_u64, le_u64))?;
    if version != OFFLOAD_BINARY_VERSION {
        return Err(format!("version {version} is not known").into());
    }
    let (file, rest) = split(bytes, size)?;
    let from = |offset| split(file, offset).map(|(_, after)| after);
    let (_kinds_and_flags, strings, string_count, image, image_size) =
        take(&mut from(entry)?, (le_u64, le_u64, le_u64, le_u64, le_u64))?;

    let mut table = from(strings)?;
    let mut target = [&b""[..]; 2];
    for _ in 0..string_count {
        let (key, value) = take(&mut table, (le_u64, le_u64))?;
        if let Some(index) = [&b"triple\0"[..], b"arch\0"]
            .iter()
            .position(|name| from(key).is_ok_and(|key| key.starts_with(name)))
        {
            target[index] = take(&mut from(value)?, take_till(|byte| byte == 0))?;
            search.spend(target[index].len())?;
        }
    }
    let name = if target[1].is_empty() { target[0].to_vec() } else { target.join(&b'-') };
    Ok(Opened { parts: vec![search.part(&name, split(from(image)?, image_size)?.0)?], rest })
}
