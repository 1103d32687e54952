//! Compiles a generated kernel for an Evergreen chip, and runs it on the emulator.

use bcforge_codegen::{ErrorKind, FileType, Level, Options, compile};
use bcforge_emulator::{Arg, EvergreenObject};
use bcforge_passes::interpret::StopKind;

use super::{Kernel, Profile};
use crate::dice::Dice;
use crate::properties::{assert_valid, parsed};

impl Profile {
    /// Cypress and its family.
    pub const EVERGREEN: Profile = Profile {
        header: "target triple = \"r600--\"\n\
            target datalayout = \"e-p:32:32-i64:64-v24:32-v48:64-v96:128-n32:64-S32-A5-G1\"\n",
        item_id: "r600.read.tidig",
        group_id: "r600.read.tgid",
        barrier: "r600.group.barrier",
        floats: false,
        flat_pointers: false,
        indirect_calls: false,
        any_atomics: false,
        global_atomic_results: false,
    };
}

/// Mostly Cypress. The others have waves of 32, the erratum of the stack, and no FMA.
const CHIPS: &[&str] = &["cypress", "cypress", "cypress", "cypress", "cedar", "barts"];

/// The bytes at the start of the input that choose the chip and the level.
const OPTION_BYTES: usize = 2;

/// As [`check`](super::check), with the packing limits enforced. Also returns false for a kernel that
/// needs more registers than there are, since nothing is spilled.
pub fn check_evergreen(data: &[u8]) -> bool {
    let (head, rest) = data.split_at(OPTION_BYTES.min(data.len()));
    let mut dice = Dice::new(head);
    let mut options = Options::for_cpu(dice.pick(CHIPS));
    options.level = dice.pick(&[Level::O0, Level::O2]);
    (options.file_type, options.validate) = (FileType::Object, true);
    let kernel = Kernel::generate(rest, &Profile::EVERGREEN);
    let module = parsed(&kernel.text);
    assert_valid(&module);
    let fail = |fault: &dyn std::fmt::Display| -> ! { panic!("{fault}\n{options:?}\n{}", kernel.text) };
    let expected = match kernel.interpret(&module) {
        Ok(expected) => expected,
        Err(stop) if matches!(stop.kind(), StopKind::Undefined | StopKind::Limit) => return false,
        Err(stop) => fail(&stop),
    };
    let code = match compile(&module, &options) {
        Ok(code) => code,
        Err(error) if error.kind() == ErrorKind::Limit => return false,
        Err(error) => fail(&error),
    };
    let (grid, mut args) = kernel.launch();
    let run = EvergreenObject::load(&code)
        .and_then(|code| code.run(Some("main"), &grid, &mut args, &Default::default()));
    run.unwrap_or_else(|error| fail(&error));
    let Arg::Buffer(output) = &args[1] else { unreachable!("the output is a buffer") };
    Kernel::difference(&expected, output.iter().copied().map(Some)).is_none_or(|fault| fail(&fault))
}
