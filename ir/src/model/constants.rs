//! Constants, and the constructors that keep them canonical.

use std::ops::Index;

use smallvec::SmallVec;

use cranelift_entity::packed_option::PackedOption;

use super::interner::{Extent, Interner};
use crate::limits::Budget;
use crate::{BinaryOp, BlockId, CastOp, Context, Flags, GlobalId, Type, TypeId};

handle! {
    /// An interned [`Constant`] with its type. Two constants are the same exactly when their handles are.
    ConstId, "const"
}

/// A constant. The constructors on [`Context`] give each value one form, the one that LLVM gives it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Constant {
    /// An integer of at most 64 bits, zero-extended.
    Int(u64),
    /// A wider integer: its words from the lowest, zero-extended, without the high words that are zero.
    WideInt(Box<[u64]>),
    /// The bits of a floating-point number: the low word, then the high one.
    Float([u64; 2]),
    /// `null`, `none` or `zeroinitializer`. Never an integer or a float.
    Null,
    /// `undef`
    Undef,
    /// `poison`
    Poison,
    /// An array or fixed vector of `i8`, `i16`, `i32`, `i64` or floats up to `double`: its elements,
    /// little-endian. They are not all zero.
    Data(Box<[u8]>),
    /// Any other array, fixed vector or structure.
    Aggregate(Box<[ConstId]>),
    /// A scalable vector with one integer or float in every lane.
    Splat(ConstId),
    /// The address of a global.
    Global(GlobalId),
    /// A conversion to the constant's type.
    Cast(CastOp, ConstId),
    /// `add`, `sub` or `xor`.
    Binary(BinaryOp, Flags, [ConstId; 2]),
    /// `getelementptr`
    Gep(Box<ConstGep>),
    /// `extractelement`: the vector and the index.
    ExtractElement([ConstId; 2]),
    /// `insertelement`: the vector, the element and the index.
    InsertElement([ConstId; 3]),
    /// `shufflevector`: the two vectors and the mask.
    ShuffleVector([ConstId; 3]),
    /// `blockaddress`
    BlockAddress(GlobalId, BlockId),
    /// `dso_local_equivalent` of a [`Constant::Global`].
    DsoLocalEquivalent(ConstId),
    /// `no_cfi` of a [`Constant::Global`].
    NoCfi(ConstId),
    /// `ptrauth`: the pointer, the key, the discriminator, the address discriminator and the
    /// deactivation symbol.
    PtrAuth([ConstId; 5]),
    /// Inline assembly, as the callee of a call.
    InlineAsm(Box<InlineAsm>),
}

/// A constant `getelementptr`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ConstGep {
    /// The type that the indices walk.
    pub source: TypeId,
    /// `inbounds`, `nusw` and `nuw`.
    pub flags: Flags,
    /// The bounds of `inrange`, as integer constants.
    pub in_range: Option<[ConstId; 2]>,
    /// The pointer, then the indices.
    pub operands: SmallVec<[ConstId; 4]>,
}

/// A piece of inline assembly.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct InlineAsm {
    /// Its function type.
    pub ty: TypeId,
    /// The template.
    pub text: Box<[u8]>,
    /// The constraints.
    pub constraints: Box<[u8]>,
    /// `sideeffect`
    pub side_effect: bool,
    /// `alignstack`
    pub align_stack: bool,
    /// `inteldialect`
    pub intel_dialect: bool,
    /// `unwind`
    pub unwind: bool,
}

impl Constant {
    /// The constants that this one is made of. A global's initialiser is not part of its address.
    #[inline]
    pub fn operands(&self) -> &[ConstId] {
        match self {
            Constant::Aggregate(all) => all,
            Constant::Gep(gep) => &gep.operands,
            Constant::Binary(_, _, all) | Constant::ExtractElement(all) => all,
            Constant::InsertElement(all) | Constant::ShuffleVector(all) => all,
            Constant::PtrAuth(all) => all,
            Constant::Splat(one)
            | Constant::Cast(_, one)
            | Constant::DsoLocalEquivalent(one)
            | Constant::NoCfi(one) => std::slice::from_ref(one),
            _ => &[],
        }
    }

