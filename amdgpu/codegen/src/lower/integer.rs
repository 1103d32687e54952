//! Integer arithmetic at any width, in words.
//!
//! Unless a function takes `bits`, it works on all the bits of its words, and the caller cleans them.

use smallvec::smallvec;

use crate::lir::builder::Builder;
use crate::lir::{IntOp, Op, Predicate, Value, WideOp, Words, low_bits, unsigned};

pub(super) fn is_signed(predicate: Predicate) -> bool {
    unsigned(predicate) != predicate
}

impl Builder {
    pub(super) fn add_words(&mut self, a: &[Value], b: &[Value]) -> Words {
        self.add_or_sub(a, b, false)
    }

    pub(super) fn sub_words(&mut self, a: &[Value], b: &[Value]) -> Words {
        self.add_or_sub(a, b, true)
    }

    fn add_or_sub(&mut self, a: &[Value], b: &[Value], subtracts: bool) -> Words {
        match (a.len(), subtracts) {
            (1, false) => smallvec![self.add(a[0], b[0])],
            (1, true) => smallvec![self.sub(a[0], b[0])],
            (2, false) => self.add_pairs(a, b),
            (2, true) => self.sub_pairs(a, b),
            _ => {
                // Pair by pair. A sum has wrapped if it is below a term, and a difference if it is above the first.
                let wraps = if subtracts { Predicate::Ugt } else { Predicate::Ult };
                let (mut out, mut carry) = (Words::new(), self.truth(false));
                for (a, b) in a.chunks(2).zip(b.chunks(2)) {
                    let partial = self.add_or_sub(a, b, subtracts);
                    let carry_in = self.extend(&[carry], 1, false, a.len());
                    let total = self.add_or_sub(&partial, &carry_in, subtracts);
                    let (first, second) =
                        (self.compare_words(wraps, &partial, a), self.compare_words(wraps, &total, &partial));
                    carry = self.or(first, second);
                    out.extend(total);
                }
                out
            }
        }
    }

    /// `words`, negated if `sign` is all ones.
    pub(super) fn apply_sign(&mut self, words: &[Value], sign: Value) -> Words {
        let signs: Words = smallvec![sign; words.len()];
        let flipped = self.bitwise(IntOp::Xor, words, &signs);
        self.sub_words(&flipped, &signs)
    }

    pub(super) fn abs_words(&mut self, words: &[Value]) -> Words {
        if let [word] = *words {
            return smallvec![self.unary(IntOp::Abs, word)];
        }
        let sign = self.sign_word(words);
        self.apply_sign(words, sign)
    }

    /// The low `count` words of the unsigned product.
    pub(super) fn mul_words(&mut self, a: &[Value], b: &[Value], count: usize) -> Words {
        let zero = self.constant(0);
        let mut product: Words = smallvec![zero; count];
        for (row, &factor) in a.iter().enumerate().take(count) {
            let mut carry = zero;
            for column in row..count.min(row + b.len() + 1) {
                let other = b.get(column - row).copied().unwrap_or(zero);
                let low = self.mul(factor, other);
                if column + 1 == count {
                    let sum = self.add(low, product[column]);
                    product[column] = self.add(sum, carry);
                } else {
                    let high = self.int(IntOp::MulHighUnsigned, factor, other);
                    let sum = self.add_pairs(&[low, high], &[product[column], zero]);
                    let sum = self.add_pairs(&sum, &[carry, zero]);
                    (product[column], carry) = (sum[0], sum[1]);
                }
            }
        }
        product
    }

    /// The product at the operands' width, which is a shift if `b` is a constant power of two.
    pub(super) fn multiply(&mut self, a: &[Value], b: &[Value]) -> Words {
        match (self.power_of_two(b), a.len()) {
            (Some(shift), _) => self.shift_by_constant(IntOp::Shl, a, shift),
            (None, 2) if self.is_sign_extended(a) && self.is_sign_extended(b) => {
                let is_unsigned = (self.possible(a[0]) | self.possible(b[0])) >> 31 == 0;
                let high = if is_unsigned { IntOp::MulHighUnsigned } else { IntOp::MulHighSigned };
                smallvec![self.mul(a[0], b[0]), self.int(high, a[0], b[0])]
            }
            (None, count) => self.mul_words(a, b, count),
        }
    }

    fn is_sign_extended(&mut self, pair: &[Value]) -> bool {
        self.sign_word(&pair[..1]) == pair[1]
    }

    /// The exponent, if the words are a constant with one bit set.
    pub(super) fn power_of_two(&self, words: &[Value]) -> Option<u32> {
        let words: Vec<u32> = words.iter().map(|&word| self.as_const(word)).collect::<Option<_>>()?;
        let index = words.iter().position(|&word| word != 0)?;
        (words.iter().map(|word| word.count_ones()).sum::<u32>() == 1)
            .then(|| 32 * index as u32 + words[index].ilog2())
    }

