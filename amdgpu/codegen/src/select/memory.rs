//! Loads, stores and atomics, with as much of the address as possible folded into the instruction.

use bcforge_isa::{Generation, Op, Reg, op, slot};

use super::Selector;
use crate::abi::{SCRATCH_RESOURCE, STACK_POINTER};
use crate::lir::{self, Access, Cache, IntOp, Space, Value, Words};
use crate::mir::families::{self, Family};
use crate::mir::{File, Inst, Kind, Operand, Run};
use crate::subtarget::{GlobalAccess, Os};

const LOCAL_OFFSETS: std::ops::Range<i64> = 0..1 << 16;
const BUFFER_OFFSETS: std::ops::Range<i64> = 0..1 << 12;
/// The last word of a resource for untyped accesses, and the bit that makes its addresses the process's.
const PLAIN_BUFFER: u32 = 0xf000;
const TRANSLATED: u32 = 1 << 24;

/// The address operands of a memory instruction.
#[derive(Clone, Copy)]
struct Address {
    srcs: [Operand; 4],
    offset: i64,
    /// A buffer instruction adds its VGPR.
    offen: bool,
    /// A buffer instruction adds its pair of VGPRs.
    addr64: bool,
    gds: bool,
    /// The limit in `m0` on the addresses of a `ds_` instruction.
    limit: Option<Run>,
}

impl Address {
    fn new(offset: i64, operands: &[(usize, Operand)]) -> Address {
        let mut srcs = [Operand::None; 4];
        operands.iter().for_each(|&(slot, operand)| srcs[slot] = operand);
        Address { srcs, offset, offen: false, addr64: false, gds: false, limit: None }
    }

    fn inst(self, op: Op, cache: Cache) -> Inst {
        let mut inst = Inst::new(Kind::machine(op), &[], &self.srcs);
        inst.srcs.extend(self.limit.map(Operand::Run));
        let mods = inst.mods();
        (mods.offset, mods.offen, mods.addr64, mods.gds) =
            (self.offset as i32, self.offen, self.addr64, self.gds);
        cache.apply(mods);
        inst
    }

    fn advanced(self, count: usize, bytes: u8) -> Address {
        Address { offset: self.offset + count as i64 * i64::from(bytes), ..self }
    }

    /// The LDS instruction that reaches two neighbours of 4 or 8 bytes, if its short offsets do.
    fn both_halves(self, ops: [Op; 2], half: u8) -> Option<Inst> {
        let (index, rest) = (self.offset / i64::from(half), self.offset % i64::from(half));
        let second = u8::try_from(index + 1).ok().filter(|_| rest == 0)?;
        let mut inst = Address { offset: index, ..self }.inst(ops[usize::from(half == 8)], Cache::default());
        inst.mods().offset1 = second;
        Some(inst)
    }
}

/// Whether an LDS access is aligned only to the size of its halves.
fn is_two_halves(access: Access) -> bool {
    access.space == Space::Local && matches!(access.bytes, 8 | 16) && access.align < access.bytes
}

