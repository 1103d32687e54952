//! The record of each kind of debug-info node, as LLVM 22 lays it out.
//!
//! A record starts with a word of flags, whose lowest bit says that the node is distinct. A reference
//! is one more than the ID of its metadata, or 0 for null.

use crate::debug_info::{self as di, ABSENT, Field, FieldType};
use crate::version::since;
use crate::{LlvmVersion, NodeKind};

/// One entry of a record after the flags.
#[derive(Clone, Copy)]
pub(super) enum Entry {
    /// A field as it is.
    Plain(Field),
    /// A reference that is never null, so is not offset by one.
    Required(Field),
    /// A reference that files before LLVM 3.9 could give as the identifier of a composite type.
    TypeRef(Field),
    /// An optional number, plus one.
    Shifted(Field),
    /// An optional number, with this for none.
    Optional(Field, u64),
    /// The language of a compile unit. The top bit says that it is a `sourceLanguageName`.
    Language,
    /// The `ptrAuth` fields of a derived type, packed by [`POINTER_AUTHENTICATION`].
    PointerAuthentication,
    /// Something that is no longer used.
    Zero,
}

impl Entry {
    /// The first version of LLVM that has the entry. Newer entries come after older ones.
    pub(super) fn since(self) -> u8 {
        use Entry::*;
        match self {
            Plain(field) | Required(field) | TypeRef(field) | Shifted(field) | Optional(field, _) => {
                field.since
            }
            PointerAuthentication => POINTER_AUTHENTICATION[0].0.since,
            Language | Zero => 0,
        }
    }
}

pub(super) const LANGUAGE_NAME_BIT: u64 = 1 << 63;

/// Each field with its shift and its mask.
pub(super) const POINTER_AUTHENTICATION: [(Field, u32, u64); 5] = [
    (di::derived_type::PTR_AUTH_KEY, 0, 0xF),
    (di::derived_type::PTR_AUTH_IS_ADDRESS_DISCRIMINATED, 4, 1),
    (di::derived_type::PTR_AUTH_EXTRA_DISCRIMINATOR, 5, 0xFFFF),
    (di::derived_type::PTR_AUTH_ISA_POINTER, 21, 1),
    (di::derived_type::PTR_AUTH_AUTHENTICATES_NULL_VALUES, 22, 1),
];

pub(super) struct Layout {
    /// The bits of the first word that mark today's form of the record.
    pub(super) version_bits: u64,
    /// A field that is kept in bit 1 of the first word.
    pub(super) flag: Option<Field>,
    /// The fewest words that a record of any age has, the first included.
    pub(super) least_words: usize,
    pub(super) entries: &'static [Entry],
    /// Whether any field is a [`FieldType::Enum`].
    pub(super) has_named_numbers: bool,
}

const fn has_named_numbers(fields: &[Field]) -> bool {
    match fields {
        [] => false,
        [first, rest @ ..] => matches!(first.ty, FieldType::Enum(_)) || has_named_numbers(rest),
    }
}

macro_rules! layouts {
    ($($kind:ident $module:ident, $version:literal, $flag:expr, $least:literal, [$($entry:expr),*];)*) => {
        /// The layout of a kind. Tuples and expressions have their operands after no entries, and wide
        /// integers come after the entries.
        #[inline]
        pub(super) fn layout(kind: NodeKind) -> &'static Layout {
            use Entry::{Plain as P, TypeRef as T, *};
            match kind {
                $(NodeKind::$kind => {
                    #[allow(unused_imports)]
                    use di::$module::*;
                    &const {
                        Layout {
                            version_bits: $version,
                            flag: $flag,
                            least_words: $least,
                            entries: &[$($entry),*],
                            has_named_numbers: has_named_numbers(NodeKind::$kind.fields()),
                        }
                    }
                })*
            }
        }
    };
}

