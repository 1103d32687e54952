//! Attributes, sets of them, and the lists of sets that functions and calls carry.

pub(crate) mod kinds;
pub(crate) mod payload;

use std::ops::Index;

use hashbrown::HashMap;
use smallvec::SmallVec;

use self::kinds::AttrKind;
use super::interner::Interner;
use crate::{ConstId, Name, Names, TypeId};

/// One attribute.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Attribute {
    /// One with no payload.
    Flag(AttrKind),
    /// One with a number, encoded as in bitcode: an alignment is in bytes; `allocsize` and
    /// `vscale_range` have their first argument in the high half; for `memory` see
    /// [`MemoryEffects`](crate::MemoryEffects).
    Int(AttrKind, u64),
    /// One with a type.
    Type(AttrKind, TypeId),
    /// One with a half-open range, whose bounds are integer constants of one type.
    Range(AttrKind, ConstId, ConstId),
    /// One with half-open ranges of byte offsets.
    RangeList(AttrKind, Box<[(i64, i64)]>),
    /// A kind from a later LLVM, or one that has gained a payload there, by its number in bitcode.
    Unknown(u64, UnknownPayload),
    /// A key and a value, which may be empty.
    String(Name, Name),
}

/// The payload of an attribute of unknown kind. Bitcode says which shape it has.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum UnknownPayload {
    /// None.
    Flag,
    /// A number.
    Int(u64),
    /// A type.
    Type(TypeId),
    /// A half-open range, whose bounds are integer constants of one type.
    Range(ConstId, ConstId),
    /// Half-open ranges of byte offsets.
    RangeList(Box<[(i64, i64)]>),
}

impl Attribute {
    /// The kind, unless this is a string or of unknown kind.
    pub fn kind(&self) -> Option<AttrKind> {
        match *self {
            Attribute::Flag(kind)
            | Attribute::Int(kind, _)
            | Attribute::Type(kind, _)
            | Attribute::Range(kind, ..)
            | Attribute::RangeList(kind, _) => Some(kind),
            Attribute::Unknown(..) | Attribute::String(..) => None,
        }
    }

    /// The type that the attribute carries.
    pub fn ty(&self) -> Option<TypeId> {
        match *self {
            Attribute::Type(_, ty) | Attribute::Unknown(_, UnknownPayload::Type(ty)) => Some(ty),
            _ => None,
        }
    }

    /// Whether the attribute can stand on a parameter or result of type `ty`.
    pub fn fits_type(&self, ctx: &crate::Context, ty: TypeId) -> bool {
        use AttrKind::*;
        let types = &ctx.types;
        match (self, self.kind()) {
            (Attribute::Range(_, lower, _), _) => ctx.constants.ty(*lower) == types.scalar(ty),
            (_, Some(AllocAlign | SExt | ZExt)) => types.int_bits(ty).is_some(),
            (_, Some(Alignment)) => types.is_ptr_like(ty),
            (_, Some(NoFPClass)) => types.takes_fast_math(ty),
            (_, Some(NoUndef)) => ty != TypeId::VOID,
            (_, Some(NoAlias | NonNull | ReadNone | ReadOnly | Dereferenceable | DereferenceableOrNull))
            | (
                _,
                Some(Writable | DeadOnUnwind | DeadOnReturn | Initializes | Captures | Nest | SwiftError),
            )
            | (
                _,
                Some(Preallocated | InAlloca | ByVal | StructRet | ByRef | ElementType | AllocatedPointer),
            ) => types.address_space(ty).is_some(),
            _ => true,
        }
    }

    /// Orders a set, which holds one attribute for each key.
    fn key<'a>(&self, names: &'a Names) -> (u8, u64, &'a [u8]) {
        match *self {
            Attribute::String(key, _) => (2, 0, &names[key]),
            Attribute::Unknown(code, _) => (1, code, &[]),
            _ => (0, self.kind().map_or(0, |kind| kind as u64), &[]),
        }
    }
}

handle! {
    /// An interned [`AttrSet`].
    AttrSetId, "attrs"
}

handle! {
    /// An interned [`AttrList`].
    AttrListId, "attrlist"
}

