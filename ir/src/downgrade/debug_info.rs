//! Debug-info nodes, rewritten in place so that whatever refers to them stays right.

use super::Target;
use super::debug_records::{expression_since, fragment_of};
use crate::debug_info::dwarf::Vocabulary;
use crate::debug_info::{
    ABSENT, Field, FieldType, compile_unit, composite_type, derived_type, global_variable,
    global_variable_expression, subprogram, subrange,
};
use crate::version::since;
use crate::{Context, Md, Module, NodeBuilder, NodeId, NodeKind, TypeId};

const NAMELESS_VARIABLES: u8 = 15;
const RETAINED_IMPORTS: u8 = 17;
const UNBOUNDED_SUBRANGES: u8 = 19;
const APPLE_NAME_TABLES: u8 = 17;

const DW_TAG_MEMBER: u64 = 0x0D;
const DW_TAG_STRUCTURE_TYPE: u64 = 0x13;
const DW_TAG_TYPEDEF: u64 = 0x16;
const DW_LANG_C: u64 = 0x02;
const APPLE_NAME_TABLE: u64 = 3;

/// The tags that derived and composite types have gained, each with its first version and the nearest older tag.
const NEWER_TAGS: &[(&str, u8, u64)] = &[
    ("DW_TAG_variant", 21, DW_TAG_STRUCTURE_TYPE),
    ("DW_TAG_variable", 18, DW_TAG_MEMBER),
    ("DW_TAG_template_alias", 19, DW_TAG_TYPEDEF),
    ("DW_TAG_LLVM_ptrauth_type", 19, DW_TAG_TYPEDEF),
];

pub(super) fn downgrade(module: &mut Module, target: &mut Target) {
    let ctx = &mut module.ctx;
    for id in (0..ctx.metadata.count() as u32).map(NodeId) {
        if matches!(ctx.metadata.kind(id), NodeKind::Tuple | NodeKind::Expression | NodeKind::AssignId) {
            continue;
        }
        let mut node = NodeBuilder::from(ctx.metadata.node(id));
        if target.drops(node.kind.since(), format_args!("what only `!{}` can say", node.kind.keyword())) {
            node = older_kind(&node);
        }
        match node.kind {
            NodeKind::CompileUnit => older_unit(&mut node, target),
            NodeKind::Subprogram => trim_retained_nodes(ctx, &mut node, target),
            NodeKind::DerivedType => retag(&mut node, derived_type::TAG, target),
            NodeKind::CompositeType => retag(&mut node, composite_type::TAG, target),
            _ => complete(ctx, &mut node, target),
        }
        clear_newer_fields(ctx, &mut node, target);
        if node.node() != ctx.metadata.node(id) {
            ctx.metadata.overwrite(id, node.node());
        }
    }
}

/// A fixed-point type becomes a basic type and a subrange type a typedef, with the fields that both have.
fn older_kind(node: &NodeBuilder) -> NodeBuilder {
    let is_basic = node.kind == NodeKind::FixedPointType;
    let mut older = NodeBuilder::new(if is_basic { NodeKind::BasicType } else { NodeKind::DerivedType });
    older.distinct = node.distinct;
    if !is_basic {
        older.set_int(derived_type::TAG, DW_TAG_TYPEDEF);
    }
    for &field in older.kind.fields() {
        match node.kind.fields().iter().find(|it| it.name == field.name) {
            Some(&same) if field.ty.is_ref() => older.set(field, node.node().get(same)),
            Some(&same) => older.set_int(field, node.node().int(same)),
            None => {}
        }
    }
    older
}

fn clear_newer_fields(ctx: &Context, node: &mut NodeBuilder, target: &mut Target) {
    for &field in node.kind.fields() {
        let what = format_args!("the field `{}` of `!{}`", field.name, node.kind.keyword());
        if !field.ty.is_ref() {
            if node.node().int(field) != field.default && target.drops(field.since, what) {
                node.set_int(field, field.default);
            }
            continue;
        }
        let md = node.node().get(field);
        let since = match field.ty {
            _ if md.is_null() => 0,
            FieldType::Size if ctx.md_u64(md).is_none() => since::SIZES_AS_METADATA,
            _ => field.since.max(expression_since(ctx, md)),
        };
        if target.drops(since, what) {
            node.set(field, Md::NULL);
        }
    }
}

fn older_unit(unit: &mut NodeBuilder, target: &mut Target) {
    let has_apple_tables = unit.node().int(compile_unit::NAME_TABLE_KIND) == APPLE_NAME_TABLE;
    if has_apple_tables && target.drops(APPLE_NAME_TABLES, "the choice of Apple's name tables") {
        unit.set_int(compile_unit::NAME_TABLE_KIND, compile_unit::NAME_TABLE_KIND.default);
    }
    // Most languages have the same name in both of DWARF's lists.
    let name = unit.node().int(compile_unit::SOURCE_LANGUAGE_NAME);
    if name != ABSENT && !target.has(compile_unit::SOURCE_LANGUAGE_NAME.since) {
        let short = Vocabulary::LanguageName.short_name(name).unwrap_or_default();
        let language = Vocabulary::Language.entries().iter().find(|(_, it)| it.starts_with(short));
        unit.set_int(compile_unit::LANGUAGE, language.map_or(DW_LANG_C, |&(number, _)| number));
        unit.set_int(compile_unit::SOURCE_LANGUAGE_NAME, ABSENT);
    }
}

fn trim_retained_nodes(ctx: &mut Context, function: &mut NodeBuilder, target: &mut Target) {
    let Some(list) = function.node().get(subprogram::RETAINED_NODES).as_node() else { return };
    let all = ctx.metadata.node(list).refs;
    let is_import = |md: Md| ctx.metadata.node_of_kind(md, NodeKind::ImportedEntity).is_some();
    let kept: Vec<Md> = all.iter().copied().filter(|&md| !is_import(md)).collect();
    if kept.len() < all.len() && target.drops(RETAINED_IMPORTS, "the imports within a function") {
        function.set(subprogram::RETAINED_NODES, ctx.metadata.tuple(&kept).into());
    }
}

fn retag(node: &mut NodeBuilder, field: Field, target: &mut Target) {
    let tag = Some(node.node().int(field));
    if let Some(&(name, since, older)) =
        NEWER_TAGS.iter().find(|row| Vocabulary::Tag.number(row.0.as_bytes()) == tag)
        && target.drops(since, format_args!("the tag {name}"))
    {
        node.set_int(field, older);
    }
}

/// Fills in what older verifiers insist on.
fn complete(ctx: &mut Context, node: &mut NodeBuilder, target: &mut Target) {
    let lacks = |fields: &[Field]| fields.iter().all(|&field| node.node().get(field).is_null());
    match node.kind {
        NodeKind::Subrange
            if !target.has(UNBOUNDED_SUBRANGES) && lacks(&[subrange::COUNT, subrange::UPPER_BOUND]) =>
        {
            node.set(subrange::COUNT, ctx.signed_int(TypeId::I64, -1).into());
        }
        NodeKind::GlobalVariable if !target.has(NAMELESS_VARIABLES) && lacks(&[global_variable::NAME]) => {
            node.set(global_variable::NAME, ctx.md_string(b".str"));
        }
        NodeKind::GlobalVariableExpression => {
            let expression = node.node().get(global_variable_expression::EXPR);
            if target.drops(expression_since(ctx, expression), "a variable's location with a newer operation")
            {
                node.set(global_variable_expression::EXPR, fragment_of(ctx, expression));
            }
        }
        _ => {}
    }
}
