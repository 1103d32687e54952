//! Modules with one thing changed, which may or may not be valid.

use bcforge_ir::{AttrKind, AttrShape};

use crate::dice::Dice;

/// The byte ranges of the names that start with `%`, other than quoted ones.
fn local_names(text: &str) -> Vec<std::ops::Range<usize>> {
    let end = |start: usize| start + 2 + text[start + 2..].bytes().take_while(u8::is_ascii_digit).count();
    text.match_indices("%n").map(|(start, _)| start..end(start)).collect()
}

/// `text` with one operand replaced by another, or with one attribute added to a parameter, an
/// argument, a function or a call. `data` chooses which.
pub fn mutated(text: &str, data: &[u8]) -> String {
    let mut dice = Dice::new(data);
    let (names, mut changed) = (local_names(text), text.to_owned());
    let is_call_like =
        |line: &str| line.starts_with("define") || line.starts_with("declare") || line.contains(" call");
    let line_of = |index: usize| {
        text[text[..index].rfind('\n').map_or(0, |end| end + 1)..].lines().next().unwrap_or_default()
    };
    if !names.is_empty() && dice.one_in(2) {
        let index = dice.below(names.len());
        let nearby = names[(index + dice.below(12)).saturating_sub(6).min(names.len() - 1)].clone();
        changed.replace_range(names[index].clone(), &text[nearby]);
        return changed;
    }
    let before_values = names.iter().map(|name| name.start);
    let after_lists = text.match_indices(')').map(|(index, _)| index + 1);
    let places: Vec<usize> =
        before_values.chain(after_lists).filter(|&index| is_call_like(line_of(index))).collect();
    let kind = dice.pick(AttrKind::ALL);
    let payload = match (kind, kind.shape()) {
        (AttrKind::Memory, _) => "(read)",
        (AttrKind::Captures, _) => "(none)",
        (AttrKind::UWTable, _) | (_, AttrShape::Flag) => "",
        (AttrKind::AllocKind, _) => "(\"alloc\")",
        (_, AttrShape::Type) => "(i32)",
        (_, AttrShape::Range) => "(i32 1, 5)",
        (_, AttrShape::RangeList) => "((0, 4))",
        _ => "(1)",
    };
    if !places.is_empty() {
        changed.insert_str(dice.pick(&places), &format!(" {}{payload} ", kind.keyword()));
    }
    changed
}
