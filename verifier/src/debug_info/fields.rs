//! The table of what each field of each kind of node may refer to.

use bcforge_ir::NodeKind::{self, *};
use bcforge_ir::debug_info::*;
use bcforge_ir::{Md, Node};

use crate::facts::Facts;
use crate::long_lists::Sought;
use crate::problem::Check;

/// A set of kinds of metadata, and the words for it. Bit `kind as u32` stands for a kind of node.
#[derive(Clone, Copy)]
pub struct Kinds(u64, pub &'static str);

const NULL: u64 = 1 << 63;
const CONSTANT: u64 = 1 << 62;
const STRING: u64 = 1 << 61;

const fn bits(kinds: &[NodeKind]) -> u64 {
    match kinds {
        [] => 0,
        [first, rest @ ..] => 1 << *first as u32 | bits(rest),
    }
}

impl Kinds {
    const fn of(kinds: &[NodeKind], words: &'static str) -> Self {
        Self(bits(kinds), words)
    }

    const fn optional(self) -> Self {
        Self(self.0 | NULL, self.1)
    }

    #[inline(always)]
    pub fn admits(self, facts: &Facts<'_>, md: Md) -> bool {
        let bit = match md.as_node() {
            Some(id) => 1 << facts.ctx.metadata.kind(id) as u32,
            None if md.is_null() => NULL,
            None if md.as_const().is_some() => CONSTANT,
            None => STRING,
        };
        self.0 & bit != 0
    }
}

const TYPES: u64 =
    bits(&[BasicType, FixedPointType, StringType, DerivedType, CompositeType, SubroutineType, SubrangeType]);
const COMPUTED: u64 = bits(&[LocalVariable, GlobalVariable, Expression]);
const NOT_ENTITIES: u64 =
    bits(&[Tuple, Expression, Location, AssignId, GlobalVariableExpression, Macro, MacroFile]);

pub const TYPE: Kinds = Kinds(TYPES | NULL, "a type");
pub const TUPLE: Kinds = Kinds::of(&[Tuple], "a list").optional();
pub const LOCAL_SCOPE: Kinds =
    Kinds::of(&[Subprogram, LexicalBlock, LexicalBlockFile], "a subprogram or a lexical block");
const SCOPE: Kinds = Kinds(
    TYPES | LOCAL_SCOPE.0 | bits(&[File, CompileUnit, Namespace, CommonBlock, Module]) | NULL,
    "a scope",
);
const FILE: Kinds = Kinds::of(&[File], "a `DIFile`").optional();
const NAME: Kinds = Kinds(STRING, "a name");
const FIXED_SIZE: Kinds = Kinds(CONSTANT | NULL, "a number");
const AMOUNT: Kinds = Kinds(COMPUTED | CONSTANT | NULL, "a number, a variable or an expression");
const MEMBER_OR_AMOUNT: Kinds =
    Kinds(AMOUNT.0 | bits(&[DerivedType]), "a number, a variable, a member or an expression");
const COMPUTED_AMOUNT: Kinds = Kinds(COMPUTED, "a number, a variable or an expression");
const DERIVED_TYPE: Kinds = Kinds::of(&[DerivedType], "a `DIDerivedType`").optional();
const TEMPLATE_PARAMETER: Kinds = Kinds::of(&[TemplateType, TemplateValue], "a template parameter");
const MACRO: Kinds = Kinds::of(&[Macro, MacroFile], "a macro or a macro file");

/// What one field may be.
#[derive(Clone, Copy)]
pub enum Rule {
    Is(Field, Kinds),
    /// Null, or a list of these.
    Lists(Field, Kinds),
}

use Rule::{Is, Lists};

#[inline(always)]
pub fn rules(kind: NodeKind) -> &'static [Rule] {
    match kind {
        Location => {
            const {
                &[
                    Is(location::SCOPE, LOCAL_SCOPE),
                    Is(location::INLINED_AT, Kinds::of(&[Location], "a `DILocation`").optional()),
                ]
            }
        }
        Subrange => &[
            Is(subrange::COUNT, AMOUNT),
            Is(subrange::LOWER_BOUND, AMOUNT),
            Is(subrange::UPPER_BOUND, AMOUNT),
            Is(subrange::STRIDE, AMOUNT),
        ],
        GenericSubrange => {
            const {
                &[
                    Is(generic_subrange::COUNT, COMPUTED_AMOUNT.optional()),
                    Is(generic_subrange::LOWER_BOUND, COMPUTED_AMOUNT),
                    Is(generic_subrange::UPPER_BOUND, COMPUTED_AMOUNT.optional()),
                    Is(generic_subrange::STRIDE, COMPUTED_AMOUNT),
                ]
            }
        }
        BasicType => &[Is(basic_type::SIZE, FIXED_SIZE)],
        FixedPointType => &[Is(fixed_point_type::SIZE, FIXED_SIZE)],
        DerivedType => &[
            Is(derived_type::FILE, FILE),
            Is(derived_type::SCOPE, SCOPE),
            Is(derived_type::BASE_TYPE, TYPE),
            Is(derived_type::SIZE, AMOUNT),
        ],
        SubrangeType => &[
            Is(subrange_type::BASE_TYPE, TYPE),
            Is(subrange_type::LOWER_BOUND, MEMBER_OR_AMOUNT),
            Is(subrange_type::UPPER_BOUND, MEMBER_OR_AMOUNT),
            Is(subrange_type::STRIDE, AMOUNT),
            Is(subrange_type::BIAS, AMOUNT),
            Is(subrange_type::SIZE, FIXED_SIZE),
        ],
        CompositeType => &[
            Is(composite_type::FILE, FILE),
            Is(composite_type::SCOPE, SCOPE),
            Is(composite_type::BASE_TYPE, TYPE),
            Is(composite_type::VTABLE_HOLDER, TYPE),
            Is(composite_type::DISCRIMINATOR, DERIVED_TYPE),
            Is(composite_type::SIZE, AMOUNT),
            Lists(composite_type::ELEMENTS, Kinds(!NULL, "a member")),
            Lists(composite_type::TEMPLATE_PARAMS, TEMPLATE_PARAMETER),
        ],
        SubroutineType => &[Lists(subroutine_type::TYPES, TYPE)],
        CompileUnit => {
            const {
                &[
                    Is(compile_unit::FILE, Kinds::of(&[File], FILE.1)),
                    Lists(compile_unit::ENUMS, Kinds::of(&[CompositeType], "an enumeration")),
                    Lists(
                        compile_unit::RETAINED_TYPES,
                        Kinds(TYPES | bits(&[Subprogram]), "a type or a subprogram"),
                    ),
                    Lists(
                        compile_unit::GLOBALS,
                        Kinds::of(&[GlobalVariableExpression], "a `DIGlobalVariableExpression`"),
                    ),
                    Lists(compile_unit::IMPORTS, Kinds::of(&[ImportedEntity], "a `DIImportedEntity`")),
                    Lists(compile_unit::MACROS, MACRO),
                ]
            }
        }
        Subprogram => {
            const {
                &[
                    Is(subprogram::FILE, FILE),
                    Is(subprogram::SCOPE, SCOPE),
                    Is(subprogram::TYPE, Kinds::of(&[SubroutineType], "a `DISubroutineType`").optional()),
                    Is(subprogram::CONTAINING_TYPE, TYPE),
                    Is(subprogram::DECLARATION, Kinds::of(&[Subprogram], "a subprogram").optional()),
                    Is(subprogram::UNIT, Kinds::of(&[CompileUnit], "a compile unit").optional()),
                    Lists(subprogram::TEMPLATE_PARAMS, TEMPLATE_PARAMETER),
                    Lists(subprogram::THROWN_TYPES, Kinds(TYPES, TYPE.1)),
                    Lists(
                        subprogram::RETAINED_NODES,
                        Kinds::of(&[LocalVariable, Label, ImportedEntity], "a variable, label or import"),
                    ),
                ]
            }
        }
        LexicalBlock => &[Is(lexical_block::SCOPE, LOCAL_SCOPE)],
        LexicalBlockFile => &[Is(lexical_block_file::SCOPE, LOCAL_SCOPE)],
        Namespace => &[Is(namespace::SCOPE, SCOPE)],
        CommonBlock => {
            const {
                &[
                    Is(common_block::SCOPE, SCOPE),
                    Is(
                        common_block::DECLARATION,
                        Kinds::of(&[GlobalVariable], "a global variable").optional(),
                    ),
                ]
            }
        }
        Macro => &[Is(macro_definition::NAME, NAME)],
        MacroFile => &[Is(macro_file::FILE, FILE), Lists(macro_file::NODES, MACRO)],
        Module => &[Is(module::NAME, NAME)],
        TemplateType => &[Is(template_type::TYPE, TYPE)],
        TemplateValue => &[Is(template_value::TYPE, TYPE)],
        GlobalVariable => &[
            Is(global_variable::FILE, FILE),
            Is(global_variable::SCOPE, SCOPE),
            Is(global_variable::TYPE, TYPE),
            Is(global_variable::DECLARATION, DERIVED_TYPE),
        ],
        LocalVariable => {
            const {
                &[
                    Is(local_variable::FILE, FILE),
                    Is(local_variable::SCOPE, LOCAL_SCOPE),
                    Is(
                        local_variable::TYPE,
                        Kinds(TYPE.0 & !bits(&[SubroutineType]), "a type other than a function's"),
                    ),
                ]
            }
        }
        Label => &[Is(label::FILE, FILE), Is(label::SCOPE, LOCAL_SCOPE)],
        GlobalVariableExpression => {
            const {
                &[
                    Is(global_variable_expression::VAR, Kinds::of(&[GlobalVariable], "a global variable")),
                    Is(
                        global_variable_expression::EXPR,
                        Kinds::of(&[Expression], "an expression").optional(),
                    ),
                ]
            }
        }
        ObjCProperty => &[Is(objc_property::FILE, FILE), Is(objc_property::TYPE, TYPE)],
        ImportedEntity => &[
            Is(imported_entity::SCOPE, SCOPE),
            Is(imported_entity::ENTITY, Kinds(!(NOT_ENTITIES | CONSTANT | STRING), "a debug-info entity")),
        ],
        _ => &[],
    }
}

