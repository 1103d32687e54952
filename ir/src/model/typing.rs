//! The typing rules that the readers and the verifier share.

use crate::{CastOp, ConstId, Context, Memo, Type, TypeId, Types};

impl Types {
    /// Whether `op` converts values of type `from` to type `to`.
    pub fn is_valid_cast(&self, op: CastOp, from: TypeId, to: TypeId) -> bool {
        if op == CastOp::Bitcast {
            return self.is_valid_bitcast(from, to);
        }
        let (source, target) = (self.scalar(from), self.scalar(to));
        let (source_bits, target_bits) = (self.primitive_bits(source), self.primitive_bits(target));
        let fits = match (op, &self[source], &self[target]) {
            (CastOp::Trunc, Type::Int(_), Type::Int(_)) => source_bits > target_bits,
            (CastOp::ZExt | CastOp::SExt, Type::Int(_), Type::Int(_)) => source_bits < target_bits,
            (CastOp::FpTrunc, Type::Float(_), Type::Float(_)) => source_bits > target_bits,
            (CastOp::FpExt, Type::Float(_), Type::Float(_)) => source_bits < target_bits,
            (CastOp::UiToFp | CastOp::SiToFp, Type::Int(_), Type::Float(_)) => true,
            (CastOp::FpToUi | CastOp::FpToSi, Type::Float(_), Type::Int(_)) => true,
            (CastOp::PtrToInt | CastOp::PtrToAddr, Type::Ptr(_), Type::Int(_)) => true,
            (CastOp::IntToPtr, Type::Int(_), Type::Ptr(_)) => true,
            (CastOp::AddrSpaceCast, Type::Ptr(source), Type::Ptr(target)) => source != target,
            _ => false,
        };
        fits && self.vector_shape(from) == self.vector_shape(to)
    }

    fn is_valid_bitcast(&self, from: TypeId, to: TypeId) -> bool {
        if [from, to].iter().any(|&ty| !self.is_first_class(ty) || self.is_aggregate(ty)) {
            return false;
        }
        let shape = |ty| self.vector_shape(ty).unwrap_or((1, false));
        if self.is_ptr_like(from) || self.is_ptr_like(to) {
            return self.scalar(from) == self.scalar(to) && shape(from) == shape(to);
        }
        self.primitive_bits(from) == self.primitive_bits(to) && shape(from).1 == shape(to).1
    }

    /// The type that the indices of an `extractvalue` or `insertvalue` lead to.
    pub fn member(&self, aggregate: TypeId, indices: impl IntoIterator<Item = u32>) -> Option<TypeId> {
        indices.into_iter().try_fold(aggregate, |ty, index| {
            let in_range = self.is_aggregate(ty) && u64::from(index) < self.element_count(ty)?;
            in_range.then(|| self.element(ty, index.into())).flatten()
        })
    }

    /// Whether a `phi`, `select` or `call` with this result can carry fast-math flags.
    pub fn takes_fast_math(&self, mut ty: TypeId) -> bool {
        if let Type::Struct(structure) = &self[ty] {
            let fields = &structure.fields;
            let is_uniform = structure.name.is_none() && fields.iter().all(|&field| field == fields[0]);
            return is_uniform && fields.first().is_some_and(|&field| self.is_float_like(field));
        }
        while let Type::Array { element, .. } = self[ty] {
            ty = element;
        }
        self.is_float_like(ty)
    }

    /// Whether values of this type have a size in memory, which may depend on `vscale`.
    pub fn is_sized(&self, ty: TypeId) -> bool {
        let is_scalable = |ty: &Type| matches!(ty, Type::Vector { scalable: true, .. });
        !self.recall_contains(&self.known.holds_unsized, ty, |part| match part {
            Type::Void | Type::Label | Type::Metadata | Type::Token | Type::Function(_) => true,
            Type::Target(target) => target.layout().is_none(),
            // Scalable fields are allowed only when all are the same vector.
            Type::Struct(structure) => {
                let fields = &structure.fields;
                let is_tuple = fields.iter().all(|&field| field == fields[0] && is_scalable(&self[field]));
                structure.opaque || !is_tuple && fields.iter().any(|&field| self.is_scalable(field))
            }
            _ => false,
        })
    }

    /// Whether the size of this type depends on `vscale`.
    pub fn is_scalable(&self, ty: TypeId) -> bool {
        self.recall_contains(&self.known.holds_scalable, ty, |part| match part {
            Type::Vector { scalable, .. } => *scalable,
            Type::Target(target) => target.layout().is_some_and(|layout| layout.scalable),
            _ => false,
        })
    }

