//! Gets operands into the registers, or the constant fields, that an instruction accepts.

use bcforge_isa::{Accepts, Class, Effects, Op, OperandInfo, op};
use smallvec::SmallVec;

use super::Selector;
use crate::error::Result;
use crate::lir::{Def, Value};
use crate::mir::{Constraint, File, Inst, Kind, Operand, Run};
use crate::regalloc::alignment;

/// Reusing a copy saves an instruction but keeps a register busy, so only this many are remembered.
pub(super) const RECENT_COPIES: usize = 6;

/// A source of a vector instruction.
#[derive(Clone, Copy)]
pub(super) struct VectorSource {
    pub operand: Operand,
    pub neg: bool,
    pub abs: bool,
}

impl From<Operand> for VectorSource {
    fn from(operand: Operand) -> VectorSource {
        VectorSource { operand, neg: false, abs: false }
    }
}

/// The scalar values that one vector instruction reads.
struct ConstantBus {
    room: usize,
    carried: SmallVec<[Operand; 2]>,
}

impl ConstantBus {
    fn is_full(&self) -> bool {
        self.carried.len() >= self.room
    }

    fn admit(&mut self, operand: Operand) -> bool {
        let is_second_literal = matches!(operand, Operand::Const(_))
            && self.carried.iter().any(|other| matches!(other, Operand::Const(_)));
        let is_new = !self.carried.contains(&operand);
        if is_new && (self.is_full() || is_second_literal) {
            return false;
        }
        self.carried.extend(is_new.then_some(operand));
        true
    }
}

