//! Types.

use std::ops::Index;

use smallvec::SmallVec;

use super::interner::{Extent, Interner};
use crate::Memo;
use crate::data_layout::{Identity, StructLayout};
use crate::{FloatKind, Name};

handle! {
    /// An interned [`Type`]. Two types are the same exactly when their handles are.
    TypeId, "type"
}

/// A short list of types.
pub type TypeList = SmallVec<[TypeId; 4]>;

/// A type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Type {
    /// `void`
    Void,
    /// `label`
    Label,
    /// `metadata`
    Metadata,
    /// `token`
    Token,
    /// `x86_amx`
    X86Amx,
    /// An integer of so many bits.
    Int(u32),
    /// A floating-point number.
    Float(FloatKind),
    /// A pointer into an address space.
    Ptr(u32),
    /// `[len x element]`
    Array {
        /// The type of each element.
        element: TypeId,
        /// The number of elements.
        len: u64,
    },
    /// `<len x element>`
    Vector {
        /// The type of each element.
        element: TypeId,
        /// The number of elements, or their least number if the vector is scalable.
        len: u32,
        /// Whether the length is multiplied by `vscale`.
        scalable: bool,
    },
    /// A literal or identified structure.
    Struct(StructType),
    /// A function's signature.
    Function(FunctionType),
    /// `target("name", types..., ints...)`
    Target(Box<TargetType>),
    /// `pointee addrspace(space)*`. It exists only inside the writer for LLVM 14, where [`Type::Ptr`] is `i8*`.
    #[doc(hidden)]
    TypedPtr { pointee: TypeId, space: u32 },
}

/// A structure type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct StructType {
    /// `None` for a literal structure. An identified one may have the empty name.
    pub name: Option<Name>,
    /// The fields. An opaque structure has none.
    pub fields: TypeList,
    /// Whether the fields are laid out without padding.
    pub packed: bool,
    /// Whether this is an identified structure without a body.
    pub opaque: bool,
}

/// A function type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FunctionType {
    /// The result, which may be `void`.
    pub result: TypeId,
    /// The fixed parameters.
    pub params: TypeList,
    /// Whether more arguments may follow.
    pub variadic: bool,
}

/// A target extension type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TargetType {
    /// The name, such as `spirv.Image`.
    pub name: Box<[u8]>,
    /// The type parameters.
    pub types: Vec<TypeId>,
    /// The integer parameters.
    pub ints: Vec<u32>,
}

macro_rules! common_types {
    ($($number:literal $name:ident $text:literal $ty:expr,)*) => {
        impl TypeId {
            $(#[doc = concat!("`", $text, "`")] pub const $name: TypeId = TypeId($number);)*
        }

        fn common_types() -> impl Iterator<Item = Type> {
            [$($ty),*].into_iter()
        }
    };
}

common_types! {
    0 VOID "void" Type::Void,
    1 LABEL "label" Type::Label,
    2 METADATA "metadata" Type::Metadata,
    3 TOKEN "token" Type::Token,
    4 X86_AMX "x86_amx" Type::X86Amx,
    5 I1 "i1" Type::Int(1),
    6 I8 "i8" Type::Int(8),
    7 I16 "i16" Type::Int(16),
    8 I32 "i32" Type::Int(32),
    9 I64 "i64" Type::Int(64),
    10 I128 "i128" Type::Int(128),
    11 HALF "half" Type::Float(FloatKind::Half),
    12 BFLOAT "bfloat" Type::Float(FloatKind::BFloat),
    13 FLOAT "float" Type::Float(FloatKind::Float),
    14 DOUBLE "double" Type::Float(FloatKind::Double),
    15 PTR "ptr" Type::Ptr(0),
}

impl Type {
    /// The types that this one is made of: for a function, the result and then the parameters.
    pub fn children(&self) -> impl DoubleEndedIterator<Item = TypeId> + '_ {
        let (first, rest): (Option<TypeId>, &[TypeId]) = match self {
            Type::Array { element, .. } | Type::Vector { element, .. } => (Some(*element), &[]),
            Type::TypedPtr { pointee, .. } => (Some(*pointee), &[]),
            Type::Struct(structure) => (None, &structure.fields),
            Type::Function(function) => (Some(function.result), &function.params),
            Type::Target(target) => (None, &target.types),
            _ => (None, &[]),
        };
        first.into_iter().chain(rest.iter().copied())
    }

    /// Whether this is a structure with an identity of its own.
    pub fn is_identified(&self) -> bool {
        matches!(self, Type::Struct(StructType { name: Some(_), .. }))
    }
}

/// The types of a module. Index it with a [`TypeId`].
///
/// In a module that a reader returned, no type contains itself and nesting is within
/// [`limits`](crate::limits), so it is safe to recurse over types.
#[derive(Clone, Debug)]
pub struct Types {
    interner: Interner<TypeId, Type>,
    pub(super) extents: Vec<Extent>,
    lanes: Vec<Lanes>,
    pub(crate) known: Known,
}