    /// As [`Types::contains`], with the answers for aggregates kept in `known`.
    fn recall_contains(&self, known: &Memo<TypeId, bool>, ty: TypeId, test: impl Fn(&Type) -> bool) -> bool {
        let search = || self.contains(ty, &test);
        if self.is_aggregate(ty) { known.recall(ty, search) } else { search() }
    }

    fn is_storable(&self, ty: TypeId) -> bool {
        !matches!(self[ty], Type::Void | Type::Label | Type::Metadata | Type::Token | Type::Function(_))
    }

    /// Refuses a type that no global variable can have.
    pub(crate) fn check_variable(&self, ty: TypeId) -> Result<(), &'static str> {
        match self.is_storable(ty) && ty != TypeId::X86_AMX {
            true => Ok(()),
            false => Err("a global variable cannot have this type"),
        }
    }

    /// Says why `ty` cannot be built from its parts, if it cannot.
    pub fn check_parts(&self, ty: &Type) -> Result<(), &'static str> {
        let is_storable = |ty: TypeId| self.is_storable(ty);
        match ty {
            Type::Array { element, .. } if !is_storable(*element) || *element == TypeId::X86_AMX => {
                Err("an array cannot have elements of this type")
            }
            Type::Vector { len: 0, .. } => Err("a vector needs at least one element"),
            Type::Vector { element, .. } => match &self[*element] {
                Type::Int(_) | Type::Float(_) | Type::Ptr(_) => Ok(()),
                Type::Target(target) if target.can_be_vector_element() => Ok(()),
                _ => Err("a vector's elements must be integers, floating-point numbers or pointers"),
            },
            Type::Struct(structure) if !structure.fields.iter().all(|&field| is_storable(field)) => {
                Err("a structure cannot have a field of type void, label, metadata, token or function")
            }
            Type::Function(function) => {
                if matches!(self[function.result], Type::Function(_) | Type::Label | Type::Metadata) {
                    return Err("a function cannot return a function, a label or metadata");
                }
                let is_passable =
                    |ty: TypeId| !matches!(self[ty], Type::Void | Type::Label | Type::Function(_));
                if !function.params.iter().all(|&param| is_passable(param)) {
                    return Err("a parameter cannot be of type void, label or function");
                }
                Ok(())
            }
            Type::Target(target) => target.check_parameters(),
            _ => Ok(()),
        }
    }
}

impl Context {
    /// The type that the indices of a `getelementptr` lead to from `source`. Each index comes with
    /// its type and, if it is a constant, as one. The first index, which steps over whole values, is
    /// left out.
    pub fn indexed_type(
        &self,
        source: TypeId,
        indices: impl IntoIterator<Item = (TypeId, Option<ConstId>)>,
    ) -> Option<TypeId> {
        indices.into_iter().try_fold(source, |ty, (index_type, constant)| match self.types[ty] {
            Type::Struct(_) => {
                let is_scalable = self.types.vector_shape(index_type).is_some_and(|shape| shape.1);
                if self.types.scalar(index_type) != TypeId::I32 || is_scalable {
                    return None;
                }
                self.types.element(ty, self.uniform_int(constant?)?)
            }
            _ => self.types.element(ty, 0).filter(|_| self.types.is_int_like(index_type)),
        })
    }

    /// Whether `mask` is a valid `shufflevector` mask for two vectors of type `vector`.
    pub fn is_valid_mask(&self, vector: TypeId, mask: ConstId) -> bool {
        use crate::Constant;
        let mask_type = self.constants.ty(mask);
        let (Some((len, scalable)), Some((lanes, mask_scalable))) =
            (self.types.vector_shape(vector), self.types.vector_shape(mask_type))
        else {
            return false;
        };
        let in_range =
            |lane: u64| self.element_bits(mask, lane).is_some_and(|index| index < 2 * u64::from(len));
        let lanes_fit = match &self.constants[mask] {
            Constant::Null | Constant::Undef | Constant::Poison => true,
            Constant::Data(_) => (0..lanes.into()).all(in_range),
            Constant::Aggregate(all) => {
                (0..).zip(all).all(|(lane, &element)| self.constants.is_undefined(element) || in_range(lane))
            }
            _ => false,
        };
        lanes_fit && scalable == mask_scalable && self.types.scalar(mask_type) == TypeId::I32
    }
}
