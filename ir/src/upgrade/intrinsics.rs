//! The declarations of intrinsics: their names, types and attributes.
//!
//! An outdated declaration gives up its name, a new one is added at the end of the module, the calls
//! are rewritten, and the old one goes unless something still uses it.

use std::cmp::Reverse;

use hashbrown::HashMap;

use super::retired::{Change, change_for};
use super::{Source, calls};
use crate::error::Result;
use crate::intrinsics::{Intrinsic, PREFIX};
use crate::text::spell_name;
use crate::{ConstId, Function, FunctionType, GlobalId, GlobalKind, Module, Type, TypeId, TypeList};

/// What the calls to one outdated declaration become.
#[derive(Clone, Copy)]
pub(super) enum Plan {
    /// Only the callee changes.
    Redirect(GlobalId),
    /// The callee was a plain function of the same type. The call loses its attributes and metadata.
    Adopt(GlobalId),
    /// The callee returns a literal structure, where the old one returned an identified one.
    Restructure(GlobalId),
    /// The change from the table, with the new callee if there is one for all calls.
    Rewrite(Change, Option<GlobalId>),
}

pub(super) fn upgrade(module: &mut Module, source: Source) -> Result<()> {
    let declared = module.globals.functions().filter(|&id| module.name_of(id).starts_with(PREFIX));
    let mut plans: HashMap<GlobalId, Plan> = HashMap::new();
    let mut causes = Causes::new();
    let original = module.globals.order.clone();
    for id in declared.collect::<Vec<_>>() {
        let known = module.globals.order.len();
        plans.extend(plan(module, id).map(|plan| (id, plan)));
        causes.extend(module.globals.order[known..].iter().map(|&new| (new, (id, Reverse(usize::MAX)))));
    }
    apply(module, &plans, &mut causes)?;
    if source == Source::Text && !plans.is_empty() {
        order_as_parsed(module, &original, &causes);
    }
    Ok(())
}

/// For each new declaration, the old one that first needs it, and which of its calls does, latest first.
pub(super) type Causes = HashMap<GlobalId, (GlobalId, Reverse<usize>)>;

/// LLVM's parser upgrades one declaration after another with all its calls, and an undeclared intrinsic
/// at once, so that its replacement takes its place.
fn order_as_parsed(module: &mut Module, original: &[GlobalId], causes: &Causes) {
    let places: HashMap<GlobalId, usize> = original.iter().copied().zip(0..).collect();
    let globals = &mut module.globals;
    globals.order.sort_by_key(|id| match (places.get(id), causes.get(id)) {
        (Some(&place), _) => (false, place, Reverse(0)),
        (_, Some(&(old, call))) => (globals.arena[old].position.is_some(), places[&old], call),
        _ => (true, usize::MAX, Reverse(0)),
    });
}

/// Rewrites the calls, and removes the old declarations.
pub(super) fn apply(module: &mut Module, plans: &HashMap<GlobalId, Plan>, causes: &mut Causes) -> Result<()> {
    if plans.is_empty() {
        return Ok(());
    }
    let mut rewritten = 0..;
    for id in module.globals.order.clone() {
        let Some(mut body) = module.bodies.take(id) else { continue };
        for ((old, new), call) in calls::rewrite(module, &mut body, plans)?.into_iter().zip(&mut rewritten) {
            let cause = causes.entry(new).or_insert((old, Reverse(call)));
            *cause = (old, Reverse(call)).min(*cause);
        }
        module.bodies.insert(id, body);
    }
    let used = used_globals(module);
    module.globals.retain(|id, _| !plans.contains_key(&id) || used[id.0 as usize]);
    Ok(())
}

fn used_globals(module: &Module) -> Vec<bool> {
    let ctx = &module.ctx;
    let mut used = vec![false; module.globals.count()];
    let mut mark = |constant: ConstId| {
        ctx.constants.as_global(constant).into_iter().for_each(|id| used[id.0 as usize] = true)
    };
    module.for_each_used_constant(&mut mark);
    used
}

fn plan(module: &mut Module, id: GlobalId) -> Option<Plan> {
    let (name, ty) = (module.name_of(id).to_vec(), module.globals[id].ty);
    let signature = module.ctx.types.as_function(ty)?.clone();
    let is_declaration = module.is_declaration(id);
    if let Some(change) = change_for(&module.ctx, &name, ty).filter(|_| is_declaration) {
        if let Change::Lifetime(name) = change {
            leave_stray_marker(module, id, name, signature.params[0]);
        }
        let callee = match new_signature(change, signature) {
            Some((name, signature)) => redeclare(module, id, Intrinsic::named(name)?, signature),
            None => None,
        };
        return Some(Plan::Rewrite(change, callee));
    }
    let intrinsic = Intrinsic::lookup(&name)?;
    let Ok(overloads) = intrinsic.signature().match_type(&module.ctx.types, ty) else {
        let fields = module.ctx.types.as_struct(signature.result).filter(|_| is_declaration)?.fields.clone();
        let result = module.ctx.types.structure(&fields, false);
        return redeclare(module, id, intrinsic, FunctionType { result, ..signature }).map(Plan::Restructure);
    };
    if is_named_well(module, id, intrinsic, &overloads) || !is_declaration {
        let attributes = intrinsic.attributes(&mut module.ctx, ty);
        module.globals[id].as_function_mut()?.attributes = attributes;
        return None;
    }
    let convention = module.globals[id].as_function()?.convention;
    let new = redeclare(module, id, intrinsic, signature)?;
    module.globals[new].as_function_mut()?.convention = convention;
    let [old_name, new_name] = [&name[..], module.name_of(new)].map(|name| spell_name(b'@', name));
    module.notes.push(format!("{old_name} has the wrong suffix, and is taken to be {new_name}"));
    Some(Plan::Redirect(new))
}

