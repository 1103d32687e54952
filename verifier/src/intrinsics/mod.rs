//! Calls of intrinsics: the signature from the table, and then the rules that only one intrinsic has.

mod amdgpu;
mod frames;
mod gc;
mod general;
mod numeric;
mod targets;
mod vectors;

use bcforge_ir::intrinsics::Intrinsic;
use bcforge_ir::{AttrKind, Constant, GlobalId, Md, MdOperand, Op, TypeId, Types};

use crate::calls::CallSite;
use crate::constants::stripped_global;
use crate::describe::quoted;
use crate::facts::Facts;
use crate::problem::{Check, Faults};
pub use amdgpu::is_amdgpu_unreachable;
pub use frames::count_escapes;

pub const STATEPOINT: &str = "llvm.experimental.gc.statepoint";

/// The intrinsics that may unwind, and so may be invoked; without `llvm.`.
const INVOKABLE: &[&str] = &[
    "coro.await.suspend.bool",
    "coro.await.suspend.handle",
    "coro.await.suspend.void",
    "coro.destroy",
    "coro.resume",
    "donothing",
    "experimental.gc.statepoint",
    "experimental.patchpoint",
    "experimental.patchpoint.void",
    "seh.scope.begin",
    "seh.scope.end",
    "seh.try.begin",
    "seh.try.end",
    "wasm.rethrow",
    "wasm.throw",
];

/// The personalities whose handlers are funclets.
const FUNCLET_PERSONALITIES: [&[u8]; 6] = [
    b"__C_specific_handler",
    b"__CxxFrameHandler3",
    b"__gxx_wasm_personality_v0",
    b"_except_handler3",
    b"_except_handler4",
    b"ProcessCLRException",
];

