//! The bitcode form of a module, as in `.bc` files.

mod encoding;
mod node_layout;
pub(crate) mod obstacles;
mod read;
mod write;

pub use read::{LazyModule, Printed};
pub use write::write;
pub(crate) use write::write_in_format;
