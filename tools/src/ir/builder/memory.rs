//! Addresses, accesses and atomics.

use bcforge_ir::{Access, Align, Op, SyncScope, TypeId, Types, Value};

use super::Builder;
use super::draft::{Draft, Outcome};
use crate::ir::{Ordering, RmwOp, Type, ValueId};

/// Memory. An access has the alignment that the data layout gives its type, and an atomic one that of its size.
///
/// A `scope` is empty for the whole system, or a target's name such as `workgroup` or `agent`.
impl Builder<'_> {
    /// `alloca` of one value. The stack of an AMD GPU is in address space 5, and most others are in 0.
    #[track_caller]
    pub fn alloca(&self, ty: &Type, address_space: u32) -> ValueId {
        self.value(|draft| {
            let (ty, pointer) = (draft.sized(ty)?, draft.ty(&Type::pointer(address_space))?);
            let align = draft.model.data_layout.preferred_align(draft.types(), ty);
            let one = draft.ctx().int(TypeId::I32, 1);
            draft.add(Op::Alloca { ty, align, in_alloca: false, swift_error: false }, pointer, &[one.into()])
        })
    }

    /// `getelementptr`. The first index steps over whole values of `ty`, and the others go into it.
    #[track_caller]
    pub fn gep(&self, ty: &Type, pointer: ValueId, indices: &[ValueId]) -> ValueId {
        self.value(|draft| {
            let source = draft.sized(ty)?;
            let (pointer, mut result) = draft.such_as(pointer, "a pointer", Types::is_ptr_like)?;
            let indices = indices.iter().map(|&index| draft.such_as(index, "an integer", Types::is_int_like));
            let indices = indices.collect::<Outcome<Vec<_>>>()?;
            let inner = indices.iter().skip(1).map(|&(index, ty)| (ty, index.as_const()));
            draft
                .ctx()
                .indexed_type(source, inner)
                .ok_or_else(|| format!("the indices lead nowhere in `{ty}`"))?;
            if let Some(&(_, shape)) =
                indices.iter().find(|(_, ty)| draft.types().vector_shape(*ty).is_some())
            {
                let types = &mut draft.ctx().types;
                result = types.shaped_like(shape, types.scalar(result));
            }
            let operands: Vec<Value> =
                [pointer].into_iter().chain(indices.iter().map(|index| index.0)).collect();
            draft.add(Op::Gep(source), result, &operands)
        })
    }

    /// `load`
    #[track_caller]
    pub fn load(&self, ty: &Type, pointer: ValueId) -> ValueId {
        self.value(|draft| {
            let ty = draft.sized(ty)?;
            draft.add(Op::Load(draft.plain_access(ty)), ty, &[draft.pointer(pointer)?])
        })
    }

    /// `store`
    #[track_caller]
    pub fn store(&self, value: ValueId, pointer: ValueId) -> ValueId {
        self.value(|draft| {
            let (value, ty) = draft.stored(value)?;
            draft.add(Op::Store(draft.plain_access(ty)), TypeId::VOID, &[value, draft.pointer(pointer)?])
        })
    }

    /// `atomicrmw`, which gives the old value.
    #[track_caller]
    pub fn atomic_rmw(
        &self,
        op: RmwOp,
        pointer: ValueId,
        value: ValueId,
        ordering: Ordering,
        scope: &str,
    ) -> ValueId {
        self.value(|draft| {
            let (value, ty) = draft.stored(value)?;
            let access = draft.atomic_access(ty, ordering, scope)?;
            draft.add(Op::AtomicRmw(op.raw(), access), ty, &[draft.pointer(pointer)?, value])
        })
    }

    /// `cmpxchg`, which gives the old value and whether it was replaced. A failure has the strongest ordering that
    /// a load can have under `ordering`.
    #[track_caller]
    pub fn cmpxchg(
        &self,
        pointer: ValueId,
        expected: ValueId,
        new: ValueId,
        ordering: Ordering,
        scope: &str,
    ) -> ValueId {
        let failure = match ordering {
            Ordering::Release => Ordering::Monotonic,
            Ordering::AcqRel => Ordering::Acquire,
            other => other,
        };
        self.value(|draft| {
            let (expected, ty) = draft.stored(expected)?;
            let op = Op::CmpXchg {
                access: draft.atomic_access(ty, ordering, scope)?,
                failure: failure.raw(),
                weak: false,
            };
            let result = draft.ctx().types.structure(&[ty, TypeId::I1], false);
            draft.add(op, result, &[draft.pointer(pointer)?, expected, draft.typed(new, ty)?])
        })
    }

    /// `fence`
    #[track_caller]
    pub fn fence(&self, ordering: Ordering, scope: &str) -> ValueId {
        self.value(|draft| {
            if matches!(ordering, Ordering::Unordered | Ordering::Monotonic) {
                return Err("a fence must acquire or release".to_owned());
            }
            let op = Op::Fence(ordering.raw(), draft.scope(scope)?);
            draft.add(op, TypeId::VOID, &[])
        })
    }

    /// Makes a `load` or `store` atomic, and aligns it to its size.
    #[track_caller]
    pub fn set_atomic(&self, access: ValueId, ordering: Ordering, scope: &str) {
        self.attempt(|draft| {
            let inst = draft.instruction(access)?;
            let ty = match draft.body[inst].op {
                Op::Load(_) => draft.body[inst].ty,
                Op::Store(_) => draft.body.type_of(&draft.model.ctx, draft.body.operands(inst)[0]),
                _ => return Err("only a `load` or a `store` can be made atomic".to_owned()),
            };
            let atomic = draft.atomic_access(ty, ordering, scope)?;
            draft.access(access).map(|old| *old = Access { volatile: old.volatile, ..atomic })
        });
    }

    /// Makes a memory access volatile.
    #[track_caller]
    pub fn set_volatile(&self, access: ValueId) {
        self.attempt(|draft| draft.access(access).map(|access| access.volatile = true));
    }

    /// Sets the alignment of an `alloca` or a memory access, in bytes.
    #[track_caller]
    pub fn set_alignment(&self, instruction: ValueId, bytes: u64) {
        self.attempt(|draft| {
            let wanted = Align::from_bytes(bytes).ok_or_else(|| format!("{bytes} is no alignment"))?;
            let inst = draft.instruction(instruction)?;
            match &mut draft.body[inst].op {
                Op::Alloca { align, .. } => *align = wanted,
                _ => draft.access(instruction)?.align = wanted,
            }
            Ok(())
        });
    }
}

