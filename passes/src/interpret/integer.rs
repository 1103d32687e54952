//! Arithmetic on integers of up to 128 bits. A result of `None` is poison.

use bcforge_ir::{BinaryOp, Flags, IntPredicate};

use super::stop::{Result, Stop};

pub(super) fn mask(width: u32) -> u128 {
    u128::MAX >> (u128::BITS - width)
}

/// The integers of one width.
#[derive(Clone, Copy)]
pub(super) struct Width(pub u32);

/// A result that wrapped, and whether it is wrong when the operands are taken as unsigned or as signed.
pub(super) struct Wrapped {
    pub bits: u128,
    pub unsigned_overflow: bool,
    pub signed_overflow: bool,
}

impl Wrapped {
    pub fn under(self, flags: Flags) -> Option<u128> {
        let is_poison = (flags.contains(Flags::NUW) && self.unsigned_overflow)
            || (flags.contains(Flags::NSW) && self.signed_overflow);
        (!is_poison).then_some(self.bits)
    }
}

impl Width {
    pub fn signed(self, bits: u128) -> i128 {
        (bits << (u128::BITS - self.0)).cast_signed() >> (u128::BITS - self.0)
    }

    pub fn wrap(self, value: i128) -> u128 {
        value.cast_unsigned() & mask(self.0)
    }

    pub fn sign_bit(self) -> u128 {
        1 << (self.0 - 1)
    }

    /// `add`, `sub`, `mul`, or `shl` by less than the width.
    pub fn wrapping(self, op: BinaryOp, a: u128, b: u128) -> Wrapped {
        let (x, y) = (self.signed(a), self.signed(b));
        let (wide, unsigned, signed) = match op {
            BinaryOp::Add => (a.wrapping_add(b), a.checked_add(b), x.checked_add(y)),
            BinaryOp::Sub => (a.wrapping_sub(b), a.checked_sub(b), x.checked_sub(y)),
            BinaryOp::Mul => (a.wrapping_mul(b), a.checked_mul(b), x.checked_mul(y)),
            _ => (a << b, Some(a << b).filter(|it| it >> b == a), Some(x << b).filter(|it| it >> b == x)),
        };
        let bits = wide & mask(self.0);
        Wrapped {
            bits,
            unsigned_overflow: unsigned != Some(bits),
            signed_overflow: signed != Some(self.signed(bits)),
        }
    }

    /// The conversion of `bits` to a width that is no greater.
    pub fn truncate(self, bits: u128, to: Width) -> Wrapped {
        let low = bits & mask(to.0);
        Wrapped {
            bits: low,
            unsigned_overflow: low != bits,
            signed_overflow: to.signed(low) != self.signed(bits),
        }
    }

    pub fn binary(
        self,
        op: BinaryOp,
        flags: Flags,
        a: Option<u128>,
        b: Option<u128>,
    ) -> Result<Option<u128>> {
        use BinaryOp::*;
        if matches!(op, UDiv | SDiv | URem | SRem) {
            self.check_division(op, a, b)?;
        }
        let (Some(a), Some(b)) = (a, b) else { return Ok(None) };
        let (x, y) = (self.signed(a), self.signed(b));
        let exact = |bits: u128, is_exact: bool| (is_exact || !flags.contains(Flags::EXACT)).then_some(bits);
        Ok(match op {
            Shl | LShr | AShr if b >= self.0.into() => None,
            Add | Sub | Mul | Shl => self.wrapping(op, a, b).under(flags),
            LShr => exact(a >> b, a >> b << b == a),
            AShr => exact(self.wrap(x >> b), a >> b << b == a),
            UDiv => exact(a / b, a % b == 0),
            SDiv => exact(self.wrap(x / y), x % y == 0),
            URem => Some(a % b),
            SRem => Some(self.wrap(x % y)),
            And => Some(a & b),
            Or => (a & b == 0 || !flags.contains(Flags::DISJOINT)).then_some(a | b),
            Xor => Some(a ^ b),
            _ => return Err(Stop::unsupported(op.keyword())),
        })
    }

