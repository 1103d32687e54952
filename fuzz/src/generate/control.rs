//! The bodies of functions, built from structured pieces so that every use is dominated.

use bcforge_ir::TypeId;

use super::{Generator, Typed};

const MAX_DEPTH: u32 = 3;

/// The function being generated.
#[derive(Default)]
pub(super) struct Body {
    text: String,
    name: String,
    /// The values that dominate the current place.
    pub(super) values: Vec<Typed>,
    /// The current block, without its sigil.
    block: String,
    /// The `DISubprogram`, if the function has debug info.
    pub(super) subprogram: Option<String>,
    /// A function has either landing pads or funclets.
    uses_funclets: bool,
}

impl Generator<'_> {
    /// The attachments and the braces of a definition.
    pub(super) fn function_body(&mut self, name: String, result: TypeId, params: Vec<Typed>) -> String {
        let (subprogram, uses_funclets) = (self.subprogram(), self.dice.one_in(2));
        self.body = Body { name, values: params, subprogram, uses_funclets, ..Body::default() };
        self.begin_block("entry");
        self.statements(0);
        let value = if result == TypeId::VOID { "void".to_owned() } else { self.typed_value(result) };
        self.emit(format!("ret {value}"));
        let attachment = self.body.subprogram.as_ref().map_or(String::new(), |node| format!("!dbg {node}"));
        format!("{attachment} {{\n{}}}", self.body.text)
    }

    /// Adds an instruction that gives no value, or one whose text names its result.
    pub(super) fn emit(&mut self, instruction: impl AsRef<str>) {
        let mut attachments = self.location().map_or(String::new(), |node| format!(", !dbg {node}"));
        if self.dice.one_in(12) {
            attachments += &format!(", !{} {}", self.dice.pick(&["own", "other.kind"]), self.tuple());
        }
        self.raw_line(&format!("{}{attachments}", instruction.as_ref()));
    }

    pub(super) fn raw_line(&mut self, text: &str) {
        self.body.text += &format!("  {text}\n");
    }

    /// Adds an instruction with a result of type `ty`, which later ones may use.
    pub(super) fn define(&mut self, ty: TypeId, instruction: impl AsRef<str>) {
        if ty == TypeId::VOID {
            return self.emit(instruction);
        }
        let name = format!("%{}", self.name());
        self.emit(format!("{name} = {}", instruction.as_ref()));
        self.body.values.push((ty, name));
    }

    fn begin_block(&mut self, label: &str) {
        self.body.text += &format!("{label}:\n");
        self.body.block = label.to_owned();
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..self.dice.below(8) {
            match self.dice.below(if depth < MAX_DEPTH { 14 } else { 10 }) {
                0..9 => self.instruction(),
                9 => self.debug_record(),
                10 | 11 => self.branches(depth + 1),
                12 => self.repeat(depth + 1),
                _ => self.exception(),
            }
        }
    }

    /// Two arms and a join, chosen between in any of four ways.
    fn branches(&mut self, depth: u32) {
        let [left, right, join] = [(); 3].map(|()| self.name());
        let fork = match self.dice.below(5) {
            2 => format!(
                "switch {}, label %{left} [ i8 1, label %{right} i8 -128, label %{left} ]",
                self.typed_value(TypeId::I8)
            ),
            3 => format!(
                "indirectbr ptr blockaddress({}, %{right}), [label %{left}, label %{right}]",
                self.body.name
            ),
            4 => format!("callbr void asm sideeffect \"jmp $0\", \"!i\"() to label %{left} [label %{right}]"),
            _ => format!("br {}, label %{left}, label %{right}", self.typed_value(TypeId::I1)),
        };
        self.emit(fork);
        let (ty, visible) = (self.value_type(), self.body.values.len());
        let entries = [left, right].map(|arm| {
            self.begin_block(&arm);
            self.statements(depth);
            let entry = format!("[ {}, %{} ]", self.value(ty), self.body.block.clone());
            self.emit(format!("br label %{join}"));
            self.body.values.truncate(visible);
            entry
        });
        self.begin_block(&join);
        let rest = format!("{} {}", self.show(ty), entries.join(", "));
        if self.ctx.types.is_float_like(ty) && self.dice.one_in(2) {
            // LLVM 22's parser loses the flags of a phi that has attachments.
            let name = self.name();
            self.raw_line(&format!("%{name} = phi nnan {rest}"));
        }
        self.define(ty, format!("phi {rest}"));
    }

    /// A loop, whose phi uses a value that is defined after it.
    fn repeat(&mut self, depth: u32) {
        let [head, latch, exit, carried] = [(); 4].map(|()| self.name());
        let (ty, before) = (self.sized_type(1), self.body.block.clone());
        let first = self.value(ty);
        self.emit(format!("br label %{head}"));
        self.begin_block(&head);
        self.define(ty, format!("phi {} [ {first}, %{before} ], [ %{carried}, %{latch} ]", self.show(ty)));
        self.statements(depth);
        self.emit(format!("br label %{latch}"));
        self.begin_block(&latch);
        let (last, condition) = (self.typed_value(ty), self.typed_value(TypeId::I1));
        self.emit(format!("%{carried} = freeze {last}"));
        self.emit(format!("br {condition}, label %{head}, label %{exit}"));
        self.begin_block(&exit);
    }

    fn exception(&mut self) {
        let [normal, unwind, handler, cleanup, first, second, third] = [(); 7].map(|()| self.name());
        self.emit(format!("invoke void @helper() to label %{normal} unwind label %{unwind}"));
        self.begin_block(&unwind);
        if self.body.uses_funclets {
            self.emit(format!(
                "%{first} = catchswitch within none [label %{handler}] unwind label %{cleanup}"
            ));
            self.begin_block(&handler);
            let argument = self.typed_constant(TypeId::PTR, 0);
            self.emit(format!("%{second} = catchpad within %{first} [{argument}]"));
            self.emit(format!("catchret from %{second} to label %{normal}"));
            self.begin_block(&cleanup);
            self.emit(format!("%{third} = cleanuppad within none []"));
            self.emit(format!("cleanupret from %{third} unwind to caller"));
        } else {
            let clauses = self.dice.pick(&[
                "cleanup",
                "catch ptr @anchor",
                "cleanup filter [1 x ptr] [ptr @anchor] catch ptr null",
            ]);
            self.emit(format!("%{first} = landingpad {{ ptr, i32 }} {clauses}"));
            let end = if self.dice.one_in(3) {
                "unreachable".to_owned()
            } else {
                format!("resume {{ ptr, i32 }} %{first}")
            };
            self.emit(end);
        }
        self.begin_block(&normal);
    }
}
