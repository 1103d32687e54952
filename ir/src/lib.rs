//! LLVM IR: the model, its text form and its bitcode.
//!
//! A [`Module`] refers to its parts by small handles. What is interned lives in its [`Context`], and
//! each function's instructions live in that function's own [`Body`].

#![deny(missing_docs)]

pub mod analysis;
pub mod bitcode;
mod data_layout;
pub mod downgrade;
mod error;
pub mod intrinsics;
pub mod limits;
mod memo;
mod model;
pub mod parallel;
mod read;
pub mod text;
pub mod upgrade;
mod version;

pub use error::{BitcodeLocation, Error, Location};
pub use memo::Memo;
pub use read::{ReadOptions, read};
pub use version::LlvmVersion;

pub use data_layout::DataLayout;
pub use model::attachment::{Attachment, MdKind};
pub use model::attributes::kinds::{AttrKind, AttrShape};
pub use model::attributes::payload::{MemoryEffects, MemoryLocation, ModRef};
pub use model::attributes::{
    AttrList, AttrListId, AttrSet, AttrSetId, Attribute, Attributes, UnknownPayload,
};
pub use model::body::{Body, UseListOrder};
pub use model::calling_conv::CallingConv;
pub use model::constants::{ConstGep, ConstId, Constant, Constants, InlineAsm};
pub use model::debug_info::{self, NodeKind};
pub use model::debug_record::{Assignment, DebugRecord, MdOperand};
pub use model::flags::Flags;
pub use model::float::FloatKind;
pub use model::global::{Comdat, ComdatId, Function, Global, GlobalId, GlobalKind, Globals, Variable};
pub use model::instruction::{Access, Align, Call, CallOperands, Inst, Op, SyncScope};
pub use model::keywords::{
    BinaryOp, CastOp, CodeModel, DllStorage, FloatPredicate, IntPredicate, Linkage, Ordering, RecordKind,
    RmwOp, SelectionKind, TailKind, ThreadLocal, UnnamedAddr, Visibility,
};
pub use model::metadata::{Md, Metadata, Node, NodeBuilder, NodeId};
pub use model::module::{Bodies, Context, Module, NamedMetadata};
pub use model::names::{Name, Names};
pub use model::node_store::PlainLocation;
pub use model::summary::Summary;
pub use model::types::{FunctionType, StructType, TargetType, Type, TypeId, TypeList, Types};
pub use model::value::{BlockId, InstId, MdOperandId, Value, ValueKind};
pub use model::value_map::ValueMap;
