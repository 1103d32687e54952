//! The printer. Its output is what `llvm-dis` 22 prints.

mod attributes;
mod constants;
mod fields;
mod functions;
mod globals;
mod instructions;
mod kept;
mod metadata;
mod numbering;
mod operands;
mod struct_order;
mod summary;
mod types;
mod usual;

use std::io::{self, Write};
use std::ops::Range;

use hashbrown::HashMap;

use self::kept::{FlagTexts, KeptText, Text};
use self::numbering::Numbering;
use self::operands::Operands;
use self::types::TypeNames;
use super::output::Output;
use crate::debug_info::dwarf::Vocabulary;
use crate::intrinsics::Intrinsic;
use crate::{
    Attribute, Body, ConstId, Context, GlobalId, InstId, Md, Module, NodeId, TypeId, Value, parallel,
};

/// Printing a global takes about as long as so many instructions or nodes.
const GLOBAL_WEIGHT: usize = 4;

/// What a printer leaves for the next.
struct Scratch {
    operands: Operands,
    flag_texts: FlagTexts,
    /// The text of the sets of bits that have names in a vocabulary.
    bit_texts: HashMap<(Vocabulary, u64), Text>,
}

impl Scratch {
    fn new(ctx: &Context) -> Box<Scratch> {
        let operands = Operands::new(ctx.constants.ids().len());
        Box::new(Scratch { operands, flag_texts: FlagTexts::new(), bit_texts: HashMap::new() })
    }
}

/// What all the printers of one module share.
struct Shared<'a> {
    module: &'a Module,
    numbering: Numbering,
    types: TypeNames<'a>,
    /// The text of each global's name, with its sigil.
    global_names: Vec<Box<[u8]>>,
    /// The intrinsics whose constant arguments are explained in comments.
    commented: HashMap<GlobalId, Intrinsic>,
    /// Whether any call may need the comment of a `gc.relocate`.
    has_relocations: bool,
    /// Whether no call needs a comment, and one through a plain `ptr` needs no address space.
    has_plain_calls: bool,
    /// Text that is slow to make and often repeated, by handle.
    operand_texts: Vec<KeptText>,
    attribute_texts: Vec<KeptText>,
    comment_texts: Vec<KeptText>,
    kind_texts: Vec<KeptText>,
    /// Buffers that were written out. Reusing them saves a page fault for each page of text.
    spare: parallel::Spares<Output>,
    scratch: parallel::Spares<Box<Scratch>>,
}

/// Prints parts of a module into a buffer. Each thread has its own.
struct Printer<'a> {
    shared: &'a Shared<'a>,
    module: &'a Module,
    ctx: &'a Context,
    out: Output,
    /// The function whose local values can be printed.
    function: Option<(GlobalId, &'a Body)>,
    scratch: Box<Scratch>,
}