    /// What a shift brings in from outside.
    fn shift_fill(&mut self, op: IntOp, words: &[Value]) -> Value {
        if op == IntOp::AShr { self.sign_word(words) } else { self.constant(0) }
    }

    /// Moves whole words.
    fn shift_by_words(&mut self, op: IntOp, words: &[Value], count: usize) -> Words {
        let fill = self.shift_fill(op, words);
        let source =
            |index: usize| if op == IntOp::Shl { index.checked_sub(count) } else { Some(index + count) };
        (0..words.len())
            .map(|index| source(index).and_then(|from| words.get(from).copied()).unwrap_or(fill))
            .collect()
    }

    fn shift_pair(&mut self, op: IntOp, pair: &[Value], amount: Value) -> Words {
        let op = match op {
            IntOp::Shl => WideOp::Shl,
            IntOp::LShr => WideOp::LShr,
            _ => WideOp::AShr,
        };
        self.pure(Op::Wide(op), &[pair[0], pair[1], amount], &[false; 2])
    }

    pub(super) fn shift_by_constant(&mut self, op: IntOp, words: &[Value], amount: u32) -> Words {
        let (words, shift) = (self.shift_by_words(op, words, (amount / 32) as usize), amount % 32);
        if shift == 0 {
            return words;
        }
        // A pair takes one instruction, unless known bits leave less than that to do.
        if let [low, high] = words[..]
            && amount < 32
        {
            let crossing = if op == IntOp::Shl {
                self.possible(low) >> (32 - shift)
            } else {
                self.possible(high) & low_bits(shift)
            };
            if crossing != 0 && self.function.as_const64(&words).is_none() {
                let amount = self.constant(shift);
                let result = self.shift_pair(op, &words, amount);
                if op == IntOp::Shl {
                    self.assume(result[0], self.possible(low) << shift);
                }
                return result;
            }
        }
        let word = |index: usize| match op {
            IntOp::Shl if index > 0 => self.funnel_right(words[index], words[index - 1], 32 - shift),
            IntOp::LShr | IntOp::AShr if index + 1 < words.len() => {
                self.funnel_right(words[index + 1], words[index], shift)
            }
            _ => self.int_const(op, words[index], shift),
        };
        (0..words.len()).map(word).collect()
    }

    /// `amount` is below the width of the words.
    pub(super) fn shift_words(&mut self, op: IntOp, words: &[Value], amount: Value) -> Words {
        if let Some(amount) = self.as_const(amount) {
            return self.shift_by_constant(op, words, amount);
        }
        match *words {
            [word] => return smallvec![self.int(op, word, amount)],
            [_, _] => return self.shift_pair(op, words, amount),
            _ => {}
        }
        // One stage for each bit of the distance in words, then the bits within a word.
        let fill = self.shift_fill(op, words);
        let mut words = Words::from_slice(words);
        for stage in 0..words.len().next_power_of_two().ilog2() {
            let bit = self.int_const(IntOp::And, amount, 32 << stage);
            let moves = self.compare_const(Predicate::Ne, bit, 0);
            let moved = self.shift_by_words(op, &words, 1 << stage);
            words = self.select_each(moves, &moved, &words);
        }
        let within = self.int_const(IntOp::And, amount, 31);
        words.insert(if op == IntOp::Shl { 0 } else { words.len() }, fill);
        words
            .windows(2)
            .map(|pair| self.shift_pair(op, pair, within)[usize::from(op == IntOp::Shl)])
            .collect()
    }

    pub(super) fn compare_words(&mut self, predicate: Predicate, a: &[Value], b: &[Value]) -> Value {
        match a.len() {
            1 => return self.compare(predicate, a[0], b[0]),
            2 => return self.compare_pairs(predicate, a, b),
            _ => {}
        }
        let half = (a.len() / 2).next_multiple_of(2);
        let low = self.compare_words(unsigned(predicate), &a[..half], &b[..half]);
        let high = self.compare_words(predicate, &a[half..], &b[half..]);
        match predicate {
            Predicate::Eq => self.and(low, high),
            Predicate::Ne => self.or(low, high),
            _ => {
                let is_tied = self.compare_words(Predicate::Eq, &a[half..], &b[half..]);
                self.select(is_tied, low, high)
            }
        }
    }

    pub(super) fn icmp(&mut self, predicate: Predicate, a: &[Value], b: &[Value], bits: u32) -> Value {
        if bits == 1 && matches!(predicate, Predicate::Eq | Predicate::Ne) {
            let differs = self.xor(a[0], b[0]);
            return if predicate == Predicate::Ne { differs } else { self.not(differs) };
        }
        let (a, b) = (self.clean(a, bits, is_signed(predicate)), self.clean(b, bits, is_signed(predicate)));
        self.compare_words(predicate, &a, &b)
    }

