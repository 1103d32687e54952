//! The suffixes that name an intrinsic's overloads, such as `.p0.i64`.

use crate::{Context, FloatKind, Type, TypeId};

/// The name of one instance of an intrinsic.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MangledName {
    /// The intrinsic's name, and a suffix for each overload.
    pub bytes: Vec<u8>,
    /// Whether an overload holds an identified structure without a name. Such instances would share a
    /// name, so LLVM adds `.0`, `.1` and so on, one number for each function type in the module.
    pub needs_number: bool,
    /// Whether `ptr` is `i8*`, as it is for LLVM 14.
    has_pointees: bool,
}

impl MangledName {
    pub(super) fn new(ctx: &Context, base: &str, overloads: &[TypeId], has_pointees: bool) -> Self {
        let mut name = Self { bytes: base.into(), needs_number: false, has_pointees };
        for &ty in overloads {
            name.push(".");
            name.push_type(ctx, ty);
        }
        name
    }

    fn push(&mut self, text: impl AsRef<[u8]>) {
        self.bytes.extend_from_slice(text.as_ref());
    }

    /// Types with any number of parts end in their first letter again, so that nesting is unambiguous.
    fn push_type(&mut self, ctx: &Context, id: TypeId) {
        let ty = &ctx.types[id];
        match ty {
            Type::Void => self.push("isVoid"),
            Type::Label => self.push("label"),
            Type::Metadata => self.push("Metadata"),
            Type::Token => self.push("token"),
            Type::X86Amx => self.push("x86amx"),
            Type::Int(bits) => self.push(format!("i{bits}")),
            Type::Float(FloatKind::BFloat) => self.push("bf16"),
            Type::Float(FloatKind::PpcFp128) => self.push("ppcf128"),
            Type::Float(kind) => self.push(format!("f{}", kind.bits())),
            Type::Ptr(space) if self.has_pointees => self.push(format!("p{space}i8")),
            Type::Ptr(space) => self.push(format!("p{space}")),
            Type::TypedPtr { space, .. } => self.push_parts(ctx, &format!("p{space}"), ty, ""),
            Type::Array { len, .. } => self.push_parts(ctx, &format!("a{len}"), ty, ""),
            Type::Vector { len, scalable: false, .. } => self.push_parts(ctx, &format!("v{len}"), ty, ""),
            Type::Vector { len, scalable: true, .. } => self.push_parts(ctx, &format!("nxv{len}"), ty, ""),
            Type::Function(function) => {
                self.push_parts(ctx, "f_", ty, if function.variadic { "varargf" } else { "f" })
            }
            Type::Struct(structure) => match structure.name {
                Some(name) => {
                    self.needs_number |= name.is_empty();
                    self.push([b"s_", &ctx.names[name], b"s"].concat());
                }
                None => self.push_parts(ctx, "sl_", ty, "s"),
            },
            Type::Target(target) => {
                self.push([b"t", &*target.name].concat());
                for &part in &target.types {
                    self.push("_");
                    self.push_type(ctx, part);
                }
                target.ints.iter().for_each(|int| self.push(format!("_{int}")));
                self.push("t");
            }
        }
    }

    fn push_parts(&mut self, ctx: &Context, before: &str, ty: &Type, after: &str) {
        self.push(before);
        ty.children().for_each(|part| self.push_type(ctx, part));
        self.push(after);
    }
}
