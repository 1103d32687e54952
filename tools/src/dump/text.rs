//! The dump as text for people.

use std::io::{self, Write};

use bcforge_bitstream::{AbbrevId, BlockHeader, Record};

use super::sizes::Tally;
use super::{Damage, Format, Heading, Names, Sizes, as_text};
use crate::escape::safe;

/// How much of a blob is shown.
const BLOB_PREVIEW_BYTES: usize = 64;

pub(super) struct Text<'a> {
    out: &'a mut dyn Write,
    depth: usize,
    file_bits: u64,
}

impl<'a> Text<'a> {
    pub fn new(out: &'a mut dyn Write) -> Self {
        Self { out, depth: 0, file_bits: 0 }
    }

    fn start_line(&mut self, bit: u64) -> io::Result<()> {
        write!(self.out, "{bit:>10}  {:1$}", "", 2 * self.depth)
    }

    fn size_line(&mut self, name: &str, tally: Tally) -> io::Result<()> {
        let share = 100.0 * tally.bits as f64 / self.file_bits as f64;
        writeln!(self.out, "{:>10} {:>12} {share:>6.1}%  {name}", tally.count, tally.bits.div_ceil(8))
    }
}

impl Format for Text<'_> {
    fn begin(&mut self, heading: &Heading) -> io::Result<()> {
        self.file_bits = heading.bytes as u64 * 8;
        writeln!(self.out, "size: {} bytes", heading.bytes)?;
        if let Some(header) = heading.wrapper {
            let (offset, size, cpu) = (header.offset, header.size, header.cpu_type);
            writeln!(self.out, "wrapper: offset {offset}, size {size}, CPU type {cpu:#x}")?;
        }
        writeln!(self.out, "magic: {}", heading.magic)?;
        let identity = &heading.identity;
        let facts = [
            ("producer", &identity.producer),
            ("triple", &identity.triple),
            ("source", &identity.source_filename),
        ];
        for (label, value) in facts.into_iter().filter(|(_, value)| !value.is_empty()) {
            writeln!(self.out, "{label}: {}", safe(value))?;
        }
        Ok(())
    }

    fn enter(&mut self, name: &str, block: &BlockHeader) -> io::Result<()> {
        if self.depth == 0 {
            writeln!(self.out)?;
        }
        self.start_line(block.start)?;
        self.depth += 1;
        let bytes = u64::from(block.words) * 4;
        writeln!(
            self.out,
            "block {name} (ID {}, {bytes} bytes, {}-bit abbreviations)",
            block.id, block.abbrev_width
        )
    }

    fn leave(&mut self) -> io::Result<()> {
        self.depth -= 1;
        Ok(())
    }

    fn abbrev(&mut self, bit: u64, operands: &[String]) -> io::Result<()> {
        self.start_line(bit)?;
        writeln!(self.out, "abbreviation [{}]", operands.join(", "))
    }

    fn record(&mut self, bit: u64, name: &str, record: &Record<'_>, fields: &[u64]) -> io::Result<()> {
        self.start_line(bit)?;
        write!(self.out, "{name} {fields:?}")?;
        if let Some(text) = as_text(fields) {
            write!(self.out, " {text:?}")?;
        }
        if let Some(blob) = record.blob {
            let preview = blob[..blob.len().min(BLOB_PREVIEW_BYTES)].escape_ascii();
            let more = if blob.len() > BLOB_PREVIEW_BYTES { "..." } else { "" };
            write!(self.out, " blob of {} bytes \"{preview}\"{more}", blob.len())?;
        }
        if record.abbrev != AbbrevId::UNABBREV_RECORD {
            write!(self.out, " (abbreviation {})", record.abbrev.0)?;
        }
        writeln!(self.out)
    }

    fn finish(&mut self, sizes: &Sizes, names: &Names, damage: Option<&Damage>) -> io::Result<()> {
        if let Some(damage) = damage {
            writeln!(self.out, "\ndamage: {damage}")?;
        }
        writeln!(self.out, "\n{:>10} {:>12} {:>7}", "count", "bytes", "share")?;
        for block in sizes.blocks() {
            self.size_line(&names.block(block.id), block.tally)?;
            for (code, tally) in block.records() {
                self.size_line(&format!("  {}", names.record(block.id, code)), tally)?;
            }
        }
        Ok(())
    }
}
