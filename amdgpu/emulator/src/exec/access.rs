//! Loads, stores and atomics.

use bcforge_isa::{Class, Effects, Generation, Inst, Operand, Reg, op, slot};

use super::Machine;
use super::address::Addressing;
use super::atomic::{self, Combine};
use crate::checks::Stream;
use crate::error::{FaultKind, Outcome};
use crate::memory::Place;
use crate::program::Step;
use crate::wave::{POISON, Scalar, lanes_of};

/// A dword, and whether it is undefined.
type Dword = (u32, bool);

#[derive(Clone, Copy)]
enum Direction {
    Load,
    Store,
    Atomic(Combine),
    /// `ds_append` and `ds_consume`: adds this for each active lane.
    Count(i32),
}

#[derive(Clone, Copy)]
pub struct Access {
    direction: Direction,
    /// The size at each address.
    bytes: u32,
    is_signed: bool,
    /// For a `d16` access, the shift of the register's half.
    half: Option<u32>,
    /// For an LDS access with two addresses, the unit of their offsets.
    pair_unit: Option<u32>,
}

impl Access {
    pub fn new(inst: &Inst) -> Option<Access> {
        let (effects, mods) = (inst.op.effects(), &inst.mods);
        let plain =
            Access { direction: Direction::Load, bytes: 4, is_signed: false, half: None, pair_unit: None };
        if matches!(inst.op, op::DS_APPEND | op::DS_CONSUME) && !mods.gds {
            return Some(Access {
                direction: Direction::Count(if inst.op == op::DS_APPEND { 1 } else { -1 }),
                ..plain
            });
        }
        let mut words: Vec<&str> = inst.op.name().split('_').skip(1).collect();
        let mut take =
            |word: &str| words.iter().position(|other| *other == word).map(|at| words.remove(at)).is_some();
        let [is_half, is_high, is_pair, is_strided, ..] =
            ["d16", "hi", "2addr", "stride64", "rtn", "atomic", "buffer"].map(&mut take);
        let ty = words.pop()?;
        let stem = words.join("_");
        let element_bits: u32 = ty.trim_start_matches(char::is_alphabetic).parse().ok()?;
        let bytes = if stem == "pk_add" { 4 } else { element_bits / 8 };
        let direction = match stem.as_str() {
            _ if mods.gds || mods.lds || mods.tfe || inst.op.class() == Class::Image => return None,
            "load" => Direction::Load,
            "store" => Direction::Store,
            _ if effects.contains(Effects::ATOMIC) && !is_pair => Direction::Atomic(atomic::find(&stem, ty)?),
            _ => return None,
        };
        Some(Access {
            direction,
            bytes,
            is_signed: ty.starts_with('i'),
            half: is_half.then_some(if is_high { 16 } else { 0 }),
            pair_unit: is_pair.then_some(if is_strided { 64 * bytes } else { bytes }),
        })
    }

    fn extend(&self, value: u32) -> u32 {
        let unused = 32 - 8 * self.bytes.min(4);
        if self.is_signed { ((value << unused) as i32 >> unused) as u32 } else { value << unused >> unused }
    }
}

/// One address of an instruction: its offset, and its data's registers.
#[derive(Clone, Copy)]
struct Piece {
    offset: i32,
    data: Option<Reg>,
    /// The first dword of the result that it fills.
    first_result: u8,
}

fn pieces(access: &Access, inst: &Inst) -> impl Iterator<Item = Piece> + Clone + use<> {
    let unit = access.pair_unit.unwrap_or(1) as i32;
    let first = Piece { offset: inst.mods.offset * unit, data: inst.srcs[slot::DATA].reg(), first_result: 0 };
    let offset = i32::from(inst.mods.offset1) * unit;
    let second = Piece { offset, data: inst.srcs[slot::DATA1].reg(), first_result: (access.bytes / 4) as u8 };
    std::iter::once(first).chain(access.pair_unit.map(|_| second))
}

/// Which memories the lanes of a flat instruction have reached.
#[derive(Default)]
struct Reached {
    lds: bool,
    other: bool,
}

impl Machine<'_, '_> {
    pub(super) fn access(&mut self, access: &Access, step: &Step) -> Outcome {
        let (inst, exec) = (&step.inst, self.wave.exec());
        if step.class == Class::Smem {
            return self.scalar_load(access, step);
        }
        let mut reached = Reached::default();
        if let Direction::Count(sign) = access.direction {
            self.count(inst, sign)?;
        } else if exec != 0 {
            let addressing = self.addressing(inst, step.class)?;
            let is_shared_atomic =
                matches!(access.direction, Direction::Atomic(_)) && step.class != Class::Lds;
            let _guard = is_shared_atomic.then(|| self.environment.global.lock_for_atomics());
            for lane in lanes_of(exec) {
                self.access_lane(access, step, &addressing, lane, &mut reached)
                    .map_err(|fault| fault.in_lane(lane))?;
            }
        }
        self.count_in_flight(step, &reached);
        Ok(())
    }

