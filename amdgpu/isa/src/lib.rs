//! AMDGPU targets, instructions and code objects.

pub mod code_object;
mod constant;
mod error;
mod inst;
mod modifiers;
mod operation;
mod processor;
mod reg;
mod target;

pub use constant::Type;
pub use error::Error;
pub use inst::{Dual, Encoding, Inst, Operand, slot};
pub use modifiers::{Modifier, Modifiers, NsaAddresses};
pub use operation::{Accepts, Class, Effects, Op, OperandInfo, Signature};
pub use processor::{Features, Generation, Processor};
pub use reg::{Reg, RegFile};
pub use target::{Setting, Target};
