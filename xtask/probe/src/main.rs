//! Times calls into the libraries for `cargo xtask bench`, and prints the seconds on one line.
//!
//! This is a package of its own because it must be optimised, and because `xtask` must build when the
//! tables that it generates for the libraries are broken.

use std::hint::black_box;
use std::time::{Duration, Instant};

use bcforge_codegen::{FileType, Options};
use bcforge_ir::bitcode::LazyModule;
use bcforge_ir::{Module, ReadOptions};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A call is repeated until it has had this much time and this many runs.
const LEAST_TIME: Duration = Duration::from_millis(200);
const LEAST_RUNS: usize = 3;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let times = match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["compile", path, cpu] => compile(&std::fs::read(path)?, cpu)?,
        ["lazy", path, function] => lazy(&std::fs::read(path)?, function)?,
        _ => return Err("usage: xtask-probe compile FILE CPU | lazy FILE FUNCTION".into()),
    };
    println!("{} {}", times[0].as_secs_f64(), times[1].as_secs_f64());
    Ok(())
}

/// The times to read a module, and to compile it to an object.
fn compile(bytes: &[u8], cpu: &str) -> Result<[Duration; 2]> {
    let module = read(bytes)?;
    let mut options = Options::for_cpu(cpu);
    options.file_type = FileType::Object;
    Ok([median_time(|| read(bytes))?, median_time(|| Ok(bcforge_codegen::compile(&module, &options)?))?])
}

/// The times to read a module with only one function's body, and with all.
fn lazy(bytes: &[u8], function: &str) -> Result<[Duration; 2]> {
    let read_one = || {
        let mut reader = LazyModule::open(bytes, &ReadOptions::default())?;
        let found = reader.module().global_named(function.as_bytes());
        reader.load(&[found.ok_or_else(|| format!("there is no function {function}"))?])?;
        Ok(reader.finish_as_loaded()?)
    };
    Ok([median_time(read_one)?, median_time(|| read(bytes))?])
}

fn read(bytes: &[u8]) -> Result<Module> {
    Ok(bcforge_ir::read(bytes, &ReadOptions::default())?)
}

fn median_time<T>(call: impl Fn() -> Result<T>) -> Result<Duration> {
    let mut times = Vec::new();
    while times.len() < LEAST_RUNS || times.iter().sum::<Duration>() < LEAST_TIME {
        let start = Instant::now();
        let result = black_box(call()?);
        times.push(start.elapsed());
        drop(result);
    }
    times.sort();
    Ok(times[times.len() / 2])
}