    pub(crate) fn operands_mut(&mut self) -> &mut [ConstId] {
        match self {
            Constant::Aggregate(all) => all,
            Constant::Gep(gep) => &mut gep.operands,
            Constant::Binary(_, _, all) | Constant::ExtractElement(all) => all,
            Constant::InsertElement(all) | Constant::ShuffleVector(all) => all,
            Constant::PtrAuth(all) => all,
            Constant::Splat(one)
            | Constant::Cast(_, one)
            | Constant::DsoLocalEquivalent(one)
            | Constant::NoCfi(one) => std::slice::from_mut(one),
            _ => &mut [],
        }
    }
}

/// The constants of a module. Index it with a [`ConstId`].
///
/// Operands are interned before their users, so they have lower handles. In a module that a reader
/// returned, nesting is within [`limits`](crate::limits).
#[derive(Clone, Debug, Default)]
pub struct Constants {
    interner: Interner<ConstId, (TypeId, Constant)>,
    extents: Vec<Extent>,
    /// The integers below [`SMALL_INTS`] of the types up to `i64`, which are found without hashing.
    small_ints: Vec<PackedOption<ConstId>>,
}

const SMALL_INTS: u64 = 64;

impl Index<ConstId> for Constants {
    type Output = Constant;

    #[inline]
    fn index(&self, id: ConstId) -> &Constant {
        &self.interner[id].1
    }
}

impl Constants {
    /// Interns `constant` as it is. Prefer the constructors on [`Context`] where there is one.
    pub fn intern(&mut self, ty: TypeId, constant: Constant) -> ConstId {
        let id = self.interner.intern((ty, constant));
        if id.0 as usize == self.extents.len() {
            let extent =
                Extent::of(self[id].operands().iter().map(|operand| self.extents[operand.0 as usize]));
            self.extents.push(extent);
        }
        id
    }

    #[inline]
    fn int(&mut self, ty: TypeId, value: u64) -> ConstId {
        if value >= SMALL_INTS || !(TypeId::I1..=TypeId::I64).contains(&ty) {
            return self.intern(ty, Constant::Int(value));
        }
        let slot = (u64::from(ty.0 - TypeId::I1.0) * SMALL_INTS + value) as usize;
        self.small_ints.get(slot).and_then(|known| known.expand()).unwrap_or_else(|| {
            let id = self.intern(ty, Constant::Int(value));
            self.small_ints.resize(self.small_ints.len().max(slot + 1), None.into());
            self.small_ints[slot] = id.into();
            id
        })
    }

    pub(crate) fn find(&self, ty: TypeId, constant: Constant) -> Option<ConstId> {
        self.interner.find(&(ty, constant))
    }

    pub(crate) fn check_extent(&self, id: ConstId, budget: &Budget) -> Result<(), String> {
        self.extents[id.0 as usize].check("constant", budget)
    }

    /// Every constant that was ever interned, whether or not it is still used.
    pub fn ids(&self) -> impl ExactSizeIterator<Item = ConstId> + use<> {
        self.interner.values.keys()
    }

    /// The type of a constant.
    #[inline]
    pub fn ty(&self, id: ConstId) -> TypeId {
        self.interner[id].0
    }

    /// The zero-extended value of an integer, if it fits.
    #[inline]
    pub fn as_u64(&self, id: ConstId) -> Option<u64> {
        match self.words(id)? {
            [] => Some(0),
            [word] => Some(*word),
            _ => None,
        }
    }

    /// The words of an integer, from the lowest. Words past the end are zero.
    #[inline]
    pub fn words(&self, id: ConstId) -> Option<&[u64]> {
        match &self[id] {
            Constant::Int(word) => Some(std::slice::from_ref(word)),
            Constant::WideInt(words) => Some(words),
            _ => None,
        }
    }

    /// The global whose address this is.
    #[inline]
    pub fn as_global(&self, id: ConstId) -> Option<GlobalId> {
        match self[id] {
            Constant::Global(global) => Some(global),
            _ => None,
        }
    }

    /// Whether all bits are zero.
    pub fn is_zero(&self, id: ConstId) -> bool {
        matches!(self[id], Constant::Null | Constant::Float([0, 0])) || self.as_u64(id) == Some(0)
    }

    /// Whether this is `undef` or `poison`.
    pub fn is_undefined(&self, id: ConstId) -> bool {
        matches!(self[id], Constant::Undef | Constant::Poison)
    }
}

