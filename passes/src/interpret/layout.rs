//! How values of each type are shaped, and how they lie in memory.

use bcforge_ir::text::type_to_string;
use bcforge_ir::{Module, Type, TypeId};

use super::Datum;
use super::integer::mask;
use super::memory::Byte;
use super::stop::{Result, Stop};

#[derive(Clone, Copy)]
pub(super) struct Layout<'m>(pub &'m Module);

impl Layout<'_> {
    /// The bits in a scalar, or in each lane of a vector.
    pub fn width(self, ty: TypeId) -> Result<u32> {
        let types = &self.0.ctx.types;
        let width = match types[types.scalar(ty)] {
            Type::Int(bits) => Some(bits),
            Type::Float(kind) => Some(kind.bits()),
            Type::Ptr(space) => Some(self.0.data_layout.pointer_bits(space)),
            _ => None,
        };
        width.filter(|&bits| bits <= u128::BITS && !types.is_scalable(ty)).ok_or_else(|| self.unsupported(ty))
    }

    pub fn unsupported(self, ty: TypeId) -> Stop {
        Stop::unsupported(format_args!("a value of type {}", type_to_string(&self.0.ctx, ty)))
    }

    pub fn store_size(self, ty: TypeId) -> u64 {
        self.0.data_layout.store_size(&self.0.ctx.types, ty)
    }

    pub fn alloc_size(self, ty: TypeId) -> u64 {
        self.0.data_layout.alloc_size(&self.0.ctx.types, ty)
    }

    /// The type and byte offset of each member of an array or structure.
    pub fn members(self, ty: TypeId) -> Vec<(TypeId, usize)> {
        let types = &self.0.ctx.types;
        match &types[ty] {
            &Type::Array { element, len } => {
                let size = self.alloc_size(element);
                (0..len).map(|index| (element, (index * size) as usize)).collect()
            }
            other => {
                let offsets = self.0.data_layout.field_offsets(types, ty);
                other.children().zip(&*offsets).map(|(field, &offset)| (field, offset as usize)).collect()
            }
        }
    }

    /// A value of type `ty` whose scalars all have the low bits of `bits`, or are all poison.
    pub fn filled(self, ty: TypeId, bits: Option<u128>) -> Result<Datum> {
        let types = &self.0.ctx.types;
        let Some(count) = types.element_count(ty) else {
            let width = self.width(ty)?;
            return Ok(bits.map(|bits| bits & mask(width)).into());
        };
        let elements = (0..count).filter_map(|index| types.element(ty, index));
        elements.map(|element| self.filled(element, bits)).collect::<Result<_>>().map(Datum::List)
    }

    /// Writes a value over the start of `bytes`. Padding stays as it is.
    pub fn encode(self, ty: TypeId, value: &Datum, bytes: &mut [Byte]) -> Result<()> {
        if self.0.ctx.types.is_aggregate(ty) {
            let mut members = self.members(ty).into_iter().zip(value.lanes());
            return members
                .try_for_each(|((ty, offset), value)| self.encode(ty, value, &mut bytes[offset..]));
        }
        let width = self.byte_width(ty)?;
        if let (Some(bits), false) = (value.bits(), width.is_multiple_of(8)) {
            let bytes = bytes[..width.div_ceil(8) as usize].iter_mut();
            bytes.zip(bits.to_le_bytes()).for_each(|(byte, value)| *byte = Some(value));
            return Ok(());
        }
        let padded = value.lanes().len() * width as usize;
        let mut lanes = value.lanes().to_vec();
        lanes.resize(padded.next_multiple_of(8).div_ceil(width as usize), Datum::Bits(0));
        let parts = regroup(&lanes, width, 8).take(padded.div_ceil(8));
        bytes.iter_mut().zip(parts).for_each(|(byte, part)| *byte = part.bits().map(|bits| bits as u8));
        Ok(())
    }

    /// Reads a value from the start of `bytes`.
    pub fn decode(self, ty: TypeId, bytes: &[Byte]) -> Result<Datum> {
        if self.0.ctx.types.is_aggregate(ty) {
            let members = self.members(ty).into_iter().map(|(ty, offset)| self.decode(ty, &bytes[offset..]));
            return members.collect::<Result<_>>().map(Datum::List);
        }
        let bytes = &bytes[..self.store_size(ty) as usize];
        let parts: Vec<Datum> = bytes.iter().map(|byte| byte.map(u128::from).into()).collect();
        Ok(self.collect(ty, regroup(&parts, 8, self.byte_width(ty)?)))
    }

    pub fn bitcast(self, value: &Datum, from: TypeId, to: TypeId) -> Result<Datum> {
        let (old, new) = (self.width(from)?, self.width(to)?);
        if old != new {
            self.byte_width(to)?;
        }
        Ok(self.collect(to, regroup(value.lanes(), old, new)))
    }

    /// [`Self::width`], for uses that depend on the order of bytes.
    fn byte_width(self, ty: TypeId) -> Result<u32> {
        match self.0.data_layout.is_big_endian() {
            true => Err(Stop::unsupported("big-endian data")),
            false => self.width(ty),
        }
    }

    fn collect(self, ty: TypeId, mut lanes: impl Iterator<Item = Datum>) -> Datum {
        match self.0.ctx.types.vector_shape(ty) {
            Some((len, _)) => Datum::List(lanes.take(len as usize).collect()),
            None => lanes.next().unwrap_or(Datum::Poison),
        }
    }
}

/// Cuts the bits of `parts`, each `old` wide and the first lowest, into pieces that are `new` wide. A piece
/// is poison if any of its bits is.
fn regroup(parts: &[Datum], old: u32, new: u32) -> impl Iterator<Item = Datum> + '_ {
    let (old, new) = (old as usize, new as usize);
    (0..parts.len() * old / new).map(move |piece| {
        let start = piece * new;
        let bits = (start / old..(start + new).div_ceil(old)).try_fold(0, |bits, index| {
            let part = parts[index].bits()? >> start.saturating_sub(index * old);
            Some(bits | part << (index * old).saturating_sub(start))
        });
        bits.map(|bits| bits & mask(new as u32)).into()
    })
}
