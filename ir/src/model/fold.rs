//! Constant expressions, folded as LLVM folds them when it creates them.
//!
//! These are the folds that need no data layout. Text and bitcode depend on them, since a module
//! prints differently if an expression survives that LLVM would have folded.

use num_bigint::BigUint;

use crate::{BinaryOp, CastOp, ConstGep, ConstId, Constant, Context, Flags, FloatKind, Type, TypeId};

impl CastOp {
    /// Whether there is a constant expression for the conversion.
    pub fn has_expression(self) -> bool {
        use CastOp::*;
        matches!(self, Trunc | PtrToInt | PtrToAddr | IntToPtr | Bitcast | AddrSpaceCast)
    }
}

impl BinaryOp {
    /// Whether there is a constant expression for the operation.
    pub fn has_expression(self) -> bool {
        matches!(self, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Xor)
    }
}

impl Context {
    fn big_value(&self, id: ConstId) -> Option<BigUint> {
        let words = self.constants.words(id)?;
        Some(BigUint::from_bytes_le(&words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<u8>>()))
    }

    /// The lanes of a fixed vector that is spelt out lane by lane.
    fn spelt_lanes(&mut self, id: ConstId) -> Option<Vec<ConstId>> {
        let is_spelt = matches!(self.constants[id], Constant::Data(_) | Constant::Aggregate(_));
        if is_spelt { self.lanes(id) } else { None }
    }

    fn lanes(&mut self, id: ConstId) -> Option<Vec<ConstId>> {
        let (len @ ..=crate::limits::MAX_EXPANSION, false) =
            self.types.vector_shape(self.constants.ty(id))?
        else {
            return None;
        };
        (0..len).map(|lane| self.element(id, lane.into())).collect()
    }

    /// The value in every lane of a vector, if they are all the same.
    fn splat_value(&mut self, id: ConstId) -> Option<ConstId> {
        self.types.vector_shape(self.constants.ty(id))?;
        match self.constants[id] {
            Constant::Null | Constant::Splat(_) => self.element(id, 0),
            Constant::ShuffleVector([vector, other, mask]) => self.broadcast_value(vector, other, mask),
            _ => self
                .spelt_lanes(id)
                .filter(|lanes| lanes.iter().all(|&lane| lane == lanes[0]))
                .map(|lanes| lanes[0]),
        }
    }

    /// The value that a shuffle spreads over all lanes, if it is the idiom for that.
    fn broadcast_value(&self, vector: ConstId, other: ConstId, mask: ConstId) -> Option<ConstId> {
        let constants = &self.constants;
        let Constant::InsertElement([into, value, index]) = constants[vector] else { return None };
        let is_idiom = constants.is_undefined(into) && constants.is_undefined(other);
        (is_idiom && constants.is_zero(index) && constants.is_zero(mask)).then_some(value)
    }

    /// A valid conversion for which [`CastOp::has_expression`].
    pub fn cast(&mut self, op: CastOp, value: ConstId, ty: TypeId) -> ConstId {
        self.fold_cast(op, value, ty).unwrap_or_else(|| self.constants.intern(ty, Constant::Cast(op, value)))
    }

    fn fold_cast(&mut self, op: CastOp, value: ConstId, ty: TypeId) -> Option<ConstId> {
        let from = self.constants.ty(value);
        match self.constants[value] {
            _ if from == ty => return Some(value),
            Constant::Poison => return Some(self.poison(ty)),
            Constant::Undef => return Some(self.undef(ty)),
            _ if self.constants.is_zero(value) && op != CastOp::AddrSpaceCast && ty != TypeId::X86_AMX => {
                return Some(self.zero(ty));
            }
            Constant::Cast(first, source) => {
                let op = self.combined_cast(first, op, self.constants.ty(source), from, ty)?;
                return Some(self.cast(op, source, ty));
            }
            _ => {}
        }
        let element = self.types.scalar(ty);
        if self.types.vector_shape(ty).is_some()
            && self.types.vector_shape(ty) == self.types.vector_shape(from)
        {
            if let Some(lane) = self.splat_value(value) {
                let lane = self.cast(op, lane, element);
                return Some(self.splat(ty, lane));
            }
            let lanes: Vec<ConstId> =
                self.spelt_lanes(value)?.iter().map(|&lane| self.cast(op, lane, element)).collect();
            return Some(self.aggregate(ty, &lanes));
        }
        match op {
            CastOp::Trunc => {
                self.constants.words(value).map(<[u64]>::to_vec).map(|words| self.int_from_words(ty, &words))
            }
            CastOp::Bitcast => self.fold_bitcast(value, ty),
            _ => None,
        }
    }