fn is_named_well(module: &Module, id: GlobalId, intrinsic: Intrinsic, overloads: &[TypeId]) -> bool {
    let mangled = intrinsic.mangled_name(&module.ctx, overloads);
    match module.name_of(id).strip_prefix(mangled.bytes.as_slice()) {
        Some([]) => !mangled.needs_number,
        Some([b'.', digits @ ..]) => {
            mangled.needs_number && !digits.is_empty() && digits.iter().all(u8::is_ascii_digit)
        }
        _ => false,
    }
}

/// Whether [`plan`] surely has nothing for the calls to a function.
pub(super) fn is_current(module: &Module, id: GlobalId) -> bool {
    let (name, ty) = (module.name_of(id), module.globals[id].ty);
    let is_sound = |intrinsic: Intrinsic| {
        let overloads = intrinsic.signature().match_type(&module.ctx.types, ty);
        overloads.is_ok_and(|overloads| is_named_well(module, id, intrinsic, &overloads))
    };
    !name.starts_with(PREFIX)
        || change_for(&module.ctx, name, ty).is_none() && Intrinsic::lookup(name).is_none_or(is_sound)
}

/// LLVM 22 declares a lifetime marker for the type of the size, which nothing ever calls. It is harmless,
/// and shows in the disassembly. The calls declare the marker for their own pointers.
fn leave_stray_marker(module: &mut Module, old: GlobalId, name: &str, size: TypeId) {
    let retired = [module.name_of(old), b".old"].concat();
    module.globals.rename(&mut module.ctx, old, &retired);
    let name = format!("{name}.i{}", module.ctx.types.primitive_bits(size));
    if module.global_named(name.as_bytes()).is_none() {
        let ty = module.ctx.types.function(TypeId::VOID, &[size], false);
        let space = module.data_layout.program_address_space();
        module.globals.add(
            &mut module.ctx,
            name.as_bytes(),
            ty,
            space,
            GlobalKind::Function(Function::default()),
        );
    }
}

/// The name and type of the intrinsic that all calls will go to, if there is one.
fn new_signature(change: Change, mut signature: FunctionType) -> Option<(&'static str, FunctionType)> {
    let name = match change {
        Change::Call(name) => {
            let gained: &[TypeId] = match (name, signature.params.len()) {
                ("llvm.objectsize", 2) => &[TypeId::I1, TypeId::I1],
                ("llvm.ctlz" | "llvm.cttz" | "llvm.objectsize", _) => &[TypeId::I1],
                _ if name.ends_with(".iu8") => &[TypeId::I1],
                ("llvm.coro.end", _) => &[TypeId::TOKEN],
                ("llvm.ptr.annotation" | "llvm.var.annotation", _) => &[signature.params[1]],
                _ => &[],
            };
            signature.params.extend(TypeList::from_slice(gained));
            signature.result = match name {
                "llvm.coro.end" => TypeId::VOID,
                "llvm.ctlz" | "llvm.cttz" => signature.params[0],
                _ => signature.result,
            };
            name
        }
        Change::MoveAlignment(name, index, _) => {
            signature.params.remove(index);
            if !matches!(name, "llvm.masked.load" | "llvm.masked.gather") {
                signature.result = TypeId::VOID;
            }
            name
        }

        _ => return None,
    };
    Some((name, signature))
}

/// Declares `intrinsic` with this type in place of `old`, if it can have that type.
fn redeclare(
    module: &mut Module,
    old: GlobalId,
    intrinsic: Intrinsic,
    signature: FunctionType,
) -> Option<GlobalId> {
    let ty = module.ctx.types.intern(Type::Function(signature));
    let overloads = intrinsic.signature().match_type(&module.ctx.types, ty).ok()?;
    let wanted = intrinsic.mangled_name(&module.ctx, &overloads).bytes;
    let holder = module.global_named(&wanted).filter(|&id| module.globals[id].ty != ty || id == old);
    // Whoever holds the name with another type is outdated too, or else wrong.
    if let Some(holder) = holder {
        module.globals.rename(&mut module.ctx, holder, &[&wanted, b".old".as_slice()].concat());
    }
    intrinsic.declare(module, &overloads)
}
