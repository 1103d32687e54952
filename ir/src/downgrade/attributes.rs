//! Attributes, as their older equivalents.

use bcforge_bitstream::codes::attribute_kind::*;
use hashbrown::HashMap;

use super::{Target, each_body, each_global};
use crate::error::Result;
use crate::intrinsics::Intrinsic;
use crate::version::since;
use crate::{
    AttrKind, AttrList, AttrListId, AttrSetId, Attribute, Body, Context, InstId, LlvmVersion, MdKind,
    MemoryEffects, MemoryLocation, ModRef, Module, Op, UnknownPayload,
};

/// LLVM 20 reads `captures`, but its passes still look for `nocapture`.
const CAPTURES: u8 = 21;
const STACK_ALIGNED_RESULTS: u8 = 21;
/// Before this, an argument passed by value could be aligned to at most [`OLD_MAX_ALIGNMENT`] bytes.
const WIDE_ALIGNMENTS: u8 = 19;
const OLD_MAX_ALIGNMENT: u64 = 1 << 14;

/// The newer kinds that change the code, so that dropping one would change the meaning.
const NO_HINTS: &[AttrKind] = &[AttrKind::FnRetThunkExtern, AttrKind::HybridPatchable];

/// A value of `"frame-pointer"`, its first version, and an older one that keeps at least as many.
const FRAME_POINTERS: &[(&str, u8, &str)] =
    &[("reserved", 19, "all"), ("non-leaf-no-reserve", 22, "non-leaf")];

struct Mapper<'a> {
    target: &'a mut Target,
    done: HashMap<AttrListId, AttrListId>,
}

pub(super) fn downgrade(module: &mut Module, target: &mut Target) -> Result<()> {
    let mut mapper = Mapper { target, done: HashMap::new() };
    each_body(module, |module, _, body| {
        for inst in body.all_insts().collect::<Vec<InstId>>() {
            let Some(call) = body[inst].op.as_call() else { continue };
            if !mapper.target.has(AttrKind::Range.since()) {
                attach_range(module, body, inst, call.attributes);
            }
            let list = mapper
                .list(&mut module.ctx, call.attributes)
                .map_err(|error| error.or_at(body.position(inst)))?;
            body[inst].op.as_call_mut().into_iter().for_each(|call| call.attributes = list);
        }
        Ok(())
    })?;
    each_global(module, |module, id| {
        // A reader gives an intrinsic the attributes of its own version.
        let is_intrinsic = Intrinsic::of(module, id).is_some();
        let (ctx, global) = (&mut module.ctx, &mut module.globals[id]);
        if let Some(function) = global.as_function_mut() {
            function.attributes =
                if is_intrinsic { AttrListId::EMPTY } else { mapper.list(ctx, function.attributes)? };
        }
        if let Some(variable) = global.as_variable_mut() {
            variable.attributes = mapper.set(ctx, variable.attributes)?;
        }
        Ok(())
    })
}

/// The range of a call's result, from the call or its callee, was an attachment.
fn attach_range(module: &mut Module, body: &mut Body, inst: InstId, own: AttrListId) {
    let callee = module.as_global(body.operands(inst)[0]).and_then(|id| module.globals[id].as_function());
    let lists = [own].into_iter().chain(callee.map(|function| function.attributes));
    let range = lists.filter_map(|list| module.ctx.attributes.of_result(list).get(AttrKind::Range)).next();
    if let Some(&Attribute::Range(_, low, high)) = range
        && low != high
        && module.ctx.constants.ty(low) == body[inst].ty
        && !matches!(body[inst].op, Op::CallBr(_))
        && body.attachment(inst, MdKind::RANGE).is_none()
    {
        body.set_attachment(inst, MdKind::RANGE, Some(module.ctx.metadata.tuple(&[low.into(), high.into()])));
    }
}

fn retired(code: u32) -> Attribute {
    Attribute::Unknown(code.into(), UnknownPayload::Flag)
}