    /// Poison may stand for any value, also one that makes a division undefined.
    fn check_division(self, op: BinaryOp, a: Option<u128>, b: Option<u128>) -> Result<()> {
        if b.is_none_or(|b| b == 0) {
            return Err(Stop::undefined("the divisor is zero or poison"));
        }
        let may_overflow = b == Some(mask(self.0)) && a.is_none_or(|a| a == self.sign_bit());
        match op {
            BinaryOp::SDiv | BinaryOp::SRem if may_overflow => Err(Stop::undefined("the quotient overflows")),
            _ => Ok(()),
        }
    }

    pub fn compare(self, predicate: IntPredicate, flags: Flags, a: u128, b: u128) -> Option<u128> {
        use IntPredicate::*;
        let (x, y) = (self.signed(a), self.signed(b));
        let holds = match predicate {
            Eq => a == b,
            Ne => a != b,
            Ugt => a > b,
            Uge => a >= b,
            Ult => a < b,
            Ule => a <= b,
            Sgt => x > y,
            Sge => x >= y,
            Slt => x < y,
            Sle => x <= y,
        };
        ((x < 0) == (y < 0) || !flags.contains(Flags::SAMESIGN)).then_some(holds.into())
    }

    /// The intrinsic `llvm.NAME`, if it is one that takes and gives scalar integers.
    pub fn intrinsic(self, name: &str, args: &[u128], result: Width) -> Result<Option<u128>> {
        let (a, b) = (args[0], args.get(1).copied().unwrap_or(0));
        let (x, y, width) = (self.signed(a), self.signed(b), self.0);
        let spare = u128::BITS - width;
        Ok(Some(match name {
            "abs" if b == 1 && a == self.sign_bit() => return Ok(None),
            "ctlz" | "cttz" if b == 1 && a == 0 => return Ok(None),
            "ushl.sat" | "sshl.sat" if b >= width.into() => return Ok(None),
            "abs" => self.wrap(x.wrapping_abs()),
            "smin" => self.wrap(x.min(y)),
            "smax" => self.wrap(x.max(y)),
            "umin" => a.min(b),
            "umax" => a.max(b),
            "scmp" => result.wrap(x.cmp(&y) as i128),
            "ucmp" => result.wrap(a.cmp(&b) as i128),
            "ctpop" => a.count_ones().into(),
            "ctlz" => (a.leading_zeros() - spare).into(),
            "cttz" => a.trailing_zeros().min(width).into(),
            "bswap" => a.swap_bytes() >> spare,
            "bitreverse" => a.reverse_bits() >> spare,
            "fshl" => self.funnel(a, b, width - (args[2] % u128::from(width)) as u32),
            "fshr" => self.funnel(a, b, (args[2] % u128::from(width)) as u32),
            "uadd.sat" => a.saturating_add(b).min(mask(width)),
            "usub.sat" => a.saturating_sub(b),
            "ushl.sat" => self.wrapping(BinaryOp::Shl, a, b).under(Flags::NUW).unwrap_or(mask(width)),
            "sadd.sat" => self.saturate_signed(BinaryOp::Add, a, b),
            "ssub.sat" => self.saturate_signed(BinaryOp::Sub, a, b),
            "sshl.sat" => self.saturate_signed(BinaryOp::Shl, a, b),
            "ptrmask" => a & b,
            _ => return Err(Stop::unsupported(format_args!("llvm.{name}"))),
        }))
    }

    /// The low half of `high` joined with `low` and shifted right by at most the width.
    fn funnel(self, high: u128, low: u128, amount: u32) -> u128 {
        (high.unbounded_shl(self.0 - amount) | low.unbounded_shr(amount)) & mask(self.0)
    }

    /// These operations can overflow only towards the sign of their first operand.
    fn saturate_signed(self, op: BinaryOp, a: u128, b: u128) -> u128 {
        let bound = if self.signed(a) < 0 { self.sign_bit() } else { self.sign_bit() - 1 };
        self.wrapping(op, a, b).under(Flags::NSW).unwrap_or(bound)
    }
}
