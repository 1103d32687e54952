//! The in-memory form of a module.

/// Declares a `u32` handle into an arena.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident, $prefix:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub(crate) u32);
        cranelift_entity::entity_impl!($name, $prefix);
    };
}

pub(crate) mod attachment;
pub(crate) mod attributes;
pub(crate) mod body;
pub(crate) mod calling_conv;
pub(crate) mod constants;
pub mod debug_info;
pub(crate) mod debug_record;
pub(crate) mod flags;
pub(crate) mod float;
mod fold;
pub(crate) mod global;
pub(crate) mod instruction;
pub(crate) mod interner;
pub(crate) mod keywords;
pub(crate) mod metadata;
pub(crate) mod module;
pub(crate) mod names;
pub(crate) mod node_store;
pub(crate) mod operations;
pub(crate) mod summary;
pub(crate) mod target_type;
pub(crate) mod type_limits;
pub(crate) mod types;
pub(crate) mod typing;
pub(crate) mod uniquing;
pub(crate) mod value;
pub(crate) mod value_map;
