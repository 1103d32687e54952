//! The table of node kinds and their fields, which drives the parser, the printer, the reader and the
//! writer.
//!
//! Each kind has a module with one [`Field`] constant a field, for use with
//! [`Node::get`](crate::Node::get) and [`Node::int`](crate::Node::int).

pub mod dwarf;
pub mod expression_ops;
mod field;
mod specialise;

use self::FieldType::*;
use self::dwarf::Vocabulary::*;
pub use self::field::{ABSENT, Field, FieldType};
pub use self::specialise::Specialised;

const U8: FieldType = Unsigned(u8::MAX as u64);
const U16: FieldType = Unsigned(u16::MAX as u64);
const U32: FieldType = Unsigned(u32::MAX as u64);
const U64: FieldType = Unsigned(u64::MAX);
const DW_TAG: FieldType = Enum(Tag);
const DW_ATE: FieldType = Enum(Encoding);
const DI_FLAGS: FieldType = Flags(Flag);

const DW_TAG_STRING_TYPE: u64 = 0x12;
const DW_TAG_BASE_TYPE: u64 = 0x24;
const DW_TAG_TEMPLATE_VALUE_PARAMETER: u64 = 0x30;
const DW_MACINFO_START_FILE: u64 = 3;

/// Bits of a subprogram's `spFlags`.
pub mod subprogram_flags {
    /// `DISPFlagVirtual` and `DISPFlagPureVirtual`
    pub const VIRTUALITY: u64 = 3;
    /// `DISPFlagLocalToUnit`
    pub const LOCAL_TO_UNIT: u64 = 1 << 2;
    /// `DISPFlagDefinition`
    pub const DEFINITION: u64 = 1 << 3;
    /// `DISPFlagOptimized`
    pub const OPTIMIZED: u64 = 1 << 4;
    /// `DISPFlagMainSubprogram`
    pub const MAIN_SUBPROGRAM: u64 = 1 << 8;
}

macro_rules! node_kinds {
    ($($variant:ident = $code:literal $keyword:literal $module:ident $(since $since:literal)? {
        $($field:ident $name:literal $slot:literal $ty:expr, $($modifier:ident($($argument:expr)?))*;)*
    })*) => {
        crate::model::keywords::keyword_enum! {
            /// The kind of a metadata node. The code is that of its record.
            #[non_exhaustive]
            NodeKind { $($variant = $code $keyword $(since $since)?,)* }
        }

        $(
            #[doc = concat!("The fields of [`NodeKind::", stringify!($variant), "`].")]
            pub mod $module {
                use super::*;
                $(
                    #[doc = concat!("`", $name, ":`")]
                    pub const $field: Field = Field::new($name, $slot, $ty)$(.$modifier($($argument)?))*;
                )*
                pub(super) const FIELDS: &[Field] = &[$($field),*];
                pub(super) const REF_COUNT: usize = field::slot_count(FIELDS, true);
                pub(super) const INTS: [u64; field::slot_count(FIELDS, false)] = field::default_ints(FIELDS);
            }
        )*

        impl NodeKind {
            /// The fields, in printing order. A tuple has any number of operands instead, and an
            /// expression any number of numbers. A generic node has more operands after its fields.
            #[inline]
            pub const fn fields(self) -> &'static [Field] {
                match self { $(NodeKind::$variant => $module::FIELDS,)* }
            }

            #[inline(always)]
            pub(crate) fn ref_count(self) -> usize {
                match self { $(NodeKind::$variant => $module::REF_COUNT,)* }
            }

            #[inline(always)]
            pub(crate) fn default_ints(self) -> &'static [u64] {
                match self { $(NodeKind::$variant => &$module::INTS,)* }
            }
        }
    };
}