/// Sign-extends the low `bits` of `value`, for 1 to 64 bits.
pub(crate) fn sign_extend(value: u64, bits: u32) -> i64 {
    (value << (64 - bits)) as i64 >> (64 - bits)
}

impl Context {
    /// The integer `value` of the integer type `ty`, truncated or zero-extended.
    #[inline]
    pub fn int(&mut self, ty: TypeId, value: u64) -> ConstId {
        match self.types.int_bits(ty) {
            Some(bits @ ..=64) => self.constants.int(ty, value & u64::MAX >> (64 - bits)),
            _ => self.int_from_words(ty, &[value]),
        }
    }

    /// The integer `value` of the integer type `ty`, truncated or sign-extended.
    pub fn signed_int(&mut self, ty: TypeId, value: i64) -> ConstId {
        match self.types.int_bits(ty) {
            Some(bits @ 65..) if value < 0 => {
                let mut words = vec![u64::MAX; bits.div_ceil(64) as usize];
                words[0] = value as u64;
                self.int_from_words(ty, &words)
            }
            _ => self.int(ty, value as u64),
        }
    }

    /// The integer of type `ty` with these words from the lowest, truncated or zero-extended.
    pub fn int_from_words(&mut self, ty: TypeId, words: &[u64]) -> ConstId {
        let bits = self.types.int_bits(ty).expect("an integer constant has an integer type");
        if bits <= 64 {
            return self.int(ty, words.first().copied().unwrap_or(0));
        }
        let count = bits.div_ceil(64) as usize;
        let mut words = words[..words.len().min(count)].to_vec();
        if let Some(top) = words.get_mut(count - 1) {
            *top &= u64::MAX >> (count as u32 * 64 - bits);
        }
        while words.last() == Some(&0) {
            words.pop();
        }
        self.constants.intern(ty, Constant::WideInt(words.into()))
    }

    /// The sign-extended value of an integer of at most 64 bits.
    pub fn as_i64(&self, id: ConstId) -> Option<i64> {
        match self.constants[id] {
            Constant::Int(value) => Some(sign_extend(value, self.types.int_bits(self.constants.ty(id))?)),
            _ => None,
        }
    }

    /// The number of the floating-point type `ty` that has these bits.
    pub fn float(&mut self, ty: TypeId, bits: u128) -> ConstId {
        let bits = bits & u128::MAX >> (128 - self.types.primitive_bits(ty).clamp(1, 128));
        self.constants.intern(ty, Constant::Float([bits as u64, (bits >> 64) as u64]))
    }

    /// The value of `ty` whose bits are all zero.
    pub fn zero(&mut self, ty: TypeId) -> ConstId {
        match self.types[ty] {
            Type::Int(_) => self.int(ty, 0),
            Type::Float(_) => self.float(ty, 0),
            _ => self.constants.intern(ty, Constant::Null),
        }
    }

    /// `undef`
    pub fn undef(&mut self, ty: TypeId) -> ConstId {
        self.constants.intern(ty, Constant::Undef)
    }

    /// `poison`
    pub fn poison(&mut self, ty: TypeId) -> ConstId {
        self.constants.intern(ty, Constant::Poison)
    }

    /// The bytes that one element takes in a [`Constant::Data`] of type `ty`, if there can be one.
    pub fn data_element_bytes(&self, ty: TypeId) -> Option<usize> {
        match self.types[ty] {
            Type::Array { element, .. } | Type::Vector { element, scalable: false, .. } => match element {
                TypeId::I8 => Some(1),
                TypeId::I16 | TypeId::HALF | TypeId::BFLOAT => Some(2),
                TypeId::I32 | TypeId::FLOAT => Some(4),
                TypeId::I64 | TypeId::DOUBLE => Some(8),
                _ => None,
            },
            _ => None,
        }
    }

    /// An array or vector from its elements' bytes. See [`Constant::Data`].
    pub fn data(&mut self, ty: TypeId, bytes: Vec<u8>) -> ConstId {
        let all_zero = bytes.iter().all(|&byte| byte == 0);
        self.constants.intern(ty, if all_zero { Constant::Null } else { Constant::Data(bytes.into()) })
    }

