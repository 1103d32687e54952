//! The library through its public interface, which is fixed: a later release must still pass these as they are.

mod build;
#[cfg(all(feature = "compiler", feature = "emulator"))]
mod compile;
mod edit;
mod files;
mod random_edits;
#[cfg(feature = "passes")]
mod transform;
mod walk;

use bcforge::Module;

fn parse(text: &str) -> Module {
    Module::parse("m.ll", text).unwrap()
}

/// Checks that a module is valid, and that it and its bitcode print as `expected` does.
#[track_caller]
fn assert_is(module: &Module, expected: &str) {
    let expected = parse(expected).to_string();
    assert_eq!(module.to_string(), expected);
    assert_eq!(Module::parse("m.ll", module.to_bitcode().unwrap()).unwrap().to_string(), expected);
}

// Checked as it is compiled: what outlives a call can cross threads.
const _: () = {
    const fn shared<T: Send + Sync>() {}
    shared::<(Module, bcforge::File, bcforge::Error, bcforge::Artifact)>();
    shared::<(bcforge::ir::Type, bcforge::ir::Attribute, bcforge::ir::ValueId, bcforge::ir::Function)>();
    #[cfg(all(feature = "compiler", feature = "emulator"))]
    shared::<(bcforge::CompileOptions, bcforge::emulator::CodeObject)>();
};
