//! The instructions that touch memory. Work-items take turns, so every access is atomic.

use bcforge_ir::{Align, BinaryOp, Flags, RmwOp, TypeId};

use super::operations::Typed;
use super::stop::{Result, Stop};
use super::{Datum, Machine, float};

pub(super) fn address(pointer: &Datum, align: Align) -> Result<u64> {
    match pointer.bits().map(|bits| bits as u64) {
        Some(address) if address.is_multiple_of(align.bytes()) => Ok(address),
        Some(_) => Err(Stop::undefined("the address is less aligned than the access says")),
        None => Err(Stop::undefined("the address is poison")),
    }
}

impl Machine<'_> {
    pub(super) fn load(&self, ty: TypeId, address: u64) -> Result<Datum> {
        self.layout.decode(ty, self.memory.read(address, self.layout.store_size(ty))?)
    }

    pub(super) fn store(&mut self, ty: TypeId, address: u64, value: &Datum) -> Result<Datum> {
        self.layout.encode(ty, value, self.memory.write(address, self.layout.store_size(ty))?)?;
        Ok(Datum::VOID)
    }

    pub(super) fn copy(&mut self, to: u64, from: u64, size: u64) -> Result<()> {
        let bytes = self.memory.read(from, size)?.to_vec();
        self.memory.write(to, size)?.copy_from_slice(&bytes);
        Ok(())
    }

    pub(super) fn compare_exchange(&mut self, address: u64, expected: &Typed, new: &Datum) -> Result<Datum> {
        let old = self.load(expected.0, address)?;
        if old.has_poison() || expected.1.has_poison() {
            return Err(Stop::undefined("cmpxchg compares poison"));
        }
        let is_equal = old == expected.1;
        if is_equal {
            self.store(expected.0, address, new)?;
        }
        Ok(Datum::List(vec![old, Datum::Bits(is_equal.into())]))
    }

    pub(super) fn read_modify_write(&mut self, op: RmwOp, address: u64, operand: &Typed) -> Result<Datum> {
        let ty = operand.0;
        let args = [(ty, self.load(ty, address)?), operand.clone()];
        let new = match op {
            RmwOp::Xchg => operand.1.clone(),
            _ => self
                .each_defined_lane(ty, Flags::NONE, &args, |lane| self.modified(op, ty, lane[0], lane[1]))?,
        };
        self.store(ty, address, &new)?;
        let [(_, old), _] = args;
        Ok(old)
    }

    fn modified(&self, op: RmwOp, ty: TypeId, old: u128, value: u128) -> Result<Option<u128>> {
        let width = self.width(ty)?;
        let integer = |name: &str| width.intrinsic(name, &[old, value], width);
        let real = |name: &str| float::intrinsic(self.format(ty)?, name, &[old, value]);
        Ok(Some(match op {
            RmwOp::Add => width.wrapping(BinaryOp::Add, old, value).bits,
            RmwOp::Sub => width.wrapping(BinaryOp::Sub, old, value).bits,
            RmwOp::And => old & value,
            RmwOp::Nand => width.wrap(!(old & value).cast_signed()),
            RmwOp::Or => old | value,
            RmwOp::Xor => old ^ value,
            RmwOp::Max => return integer("smax"),
            RmwOp::Min => return integer("smin"),
            RmwOp::UMax => old.max(value),
            RmwOp::UMin => old.min(value),
            RmwOp::UIncWrap if old >= value => 0,
            RmwOp::UIncWrap => old + 1,
            RmwOp::UDecWrap if old == 0 || old > value => value,
            RmwOp::UDecWrap => old - 1,
            RmwOp::USubCond => old.checked_sub(value).unwrap_or(old),
            RmwOp::USubSat => old.saturating_sub(value),
            RmwOp::FAdd => float::binary(self.format(ty)?, BinaryOp::FAdd, old, value)?,
            RmwOp::FSub => float::binary(self.format(ty)?, BinaryOp::FSub, old, value)?,
            RmwOp::FMax => real("maxnum")?,
            RmwOp::FMin => real("minnum")?,
            RmwOp::FMaximum => real("maximum")?,
            RmwOp::FMinimum => real("minimum")?,
            _ => return Err(Stop::unsupported(format_args!("atomicrmw {}", op.keyword()))),
        }))
    }
}
