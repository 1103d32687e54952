//! Who calls whom, and what each function needs from its callers.

use bcforge_ir::{CastOp, ConstId, Constant, GlobalId, GlobalKind, InstId, Op};
use cranelift_entity::SecondaryMap;
use hashbrown::HashSet;

use super::Program;
use super::routine::string_attribute;
use crate::abi::inputs::{Input, InputSet};
use crate::abi::space;

/// What a function and all that it calls need.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Needs {
    /// An intrinsic that is called counts, whatever the attributes say.
    pub inputs: InputSet,
    /// Some callee that is not a kernel names an LDS variable, or may do so.
    pub shared_lds: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Node {
    pub callees: Vec<GlobalId>,
    callers: Vec<GlobalId>,
    /// It calls through a pointer, or something that another module may define.
    pub has_unknown_callee: bool,
    /// The LDS variables that it names.
    pub lds: Vec<GlobalId>,
}

#[derive(Default)]
pub(super) struct CallGraph {
    pub functions: Vec<GlobalId>,
    pub nodes: SecondaryMap<GlobalId, Node>,
    pub needs: SecondaryMap<GlobalId, Needs>,
}

impl CallGraph {
    pub fn new(program: &Program<'_>) -> CallGraph {
        let functions: Vec<GlobalId> =
            program.module.globals.functions().filter(|&id| program.defines(id)).collect();
        let mut graph = CallGraph { functions: functions.clone(), ..CallGraph::default() };
        functions.iter().for_each(|&id| graph.scan(program, id));
        let mut needs = std::mem::take(&mut graph.needs);
        graph.propagate(&mut needs, |caller, callee| Needs {
            inputs: caller.inputs.union(callee.inputs),
            shared_lds: caller.shared_lds || callee.shared_lds,
        });
        CallGraph { needs, ..graph }
    }

    /// Makes the fact of each function cover those of its callees. `join` must only ever grow.
    pub fn propagate<T: Copy + PartialEq>(
        &self,
        facts: &mut SecondaryMap<GlobalId, T>,
        join: impl Fn(T, T) -> T,
    ) {
        let mut work = self.functions.clone();
        while let Some(callee) = work.pop() {
            for &caller in &self.nodes[callee].callers {
                let joined = join(facts[caller], facts[callee]);
                if std::mem::replace(&mut facts[caller], joined) != joined {
                    work.push(caller);
                }
            }
        }
    }

    fn scan(&mut self, program: &Program<'_>, id: GlobalId) {
        let (body, ctx) = (program.body(id), &program.module.ctx);
        let mut constants: Vec<ConstId> = Vec::new();
        let mut seen: HashSet<ConstId> = HashSet::new();
        for inst in body.all_insts() {
            let operands = body.operands(inst);
            constants.extend(operands.iter().filter_map(|operand| operand.as_const()));
            while let Some(constant) = constants.pop() {
                match ctx.constants[constant] {
                    Constant::Int(_) | Constant::Float(_) => {}
                    _ if !seen.insert(constant) => {}
                    Constant::Global(global)
                        if program.module.globals[global].address_space(ctx) == space::LOCAL =>
                    {
                        match program.module.globals[global].kind {
                            GlobalKind::Alias(aliasee) => constants.push(aliasee),
                            _ if program.is_placed_by_driver(global) => {}
                            _ => self.nodes[id].lds.push(global),
                        }
                    }
                    ref other => {
                        if let Constant::Cast(CastOp::AddrSpaceCast, _) = other {
                            self.need_runtime_values(program, id);
                        }
                        constants.extend(other.operands());
                    }
                }
            }
            let space_of = |value| ctx.types.address_space(ctx.types.scalar(body.type_of(ctx, value)));
            match body[inst].op {
                Op::Cast(CastOp::AddrSpaceCast) => match space_of(operands[0]) {
                    Some(space::PRIVATE) => self.need_flat_scratch(program, id),
                    Some(space::LOCAL) => self.need_runtime_values(program, id),
                    _ => {}
                },
                // A wide one must find out whether its address is private.
                Op::AtomicRmw(..) | Op::CmpXchg { .. } if space_of(operands[0]) == Some(space::FLAT) => {
                    self.need_runtime_values(program, id)
                }
                Op::Call(call) => {
                    if ctx.types.as_function(call.ty).is_some_and(|signature| signature.variadic) {
                        self.need_flat_scratch(program, id);
                    }
                    self.scan_call(program, id, inst);
                }
                _ => {}
            }
        }
        self.needs[id].shared_lds |=
            !self.nodes[id].lds.is_empty() && !super::routine::is_entry(program.module, id);
    }

