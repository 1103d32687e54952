//! The instructions that do not end a block.

use bcforge_ir::intrinsics::Intrinsic;
use bcforge_ir::{AttrKind, BinaryOp, CastOp, Flags, FloatPredicate, IntPredicate, Op, RmwOp, TypeId};

use super::Generator;

/// Intrinsics of one overload with no rules beyond their signature: for integers, and for floats.
const PLAIN_INTRINSICS: [&[&str]; 2] = [
    &["llvm.smax", "llvm.ctpop", "llvm.fshl", "llvm.uadd.with.overflow"],
    &["llvm.fma", "llvm.sqrt", "llvm.minimumnum"],
];

impl Generator<'_> {
    /// A value that dominates the current place, or a constant.
    pub(super) fn value(&mut self, ty: TypeId) -> String {
        let known: Vec<&String> =
            self.body.values.iter().filter(|value| value.0 == ty).map(|value| &value.1).collect();
        if known.is_empty() || self.dice.one_in(4) {
            self.constant(ty, 1)
        } else {
            self.dice.pick(&known).clone()
        }
    }

    pub(super) fn typed_value(&mut self, ty: TypeId) -> String {
        format!("{} {}", self.show(ty), self.value(ty))
    }

    fn operands(&mut self, types: &[TypeId]) -> String {
        types.iter().map(|&ty| self.typed_value(ty)).collect::<Vec<String>>().join(", ")
    }

    fn flags(&mut self, op: Op) -> String {
        let allowed = Flags::KEYWORDS.iter().filter(|(flag, _)| op.allowed_flags().contains(*flag));
        allowed.filter(|_| self.dice.one_in(3)).map(|(_, keyword)| format!(" {keyword}")).collect()
    }

    fn number_type(&mut self, is_float: bool) -> TypeId {
        let element = if is_float { self.float_type() } else { self.int_type() };
        self.perhaps_vector(element)
    }

    pub(super) fn instruction(&mut self) {
        let kinds: [fn(&mut Self); 9] = [
            Self::arithmetic,
            Self::comparison,
            Self::cast,
            Self::vector_operation,
            Self::aggregate_operation,
            Self::memory,
            Self::atomic,
            Self::call,
            Self::intrinsic_call,
        ];
        self.dice.pick(&kinds)(self);
    }

    fn arithmetic(&mut self) {
        let op = self.dice.pick(BinaryOp::ALL);
        let ty = self.number_type(op.is_float());
        let (flags, left) = (self.flags(Op::Binary(op)), self.typed_value(ty));
        let text = if op.is_float() && self.dice.one_in(5) {
            format!("fneg{flags} {left}")
        } else {
            format!("{}{flags} {left}, {}", op.keyword(), self.value(ty))
        };
        self.define(ty, text);
    }

    fn comparison(&mut self) {
        let (op, predicate) = if self.dice.one_in(2) {
            (Op::FCmp(FloatPredicate::True), self.dice.pick(FloatPredicate::ALL).keyword())
        } else {
            (Op::ICmp(IntPredicate::Eq), self.dice.pick(IntPredicate::ALL).keyword())
        };
        let ty = self.number_type(matches!(op, Op::FCmp(_)));
        let condition = self.ctx.types.shaped_like(ty, TypeId::I1);
        let text = format!(
            "{}{} {predicate} {}, {}",
            op.keyword(),
            self.flags(op),
            self.typed_value(ty),
            self.value(ty)
        );
        self.define(condition, text);
        let flags = if self.ctx.types.is_float_like(ty) { self.flags(Op::Select) } else { String::new() };
        let operands = self.operands(&[condition, ty, ty]);
        self.define(ty, format!("select{flags} {operands}"));
    }

    fn cast(&mut self) {
        let (element, target) = (self.scalar_type(), self.scalar_type());
        let from = self.perhaps_vector(element);
        let to = self.ctx.types.shaped_like(from, target);
        // The result of `ptrtoaddr` must be as wide as an address.
        let is_valid = |op: &CastOp| {
            self.ctx.types.is_valid_cast(*op, from, to)
                && (*op != CastOp::PtrToAddr || (element, target) == (TypeId::PTR, TypeId::I64))
        };
        let casts: Vec<CastOp> = CastOp::ALL.iter().copied().filter(is_valid).collect();
        if !casts.is_empty() {
            let op = self.dice.pick(&casts);
            let text = format!(
                "{}{} {} to {}",
                op.keyword(),
                self.flags(Op::Cast(op)),
                self.typed_value(from),
                self.show(to)
            );
            self.define(to, text);
        }
    }

    fn vector_operation(&mut self) {
        let (element, index) = (self.scalar_type(), self.int_type());
        let vector = self.vector_of(element, false);
        let (ty, text) = match self.dice.below(3) {
            0 => (element, format!("extractelement {}", self.operands(&[vector, index]))),
            1 => (vector, format!("insertelement {}", self.operands(&[vector, element, index]))),
            _ => {
                let count = 1 + self.dice.below(5);
                let mask =
                    self.list(count, |this| this.dice.pick(&["i32 0", "i32 1", "i32 poison"]).to_owned());
                let text =
                    format!("shufflevector {}, <{count} x i32> <{mask}>", self.operands(&[vector, vector]));
                (self.ctx.types.vector(element, count as u32), text)
            }
        };
        self.define(ty, text);
    }

    fn aggregate_operation(&mut self) {
        let (member, index) = (self.sized_type(1), self.int_type());
        let array = self.ctx.types.array(member, 2);
        let whole = self.ctx.types.structure(&[TypeId::I8, array], false);
        let (ty, text) = match self.dice.below(3) {
            0 => (member, format!("extractvalue {}, 1, 0", self.typed_value(whole))),
            1 => (whole, format!("insertvalue {}, 1, 1", self.operands(&[whole, member]))),
            _ => {
                let (pointer, flags) = (self.pointer_type(), self.flags(Op::Gep(whole)));
                let (start, last) = (self.operands(&[pointer, index]), self.perhaps_vector(index));
                let text = format!(
                    "getelementptr{flags} {}, {start}, i32 1, {}",
                    self.show(whole),
                    self.typed_value(last)
                );
                (self.ctx.types.shaped_like(last, pointer), text)
            }
        };
        self.define(ty, text);
    }

    fn memory(&mut self) {
        let (ty, pointer, volatile) = (self.sized_type(2), self.pointer_type(), self.dice.maybe("volatile"));
        let align = if self.dice.one_in(4) {
            String::new()
        } else {
            format!(", align {}", 1u64 << self.dice.below(33))
        };
        let (name, address) = (self.show(ty), self.typed_value(pointer));
        let (result, text) = match self.dice.below(7) {
            0 | 1 => (ty, format!("load {volatile} {name}, {address}{align}")),
            2 | 3 => (TypeId::VOID, format!("store {volatile} {}, {address}{align}", self.typed_value(ty))),
            4 => (ty, format!("va_arg {address}, {name}")),
            _ => {
                let (count, space) = (self.int_type(), self.ctx.types.address_space(pointer).unwrap_or(0));
                (pointer, format!("alloca {name}, {}{align}, addrspace({space})", self.typed_value(count)))
            }
        };
        self.define(result, text);
    }

    fn atomic(&mut self) {
        let op = self.dice.pick(RmwOp::ALL);
        let integer = self.dice.pick(&[TypeId::I8, TypeId::I32, TypeId::I128]);
        let (address, value, volatile) =
            (self.typed_value(TypeId::PTR), self.typed_value(integer), self.dice.maybe("volatile"));
        let scope = self.dice.pick(&[
            "",
            "syncscope(\"singlethread\")",
            "syncscope(\"agent\")",
            "syncscope(\"a\\0Ab\")",
        ]);
        let [strong, reading] = [["acq_rel", "release", "seq_cst"], ["monotonic", "acquire", "seq_cst"]]
            .map(|all| self.dice.pick(&all));
        let (ty, text) = match self.dice.below(6) {
            0 => (TypeId::VOID, format!("fence {scope} {strong}")),
            1 => (
                integer,
                format!(
                    "load atomic {volatile} {}, {address} {scope} {reading}, align 16",
                    self.show(integer)
                ),
            ),
            2 => (
                TypeId::VOID,
                format!("store atomic {volatile} {value}, {address} {scope} unordered, align 16"),
            ),
            3 => {
                let text = format!(
                    "cmpxchg {} {volatile} {address}, {value}, {value} {scope} {strong} {reading}",
                    self.dice.maybe("weak")
                );
                (self.ctx.types.structure(&[integer, TypeId::I1], false), text)
            }
            _ => {
                let ty = if op.is_float() { TypeId::DOUBLE } else { integer };
                (
                    ty,
                    format!(
                        "atomicrmw {volatile} {} {address}, {} {scope} {strong}",
                        op.keyword(),
                        self.typed_value(ty)
                    ),
                )
            }
        };
        self.define(ty, text);
    }

    fn call(&mut self) {
        let (ty, name) = self.dice.pick(&self.functions);
        let Some(mut signature) = self.ctx.types.as_function(ty).cloned() else { return };
        let callee = if self.dice.one_in(4) { self.value(TypeId::PTR) } else { name };
        signature.params.extend(signature.variadic.then(|| self.scalar_type()));
        let argument = |&ty: &TypeId| {
            format!(
                "{} {} {}",
                self.show(ty),
                self.value_attributes(ty, AttrKind::fits_param),
                self.value(ty)
            )
        };
        let arguments = signature.params.iter().map(argument).collect::<Vec<String>>().join(", ");
        let flags =
            if self.ctx.types.is_float_like(signature.result) { self.flags(Op::Phi) } else { String::new() };
        let bundles = if self.dice.one_in(4) {
            format!("[ \"deopt\"({}), \"own\"() ]", self.typed_value(TypeId::I32))
        } else {
            String::new()
        };
        let (tail, result) = (
            self.dice.pick(&["", "tail", "notail"]),
            self.value_attributes(signature.result, AttrKind::fits_result),
        );
        let attributes = self.function_attributes();
        self.define(
            signature.result,
            format!(
                "{tail} call{flags} {result} {} {callee}({arguments}) {attributes} {bundles}",
                self.show(ty)
            ),
        );
    }

    fn intrinsic_call(&mut self) {
        let is_float = self.dice.one_in(2);
        let (name, overload) =
            (self.dice.pick(PLAIN_INTRINSICS[usize::from(is_float)]), self.number_type(is_float));
        let declared = Intrinsic::named(name).and_then(|intrinsic| self.declare(intrinsic, &[overload]));
        if let Some((signature, name)) =
            declared.and_then(|(ty, name)| Some((self.ctx.types.as_function(ty)?.clone(), name)))
        {
            let arguments = self.operands(&signature.params);
            self.define(
                signature.result,
                format!("call {} {name}({arguments})", self.show(signature.result)),
            );
        }
    }
}
