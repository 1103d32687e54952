//! The tree that code-object metadata is made of, as MessagePack and as YAML.

use std::collections::BTreeMap;
use std::fmt::Write;

use rmp::{Marker, decode, encode};

use super::Error;

/// Real metadata nests five deep.
const MAX_DEPTH: usize = 32;

/// A node of a metadata document. Maps are sorted by key, as LLVM writes them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Node {
    /// `true` or `false`.
    Bool(bool),
    /// A number that is not negative.
    Int(u64),
    /// Text.
    String(String),
    /// A sequence.
    Array(Vec<Node>),
    /// A map, which is written in the order of its keys.
    Map(BTreeMap<String, Node>),
    /// Numbers by number, as PAL lists hardware registers. It is written, but never read.
    Registers(BTreeMap<u32, u32>),
}

impl From<bool> for Node {
    fn from(value: bool) -> Self {
        Node::Bool(value)
    }
}

impl From<u32> for Node {
    fn from(value: u32) -> Self {
        Node::Int(value.into())
    }
}

impl From<&str> for Node {
    fn from(value: &str) -> Self {
        Node::String(value.to_owned())
    }
}

impl Node {
    pub(crate) fn to_msgpack(&self) -> Vec<u8> {
        let mut out = encode::ByteBuf::new();
        self.pack(&mut out);
        out.into_vec()
    }

    fn pack(&self, out: &mut encode::ByteBuf) {
        // Writing to memory cannot fail.
        match self {
            Node::Bool(value) => drop(encode::write_bool(out, *value)),
            Node::Int(value) => drop(encode::write_uint(out, *value)),
            Node::String(value) => drop(encode::write_str(out, value)),
            Node::Array(items) => {
                let _ = encode::write_array_len(out, items.len() as u32);
                items.iter().for_each(|item| item.pack(out));
            }
            Node::Map(entries) => {
                let _ = encode::write_map_len(out, entries.len() as u32);
                for (key, value) in entries {
                    let _ = encode::write_str(out, key);
                    value.pack(out);
                }
            }
            Node::Registers(entries) => {
                let _ = encode::write_map_len(out, entries.len() as u32);
                entries
                    .iter()
                    .flat_map(|(&key, &value)| [key, value])
                    .for_each(|number| Node::from(number).pack(out));
            }
        }
    }

    /// Reads a document in MessagePack.
    pub fn from_msgpack(mut bytes: &[u8]) -> Result<Self, Error> {
        let size = bytes.len();
        unpack(&mut bytes, MAX_DEPTH).ok_or_else(|| {
            Error::new(format!("the metadata note is malformed near its byte {}", size - bytes.len()))
        })
    }

    /// The document as an assembler takes it between `.amdgpu_metadata` and its end.
    pub fn to_yaml(&self) -> String {
        let mut out = String::from("---\n");
        self.yaml(&mut out, 0);
        out + "...\n"
    }

    /// Writes the node from the current column, and further lines at `indent`.
    fn yaml(&self, out: &mut String, indent: usize) {
        let start_line = |out: &mut String, index: usize| {
            out.extend(std::iter::repeat_n(' ', if index == 0 { 0 } else { indent }));
        };
        match self {
            Node::Bool(value) => drop(writeln!(out, "{value}")),
            Node::Int(value) => drop(writeln!(out, "{value}")),
            Node::String(value) => yaml_string(out, value),
            Node::Array(items) if items.is_empty() => out.push_str("[]\n"),
            Node::Map(entries) if entries.is_empty() => out.push_str("{}\n"),
            Node::Registers(entries) => {
                let pairs: Vec<String> =
                    entries.iter().map(|(key, value)| format!("{key:#x}: {value:#x}")).collect();
                let _ = writeln!(out, "{{ {} }}", pairs.join(", "));
            }
            Node::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    start_line(out, index);
                    out.push_str("- ");
                    item.yaml(out, indent + 2);
                }
            }
            Node::Map(entries) => {
                for (index, (key, value)) in entries.iter().enumerate() {
                    start_line(out, index);
                    let _ = match value.has_children() {
                        true => write!(out, "{key}:\n{:1$}", "", indent + 2),
                        false => write!(out, "{:16} ", format!("{key}:")),
                    };
                    value.yaml(out, indent + 2);
                }
            }
        }
    }

    fn has_children(&self) -> bool {
        match self {
            Node::Array(items) => !items.is_empty(),
            Node::Map(entries) => !entries.is_empty(),
            _ => false,
        }
    }
}

/// Writes a string so that it reads back as that string, and not as a number, a truth value or syntax.
fn yaml_string(out: &mut String, text: &str) {
    const RESERVED: [&str; 12] =
        ["y", "n", "yes", "no", "on", "off", "true", "false", "null", "nan", "inf", "infinity"];
    let is_word = text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c))
        && !RESERVED.iter().any(|word| word.eq_ignore_ascii_case(text));
    if is_word {
        let _ = writeln!(out, "{text}");
        return;
    }
    out.push_str("!str \"");
    for c in text.chars() {
        // The assembler strips comments from these lines before it reads them as YAML.
        if c.is_ascii_alphanumeric() || " _.-:*+,<>()[]".contains(c) {
            out.push(c);
        } else {
            let _ = write!(out, "\\U{:08x}", u32::from(c));
        }
    }
    out.push_str("\"\n");
}

fn unpack(bytes: &mut &[u8], depth: usize) -> Option<Node> {
    let depth = depth.checked_sub(1)?;
    Some(match Marker::from_u8(*bytes.first()?) {
        Marker::True | Marker::False => Node::Bool(decode::read_bool(bytes).ok()?),
        Marker::FixStr(_) | Marker::Str8 | Marker::Str16 | Marker::Str32 => {
            Node::String(unpack_string(bytes)?)
        }
        Marker::FixArray(_) | Marker::Array16 | Marker::Array32 => {
            let count = decode::read_array_len(bytes).ok()?;
            Node::Array((0..count).map(|_| unpack(bytes, depth)).collect::<Option<_>>()?)
        }
        Marker::FixMap(_) | Marker::Map16 | Marker::Map32 => {
            let count = decode::read_map_len(bytes).ok()?;
            let entries = (0..count).map(|_| Some((unpack_string(bytes)?, unpack(bytes, depth)?)));
            Node::Map(entries.collect::<Option<_>>()?)
        }
        _ => Node::Int(decode::read_int(bytes).ok()?),
    })
}

fn unpack_string(bytes: &mut &[u8]) -> Option<String> {
    let length = decode::read_str_len(bytes).ok()?;
    Some(String::from_utf8_lossy(bytes.split_off(..length as usize)?).into_owned())
}
