//! Works out where each lane of a memory instruction points.

use bcforge_isa::{Class, Features, Generation, Inst, Operand, Reg, slot};

use super::Machine;
use crate::error::{FaultKind, Outcome};
use crate::memory::{
    PRIVATE_APERTURE, Place, SCRATCH_BASE, SCRATCH_QUEUE_OFFSET, SHARED_APERTURE, scratch_wave_offset,
};

/// The fields of a buffer resource that untyped accesses use.
#[derive(Clone, Copy, Default)]
pub struct Resource {
    pub base: u64,
    pub stride: u32,
    pub records: u32,
    is_swizzled: bool,
    adds_lane: bool,
    /// In a swizzled buffer: the records that are interleaved.
    index_stride: u32,
}

/// The part of an instruction's addresses that all lanes share.
pub struct Addressing<'a> {
    inst: &'a Inst,
    class: Class,
    /// The scalar base or offset.
    scalar: u64,
    resource: Resource,
}

/// A swizzled buffer interleaves its records in elements of this size.
const ELEMENT_BYTES: u64 = 4;

impl Machine<'_, '_> {
    pub(super) fn resource(&self, operand: Operand) -> Outcome<Resource> {
        let Some(reg) = operand.reg().filter(|reg| !reg.is_sizeless()) else {
            return Ok(Resource::default());
        };
        let low = self.defined(self.wave.scalar(reg.part(0, 2)), "the buffer resource")?;
        let high = self.defined(self.wave.scalar(reg.part(2, 2)), "the buffer resource")?;
        let swizzle_shift = if self.target().generation() >= Generation::Gfx11 { 62 } else { 63 };
        Ok(Resource {
            base: low << 16 >> 16,
            stride: (low >> 48) as u32 & 0x3fff,
            records: high as u32,
            is_swizzled: low >> swizzle_shift != 0,
            index_stride: 8 << (high >> 53 & 3),
            adds_lane: high >> 55 & 1 != 0,
        })
    }

