//! The text form of a module, as in `.ll` files.

mod float;
mod output;
mod parse;
mod piece;
mod print;

pub(crate) use output::escaped;
pub use output::spell_name;
pub(crate) use parse::parse;
pub(crate) use print::Instalments;
pub use print::{Formatter, print, type_to_string};
