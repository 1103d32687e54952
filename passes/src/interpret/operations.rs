//! The operations that compute a value from values. Instructions and constant expressions share them.

use bcforge_ir::{BinaryOp, CastOp, Flags, FloatKind, Op, TypeId};
use smallvec::SmallVec;

use super::integer::{Width, mask};
use super::stop::{Result, Stop};
use super::{Datum, Machine, float};

/// An operand with its type.
pub(super) type Typed = (TypeId, Datum);

/// One lane of each operand, where `None` is poison.
type Lanes = [Option<u128>];

impl Machine<'_> {
    pub(super) fn operation(&self, op: Op, flags: Flags, ty: TypeId, args: &[Typed]) -> Result<Datum> {
        let from = args[0].0;
        match op {
            Op::Binary(op) if !op.is_float() => {
                let width = self.width(ty)?;
                self.each_lane(ty, args, |lane| width.binary(op, flags, lane[0], lane[1]))
            }
            Op::Binary(op) => self.each_defined_lane(ty, flags, args, |lane| {
                float::binary(self.format(ty)?, op, lane[0], lane[1]).map(Some)
            }),
            Op::FNeg => self.each_defined_lane(ty, flags, args, |lane| {
                Ok(Some(lane[0] ^ float::sign_bit(self.format(ty)?)))
            }),
            Op::ICmp(predicate) => self.each_defined_lane(ty, flags, args, |lane| {
                Ok(self.width(from)?.compare(predicate, flags, lane[0], lane[1]))
            }),
            Op::FCmp(predicate) => self.each_defined_lane(ty, flags, args, |lane| {
                float::compare(self.format(from)?, predicate, lane[0], lane[1]).map(Some)
            }),
            Op::Cast(CastOp::Bitcast) => self.layout.bitcast(&args[0].1, from, ty),
            Op::Cast(op) => {
                self.each_defined_lane(ty, flags, args, |lane| self.cast(op, flags, from, ty, lane[0]))
            }
            Op::Select => self.restrict(ty, flags, self.select(ty, args)?),
            Op::Freeze => Ok(freeze(&args[0].1, self.unspecified(ty)?)),
            Op::ExtractElement => Ok(lane_index(&args[0].1, &args[1].1)
                .map_or(Datum::Poison, |index| args[0].1.lane(index).clone())),
            Op::InsertElement => {
                let Some(index) = lane_index(&args[0].1, &args[2].1) else {
                    return self.layout.filled(ty, None);
                };
                let mut lanes = args[0].1.lanes().to_vec();
                lanes[index] = args[1].1.clone();
                Ok(Datum::List(lanes))
            }
            Op::ShuffleVector => {
                let both = [args[0].1.lanes(), args[1].1.lanes()].concat();
                let pick =
                    |index: &Datum| index.bits().map_or(Datum::Poison, |index| both[index as usize].clone());
                Ok(Datum::List(args[2].1.lanes().iter().map(pick).collect()))
            }
            Op::Gep(source) => {
                self.each_defined_lane(ty, flags, args, |lane| self.gep(source, flags, args, lane))
            }
            _ => Err(Stop::unsupported(op.keyword())),
        }
    }

    pub(super) fn width(&self, ty: TypeId) -> Result<Width> {
        self.layout.width(ty).map(Width)
    }

    pub(super) fn format(&self, ty: TypeId) -> Result<FloatKind> {
        let types = &self.module.ctx.types;
        types.float_kind(types.scalar(ty)).ok_or_else(|| self.layout.unsupported(ty))
    }

    /// The value that this run gives to `undef`.
    pub(super) fn unspecified(&self, ty: TypeId) -> Result<Datum> {
        self.layout.filled(ty, Some(u128::from_le_bytes([self.options.fill; 16])))
    }

    /// Makes a scalar or vector of type `ty`, each lane from the same lane of `args`.
    pub(super) fn each_lane(
        &self,
        ty: TypeId,
        args: &[Typed],
        compute: impl Fn(&Lanes) -> Result<Option<u128>>,
    ) -> Result<Datum> {
        let lane = |index: usize| {
            let lanes: SmallVec<[Option<u128>; 4]> =
                args.iter().map(|(_, arg)| arg.lane(index).bits()).collect();
            compute(&lanes).map(Datum::from)
        };
        match self.module.ctx.types.vector_shape(ty) {
            Some((len, _)) => (0..len as usize).map(lane).collect::<Result<_>>().map(Datum::List),
            None => lane(0),
        }
    }

    /// As [`Self::each_lane`], for an operation that gives poison if an operand is poison, or if `flags`
    /// exclude an operand or the result.
    pub(super) fn each_defined_lane(
        &self,
        ty: TypeId,
        flags: Flags,
        args: &[Typed],
        compute: impl Fn(&[u128]) -> Result<Option<u128>>,
    ) -> Result<Datum> {
        self.each_lane(ty, args, |lanes| {
            let mut defined: SmallVec<[u128; 4]> = SmallVec::new();
            for (&lane, &(ty, _)) in lanes.iter().zip(args) {
                let Some(bits) = self.allowed(ty, flags, lane)? else { return Ok(None) };
                defined.push(bits);
            }
            self.allowed(ty, flags, compute(&defined)?)
        })
    }

    fn allowed(&self, ty: TypeId, flags: Flags, lane: Option<u128>) -> Result<Option<u128>> {
        match lane {
            Some(bits) if !flags.is_empty() && self.module.ctx.types.is_float_like(ty) => {
                Ok((!float::is_excluded(self.format(ty)?, flags, bits)?).then_some(bits))
            }
            _ => Ok(lane),
        }
    }

    /// Makes poison of the lanes that fast-math flags exclude.
    pub(super) fn restrict(&self, ty: TypeId, flags: Flags, value: Datum) -> Result<Datum> {
        match !flags.is_empty() && self.module.ctx.types.is_float_like(ty) {
            true => self.each_lane(ty, &[(ty, value)], |lane| self.allowed(ty, flags, lane[0])),
            false => Ok(value),
        }
    }

    fn select(&self, ty: TypeId, args: &[Typed]) -> Result<Datum> {
        match args[0].1 {
            Datum::Poison => self.layout.filled(ty, None),
            Datum::Bits(condition) => Ok(args[2 - condition as usize].1.clone()),
            Datum::List(_) => self
                .each_lane(ty, args, |lane| Ok(lane[0].and_then(|condition| lane[2 - condition as usize]))),
        }
    }

    fn cast(&self, op: CastOp, flags: Flags, from: TypeId, to: TypeId, bits: u128) -> Result<Option<u128>> {
        let (old, new) = (self.width(from)?, self.width(to)?);
        if flags.contains(Flags::NNEG) && old.signed(bits) < 0 {
            return Ok(None);
        }
        Ok(match op {
            CastOp::Trunc => old.truncate(bits, new).under(flags),
            CastOp::SExt => Some(new.wrap(old.signed(bits))),
            CastOp::FpTrunc | CastOp::FpExt => {
                Some(float::convert(self.format(from)?, self.format(to)?, bits)?)
            }
            CastOp::SiToFp => Some(float::from_signed(self.format(to)?, old.signed(bits))?),
            CastOp::UiToFp => Some(float::from_unsigned(self.format(to)?, bits)?),
            CastOp::FpToSi | CastOp::FpToUi => {
                let (value, fits) = float::to_integer(self.format(from)?, bits, new, op == CastOp::FpToSi)?;
                fits.then_some(value)
            }
            _ => Some(bits & mask(new.0)),
        })
    }

    /// One lane of a `getelementptr`, whose flags apply to each step.
    fn gep(&self, source: TypeId, flags: Flags, args: &[Typed], lane: &[u128]) -> Result<Option<u128>> {
        let (types, data_layout) = (&self.module.ctx.types, &self.module.data_layout);
        let space = types.address_space(types.scalar(args[0].0)).unwrap_or(0);
        let width = Width(data_layout.index_bits(space));
        let signed = if flags.contains(Flags::NUSW) { Flags::NSW } else { Flags::NONE };
        let (wrap, bounds) = (flags & Flags::NUW | signed, self.memory.bounds(lane[0] as u64));
        let (mut address, mut walked) = (lane[0], None);
        for (&index, &(index_type, _)) in lane.iter().zip(args).skip(1) {
            let element =
                walked.map_or(Some(source), |outer| types.element(outer, index as u64)).unwrap_or(source);
            let offset = match walked.filter(|&outer| types.as_struct(outer).is_some()) {
                Some(structure) => Some(data_layout.field_offsets(types, structure)[index as usize].into()),
                None => {
                    let own = self.width(index_type)?;
                    let index = match own.0 > width.0 {
                        true => own.truncate(index, width).under(wrap),
                        false => Some(width.wrap(own.signed(index))),
                    };
                    let size = width.wrap(self.layout.alloc_size(element).into());
                    index.and_then(|index| width.wrapping(BinaryOp::Mul, index, size).under(wrap))
                }
            };
            let Some(offset) = offset else { return Ok(None) };
            let sum = width.wrapping(BinaryOp::Add, address & mask(width.0), offset);
            let is_outside =
                offset != 0 && !bounds.as_ref().is_some_and(|it| it.contains(&(sum.bits as u64)));
            if (flags.contains(Flags::NUW) && sum.unsigned_overflow)
                || (flags.contains(Flags::NUSW) && sum.unsigned_overflow != (width.signed(offset) < 0))
                || (flags.contains(Flags::INBOUNDS) && is_outside)
            {
                return Ok(None);
            }
            (address, walked) = (address & !mask(width.0) | sum.bits, Some(element));
        }
        Ok(Some(address))
    }
}

fn lane_index(vector: &Datum, index: &Datum) -> Option<usize> {
    usize::try_from(index.bits()?).ok().filter(|&index| index < vector.lanes().len())
}

fn freeze(value: &Datum, otherwise: Datum) -> Datum {
    match (value, otherwise) {
        (Datum::Poison, otherwise) => otherwise,
        (Datum::List(elements), Datum::List(others)) => {
            Datum::List(elements.iter().zip(others).map(|(element, other)| freeze(element, other)).collect())
        }
        _ => value.clone(),
    }
}
