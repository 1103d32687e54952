//! The attribute list of a function or a call: which attributes stand where, and how often.

mod function;
mod operand;
mod strings;
mod vector_variant;

use std::fmt;

use bcforge_ir::{
    AttrKind, AttrListId, AttrSet, FunctionType, MemoryEffects, MemoryLocation, ModRef, TypeId,
};

use crate::facts::Facts;
use crate::problem::{Check, Faults};
pub use strings::BOOLEAN_KEYS;

/// What a list of attributes describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callee {
    Ordinary,
    Intrinsic,
    InlineAsm,
}

/// Where a set of attributes stands. It displays with the type that the attributes sit on.
#[derive(Clone, Copy)]
pub enum Position<'a> {
    Function,
    Result(Operand<'a>),
    Param(usize, Operand<'a>),
    /// An argument of a call past the fixed parameters.
    Variadic(usize, Operand<'a>),
}

/// The type of a result or parameter, with what it takes to print it.
#[derive(Clone, Copy)]
pub struct Operand<'a>(&'a Facts<'a>, TypeId);

impl fmt::Display for Position<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let of_type = |Operand(facts, ty)| format!("of type {}", facts.ty(ty));
        match *self {
            Self::Function => write!(f, "the function"),
            Self::Result(operand) => write!(f, "the result {}", of_type(operand)),
            Self::Param(index, operand) => write!(f, "parameter {index} {}", of_type(operand)),
            Self::Variadic(index, operand) => write!(f, "variadic argument {index} {}", of_type(operand)),
        }
    }
}

/// The attributes that at most one parameter may have.
const UNIQUE: [AttrKind; 6] = [
    AttrKind::Nest,
    AttrKind::Returned,
    AttrKind::StructRet,
    AttrKind::SwiftSelf,
    AttrKind::SwiftAsync,
    AttrKind::SwiftError,
];

/// Checks all of a list that depends only on the function type `ty`.
#[inline]
pub fn check_list(facts: &Facts<'_>, list: AttrListId, ty: TypeId, callee: Callee, faults: &mut Faults) {
    if list == AttrListId::EMPTY {
        return;
    }
    facts.passed_lists.once(list.as_u32(), ty.as_u32() << 2 | callee as u32, faults, |faults| {
        if let Some(signature) = facts.types.as_function(ty) {
            List { facts, list, ty, signature, callee }.check(faults);
        }
    });
}

/// Checks the attributes of a call's arguments past the fixed parameters, whose types are `extra`.
pub fn check_variadic(
    facts: &Facts<'_>,
    list: AttrListId,
    ty: TypeId,
    extra: &[TypeId],
    may_have_sret: bool,
    faults: &mut Faults,
) {
    let Some(signature) = facts.types.as_function(ty) else { return };
    let list = List { facts, list, ty, signature, callee: Callee::Ordinary };
    let count = signature.params.len() + extra.len();
    for (index, &ty) in (signature.params.len()..).zip(extra) {
        let (set, position) = (list.param(index), Position::Variadic(index, Operand(facts, ty)));
        operand::check(facts, set, position, ty, faults);
        faults.add(list.check_result_and_order(set, position, ty, index + 1 == count));
        faults.add(check_variadic_sret(set, position, may_have_sret));
    }
    for kind in [AttrKind::Nest, AttrKind::Returned] {
        faults.add(list.check_unique(kind, count));
    }
}

fn check_variadic_sret(set: &AttrSet, position: Position<'_>, is_allowed: bool) -> Check {
    ensure!(
        is_allowed || !set.has(AttrKind::StructRet),
        AttributePosition,
        "`sret` is on {position}, but needs a fixed parameter"
    );
    Ok(())
}

/// A list may not reach past the parameters, or past the arguments of a call.
#[inline]
pub fn check_length(facts: &Facts<'_>, list: AttrListId, count: usize) -> Check {
    let length = facts.attributes[list].params.len();
    ensure!(
        length <= count,
        AttributePosition,
        "parameter {} has attributes, but there are only {count} parameters",
        length - 1
    );
    Ok(())
}

struct List<'a> {
    facts: &'a Facts<'a>,
    list: AttrListId,
    ty: TypeId,
    signature: &'a FunctionType,
    callee: Callee,
}

