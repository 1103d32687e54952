//! Generates the tables of bcforge and runs its benchmarks.

mod bench;
mod codes;
mod dwarf;
mod intrinsics;
mod isa;

use std::path::Path;
use std::process::ExitCode;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Where Debian's `llvm-22-dev` puts LLVM's headers, unless `LLVM_INCLUDE` names another place.
const DEFAULT_LLVM_INCLUDE: &str = "/usr/include/llvm-22";

const USAGE: &str = "usage: cargo xtask TASK

  bench       measure the commands beside LLVM 22; see `cargo xtask bench --help`
  dwarf       regenerate the names of DWARF numbers from LLVM 22's headers
  codes       regenerate the bitstream codes from LLVM 22's headers
  isa         regenerate the AMDGPU instruction table by probing llvm-mc-22
  intrinsics  regenerate the intrinsic table with llvm-tblgen-14 to llvm-tblgen-22";

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let include = std::env::var_os("LLVM_INCLUDE").unwrap_or_else(|| DEFAULT_LLVM_INCLUDE.into());
    let outcome = match std::env::args().nth(1).as_deref() {
        Some("bench") => bench::run(&root, std::env::args_os().skip(1)),
        Some("codes") => codes::generate(&root, Path::new(&include)),
        Some("intrinsics") => intrinsics::generate(&root, Path::new(&include)),
        Some("dwarf") => dwarf::generate(&root, Path::new(&include)),
        Some("isa") => isa::generate(&root),
        _ => Err(USAGE.into()),
    };
    if let Err(error) = outcome {
        eprintln!("{error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
