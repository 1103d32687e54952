//! Debug records, and the metadata that may hold the values of a function.

use crate::{Md, RecordKind, Value};

/// Metadata where a value or a variable's location is expected. Only this can refer to local values.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MdOperand {
    /// A node, a string or a constant.
    Md(Md),
    /// An instruction or an argument.
    Local(Value),
    /// `!DIArgList(...)`, of local values and constants.
    ArgList(Box<[Value]>),
}

/// A debug record, which stands before an instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DebugRecord {
    /// Its kind.
    pub kind: RecordKind,
    /// Where the variable is. For a label this is [`Md::NULL`].
    pub value: MdOperand,
    /// The `DILocalVariable` or `DILabel`.
    pub variable: Md,
    /// The `DIExpression`. For a label this is [`Md::NULL`].
    pub expression: Md,
    /// The `DILocation`.
    pub location: Md,
    /// What only `#dbg_assign` has.
    pub assign: Option<Box<Assignment>>,
}

impl DebugRecord {
    /// A record without an [`Assignment`].
    pub fn new(
        kind: RecordKind,
        value: MdOperand,
        variable: Md,
        expression: Md,
        location: Md,
    ) -> DebugRecord {
        DebugRecord { kind, value, variable, expression, location, assign: None }
    }
}

/// The further operands of `#dbg_assign`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assignment {
    /// The `DIAssignID`.
    pub id: Md,
    /// The address stored to.
    pub address: MdOperand,
    /// The `DIExpression` on the address.
    pub expression: Md,
}

impl From<Value> for MdOperand {
    /// Wraps a constant, an instruction or an argument.
    fn from(value: Value) -> MdOperand {
        value.as_const().map_or(MdOperand::Local(value), |constant| MdOperand::Md(constant.into()))
    }
}
