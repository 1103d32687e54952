//! Every fold, checked by the interpreter over all inputs at a small width, poison included.

use std::collections::BTreeSet;

use bcforge_ir::{Module, Type, TypeId};
use bcforge_passes::interpret::{Datum, Machine, Options, StopKind};
use bcforge_passes::{Pass, fold_names, run};

use crate::{assert_valid, parse, print};

const TABLE: &str = include_str!("folds.txt");
const PREDICATES: &str = "{eq|ne|ugt|uge|ult|ule|sgt|sge|slt|sle}";

/// The fold, the parameters and the instructions of each row.
fn rows() -> impl Iterator<Item = [&'static str; 3]> {
    let rows = TABLE.split("\n\n").filter(|row| !row.starts_with("//"));
    rows.map(|row| {
        let (head, body) = row.split_once('\n').unwrap();
        let (fold, parameters) = head.split_once(' ').unwrap();
        [fold, parameters, body.trim_end()]
    })
}

/// The text for each way to make its choices.
fn expand(text: &str) -> Vec<String> {
    let Some((before, rest)) = text.split_once('{') else { return vec![text.to_owned()] };
    let (choice, after) = rest.split_once('}').unwrap();
    let (name, choices) = choice.split_once(':').unwrap_or(("", choice));
    let choices: Vec<String> = match choices.split_once("..") {
        Some((first, end)) => {
            (first.parse::<i32>().unwrap()..end.parse().unwrap()).map(|it| it.to_string()).collect()
        }
        None => choices.split('|').map(str::to_owned).collect(),
    };
    let chosen = |choice: &String| {
        expand(&format!("{before}{choice}{}", after.replace(&format!("{{{name}}}"), choice)))
    };
    choices.iter().flat_map(chosen).collect()
}

/// Every value of a narrow type, and a few telling ones of any other.
fn values(module: &Module, ty: TypeId) -> Vec<Datum> {
    let bits: Vec<u128> = match module.ctx.types[ty] {
        Type::Int(bits @ ..=8) => (0..1 << bits).collect(),
        Type::Int(bits) => {
            [0, 1, 0x1234_5678, 1 << (bits - 1), u128::MAX].map(|it| it & u128::MAX >> (128 - bits)).into()
        }
        Type::Float(_) => [0.0, -0.0, 1.5, 1e-40, f32::INFINITY].map(|it| it.to_bits().into()).into(),
        Type::Vector { element, len: 2, .. } => {
            let lanes = values(module, element);
            return lanes
                .iter()
                .flat_map(|a| lanes.iter().map(|b| Datum::List([a.clone(), b.clone()].into())))
                .collect();
        }
        _ => panic!("no values of {ty:?}"),
    };
    bits.into_iter().map(Datum::Bits).chain([Datum::Poison]).collect()
}

fn assert_refines(before: &Module, after: &Module) {
    let function = before.global_named(b"f").unwrap();
    let mut inputs = vec![Vec::new()];
    for &ty in before.bodies.get(function).unwrap().params() {
        let values = values(before, ty);
        inputs = inputs
            .iter()
            .flat_map(|some| values.iter().map(|it| [some, std::slice::from_ref(it)].concat()))
            .collect();
    }
    let [mut old, mut new] = [before, after].map(|module| Machine::new(module, Options::default()).unwrap());
    for input in inputs {
        let expected = match old.call(function, &input) {
            Err(stop) if stop.kind() == StopKind::Undefined => continue,
            outcome => outcome.unwrap(),
        };
        let got = new.call(function, &input);
        let refines = got.as_ref().is_ok_and(|got| got.refines(&expected));
        assert!(refines, "{input:?} gives {got:?}, not {expected:?}\n{}{}", print(before), print(after));
    }
}

fn module(parameters: &str, body: &str) -> Module {
    let (globals, body) = body.rsplit_once("---\n").unwrap_or(("", body));
    let result = body.rsplit_once("ret ").unwrap().1.rsplit_once(' ').unwrap().0;
    parse(&format!("{globals}define {result} @f{parameters} {{\nentry:\n{}\n}}", body.replace(';', "\n")))
}

fn check_row([fold, parameters, body]: [&str; 3]) {
    let (passes, mut count) = (Pass::parse_list("instcombine").unwrap(), 0);
    for body in expand(&body.replace("PRED", PREDICATES)) {
        let before = module(parameters, &body);
        let mut after = before.clone();
        let report = run(&mut after, &passes);
        count += report.folds.get(fold).unwrap_or(&0);
        if !report.folds.is_empty() {
            assert_valid(&after);
            assert_refines(&before, &after);
        }
    }
    assert!(count > 0, "{fold} is never made on\n{body}");
}

#[test]
fn every_fold_refines_on_all_inputs() {
    const THREADS: usize = 4;
    std::thread::scope(|scope| {
        for first in 0..THREADS {
            scope.spawn(move || rows().skip(first).step_by(THREADS).for_each(check_row));
        }
    });
}

#[test]
fn every_fold_has_a_row() {
    let listed: BTreeSet<&str> = rows().map(|row| row[0]).collect();
    assert_eq!(listed.into_iter().collect::<Vec<_>>(), fold_names());
}

#[test]
#[should_panic(expected = "[Bits(4)] gives Ok(Bits(1)), not Bits(0)")]
fn the_check_catches_an_absolute_value_that_is_taken_never_to_be_negative() {
    let before = "%n = sub i3 0, %x; %c = icmp slt i3 %x, 0; %a = select i1 %c, i3 %n, i3 %x
        %r = icmp sge i3 %a, 0; ret i1 %r";
    assert_refines(&module("(i3 %x)", before), &module("(i3 %x)", "ret i1 true"));
}
