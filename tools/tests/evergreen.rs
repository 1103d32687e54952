//! `llc-lite -march=r600` and `amdgpu-run` together, as docs/r600.md shows them.
#![cfg(all(feature = "compiler", feature = "emulator"))]

mod command;

use command::run;

const SAXPY: &[u8] = include_bytes!("../../examples/saxpy.ll");

#[test]
fn an_object_runs_and_disassembles_to_the_assembly() {
    let compile = |file_type: &str| {
        run(env!("CARGO_BIN_EXE_llc-lite"), &["-march=r600", "-mcpu=cypress", file_type, "-o", "-"], SAXPY)
    };
    let object = compile("-filetype=obj").stdout;
    let emulate =
        |args: &str| run(env!("CARGO_BIN_EXE_amdgpu-run"), &args.split(' ').collect::<Vec<_>>(), &object);

    let done = emulate("--local 256 --arg i32:3 --arg f32:2 --arg f32[3]:1,2,3 --arg f32[3]:10,20,30");
    assert_eq!(done.text(), "arg2: 1.0 2.0 3.0\narg3: 12.0 24.0 36.0\n", "{done:?}");
    let overrun = emulate("--local 256 --arg i32:4 --arg f32:2 --arg f32[3] --arg f32[3]");
    assert!(overrun.status == 1 && overrun.stderr.contains("outside the 12 of argument 3"), "{overrun:?}");

    let listing = emulate("--disassemble");
    assert!(
        listing.text().contains("MEM_RAT_CACHELESS")
            && compile("-filetype=asm").text().contains(listing.text())
    );
}