    /// By halves: the high half is the same operation. The low half follows the winning high half, or
    /// is the unsigned operation if the high halves are equal.
    pub(super) fn min_max(&mut self, op: IntOp, a: &[Value], b: &[Value]) -> Words {
        if a.len() == 1 {
            return smallvec![self.int(op, a[0], b[0])];
        }
        let (wins, low_op) = match op {
            IntOp::SMin => (Predicate::Slt, IntOp::UMin),
            IntOp::SMax => (Predicate::Sgt, IntOp::UMax),
            IntOp::UMin => (Predicate::Ult, op),
            _ => (Predicate::Ugt, op),
        };
        let ((a_low, a_high), (b_low, b_high)) = (a.split_at(a.len() / 2), b.split_at(a.len() / 2));
        let (a_wins, is_tied) =
            (self.compare_words(wins, a_high, b_high), self.compare_words(Predicate::Eq, a_high, b_high));
        let (following, on_tie) =
            (self.select_each(a_wins, a_low, b_low), self.min_max(low_op, a_low, b_low));
        let mut out = self.select_each(is_tied, &on_tie, &following);
        out.extend(self.min_max(op, a_high, b_high));
        out
    }

    /// The zeros before the first one of a clean `bits`-wide integer, from its top or its bottom.
    pub(super) fn count_zeros(&mut self, op: IntOp, words: &[Value], bits: u32) -> Value {
        let spare = if op == IntOp::LeadingZeros { 32 * words.len() as u32 - bits } else { 0 };
        let mut least = self.constant(bits + spare);
        for (index, &word) in words.iter().enumerate() {
            let before = if op == IntOp::LeadingZeros { words.len() - 1 - index } else { index };
            // A count is below 32 or all ones, so `or` adds without wrapping.
            let count = self.unary(op, word);
            let count = self.int_const(IntOp::Or, count, 32 * before as u32);
            least = self.int(IntOp::UMin, count, least);
        }
        self.int_const(IntOp::Sub, least, spare)
    }

    /// The same for 64 bits that are not all zero. If the far word is, its 31 is no less than the near one's count.
    pub(super) fn count_zeros_of_pair(&mut self, is_leading: bool, pair: &[Value]) -> Value {
        let (op, near, far) = if is_leading {
            (IntOp::LeadingZeros, pair[1], pair[0])
        } else {
            (IntOp::TrailingZeros, pair[0], pair[1])
        };
        let (near, far) = (self.unary(op, near), self.unary(op, far));
        let far = self.int_const(IntOp::Add, far, 32);
        self.int(IntOp::UMin, near, far)
    }

    pub(super) fn count_ones(&mut self, words: &[Value]) -> Value {
        let zero = self.constant(0);
        words.iter().fold(zero, |sum, &word| {
            let count = self.unary(IntOp::CountOnes, word);
            self.add(count, sum)
        })
    }

    /// Reverses the words, with `within` applied to each, and brings the `bits` of interest back down.
    pub(super) fn reverse(
        &mut self,
        words: &[Value],
        bits: u32,
        within: fn(&mut Self, Value) -> Value,
    ) -> Words {
        let reversed: Words = words.iter().rev().map(|&word| within(self, word)).collect();
        self.shift_by_constant(IntOp::LShr, &reversed, 32 * words.len() as u32 - bits)
    }

    /// `llvm.fshl` or `llvm.fshr`, with `amount` already below `bits`.
    pub(super) fn funnel_shift(
        &mut self,
        is_left: bool,
        high: &[Value],
        low: &[Value],
        amount: Value,
        bits: u32,
    ) -> Words {
        if let Some(amount) = self.as_const(amount) {
            let both = self.concat([(low, bits), (high, bits)]);
            if let ([high], [low], 32, 1..) = (high, low, bits, amount) {
                let amount = self.constant(if is_left { 32 - amount } else { amount });
                return smallvec![self.valu(bcforge_isa::op::V_ALIGNBIT_B32, &[*high, *low, amount])];
            }
            return self.field(&both, if is_left { bits - amount } else { amount }, bits);
        }
        // Shifting the far operand in two steps keeps each below the width, even for an amount of zero.
        let low = self.clean(low, bits, false);
        let ((near_op, near), (far_op, far)) = match is_left {
            true => ((IntOp::Shl, high), (IntOp::LShr, &low[..])),
            false => ((IntOp::LShr, &low[..]), (IntOp::Shl, high)),
        };
        let last = self.constant(bits - 1);
        let rest = self.sub(last, amount);
        let far = self.shift_by_constant(far_op, far, 1);
        let (near, far) = (self.shift_words(near_op, near, amount), self.shift_words(far_op, &far, rest));
        self.bitwise(IntOp::Or, &near, &far)
    }

