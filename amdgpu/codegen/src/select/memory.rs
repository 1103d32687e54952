//! Loads, stores and atomics, with as much of the address as possible folded into the instruction.

use bcforge_isa::{Op, op, slot};

use super::Selector;
use crate::abi::{SCRATCH_RESOURCE, STACK_POINTER};
use crate::lir::{self, Access, Cache, IntOp, Space, Value, Words};
use crate::mir::{File, Inst, Kind, Operand};

const SCALAR_OFFSETS: std::ops::Range<i64> = 0..1 << 20;
const LOCAL_OFFSETS: std::ops::Range<i64> = 0..1 << 16;
const PRIVATE_OFFSETS: std::ops::Range<i64> = 0..1 << 12;

/// By size: 1, 2, 4, 8, 12 and 16 bytes.
type BySize = [Op; 6];

#[rustfmt::skip]
mod table {
    use super::BySize;
    use bcforge_isa::op::*;

    pub const FLAT: [BySize; 2] = [
        [FLAT_LOAD_U8, FLAT_LOAD_U16, FLAT_LOAD_B32, FLAT_LOAD_B64, FLAT_LOAD_B96, FLAT_LOAD_B128],
        [FLAT_STORE_B8, FLAT_STORE_B16, FLAT_STORE_B32, FLAT_STORE_B64, FLAT_STORE_B96, FLAT_STORE_B128],
    ];
    pub const GLOBAL: [BySize; 2] = [
        [GLOBAL_LOAD_U8, GLOBAL_LOAD_U16, GLOBAL_LOAD_B32, GLOBAL_LOAD_B64, GLOBAL_LOAD_B96, GLOBAL_LOAD_B128],
        [GLOBAL_STORE_B8, GLOBAL_STORE_B16, GLOBAL_STORE_B32, GLOBAL_STORE_B64, GLOBAL_STORE_B96, GLOBAL_STORE_B128],
    ];
    pub const LOCAL: [BySize; 2] = [
        [DS_LOAD_U8, DS_LOAD_U16, DS_LOAD_B32, DS_LOAD_B64, DS_LOAD_B96, DS_LOAD_B128],
        [DS_STORE_B8, DS_STORE_B16, DS_STORE_B32, DS_STORE_B64, DS_STORE_B96, DS_STORE_B128],
    ];
    pub const SCRATCH: [BySize; 2] = [
        [SCRATCH_LOAD_U8, SCRATCH_LOAD_U16, SCRATCH_LOAD_B32, SCRATCH_LOAD_B64, SCRATCH_LOAD_B96, SCRATCH_LOAD_B128],
        [SCRATCH_STORE_B8, SCRATCH_STORE_B16, SCRATCH_STORE_B32, SCRATCH_STORE_B64, SCRATCH_STORE_B96, SCRATCH_STORE_B128],
    ];
    pub const BUFFER: [BySize; 2] = [
        [BUFFER_LOAD_U8, BUFFER_LOAD_U16, BUFFER_LOAD_B32, BUFFER_LOAD_B64, BUFFER_LOAD_B96, BUFFER_LOAD_B128],
        [BUFFER_STORE_B8, BUFFER_STORE_B16, BUFFER_STORE_B32, BUFFER_STORE_B64, BUFFER_STORE_B96, BUFFER_STORE_B128],
    ];
}

fn by_size(ops: BySize, bytes: usize) -> Op {
    ops[if bytes < 4 { bytes - 1 } else { bytes / 4 + 1 }]
}

/// The buffer instruction that moves 1, 2, 4, 8, 12 or 16 bytes.
pub(crate) fn buffer_instruction(is_store: bool, bytes: usize) -> Op {
    by_size(table::BUFFER[usize::from(is_store)], bytes)
}

/// The address operands of a memory instruction.
#[derive(Clone, Copy)]
struct Address {
    srcs: [Operand; 4],
    offset: i64,
    /// A buffer instruction adds its VGPR.
    offen: bool,
}

impl Address {
    fn new(offset: i64, operands: &[(usize, Operand)]) -> Address {
        let mut srcs = [Operand::None; 4];
        operands.iter().for_each(|&(slot, operand)| srcs[slot] = operand);
        Address { srcs, offset, offen: false }
    }