layouts! {
    Tuple tuple, 0, None, 0, [];
    Expression expression, 6, None, 1, [];
    AssignId assign_id, 0, None, 1, [];
    Location location, 0, None, 5,
        [P(LINE), P(COLUMN), Required(SCOPE), P(INLINED_AT), P(IS_IMPLICIT_CODE), P(ATOM_GROUP), P(ATOM_RANK)];
    Generic generic, 0, None, 4, [P(TAG), Zero, P(HEADER)];
    Subrange subrange, 4, None, 3, [P(COUNT), P(LOWER_BOUND), P(UPPER_BOUND), P(STRIDE)];
    GenericSubrange generic_subrange, 0, None, 5, [P(COUNT), P(LOWER_BOUND), P(UPPER_BOUND), P(STRIDE)];
    Enumerator enumerator, 4, Some(IS_UNSIGNED), 3, [Zero, P(NAME)];
    BasicType basic_type, 2, None, 6,
        [P(TAG), P(NAME), P(SIZE), P(ALIGN), P(ENCODING), P(FLAGS), P(NUM_EXTRA_INHABITANTS), P(DATA_SIZE)];
    FixedPointType fixed_point_type, 2, None, 11,
        [P(TAG), P(NAME), P(SIZE), P(ALIGN), P(ENCODING), P(FLAGS), P(KIND), P(FACTOR)];
    StringType string_type, 2, None, 8,
        [P(TAG), P(NAME), P(STRING_LENGTH), P(STRING_LENGTH_EXPRESSION), P(STRING_LOCATION_EXPRESSION), P(SIZE),
         P(ALIGN), P(ENCODING)];
    DerivedType derived_type, 2, None, 12,
        [P(TAG), P(NAME), P(FILE), P(LINE), T(SCOPE), T(BASE_TYPE), P(SIZE), P(ALIGN), P(OFFSET), P(FLAGS),
         T(EXTRA_DATA), Shifted(DWARF_ADDRESS_SPACE), P(ANNOTATIONS), PointerAuthentication];
    SubrangeType subrange_type, 2, None, 13,
        [P(NAME), P(FILE), P(LINE), P(SCOPE), P(SIZE), P(ALIGN), P(FLAGS), P(BASE_TYPE), P(LOWER_BOUND),
         P(UPPER_BOUND), P(STRIDE), P(BIAS)];
    CompositeType composite_type, 6, None, 16,
        [P(TAG), P(NAME), P(FILE), P(LINE), T(SCOPE), T(BASE_TYPE), P(SIZE), P(ALIGN), P(OFFSET), P(FLAGS),
         P(ELEMENTS), P(RUNTIME_LANG), T(VTABLE_HOLDER), P(TEMPLATE_PARAMS), P(IDENTIFIER), P(DISCRIMINATOR),
         P(DATA_LOCATION), P(ASSOCIATED), P(ALLOCATED), P(RANK), P(ANNOTATIONS), P(NUM_EXTRA_INHABITANTS),
         P(SPECIFICATION), Optional(ENUM_KIND, 0xFFFF_FFFF), P(BIT_STRIDE)];
    SubroutineType subroutine_type, 2, None, 3, [P(FLAGS), P(TYPES), P(CC)];
    File file, 0, None, 3, [P(FILENAME), P(DIRECTORY), P(CHECKSUM_KIND), P(CHECKSUM), P(SOURCE)];
    CompileUnit compile_unit, 0, None, 14,
        [Language, P(FILE), P(PRODUCER), P(IS_OPTIMIZED), P(FLAGS), P(RUNTIME_VERSION), P(SPLIT_DEBUG_FILENAME),
         P(EMISSION_KIND), P(ENUMS), P(RETAINED_TYPES), Zero, P(GLOBALS), P(IMPORTS), P(DWO_ID), P(MACROS),
         P(SPLIT_DEBUG_INLINING), P(DEBUG_INFO_FOR_PROFILING), P(NAME_TABLE_KIND), P(RANGES_BASE_ADDRESS),
         P(SYSROOT), P(SDK), P(SOURCE_LANGUAGE_VERSION)];
    Subprogram subprogram, 6, None, 18,
        [T(SCOPE), P(NAME), P(LINKAGE_NAME), P(FILE), P(LINE), P(TYPE), P(SCOPE_LINE), T(CONTAINING_TYPE),
         P(SP_FLAGS), P(VIRTUAL_INDEX), P(FLAGS), P(UNIT), P(TEMPLATE_PARAMS), P(DECLARATION), P(RETAINED_NODES),
         P(THIS_ADJUSTMENT), P(THROWN_TYPES), P(ANNOTATIONS), P(TARGET_FUNC_NAME), P(KEY_INSTRUCTIONS)];
    LexicalBlock lexical_block, 0, None, 5, [P(SCOPE), P(FILE), P(LINE), P(COLUMN)];
    LexicalBlockFile lexical_block_file, 0, None, 4, [P(SCOPE), P(FILE), P(DISCRIMINATOR)];
    Namespace namespace, 0, Some(EXPORT_SYMBOLS), 3, [P(SCOPE), P(NAME)];
    CommonBlock common_block, 0, None, 6, [P(SCOPE), P(DECLARATION), P(NAME), P(FILE), P(LINE)];
    Macro macro_definition, 0, None, 5, [P(TYPE), P(LINE), P(NAME), P(VALUE)];
    MacroFile macro_file, 0, None, 5, [P(TYPE), P(LINE), P(FILE), P(NODES)];
    Module module, 0, None, 5,
        [P(FILE), P(SCOPE), P(NAME), P(CONFIG_MACROS), P(INCLUDE_PATH), P(APINOTES), P(LINE), P(IS_DECL)];
    TemplateType template_type, 0, None, 3, [P(NAME), T(TYPE), P(DEFAULTED)];
    TemplateValue template_value, 0, None, 5, [P(TAG), P(NAME), T(TYPE), P(DEFAULTED), P(VALUE)];
    GlobalVariable global_variable, 4, None, 11,
        [P(SCOPE), P(NAME), P(LINKAGE_NAME), P(FILE), P(LINE), T(TYPE), P(IS_LOCAL), P(IS_DEFINITION),
         P(DECLARATION), P(TEMPLATE_PARAMS), P(ALIGN), P(ANNOTATIONS)];
    LocalVariable local_variable, 2, None, 8,
        [P(SCOPE), P(NAME), P(FILE), P(LINE), T(TYPE), P(ARG), P(FLAGS), P(ALIGN), P(ANNOTATIONS)];
    Label label, 0, Some(IS_ARTIFICIAL), 5,
        [P(SCOPE), P(NAME), P(FILE), P(LINE), P(COLUMN), Optional(CORO_SUSPEND_IDX, ABSENT)];
    GlobalVariableExpression global_variable_expression, 0, None, 3, [P(VAR), P(EXPR)];
    ObjCProperty objc_property, 0, None, 8, [P(NAME), P(FILE), P(LINE), P(SETTER), P(GETTER), P(ATTRIBUTES), T(TYPE)];
    ImportedEntity imported_entity, 0, None, 6, [P(TAG), P(SCOPE), T(ENTITY), P(LINE), P(NAME), P(FILE), P(ELEMENTS)];
}

/// The bit of the first word that says that sizes and offsets are references rather than numbers.
pub(super) fn size_is_metadata_bit(kind: NodeKind) -> u64 {
    if kind == NodeKind::CompositeType { 4 } else { 2 }
}

/// [`Layout::version_bits`] as `version` writes them.
#[inline]
pub(super) fn version_bits(kind: NodeKind, version: LlvmVersion) -> u64 {
    let has_plain_sizes = !version.has(since::SIZES_AS_METADATA)
        && kind.fields().iter().any(|field| field.ty == FieldType::Size);
    layout(kind).version_bits & !(if has_plain_sizes { size_is_metadata_bit(kind) } else { 0 })
}
