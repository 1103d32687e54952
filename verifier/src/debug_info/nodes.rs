//! The rules for one debug-info node, beyond the kinds of its fields.

use bcforge_ir::debug_info::dwarf::Vocabulary;
use bcforge_ir::debug_info::*;
use bcforge_ir::{Md, Metadata, Node, NodeId, NodeKind};

use super::dwarf::*;
use super::{expressions, fields};
use crate::facts::Facts;
use crate::long_lists::Sought;
use crate::problem::{Check, Faults};

const POINTER_TAGS: [u64; 3] = [DW_TAG_POINTER_TYPE, DW_TAG_REFERENCE_TYPE, DW_TAG_RVALUE_REFERENCE_TYPE];
const MEMBER_TAGS: [u64; 3] = [DW_TAG_MEMBER, DW_TAG_INHERITANCE, DW_TAG_VARIABLE];
const OTHER_DERIVED_TAGS: [u64; 11] = [
    DW_TAG_TYPEDEF,
    DW_TAG_PTR_TO_MEMBER_TYPE,
    DW_TAG_CONST_TYPE,
    DW_TAG_IMMUTABLE_TYPE,
    DW_TAG_VOLATILE_TYPE,
    DW_TAG_RESTRICT_TYPE,
    DW_TAG_ATOMIC_TYPE,
    DW_TAG_LLVM_PTRAUTH_TYPE,
    DW_TAG_FRIEND,
    DW_TAG_SET_TYPE,
    DW_TAG_TEMPLATE_ALIAS,
];
const COMPOSITE_TAGS: [u64; 8] = [
    DW_TAG_STRUCTURE_TYPE,
    DW_TAG_ARRAY_TYPE,
    DW_TAG_UNION_TYPE,
    DW_TAG_ENUMERATION_TYPE,
    DW_TAG_CLASS_TYPE,
    DW_TAG_VARIANT_PART,
    DW_TAG_VARIANT,
    DW_TAG_NAMELIST,
];
const TEMPLATE_VALUE_TAGS: [u64; 3] =
    [DW_TAG_TEMPLATE_VALUE_PARAMETER, DW_TAG_GNU_TEMPLATE_TEMPLATE_PARAM, DW_TAG_GNU_TEMPLATE_PARAMETER_PACK];

/// The hexadecimal digits in an MD5, SHA-1 and SHA-256 checksum, whose kinds are 1, 2 and 3.
const CHECKSUM_DIGITS: [usize; 3] = [32, 40, 64];

/// Whether a node is a location in which [`check_node`] finds no fault.
#[inline(always)]
pub fn is_sound_location(metadata: &Metadata, id: NodeId) -> bool {
    let Some([scope, inlined_at]) = metadata.plain_location(id).map(|it| it.refs) else { return false };
    let is_scope = |id: NodeId| match metadata.kind(id) {
        NodeKind::LexicalBlock | NodeKind::LexicalBlockFile => true,
        _ => is_definition(metadata.node(id)),
    };
    scope.as_node().is_some_and(is_scope)
        && (inlined_at.is_null() | metadata.is_kind(inlined_at, NodeKind::Location))
}

#[inline]
pub fn check_node(facts: &Facts<'_>, id: NodeId, node: Node<'_>, faults: &mut Faults) {
    if fields_fit(facts, node, faults) {
        faults.add(Checker { facts, id, node }.check());
    }
}

#[inline(always)]
fn fields_fit(facts: &Facts<'_>, node: Node<'_>, faults: &mut Faults) -> bool {
    let mut all_fit = true;
    node.kind.specialise(
        #[cfg_attr(not(debug_assertions), inline(always))]
        |special| {
            special.each(
                fields::rules(special.kind),
                #[cfg_attr(not(debug_assertions), inline(always))]
                |rule| all_fit &= faults.passes(rule.check(facts, node)),
            )
        },
    );
    all_fit
}

/// The fields are known to hold the right kinds of things.
struct Checker<'a> {
    facts: &'a Facts<'a>,
    id: NodeId,
    node: Node<'a>,
}

#[inline(always)]
fn is_definition(subprogram: Node<'_>) -> bool {
    subprogram.kind == NodeKind::Subprogram
        && subprogram.int(subprogram::SP_FLAGS) & SUBPROGRAM_FLAG_DEFINITION != 0
}

impl<'a> Checker<'a> {
    fn has(&self, field: Field) -> bool {
        !self.node.get(field).is_null()
    }