impl Mapper<'_> {
    fn list(&mut self, ctx: &mut Context, id: AttrListId) -> Result<AttrListId> {
        if let Some(&known) = self.done.get(&id) {
            return Ok(known);
        }
        let AttrList { function, mut result, params } = ctx.attributes[id].clone();
        if ctx.attributes[result].has(AttrKind::StackAlignment)
            && self.target.drops(STACK_ALIGNED_RESULTS, "the attribute `alignstack` on a result")
        {
            result =
                ctx.attributes.without(&ctx.names, result, |it| it.kind() == Some(AttrKind::StackAlignment));
        }
        let params = params.into_iter().map(|set| self.set(ctx, set)).collect::<Result<_>>()?;
        let list = AttrList { function: self.set(ctx, function)?, result: self.set(ctx, result)?, params };
        let new = ctx.attributes.list(list);
        self.done.insert(id, new);
        Ok(new)
    }

    fn set(&mut self, ctx: &mut Context, id: AttrSetId) -> Result<AttrSetId> {
        let set = &ctx.attributes[id];
        if set.has(AttrKind::ByVal) && set.int(AttrKind::Alignment) > Some(OLD_MAX_ALIGNMENT) {
            self.target.needs(WIDE_ALIGNMENTS, "`byval` with so large an alignment")?;
        }
        let mut items: Vec<Attribute> = Vec::new();
        for attribute in ctx.attributes[id].items().to_vec() {
            items.extend(self.equivalents(ctx, attribute)?);
        }
        Ok(ctx.attributes.set(&ctx.names, items))
    }

    fn equivalents(&mut self, ctx: &mut Context, attribute: Attribute) -> Result<Vec<Attribute>> {
        let target = &mut *self.target;
        Ok(match attribute {
            Attribute::Unknown(code, _) => {
                let after_latest = LlvmVersion::LATEST.number() + 1;
                return Err(target.refusal(after_latest, format_args!("the unknown attribute kind {code}")));
            }
            Attribute::Int(AttrKind::Memory, bits) => memory(MemoryEffects(bits), target),
            Attribute::Int(AttrKind::Captures, 0) if !target.has(CAPTURES) => {
                vec![retired(ATTR_KIND_NO_CAPTURE)]
            }
            Attribute::Int(AttrKind::Captures, _) if target.drops(CAPTURES, "the attribute `captures`") => {
                Vec::new()
            }
            Attribute::Int(AttrKind::UWTable, _) if !target.has(since::UNWIND_TABLE_KINDS) => {
                vec![retired(ATTR_KIND_UW_TABLE)]
            }
            Attribute::Flag(kind @ AttrKind::PresplitCoroutine) if !target.has(kind.since()) => {
                vec![Attribute::String(ctx.names.intern(b"coroutine.presplit"), ctx.names.intern(b"0"))]
            }
            // It must name a function with `allockind`, so the two go together.
            Attribute::String(key, _)
                if &ctx.names[key] == b"alloc-variant-zeroed"
                    && target
                        .drops(AttrKind::AllocKind.since(), "the attribute \"alloc-variant-zeroed\"") =>
            {
                Vec::new()
            }
            Attribute::String(key, value) if &ctx.names[key] == b"frame-pointer" => {
                let is_newer =
                    |row: &&(&str, u8, &str)| row.0.as_bytes() == &ctx.names[value] && !target.has(row.1);
                let older = FRAME_POINTERS.iter().find(is_newer);
                vec![Attribute::String(key, older.map_or(value, |row| ctx.names.intern(row.2.as_bytes())))]
            }
            _ => match attribute.kind().filter(|kind| !target.has(kind.since())) {
                Some(kind) => {
                    let what = format_args!("the attribute `{}`", kind.keyword());
                    if NO_HINTS.contains(&kind) {
                        return Err(target.refusal(kind.since(), what));
                    }
                    target.drops(kind.since(), what);
                    Vec::new()
                }
                None => vec![attribute],
            },
        })
    }
}

/// Effects on a location that the version lacks count towards the one that it was split from.
fn memory(mut effects: MemoryEffects, target: &mut Target) -> Vec<Attribute> {
    use MemoryLocation::*;
    for (location, whole) in [(Errno, Other), (Target0, Inaccessible), (Target1, Inaccessible)] {
        if !target.has(location.since()) {
            let both = ModRef::ALL[(effects.at(whole).code() | effects.at(location).code()) as usize];
            effects = effects.with(whole, both).with(location, ModRef::None);
        }
    }
    if target.has(since::VERSIONED_MEMORY) {
        return vec![Attribute::Int(AttrKind::Memory, effects.0)];
    }
    let accesses = [Argument, Inaccessible, Other].map(|location| effects.at(location));
    if target.has(AttrKind::Memory.since()) {
        let bits = accesses.iter().rev().fold(0, |bits, access| bits << 2 | access.code());
        return vec![Attribute::Unknown(AttrKind::Memory.code(), UnknownPayload::Int(bits))];
    }
    let kind = match (effects.may_read(), effects.may_write()) {
        (false, false) => return vec![Attribute::Flag(AttrKind::ReadNone)],
        (true, false) => Some(AttrKind::ReadOnly),
        (false, true) => Some(AttrKind::WriteOnly),
        (true, true) => None,
    };
    let place = match accesses.map(|access| access != ModRef::None) {
        [_, _, true] => None,
        [_, false, _] => Some(ATTR_KIND_ARGMEMONLY),
        [false, _, _] => Some(ATTR_KIND_INACCESSIBLEMEM_ONLY),
        _ => Some(ATTR_KIND_INACCESSIBLEMEM_OR_ARGMEMONLY),
    };
    let covered = accesses.into_iter().filter(|&access| place.is_none() || access != ModRef::None);
    if covered.clone().min() != covered.max() {
        target.drops(AttrKind::Memory.since(), "the parts of `memory` that differ between locations");
    }
    kind.map(Attribute::Flag).into_iter().chain(place.map(retired)).collect()
}
