//! Data layouts: their text, and the sizes and alignments that follow from it.

mod parse;

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use crate::{Align, StructType, Type, TypeId, Types};

/// The alignments of the scalars or vectors of one width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Rule {
    bits: u32,
    abi: Align,
    preferred: Align,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct PointerRule {
    space: u32,
    rule: Rule,
    index_bits: u32,
}

/// A parsed `target datalayout`.
///
/// Sizes of scalable types are given for a `vscale` of 1, types without a size have size 0, and
/// sizes too large for 64 bits saturate.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataLayout {
    text: Arc<str>,
    big_endian: bool,
    mangling: Option<char>,
    program_space: u32,
    alloca_space: u32,
    globals_space: u32,
    /// Each list is sorted by width.
    ints: Vec<Rule>,
    floats: Vec<Rule>,
    vectors: Vec<Rule>,
    aggregate: Rule,
    /// The first is that of address space 0, which also serves spaces without a rule.
    pointers: Vec<PointerRule>,
    non_integral: Vec<u32>,
}

impl Default for DataLayout {
    fn default() -> DataLayout {
        let rule = |bits: u32, abi: u64, preferred: u64| Rule {
            bits,
            abi: Align::at_least(abi),
            preferred: Align::at_least(preferred),
        };
        DataLayout {
            text: Arc::default(),
            big_endian: false,
            mangling: None,
            program_space: 0,
            alloca_space: 0,
            globals_space: 0,
            ints: vec![rule(8, 1, 1), rule(16, 2, 2), rule(32, 4, 4), rule(64, 4, 8)],
            floats: vec![rule(16, 2, 2), rule(32, 4, 4), rule(64, 8, 8), rule(128, 16, 16)],
            vectors: vec![rule(64, 8, 8), rule(128, 16, 16)],
            aggregate: rule(0, 1, 8),
            pointers: vec![PointerRule { space: 0, rule: rule(64, 8, 8), index_bits: 64 }],
            non_integral: Vec::new(),
        }
    }
}

/// The size in bits and the alignments of one type.
#[derive(Clone, Copy, Debug)]
struct Measure {
    bits: u64,
    abi: Align,
    preferred: Align,
}