impl AttrSetId {
    /// The set with no attributes.
    pub const EMPTY: AttrSetId = AttrSetId(0);
}

impl AttrListId {
    /// The list with no attributes.
    pub const EMPTY: AttrListId = AttrListId(0);
}

impl Default for AttrSetId {
    fn default() -> AttrSetId {
        AttrSetId::EMPTY
    }
}

impl Default for AttrListId {
    fn default() -> AttrListId {
        AttrListId::EMPTY
    }
}

/// The attributes in one position, in printing order, at most one of each kind or key.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct AttrSet {
    items: Box<[Attribute]>,
    /// Bit `kind as u32` is set for each kind among the items.
    kinds: u128,
}

const _: () = assert!(AttrKind::ALL.len() <= u128::BITS as usize);

impl AttrSet {
    /// The attributes.
    #[inline]
    pub fn items(&self) -> &[Attribute] {
        &self.items
    }

    /// The types that the attributes carry.
    pub fn types(&self) -> impl Iterator<Item = TypeId> {
        // Strings come last, and may be many.
        self.items.iter().take_while(|item| !matches!(item, Attribute::String(..))).filter_map(Attribute::ty)
    }

    /// Whether there is one of this kind.
    #[inline]
    pub fn has(&self, kind: AttrKind) -> bool {
        self.kinds >> kind as u32 & 1 != 0
    }

    /// The attribute of this kind.
    pub fn get(&self, kind: AttrKind) -> Option<&Attribute> {
        let earlier = self.kinds & ((1 << kind as u32) - 1);
        self.has(kind).then(|| &self.items[earlier.count_ones() as usize])
    }

    /// The number that the attribute of this kind carries.
    pub fn int(&self, kind: AttrKind) -> Option<u64> {
        match self.get(kind)? {
            Attribute::Int(_, value) => Some(*value),
            _ => None,
        }
    }

    /// The type that the attribute of this kind carries.
    pub fn ty(&self, kind: AttrKind) -> Option<TypeId> {
        self.get(kind)?.ty()
    }

    /// The value of the string attribute `key`.
    pub fn string<'a>(&self, names: &'a Names, key: &str) -> Option<&'a [u8]> {
        /// Among so few, comparing lengths beats halving.
        const FEW: usize = 32;
        let mut rest = &self.items[self.kinds.count_ones() as usize..];
        if rest.len() > FEW {
            rest = &rest[rest.partition_point(|item| item.key(names) < (2, 0, key.as_bytes()))..];
        }
        rest.iter().take(FEW).find_map(|attribute| match *attribute {
            Attribute::String(name, value) if &names[name] == key.as_bytes() => Some(&names[value]),
            _ => None,
        })
    }
}

/// The attribute sets of a function or call.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct AttrList {
    /// Those of the function as a whole.
    pub function: AttrSetId,
    /// Those of the result.
    pub result: AttrSetId,
    /// Those of each parameter. Once interned, this does not end in an empty set.
    pub params: SmallVec<[AttrSetId; 4]>,
}

impl AttrList {
    /// The set of parameter `index`, which is empty past the end.
    #[inline]
    pub fn param(&self, index: usize) -> AttrSetId {
        self.params.get(index).copied().unwrap_or_default()
    }

    /// The set of parameter `index`, for changing it.
    pub fn param_mut(&mut self, index: usize) -> &mut AttrSetId {
        if self.params.len() <= index {
            self.params.resize(index + 1, AttrSetId::EMPTY);
        }
        &mut self.params[index]
    }

    /// Every set: the function's, the result's, then the parameters'.
    pub fn sets(&self) -> impl Iterator<Item = AttrSetId> + '_ {
        [self.function, self.result].into_iter().chain(self.params.iter().copied())
    }
}

/// The attribute sets and lists of a module. Index it with either handle.
#[derive(Clone, Debug)]
pub struct Attributes {
    sets: Interner<AttrSetId, AttrSet>,
    lists: Interner<AttrListId, AttrList>,
    /// Many functions share a large set, and gain the same few attributes.
    unions: HashMap<[AttrSetId; 2], AttrSetId>,
}