    fn need(&mut self, function: GlobalId, input: Input) {
        self.needs[function].inputs = self.needs[function].inputs.with(input);
    }

    fn need_runtime_values(&mut self, program: &Program<'_>, function: GlobalId) {
        if !program.subtarget.has_aperture_registers() {
            self.need(function, Input::for_runtime_values(program.code_object_version));
        }
    }

    fn need_flat_scratch(&mut self, program: &Program<'_>, function: GlobalId) {
        self.need(function, Input::FlatScratchInit);
        self.need_runtime_values(program, function);
    }

    fn scan_call(&mut self, program: &Program<'_>, caller: GlobalId, call: InstId) {
        let target = program.body(caller).call_operands(call).callee;
        let callee = program.module.as_global(target);
        if let Some(name) = callee.and_then(|callee| program.intrinsic(callee)) {
            return match name.strip_prefix("llvm.amdgcn.").unwrap_or(name) {
                "addrspacecast.nonnull" => self.need_flat_scratch(program, caller),
                "is.shared" | "is.private" | "llvm.memmove" | "llvm.trap" | "llvm.ubsantrap" => {
                    self.need_runtime_values(program, caller)
                }
                name => Input::read_by(name).into_iter().for_each(|input| self.need(caller, input)),
            };
        }
        if target
            .as_const()
            .is_some_and(|id| matches!(program.module.ctx.constants[id], Constant::InlineAsm(_)))
        {
            return;
        }
        if let Some(callee) = defined_function(program, callee) {
            self.nodes[caller].callees.push(callee);
            self.nodes[callee].callers.push(caller);
        }
        if exact_function(program, callee).is_none() {
            self.nodes[caller].has_unknown_callee = true;
            let inputs = self.needs[caller].inputs.union(self.inputs_for_call(program, caller, call));
            self.needs[caller] = Needs { inputs, shared_lds: true };
        }
    }

    /// An unknown callee gets whatever neither it, the call nor the caller denies.
    pub fn inputs_for_call(&self, program: &Program<'_>, caller: GlobalId, call: InstId) -> InputSet {
        let (module, body) = (program.module, program.body(caller));
        let callee = module.as_global(body.call_operands(call).callee);
        let known =
            defined_function(program, callee).map_or(InputSet::default(), |callee| self.needs[callee].inputs);
        if exact_function(program, callee).is_some() {
            return known;
        }
        let declared = callee
            .into_iter()
            .chain([caller])
            .filter_map(|id| Some(module.globals[id].as_function()?.attributes));
        let lists: Vec<_> = declared.chain(body[call].op.as_call().map(|call| call.attributes)).collect();
        known.union(InputSet::undenied(|key| {
            lists.iter().any(|&list| string_attribute(&module.ctx, list, key).is_some())
        }))
    }
}

fn defined_function(program: &Program<'_>, callee: Option<GlobalId>) -> Option<GlobalId> {
    callee.filter(|&id| program.module.globals[id].as_function().is_some() && program.defines(id))
}

/// The callee, if its body here is certainly the one that runs.
fn exact_function(program: &Program<'_>, callee: Option<GlobalId>) -> Option<GlobalId> {
    defined_function(program, callee).filter(|&id| !program.module.globals[id].linkage.is_interposable())
}
