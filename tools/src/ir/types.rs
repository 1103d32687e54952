//! Types as values of their own, and their way into and out of a module.

use std::fmt;
use std::sync::Arc;

use bcforge_ir::limits::{MAX_ADDRESS_SPACE, MAX_INTEGER_BITS, MAX_NESTING, MAX_PARTS};
use bcforge_ir::text::type_to_string;
use bcforge_ir::{Context, FunctionType, Type as Raw, TypeId};

use super::{FloatKind, Stamp};
use crate::Module;

/// A type. It displays as in IR text, and cloning it is cheap.
///
/// A type belongs to no module, unless it has a named structure or a target type in it. One that LLVM does not
/// allow, such as `i0` or a vector of arrays, is refused where it is used.
///
/// ```
/// use bcforge::ir::Type;
///
/// let ty = Type::function(Type::VOID, [Type::pointer(1), Type::vector(Type::F32, 4)]);
/// assert_eq!(ty.to_string(), "void (ptr addrspace(1), <4 x float>)");
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Type(Shape);

#[derive(Clone, PartialEq, Eq, Hash)]
enum Shape {
    Void,
    Int(u32),
    Float(FloatKind),
    Pointer(u32),
    Array {
        element: Arc<Type>,
        len: u64,
    },
    Vector {
        element: Arc<Type>,
        len: u32,
        scalable: bool,
    },
    Struct {
        fields: Arc<[Type]>,
        packed: bool,
    },
    Function {
        result: Arc<Type>,
        params: Arc<[Type]>,
        variadic: bool,
    },
    /// Any other type, which only its own module knows.
    Bound {
        stamp: Stamp,
        id: TypeId,
        text: Arc<str>,
    },
}

/// Making one.
impl Type {
    /// `void`
    pub const VOID: Type = Type(Shape::Void);
    /// `i1`
    pub const I1: Type = Type::int(1);
    /// `i8`
    pub const I8: Type = Type::int(8);
    /// `i16`
    pub const I16: Type = Type::int(16);
    /// `i32`
    pub const I32: Type = Type::int(32);
    /// `i64`
    pub const I64: Type = Type::int(64);
    /// `half`
    pub const F16: Type = Type::float(FloatKind::Half);
    /// `bfloat`
    pub const BF16: Type = Type::float(FloatKind::BFloat);
    /// `float`
    pub const F32: Type = Type::float(FloatKind::Float);
    /// `double`
    pub const F64: Type = Type::float(FloatKind::Double);

    /// `iN`
    pub const fn int(bits: u32) -> Type {
        Type(Shape::Int(bits))
    }

    /// A floating-point type.
    pub const fn float(kind: FloatKind) -> Type {
        Type(Shape::Float(kind))
    }

    /// `ptr addrspace(N)`. On AMD GPUs, 1 is global memory, 3 local, 4 constant and 5 private.
    pub const fn pointer(address_space: u32) -> Type {
        Type(Shape::Pointer(address_space))
    }

    /// `[len x element]`
    pub fn array(element: Type, len: u64) -> Type {
        Type(Shape::Array { element: element.into(), len })
    }

    /// `<len x element>`
    pub fn vector(element: Type, len: u32) -> Type {
        Type(Shape::Vector { element: element.into(), len, scalable: false })
    }

    /// `{ fields }`
    pub fn structure(fields: impl IntoIterator<Item = Type>) -> Type {
        Type(Shape::Struct { fields: fields.into_iter().collect(), packed: false })
    }

    /// `result (parameters)`
    pub fn function(result: Type, parameters: impl IntoIterator<Item = Type>) -> Type {
        Type(Shape::Function {
            result: result.into(),
            params: parameters.into_iter().collect(),
            variadic: false,
        })
    }

    /// `result (parameters, ...)`
    pub fn variadic_function(result: Type, parameters: impl IntoIterator<Item = Type>) -> Type {
        Type(Shape::Function {
            result: result.into(),
            params: parameters.into_iter().collect(),
            variadic: true,
        })
    }
}

/// Taking one apart. For a structure, see [`Module::fields`].
impl Type {
    /// The width of an integer type.
    pub fn int_bits(&self) -> Option<u32> {
        if let Shape::Int(bits) = self.0 { Some(bits) } else { None }
    }

    /// The format of a floating-point type.
    pub fn float_kind(&self) -> Option<FloatKind> {
        if let Shape::Float(kind) = self.0 { Some(kind) } else { None }
    }

    /// The address space of a pointer type.
    pub fn address_space(&self) -> Option<u32> {
        if let Shape::Pointer(space) = self.0 { Some(space) } else { None }
    }

    /// The element and the length of an array.
    pub fn as_array(&self) -> Option<(&Type, u64)> {
        if let Shape::Array { element, len } = &self.0 { Some((element, *len)) } else { None }
    }

    /// The element and the length of a vector that is not scalable.
    pub fn as_vector(&self) -> Option<(&Type, u32)> {
        if let Shape::Vector { element, len, scalable: false } = &self.0 {
            Some((element, *len))
        } else {
            None
        }
    }

    /// The result of a function type.
    pub fn result(&self) -> Option<&Type> {
        if let Shape::Function { result, .. } = &self.0 { Some(result) } else { None }
    }

    /// The fixed parameters of a function type.
    pub fn parameters(&self) -> Option<&[Type]> {
        if let Shape::Function { params, .. } = &self.0 { Some(params) } else { None }
    }

    /// Whether it is a function type that ends in `...`.
    pub fn is_variadic(&self) -> bool {
        matches!(self.0, Shape::Function { variadic: true, .. })
    }
}