    fn access_lane(
        &mut self,
        access: &Access,
        step: &Step,
        addressing: &Addressing,
        lane: usize,
        reached: &mut Reached,
    ) -> Outcome {
        let (inst, length, dwords) = (&step.inst, access.bytes.min(4), access.bytes.div_ceil(4) as usize);
        // The result may overwrite the address, so every place is found before anything moves.
        let mut places = [[Place::Nowhere; 4]; 2];
        for (piece, places) in pieces(access, inst).zip(&mut places) {
            for (index, place) in (0..).zip(&mut places[..dwords]) {
                *place = self.place(addressing, lane, piece.offset + 4 * index, length)?;
            }
            self.check_alignment(access, places[0])?;
        }
        *(if matches!(places[0][0], Place::Lds(_)) { &mut reached.lds } else { &mut reached.other }) = true;
        for (piece, places) in pieces(access, inst).zip(&places) {
            match access.direction {
                Direction::Atomic(combine) => self.atomic(combine, inst, &places[..dwords], lane)?,
                Direction::Store => self.store(access, piece, &places[..dwords], lane)?,
                _ => self.load(access, inst, piece, &places[..dwords], lane)?,
            }
        }
        Ok(())
    }

    /// Atomics need natural alignment, and before gfx9 all LDS accesses do.
    fn check_alignment(&self, access: &Access, place: Place) -> Outcome {
        let is_atomic = matches!(access.direction, Direction::Atomic(_));
        let address = match place {
            Place::Lds(offset) if is_atomic || self.target().generation() < Generation::Gfx9 => offset.into(),
            Place::Global(address) if is_atomic => address,
            _ => return Ok(()),
        };
        let alignment = access.bytes.next_power_of_two();
        if address.is_multiple_of(alignment.into()) {
            return Ok(());
        }
        Err(FaultKind::BadAccess.because(format!("address {address:#x} is not a multiple of {alignment}")))
    }

    #[inline]
    fn read(&self, place: Place, length: u32, lane: usize) -> Outcome<Dword> {
        match place {
            Place::Global(address) => self.environment.global.read(address, length),
            Place::Lds(offset) => self.lds.read(offset, length, 0),
            Place::Scratch(offset) => self.wave.scratch.read(offset, length, lane),
            Place::Nowhere => Ok((0, false)),
        }
    }

    #[inline]
    fn write(&mut self, place: Place, length: u32, lane: usize, value: Dword) -> Outcome {
        match place {
            Place::Global(address) => self.environment.global.write(address, length, value.0),
            Place::Lds(offset) => self.lds.write(offset, length, 0, value),
            Place::Scratch(offset) => self.wave.scratch.write(offset, length, lane, value),
            Place::Nowhere => Ok(()),
        }
    }

    fn load(&mut self, access: &Access, inst: &Inst, piece: Piece, places: &[Place], lane: usize) -> Outcome {
        let Some(result) = inst.defs[0].reg() else { return Ok(()) };
        for (dword, place) in (piece.first_result..).zip(places) {
            let (value, is_undefined) = self.read(*place, access.bytes.min(4), lane)?;
            let (value, (old, was_undefined)) = (access.extend(value), self.wave.lane(result, dword, lane));
            let merged = |shift: u32| {
                (old & !(0xffff << shift) | (value & 0xffff) << shift, is_undefined && was_undefined)
            };
            self.wave.set_lane(result, dword, lane, access.half.map_or((value, is_undefined), merged));
        }
        Ok(())
    }

    fn store(&mut self, access: &Access, piece: Piece, places: &[Place], lane: usize) -> Outcome {
        let Some(data) = piece.data else { return Ok(()) };
        for (dword, place) in (0..).zip(places) {
            let (value, is_undefined) = self.wave.lane(data, dword, lane);
            self.write(*place, access.bytes.min(4), lane, (value >> access.half.unwrap_or(0), is_undefined))?;
        }
        Ok(())
    }

