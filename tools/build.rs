//! Links `llc-lite` at a fixed address, as GCC links its compilers. Otherwise the loader patches ten thousand
//! pointers at each start, which is a twelfth of the time for a small kernel.

use std::env::var;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is_static: bool =
        var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("crt-static"));
    if var("TARGET").is_ok_and(|target| target == "x86_64-unknown-linux-gnu") && !is_static {
        println!("cargo::rustc-link-arg-bin=llc-lite=-no-pie");
    }
}
