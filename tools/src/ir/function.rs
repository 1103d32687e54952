//! Functions and their blocks.

use std::fmt;

use bcforge_ir::{Body, GlobalId, MdKind, intrinsics};

use super::{
    Attribute, BlockId, Call, CallingConv, FunctionId, Global, Instruction, Linkage, Location, Name,
    Position, Type, Value,
};
use crate::Module;

/// A function, declared or defined.
#[derive(Clone, Copy)]
pub struct Function<'m> {
    module: &'m Module,
    id: GlobalId,
    header: &'m bcforge_ir::Function,
}

/// A function that has a body. The views of what is inside one share this.
#[derive(Clone, Copy)]
pub(super) struct Definition<'m> {
    pub module: &'m Module,
    pub function: GlobalId,
    pub body: &'m Body,
}

impl<'m> Definition<'m> {
    pub fn of(module: &'m Module, function: GlobalId) -> Option<Definition<'m>> {
        Some(Definition { module, function, body: module.model.bodies.get(function)? })
    }

    pub fn value(self, raw: impl Into<bcforge_ir::Value>) -> Value<'m> {
        Value::new(self.module, self.function, raw.into())
    }

    pub fn view(self) -> Function<'m> {
        Function::new(self.module, self.function).expect("only a function has a body")
    }
}

impl<'m> Function<'m> {
    pub(super) fn new(module: &'m Module, id: GlobalId) -> Option<Function<'m>> {
        Some(Function { module, id, header: module.model.globals[id].as_function()? })
    }

    fn global(self) -> Global<'m> {
        Global::new(self.module, self.id)
    }

    fn definition(self) -> Option<Definition<'m>> {
        Definition::of(self.module, self.id)
    }

    /// Its handle.
    pub fn id(self) -> FunctionId {
        FunctionId(self.global().id())
    }

    /// The name of its symbol, without the `@`.
    pub fn name(self) -> Name<'m> {
        self.global().name()
    }

    /// Its function type.
    pub fn ty(self) -> Type {
        self.global().ty()
    }

    /// The linkage.
    pub fn linkage(self) -> Linkage {
        self.global().linkage()
    }

    /// The calling convention.
    pub fn calling_convention(self) -> CallingConv {
        CallingConv(self.header.convention)
    }

    /// Whether it has no body.
    pub fn is_declaration(self) -> bool {
        self.global().is_declaration()
    }

    /// Whether its name starts with `llvm.`.
    pub fn is_intrinsic(self) -> bool {
        self.name().as_bytes().starts_with(intrinsics::PREFIX)
    }

    /// The attributes in one position, in the order of the text.
    pub fn attributes(self, position: Position) -> impl Iterator<Item = Attribute> + use<'m> {
        Attribute::all_in(self.module, self.header.attributes, position)
    }

    /// The attribute with this name, such as `align` or `target-cpu`, in one position.
    pub fn attribute(self, position: Position, name: &str) -> Option<Attribute> {
        Attribute::find_in(self.module, self.header.attributes, position, name)
    }

    /// Where the source defines it, if it has debug info.
    pub fn location(self) -> Option<Location<'m>> {
        Location::new(self.module, self.module.model.globals[self.id].attachment(MdKind::DBG)?)
    }

    /// The parameters of a definition, as values. Those of a declaration have only [types](Type::parameters).
    pub fn parameters(self) -> impl Iterator<Item = Value<'m>> + use<'m> {
        let all = |it: Definition<'m>| {
            (0..it.body.params().len() as u32).map(move |n| it.value(bcforge_ir::Value::arg(n)))
        };
        self.definition().into_iter().flat_map(all)
    }

    /// The blocks in order, from the entry. A declaration has none.
    pub fn blocks(self) -> impl Iterator<Item = Block<'m>> + use<'m> {
        let all = |owner: Definition<'m>| owner.body.layout.iter().map(move |&id| Block { owner, id });
        self.definition().into_iter().flat_map(all)
    }

    /// The instructions of all blocks, in order.
    pub fn instructions(self) -> impl Iterator<Item = Instruction<'m>> + use<'m> {
        self.blocks().flat_map(Block::instructions)
    }

    /// Each `call`, `invoke` and `callbr`, in order.
    pub fn calls(self) -> impl Iterator<Item = Call<'m>> + use<'m> {
        self.instructions().filter_map(Instruction::as_call)
    }
}

impl fmt::Debug for Function<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Function({:?})", self.name())
    }
}

/// A basic block.
#[derive(Clone, Copy)]
pub struct Block<'m> {
    pub(super) owner: Definition<'m>,
    pub(super) id: bcforge_ir::BlockId,
}

impl<'m> Block<'m> {
    /// Its handle.
    pub fn id(self) -> BlockId {
        BlockId(self.owner.value(self.id).id())
    }

    /// The name, without its `%`. It is empty if the text shows a number.
    pub fn name(self) -> Name<'m> {
        self.owner.value(self.id).name()
    }

    /// The instructions in order. The last is a terminator.
    pub fn instructions(self) -> impl Iterator<Item = Instruction<'m>> + use<'m> {
        self.owner.body.insts(self.id).iter().map(move |&id| Instruction { owner: self.owner, id })
    }

    /// The blocks that its terminator names, in order and with repeats.
    pub fn successors(self) -> impl Iterator<Item = Block<'m>> + use<'m> {
        self.owner.body.successors(self.id).map(move |id| Block { id, ..self })
    }
}

impl fmt::Debug for Block<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Block({:?} of {:?})", self.name(), self.owner.view().name())
    }
}
