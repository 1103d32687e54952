//! Which memory an address means, and which writes can change it.

use bcforge_ir::{
    AttrKind, CastOp, Constant, InstId, MdKind, MemoryLocation, ModRef, Op, Type, TypeId, Value,
};
use smallvec::SmallVec;

use crate::amdgpu::space;
use crate::edit::Editor;
use crate::limits::{MAX_POINTER_CHAIN, MAX_WRITES};

/// The bytes that a `getelementptr` adds, modulo the width of an index.
#[derive(Clone, Debug, Default)]
pub(crate) struct Offset {
    pub constant: i64,
    /// Each index that is not constant, with the bytes of one step.
    pub terms: SmallVec<[(Value, u64); 2]>,
}

/// Some bytes of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    /// The address less its constant offsets, which add up to `offset`.
    pub base: Value,
    pub offset: i64,
    size: u64,
    /// The address less all offsets and casts.
    pub object: Value,
    origin: Origin,
    index_bits: u32,
    /// Addresses in two different memories never meet. `None` may be in any.
    memory: Option<u32>,
}

/// What is known of the object that an address is based on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Origin {
    /// An alloca or a `noalias` argument, which no other argument is based on.
    Private,
    /// A variable that the module defines for good.
    Variable,
    Argument,
    Unknown,
}

impl Place {
    pub fn may_overlap(&self, other: &Place) -> bool {
        use Origin::*;
        if self.base == other.base {
            let distance =
                |from: i64, to: i64| to.wrapping_sub(from) as u64 & u64::MAX >> (64 - self.index_bits);
            return distance(self.offset, other.offset) < self.size
                || distance(other.offset, self.offset) < other.size;
        }
        let objects_differ = match (self.origin, other.origin) {
            (Private | Variable, Private | Variable) | (Private, Argument) | (Argument, Private) => {
                self.object != other.object
            }
            _ => false,
        };
        !objects_differ && self.memory.zip(other.memory).is_none_or(|(one, other)| one == other)
    }
}

/// The memory that some instructions may write.
#[derive(Clone, Debug, Default)]
pub(crate) struct Writes {
    everything: bool,
    places: SmallVec<[Place; 1]>,
}

impl Writes {
    pub fn everything() -> Writes {
        Writes { everything: true, places: SmallVec::new() }
    }

    pub fn is_empty(&self) -> bool {
        !self.everything && self.places.is_empty()
    }

    pub fn add(&mut self, other: &Writes) {
        if self.everything || other.everything || self.places.len() + other.places.len() > MAX_WRITES {
            *self = Writes::everything();
        } else {
            self.places.extend_from_slice(&other.places);
        }
    }

    pub fn may_change(&self, place: &Place) -> bool {
        self.everything || self.places.iter().any(|written| written.may_overlap(place))
    }
}

