//! The passes that turn one function into code.

use crate::error::{Fault, Result};
use crate::finish::encode::{Code, Names};
use crate::finish::frame::Budget;
use crate::module::{Program, Routine, Symbol};
use crate::{FileType, finish, lir, lower, mir, select};

pub(crate) struct Compiled {
    pub code: Code,
    pub inputs: lower::Inputs,
    pub frame_bytes: u32,
    pub has_dynamic_stack: bool,
    pub spilled_sgprs: u32,
    pub spilled_vgprs: u32,
}

pub(crate) fn run(program: &Program<'_>, routine: &Routine) -> Result<Compiled> {
    let (options, subtarget) = (program.options, &routine.subtarget);
    let check = |validate: &dyn Fn() -> std::result::Result<(), String>| match options.validate {
        true => validate().map_err(Fault::internal),
        false => Ok(()),
    };

    let lower::Lowered { mut function, stack, inputs } = lower::run(program, routine)?;
    lir::cleanup::run(&mut function);
    lir::merge::run(&mut function, subtarget);
    lir::anchor::run(&mut function, subtarget);
    lir::narrow::run(&mut function, subtarget);

    let mut loops = lir::loops::run(&mut function)?;
    let mut divergence = lir::divergence::analyse(&function, &loops);
    while lir::waterfall::run(&mut function, &loops, &divergence) {
        loops = lir::loops::run(&mut function)?;
        divergence = lir::divergence::analyse(&function, &loops);
    }
    if lir::banks::add_escapes(&mut function, &loops, &divergence) {
        divergence = lir::divergence::analyse(&function, &loops);
    }

    let most_vgprs = options.max_vgprs.unwrap_or(u32::MAX).min(routine.vgpr_budget);
    let is_scalar = lir::schedule::run(&mut function, &loops, &mut divergence, subtarget, most_vgprs);
    check(&|| lir::validate::run(&function, &loops))?;

    let source =
        select::Source { function: &function, loops: &loops, divergence: &divergence, is_scalar: &is_scalar };
    let selected = select::run(source, subtarget, stack)?;
    drop((function, loops, divergence, is_scalar));
    let mut function = selected;
    mir::parts::run(&mut function, subtarget);
    mir::dead_code::run(&mut function);
    mir::modes::run(&mut function, subtarget);
    check(&|| mir::validate::run(&function))?;

    let limit = |most: Option<u32>| most.map_or(usize::MAX, |most| most as usize);
    let budget = Budget {
        vgprs: routine.vgpr_budget,
        allocatable_sgprs: limit(options.max_sgprs),
        allocatable_vgprs: limit(options.max_vgprs),
    };
    let frame =
        finish::frame::run(&mut function, subtarget, stack, inputs.start.as_ref(), budget, options.validate)?;
    check(&|| mir::validate::run(&function))?;

    let mut items = finish::lower::run(&function, subtarget, &frame, inputs.start.as_ref())?;
    drop(function);
    finish::peephole::run(&mut items, subtarget);
    finish::pairs::run(&mut items, subtarget);
    finish::waits::run(&mut items, subtarget, routine.starts_wave());
    finish::hazards::run(&mut items, subtarget, routine.starts_wave());
    finish::delays::run(&mut items, subtarget);
    if let Some(kernel) = routine.kernel() {
        finish::start::add_preload_header(&mut items, &kernel.entry, subtarget);
    }
    let symbol = |symbol: &Symbol| program.spell(symbol);
    let names = (options.file_type == FileType::Assembly)
        .then_some(Names { function_number: routine.number, symbol: &symbol });
    Ok(Compiled {
        code: finish::encode::run(&items, subtarget, frame.temporary, names)?,
        inputs,
        frame_bytes: frame.size,
        has_dynamic_stack: stack.is_dynamic,
        spilled_sgprs: frame.spilled_sgprs,
        spilled_vgprs: frame.spilled_vgprs,
    })
}
