//! Lookups in the instruction table, which `build.rs` makes from `tables/instructions.txt`.

use bitflags::bitflags;

use crate::format::{Field, Format};
use crate::{Accepts, Class, Effects, Inst, Modifier, Op, Operand, OperandInfo, Target, Type};

include!(concat!(env!("OUT_DIR"), "/table.rs"));

/// The offset and length of a name in `TEXT`.
#[derive(Clone, Copy)]
pub struct Name(u32, u8);

impl Name {
    pub fn text(self) -> &'static str {
        &TEXT[self.0 as usize..][..self.1.into()]
    }
}

pub struct Operation {
    pub name: Name,
    pub class: Class,
    pub effects: Effects,
    pub swapped: Option<u16>,
    first_row: u16,
}

const fn operation(
    name: Name,
    class: Class,
    effects: Effects,
    swapped: Option<u16>,
    first_row: u16,
) -> Operation {
    Operation { name, class, effects, swapped, first_row }
}

bitflags! {
    /// The modifiers and variants that a row has, where its format leaves that open.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub struct Forms: u16 {
        const CLAMP = 1 << 0;
        const OMOD = 1 << 1;
        const OP_SEL = 1 << 2;
        const OP_SEL_HI = 1 << 3;
        /// `neg_lo` and `neg_hi`.
        const NEG_LO = 1 << 4;
        /// `op_sel` is written as `byte_sel`.
        const BYTE_SEL = 1 << 5;
        /// `op_sel` is written as `index_key`.
        const INDEX_KEY = 1 << 6;
        const BITOP3 = 1 << 7;
        /// `blgp` is written as `neg`.
        const BLGP_IS_NEG = 1 << 8;
        const SDWA = 1 << 9;
        const DPP = 1 << 10;
        /// The mnemonic takes `_e32` or `_e64`.
        const SUFFIX = 1 << 11;
        /// `offset0` and `offset1`.
        const TWO_OFFSETS = 1 << 12;
        /// 16-bit operands are written as `v1.l` and `v1.h`.
        const TRUE16 = 1 << 13;

        /// It must have `gds`.
        const GDS_ONLY = 1 << 14;

        const ANY_OP_SEL = Forms::OP_SEL.bits() | Forms::BYTE_SEL.bits() | Forms::INDEX_KEY.bits() | Forms::TRUE16.bits();
    }
}

/// Where an operand stands in an [`Inst`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Def(u8),
    Src(u8),
    /// It is written among the operands, but is a modifier.
    Modifier,
}

/// The bit of `op_sel` that belongs to the result.
pub const RESULT_BIT: u8 = 1 << 3;

impl Slot {
    pub fn get(self, inst: &Inst) -> Operand {
        match self {
            Slot::Def(index) => inst.defs[usize::from(index)],
            Slot::Src(index) => inst.srcs[usize::from(index)],
            Slot::Modifier => Operand::None,
        }
    }

    pub fn set(self, inst: &mut Inst, operand: Operand) {
        match self {
            Slot::Def(index) => inst.defs[usize::from(index)] = operand,
            Slot::Src(index) => inst.srcs[usize::from(index)] = operand,
            Slot::Modifier => {}
        }
    }

    /// Its bit in a set of slots.
    const fn flag(self) -> u8 {
        match self {
            Slot::Def(index) => 1 << index,
            Slot::Src(index) => 4 << index,
            Slot::Modifier => 0,
        }
    }

    /// Its bit in the masks of [`Modifiers`](crate::Modifiers).
    pub fn bit(self) -> u8 {
        match self {
            Slot::Def(0) => RESULT_BIT,
            Slot::Src(index @ 0..3) => 1 << index,
            _ => 0,
        }
    }
}

/// One operand of a row.
#[derive(Clone, Copy)]
pub struct Spec {
    pub slot: Slot,
    pub field: Field,
    pub info: OperandInfo,
}

const fn spec(slot: Slot, field: Field, dwords: u8, ty: Type, accepts: Accepts) -> Spec {
    Spec { slot, field, info: OperandInfo { dwords, ty, accepts } }
}

