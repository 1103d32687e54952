//! Integer arithmetic on single values and pairs, simplified by constants and known bits as it is built.

use smallvec::smallvec;

use super::builder::Builder;
use super::{IntOp, Op, Predicate, Value, WideOp, Words};

/// The low `count` bits.
pub(crate) fn low_bits(count: u32) -> u32 {
    u32::MAX.checked_shr(32 - count.min(32)).unwrap_or(0)
}

fn evaluate(op: IntOp, a: u32, b: u32) -> u32 {
    let (sa, sb) = (a as i32, b as i32);
    match op {
        IntOp::Add => a.wrapping_add(b),
        IntOp::Sub => a.wrapping_sub(b),
        IntOp::Mul => a.wrapping_mul(b),
        IntOp::MulHighUnsigned => ((u64::from(a) * u64::from(b)) >> 32) as u32,
        IntOp::MulHighSigned => ((i64::from(sa) * i64::from(sb)) >> 32) as u32,
        IntOp::And => a & b,
        IntOp::Or => a | b,
        IntOp::Xor => a ^ b,
        IntOp::Shl => a.wrapping_shl(b),
        IntOp::LShr => a.wrapping_shr(b),
        IntOp::AShr => sa.wrapping_shr(b) as u32,
        IntOp::SMin => sa.min(sb) as u32,
        IntOp::SMax => sa.max(sb) as u32,
        IntOp::UMin => a.min(b),
        IntOp::UMax => a.max(b),
        IntOp::Abs => sa.unsigned_abs(),
        IntOp::CountOnes => a.count_ones(),
        IntOp::LeadingZeros | IntOp::TrailingZeros if a == 0 => u32::MAX,
        IntOp::LeadingZeros => a.leading_zeros(),
        IntOp::TrailingZeros => a.trailing_zeros(),
        IntOp::Reverse => a.reverse_bits(),
        IntOp::SignExtend => (sa << (32 - b) >> (32 - b)) as u32,
    }
}

fn commutes(op: IntOp) -> bool {
    use IntOp::*;
    matches!(op, Add | Mul | MulHighUnsigned | MulHighSigned | And | Or | Xor | SMin | SMax | UMin | UMax)
}

/// The bits that a number up to `max` may have.
fn up_to(max: u64) -> u32 {
    low_bits(64 - max.leading_zeros())
}

fn holds(predicate: Predicate, unsigned: std::cmp::Ordering, signed: std::cmp::Ordering) -> bool {
    match predicate {
        Predicate::Eq => unsigned.is_eq(),
        Predicate::Ne => unsigned.is_ne(),
        Predicate::Ugt => unsigned.is_gt(),
        Predicate::Uge => unsigned.is_ge(),
        Predicate::Ult => unsigned.is_lt(),
        Predicate::Ule => unsigned.is_le(),
        Predicate::Sgt => signed.is_gt(),
        Predicate::Sge => signed.is_ge(),
        Predicate::Slt => signed.is_lt(),
        Predicate::Sle => signed.is_le(),
    }
}

macro_rules! binary_shorthands {
    ($($name:ident $op:ident,)*) => {$(
        pub fn $name(&mut self, a: Value, b: Value) -> Value {
            self.int(IntOp::$op, a, b)
        }
    )*};
}

impl Builder {
    binary_shorthands!(add Add, sub Sub, mul Mul, and And, or Or, xor Xor,);

    /// `a op bits`
    pub fn int_const(&mut self, op: IntOp, a: Value, bits: u32) -> Value {
        let b = if self.is_bool(a) { self.truth(bits != 0) } else { self.constant(bits) };
        self.int(op, a, b)
    }

    pub fn not(&mut self, a: Value) -> Value {
        self.int_const(IntOp::Xor, a, u32::MAX)
    }

    pub fn unary(&mut self, op: IntOp, a: Value) -> Value {
        if let Some(bits) = self.as_const(a) {
            return self.constant(evaluate(op, bits, 0));
        }
        let result = self.pure(Op::Int(op), &[a], &[false])[0];
        if op == IntOp::CountOnes {
            self.assume(result, up_to(32));
        }
        result
    }

