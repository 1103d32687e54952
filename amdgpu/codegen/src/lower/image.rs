//! The image intrinsics. Their arguments are: any data, a mask of components, the address, the resource,
//! for sampling a sampler and whether coordinates are unnormalised, failure control, and the cache policy.

use bcforge_ir::{self as ir};
use bcforge_isa::{Features, Generation, Modifiers, Op, op, slot};

use super::Lowerer;
use super::bits::Shape;
use super::intrinsic::{Lowering, Site};
use crate::abi::shader::Stage;
use crate::error::{Fault, Result};
use crate::lir::{Slot, Template, Value, Words};
use crate::mir::Kind;

/// By the hardware's number: the name, the gradients in each direction, and whether there are layers.
const DIMENSIONS: [(&str, usize, bool); 8] = [
    ("1d", 1, false),
    ("2d", 2, false),
    ("3d", 3, false),
    ("cube", 2, true),
    ("1darray", 1, true),
    ("2darray", 2, true),
    ("2dmsaa", 2, false),
    ("2darraymsaa", 2, true),
];

/// What the name of an intrinsic says.
struct Form<'a> {
    /// Such as `sample`, `c` and `lz`.
    words: Vec<&'a str>,
    dimension: usize,
}

impl Form<'_> {
    fn count(&self, wanted: &[&str]) -> usize {
        self.words.iter().filter(|word| wanted.contains(word)).count()
    }

    fn has_sampler(&self) -> bool {
        self.count(&["sample", "gather4", "gather4h", "getlod"]) > 0
    }

    /// Whether the level of detail comes from the neighbouring lanes.
    fn takes_derivatives(&self) -> bool {
        self.has_sampler() && self.count(&["l", "lz", "d", "cd"]) == 0
    }

    fn op(&self, has_short_gradients: bool) -> Option<Op> {
        let spell = |word: &&str| match *word {
            "getlod" => "_get_lod".to_owned(),
            "getresinfo" => "_get_resinfo".to_owned(),
            "fmin" | "fmax" => format!("_{}_flt", &word[1..]),
            "x" => String::new(),
            _ => format!("_{word}"),
        };
        let name: String = self.words.iter().map(spell).collect();
        Op::from_name(&format!("image{name}{}", if has_short_gradients { "_g16" } else { "" }))
    }
}

/// An instruction being put together.
struct Access {
    op: Op,
    mods: Modifiers,
    address: Words,
    resource: Words,
    sampler: Words,
}

impl Access {
    /// With `result` words that come back in the registers of `data`, or in new ones if there is none.
    fn template(&self, data: &[Value], result: usize) -> (Template, Words) {
        let slot = |words: &[Value], slot: fn(u8) -> Slot| {
            if words.is_empty() { Slot::None } else { slot(words.len() as u8) }
        };
        let srcs = [
            slot(&self.address, Slot::Vector),
            slot(data, Slot::Vector),
            slot(&self.resource, Slot::Uniform),
            slot(&self.sampler, Slot::Uniform),
        ];
        let mut template =
            Template::of_kind(Kind::with_mods(self.op, Default::default(), &self.mods), &[], &srcs);
        template.defs.extend((result > 0).then_some(Slot::Vector(result as u8)));
        template.tied.extend((result > 0 && !data.is_empty()).then_some((0, slot::DATA as u8)));
        (template, [&self.address[..], data, &self.resource, &self.sampler].concat().into())
    }
}

