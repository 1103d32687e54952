//! Statements that compute. None has undefined behaviour, and few can give poison.

use bcforge_ir::{FloatPredicate, IntPredicate};

use super::Generator;
use super::types::{BOOL, FLOATS, Ty, WORD};

impl Generator<'_> {
    pub(super) fn arithmetic(&mut self) {
        let kinds: [fn(&mut Self); 10] = [
            Self::binary,
            Self::binary,
            Self::binary,
            Self::shift,
            Self::int_intrinsic,
            Self::choice,
            Self::cast,
            Self::vector,
            Self::float,
            Self::division,
        ];
        self.dice.pick(&kinds)(self);
    }

    fn binary(&mut self) {
        let ty = self.int_type();
        let op = match self.dice.one_in(40) {
            true => self.dice.pick(&["add nsw", "add nuw", "sub nsw", "mul nuw", "or disjoint"]),
            false => self.dice.pick(&["add", "sub", "mul", "and", "or", "xor"]),
        };
        let (a, b) = (self.value(ty), self.value(ty));
        self.define(ty, format!("{op} {ty} {a}, {b}"));
    }

    fn shift(&mut self) {
        let (ty, op) = (self.int_type(), self.dice.pick(&["shl", "lshr", "ashr"]));
        let (a, amount) = (self.value(ty), self.below(ty, ty.bits));
        self.define(ty, format!("{op} {ty} {a}, {amount}"));
    }

    fn division(&mut self) {
        let (ty, op) = (self.int_type(), self.dice.pick(&["udiv", "urem", "sdiv", "srem"]));
        if ty.bits == 1 {
            return;
        }
        let (a, condition) = (self.value(ty), ty.condition());
        let divisor = if self.dice.one_in(3) {
            ty.splat(self.dice.pick(&[2, 3, 7, 10, 16, 60, -2, -5]))
        } else {
            // Neither 0 nor -1.
            let b = self.variable(ty);
            let next = self.temporary(format!("add {ty} {b}, {}", ty.splat(1)));
            let is_safe = self.temporary(format!("icmp ugt {ty} {next}, {}", ty.splat(1)));
            self.temporary(format!("select {condition} {is_safe}, {ty} {b}, {ty} {}", ty.splat(1)))
        };
        self.define(ty, format!("{op} {ty} {a}, {divisor}"));
    }

    fn call_intrinsic(&mut self, result: &str, name: &str, ty: Ty, count: usize, rest: &str) -> String {
        let args: Vec<String> = (0..count).map(|_| format!("{ty} {}", self.value(ty))).collect();
        format!("call {result} @llvm.{name}({}{rest})", args.join(", "))
    }

    fn int_intrinsic(&mut self) {
        let ty = self.int_type();
        let (names, count, rest): (&[&str], usize, &str) = match self.dice.below(7) {
            0 | 1 => (&["smin", "smax", "umin", "umax"], 2, ""),
            2 => (&["uadd.sat", "usub.sat", "sadd.sat", "ssub.sat"], 2, ""),
            3 => (&["abs", "ctlz", "cttz"], 1, ", i1 false"),
            4 => (&["ctpop", "bitreverse", "bswap"][..2 + usize::from(ty.bits.is_multiple_of(16))], 1, ""),
            5 => (&["fshl", "fshr"], 3, ""),
            _ => return self.with_overflow(ty),
        };
        let name = self.dice.pick(names);
        let call = self.call_intrinsic(&ty.to_string(), name, ty, count, rest);
        self.define(ty, call);
    }

    fn with_overflow(&mut self, ty: Ty) {
        let op = self.dice.pick(&["uadd", "sadd", "usub", "ssub", "umul", "smul"]);
        let pair = format!("{{ {ty}, {} }}", ty.condition());
        let call = self.call_intrinsic(&pair, &format!("{op}.with.overflow"), ty, 2, "");
        let both = self.temporary(call);
        self.define(ty, format!("extractvalue {pair} {both}, 0"));
        self.define(ty.condition(), format!("extractvalue {pair} {both}, 1"));
    }

    /// Compares two values of one type, and returns them after the result.
    fn compare(&mut self, ty: Ty) -> [String; 3] {
        let (a, b) = (self.variable(ty), self.value(ty));
        let (op, predicate) = match ty.is_float() {
            true => ("fcmp", self.dice.pick(FloatPredicate::ALL).keyword()),
            false => ("icmp", self.dice.pick(IntPredicate::ALL).keyword()),
        };
        [self.define(ty.condition(), format!("{op} {predicate} {ty} {a}, {b}")), a, b]
    }

    /// A truth value on which the lanes of a wave often disagree, unless it should be uniform.
    pub(super) fn condition(&mut self) -> String {
        match self.dice.below(4) {
            0 => self.variable(BOOL),
            1 => {
                let ty = self.any_type().scalar();
                let [result, ..] = self.compare(ty);
                result
            }
            _ => {
                let (word, mask) = (self.variable(WORD), self.dice.pick(&[1, 2, 3, 5, 16, 32]));
                let bits = self.temporary(format!("and i32 {word}, {mask}"));
                let predicate = self.dice.pick(&["ne", "eq"]);
                self.define(BOOL, format!("icmp {predicate} i32 {bits}, 0"))
            }
        }
    }

    /// A `select`, at times between the two values that it compares.
    fn choice(&mut self) {
        let ty = self.any_type();
        let (shape, [condition, a, b]) = match self.dice.one_in(3) {
            true => (ty.condition(), self.compare(ty)),
            false => (BOOL, [self.condition(), self.value(ty), self.value(ty)]),
        };
        self.define(ty, format!("select {shape} {condition}, {ty} {a}, {ty} {b}"));
    }

    fn cast(&mut self) {
        let from = self.any_type();
        let (name, to) = (self.variable(from), self.any_type().times(from.lanes));
        self.convert(name, from, to);
    }

    fn vector(&mut self) {
        let ty = self.any_type().times(self.dice.pick(&[2, 4, 3, 8]));
        let (vector, element) = (self.variable(ty), ty.scalar());
        let (result, text) = match self.dice.below(5) {
            0 => (element, format!("extractelement {ty} {vector}, i32 {}", self.below(WORD, ty.lanes))),
            1 => {
                let (new, index) = (self.value(element), self.below(WORD, ty.lanes));
                (ty, format!("insertelement {ty} {vector}, {element} {new}, i32 {index}"))
            }
            2 if !ty.is_float() => {
                let op = self.dice.pick(&["add", "xor", "smax", "umin", "and", "mul"]);
                (element, format!("call {element} @llvm.vector.reduce.{op}({ty} {vector})"))
            }
            3 if !ty.is_float() && ty.bits * ty.lanes <= 128 => {
                let whole = Ty::int(ty.bits * ty.lanes);
                (whole, format!("bitcast {ty} {vector} to {whole}"))
            }
            _ => {
                let (other, result) = (self.value(ty), element.times(self.dice.pick(&[2, 4])));
                let mask: Vec<String> = (0..result.lanes)
                    .map(|_| format!("i32 {}", self.dice.below(2 * ty.lanes as usize)))
                    .collect();
                let mask = format!("{} <{}>", WORD.times(result.lanes), mask.join(", "));
                (result, format!("shufflevector {ty} {vector}, {ty} {other}, {mask}"))
            }
        };
        self.define(result, text);
    }

    /// Only operations whose result IR fixes to the last bit.
    fn float(&mut self) {
        if !self.profile.floats {
            return self.binary();
        }
        let ty = self.dice.pick(FLOATS);
        let (names, count): (&[&str], usize) = match self.dice.below(8) {
            0 => (&["fabs", "sqrt", "floor", "ceil", "trunc", "rint", "round"], 1),
            1 => (&["minimum", "maximum", "minimumnum", "maximumnum"], 2),
            // A fused `bfloat` operation goes through `float`, and so rounds twice.
            2 if ty.format != Some("bfloat") => (&["fma"], 3),
            3 => {
                let (a, sign) = (self.value(ty), self.variable(ty));
                let sign = self.without_nan(sign, ty);
                let copied = self.temporary(format!("call {ty} @llvm.copysign({ty} {a}, {ty} {sign})"));
                self.define(ty, format!("fneg {ty} {copied}"));
                return;
            }
            _ => {
                let op = self.dice.pick(&["fadd", "fmul", "fsub", "fmul", "fadd", "fdiv"]);
                let (a, b) = (self.value(ty), self.value(ty));
                self.define(ty, format!("{op} {ty} {a}, {b}"));
                return;
            }
        };
        let name = self.dice.pick(names);
        let call = self.call_intrinsic(&ty.to_string(), name, ty, count, "");
        self.define(ty, call);
    }
}