    pub fn int(&mut self, op: IntOp, a: Value, b: Value) -> Value {
        let (mut a, mut b) = (self.defined(a), self.defined(b));
        let is_bool = self.is_bool(a);
        let make =
            |this: &mut Self, bits: u32| if is_bool { this.truth(bits != 0) } else { this.constant(bits) };
        match (self.as_const(a), self.as_const(b)) {
            (Some(a), Some(b)) => return make(self, evaluate(op, a, b)),
            (Some(_), None) if commutes(op) => std::mem::swap(&mut a, &mut b),
            _ => {}
        }
        let possible = self.possible_result(op, a, b);
        if possible == 0 || (a == b && matches!(op, IntOp::Sub | IntOp::Xor)) {
            return make(self, 0);
        }
        if a == b && matches!(op, IntOp::And | IntOp::Or) {
            return a;
        }
        if let Some(simpler) = self.as_const(b).and_then(|bits| self.simplify_with_constant(op, a, bits)) {
            return simpler;
        }
        let result = self.pure(Op::Int(op), &[a, b], &[is_bool])[0];
        self.function.values[result.index()].sign_bits = self.result_sign_bits(op, a, b);
        self.assume(result, possible);
        result
    }

    fn simplify_with_constant(&mut self, op: IntOp, a: Value, bits: u32) -> Option<Value> {
        use IntOp::*;
        let inner = |op: IntOp| self.function.with_constant(a, op);
        Some(match op {
            Add | Sub | Or | Xor if bits == 0 => a,
            Shl | LShr | AShr if bits > 31 => self.int_const(op, a, bits % 32),
            Shl | LShr | AShr if bits == 0 => a,
            And if self.possible(a) & !bits == 0 => a,
            UMin if self.possible(a) <= bits => a,
            SignExtend if u32::from(self.function[a].sign_bits) > 32 - bits => a,
            Or if bits == u32::MAX && self.is_bool(a) => self.truth(true),
            Sub => self.int_const(Add, a, bits.wrapping_neg()),
            Mul if bits.is_power_of_two() => self.int_const(Shl, a, bits.ilog2()),
            MulHighUnsigned if bits.is_power_of_two() && bits > 1 => {
                self.int_const(LShr, a, 32 - bits.ilog2())
            }
            AShr if self.possible(a) >> 31 == 0 => self.int_const(LShr, a, bits),
            Add | And | Or | Xor if let Some((x, first)) = inner(op) => {
                self.int_const(op, x, evaluate(op, first, bits))
            }
            Shl | LShr
                if let Some((x, first)) = inner(op)
                    && first + bits < 32 =>
            {
                self.int_const(op, x, first + bits)
            }
            // Moving the constant outwards lets it become the offset of a memory access.
            Shl if let Some((x, addend)) = inner(Add) => {
                let shifted = self.int_const(Shl, x, bits);
                self.int_const(Add, shifted, addend << bits)
            }
            Shl if let Some((x, mask)) = inner(And)
                && !mask << bits == 0 =>
            {
                self.int_const(Shl, x, bits)
            }
            SignExtend
                if let Some((x, mask)) = inner(And)
                    && !mask & low_bits(bits) == 0 =>
            {
                self.int_const(op, x, bits)
            }
            LShr if let Some((x, amount)) = inner(Shl)
                && amount == bits =>
            {
                self.int_const(And, x, u32::MAX >> bits)
            }
            AShr if let Some((x, amount)) = inner(Shl)
                && amount <= bits =>
            {
                let lowered = self.int_const(LShr, x, bits - amount);
                self.int_const(SignExtend, lowered, 32 - bits)
            }
            And | LShr => {
                // One side of an `or` may have no bits in the result.
                let &[x, y] = self.function.operands_of(a, Or)? else { return None };
                let vanishes = |side: Value| evaluate(op, self.possible(side), bits) == 0;
                let rest = if vanishes(x) { y } else { vanishes(y).then_some(x)? };
                self.int_const(op, rest, bits)
            }
            _ => return None,
        })
    }

