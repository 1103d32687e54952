//! The back end for the Evergreen family, which LLVM calls R600.
//!
//! Lowering is shared with amdgcn. It runs as if for the oldest similar chip, while [`expand`] replaces
//! each operation that Evergreen lacks as it is built. Everything after low IR is this module's own.

mod allocate;
mod emit;
mod expand;
mod mir;
mod ops;
mod pack;
mod schedule;
mod select;
mod structure;

use bcforge_ir::{GlobalId, GlobalKind, Module, Value};
use bcforge_isa::evergreen::{self as isa, Chip, Config};
use bcforge_passes::{Level, Pipeline, optimize};
use hashbrown::HashMap;

pub(crate) use self::expand::{Expansion, float};
pub(crate) use self::ops::{Frame, Op, Resource};
use crate::error::{Error, Fault, Result};
use crate::module::{Program, Role, Routine, string_attribute};
use crate::{FileType, Options, lir, lower};

const TRIPLE: &str = "r600--";
pub(crate) const DATA_LAYOUT: &str = "e-m:e-p:32:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256\
    -v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1";
/// Like Evergreen, it computes with halves as floats, and its LDS has the same atomics.
const SIMILAR_CHIP: &str = "gfx700";
/// How far ahead the scheduler looks. The next is tried if a kernel needs too many registers.
const WINDOWS: [usize; 3] = [64, 16, 1];

pub(crate) struct Kernel<'a> {
    pub routine: &'a Routine,
    /// The symbols of its literals are the indices of globals.
    pub code: isa::Program,
    pub config: Config,
}

/// The chip, if the triple is `r600`, or there is none and the chip is of this family.
pub(crate) fn chosen_chip(module: &Module, options: &Options) -> Result<Option<Chip>> {
    let functions = module.definitions().filter_map(|(id, _)| module.globals[id].as_function());
    let mut stated =
        functions.filter_map(|function| string_attribute(&module.ctx, function.attributes, "target-cpu"));
    let name = options.cpu.as_deref().or_else(|| stated.next());
    let triple = options.triple.as_ref().map_or(&module.triple[..], String::as_bytes);
    let chip = name.and_then(Chip::from_name);
    if triple.split(|&byte| byte == b'-').next() != Some(b"r600") {
        return Ok(chip.filter(|_| triple.is_empty()));
    }
    let cause = name
        .map_or_else(|| "no chip is named".to_owned(), |name| format!("{name:?} is not supported for r600"));
    let refusal =
        || Fault::target(format!("{cause}: choose from {}", Chip::ALL.map(|chip| chip.name).join(", ")));
    chip.map(Some).ok_or_else(refusal)
}

pub(crate) fn compile(
    module: &mut Module,
    options: &Options,
    chip: Chip,
) -> std::result::Result<Vec<u8>, Error> {
    if options.file_type == FileType::Loadable {
        return Err(Fault::target(format!(
            "{} has no HSA code objects: its driver loads an object",
            chip.name
        ))
        .into());
    }
    // That feature steers only how llc optimises.
    let is_known = |feature: &&str| matches!(*feature, "" | "+promote-alloca" | "-promote-alloca");
    if let Some(feature) = options.features.split(',').find(|feature| !is_known(feature)) {
        return Err(
            Fault::target(format!("the feature {feature:?} is not supported on {}", chip.name)).into()
        );
    }
    prepare(module, options.level);
    let module = &*module;
    let similar =
        Options { triple: Some(String::new()), cpu: Some(SIMILAR_CHIP.to_owned()), ..options.clone() };
    let mut program = Program::for_chip(module, &similar, Some(chip))?;
    // Nothing can call a function, so one that cannot be launched by name is of no use.
    program.routines.retain(|routine| {
        matches!(routine.role, Role::Kernel(_)) || !module.globals[routine.id].linkage.is_local()
    });
    program.routines.iter_mut().for_each(|routine| routine.mode.denormals_32 = 0);
    let compile =
        |routine| kernel(&program, routine, chip).map_err(|fault| fault.in_global(module, routine.id));
    let kernels: Vec<Kernel<'_>> =
        program.routines.iter().map(compile).collect::<std::result::Result<_, _>>()?;
    program.write_evergreen(chip, &kernels)
}

fn prepare(module: &mut Module, level: Level) {
    module.triple = TRIPLE.into();
    module.data_layout = DATA_LAYOUT.parse().expect("the target's data layout is well formed");
    bypass_aliases(module);
    optimize(module, &Pipeline::new(level).inlining_everything());
}

/// Lets a call of an alias be inlined.
fn bypass_aliases(module: &mut Module) {
    let aliasee = |id: GlobalId| match module.globals[id].kind {
        GlobalKind::Alias(aliasee) => module.as_global(aliasee.into()),
        _ => None,
    };
    let address = |id: GlobalId| Value::from(module.globals[id].address());
    let target = |id: GlobalId| {
        Some((address(id), address(std::iter::successors(Some(id), |&id| aliasee(id)).last()?)))
    };
    let targets: HashMap<Value, Value> = module.globals.aliases().filter_map(target).collect();
    for id in module.globals.functions().filter(|_| !targets.is_empty()).collect::<Vec<_>>() {
        if let Some(body) = module.bodies.get_mut(id) {
            body.map_values(|value| *targets.get(&value).unwrap_or(&value));
        }
    }
}

fn kernel<'a>(program: &Program<'_>, routine: &'a Routine, chip: Chip) -> Result<Kernel<'a>> {
    if let Role::Shader(_) = routine.role {
        return Err(Fault::unsupported(format!("on {}, a shader", chip.name)));
    }
    let lds_bytes = program.lds.static_size(routine.id);
    if lds_bytes > isa::LDS_BYTES {
        return Err(Fault::limit(format!(
            "{lds_bytes} bytes of LDS are more than the {} of {}",
            isa::LDS_BYTES,
            chip.name
        )));
    }
    let lower::Lowered { mut function, stack, .. } = lower::run(program, routine)?;
    lir::cleanup::run(&mut function);
    let loops = lir::loops::run(&mut function)?;
    if program.options.validate {
        lir::validate::run(&function, &loops).map_err(Fault::internal)?;
    }
    let frame = Frame::new(stack.bytes.into())?;
    let selected = select::run(&function, &structure::run(&function, &loops)?, frame);
    let attempt = |window: usize| {
        let mut vars = selected.vars.clone();
        let items = schedule::run(&selected.runs, &mut vars, window);
        let allocation = allocate::run(&items, &vars, frame)?;
        Some((emit::run(&items, &vars, &allocation, chip), allocation.count))
    };
    let ((code, stack_entries), registers) = WINDOWS.into_iter().find_map(attempt).ok_or_else(|| {
        Fault::limit(format!(
            "the kernel needs more than the {} registers of {}",
            allocate::USABLE_REGISTERS,
            chip.name
        ))
    })?;
    Ok(Kernel {
        routine,
        code,
        config: Config { registers, stack_entries, lds_dwords: lds_bytes.div_ceil(4) },
    })
}
