//! Prints who calls whom in an rlib, or in any other file that holds IR, with the source line of each call.
//!
//!     call-graph FILE

use std::error::Error;
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use bcforge::File;
use bcforge::ir::{Call, Function, Location, Name};

fn main() -> ExitCode {
    let Some(path) = std::env::args_os().nth(1) else {
        eprintln!("usage: call-graph FILE");
        return ExitCode::from(2);
    };
    match File::open(path).map_err(Box::from).and_then(|file| print_graph(&file)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn print_graph(file: &File) -> Result<(), Box<dyn Error>> {
    let mut out = BufWriter::new(io::stdout().lock());
    // An rlib has one module for each unit of code generation.
    for member in file.members()? {
        let module = member.read()?;
        for function in module.functions().filter(|function| !function.is_declaration()) {
            print_function(&mut out, function)?;
        }
    }
    Ok(out.flush()?)
}

fn print_function(out: &mut impl Write, function: Function<'_>) -> io::Result<()> {
    writeln!(out, "{}{}", demangle(function.name()), place(function.location()))?;
    for call in function.calls() {
        if let Some(callee) = callee_name(call) {
            writeln!(out, "  -> {callee}{}", place(call.location()))?;
        }
    }
    Ok(())
}

/// Intrinsics and inline assembly are no part of the graph.
fn callee_name(call: Call<'_>) -> Option<String> {
    let callee = call.callee();
    if callee.is_inline_assembly() || callee.as_function().is_some_and(Function::is_intrinsic) {
        return None;
    }
    Some(callee.as_global().map_or_else(|| "(indirect)".to_owned(), |global| demangle(global.name())))
}

/// The line, and then those of the calls through which the code was inlined. Without debug info, nothing.
fn place(location: Option<Location<'_>>) -> String {
    let Some(location) = location else { return String::new() };
    let callers: String =
        location.inlined_at().map(|call| format!(", inlined at {}:{}", call.file(), call.line())).collect();
    format!(" at {}:{}{callers}", location.file(), location.line())
}

fn demangle(name: Name<'_>) -> String {
    format!("{:#}", rustc_demangle::demangle(&name.to_string()))
}
