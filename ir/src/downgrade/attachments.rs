//! The metadata on instructions and globals.

use super::{Target, each_body, each_global};
use crate::error::Result;
use crate::{Attachment, Context, InstId, MdKind, Module, NodeId};

const RANGES_OF_VECTORS: u8 = 17;
const ANNOTATION_TUPLES: u8 = 17;
const EXPECTED_WEIGHTS: u8 = 19;
const UNKNOWN_WEIGHTS: u8 = 22;
/// The nodes of memory profiles have had today's operands since this.
const MEMORY_PROFILES: u8 = 20;

/// The newer kinds that put something into the object file, so that dropping one would change the meaning.
const NO_HINTS: &[MdKind] =
    &[MdKind::EXCLUDE, MdKind::FUNC_SANITIZE, MdKind::KCFI_TYPE, MdKind::PCSECTIONS, MdKind::IMPLICIT_REF];

pub(super) fn downgrade(module: &mut Module, target: &mut Target) -> Result<()> {
    each_global(module, |module, id| {
        for attachment in std::mem::take(&mut module.globals[id].attachments) {
            let node = older(&mut module.ctx, attachment, false, target)?;
            module.globals[id].attachments.extend(node.map(|node| Attachment { node, ..attachment }));
        }
        Ok(())
    })?;
    each_body(module, |module, _, body| {
        for inst in body.all_insts().collect::<Vec<InstId>>() {
            let is_vector = module.ctx.types.vector_shape(body[inst].ty).is_some();
            for attachment in body.attachments(inst).to_vec() {
                let node = older(&mut module.ctx, attachment, is_vector, target);
                body.set_attachment(
                    inst,
                    attachment.kind,
                    node.map_err(|error| error.or_at(body.position(inst)))?,
                );
            }
        }
        Ok(())
    })
}

fn older(
    ctx: &mut Context,
    attachment: Attachment,
    is_vector: bool,
    target: &mut Target,
) -> Result<Option<NodeId>> {
    let Attachment { kind, node } = attachment;
    let refs = ctx.metadata.node(node).refs;
    let has_word = |index: usize, word: &[u8]| refs.get(index).and_then(|&md| ctx.md_str(md)) == Some(word);
    let since = match kind {
        MdKind::PROF
            if has_word(1, b"expected") && target.drops(EXPECTED_WEIGHTS, "the origin of branch weights") =>
        {
            let plain = [&refs[..1], &refs[2..]].concat();
            return Ok(Some(ctx.metadata.tuple(&plain)));
        }
        MdKind::PROF if has_word(0, b"unknown") => UNKNOWN_WEIGHTS,
        MdKind::RANGE if is_vector => RANGES_OF_VECTORS,
        MdKind::ANNOTATION if refs.iter().any(|md| md.as_node().is_some()) => ANNOTATION_TUPLES,
        MdKind::MEMPROF | MdKind::CALLSITE => MEMORY_PROFILES,
        _ => kind.since(),
    };
    let what = format_args!("the attachment `!{}`", ctx.md_kind_name(kind).escape_ascii());
    if NO_HINTS.contains(&kind) {
        target.needs(since, what)?;
    }
    Ok((!target.drops(since, what)).then_some(node))
}