    /// The one conversion that does the work of `first` and then `second`.
    fn combined_cast(
        &self,
        first: CastOp,
        second: CastOp,
        from: TypeId,
        via: TypeId,
        to: TypeId,
    ) -> Option<CastOp> {
        use CastOp::*;
        let is_vector = |ty: TypeId| self.types.vector_shape(ty).is_some();
        let reshapes = |op: CastOp, a: TypeId, b: TypeId| op == Bitcast && is_vector(a) != is_vector(b);
        let combined = match (first, second) {
            (Bitcast, Bitcast) => Bitcast,
            _ if reshapes(first, from, via) || reshapes(second, via, to) => return None,
            (Trunc, Trunc) => Trunc,
            (PtrToInt, Trunc) => PtrToInt,
            (AddrSpaceCast, AddrSpaceCast) if from == to => Bitcast,
            (AddrSpaceCast, AddrSpaceCast) => AddrSpaceCast,
            _ => return None,
        };
        self.types.is_valid_cast(combined, from, to).then_some(combined)
    }

    fn fold_bitcast(&mut self, value: ConstId, ty: TypeId) -> Option<ConstId> {
        if self.is_all_ones(value) {
            return self.all_ones(ty);
        }
        let from = self.constants.ty(value);
        let is_paired = |ty: TypeId| self.types.float_kind(ty) == Some(FloatKind::PpcFp128);
        let words: Vec<u64> = match &self.constants[value] {
            Constant::Float(words) => words.to_vec(),
            _ => self.constants.words(value)?.to_vec(),
        };
        let word = |index: usize| u128::from(words.get(index).copied().unwrap_or(0));
        match self.types[ty] {
            Type::Vector { .. } => {
                let single = self.types.vector(from, 1);
                let vector = self.aggregate(single, &[value]);
                Some(self.cast(CastOp::Bitcast, vector, ty))
            }
            // The order of the two halves of this format depends on the byte order.
            _ if is_paired(from) || is_paired(ty) => None,
            Type::Int(_) => Some(self.int_from_words(ty, &words)),
            Type::Float(_) => Some(self.float(ty, word(1) << 64 | word(0))),
            _ => None,
        }
    }

    fn is_all_ones(&mut self, id: ConstId) -> bool {
        let lane = self.splat_value(id).unwrap_or(id);
        let words = match &self.constants[lane] {
            Constant::Float(words) => words,
            _ => self.constants.words(lane).unwrap_or_default(),
        };
        let ones: u64 = words.iter().map(|word| u64::from(word.count_ones())).sum();
        ones > 0 && ones == self.types.primitive_bits(self.constants.ty(lane))
    }

    fn all_ones(&mut self, ty: TypeId) -> Option<ConstId> {
        let scalar = self.types.scalar(ty);
        let lane = match self.types[scalar] {
            Type::Int(_) => self.signed_int(scalar, -1),
            Type::Float(_) => self.float(scalar, u128::MAX),
            _ => return None,
        };
        Some(self.splat(ty, lane))
    }

    /// An operation for which [`BinaryOp::has_expression`], on two integers or vectors of one type.
    pub fn binary(&mut self, op: BinaryOp, flags: Flags, left: ConstId, right: ConstId) -> ConstId {
        let ty = self.constants.ty(left);
        self.fold_binary(op, left, right)
            .unwrap_or_else(|| self.constants.intern(ty, Constant::Binary(op, flags, [left, right])))
    }

    fn fold_binary(&mut self, op: BinaryOp, left: ConstId, right: ConstId) -> Option<ConstId> {
        let ty = self.constants.ty(left);
        let commutes = op != BinaryOp::Sub;
        let is_fixed_vector = self.types.vector_shape(ty).is_some_and(|shape| !shape.1);
        match (&self.constants[left], &self.constants[right]) {
            _ if self.constants.is_zero(right) => return Some(left),
            _ if self.constants.is_zero(left) && commutes => return Some(right),
            (Constant::Poison, _) | (_, Constant::Poison) => return Some(self.poison(ty)),
            _ if is_fixed_vector => {}
            (Constant::Undef, Constant::Undef) if op == BinaryOp::Xor => return Some(self.zero(ty)),
            (Constant::Undef, _) | (_, Constant::Undef) => return Some(self.undef(ty)),
            _ => {}
        }
        match (self.big_value(left), self.big_value(right)) {
            (Some(left), Some(right)) => return Some(self.fold_integers(op, ty, left, right)),
            (Some(_), None) if commutes => return Some(self.binary(op, Flags::NONE, right, left)),
            _ => {}
        }
        self.fold_lanes(op, left, right).or_else(|| self.reassociate(op, left, right))
    }

