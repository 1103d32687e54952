//! The value of `--arg`, and how a buffer is shown afterwards.

use std::io::{self, Write};
use std::path::PathBuf;
use std::str::FromStr;

use bcforge_emulator::{BFLOAT, HALF, Minifloat};

/// The most bytes that `TYPE[COUNT]` may ask for.
const MAX_TYPED_BYTES: usize = 1 << 32;

#[derive(Clone, Copy)]
pub enum Element {
    Signed(usize),
    Unsigned(usize),
    Narrow(Minifloat),
    Single,
    Double,
}

#[derive(Clone)]
pub enum Argument {
    Hex(Vec<u8>),
    File(PathBuf),
    Local(u32),
    /// `is_buffer` if it was given a count.
    Typed {
        element: Element,
        bytes: Vec<u8>,
        is_buffer: bool,
    },
}

impl Element {
    fn from_name(name: &str) -> Option<Element> {
        let size =
            |bits: &str| ["8", "16", "32", "64"].iter().position(|known| *known == bits).map(|log| 1 << log);
        match name {
            "f16" => Some(Element::Narrow(HALF)),
            "bf16" => Some(Element::Narrow(BFLOAT)),
            "f32" => Some(Element::Single),
            "f64" => Some(Element::Double),
            _ if name.starts_with('i') => size(&name[1..]).map(Element::Signed),
            _ => size(name.strip_prefix('u')?).map(Element::Unsigned),
        }
    }

    fn size(self) -> usize {
        match self {
            Element::Signed(size) | Element::Unsigned(size) => size,
            Element::Narrow(_) => 2,
            Element::Single => 4,
            Element::Double => 8,
        }
    }

    /// An integer may be given as signed, as unsigned or in hexadecimal, whichever its type.
    fn parse(self, text: &str) -> Option<u64> {
        match self {
            Element::Narrow(format) => text.parse().ok().map(|value| format.nearest(value).into()),
            Element::Single => text.parse::<f32>().ok().map(|value| value.to_bits().into()),
            Element::Double => text.parse().ok().map(f64::to_bits),
            Element::Signed(size) | Element::Unsigned(size) => {
                let value =
                    text.strip_prefix("0x").map_or_else(|| text.parse(), |hex| i128::from_str_radix(hex, 16));
                let limit = 1i128 << (8 * size);
                value.ok().filter(|value| (-limit / 2..limit).contains(value)).map(|value| value as u64)
            }
        }
    }

    fn show(self, bits: u64) -> String {
        let unused = 64 - 8 * self.size();
        match self {
            Element::Signed(_) => ((bits << unused) as i64 >> unused).to_string(),
            Element::Unsigned(_) => bits.to_string(),
            Element::Narrow(format) => format!("{:?}", format.widen(bits as u32) as f32),
            Element::Single => format!("{:?}", f32::from_bits(bits as u32)),
            Element::Double => format!("{:?}", f64::from_bits(bits)),
        }
    }
}

fn typed(head: &str, values: Option<&str>) -> Result<Argument, String> {
    let (name, count) = head
        .strip_suffix(']')
        .and_then(|head| head.split_once('['))
        .map_or((head, None), |(name, count)| (name, Some(count)));
    let element =
        Element::from_name(name).ok_or_else(|| format!("{name:?} is not a type, hex, file or local"))?;
    let mut bytes = Vec::new();
    for text in values
        .or(count.map(|_| "0"))
        .ok_or("a type needs values after a colon, or a count in brackets")?
        .split(',')
    {
        let bits =
            element.parse(text.trim()).ok_or_else(|| format!("{text:?} is not a value of type {name}"))?;
        bytes.extend(&bits.to_le_bytes()[..element.size()]);
    }
    if let Some(count) = count {
        let length = count.parse::<usize>().ok().and_then(|count| count.checked_mul(element.size()));
        let length = length.filter(|length| (bytes.len()..=MAX_TYPED_BYTES).contains(length));
        let length = length.ok_or_else(|| {
            format!("the count {count:?} must cover the values, in at most {MAX_TYPED_BYTES} bytes")
        })?;
        bytes = bytes.iter().copied().cycle().take(length).collect();
    }
    Ok(Argument::Typed { element, bytes, is_buffer: count.is_some() })
}

fn hex(digits: &str) -> Option<Vec<u8>> {
    let digits: Vec<u32> = digits.chars().map(|digit| digit.to_digit(16)).collect::<Option<_>>()?;
    let (pairs, odd) = digits.as_chunks();
    odd.is_empty().then(|| pairs.iter().map(|[high, low]| (high << 4 | low) as u8).collect())
}

impl FromStr for Argument {
    type Err = String;

    fn from_str(spec: &str) -> Result<Argument, String> {
        match spec.split_once(':') {
            Some(("hex", digits)) => {
                hex(digits).map(Argument::Hex).ok_or_else(|| "hex needs two digits a byte".to_owned())
            }
            Some(("file", path)) => Ok(Argument::File(path.into())),
            Some(("local", size)) => {
                size.parse().map(Argument::Local).map_err(|error| format!("{size:?}: {error}"))
            }
            Some((head, values)) => typed(head, Some(values)),
            None => typed(spec, None),
        }
    }
}

impl Argument {
    /// Shows a buffer in the type that it was given in; that of a file, in hexadecimal.
    pub fn print(&self, index: usize, bytes: &[u8], out: &mut dyn Write) -> io::Result<()> {
        write!(out, "arg{index}:")?;
        if let Argument::Typed { element, .. } = self {
            let bits = |chunk: &[u8]| chunk.iter().rev().fold(0, |bits, byte| bits << 8 | u64::from(*byte));
            bytes
                .chunks(element.size())
                .try_for_each(|chunk| write!(out, " {}", element.show(bits(chunk))))?;
        } else {
            bytes.iter().try_for_each(|byte| write!(out, " {byte:02x}"))?;
        }
        writeln!(out)
    }
}
