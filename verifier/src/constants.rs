//! Constants that may not be used: malformed expressions, and addresses that may not be taken.

use bcforge_ir::{CastOp, ConstId, Constant, GlobalId, TypeId};
use cranelift_entity::EntitySet;

use crate::facts::Facts;
use crate::globals::is_reserved_variable;
use crate::problem::Check;

/// The constants that have a flaw, or hold one that has. Operands come before their users.
pub fn find_flawed(facts: &Facts<'_>) -> EntitySet<ConstId> {
    let constants = &facts.ctx.constants;
    let mut flawed = EntitySet::new();
    for id in constants.ids() {
        if constants[id].operands().iter().any(|&operand| flawed.contains(operand))
            || check_own(facts, id).is_err()
        {
            flawed.insert(id);
        }
    }
    flawed
}

/// Checks a constant that is used as a value.
#[inline]
pub fn check_use(facts: &Facts<'_>, mut id: ConstId) -> Check {
    if !facts.flawed_constants.contains(id) {
        return Ok(());
    }
    let is_flawed = |operand: &&ConstId| facts.flawed_constants.contains(**operand);
    while let Some(&operand) = facts.ctx.constants[id].operands().iter().find(is_flawed) {
        id = operand;
    }
    check_own(facts, id)
}

fn check_own(facts: &Facts<'_>, id: ConstId) -> Check {
    let constants = &facts.ctx.constants;
    match constants[id] {
        Constant::Global(global) => check_address(facts, global),
        Constant::Cast(op, source) => check_cast(facts, op, constants.ty(source), constants.ty(id))
            .map_err(|problem| problem.about("in a constant")),
        Constant::PtrAuth(operands) => check_pointer_authentication(facts, id, operands),
        Constant::DsoLocalEquivalent(target) => {
            let ty = constants.as_global(target).map(|global| facts.module.globals[global].ty);
            ensure!(
                ty.is_some_and(|ty| facts.types.as_function(ty).is_some()),
                Constant,
                "`dso_local_equivalent` needs a function, or an alias or ifunc of one"
            );
            Ok(())
        }
        Constant::InlineAsm(_) => fail!(InlineAsm, "inline assembly can only be called"),
        Constant::BlockAddress(function, block) => {
            let entry = facts.module.bodies.get(function).and_then(|body| body.layout.first());
            ensure!(
                entry != Some(&block),
                EntryBlock,
                "`blockaddress` names the entry block of {}",
                facts.name(function)
            );
            Ok(())
        }
        _ => Ok(()),
    }
}

fn check_address(facts: &Facts<'_>, global: GlobalId) -> Check {
    let name = || facts.name(global);
    ensure!(
        !facts.is_intrinsic(global),
        IntrinsicUse,
        "{} is an intrinsic, and has no address to take",
        name()
    );
    ensure!(
        !is_reserved_variable(facts, global),
        GlobalReserved,
        "{} is for the linker, and cannot be used",
        name()
    );
    Ok(())
}

/// The rule for casts, as instructions and as constants.
pub fn check_cast(facts: &Facts<'_>, op: CastOp, from: TypeId, to: TypeId) -> Check {
    let types = facts.types;
    let keyword = op.keyword();
    ensure!(
        types.is_valid_cast(op, from, to),
        OperandType,
        "`{keyword}` cannot turn {} into {}",
        facts.ty(from),
        facts.ty(to)
    );
    if let (CastOp::PtrToAddr, Some(space)) = (op, types.address_space(types.scalar(from))) {
        let bits = facts.module.data_layout.index_bits(space);
        let fits = types.int_bits(types.scalar(to)) == Some(bits);
        ensure!(
            fits,
            OperandType,
            "`ptrtoaddr` of {} gives {bits}-bit integers, not {}",
            facts.ty(from),
            facts.ty(to)
        );
    }
    Ok(())
}

fn check_pointer_authentication(facts: &Facts<'_>, id: ConstId, operands: [ConstId; 5]) -> Check {
    let constants = &facts.ctx.constants;
    let [pointer, key, discriminator, address, symbol] = operands;
    let is_pointer = |id| facts.types.address_space(constants.ty(id)).is_some();
    let is_int = |id, ty| constants.ty(id) == ty && constants.words(id).is_some();
    let signs_own_type = is_pointer(pointer) && constants.ty(pointer) == constants.ty(id);
    ensure!(signs_own_type, Constant, "`ptrauth` must sign a pointer of its own type");
    ensure!(is_int(key, TypeId::I32), Constant, "the key of `ptrauth` must be an `i32` number");
    ensure!(
        is_int(discriminator, TypeId::I64),
        Constant,
        "the discriminator of `ptrauth` must be an `i64` number"
    );
    ensure!(is_pointer(address), Constant, "the address discriminator of `ptrauth` must be a pointer");
    let is_symbol = is_pointer(symbol) && matches!(constants[symbol], Constant::Null | Constant::Global(_));
    ensure!(is_symbol, Constant, "the deactivation symbol of `ptrauth` must be a global or null");
    Ok(())
}

/// What a constant points at, looking through casts between pointers and through offsets of zero.
pub fn strip_pointer_casts(facts: &Facts<'_>, mut id: ConstId) -> ConstId {
    let constants = &facts.ctx.constants;
    loop {
        id = match &constants[id] {
            Constant::Cast(CastOp::Bitcast | CastOp::AddrSpaceCast, source) => *source,
            Constant::Gep(gep) if gep.operands[1..].iter().all(|&index| constants.is_zero(index)) => {
                gep.operands[0]
            }
            _ => return id,
        };
    }
}

/// The global that a constant points at, as [`strip_pointer_casts`] sees it.
pub fn stripped_global(facts: &Facts<'_>, id: ConstId) -> Option<GlobalId> {
    facts.ctx.constants.as_global(strip_pointer_casts(facts, id))
}
