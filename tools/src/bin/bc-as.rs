//! Turns LLVM text into bitcode, for today's LLVM or an older one.

use std::process::ExitCode;

use bcforge::cli::{self, Job, Output};
use bcforge::{LlvmVersion, Member};

#[global_allocator]
static ALLOCATOR: bcforge_alloc::Allocator = bcforge_alloc::Allocator;

fn main() -> ExitCode {
    let command = cli::command("bc-as", "Turns LLVM text, or bitcode of any age, into bitcode")
        .args([cli::input_arg(), cli::output_arg()])
        .args([
            cli::llvm_arg("Write for this version of LLVM, from 14 to 22").conflicts_with("disable-verify"),
            cli::letter("v", "Say what was repaired in the input, and what --llvm drops"),
            cli::flag("disable-verify", "Write the module as it is, valid or not"),
            cli::flag("disable-output", "Only check the input"),
            cli::letter("f", "Write bitcode even to a terminal"),
        ])
        .args(cli::member_args());
    cli::run(command, run)
}

fn run(job: &Job) -> cli::Result {
    let (file, path) = (job.input()?, job.input_path());
    match job.value::<LlvmVersion>("llvm") {
        Some(version) if file.is_archive() && !job.chooses_members() => {
            let archive = file.rewrite(|member| assemble(job, member))?;
            let old = path.extension().and_then(|extension| extension.to_str()).unwrap_or("a");
            write(
                job,
                archive.bytes(),
                Output::beside(path, &[old], &format!("llvm{}.{old}", version.number())),
            )
        }
        _ => {
            let Some(member) = job.member(&file)? else { return Ok(()) };
            write(job, &assemble(job, &member)?, Output::beside(path, &["ll"], "bc"))
        }
    }
}

fn assemble(job: &Job, member: &Member<'_>) -> bcforge::Result<Vec<u8>> {
    let module = if job.is_set("disable-verify") {
        job.read_as_written(member)?
    } else {
        job.accept(job.read(member)?)?
    };
    job.step("writing");
    if let Some(&version) = job.value("llvm") {
        let written = module.into_bitcode_for(version)?;
        job.tell(&written.diagnostics);
        return Ok(written.bytes);
    }
    let bytes = if job.is_set("disable-output") { Vec::new() } else { module.to_unverified_bitcode()? };
    cli::abandon(module);
    Ok(bytes)
}

fn write(job: &Job, bytes: &[u8], default: Output) -> cli::Result {
    if job.is_set("disable-output") {
        return Ok(());
    }
    job.write_binary(&job.output().unwrap_or(default), bytes)
}