impl Type {
    pub(super) fn of(module: &Module, id: TypeId) -> Type {
        Type::export(&module.model.ctx, module.ledger.stamp, id)
    }

    /// The readers and [`Type::import`] bound the depth of a module's types.
    pub(super) fn export(ctx: &Context, stamp: Stamp, id: TypeId) -> Type {
        let one = |id: TypeId| Arc::new(Type::export(ctx, stamp, id));
        let all = |ids: &[TypeId]| ids.iter().map(|&id| Type::export(ctx, stamp, id)).collect();
        Type(match &ctx.types[id] {
            Raw::Void => Shape::Void,
            &Raw::Int(bits) => Shape::Int(bits),
            &Raw::Float(kind) => Shape::Float(FloatKind::of(kind)),
            &Raw::Ptr(space) => Shape::Pointer(space),
            &Raw::Array { element, len } => Shape::Array { element: one(element), len },
            &Raw::Vector { element, len, scalable } => Shape::Vector { element: one(element), len, scalable },
            Raw::Struct(it) if it.name.is_none() => {
                Shape::Struct { fields: all(&it.fields), packed: it.packed }
            }
            Raw::Function(it) => {
                Shape::Function { result: one(it.result), params: all(&it.params), variadic: it.variadic }
            }
            _ => Shape::Bound { stamp, id, text: type_to_string(ctx, id).into() },
        })
    }

    pub(crate) fn fields_in(&self, module: &Module) -> Option<Vec<Type>> {
        match self.0 {
            Shape::Struct { ref fields, .. } => Some(fields.to_vec()),
            Shape::Bound { stamp, id, .. } if stamp == module.ledger.stamp => {
                let structure = module.model.ctx.types.as_struct(id).filter(|it| !it.opaque)?;
                Some(structure.fields.iter().map(|&field| Type::of(module, field)).collect())
            }
            _ => None,
        }
    }

    /// Interns the type in the module that has this context and stamp, or says why it cannot be.
    pub(crate) fn import(&self, ctx: &mut Context, stamp: Stamp) -> Result<TypeId, String> {
        Importer { ctx, stamp, parts_left: MAX_PARTS }.import(self, 0)
    }
}

struct Importer<'a> {
    ctx: &'a mut Context,
    stamp: Stamp,
    parts_left: u32,
}

impl Importer<'_> {
    fn import(&mut self, ty: &Type, depth: u32) -> Result<TypeId, String> {
        if depth >= MAX_NESTING || self.parts_left == 0 {
            return Err(format!("a type is limited to {MAX_NESTING} levels and {MAX_PARTS} parts"));
        }
        self.parts_left -= 1;
        let raw = match ty.0 {
            Shape::Void => Raw::Void,
            Shape::Int(bits @ 1..=MAX_INTEGER_BITS) => Raw::Int(bits),
            Shape::Float(kind) => Raw::Float(kind.raw()),
            Shape::Pointer(space @ ..=MAX_ADDRESS_SPACE) => Raw::Ptr(space),
            Shape::Int(_) | Shape::Pointer(_) => return Err(format!("there is no type `{ty}`")),
            Shape::Array { ref element, len } => {
                Raw::Array { element: self.import(element, depth + 1)?, len }
            }
            Shape::Vector { ref element, len, scalable } => {
                Raw::Vector { element: self.import(element, depth + 1)?, len, scalable }
            }
            Shape::Struct { ref fields, packed } => {
                let fields = self.import_all(fields, depth)?;
                let id = self.ctx.types.structure(&fields, packed);
                self.ctx.types[id].clone()
            }
            Shape::Function { ref result, ref params, variadic } => {
                let (result, params) = (self.import(result, depth + 1)?, self.import_all(params, depth)?);
                Raw::Function(FunctionType { result, params: params.into(), variadic })
            }
            Shape::Bound { stamp, id, .. } if stamp == self.stamp => return Ok(id),
            Shape::Bound { .. } => return Err(format!("the type `{ty}` belongs to another module")),
        };
        self.ctx.types.check_parts(&raw).map_err(|cause| format!("there is no type `{ty}`: {cause}"))?;
        Ok(self.ctx.types.intern(raw))
    }

    fn import_all(&mut self, parts: &[Type], depth: u32) -> Result<Vec<TypeId>, String> {
        parts.iter().map(|part| self.import(part, depth + 1)).collect()
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |types: &[Type], last: Option<&str>| {
            types.iter().map(Type::to_string).chain(last.map(str::to_owned)).collect::<Vec<_>>().join(", ")
        };
        match &self.0 {
            Shape::Void => f.write_str("void"),
            Shape::Int(bits) => write!(f, "i{bits}"),
            Shape::Float(kind) => kind.fmt(f),
            Shape::Pointer(0) => f.write_str("ptr"),
            Shape::Pointer(space) => write!(f, "ptr addrspace({space})"),
            Shape::Array { element, len } => write!(f, "[{len} x {element}]"),
            Shape::Vector { element, len, scalable: false } => write!(f, "<{len} x {element}>"),
            Shape::Vector { element, len, scalable: true } => write!(f, "<vscale x {len} x {element}>"),
            Shape::Struct { fields, packed } => {
                let braced =
                    if fields.is_empty() { "{}".to_owned() } else { format!("{{ {} }}", list(fields, None)) };
                if *packed { write!(f, "<{braced}>") } else { f.write_str(&braced) }
            }
            Shape::Function { result, params, variadic } => {
                write!(f, "{result} ({})", list(params, variadic.then_some("...")))
            }
            Shape::Bound { text, .. } => f.write_str(text),
        }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Type({self})")
    }
}
