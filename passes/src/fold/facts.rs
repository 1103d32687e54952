//! What is known of an integer of up to 64 bits: some of its bits, and a signed range.
//!
//! Facts hold for every lane of a value that is not poison.

use bcforge_ir::{BinaryOp, CastOp, Flags};

use super::int;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Facts {
    pub bits: u32,
    pub zeros: u64,
    pub ones: u64,
    pub min: i64,
    pub max: i64,
}

fn mask(bits: u32) -> u64 {
    u64::MAX.checked_shr(64 - bits).unwrap_or(0)
}

fn signed(bits: u32, value: u64) -> i64 {
    (value << (64 - bits)) as i64 >> (64 - bits)
}

/// Making facts.
impl Facts {
    pub const MAX_BITS: u32 = 64;

    pub fn unknown(bits: u32) -> Facts {
        let max = mask(bits - 1) as i64;
        Facts { bits, zeros: 0, ones: 0, min: !max, max }
    }

    pub fn of_constant(bits: u32, value: u64) -> Facts {
        Facts {
            bits,
            zeros: !value & mask(bits),
            ones: value,
            min: signed(bits, value),
            max: signed(bits, value),
        }
    }

    /// From `min` to `max`, signed. A range that does not fit says nothing.
    pub fn between(bits: u32, min: i128, max: i128) -> Facts {
        let all = Facts::unknown(bits);
        if min < all.min.into() || max > all.max.into() {
            return all;
        }
        Facts { min: min as i64, max: max as i64, ..all }.tightened()
    }

    /// From `min` to `max`, unsigned.
    pub fn between_unsigned(bits: u32, min: u64, max: u64) -> Facts {
        let (low, high) = (signed(bits, min), signed(bits, max));
        if (low < 0) == (high < 0) {
            Facts::between(bits, low.into(), high.into())
        } else {
            Facts::unknown(bits)
        }
    }

    fn with_bits(self, zeros: u64, ones: u64) -> Facts {
        let all = mask(self.bits);
        Facts { zeros: self.zeros | zeros & all, ones: self.ones | ones & all, ..self }.tightened()
    }

    /// Lets the bits and the range inform each other. Facts that contradict themselves belong to a value that
    /// is always poison, and are dropped.
    fn tightened(self) -> Facts {
        let (all, sign) = (mask(self.bits), 1 << (self.bits - 1));
        let least = signed(self.bits, self.ones | sign & !self.zeros);
        let greatest = signed(self.bits, !self.zeros & all & !(sign & !self.ones));
        let (min, max) = (self.min.max(least), self.max.min(greatest));
        let shared = all & !mask(64 - (min ^ max).leading_zeros());
        let (zeros, ones) = (self.zeros | !min as u64 & shared, self.ones | min as u64 & shared);
        if min > max || zeros & ones != 0 {
            Facts::unknown(self.bits)
        } else {
            Facts { zeros, ones, min, max, ..self }
        }
    }

    /// What holds for a value that is one or the other.
    pub fn either(self, other: Facts) -> Facts {
        let (zeros, ones) = (self.zeros & other.zeros, self.ones & other.ones);
        Facts { zeros, ones, min: self.min.min(other.min), max: self.max.max(other.max), ..self }
    }

    /// What holds for a value of which both are true.
    pub fn both(self, other: Facts) -> Facts {
        Facts { min: self.min.max(other.min), max: self.max.min(other.max), ..self }
            .with_bits(other.zeros, other.ones)
    }
}

/// Reading facts.
impl Facts {
    pub fn constant(self) -> Option<u64> {
        (self.zeros | self.ones == mask(self.bits)).then_some(self.ones)
    }

    pub fn possible_ones(self) -> u64 {
        !self.zeros & mask(self.bits)
    }

    pub fn umin(self) -> u64 {
        if (self.min < 0) == (self.max < 0) { self.min as u64 & mask(self.bits) } else { self.ones }
    }

    pub fn umax(self) -> u64 {
        if (self.min < 0) == (self.max < 0) {
            self.max as u64 & mask(self.bits)
        } else {
            self.possible_ones()
        }
    }

    /// The least and the greatest value, in one order or the other.
    pub fn bounds(self, is_signed: bool) -> (i128, i128) {
        if is_signed { (self.min.into(), self.max.into()) } else { (self.umin().into(), self.umax().into()) }
    }

    /// Whether truncating to `bits` and extending again gives the value back.
    pub fn fits(self, bits: u32, is_signed: bool) -> bool {
        let narrow = Facts::unknown(bits);
        if is_signed { self.min >= narrow.min && self.max <= narrow.max } else { self.umax() <= mask(bits) }
    }
}

