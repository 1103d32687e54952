//! Turns `tables/instructions.txt` into sorted static arrays, so that lookups cost no start-up time.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;

const TABLE: &str = "tables/instructions.txt";

/// All names end to end: an offset needs no relocation at load time, unlike a `&str`.
#[derive(Default)]
struct Text<'a> {
    all: String,
    offsets: BTreeMap<&'a str, usize>,
}

impl<'a> Text<'a> {
    fn name(&mut self, name: &'a str) -> String {
        let offset = *self.offsets.entry(name).or_insert(self.all.len());
        if offset == self.all.len() {
            self.all += name;
        }
        format!("Name({offset},{})", name.len())
    }
}

struct Row<'a> {
    op: usize,
    mnemonic: &'a str,
    words: &'a [&'a str],
}

/// Flags as an expression of type `ty`.
fn flags(ty: &str, list: &str) -> String {
    let names = list.split('|').filter(|name| *name != "-");
    names.fold(format!("{ty}::empty()"), |expression, name| format!("{expression}.union({ty}::{name})"))
}

fn operand(text: &str) -> String {
    let [slot, field, dwords, ty, accepts] = text.split(':').collect::<Vec<_>>()[..] else {
        panic!("{TABLE}: malformed operand {text}");
    };
    let slot = match slot.split_at(1) {
        ("d", index) => format!("Def({index})"),
        ("s", index) => format!("Src({index})"),
        _ => "Modifier".to_owned(),
    };
    let (field, accepts) = (field.replace('(', "(Modifier::"), flags("Accepts", accepts));
    format!("spec(Slot::{slot},Field::{field},{dwords},Type::{ty},{accepts})")
}

fn array(out: &mut String, name: &str, ty: &str, items: impl Iterator<Item = String>) {
    let items: Vec<String> = items.collect();
    *out += &format!("static {name}: [{ty}; {}] = [\n{}\n];\n", items.len(), items.join(",\n"));
}

/// Each chip's bit is twice its position in `Processor::all()`, plus one for wave64.
fn chip_set(names: &[&str], processors: &[&str]) -> String {
    let bit = |name: &&str| {
        let chip = name.trim_end_matches("/64");
        let position = processors.iter().position(|known| *known == chip).expect("a chip in processor.rs");
        1u128 << (2 * position + usize::from(name.ends_with("/64") || !chip.starts_with("gfx1")))
    };
    let set: u128 = names.iter().map(bit).sum();
    format!("[{:#x},{:#x}]", set as u64, set >> 64)
}

fn constants(ops: &[&[&str]], rows: &[Row]) -> Result<String, std::fmt::Error> {
    let mut out = String::new();
    for (index, words) in ops.iter().enumerate() {
        let own =
            &rows[rows.partition_point(|row| row.op < index)..rows.partition_point(|row| row.op <= index)];
        let spellings: BTreeSet<&str> = own.iter().map(|row| row.mnemonic).collect();
        writeln!(out, "/// `{}`", Vec::from_iter(spellings).join("`, `"))?;
        writeln!(out, "pub const {}: Op = Op({index});", words[1].to_uppercase())?;
    }
    Ok(out)
}

fn arrays(lines: &[Vec<&str>], ops: &[&[&str]], rows: &[Row], processors: &[&str]) -> String {
    let (mut out, mut text) = (String::new(), Text::default());
    let tagged = |keyword| lines.iter().filter(move |words| words[0] == keyword).map(|words| &words[2..]);
    array(&mut out, "CHIP_SETS", "[u64; 2]", tagged("chips").map(|names| chip_set(names, processors)));
    array(&mut out, "SPECS", "Spec", tagged("shape").flatten().map(|word| operand(word)));
    let mut end = 0;
    let shape = |words: &[&str]| {
        end += words.len();
        format!("shape({},{})", end - words.len(), words.len())
    };
    array(&mut out, "SHAPES", "Shape", tagged("shape").map(shape));

    let op = |(index, words): (usize, &&[&str])| {
        let swapped =
            if words[4] == "=" { Ok(index) } else { ops.binary_search_by_key(&words[4], |op| op[1]) };
        let (first, effects) = (rows.partition_point(|row| row.op < index), flags("Effects", words[3]));
        format!("Class::{},{effects},{:?},{first}", words[2], swapped.ok())
    };
    let ops =
        ops.iter().enumerate().map(|entry| format!("operation({},{})", text.name(entry.1[1]), op(entry)));
    array(&mut out, "OPERATIONS", "Operation", ops);

    let form_sets = Vec::from_iter(rows.iter().map(|row| row.words[5]).collect::<BTreeSet<_>>());
    for (index, list) in form_sets.iter().enumerate() {
        out += &format!("const FORMS{index}: Forms = {};\n", flags("Forms", list));
    }
    let entries = rows.iter().map(|Row { op, mnemonic, words }| {
        let (name, forms) = (text.name(mnemonic), form_sets.partition_point(|list| *list < words[5]));
        let [_, format, opcode, chips, shape, _] = words[..] else { panic!("{TABLE}: malformed row {words:?}") };
        format!("Row{{op:Op({op}),name:{name},format:Format::{format},opcode:{opcode},chips:{chips},shape:{shape},forms:FORMS{forms}}}")
    });
    array(&mut out, "ROWS", "Row", entries);

    let mut order: Vec<usize> = (0..rows.len()).collect();
    order.sort_by_key(|&index| {
        u16::from_str_radix(&rows[index].words[2][2..], 16).expect("a hexadecimal opcode")
    });
    array(&mut out, "BY_OPCODE", "u16", order.iter().map(usize::to_string));
    order.sort_by_key(|&index| rows[index].mnemonic);
    array(&mut out, "BY_MNEMONIC", "u16", order.iter().map(usize::to_string));
    out + &format!("static TEXT: &str = {:?};\n", text.all)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed={TABLE}");
    println!("cargo::rerun-if-changed=src/processor.rs");
    let (table, processor_source) =
        (std::fs::read_to_string(TABLE)?, std::fs::read_to_string("src/processor.rs")?);
    let processors: Vec<&str> =
        processor_source.split("chip(\"").skip(1).filter_map(|rest| rest.split('"').next()).collect();
    let is_content = |line: &&str| !line.is_empty() && !line.starts_with('#');
    let lines: Vec<Vec<&str>> =
        table.lines().filter(is_content).map(|line| line.split_whitespace().collect()).collect();

    let (mut ops, mut rows) = (Vec::<&[&str]>::new(), Vec::new());
    for words in &lines {
        match (words[0], ops.last()) {
            ("chips" | "shape", _) => {}
            ("op", _) => ops.push(words),
            (name, Some(op)) => {
                rows.push(Row { op: ops.len() - 1, mnemonic: if name == "=" { op[1] } else { name }, words });
            }
            (_, None) => return Err(format!("{TABLE}: a row comes before any operation").into()),
        }
    }
    let out = std::env::var("OUT_DIR")?;
    std::fs::write(Path::new(&out).join("op.rs"), constants(&ops, &rows)?)?;
    Ok(std::fs::write(Path::new(&out).join("table.rs"), arrays(&lines, &ops, &rows, &processors))?)
}
