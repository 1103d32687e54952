//! Buffers: the `raw` and `struct` intrinsics, `s.buffer.load`, and accesses through fat pointers.
//!
//! The arguments of an intrinsic are: any data, the resource, for `struct` an index, a vector and a
//! scalar offset, for `tbuffer` a format, and the cache policy.

use bcforge_ir::{self as ir, AttrKind};
use bcforge_isa::{Features, Generation, Modifiers, Op, op, slot};

use super::Lowerer;
use super::atomic::atomic_instruction;
use super::bits::{Shape, words_for};
use super::intrinsic::{Lowering, Site};
use crate::error::{Fault, Result};
use crate::lir::builder::Builder;
use crate::lir::{self, Cache, IntOp, Slot, Space, Template, Value, Words};
use crate::mir::Kind;
use crate::mir::families::buffer_instruction;

const OFFSET_LIMIT: u32 = 4096;
const VOLATILE: u64 = 1 << 31;
/// How many operations deep an offset is searched for being uniform.
const DEEPEST_UNIFORM_OFFSET: u32 = 4;

/// The part of each instruction's name that says which atomic it is.
const ATOMICS: [(&str, &str); 18] = [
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
    ("cond.sub.u32", "cond_sub_u"),
    ("sub.clamp.u32", "csub_u"),
];

/// Where in a buffer an access goes, and how.
struct Place {
    resource: Words,
    index: Option<Value>,
    offset: Value,
    scalar_offset: Value,
    mods: Modifiers,
    /// It stays even if nothing reads its result.
    is_kept: bool,
}