    #[inline(always)]
    fn follow(&self, md: Md) -> Option<Node<'a>> {
        md.as_node().map(|id| self.facts.ctx.metadata.node(id))
    }

    fn entries(&self, field: Field) -> impl Iterator<Item = Node<'a>> {
        self.facts
            .tuple(self.node.get(field))
            .unwrap_or_default()
            .iter()
            .filter_map(|&entry| self.follow(entry))
    }

    fn has_entry(&self, field: Field, sought: Sought, test: impl Fn(Node<'a>) -> bool) -> bool {
        let (facts, list) = (self.facts, self.node.get(field));
        let test = |entry: Md| self.follow(entry).is_some_and(&test);
        facts.long_lists.find(list, facts.tuple(list).unwrap_or_default(), sought, test).is_some()
    }

    #[inline(always)]
    fn require(&self, holds: bool, rule: impl std::fmt::Display) -> Check {
        ensure!(holds, DebugNode, "a `{}` {rule}", self.node.kind.keyword());
        Ok(())
    }

    fn require_tag(&self, field: Field, allowed: &[u64]) -> Check {
        let tag = self.node.int(field);
        ensure!(
            allowed.contains(&tag),
            DebugNode,
            "a `{}` cannot have the tag {}",
            self.node.kind.keyword(),
            Vocabulary::Tag.spell(tag)
        );
        Ok(())
    }

    fn require_consistent_flags(&self, flags: Field) -> Check {
        let has_both = |pair: u64| self.node.int(flags) & pair == pair;
        self.require(!has_both(FLAGS_REFERENCE), "cannot be both an lvalue and an rvalue reference")?;
        self.require(!has_both(FLAGS_PASSING), "cannot be passed both by value and by reference")
    }

    fn check(&self) -> Check {
        use NodeKind::*;
        let node = self.node;
        match node.kind {
            Location => self.check_local_scope(location::SCOPE),
            LexicalBlockFile => self.check_local_scope(lexical_block_file::SCOPE),
            LexicalBlock => {
                self.require(
                    node.int(lexical_block::LINE) != 0 || node.int(lexical_block::COLUMN) == 0,
                    "with a column needs a line",
                )?;
                self.check_local_scope(lexical_block::SCOPE)
            }
            Expression => expressions::check(node),
            AssignId => self.require(node.distinct, "must be `distinct`"),
            Generic => self.require(node.int(generic::TAG) != 0, "needs a tag"),
            Subrange => {
                let count =
                    node.get(subrange::COUNT).as_const().and_then(|count| self.facts.ctx.as_i64(count));
                self.require(count.is_none_or(|count| count >= -1), "cannot have a count below -1")?;
                self.check_one_extent(subrange::COUNT, subrange::UPPER_BOUND)
            }
            GenericSubrange => self.check_one_extent(generic_subrange::COUNT, generic_subrange::UPPER_BOUND),
            BasicType => self.require_tag(
                basic_type::TAG,
                &[DW_TAG_BASE_TYPE, DW_TAG_UNSPECIFIED_TYPE, DW_TAG_STRING_TYPE],
            ),
            FixedPointType => self.check_fixed_point_type(),
            StringType => self.require_tag(string_type::TAG, &[DW_TAG_STRING_TYPE]),
            DerivedType => self.check_derived_type(),
            CompositeType => self.check_composite_type(),
            SubroutineType => self.require_consistent_flags(subroutine_type::FLAGS),
            File => self.check_checksum(),
            CompileUnit => self.check_unit(),
            Subprogram => self.check_subprogram().and_then(|()| self.check_retained_nodes()),
            Macro => self.require(
                matches!(node.int(macro_definition::TYPE), DW_MACINFO_DEFINE | DW_MACINFO_UNDEF),
                "must define or undefine",
            ),
            MacroFile => self.require(
                node.int(macro_file::TYPE) == DW_MACINFO_START_FILE,
                "must have the type `DW_MACINFO_start_file`",
            ),
            TemplateValue => self.require_tag(template_value::TAG, &TEMPLATE_VALUE_TAGS),
            GlobalVariable => self.require(
                self.has(global_variable::TYPE) || node.int(global_variable::IS_DEFINITION) == 0,
                "that is a definition needs a type",
            ),
            GlobalVariableExpression => {
                let ty = self
                    .follow(node.get(global_variable_expression::VAR))
                    .map(|variable| variable.get(global_variable::TYPE));
                let md = node.get(global_variable_expression::EXPR);
                let expression = self.follow(md).map(|node| expressions::Outline::of(self.facts, md, node));
                expression.zip(ty).map_or(Ok(()), |(expression, ty)| {
                    expressions::check_fragment(self.facts, expression, ty)
                })
            }
            ImportedEntity => {
                self.require_tag(imported_entity::TAG, &[DW_TAG_IMPORTED_MODULE, DW_TAG_IMPORTED_DECLARATION])
            }
            _ => Ok(()),
        }
    }

    #[inline(always)]
    fn check_local_scope(&self, field: Field) -> Check {
        let subprogram = self.facts.ctx.metadata.node_of_kind(self.node.get(field), NodeKind::Subprogram);
        self.require(
            subprogram.is_none_or(is_definition),
            "cannot be in a subprogram that is only a declaration",
        )
    }

    fn check_one_extent(&self, count: Field, upper_bound: Field) -> Check {
        self.require(
            !self.has(count) || !self.has(upper_bound),
            "cannot have both `count:` and `upperBound:`",
        )
    }

    fn check_fixed_point_type(&self) -> Check {
        use fixed_point_type::*;
        self.require_tag(TAG, &[DW_TAG_BASE_TYPE])?;
        self.require(
            matches!(self.node.int(ENCODING), DW_ATE_SIGNED_FIXED | DW_ATE_UNSIGNED_FIXED),
            "needs a fixed-point encoding",
        )?;
        let is_zero = |field| {
            self.node.get(field).as_const().is_none_or(|number| self.facts.ctx.constants.is_zero(number))
        };
        match self.node.int(KIND) {
            FIXED_POINT_RATIONAL => {
                self.require(self.node.int(FACTOR) == 0, "that is rational cannot have a factor")
            }
            ..FIXED_POINT_RATIONAL => self.require(
                is_zero(NUMERATOR) && is_zero(DENOMINATOR),
                "that is not rational cannot have a numerator or denominator",
            ),
            _ => self.require(false, "must be binary, decimal or rational"),
        }
    }

    fn check_derived_type(&self) -> Check {
        use derived_type::*;
        let (facts, tag, extra) = (self.facts, self.node.int(TAG), self.node.get(EXTRA_DATA));
        let is_pointer = POINTER_TAGS.contains(&tag);
        self.require(
            is_pointer || self.node.int(DWARF_ADDRESS_SPACE) == ABSENT,
            "can have an address space only if it is a pointer or reference",
        )?;
        if MEMBER_TAGS.contains(&tag) {
            self.require(
                tag != DW_TAG_VARIABLE || self.node.int(FLAGS) & FLAG_STATIC_MEMBER != 0,
                "can be a variable only as a static member",
            )?;
            let is_value = |node: Node<'_>| {
                node.kind == NodeKind::Tuple && matches!(node.refs, [value] if value.as_const().is_some())
            };
            let fits =
                self.follow(extra).is_none_or(|node| node.kind == NodeKind::ObjCProperty || is_value(node));
            return self
                .require(fits, "for a member needs a constant, a string or a property as `extraData:`");
        }
        match tag {
            DW_TAG_PTR_TO_MEMBER_TYPE => self.require(
                fields::TYPE.admits(facts, extra),
                "that points to a member needs a type as `extraData:`",
            ),
            DW_TAG_TEMPLATE_ALIAS => self.require(
                fields::TUPLE.admits(facts, extra),
                "for a template alias needs a list as `extraData:`",
            ),
            DW_TAG_SET_TYPE => self.require(
                self.follow(self.node.get(BASE_TYPE)).is_none_or(is_discrete),
                "for a set needs an enumeration, a subrange or an integer as its base",
            ),
            _ if is_pointer => Ok(()),
            _ => self.require_tag(TAG, &OTHER_DERIVED_TAGS),
        }
    }

    fn check_composite_type(&self) -> Check {
        use composite_type::*;
        let (tag, flags) = (self.node.int(TAG), self.node.int(FLAGS));
        self.require_tag(TAG, &COMPOSITE_TAGS)?;
        self.require_consistent_flags(FLAGS)?;
        self.require(
            flags & FLAG_BLOCK_BYREF_STRUCT == 0,
            "cannot have the retired flag for blocks' by-reference structures",
        )?;
        if flags & FLAG_VECTOR != 0 {
            let kinds: Vec<NodeKind> = self.entries(ELEMENTS).take(2).map(|element| element.kind).collect();
            self.require(
                matches!(kinds[..], [NodeKind::Subrange | NodeKind::SubrangeType]),
                "that is a vector needs one subrange as its elements",
            )?;
        }
        self.require(
            tag == DW_TAG_VARIANT_PART || !self.has(DISCRIMINATOR),
            "can have a discriminator only if it is a variant part",
        )?;
        if tag == DW_TAG_ARRAY_TYPE {
            return self.require(self.has(BASE_TYPE), "that is an array needs a base type");
        }
        let stray = [DATA_LOCATION, ASSOCIATED, ALLOCATED, RANK].into_iter().find(|&field| self.has(field));
        stray.map_or(Ok(()), |field| {
            self.require(false, format_args!("can have `{}:` only if it is an array", field.name))
        })
    }

    fn check_checksum(&self) -> Check {
        let Some(index) = self.node.int(file::CHECKSUM_KIND).checked_sub(1) else { return Ok(()) };
        let Some(&digits) = CHECKSUM_DIGITS.get(index as usize) else {
            return self.require(false, "has a checksum of unknown kind");
        };
        let checksum = self.facts.ctx.md_str(self.node.get(file::CHECKSUM)).unwrap_or_default();
        let fits = checksum.len() == digits && checksum.iter().all(u8::is_ascii_hexdigit);
        self.require(fits, format_args!("needs {digits} hexadecimal digits for a checksum of this kind"))
    }

    fn check_unit(&self) -> Check {
        use compile_unit::*;
        self.require(self.node.distinct, "must be `distinct`")?;
        self.require(
            self.follow(self.node.get(FILE)).is_some_and(|file| !file.get(file::FILENAME).is_null()),
            "needs a file with a name",
        )?;
        self.require(self.node.int(EMISSION_KIND) <= LAST_EMISSION_KIND, "has an unknown `emissionKind:`")?;
        self.require(
            !self.has_entry(ENUMS, Sought::NoEnumeration, |entry| !is_enumeration(entry)),
            "can list only enumerations in `enums:`",
        )?;
        self.require(
            !self.has_entry(RETAINED_TYPES, Sought::Definition, is_definition),
            "cannot retain the definition of a subprogram as a type",
        )
    }

    fn check_subprogram(&self) -> Check {
        use subprogram::*;
        self.require(self.has(FILE) || self.node.int(LINE) == 0, "with a line needs a file")?;
        self.require_consistent_flags(FLAGS)?;
        if is_definition(self.node) {
            self.require(self.node.distinct, "that is a definition must be `distinct`")?;
            self.require(self.has(UNIT), "that is a definition needs a `unit:`")?;
            return self.require(
                !self.follow(self.node.get(DECLARATION)).is_some_and(is_definition),
                "cannot have a definition as its `declaration:`",
            );
        }
        self.require(
            !self.has(UNIT) && !self.has(DECLARATION),
            "that is a declaration cannot have a `unit:` or a `declaration:`",
        )?;
        self.require(
            self.node.int(FLAGS) & FLAG_ALL_CALLS_DESCRIBED == 0,
            "that is a declaration has no calls to describe",
        )
    }

    fn check_retained_nodes(&self) -> Check {
        for (index, retained) in self.entries(subprogram::RETAINED_NODES).enumerate() {
            let scope = retained.get(match retained.kind {
                NodeKind::LocalVariable => local_variable::SCOPE,
                NodeKind::Label => label::SCOPE,
                _ => imported_entity::SCOPE,
            });
            let is_own = self.facts.chains.subprogram(self.facts.ctx, scope) == Some(self.id);
            ensure!(
                is_own,
                DebugScope,
                "entry {index} of `retainedNodes:` is not in a scope of this subprogram"
            );
        }
        Ok(())
    }
}

fn is_enumeration(ty: Node<'_>) -> bool {
    ty.kind == NodeKind::CompositeType && ty.int(composite_type::TAG) == DW_TAG_ENUMERATION_TYPE
}

/// Whether a set can be made of the type's values.
fn is_discrete(ty: Node<'_>) -> bool {
    match ty.kind {
        NodeKind::BasicType => {
            matches!(ty.int(basic_type::ENCODING), DW_ATE_BOOLEAN | DW_ATE_SIGNED..=DW_ATE_UNSIGNED_CHAR)
        }
        NodeKind::SubrangeType => true,
        _ => is_enumeration(ty),
    }
}
