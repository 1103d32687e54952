//! What attributes and attachments promise of a value. A broken promise makes poison, and poison where
//! `noundef` is promised is undefined behaviour.

use bcforge_ir::{AttrKind, AttrSet, Attribute, Body, ConstId, Flags, InstId, MdKind, TypeId};

use super::constants::joined;
use super::stop::{Result, Stop};
use super::{Datum, Machine, float};

impl Machine<'_> {
    pub(super) fn under_attributes(&self, set: &AttrSet, ty: TypeId, mut value: Datum) -> Result<Datum> {
        for attribute in set.items() {
            value = match *attribute {
                Attribute::Flag(AttrKind::NonNull) => self.keep(ty, value, |bits| Ok(bits != 0))?,
                Attribute::Int(AttrKind::Alignment, bytes) => {
                    self.keep(ty, value, |bits| Ok(bits.is_multiple_of(bytes.into())))?
                }
                Attribute::Int(AttrKind::NoFPClass, classes) if !self.module.ctx.types.is_aggregate(ty) => {
                    self.keep(ty, value, |bits| {
                        Ok(float::class(self.format(ty)?, bits)? & u128::from(classes) == 0)
                    })?
                }
                Attribute::Range(_, low, high) => {
                    self.keep(ty, value, |bits| Ok(self.is_in_range(bits, low, high)))?
                }
                _ => value,
            };
        }
        defined_if(set.has(AttrKind::NoUndef), value)
    }

    pub(super) fn under_attachments(&self, body: &Body, inst: InstId, mut value: Datum) -> Result<Datum> {
        let ty = body[inst].ty;
        if let Some(node) = body.attachment(inst, MdKind::RANGE) {
            let bounds: Vec<ConstId> =
                self.module.ctx.metadata.node(node).refs.iter().filter_map(|md| md.as_const()).collect();
            let is_allowed =
                |bits: u128| bounds.chunks_exact(2).any(|it| self.is_in_range(bits, it[0], it[1]));
            value = self.keep(ty, value, |bits| Ok(is_allowed(bits)))?;
        }
        if body.attachment(inst, MdKind::NONNULL).is_some() {
            value = self.keep(ty, value, |bits| Ok(bits != 0))?;
        }
        defined_if(body.attachment(inst, MdKind::NOUNDEF).is_some(), value)
    }

    fn keep(&self, ty: TypeId, value: Datum, holds: impl Fn(u128) -> Result<bool>) -> Result<Datum> {
        self.each_defined_lane(ty, Flags::NONE, &[(ty, value)], |lane| Ok(holds(lane[0])?.then_some(lane[0])))
    }

    /// The range is half open, and may wrap.
    fn is_in_range(&self, bits: u128, low: ConstId, high: ConstId) -> bool {
        let [low, high] =
            [low, high].map(|bound| joined(self.module.ctx.constants.words(bound).unwrap_or(&[])));
        if low <= high { (low..high).contains(&bits) } else { !(high..low).contains(&bits) }
    }
}

fn defined_if(is_promised: bool, value: Datum) -> Result<Datum> {
    match is_promised && value.has_poison() {
        true => Err(Stop::undefined("a noundef value is poison")),
        false => Ok(value),
    }
}
