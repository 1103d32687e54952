//! Puts parts of a module into words, for messages and for the places of faults.

use std::sync::OnceLock;

use bcforge_ir::debug_info::subprogram;
use bcforge_ir::text::{Formatter, type_to_string};
use bcforge_ir::{
    Attribute, Body, CallingConv, GlobalId, Md, MdKind, MdOperand, Module, NodeId, NodeKind, TypeId, Value,
    ValueKind,
};
use hashbrown::HashMap;

use crate::body::Func;
use crate::facts::Facts;
use crate::{Code, Fault};

/// The most bytes of one name, type or instruction that a message shows.
const MAX_SHOWN_BYTES: usize = 400;

fn shortened(mut text: String) -> String {
    if text.len() > MAX_SHOWN_BYTES {
        text.truncate(text.floor_char_boundary(MAX_SHOWN_BYTES));
        text.push_str("...");
    }
    text
}

/// Bytes from the input, in double quotes and on one line.
pub(crate) fn quoted(bytes: &[u8]) -> String {
    shortened(format!("{:?}", String::from_utf8_lossy(&bytes[..bytes.len().min(MAX_SHOWN_BYTES)])))
}

pub(crate) fn convention_name(convention: CallingConv) -> String {
    convention.keyword().map_or_else(|| format!("`cc {}`", convention.0), |keyword| format!("`{keyword}`"))
}

fn with_sigil(sigil: char, name: &[u8]) -> String {
    let is_plain = name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-$._".contains(byte));
    if is_plain {
        shortened(format!("{sigil}{}", name.escape_ascii()))
    } else {
        format!("{sigil}{}", quoted(name))
    }
}

/// The numbers that text gives to the arguments, blocks and results that have no name.
pub(crate) struct LocalNames(HashMap<Value, usize>);

impl LocalNames {
    pub fn new(body: &Body) -> Self {
        let results = |block| {
            body.insts(block)
                .iter()
                .filter(|&&inst| body[inst].ty != TypeId::VOID)
                .map(|&inst| Value::from(inst))
        };
        let blocks = body.layout.iter().flat_map(|&block| [block.into()].into_iter().chain(results(block)));
        let locals = (0..body.params().len() as u32).map(Value::arg).chain(blocks);
        Self(locals.filter(|&local| body.name(local).is_empty()).zip(0..).collect())
    }

    fn name(&self, body: &Body, local: Value) -> String {
        self.0.get(&local).map_or_else(|| with_sigil('%', body.name(local)), |number| format!("%{number}"))
    }
}

/// A formatter that is made only if a message needs it. The trait hides the cell, which would otherwise
/// keep the lifetime of [`Facts`] from shrinking.
pub(crate) trait LazyFormatter: Sync {
    fn get(&self) -> &Formatter<'_>;
}

impl<'m> LazyFormatter for (&'m Module, OnceLock<Formatter<'m>>) {
    fn get(&self) -> &Formatter<'_> {
        let (module, cell) = self;
        // Made outside the cell's lock: if making it uses the thread pool, this thread may come here again.
        cell.get().unwrap_or_else(|| {
            let formatter = Formatter::new(module);
            cell.get_or_init(|| formatter)
        })
    }
}

impl Facts<'_> {
    pub fn ty(&self, ty: TypeId) -> String {
        format!("`{}`", shortened(type_to_string(self.ctx, ty)))
    }

    pub fn name(&self, global: GlobalId) -> String {
        match self.module.name_of(global) {
            b"" => self.formatter.get().global(global),
            name => with_sigil('@', name),
        }
    }

    pub fn attribute(&self, attribute: &Attribute) -> String {
        format!("`{}`", shortened(self.formatter.get().attribute(attribute)))
    }

    pub fn kind_name(&self, kind: MdKind) -> String {
        format!("`{}`", with_sigil('!', self.ctx.md_kind_name(kind)))
    }

    /// What sort of thing some metadata is.
    pub fn md(&self, md: Md) -> String {
        match (md.as_node().map(|id| self.ctx.metadata.kind(id)), self.ctx.md_str(md)) {
            (Some(NodeKind::Tuple), _) => "a list".to_owned(),
            (Some(kind), _) => format!("a `{}`", kind.keyword()),
            (_, Some(text)) => format!("the string {}", quoted(text)),
            _ if md.is_null() => "absent".to_owned(),
            _ => "a constant".to_owned(),
        }
    }

    pub fn subprogram_name(&self, id: NodeId) -> String {
        let name = self.ctx.md_str(self.ctx.metadata.node(id).get(subprogram::NAME));
        name.map_or_else(
            || "a subprogram without a name".to_owned(),
            |name| format!("the subprogram {}", quoted(name)),
        )
    }
}

impl Func<'_> {
    pub fn value(&self, value: Value) -> String {
        match value.kind() {
            ValueKind::Const(constant) => {
                format!("`{}`", shortened(self.facts.formatter.get().constant(constant)))
            }
            ValueKind::Metadata(id) => match self.body.md_operand(id) {
                MdOperand::Md(md) => self.facts.md(*md),
                _ => "a local value".to_owned(),
            },
            _ => self.local_names().name(self.body, value),
        }
    }
}

/// The place of a fault, as it stands in the module's text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Description {
    /// The function or other global, such as `@main`.
    pub global: Option<String>,
    /// The block, such as `%entry`.
    pub block: Option<String>,
    /// The whole instruction.
    pub instruction: Option<String>,
    /// The definition of the metadata node.
    pub node: Option<String>,
}

/// Describes the places of one module's faults. Making one takes time linear in the module's size.
pub struct Describer<'m> {
    module: &'m Module,
    formatter: Formatter<'m>,
}

impl<'m> Describer<'m> {
    /// Numbers the things in `module` that have no names.
    pub fn new(module: &'m Module) -> Self {
        Self { module, formatter: Formatter::new(module) }
    }

    /// The name of a global, such as `@main`.
    pub fn global(&self, global: GlobalId) -> String {
        shortened(self.formatter.global(global))
    }

    /// Where each fault is. A run of faults in one function takes time linear in that function's size.
    pub fn describe(&self, faults: &[Fault]) -> Vec<Description> {
        faults
            .chunk_by(|a, b| a.place.global == b.place.global)
            .flat_map(|run| self.describe_run(run))
            .collect()
    }

    fn describe_run(&self, run: &[Fault]) -> Vec<Description> {
        let global = run[0].place.global;
        let locals =
            global.and_then(|id| self.module.bodies.get(id)).map(|body| (body, LocalNames::new(body)));
        // An instruction that lacks the operands of its kind cannot be printed.
        let printable = |fault: &Fault| fault.place.inst.filter(|_| fault.code != Code::Structure);
        let insts: Vec<_> = run.iter().filter_map(printable).collect();
        let mut texts = global.map(|id| self.formatter.insts(id, &insts)).unwrap_or_default().into_iter();
        let describe = |fault: &Fault| Description {
            global: global.map(|id| self.global(id)),
            block: fault
                .place
                .block
                .zip(locals.as_ref())
                .map(|(block, (body, names))| names.name(body, block.into())),
            instruction: printable(fault).and_then(|_| texts.next()).map(shortened),
            node: fault.place.node.map(|node| shortened(self.formatter.node(node))),
        };
        run.iter().map(describe).collect()
    }
}
