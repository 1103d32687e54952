//! What is decided for the module as a whole: the target, what each function receives, where LDS
//! variables lie, and the file that holds it all.

mod assembly;
mod call_graph;
mod config;
mod data;
mod descriptor;
mod evergreen;
mod lds;
mod metadata;
mod output;
mod prepare;
mod routine;
mod target;

use bcforge_ir::intrinsics::Intrinsic;
use bcforge_ir::{Body, DataLayout, GlobalId, InstId, Linkage, Module};
use bcforge_isa::evergreen::Chip;
use cranelift_entity::{EntityRef, SecondaryMap};

use self::call_graph::CallGraph;
use self::lds::LdsLayout;
pub(crate) use self::output::write;
pub(crate) use self::prepare::prepare;
pub(crate) use self::routine::{Kernel, Role, Routine, string_attribute, table_high};
use crate::abi::inputs::InputSet;
use crate::error::{Error, Fault};
use crate::options::Options;
use crate::subtarget::{Os, Subtarget};

pub(crate) type SymbolId = GlobalId;

/// What a relocation refers to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Symbol {
    Global(GlobalId),
    /// Something that the driver or another module defines.
    Named(Box<[u8]>),
}

/// Sizes and alignments are the target's, whatever the module says.
const DATA_LAYOUT: &str = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32\
    -p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512\
    -v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9";

pub(crate) struct Program<'a> {
    pub module: &'a Module,
    pub options: &'a Options,
    pub layout: DataLayout,
    /// A function may differ in its wave size.
    pub subtarget: Subtarget,
    /// The real target if it is of the Evergreen family. `subtarget` then only guides lowering.
    pub chip: Option<Chip>,
    pub code_object_version: u32,
    /// The functions to compile.
    pub routines: Vec<Routine>,
    pub lds: LdsLayout,
    intrinsics: SecondaryMap<GlobalId, Option<Intrinsic>>,
    calls: CallGraph,
    /// The module has no kernel, and its driver links LDS variables.
    has_only_shaders: bool,
}

impl<'a> Program<'a> {
    pub fn new(module: &'a Module, options: &'a Options) -> Result<Program<'a>, Error> {
        Program::for_chip(module, options, None)
    }

    pub fn for_chip(
        module: &'a Module,
        options: &'a Options,
        chip: Option<Chip>,
    ) -> Result<Program<'a>, Error> {
        if !module.asm.trim_ascii().is_empty() {
            return Err(Fault::unsupported("module-level assembly").into());
        }
        let subtarget = target::choose(module, options)?;
        let pal_metadata = ["amdgpu.pal.metadata", "amdgpu.pal.metadata.msgpack"];
        if subtarget.os == Os::Pal && pal_metadata.iter().any(|name| !module.named_nodes(name).is_empty()) {
            return Err(Fault::unsupported("merging the module's own PAL metadata").into());
        }
        let mut program = Program {
            module,
            options,
            chip,
            layout: chip
                .map_or(DATA_LAYOUT, |_| crate::r600::DATA_LAYOUT)
                .parse()
                .expect("the target's data layout is well formed"),
            subtarget,
            code_object_version: target::code_object_version(module)?,
            routines: Vec::new(),
            lds: LdsLayout::default(),
            intrinsics: SecondaryMap::new(),
            calls: CallGraph::default(),
            has_only_shaders: false,
        };
        program.has_only_shaders = matches!(program.subtarget.os, Os::Mesa | Os::None)
            && !module.definitions().any(|(id, _)| routine::is_kernel(module, id));
        module.globals.functions().for_each(|id| program.intrinsics[id] = Intrinsic::of(module, id));
        program.calls = CallGraph::new(&program);
        program.lds = LdsLayout::new(&program)?;
        let routine =
            |(number, &id)| Routine::new(&program, id, number).map_err(|fault| fault.in_global(module, id));
        program.routines =
            program.calls.functions.iter().enumerate().map(routine).collect::<Result<_, _>>()?;
        Ok(program)
    }

    /// Whether this module supplies a global.
    fn defines(&self, id: GlobalId) -> bool {
        !self.module.is_declaration(id) && self.module.globals[id].linkage != Linkage::AvailableExternally
    }

    pub fn body(&self, function: GlobalId) -> &'a Body {
        self.module.bodies.get(function).expect("a module to compile has all its bodies")
    }

    pub fn intrinsic(&self, function: GlobalId) -> Option<&'static str> {
        self.intrinsics[function].map(Intrinsic::name)
    }

    /// The inputs that a call must pass on.
    pub fn inputs_for_call(&self, caller: GlobalId, call: InstId) -> InputSet {
        self.calls.inputs_for_call(self, caller, call)
    }

    /// An instruction as text, for a message.
    pub fn describe(&self, function: GlobalId, inst: InstId) -> String {
        bcforge_ir::text::Formatter::new(self.module).inst(function, inst)
    }

    pub fn symbol_name(&self, id: GlobalId) -> Vec<u8> {
        let prefix: &[u8] = if self.module.globals[id].linkage == Linkage::Private { b".L" } else { b"" };
        match self.module.name_of(id) {
            [] => [prefix, format!("__unnamed_{}", id.index()).as_bytes()].concat(),
            // This first byte asks for the name as it is.
            [1, name @ ..] => name.to_vec(),
            name => [prefix, name].concat(),
        }
    }

    pub fn assembly_name(&self, id: GlobalId) -> String {
        assembly::quote(&self.symbol_name(id))
    }

    pub fn spell(&self, symbol: &Symbol) -> String {
        match symbol {
            Symbol::Global(id) => self.assembly_name(*id),
            Symbol::Named(name) => assembly::quote(name),
        }
    }

    /// Whether the driver gives an LDS variable its address, so that several shaders can share it.
    pub fn is_placed_by_driver(&self, id: GlobalId) -> bool {
        let global = &self.module.globals[id];
        self.has_only_shaders
            && global.linkage == Linkage::External
            && global.as_variable().is_some()
            && global.address_space(&self.module.ctx) == crate::abi::space::LOCAL
    }
}
