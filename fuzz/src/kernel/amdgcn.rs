//! Compiles a generated kernel for an amdgcn chip, and runs it on the emulator.

use bcforge_codegen::{FileType, Level, Options, compile};
use bcforge_emulator::{Arg, CodeObject};
use bcforge_passes::interpret::StopKind;

use super::{Kernel, Profile};
use crate::dice::Dice;
use crate::properties::{assert_valid, parsed};

impl Profile {
    /// GCN, CDNA and RDNA.
    pub const AMDGCN: Profile = Profile {
        header: "target triple = \"amdgcn-amd-amdhsa\"\n\
            target datalayout = \"e-p3:32:32-p5:32:32-i64:64-v24:32-v48:64-v96:128-n32:64-S32-A5-G1\"\n",
        item_id: "amdgcn.workitem.id",
        group_id: "amdgcn.workgroup.id",
        barrier: "amdgcn.s.barrier",
        floats: true,
        flat_pointers: true,
        indirect_calls: true,
        any_atomics: true,
        global_atomic_results: true,
    };
}

/// A chip and its features.
const TARGETS: &[(&str, &str)] = &[
    ("gfx600", ""),
    ("gfx700", ""),
    ("gfx802", ""),
    ("gfx803", ""),
    ("gfx900", ""),
    ("gfx908", ""),
    ("gfx90a", ""),
    ("gfx942", ""),
    ("gfx1010", ""),
    ("gfx1010", "+wavefrontsize64"),
    ("gfx1200", ""),
    ("gfx1200", "+wavefrontsize64"),
    ("gfx1100", ""),
    ("gfx1100", "+wavefrontsize64"),
    ("gfx1030", ""),
    ("gfx1030", "+wavefrontsize64"),
];

/// The bytes at the start of the input that choose the options.
const OPTION_BYTES: usize = 4;

fn options(data: &[u8]) -> Options {
    let mut dice = Dice::new(data);
    let (cpu, features) = dice.pick(TARGETS);
    let mut options = Options::for_cpu(cpu);
    (options.features, options.file_type, options.validate) = (features.to_owned(), FileType::Loadable, true);
    options.max_sgprs = dice.pick(&[None, None, Some(14), Some(24)]);
    options.max_vgprs = dice.pick(&[None, None, Some(10), Some(24)]);
    options.level = dice.pick(&[Level::O0, Level::O2]);
    options
}

/// A generated kernel compiles, with the validators and the allocation checker on and often with few
/// registers, and leaves in each lane what the interpreter does. Returns false for a kernel that has no
/// meaning, or takes too long to interpret.
pub fn check(data: &[u8]) -> bool {
    let (head, rest) = data.split_at(OPTION_BYTES.min(data.len()));
    let options = options(head);
    let flat_pointers = options.cpu.as_deref() != Some("gfx600");
    let kernel = Kernel::generate(rest, &Profile { flat_pointers, ..Profile::AMDGCN });
    let module = parsed(&kernel.text);
    assert_valid(&module);
    let expected = match kernel.interpret(&module) {
        Ok(expected) => expected,
        Err(stop) if matches!(stop.kind(), StopKind::Undefined | StopKind::Limit) => return false,
        Err(stop) => panic!("{stop}\n{}", kernel.text),
    };
    let run = || -> Result<Option<String>, Box<dyn std::error::Error>> {
        let (code, (grid, mut args)) = (compile(&module, &options)?, kernel.launch());
        let mut strict = bcforge_emulator::Options::default();
        strict.parallel = false;
        CodeObject::load(&code)?.run("main", &grid, &mut args, &strict)?;
        let Arg::Buffer(output) = &args[1] else { unreachable!("the output is a buffer") };
        Ok(Kernel::difference(&expected, output.iter().copied().map(Some)))
    };
    if let Some(fault) = run().unwrap_or_else(|error| Some(error.to_string())) {
        panic!("{fault}\n{options:?}\n{}", kernel.text);
    }
    true
}
