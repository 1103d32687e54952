//! Links `llc-lite` so that it starts sooner. For one small kernel, starting takes as long as compiling.
//!
//! The settings only save time, so any that do not work here are left out. `docs/performance.md` gives their price.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// At a fixed address, the tables need not be copied and relocated.
const FIXED_ADDRESS: &str = "-no-pie";

/// Makes lld write the file as a copy is written. The kernel then caches it in large pieces, which are quicker to map.
const PLAIN_WRITES: &str = "-Wl,--no-mmap-output-file";

/// Each shared library that `std` asks for, and the archives that stand in for it.
const ARCHIVES: [(&str, &str); 7] = [
    ("c", "-l:libc.a -l:libgcc_eh.a -l:libgcc.a"),
    ("dl", "-l:libdl.a"),
    ("gcc_s", "-l:libgcc_eh.a -l:libgcc.a"),
    ("m", "-l:libm.a"),
    ("pthread", "-l:libpthread.a"),
    ("rt", "-l:librt.a"),
    ("util", "-l:libutil.a"),
];

/// Needs what a bad link breaks first: threads and unwinding.
const TRIAL: &str = "fn main() { assert!(std::thread::spawn(|| panic!()).join().is_err()) }";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    if !is_worthwhile() {
        return Ok(());
    }
    let folder = PathBuf::from(variable("OUT_DIR"));
    let stand_ins = format!("-L{}", write_stand_ins(&folder)?.display());
    let mut settings = Vec::new();
    for more in [&[FIXED_ADDRESS][..], &["-static", &stand_ins], &[PLAIN_WRITES]] {
        let all = [&settings, more].concat();
        if works(&folder, &all) {
            settings = all;
        }
    }
    for setting in settings {
        println!("cargo::rustc-link-arg-bin=llc-lite={setting}");
    }
    Ok(())
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

/// Whether this is an optimised `llc-lite` for this machine's glibc, and the user has said nothing of how it is linked.
fn is_worthwhile() -> bool {
    let flags = variable("CARGO_ENCODED_RUSTFLAGS");
    cfg!(all(feature = "cli", feature = "compiler"))
        && variable("OPT_LEVEL") != "0"
        && variable("TARGET").ends_with("-linux-gnu")
        && variable("TARGET") == variable("HOST")
        && !["link-arg", "relocation-model", "crt-static"].iter().any(|option| flags.contains(option))
}

/// Makes a folder of linker scripts that are named like the shared libraries. Rust's own `crt-static` would apply to
/// the whole build, and so rule out the shared library of the C interface.
fn write_stand_ins(folder: &Path) -> io::Result<PathBuf> {
    let folder = folder.join("static");
    fs::create_dir_all(&folder)?;
    for (library, archives) in ARCHIVES {
        fs::write(folder.join(format!("lib{library}.so")), format!("GROUP({archives})\n"))?;
    }
    Ok(folder)
}

/// Whether [`TRIAL`] links and runs with these settings, under the user's own flags and linker.
fn works(folder: &Path, settings: &[&str]) -> bool {
    let (source, program) = (folder.join("trial.rs"), folder.join("trial"));
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.arg(&source).arg("-o").arg(&program);
    rustc.args(variable("CARGO_ENCODED_RUSTFLAGS").split_terminator('\x1F'));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.args(settings.iter().map(|setting| format!("-Clink-arg={setting}")));
    let succeeds = |command: &mut Command| command.output().is_ok_and(|done| done.status.success());
    fs::write(&source, TRIAL).is_ok() && succeeds(&mut rustc) && succeeds(&mut Command::new(program))
}
