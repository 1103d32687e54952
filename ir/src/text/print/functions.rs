//! Functions and their blocks.

use super::Printer;
use crate::{
    AttrList, AttrSetId, Attribute, BlockId, Body, CallingConv, Function, FunctionType, Global, GlobalId,
    InstId, Op, Value,
};

/// The column at which the comment after a label starts.
const COMMENT_COLUMN: usize = 50;

impl<'a> Printer<'a> {
    /// Makes the local values of a function printable.
    pub(super) fn enter(&mut self, id: GlobalId) -> Option<&'a Body> {
        let body = self.module.bodies.get(id);
        self.function = body.map(|body| (id, body));
        self.scratch.operands.enter(body?);
        body
    }

    pub(super) fn function(&mut self, id: GlobalId) {
        let global = &self.module.globals[id];
        let (Some(function), Some(ty)) = (global.as_function(), self.ctx.types.as_function(global.ty)) else {
            return;
        };
        let body = self.enter(id);
        let attributes = &self.ctx.attributes[function.attributes];
        self.word("\n");
        self.function_comments(id, attributes.function);
        self.word(if body.is_some() { "define" } else { "declare" });
        if body.is_none() {
            self.attachments(" ", &global.attachments);
        }
        self.word(" ");
        self.linkage_and_visibility(global);
        self.out.word(global.dll_storage.keyword()).pop();
        self.convention(function.convention);
        self.attributes_after(attributes.result);
        self.word(" ");
        self.ty(ty.result);
        self.word(" ");
        self.global_name(id);
        self.parameters(ty, attributes);
        self.function_options(global, function);
        if let Some(body) = body {
            self.attachments(" ", &global.attachments);
            self.body(body);
        }
        self.word("\n");
    }

    fn function_comments(&mut self, id: GlobalId, set: AttrSetId) {
        let items = self.ctx.attributes[set].items();
        let shown = &items[..items.partition_point(|attribute| !matches!(attribute, Attribute::String(..)))];
        if !shown.is_empty() {
            self.word("; Function Attrs:");
            self.kept(&self.shared.comment_texts[set.0 as usize], |printer| {
                for attribute in shown {
                    printer.word(" ");
                    printer.attribute(attribute);
                }
            });
            self.word("\n");
        }
        let name = self.module.name_of(id);
        if name.starts_with(b"llvm.") && !self.shared.intrinsics.contains(&id) {
            self.word("; Unknown intrinsic\n");
        }
    }

    /// Prints a convention other than C's, after a space.
    #[inline(always)]
    pub(super) fn convention(&mut self, convention: CallingConv) {
        if convention != CallingConv::C {
            self.other_convention(convention);
        }
    }

    fn other_convention(&mut self, convention: CallingConv) {
        match (convention, convention.keyword(), convention.riscv_vector_length()) {
            (CallingConv::AVR_INTR | CallingConv::AVR_SIGNAL, Some(keyword), _) => {
                self.out.char(b' ').word(keyword)
            }
            (_, Some(keyword), _) => self.out.char(b' ').str(keyword),
            (.., Some(bits)) => self.out.str(" riscv_vls_cc(").number(bits).char(b')'),
            _ => self.out.str(" cc").number(convention.0),
        };
    }

    /// Prints the address space of a function or callee, unless it goes without saying.
    pub(super) fn code_address_space(&mut self, space: u32) {
        if space != 0 || self.module.data_layout.program_address_space() != 0 {
            self.out.str(" addrspace(").number(space).char(b')');
        }
    }

    fn parameters(&mut self, ty: &FunctionType, attributes: &AttrList) {
        self.word("(");
        for (index, &param) in ty.params.iter().enumerate() {
            self.out.comma(index);
            self.ty(param);
            self.attributes_after(attributes.param(index));
            if self.function.is_some() {
                self.word(" ");
                self.value(Value::arg(index as u32));
            }
        }
        if ty.variadic {
            self.out.comma(ty.params.len()).str("...");
        }
        self.word(")");
    }

    fn function_options(&mut self, global: &Global, function: &Function) {
        if let keyword @ [_, ..] = global.unnamed_addr.keyword().as_bytes() {
            self.out.char(b' ').bytes(keyword);
        }
        self.code_address_space(global.address_space(self.ctx));
        self.group_reference(self.ctx.attributes[function.attributes].function);
        self.optional_string(" section ", global.section);
        self.optional_string(" partition ", global.partition);
        self.comdat_and_alignment(" ", global);
        self.optional_string(" gc ", function.gc);
        let data = [
            (" prefix ", function.prefix),
            (" prologue ", function.prologue),
            (" personality ", function.personality),
        ];
        for (keyword, constant) in data {
            if let Some(constant) = constant {
                self.word(keyword);
                self.typed_constant(constant);
            }
        }
    }

    fn body(&mut self, body: &Body) {
        let predecessors = Predecessors::new(body);
        self.word(" {");
        for (index, &block) in body.layout.iter().enumerate() {
            if index > 0 {
                let start = self.out.len() + "\n".len();
                self.label(body, block);
                self.out.spaces((start + COMMENT_COLUMN).saturating_sub(self.out.len()).max(1));
                self.predecessors(predecessors.of(block));
            } else if !body.name(block.into()).is_empty() {
                self.label(body, block);
            }
            self.word("\n");
            let mut rest = body.insts(block);
            while let [inst, later @ ..] = self.usual_instructions(body, rest) {
                self.instruction_line(body, *inst);
                rest = later;
            }
        }
        self.word("}");
    }

    /// Prints an instruction with its records and its comment.
    #[inline(never)]
    fn instruction_line(&mut self, body: &Body, inst: InstId) {
        body.records(inst).iter().for_each(|record| self.debug_record(record));
        self.word("  ");
        self.instruction(body, inst);
        if self.shared.has_relocations {
            self.relocation_comment(body, inst);
        }
        self.word("\n");
    }

    /// Starts a line with the label of a block.
    fn label(&mut self, body: &Body, block: BlockId) {
        match self.scratch.operands.get(block.into()).0.text().unwrap_or_default() {
            [_sigil, text @ ..] => self.out.char(b'\n').bytes(text),
            [] => self.out.char(b'\n').name(body.name(block.into())),
        };
        self.word(":");
    }

    fn predecessors(&mut self, mut blocks: impl Iterator<Item = BlockId>) {
        let Some(first) = blocks.next() else { return self.word("; No predecessors!") };
        self.word("; preds = ");
        self.value(first.into());
        for block in blocks {
            self.word(", ");
            self.value(block.into());
        }
    }
}

