//! Finds what each pointer is an offset into.
//!
//! A constant pointer may lead to a buffer, to a variable in the code, or to an argument passed by
//! reference, and each is fetched from a different resource. Only pointers to buffers may be stored, so
//! whatever is loaded or passed in is one of those.

use bcforge_ir::analysis::Cfg;
use bcforge_ir::{self as ir, Body, CastOp, ConstId, Constant, GlobalKind, InstId, Module, Op, ValueKind};
use cranelift_entity::SecondaryMap;

use crate::abi::kernarg::KernargLayout;
use crate::abi::space;
use crate::r600::Resource;

/// A set of resources, with one bit for each.
type Set = u8;

fn only(resource: Resource) -> Set {
    1 << resource as u8
}

#[derive(Default)]
pub(super) struct Origins {
    insts: SecondaryMap<InstId, Set>,
    args: Vec<Set>,
}

impl Origins {
    pub fn new(module: &Module, body: &Body, layout: &KernargLayout) -> Origins {
        let args = layout.arguments.iter().map(|argument| {
            only(if argument.is_by_reference { Resource::Parameters } else { Resource::Global })
        });
        let mut origins = Origins { insts: SecondaryMap::new(), args: args.collect() };
        let blocks = Cfg::new(body).reverse_postorder();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &inst in blocks.iter().flat_map(|&block| body.insts(block)) {
                let set = origins.of_result(module, body, inst);
                changed |= std::mem::replace(&mut origins.insts[inst], set) != set;
            }
        }
        origins
    }

    /// Integers are followed too, so that an address cannot be stored as one.
    fn of_result(&self, module: &Module, body: &Body, inst: InstId) -> Set {
        let (operands, global) = (body.operands(inst), only(Resource::Global));
        let union = |values: &[ir::Value]| values.iter().fold(0, |set, &value| set | self.of(module, value));
        match body[inst].op {
            Op::Load(_) | Op::AtomicRmw(..) | Op::CmpXchg { .. } => global,
            Op::ICmp(_) => 0,
            Op::Gep(_) | Op::ExtractElement => union(&operands[..1]),
            Op::InsertElement => union(&operands[..2]),
            Op::Select => union(&operands[1..]),
            Op::Cast(CastOp::IntToPtr) => union(operands) | global,
            Op::Phi => body.incoming(inst).fold(0, |set, (value, _)| set | self.of(module, value)),
            Op::Call(_) => union(body.call_operands(inst).args),
            _ => union(operands),
        }
    }

    fn of(&self, module: &Module, value: ir::Value) -> Set {
        match value.kind() {
            ValueKind::Inst(inst) => self.insts[inst],
            ValueKind::Arg(number) => self.args[number as usize],
            ValueKind::Const(constant) if names_constant_variable(module, constant) => only(Resource::Code),
            _ => 0,
        }
    }

    /// `None` if it is known only when the kernel runs.
    pub fn resource(&self, module: &Module, value: ir::Value) -> Option<Resource> {
        let set = self.of(module, value);
        [Resource::Global, Resource::Code, Resource::Parameters]
            .into_iter()
            .find(|&resource| set & !only(resource) == 0)
    }
}

fn names_constant_variable(module: &Module, id: ConstId) -> bool {
    match module.ctx.constants[id] {
        Constant::Global(global) => match module.globals[global].kind {
            GlobalKind::Alias(aliasee) => names_constant_variable(module, aliasee),
            _ => module.globals[global].address_space(&module.ctx) == space::CONSTANT,
        },
        ref other => other.operands().iter().any(|&operand| names_constant_variable(module, operand)),
    }
}
