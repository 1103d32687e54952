//! Types.

use hashbrown::HashMap;

use super::Printer;
use crate::text::output::Output;
use crate::text::piece::Piece;
use crate::{Context, FunctionType, StructType, TargetType, Type, TypeId};

#[derive(Default)]
pub(super) struct TypeNames {
    /// The identified structures to define: the unnamed ones, then the named.
    pub(super) defined: Vec<TypeId>,
    numbers: HashMap<TypeId, u32>,
    /// Absent where the text is too long.
    texts: Vec<Piece>,
}

/// Prints the types of a context.
pub(super) struct TypePrinter<'a> {
    ctx: &'a Context,
    names: &'a TypeNames,
}

impl TypeNames {
    pub(super) fn new(ctx: &Context, mut defined: Vec<TypeId>) -> TypeNames {
        let is_named =
            |ty: &TypeId| ctx.types.as_struct(*ty).and_then(|it| it.name).is_some_and(|it| !it.is_empty());
        defined.sort_by_key(is_named);
        let numbers = defined.iter().copied().filter(|ty| !is_named(ty)).zip(0..).collect();
        let mut names = TypeNames { defined, numbers, texts: Vec::new() };
        let mut out = Output::default();
        for id in ctx.types.ids() {
            let mut text = Piece::ABSENT;
            let is_short = |child: TypeId| names.piece(child).present().is_some();
            if ctx.types[id].is_identified() || ctx.types[id].children().all(is_short) {
                out.clear();
                names.printer(ctx).print(&mut out, id);
                text = Piece::new(out.text());
            }
            names.texts.push(text);
        }
        names
    }

    #[inline(always)]
    pub(super) fn piece(&self, id: TypeId) -> &Piece {
        self.texts.get(id.0 as usize).unwrap_or(&Piece::ABSENT)
    }

    #[inline(always)]
    pub(super) fn printer<'a>(&'a self, ctx: &'a Context) -> TypePrinter<'a> {
        TypePrinter { ctx, names: self }
    }
}

impl TypePrinter<'_> {
    #[inline(always)]
    pub(super) fn print(&self, out: &mut Output, id: TypeId) {
        match self.names.piece(id).present() {
            Some(text) => {
                out.piece(text);
            }
            _ => self.spell(out, id),
        }
    }

    #[inline(never)]
    fn spell(&self, out: &mut Output, id: TypeId) {
        match &self.ctx.types[id] {
            Type::Void => out.str("void"),
            Type::Label => out.str("label"),
            Type::Metadata => out.str("metadata"),
            Type::Token => out.str("token"),
            Type::X86Amx => out.str("x86_amx"),
            Type::Int(bits) => out.char(b'i').number(*bits),
            Type::Float(kind) => out.str(kind.keyword()),
            Type::Ptr(0) => out.str("ptr"),
            Type::Ptr(space) => out.str("ptr addrspace(").number(*space).char(b')'),
            Type::TypedPtr { pointee, space } => {
                self.print(out, *pointee);
                out.str(" addrspace(").number(*space).str(")*")
            }
            Type::Array { element, len } => {
                self.print(out.char(b'[').number(*len).str(" x "), *element);
                out.char(b']')
            }
            Type::Vector { element, len, scalable } => {
                self.print(
                    out.str(if *scalable { "<vscale x " } else { "<" }).number(*len).str(" x "),
                    *element,
                );
                out.char(b'>')
            }
            Type::Struct(structure) => match (structure.name, self.names.numbers.get(&id)) {
                (None, _) => self.struct_body(out, structure),
                (_, Some(&number)) => out.char(b'%').number(number),
                (Some(name), _) if name.is_empty() => out.str("%?"),
                (Some(name), _) => out.char(b'%').name(&self.ctx.names[name]),
            },
            Type::Function(function) => self.function(out, function),
            Type::Target(target) => self.target(out, target),
        };
    }

    pub(super) fn struct_body<'o>(&self, out: &'o mut Output, structure: &StructType) -> &'o mut Output {
        let (open, close) = match (structure.packed, structure.fields.is_empty()) {
            _ if structure.opaque => return out.str("opaque"),
            (false, false) => ("{ ", " }"),
            (false, true) => ("{", "}"),
            (true, false) => ("<{ ", " }>"),
            (true, true) => ("<{", "}>"),
        };
        self.list(out.str(open), &structure.fields);
        out.str(close)
    }

    fn list(&self, out: &mut Output, types: &[TypeId]) {
        for (index, &ty) in types.iter().enumerate() {
            self.print(out.comma(index), ty);
        }
    }

    fn function<'o>(&self, out: &'o mut Output, function: &FunctionType) -> &'o mut Output {
        self.print(out, function.result);
        self.list(out.str(" ("), &function.params);
        if function.variadic {
            out.comma(function.params.len()).str("...");
        }
        out.char(b')')
    }

    fn target<'o>(&self, out: &'o mut Output, target: &TargetType) -> &'o mut Output {
        out.str("target(").quoted(&target.name);
        for &ty in &target.types {
            self.print(out.str(", "), ty);
        }
        for &int in &target.ints {
            out.str(", ").number(int);
        }
        out.char(b')')
    }
}

impl Printer<'_> {
    #[inline(always)]
    pub(super) fn ty(&mut self, ty: TypeId) {
        self.shared.types.printer(self.ctx).print(&mut self.out, ty);
    }
}
