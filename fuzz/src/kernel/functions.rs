//! Functions: blocks of statements, joined by phis for a few variables that every block may change.

use super::graph::{self, Exit, FUELS};
use super::memory::{OUTPUT_PER_ITEM, REGION, WRITABLE};
use super::operands::Value;
use super::types::{BOOL, Ty, WORD};
use super::{Generator, MAX_GROUP_SIZE};

/// The parameters that every callable function starts with. The same text passes them on.
const COMMON: &str = "ptr addrspace(1) %in, ptr addrspace(1) %out, ptr addrspace(1) %own, \
    ptr addrspace(3) %shared, ptr addrspace(5) %private";

/// The functions that the kernel may call all have one type, so that a call can choose between them.
#[derive(Clone)]
pub(super) struct Callees {
    pub result: Ty,
    pub params: Vec<Ty>,
    /// How many are complete. A function calls only earlier ones.
    pub count: usize,
}

/// A finished block.
struct Block {
    phis: Vec<String>,
    text: String,
    /// The variables as they are at its end, the fuels first.
    variables: Vec<Value>,
    /// What the blocks that it dominates may use.
    values: Vec<Value>,
}

impl Generator<'_> {
    pub(super) fn callee(&mut self) -> String {
        let Callees { result, params, count } = self.callees.clone();
        let named = params.iter().enumerate().map(|(index, &ty)| Value {
            ty,
            name: format!("%p{index}"),
            is_uniform: false,
        });
        self.values = named.collect();
        let params: String = self.values.iter().map(|it| format!(", {} {}", it.ty, it.name)).collect();
        self.wants_uniform = true;
        self.define(WORD, "load i32, ptr addrspace(4) @table");
        let (linkage, attributes) = (self.dice.maybe("internal "), self.dice.maybe("noinline "));
        let blocks = self.blocks(6, Some(result));
        self.callees.count += 1;
        format!("define {linkage}{result} @f{count}({COMMON}{params}) {attributes}{{\n{blocks}}}\n")
    }

    pub(super) fn kernel(&mut self, group_size: u32) -> String {
        let uniform = |ty: Ty, name: &str| Value { ty, name: name.to_owned(), is_uniform: true };
        self.values = vec![uniform(WORD, "%a"), uniform(Ty::int(64), "%b")];
        self.emit(format!("%private = alloca [{REGION} x i8], align 16, addrspace(5)"));
        self.wants_uniform = true;
        let group = self.define(WORD, format!("call i32 @llvm.{}.x()", self.profile.group_id));
        self.wants_uniform = false;
        let id = self.define(WORD, format!("call i32 @llvm.{}.x()", self.profile.item_id));
        let first = self.temporary(format!("mul i32 {group}, {group_size}"));
        let item = self.define(WORD, format!("add i32 {first}, {id}"));
        let place = self.temporary(format!("add i32 {item}, 1"));
        self.emit(format!(
            "%own = getelementptr [{OUTPUT_PER_ITEM} x i8], ptr addrspace(1) %out, i32 {place}"
        ));
        self.emit(format!("%shared = getelementptr [{REGION} x i8], ptr addrspace(3) @lds, i32 {id}"));
        for (pointer, space) in &WRITABLE[1..] {
            let pointers =
                format!("ptr addrspace({space}) align 16 {pointer}, ptr addrspace(1) align 16 %own");
            self.emit(format!("call void @llvm.memcpy({pointers}, i32 {REGION}, i1 false)"));
        }
        let seed = self.define(WORD, "load i32, ptr addrspace(1) %own");
        if self.dice.one_in(4) {
            self.exchange(&seed, group_size);
        }
        let blocks = self.blocks(14, None);
        format!(
            "@lds = internal addrspace(3) global [{} x i8] poison, align 16\n\
             define amdgpu_kernel void @main(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %a, i64 %b) \
             \"amdgpu-flat-work-group-size\"=\"1,{MAX_GROUP_SIZE}\" {{\n{blocks}}}\n",
            group_size * REGION
        )
    }

    /// Reads another work-item's shared region, between two barriers.
    fn exchange(&mut self, seed: &str, group_size: u32) {
        let fence = |ordering: &str| format!("fence syncscope(\"workgroup\") {ordering}");
        let barrier = format!(
            "{}\n  call void @llvm.{}()\n  {}",
            fence("release"),
            self.profile.barrier,
            fence("acquire")
        );
        self.emit(&barrier);
        let other = self.temporary(format!("urem i32 {seed}, {group_size}"));
        let address =
            self.temporary(format!("getelementptr [{REGION} x i8], ptr addrspace(3) @lds, i32 {other}"));
        self.define(WORD, format!("load i32, ptr addrspace(3) {address}"));
        self.emit(&barrier);
    }

    /// The blocks of a function, after whatever the entry already holds.
    fn blocks(&mut self, most: usize, result: Option<Ty>) -> String {
        let exits = graph::generate(&mut self.dice, most);
        let predecessors = graph::predecessors(&exits);
        let dominators = graph::dominators(&predecessors);
        let mut variables = self.first_variables();
        let mut blocks: Vec<Block> = Vec::new();
        for (index, exit) in exits.iter().enumerate() {
            let mut phis: Vec<String> = Vec::new();
            if index > 0 {
                phis = (0..variables.len()).map(|number| format!("%b{index}.{number}")).collect();
                variables.iter_mut().zip(&phis).for_each(|(variable, phi)| variable.name.clone_from(phi));
                self.values = [&blocks[dominators[index]].values[..], &variables].concat();
            }
            self.statements(&mut variables[FUELS..]);
            self.terminator(exit, &mut variables, result);
            let (text, values) = (std::mem::take(&mut self.body), self.values.clone());
            blocks.push(Block { phis, text, variables: variables.clone(), values });
        }
        let mut text = String::new();
        for (index, block) in blocks.iter().enumerate() {
            text += &format!("b{index}:\n");
            for (number, phi) in block.phis.iter().enumerate() {
                let entry = |&from: &usize| format!("[ {}, %b{from} ]", blocks[from].variables[number].name);
                let entries: Vec<String> = predecessors[index].iter().map(entry).collect();
                text += &format!("  {phi} = phi {} {}\n", variables[number].ty, entries.join(", "));
            }
            text += &block.text;
        }
        text
    }

    /// The fuels, a truth value, and up to as many others as fill a small budget of registers.
    fn first_variables(&mut self) -> Vec<Value> {
        let count = FUELS + 1 + self.dice.below(8);
        let variable = |number: usize| {
            self.wants_uniform = if number < FUELS { number == 0 } else { self.dice.one_in(3) };
            let ty = match number {
                ..FUELS => WORD,
                FUELS => BOOL,
                _ => self.any_type(),
            };
            let name = if number < FUELS { self.below(ty, 8) } else { self.value(ty) };
            Value { ty, name, is_uniform: self.wants_uniform }
        };
        (0..count).map(variable).collect()
    }

    fn statements(&mut self, variables: &mut [Value]) {
        for _ in 0..self.dice.below(7) {
            self.wants_uniform = self.dice.one_in(3);
            match self.dice.below(10) {
                0..6 => self.arithmetic(),
                6..9 => self.memory(),
                _ => self.call(),
            }
            if self.dice.one_in(3) {
                self.observe_any();
            }
        }
        for variable in variables {
            if self.dice.one_in(3) {
                self.wants_uniform = variable.is_uniform;
                variable.name = self.value(variable.ty);
            }
        }
    }

    fn observe_any(&mut self) {
        self.wants_uniform = false;
        if let Some(Value { ty, name, .. }) = self.existing(|_| true) {
            self.observe(name, ty);
        }
    }

    fn call(&mut self) {
        let Callees { result, params, count: count @ 1.. } = self.callees.clone() else { return };
        let mut callee = format!("@f{}", self.dice.below(count));
        if self.profile.indirect_calls && self.dice.one_in(3) {
            let (condition, other) = (self.condition(), self.dice.below(count));
            callee = self.temporary(format!("select i1 {condition}, ptr {callee}, ptr @f{other}"));
        }
        let args: String = params.iter().map(|&ty| format!(", {ty} {}", self.value(ty))).collect();
        self.wants_uniform = false;
        self.define(result, format!("call {result} {callee}({COMMON}{args})"));
    }

    fn terminator(&mut self, exit: &Exit, variables: &mut [Value], result: Option<Ty>) {
        self.wants_uniform = self.dice.one_in(3);
        let text = match *exit {
            Exit::Return => self.leave(variables, result),
            Exit::Repeat { head, fuel, next } => {
                let fuel = &mut variables[fuel].name;
                let mut again = self.temporary(format!("icmp sgt i32 {fuel}, 0"));
                *fuel = self.temporary(format!("add i32 {fuel}, -1"));
                if self.dice.one_in(2) {
                    let condition = self.condition();
                    again = self.define(BOOL, format!("and i1 {again}, {condition}"));
                }
                format!("br i1 {again}, label %b{head}, label %b{next}")
            }
            Exit::Forward(ref targets) => match targets[..] {
                [only] => format!("br label %b{only}"),
                [first, second] => format!("br i1 {}, label %b{first}, label %b{second}", self.condition()),
                _ => {
                    let cases: String = targets[1..]
                        .iter()
                        .enumerate()
                        .map(|(case, to)| format!(" i32 {case}, label %b{to}"))
                        .collect();
                    format!("switch i32 {}, label %b{} [{cases} ]", self.below(WORD, 4), targets[0])
                }
            },
        };
        self.emit(text);
    }

    fn leave(&mut self, variables: &[Value], result: Option<Ty>) -> String {
        self.wants_uniform = false;
        self.observe_any();
        if let Some(ty) = result {
            return format!("ret {ty} {}", self.value(ty));
        }
        variables.iter().for_each(|variable| self.observe(variable.name.clone(), variable.ty));
        for (pointer, space) in &WRITABLE[1..] {
            let index = self.dice.below(REGION as usize / 16);
            let address =
                self.temporary(format!("getelementptr i64, ptr addrspace({space}) {pointer}, i32 {index}"));
            let name = self.temporary(format!("load i64, ptr addrspace({space}) {address}"));
            self.observe(name, Ty::int(64));
        }
        "ret void".to_owned()
    }
}
