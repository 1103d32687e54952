//! Instructions that allocate, address or access memory.

use bcforge_ir::{Access, Op, Ordering, RmwOp, SyncScope, Type, TypeId};

use super::Site;
use crate::problem::Check;

/// AMDGPU's private memory.
const AMDGPU_STACK_SPACE: u32 = 5;

#[inline]
pub fn check(site: &Site<'_>) -> Check {
    match site.op {
        Op::Load(access) => check_access(site, access, site.ty, 0, Ordering::Release),
        Op::Store(access) => check_access(site, access, site.operand_type(0), 1, Ordering::Acquire),
        Op::Gep(source) => check_gep(site, source),
        Op::Alloca { ty, swift_error, .. } => check_alloca(site, ty, swift_error),
        Op::AtomicRmw(op, access) => check_read_modify_write(site, op, access),
        Op::CmpXchg { access, failure, .. } => check_compare_exchange(site, access, failure),
        Op::Fence(ordering, _) => check_ordering("a `fence`", ordering, ordering >= Ordering::Acquire),
        _ => Ok(()),
    }
}

fn check_ordering(subject: &str, ordering: Ordering, is_allowed: bool) -> Check {
    ensure!(is_allowed || ordering != Ordering::NotAtomic, Atomic, "{subject} needs an ordering");
    ensure!(is_allowed, Atomic, "{subject} cannot be `{}`", ordering.keyword());
    Ok(())
}

/// A load or store of `ty`, which cannot have the ordering `opposite`.
#[inline]
fn check_access(site: &Site<'_>, access: Access, ty: TypeId, pointer: usize, opposite: Ordering) -> Check {
    let (facts, types) = (site.facts, site.types);
    site.expect_pointer(pointer)?;
    ensure!(
        !facts.of_type(ty).is_unsized,
        OperandType,
        "`{}` needs a type with a size, which {} is not",
        site.op.keyword(),
        facts.ty(ty)
    );
    if access.ordering == Ordering::NotAtomic {
        ensure!(
            access.scope == SyncScope::SYSTEM,
            Atomic,
            "an access that is not atomic cannot have a `syncscope`"
        );
        return Ok(());
    }
    let is_allowed = access.ordering != opposite && access.ordering != Ordering::AcqRel;
    check_ordering(if pointer == 0 { "a `load`" } else { "a `store`" }, access.ordering, is_allowed)?;
    let fits = types.is_int_like(ty) || types.is_float_like(ty) || types.is_ptr_like(ty);
    check_atomic_type(site, ty, fits, "integers, pointers, floating-point numbers or vectors of them")
}

fn check_atomic_type(site: &Site<'_>, ty: TypeId, fits: bool, kinds: &str) -> Check {
    let facts = site.facts;
    let fits = fits && !facts.of_type(ty).is_scalable;
    ensure!(fits, Atomic, "this atomic `{}` works on {kinds}, not on {}", site.op.keyword(), facts.ty(ty));
    let bits = facts.module.data_layout.size_in_bits(site.types, ty);
    ensure!(
        bits >= 8 && bits.is_power_of_two(),
        Atomic,
        "an atomic access must be a power of two in bytes, but {} has {bits} bits",
        facts.ty(ty)
    );
    Ok(())
}

fn check_read_modify_write(site: &Site<'_>, op: RmwOp, access: Access) -> Check {
    site.expect_pointer(0)?;
    site.expect(1, site.ty)?;
    check_ordering("an `atomicrmw`", access.ordering, access.ordering >= Ordering::Monotonic)?;
    let ty = &site.types[site.ty];
    let (fits, kinds) = match op {
        RmwOp::Xchg => (
            matches!(ty, Type::Int(_) | Type::Float(_) | Type::Ptr(_)),
            "integers, pointers or floating-point numbers",
        ),
        _ if op.is_float() => {
            (site.types.is_float_like(site.ty), "floating-point numbers or fixed vectors of them")
        }
        _ => (matches!(ty, Type::Int(_)), "integers"),
    };
    check_atomic_type(site, site.ty, fits, kinds)
}

fn check_compare_exchange(site: &Site<'_>, access: Access, failure: Ordering) -> Check {
    let ty = site.operand_type(1);
    site.expect_pointer(0)?;
    site.expect(2, ty)?;
    let is_pair = site.types.as_struct(site.ty).is_some_and(|pair| pair.fields[..] == [ty, TypeId::I1]);
    site.expect_result(is_pair, "the old value and an `i1`")?;
    check_ordering("a `cmpxchg`", access.ordering, access.ordering >= Ordering::Monotonic)?;
    let only_loads = matches!(failure, Ordering::Monotonic | Ordering::Acquire | Ordering::SeqCst);
    check_ordering("a `cmpxchg` that fails", failure, only_loads)?;
    check_atomic_type(site, ty, matches!(site.types[ty], Type::Int(_) | Type::Ptr(_)), "integers or pointers")
}

fn check_alloca(site: &Site<'_>, ty: TypeId, is_swift_error: bool) -> Check {
    let (facts, types) = (site.facts, site.types);
    site.expect_kind(0, types.int_bits(site.operand_type(0)).is_some(), "an integer")?;
    let Some(space) = types.address_space(site.ty) else { return site.expect_result(false, "a pointer") };
    ensure!(!facts.of_type(ty).is_unsized, Alloca, "{} has no size to allocate", facts.ty(ty));
    ensure!(
        !facts.of_type(ty).is_not_for_stack,
        Alloca,
        "{} holds a target type that cannot be on the stack",
        facts.ty(ty)
    );
    ensure!(
        !facts.is_amdgpu || space == AMDGPU_STACK_SPACE,
        Alloca,
        "on AMDGPU the stack is in address space {AMDGPU_STACK_SPACE}, not {space}"
    );
    if is_swift_error {
        let count = site.operands[0].as_const().and_then(|count| facts.ctx.constants.as_u64(count));
        ensure!(
            types.address_space(ty).is_some() && count == Some(1),
            SwiftError,
            "a `swifterror` slot must hold exactly one pointer"
        );
    }
    Ok(())
}

fn check_gep(site: &Site<'_>, source: TypeId) -> Check {
    let (facts, types, base) = (site.facts, site.types, site.operand_type(0));
    site.expect_kind(0, types.is_ptr_like(base), "a pointer or a vector of them")?;
    let of_source = facts.of_type(source);
    let has_offsets = !(of_source.is_unsized || (of_source.is_scalable && types.as_struct(source).is_some()));
    ensure!(has_offsets, OperandType, "`getelementptr` cannot work out offsets in {}", facts.ty(source));

    let mut lanes = types.vector_shape(base);
    for index in 1..site.operands.len() {
        let ty = site.operand_type(index);
        site.expect_kind(index, types.is_int_like(ty), "an integer or a vector of them")?;
        if let Some(shape) = types.vector_shape(ty) {
            site.expect_kind(index, *lanes.get_or_insert(shape) == shape, "as long as the other vectors")?;
        }
    }
    let steps = site.operands.iter().skip(2).map(|&index| (site.type_of(index), index.as_const()));
    ensure!(
        facts.ctx.indexed_type(source, steps).is_some(),
        OperandType,
        "the indices do not lead to a part of {}",
        facts.ty(source)
    );
    site.expect_result(
        types.scalar(site.ty) == types.scalar(base) && types.vector_shape(site.ty) == lanes,
        "the base's pointer type, for each lane",
    )
}
