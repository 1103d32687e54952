//! The facts of an instruction's result, from those of its operands.

use bcforge_ir::{AttrKind, Attribute, BinaryOp, CastOp, ConstId, MdKind, Op, Value, ValueKind};

use super::facts::Facts;
use super::{Folder, Site};

impl Folder<'_, '_> {
    /// `None` for all but integers of up to 64 bits and vectors of them.
    pub(super) fn facts(&self, value: Value) -> Option<Facts> {
        if let Some(facts) = value.as_inst().and_then(|inst| self.facts[inst]) {
            return Some(facts);
        }
        let bits = Some(self.bits(value)).filter(|bits| (1..=Facts::MAX_BITS).contains(bits))?;
        let known = match value.kind() {
            ValueKind::Const(_) => self.lanes(value).and_then(|lanes| {
                lanes
                    .iter()
                    .flatten()
                    .map(|&lane| Facts::of_constant(bits, lane as u64))
                    .reduce(Facts::either)
            }),
            ValueKind::Arg(number) => {
                let attributes =
                    self.editor.ctx().attributes.of_param(self.editor.attribute_list(), number as usize);
                self.range_attribute(bits, attributes.get(AttrKind::Range))
            }
            _ => None,
        };
        Some(known.unwrap_or(Facts::unknown(bits)))
    }

    pub(super) fn is_non_negative(&self, value: Value) -> bool {
        self.facts(value).is_some_and(|facts| facts.min >= 0)
    }

    /// The bits that may be set, for an integer of up to 128 bits.
    pub(super) fn possible_ones(&self, value: Value) -> u128 {
        self.facts(value)
            .map_or_else(|| super::int::mask(self.bits(value)), |facts| facts.possible_ones().into())
    }

    pub(super) fn transfer(&self, site: &Site) -> Option<Facts> {
        if !(1..=Facts::MAX_BITS).contains(&site.bits) {
            return None;
        }
        if let Some(facts) = self.magnitude_facts(site) {
            return Some(facts);
        }
        match site.op {
            Op::Binary(op) => Some(Facts::binary(op, site.flags, self.facts(site.a)?, self.facts(site.b)?)),
            Op::Cast(op @ (CastOp::Trunc | CastOp::ZExt | CastOp::SExt)) => {
                Some(self.facts(site.a)?.cast(op, site.bits))
            }
            Op::Select => Some(self.facts(site.b)?.either(self.facts(site.c)?)),
            // A value that comes round a loop has not been visited, and so has no facts.
            Op::Phi => self
                .editor
                .body
                .incoming(site.inst)
                .filter_map(|(value, _)| self.facts(value))
                .reduce(Facts::either),
            Op::ExtractElement => self.facts(site.a),
            Op::Load(_) => self.range_attachment(site),
            Op::Call(_) => {
                let attributes = &self.editor.ctx().attributes;
                let lists = self.editor.call_attributes(site.inst).into_iter();
                let stated = lists.map(|list| {
                    self.range_attribute(site.bits, attributes.of_result(list).get(AttrKind::Range))
                });
                stated
                    .chain([self.range_attachment(site), self.intrinsic_facts(site)])
                    .flatten()
                    .reduce(Facts::both)
            }
            _ => None,
        }
    }

    /// An absolute value is negative only for the least integer, and its negation is never positive.
    fn magnitude_facts(&self, site: &Site) -> Option<Facts> {
        let all = Facts::unknown(site.bits);
        let (inner, is_negation) = match site.op {
            Op::Binary(BinaryOp::Sub) if self.int(site.a) == Some(0) => (site.b, true),
            Op::Select | Op::Call(_) => (site.inst.into(), false),
            _ => return None,
        };
        let magnitude = self.magnitude(inner)?;
        let operand = self.facts(magnitude.operand)?;
        let greatest = i128::from(operand.min).abs().max(i128::from(operand.max).abs());
        if magnitude.is_negated != is_negation {
            Some(Facts::between(site.bits, -greatest, 0))
        } else if magnitude.least_is_poison || operand.min > all.min {
            Some(Facts::between(site.bits, 0, greatest.min(all.max.into())))
        } else {
            None
        }
    }

    fn intrinsic_facts(&self, site: &Site) -> Option<Facts> {
        let bits = site.bits;
        let extreme = |is_signed: bool, pick: fn(i128, i128) -> i128| {
            let (a, b) = (self.facts(site.a)?, self.facts(site.b)?);
            let ((a_min, a_max), (b_min, b_max)) = (a.bounds(is_signed), b.bounds(is_signed));
            let (min, max) = (pick(a_min, b_min), pick(a_max, b_max));
            let range = match is_signed {
                true => Facts::between(bits, min, max),
                false => Facts::between_unsigned(bits, min as u64, max as u64),
            };
            Some(range.both(a.either(b)))
        };
        match self.editor.intrinsic(site.inst) {
            "llvm.smin" => extreme(true, i128::min),
            "llvm.smax" => extreme(true, i128::max),
            "llvm.umin" => extreme(false, i128::min),
            "llvm.umax" => extreme(false, i128::max),
            "llvm.ctpop" => Some(Facts::between_unsigned(
                bits,
                0,
                self.facts(site.a)?.possible_ones().count_ones().into(),
            )),
            "llvm.ctlz" | "llvm.cttz" => {
                Some(Facts::between_unsigned(bits, 0, u64::from(bits) - self.int(site.b)? as u64))
            }
            _ => None,
        }
    }

    fn range_attribute(&self, bits: u32, attribute: Option<&Attribute>) -> Option<Facts> {
        let Attribute::Range(_, start, end) = *attribute? else { return None };
        self.half_open(bits, start, end)
    }

    fn range_attachment(&self, site: &Site) -> Option<Facts> {
        let node = self.editor.ctx().metadata.node(self.editor.body.attachment(site.inst, MdKind::RANGE)?);
        let [start, end] = node.refs else { return None };
        self.half_open(site.bits, start.as_const()?, end.as_const()?)
    }

    fn half_open(&self, bits: u32, start: ConstId, end: ConstId) -> Option<Facts> {
        let (start, end) = (self.int(start.into())?, self.int(end.into())?);
        let [first, last] = [start, end.wrapping_sub(1)].map(|bound| super::int::signed(bits, bound));
        (first <= last).then(|| Facts::between(bits, first, last))
    }
}