// A field is: its constant, its name in text, its slot, its type, and what else holds for it.
node_kinds! {
    Tuple = 3 "" tuple {}
    Expression = 29 "DIExpression" expression {}
    AssignId = 47 "DIAssignID" assign_id since 16 {}
    Location = 7 "DILocation" location {
        LINE "line" 0 U32, half(0) printed();
        COLUMN "column" 0 U16, half(1);
        SCOPE "scope" 0 Node, required() non_null() printed();
        INLINED_AT "inlinedAt" 1 Node,;
        IS_IMPLICIT_CODE "isImplicitCode" 1 Bool,;
        ATOM_GROUP "atomGroup" 2 U64, since(21);
        ATOM_RANK "atomRank" 3 U8, since(21);
    }
    Generic = 12 "GenericDINode" generic {
        TAG "tag" 0 DW_TAG, required() printed();
        HEADER "header" 0 String,;
    }
    Subrange = 13 "DISubrange" subrange {
        COUNT "count" 0 Bound,;
        LOWER_BOUND "lowerBound" 1 Bound,;
        UPPER_BOUND "upperBound" 2 Bound,;
        STRIDE "stride" 3 Bound,;
    }
    GenericSubrange = 45 "DIGenericSubrange" generic_subrange {
        COUNT "count" 0 ExpressionBound,;
        LOWER_BOUND "lowerBound" 1 ExpressionBound,;
        UPPER_BOUND "upperBound" 2 ExpressionBound,;
        STRIDE "stride" 3 ExpressionBound,;
    }
    Enumerator = 14 "DIEnumerator" enumerator {
        NAME "name" 0 String, required() printed();
        VALUE "value" 1 WideInt, required() printed();
        IS_UNSIGNED "isUnsigned" 0 Bool,;
    }
    BasicType = 15 "DIBasicType" basic_type {
        TAG "tag" 0 DW_TAG, or(DW_TAG_BASE_TYPE);
        NAME "name" 2 String,;
        SIZE "size" 3 Size,;
        ALIGN "align" 1 U32,;
        DATA_SIZE "dataSize" 2 U32, since(22);
        ENCODING "encoding" 3 DW_ATE,;
        NUM_EXTRA_INHABITANTS "num_extra_inhabitants" 4 U32, since(20);
        FLAGS "flags" 5 DI_FLAGS,;
    }
    FixedPointType = 49 "DIFixedPointType" fixed_point_type since 21 {
        TAG "tag" 0 DW_TAG, or(DW_TAG_BASE_TYPE);
        NAME "name" 2 String,;
        SIZE "size" 3 Size,;
        ALIGN "align" 1 U32,;
        ENCODING "encoding" 2 DW_ATE,;
        FLAGS "flags" 3 DI_FLAGS,;
        KIND "kind" 4 Enum(FixedPointKind), printed();
        FACTOR "factor" 5 Signed,;
        NUMERATOR "numerator" 4 WideInt,;
        DENOMINATOR "denominator" 5 WideInt,;
    }
    StringType = 41 "DIStringType" string_type {
        TAG "tag" 0 DW_TAG, or(DW_TAG_STRING_TYPE);
        NAME "name" 2 String,;
        STRING_LENGTH "stringLength" 5 Node,;
        STRING_LENGTH_EXPRESSION "stringLengthExpression" 6 Node,;
        STRING_LOCATION_EXPRESSION "stringLocationExpression" 7 Node,;
        SIZE "size" 3 Size,;
        ALIGN "align" 1 U32,;
        ENCODING "encoding" 2 DW_ATE,;
    }
    DerivedType = 17 "DIDerivedType" derived_type {
        TAG "tag" 0 DW_TAG, required() printed();
        NAME "name" 2 String,;
        SCOPE "scope" 1 Node,;
        FILE "file" 0 Node,;
        LINE "line" 1 U32,;
        BASE_TYPE "baseType" 5 Node, required() printed();
        SIZE "size" 3 Size,;
        ALIGN "align" 2 U32,;
        OFFSET "offset" 4 Size,;
        FLAGS "flags" 3 DI_FLAGS,;
        EXTRA_DATA "extraData" 6 Node,;
        DWARF_ADDRESS_SPACE "dwarfAddressSpace" 4 U32, or(ABSENT);
        ANNOTATIONS "annotations" 7 Node,;
        PTR_AUTH_KEY "ptrAuthKey" 5 Unsigned(7), since(19);
        PTR_AUTH_IS_ADDRESS_DISCRIMINATED "ptrAuthIsAddressDiscriminated" 6 Bool, since(19);
        PTR_AUTH_EXTRA_DISCRIMINATOR "ptrAuthExtraDiscriminator" 7 U16, since(19);
        PTR_AUTH_ISA_POINTER "ptrAuthIsaPointer" 8 Bool, since(19);
        PTR_AUTH_AUTHENTICATES_NULL_VALUES "ptrAuthAuthenticatesNullValues" 9 Bool, since(19);
    }
    SubrangeType = 48 "DISubrangeType" subrange_type since 21 {
        NAME "name" 2 String,;
        SCOPE "scope" 1 Node,;
        FILE "file" 0 Node,;
        LINE "line" 0 U32,;
        SIZE "size" 3 Size,;
        ALIGN "align" 1 U32,;
        FLAGS "flags" 2 DI_FLAGS,;
        BASE_TYPE "baseType" 5 Node, printed();
        LOWER_BOUND "lowerBound" 6 Bound,;
        UPPER_BOUND "upperBound" 7 Bound,;
        STRIDE "stride" 8 Bound,;
        BIAS "bias" 9 Bound,;
    }
    CompositeType = 18 "DICompositeType" composite_type {
        TAG "tag" 0 DW_TAG, required() printed();
        NAME "name" 2 String,;
        SCOPE "scope" 1 Node,;
        FILE "file" 0 Node,;
        LINE "line" 1 U32,;
        BASE_TYPE "baseType" 5 Node,;
        SIZE "size" 3 Size,;
        ALIGN "align" 2 U32,;
        OFFSET "offset" 4 Size,;
        NUM_EXTRA_INHABITANTS "num_extra_inhabitants" 3 U32, since(20);
        FLAGS "flags" 4 DI_FLAGS,;
        ELEMENTS "elements" 6 Node,;
        RUNTIME_LANG "runtimeLang" 5 Enum(Language),;
        VTABLE_HOLDER "vtableHolder" 7 Node,;
        TEMPLATE_PARAMS "templateParams" 8 Node,;
        IDENTIFIER "identifier" 9 String,;
        DISCRIMINATOR "discriminator" 10 Node,;
        DATA_LOCATION "dataLocation" 11 Node,;
        ASSOCIATED "associated" 12 Node,;
        ALLOCATED "allocated" 13 Node,;
        RANK "rank" 14 Bound,;
        ANNOTATIONS "annotations" 15 Node,;
        SPECIFICATION "specification" 16 Node, since(20);
        ENUM_KIND "enumKind" 6 Enum(EnumKind), or(ABSENT) since(21);
        BIT_STRIDE "bitStride" 17 Node, since(21);
    }
    SubroutineType = 19 "DISubroutineType" subroutine_type {
        FLAGS "flags" 0 DI_FLAGS,;
        CC "cc" 1 Enum(CallingConvention),;
        TYPES "types" 0 Node, required() printed();
    }
    File = 16 "DIFile" file {
        FILENAME "filename" 0 String, required() printed();
        DIRECTORY "directory" 1 String, required() printed();
        CHECKSUM_KIND "checksumkind" 0 Enum(ChecksumKind),;
        CHECKSUM "checksum" 2 String,;
        SOURCE "source" 3 OptionalString,;
    }
    CompileUnit = 20 "DICompileUnit" compile_unit {
        LANGUAGE "language" 0 Enum(Language), or(ABSENT);
        SOURCE_LANGUAGE_NAME "sourceLanguageName" 1 Enum(LanguageName), or(ABSENT) since(22);
        SOURCE_LANGUAGE_VERSION "sourceLanguageVersion" 2 U32, since(22);
        FILE "file" 0 Node, required() non_null() printed();
        PRODUCER "producer" 1 String,;
        IS_OPTIMIZED "isOptimized" 3 Bool, printed();
        FLAGS "flags" 2 String,;
        RUNTIME_VERSION "runtimeVersion" 4 U32, printed();
        SPLIT_DEBUG_FILENAME "splitDebugFilename" 3 String,;
        EMISSION_KIND "emissionKind" 5 Enum(EmissionKind), printed();
        ENUMS "enums" 4 Node,;
        RETAINED_TYPES "retainedTypes" 5 Node,;
        GLOBALS "globals" 6 Node,;
        IMPORTS "imports" 7 Node,;
        MACROS "macros" 8 Node,;
        DWO_ID "dwoId" 6 U64,;
        SPLIT_DEBUG_INLINING "splitDebugInlining" 7 Bool, or(1);
        DEBUG_INFO_FOR_PROFILING "debugInfoForProfiling" 8 Bool,;
        NAME_TABLE_KIND "nameTableKind" 9 Enum(NameTableKind),;
        RANGES_BASE_ADDRESS "rangesBaseAddress" 10 Bool,;
        SYSROOT "sysroot" 9 String,;
        SDK "sdk" 10 String,;
    }
    Subprogram = 21 "DISubprogram" subprogram {
        NAME "name" 2 String,;
        LINKAGE_NAME "linkageName" 3 String,;
        SCOPE "scope" 1 Node, printed();
        FILE "file" 0 Node,;
        LINE "line" 0 U32,;
        TYPE "type" 4 Node,;
        SCOPE_LINE "scopeLine" 1 U32,;
        CONTAINING_TYPE "containingType" 8 Node,;
        VIRTUAL_INDEX "virtualIndex" 2 U32,;
        THIS_ADJUSTMENT "thisAdjustment" 3 Signed,;
        FLAGS "flags" 4 DI_FLAGS,;
        SP_FLAGS "spFlags" 5 Flags(SubprogramFlag), printed();
        UNIT "unit" 5 Node,;
        TEMPLATE_PARAMS "templateParams" 9 Node,;
        DECLARATION "declaration" 6 Node,;
        RETAINED_NODES "retainedNodes" 7 Node,;
        THROWN_TYPES "thrownTypes" 10 Node,;
        ANNOTATIONS "annotations" 11 Node,;
        TARGET_FUNC_NAME "targetFuncName" 12 String, since(15);
        KEY_INSTRUCTIONS "keyInstructions" 6 Bool, since(21);
    }
    LexicalBlock = 22 "DILexicalBlock" lexical_block {
        SCOPE "scope" 1 Node, required() non_null() printed();
        FILE "file" 0 Node,;
        LINE "line" 0 U32,;
        COLUMN "column" 1 U16,;
    }
    LexicalBlockFile = 23 "DILexicalBlockFile" lexical_block_file {
        SCOPE "scope" 1 Node, required() non_null() printed();
        FILE "file" 0 Node,;
        DISCRIMINATOR "discriminator" 0 U32, required() printed();
    }
    Namespace = 24 "DINamespace" namespace {
        NAME "name" 2 String,;
        SCOPE "scope" 1 Node, required() printed();
        EXPORT_SYMBOLS "exportSymbols" 0 Bool,;
    }
    CommonBlock = 44 "DICommonBlock" common_block {
        SCOPE "scope" 0 Node, required() printed();
        DECLARATION "declaration" 1 Node, printed();
        NAME "name" 2 String,;
        FILE "file" 3 Node,;
        LINE "line" 0 U32,;
    }
    Macro = 33 "DIMacro" macro_definition {
        TYPE "type" 0 Enum(MacroKind), required() printed();
        LINE "line" 1 U32,;
        NAME "name" 0 String, required();
        VALUE "value" 1 String,;
    }
    MacroFile = 34 "DIMacroFile" macro_file {
        TYPE "type" 0 Enum(MacroKind), or(DW_MACINFO_START_FILE);
        LINE "line" 1 U32,;
        FILE "file" 0 Node, required() printed();
        NODES "nodes" 1 Node,;
    }
    Module = 32 "DIModule" module {
        SCOPE "scope" 1 Node, required() printed();
        NAME "name" 2 String, required();
        CONFIG_MACROS "configMacros" 3 String,;
        INCLUDE_PATH "includePath" 4 String,;
        APINOTES "apinotes" 5 String,;
        FILE "file" 0 Node,;
        LINE "line" 0 U32,;
        IS_DECL "isDecl" 1 Bool,;
    }
    TemplateType = 25 "DITemplateTypeParameter" template_type {
        NAME "name" 0 String,;
        TYPE "type" 1 Node, required() printed();
        DEFAULTED "defaulted" 0 Bool,;
    }
    TemplateValue = 26 "DITemplateValueParameter" template_value {
        TAG "tag" 0 DW_TAG, or(DW_TAG_TEMPLATE_VALUE_PARAMETER);
        NAME "name" 0 String,;
        TYPE "type" 1 Node,;
        DEFAULTED "defaulted" 1 Bool,;
        VALUE "value" 2 Node, required() printed();
    }
    GlobalVariable = 27 "DIGlobalVariable" global_variable {
        NAME "name" 1 String, non_null();
        LINKAGE_NAME "linkageName" 4 String,;
        SCOPE "scope" 0 Node, printed();
        FILE "file" 2 Node,;
        LINE "line" 0 U32,;
        TYPE "type" 3 Node,;
        IS_LOCAL "isLocal" 1 Bool, printed();
        IS_DEFINITION "isDefinition" 2 Bool, printed() or(1);
        DECLARATION "declaration" 5 Node,;
        TEMPLATE_PARAMS "templateParams" 6 Node,;
        ALIGN "align" 3 U32,;
        ANNOTATIONS "annotations" 7 Node,;
    }
    LocalVariable = 28 "DILocalVariable" local_variable {
        NAME "name" 1 String,;
        ARG "arg" 0 U16,;
        SCOPE "scope" 0 Node, required() non_null() printed();
        FILE "file" 2 Node,;
        LINE "line" 1 U32,;
        TYPE "type" 3 Node,;
        FLAGS "flags" 2 DI_FLAGS,;
        ALIGN "align" 3 U32,;
        ANNOTATIONS "annotations" 4 Node,;
    }
    Label = 40 "DILabel" label {
        SCOPE "scope" 0 Node, required() non_null() printed();
        NAME "name" 1 String, required();
        FILE "file" 2 Node, required();
        LINE "line" 0 U32, required();
        COLUMN "column" 1 U16, since(21);
        IS_ARTIFICIAL "isArtificial" 2 Bool, since(21);
        CORO_SUSPEND_IDX "coroSuspendIdx" 3 U32, or(ABSENT) since(21);
    }
    GlobalVariableExpression = 37 "DIGlobalVariableExpression" global_variable_expression {
        VAR "var" 0 Node, required();
        EXPR "expr" 1 Node, required();
    }
    ObjCProperty = 30 "DIObjCProperty" objc_property {
        NAME "name" 0 String,;
        FILE "file" 1 Node,;
        LINE "line" 0 U32,;
        SETTER "setter" 3 String,;
        GETTER "getter" 2 String,;
        ATTRIBUTES "attributes" 1 U32,;
        TYPE "type" 4 Node,;
    }
    ImportedEntity = 31 "DIImportedEntity" imported_entity {
        TAG "tag" 0 DW_TAG, required() printed();
        NAME "name" 2 String,;
        SCOPE "scope" 0 Node, required() printed();
        ENTITY "entity" 1 Node,;
        FILE "file" 3 Node,;
        LINE "line" 1 U32,;
        ELEMENTS "elements" 4 Node,;
    }
}
