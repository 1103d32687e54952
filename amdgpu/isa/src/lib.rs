//! AMDGPU targets, instructions and code objects.
//!
//! One table drives the encoder, decoder, printer and assembler for every chip from gfx600 to gfx1201.
//!
//! ```
//! use bcforge_isa::{Inst, Operand, Reg, Target, op};
//!
//! let target = Target::parse("gfx900")?;
//! let (v0, v1) = (Reg::vgpr(0, 1).into(), Reg::vgpr(1, 1).into());
//! let add = Inst::new(op::V_ADD_NC_U32, &[v0], &[Operand::int(5), v1]);
//! assert_eq!(add.display(&target).to_string(), "v_add_u32_e32 v0, 5, v1");
//!
//! let mut bytes = Vec::new();
//! add.encode(&target, &mut bytes)?;
//! assert_eq!(Inst::decode(&bytes, &target)?, (add, 4));
//! # Ok::<(), bcforge_isa::Error>(())
//! ```

#![deny(missing_docs)]

mod assemble;
pub mod code_object;
mod constant;
mod decode;
mod encode;
mod error;
pub mod evergreen;
pub mod format;
pub mod imm;
mod inst;
mod modifiers;
mod mods;
mod operation;
mod print;
mod processor;
mod reg;
mod scalar_codes;
mod shape;
mod syntax;
mod table;
mod target;

/// A constant for every [`Op`], documented with the mnemonics that it has.
pub mod op {
    use crate::Op;

    include!(concat!(env!("OUT_DIR"), "/op.rs"));
}

pub use assemble::{Assembly, SymbolUse, assemble};
pub use constant::Type;
pub use error::Error;
pub use inst::{Dual, Encoding, Inst, Operand, slot};
pub use modifiers::{Modifier, Modifiers, NsaAddresses};
pub use mods::Mods;
pub use operation::{Accepts, Class, Effects, Op, OperandInfo, Signature};
pub use print::InstDisplay;
pub use processor::{Features, Generation, Processor};
pub use reg::{Reg, RegFile};
pub use target::{Setting, Target};