    fn possible_result(&self, op: IntOp, a: Value, b: Value) -> u32 {
        let (x, y) = (self.possible(a), self.possible(b));
        let is_constant = self.as_const(b).is_some();
        match op {
            IntOp::And => x & y,
            IntOp::Or | IntOp::Xor => x | y,
            IntOp::Add if x & y == 0 => x | y,
            IntOp::Add => up_to(u64::from(x) + u64::from(y)) & !low_bits((x | y).trailing_zeros()),
            IntOp::Mul => {
                up_to(u64::from(x) * u64::from(y)) & !low_bits(x.trailing_zeros() + y.trailing_zeros())
            }
            IntOp::MulHighUnsigned => up_to((u64::from(x) * u64::from(y)) >> 32),
            IntOp::Shl | IntOp::LShr | IntOp::AShr if is_constant => evaluate(op, x, y),
            IntOp::LShr => up_to(x.into()),
            IntOp::UMin => up_to(x.min(y).into()),
            IntOp::UMax | IntOp::SMin | IntOp::SMax => x | y,
            _ => u32::MAX,
        }
    }

    fn result_sign_bits(&self, op: IntOp, a: Value, b: Value) -> u8 {
        let (x, y) = (self.function[a].sign_bits, self.function[b].sign_bits);
        match (op, self.as_const(b)) {
            (IntOp::SignExtend, Some(width)) => 33 - width as u8,
            (IntOp::AShr, amount) => (x + amount.unwrap_or(0) as u8).min(32),
            (IntOp::And | IntOp::Or | IntOp::Xor | IntOp::SMin | IntOp::SMax, _) => x.min(y),
            (IntOp::Add | IntOp::Sub, _) => (x.min(y) - 1).max(1),
            _ => 1,
        }
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        if let Some(bits) = self.as_const(condition) {
            return if bits != 0 { if_true } else { if_false };
        }
        if if_true == if_false || self.is_undef(if_false) {
            return if_true;
        }
        if self.is_undef(if_true) {
            return if_false;
        }
        if let Some((inverse, _)) = self.function.with_constant(condition, IntOp::Xor) {
            return self.select(inverse, if_false, if_true);
        }
        if self.is_bool(if_true) {
            return self.select_truth(condition, if_true, if_false);
        }
        let result = self.pure(Op::Select, &[condition, if_true, if_false], &[false])[0];
        let sign_bits = self.function[if_true].sign_bits.min(self.function[if_false].sign_bits);
        self.function.values[result.index()].sign_bits = sign_bits;
        self.assume(result, self.possible(if_true) | self.possible(if_false));
        result
    }

    fn select_truth(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        let otherwise = self.not(condition);
        match (self.as_const(if_true), self.as_const(if_false)) {
            (Some(u32::MAX), _) => self.or(condition, if_false),
            (_, Some(u32::MAX)) => self.or(otherwise, if_true),
            _ => {
                let (a, b) = (self.and(condition, if_true), self.and(otherwise, if_false));
                self.or(a, b)
            }
        }
    }

    pub fn select_each(&mut self, condition: Value, if_true: &[Value], if_false: &[Value]) -> Words {
        if_true.iter().zip(if_false).map(|(&a, &b)| self.select(condition, a, b)).collect()
    }

    pub fn select_const(&mut self, condition: Value, if_true: u32, if_false: u32) -> Value {
        let (a, b) = (self.constant(if_true), self.constant(if_false));
        self.select(condition, a, b)
    }

    pub fn compare(&mut self, predicate: Predicate, a: Value, b: Value) -> Value {
        let (a, b) = (self.defined(a), self.defined(b));
        let with = |x: u32, y: u32| holds(predicate, x.cmp(&y), (x as i32).cmp(&(y as i32)));
        if a == b {
            return self.truth(with(0, 0));
        }
        if let Some(bits) = self.as_const(b) {
            // Every possible value is on one side of the constant.
            let is_above = bits > self.possible(a) && ((bits as i32) > 0 || predicate == unsigned(predicate));
            if self.as_const(a).is_some() || is_above {
                return self.truth(with(self.possible(a), bits));
            }
            if let Some(select) = self.function.producer(a).filter(|inst| inst.op == Op::Select)
                && let (Some(x), Some(y)) = (self.as_const(select.args[1]), self.as_const(select.args[2]))
            {
                let condition = select.args[0];
                let (x, y) = (self.truth(with(x, bits)), self.truth(with(y, bits)));
                return self.select(condition, x, y);
            }
        }
        self.pure(Op::Compare(predicate), &[a, b], &[true])[0]
    }