/// The rules of one intrinsic. They may count on the call matching its signature.
type Rule = fn(&CallSite<'_>) -> Check;

/// What is known of a function whose name starts with `llvm.`.
#[derive(Clone)]
pub struct Declaration {
    /// The name without suffixes; empty if LLVM 22 has no such intrinsic, or this is an old form of one.
    pub name: &'static str,
    signature: Check,
    rule: Option<Rule>,
}

impl Declaration {
    pub fn new(facts: &Facts<'_>, id: GlobalId) -> Self {
        let is_current = |intrinsic: &Intrinsic| {
            !targets::has_changed_type(intrinsic.name())
                || intrinsic.signature().match_type(facts.types, facts.module.globals[id].ty).is_ok()
        };
        let Some(intrinsic) = Intrinsic::of(facts.module, id).filter(is_current) else {
            return Self { name: "", signature: Ok(()), rule: None };
        };
        let short = &intrinsic.name()["llvm.".len()..];
        let families = [
            general::rule,
            numeric::rule,
            vectors::rule,
            frames::rule,
            gc::rule,
            amdgpu::rule,
            targets::rule,
        ];
        let rule = families.iter().find_map(|family| family(short));
        Self { name: intrinsic.name(), signature: check_signature(facts, id, intrinsic), rule }
    }

    /// Whether its calls need only match its signature.
    pub fn is_plain(&self) -> bool {
        self.rule.is_none() && !becomes_a_call(self.name)
    }
}

fn check_signature(facts: &Facts<'_>, id: GlobalId, intrinsic: Intrinsic) -> Check {
    let (signature, ty) = (intrinsic.signature(), facts.module.globals[id].ty);
    let overloads = match signature.match_type(facts.types, ty) {
        Ok(overloads) => overloads,
        Err(mismatch) => fail!(
            IntrinsicSignature,
            "{} is declared wrongly: {mismatch}; found {}, expected {signature}",
            facts.name(id),
            facts.ty(ty)
        ),
    };
    let expected = intrinsic.mangled_name(facts.ctx, &overloads);
    let suffix = facts.module.name_of(id).strip_prefix(&expected.bytes[..]);
    let fits = suffix.is_some_and(|suffix| suffix.is_empty() != expected.needs_number);
    ensure!(
        fits,
        IntrinsicSignature,
        "{} has type {}, so its name must be {}",
        facts.name(id),
        facts.ty(ty),
        quoted(&expected.bytes)
    );
    Ok(())
}

#[inline]
pub fn check(call: &CallSite<'_>, faults: &mut Faults) {
    let Some(declaration) = call.named.and_then(|id| call.site.facts.intrinsic(id)) else { return };
    if !faults.passes(check_call_type(call)) {
        return;
    }
    faults.add(check_invoke(call, declaration));
    if !declaration.name.is_empty() && faults.passes(declaration.signature.clone()) {
        let outcome = declaration.rule.map_or(Ok(()), |rule| rule(call));
        let outcome =
            outcome.and_then(|()| check_constants(call)).and_then(|()| check_funclet(call, declaration.name));
        faults.add(outcome.map_err(|problem| problem.about(declaration.name)));
    }
}

fn check_call_type(call: &CallSite<'_>) -> Check {
    ensure!(
        call.callee.is_some(),
        IntrinsicCallType,
        "an intrinsic must be called directly and with its own type; {}",
        call.both_types()
    );
    Ok(())
}

fn check_invoke(call: &CallSite<'_>, declaration: &Declaration) -> Check {
    if let (Op::Invoke(_), Some(callee)) = (call.site.op, call.callee) {
        let can_unwind =
            declaration.name.strip_prefix("llvm.").is_some_and(|short| INVOKABLE.contains(&short));
        ensure!(
            can_unwind,
            IntrinsicUse,
            "{} is not one of the intrinsics that can be invoked; use `call`",
            call.site.facts.name(callee)
        );
    }
    Ok(())
}

fn check_constants(call: &CallSite<'_>) -> Check {
    let is_tile = |id| call.site.facts.ctx.constants.ty(id) == TypeId::X86_AMX;
    let index = call.args.iter().position(|argument| argument.as_const().is_some_and(is_tile));
    index.map_or(Ok(()), |index| call.require(index, false, "a computed `x86_amx` value, not a constant"))
}

/// Whether an intrinsic stands for a call into the Objective-C runtime.
pub fn becomes_a_call(name: &str) -> bool {
    let is_marker =
        |rest: &str| ["arc.annotation.", "clang.arc.", "claim"].iter().any(|prefix| rest.starts_with(prefix));
    name.strip_prefix("llvm.objc.").is_some_and(|rest| !is_marker(rest))
}

/// A real call inside a funclet must say which, or it is taken for unreachable.
fn check_funclet(call: &CallSite<'_>, name: &str) -> Check {
    let (facts, func) = (call.site.facts, call.site.func);
    if becomes_a_call(name) && call.bundle(b"funclet").is_none() {
        let personality = func.header.personality.and_then(|personality| stripped_global(facts, personality));
        let has_funclets =
            personality.is_some_and(|id| FUNCLET_PERSONALITIES.contains(&facts.module.name_of(id)));
        ensure!(
            !has_funclets || !func.is_in_funclet(call.site.block),
            IntrinsicContext,
            "inside a funclet, the call needs a \"funclet\" bundle"
        );
    }
    Ok(())
}

/// What the rules of intrinsics ask of a call.
impl<'a> CallSite<'a> {
    fn types(&self) -> &'a Types {
        self.site.types
    }

    fn arg_type(&self, index: usize) -> TypeId {
        self.site.type_of(self.args[index])
    }

    fn constant(&self, index: usize) -> Option<&'a Constant> {
        Some(&self.site.facts.ctx.constants[self.args[index].as_const()?])
    }

    /// The zero-extended value of an argument that must be an integer constant.
    fn number(&self, index: usize) -> Check<u64> {
        let value = self.args[index].as_const().and_then(|id| self.site.facts.ctx.constants.as_u64(id));
        self.require(index, value.is_some(), "an integer constant")?;
        Ok(value.unwrap_or_default())
    }

    /// The sign-extended value of an argument that must be an integer constant.
    fn signed(&self, index: usize) -> Check<i64> {
        self.number(index)?;
        Ok(self.args[index].as_const().and_then(|id| self.site.facts.ctx.as_i64(id)).unwrap_or(i64::MAX))
    }

    /// The metadata that an argument wraps, unless that is local to the function.
    fn metadata(&self, index: usize) -> Option<Md> {
        match self.site.func.body.md_operand(self.args[index].as_metadata()?) {
            MdOperand::Md(md) => Some(*md),
            _ => None,
        }
    }

    /// An argument must be what `holds` says, which `expected` puts in words.
    fn require(&self, index: usize, holds: bool, expected: impl std::fmt::Display) -> Check {
        ensure!(
            holds,
            IntrinsicArgument,
            "argument {index} is {}, but must be {expected}",
            self.site.func.value(self.args[index])
        );
        Ok(())
    }

    fn require_at_most(&self, index: usize, most: u64) -> Check {
        self.require(index, self.number(index)? <= most, format_args!("from 0 to {most}"))
    }

    /// An argument must be a metadata string among `words`.
    fn require_word(&self, index: usize, words: &[&str]) -> Check {
        let text = self.metadata(index).and_then(|md| self.site.facts.ctx.md_str(md));
        self.require(
            index,
            words.iter().any(|word| Some(word.as_bytes()) == text),
            format_args!("one of {words:?}"),
        )
    }

    /// The overloads must be as `holds` says.
    fn require_types(&self, holds: bool, rule: impl std::fmt::Display) -> Check {
        ensure!(
            holds,
            IntrinsicType,
            "{rule}, but the call has type {}",
            self.site.facts.ty(self.details.ty)
        );
        Ok(())
    }

    /// An argument and the result must both be scalars, or vectors of one length.
    fn require_same_lanes(&self, index: usize) -> Check {
        let fits = self.types().vector_shape(self.arg_type(index)) == self.types().vector_shape(self.site.ty);
        self.require_types(
            fits,
            format_args!("argument {index} and the result must have the same number of lanes"),
        )
    }

    fn require_element_type(&self, index: usize) -> Check {
        let fits = self.all_attributes(index).iter().any(|set| set.has(AttrKind::ElementType));
        ensure!(fits, IntrinsicArgument, "argument {index} needs the attribute `elementtype`");
        Ok(())
    }
}
