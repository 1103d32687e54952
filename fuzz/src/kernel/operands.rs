//! Finding or making an operand of a given type.
//!
//! The bits of a NaN are open in IR, so they never become an integer, and an integer never becomes a NaN
//! that could be signalling.

use super::Generator;
use super::types::{BOOL, FLOATS, INTEGERS, Ty};

/// A value that dominates the current place.
#[derive(Clone)]
pub(super) struct Value {
    pub ty: Ty,
    pub name: String,
    /// Whether it was computed from uniform values only. Control flow may still make it divergent.
    pub is_uniform: bool,
}

impl Generator<'_> {
    pub(super) fn emit(&mut self, instruction: impl AsRef<str>) {
        self.body += &format!("  {}\n", instruction.as_ref());
    }

    /// Adds an instruction whose result only the caller uses.
    pub(super) fn temporary(&mut self, instruction: impl AsRef<str>) -> String {
        self.last_name += 1;
        self.emit(format!("%v{} = {}", self.last_name, instruction.as_ref()));
        format!("%v{}", self.last_name)
    }

    /// Adds an instruction whose result any later one may use.
    pub(super) fn define(&mut self, ty: Ty, instruction: impl AsRef<str>) -> String {
        let name = self.temporary(instruction);
        self.values.push(Value { ty, name: name.clone(), is_uniform: self.wants_uniform });
        name
    }

    pub(super) fn int_type(&mut self) -> Ty {
        self.dice.pick(INTEGERS)
    }

    pub(super) fn any_type(&mut self) -> Ty {
        if self.profile.floats && self.dice.one_in(4) { self.dice.pick(FLOATS) } else { self.int_type() }
    }

    /// One of the values that `fits` allows, most often a recent one.
    pub(super) fn existing(&mut self, fits: impl Fn(Ty) -> bool) -> Option<Value> {
        let found: Vec<&Value> = self
            .values
            .iter()
            .rev()
            .filter(|it| fits(it.ty) && (it.is_uniform || !self.wants_uniform))
            .collect();
        let reach = if self.dice.one_in(2) { found.len() } else { found.len().min(3) };
        found.get(self.dice.below(reach)).copied().cloned()
    }

    pub(super) fn value(&mut self, ty: Ty) -> String {
        if self.dice.one_in(if ty == BOOL { 16 } else { 5 }) {
            return self.constant(ty);
        }
        self.variable(ty)
    }

    /// A value that is no constant.
    pub(super) fn variable(&mut self, ty: Ty) -> String {
        if let Some(value) = self.existing(|it| it == ty).filter(|_| !self.dice.one_in(6)) {
            return value.name;
        }
        if ty.lanes > 1 {
            let built = (0..ty.lanes - 1).fold("poison".to_owned(), |vector, lane| {
                let element = self.value(ty.scalar());
                self.temporary(format!("insertelement {ty} {vector}, {} {element}, i32 {lane}", ty.scalar()))
            });
            let (element, last) = (self.variable(ty.scalar()), ty.lanes - 1);
            return self
                .define(ty, format!("insertelement {ty} {built}, {} {element}, i32 {last}", ty.scalar()));
        }
        let source = self.existing(|_| true).expect("every function starts with a uniform value");
        let (mut name, from) = (source.name, source.ty);
        if from.lanes > 1 {
            let lane = self.dice.below(from.lanes as usize);
            name = self.define(from.scalar(), format!("extractelement {from} {name}, i32 {lane}"));
        }
        self.convert(name, from.scalar(), ty)
    }

    pub(super) fn constant(&mut self, ty: Ty) -> String {
        if ty.lanes > 1 && self.dice.one_in(2) {
            let lanes: Vec<String> =
                (0..ty.lanes).map(|_| format!("{} {}", ty.scalar(), self.constant(ty.scalar()))).collect();
            return format!("<{}>", lanes.join(", "));
        }
        if ty.is_float() {
            let numbers =
                ["1.0", "0.0", "-0.0", "0.5", "-4.0", "2.0", "3.0", "-0.375", "96.0", "0x7FF0000000000000"];
            return ty.splat(self.dice.pick(&numbers));
        }
        let bits = match self.dice.below(6) {
            0 | 1 => self.dice.below(82) as i128 - 17,
            2 => (1i128 << self.dice.below(ty.bits as usize)).wrapping_sub(self.dice.below(2) as i128),
            3 => -i128::from(self.dice.number()),
            _ => self.dice.number().into(),
        };
        ty.splat(bits << (128 - ty.bits) >> (128 - ty.bits))
    }

    /// Converts between any two types of one shape.
    pub(super) fn convert(&mut self, name: String, from: Ty, to: Ty) -> String {
        let op = match (from.is_float(), to.is_float()) {
            _ if from == to => return name,
            (false, false) if to.bits < from.bits => "trunc",
            (false, false) => self.dice.pick(&["zext", "sext"]),
            (true, true) if to.bits < from.bits => "fptrunc",
            (true, true) if to.bits > from.bits => "fpext",
            (true, false) if to.bits <= 64 && self.dice.one_in(2) => {
                let op = self.dice.pick(&["fptosi", "fptoui"]);
                return self.define(to, format!("call {to} @llvm.{op}.sat({from} {name})"));
            }
            (true, _) => {
                let bits = self.bits_of(name, from);
                return self.convert(bits, from.as_int(), to);
            }
            // Compilers round twice on the way from wide integers to the 16-bit formats.
            (false, true) if (from.bits <= 24 || to.bits > 16) && !self.dice.one_in(3) => {
                self.dice.pick(&["sitofp", "uitofp"])
            }
            (false, true) => {
                let bits = self.convert(name, from, to.as_int());
                let number = self.temporary(format!("bitcast {} {bits} to {to}", to.as_int()));
                return self.without_nan(number, to);
            }
        };
        self.define(to, format!("{op} {from} {name} to {to}"))
    }

    pub(super) fn without_nan(&mut self, name: String, ty: Ty) -> String {
        let is_nan = self.temporary(format!("fcmp uno {ty} {name}, {name}"));
        self.define(ty, format!("select {} {is_nan}, {ty} {}, {ty} {name}", ty.condition(), ty.splat("7.0")))
    }

    /// A value of type `ty.as_int()` that stands for this one.
    pub(super) fn bits_of(&mut self, name: String, ty: Ty) -> String {
        if !ty.is_float() {
            return name;
        }
        let number = self.without_nan(name, ty);
        self.define(ty.as_int(), format!("bitcast {ty} {number} to {}", ty.as_int()))
    }

    /// An integer from 0 to `bound - 1`.
    pub(super) fn below(&mut self, ty: Ty, bound: u32) -> String {
        if self.dice.one_in(3) {
            return ty.splat(self.dice.below(bound as usize));
        }
        let (name, mask) = (self.variable(ty), ty.splat((1 << bound.ilog2()) - 1));
        self.temporary(format!("and {ty} {name}, {mask}"))
    }
}
