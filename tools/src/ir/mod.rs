//! The parts of a [`Module`](crate::Module): views for walking it, handles for editing it, and a builder.
//!
//! | Sort | Types | Lives |
//! |---|---|---|
//! | Views | [`Global`], [`Function`], [`Block`], [`Instruction`], [`Call`], [`Value`], [`Location`], [`Name`] | Borrow the module; `Copy` |
//! | Handles | [`FunctionId`], [`BlockId`], [`ValueId`] | Borrow nothing; `Copy`. Only their own module accepts them. |
//! | Descriptions | [`Type`], [`Attribute`] | By themselves, outside any module |
//!
//! To edit, first collect the handles of what should change, and then pass them to the module:
//!
//! ```
//! use bcforge::Module;
//! use bcforge::ir::Position;
//!
//! let mut module = Module::parse("m", "declare void @abort()  define void @f() { call void @abort()  ret void }")?;
//! let calls: Vec<_> = module.functions().flat_map(|function| function.calls()).map(|call| call.id()).collect();
//! for call in calls {
//!     module.add_attribute(call, Position::Function, &"cold".parse()?)?;
//! }
//! assert!(module.to_string().contains("attributes #0 = { cold }"));
//! # Ok::<(), bcforge::Error>(())
//! ```

mod attribute;
mod builder;
mod convention;
mod flags;
mod function;
mod global;
mod handles;
mod instruction;
mod keywords;
mod location;
mod name;
mod types;
mod value;

pub use self::attribute::{Attribute, Position};
pub use self::builder::Builder;
pub use self::convention::CallingConv;
pub use self::flags::Flags;
pub use self::function::{Block, Function};
pub use self::global::{Global, Initializer};
pub use self::handles::{BlockId, FunctionId, ValueId};
pub(crate) use self::handles::{Ledger, Stamp};
pub use self::instruction::{Call, Instruction};
pub use self::keywords::{
    BinaryOp, CastOp, FloatKind, FloatPredicate, IntPredicate, Linkage, Ordering, RmwOp,
};
pub use self::location::Location;
pub use self::name::Name;
pub use self::types::Type;
pub use self::value::Value;
