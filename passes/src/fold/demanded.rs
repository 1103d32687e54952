//! Simplifies an operand of which the user needs only some bits.

use bcforge_ir::BinaryOp::*;
use bcforge_ir::{CastOp, Flags, Op, Value};

use super::matching::{all_lanes, map_lanes};
use super::{Folder, Site, int};

pub(super) fn unused_bits(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let demanded = match site.op {
        Op::Binary(And) => f.int(site.b)?,
        Op::Binary(Or) => !f.int(site.b)? & int::mask(site.bits),
        Op::Cast(CastOp::Trunc) => int::mask(site.bits),
        _ => return None,
    };
    let simpler = f.with_only(site.a, demanded)?;
    // The flags spoke of bits that may now differ.
    let operands = [simpler, site.b];
    let count = f.editor.body.operands(site.inst).len();
    Some(f.build(site.op, site.ty, Flags::NONE, &operands[..count]))
}

impl Folder<'_, '_> {
    /// A simpler value that has the same bits where `demanded` is set.
    fn with_only(&mut self, value: Value, demanded: u128) -> Option<Value> {
        let (op, left, right) = self.any_binary(value)?;
        match op {
            And if demanded & !self.int(right)? == 0 => Some(left),
            Or | Xor if demanded & self.int(right)? == 0 => Some(left),
            Add if self.int(right)?.trailing_zeros() >= int::MAX_BITS - demanded.leading_zeros() => {
                Some(left)
            }
            Shl | LShr if self.is_used_once(value) => self.shifted_constant(value, demanded),
            _ => None,
        }
    }

    /// `(c << x) >> n`, `(x * c) >> n` and `(c >> x) << n` with the outer shift made on the constant. That
    /// differs only in the bits that the outer shift fills with zeros, if it loses nothing of `c`.
    fn shifted_constant(&mut self, value: Value, demanded: u128) -> Option<Value> {
        let (outer, shifted, amount) = self.any_binary(value)?;
        let (bits, amount) = (self.bits(value), u128::from(self.amount(amount)?));
        let (inner, left, right) = self.any_binary(shifted)?;
        let (constant, variable, undo) = match (outer, inner) {
            (LShr, Shl) => (left, right, Shl),
            (LShr, Mul) => (right, left, Shl),
            (Shl, LShr) => (left, right, LShr),
            _ => return None,
        };
        let (lanes, shift) = (self.lanes(constant)?, |lane: u128| int::binary(outer, bits, lane, amount));
        let is_lossless = all_lanes(&lanes, |lane| {
            shift(lane).and_then(|it| int::binary(undo, bits, it, amount)) == Some(lane)
        });
        if !is_lossless || demanded & !shift(int::mask(bits))? != 0 {
            return None;
        }
        let constant = self.constant_lanes(self.editor.type_of(value), &map_lanes(&lanes, shift));
        Some(self.binary(inner, constant, variable))
    }
}