    fn inst(self, op: Op, cache: Cache) -> Inst {
        let mut inst = Inst::new(Kind::machine(op), &[], &self.srcs);
        let mods = inst.mods();
        (mods.offset, mods.offen) = (self.offset as i32, self.offen);
        (mods.glc, mods.slc, mods.dlc) = (cache.glc, cache.slc, cache.dlc);
        inst
    }
}

impl Selector<'_> {
    fn instruction(&self, space: Space, is_store: bool, bytes: usize) -> Op {
        let ops = match space {
            Space::Flat => table::FLAT,
            Space::Global => table::GLOBAL,
            Space::Local => table::LOCAL,
            Space::Private if self.subtarget.has_flat_scratch() => table::SCRATCH,
            Space::Private => table::BUFFER,
        };
        by_size(ops[usize::from(is_store)], bytes)
    }

    /// A load that might have been scalar can be wider than any vector load, so it goes in pieces.
    pub(super) fn load(&mut self, access: Access, inst: &lir::Inst) {
        let results: Words = inst.results().collect();
        let is_scalar = self.is_scalar(results[0]);
        let span = if results.len() > 2 { i64::from(access.bytes) } else { 0 };
        let mut address = match is_scalar {
            true => self.scalar_address(&inst.args, span),
            false => self.address(access.space, &inst.args, span),
        };
        let mut rest = &results[..];
        while !rest.is_empty() {
            let count = if is_scalar { 1 << rest.len().ilog2() } else { rest.len().min(4) };
            let op = match is_scalar {
                true => [op::S_LOAD_B32, op::S_LOAD_B64, op::S_LOAD_B128, op::S_LOAD_B256, op::S_LOAD_B512]
                    [count.ilog2() as usize],
                false => self.instruction(access.space, false, usize::from(access.bytes).min(4 * count)),
            };
            let mut load = address.inst(op, access.cache);
            load.defs.push(self.define(rest[..count].iter().copied()).into());
            self.push(load);
            address.offset += 4 * count as i64;
            rest = &rest[count..];
        }
    }

    pub(super) fn store(&mut self, access: Access, inst: &lir::Inst) {
        let (address, data) = inst.args.split_at(access.space.address_words());
        let mut address = self.address(access.space, address, 0);
        address.srcs[slot::DATA] = self.gather(data, File::Vector).into();
        self.push(address.inst(self.instruction(access.space, true, access.bytes.into()), access.cache));
    }

    pub(super) fn atomic(&mut self, space: Space, [returning, plain]: [Op; 2], inst: &lir::Inst) {
        let (address, data) = inst.args.split_at(space.address_words());
        let mut address = self.address(space, address, 0);
        // An LDS exchange has two data operands where the others have one of double width.
        let (first, second) =
            data.split_at(if space == Space::Local { inst.results().len() } else { data.len() });
        address.srcs[slot::DATA] = self.gather(first, File::Vector).into();
        if !second.is_empty() {
            address.srcs[slot::DATA1] = self.gather(second, File::Vector).into();
        }
        let always_returns =
            returning == plain && (space == Space::Local || returning == op::GLOBAL_ATOMIC_CSUB_U32);
        let returns = always_returns || inst.results().any(|result| self.use_counts[result.index()] > 0);
        let mut atomic = address.inst(if returns { returning } else { plain }, Cache::default());
        if returns {
            atomic.defs.push(self.define(inst.results()).into());
        }
        self.push(atomic);
    }

    fn terms(&self, pair: &[Value]) -> Option<(Words, Words)> {
        let (a, b) = self.lir.terms_of(pair).filter(|_| self.can_see_through(pair[0]))?;
        Some((Words::from_slice(a), Words::from_slice(b)))
    }

    /// Splits a constant off a 64-bit address, if it and `span` more stay within `range`.
    fn split_offset(&self, pair: &[Value], range: std::ops::Range<i64>, span: i64) -> (Words, i64) {
        let split =
            self.terms(pair).and_then(|(base, addend)| Some((base, self.lir.as_const64(&addend)? as i64)));
        let fits = |(_, offset): &(Words, i64)| range.contains(offset) && range.contains(&(offset + span));
        split.filter(fits).unwrap_or_else(|| (Words::from_slice(pair), 0))
    }

    /// Splits an address into a scalar base and an unsigned 32-bit index.
    fn split_index(&self, pair: &[Value]) -> Option<(Words, Value)> {
        let (a, b) = self.terms(pair)?;
        let suits = |(base, index): &(&Words, &Words)| {
            base.iter().all(|&word| self.is_scalar(word)) && self.lir.as_const(index[1]) == Some(0)
        };
        [(&a, &b), (&b, &a)].into_iter().find(suits).map(|(base, index)| (base.clone(), index[0]))
    }

    fn scalar_address(&mut self, pair: &[Value], span: i64) -> Address {
        let (mut base, mut offset) = self.split_offset(pair, SCALAR_OFFSETS, span);
        // The hardware drops the low two bits of each term, and not of their sum.
        if offset % 4 != 0 {
            (base, offset) = (Words::from_slice(pair), 0);
        }
        let mut index = Operand::None;
        if let Some((inner, value)) =
            self.split_index(&base).filter(|&(_, value)| self.lir[value].possible.is_multiple_of(4))
        {
            (base, index) = (inner, self.gather(&[value], File::Scalar).into());
        }
        Address::new(offset, &[(slot::BASE, self.gather(&base, File::Scalar).into()), (slot::SOFFSET, index)])
    }

    fn in_vgprs(&mut self, values: &[Value]) -> (usize, Operand) {
        (slot::ADDRESS, self.gather(values, File::Vector).into())
    }

    fn address(&mut self, space: Space, address: &[Value], span: i64) -> Address {
        match space {
            // Which memory a flat address means is decided before the offset is added.
            Space::Flat => Address::new(0, &[self.in_vgprs(address)]),
            Space::Global => {
                let (base, offset) = self.split_offset(address, self.subtarget.global_offsets(), span);
                let (base, index) = match self.split_index(&base) {
                    _ if base.iter().all(|&word| self.is_scalar(word)) => (base, self.zero_vgpr()),
                    Some((base, index)) => (base, self.in_vgprs(&[index]).1),
                    None => return Address::new(offset, &[self.in_vgprs(&base)]),
                };
                Address::new(
                    offset,
                    &[(slot::ADDRESS, index), (slot::BASE, self.gather(&base, File::Scalar).into())],
                )
            }
            Space::Local => match self.split_offset32(address[0], LOCAL_OFFSETS) {
                (Some(base), offset) => Address::new(offset, &[self.in_vgprs(&[base])]),
                (None, offset) => Address::new(offset, &[(slot::ADDRESS, self.zero_vgpr())]),
            },
            Space::Private => self.private_address(address[0]),
        }
    }

    fn split_offset32(&self, address: Value, range: std::ops::Range<i64>) -> (Option<Value>, i64) {
        let split = match self.lir.as_const(address) {
            Some(bits) => Some((None, bits.into())),
            None => self.with_constant(address, IntOp::Add).map(|(base, bits)| (Some(base), bits.into())),
        };
        split.filter(|(_, offset)| range.contains(offset)).unwrap_or((Some(address), 0))
    }

    fn private_address(&mut self, address: Value) -> Address {
        let (mut base, mut offset) = self.split_offset32(address, PRIVATE_OFFSETS);
        let register = match base.and_then(|base| self.lir.producer(base)).map(|inst| &inst.op) {
            Some(lir::Op::FrameBase) => self.stack.frame_base(),
            Some(lir::Op::OutgoingBase) => Some(STACK_POINTER),
            _ => None,
        };
        base = base.filter(|_| register.is_none());
        if !self.subtarget.has_flat_scratch() {
            let index = base.map_or((slot::ADDRESS, Operand::None), |base| self.in_vgprs(&[base]));
            let scalar = (slot::SOFFSET, register.map_or(Operand::Const(0), Operand::Reg));
            let operands = [index, scalar, (slot::BASE, SCRATCH_RESOURCE.into())];
            return Address { offen: base.is_some(), ..Address::new(offset, &operands) };
        }
        // The base of a scratch instruction must itself be a valid address.
        if base.is_some_and(|base| self.lir[base].possible >> 31 != 0) {
            (base, offset) = (Some(address), 0);
        }
        let operand = match base {
            Some(base) if self.is_scalar(base) => (slot::BASE, self.gather(&[base], File::Scalar).into()),
            Some(base) => self.in_vgprs(&[base]),
            None => (slot::BASE, register.map_or(Operand::None, Operand::Reg)),
        };
        Address::new(offset, &[operand])
    }
}
