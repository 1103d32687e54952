//! Taking values apart.

use bcforge_ir::{BinaryOp, CastOp, ConstId, Constant, Flags, IntPredicate, Op, TypeId, Value};
use smallvec::{SmallVec, smallvec};

use super::{Folder, int};
use crate::limits::MAX_ELEMENTS;

/// The lanes of an integer constant, where `None` is poison. A scalar or a splat may have just one.
pub(super) type Lanes = SmallVec<[Option<u128>; 2]>;

/// Combines two constants of one shape lane by lane. A lane is poison if either is, or `combine` gives none.
pub(super) fn zip_lanes(a: &Lanes, b: &Lanes, combine: impl Fn(u128, u128) -> Option<u128>) -> Lanes {
    (0..a.len().max(b.len())).map(|index| combine(a[index % a.len()]?, b[index % b.len()]?)).collect()
}

pub(super) fn map_lanes(lanes: &Lanes, change: impl Fn(u128) -> Option<u128>) -> Lanes {
    lanes.iter().map(|&lane| change(lane?)).collect()
}

/// Whether a test holds for every lane that is not poison.
pub(super) fn all_lanes(lanes: &Lanes, test: impl Fn(u128) -> bool) -> bool {
    lanes.iter().flatten().all(|&lane| test(lane))
}

impl Folder<'_, '_> {
    pub(super) fn bits_of_type(&self, ty: TypeId) -> u32 {
        let types = self.editor.types();
        types.int_bits(types.scalar(ty)).unwrap_or(0)
    }

    /// The width of an integer or of its lanes; otherwise 0.
    pub(super) fn bits(&self, value: Value) -> u32 {
        self.bits_of_type(self.editor.type_of(value))
    }

    /// The lanes of a constant of up to 128 bits. One with `undef` in it does not count as constant.
    pub(super) fn lanes(&self, value: Value) -> Option<Lanes> {
        value.as_const()?;
        self.small_lanes(value).filter(|_| self.bits(value) <= int::MAX_BITS)
    }

    /// The lanes of a constant of any width, if their values are small enough.
    pub(super) fn small_lanes(&self, value: Value) -> Option<Lanes> {
        let (id, ctx) = (value.as_const()?, self.editor.ctx());
        let lane = |id: ConstId| match &ctx.constants[id] {
            Constant::Poison => Some(None),
            Constant::Null => Some(Some(0)),
            _ => match *ctx.constants.words(id)? {
                [] => Some(Some(0)),
                [low] => Some(Some(low.into())),
                [low, high] => Some(Some(u128::from(high) << 64 | u128::from(low))),
                _ => None,
            },
        };
        let count =
            || ctx.types.element_count(ctx.constants.ty(id)).filter(|&count| count <= MAX_ELEMENTS as u64);
        match &ctx.constants[id] {
            &Constant::Int(value) => Some(smallvec![Some(value.into())]),
            _ if self.bits(value) == 0 => None,
            Constant::Data(_) => {
                Some((0..count()?).map(|index| ctx.element_bits(id, index).map(u128::from)).collect())
            }
            Constant::Aggregate(elements) => {
                count().and_then(|_| elements.iter().map(|&it| lane(it)).collect())
            }
            &Constant::Splat(element) => Some(smallvec![lane(element)?]),
            _ => Some(smallvec![lane(id)?]),
        }
    }

    /// The value of an integer constant, or the one that all its lanes have unless they are poison.
    pub(super) fn int(&self, value: Value) -> Option<u128> {
        if let &Constant::Int(value) = self.editor.constant(value)? {
            return Some(value.into());
        }
        let lanes = self.lanes(value)?;
        lanes.iter().find_map(|&lane| lane).filter(|&first| all_lanes(&lanes, |lane| lane == first))
    }

    /// A constant amount that is in range for shifting its own type.
    pub(super) fn amount(&self, value: Value) -> Option<u32> {
        self.int(value).filter(|&amount| amount < self.bits(value).into()).map(|amount| amount as u32)
    }

    pub(super) fn is_poison(&self, value: Value) -> bool {
        self.editor.constant(value) == Some(&Constant::Poison)
    }

    /// Whether replacing the one user of a value makes it dead.
    pub(super) fn is_used_once(&self, value: Value) -> bool {
        value.as_inst().is_some_and(|inst| self.uses[inst] <= 1)
    }

    pub(super) fn flags(&self, value: Value) -> Flags {
        value.as_inst().map_or(Flags::NONE, |inst| self.editor.body[inst].flags)
    }

    pub(super) fn any_binary(&self, value: Value) -> Option<(BinaryOp, Value, Value)> {
        match self.editor.definition(value)? {
            (Op::Binary(op), &[left, right]) => Some((op, left, right)),
            _ => None,
        }
    }

    pub(super) fn binary_of(&self, value: Value, op: BinaryOp) -> Option<(Value, Value)> {
        self.any_binary(value).filter(|found| found.0 == op).map(|(_, left, right)| (left, right))
    }

    pub(super) fn any_cast(&self, value: Value) -> Option<(CastOp, Value)> {
        match self.editor.definition(value)? {
            (Op::Cast(op), &[operand]) => Some((op, operand)),
            _ => None,
        }
    }

    pub(super) fn cast_of(&self, value: Value, op: CastOp) -> Option<Value> {
        self.any_cast(value).filter(|found| found.0 == op).map(|found| found.1)
    }

    pub(super) fn compare_of(&self, value: Value) -> Option<(IntPredicate, Value, Value)> {
        match self.editor.definition(value)? {
            (Op::ICmp(predicate), &[left, right]) => Some((predicate, left, right)),
            _ => None,
        }
    }

    /// The arguments of a call of an intrinsic.
    pub(super) fn call_of(&self, value: Value, name: &str) -> Option<&[Value]> {
        let inst = value.as_inst().filter(|&inst| self.editor.intrinsic(inst) == name)?;
        Some(&self.editor.body.operands(inst)[1..])
    }

    /// `x`, from `xor x, -1`.
    pub(super) fn not_of(&self, value: Value) -> Option<Value> {
        let (operand, ones) = self.binary_of(value, BinaryOp::Xor)?;
        (self.int(ones)? == int::mask(self.bits(value))).then_some(operand)
    }
}
