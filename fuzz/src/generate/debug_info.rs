//! Debug info. Each kind of node is given the fields that its validity depends on, and any of the
//! others that its row in the table lists.

use bcforge_ir::NodeKind;
use bcforge_ir::debug_info::{Field, FieldType};

use super::Generator;

/// The fields that are valid only beside certain values of others.
const DEPENDENT_FIELDS: &[&str] = &[
    "arg",
    "checksum",
    "dwarfAddressSpace",
    "factor",
    "sourceLanguageVersion",
    "isUnsigned",
    "source",
    "keyInstructions",
    "atomGroup",
    "atomRank",
    "identifier",
];

/// The nodes that others need.
#[derive(Clone)]
pub(super) struct Unit {
    unit: String,
    file: String,
    ty: String,
}

impl Generator<'_> {
    fn free_field(&mut self, field: &Field) -> Option<String> {
        Some(match field.ty {
            FieldType::String => self.string(),
            FieldType::Bool => self.integer(1),
            FieldType::Signed => self.integer(32),
            FieldType::Size => self.dice.number().to_string(),
            FieldType::Unsigned(max) => (self.dice.number() & max >> 1).to_string(),
            _ => return None,
        })
    }

    fn debug_node(&mut self, kind: NodeKind, distinct: bool, fixed: &str) -> String {
        let mut fields: Vec<String> = fixed.split_terminator("; ").map(str::to_owned).collect();
        for field in kind.fields() {
            let is_free = !DEPENDENT_FIELDS.contains(&field.name)
                && !fields.iter().any(|it| it.starts_with(&format!("{}:", field.name)));
            if is_free && (field.required || self.dice.one_in(3)) {
                fields.extend(self.free_field(field).map(|value| format!("{}: {value}", field.name)));
            }
        }
        self.node(format!(
            "{}!{}({})",
            if distinct { "distinct " } else { "" },
            kind.keyword(),
            fields.join(", ")
        ))
    }

    pub(super) fn begin_debug_info(&mut self) {
        let checksum =
            self.dice.maybe("checksumkind: CSK_MD5; checksum: \"00112233445566778899aabbccddeeff\"");
        let file = self.debug_node(NodeKind::File, false, checksum);
        let ty = self.debug_node(NodeKind::BasicType, false, "encoding: DW_ATE_signed");
        let language = self.dice.pick(&[
            "language: DW_LANG_C11",
            "language: 65535",
            "sourceLanguageName: DW_LNAME_Rust",
        ]);
        let unit = self.debug_node(
            NodeKind::CompileUnit,
            true,
            &format!("{language}; file: {file}; emissionKind: FullDebug"),
        );
        let version = self.node("!{i32 2, !\"Debug Info Version\", i32 3}");
        self.line(format!("!llvm.module.flags = !{{{version}}}\n!llvm.dbg.cu = !{{{unit}}}"));
        let unit = Unit { unit, file, ty };
        let count = self.dice.below(6);
        let nodes = self.list(count, |this| this.standalone_node(&unit));
        self.line(format!("!described = !{{{nodes}}}"));
        self.debug = Some(unit);
    }

    /// A node that is valid wherever it is used.
    fn standalone_node(&mut self, Unit { unit, file, ty }: &Unit) -> String {
        let (wide, itself) = (self.integer(128), self.last_node + 1);
        let (kind, fixed) = self.dice.pick(&[
            (NodeKind::Generic, format!("tag: DW_TAG_entry_point; operands: {{{ty}, null}}")),
            (NodeKind::Subrange, format!("count: 5; lowerBound: -{itself}")),
            (
                NodeKind::GenericSubrange,
                "count: 2; lowerBound: -1; stride: !DIExpression(DW_OP_dup)".to_owned(),
            ),
            (NodeKind::Enumerator, format!("value: {wide}")),
            (
                NodeKind::FixedPointType,
                "encoding: DW_ATE_signed_fixed; kind: Rational; numerator: -3; denominator: 1".to_owned(),
            ),
            (NodeKind::StringType, "encoding: DW_ATE_UTF".to_owned()),
            (
                NodeKind::DerivedType,
                format!("tag: DW_TAG_pointer_type; baseType: {ty}; flags: DIFlagPrivate | DIFlagArtificial"),
            ),
            (NodeKind::SubrangeType, format!("baseType: {ty}; lowerBound: 1; upperBound: 9")),
            (
                NodeKind::CompositeType,
                format!(
                    "tag: DW_TAG_structure_type; file: {file}; \
                 vtableHolder: !{itself}; runtimeLang: DW_LANG_ObjC"
                ),
            ),
            (NodeKind::Namespace, format!("scope: {unit}")),
            (NodeKind::CommonBlock, format!("scope: {unit}; file: {file}")),
            (NodeKind::Macro, "type: DW_MACINFO_undef".to_owned()),
            (NodeKind::MacroFile, format!("file: {file}")),
            (NodeKind::Module, format!("scope: null; file: {file}")),
            (NodeKind::TemplateType, format!("type: {ty}")),
            (NodeKind::TemplateValue, format!("type: {ty}; value: i128 {wide}")),
            (NodeKind::ObjCProperty, format!("file: {file}; type: {ty}")),
            (
                NodeKind::ImportedEntity,
                format!("tag: DW_TAG_imported_declaration; scope: {unit}; entity: {ty}; file: {file}"),
            ),
        ]);
        // A subrange is never distinct once it is read from bitcode.
        let distinct = self.dice.one_in(4) && !matches!(kind, NodeKind::Subrange | NodeKind::GenericSubrange);
        self.debug_node(kind, distinct, &fixed)
    }

    pub(super) fn variable_debug_info(&mut self) -> Option<String> {
        let Unit { unit, file, ty } = self.debug.clone()?;
        let variable = self.debug_node(
            NodeKind::GlobalVariable,
            true,
            &format!("scope: {unit}; file: {file}; type: {ty}"),
        );
        Some(self.debug_node(
            NodeKind::GlobalVariableExpression,
            false,
            &format!("var: {variable}; expr: !DIExpression()"),
        ))
    }

    pub(super) fn subprogram(&mut self) -> Option<String> {
        let Unit { unit, file, ty } = self.debug.clone()?;
        let signature = self.debug_node(NodeKind::SubroutineType, false, &format!("types: !{{null, {ty}}}"));
        let fixed = format!(
            "file: {file}; type: {signature}; spFlags: DISPFlagDefinition | DISPFlagPure; unit: {unit}"
        );
        Some(self.debug_node(NodeKind::Subprogram, true, &fixed))
    }

    fn scope(&mut self) -> Option<String> {
        let subprogram = self.body.subprogram.clone()?;
        Some(match self.dice.below(8) {
            6 => self.debug_node(NodeKind::LexicalBlock, true, &format!("scope: {subprogram}; line: 3")),
            7 => self.debug_node(NodeKind::LexicalBlockFile, false, &format!("scope: {subprogram}")),
            _ => subprogram,
        })
    }

    pub(super) fn location(&mut self) -> Option<String> {
        let scope = self.scope()?;
        Some(self.debug_node(NodeKind::Location, false, &format!("scope: {scope}")))
    }

    pub(super) fn debug_record(&mut self) {
        let (Some(Unit { file, ty, .. }), Some(scope), Some(location)) =
            (self.debug.clone(), self.scope(), self.location())
        else {
            return;
        };
        let variable =
            self.debug_node(NodeKind::LocalVariable, false, &format!("scope: {scope}; type: {ty}"));
        let (value_type, address) = (self.scalar_type(), self.typed_value(bcforge_ir::TypeId::PTR));
        let (value, number) = (self.typed_value(value_type), self.dice.number());
        let record = match self.dice.below(6) {
            0 => format!("declare({address}, {variable}, !DIExpression(DW_OP_plus_uconst, {number})"),
            1 => format!("declare_value({value}, {variable}, !DIExpression()"),
            2 => format!(
                "label({}",
                self.debug_node(NodeKind::Label, false, &format!("scope: {scope}; file: {file}"))
            ),
            3 => format!(
                "value(!DIArgList({value}, {address}), {variable}, !DIExpression(DW_OP_LLVM_arg, 1, DW_OP_stack_value)"
            ),
            4 => {
                let id = self.debug_node(NodeKind::AssignId, true, "");
                format!(
                    "assign({value}, {variable}, !DIExpression(), {id}, {address}, !DIExpression(DW_OP_deref)"
                )
            }
            _ => format!("value({value}, {variable}, !DIExpression()"),
        };
        self.raw_line(&format!("#dbg_{record}, {location})"));
    }
}
