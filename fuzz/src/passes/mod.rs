//! Checks that each pass leaves a module valid, and that the result refines what went in.

mod expressions;
mod programs;

use bcforge_ir::Module;
use bcforge_passes::interpret::{Byte, Datum, Machine, Options, Stop, StopKind};
use bcforge_passes::{Pass, run};

use crate::dice::Dice;
use crate::generate;
use crate::kernel::{Kernel, Profile};
use crate::properties::{parsed, print};

/// The bytes at the start of the input that choose the kind of module and the passes.
const CHOICE_BYTES: usize = 8;
const MAX_PASSES: usize = 6;

/// What can be seen of each of some runs of a module.
type Observer<'a> = &'a dyn Fn(&Module) -> Vec<Result<Vec<Datum>, Stop>>;

/// Generates a module and runs some passes on it, one after another. Gives the names of those that were put
/// to the test: they changed the module, and some run of it had a meaning to compare.
pub fn check(data: &[u8]) -> Vec<&'static str> {
    let (head, rest) = data.split_at(CHOICE_BYTES.min(data.len()));
    let mut dice = Dice::new(head);
    let kind = dice.below(10);
    let mut passes: Vec<Pass> = (0..MAX_PASSES).map(|_| dice.pick(Pass::ALL)).collect();
    match kind {
        0..4 => {
            passes[0] = Pass::named(dice.pick(&["instcombine", "instsimplify"])).expect("these are passes");
            check_passes(&expressions::generate(rest), &passes[..2], &expressions::observe)
        }
        4..8 => {
            // Most passes find little to do until the variables are out of memory.
            passes[1] = if kind == 4 { passes[1] } else { Pass::named("sroa").expect("this is a pass") };
            check_passes(&programs::generate(rest), &passes, &programs::observe)
        }
        8 => {
            let kernel = Kernel::generate(rest, &Profile::AMDGCN);
            check_passes(&kernel.text, &passes, &|module| {
                vec![kernel.interpret(module).map(|bytes| as_data(&bytes))]
            })
        }
        // These use all of the language, and so are not run.
        _ => check_passes(&generate::module(rest), &passes, &|_| Vec::new()),
    }
}

fn as_data(bytes: &[Byte]) -> Vec<Datum> {
    bytes.iter().map(|byte| byte.map_or(Datum::Poison, |byte| Datum::Bits(byte.into()))).collect()
}

fn machine(module: &Module) -> Result<Machine<'_>, Stop> {
    let mut options = Options::default();
    options.max_steps = 1_000_000;
    Machine::new(module, options)
}

fn check_passes(text: &str, passes: &[Pass], observe: Observer<'_>) -> Vec<&'static str> {
    let mut module = parsed(text);
    if let Some(fault) = bcforge_verifier::verify(&module).faults().first() {
        panic!("the generated module should be valid: {fault:?}\n{text}");
    }
    let mut expected = observe(&module);
    let (mut before, mut tested) = (print(&module), Vec::new());
    for &pass in passes {
        run(&mut module, &[pass]);
        let after = print(&module);
        let fail = |fault: String| -> ! { panic!("after {}: {fault}\n{before}\n{after}", pass.name()) };
        if let Some(fault) = bcforge_verifier::verify(&module).faults().first() {
            fail(format!("{fault:?}"));
        }
        if after == before {
            continue;
        }
        let got = observe(&module);
        for (number, (expected, got)) in expected.iter().zip(&got).enumerate() {
            if let Some(fault) = difference(expected, got) {
                fail(format!("in run {number}, {fault}"));
            }
        }
        tested.extend(expected.iter().any(Result::is_ok).then_some(pass.name()));
        (expected, before) = (got, after);
    }
    tested
}

fn difference(expected: &Result<Vec<Datum>, Stop>, got: &Result<Vec<Datum>, Stop>) -> Option<String> {
    match (expected, got) {
        (Err(stop), _) | (_, Err(stop)) if stop.kind() == StopKind::Limit => None,
        (Err(stop), _) if stop.kind() == StopKind::Undefined => None,
        (Err(stop), _) | (_, Err(stop)) => Some(stop.to_string()),
        (Ok(expected), Ok(got)) => {
            let index = expected.iter().zip(got).position(|(expected, got)| !got.refines(expected))?;
            Some(format!("result {index} is {:?}, not {:?}", got[index], expected[index]))
        }
    }
}
