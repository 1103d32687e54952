//! The intrinsics that are particular to LDS and GDS: counters, wave synchronisation, and loads straight to LDS.

use bcforge_ir::{self as ir};
use bcforge_isa::{Features, Generation, Modifiers, Op, op, slot};

use super::Lowerer;
use super::intrinsic::{Lowering, Site};
use crate::abi::shader::Stage;
use crate::abi::space;
use crate::error::{Fault, Result};
use crate::lir::{IntOp, Slot, Space, Template, Value, Words};
use crate::mir::Drain;

const VGPR: Slot = Slot::Vector(1);

fn on_gds(template: Template, offset: u32) -> Template {
    template.with_mods(|mods| (mods.gds, mods.offset) = (true, offset as i32))
}

impl Lowerer<'_> {
    pub(super) fn data_share_intrinsic(&mut self, name: &str, site: Site<'_>) -> Lowering {
        let args = site.args;
        let words = match name {
            "ds.append" | "ds.consume" => {
                let (op, address) =
                    (if name == "ds.append" { op::DS_APPEND } else { op::DS_CONSUME }, self.value(args[0])?);
                let gds = self.address_space(self.type_of(args[0])) == space::REGION;
                Ok(self.b.machine(
                    Template::new(op, &[VGPR], &[]).reading_m0().with_mods(|mods| mods.gds = gds),
                    &address[..1],
                ))
            }
            "ds.ordered.add" | "ds.ordered.swap" => self.ordered_count(name == "ds.ordered.swap", args),
            "ds.add.gs.reg.rtn" | "ds.sub.gs.reg.rtn" => {
                let op = if name.contains("add") { op::DS_ADD_GS_REG_RTN } else { op::DS_SUB_GS_REG_RTN };
                let template = on_gds(
                    Template::new(op, &[Slot::Vector(2)], &[Slot::None, VGPR]),
                    self.immediate(args[1])? as u32,
                );
                let data = self.value(args[0])?;
                Ok(Words::from_slice(&self.b.machine(template, &data)[..self.word_count(site.ty)?]))
            }
            "ds.bvh.stack.rtn" | "ds.bvh.stack.push4.pop1.rtn" => {
                self.traversal_stack(op::DS_BVH_STACK_RTN_B32, site)
            }
            "ds.bvh.stack.push8.pop1.rtn" => self.traversal_stack(op::DS_BVH_STACK_PUSH8_POP1_RTN_B32, site),
            "ds.bvh.stack.push8.pop2.rtn" => self.traversal_stack(op::DS_BVH_STACK_PUSH8_POP2_RTN_B64, site),
            "global.load.lds" | "load.to.lds" => self.load_to_lds(args),
            _ => match Op::from_name(&name.replace('.', "_")).filter(|_| name.starts_with("ds.gws.")) {
                Some(op) => self.synchronise_waves(op, args),
                None => return Ok(None),
            },
        };
        words.map(Some)
    }

    /// The last argument is the number of a resource, and any before it a count.
    fn synchronise_waves(&mut self, op: Op, args: &[ir::Value]) -> Result<Words> {
        if self.subtarget.is_before(Generation::Gfx9) {
            return Err(Fault::unsupported("wave synchronisation before gfx9, where it must be retried,"));
        }
        let mut values = self.join_all(args, |this, &arg| this.value(arg))?;
        let resource = values.pop().expect("there is a resource");
        let (offset, base) = match self.b.as_const(resource) {
            Some(number @ ..64) => (number, self.b.constant(0)),
            _ => (0, self.b.int_const(IntOp::Shl, resource, 16)),
        };
        // From gfx90a on the count must be in an even register.
        let count = if self.subtarget.has_aligned_vgprs() {
            Slot::Pinned(bcforge_isa::Reg::vgpr(0, 1))
        } else {
            VGPR
        };
        let template = on_gds(Template::new(op, &[], &[count][..values.len()]).reading_m0(), offset);
        values.push(base);
        self.b.machine(template, &values);
        self.drain(Drain { exports: true, ..Drain::memory(true, true) });
        Ok(Words::new())
    }

    fn ordered_count(&mut self, swaps: bool, args: &[ir::Value]) -> Result<Words> {
        let [index, releases, is_done] =
            [self.immediate(args[5])?, self.immediate(args[6])?, self.immediate(args[7])?]
                .map(|bits| bits as u32);
        let stage = match self.routine.stage() {
            _ if !self.subtarget.is_before(Generation::Gfx11) => 0,
            Some(Stage::Pixel) => 1,
            Some(Stage::Vertex) => 2,
            Some(Stage::Geometry) => 3,
            Some(Stage::Hull | Stage::Local | Stage::Export) => {
                return Err(self.subtarget.lacks("an ordered count in this stage"));
            }
            _ => 0,
        };
        // From gfx10 on the upper byte of the index is a number of dwords.
        let (counter, dwords) =
            if self.subtarget.is_rdna() { (index & 0xff_ffff, index >> 24) } else { (index, 1) };
        if counter >= 64 || !(1..=4).contains(&dwords) || is_done > releases {
            return Err(Fault::invalid("the index or the flags of an ordered count are out of range"));
        }
        let control = releases | is_done << 1 | stage << 2 | u32::from(swaps) << 4 | (dwords - 1) << 6;
        let template = on_gds(
            Template::new(op::DS_ORDERED_COUNT, &[VGPR], &[VGPR]).reading_m0(),
            counter << 2 | control << 8,
        );
        let values = [self.word(args[1], false)?, self.word(args[0], false)?];
        Ok(self.b.machine(template, &values))
    }

    /// Gives what is popped, and the new address, which replaces the old one in its register.
    fn traversal_stack(&mut self, op: Op, site: Site<'_>) -> Result<Words> {
        let values = self.join_all(&site.args[..3], |this, &arg| this.value(arg))?;
        let (popped, offset) = (self.word_count(site.ty)? as u8 - 1, self.immediate(site.args[3])? as i32);
        let srcs = [VGPR, VGPR, Slot::None, Slot::Vector(values.len() as u8 - 2)];
        let mut template = Template::new(op, &[Slot::Vector(popped), Slot::None, VGPR], &srcs)
            .with_mods(|mods| mods.offset = offset);
        template.tied.push((2, slot::ADDRESS as u8));
        let results = self.b.machine(template, &values);
        // No wait is inserted for a result that has no field.
        self.drain(Drain::memory(false, true));
        Ok(results)
    }

    /// The load of `bytes` into LDS from the buffer or the global `family`.
    pub(super) fn lds_load_instruction(&self, family: &str, bytes: u64) -> Result<(Op, bool)> {
        let is_possible = self.subtarget.is_before(Generation::Gfx11)
            && (bytes <= 4 || self.subtarget.has_feature(Features::CDNA4));
        let sizes = [
            (1, "u8", "ubyte"),
            (2, "u16", "ushort"),
            (4, "b32", "dword"),
            (12, "b96", "dwordx3"),
            (16, "b128", "dwordx4"),
        ];
        let found = sizes.into_iter().find(|row| row.0 == bytes && is_possible).and_then(|(_, size, own)| {
            let own = Op::from_name(&format!("{family}_load_lds_{own}")).filter(|&op| self.subtarget.has(op));
            own.map(|op| (op, false)).or(Op::from_name(&format!("{family}_load_{size}")).map(|op| (op, true)))
        });
        found.ok_or_else(|| self.subtarget.lacks(format!("a load of {bytes} bytes straight to LDS")))
    }

    /// The arguments are a source, a place in LDS, a size, an offset for both, and the cache policy.
    fn load_to_lds(&mut self, args: &[ir::Value]) -> Result<Words> {
        let (source, destination): (_, Value) = (self.pointer(args[0], 1)?, self.word(args[1], false)?);
        let mut mods = Modifiers { offset: self.immediate(args[3])? as i32, ..Modifiers::DEFAULT };
        self.cache_policy(self.immediate(args[4])?).apply(&mut mods);
        let (op, mut values);
        let srcs = match source.space() {
            Space::Buffer => {
                (op, mods.lds) = self.lds_load_instruction("buffer", self.immediate(args[2])?)?;
                mods.offen = true;
                vec![VGPR, Slot::None, Slot::Uniform(4), Slot::Imm(0)]
            }
            Space::Global => {
                (op, mods.lds) = self.lds_load_instruction("global", self.immediate(args[2])?)?;
                vec![Slot::Vector(2)]
            }
            _ => return Err(Fault::unsupported("a load to LDS from this address space")),
        };
        values = source.words;
        values.push(destination);
        Ok(self.b.machine(Template::new(op, &[], &srcs).reading_m0().with_mods(|own| *own = mods), &values))
    }
}