impl Selector<'_> {
    /// One value, wherever it is.
    pub(super) fn operand(&self, value: Value) -> Operand {
        match self.lir[value].def {
            Def::Const(bits) if self.lir[value].is_bool => Operand::Const(bits as i32 as u64),
            Def::Const(bits) => Operand::Const(bits.into()),
            Def::Undef => Operand::Const(0),
            _ => self.runs[value.index()].expect("a definition is selected before its uses").into(),
        }
    }

    /// Several values as one operand: a constant, or registers of the cheapest file.
    pub(super) fn wide_operand(&mut self, values: &[Value]) -> Operand {
        match *values {
            [value] => self.operand(value),
            [_, _] if let Some(bits) = self.lir.as_const64(values) => Operand::Const(bits),
            _ if values.iter().all(|&value| self.is_scalar(value)) => {
                self.gather(values, File::Scalar).into()
            }
            _ => self.gather(values, File::Vector).into(),
        }
    }

    /// The values in consecutive registers of `file`.
    pub(super) fn gather(&mut self, values: &[Value], file: File) -> Run {
        if let Some(run) = self.existing_run(values, file) {
            return run;
        }
        if let [value] = *values
            && self.is_scalar(value)
        {
            return self.copy_to(self.operand(value), file, 1);
        }
        let run = self.fresh(file, values.len());
        self.fill(run, values);
        run
    }

    fn existing_run(&self, values: &[Value], file: File) -> Option<Run> {
        let run = Run { first: self.runs[values[0].index()]?.first, count: values.len() as u8 };
        let group = self.out.group(run.first);
        let align = alignment(file, values.len(), self.subtarget.has_aligned_vgprs());
        let is_usable = group.file == file
            && run.vars().end <= group.run.vars().end
            && ((run.first - group.run.first) as usize).is_multiple_of(align)
            && values
                .iter()
                .enumerate()
                .all(|(index, value)| self.runs[value.index()] == Some(run.part(index)));
        is_usable.then_some(run)
    }

    /// Copies values into `run`. SGPRs get what the first active lane holds.
    pub(super) fn fill(&mut self, run: Run, values: &[Value]) {
        for (index, &value) in values.iter().enumerate() {
            let (to, from) = (run.part(index), self.operand(value));
            if self.lir[value].def == Def::Undef {
                self.push(Inst::copy(to, Operand::None));
            } else if self.out.file(run.first) == File::Scalar && self.file(value) == File::Vector {
                self.emit(op::V_READFIRSTLANE_B32, &[to.into()], &[from]);
            } else {
                self.push(Inst::copy(to, from));
            }
        }
    }

    /// A constant or SGPRs, in registers of `file`.
    pub(super) fn copy_to(&mut self, operand: Operand, file: File, count: u8) -> Run {
        let is_same = |&(from, to): &(Operand, Run)| {
            from == operand && to.count == count && self.out.file(to.first) == file
        };
        let run = match self.recent_copies.iter().position(is_same) {
            Some(position) => self.recent_copies.remove(position).1,
            None => {
                let run = self.fresh(file, count.into());
                self.push(Inst::copy(run, operand));
                run
            }
        };
        self.recent_copies.truncate(RECENT_COPIES - 1);
        self.recent_copies.insert(0, (operand, run));
        run
    }

    pub(super) fn zero_vgpr(&mut self) -> Operand {
        self.copy_to(Operand::Const(0), File::Vector, 1).into()
    }

    /// A truth value in SGPRs.
    pub(super) fn mask(&mut self, value: Value) -> Run {
        let operand = self.operand(value);
        operand.run().unwrap_or_else(|| self.copy_to(operand, File::Scalar, self.subtarget.mask_dwords()))
    }

    /// Emits a scalar instruction, which takes one literal. Anything in front of it leaves SCC alone.
    pub(super) fn salu(&mut self, op: Op, defs: &[Operand], srcs: &[Operand]) -> Result<()> {
        let signature = self.signature(op)?;
        let mut srcs: SmallVec<[Operand; 2]> = SmallVec::from_slice(srcs);
        let mut literal = None;
        for (src, info) in srcs.iter_mut().zip(signature.srcs.into_iter().flatten()) {
            let Operand::Const(bits) = *src else { continue };
            let fits = fits_literal(bits, info);
            if !info.ty.is_inline(bits, self.subtarget) && (!fits || *literal.get_or_insert(bits) != bits) {
                *src = self.copy_to(*src, File::Scalar, info.dwords).into();
            }
        }
        self.emit(op, defs, &srcs);
        Ok(())
    }

    pub(super) fn is_in_vgprs(&self, operand: Operand) -> bool {
        operand.run().is_some_and(|run| self.out.file(run.first) == File::Vector)
    }

    fn is_vcc(&self, operand: Operand) -> bool {
        operand.run().is_some_and(|run| {
            self.out.group(run.first).constraint == Constraint::Fixed(self.subtarget.vcc())
        })
    }

    pub(super) fn valu(&mut self, op: Op, defs: &[Operand], srcs: &[Operand]) -> Result<()> {
        let sources = srcs.iter().map(|&src| src.into()).collect();
        let with_carry = match op {
            op::V_ADD_NC_U32 if !self.subtarget.has(op) => op::V_ADD_CO_U32,
            op::V_SUB_NC_U32 if !self.subtarget.has(op) => op::V_SUB_CO_U32,
            _ => return self.valu_with_modifiers(op, defs, sources),
        };
        // With its carry in `vcc` the instruction is short, and takes a literal.
        let carry = self.pinned(self.subtarget.vcc());
        self.valu_with_modifiers(with_carry, &[defs[0], carry.into()], sources)
    }

    /// Emits a vector instruction. A constant stays inline or a literal if it can, goes to an SGPR if
    /// the constant bus has room, and otherwise to a VGPR, as do the SGPRs that the bus cannot carry.
    pub(super) fn valu_with_modifiers(
        &mut self,
        mut op: Op,
        defs: &[Operand],
        mut srcs: SmallVec<[VectorSource; 4]>,
    ) -> Result<()> {
        let mut signature = self.signature(op)?;
        if let [first, second, ..] = srcs[..]
            && signature.has_e32
            && self.is_in_vgprs(first.operand)
            && !self.is_in_vgprs(second.operand)
            && let Some(swapped) = op.swapped().filter(|&swapped| self.subtarget.has(swapped))
        {
            (op, signature) = (swapped, self.signature(swapped)?);
            srcs.swap(0, 1);
        }
        let is_short = signature.has_e32
            && defs.iter().all(|&def| self.is_in_vgprs(def) || self.is_vcc(def))
            && srcs.iter().all(|src| !src.neg && !src.abs)
            && srcs.iter().skip(1).all(|src| self.is_in_vgprs(src.operand));

        // Lane masks, and implicit sources, have no other way in.
        let is_flexible =
            |index: usize| signature.srcs[index].filter(|info| info.accepts.contains(Accepts::VGPR));
        let bound =
            (0..srcs.len()).filter(|&index| is_flexible(index).is_none()).map(|index| srcs[index].operand);
        let mut bus =
            ConstantBus { room: self.subtarget.constant_bus_limit(op) as usize, carried: bound.collect() };
        let mut inst = Inst::new(Kind::machine(op), defs, &[]);
        for (index, src) in srcs.iter().enumerate() {
            let operand = match is_flexible(index) {
                Some(info) => self.legal_source(src.operand, info, is_short, &mut bus),
                None => src.operand,
            };
            // An implicit source stands after the four that are encoded.
            let position = if signature.srcs[index].is_some() { index } else { 4 };
            if position != inst.srcs.len() {
                inst.srcs.resize(position, Operand::None);
            }
            inst.srcs.push(operand);
            if src.neg || src.abs {
                inst.mods().neg |= u8::from(src.neg) << index;
                inst.mods().abs |= u8::from(src.abs) << index;
            }
        }
        debug_assert!(!op.effects().contains(Effects::READS_DEF));
        // The remedy for that erratum passes the amount through the result.
        let may_move_amount = self.subtarget.misreads_shift_amount(op) && self.is_in_vgprs(inst.srcs[0]);
        inst.early_clobber = op.class() == Class::Matrix || reads_after_writing(op) || may_move_amount;
        self.push(inst);
        Ok(())
    }

    fn legal_source(
        &mut self,
        operand: Operand,
        info: OperandInfo,
        is_short: bool,
        bus: &mut ConstantBus,
    ) -> Operand {
        let takes_sgpr = info.accepts.contains(Accepts::SGPR);
        let operand = match operand {
            Operand::Const(bits) => {
                let constant = Operand::Const(info.ty.truncate(bits));
                if info.accepts.contains(Accepts::INLINE) && info.ty.is_inline(bits, self.subtarget) {
                    return constant;
                }
                let may_be_literal =
                    (is_short || info.accepts.contains(Accepts::LITERAL)) && fits_literal(bits, info);
                if may_be_literal && bus.admit(constant) {
                    return constant;
                }
                let is_carried = |&(from, to): &(Operand, Run)| {
                    from == constant && to.count == info.dwords && bus.carried.contains(&to.into())
                };
                if !takes_sgpr || (bus.is_full() && !self.recent_copies.iter().any(is_carried)) {
                    return self.copy_to(constant, File::Vector, info.dwords).into();
                }
                self.copy_to(constant, File::Scalar, info.dwords).into()
            }
            other => other,
        };
        if self.is_in_vgprs(operand) || (takes_sgpr && bus.admit(operand)) {
            return operand;
        }
        self.copy_to(operand, File::Vector, info.dwords).into()
    }
}

/// Whether the operation may write part of its result before it has read all its sources.
fn reads_after_writing(op: Op) -> bool {
    matches!(
        op,
        op::V_MAD_U64_U32
            | op::V_MAD_I64_I32
            | op::V_QSAD_PK_U16_U8
            | op::V_MQSAD_PK_U16_U8
            | op::V_MQSAD_U32_U8
    )
}

/// A 64-bit integer is a literal only if widening it with or without its sign gives the same.
fn fits_literal(bits: u64, info: OperandInfo) -> bool {
    match info.ty {
        bcforge_isa::Type::F64 => info.ty.literal(bits).is_some(),
        _ => info.dwords == 1 || bits < 1 << 31,
    }
}
