//! Which mnemonics of different generations name one operation.
//!
//! llvm-mc takes most old spellings on newer chips and prints the new one. The rest are listed here.

use std::collections::{BTreeMap, BTreeSet};

use bcforge_isa::Generation::{self, *};
use bcforge_isa::Target;

use super::{Listing, Result, mc};

/// A mnemonic, the last generation on which it has this meaning, and its operation. The earliest
/// row that fits applies.
const RENAMED: &[(&str, Generation, &str)] = &[
    ("v_add_i32", Gfx7, "v_add_co_u32"),
    ("v_sub_i32", Gfx7, "v_sub_co_u32"),
    ("v_subrev_i32", Gfx7, "v_subrev_co_u32"),
    ("v_add_u32", Gfx8, "v_add_co_u32"),
    ("v_sub_u32", Gfx8, "v_sub_co_u32"),
    ("v_subrev_u32", Gfx8, "v_subrev_co_u32"),
    ("v_addc_u32", Gfx8, "v_add_co_ci_u32"),
    ("v_subb_u32", Gfx8, "v_sub_co_ci_u32"),
    ("v_subbrev_u32", Gfx8, "v_subrev_co_ci_u32"),
    ("v_addc_co_u32", Gfx9, "v_add_co_ci_u32"),
    ("v_subb_co_u32", Gfx9, "v_sub_co_ci_u32"),
    ("v_subbrev_co_u32", Gfx9, "v_subrev_co_ci_u32"),
    ("v_add_u32", Gfx9, "v_add_nc_u32"),
    ("v_sub_u32", Gfx9, "v_sub_nc_u32"),
    ("v_subrev_u32", Gfx9, "v_subrev_nc_u32"),
    ("v_add_i32", Gfx9, "v_add_nc_i32"),
    ("v_sub_i32", Gfx9, "v_sub_nc_i32"),
    ("v_add_u16", Gfx9, "v_add_nc_u16"),
    ("v_sub_u16", Gfx9, "v_sub_nc_u16"),
    ("v_subrev_u16", Gfx9, "v_subrev_nc_u16"),
    ("v_add_i16", Gfx9, "v_add_nc_i16"),
    ("v_sub_i16", Gfx9, "v_sub_nc_i16"),
    // gfx942 takes this name for another instruction, which gfx90a calls `_1k`.
    ("v_mfma_f32_32x32x4bf16", Gfx9, "v_mfma_f32_32x32x4bf16"),
    ("buffer_atomic_fmin_x2", Gfx10, "buffer_atomic_min_f64"),
    ("buffer_atomic_fmax_x2", Gfx10, "buffer_atomic_max_f64"),
    ("flat_atomic_fmin_x2", Gfx10, "flat_atomic_min_f64"),
    ("flat_atomic_fmax_x2", Gfx10, "flat_atomic_max_f64"),
    ("global_atomic_fmin_x2", Gfx10, "global_atomic_min_f64"),
    ("global_atomic_fmax_x2", Gfx10, "global_atomic_max_f64"),
];

/// Maps mnemonics to the names of their operations.
pub struct Names(BTreeMap<String, String>);

fn listed(target: &Target, mnemonic: &str) -> Option<&'static str> {
    RENAMED.iter().find(|(old, last, _)| *old == mnemonic && target.generation() <= *last).map(|row| row.2)
}

impl Names {
    pub fn find(listings: &[Listing]) -> Result<Names> {
        let mut names = BTreeMap::new();
        names.extend(aliases(listings, "gfx942")?.into_iter().filter(|(old, _)| old.contains("mfma")));
        names.extend(aliases(listings, "gfx1100")?);
        let kept: BTreeSet<&str> = mnemonics(listings, |target| target.generation() == Gfx11);
        for (old, new) in aliases(listings, "gfx1200")? {
            let op = names.get(&old).cloned().unwrap_or_else(|| old.clone());
            match kept.contains(op.as_str()) {
                true if !kept.contains(new.as_str()) => names.insert(new, op),
                true => None,
                false => names.insert(old, new),
            };
        }
        Ok(Names(names))
    }

    pub fn op(&self, target: &Target, mnemonic: &str) -> String {
        let plain = mnemonic.replace("v_dual_", "v_");
        let known = listed(target, &plain).or(self.0.get(&plain).map(String::as_str));
        known.unwrap_or(&plain).to_owned()
    }
}

fn mnemonics(listings: &[Listing], include: impl Fn(&Target) -> bool) -> BTreeSet<&str> {
    let chosen = listings.iter().filter(|listing| include(&listing.target));
    chosen.flat_map(|listing| &listing.samples).map(|sample| sample.mnemonic.as_str()).collect()
}

/// Pairs of a mnemonic that `chip` has dropped and the one that it prints instead.
fn aliases(listings: &[Listing], chip: &str) -> Result<BTreeMap<String, String>> {
    let listing =
        listings.iter().find(|listing| listing.target.processor.name == chip).ok_or("unknown chip")?;
    let own = mnemonics(listings, |target| *target == listing.target);
    let unit = |mnemonic: &str| mnemonic.split('_').next().unwrap_or_default().replace("export", "exp");
    let mut shapes: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for sample in listing.samples.iter().filter(|sample| !sample.mnemonic.starts_with("v_dual")) {
        let target = if unit(&sample.mnemonic) == "exp" { "mrt0 " } else { "" };
        let shape = format!("{target}{} {}", sample.operands.join(", "), sample.tail);
        shapes.entry(unit(&sample.mnemonic)).or_default().insert(shape);
    }
    let older = mnemonics(listings, |target| target.generation() <= listing.target.generation());
    let mut tries = Vec::new();
    for old in older.difference(&own).filter(|old| !RENAMED.iter().any(|row| row.0 == **old)) {
        let family = if unit(old) == "lds" { "ds".to_owned() } else { unit(old) };
        let candidates = shapes.get(&family).into_iter().chain(shapes.get("lds")).flatten();
        tries.extend(candidates.map(|shape| (*old, format!("{old} {shape}"))));
    }
    let lines: Vec<String> = tries.iter().map(|(_, line)| line.clone()).collect();
    let answers = mc::assemble(&listing.target, &lines)?;
    let printed = |text: &str| {
        let name = text.split(' ').next().unwrap_or_default();
        name.trim_end_matches("_e32").trim_end_matches("_e64").to_owned()
    };
    let pairs = tries
        .iter()
        .zip(answers)
        .filter_map(|((old, _), answer)| Some((old.to_string(), printed(&answer?.text))));
    // The `iu` dot products are signed only with modifiers, so they are not the old signed ones.
    Ok(pairs.filter(|(old, new)| old != new && !new.contains("_iu")).collect())
}
