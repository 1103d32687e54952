//! Adds an attribute to the calls of one function, everywhere or only in one caller, and writes the file back.
//! The file may be text, bitcode, an object or an archive, and stays what it is.
//!
//!     add-attribute FILE ATTRIBUTE CALLEE [CALLER]

use std::process::ExitCode;

use bcforge::ir::{Attribute, Position, ValueId};
use bcforge::{File, Member, Module, Result};

/// Which calls to change.
struct Sites<'a> {
    callee: &'a str,
    caller: Option<&'a str>,
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [path, attribute, callee, caller @ ..] = &arguments[..] else {
        eprintln!("usage: add-attribute FILE ATTRIBUTE CALLEE [CALLER]");
        return ExitCode::from(2);
    };
    match edit_file(path, attribute, &Sites { callee, caller: caller.first().map(String::as_str) }) {
        Ok(count) => {
            println!("calls changed: {count}");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

/// Gives the number of calls that were changed. After an error, the file is as it was.
fn edit_file(path: &str, attribute: &str, sites: &Sites<'_>) -> Result<usize> {
    let attribute: Attribute = attribute.parse()?;
    let mut count = 0;
    let edited = File::open(path)?.rewrite(|member| {
        let mut module = member.read()?;
        // A view borrows the module, so the handles are collected before anything changes.
        let calls = find_calls(&module, sites);
        for &call in &calls {
            module.add_attribute(call, Position::Function, &attribute)?;
        }
        count += calls.len();
        if calls.is_empty() { Ok(member.bytes().to_vec()) } else { encode_like(member, &module) }
    })?;
    edited.save(path)?;
    Ok(count)
}

fn find_calls(module: &Module, sites: &Sites<'_>) -> Vec<ValueId> {
    let callers =
        module.functions().filter(|function| sites.caller.is_none_or(|name| function.name() == name));
    let calls = callers.flat_map(|function| function.calls());
    let chosen =
        calls.filter(|call| call.callee().as_global().is_some_and(|callee| callee.name() == sites.callee));
    chosen.map(|call| call.id()).collect()
}

/// Verifies the module, and gives it the form that the member had.
fn encode_like(member: &Member<'_>, module: &Module) -> Result<Vec<u8>> {
    module.verify()?;
    if member.is_bitcode() { module.to_bitcode() } else { Ok(module.to_string().into_bytes()) }
}
