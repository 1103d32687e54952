//! Programs as a front end writes them: variables in allocas, counted loops, copies and small functions.
//!
//! Nothing here is `undef` or frozen: a pass may choose such a value otherwise than the interpreter does.

use bcforge_ir::Module;
use bcforge_passes::interpret::{Datum, Stop};

use crate::dice::Dice;
use crate::kernel::Profile;
use crate::seeded_bytes;

/// The size of every object.
const BYTES: usize = 32;
const MAX_DEPTH: usize = 3;
/// Types of that size.
const OBJECT_TYPES: [&str; 5] =
    ["[8 x i32]", "[32 x i8]", "{ i32, i8, i16, i64, [2 x <2 x float>] }", "[2 x <4 x i32>]", "[4 x i64]"];
/// Types of accesses, with their sizes.
const ACCESSES: [(&str, usize); 10] = [
    ("i32", 4),
    ("i32", 4),
    ("i8", 1),
    ("i16", 2),
    ("i64", 8),
    ("float", 4),
    ("<4 x i8>", 4),
    ("<4 x i32>", 16),
    ("{ i32, <2 x i16> }", 8),
    ("[2 x i64]", 16),
];

struct Generator<'a> {
    dice: Dice<'a>,
    text: String,
    last_name: u32,
    /// The values of type `i32`, and the flat pointers to whole objects, that dominate the current place.
    numbers: Vec<String>,
    objects: Vec<String>,
    /// How each earlier function takes its pointer.
    callees: Vec<&'static str>,
    /// Whether all accesses are to whole words, as they must be for an array to become a vector.
    only_words: bool,
}

pub(super) fn generate(data: &[u8]) -> String {
    let (mut dice, text) = (Dice::new(data), Profile::AMDGCN.header.to_owned());
    let (numbers, objects, callees) = Default::default();
    let only_words = dice.one_in(3);
    let mut generator = Generator { dice, text, last_name: 0, numbers, objects, callees, only_words };
    for number in 0..generator.dice.below(3) {
        let passing = generator.dice.pick(&["", "byval([32 x i8])"]);
        let (linkage, hint) = (generator.dice.maybe("internal"), generator.dice.maybe("alwaysinline"));
        generator.function(&format!("{linkage} i32 @f{number}(ptr {passing} %p, i32 %x) {hint}"), "");
        generator.callees.push(passing);
    }
    generator
        .function("i32 @main(ptr addrspace(1) %g, i32 %x)", "%p = addrspacecast ptr addrspace(1) %g to ptr");
    generator.text
}

/// The buffer and the result, for a few inputs.
pub(super) fn observe(module: &Module) -> Vec<Result<Vec<Datum>, Stop>> {
    let run = |seed: u64| {
        let mut machine = super::machine(module)?;
        let buffer = machine.allocate(&seeded_bytes(seed, BYTES))?;
        let main = module.global_named(b"main").expect("the function is kept");
        let result = machine.call(main, &[buffer.clone(), Datum::Bits(seed.into())])?;
        Ok([super::as_data(machine.contents(&buffer)), vec![result]].concat())
    };
    [0, 5, 0xFFFF_FFF2].into_iter().map(run).collect()
}

