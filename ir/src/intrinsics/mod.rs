//! The intrinsics of LLVM 22, for all targets: names, signatures and attributes.
//!
//! Every query reads the table's text, at a cost of about a microsecond. Ask once for each declaration
//! rather than once for each call.
//!
//! ```
//! use bcforge_ir::intrinsics::Intrinsic;
//! use bcforge_ir::{Module, TypeId};
//!
//! let mut module = Module::default();
//! let abs = Intrinsic::named("llvm.abs").unwrap();
//! let function = abs.declare(&mut module, &[TypeId::I32]).unwrap();
//! assert_eq!(module.name_of(function), b"llvm.abs.i32");
//! assert_eq!(Intrinsic::of(&module, function), Some(abs));
//! ```

mod comments;
mod history;
mod mangle;
mod pattern;
mod signature;
mod table;
#[cfg(test)]
mod tests;

use std::fmt;
use std::ops::Range;

pub use self::mangle::MangledName;
pub use self::pattern::Overload;
pub use self::signature::{Mismatch, Signature};
use self::table::Operand;
use crate::{
    AttrKind, AttrList, AttrListId, AttrSetId, Attribute, Context, Function, GlobalId, GlobalKind, Module,
    TypeId,
};

/// What the name of every intrinsic starts with. No other function may have such a name and a body.
pub const PREFIX: &[u8] = b"llvm.";

/// What the table's attribute `default` stands for.
const DEFAULT_ATTRIBUTES: [AttrKind; 4] =
    [AttrKind::NoCallback, AttrKind::NoFree, AttrKind::NoSync, AttrKind::WillReturn];

/// An intrinsic, whatever its overloads. To tell which, match on [`Intrinsic::name`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Intrinsic {
    name: &'static str,
    operands: &'static str,
    attributes: &'static str,
    history: &'static str,
}

impl fmt::Debug for Intrinsic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// Finding one.
impl Intrinsic {
    fn from_line(line: &'static str) -> Self {
        let [name, operands, attributes, history] = table::columns(line);
        Self { name, operands, attributes, history }
    }

    /// Every intrinsic, in order of name.
    pub fn all() -> impl Iterator<Item = Self> {
        table::lines().map(Self::from_line)
    }

    /// The intrinsic with exactly this name, such as `llvm.memcpy`.
    pub fn named(name: &str) -> Option<Self> {
        Self::lookup(name.as_bytes()).filter(|found| found.name == name)
    }

    /// The intrinsic that a function of this name is, such as `llvm.memcpy` for `llvm.memcpy.p0.p0.i64`.
    ///
    /// As in LLVM, suffixes need not be right, and only the longest run of whole components that starts
    /// any intrinsic's name is considered.
    pub fn lookup(name: &[u8]) -> Option<Self> {
        if !name.starts_with(PREFIX) {
            return None;
        }
        let mut ends = [name.len()].into_iter().chain(memchr::memrchr_iter(b'.', name));
        let found = Self::from_line(ends.find_map(|end| table::first_with_prefix(&name[..end]))?);
        match name.strip_prefix(found.name.as_bytes())? {
            [] => Some(found),
            [b'.', ..] if found.is_overloaded() => Some(found),
            _ => None,
        }
    }

    /// The intrinsic that a global of a module is.
    pub fn of(module: &Module, global: GlobalId) -> Option<Self> {
        module.globals[global].as_function().and_then(|_| Self::lookup(module.name_of(global)))
    }
}

/// Its properties.
impl Intrinsic {
    /// The name without suffixes, such as `llvm.memcpy`.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// Whether any of its types is open.
    pub fn is_overloaded(self) -> bool {
        self.operands.contains("any")
    }

    /// The types that it may have.
    pub fn signature(self) -> Signature {
        Signature::parse(self.operands)
    }

    /// The name of its instance for these overloads.
    pub fn mangled_name(self, ctx: &Context, overloads: &[TypeId]) -> MangledName {
        MangledName::new(ctx, self.name, overloads, false)
    }

    fn param(self, index: usize) -> Option<Operand> {
        table::operands(self.operands).nth(index + 1)
    }

    /// Whether argument `index` must be a constant.
    pub fn is_immediate(self, index: usize) -> bool {
        self.param(index).is_some_and(|param| param.attribute("immarg").is_some())
    }

    /// The values that argument `index` may have, if they are limited.
    pub fn argument_range(self, index: usize) -> Option<Range<i64>> {
        self.param(index)?.attribute("range").map(range)
    }

    /// The attributes that LLVM gives a declaration of type `ty`, which fits the signature.
    pub fn attributes(self, ctx: &mut Context, ty: TypeId) -> AttrListId {
        let operand_types: Vec<TypeId> = ctx.types[ty].children().collect();
        let function = attribute_set(ctx, self.attributes, TypeId::VOID);
        let mut sets = table::operands(self.operands)
            .zip(operand_types)
            .map(|(operand, ty)| attribute_set(ctx, operand.attributes, ty));
        let list = AttrList { function, result: sets.next().unwrap_or_default(), params: sets.collect() };
        ctx.attributes.list(list)
    }

    /// The module's declaration for these overloads, which is added if need be.
    ///
    /// `None` if the intrinsic does not take the overloads, or the name belongs to something else.
    pub fn declare(self, module: &mut Module, overloads: &[TypeId]) -> Option<GlobalId> {
        let ty = self.signature().function_type(&mut module.ctx.types, overloads)?;
        let is_wanted =
            |id: GlobalId| module.globals[id].ty == ty && module.globals[id].as_function().is_some();
        let MangledName { bytes: mut name, needs_number, .. } = self.mangled_name(&module.ctx, overloads);
        if needs_number {
            let mut numbered = (0u32..).map(|number| [&name[..], format!(".{number}").as_bytes()].concat());
            name = numbered.find(|name| module.global_named(name).is_none_or(is_wanted))?;
        }
        if let Some(existing) = module.global_named(&name) {
            return is_wanted(existing).then_some(existing);
        }
        let function = Function { attributes: self.attributes(&mut module.ctx, ty), ..Function::default() };
        let space = module.data_layout.program_address_space();
        Some(module.globals.add(&mut module.ctx, &name, ty, space, GlobalKind::Function(function)))
    }
}

fn range(payload: &str) -> Range<i64> {
    let (start, end) = payload.split_once(':').unwrap_or_default();
    table::number(start)..table::number(end)
}

/// The attributes in one of the table's lists, for an operand of type `ty`.
fn attribute_set(ctx: &mut Context, list: &'static str, ty: TypeId) -> AttrSetId {
    let mut items = Vec::new();
    for (keyword, payload) in table::attributes(list) {
        match AttrKind::from_keyword(keyword.as_bytes()) {
            Some(AttrKind::Range) if ctx.types.is_int_like(ty) => {
                let Range { start, end } = range(payload);
                let [start, end] = [start, end].map(|bound| ctx.signed_int(ctx.types.scalar(ty), bound));
                items.push(Attribute::Range(AttrKind::Range, start, end));
            }
            Some(AttrKind::Range) => {}
            Some(kind) if payload.is_empty() => items.push(Attribute::Flag(kind)),
            Some(kind) => items.push(Attribute::Int(kind, table::number(payload))),
            None if keyword == "default" => items.extend(DEFAULT_ATTRIBUTES.map(Attribute::Flag)),
            None => debug_assert_eq!(keyword, "comment"),
        }
    }
    ctx.attributes.set(&ctx.names, items)
}
