//! The `raw` and `struct` buffer intrinsics. Their arguments are: any data, the resource, for `struct`
//! an index, a vector and a scalar offset, for `tbuffer` a format, and the cache policy.

use bcforge_ir::{self as ir};
use bcforge_isa::{Features, Modifiers, Op, slot};

use super::Lowerer;
use super::atomic::atomic_instruction;
use super::bits::{Shape, words_for};
use super::intrinsic::{Lowering, Site};
use crate::error::{Fault, Result};
use crate::lir::{Cache, IntOp, Slot, Template, Value, Words};
use crate::mir::Kind;
use crate::select::buffer_instruction;

const OFFSET_LIMIT: u32 = 4096;
const VOLATILE: u64 = 1 << 31;

/// The part of each instruction's name that says which atomic it is.
const ATOMICS: [(&str, &str); 16] = [
    ("swap", "swap_b"),
    ("cmpswap", "cmpswap_b"),
    ("add", "add_u"),
    ("sub", "sub_u"),
    ("smin", "min_i"),
    ("umin", "min_u"),
    ("smax", "max_i"),
    ("umax", "max_u"),
    ("and", "and_b"),
    ("or", "or_b"),
    ("xor", "xor_b"),
    ("inc", "inc_u"),
    ("dec", "dec_u"),
    ("fadd", "add_f"),
    ("fmin", "min_f"),
    ("fmax", "max_f"),
];

/// Where in a buffer an access goes, and how.
struct Place {
    resource: Words,
    index: Option<Value>,
    offset: Value,
    scalar_offset: Value,
    mods: Modifiers,
    is_volatile: bool,
}