    pub(super) fn addressing<'a>(&self, inst: &'a Inst, class: Class) -> Outcome<Addressing<'a>> {
        let is_buffer = class == Class::Buffer;
        let resource = if is_buffer { self.resource(inst.srcs[slot::BASE])? } else { Resource::default() };
        let scalar = self.wave.uniform(inst.srcs[if is_buffer { slot::SOFFSET } else { slot::BASE }]);
        Ok(Addressing {
            inst,
            class,
            scalar: self.defined(scalar, "the scalar part of the address")?,
            resource,
        })
    }

    /// The one or two dwords of a lane's VGPR address; zero if there is none.
    fn lane_address(&self, inst: &Inst, lane: usize) -> Outcome<u64> {
        let Some(reg) = inst.srcs[slot::ADDRESS].reg() else { return Ok(0) };
        let (low, high) = (
            self.wave.lane(reg, 0, lane),
            if reg.count() > 1 { self.wave.lane(reg, 1, lane) } else { (0, false) },
        );
        if (low.1 || high.1) && self.environment.options.checks.undefined {
            return Err(FaultKind::UndefinedValue.because(format!("the address in {reg} is undefined")));
        }
        Ok(u64::from(high.0) << 32 | u64::from(low.0))
    }

    /// The place of `length` bytes, `offset` past the lane's address.
    #[inline]
    pub(super) fn place(
        &self,
        addressing: &Addressing,
        lane: usize,
        offset: i32,
        length: u32,
    ) -> Outcome<Place> {
        let vector = self.lane_address(addressing.inst, lane)?;
        let address = addressing.scalar.wrapping_add(vector).wrapping_add_signed(offset.into());
        match addressing.class {
            Class::Buffer => self.buffer_place(addressing, vector, lane, offset, length),
            Class::Lds => self.lds_place(address as u32, length),
            Class::Scratch => self.scratch_place(address as u32),
            Class::Flat if address >> 32 == SHARED_APERTURE >> 32 => Ok(Place::Lds(address as u32)),
            Class::Flat if address >> 32 == PRIVATE_APERTURE >> 32 => self.scratch_place(address as u32),
            _ => Ok(Place::Global(address)),
        }
    }

    /// Before gfx9, `m0` holds the limit of LDS addresses.
    fn lds_place(&self, address: u32, length: u32) -> Outcome<Place> {
        if self.target().generation() < Generation::Gfx9 {
            let limit = self.defined(self.wave.scalar(Reg::M0), "the LDS limit in m0")?;
            if u64::from(address) + u64::from(length) > limit {
                return Err(FaultKind::BadAccess
                    .because(format!("LDS offset {address} is beyond the limit {limit} in m0")));
            }
        }
        Ok(Place::Lds(address))
    }

    /// Flat and scratch instructions reach the wave's scratch only if `flat_scratch` points at it.
    fn scratch_place(&self, offset: u32) -> Outcome<Place> {
        let wave_offset = scratch_wave_offset(self.wave.number);
        let (reg, expected) = match self.target().generation() {
            _ if self.target().has_feature(Features::ARCHITECTED_SCRATCH) => {
                return Ok(Place::Scratch(offset));
            }
            Generation::Gfx7 | Generation::Gfx8 => {
                (Reg::FLAT_SCRATCH_HI, (SCRATCH_QUEUE_OFFSET + wave_offset) >> 8)
            }
            _ => (Reg::FLAT_SCRATCH, SCRATCH_BASE + wave_offset),
        };
        if self.defined(self.wave.scalar(reg), "flat_scratch")? != expected {
            return Err(FaultKind::BadAccess.because("flat_scratch does not point at this wave's scratch"));
        }
        Ok(Place::Scratch(offset))
    }

    fn buffer_place(
        &self,
        addressing: &Addressing,
        vector: u64,
        lane: usize,
        offset: i32,
        length: u32,
    ) -> Outcome<Place> {
        let (mods, resource) = (&addressing.inst.mods, &addressing.resource);
        let base = resource.base + u64::from(addressing.scalar as u32);
        if mods.addr64 {
            return Ok(Place::Global(base.wrapping_add(vector).wrapping_add_signed(offset.into())));
        }
        let (index, vector_offset) =
            if mods.idxen { (vector as u32, (vector >> 32) as u32) } else { (0, vector as u32) };
        let offset = u64::from(vector_offset.wrapping_add_signed(offset));
        let index = u64::from(index) + if resource.adds_lane { lane as u64 } else { 0 };
        let (stride, records) = (u64::from(resource.stride), u64::from(resource.records));
        if !resource.is_swizzled {
            let is_in_range = if mods.idxen && stride != 0 {
                index < records
            } else {
                offset + u64::from(length) <= records
            };
            return Ok(if is_in_range {
                Place::Global(base + index * stride + offset)
            } else {
                Place::Nowhere
            });
        }
        let interleaved = u64::from(resource.index_stride);
        let row = index / interleaved * stride + offset / ELEMENT_BYTES * ELEMENT_BYTES;
        let address = base + row * interleaved + index % interleaved * ELEMENT_BYTES + offset % ELEMENT_BYTES;
        if resource.base < SCRATCH_BASE { Ok(Place::Global(address)) } else { self.unswizzle(address, lane) }
    }

    /// Turns an address within the wave's scratch into the lane's own offset.
    fn unswizzle(&self, address: u64, lane: usize) -> Outcome<Place> {
        let within = address.wrapping_sub(SCRATCH_BASE + scratch_wave_offset(self.wave.number));
        let (element, lanes) = (within / ELEMENT_BYTES, u64::from(self.target().wave_size()));
        match u32::try_from(element / lanes * ELEMENT_BYTES + within % ELEMENT_BYTES) {
            Ok(offset) if element % lanes == lane as u64 => Ok(Place::Scratch(offset)),
            _ => Err(FaultKind::BadAccess.because("the address lies in the scratch of another lane or wave")),
        }
    }
}
