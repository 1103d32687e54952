//! What the commands that link or change modules share.

use std::path::PathBuf;

use bcforge_ir::{GlobalId, Module, bitcode, text};
use bcforge_passes::link::{self, Library};
use clap::{Arg, ArgMatches};

use super::{Failure, Input, Output, Result, Source, flag, output_arg};
use crate::container;

/// Links what `module` needs from some files, each module of a container among them, and gives the globals
/// that were defined. Only what is taken is read in full, so the caller verifies the result.
pub fn link_libraries<'a>(
    module: &mut Module,
    paths: impl Iterator<Item = &'a PathBuf>,
) -> Result<Vec<GlobalId>> {
    let inputs = paths.map(|path| Input::read(path)).collect::<Result<Vec<_>>>()?;
    let mut members = Vec::new();
    for input in &inputs {
        let found = container::members(&input.bytes).map_err(|error| Failure::about(input.name(), error))?;
        members.extend(found.into_iter().map(|member| (input, member)));
    }
    let libraries = members.iter().map(|(input, member)| {
        let source = Source::new(input, member);
        Library::open(&member.bytes, &source.name()).map_err(|error| source.refuse(&error))
    });
    let libraries = libraries.collect::<Result<_>>()?;
    link::link_needed(module, libraries).map_err(|error| Failure::Refused(error.to_string()))
}

/// Fails with the first fault of a module that a command has made, and which so has no text to point into.
pub fn check_result(module: &Module, what: &str) -> Result {
    let report = bcforge_verifier::verify(module);
    let Some(fault) = report.faults().first() else { return Ok(()) };
    let place = fault.place.global.map(|id| format!("in {}: ", text::spell_name(b'@', module.name_of(id))));
    Err(Failure::Refused(format!("{what} is not valid: {}{}", place.unwrap_or_default(), fault.message)))
}

/// `-o`, `-S` and `-f`.
pub fn module_output_args() -> [Arg; 3] {
    [
        output_arg(),
        flag("S", "Write text instead of bitcode").long(None).short('S'),
        flag("f", "Write bitcode even to a terminal").long(None).short('f'),
    ]
}

/// Writes a module as [`module_output_args`] say, by default to standard output.
pub fn write_module(module: Module, matches: &ArgMatches) -> Result {
    let output = Output::from_args(matches).unwrap_or(Output::Stdout);
    if matches.get_flag("S") {
        output.write_with(|out| text::print(&module, out))?;
    } else {
        let bytes = bitcode::write(&module).map_err(|error| Failure::Refused(error.to_string()))?;
        output.write_binary(&bytes, matches.get_flag("f"))?;
    }
    super::abandon(module);
    Ok(())
}
