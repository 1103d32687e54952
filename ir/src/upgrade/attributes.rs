//! Attributes that were replaced, and those that old LLVM allowed where they mean nothing.

use std::ops::Range;

use hashbrown::HashSet;

use crate::{
    AttrKind, AttrList, AttrListId, AttrSetId, Attribute, Body, Call, Context, Function, GlobalId,
    GlobalKind, InstId, Module, Name, Names, Op, TypeId, TypeList, parallel,
};

pub(super) const UNSAFE_ATOMICS: &str = "amdgpu-unsafe-fp-atomics";

/// Removes the string attribute `key`, and returns its value.
fn take_string(names: &Names, items: &mut Vec<Attribute>, key: &str) -> Option<Name> {
    let is_key =
        |item: &mut Attribute| matches!(*item, Attribute::String(name, _) if &names[name] == key.as_bytes());
    items
        .extract_if(.., is_key)
        .last()
        .map(|item| if let Attribute::String(_, value) = item { value } else { Name::EMPTY })
}

/// Replaces the string attributes of one group that are now spelt otherwise.
pub(crate) fn string_attributes(names: &mut Names, items: &mut Vec<Attribute>) {
    let always = take_string(names, items, "no-frame-pointer-elim").map(|value| &names[value] == b"true");
    let frame_pointer = match (always, take_string(names, items, "no-frame-pointer-elim-non-leaf")) {
        (Some(true), _) => Some("all"),
        (_, Some(_)) => Some("non-leaf"),
        (Some(false), None) => Some("none"),
        (None, None) => None,
    };
    if let Some(value) = frame_pointer {
        items.push(Attribute::String(names.intern(b"frame-pointer"), names.intern(value.as_bytes())));
    }
    if take_string(names, items, "null-pointer-is-valid").is_some_and(|value| &names[value] == b"true") {
        items.push(Attribute::Flag(AttrKind::NullPointerIsValid));
    }
}

/// `list` with its function attributes changed by `edit`.
fn edited(
    ctx: &mut Context,
    list: AttrListId,
    edit: impl FnOnce(&mut Names, &mut Vec<Attribute>),
) -> AttrListId {
    let mut items = ctx.attributes.of_function(list).items().to_vec();
    edit(&mut ctx.names, &mut items);
    let function = ctx.attributes.set(&ctx.names, items);
    ctx.attributes.list(AttrList { function, ..ctx.attributes[list].clone() })
}

/// Gives a function the string attribute `key`, or with `None` takes it away.
pub(super) fn set_string(ctx: &mut Context, function: &mut Function, key: &str, value: Option<&[u8]>) {
    function.attributes = edited(ctx, function.attributes, |names, items| {
        take_string(names, items, key);
        items.extend(value.map(|value| Attribute::String(names.intern(key.as_bytes()), names.intern(value))));
    });
}

pub(super) fn get_string(ctx: &Context, function: &Function, key: &str) -> Option<Vec<u8>> {
    ctx.names.find(key.as_bytes())?;
    ctx.attributes.of_function(function.attributes).string(&ctx.names, key).map(<[u8]>::to_vec)
}

fn set_suits(ctx: &Context, set: AttrSetId, ty: TypeId) -> bool {
    ctx.attributes[set].items().iter().all(|item| item.fits_type(ctx, ty))
}

fn is_fixed(ctx: &Context, ty: TypeId) -> bool {
    ctx.types.as_function(ty).is_some_and(|ty| !ty.variadic)
}

/// `list` without the attributes that do not suit the result or the parameter that they are on.
fn suited(ctx: &mut Context, list: AttrListId, result: TypeId, params: &[TypeId]) -> AttrListId {
    let mut sets = ctx.attributes[list].clone();
    let mut changed = false;
    for (set, &ty) in
        std::iter::once(&mut sets.result).chain(&mut sets.params).zip([result].iter().chain(params))
    {
        if !set_suits(ctx, *set, ty) {
            let kept =
                ctx.attributes[*set].items().iter().filter(|item| item.fits_type(ctx, ty)).cloned().collect();
            (*set, changed) = (ctx.attributes.set(&ctx.names, kept), true);
        }
    }
    if changed { ctx.attributes.list(sets) } else { list }
}

/// Lists, each with a function type that it is known to suit.
type Suits = HashSet<(AttrListId, TypeId)>;

/// Upgrades the attributes of calls.
pub(super) struct Calls {
    suits: Suits,
    has_strict: bool,
}

impl Calls {
    pub(super) fn new(ctx: &Context) -> Calls {
        let has_strict = ctx.attributes.sets().any(|set| ctx.attributes[set].has(AttrKind::StrictFP));
        Calls { suits: Suits::new(), has_strict }
    }

    pub(super) fn upgrade(&mut self, module: &mut Module, function: GlobalId) {
        if self.has_strict {
            relax_strict_calls(module, function);
        }
        if let Some(body) = module.bodies.get_mut(function) {
            suit_calls(&mut module.ctx, body, &mut self.suits);
        }
    }
}

