//! Turns LLVM bitcode into text.

use std::process::ExitCode;

use bcforge::cli::{self, Input, Output, Source};
use bcforge::container;
use bcforge::ir::text;
use clap::ArgMatches;

#[global_allocator]
static ALLOCATOR: bcforge_alloc::Allocator = bcforge_alloc::Allocator;

fn main() -> ExitCode {
    let command = cli::command("bc-dis", "Turns LLVM bitcode into text, valid or not")
        .args([cli::input_arg(), cli::output_arg()])
        .arg(cli::flag("disable-verify", "Print debug info even if it is broken or has no version"))
        .arg(cli::flag("f", "Accepted for llvm-dis's sake").long(None).short('f').hide(true))
        .args(cli::member_args());
    cli::run(command, run)
}

fn run(matches: &ArgMatches) -> cli::Result {
    let input = Input::from_args(matches)?;
    let members = input.members(matches)?;
    if members.len() > 1 && container::is_container(&input.bytes) {
        return Err(input.needs_choice(&members));
    }
    for (index, member) in members.iter().enumerate() {
        let source = Source::new(&input, member);
        let module =
            if matches.get_flag("disable-verify") { source.unchecked()? } else { source.repaired()? };
        output(matches, &input, (members.len() > 1).then_some(index))
            .write_with(|out| text::print(&module, out))?;
        if index + 1 == members.len() {
            cli::abandon(module);
        }
    }
    Ok(())
}

/// As with llvm-dis, the modules of one bitcode file go to `NAME.0.ll` and so on, or with `-o` to `OUT.0`.
fn output(matches: &ArgMatches, input: &Input, number: Option<usize>) -> Output {
    match (Output::from_args(matches), number) {
        (Some(Output::File(path)), Some(number)) => {
            Output::File(path.with_added_extension(number.to_string()))
        }
        (Some(output), _) => output,
        (None, Some(number)) => Output::beside(input, &["bc"], &format!("{number}.ll")),
        (None, None) => Output::beside(input, &["bc"], "ll"),
    }
}