/// Operations.
impl Facts {
    pub fn binary(op: BinaryOp, flags: Flags, a: Facts, b: Facts) -> Facts {
        use BinaryOp::*;
        let (bits, unknown) = (a.bits, Facts::unknown(a.bits));
        let ((a_min, a_max), (b_min, b_max)) = (a.bounds(true), b.bounds(true));
        let arithmetic = |min: i128, max: i128| match flags.contains(Flags::NSW) {
            true => Facts::between(bits, min.max(unknown.min.into()), max.min(unknown.max.into())),
            false => Facts::between(bits, min, max),
        };
        match op {
            Add => arithmetic(a_min + b_min, a_max + b_max).with_sum(a, (b.zeros, b.ones), 0),
            Sub => arithmetic(a_min - b_max, a_max - b_min).with_sum(a, (b.ones, b.zeros), 1),
            Mul => {
                let corners = [a_min * b_min, a_min * b_max, a_max * b_min, a_max * b_max];
                let range = arithmetic(
                    corners.into_iter().fold(i128::MAX, i128::min),
                    corners.into_iter().fold(i128::MIN, i128::max),
                );
                range.with_bits(mask((a.zeros.trailing_ones() + b.zeros.trailing_ones()).min(bits)), 0)
            }
            UDiv => Facts::between_unsigned(bits, a.umin() / b.umax().max(1), a.umax() / b.umin().max(1)),
            URem => Facts::between_unsigned(bits, 0, a.umax().min(b.umax().saturating_sub(1))),
            And => Facts::between_unsigned(bits, 0, a.umax().min(b.umax()))
                .with_bits(a.zeros | b.zeros, a.ones & b.ones),
            Or => unknown.with_bits(a.zeros & b.zeros, a.ones | b.ones),
            Xor => {
                unknown.with_bits(a.zeros & b.zeros | a.ones & b.ones, a.zeros & b.ones | a.ones & b.zeros)
            }
            Shl | LShr | AShr => {
                // Greater amounts give poison.
                let [least, most] = [b.umin(), b.umax()].map(|amount| amount.min(u64::from(bits) - 1) as u32);
                let range = match op {
                    Shl => {
                        arithmetic((a_min << least).min(a_min << most), (a_max << least).max(a_max << most))
                    }
                    LShr => Facts::between_unsigned(bits, a.umin() >> most, a.umax() >> least),
                    _ => arithmetic((a_min >> least).min(a_min >> most), (a_max >> least).max(a_max >> most)),
                };
                range.with_shifted(op, a, least, least == most)
            }
            _ => unknown,
        }
    }

    /// Adds the bits of `a + b + carry`. A carry is known where it is the same for the least and the greatest
    /// operands.
    fn with_sum(self, a: Facts, (b_zeros, b_ones): (u64, u64), carry: u64) -> Facts {
        let least = a.ones.wrapping_add(b_ones).wrapping_add(carry);
        let greatest = (!a.zeros).wrapping_add(!b_zeros).wrapping_add(carry);
        let known = (a.zeros | a.ones) & (b_zeros | b_ones) & !(least ^ greatest);
        self.with_bits(!least & known, least & known)
    }

    /// Adds the bits of `a` shifted by `amount`, or by at least that.
    fn with_shifted(self, op: BinaryOp, a: Facts, amount: u32, is_exact: bool) -> Facts {
        let shifted = |bits: u64| int::binary(op, a.bits, bits.into(), amount.into()).unwrap_or(0) as u64;
        match op {
            BinaryOp::AShr if is_exact => self.with_bits(shifted(a.zeros), shifted(a.ones)),
            _ if is_exact => self.with_bits(!shifted(a.possible_ones()), shifted(a.ones)),
            BinaryOp::Shl => self.with_bits(mask((a.zeros.trailing_ones() + amount).min(a.bits)), 0),
            _ => self,
        }
    }

    pub fn cast(self, op: CastOp, to: u32) -> Facts {
        let (min, max) = self.bounds(op != CastOp::ZExt);
        let range = Facts::between(to, min, max);
        match op {
            CastOp::SExt => {
                range.with_bits(signed(self.bits, self.zeros) as u64, signed(self.bits, self.ones) as u64)
            }
            _ => range.with_bits(self.zeros, self.ones),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BITS: u32 = 3;

    fn allows(facts: Facts, value: u64) -> bool {
        value & facts.zeros == 0
            && !value & facts.ones == 0
            && (facts.min..=facts.max).contains(&signed(facts.bits, value))
            && (facts.umin()..=facts.umax()).contains(&value)
    }

    /// The best facts of every set of values, each with all the values that it allows.
    fn all_facts() -> Vec<(Facts, Vec<u64>)> {
        let values = || 0..1u64 << BITS;
        let of_set = |set: u32| {
            values()
                .filter(|value| set >> value & 1 != 0)
                .map(|value| Facts::of_constant(BITS, value))
                .reduce(Facts::either)
        };
        let mut all: Vec<Facts> = (1..1 << (1 << BITS)).filter_map(of_set).collect();
        all.sort_by_key(|facts| (facts.zeros, facts.ones, facts.min, facts.max));
        all.dedup();
        all.into_iter()
            .map(|facts| (facts, values().filter(|&value| allows(facts, value)).collect()))
            .collect()
    }

    #[test]
    fn every_result_has_the_facts_of_its_operation() {
        let all = all_facts();
        for &op in BinaryOp::ALL.iter().filter(|op| !op.is_float()) {
            for ((a, lefts), (b, rights)) in all.iter().flat_map(|a| all.iter().map(move |b| (a, b))) {
                let facts = Facts::binary(op, Flags::NONE, *a, *b);
                for (&left, &right) in
                    lefts.iter().flat_map(|left| rights.iter().map(move |right| (left, right)))
                {
                    let result = int::binary(op, BITS, left.into(), right.into());
                    assert!(result.is_none_or(|result| allows(facts, result as u64)), "{op:?} {a:?} {b:?}");
                }
            }
        }
        for (op, to) in [(CastOp::Trunc, 1), (CastOp::Trunc, 2), (CastOp::ZExt, 64), (CastOp::SExt, 64)] {
            for (facts, values) in &all {
                let mut results = values.iter().map(|&value| int::cast(op, BITS, to, value.into()).unwrap());
                assert!(results.all(|result| allows(facts.cast(op, to), result as u64)), "{op:?} {facts:?}");
            }
        }
    }
}