    fn atomic(&mut self, combine: Combine, inst: &Inst, places: &[Place], lane: usize) -> Outcome {
        let dwords = places.len() as u8;
        let value_at = |reg: Option<Reg>, first: u8| -> u64 {
            let Some(reg) = reg.filter(|reg| !reg.is_scalar() && first < reg.count()) else { return 0 };
            (0..dwords)
                .map(|dword| u64::from(self.wave.lane(reg, first + dword, lane).0) << (32 * dword))
                .sum()
        };
        let data = inst.srcs[slot::DATA].reg();
        let second = if inst.op.class() == Class::Lds {
            value_at(inst.srcs[slot::DATA1].reg(), 0)
        } else {
            value_at(data, dwords)
        };
        let mut old = [(0, false); 2];
        for (dword, place) in old.iter_mut().zip(places) {
            *dword = self.read(*place, 4, lane)?;
        }
        let new = combine(u64::from(old[1].0) << 32 | u64::from(old[0].0), value_at(data, 0), second);
        for (dword, place) in (0..).zip(places) {
            self.write(*place, 4, lane, ((new >> (32 * dword)) as u32, false))?;
            if let Some(result) = inst.defs[0].reg() {
                self.wave.set_lane(result, dword, lane, old[usize::from(dword)]);
            }
        }
        Ok(())
    }

    fn count(&mut self, inst: &Inst, sign: i32) -> Outcome {
        let base = self.defined(self.wave.scalar(Reg::M0), "the address in m0")? as u16;
        let (place, exec) =
            (Place::Lds(u32::from(base).wrapping_add_signed(inst.mods.offset)), self.wave.exec());
        let old = self.read(place, 4, 0)?;
        for (result, lane) in
            inst.defs[0].reg().into_iter().flat_map(|reg| lanes_of(exec).map(move |lane| (reg, lane)))
        {
            self.wave.set_lane(result, 0, lane, old);
        }
        self.write(place, 4, 0, (old.0.wrapping_add_signed(sign * exec.count_ones() as i32), old.1))
    }

    /// Enters the access in its counters, and gives it its registers until they are waited for.
    fn count_in_flight(&mut self, step: &Step, reached: &Reached) {
        let (generation, result, waits) =
            (self.target().generation(), step.inst.defs[0], &mut self.wave.waits);
        let only_if = |applies: bool| if applies { result } else { Operand::None };
        if matches!(step.class, Class::Lds | Class::Flat) {
            waits.issue(Stream::Lds);
            waits.claim(Stream::Lds, only_if(step.class == Class::Lds || reached.lds), step);
        }
        if step.class != Class::Lds {
            let stream = if result.is_none() && generation >= Generation::Gfx10 {
                Stream::Store
            } else {
                Stream::Load
            };
            waits.issue(stream);
            waits.claim(stream, only_if(reached.other || !reached.lds), step);
        }
        let data = step.inst.srcs[slot::DATA];
        if generation == Generation::Gfx6 && step.class == Class::Buffer && !data.is_none() {
            waits.issue(Stream::Export);
            waits.claim(Stream::Export, data, step);
        }
    }

    /// Compilers round scalar loads up, so only the first dword must be in bounds; the rest are
    /// undefined if they are not. A buffer resource gives zero beyond its range.
    fn scalar_load(&mut self, access: &Access, step: &Step) -> Outcome {
        let (inst, global) = (&step.inst, &self.environment.global);
        let (Direction::Load, Some(result)) = (access.direction, inst.defs[0].reg()) else {
            return Err(super::unsupported(inst));
        };
        let soffset = self.defined(self.wave.uniform(inst.srcs[slot::SOFFSET]), "the offset")?;
        let is_signed = self.target().generation() >= Generation::Gfx9;
        let offset = soffset.wrapping_add(if is_signed {
            inst.mods.offset as u64
        } else {
            u64::from(inst.mods.offset as u32)
        });
        let (base, range) = match inst.srcs[slot::BASE] {
            Operand::Reg(reg) if reg.count() == 4 => {
                let resource = self.resource(reg.into())?;
                (resource.base, u64::from(resource.records) * u64::from(resource.stride.max(1)))
            }
            base => (self.defined(self.wave.uniform(base), "the address")?, u64::MAX),
        };
        let address = base.wrapping_add(offset);
        if !address.is_multiple_of(access.bytes.min(4).into()) {
            return Err(FaultKind::BadAccess.because(format!("a scalar load cannot start at {address:#x}")));
        }
        for dword in 0..result.count() {
            let further = 4 * u64::from(dword);
            let (value, is_undefined) = match global.read(address.wrapping_add(further), access.bytes.min(4))
            {
                _ if range != u64::MAX && offset.wrapping_add(further) >= range => (0, false),
                Err(_) if dword > 0 => (POISON, true),
                read => read?,
            };
            let value = Scalar::new(access.extend(value).into(), is_undefined);
            self.write_scalar(result.part(dword, 1).into(), value)?;
        }
        self.wave.waits.issue(Stream::Scalar);
        self.wave.waits.claim(Stream::Scalar, result.into(), step);
        Ok(())
    }
}