impl Editor<'_> {
    /// The offset of a scalar `getelementptr` with these indices, unless it depends on `vscale`.
    pub fn gep_offset(&self, source: TypeId, indices: impl IntoIterator<Item = Value>) -> Option<Offset> {
        let (types, layout) = (self.types(), &self.module.data_layout);
        if types.is_scalable(source) {
            return None;
        }
        let (mut offset, mut outer) = (Offset::default(), None);
        for index in indices {
            types.int_bits(self.type_of(index))?;
            let known = index.as_const().and_then(|id| self.ctx().as_i64(id));
            let element = match outer.map(|ty| (ty, &types[ty])) {
                None => source,
                Some((_, &Type::Array { element, .. })) => element,
                Some((ty, Type::Struct(structure))) => {
                    let field = usize::try_from(known?).ok()?;
                    let start = *layout.field_offsets(types, ty).get(field)?;
                    offset.constant = offset.constant.wrapping_add(start as i64);
                    outer = Some(structure.fields[field]);
                    continue;
                }
                Some((_, &Type::Vector { element, .. })) if self.is_packed_tightly(element) => element,
                _ => return None,
            };
            match known {
                Some(0) => {}
                Some(steps) => {
                    let bytes = steps.wrapping_mul(self.alloc_size(element) as i64);
                    offset.constant = offset.constant.wrapping_add(bytes);
                }
                None => offset.terms.push((index, self.alloc_size(element))),
            }
            outer = Some(element);
        }
        Some(offset)
    }

    /// Whether a type has no padding, so that a vector of it is laid out like an array.
    pub fn is_packed_tightly(&self, ty: TypeId) -> bool {
        self.module.data_layout.size_in_bits(self.types(), ty) == self.alloc_size(ty).saturating_mul(8)
    }

    /// The pointer that a `getelementptr` or `addrspacecast` starts from, as an instruction or a constant.
    fn pointer_operand(&self, pointer: Value) -> Option<Value> {
        match (self.definition(pointer), self.constant(pointer)) {
            (Some((Op::Gep(_) | Op::Cast(CastOp::AddrSpaceCast), operands)), _) => Some(operands[0]),
            (_, Some(whole @ (Constant::Gep(_) | Constant::Cast(CastOp::AddrSpaceCast, _)))) => {
                Some(whole.operands()[0].into())
            }
            _ => None,
        }
    }

    /// The bytes that a `getelementptr` with constant indices adds.
    pub fn constant_step(&self, pointer: Value) -> Option<i64> {
        let offset = match (self.definition(pointer), self.constant(pointer)) {
            (Some((Op::Gep(source), [_, indices @ ..])), _)
                if indices.iter().all(|it| it.as_const().is_some()) =>
            {
                self.gep_offset(source, indices.iter().copied())?
            }
            (_, Some(Constant::Gep(gep))) => {
                self.gep_offset(gep.source, gep.operands[1..].iter().map(|&index| index.into()))?
            }
            _ => return None,
        };
        offset.terms.is_empty().then_some(offset.constant)
    }

    /// What an address is based on, as far as offsets and casts show.
    pub fn object_of(&self, pointer: Value) -> Value {
        let chain = std::iter::successors(Some(pointer), |&pointer| self.pointer_operand(pointer));
        chain.take(MAX_POINTER_CHAIN).last().unwrap_or(pointer)
    }

    pub fn is_alloca(&self, value: Value) -> bool {
        matches!(self.definition(value), Some((Op::Alloca { .. }, _)))
    }

    /// The place that an access of type `ty` touches.
    pub fn place(&self, pointer: Value, ty: TypeId) -> Place {
        let (mut base, mut offset) = (pointer, 0i64);
        for _ in 0..MAX_POINTER_CHAIN {
            let Some((step, inner)) = self.constant_step(base).zip(self.pointer_operand(base)) else { break };
            (base, offset) = (inner, offset.wrapping_add(step));
        }
        let (object, address_space) = (self.object_of(base), self.space_of(pointer).unwrap_or(0));
        let memory = match address_space {
            space::GLOBAL | space::CONSTANT => Some(space::GLOBAL),
            space::LOCAL | space::PRIVATE => Some(address_space),
            _ => None,
        };
        Place {
            base,
            offset,
            size: if self.types().is_scalable(ty) { u64::MAX } else { self.store_size(ty) },
            object,
            origin: self.origin(object),
            index_bits: self.module.data_layout.index_bits(address_space).clamp(1, 64),
            memory: memory.filter(|_| self.is_amdgpu()),
        }
    }

    fn origin(&self, object: Value) -> Origin {
        if object.as_arg().is_some() {
            return if self.argument_has(object, AttrKind::NoAlias) {
                Origin::Private
            } else {
                Origin::Argument
            };
        }
        let variable = self.module.as_global(object).map(|id| &self.module.globals[id]);
        let is_definite = variable.is_some_and(|global| {
            !global.linkage.is_interposable()
                && global.as_variable().is_some_and(|it| it.initializer.is_some())
        });
        match (self.is_alloca(object), is_definite) {
            (true, _) => Origin::Private,
            (_, true) => Origin::Variable,
            _ => Origin::Unknown,
        }
    }

    fn argument_has(&self, value: Value, kind: AttrKind) -> bool {
        let attributes = &self.ctx().attributes;
        value
            .as_arg()
            .is_some_and(|number| attributes.of_param(self.attribute_list(), number as usize).has(kind))
    }

    /// Whether nothing writes what a load reads while the function runs.
    pub fn is_invariant_load(&self, load: InstId, place: &Place) -> bool {
        self.body.attachment(load, MdKind::INVARIANT_LOAD).is_some()
            || (self.is_amdgpu() && self.space_of(place.base) == Some(space::CONSTANT))
            || [AttrKind::NoAlias, AttrKind::ReadOnly]
                .iter()
                .all(|&kind| self.argument_has(place.object, kind))
    }

    /// What an instruction may write. A fence, a barrier, and a volatile or atomic access may show the
    /// writes of others, and so count as writing everything.
    pub fn writes(&self, inst: InstId) -> Writes {
        match (self.body[inst].op, self.simple_access(inst)) {
            (Op::Load(_), Some(_)) => Writes::default(),
            (_, Some((pointer, ty))) => {
                Writes { everything: false, places: [self.place(pointer, ty)].into() }
            }
            (Op::Call(_) | Op::Invoke(_), _) => {
                let visible = self.call_effects(inst).with(MemoryLocation::Inaccessible, ModRef::None);
                if visible.may_write() { Writes::everything() } else { Writes::default() }
            }
            (
                Op::Load(_)
                | Op::Store(_)
                | Op::Fence(..)
                | Op::CmpXchg { .. }
                | Op::AtomicRmw(..)
                | Op::VaArg,
                _,
            ) => Writes::everything(),
            _ => Writes::default(),
        }
    }

    /// What some instructions may write.
    pub fn writes_of(&self, insts: &[InstId]) -> Writes {
        let mut all = Writes::default();
        for &inst in insts {
            if all.everything {
                break;
            }
            all.add(&self.writes(inst));
        }
        all
    }
}