impl Rule {
    #[inline(always)]
    pub fn check(&self, facts: &Facts<'_>, node: Node<'_>) -> Check {
        match *self {
            Is(field, kinds) if kinds.admits(facts, node.get(field)) => Ok(()),
            Is(field, kinds) => wrong(facts, node, field, None, node.get(field), kinds),
            Lists(field, _) if node.get(field).is_null() => Ok(()),
            Lists(field, kinds) => check_list(facts, node, field, kinds),
        }
    }
}

fn check_list(facts: &Facts<'_>, node: Node<'_>, field: Field, kinds: Kinds) -> Check {
    let Some(entries) = facts.tuple(node.get(field)) else {
        return wrong(facts, node, field, None, node.get(field), TUPLE);
    };
    let index = facts
        .long_lists
        .find(node.get(field), entries, Sought::OtherKind(kinds.0), |entry| !kinds.admits(facts, entry));
    index.map_or(Ok(()), |index| wrong(facts, node, field, Some(index), entries[index], kinds))
}

#[cold]
fn wrong(
    facts: &Facts<'_>,
    node: Node<'_>,
    field: Field,
    entry: Option<usize>,
    found: Md,
    kinds: Kinds,
) -> Check {
    let entry = entry.map(|index| format!("entry {index} of ")).unwrap_or_default();
    fail!(
        DebugField,
        "{entry}`{}:` in a `{}` is {}, but must be {}",
        field.name,
        node.kind.keyword(),
        facts.md(found),
        kinds.1
    )
}
