//! The metadata attached to instructions: where each kind may stand, and what it holds.

pub mod aliasing;
pub mod profile;
pub mod ranges;
pub mod tbaa;

use bcforge_ir::{Align, Attachment, AttrKind, CastOp, Constant, Md, MdKind, MemoryEffects, Op, TypeId};

use crate::body::Site;
use crate::calls::CallSite;
use crate::facts::Facts;
use crate::long_lists::{Rule, Sought};
use crate::problem::{Check, Faults};

const CAPTURE_COMPONENTS: [&[u8]; 4] = [b"address", b"address_is_null", b"provenance", b"read_provenance"];

/// The kinds whose content is slow to check even in a short node, and so is not checked again once it has passed.
const SLOW_KINDS: [MdKind; 11] = [
    MdKind::TBAA,
    MdKind::ALIAS_SCOPE,
    MdKind::NOALIAS,
    MdKind::ACCESS_GROUP,
    MdKind::NOALIAS_ADDRSPACE,
    MdKind::MEMPROF,
    MdKind::CALLSITE,
    MdKind::CALLEE_TYPE,
    MdKind::MMRA,
    MdKind::ANNOTATION,
    MdKind::CAPTURES,
];

#[inline]
pub fn check(site: &Site<'_>, faults: &mut Faults) {
    for &attachment in site.func.body.attachments(site.id) {
        faults.place.node = Some(attachment.node);
        check_one(site, attachment, faults);
        faults.place.node = None;
    }
}

fn check_one(site: &Site<'_>, Attachment { kind, node }: Attachment, faults: &mut Faults) {
    let facts = site.facts;
    let operands = facts.ctx.metadata.node(node).refs;
    if !faults.passes(check_place(site, kind)) {
        return;
    }
    match kind {
        MdKind::PROF => faults.add(profile::check(site, operands)),
        MdKind::RANGE => {
            let bits = site.types.int_bits(site.types.scalar(site.ty));
            faults.add(ranges::check(facts, kind, node.into(), bits));
        }
        _ => {
            let check = |faults: &mut Faults| {
                let check = || check_content(facts, kind, node.into(), operands);
                faults.add(facts.long_lists.check(node.into(), operands.len(), Rule::Content(kind), check));
            };
            match SLOW_KINDS.iter().position(|&slow| slow == kind) {
                Some(key) => facts.passed_attachments.once(node.as_u32(), key as u32, faults, check),
                None => check(faults),
            }
        }
    }
}

fn check_place(site: &Site<'_>, kind: MdKind) -> Check {
    let (op, types) = (site.op, site.types);
    let is_pointer = |ty| types.address_space(ty).is_some();
    let (is_load, is_store) = (matches!(op, Op::Load(_)), matches!(op, Op::Store(_)));
    let is_access = is_load || is_store || matches!(op, Op::AtomicRmw(..) | Op::CmpXchg { .. });
    let (loads_pointer, makes_pointer) =
        (is_load && is_pointer(site.ty), op == Op::Cast(CastOp::IntToPtr) && is_pointer(site.ty));
    let (fits, places) = match kind {
        MdKind::TBAA => {
            (is_access || matches!(op, Op::Call(_) | Op::VaArg), "memory accesses, `call` and `va_arg`")
        }
        MdKind::FPMATH => (types.is_float_like(site.ty), "floating-point results"),
        MdKind::RANGE => (is_load || matches!(op, Op::Call(_) | Op::Invoke(_)), "loads and calls"),
        MdKind::NOALIAS_ADDRSPACE => (is_access || matches!(op, Op::Call(_)), "memory accesses and `call`"),
        MdKind::INVARIANT_GROUP => (is_load || is_store, "loads and stores"),
        MdKind::NONNULL | MdKind::ALIGN => (loads_pointer, "loads of a pointer; a call uses the attribute"),
        MdKind::DEREFERENCEABLE | MdKind::DEREFERENCEABLE_OR_NULL => (
            loads_pointer || makes_pointer,
            "a `load` or `inttoptr` that gives a pointer; a call uses the attribute",
        ),
        MdKind::NOFREE => (makes_pointer, "an `inttoptr` that gives a pointer"),
        MdKind::CAPTURES => (is_store && is_pointer(site.operand_type(0)), "stores of a pointer"),
        MdKind::MEMPROF | MdKind::CALLSITE | MdKind::CALLEE_TYPE | MdKind::ALLOC_TOKEN => {
            (op.as_call().is_some(), "calls")
        }
        MdKind::MMRA => (
            is_access || matches!(op, Op::Fence(..)) || call_touches_memory(site),
            "instructions that touch or order memory",
        ),
        _ => return Ok(()),
    };
    ensure!(
        fits,
        MetadataPlace,
        "{} is on `{}` of type {}, but is only for {places}",
        site.facts.kind_name(kind),
        op.keyword(),
        site.facts.ty(site.ty)
    );
    Ok(())
}

