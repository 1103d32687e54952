//! Links `llc-lite` so that it starts sooner. For one small kernel, starting takes as long as compiling.
//!
//! The settings only save time, so one that the linker refuses is left out. `docs/performance.md` gives their price.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

/// At a fixed address, the loader need not copy and relocate the tables.
const FIXED_ADDRESS: &str = "-no-pie";

/// With its own unwinder, the command needs no shared library but libc. Only lld then drops the shared one.
const OWN_UNWINDER: &str = "-Wl,--push-state,--whole-archive,-l:libgcc_eh.a,--pop-state";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    for setting in [FIXED_ADDRESS, OWN_UNWINDER] {
        if is_worthwhile() && links_with(setting) {
            println!("cargo::rustc-link-arg-bin=llc-lite={setting}");
        }
    }
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

/// Whether this is an optimised `llc-lite` for glibc, and the user has said nothing of how it is linked.
fn is_worthwhile() -> bool {
    let flags = variable("CARGO_ENCODED_RUSTFLAGS");
    cfg!(all(feature = "cli", feature = "compiler"))
        && variable("OPT_LEVEL") != "0"
        && variable("TARGET").ends_with("-linux-gnu")
        && !["link-arg", "relocation-model", "crt-static"].iter().any(|option| flags.contains(option))
}

/// Whether an empty program links with this setting, under the user's own flags and linker.
fn links_with(setting: &str) -> bool {
    let folder = variable("OUT_DIR");
    let source = Path::new(&folder).join("empty.rs");
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.arg(&source).args(["--out-dir", &folder, "--target", &variable("TARGET")]);
    rustc.args(variable("CARGO_ENCODED_RUSTFLAGS").split_terminator('\x1F'));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.arg(format!("-Clink-arg={setting}"));
    fs::write(&source, "fn main() {}").and_then(|()| rustc.output()).is_ok_and(|done| done.status.success())
}