impl Measure {
    fn alloc_size(self) -> u64 {
        round_up(self.bits.div_ceil(8), self.abi)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct StructLayout {
    measure: Measure,
    offsets: Arc<[u64]>,
}

/// Stands for a data layout and its clones by the address of their text, which may be too long to compare often.
#[derive(Debug)]
pub(crate) struct Identity(Arc<str>);

impl PartialEq for Identity {
    fn eq(&self, other: &Identity) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Identity {}

impl Hash for Identity {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.as_ptr().hash(state);
    }
}

fn round_up(bytes: u64, align: Align) -> u64 {
    bytes.checked_next_multiple_of(align.bytes()).unwrap_or(u64::MAX)
}

impl DataLayout {
    /// The text that the layout was parsed from.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Whether the most significant byte comes first.
    pub fn is_big_endian(&self) -> bool {
        self.big_endian
    }

    /// The letter of the `m:` specification.
    pub fn mangling(&self) -> Option<char> {
        self.mangling
    }

    /// The address space of functions.
    pub fn program_address_space(&self) -> u32 {
        self.program_space
    }

    /// The address space of the stack.
    pub fn alloca_address_space(&self) -> u32 {
        self.alloca_space
    }

    /// The address space in which new global variables go.
    pub fn globals_address_space(&self) -> u32 {
        self.globals_space
    }

    /// Whether pointers in this address space have no stable integer value.
    pub fn is_non_integral(&self, space: u32) -> bool {
        self.non_integral.contains(&space)
    }

    fn pointer(&self, space: u32) -> PointerRule {
        *self.pointers.iter().find(|pointer| pointer.space == space).unwrap_or(&self.pointers[0])
    }

    /// The width of pointers in an address space.
    pub fn pointer_bits(&self, space: u32) -> u32 {
        self.pointer(space).rule.bits
    }

    /// The width of the offsets of pointers in an address space.
    pub fn index_bits(&self, space: u32) -> u32 {
        self.pointer(space).index_bits
    }

    /// The bits that a value holds.
    pub fn size_in_bits(&self, types: &Types, ty: TypeId) -> u64 {
        self.measure(types, ty).bits
    }

    /// The bytes that a store may write.
    pub fn store_size(&self, types: &Types, ty: TypeId) -> u64 {
        self.size_in_bits(types, ty).div_ceil(8)
    }

    /// The bytes from one element of an array to the next.
    pub fn alloc_size(&self, types: &Types, ty: TypeId) -> u64 {
        self.measure(types, ty).alloc_size()
    }

    /// The least alignment of a type.
    pub fn abi_align(&self, types: &Types, ty: TypeId) -> Align {
        self.measure(types, ty).abi
    }

    /// The alignment that a type gets where there is a choice.
    pub fn preferred_align(&self, types: &Types, ty: TypeId) -> Align {
        self.measure(types, ty).preferred
    }

    /// The byte offset of each field of a structure; none for any other type.
    pub fn field_offsets(&self, types: &Types, ty: TypeId) -> Arc<[u64]> {
        types
            .as_struct(ty)
            .map_or_else(Arc::default, |structure| self.struct_layout(types, ty, structure).offsets)
    }

    fn measure(&self, types: &Types, ty: TypeId) -> Measure {
        let by_rule = |bits: u64, rule: &Rule| Measure { bits, abi: rule.abi, preferred: rule.preferred };
        let natural = |bits: u64, rules: &[Rule]| match rules.iter().find(|rule| u64::from(rule.bits) == bits)
        {
            Some(rule) => by_rule(bits, rule),
            None => Measure {
                bits,
                abi: Align::at_least(bits.div_ceil(8)),
                preferred: Align::at_least(bits.div_ceil(8)),
            },
        };
        let pointer = |space: u32| by_rule(self.pointer_bits(space).into(), &self.pointer(space).rule);
        match &types[ty] {
            Type::Int(bits) => {
                let widest = &self.ints[self.ints.len() - 1];
                by_rule((*bits).into(), self.ints.iter().find(|rule| rule.bits >= *bits).unwrap_or(widest))
            }
            Type::Float(kind) => natural(kind.bits().into(), &self.floats),
            Type::Ptr(space) | Type::TypedPtr { space, .. } => pointer(*space),
            Type::Label => pointer(0),
            Type::X86Amx => Measure { bits: 8192, abi: Align::at_least(64), preferred: Align::at_least(64) },
            Type::Vector { element, len, .. } => {
                natural(self.measure(types, *element).bits.saturating_mul((*len).into()), &self.vectors)
            }
            Type::Array { element, len } => {
                let element = self.measure(types, *element);
                Measure { bits: element.alloc_size().saturating_mul(*len).saturating_mul(8), ..element }
            }
            Type::Struct(structure) => self.struct_layout(types, ty, structure).measure,
            Type::Target(target) => match target.layout().map(|layout| layout.bytes) {
                Some(None) => pointer(0),
                bytes => natural(bytes.flatten().unwrap_or(0) * 8, &self.vectors),
            },
            Type::Void | Type::Metadata | Type::Token | Type::Function(_) => natural(0, &[]),
        }
    }

    fn struct_layout(&self, types: &Types, ty: TypeId, structure: &StructType) -> StructLayout {
        types.known.layouts.recall((ty, Identity(self.text.clone())), || self.lay_out(types, structure))
    }

    fn lay_out(&self, types: &Types, structure: &StructType) -> StructLayout {
        let (mut end, mut align) = (0, Align::ONE);
        let place = |&ty: &TypeId| {
            let field = self.measure(types, ty);
            let field_align = if structure.packed { Align::ONE } else { field.abi };
            let offset = round_up(end, field_align);
            end = offset.saturating_add(field.alloc_size());
            align = align.max(field_align);
            offset
        };
        let offsets = structure.fields.iter().map(place).collect();
        let measure = Measure {
            bits: round_up(end, align).saturating_mul(8),
            abi: if structure.packed { Align::ONE } else { align.max(self.aggregate.abi) },
            preferred: align.max(self.aggregate.preferred),
        };
        StructLayout { measure, offsets }
    }
}

#[cfg(test)]
mod tests {
    use crate::{DataLayout, Name, TypeId, Types};

    #[test]
    fn each_data_layout_gets_its_own_answer() {
        let mut types = Types::default();
        let pair = types.structure(&[TypeId::I8, TypeId::I64], false);
        for (text, offset) in [("", 4), ("i64:64", 8), ("i64:16", 2), ("", 4)] {
            let rules: DataLayout = text.parse().unwrap();
            assert_eq!(*rules.field_offsets(&types, pair), [0, offset]);
            assert_eq!(rules.alloc_size(&types, pair), offset + 8);
        }
    }

    #[test]
    fn a_late_body_changes_the_structures_around_it() {
        let (mut types, rules) = (Types::default(), DataLayout::default());
        let inner = types.new_struct(Name::EMPTY);
        let outer = types.structure(&[inner, TypeId::I8], false);
        assert_eq!(rules.alloc_size(&types, outer), 1);
        assert!(!types.is_sized(outer));
        types.set_fields(inner, &[TypeId::I32], false);
        assert!(types.is_sized(outer) && !types.is_scalable(outer));
        assert_eq!(*rules.field_offsets(&types, outer), [0, 4]);
    }
}
