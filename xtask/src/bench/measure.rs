//! Runs programs, and counts their time and memory.

use std::fmt;
use std::io::Read;
use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

use crate::Result;

/// The variable that sets how many threads our commands use.
pub const THREADS: &str = "RAYON_NUM_THREADS";

/// What whole processes took, one after another.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    /// Seconds on the clock.
    pub wall: f64,
    /// Seconds of all threads, in the program and in the kernel.
    pub cpu: f64,
    /// The most resident bytes of any of them.
    pub peak: f64,
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:7.1} ms {:4.0} MiB", self.cpu * 1e3, self.peak / f64::from(1 << 20))
    }
}

/// Runs each side `rounds` times, and gives its medians. The sides alternate, so that they meet the same load.
pub fn alternate<const N: usize>(rounds: usize, mut sides: [Vec<Command>; N]) -> Result<[Cost; N]> {
    let mut costs: [Vec<Cost>; N] = std::array::from_fn(|_| Vec::new());
    for _ in 0..rounds {
        for (commands, costs) in sides.iter_mut().zip(&mut costs) {
            costs.push(total(commands)?);
        }
    }
    Ok(costs.map(|costs| Cost {
        wall: median(costs.iter().map(|cost| cost.wall)),
        cpu: median(costs.iter().map(|cost| cost.cpu)),
        peak: median(costs.iter().map(|cost| cost.peak)),
    }))
}

/// The line that sets our cost beside LLVM's.
pub fn comparison(llvm: Cost, ours: Cost) -> String {
    let (speed, memory) = (llvm.cpu / ours.cpu, 100.0 * ours.peak / llvm.peak);
    format!("LLVM {llvm}   ours {ours}   {speed:4.1}x as fast in {memory:.0}% of the memory")
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn total(commands: &mut [Command]) -> Result<Cost> {
    let mut cost = Cost::default();
    for command in commands {
        let start = Instant::now();
        let spawned = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn();
        let mut child = spawned.map_err(|error| failure(command, &error))?;
        let mut messages = String::new();
        child.stderr.take().ok_or("no pipe")?.read_to_string(&mut messages)?;
        let end = child.wait4()?;
        if !end.status.success() {
            return Err(failure(command, &format!("{}\n{messages}", end.status)).into());
        }
        cost.wall += start.elapsed().as_secs_f64();
        cost.cpu += (end.rusage.utime + end.rusage.stime).as_secs_f64();
        cost.peak = cost.peak.max(end.rusage.maxrss as f64);
    }
    Ok(cost)
}

/// Runs a program that must succeed, and gives what it printed.
pub fn output(command: &mut Command) -> Result<String> {
    let output = command.output().map_err(|error| failure(command, &error))?;
    if !output.status.success() {
        return Err(failure(command, &String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

fn failure(command: &Command, cause: &dyn fmt::Display) -> String {
    format!("{}: {cause}", command.get_program().display())
}