/// Whether a body has a call with an attribute that does not suit the result or the argument that it is on.
fn has_unsuited_call(ctx: &Context, body: &Body, suits: &mut Suits) -> bool {
    let mut insts = 0..body.inst_count();
    while let Some((inst, call)) = next_doubtful_call(body, &mut insts, suits) {
        let sets = ctx.attributes[call.attributes].sets().skip(1);
        let args = body.call_operands(inst).args.iter().map(|&arg| body.type_of(ctx, arg));
        if !sets.zip([body[inst].ty].into_iter().chain(args)).all(|(set, ty)| set_suits(ctx, set, ty)) {
            return true;
        }
        suits.extend(is_fixed(ctx, call.ty).then_some((call.attributes, call.ty)));
    }
    false
}

pub(super) fn upgrade_functions(module: &mut Module) {
    let mut calls = Calls::new(&module.ctx);
    let has_work =
        |suits: &mut Suits, body: &Body| calls.has_strict || has_unsuited_call(&module.ctx, body, suits);
    for id in parallel::filter_bodies(module, has_work) {
        calls.upgrade(module, id);
    }
    for id in module.globals.order.clone() {
        let suits = &mut calls.suits;
        let (ctx, global) = (&mut module.ctx, &mut module.globals[id]);
        let GlobalKind::Function(function) = &mut global.kind else { continue };
        if !suits.contains(&(function.attributes, global.ty))
            && let Some(ty) = ctx.types.as_function(global.ty).cloned()
        {
            function.attributes = suited(ctx, function.attributes, ty.result, &ty.params);
            suits.extend((!ty.variadic).then_some((function.attributes, global.ty)));
        }
        if let Some(section) = get_string(ctx, function, "implicit-section-name") {
            global.section = ctx.names.intern(&section);
            set_string(ctx, function, "implicit-section-name", None);
        }
        if let Some(body) = module.bodies.get_mut(id) {
            move_unsafe_atomics(ctx, function, body);
        }
    }
}

/// Passes over the instructions before the next call whose attributes are not known to suit its type.
#[inline(never)]
fn next_doubtful_call(body: &Body, insts: &mut Range<usize>, suits: &Suits) -> Option<(InstId, Call)> {
    let mut last = None;
    for (index, inst) in insts.clone().zip(&body.insts.values().as_slice()[insts.clone()]) {
        if let Some(call) = inst.op.as_call()
            && last.replace((call.attributes, call.ty)) != Some((call.attributes, call.ty))
            && !suits.contains(&(call.attributes, call.ty))
        {
            insts.start = index + 1;
            return Some((InstId(index as u32), call));
        }
    }
    None
}

fn suit_calls(ctx: &mut Context, body: &mut Body, suits: &mut Suits) {
    let mut insts = 0..body.inst_count();
    while let Some((inst, call)) = next_doubtful_call(body, &mut insts, suits) {
        let types: TypeList =
            body.call_operands(inst).args.iter().map(|&arg| body.type_of(ctx, arg)).collect();
        let list = suited(ctx, call.attributes, body[inst].ty, &types);
        suits.extend(is_fixed(ctx, call.ty).then_some((list, call.ty)));
        body[inst].op.as_call_mut().into_iter().for_each(|call| call.attributes = list);
    }
}

/// Outside a `strictfp` function, a `strictfp` call meant `nobuiltin`, unless to a constrained intrinsic.
fn relax_strict_calls(module: &mut Module, id: GlobalId) {
    let (ctx, globals) = (&mut module.ctx, &module.globals);
    let is_strict =
        |ctx: &Context, list: AttrListId| ctx.attributes.of_function(list).has(AttrKind::StrictFP);
    let is_strict_function = |ctx: &Context, id: GlobalId| {
        globals[id].as_function().is_some_and(|it| is_strict(ctx, it.attributes))
    };
    let Some(body) = module.bodies.get_mut(id).filter(|_| !is_strict_function(ctx, id)) else { return };
    for inst in body.insts.keys() {
        let callee =
            body.operands(inst).first().and_then(|callee| ctx.constants.as_global(callee.as_const()?));
        let is_constrained =
            |id: GlobalId| ctx.names[globals[id].name()].starts_with(b"llvm.experimental.constrained.");
        if let Some(call) = body[inst].op.as_call_mut()
            && (is_strict(ctx, call.attributes)
                || callee.is_some_and(|callee| is_strict_function(ctx, callee)))
            && !callee.is_some_and(is_constrained)
        {
            call.attributes = edited(ctx, call.attributes, |_, items| {
                items.retain(|item| item.kind() != Some(AttrKind::StrictFP));
                items.push(Attribute::Flag(AttrKind::NoBuiltin));
            });
        }
    }
}

/// What AMDGPU atomics may assume was an attribute of the function, and is now metadata on each.
fn move_unsafe_atomics(ctx: &mut Context, function: &mut Function, body: &mut Body) {
    const KINDS: [&str; 3] = [
        "amdgpu.no.fine.grained.host.memory",
        "amdgpu.no.remote.memory.access",
        "amdgpu.ignore.denormal.mode",
    ];
    let Some(value) = get_string(ctx, function, UNSAFE_ATOMICS) else { return };
    set_string(ctx, function, UNSAFE_ATOMICS, None);
    let empty = ctx.metadata.tuple(&[]);
    for inst in body.insts.keys().filter(|_| value == b"true") {
        if matches!(body[inst].op, Op::AtomicRmw(op, _) if op.is_float()) {
            KINDS
                .iter()
                .for_each(|kind| body.set_attachment(inst, ctx.md_kind(kind.as_bytes()), Some(empty)));
        }
    }
}
