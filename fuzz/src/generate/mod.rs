//! A generator of valid modules, as text.
//!
//! Text is what LLVM takes too, so one module tests both parsers. Keywords, attributes, intrinsics and
//! debug-info fields come from the tables of `bcforge-ir`, so that a new row is soon generated.

mod attributes;
mod constants;
mod control;
mod debug_info;
mod globals;
mod instructions;
mod mutate;
mod special;
mod types;

use bcforge_ir::{Context, TypeId};

pub use self::mutate::mutated;
use crate::dice::Dice;

/// A value that can be used: its type and its text.
type Typed = (TypeId, String);

struct Generator<'a> {
    dice: Dice<'a>,
    /// Holds the types. Everything else is only text.
    ctx: Context,
    /// The parts of the module so far: types, then the rest.
    definitions: String,
    out: String,
    /// The number in the last name that was made.
    last_name: u32,
    last_node: u32,
    tuples: Vec<String>,
    structs: Vec<TypeId>,
    /// The variables in address space 0, and the functions that can be called with their types.
    variables: Vec<String>,
    functions: Vec<Typed>,
    declared: Vec<String>,
    debug: Option<debug_info::Unit>,
    body: control::Body,
}

/// A valid module, whose shape `data` chooses.
pub fn module(data: &[u8]) -> String {
    generate(data, Generator::module)
}

/// A module with one call of an intrinsic of any target, which may break that intrinsic's rules.
pub fn intrinsic_call(data: &[u8]) -> String {
    generate(data, Generator::intrinsic_caller)
}

fn generate<'a>(data: &'a [u8], content: fn(&mut Generator<'a>)) -> String {
    let mut generator = Generator {
        dice: Dice::new(data),
        ctx: Context::default(),
        definitions: String::new(),
        out: String::new(),
        last_name: 0,
        last_node: 0,
        tuples: Vec::new(),
        structs: Vec::new(),
        variables: vec!["@anchor".to_owned()],
        functions: Vec::new(),
        declared: Vec::new(),
        debug: None,
        body: control::Body::default(),
    };
    content(&mut generator);
    generator.definitions + &generator.out
}

impl Generator<'_> {
    fn line(&mut self, text: impl AsRef<str>) {
        self.out += text.as_ref();
        self.out.push('\n');
    }

    /// A new name, without its sigil. Some need quotes.
    fn name(&mut self) -> String {
        self.last_name += 1;
        match self.dice.below(8) {
            7 => format!("\"{} \\22\\\\\\FF\"", self.last_name),
            6 => format!("$a.b-{}", self.last_name),
            _ => format!("n{}", self.last_name),
        }
    }

    fn string(&mut self) -> String {
        let escaped: String =
            (0..1 + self.dice.below(6)).map(|_| format!("\\{:02X}", 1 + self.dice.below(255))).collect();
        format!("\"{escaped}\"")
    }

    fn list(&mut self, count: usize, mut item: impl FnMut(&mut Self) -> String) -> String {
        (0..count).map(|_| item(self)).collect::<Vec<String>>().join(", ")
    }

    /// Defines a node, and returns its number with the sigil.
    fn node(&mut self, content: impl AsRef<str>) -> String {
        self.last_node += 1;
        self.line(format!("!{} = {}", self.last_node, content.as_ref()));
        format!("!{}", self.last_node)
    }

    /// A tuple of strings, constants and tuples, itself included.
    fn tuple(&mut self) -> String {
        self.tuples.push(format!("!{}", self.last_node + 1));
        let count = self.dice.below(4);
        let operands = self.list(count, |this| match this.dice.below(5) {
            0 => "null".to_owned(),
            1 => format!("!{}", this.string()),
            2 => this.dice.pick(&this.tuples),
            _ => {
                let ty = this.sized_type(1);
                this.typed_constant(ty, 1)
            }
        });
        let distinct = self.dice.maybe("distinct ");
        self.node(format!("{distinct}!{{{operands}}}"))
    }
}
