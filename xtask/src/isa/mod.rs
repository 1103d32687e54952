//! Generates `amdgpu/isa/tables/instructions.txt` by questioning `llvm-mc-22`.
//!
//! 1. `survey` disassembles every opcode of every format, which gives one sample line for each.
//! 2. Each chip assembles its generation's samples: that tells which it has, and at what opcode.
//! 3. `probe` varies the operands and modifiers of each sample, to see what is accepted.
//! 4. `names` finds which mnemonics of different generations are one operation.
//! 5. `rules` adds what an assembler cannot tell: the unit, and the implicit effects.

mod mc;
mod names;
mod probe;
mod rules;
mod sample;
mod survey;
mod table;

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use bcforge_isa::{Features, Generation, Processor, Target};

use crate::Result;
use probe::Row;
use sample::Sample;

/// The instructions of one chip in one wave size.
struct Listing {
    target: Target,
    samples: Vec<Sample>,
    rows: Vec<Row>,
}

/// Chips with the same key treat a given instruction's operands alike, so they share its probes.
fn probe_key(target: &Target) -> (Generation, Features) {
    let decisive = Features::AGPRS | Features::CDNA2 | Features::CDNA3 | Features::CDNA4 | Features::RDNA2;
    (target.generation(), target.processor.features & decisive)
}

fn targets() -> impl Iterator<Item = Target> {
    Processor::all().iter().flat_map(|processor| {
        let usual = Target::new(processor);
        let mut wave64 = usual;
        wave64.wave64 = true;
        std::iter::once(usual).chain((!usual.wave64).then_some(wave64))
    })
}

/// Writes the table below the workspace's `root`.
pub fn generate(root: &Path) -> Result<()> {
    let mut pools = BTreeMap::new();
    let mut probed: HashMap<_, HashMap<Sample, Row>> = HashMap::new();
    let mut listings = Vec::new();
    for target in targets() {
        let pool = match pools.entry((target.generation(), target.wave64)) {
            std::collections::btree_map::Entry::Occupied(entry) => entry.into_mut(),
            std::collections::btree_map::Entry::Vacant(entry) => entry.insert(survey::lines(&target)?),
        };
        let samples = sample::assemble(&target, pool)?;
        let known = probed.entry(probe_key(&target)).or_default();
        let new: Vec<Sample> = samples.iter().filter(|sample| !known.contains_key(sample)).cloned().collect();
        let rows = probe::rows(&target, &new)?;
        known.extend(new.into_iter().zip(rows));
        let mut rows: Vec<Row> = samples.iter().map(|sample| known[sample].clone()).collect();
        probe::share_between_encodings(&samples, &mut rows);
        listings.push(Listing { target, samples, rows });
    }
    let names = names::Names::find(&listings)?;
    Ok(std::fs::write(root.join("amdgpu/isa/tables/instructions.txt"), table::render(&listings, &names))?)
}
