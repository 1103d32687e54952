//! The string attributes whose values LLVM fixes. Any other key may have any value.

use bcforge_ir::{AttrSet, Attribute};

use super::{Position, check_exclusive};
use crate::describe::quoted;
use crate::facts::Facts;
use crate::problem::{Check, Faults};

/// The keys that are booleans wherever they stand.
pub const BOOLEAN_KEYS: [&[u8]; 11] = [
    b"allow_direct_access_in_hot_patch_function",
    b"less-precise-fpmad",
    b"loader-replaceable",
    b"marked_for_windows_hot_patching",
    b"no-infs-fp-math",
    b"no-inline-line-tables",
    b"no-jump-tables",
    b"no-nans-fp-math",
    b"no-signed-zeros-fp-math",
    b"profile-sample-accurate",
    b"use-sample-profile",
];

const BOOLEANS: &[&str] = &["true", "false", ""];
const DENORMAL_MODES: &[&str] = &["ieee", "preserve-sign", "positive-zero", "dynamic", ""];

/// Groups of keys of which a function may have one.
const EXCLUSIVE: [&[&str]; 3] = [
    &["aarch64_pstate_sm_enabled", "aarch64_pstate_sm_compatible"],
    &[
        "aarch64_new_za",
        "aarch64_in_za",
        "aarch64_inout_za",
        "aarch64_out_za",
        "aarch64_preserves_za",
        "aarch64_za_state_agnostic",
    ],
    &[
        "aarch64_new_zt0",
        "aarch64_in_zt0",
        "aarch64_inout_zt0",
        "aarch64_out_zt0",
        "aarch64_preserves_zt0",
        "aarch64_za_state_agnostic",
    ],
];

/// Checks the string attributes of a function or a call.
pub fn check(facts: &Facts<'_>, set: &AttrSet, faults: &mut Faults) {
    let names = &facts.ctx.names;
    for attribute in set.items() {
        if let Attribute::String(key, value) = *attribute {
            faults.add(check_boolean(facts, attribute, Position::Function));
            faults.add(check_value(&names[key], &names[value]));
        }
    }
    let has = |key: &str| set.string(names, key).is_some();
    for group in EXCLUSIVE {
        faults.add(check_exclusive(group.iter().copied().filter(|key| has(key)), Position::Function));
    }
    faults.add(check_signing_key(has));
}

fn check_signing_key(has: impl Fn(&str) -> bool) -> Check {
    let fits = has("sign-return-address") || !has("sign-return-address-key");
    ensure!(
        fits,
        AttributeRequires,
        "\"sign-return-address-key\" is on the function, but needs \"sign-return-address\" too"
    );
    Ok(())
}

pub fn check_boolean(facts: &Facts<'_>, attribute: &Attribute, position: Position<'_>) -> Check {
    let Attribute::String(key, value) = *attribute else { return Ok(()) };
    let (key, value) = (&facts.ctx.names[key], &facts.ctx.names[value]);
    let fits = is_among(value, BOOLEANS) || !BOOLEAN_KEYS.contains(&key);
    ensure!(
        fits,
        AttributeString,
        "{} on {position} is {}, but must be {}",
        quoted(key),
        quoted(value),
        choices(BOOLEANS)
    );
    Ok(())
}

fn check_value(key: &[u8], value: &[u8]) -> Check {
    let one_of = |words: &[&str]| (!is_among(value, words)).then(|| choices(words));
    let unless = |holds: bool, need: &str| (!holds).then(|| need.to_owned());
    let is_comma = |byte: &u8| *byte == b',';
    let need = match key {
        b"frame-pointer" => one_of(&["all", "non-leaf", "non-leaf-no-reserve", "reserved", "none"]),
        b"sign-return-address" => one_of(&["all", "non-leaf", "none"]),
        b"sign-return-address-key" => one_of(&["a_key", "b_key"]),
        b"branch-target-enforcement" | b"branch-protection-pauth-lr" | b"guarded-control-stack" => {
            one_of(BOOLEANS)
        }
        b"patchable-function-prefix" | b"patchable-function-entry" | b"warn-stack-size" => {
            unless(decimal(value).is_some(), "a decimal number of at most 32 bits")
        }
        b"patchable-function-entry-section" | b"alloc-variant-zeroed" => unless(!value.is_empty(), "a name"),
        b"denormal-fp-math" | b"denormal-fp-math-f32" => {
            let fits = value.splitn(2, is_comma).all(|mode| is_among(mode, DENORMAL_MODES));
            (!fits).then(|| format!("one or two of {}", choices(DENORMAL_MODES)))
        }
        b"target-features" => {
            let fits =
                value.is_empty() || value.split(is_comma).all(|feature| matches!(feature, [b'+' | b'-', ..]));
            unless(fits, "features between commas, each starting with `+` or `-`")
        }
        _ => None,
    };
    let Some(need) = need else { return Ok(()) };
    fail!(AttributeString, "{} on the function is {}, but must be {need}", quoted(key), quoted(value))
}

fn is_among(value: &[u8], words: &[&str]) -> bool {
    words.iter().any(|word| word.as_bytes() == value)
}

fn choices(words: &[&str]) -> String {
    words.iter().map(|word| format!("{word:?}")).collect::<Vec<_>>().join(" or ")
}

/// A number that is nothing but decimal digits.
pub fn decimal(text: &[u8]) -> Option<u32> {
    str::from_utf8(text).ok().filter(|text| !text.starts_with('+'))?.parse().ok()
}