fn call_touches_memory(site: &Site<'_>) -> bool {
    CallSite::new(site).is_some_and(|call| {
        let limit = |list| {
            site.facts
                .attributes
                .of_function(list)
                .int(AttrKind::Memory)
                .map_or(MemoryEffects::ANY, MemoryEffects)
        };
        limit(call.details.attributes).intersect(limit(call.declared)) != MemoryEffects::NONE
            || call.bundle(b"deopt").is_some()
    })
}

fn check_content(facts: &Facts<'_>, kind: MdKind, node: Md, operands: &[Md]) -> Check {
    let is_string = |md: &Md| md.as_string().is_some();
    let one_i64 = || if let [number] = *operands { facts.md_int_of(number, TypeId::I64) } else { None };
    let (fits, expected) = match kind {
        MdKind::TBAA => return tbaa::check_tag(facts, operands),
        MdKind::ALIAS_SCOPE | MdKind::NOALIAS => return aliasing::check_scopes(facts, operands),
        MdKind::ACCESS_GROUP => return aliasing::check_access_groups(facts, node),
        MdKind::NOALIAS_ADDRSPACE => return ranges::check(facts, kind, node, Some(32)),
        MdKind::MEMPROF => return profile::check_memory_profile(facts, operands),
        MdKind::CALLSITE => (profile::is_call_stack(facts, node), "one or more integers"),
        MdKind::FPMATH => {
            (matches!(*operands, [ulps] if is_positive_float(facts, ulps)), "one positive, finite `float`")
        }
        MdKind::NONNULL | MdKind::NOFREE => (operands.is_empty(), "nothing"),
        MdKind::ALIGN => {
            (one_i64().and_then(Align::from_bytes).is_some(), "one `i64` that is a power of two up to 2^32")
        }
        MdKind::DEREFERENCEABLE | MdKind::DEREFERENCEABLE_OR_NULL => (one_i64().is_some(), "one `i64`"),
        MdKind::CALLEE_TYPE => (
            operands.iter().all(|&md| is_generalized_type(facts, md)),
            "nodes of a zero and a type name that ends in `.generalized`",
        ),
        MdKind::MMRA => {
            let is_tag =
                |md: Md| facts.tuple(md).is_some_and(|pair| pair.len() == 2 && pair.iter().all(is_string));
            (
                is_tag(node) || facts.tuple(node).is_some_and(|tags| tags.iter().all(|&tag| is_tag(tag))),
                "two strings, or nodes of two strings",
            )
        }
        MdKind::ANNOTATION => {
            let are_strings = |list: Md, parts: &[Md]| {
                facts.long_lists.find(list, parts, Sought::NoString, |md| !is_string(&md)).is_none()
            };
            let is_note =
                |md: &Md| is_string(md) || facts.tuple(*md).is_some_and(|parts| are_strings(*md, parts));
            (
                facts.tuple(node).is_some_and(|notes| !notes.is_empty() && notes.iter().all(is_note)),
                "one or more strings, or nodes of strings",
            )
        }
        MdKind::CAPTURES => {
            let is_component =
                |&md: &Md| facts.ctx.md_str(md).is_some_and(|word| CAPTURE_COMPONENTS.contains(&word));
            (
                !operands.is_empty() && operands.iter().all(is_component),
                "one or more of \"address\", \"address_is_null\", \"provenance\" and \"read_provenance\"",
            )
        }
        MdKind::ALLOC_TOKEN => (
            matches!(operands, [name, flag] if is_string(name) && facts.md_int(*flag).is_some()),
            "a string and an integer",
        ),
        _ => return Ok(()),
    };
    ensure!(fits, MetadataShape, "{} must hold {expected}", facts.kind_name(kind));
    Ok(())
}

fn is_positive_float(facts: &Facts<'_>, md: Md) -> bool {
    let constant = md.as_const().filter(|&id| facts.ctx.constants.ty(id) == TypeId::FLOAT);
    let Some(&Constant::Float([bits, _])) = constant.map(|id| &facts.ctx.constants[id]) else { return false };
    let value = f32::from_bits(bits as u32);
    value.is_finite() && value > 0.0
}

fn is_generalized_type(facts: &Facts<'_>, md: Md) -> bool {
    let Some(&[offset, name]) = facts.operands_of(md) else { return false };
    facts.ctx.md_u64(offset) == Some(0)
        && facts.ctx.md_str(name).is_some_and(|name| name.ends_with(b".generalized"))
}