    fn fold_integers(&mut self, op: BinaryOp, ty: TypeId, left: BigUint, right: BigUint) -> ConstId {
        let value = match op {
            BinaryOp::Add => left + right,
            BinaryOp::Sub => (BigUint::from(1u8) << self.types.primitive_bits(ty)) + left - right,
            _ => left ^ right,
        };
        self.int_from_words(ty, &value.to_u64_digits())
    }

    fn fold_lanes(&mut self, op: BinaryOp, left: ConstId, right: ConstId) -> Option<ConstId> {
        let ty = self.constants.ty(left);
        if let (Some(left), Some(right)) = (self.splat_value(left), self.splat_value(right)) {
            let lane = self.binary(op, Flags::NONE, left, right);
            return Some(self.splat(ty, lane));
        }
        let pairs = self.lanes(left)?.into_iter().zip(self.lanes(right)?);
        let lanes: Vec<ConstId> =
            pairs.map(|(left, right)| self.binary(op, Flags::NONE, left, right)).collect();
        Some(self.aggregate(ty, &lanes))
    }

    /// Moves an expression to the left, and folds `(a op b) op c` if `b op c` folds.
    fn reassociate(&mut self, op: BinaryOp, left: ConstId, right: ConstId) -> Option<ConstId> {
        let is_expression = |id: ConstId| {
            matches!(
                self.constants[id],
                Constant::Cast(..) | Constant::Binary(..) | Constant::ExtractElement(_)
            )
        };
        match self.constants[left] {
            _ if op == BinaryOp::Sub && self.constants.ty(left) != TypeId::I1 => None,
            Constant::Binary(inner, _, [a, b]) if inner == op && op != BinaryOp::Sub => {
                let folded = self.binary(op, Flags::NONE, b, right);
                let stays = matches!(self.constants[folded], Constant::Binary(outer, ..) if outer == op);
                (!stays).then(|| self.binary(op, Flags::NONE, a, folded))
            }
            _ if !is_expression(left) && is_expression(right) && op != BinaryOp::Sub => {
                self.fold_binary(op, right, left)
            }
            _ if self.constants.ty(left) == TypeId::I1 && op != BinaryOp::Xor => {
                Some(self.binary(BinaryOp::Xor, Flags::NONE, left, right))
            }
            _ => None,
        }
    }

    /// A `getelementptr` with valid operands.
    pub fn gep(&mut self, mut gep: ConstGep) -> ConstId {
        let base = gep.operands[0];
        let pointer = self.constants.ty(base);
        let mut types = gep.operands.iter().map(|&operand| self.constants.ty(operand));
        let shape = types.find(|&ty| self.types.vector_shape(ty).is_some()).unwrap_or(pointer);
        let ty = self.types.shaped_like(shape, self.types.scalar(pointer));
        let stays_put =
            |index: &ConstId| self.constants.is_zero(*index) || self.constants.is_undefined(*index);
        match self.constants[base] {
            _ if gep.operands.len() == 1 => return base,
            Constant::Poison => return self.poison(ty),
            Constant::Undef => return self.undef(ty),
            _ if gep.in_range.is_none() && gep.operands[1..].iter().all(stays_put) => {
                return if ty == pointer { base } else { self.splat(ty, base) };
            }
            _ => {}
        }
        if self.types.vector_shape(ty).is_some() {
            self.shape_indices(&mut gep, shape);
        }
        self.constants.intern(ty, Constant::Gep(Box::new(gep)))
    }

    /// In a vector `getelementptr`, makes indices into structures scalars and all others vectors.
    fn shape_indices(&mut self, gep: &mut ConstGep, shape: TypeId) {
        let mut indexed: Option<TypeId> = None;
        for index in &mut gep.operands[1..] {
            let ty = self.constants.ty(*index);
            if indexed.is_some_and(|ty| self.types.as_struct(ty).is_some()) {
                *index = self.splat_value(*index).unwrap_or(*index);
            } else if self.types.vector_shape(ty).is_none() {
                let vector = self.types.shaped_like(shape, ty);
                *index = self.splat(vector, *index);
            }
            let field = self.constants.as_u64(*index).unwrap_or(0);
            indexed = indexed.map_or(Some(gep.source), |ty| self.types.element(ty, field));
        }
    }

    /// An `extractelement` with valid operands.
    pub fn extract_element(&mut self, vector: ConstId, index: ConstId) -> ConstId {
        let ty = self.types.scalar(self.constants.ty(vector));
        self.fold_extract(vector, index, ty)
            .unwrap_or_else(|| self.constants.intern(ty, Constant::ExtractElement([vector, index])))
    }

