//! The bytes of initial values.

use bcforge_ir::{CastOp, ConstId, Constant, GlobalId, Type, TypeId};

use super::Program;
use crate::abi::space;
use crate::error::{Fault, Result};
use crate::limits::MAX_DATA_BYTES;

/// The address of a global, plus a constant.
#[derive(Clone, Copy, Debug)]
pub(super) struct Address {
    pub symbol: GlobalId,
    pub addend: i64,
}

#[derive(Debug, Default)]
pub(super) struct Data {
    pub bytes: Vec<u8>,
    /// The 64-bit pointers, by ascending offset.
    pub pointers: Vec<(usize, Address)>,
}

/// How much of [`MAX_DATA_BYTES`] the globals so far have taken. A line of input can ask for all of it.
#[derive(Default)]
pub(super) struct Room {
    taken: u64,
}

impl Room {
    /// Counts a global's bytes, and the most padding that it may need, before any memory is allocated for them.
    pub fn take(&mut self, size: u64, align: u64) -> Result<()> {
        self.taken = self.taken.saturating_add(size).saturating_add(align - 1);
        if self.taken > MAX_DATA_BYTES {
            return Err(Fault::limit(format!(
                "data and alignment take more than {MAX_DATA_BYTES} bytes in all"
            )));
        }
        Ok(())
    }
}

impl Program<'_> {
    pub(super) fn data(&self, value: ConstId, size: usize) -> Result<Data> {
        let mut data = Data { bytes: vec![0; size], pointers: Vec::new() };
        self.write_constant(&mut data, value, 0)?;
        Ok(data)
    }

    /// The position of each of the first `count` elements of an aggregate or vector, in bits.
    fn element_positions(&self, ty: TypeId, count: usize) -> Vec<u64> {
        let types = &self.module.ctx.types;
        let stride = match types[ty] {
            Type::Array { element, .. } => 8 * self.layout.alloc_size(types, element),
            Type::Vector { element, .. } => self.layout.size_in_bits(types, element),
            _ => return self.layout.field_offsets(types, ty).iter().map(|offset| 8 * offset).collect(),
        };
        (0..count as u64).map(|index| index * stride).collect()
    }

    /// Writes a constant at a position in bits.
    fn write_constant(&self, data: &mut Data, id: ConstId, at: u64) -> Result<()> {
        let (ctx, ty) = (&self.module.ctx, self.module.ctx.constants.ty(id));
        let bits = || self.layout.size_in_bits(&ctx.types, ty);
        match ctx.constants[id] {
            Constant::Null | Constant::Undef | Constant::Poison => {}
            Constant::WideInt(ref words) => write_bits(&mut data.bytes, at, words, bits()),
            Constant::Float(ref words) => write_bits(&mut data.bytes, at, words, bits()),
            Constant::Data(ref bytes) => data.bytes[at as usize / 8..][..bytes.len()].copy_from_slice(bytes),
            Constant::Aggregate(ref elements) => {
                for (&element, offset) in elements.iter().zip(self.element_positions(ty, elements.len())) {
                    self.write_constant(data, element, at + offset)?;
                }
            }
            _ => match self.evaluate(id)? {
                (None, value) => write_bits(&mut data.bytes, at, &[value as u64], bits()),
                (Some(symbol), addend) if bits() == 64 => {
                    data.pointers.push((at as usize / 8, Address { symbol, addend }))
                }
                (Some(_), _) => return Err(Fault::unsupported("an initial value with part of an address")),
            },
        }
        Ok(())
    }

    /// A scalar constant as a number, which may be relative to a global.
    pub(super) fn evaluate(&self, id: ConstId) -> Result<(Option<GlobalId>, i64)> {
        let ctx = &self.module.ctx;
        let space_of = |id: ConstId| ctx.types.address_space(ctx.constants.ty(id));
        let bits_of = |id: ConstId| self.layout.size_in_bits(&ctx.types, ctx.constants.ty(id));
        let refused = || Fault::unsupported("this constant expression in an initial value");
        match ctx.constants[id] {
            Constant::Int(value) => Ok((None, value as i64)),
            Constant::Null | Constant::Undef | Constant::Poison => Ok((None, 0)),
            Constant::Global(global) if space_of(id) != Some(space::LOCAL) => Ok((Some(global), 0)),
            Constant::Global(global) => {
                Ok((None, super::lds::fixed_address(self.module, global).ok_or_else(refused)?.into()))
            }
            Constant::DsoLocalEquivalent(inner) | Constant::NoCfi(inner) => self.evaluate(inner),
            Constant::Cast(CastOp::AddrSpaceCast, inner) if bits_of(id) != bits_of(inner) => {
                let null = |id: ConstId| i64::from(space::null(space_of(id).unwrap_or(space::FLAT)));
                (self.evaluate(inner)? == (None, null(inner))).then(|| (None, null(id))).ok_or_else(refused)
            }
            Constant::Cast(_, inner) => {
                let value = self.evaluate(inner)?;
                (value.0.is_none() && bits_of(inner) <= 64 || bits_of(id) == bits_of(inner))
                    .then_some(value)
                    .ok_or_else(refused)
            }
            Constant::Gep(ref gep) => {
                let ((symbol, mut offset), mut current) = (self.evaluate(gep.operands[0])?, gep.source);
                for (position, &index) in gep.operands[1..].iter().enumerate() {
                    let index = ctx.as_i64(index).ok_or_else(refused)?;
                    let outer = std::mem::replace(&mut current, TypeId::VOID);
                    let is_field = position > 0 && ctx.types.as_struct(outer).is_some();
                    current = if position == 0 {
                        outer
                    } else {
                        ctx.types
                            .element(outer, if is_field { index as u64 } else { 0 })
                            .ok_or_else(refused)?
                    };
                    offset = offset.wrapping_add(match is_field {
                        true => self.layout.field_offsets(&ctx.types, outer)[index as usize] as i64,
                        false => index.wrapping_mul(self.layout.alloc_size(&ctx.types, current) as i64),
                    });
                }
                Ok((symbol, offset))
            }
            _ => Err(refused()),
        }
    }
}

/// Sets the one bits among the low `count` of `words`, from bit `at` on.
fn write_bits(bytes: &mut [u8], at: u64, words: &[u64], count: u64) {
    for bit in
        (0..count.min(64 * words.len() as u64)).filter(|bit| words[*bit as usize / 64] >> (bit % 64) & 1 == 1)
    {
        bytes[((at + bit) / 8) as usize] |= 1 << ((at + bit) % 8);
    }
}