impl Lowerer<'_> {
    pub(super) fn image_intrinsic(&mut self, name: &str, site: Site<'_>) -> Lowering {
        if name == "image.bvh.intersect.ray" {
            return self.intersect_ray(site).map(Some);
        }
        let Some((operation, dimension)) = name.strip_prefix("image.").and_then(|rest| rest.rsplit_once('.'))
        else {
            return Ok(None);
        };
        let Some(dimension) = DIMENSIONS.iter().position(|row| row.0 == dimension) else { return Ok(None) };
        let form = Form { words: operation.split('.').collect(), dimension };
        if form.op(false).is_none() {
            return Ok(None);
        }
        let (is_atomic, is_store) = (form.words[0] == "atomic", form.words[0] == "store");
        let (data, rest) = site.args.split_at(usize::from(is_atomic || is_store) + form.count(&["cmpswap"]));
        let mut access = self.image_access(&form, &rest[usize::from(!is_atomic)..])?;
        if is_atomic {
            return self.image_atomic(access, data, site).map(Some);
        }
        access.mods.dmask = self.immediate(rest[0])? as u8 & 0xf;
        if form.takes_derivatives() && self.routine.stage() == Some(Stage::Pixel) {
            self.need_quads();
        }
        if is_store { self.image_store(access, data[0]) } else { self.image_load(access, &form, site) }
            .map(Some)
    }

    /// `args` start with the address.
    fn image_access(&mut self, form: &Form<'_>, args: &[ir::Value]) -> Result<Access> {
        let (address, rest) = args.split_at(args.len() - if form.has_sampler() { 5 } else { 3 });
        let (_, gradients, is_layered) = DIMENSIONS[form.dimension];
        let (extras, rest_of_address) = address.split_at(form.count(&["o", "b", "c"]));
        let (gradients, coordinates) = rest_of_address.split_at(2 * gradients * form.count(&["d", "cd"]));
        let is_short = |values: &[ir::Value]| {
            values.first().map(|&value| Ok(self.shape(self.type_of(value))?.bits() == 16)).transpose()
        };
        let (a16, g16) = (is_short(coordinates)? == Some(true), is_short(gradients)?);
        let is_rdna = self.subtarget.is_rdna();
        if (a16 && self.subtarget.is_before(Generation::Gfx9))
            || (!is_rdna && g16.is_some_and(|g16| g16 != a16))
        {
            return Err(self.subtarget.lacks("an image address with these 16-bit parts"));
        }
        let op = form
            .op(is_rdna && g16 == Some(true))
            .ok_or_else(|| self.subtarget.lacks("this image operation"))?;
        self.subtarget.signature(op)?;
        let mut words = self.join_all(extras, |this, &arg| this.value(arg))?;
        for group in gradients.chunks((gradients.len() / 2).max(1)).chain([coordinates]) {
            let (parts, bits) = (
                self.join_all(group, |this, &arg| this.value(arg))?,
                self.shape(self.type_of(group[0]))?.bits(),
            );
            words.extend(self.b.concat(parts.chunks(1).map(|part| (part, bits))));
        }
        let failure = self.immediate(rest[rest.len() - 2])?;
        let mut mods = Modifiers { a16, tfe: failure & 1 != 0, lwe: failure & 2 != 0, ..Modifiers::DEFAULT };
        (mods.dim, mods.da) = if is_rdna { (form.dimension as u8, false) } else { (0, is_layered) };
        mods.unorm =
            if form.has_sampler() { self.immediate(rest[2])? != 0 } else { !self.subtarget.is_gfx12() };
        self.cache_policy(self.immediate(rest[rest.len() - 1])?).apply(&mut mods);
        let (resource, sampler) =
            (self.packed(rest[0])?, if form.has_sampler() { self.packed(rest[1])? } else { Words::new() });
        if resource.len() != 8 {
            return Err(Fault::unsupported("an image resource of 128 bits"));
        }
        Ok(Access { op, mods, address: words, resource, sampler })
    }

    /// Whether 16-bit components go two to a register.
    pub(super) fn packs_components(&self, shape: Shape) -> bool {
        shape.scalar.bits == 16 && !self.subtarget.has_feature(Features::UNPACKED_D16)
    }

    /// The registers that `count` components take.
    pub(super) fn component_registers(&self, shape: Shape, count: usize) -> Result<usize> {
        match shape.scalar.bits {
            16 if self.subtarget.is_before(Generation::Gfx8) => {
                Err(self.subtarget.lacks("a format with 16-bit components"))
            }
            16 | 32 => Ok(if self.packs_components(shape) { count.div_ceil(2) } else { count }),
            _ => Err(Fault::unsupported("a formatted access to this type")),
        }
    }

    /// The value whose first `count` components are in `registers`. The others are undefined.
    pub(super) fn join_components(&mut self, shape: Shape, registers: &[Value], count: usize) -> Words {
        let count = count.min(shape.len);
        let mut words = match self.packs_components(shape) {
            true => self.b.unpack(Shape { len: count, ..shape }, registers),
            false => Words::from_slice(&registers[..count]),
        };
        words.resize(shape.len, self.b.undef(false));
        words
    }

    fn image_load(&mut self, mut access: Access, form: &Form<'_>, site: Site<'_>) -> Result<Words> {
        let leaves = self.leaves(site.ty)?;
        let (shape, has_status) = (leaves[0].shape, access.mods.tfe || access.mods.lwe);
        if access.mods.dmask == 0 && !has_status {
            return self.blank(site.ty, false);
        }
        access.mods.dmask = access.mods.dmask.max(1);
        let gathers =
            form.words[0].starts_with("gather4") || (form.words[0] == "msaa" && form.count(&["x"]) == 0);
        let count = if gathers { 4 } else { access.mods.dmask.count_ones() as usize };
        let registers = self.component_registers(shape, count)?;
        access.mods.d16 = shape.scalar.bits == 16;
        let (template, values) = access.template(&[], registers + usize::from(has_status));
        let results = self.b.load_with_status(template.pure(), values, has_status);
        let mut words = self.join_components(shape, &results, count);
        words.extend(
            (leaves.len() > 1).then(|| results.get(registers).copied().unwrap_or(self.b.undef(false))),
        );
        Ok(words)
    }

    fn image_store(&mut self, mut access: Access, value: ir::Value) -> Result<Words> {
        let (words, shape) = self.shaped(value)?;
        let mut data = if self.packs_components(shape) { self.b.pack(shape, &words) } else { words };
        let count = self.component_registers(shape, access.mods.dmask.count_ones().max(1) as usize)?;
        data.resize(count, self.b.undef(false));
        access.mods.d16 = shape.scalar.bits == 16;
        let (template, values) = access.template(&data, 0);
        Ok(self.b.machine(template, &values))
    }

    fn image_atomic(&mut self, mut access: Access, data: &[ir::Value], site: Site<'_>) -> Result<Words> {
        let (shape, data) = (self.shape(site.ty)?, self.join_all(data, |this, &value| this.packed(value))?);
        (access.mods.dmask, access.mods.glc, access.mods.th) =
            ((1 << data.len().min(4)) - 1, false, access.mods.th & !1);
        let (template, values) = access.template(&data, if self.is_used[site.inst] { data.len() } else { 0 });
        let old = self.b.machine(template, &values);
        Ok(if old.is_empty() { old } else { self.b.unpack(shape, &old) })
    }

    /// The arguments are a node, an extent, an origin, a direction, its inverse, and the resource.
    fn intersect_ray(&mut self, site: Site<'_>) -> Result<Words> {
        let args = site.args;
        let op = if self.word_count(self.type_of(args[0]))? == 2 {
            op::IMAGE_BVH64_INTERSECT_RAY
        } else {
            op::IMAGE_BVH_INTERSECT_RAY
        };
        let mut address = self.join_all(&args[..3], |this, &arg| this.value(arg))?;
        let ((direction, shape), inverse) = (self.shaped(args[3])?, self.value(args[4])?);
        let a16 = shape.scalar.bits == 16;
        // gfx12 pairs each 16-bit part with its inverse.
        let parts: Words = match a16 && self.subtarget.is_gfx12() {
            true => direction.iter().zip(&inverse).flat_map(|(&part, &inverse)| [part, inverse]).collect(),
            false => direction.into_iter().chain(inverse).collect(),
        };
        address.extend(self.b.concat(parts.chunks(1).map(|part| (part, shape.scalar.bits))));
        let mods = Modifiers { a16, ..Modifiers::DEFAULT };
        let (template, values) =
            Access { op, mods, address, resource: self.packed(args[5])?, sampler: Words::new() }
                .template(&[], 4);
        Ok(self.b.machine(template.pure(), &values))
    }
}
