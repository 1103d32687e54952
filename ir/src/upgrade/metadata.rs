//! Old forms of metadata on instructions.

use hashbrown::HashMap;

use super::Source;
use crate::{Body, Context, GlobalId, InstId, Md, MdKind, MdOperand, Module, NodeId, NodeKind, Op, TypeId};

/// The new form of each `!llvm.loop` node that has been met.
pub(super) type Loops = HashMap<NodeId, NodeId>;

pub(super) fn upgrade_operands_and_attachments(
    module: &mut Module,
    functions: &[GlobalId],
    source: Source,
    loops: &mut Loops,
) {
    let ctx = &mut module.ctx;
    for &id in functions {
        let Some(body) = module.bodies.get_mut(id) else { continue };
        body.md_operands.values_mut().for_each(|operand| unwrap_operand(ctx, operand));
        let mut has_profile = false;
        for attachment in &mut body.attachments {
            let (kind, node) = (attachment.kind, attachment.node);
            has_profile |= kind == MdKind::PROF;
            attachment.node = match kind {
                MdKind::TBAA => access_tag(ctx, node),
                MdKind::LOOP => *loops.entry(node).or_insert_with(|| loop_hints(ctx, node)),
                _ => node,
            };
        }
        if has_profile && source == Source::Bitcode {
            body.insts.keys().for_each(|inst| drop_wrong_weights(ctx, body, inst));
        }
    }
}

/// As an operand, a tuple of one constant is that constant, and a tuple of one null is empty.
fn unwrap_operand(ctx: &mut Context, operand: &mut MdOperand) {
    if let MdOperand::Md(md) = operand
        && let Some(&[only]) = ctx.metadata.node_of_kind(*md, NodeKind::Tuple).map(|node| node.refs)
    {
        match only.as_const() {
            Some(_) => *md = only,
            None if only.is_null() => *md = ctx.metadata.tuple(&[]).into(),
            None => {}
        }
    }
}

/// A `!tbaa` was once a scalar type, and is now an access: a base type, an access type and an offset.
fn access_tag(ctx: &mut Context, node: NodeId) -> NodeId {
    let (scalar, constant_flag) = match *ctx.metadata.node(node).refs {
        [] => return node,
        [first, _, _, ..] if first.as_node().is_some() => return node,
        [name, parent, flag] => (ctx.metadata.tuple(&[name, parent]), Some(flag)),
        _ => (node, None),
    };
    let offset = ctx.int(TypeId::I64, 0);
    ctx.metadata.tuple(&[&[scalar.into(), scalar.into(), offset.into()], constant_flag.as_slice()].concat())
}

/// The hints named `llvm.vectorizer.*` are now named `llvm.loop.*`.
fn loop_hints(ctx: &mut Context, node: NodeId) -> NodeId {
    let old = ctx.metadata.node(node).refs.to_vec();
    let renamed = |hint: Md| {
        let mut operands = ctx.metadata.node_of_kind(hint, NodeKind::Tuple)?.refs.to_vec();
        let name = match ctx.md_str(*operands.first()?)?.strip_prefix(b"llvm.vectorizer.")? {
            b"unroll" => b"llvm.loop.interleave.count".to_vec(),
            rest => [b"llvm.loop.vectorize.", rest].concat(),
        };
        operands[0] = ctx.md_string(&name);
        Some(Md::from(ctx.metadata.tuple(&operands)))
    };
    let new: Vec<Option<Md>> = old.iter().copied().map(renamed).collect();
    if new.iter().all(Option::is_none) {
        return node;
    }
    ctx.metadata.tuple(&new.iter().zip(old).map(|(new, old)| new.unwrap_or(old)).collect::<Vec<Md>>())
}

/// Old LLVM wrote the wrong number of branch weights at times.
fn drop_wrong_weights(ctx: &Context, body: &mut Body, inst: InstId) {
    let Some(node) = body.attachment(inst, MdKind::PROF) else { return };
    let expected = match body[inst].op {
        Op::Br | Op::Switch | Op::IndirectBr => {
            body.operands(inst).iter().filter(|it| it.as_block().is_some()).count()
        }
        Op::Call(_) => 1,
        Op::Select => 2,
        _ => return,
    };
    if let [name, rest @ ..] = ctx.metadata.node(node).refs
        && ctx.md_str(*name) == Some(b"branch_weights")
        && rest.len() - usize::from(rest.first().is_some_and(|origin| origin.as_string().is_some()))
            != expected
    {
        body.set_attachment(inst, MdKind::PROF, None);
    }
}
