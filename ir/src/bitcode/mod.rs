//! The bitcode form of a module, as in `.bc` files.

mod encoding;
mod node_layout;
mod read;
mod write;

pub use read::LazyModule;
pub use write::write;