/// A row's operands, as a range of `SPECS`.
struct Shape {
    first: u16,
    count: u8,
    /// The [`Slot::flag`] of each.
    slots: u8,
}

const fn shape(first: u16, count: u8) -> Shape {
    let (mut slots, mut index) = (0, 0);
    while index < count as usize {
        slots |= SPECS[first as usize + index].slot.flag();
        index += 1;
    }
    Shape { first, count, slots }
}

/// One encoding of an operation on a set of chips.
pub struct Row {
    pub op: Op,
    pub name: Name,
    pub format: Format,
    pub opcode: u16,
    pub forms: Forms,
    chips: u8,
    shape: u16,
}

impl Row {
    /// The operands, in assembly order.
    pub fn shape(&self) -> &'static [Spec] {
        let Shape { first, count, .. } = SHAPES[usize::from(self.shape)];
        &SPECS[first.into()..][..count.into()]
    }

    /// Whether it has an operand in a slot of the [`Inst`].
    pub fn has(&self, slot: Slot) -> bool {
        SHAPES[usize::from(self.shape)].slots & slot.flag() != 0
    }

    pub fn spec(&self, slot: Slot) -> Option<&'static Spec> {
        self.shape().iter().find(|spec| spec.slot == slot)
    }

    pub fn source_count(&self) -> usize {
        self.shape().iter().filter(|spec| matches!(spec.slot, Slot::Src(_))).count()
    }

    pub fn is_atomic(&self) -> bool {
        self.format != Format::Ds && self.op.effects().contains(Effects::ATOMIC)
    }

    /// Whether its SDWA form can write part of its result.
    pub fn has_result_selector(&self) -> bool {
        self.format != Format::Vopc && self.op.byte_float_source_bits().is_none()
    }

    /// Whether assembly leaves the operand out.
    pub fn hides(&self, spec: &Spec) -> bool {
        let shares_data = spec.slot == Slot::Def(0) && spec.field == Field::Data && self.is_atomic();
        shares_data || (self.format == Format::Vopd && spec.field == Field::Vcc)
    }

    fn is_on(&self, target: &Target) -> bool {
        let bit = 2 * target.index + u8::from(target.wave64);
        CHIP_SETS[usize::from(self.chips)][usize::from(bit / 64 % 2)] >> (bit % 64) & 1 != 0
    }
}

/// Sorted by name.
#[inline]
pub fn operations() -> &'static [Operation] {
    &OPERATIONS
}

/// The operation's rows on the target, the shortest encoding first and VOPD last.
pub fn rows(op: Op, target: &Target) -> impl DoubleEndedIterator<Item = &'static Row> + Clone {
    let end = OPERATIONS.get(op.index() + 1).map_or(ROWS.len(), |next| next.first_row.into());
    ROWS[OPERATIONS[op.index()].first_row.into()..end].iter().filter(|row| row.is_on(target))
}

/// The rows whose `key` is `wanted`, given an index sorted by that key.
fn lookup<K: Ord>(
    index: &'static [u16],
    wanted: K,
    key: fn(&Row) -> K,
) -> impl Iterator<Item = &'static Row> {
    let row = |position: &u16| &ROWS[usize::from(*position)];
    let first = index.partition_point(|position| key(row(position)) < wanted);
    index[first..].iter().map(row).take_while(move |row| key(row) == wanted)
}

pub fn by_opcode(format: Format, opcode: u32, target: &Target) -> Option<&'static Row> {
    lookup(&BY_OPCODE, opcode, |row| row.opcode.into()).find(|row| row.format == format && row.is_on(target))
}

/// The operation that the target spells so, or failing that, one of its own that another chip does.
pub fn by_mnemonic(mnemonic: &str, target: &Target) -> Option<Op> {
    let rows = || lookup(&BY_MNEMONIC, mnemonic, |row| row.name.text());
    let alias = || rows().filter(|row| target.has(row.op)).last();
    rows().find(|row| row.is_on(target)).or_else(alias).or_else(|| rows().next()).map(|row| row.op)
}