impl Selector<'_> {
    fn family(&self, space: Space) -> &'static Family {
        match space {
            Space::Flat => &families::FLAT,
            Space::Global => match self.subtarget.global_access() {
                GlobalAccess::Buffer => &families::BUFFER,
                GlobalAccess::Flat => &families::FLAT,
                GlobalAccess::Global => &families::GLOBAL,
            },
            Space::Local | Space::Region => &families::LOCAL,
            Space::Private if self.subtarget.has_flat_scratch() => &families::SCRATCH,
            Space::Private | Space::Buffer => &families::BUFFER,
        }
    }

    /// A load that might have been scalar can be wider than any vector load, so it goes in pieces.
    pub(super) fn load(&mut self, access: Access, inst: &lir::Inst) {
        let results: Words = inst.results().collect();
        if is_two_halves(access) {
            return self.load_halves(access, inst.args[0], &results);
        }
        let is_scalar = self.is_scalar(results[0]);
        let span = if results.len() > 2 { i64::from(access.bytes) } else { 0 };
        let mut address = match is_scalar {
            true => self.scalar_address(&inst.args, span),
            false => self.address(access.space, &inst.args, span),
        };
        let mut rest = &results[..];
        while !rest.is_empty() {
            if rest.len() < results.len()
                && !is_scalar
                && self.subtarget.global_access() == GlobalAccess::Flat
            {
                address = self.advance_flat(address);
            }
            let count = if is_scalar { 1 << rest.len().ilog2() } else { rest.len().min(4) };
            let op = match is_scalar {
                true => [op::S_LOAD_B32, op::S_LOAD_B64, op::S_LOAD_B128, op::S_LOAD_B256, op::S_LOAD_B512]
                    [count.ilog2() as usize],
                false => self.family(access.space).load(access.bytes.min(4 * count as u8), access.is_signed),
            };
            let mut load = address.inst(op, access.cache);
            load.defs.push(self.define(rest[..count].iter().copied()).into());
            self.push(load);
            address.offset += 4 * count as i64;
            rest = &rest[count..];
        }
    }

    /// Adds an address's offset to its VGPRs, for an instruction that has no field for it.
    fn advance_flat(&mut self, address: Address) -> Address {
        let old = address.srcs[slot::ADDRESS].run().expect("a flat address is in VGPRs");
        let (new, carry, unused) =
            (self.fresh(File::Vector, 2), self.fresh_mask().into(), self.fresh_mask().into());
        let (step, zero) = (Operand::Const(address.offset as u64), Operand::Const(0));
        self.emit(op::V_ADD_CO_U32, &[new.part(0).into(), carry], &[step, old.part(0).into()]);
        self.emit(op::V_ADD_CO_CI_U32, &[new.part(1).into(), unused], &[zero, old.part(1).into(), carry]);
        Address::new(0, &[(slot::ADDRESS, new.into())])
    }

    pub(super) fn store(&mut self, access: Access, inst: &lir::Inst) {
        let (address, data) = inst.args.split_at(access.space.address_words());
        if is_two_halves(access) {
            return self.store_halves(access, address[0], data);
        }
        let (family, mut address) = (self.family(access.space), self.address(access.space, address, 0));
        let from_high_half = family.store_from_high_half(access.bytes).filter(|&op| self.subtarget.has(op));
        let (op, data) = match (from_high_half, self.with_constant(data[0], IntOp::LShr)) {
            (Some(op), Some((word, 16))) => (op, self.gather(&[word], File::Vector)),
            _ => (family.store(access.bytes), self.gather(data, File::Vector)),
        };
        address.srcs[slot::DATA] = data.into();
        self.push(address.inst(op, access.cache));
    }

    fn load_halves(&mut self, access: Access, address: Value, results: &[Value]) {
        let (address, half) =
            (self.data_share_address(address, false, access.bytes.into()), access.bytes / 2);
        let run = self.define(results.iter().copied());
        if let Some(mut both) = address.both_halves([op::DS_LOAD_2ADDR_B32, op::DS_LOAD_2ADDR_B64], half) {
            both.defs.push(run.into());
            return self.push(both);
        }
        for (index, part) in run.halves().into_iter().enumerate() {
            let mut load =
                address.advanced(index, half).inst(families::LOCAL.load(half, false), access.cache);
            load.defs.push(part.into());
            self.push(load);
        }
    }

    fn store_halves(&mut self, access: Access, address: Value, data: &[Value]) {
        let (low, high) = data.split_at(data.len() / 2);
        let data = [low, high].map(|words| Operand::Run(self.gather(words, File::Vector)));
        let (address, half) =
            (self.data_share_address(address, false, access.bytes.into()), access.bytes / 2);
        if let Some(mut both) = address.both_halves([op::DS_STORE_2ADDR_B32, op::DS_STORE_2ADDR_B64], half) {
            (both.srcs[slot::DATA], both.srcs[slot::DATA1]) = (data[0], data[1]);
            return self.push(both);
        }
        for (index, data) in data.into_iter().enumerate() {
            let mut store = address.advanced(index, half).inst(families::LOCAL.store(half), access.cache);
            store.srcs[slot::DATA] = data;
            self.push(store);
        }
    }

    pub(super) fn atomic(&mut self, access: Access, [returning, plain]: [Op; 2], inst: &lir::Inst) {
        let (space, count) = (access.space, inst.results().len());
        let (address, data) = inst.args.split_at(space.address_words());
        let mut address = self.address(space, address, 0);
        let always_returns =
            returning == plain && (space.is_data_share() || returning == op::GLOBAL_ATOMIC_CSUB_U32);
        let returns = always_returns || inst.results().any(|result| self.use_counts[result.index()] > 0);
        // A buffer instruction returns the old value in the registers of its data.
        let is_tied = returns && returning.class() == bcforge_isa::Class::Buffer;
        // An LDS exchange has two data operands where the others have one of double width.
        let (first, second) = data.split_at(if space.is_data_share() { count } else { data.len() });
        address.srcs[slot::DATA] = self.template_source(lir::Slot::Vector(first.len() as u8), first, is_tied);
        if !second.is_empty() {
            address.srcs[slot::DATA1] = self.gather(second, File::Vector).into();
        }
        let mut atomic = address.inst(if returns { returning } else { plain }, access.cache);
        if returns {
            atomic.defs.push(self.define(inst.results()).into());
        }
        atomic.tied.extend(is_tied.then_some((0, slot::DATA as u8)));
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
        let (mut base, mut offset) = self.split_offset(pair, self.subtarget.scalar_offsets(), span);
        // The hardware drops the low two bits of each term, and not of their sum.
        if offset % 4 != 0 {
            (base, offset) = (Words::from_slice(pair), 0);
        }
        let mut index = Operand::None;
        let takes_index = offset + span == 0 || !self.subtarget.is_before(Generation::Gfx9);
        if let Some((inner, value)) = self
            .split_index(&base)
            .filter(|&(_, value)| takes_index && self.lir[value].possible.is_multiple_of(4))
        {
            (base, index) = (inner, self.gather(&[value], File::Scalar).into());
        }
        Address::new(offset, &[(slot::BASE, self.gather(&base, File::Scalar).into()), (slot::SOFFSET, index)])
    }

    fn in_vgprs(&mut self, values: &[Value]) -> (usize, Operand) {
        (slot::ADDRESS, self.gather(values, File::Vector).into())
    }

    fn address(&mut self, space: Space, address: &[Value], span: i64) -> Address {
        match (space, self.subtarget.global_access()) {
            // Which memory a flat address means is decided before the offset is added.
            (Space::Flat, _) | (Space::Global, GlobalAccess::Flat) => {
                Address::new(0, &[self.in_vgprs(address)])
            }
            (Space::Global, GlobalAccess::Global) => self.global_address(address, span),
            (Space::Global, GlobalAccess::Buffer) => self.buffer_address(address, span),
            (Space::Local | Space::Region, _) => {
                self.data_share_address(address[0], space == Space::Region, 0)
            }
            (Space::Private, _) => self.private_address(address[0]),
            (Space::Buffer, _) => unreachable!("lowering has chosen the instruction"),
        }
    }

    fn are_scalar(&self, values: &[Value]) -> bool {
        values.iter().all(|&value| self.is_scalar(value))
    }

    fn global_address(&mut self, pair: &[Value], span: i64) -> Address {
        let (base, offset) = self.split_offset(pair, self.subtarget.global_offsets(), span);
        let (base, index) = match self.split_index(&base) {
            _ if self.are_scalar(&base) => (base, self.zero_vgpr()),
            Some((base, index)) => (base, self.in_vgprs(&[index]).1),
            None => return Address::new(offset, &[self.in_vgprs(&base)]),
        };
        Address::new(offset, &[(slot::ADDRESS, index), (slot::BASE, self.gather(&base, File::Scalar).into())])
    }

    /// A uniform address, or the base that an index is added to, becomes the base of a resource.
    fn buffer_address(&mut self, pair: &[Value], span: i64) -> Address {
        let (address, offset) = self.split_offset(pair, self.subtarget.global_offsets(), span);
        let (base, vector) = match self.terms(&address) {
            _ if self.are_scalar(&address) => (address, Words::new()),
            // Only the first term is surely a pointer, which leaves the resource's other fields zero.
            Some((base, index)) if self.are_scalar(&base) && self.lir.as_const(index[1]) == Some(0) => {
                (base, index)
            }
            _ => (Words::new(), address),
        };
        let addr64 = !vector.is_empty();
        let resource = self.global_resource(base, if addr64 { 0 } else { u32::MAX });
        let vector = if addr64 { self.in_vgprs(&vector) } else { (slot::ADDRESS, Operand::None) };
        let operands = [vector, (slot::BASE, resource.into()), (slot::SOFFSET, Operand::Const(0))];
        Address { addr64, ..Address::new(offset, &operands) }
    }

    /// A resource of `size` bytes at `base`, which is zero if it is empty.
    fn global_resource(&mut self, base: Words, size: u32) -> Run {
        if let Some((.., run)) =
            self.recent_resource.as_ref().filter(|recent| (&recent.0, recent.1) == (&base, size))
        {
            return *run;
        }
        let run = self.fresh(File::Scalar, 4);
        self.fill(run, &base);
        let flags = PLAIN_BUFFER | if self.subtarget.os == Os::Hsa { TRANSLATED } else { 0 };
        for (index, bits) in [0, 0, size, flags].into_iter().enumerate().skip(base.len()) {
            self.push(Inst::copy(run.part(index), Operand::Const(bits.into())));
        }
        self.recent_resource = Some((base, size, run));
        run
    }

    fn data_share_address(&mut self, address: Value, gds: bool, span: i64) -> Address {
        let (mut base, mut offset) = self.split_offset32(address, 0..LOCAL_OFFSETS.end - span);
        // gfx6 checks the base alone against the limit.
        if self.subtarget.is_before(Generation::Gfx7) && base.is_some_and(|base| self.may_be_negative(base)) {
            (base, offset) = (Some(address), 0);
        }
        let base = match base {
            Some(base) => self.in_vgprs(&[base]),
            None => (slot::ADDRESS, self.zero_vgpr()),
        };
        let limit = (gds || self.subtarget.is_before(Generation::Gfx9)).then(|| {
            let m0 = self.pinned(Reg::M0);
            self.push(Inst::copy(
                m0,
                Operand::Const(if gds { self.stack.gds_bytes } else { u32::MAX }.into()),
            ));
            m0
        });
        Address { gds, limit, ..Address::new(offset, &[base]) }
    }

    fn may_be_negative(&self, value: Value) -> bool {
        self.lir[value].possible >> 31 != 0
    }

    fn split_offset32(&self, address: Value, range: std::ops::Range<i64>) -> (Option<Value>, i64) {
        let split = match self.lir.as_const(address) {
            Some(bits) => Some((None, bits.into())),
            None => self.with_constant(address, IntOp::Add).map(|(base, bits)| (Some(base), bits.into())),
        };
        split.filter(|(_, offset)| range.contains(offset)).unwrap_or((Some(address), 0))
    }

    fn private_address(&mut self, address: Value) -> Address {
        let (mut base, mut offset) = self.split_offset32(address, BUFFER_OFFSETS);
        let register = match base.and_then(|base| self.lir.producer(base)).map(|inst| &inst.op) {
            Some(lir::Op::FrameBase) => self.stack.frame_base(),
            Some(lir::Op::OutgoingBase) => Some(STACK_POINTER),
            _ => None,
        };
        base = base.filter(|_| register.is_none());
        // The base of a scratch instruction must itself be a valid address, as must a buffer's before gfx9.
        let is_checked = self.subtarget.has_flat_scratch() || self.subtarget.is_before(Generation::Gfx9);
        if is_checked && base.is_some_and(|base| self.may_be_negative(base)) {
            (base, offset) = (Some(address), 0);
        }
        if !self.subtarget.has_flat_scratch() {
            let index = base.map_or((slot::ADDRESS, Operand::None), |base| self.in_vgprs(&[base]));
            let scalar = (slot::SOFFSET, register.map_or(Operand::Const(0), Operand::Reg));
            let operands = [index, scalar, (slot::BASE, SCRATCH_RESOURCE.into())];
            return Address { offen: base.is_some(), ..Address::new(offset, &operands) };
        }
        let operand = match base {
            Some(base) if self.is_scalar(base) => (slot::BASE, self.gather(&[base], File::Scalar).into()),
            Some(base) => self.in_vgprs(&[base]),
            None => (slot::BASE, register.map_or(Operand::None, Operand::Reg)),
        };
        Address::new(offset, &[operand])
    }
}