impl Draft<'_> {
    fn pointer(&self, id: ValueId) -> Outcome<Value> {
        Ok(self.such_as(id, "a pointer", |types, ty| types.address_space(ty).is_some())?.0)
    }

    fn stored(&self, id: ValueId) -> Outcome<(Value, TypeId)> {
        self.such_as(id, "a value with a size", Types::is_sized)
    }

    fn scope(&mut self, name: &str) -> Outcome<SyncScope> {
        Ok(self.ctx().sync_scope(name.as_bytes()).ok_or("the module has too many synchronisation scopes")?)
    }

    fn plain_access(&self, ty: TypeId) -> Access {
        Access::plain(self.model.data_layout.abi_align(self.types(), ty))
    }

    fn atomic_access(&mut self, ty: TypeId, ordering: Ordering, scope: &str) -> Outcome<Access> {
        let align = Align::at_least(self.model.data_layout.store_size(self.types(), ty));
        Ok(Access { align, volatile: false, ordering: ordering.raw(), scope: self.scope(scope)? })
    }

    fn access(&mut self, id: ValueId) -> Outcome<&mut Access> {
        let inst = self.instruction(id)?;
        match &mut self.body[inst].op {
            Op::Load(access) | Op::Store(access) | Op::AtomicRmw(_, access) | Op::CmpXchg { access, .. } => {
                Ok(access)
            }
            other => Err(format!("`{}` is not a memory access", other.keyword())),
        }
    }
}