impl<'a> Shared<'a> {
    fn new(module: &'a Module) -> Shared<'a> {
        let types = TypeNames::new(&module.ctx, struct_order::used_structs(module));
        let intrinsics = module.globals.functions().filter_map(|id| Some((id, Intrinsic::of(module, id)?)));
        let commented: HashMap<_, _> =
            intrinsics.filter(|(_, intrinsic)| intrinsic.has_argument_comments()).collect();
        let global_names = numbering::global_names(module);
        let has_relocations = module.globals.ids().any(|id| instructions::is_relocation(module, id));
        Shared {
            has_plain_calls: commented.is_empty()
                && !has_relocations
                && module.data_layout.program_address_space() == 0,
            module,
            numbering: Numbering::new(module),
            types,
            global_names,
            commented,
            has_relocations,
            operand_texts: vec![KeptText::new(); module.ctx.constants.ids().len()],
            attribute_texts: vec![KeptText::new(); module.ctx.attributes.sets().len()],
            comment_texts: vec![KeptText::new(); module.ctx.attributes.sets().len()],
            kind_texts: vec![KeptText::new(); module.ctx.md_kinds.len()],
            spare: parallel::Spares::default(),
            scratch: parallel::Spares::default(),
        }
    }

    fn render(&self, print: impl FnOnce(&mut Printer<'_>)) -> Output {
        let mut printer = Printer {
            shared: self,
            module: self.module,
            ctx: &self.module.ctx,
            out: Output::default(),
            function: None,
            scratch: self.scratch.take().unwrap_or_else(|| Scratch::new(&self.module.ctx)),
        };
        print(&mut printer);
        self.scratch.give(printer.scratch);
        printer.out
    }

    /// Prints runs of `items` in parallel, and writes them in order.
    fn write_all<T: Sync>(
        &self,
        sink: &mut dyn Write,
        items: &[T],
        runs: &[Range<usize>],
        print: impl Fn(&mut Printer<'_>, &[T]) + Sync,
    ) -> io::Result<()> {
        let render = |run: Range<usize>| {
            let buffer = self.spare.take().unwrap_or_default();
            self.render(|printer| {
                printer.out = buffer;
                print(printer, &items[run]);
            })
        };
        parallel::stream(runs, render, |mut buffer| {
            sink.write_all(buffer.text())?;
            buffer.clear();
            self.spare.give(buffer);
            Ok(())
        })
    }
}

/// Writes a module as text. It makes few and large writes, so `sink` needs no buffer.
pub fn print(module: &Module, sink: &mut dyn Write) -> io::Result<()> {
    let shared = Shared::new(module);
    let globals = &module.globals;
    sink.write_all(shared.render(|printer| printer.header()).text())?;
    for ids in
        [globals.variables().collect::<Vec<_>>(), globals.aliases().collect(), globals.ifuncs().collect()]
    {
        if !ids.is_empty() {
            sink.write_all(b"\n")?;
        }
        let runs = parallel::even_runs(ids.len(), GLOBAL_WEIGHT);
        shared.write_all(sink, &ids, &runs, |printer, ids| ids.iter().for_each(|&id| printer.global(id)))?;
    }
    let functions: Vec<GlobalId> = globals.functions().collect();
    let runs = parallel::runs(
        functions.iter().map(|&id| GLOBAL_WEIGHT + module.bodies.get(id).map_or(0, Body::inst_count)),
    );
    shared
        .write_all(sink, &functions, &runs, |printer, ids| ids.iter().for_each(|&id| printer.function(id)))?;
    sink.write_all(shared.render(|printer| printer.trailer()).text())?;
    let nodes = &shared.numbering.nodes;
    shared.write_all(sink, nodes, &parallel::even_runs(nodes.len(), 1), |printer, ids| {
        printer.node_definitions(ids)
    })?;
    let Some(summary) = &module.summary else { return Ok(()) };
    summary::print(summary, shared.spare.take().unwrap_or_default(), sink)
}

/// A type as text, without the cost of a [`Formatter`]. An unnamed structure shows as `%?`.
pub fn type_to_string(ctx: &Context, ty: TypeId) -> String {
    let mut out = Output::default();
    TypeNames::uncached(ctx).print(&mut out, ty);
    out.into_string()
}

/// Gives parts of a module as they stand in its text, for messages. Making one takes time linear in
/// the module's size.
pub struct Formatter<'a>(Shared<'a>);

impl<'a> Formatter<'a> {
    /// Numbers the unnamed things of a module.
    pub fn new(module: &'a Module) -> Formatter<'a> {
        Formatter(Shared::new(module))
    }

    fn text(&self, print: impl FnOnce(&mut Printer<'_>)) -> String {
        self.0.render(print).into_string()
    }

    /// `<4 x float>`
    pub fn ty(&self, ty: TypeId) -> String {
        self.text(|printer| printer.ty(ty))
    }

    /// `i32 7`
    pub fn constant(&self, constant: ConstId) -> String {
        self.text(|printer| printer.typed_constant(constant))
    }

    /// `align 4`
    pub fn attribute(&self, attribute: &Attribute) -> String {
        self.text(|printer| printer.attribute(attribute))
    }

    /// `@name`
    pub fn global(&self, global: GlobalId) -> String {
        self.text(|printer| printer.global_name(global))
    }

    /// `!3 = !{i32 1}`
    pub fn node(&self, node: NodeId) -> String {
        self.text(|printer| printer.node_definition(node)).trim_end().to_owned()
    }

    /// `!3`, `!"text"` or `i32 1`
    pub fn md(&self, md: Md) -> String {
        self.text(|printer| printer.md(md))
    }

    /// An instruction of `function`, without indentation. This takes time linear in the function's size.
    pub fn inst(&self, function: GlobalId, inst: InstId) -> String {
        self.text(|printer| {
            if let Some(body) = printer.enter(function) {
                printer.instruction(body, inst);
            }
        })
    }

    /// Like [`Formatter::inst`] for each of `insts`, at the cost of one.
    pub fn insts(&self, function: GlobalId, insts: &[InstId]) -> Vec<String> {
        let mut texts = Vec::new();
        self.0.render(|printer| {
            let Some(body) = printer.enter(function) else { return };
            for &inst in insts {
                printer.instruction(body, inst);
                texts.push(std::mem::take(&mut printer.out).into_string());
            }
        });
        texts
    }

    /// An operand in `function`, without its type. This takes time linear in the function's size.
    pub fn operand(&self, function: GlobalId, value: Value) -> String {
        self.text(|printer| {
            printer.enter(function);
            printer.value(value);
        })
    }
}