    /// An array, fixed vector or structure from elements of the right number and types.
    pub fn aggregate(&mut self, ty: TypeId, elements: &[ConstId]) -> ConstId {
        let constants = &self.constants;
        if elements.iter().all(|&element| constants.is_zero(element)) {
            return self.zero(ty);
        }
        for uniform in [Constant::Poison, Constant::Undef] {
            if elements.iter().all(|&element| constants[element] == uniform) {
                return self.constants.intern(ty, uniform);
            }
        }
        match self.packed_elements(ty, elements) {
            Some(bytes) => self.data(ty, bytes),
            None => self.constants.intern(ty, Constant::Aggregate(elements.into())),
        }
    }

    fn packed_elements(&self, ty: TypeId, elements: &[ConstId]) -> Option<Vec<u8>> {
        let size = self.data_element_bytes(ty)?;
        let mut bytes = Vec::with_capacity(size * elements.len());
        for &element in elements {
            let (Constant::Int(bits) | Constant::Float([bits, _])) = self.constants[element] else {
                return None;
            };
            bytes.extend_from_slice(&bits.to_le_bytes()[..size]);
        }
        Some(bytes)
    }

    /// `element` in every lane of the vector type `ty`; or `element` itself if `ty` is no vector.
    pub fn splat(&mut self, ty: TypeId, element: ConstId) -> ConstId {
        match (self.types.vector_shape(ty), &self.constants[element]) {
            (None, _) => element,
            (_, Constant::Poison) => self.poison(ty),
            (_, Constant::Undef) => self.undef(ty),
            _ if self.constants.is_zero(element) => self.zero(ty),
            (Some((len, false)), _) => self.aggregate(ty, &vec![element; len as usize]),
            (_, Constant::Int(_) | Constant::WideInt(_) | Constant::Float(_)) => {
                self.constants.intern(ty, Constant::Splat(element))
            }
            _ => self.broadcast(ty, element),
        }
    }

    /// Element `index` of an array, vector or structure, unless that is an expression.
    pub fn element(&mut self, id: ConstId, index: u64) -> Option<ConstId> {
        let whole = self.constants.ty(id);
        let ty = self.types.element(whole, index)?;
        if self.types.element_count(whole).is_some_and(|count| index >= count) {
            return None;
        }
        Some(match &self.constants[id] {
            Constant::Null => self.zero(ty),
            Constant::Undef => self.undef(ty),
            Constant::Poison => self.poison(ty),
            Constant::Splat(element) => *element,
            Constant::Aggregate(elements) => elements[index as usize],
            Constant::Data(_) => {
                let bits = self.element_bits(id, index)?;
                if self.types.is_int_like(ty) { self.int(ty, bits) } else { self.float(ty, bits.into()) }
            }
            _ => return None,
        })
    }

    /// The bits of element `index`, if it is an integer or a float that fits. This interns nothing,
    /// so it suits reading a shuffle mask, where `None` is an undefined lane.
    pub fn element_bits(&self, id: ConstId, index: u64) -> Option<u64> {
        let scalar_bits = |element: ConstId| match self.constants[element] {
            Constant::Float([bits, 0]) => Some(bits),
            _ => self.constants.as_u64(element),
        };
        let index = usize::try_from(index).ok()?;
        match &self.constants[id] {
            Constant::Null => Some(0),
            Constant::Splat(element) => scalar_bits(*element),
            Constant::Aggregate(elements) => scalar_bits(*elements.get(index)?),
            Constant::Data(bytes) => {
                let size = self.data_element_bytes(self.constants.ty(id))?;
                bytes.chunks_exact(size).nth(index).map(little_endian)
            }
            _ => None,
        }
    }

    /// The value of an integer, or of every lane of a vector of equal integers, if it fits.
    pub fn uniform_int(&self, id: ConstId) -> Option<u64> {
        let ty = self.constants.ty(id);
        if !self.types.is_int_like(ty) {
            return None;
        }
        let lanes = match (&self.constants[id], self.types.vector_shape(ty)) {
            (_, None) => return self.constants.as_u64(id),
            (Constant::Null | Constant::Splat(_), _) => 1,
            (_, Some((len, _))) => u64::from(len),
        };
        let first = self.element_bits(id, 0)?;
        (1..lanes).all(|lane| self.element_bits(id, lane) == Some(first)).then_some(first)
    }
}

/// The number in up to eight little-endian bytes.
pub(crate) fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}
