//! LLVM 22's block, record and attribute-kind codes, under the specification's names.
//!
//! Each module holds the codes of one block or one field, and a `name` function for dumps.

/// Declares modules of constants. `name` leaves out the prefix that a module's constants share.
macro_rules! codes {
    ($($(#[$doc:meta])* $module:ident, $prefix:literal { $($name:ident = $value:literal,)* })*) => {$(
        $(#[$doc])*
        pub mod $module {
            $(#[doc = concat!("Code ", $value, ".")] pub const $name: u32 = $value;)*

            /// The name of a code, without the prefix that all of them share.
            pub fn name(code: u32) -> Option<&'static str> {
                let name = match code {
                    $($value => stringify!($name),)*
                    _ => return None,
                };
                Some(name.strip_prefix($prefix).unwrap_or(name))
            }
        }
    )*};
}

mod generated;

pub use generated::*;

/// The name of a record in an LLVM IR stream, such as `INST_CALL`.
pub fn record_name(block_id: u32, code: u32) -> Option<&'static str> {
    use block::*;
    let name = match block_id {
        BLOCKINFO_BLOCK_ID => blockinfo::name,
        MODULE_BLOCK_ID => module::name,
        PARAMATTR_BLOCK_ID | PARAMATTR_GROUP_BLOCK_ID => paramattr::name,
        CONSTANTS_BLOCK_ID => constants::name,
        FUNCTION_BLOCK_ID => function::name,
        IDENTIFICATION_BLOCK_ID => identification::name,
        VALUE_SYMTAB_BLOCK_ID => value_symtab::name,
        METADATA_BLOCK_ID | METADATA_ATTACHMENT_ID | METADATA_KIND_BLOCK_ID => metadata::name,
        TYPE_BLOCK_ID_NEW => types::name,
        USELIST_BLOCK_ID => uselist::name,
        MODULE_STRTAB_BLOCK_ID => module_strtab::name,
        GLOBALVAL_SUMMARY_BLOCK_ID | FULL_LTO_GLOBALVAL_SUMMARY_BLOCK_ID => summary::name,
        OPERAND_BUNDLE_TAGS_BLOCK_ID => operand_bundle_tags::name,
        STRTAB_BLOCK_ID => strtab::name,
        SYMTAB_BLOCK_ID => symtab::name,
        SYNC_SCOPE_NAMES_BLOCK_ID => sync_scope_names::name,
        _ => return None,
    };
    name(code)
}

/// The name of a block in an LLVM IR stream, such as `FUNCTION`.
pub fn block_name(block_id: u32) -> Option<&'static str> {
    let name = block::name(block_id)?;
    ["_BLOCK_ID", "_BLOCK_ID_NEW", "_ID"].into_iter().find_map(|suffix| name.strip_suffix(suffix))
}
