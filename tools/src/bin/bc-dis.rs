//! Turns LLVM bitcode into text.

use std::process::ExitCode;

use bcforge::cli::{self, Job, Output};
use bcforge::{Member, Module};

#[global_allocator]
static ALLOCATOR: bcforge_alloc::Allocator = bcforge_alloc::Allocator;

fn main() -> ExitCode {
    let command = cli::command("bc-dis", "Turns LLVM bitcode into text, valid or not")
        .args([cli::input_arg(), cli::output_arg()])
        .arg(cli::flag("disable-verify", "Print debug info even if it is broken or has no version"))
        .arg(cli::letter("f", "Accepted for llvm-dis's sake").hide(true))
        .args(cli::member_args());
    cli::run(command, run)
}

fn run(job: &Job) -> cli::Result {
    let file = job.input()?;
    // Only plain bitcode has a name for each module's output.
    let members = if file.is_container() { Vec::from_iter(job.member(&file)?) } else { job.members(&file)? };
    for (index, member) in members.iter().enumerate() {
        let module = disassemble(job, member, &output(job, (members.len() > 1).then_some(index)))?;
        if index + 1 == members.len() {
            cli::abandon(module);
        }
    }
    Ok(())
}

fn disassemble(job: &Job, member: &Member<'_>, output: &Output) -> cli::Result<Module> {
    if !job.is_set("disable-verify") {
        return job.disassemble(member, output);
    }
    let module = job.read_as_written(member)?;
    job.write_with(output, |out| module.print(out)).map(|()| module)
}

/// As with llvm-dis, the modules of one bitcode file go to `NAME.0.ll` and so on, or with `-o` to `OUT.0`.
fn output(job: &Job, number: Option<usize>) -> Output {
    match (job.output(), number) {
        (Some(Output::File(path)), Some(number)) => {
            Output::File(path.with_added_extension(number.to_string()))
        }
        (Some(output), _) => output,
        (None, Some(number)) => Output::beside(job.input_path(), &["bc"], &format!("{number}.ll")),
        (None, None) => Output::beside(job.input_path(), &["bc"], "ll"),
    }
}
