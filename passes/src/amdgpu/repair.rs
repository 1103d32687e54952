//! Repairs what JITs emit for AMD GPUs but LLVM 22 would refuse.

use bcforge_ir::text::spell_name;
use bcforge_ir::{Attribute, Body, CallingConv, CastOp, GlobalId, InstId, Module, Op, TypeId};

use super::{has_flat_addresses, space};

/// Repairs a module for `amdgcn`, and adds to [`Module::notes`]. The module need not be valid, and one for
/// another target stays as it is.
///
/// - A triple such as `amdgpu11.00-amd-amdhsa` becomes `amdgcn-amd-amdhsa`, and its chip the `target-cpu` of
///   each function that has none.
/// - An alloca in the flat address space moves to private memory.
pub fn repair(module: &mut Module) {
    if !has_flat_addresses(module) {
        return;
    }
    let functions: Vec<GlobalId> = module.definitions().map(|(id, _)| id).collect();
    repair_triple(module, &functions);
    for id in functions {
        let Some(mut body) = module.bodies.take(id) else { continue };
        let moved = move_allocas(module, &mut body);
        let is_kernel =
            module.globals[id].as_function().is_some_and(|it| it.convention == CallingConv::AMDGPU_KERNEL);
        let flat = body.params().iter().filter(|&&ty| is_kernel && ty == TypeId::PTR).count();
        module.bodies.insert(id, body);
        let findings = [
            (moved, "allocas moved from address space 0 to 5"),
            (flat, "flat pointer parameters that are taken to point to global memory when optimising"),
        ];
        for (count, what) in findings.into_iter().filter(|finding| finding.0 > 0) {
            module.notes.push(format!("in {}: {what}: {count}", spell_name(b'@', module.name_of(id))));
        }
    }
}

/// The chip that an architecture's version stands for: `gfx1100` for `11.00`, and a generic one for `10.3`.
fn chip_of(version: &str) -> Option<String> {
    let (major, rest) = version.split_once('.').unwrap_or((version, ""));
    major.parse::<u8>().ok().filter(|_| rest.bytes().all(|digit| digit.is_ascii_hexdigit()))?;
    match rest.len() {
        0 => Some(format!("gfx{major}-generic")),
        1 => Some(format!("gfx{major}-{rest}-generic")),
        2 => Some(format!("gfx{major}{rest}")),
        _ => None,
    }
}

fn repair_triple(module: &mut Module, functions: &[GlobalId]) {
    let old = String::from_utf8_lossy(&module.triple).into_owned();
    let Some(after) = old.strip_prefix("amdgpu") else { return };
    let (version, rest) = after.split_at(after.find('-').unwrap_or(after.len()));
    let chip = chip_of(version);
    if chip.is_none() && !version.is_empty() {
        return;
    }
    module.triple = format!("amdgcn{rest}").into_bytes();
    let implied = chip.as_ref().map_or(String::new(), |chip| format!(", for {chip}"));
    module.notes.push(format!("the triple {old:?} is taken to be \"amdgcn{rest}\"{implied}"));
    let (Some(chip), ctx) = (chip, &mut module.ctx) else { return };
    let attribute = Attribute::String(ctx.names.intern(b"target-cpu"), ctx.names.intern(chip.as_bytes()));
    let default = ctx.attributes.set(&ctx.names, vec![attribute]);
    for &id in functions {
        let Some(function) = module.globals[id].as_function_mut() else { continue };
        let mut list = ctx.attributes[function.attributes].clone();
        list.function = ctx.attributes.union(&ctx.names, default, list.function);
        function.attributes = ctx.attributes.list(list);
    }
}

/// Turns each flat alloca into a cast of a private one, and says how many there were.
fn move_allocas(module: &mut Module, body: &mut Body) -> usize {
    let is_flat = |body: &Body, inst: InstId| {
        matches!(body[inst].op, Op::Alloca { .. }) && body[inst].ty == TypeId::PTR
    };
    let count = body.all_insts().filter(|&inst| is_flat(body, inst)).count();
    if count == 0 {
        return 0;
    }
    // A lifetime marker must name the alloca itself. It is only a hint, and goes.
    let marks_flat = |inst: &InstId| match (body[*inst].op, body.operands(*inst)) {
        (Op::Call(_), &[callee, pointer]) => {
            module.as_global(callee).is_some_and(|id| module.name_of(id).starts_with(b"llvm.lifetime."))
                && body[*inst].ty == TypeId::VOID
                && pointer.as_inst().is_some_and(|alloca| is_flat(body, alloca))
        }
        _ => false,
    };
    let markers: hashbrown::HashSet<InstId> = body.all_insts().filter(marks_flat).collect();
    let private = module.ctx.types.ptr(space::PRIVATE);
    for block in body.layout.clone() {
        for inst in std::mem::take(body.insts_mut(block)).into_iter().filter(|inst| !markers.contains(inst)) {
            if is_flat(body, inst) {
                let moved = body.append(block, body[inst].op, private, &[body.operands(inst)[0]]);
                body[inst].op = Op::Cast(CastOp::AddrSpaceCast);
                body.set_operands(inst, &[moved.into()]);
            }
            body.insts_mut(block).push(inst);
        }
    }
    body.use_list_orders.clear();
    count
}