impl Generator<'_> {
    fn line(&mut self, line: impl AsRef<str>) {
        self.text += line.as_ref();
        self.text.push('\n');
    }

    fn name(&mut self) -> String {
        self.last_name += 1;
        format!("v{}", self.last_name)
    }

    fn define(&mut self, instruction: String) -> String {
        let name = format!("%{}", self.name());
        self.line(format!("{name} = {instruction}"));
        name
    }

    fn number(&mut self) -> String {
        if self.dice.one_in(4) { self.dice.below(9).to_string() } else { self.dice.pick(&self.numbers) }
    }

    fn function(&mut self, signature: &str, prologue: &str) {
        self.line(format!("define {signature} {{\n{prologue}"));
        self.line("%scalar = alloca i32, addrspace(5)\nstore i32 %x, ptr addrspace(5) %scalar");
        (self.numbers, self.objects) = (vec!["%x".to_owned()], vec!["%p".to_owned()]);
        for _ in 0..1 + self.dice.below(3) {
            let ty = self.dice.pick(&OBJECT_TYPES);
            let private = self.define(format!("alloca {ty}, addrspace(5)"));
            let flat = self.define(format!("addrspacecast ptr addrspace(5) {private} to ptr"));
            for offset in (0..BYTES).step_by(4) {
                let (word, number) =
                    (self.define(format!("getelementptr i8, ptr {flat}, i32 {offset}")), self.number());
                self.line(format!("store i32 {number}, ptr {word}, align 1"));
            }
            self.objects.push(flat);
        }
        self.statements(0);
        let mut result = self.number();
        for _ in 0..4 {
            let address = self.address(4);
            let word = self.define(format!("load i32, ptr {address}, align 1"));
            result = self.define(format!("add i32 {result}, {word}"));
        }
        self.line(format!("ret i32 {result}\n}}"));
    }

    /// An address with room for so many bytes.
    fn address(&mut self, size: usize) -> String {
        let object = self.dice.pick(&self.objects);
        if size <= 4 && self.dice.one_in(if self.only_words { 3 } else { 12 }) {
            let (number, step) = (self.number(), self.dice.below(5));
            let masked = self.define(format!("and i32 {number}, 3"));
            // The sum is 0 to 7, and one of its parts may be negative or wrap.
            let (bias, flag) =
                self.dice.pick(&[(0, "nsw"), (0, "nuw"), (-9, "nsw"), (-9, ""), (i32::MAX - 1, "")]);
            let biased = self.define(format!("add i32 {masked}, {bias}"));
            let sum = self.define(format!("add {flag} i32 {biased}, {}", step as i32 - bias));
            let index = match self.dice.pick(&["", "sext", "zext"]) {
                "" => format!("i32 {sum}"),
                extension => format!("i64 {}", self.define(format!("{extension} i32 {sum} to i64"))),
            };
            return self.define(format!("getelementptr inbounds i32, ptr {object}, {index}"));
        }
        let step = if self.dice.one_in(6) && !self.only_words { 1 } else { size.min(4) };
        let offset = self.dice.below((BYTES - size) / step + 1) * step;
        self.define(format!("getelementptr inbounds i8, ptr {object}, i64 {offset}"))
    }

    /// What the statements define is forgotten afterwards, unless they are a function's own.
    fn statements(&mut self, depth: usize) {
        let known = (self.numbers.len(), self.objects.len());
        for _ in 0..self.dice.below(8 - 2 * depth) {
            match self.dice.below(if depth < MAX_DEPTH { 12 } else { 9 }) {
                0..5 => self.access(),
                5 | 6 => self.compute(),
                7 if !self.only_words => self.copy(),
                7 | 8 => self.call(),
                9 => self.branch(depth),
                _ => self.counted_loop(depth),
            }
        }
        if depth > 0 {
            self.numbers.truncate(known.0);
            self.objects.truncate(known.1);
        }
    }

    fn access(&mut self) {
        let (ty, size) = if self.only_words { ACCESSES[0] } else { self.dice.pick(&ACCESSES) };
        let (from, to) = (self.address(size), self.address(size));
        let mut value = self.define(format!("load {ty}, ptr {from}, align 1"));
        if ty == "i32" {
            self.numbers.push(value);
            value = self.number();
        } else if ty == "<4 x i8>" && self.dice.one_in(4) {
            value = self.define(format!("insertelement {ty} {value}, i8 poison, i32 1"));
        }
        self.line(format!("store {ty} {value}, ptr {to}, align 1"));
    }

    fn compute(&mut self) {
        let (a, b) = (self.number(), self.number());
        if self.dice.one_in(8) {
            let test = self.define(format!("icmp ult i32 {a}, {b}"));
            let (one, other) = (self.dice.pick(&self.objects), self.dice.pick(&self.objects));
            let chosen = self.define(format!("select i1 {test}, ptr {one}, ptr {other}"));
            return self.objects.push(chosen);
        }
        if self.dice.one_in(3) {
            let old = self.define("load i32, ptr addrspace(5) %scalar".to_owned());
            self.line(format!("store i32 {a}, ptr addrspace(5) %scalar"));
            return self.numbers.push(old);
        }
        let op = self.dice.pick(&["add", "sub", "xor", "mul", "and", "add", "add nsw"]);
        let result = self.define(format!("{op} i32 {a}, {b}"));
        self.numbers.push(result);
    }

    fn copy(&mut self) {
        let size = self.dice.pick(&[BYTES, 16, 8, 6, 1]);
        let (to, from, byte) = (self.address(size), self.address(size), self.dice.below(256));
        let fills = self.dice.one_in(3);
        self.line(match fills {
            true => format!("call void @llvm.memset(ptr {to}, i8 {byte}, i32 {size}, i1 0)"),
            false => format!("call void @llvm.memmove(ptr {to}, ptr {from}, i32 {size}, i1 0)"),
        });
    }

    fn call(&mut self) {
        if !self.callees.is_empty() {
            let (callee, object, number) =
                (self.dice.below(self.callees.len()), self.dice.pick(&self.objects), self.number());
            let result = self
                .define(format!("call i32 @f{callee}(ptr {} {object}, i32 {number})", self.callees[callee]));
            self.numbers.push(result);
        }
    }

    fn branch(&mut self, depth: usize) {
        let (a, b, label) = (self.number(), self.number(), self.name());
        let test = self.define(format!("icmp slt i32 {a}, {b}"));
        self.line(format!("br i1 {test}, label %{label}.0, label %{label}.1"));
        for arm in 0..2 {
            self.line(format!("{label}.{arm}:"));
            self.statements(depth + 1);
            self.line(format!("br label %{label}.end{arm}\n{label}.end{arm}:\nbr label %{label}.join"));
        }
        self.line(format!("{label}.join:"));
        let result = self.define(format!("phi i32 [{a}, %{label}.end0], [{b}, %{label}.end1]"));
        self.numbers.push(result);
    }

    /// A loop that tests at its top or at its bottom, and carries a sum besides its counter.
    fn counted_loop(&mut self, depth: usize) {
        let (first, l, tests_first) = (self.number(), self.name(), self.dice.one_in(2));
        let bound = match self.dice.one_in(3) {
            true => self.define(format!("and i32 {first}, 3")),
            false => self.dice.below(5).to_string(),
        };
        let test = |counter: &str, next: &str| {
            format!(
                "%{l}.go = icmp ult i32 %{l}.{counter}, {bound}\nbr i1 %{l}.go, label %{l}.{next}, label %{l}.exit"
            )
        };
        self.line(format!("br label %{l}.entry\n{l}.entry:\nbr label %{l}.head\n{l}.head:"));
        self.line(format!("%{l}.i = phi i32 [0, %{l}.entry], [%{l}.next, %{l}.latch]"));
        self.line(format!("%{l}.sum = phi i32 [{first}, %{l}.entry], [%{l}.more, %{l}.latch]"));
        self.numbers.extend([format!("%{l}.i"), format!("%{l}.sum")]);
        if tests_first {
            self.line(format!("{}\n{l}.body:", test("i", "body")));
        }
        self.statements(depth + 1);
        let added = self.number();
        self.line(format!("br label %{l}.latch\n{l}.latch:\n%{l}.next = add i32 %{l}.i, 1"));
        self.line(format!("%{l}.more = add i32 %{l}.sum, {added}"));
        self.line(if tests_first { format!("br label %{l}.head") } else { test("next", "head") });
        self.line(format!("{l}.exit:"));
    }
}