impl Builder {
    /// The instruction for an access `extra` bytes past `place`, and its operands. Its `count` words of
    /// result come back in the registers of the data, if there is any.
    fn buffer_template(
        &mut self,
        op: Op,
        place: &Place,
        extra: u32,
        data: &[Value],
        count: usize,
    ) -> (Template, Words) {
        let offset = self.int_const(IntOp::Add, place.offset, extra);
        // Range checks see the two offsets apart, so a constant moves only if the rest is not negative.
        let (variable, constant) =
            match (self.as_const(offset), self.function.with_constant(offset, IntOp::Add)) {
                // A load to LDS adds its constant on both sides.
                _ if place.mods.lds => (Some(offset), place.mods.offset as u32),
                (Some(bits @ ..OFFSET_LIMIT), _) => (None, bits),
                (_, Some((rest, bits @ ..OFFSET_LIMIT))) if self.possible(rest) >> 31 == 0 => {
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
        srcs[slot::SOFFSET] = match self.as_const(place.scalar_offset) {
            Some(bits @ ..=64) if self.is_before(Generation::Gfx12) => Slot::Imm(bits.into()),
            Some(0) => Slot::None,
            _ => Slot::Uniform(1),
        };
        values.extend((srcs[slot::SOFFSET] == Slot::Uniform(1)).then_some(place.scalar_offset));
        let mods = Modifiers {
            idxen: place.index.is_some(),
            offen: variable.is_some(),
            offset: constant as i32,
            ..place.mods
        };
        let mut template = Template::of_kind(Kind::with_mods(op, Default::default(), &mods), &[], &srcs);
        template.defs.extend((count > 0).then_some(vgprs(count)));
        template.tied.extend((count > 0 && !data.is_empty()).then_some((0, slot::DATA as u8)));
        template.has_effects = count == 0 || !data.is_empty() || place.is_kept;
        (template, values)
    }

    fn buffer_access(&mut self, op: Op, place: &Place, extra: u32, data: &[Value], count: usize) -> Words {
        let (template, values) = self.buffer_template(op, place, extra, data, count);
        self.machine(template, &values)
    }

    /// A load that reports failures writes nothing where it fails, so its registers start as zeros.
    pub(super) fn load_with_status(
        &mut self,
        mut template: Template,
        mut values: Words,
        has_status: bool,
    ) -> Words {
        if let (true, &[result]) = (has_status, &template.defs[..]) {
            template = template.updating(result);
            values.extend(std::iter::repeat_n(self.constant(0), result.words()));
        }
        self.machine(template, &values)
    }

    /// Appends a load, store or atomic with `count` words of result. Through a fat pointer, which is an offset
    /// and a resource, it becomes a buffer instruction here, since a divergent resource needs a loop.
    pub(super) fn access_memory(
        &mut self,
        operation: lir::Op,
        address: &[Value],
        data: &[Value],
        count: usize,
    ) -> Words {
        let (access, op) = match operation {
            lir::Op::Load(access) | lir::Op::Store(access) if access.space == Space::Buffer => {
                (access, buffer_instruction(count == 0, access.bytes.into()))
            }
            lir::Op::Atomic(access, ops) if access.space == Space::Buffer => (access, ops[0]),
            _ => return self.append(operation, &[address, data].concat(), std::iter::repeat_n(false, count)),
        };
        let mut mods = Modifiers::DEFAULT;
        access.cache.apply(&mut mods);
        let (resource, scalar_offset) = (Words::from_slice(&address[1..]), self.constant(0));
        let place = Place {
            resource,
            index: None,
            offset: address[0],
            scalar_offset,
            mods,
            is_kept: access.is_volatile,
        };
        self.buffer_access(op, &place, 0, data, count)
    }
}

impl Lowerer<'_> {
    pub(super) fn buffer_intrinsic(&mut self, name: &str, site: Site<'_>) -> Lowering {
        if name == "s.buffer.load" {
            return self.constant_buffer_load(site).map(Some);
        }
        let Some((kind @ ("raw" | "struct"), rest)) = name.split_once('.') else { return Ok(None) };
        let (rest, has_index) = (rest.trim_start_matches("ptr."), kind == "struct");
        if rest == "buffer.load.lds" {
            return self.buffer_load_to_lds(site.args, has_index).map(Some);
        }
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
            site.args.split_at(site.args.len() - 4 - usize::from(has_index) - usize::from(is_typed));
        let mut place = self.place(args[0], &args[1..], has_index)?;
        if is_typed {
            place.mods.format = self.immediate(args[args.len() - 2])? as u8;
        }
        if let Some((_, operation)) = atomic {
            return self.buffer_atomic(operation, place, data, site).map(Some);
        }
        let is_volatile = self.immediate(args[args.len() - 1])? & VOLATILE != 0;
        place.is_kept = is_volatile || rest.starts_with("atomic.");
        if is_volatile {
            self.volatile_cache(is_store).apply(&mut place.mods);
            self.prepare_volatile(is_store);
        }
        let words = match is_formatted {
            true => self.formatted_access(is_typed, place, data.first().copied(), site)?,
            false => self.plain_access(&place, data.first().copied(), site)?,
        };
        if is_volatile {
            self.complete_volatile(is_store);
        }
        Ok(Some(words))
    }

    /// What the last argument of a buffer or image intrinsic asks for.
    pub(super) fn cache_policy(&self, bits: u64) -> Cache {
        let has = |bit: u32| bits >> bit & 1 == 1;
        if self.subtarget.is_gfx12() {
            return Cache { th: bits as u8 & 7, scope: bits as u8 >> 3 & 3, ..Cache::default() };
        }
        let (dlc, scc) =
            (has(2) && self.subtarget.is_rdna(), has(4) && self.subtarget.has_feature(Features::CDNA2));
        Cache { glc: has(0), slc: has(1), dlc, scc, ..Cache::default() }
    }

    /// `args` start with the index or the offsets, and end with the cache policy.
    fn place(&mut self, resource: ir::Value, args: &[ir::Value], has_index: bool) -> Result<Place> {
        let (resource, index) =
            (self.packed(resource)?, has_index.then(|| self.word(args[0], false)).transpose()?);
        let args = &args[usize::from(has_index)..];
        let mut mods = Modifiers::DEFAULT;
        self.cache_policy(self.immediate(args[args.len() - 1])?).apply(&mut mods);
        let (offset, scalar_offset) = (self.word(args[0], false)?, self.word(args[1], false)?);
        Ok(Place { resource, index, offset, scalar_offset, mods, is_kept: false })
    }

    /// The shape of what is stored or loaded, and whether a load also gives its status.
    fn accessed(&self, data: Option<ir::Value>, site: Site<'_>) -> Result<(Shape, bool)> {
        match self.leaves(data.map_or(site.ty, |value| self.type_of(value)))?[..] {
            [only] => Ok((only.shape, false)),
            [value, status] if data.is_none() && status.shape.bits() == 32 => Ok((value.shape, true)),
            _ => Err(Fault::unsupported("a buffer access to an aggregate")),
        }
    }

    fn plain_access(&mut self, place: &Place, data: Option<ir::Value>, site: Site<'_>) -> Result<Words> {
        let ((shape, has_status), data) =
            (self.accessed(data, site)?, data.map(|value| self.packed(value)).transpose()?);
        let (bytes, mut done) = (shape.bits().div_ceil(8), 0);
        let sizes = [16, 12, 8, 4, 2, 1]
            .into_iter()
            .filter(|&size| self.subtarget.has(buffer_instruction(false, size as usize)));
        if has_status {
            let size = sizes
                .filter(|&size| size >= bytes)
                .min()
                .ok_or_else(|| Fault::unsupported("a status for so wide a load"))?;
            let results =
                self.load_and_status(buffer_instruction(false, size as usize), place, words_for(8 * size));
            return Ok(self.b.unpack(shape, &results).into_iter().chain(results.last().copied()).collect());
        }
        let mut pieces: Vec<(Words, u32)> = Vec::new();
        while let Some(size) = sizes.clone().find(|&size| size <= bytes - done) {
            let op = buffer_instruction(data.is_some(), size as usize);
            let part = data.as_ref().map(|data| self.b.field(data, 8 * done, 8 * size)).unwrap_or_default();
            let count = if data.is_some() { 0 } else { words_for(8 * size) };
            pieces.push((self.b.buffer_access(op, place, done, &part, count), 8 * size));
            done += size;
        }
        let packed = self.b.concat(pieces.iter().map(|(words, bits)| (&words[..], *bits)));
        Ok(if data.is_some() { packed } else { self.b.unpack(shape, &packed) })
    }

    fn load_and_status(&mut self, op: Op, place: &Place, count: usize) -> Words {
        let (template, values) = self.b.buffer_template(op, place, 0, &[], count + 1);
        self.b.load_with_status(template.with_mods(|mods| mods.tfe = true), values, true)
    }

    fn formatted_access(
        &mut self,
        is_typed: bool,
        place: Place,
        data: Option<ir::Value>,
        site: Site<'_>,
    ) -> Result<Words> {
        let (shape, has_status) = self.accessed(data, site)?;
        let registers = self.component_registers(shape, shape.len)?;
        let (family, action) =
            (if is_typed { "tbuffer" } else { "buffer" }, if data.is_some() { "store" } else { "load" });
        let width = if shape.scalar.bits == 16 { "d16_" } else { "" };
        let op = "xyzw"
            .get(..shape.len)
            .and_then(|parts| Op::from_name(&format!("{family}_{action}_{width}format_{parts}")));
        let op = op.ok_or_else(|| Fault::unsupported("a formatted access to this type"))?;
        if let Some(data) = data {
            let data = if self.packs_components(shape) { self.packed(data)? } else { self.value(data)? };
            return Ok(self.b.buffer_access(op, &place, 0, &data, 0));
        }
        let results = match has_status {
            true => self.load_and_status(op, &place, registers),
            false => self.b.buffer_access(op, &place, 0, &[], registers),
        };
        Ok(self
            .join_components(shape, &results, shape.len)
            .into_iter()
            .chain(results.get(registers).copied())
            .collect())
    }

    fn buffer_atomic(
        &mut self,
        operation: &str,
        mut place: Place,
        data: &[ir::Value],
        site: Site<'_>,
    ) -> Result<Words> {
        let (shape, data) = (self.shape(site.ty)?, self.join_all(data, |this, &value| this.packed(value))?);
        let (count, returns) = (words_for(shape.bits()), self.is_used[site.inst]);
        let op = match (shape.len, shape.scalar.float) {
            (2, Some(ir::FloatKind::Half)) if operation == "add_f" => Some(op::BUFFER_ATOMIC_PK_ADD_F16),
            (2, Some(ir::FloatKind::BFloat)) if operation == "add_f" => Some(op::BUFFER_ATOMIC_PK_ADD_BF16),
            _ => atomic_instruction("buffer_atomic", operation, count)
                .filter(|_| shape.len == 1 && shape.bits() >= 32),
        };
        let op = op.ok_or_else(|| Fault::unsupported("a buffer atomic of this type"))?;
        if returns && self.subtarget.signature(op)?.defs[0].is_none() {
            return Err(self.subtarget.lacks(format!("the result of {}", op.name())));
        }
        (place.mods.glc, place.mods.dlc, place.mods.th) = (false, false, place.mods.th & !1);
        let old = self.b.buffer_access(op, &place, 0, &data, if returns { count } else { 0 });
        Ok(if returns { self.b.unpack(shape, &old) } else { old })
    }

    /// The resource is followed by a place in LDS and a size. An offset for both sides precedes the policy.
    fn buffer_load_to_lds(&mut self, args: &[ir::Value], has_index: bool) -> Result<Words> {
        let (mut place, op) = (
            self.place(args[0], &args[3..], has_index)?,
            self.lds_load_instruction("buffer", self.immediate(args[2])?)?.0,
        );
        (place.mods.lds, place.mods.offset) = (true, self.immediate(args[args.len() - 2])? as i32);
        let (template, mut values) = self.b.buffer_template(op, &place, 0, &[], 0);
        values.push(self.word(args[1], false)?);
        Ok(self.b.machine(template.reading_m0(), &values))
    }

    /// Whether a value is made of constants and `inreg` arguments alone.
    fn is_plainly_uniform(&self, value: ir::Value, depth: u32) -> bool {
        match (value.as_arg(), value.as_inst()) {
            (Some(number), _) => {
                self.routine.kernel().is_some()
                    || self
                        .ctx
                        .attributes
                        .of_param(self.routine.attributes, number as usize)
                        .has(AttrKind::InReg)
            }
            (_, Some(inst)) => {
                depth > 0
                    && matches!(self.body[inst].op, ir::Op::Binary(_) | ir::Op::Cast(_))
                    && self
                        .body
                        .operands(inst)
                        .iter()
                        .all(|&operand| self.is_plainly_uniform(operand, depth - 1))
            }
            _ => true,
        }
    }

    /// `s.buffer.load` takes a resource, an offset and a policy. It is a vector load if lanes may differ.
    fn constant_buffer_load(&mut self, site: Site<'_>) -> Result<Words> {
        const LOADS: [Op; 5] = [
            op::S_BUFFER_LOAD_B32,
            op::S_BUFFER_LOAD_B64,
            op::S_BUFFER_LOAD_B128,
            op::S_BUFFER_LOAD_B256,
            op::S_BUFFER_LOAD_B512,
        ];
        let (args, shape) = (site.args, self.shape(site.ty)?);
        let mut place = self.place(args[0], &[args[1], args[1], args[2]], false)?;
        let count = words_for(shape.bits()).next_power_of_two();
        let op = LOADS.get(count.ilog2() as usize).filter(|_| shape.bits() >= 32);
        let Some(&op) = op.filter(|_| self.is_plainly_uniform(args[1], DEEPEST_UNIFORM_OFFSET)) else {
            place.scalar_offset = self.b.constant(0);
            return self.plain_access(&place, None, site);
        };
        let fits = |&bits: &u32| bits % 4 == 0 && self.subtarget.scalar_offsets().contains(&bits.into());
        let constant = self.b.as_const(place.offset).filter(fits);
        let srcs = [
            Slot::None,
            Slot::None,
            Slot::Uniform(4),
            if constant.is_some() { Slot::None } else { Slot::Uniform(1) },
        ];
        let glc = place.mods.glc && !self.subtarget.is_before(Generation::Gfx8);
        let mods =
            Modifiers { offset: constant.unwrap_or(0) as i32, glc, slc: false, scc: false, ..place.mods };
        place.resource.extend(constant.is_none().then_some(place.offset));
        let template = Template::new(op, &[Slot::Scalar(count as u8)], &srcs).with_mods(|own| *own = mods);
        let packed = self.b.machine(template.pure(), &place.resource);
        Ok(self.b.unpack(shape, &packed))
    }
}
