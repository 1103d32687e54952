//! Module flags that changed their name, their value's form or how they merge.

use crate::{Context, Md, Module, NodeId, TypeId};

const FLAGS: &str = "llvm.module.flags";

/// How the linker merges a flag.
const ERROR: u64 = 1;
const OVERRIDE: u64 = 4;
const MAX: u64 = 7;
pub(super) const MIN: u64 = 8;

pub(super) fn new_flag(ctx: &mut Context, behaviour: u64, key: &str, ty: TypeId, value: u64) -> NodeId {
    let operands =
        [ctx.int(TypeId::I32, behaviour).into(), ctx.md_string(key.as_bytes()), ctx.int(ty, value).into()];
    ctx.metadata.tuple(&operands)
}

/// Replaces the operands of each well-formed flag with what `edit` makes of them and of its key.
pub(crate) fn edit_flags(module: &mut Module, mut edit: impl FnMut(&mut Context, &[u8], &mut [Md; 3])) {
    for (index, node) in module.named_nodes(FLAGS).to_vec().into_iter().enumerate() {
        let ctx = &mut module.ctx;
        let Ok(old) = <[Md; 3]>::try_from(ctx.metadata.node(node).refs) else { continue };
        let Some(key) = ctx.md_str(old[1]).map(<[u8]>::to_vec) else { continue };
        let mut new = old;
        edit(ctx, &key, &mut new);
        if new != old {
            module.named_nodes_mut(FLAGS)[index] = module.ctx.metadata.tuple(&new);
        }
    }
}

pub(super) fn upgrade(module: &mut Module) {
    let mut swift_versions = None;
    edit_flags(module, |ctx, key, [behaviour, name, value]| {
        let is_protection = key == b"branch-target-enforcement" || key.starts_with(b"sign-return-address");
        match (key, ctx.md_u64(*behaviour)) {
            (b"PIC Level", Some(ERROR | MAX)) => *behaviour = ctx.int(TypeId::I32, MIN).into(),
            (b"PIE Level", Some(ERROR)) => *behaviour = ctx.int(TypeId::I32, MAX).into(),
            (_, Some(ERROR)) if is_protection => *behaviour = ctx.int(TypeId::I32, MIN).into(),
            (b"amdgpu_code_object_version", _) => *name = ctx.md_string(b"amdhsa_code_object_version"),
            (b"Objective-C Image Info Section", _) => {
                let compact = ctx
                    .md_str(*value)
                    .map(|text| text.iter().copied().filter(|&byte| byte != b' ').collect::<Vec<u8>>());
                *value = compact.map_or(*value, |text| ctx.md_string(&text));
            }
            // Swift once kept its versions in the upper bytes of this flag.
            (b"Objective-C Garbage Collection", _) => {
                let is_wide = value.as_const().is_some_and(|it| ctx.constants.ty(it) != TypeId::I8);
                if let Some(bits) = ctx.md_u64(*value).filter(|_| is_wide) {
                    swift_versions = Some(bits).filter(|&bits| bits > 0xFF).or(swift_versions);
                    (*behaviour, *value) =
                        (ctx.int(TypeId::I32, ERROR).into(), ctx.int(TypeId::I8, bits).into());
                }
            }
            _ => {}
        }
    });
    let mut added = Vec::new();
    if module.flag("Objective-C Image Info Version").is_some()
        && module.flag("Objective-C Class Properties").is_none()
    {
        added.push((OVERRIDE, "Objective-C Class Properties", TypeId::I32, 0));
    }
    if let Some(bits) = swift_versions {
        added.push((ERROR, "Swift ABI Version", TypeId::I32, bits >> 8 & 0xFF));
        added.push((ERROR, "Swift Major Version", TypeId::I8, bits >> 24));
        added.push((ERROR, "Swift Minor Version", TypeId::I8, bits >> 16));
    }
    for (behaviour, key, ty, value) in added {
        let flag = new_flag(&mut module.ctx, behaviour, key, ty, value);
        module.named_nodes_mut(FLAGS).push(flag);
    }
}

/// Linker options were a flag, and are now named metadata.
pub(super) fn move_linker_options(module: &mut Module) {
    const OPTIONS: &str = "llvm.linker.options";
    if let Some(list) =
        module.flag("Linker Options").and_then(Md::as_node).filter(|_| module.named_nodes(OPTIONS).is_empty())
    {
        *module.named_nodes_mut(OPTIONS) =
            module.ctx.metadata.node(list).refs.iter().filter_map(|md| md.as_node()).collect();
    }
}

/// The marker for Objective-C's autorelease optimisation was named metadata, and is now a flag.
/// Returns whether the module had the old form.
pub(super) fn move_autorelease_marker(module: &mut Module) -> bool {
    const KEY: &str = "clang.arc.retainAutoreleasedReturnValueMarker";
    let first = module
        .named_nodes(KEY)
        .first()
        .and_then(|&node| module.ctx.metadata.node(node).refs.first().copied());
    let Some(mut text) = first.and_then(|md| module.ctx.md_str(md)).map(<[u8]>::to_vec) else { return false };
    if let [index] = *memchr::memchr_iter(b'#', &text).collect::<Vec<usize>>() {
        text[index] = b';';
    }
    let ctx = &mut module.ctx;
    let operands = [ctx.int(TypeId::I32, ERROR).into(), ctx.md_string(KEY.as_bytes()), ctx.md_string(&text)];
    let flag = ctx.metadata.tuple(&operands);
    module.named_metadata.retain(|named| Md::from(named.name) != operands[1]);
    module.named_nodes_mut(FLAGS).push(flag);
    true
}