/// The predecessors of each block in the order of LLVM's use list: the newest use first, unless a
/// use-list order says otherwise.
struct Predecessors {
    /// The source of each use, grouped by its target.
    sources: Vec<BlockId>,
    /// Where the group of each block starts, and then where the last one ends.
    starts: Vec<u32>,
}

impl Predecessors {
    fn new(body: &Body) -> Predecessors {
        let mut uses = Vec::with_capacity(2 * body.layout.len());
        let mut starts = vec![0; body.block_count() + 1];
        for &source in &body.layout {
            let terminator = body.terminator(source).filter(|&inst| !matches!(body[inst].op, Op::Ret));
            for target in
                terminator.map_or(&[][..], |inst| body.operands(inst)).iter().filter_map(|it| it.as_block())
            {
                starts[target.0 as usize] += 1;
                uses.push((target, source));
            }
        }
        (1..starts.len()).for_each(|block| starts[block] += starts[block - 1]);
        let mut sources = vec![BlockId(0); uses.len()];
        for (target, source) in uses {
            starts[target.0 as usize] -= 1;
            sources[starts[target.0 as usize] as usize] = source;
        }
        let mut predecessors = Predecessors { sources, starts };
        for order in &body.use_list_orders {
            if let Some(block) = order.value.as_block() {
                predecessors.permute(block, &order.indices);
            }
        }
        predecessors
    }

    fn range(&self, block: BlockId) -> std::ops::Range<usize> {
        self.starts[block.0 as usize] as usize..self.starts[block.0 as usize + 1] as usize
    }

    fn of(&self, block: BlockId) -> impl Iterator<Item = BlockId> + '_ {
        self.sources[self.range(block)].iter().copied()
    }

    /// A block whose address is taken has one more use, which is its oldest.
    fn permute(&mut self, block: BlockId, indices: &[u32]) {
        let range = self.range(block);
        if (range.len()..=range.len() + 1).contains(&indices.len()) {
            let mut ranked: Vec<_> = indices.iter().zip(self.sources[range.clone()].to_vec()).collect();
            ranked.sort_by_key(|&(index, _)| index);
            self.sources.splice(range, ranked.into_iter().map(|(_, source)| source));
        }
    }
}
