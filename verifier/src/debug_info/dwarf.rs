//! The numbers of DWARF, and LLVM's flags, that the rules refer to.

pub const DW_TAG_ARRAY_TYPE: u64 = 0x01;
pub const DW_TAG_CLASS_TYPE: u64 = 0x02;
pub const DW_TAG_ENUMERATION_TYPE: u64 = 0x04;
pub const DW_TAG_IMPORTED_DECLARATION: u64 = 0x08;
pub const DW_TAG_MEMBER: u64 = 0x0D;
pub const DW_TAG_POINTER_TYPE: u64 = 0x0F;
pub const DW_TAG_REFERENCE_TYPE: u64 = 0x10;
pub const DW_TAG_STRING_TYPE: u64 = 0x12;
pub const DW_TAG_STRUCTURE_TYPE: u64 = 0x13;
pub const DW_TAG_TYPEDEF: u64 = 0x16;
pub const DW_TAG_UNION_TYPE: u64 = 0x17;
pub const DW_TAG_VARIANT: u64 = 0x19;
pub const DW_TAG_INHERITANCE: u64 = 0x1C;
pub const DW_TAG_PTR_TO_MEMBER_TYPE: u64 = 0x1F;
pub const DW_TAG_SET_TYPE: u64 = 0x20;
pub const DW_TAG_BASE_TYPE: u64 = 0x24;
pub const DW_TAG_CONST_TYPE: u64 = 0x26;
pub const DW_TAG_FRIEND: u64 = 0x2A;
pub const DW_TAG_NAMELIST: u64 = 0x2B;
pub const DW_TAG_TEMPLATE_VALUE_PARAMETER: u64 = 0x30;
pub const DW_TAG_VARIANT_PART: u64 = 0x33;
pub const DW_TAG_VARIABLE: u64 = 0x34;
pub const DW_TAG_VOLATILE_TYPE: u64 = 0x35;
pub const DW_TAG_RESTRICT_TYPE: u64 = 0x37;
pub const DW_TAG_IMPORTED_MODULE: u64 = 0x3A;
pub const DW_TAG_UNSPECIFIED_TYPE: u64 = 0x3B;
pub const DW_TAG_RVALUE_REFERENCE_TYPE: u64 = 0x42;
pub const DW_TAG_TEMPLATE_ALIAS: u64 = 0x43;
pub const DW_TAG_ATOMIC_TYPE: u64 = 0x47;
pub const DW_TAG_IMMUTABLE_TYPE: u64 = 0x4B;
pub const DW_TAG_GNU_TEMPLATE_TEMPLATE_PARAM: u64 = 0x4106;
pub const DW_TAG_GNU_TEMPLATE_PARAMETER_PACK: u64 = 0x4107;
pub const DW_TAG_LLVM_PTRAUTH_TYPE: u64 = 0x4300;

pub const DW_ATE_BOOLEAN: u64 = 0x02;
pub const DW_ATE_SIGNED: u64 = 0x05;
pub const DW_ATE_UNSIGNED_CHAR: u64 = 0x08;
pub const DW_ATE_SIGNED_FIXED: u64 = 0x0D;
pub const DW_ATE_UNSIGNED_FIXED: u64 = 0x0E;

pub const DW_MACINFO_DEFINE: u64 = 1;
pub const DW_MACINFO_UNDEF: u64 = 2;
pub const DW_MACINFO_START_FILE: u64 = 3;

pub const FLAG_BLOCK_BYREF_STRUCT: u64 = 1 << 4;
pub const FLAG_ARTIFICIAL: u64 = 1 << 6;
pub const FLAG_VECTOR: u64 = 1 << 11;
pub const FLAG_STATIC_MEMBER: u64 = 1 << 12;
/// `DIFlagLValueReference` and `DIFlagRValueReference`.
pub const FLAGS_REFERENCE: u64 = 3 << 13;
/// `DIFlagTypePassByValue` and `DIFlagTypePassByReference`.
pub const FLAGS_PASSING: u64 = 3 << 22;
pub const FLAG_ALL_CALLS_DESCRIBED: u64 = 1 << 29;

pub const SUBPROGRAM_FLAG_DEFINITION: u64 = 1 << 3;

pub const FIXED_POINT_RATIONAL: u64 = 2;
pub const LAST_EMISSION_KIND: u64 = 3;
