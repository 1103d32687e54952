//! Straight-line functions of two narrow integers, which are run on all inputs.

use bcforge_ir::{IntPredicate, Module};
use bcforge_passes::interpret::{Datum, Stop};

use crate::dice::Dice;

/// The widths of the arguments of `@main`.
const ARGUMENTS: [u32; 2] = [4, 3];
const WIDTHS: [u32; 6] = [4, 4, 3, 1, 6, 8];
const OPERATIONS: &[&str] = &[
    "add",
    "add nsw",
    "add nuw",
    "sub",
    "sub nsw",
    "sub nuw",
    "mul",
    "mul nuw",
    "mul nsw",
    "shl",
    "shl",
    "shl nuw",
    "shl nsw",
    "lshr",
    "lshr",
    "lshr exact",
    "ashr",
    "ashr exact",
    "and",
    "and",
    "or",
    "or disjoint",
    "xor",
    "udiv",
    "urem",
    "sdiv",
    "srem",
    "sdiv exact",
];

struct Generator<'a> {
    dice: Dice<'a>,
    text: String,
    /// Each value so far with its width. Value `n` is `%vn`.
    widths: Vec<u32>,
}

pub(super) fn generate(data: &[u8]) -> String {
    let mut generator = Generator { dice: Dice::new(data), text: String::new(), widths: ARGUMENTS.to_vec() };
    for _ in 0..2 + generator.dice.below(8) {
        generator.instruction();
    }
    let (last, [first, second]) = (generator.widths.len() - 1, ARGUMENTS);
    let (body, ty) = (generator.text, generator.widths[last]);
    format!("define i{ty} @main(i{first} %v0, i{second} %v1) {{\n{body}ret i{ty} %v{last}\n}}\n")
}

/// The result for every pair of arguments, poison included.
pub(super) fn observe(module: &Module) -> Vec<Result<Vec<Datum>, Stop>> {
    let main = module.global_named(b"main").expect("the function is kept");
    let mut machine = super::machine(module).expect("there are no variables to lay out");
    let [first, second] = ARGUMENTS.map(|bits| (0..1 << bits).map(Datum::Bits).chain([Datum::Poison]));
    let pairs = first.flat_map(|a| second.clone().map(move |b| [a.clone(), b]));
    pairs.map(|arguments| machine.call(main, &arguments).map(|result| vec![result])).collect()
}

impl Generator<'_> {
    fn define(&mut self, width: u32, instruction: String) -> String {
        let name = format!("%v{}", self.widths.len());
        self.text += &format!("{name} = {instruction}\n");
        self.widths.push(width);
        name
    }

    /// A recent value or a constant.
    fn operand(&mut self, width: u32) -> String {
        let known: Vec<usize> =
            (0..self.widths.len()).rev().filter(|&index| self.widths[index] == width).collect();
        match self.dice.below(6) {
            0..3 if !known.is_empty() => format!("%v{}", self.dice.pick(&known)),
            3 => self.dice.pick(&[0, 1, -1, i64::from(width) - 1, 1 << (width - 1)]).to_string(),
            4 => self.dice.below(width as usize).to_string(),
            _ => self.dice.below(1 << width).to_string(),
        }
    }

    /// Mostly the last value, so that the result depends on much of the function.
    fn subject(&mut self) -> (u32, String) {
        let count = self.widths.len();
        let index = if self.dice.one_in(4) { self.dice.below(count) } else { count - 1 };
        (self.widths[index], format!("%v{index}"))
    }

    fn instruction(&mut self) {
        let (width, subject) = self.subject();
        let other = self.operand(width);
        let (left, right) = if self.dice.one_in(4) { (&other, &subject) } else { (&subject, &other) };
        match self.dice.below(10) {
            0 | 1 => {
                let to = self.dice.pick(&WIDTHS);
                let op = match to.cmp(&width) {
                    std::cmp::Ordering::Less => self.dice.pick(&["trunc", "trunc", "trunc nuw", "trunc nsw"]),
                    std::cmp::Ordering::Equal => "bitcast",
                    std::cmp::Ordering::Greater => self.dice.pick(&["zext", "sext", "zext nneg"]),
                };
                self.define(to, format!("{op} i{width} {subject} to i{to}"));
            }
            2 | 3 => {
                let (flag, predicate) =
                    (self.dice.maybe("samesign"), self.dice.pick(IntPredicate::ALL).keyword());
                let test = self.define(1, format!("icmp {flag} {predicate} i{width} {left}, {right}"));
                if !self.dice.one_in(3) {
                    let arms = [subject.clone(), other.clone(), self.operand(width)];
                    let (a, b) = (self.dice.pick(&arms), self.dice.pick(&arms));
                    self.define(width, format!("select i1 {test}, i{width} {a}, i{width} {b}"));
                }
            }
            4 => {
                let (name, second) =
                    match self.dice.pick(&["smin", "smax", "umin", "umax", "abs", "ctlz", "cttz"]) {
                        name @ ("abs" | "ctlz" | "cttz") => (name, format!("i1 {}", self.dice.below(2))),
                        name => (name, format!("i{width} {other}")),
                    };
                self.define(width, format!("call i{width} @llvm.{name}(i{width} {subject}, {second})"));
            }
            _ => {
                let op = self.dice.pick(OPERATIONS);
                self.define(width, format!("{op} i{width} {left}, {right}"));
            }
        }
    }
}
