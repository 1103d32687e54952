//! The dump as one JSON object, written as it is read.

use std::io::{self, Write};

use bcforge_bitstream::{BlockHeader, Record};
use serde_json::{Value, json};

use super::sizes::BlockSizes;
use super::{Damage, Format, Heading, Names, Sizes, as_text};

pub(super) struct Json<'a> {
    out: &'a mut dyn Write,
    list_is_empty: bool,
}

impl<'a> Json<'a> {
    pub fn new(out: &'a mut dyn Write) -> Self {
        Self { out, list_is_empty: true }
    }

    fn separate(&mut self) -> io::Result<()> {
        let separator = if std::mem::take(&mut self.list_is_empty) { "\n" } else { ",\n" };
        self.out.write_all(separator.as_bytes())
    }

    fn item(&mut self, item: &Value) -> io::Result<()> {
        self.separate()?;
        write!(self.out, "{item}")
    }

    /// Writes an object's fields, and leaves it open inside a last field, `items`.
    fn open(&mut self, object: &Value) -> io::Result<()> {
        self.list_is_empty = true;
        let text = object.to_string();
        write!(self.out, "{},\"items\":[", text.strip_suffix('}').unwrap_or(&text))
    }
}

impl Format for Json<'_> {
    fn begin(&mut self, heading: &Heading) -> io::Result<()> {
        let text = |bytes: &[u8]| (!bytes.is_empty()).then(|| String::from_utf8_lossy(bytes).into_owned());
        let wrapper =
            heading.wrapper.map(|w| json!({"offset": w.offset, "size": w.size, "cpu_type": w.cpu_type}));
        self.open(&json!({
            "size": heading.bytes,
            "wrapper": wrapper,
            "magic": heading.magic,
            "producer": text(&heading.identity.producer),
            "triple": text(&heading.identity.triple),
            "source": text(&heading.identity.source_filename),
        }))
    }

    fn enter(&mut self, name: &str, block: &BlockHeader) -> io::Result<()> {
        self.separate()?;
        let (bytes, width) = (u64::from(block.words) * 4, block.abbrev_width);
        self.open(
            &json!({"bit": block.start, "block": name, "id": block.id, "size": bytes, "abbrev_width": width}),
        )
    }

    fn leave(&mut self) -> io::Result<()> {
        self.list_is_empty = false;
        self.out.write_all(b"]}")
    }

    fn abbrev(&mut self, bit: u64, operands: &[String]) -> io::Result<()> {
        self.item(&json!({"bit": bit, "define_abbrev": operands}))
    }

    fn record(&mut self, bit: u64, name: &str, record: &Record<'_>, fields: &[u64]) -> io::Result<()> {
        let (code, abbrev) = (record.code, record.abbrev.0);
        let mut item = json!({"bit": bit, "record": name, "code": code, "abbrev": abbrev, "fields": fields});
        if let Some(text) = as_text(fields) {
            item["text"] = text.into();
        }
        if let Some(blob) = record.blob {
            item["blob"] = blob.iter().map(|byte| format!("{byte:02x}")).collect::<String>().into();
        }
        self.item(&item)
    }

    fn finish(&mut self, sizes: &Sizes, names: &Names, damage: Option<&Damage>) -> io::Result<()> {
        let sizes: Value = sizes.blocks().map(|block| block_sizes(block, names)).collect();
        let damage = json!(damage.map(|d| json!({"bit": d.bit, "blocks": d.blocks, "cause": d.cause})));
        writeln!(self.out, "],\n\"sizes\":{sizes},\n\"damage\":{damage}}}")
    }
}

fn block_sizes(block: &BlockSizes, names: &Names) -> Value {
    let records = block.records().into_iter().map(|(code, tally)| {
        json!({"record": names.record(block.id, code), "code": code, "count": tally.count, "bits": tally.bits})
    });
    json!({
        "block": names.block(block.id),
        "id": block.id,
        "count": block.tally.count,
        "bits": block.tally.bits,
        "records": records.collect::<Value>(),
    })
}