impl<'a> List<'a> {
    fn param(&self, index: usize) -> &'a AttrSet {
        self.facts.attributes.of_param(self.list, index)
    }

    fn check(&self, faults: &mut Faults) {
        let Self { facts, list, signature, .. } = *self;
        let result = Position::Result(Operand(facts, signature.result));
        operand::check(facts, facts.attributes.of_result(list), result, signature.result, faults);
        for (index, &ty) in signature.params.iter().enumerate().take(facts.attributes[list].params.len()) {
            let (set, position) = (self.param(index), Position::Param(index, Operand(facts, ty)));
            operand::check(facts, set, position, ty, faults);
            faults.add(self.check_callee(set, position));
            faults.add(self.check_result_and_order(set, position, ty, index + 1 == signature.params.len()));
            faults.add(self.check_writable(set, position));
        }
        for kind in UNIQUE {
            faults.add(
                self.check_unique(kind, signature.params.len().min(facts.attributes[list].params.len())),
            );
        }
        let id = facts.attributes[list].function;
        let set = &facts.attributes[id];
        facts
            .passed_function_sets
            .once(id.as_u32(), 0, faults, |faults| function::check_alone(facts, set, faults));
        function::check_against_type(facts, set, self.ty, self.signature, faults);
    }

    fn check_callee(&self, set: &AttrSet, position: Position<'_>) -> Check {
        let immediate_fits = self.callee == Callee::Intrinsic || !set.has(AttrKind::ImmArg);
        ensure!(immediate_fits, AttributePosition, "`immarg` is on {position}, but is only for intrinsics");
        let element_type_fits = self.callee != Callee::Ordinary || !set.has(AttrKind::ElementType);
        ensure!(
            element_type_fits,
            AttributePosition,
            "`elementtype` is on {position}, but is only for calls of intrinsics and inline assembly"
        );
        Ok(())
    }

    fn check_result_and_order(
        &self,
        set: &AttrSet,
        position: Position<'_>,
        ty: TypeId,
        is_last: bool,
    ) -> Check {
        let (facts, result) = (self.facts, self.signature.result);
        if set.has(AttrKind::Returned) {
            let fits = is_lossless(facts, ty, result);
            ensure!(
                fits,
                AttributeType,
                "`returned` is on {position}, but the result is {}",
                facts.ty(result)
            );
        }
        ensure!(
            is_last || !set.has(AttrKind::InAlloca),
            AttributePosition,
            "`inalloca` is on {position}, but must be on the last"
        );
        let is_late = matches!(position, Position::Param(2.., _));
        ensure!(
            !is_late || !set.has(AttrKind::StructRet),
            AttributePosition,
            "`sret` is on {position}, but must be on parameter 0 or 1"
        );
        Ok(())
    }

    fn check_writable(&self, set: &AttrSet, position: Position<'_>) -> Check {
        let memory = self.facts.attributes.of_function(self.list).int(AttrKind::Memory);
        let access =
            memory.map_or(ModRef::ReadWrite, |memory| MemoryEffects(memory).at(MemoryLocation::Argument));
        let fits = matches!(access, ModRef::Write | ModRef::ReadWrite) || !set.has(AttrKind::Writable);
        ensure!(
            fits,
            AttributeConflict,
            "`writable` is on {position}, but `memory(...)` does not let arguments be written"
        );
        Ok(())
    }

    fn check_unique(&self, kind: AttrKind, count: usize) -> Check {
        let mut holders = (0..count).filter(|&index| self.param(index).has(kind));
        if let (Some(first), Some(second)) = (holders.next(), holders.next()) {
            fail!(
                AttributeRepeated,
                "`{}` is on parameters {first} and {second}, but only one may have it",
                kind.keyword()
            );
        }
        Ok(())
    }
}

/// Whether a value of one type can stand for one of the other without any change of bits.
fn is_lossless(facts: &Facts<'_>, from: TypeId, to: TypeId) -> bool {
    let types = facts.types;
    // `x86_amx` counts as a vector of its size.
    let shape = |ty| {
        let is_scalable =
            types.vector_shape(ty).map(|(_, scalable)| scalable).or((ty == TypeId::X86_AMX).then_some(false));
        is_scalable.map(|scalable| (scalable, types.primitive_bits(ty)))
    };
    from == to || (shape(from).is_some() && shape(from) == shape(to))
}

/// Reports each pair of kinds that the set has both of.
fn check_conflicts(
    set: &AttrSet,
    pairs: &[(AttrKind, AttrKind)],
    position: Position<'_>,
    faults: &mut Faults,
) {
    for &(first, second) in pairs {
        faults.add(check_exclusive(
            [first, second].into_iter().filter(|&kind| set.has(kind)).map(AttrKind::keyword),
            position,
        ));
    }
}

/// At most one of a group of attributes may be present.
fn check_exclusive<'a>(mut present: impl Iterator<Item = &'a str>, position: Position<'_>) -> Check {
    if let (Some(first), Some(second)) = (present.next(), present.next()) {
        fail!(AttributeConflict, "`{first}` and `{second}` are both on {position}, but exclude each other");
    }
    Ok(())
}

fn check_position(kind: AttrKind, position: Position<'_>) -> Check {
    let places = [
        (kind.fits_function(), "functions"),
        (kind.fits_result(), "results"),
        (kind.fits_param(), "parameters"),
    ];
    let fits = match position {
        Position::Function => kind.fits_function(),
        Position::Result(_) => kind.fits_result(),
        Position::Param(..) | Position::Variadic(..) => kind.fits_param(),
    };
    let allowed =
        || places.iter().filter(|(fits, _)| *fits).map(|&(_, place)| place).collect::<Vec<_>>().join(" and ");
    ensure!(fits, AttributePosition, "`{}` is on {position}, but is only for {}", kind.keyword(), allowed());
    Ok(())
}
