//! The intrinsics that look across the lanes of a wave.

use bcforge_ir::{self as ir, FloatPredicate};
use bcforge_isa::{Encoding, Modifiers, Op, Reg, op};
use smallvec::smallvec;

use super::Lowerer;
use super::bits::words_for;
use super::intrinsic::{Lowering, Site};
use crate::error::{Fault, Result};
use crate::lir::builder::Builder;
use crate::lir::{IntOp, Predicate, Slot, Template, Value, Words};
use crate::mir::Kind;

const VGPR: Slot = Slot::Vector(1);

/// A move with a DPP control, from a source into what the result held before.
fn dpp_move(encoding: Encoding, mods: Modifiers) -> Template {
    Template::of_kind(Kind::with_mods(op::V_MOV_B32, encoding, &mods), &[VGPR], &[VGPR]).updating(VGPR)
}

impl Builder {
    fn read_lane(&mut self, word: Value, lane: Value) -> Value {
        self.machine(
            Template::new(op::V_READLANE_B32, &[Slot::Scalar(1)], &[VGPR, Slot::ScalarOrInline]).pure(),
            &[word, lane],
        )[0]
    }
}

impl Lowerer<'_> {
    pub(super) fn lane_intrinsic(&mut self, name: &str, site: Site<'_>) -> Lowering {
        let args = site.args;
        let words = match name {
            "readfirstlane" => {
                let packed = self.packed(args[0])?;
                let packed: Words = packed.iter().map(|&word| self.b.first_lane(word)).collect();
                Ok(self.b.unpack(self.shape(site.ty)?, &packed))
            }
            "readlane" => self.word_by_word(
                Template::new(op::V_READLANE_B32, &[Slot::Scalar(1)], &[VGPR, Slot::ScalarOrInline]),
                args,
                site,
            ),
            "writelane" => {
                // Two different SGPRs need more of the constant bus than older chips have, but `m0` is free.
                let is_free = self.subtarget.is_rdna() || self.immediate(args[1]).is_ok_and(|lane| lane < 64);
                let lane = if is_free { Slot::ScalarOrInline } else { Slot::Pinned(Reg::M0) };
                self.word_by_word(
                    Template::new(op::V_WRITELANE_B32, &[VGPR], &[Slot::ScalarOrInline, lane]).updating(VGPR),
                    args,
                    site,
                )
            }
            "mbcnt.lo" | "mbcnt.hi" => {
                let op = if name == "mbcnt.lo" { op::V_MBCNT_LO_U32_B32 } else { op::V_MBCNT_HI_U32_B32 };
                self.word_by_word(Template::new(op, &[VGPR], &[Slot::VectorOrInline; 2]), args, site)
            }
            "ds.permute" | "ds.bpermute" => {
                let op = if name == "ds.permute" { op::DS_PERMUTE_B32 } else { op::DS_BPERMUTE_B32 };
                self.word_by_word(Template::new(op, &[VGPR], &[VGPR, VGPR]), args, site)
            }
            "ds.bpermute.fi.b32" => {
                self.word_by_word(Template::new(op::DS_BPERMUTE_FI_B32, &[VGPR], &[VGPR, VGPR]), args, site)
            }
            "ds.swizzle" => {
                let pattern = self.immediate(args[1])? as u16;
                let template = Template::new(op::DS_SWIZZLE_B32, &[VGPR], &[VGPR])
                    .with_mods(|mods| mods.offset = pattern.into());
                self.word_by_word(template, &args[..1], site)
            }
            "update.dpp" => self.dpp(args[1], args[0], &args[2..], site),
            "mov.dpp" => self.dpp(args[0], args[0], &args[1..], site),
            "mov.dpp8" if !self.subtarget.is_rdna() => Err(self.subtarget.lacks("DPP8")),
            "mov.dpp8" => {
                let mods =
                    Modifiers { dpp_ctrl: self.immediate(args[1])? as u32 & 0xff_ffff, ..Modifiers::DEFAULT };
                self.word_by_word(dpp_move(Encoding::Dpp8, mods), &[args[0], args[0]], site)
            }
            "permlane16" => self.permute_rows(op::V_PERMLANE16_B32, site),
            "permlanex16" => self.permute_rows(op::V_PERMLANEX16_B32, site),
            "permlane16.var" => self.permute_by_lane(op::V_PERMLANE16_VAR_B32, site),
            "permlanex16.var" => self.permute_by_lane(op::V_PERMLANEX16_VAR_B32, site),
            "permlane64" => {
                self.word_by_word(Template::new(op::V_PERMLANE64_B32, &[VGPR], &[VGPR]), args, site)
            }
            "ballot" | "icmp" | "fcmp" => self.vote(name, site),
            "inverse.ballot" => {
                let (mask, count) = (self.value(args[0])?, self.subtarget.mask_dwords());
                let mask = self.b.extend(&mask, 32 * mask.len() as u32, false, count.into());
                Ok(self.b.machine(
                    Template::of_kind(Kind::Copy, &[Slot::Mask], &[Slot::Scalar(count)]).pure(),
                    &mask,
                ))
            }
            _ => {
                return name
                    .strip_prefix("wave.reduce.")
                    .map_or(Ok(None), |name| self.wave_reduction(name, site));
            }
        };
        words.map(Some)
    }

    /// Applies a 32-bit instruction to each word of a value. An argument of one word goes with every word.
    pub(super) fn word_by_word(
        &mut self,
        template: Template,
        args: &[ir::Value],
        site: Site<'_>,
    ) -> Result<Words> {
        let (shape, template) = (self.shape(site.ty)?, template.pure());
        let operands: Vec<Words> = args.iter().map(|&arg| self.packed(arg)).collect::<Result<_>>()?;
        let word = |index: usize| {
            let values: Words = operands.iter().map(|words| words[index % words.len()]).collect();
            self.b.machine(template.clone(), &values)[0]
        };
        let packed: Words = (0..words_for(shape.bits())).map(word).collect();
        Ok(self.b.unpack(shape, &packed))
    }

    fn dpp(
        &mut self,
        source: ir::Value,
        old: ir::Value,
        controls: &[ir::Value],
        site: Site<'_>,
    ) -> Result<Words> {
        if self.subtarget.is_before(bcforge_isa::Generation::Gfx8) {
            return Err(self.subtarget.lacks("DPP"));
        }
        let mods = Modifiers {
            dpp_ctrl: self.immediate(controls[0])? as u32,
            row_mask: self.immediate(controls[1])? as u8 & 0xf,
            bank_mask: self.immediate(controls[2])? as u8 & 0xf,
            bound_ctrl: self.immediate(controls[3])? != 0,
            ..Modifiers::DEFAULT
        };
        self.word_by_word(dpp_move(Encoding::Dpp, mods), &[source, old], site)
    }

    fn permute_rows(&mut self, op: Op, site: Site<'_>) -> Result<Words> {
        let args = site.args;
        let flags = (self.immediate(args[4])? | self.immediate(args[5])? << 1) as u8;
        let template = Template::new(op, &[VGPR], &[VGPR, Slot::ScalarOrInline, Slot::ScalarOrInline]);
        self.word_by_word(
            template.updating(VGPR).with_mods(|mods| mods.op_sel = flags),
            &[args[1], args[2], args[3], args[0]],
            site,
        )
    }

    fn permute_by_lane(&mut self, op: Op, site: Site<'_>) -> Result<Words> {
        let args = site.args;
        let flags = (self.immediate(args[3])? | self.immediate(args[4])? << 1) as u8;
        let template =
            Template::new(op, &[VGPR], &[VGPR, VGPR]).updating(VGPR).with_mods(|mods| mods.op_sel = flags);
        self.word_by_word(template, &[args[1], args[2], args[0]], site)
    }

    /// One bit for each active lane in which `truth` holds.
    pub(super) fn ballot(&mut self, truth: Value) -> Words {
        let (op, count) =
            (self.subtarget.by_wave(op::S_AND_B32, op::S_AND_B64), self.subtarget.mask_dwords());
        self.b.machine(
            Template::new(op, &[Slot::Scalar(count)], &[Slot::Mask, Slot::Reg(self.subtarget.exec())]).pure(),
            &[truth],
        )
    }

    fn vote(&mut self, name: &str, site: Site<'_>) -> Result<Words> {
        let args = site.args;
        let truth = match name {
            "ballot" => self.value(args[0])?,
            "icmp" if let Some(predicate) = Predicate::from_code(self.immediate(args[2])?) => self
                .map_elements(&args[..2], |b, x| {
                    smallvec![b.icmp(predicate, x[0].words, x[1].words, x[0].scalar.bits)]
                })?,
            "fcmp" if let Some(predicate) = FloatPredicate::from_code(self.immediate(args[2])?) => {
                self.map_reals(&args[..2], |b, x| smallvec![b.fcmp(predicate, x[0], x[1])])?
            }
            // With any other predicate the result is undefined.
            _ => return self.blank(site.ty, false),
        };
        let mask = self.ballot(truth[0]);
        Ok(self.b.resize(&mask, self.subtarget.wave_size(), self.shape(site.ty)?.bits(), false))
    }

    /// Folds the values of the active lanes into `start`, lane by lane.
    fn fold_lanes(
        &mut self,
        words: &[Value],
        start: &[Value],
        combine: impl Fn(&mut Builder, &[Value], &[Value]) -> Words,
    ) -> Words {
        let mut state = self.read_register(self.subtarget.exec());
        let count = state.len();
        state.extend_from_slice(start);
        let end = self.b.repeat(&state, |b, state| {
            let (left, so_far) = state.split_at(count);
            let lane = b.count_zeros(IntOp::TrailingZeros, left, 32 * count as u32);
            let value: Words = words.iter().map(|&word| b.read_lane(word, lane)).collect();
            let (zero, one) = (b.constant_words(0, count), b.constant_words(1, count));
            let below = b.sub_words(left, &one);
            let mut next = b.bitwise(IntOp::And, left, &below);
            let goes_on = b.compare_words(Predicate::Ne, &next, &zero);
            next.extend(combine(b, so_far, &value));
            (next, goes_on)
        });
        Words::from_slice(&end[count..])
    }

    /// The unsigned maximum of a word over the active lanes.
    pub(super) fn largest_of_lanes(&mut self, word: Value) -> Value {
        let zero = self.b.constant(0);
        if self.b.as_const(word).is_some() {
            word
        } else {
            self.fold_lanes(&[word], &[zero], |b, x, y| b.min_max(IntOp::UMax, x, y))[0]
        }
    }

    fn wave_reduction(&mut self, name: &str, site: Site<'_>) -> Lowering {
        const OPS: [(&str, IntOp); 9] = [
            ("add", IntOp::Add),
            ("sub", IntOp::Sub),
            ("and", IntOp::And),
            ("or", IntOp::Or),
            ("xor", IntOp::Xor),
            ("min", IntOp::SMin),
            ("max", IntOp::SMax),
            ("umin", IntOp::UMin),
            ("umax", IntOp::UMax),
        ];
        let Some(&(_, op)) = OPS.iter().find(|row| row.0 == name) else { return Ok(None) };
        let (words, shape) = self.shaped(site.args[0])?;
        if shape.len > 1 || shape.scalar.float.is_some() || !shape.bits().is_multiple_of(32) {
            return Err(Fault::unsupported("a wave reduction of this type"));
        }
        // An operation that ignores repeats can start from any lane's value.
        let start = match op {
            IntOp::Add | IntOp::Sub | IntOp::Xor => self.b.constant_words(0, words.len()),
            _ => words.iter().map(|&word| self.b.first_lane(word)).collect(),
        };
        Ok(Some(self.fold_lanes(&words, &start, |b, x, y| match op {
            IntOp::Add => b.add_words(x, y),
            IntOp::Sub => b.sub_words(x, y),
            IntOp::And | IntOp::Or | IntOp::Xor => b.bitwise(op, x, y),
            _ => b.min_max(op, x, y),
        })))
    }
}
