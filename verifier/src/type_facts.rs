//! Properties of types that depend on all their parts, each worked out once.

use std::sync::OnceLock;

use bcforge_ir::limits::MAX_ALIGNMENT_LOG2;
use bcforge_ir::{Type, TypeId, Types};
use cranelift_entity::EntityRef;

#[derive(Clone, Copy, Debug, Default)]
pub struct TypeFacts {
    /// It has no size in memory.
    pub is_unsized: bool,
    /// Its size depends on `vscale`.
    pub is_scalable: bool,
    /// It holds a target type that cannot be on the stack.
    pub is_not_for_stack: bool,
    /// It holds a target type that cannot be in a global variable.
    pub is_not_for_globals: bool,
    /// Its natural alignment is larger than any that IR can state.
    pub is_overaligned: bool,
    /// It is `token`, or a target type with the same restrictions.
    pub is_token_like: bool,
}

pub struct TypeTable(Vec<OnceLock<TypeFacts>>);

impl TypeTable {
    pub fn new(types: &Types) -> Self {
        Self(types.ids().map(|_| OnceLock::new()).collect())
    }

    #[inline]
    pub fn get(&self, types: &Types, ty: TypeId) -> TypeFacts {
        *self.0[ty.index()].get_or_init(|| self.work_out(types, ty))
    }

    fn work_out(&self, types: &Types, ty: TypeId) -> TypeFacts {
        match &types[ty] {
            Type::Array { element, .. } => TypeFacts { is_token_like: false, ..self.get(types, *element) },
            Type::Struct(structure) => {
                let fields = &structure.fields;
                let any =
                    |test: fn(TypeFacts) -> bool| fields.iter().any(|&field| test(self.get(types, field)));
                let is_scalable = any(|field| field.is_scalable);
                // Scalable fields have a layout only if all are the same vector.
                let is_tuple =
                    || fields.iter().all(|&field| field == fields[0] && types.vector_shape(field).is_some());
                TypeFacts {
                    is_unsized: structure.opaque
                        || any(|field| field.is_unsized)
                        || (is_scalable && !is_tuple()),
                    is_scalable,
                    is_not_for_stack: any(|field| field.is_not_for_stack),
                    is_not_for_globals: any(|field| field.is_not_for_globals),
                    is_overaligned: !structure.packed && any(|field| field.is_overaligned),
                    is_token_like: false,
                }
            }
            leaf => {
                let target = if let Type::Target(target) = leaf { Some(target) } else { None };
                TypeFacts {
                    is_unsized: !types.is_sized(ty),
                    is_scalable: types.is_scalable(ty),
                    is_not_for_stack: target.is_some_and(|target| !target.can_be_local()),
                    is_not_for_globals: target.is_some_and(|target| !target.can_be_global()),
                    is_overaligned: vector_bytes(types, ty) > 1 << MAX_ALIGNMENT_LOG2,
                    is_token_like: ty == TypeId::TOKEN || target.is_some_and(|target| target.is_token_like()),
                }
            }
        }
    }
}

/// A vector is aligned to its size, rounded up to a power of two.
fn vector_bytes(types: &Types, ty: TypeId) -> u64 {
    types.vector_shape(ty).map_or(0, |_| types.primitive_bits(ty).div_ceil(8))
}
