//! Attributes.

use super::Printer;
use crate::model::attributes::payload::{
    ALLOC_KINDS, CAPTURE_COMPONENTS, FLOAT_CLASSES, NO_ELEMENT_COUNT, UWTABLE_ASYNC,
};
use crate::text::output::Output;
use crate::{AttrKind, AttrSetId, Attribute, ConstId, MemoryEffects, MemoryLocation, ModRef, UnknownPayload};

impl Printer<'_> {
    /// Prints each attribute of a set after a space.
    #[inline]
    pub(super) fn attributes_after(&mut self, set: AttrSetId) {
        if set == AttrSetId::EMPTY {
            return;
        }
        self.kept(&self.shared.attribute_texts[set.0 as usize], |printer| {
            for attribute in printer.ctx.attributes[set].items() {
                printer.out.char(b' ');
                printer.attribute(attribute);
            }
        });
    }

    /// Prints ` #N`, unless the set is empty.
    pub(super) fn group_reference(&mut self, set: AttrSetId) {
        if set != AttrSetId::EMPTY {
            self.out.str(" #").number(self.shared.numbering.group(set));
        }
    }

    pub(super) fn group_definition(&mut self, set: AttrSetId) {
        self.out.str("attributes #").number(self.shared.numbering.group(set)).str(" = {");
        for attribute in self.ctx.attributes[set].items() {
            self.out.char(b' ');
            match *attribute {
                Attribute::Int(kind @ (AttrKind::Alignment | AttrKind::StackAlignment), bytes) => {
                    self.out.str(kind.keyword()).char(b'=').number(bytes);
                }
                _ => self.attribute(attribute),
            }
        }
        self.out.str(" }\n");
    }

    pub(super) fn attribute(&mut self, attribute: &Attribute) {
        if let Some(kind) = attribute.kind() {
            self.out.str(kind.keyword());
        }
        match attribute {
            Attribute::Flag(_) => {}
            Attribute::Int(kind, value) => int_payload(&mut self.out, *kind, *value),
            Attribute::Type(_, ty) => {
                self.out.char(b'(');
                self.ty(*ty);
                self.out.char(b')');
            }
            Attribute::Range(_, lower, upper) => self.range_payload(*lower, *upper),
            Attribute::RangeList(_, ranges) => range_list_payload(&mut self.out, ranges),
            Attribute::Unknown(code, payload) => self.unknown_attribute(*code, payload),
            Attribute::String(key, value) => {
                self.out.quoted(&self.ctx.names[*key]);
                if !value.is_empty() {
                    self.out.char(b'=').quoted(&self.ctx.names[*value]);
                }
            }
        }
    }

    fn range_payload(&mut self, lower: ConstId, upper: ConstId) {
        self.out.char(b'(');
        self.ty(self.ctx.constants.ty(lower));
        self.out.char(b' ');
        self.integer(lower, true);
        self.out.str(", ");
        self.integer(upper, true);
        self.out.char(b')');
    }

    fn unknown_attribute(&mut self, code: u64, payload: &UnknownPayload) {
        self.out.str("attribute(").number(code);
        match payload {
            UnknownPayload::Flag => {}
            UnknownPayload::Int(value) => {
                self.out.str(", ").number(*value);
            }
            UnknownPayload::Type(ty) => {
                self.out.str(", type ");
                self.ty(*ty);
            }
            UnknownPayload::Range(lower, upper) => {
                self.out.str(", range");
                self.range_payload(*lower, *upper);
            }
            UnknownPayload::RangeList(ranges) => range_list_payload(self.out.str(", ranges"), ranges),
        }
        self.out.char(b')');
    }
}

fn range_list_payload(out: &mut Output, ranges: &[(i64, i64)]) {
    out.char(b'(');
    for (index, &(lower, upper)) in ranges.iter().enumerate() {
        out.comma(index).char(b'(').signed(lower).str(", ").signed(upper).char(b')');
    }
    out.char(b')');
}

fn int_payload(out: &mut Output, kind: AttrKind, value: u64) {
    let (high, low) = (value >> 32, value & 0xFFFF_FFFF);
    match kind {
        AttrKind::Alignment => out.char(b' ').number(value),
        AttrKind::UWTable if value == UWTABLE_ASYNC => out,
        AttrKind::UWTable => out.str("(sync)"),
        AttrKind::AllocSize if low == NO_ELEMENT_COUNT => out.char(b'(').number(high).char(b')'),
        AttrKind::AllocSize | AttrKind::VScaleRange => {
            out.char(b'(').number(high).char(b',').number(low).char(b')')
        }
        AttrKind::AllocKind => bit_names(out.str("(\""), ALLOC_KINDS, value, ",", "").str("\")"),
        AttrKind::NoFPClass => bit_names(out.char(b'('), FLOAT_CLASSES, value, " ", "none").char(b')'),
        AttrKind::Memory => memory(out.char(b'('), MemoryEffects(value)).char(b')'),
        AttrKind::Captures => captures(out.char(b'('), value >> 4 & 15, value & 15).char(b')'),
        _ => out.char(b'(').number(value).char(b')'),
    };
}

/// Names the set bits, preferring names that come earlier in the table.
fn bit_names<'o>(
    out: &'o mut Output,
    table: &[(&str, u64)],
    bits: u64,
    between: &str,
    none: &str,
) -> &'o mut Output {
    let mut rest = bits;
    for &(name, mask) in table {
        if rest & mask == mask {
            out.str(if rest == bits { "" } else { between }).str(name);
            rest &= !mask;
        }
    }
    if rest == bits { out.str(none) } else { out }
}

fn memory(out: &mut Output, effects: MemoryEffects) -> &mut Output {
    let default = effects.at(MemoryLocation::Other);
    let mut exceptions =
        MemoryLocation::ALL.iter().filter(|&&location| effects.at(location) != default).peekable();
    let has_default = default != ModRef::None || exceptions.peek().is_none();
    if has_default {
        out.str(default.keyword());
    }
    for (index, &location) in (usize::from(has_default)..).zip(exceptions) {
        out.comma(index).str(location.keyword()).str(": ").str(effects.at(location).keyword());
    }
    out
}

fn captures(out: &mut Output, other: u64, result: u64) -> &mut Output {
    let has_other = other != 0 || other == result;
    if has_other {
        bit_names(out, CAPTURE_COMPONENTS, other, ", ", "none");
    }
    if other != result {
        bit_names(out.comma(has_other.into()).str("ret: "), CAPTURE_COMPONENTS, result, ", ", "none");
    }
    out
}