    fn fold_extract(&mut self, vector: ConstId, index: ConstId, ty: TypeId) -> Option<ConstId> {
        match self.constants[vector] {
            _ if self.constants.is_undefined(index) => return Some(self.poison(ty)),
            Constant::Poison => return Some(self.poison(ty)),
            Constant::Undef => return Some(self.undef(ty)),
            _ => self.constants.words(index)?,
        };
        let lane = self.constants.as_u64(index).unwrap_or(u64::MAX);
        let (len, scalable) = self.types.vector_shape(self.constants.ty(vector))?;
        match self.constants[vector].clone() {
            _ if lane >= len.into() && !scalable => Some(self.poison(ty)),
            Constant::Gep(mut gep) => {
                for operand in &mut gep.operands {
                    if self.types.vector_shape(self.constants.ty(*operand)).is_some() {
                        *operand = self.extract_element(*operand, index);
                    }
                }
                Some(self.gep(*gep))
            }
            Constant::InsertElement([into, value, at]) => Some(if self.constants.as_u64(at)? == lane {
                value
            } else {
                self.extract_element(into, index)
            }),
            _ if lane >= len.into() => None,
            _ => self.element(vector, lane).or_else(|| self.splat_value(vector)),
        }
    }

    /// An `insertelement` with valid operands.
    pub fn insert_element(&mut self, vector: ConstId, value: ConstId, index: ConstId) -> ConstId {
        let ty = self.constants.ty(vector);
        let lane = self.constants.words(index).map(|_| self.constants.as_u64(index).unwrap_or(u64::MAX));
        match (lane, self.types.element_count(ty)) {
            _ if self.constants.is_undefined(index) => self.poison(ty),
            _ if self.constants.is_zero(vector) && self.constants.is_zero(value) => vector,
            (Some(lane), Some(len)) if lane >= len => self.poison(ty),
            (Some(lane), Some(len)) if len <= crate::limits::MAX_EXPANSION.into() => {
                let pick = |other: u64| if other == lane { value } else { self.lane(vector, other) };
                let lanes: Vec<ConstId> = (0..len).map(pick).collect();
                self.aggregate(ty, &lanes)
            }
            _ => self.constants.intern(ty, Constant::InsertElement([vector, value, index])),
        }
    }

    fn lane(&mut self, vector: ConstId, lane: u64) -> ConstId {
        let index = self.int(TypeId::I32, lane);
        self.extract_element(vector, index)
    }

    /// A `shufflevector` with valid operands.
    pub fn shuffle_vector(&mut self, left: ConstId, right: ConstId, mask: ConstId) -> ConstId {
        let source = self.constants.ty(left);
        let element = self.types.scalar(source);
        let ty = self.types.shaped_like(self.constants.ty(mask), element);
        if self.constants.is_undefined(mask) {
            return self.poison(ty);
        }
        let (Some(len), Some(count @ ..=0xFF_FFFF)) =
            (self.types.element_count(source), self.types.element_count(ty))
        else {
            return self.scalable_shuffle(ty, [left, right, mask]);
        };
        let pick = |lane: u64| match self.element_bits(mask, lane) {
            Some(index) if index < len => self.lane(left, index),
            Some(index) => self.lane(right, index - len),
            None => self.undef(element),
        };
        let lanes: Vec<ConstId> = (0..count).map(pick).collect();
        self.aggregate(ty, &lanes)
    }

    /// A shuffle whose mask can only be all zero.
    fn scalable_shuffle(&mut self, ty: TypeId, [left, right, mask]: [ConstId; 3]) -> ConstId {
        let first = self.lane(left, 0);
        let is_number =
            matches!(self.constants[first], Constant::Int(_) | Constant::WideInt(_) | Constant::Float(_));
        let is_idiom = is_number && self.broadcast_value(left, right, mask).is_some();
        if is_idiom || self.constants.is_zero(first) || self.constants.is_undefined(first) {
            return self.splat(ty, first);
        }
        self.constants.intern(ty, Constant::ShuffleVector([left, right, mask]))
    }

    /// The idiom that spreads `value` over a scalable vector.
    pub(super) fn broadcast(&mut self, ty: TypeId, value: ConstId) -> ConstId {
        let (poison, first) = (self.poison(ty), self.int(TypeId::I64, 0));
        let inserted = self.constants.intern(ty, Constant::InsertElement([poison, value, first]));
        let mask_type = self.types.shaped_like(ty, TypeId::I32);
        let mask = self.zero(mask_type);
        self.constants.intern(ty, Constant::ShuffleVector([inserted, poison, mask]))
    }
}
