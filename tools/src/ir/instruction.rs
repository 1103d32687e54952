//! Instructions, and calls among them.

use std::fmt;

use bcforge_ir::text::Formatter;
use bcforge_ir::{Access, InstId, Op};

use super::function::Definition;
use super::{
    Attribute, CallingConv, Flags, FloatPredicate, Function, IntPredicate, Location, Name, Ordering,
    Position, Type, Value, ValueId,
};

/// An instruction.
///
/// It displays as its line of the module's text. That takes time linear in the module's size, so it is for messages.
#[derive(Clone, Copy)]
pub struct Instruction<'m> {
    pub(super) owner: Definition<'m>,
    pub(super) id: InstId,
}

/// Whether an operand of the model is a value, and not an index or the tag of a bundle.
pub(super) fn is_value(operand: bcforge_ir::Value) -> bool {
    operand.as_index().is_none() && operand.as_bundle().is_none()
}

impl<'m> Instruction<'m> {
    fn op(self) -> Op {
        self.owner.body[self.id].op
    }

    fn access(self) -> Option<Access> {
        match self.op() {
            Op::Load(access) | Op::Store(access) | Op::AtomicRmw(_, access) | Op::CmpXchg { access, .. } => {
                Some(access)
            }
            _ => None,
        }
    }

    /// Its handle, which also stands for its result.
    pub fn id(self) -> ValueId {
        self.owner.value(self.id).id()
    }

    /// Its keyword in text, such as `add`, `getelementptr` or `call`.
    pub fn opcode(self) -> &'static str {
        self.op().keyword()
    }

    /// The name of its result, without the `%`. It is empty if the text shows a number or nothing.
    pub fn name(self) -> Name<'m> {
        self.owner.value(self.id).name()
    }

    /// The type of its result, or `void`.
    pub fn ty(self) -> Type {
        self.owner.value(self.id).ty()
    }

    /// The function that it is in.
    pub fn function(self) -> Function<'m> {
        self.owner.view()
    }

    /// The values and blocks that it names, in the order of the text. So a call's callee comes first.
    pub fn operands(self) -> impl Iterator<Item = Value<'m>> + use<'m> {
        let operands = self.owner.body.operands(self.id).iter().copied();
        operands.filter(|&operand| is_value(operand)).map(move |operand| self.owner.value(operand))
    }

    /// Its optional flags, such as `nsw` or `contract`.
    pub fn flags(self) -> Flags {
        Flags(self.owner.body[self.id].flags)
    }

    /// The condition of an `icmp`.
    pub fn int_predicate(self) -> Option<IntPredicate> {
        if let Op::ICmp(predicate) = self.op() { Some(IntPredicate::of(predicate)) } else { None }
    }

    /// The condition of an `fcmp`.
    pub fn float_predicate(self) -> Option<FloatPredicate> {
        if let Op::FCmp(predicate) = self.op() { Some(FloatPredicate::of(predicate)) } else { None }
    }

    /// The type that an `alloca` allocates, or that the indices of a `getelementptr` walk.
    pub fn element_type(self) -> Option<Type> {
        let (Op::Alloca { ty, .. } | Op::Gep(ty)) = self.op() else { return None };
        Some(Type::of(self.owner.module, ty))
    }

    /// The alignment in bytes of an `alloca` or a memory access.
    pub fn alignment(self) -> Option<u64> {
        match self.op() {
            Op::Alloca { align, .. } => Some(align.bytes()),
            _ => self.access().map(|access| access.align.bytes()),
        }
    }

    /// The ordering of a `fence` or an atomic access; for `cmpxchg`, that on success.
    pub fn ordering(self) -> Option<Ordering> {
        let ordering = match self.op() {
            Op::Fence(ordering, _) => ordering,
            _ => self.access()?.ordering,
        };
        (ordering != bcforge_ir::Ordering::NotAtomic).then(|| Ordering::of(ordering))
    }

    /// Whether it is a volatile memory access.
    pub fn is_volatile(self) -> bool {
        self.access().is_some_and(|access| access.volatile)
    }

    /// Its place in the source, if it has debug info.
    pub fn location(self) -> Option<Location<'m>> {
        Location::new(self.owner.module, self.owner.body.location(self.id)?)
    }

    /// The call, if it is a `call`, `invoke` or `callbr`.
    pub fn as_call(self) -> Option<Call<'m>> {
        Some(Call { instruction: self, details: self.op().as_call()? })
    }
}

impl fmt::Display for Instruction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Formatter::new(&self.owner.module.model).inst(self.owner.function, self.id))
    }
}

impl fmt::Debug for Instruction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Instruction({} {:?} of {:?})", self.opcode(), self.name(), self.function().name())
    }
}

/// A `call`, `invoke` or `callbr`.
#[derive(Clone, Copy, Debug)]
pub struct Call<'m> {
    instruction: Instruction<'m>,
    details: bcforge_ir::Call,
}

impl<'m> Call<'m> {
    /// The handle of the instruction.
    pub fn id(self) -> ValueId {
        self.instruction.id()
    }

    /// The instruction.
    pub fn instruction(self) -> Instruction<'m> {
        self.instruction
    }

    /// Its place in the source, if it has debug info.
    pub fn location(self) -> Option<Location<'m>> {
        self.instruction.location()
    }

    /// What is called. For a direct call, that is a [global](Value::as_global).
    pub fn callee(self) -> Value<'m> {
        let Instruction { owner, id } = self.instruction;
        owner.value(owner.body.call_operands(id).callee)
    }

    /// The arguments.
    pub fn arguments(self) -> impl ExactSizeIterator<Item = Value<'m>> + use<'m> {
        let Instruction { owner, id } = self.instruction;
        owner.body.call_operands(id).args.iter().map(move |&argument| owner.value(argument))
    }

    /// The calling convention.
    pub fn calling_convention(self) -> CallingConv {
        CallingConv(self.details.convention)
    }

    /// The call site's own attributes in one position, without those of the callee.
    pub fn attributes(self, position: Position) -> impl Iterator<Item = Attribute> + use<'m> {
        Attribute::all_in(self.instruction.owner.module, self.details.attributes, position)
    }

    /// The call site's own attribute with this name, in one position.
    pub fn attribute(self, position: Position, name: &str) -> Option<Attribute> {
        Attribute::find_in(self.instruction.owner.module, self.details.attributes, position, name)
    }
}