/// What depends on all the parts of an aggregate, and so is not worked out for each use. It holds until a structure
/// gets its body.
#[derive(Clone, Debug, Default)]
pub(crate) struct Known {
    pub(crate) layouts: Memo<(TypeId, Identity), StructLayout>,
    pub(super) holds_unsized: Memo<TypeId, bool>,
    pub(super) holds_scalable: Memo<TypeId, bool>,
}

/// What the lanes of a vector are, or else the type itself. Vectors and scalars mix too irregularly to branch on.
#[derive(Clone, Copy, Debug)]
struct Lanes {
    scalar: TypeId,
    kind: LaneKind,
    /// The width of one.
    bits: u32,
    count: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum LaneKind {
    Int,
    Float,
    Ptr,
    Other,
}

impl Default for Types {
    fn default() -> Types {
        let mut types = Types {
            interner: Interner::default(),
            extents: Vec::new(),
            lanes: Vec::new(),
            known: Known::default(),
        };
        for ty in common_types() {
            types.intern(ty);
        }
        types
    }
}

impl Index<TypeId> for Types {
    type Output = Type;

    #[inline]
    fn index(&self, id: TypeId) -> &Type {
        &self.interner[id]
    }
}

/// Construction.
impl Types {
    /// Returns the one handle for `ty`, which is not an identified structure.
    pub fn intern(&mut self, ty: Type) -> TypeId {
        let id = self.interner.intern(ty);
        if id.0 as usize == self.extents.len() {
            self.extents.push(self.measure(id));
            self.lanes.push(self.find_lanes(id));
        }
        id
    }

    fn find_lanes(&self, id: TypeId) -> Lanes {
        let (scalar, count) = match self[id] {
            Type::Vector { element, len, .. } => (element, len),
            _ => (id, 1),
        };
        let (kind, bits) = match self[scalar] {
            Type::Int(bits) => (LaneKind::Int, bits),
            Type::Float(kind) => (LaneKind::Float, kind.bits()),
            Type::Ptr(_) => (LaneKind::Ptr, 0),
            Type::X86Amx => (LaneKind::Other, 8192),
            _ => (LaneKind::Other, 0),
        };
        Lanes { scalar, kind, bits, count }
    }

    /// The handle for `ty`, if it has one yet.
    pub fn find(&self, ty: &Type) -> Option<TypeId> {
        self.interner.find(ty)
    }

    /// `iN`
    pub fn int(&mut self, bits: u32) -> TypeId {
        match bits {
            1 => TypeId::I1,
            8 => TypeId::I8,
            16 => TypeId::I16,
            32 => TypeId::I32,
            64 => TypeId::I64,
            _ => self.intern(Type::Int(bits)),
        }
    }

    /// `ptr addrspace(N)`
    #[inline]
    pub fn ptr(&mut self, address_space: u32) -> TypeId {
        if address_space == 0 { TypeId::PTR } else { self.intern(Type::Ptr(address_space)) }
    }

    /// `[len x element]`
    pub fn array(&mut self, element: TypeId, len: u64) -> TypeId {
        self.intern(Type::Array { element, len })
    }

    /// `<len x element>`
    pub fn vector(&mut self, element: TypeId, len: u32) -> TypeId {
        self.intern(Type::Vector { element, len, scalable: false })
    }

    /// A literal structure.
    pub fn structure(&mut self, fields: &[TypeId], packed: bool) -> TypeId {
        self.intern(Type::literal_struct(fields, packed))
    }

    /// A function type.
    pub fn function(&mut self, result: TypeId, params: &[TypeId], variadic: bool) -> TypeId {
        self.intern(Type::Function(FunctionType { result, params: params.into(), variadic }))
    }

    /// `scalar`, or a vector of it if `shape` is a vector.
    #[inline]
    pub fn shaped_like(&mut self, shape: TypeId, scalar: TypeId) -> TypeId {
        match self[shape] {
            Type::Vector { len, scalable, .. } => {
                self.intern(Type::Vector { element: scalar, len, scalable })
            }
            _ => scalar,
        }
    }

    /// A new identified structure, opaque until [`Types::set_fields`]. The caller keeps names unique.
    pub fn new_struct(&mut self, name: Name) -> TypeId {
        let structure = StructType { name: Some(name), fields: TypeList::new(), packed: false, opaque: true };
        self.extents.push(Extent::default());
        let id = self.interner.values.push(Type::Struct(structure));
        self.lanes.push(self.find_lanes(id));
        id
    }

    /// Gives an identified structure its body, which must not contain the structure itself.
    pub fn set_fields(&mut self, id: TypeId, fields: &[TypeId], packed: bool) {
        if let Type::Struct(structure @ StructType { name: Some(_), .. }) = &mut self.interner.values[id] {
            *structure = StructType { name: structure.name, fields: fields.into(), packed, opaque: false };
            self.known = Known::default();
        }
    }

    pub(crate) fn set_name(&mut self, id: TypeId, name: Name) {
        if let Type::Struct(StructType { name: Some(old), .. }) = &mut self.interner.values[id] {
            *old = name;
        }
    }
}

impl Type {
    pub(crate) fn literal_struct(fields: &[TypeId], packed: bool) -> Type {
        Type::Struct(StructType { name: None, fields: fields.into(), packed, opaque: false })
    }
}

/// Queries.
impl Types {
    /// Every type that was ever interned, whether or not it is still used.
    pub fn ids(&self) -> impl ExactSizeIterator<Item = TypeId> + DoubleEndedIterator + use<> {
        (0..self.extents.len() as u32).map(TypeId)
    }