impl Lowerer<'_> {
    pub(super) fn buffer_intrinsic(&mut self, name: &str, site: Site<'_>) -> Lowering {
        let Some((kind @ ("raw" | "struct"), rest)) = name.split_once('.') else { return Ok(None) };
        let rest = rest.trim_start_matches("ptr.");
        let (is_typed, is_store) = (rest.starts_with("tbuffer."), rest.contains(".store"));
        let atomic =
            rest.strip_prefix("buffer.atomic.").and_then(|name| ATOMICS.iter().find(|row| row.0 == name));
        let is_formatted = is_typed || rest.ends_with(".format");
        if !(is_formatted
            || atomic.is_some()
            || matches!(rest, "buffer.load" | "buffer.store" | "atomic.buffer.load"))
        {
            return Ok(None);
        }
        let (data, args) =
            site.args.split_at(site.args.len() - 4 - usize::from(kind == "struct") - usize::from(is_typed));
        let mut place = self.place(args, kind == "struct", is_typed)?;
        let shape = self.shape(data.first().map_or(site.ty, |&value| self.type_of(value)))?;
        let data = self.join_all(data, |this, &value| this.packed(value))?;
        let packed = if let Some((_, operation)) = atomic {
            self.buffer_atomic(operation, place, shape, &data, self.is_used[site.inst])?
        } else {
            let is_volatile = place.is_volatile;
            place.is_volatile |= rest.starts_with("atomic.");
            let packed = match is_formatted {
                true => self.buffer_access(
                    format_instruction(is_typed, is_store, shape)?,
                    &place,
                    0,
                    &data,
                    if is_store { 0 } else { words_for(shape.bits()) },
                ),
                false => self.plain_buffer_access(&place, shape, is_store.then_some(&data))?,
            };
            if is_volatile {
                self.complete_volatile(is_store);
            }
            packed
        };
        Ok(Some(if packed.is_empty() { packed } else { self.b.unpack(shape, &packed) }))
    }

    /// What the last argument of a buffer or image intrinsic asks for.
    pub(super) fn cache_policy(&self, bits: u64) -> Cache {
        let has = |bit: u32| bits >> bit & 1 == 1;
        if self.subtarget.is_gfx12() {
            return Cache { th: bits as u8 & 7, scope: bits as u8 >> 3 & 3, ..Cache::default() };
        }
        let (dlc, scc) = (has(2) && self.subtarget.is_rdna(), has(4) && self.subtarget.has_feature(Features::CDNA2));
        Cache { glc: has(0), slc: has(1), dlc, scc, ..Cache::default() }
    }

    fn place(&mut self, args: &[ir::Value], has_index: bool, has_format: bool) -> Result<Place> {
        let (resource, index) =
            (self.packed(args[0])?, has_index.then(|| self.word(args[1], false)).transpose()?);
        let args = &args[1 + usize::from(has_index)..];
        let policy = self.immediate(args[args.len() - 1])?;
        let mut mods = Modifiers::DEFAULT;
        self.cache_policy(policy).apply(&mut mods);
        if has_format {
            mods.format = self.immediate(args[2])? as u8;
        }
        let (offset, scalar_offset) = (self.word(args[0], false)?, self.word(args[1], false)?);
        Ok(Place { resource, index, offset, scalar_offset, mods, is_volatile: policy & VOLATILE != 0 })
    }

    /// The instruction for an access `extra` bytes past `place`, and its operands.
    fn buffer_template(&mut self, op: Op, place: &Place, extra: u32, data: &[Value]) -> (Template, Words) {
        let offset = self.b.int_const(IntOp::Add, place.offset, extra);
        // Range checks see the two offsets apart, so a constant moves only if the rest is not negative.
        let (variable, constant) =
            match (self.b.as_const(offset), self.b.function.with_constant(offset, IntOp::Add)) {
                (Some(bits @ ..OFFSET_LIMIT), _) => (None, bits),
                (_, Some((rest, bits @ ..OFFSET_LIMIT))) if self.b.possible(rest) >> 31 == 0 => {
                    (Some(rest), bits)
                }
                _ => (Some(offset), 0),
            };
        let mut values: Words = place.index.into_iter().chain(variable).collect();
        let vgprs = |count: usize| if count == 0 { Slot::None } else { Slot::Vector(count as u8) };
        let mut srcs = [Slot::None; 4];
        (srcs[slot::ADDRESS], srcs[slot::DATA], srcs[slot::BASE]) =
            (vgprs(values.len()), vgprs(data.len()), Slot::Uniform(4));
        values.extend(data.iter().chain(&place.resource).copied());
        srcs[slot::SOFFSET] = match self.b.as_const(place.scalar_offset) {
            Some(0) if self.subtarget.is_gfx12() => Slot::None,
            Some(bits @ ..=64) if !self.subtarget.is_gfx12() => Slot::Imm(bits.into()),
            _ => Slot::Uniform(1),
        };
        values.extend((srcs[slot::SOFFSET] == Slot::Uniform(1)).then_some(place.scalar_offset));
        let mut mods = Modifiers {
            idxen: place.index.is_some(),
            offen: variable.is_some(),
            offset: constant as i32,
            ..place.mods
        };
        if place.is_volatile && op.effects().contains(bcforge_isa::Effects::LOADS) == data.is_empty() {
            self.volatile_cache(!data.is_empty()).apply(&mut mods);
        }
        (Template::of_kind(Kind::Machine { op, encoding: Default::default(), mods }, &[], &srcs), values)
    }

    /// A load of `count` words, or a store.
    fn buffer_access(&mut self, op: Op, place: &Place, extra: u32, data: &[Value], count: usize) -> Words {
        let (mut template, values) = self.buffer_template(op, place, extra, data);
        template.defs.extend((count > 0).then_some(Slot::Vector(count as u8)));
        template.has_effects = count == 0 || place.is_volatile;
        self.b.machine(template, &values)
    }

    fn plain_buffer_access(&mut self, place: &Place, shape: Shape, data: Option<&Words>) -> Result<Words> {
        let (bytes, mut done) = (shape.bits().div_ceil(8), 0);
        let mut pieces: Vec<(Words, u32)> = Vec::new();
        let sizes = [16, 12, 8, 4, 2, 1].into_iter().filter(|&size| self.subtarget.has(buffer_instruction(false, size as usize)));
        while let Some(size) = sizes.clone().find(|&size| size <= bytes - done) {
            let op = buffer_instruction(data.is_some(), size as usize);
            let part = data.map(|data| self.b.field(data, 8 * done, 8 * size)).unwrap_or_default();
            let count = if data.is_some() { 0 } else { words_for(8 * size) };
            pieces.push((self.buffer_access(op, place, done, &part, count), 8 * size));
            done += size;
        }
        Ok(self.b.concat(pieces.iter().map(|(words, bits)| (&words[..], *bits))))
    }

    /// The old value comes back in the registers of the data.
    fn buffer_atomic(
        &mut self,
        operation: &str,
        mut place: Place,
        shape: Shape,
        data: &[Value],
        returns: bool,
    ) -> Result<Words> {
        let count = words_for(shape.bits());
        let op = atomic_instruction("buffer_atomic", operation, count)
            .filter(|_| shape.len == 1 && shape.bits() >= 32);
        let op = op.ok_or_else(|| Fault::unsupported("a buffer atomic of this type"))?;
        (place.mods.glc, place.mods.dlc, place.mods.th) = (false, false, place.mods.th & !1);
        let (mut template, values) = self.buffer_template(op, &place, 0, data);
        if returns {
            template.defs.push(Slot::Vector(count as u8));
            template.tied.push((0, slot::DATA as u8));
        }
        Ok(self.b.machine(template, &values))
    }
}

fn format_instruction(is_typed: bool, is_store: bool, shape: Shape) -> Result<Op> {
    let (family, action) =
        (if is_typed { "tbuffer" } else { "buffer" }, if is_store { "store" } else { "load" });
    let width = [(16, "d16_"), (32, "")].into_iter().find(|row| row.0 == shape.scalar.bits);
    let name = width
        .zip("xyzw".get(..shape.len))
        .map(|((_, width), parts)| format!("{family}_{action}_{width}format_{parts}"));
    name.and_then(|name| Op::from_name(&name))
        .ok_or_else(|| Fault::unsupported("a formatted buffer access of this type"))
}