impl Default for Attributes {
    fn default() -> Attributes {
        let mut attributes =
            Attributes { sets: Interner::default(), lists: Interner::default(), unions: HashMap::new() };
        attributes.sets.intern(AttrSet::default());
        attributes.lists.intern(AttrList::default());
        attributes
    }
}

impl Attributes {
    /// Interns a set. Of two attributes with one kind or key, the later stays.
    pub fn set(&mut self, names: &Names, mut items: Vec<Attribute>) -> AttrSetId {
        items.reverse();
        items.sort_by(|a, b| a.key(names).cmp(&b.key(names)));
        items.dedup_by(|a, b| a.key(names) == b.key(names));
        let kinds = items.iter().filter_map(Attribute::kind).fold(0, |all, kind| all | 1 << kind as u32);
        self.sets.intern(AttrSet { items: items.into(), kinds })
    }

    /// `set` with `added` too.
    pub fn with(&mut self, names: &Names, set: AttrSetId, added: &[Attribute]) -> AttrSetId {
        let added = self.set(names, added.to_vec());
        self.union(names, set, added)
    }

    /// The attributes of both sets. Of two with one kind or key, that of `added` stays.
    pub fn union(&mut self, names: &Names, set: AttrSetId, added: AttrSetId) -> AttrSetId {
        if set == AttrSetId::EMPTY {
            return added;
        }
        if let Some(&known) = self.unions.get(&[set, added]) {
            return known;
        }
        let union = self.set(names, [self[set].items(), self[added].items()].concat());
        self.unions.insert([set, added], union);
        union
    }

    /// `set` without the attributes that `unwanted` picks.
    pub fn without(
        &mut self,
        names: &Names,
        set: AttrSetId,
        unwanted: impl Fn(&Attribute) -> bool,
    ) -> AttrSetId {
        if !self[set].items().iter().any(&unwanted) {
            return set;
        }
        let items = self[set].items().iter().filter(|attribute| !unwanted(attribute)).cloned().collect();
        self.set(names, items)
    }

    /// Interns a list.
    pub fn list(&mut self, mut list: AttrList) -> AttrListId {
        while list.params.last() == Some(&AttrSetId::EMPTY) {
            list.params.pop();
        }
        self.lists.intern(list)
    }

    /// The function attributes of a list.
    #[inline]
    pub fn of_function(&self, list: AttrListId) -> &AttrSet {
        &self[self[list].function]
    }

    /// The result attributes of a list.
    #[inline]
    pub fn of_result(&self, list: AttrListId) -> &AttrSet {
        &self[self[list].result]
    }

    /// The attributes of one parameter in a list.
    #[inline]
    pub fn of_param(&self, list: AttrListId, index: usize) -> &AttrSet {
        &self[self[list].param(index)]
    }

    /// Every set that was ever interned, whether or not it is still used.
    pub fn sets(&self) -> impl ExactSizeIterator<Item = AttrSetId> + use<> {
        self.sets.values.keys()
    }

    /// Every list that was ever interned, whether or not it is still used.
    pub fn lists(&self) -> impl ExactSizeIterator<Item = AttrListId> + use<> {
        self.lists.values.keys()
    }
}

impl Index<AttrSetId> for Attributes {
    type Output = AttrSet;

    #[inline]
    fn index(&self, id: AttrSetId) -> &AttrSet {
        &self.sets[id]
    }
}

impl Index<AttrListId> for Attributes {
    type Output = AttrList;

    #[inline]
    fn index(&self, id: AttrListId) -> &AttrList {
        &self.lists[id]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_string_is_found_in_a_set_of_any_size() {
        let (mut names, mut attributes) = (Names::default(), Attributes::default());
        for count in [1, 31, 32, 33, 100] {
            let keys = Vec::from_iter((0..count).map(|number| format!("{}", 2 * number)));
            let mut items = vec![Attribute::Flag(AttrKind::Cold)];
            for key in &keys {
                let name = names.intern(key.as_bytes());
                items.push(Attribute::String(name, name));
            }
            let set = attributes.set(&names, items);
            for key in &keys {
                assert_eq!(attributes[set].string(&names, key), Some(key.as_bytes()));
            }
            assert_eq!(["", "1", "z"].map(|key| attributes[set].string(&names, key)), [None; 3]);
        }
    }
}