    /// The element of a vector, or else `ty` itself.
    #[inline]
    pub fn scalar(&self, ty: TypeId) -> TypeId {
        self.lanes[ty.0 as usize].scalar
    }

    /// The length of a vector, and whether it is scalable.
    #[inline]
    pub fn vector_shape(&self, ty: TypeId) -> Option<(u32, bool)> {
        match self[ty] {
            Type::Vector { len, scalable, .. } => Some((len, scalable)),
            _ => None,
        }
    }

    /// The width of an integer type.
    #[inline]
    pub fn int_bits(&self, ty: TypeId) -> Option<u32> {
        match self[ty] {
            Type::Int(bits) => Some(bits),
            _ => None,
        }
    }

    /// The format of a floating-point type.
    #[inline]
    pub fn float_kind(&self, ty: TypeId) -> Option<FloatKind> {
        match self[ty] {
            Type::Float(kind) => Some(kind),
            _ => None,
        }
    }

    /// The address space of a pointer type.
    #[inline]
    pub fn address_space(&self, ty: TypeId) -> Option<u32> {
        match self[ty] {
            Type::Ptr(space) | Type::TypedPtr { space, .. } => Some(space),
            _ => None,
        }
    }

    /// `ty` as a function type.
    #[inline]
    pub fn as_function(&self, ty: TypeId) -> Option<&FunctionType> {
        match &self[ty] {
            Type::Function(function) => Some(function),
            _ => None,
        }
    }

    /// `ty` as a structure.
    #[inline]
    pub fn as_struct(&self, ty: TypeId) -> Option<&StructType> {
        match &self[ty] {
            Type::Struct(structure) => Some(structure),
            _ => None,
        }
    }

    /// Whether `ty` is an integer or a vector of them.
    #[inline]
    pub fn is_int_like(&self, ty: TypeId) -> bool {
        self.lanes[ty.0 as usize].kind == LaneKind::Int
    }

    /// Whether `ty` is a floating-point type or a vector of them.
    #[inline]
    pub fn is_float_like(&self, ty: TypeId) -> bool {
        self.lanes[ty.0 as usize].kind == LaneKind::Float
    }

    /// Whether `ty` is a pointer or a vector of them.
    #[inline]
    pub fn is_ptr_like(&self, ty: TypeId) -> bool {
        self.lanes[ty.0 as usize].kind == LaneKind::Ptr
    }

    /// Whether `ty` is an array or a structure.
    #[inline]
    pub fn is_aggregate(&self, ty: TypeId) -> bool {
        matches!(self[ty], Type::Array { .. } | Type::Struct(_))
    }

    /// Whether a value can have this type: anything but `void`, a function or an opaque structure.
    #[inline]
    pub fn is_first_class(&self, ty: TypeId) -> bool {
        !matches!(self[ty], Type::Void | Type::Function(_) | Type::Struct(StructType { opaque: true, .. }))
    }

    /// The number of elements of an array, a structure or a fixed vector.
    #[inline]
    pub fn element_count(&self, ty: TypeId) -> Option<u64> {
        match &self[ty] {
            Type::Array { len, .. } => Some(*len),
            Type::Vector { len, scalable: false, .. } => Some(u64::from(*len)),
            Type::Struct(structure) => Some(structure.fields.len() as u64),
            _ => None,
        }
    }

    /// The type of field `index` of a structure, or of any element of an array or vector.
    #[inline]
    pub fn element(&self, ty: TypeId, index: u64) -> Option<TypeId> {
        match &self[ty] {
            Type::Array { element, .. } | Type::Vector { element, .. } => Some(*element),
            Type::Struct(structure) => structure.fields.get(usize::try_from(index).ok()?).copied(),
            _ => None,
        }
    }

    /// The bits in an integer, a float, `x86_amx` or a vector of those (per `vscale`); otherwise 0.
    #[inline]
    pub fn primitive_bits(&self, ty: TypeId) -> u64 {
        let Lanes { bits, count, .. } = self.lanes[ty.0 as usize];
        u64::from(bits) * u64::from(count)
    }

    /// Whether `test` holds for `ty` or for anything that it holds by value.
    pub fn contains(&self, ty: TypeId, test: impl Fn(&Type) -> bool) -> bool {
        if !self.is_aggregate(ty) {
            return test(&self[ty]) || test(&self[self.scalar(ty)]);
        }
        let mut seen = hashbrown::HashSet::new();
        let mut stack = TypeList::from_slice(&[ty]);
        while let Some(ty) = stack.pop() {
            if test(&self[ty]) {
                return true;
            }
            let is_new = match self[ty] {
                Type::Struct(_) => seen.insert(ty),
                Type::Array { .. } | Type::Vector { .. } => true,
                _ => false,
            };
            if is_new {
                stack.extend(self[ty].children());
            }
        }
        false
    }
}
