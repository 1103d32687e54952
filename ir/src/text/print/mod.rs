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
mod sections;
mod struct_order;
mod summary;
mod types;
mod usual;

use hashbrown::{HashMap, HashSet};

use self::kept::{FlagTexts, KeptText, Text};
use self::numbering::Numbering;
use self::operands::Operands;
pub(crate) use self::sections::Instalments;
pub use self::sections::print;
use self::types::TypeNames;
use super::output::Output;
use crate::debug_info::dwarf::Vocabulary;
use crate::intrinsics::Intrinsic;
use crate::{
    Attribute, Body, ConstId, Context, GlobalId, InstId, Md, Module, NodeId, TypeId, Value, parallel,
};

/// What a printer leaves for the next.
struct Scratch {
    operands: Operands,
    flag_texts: FlagTexts,
    /// The text of the sets of bits that have names in a vocabulary.
    bit_texts: HashMap<(Vocabulary, u64), Text>,
}

impl Scratch {
    fn new() -> Box<Scratch> {
        Box::new(Scratch {
            operands: Operands::new(),
            flag_texts: FlagTexts::new(),
            bit_texts: HashMap::new(),
        })
    }
}

/// What all the printers of one module share.
struct Shared {
    numbering: Numbering,
    types: TypeNames,
    /// The text of each global's name, with its sigil.
    global_names: Vec<Box<[u8]>>,
    /// The functions that LLVM knows as intrinsics.
    intrinsics: HashSet<GlobalId>,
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
    shared: &'a Shared,
    module: &'a Module,
    ctx: &'a Context,
    out: Output,
    /// The function whose local values can be printed.
    function: Option<(GlobalId, &'a Body)>,
    scratch: Box<Scratch>,
}

impl Shared {
    /// For a module whose text defines these structures. Its functions have yet to be added.
    fn new(module: &Module, structs: Vec<TypeId>) -> Shared {
        let intrinsics: HashMap<_, _> =
            module.globals.functions().filter_map(|id| Some((id, Intrinsic::of(module, id)?))).collect();
        let commented: HashMap<_, _> = intrinsics
            .iter()
            .filter(|(_, it)| it.has_argument_comments())
            .map(|(&id, &it)| (id, it))
            .collect();
        let has_relocations = module.globals.ids().any(|id| instructions::is_relocation(module, id));
        let mut shared = Shared {
            has_plain_calls: commented.is_empty()
                && !has_relocations
                && module.data_layout.program_address_space() == 0,
            numbering: Numbering::new(module),
            types: TypeNames::new(&module.ctx, structs),
            global_names: numbering::global_names(module),
            intrinsics: intrinsics.into_keys().collect(),
            commented,
            has_relocations,
            operand_texts: Vec::new(),
            attribute_texts: Vec::new(),
            comment_texts: Vec::new(),
            kind_texts: Vec::new(),
            spare: parallel::Spares::default(),
            scratch: parallel::Spares::default(),
        };
        shared.add_functions(module, &[]);
        shared
    }

    /// Makes the next functions printable. The module's context may have grown since the last.
    fn add_functions(&mut self, module: &Module, functions: &[GlobalId]) {
        let ctx = &module.ctx;
        self.numbering.add_functions(module, functions);
        self.operand_texts.resize(ctx.constants.ids().len(), KeptText::new());
        self.attribute_texts.resize(ctx.attributes.sets().len(), KeptText::new());
        self.comment_texts.resize(ctx.attributes.sets().len(), KeptText::new());
        self.kind_texts.resize(ctx.md_kinds.len(), KeptText::new());
    }

    fn render(&self, module: &Module, print: impl FnOnce(&mut Printer<'_>)) -> Output {
        let (ctx, mut scratch) = (&module.ctx, self.scratch.take().unwrap_or_else(Scratch::new));
        scratch.operands.admit_constants(ctx.constants.ids().len());
        let mut printer =
            Printer { shared: self, module, ctx, out: Output::default(), function: None, scratch };
        print(&mut printer);
        self.scratch.give(printer.scratch);
        printer.out
    }
}

/// A type as text, without the cost of a [`Formatter`]. An unnamed structure shows as `%?`.
pub fn type_to_string(ctx: &Context, ty: TypeId) -> String {
    let mut out = Output::default();
    TypeNames::default().printer(ctx).print(&mut out, ty);
    out.into_string()
}

/// Gives parts of a module as they stand in its text, for messages. Making one takes time linear in
/// the module's size.
pub struct Formatter<'a> {
    module: &'a Module,
    shared: Shared,
}

impl<'a> Formatter<'a> {
    /// Numbers the unnamed things of a module.
    pub fn new(module: &'a Module) -> Formatter<'a> {
        let mut shared = Shared::new(module, struct_order::used_structs(module));
        shared.add_functions(module, &Vec::from_iter(module.globals.functions()));
        Formatter { module, shared }
    }

    fn text(&self, print: impl FnOnce(&mut Printer<'_>)) -> String {
        self.shared.render(self.module, print).into_string()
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
        self.shared.render(self.module, |printer| {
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