    /// The wrapped sum, difference or product, and whether it overflowed.
    pub(super) fn checked(
        &mut self,
        op: IntOp,
        is_signed: bool,
        a: &[Value],
        b: &[Value],
        bits: u32,
    ) -> (Words, Value) {
        let (a, b) = (self.clean(a, bits, is_signed), self.clean(b, bits, is_signed));
        if op != IntOp::Mul && bits.is_multiple_of(32) {
            let result = self.add_or_sub(&a, &b, op == IntOp::Sub);
            if !is_signed {
                let overflows = self.compare_words(
                    if op == IntOp::Sub { Predicate::Ugt } else { Predicate::Ult },
                    &result,
                    &a,
                );
                return (result, overflows);
            }
            // The sign has changed, though the other operand pulled the same way.
            let top = a.len() - 1;
            let changed = self.xor(result[top], a[top]);
            let pulled = self.xor(if op == IntOp::Sub { a[top] } else { result[top] }, b[top]);
            let both = self.and(changed, pulled);
            return (result, self.compare_const(Predicate::Slt, both, 0));
        }
        let count = super::bits::words_for(if op == IntOp::Mul { 2 * bits } else { bits + 1 });
        let (a, b) = (self.extend(&a, bits, is_signed, count), self.extend(&b, bits, is_signed, count));
        let exact =
            if op == IntOp::Mul { self.multiply(&a, &b) } else { self.add_or_sub(&a, &b, op == IntOp::Sub) };
        let result = Words::from_slice(&exact[..super::bits::words_for(bits)]);
        let wrapped = self.extend(&result, bits, is_signed, count);
        let overflows = self.compare_words(Predicate::Ne, &exact, &wrapped);
        (result, overflows)
    }

    /// The greatest `bits`-wide integer, or if signed and `like` is negative, the least.
    pub(super) fn extreme(&mut self, is_signed: bool, like: &[Value], bits: u32) -> Words {
        let greatest = self.low_ones(bits - u32::from(is_signed), like.len());
        if !is_signed {
            return greatest;
        }
        let like = self.clean(like, bits, true);
        let sign = self.sign_word(&like);
        greatest.iter().map(|&word| self.xor(word, sign)).collect()
    }

    /// [`Self::saturating`] by clamping: with an instruction that does so, or in the room that a word has to spare.
    fn saturating_word(
        &mut self,
        op: IntOp,
        is_signed: bool,
        a: &[Value],
        b: &[Value],
        bits: u32,
    ) -> Option<Value> {
        use bcforge_isa::op::*;
        let instructions = match bits {
            16 => Some([[V_ADD_NC_U16, V_ADD_NC_I16], [V_SUB_NC_U16, V_SUB_NC_I16]]),
            32 => Some([[V_ADD_NC_U32, V_ADD_NC_I32], [V_SUB_NC_U32, V_SUB_NC_I32]]),
            _ => None,
        };
        let instruction = instructions.map(|ops| ops[usize::from(op == IntOp::Sub)][usize::from(is_signed)]);
        if let Some(instruction) = instruction.filter(|&op| self.evergreen.is_none() && self.has(op)) {
            return Some(self.pure(Op::Saturating(instruction), &[a[0], b[0]], &[false])[0]);
        }
        if !(2..=30).contains(&bits) {
            return None;
        }
        let (a, b) = (self.clean(a, bits, is_signed)[0], self.clean(b, bits, is_signed)[0]);
        let (exact, greatest) = (self.int(op, a, b), low_bits(bits - u32::from(is_signed)));
        let raised = match (is_signed, op) {
            (false, IntOp::Add) => exact,
            (false, _) => return Some(self.int_const(IntOp::SMax, exact, 0)),
            (true, _) => self.int_const(IntOp::SMax, exact, !greatest),
        };
        Some(self.int_const(IntOp::SMin, raised, greatest))
    }

    /// A sum or difference that saturates.
    pub(super) fn saturating(
        &mut self,
        op: IntOp,
        is_signed: bool,
        a: &[Value],
        b: &[Value],
        bits: u32,
    ) -> Words {
        if let Some(result) = self.saturating_word(op, is_signed, a, b, bits) {
            return smallvec![result];
        }
        let (result, overflows) = self.checked(op, is_signed, a, b, bits);
        let limit = match (op, is_signed) {
            (IntOp::Sub, false) => self.constant_words(0, a.len()),
            _ => self.extreme(is_signed, a, bits),
        };
        self.select_each(overflows, &limit, &result)
    }
}