    pub fn compare_const(&mut self, predicate: Predicate, a: Value, bits: u32) -> Value {
        let b = self.constant(bits);
        self.compare(predicate, a, b)
    }

    pub fn compare_pairs(&mut self, predicate: Predicate, a: &[Value], b: &[Value]) -> Value {
        if let (Some(a), Some(b)) = (self.function.as_const64(a), self.function.as_const64(b)) {
            return self.truth(holds(predicate, a.cmp(&b), (a as i64).cmp(&(b as i64))));
        }
        match predicate {
            _ if a[1] == b[1] => self.compare(unsigned(predicate), a[0], b[0]),
            Predicate::Slt | Predicate::Sge | Predicate::Ult | Predicate::Uge
                if self.as_const(b[0]) == Some(0) =>
            {
                self.compare(predicate, a[1], b[1])
            }
            Predicate::Sgt | Predicate::Sle | Predicate::Ugt | Predicate::Ule
                if self.as_const(b[0]) == Some(u32::MAX) =>
            {
                self.compare(predicate, a[1], b[1])
            }
            _ => self.pure(Op::Compare(predicate), &[a[0], a[1], b[0], b[1]], &[true])[0],
        }
    }

    pub fn add_pairs(&mut self, a: &[Value], b: &[Value]) -> Words {
        let (a, b) = if self.function.as_const64(a).is_some() { (b, a) } else { (a, b) };
        if let Some(addend) = self.function.as_const64(b) {
            if let Some(first) = self.function.as_const64(a) {
                return self.constant64(first.wrapping_add(addend));
            }
            if let Some((x, y)) = self.function.terms_of(a)
                && let Some(first) = self.function.as_const64(y)
            {
                let (x, sum) = (Words::from_slice(x), self.constant64(first.wrapping_add(addend)));
                return self.add_pairs(&x, &sum);
            }
        }
        if self.possible(a[0]).checked_add(self.possible(b[0])).is_some() {
            return smallvec![self.add(a[0], b[0]), self.add(a[1], b[1])];
        }
        let sum = self.pure(Op::Wide(WideOp::Add), &[a[0], a[1], b[0], b[1]], &[false; 2]);
        self.assume(sum[1], up_to(u64::from(self.possible(a[1])) + u64::from(self.possible(b[1])) + 1));
        sum
    }

    /// The inverse of [`Function::split_constant`](super::Function::split_constant).
    pub fn add_constant(&mut self, base: &[Value], addend: i64) -> Words {
        match *base {
            [] => smallvec![self.constant(addend as u32)],
            [word] => smallvec![self.int_const(IntOp::Add, word, addend as u32)],
            _ => {
                let addend = self.constant64(addend as u64);
                self.add_pairs(base, &addend)
            }
        }
    }

    pub fn sub_pairs(&mut self, a: &[Value], b: &[Value]) -> Words {
        match self.function.as_const64(b) {
            Some(bits) => {
                let negated = self.constant64(bits.wrapping_neg());
                self.add_pairs(a, &negated)
            }
            None => self.pure(Op::Wide(WideOp::Sub), &[a[0], a[1], b[0], b[1]], &[false; 2]),
        }
    }
}

/// The predicate that orders the same way without regard to sign.
pub(crate) fn unsigned(predicate: Predicate) -> Predicate {
    match predicate {
        Predicate::Sgt => Predicate::Ugt,
        Predicate::Sge => Predicate::Uge,
        Predicate::Slt => Predicate::Ult,
        Predicate::Sle => Predicate::Ule,
        other => other,
    }
}
