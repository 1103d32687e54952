//! Instructions that lowering has already chosen: intrinsics, calls and inline assembly.

use bcforge_isa::{Reg, RegFile, Type, op};

use super::Selector;
use crate::lir::{self, Slot, Template, Value, Words};
use crate::mir::{Constraint, File, Inst, Operand, Run};

/// Each slot with its values.
fn split<'a>(slots: &'a [Slot], mut values: &'a [Value]) -> impl Iterator<Item = (Slot, &'a [Value])> {
    slots.iter().map(move |&slot| (slot, values.split_off(..slot.words()).unwrap_or_default()))
}

fn file_of(slot: Slot) -> File {
    if slot.is_scalar() { File::Scalar } else { File::Vector }
}

impl Selector<'_> {
    pub(super) fn template(&mut self, template: &Template, inst: &lir::Inst) {
        let mut out = Inst::new(template.kind.clone(), &[], &[]);
        (out.early_clobber, out.has_effects) = (template.early_clobber, template.has_effects);
        out.tied = template.tied.iter().copied().collect();
        for (index, (slot, values)) in split(&template.srcs, &inst.args).enumerate() {
            let is_tied = template.tied.iter().any(|&(_, src)| usize::from(src) == index);
            out.srcs.push(self.template_source(slot, values, is_tied));
        }
        // Pinned registers are filled last, to hold them for as short a time as possible.
        for (index, (slot, values)) in split(&template.srcs, &inst.args).enumerate() {
            if let Slot::Pinned(reg) = slot {
                out.srcs[index] = self.fill_pinned(reg, values).into();
            }
        }
        let results: Words = inst.results().collect();
        let mut pinned: Vec<(Reg, Run, &[Value])> = Vec::new();
        for (slot, values) in split(&template.defs, &results) {
            out.defs.push(match slot {
                Slot::None | Slot::Imm(_) => Operand::None,
                Slot::Reg(reg) => reg.into(),
                Slot::Clobber(reg) | Slot::Pinned(reg) => {
                    pinned.push((reg, self.pinned(reg), values));
                    pinned[pinned.len() - 1].1.into()
                }
                _ => self.define(values.iter().copied()).into(),
            });
        }
        self.push(out);
        for (reg, run, values) in pinned.into_iter().filter(|(.., values)| !values.is_empty()) {
            self.release(reg, run, values);
        }
    }

    fn fill_pinned(&mut self, reg: Reg, values: &[Value]) -> Run {
        let run = self.pinned(reg);
        if reg.is_scalar() && !reg.is_sgpr() && values.iter().any(|&value| self.file(value) == File::Vector) {
            // A lane cannot be read straight into a named register.
            let sgprs = self.gather(values, File::Scalar);
            self.push(Inst::copy(run, sgprs));
            return run;
        }
        if reg.file() != RegFile::Accumulator {
            self.fill(run, values);
            return run;
        }
        for (index, &value) in values.iter().enumerate() {
            let source = self.template_source(Slot::VectorOrInline, &[value], false);
            self.emit(op::V_ACCVGPR_WRITE_B32, &[run.part(index).into()], &[source]);
        }
        run
    }

    /// Copies a result out of its pinned registers.
    fn release(&mut self, reg: Reg, run: Run, values: &[Value]) {
        let free = self.define(values.iter().copied());
        for index in 0..values.len() {
            match reg.file() {
                RegFile::Accumulator => {
                    self.emit(op::V_ACCVGPR_READ_B32, &[free.part(index).into()], &[run.part(index).into()])
                }
                _ => self.push(Inst::copy(free.part(index), run.part(index))),
            }
        }
    }

    pub(super) fn pinned(&mut self, reg: Reg) -> Run {
        self.out.new_run(File::of(reg), reg.count().into(), Constraint::Fixed(reg))
    }

    pub(super) fn template_source(&mut self, slot: Slot, values: &[Value], is_tied: bool) -> Operand {
        match slot {
            Slot::None | Slot::Pinned(_) | Slot::Clobber(_) => Operand::None,
            Slot::Imm(bits) => Operand::Const(bits),
            Slot::Reg(reg) => reg.into(),
            Slot::Mask if is_tied => {
                let run = self.fresh_mask();
                self.push(Inst::copy(run, self.operand(values[0])));
                run.into()
            }
            Slot::Mask => self.mask(values[0]).into(),
            _ if is_tied => {
                let run = self.fresh(file_of(slot), values.len());
                self.fill(run, values);
                run.into()
            }
            Slot::ScalarOrInline | Slot::VectorOrInline
                if self
                    .lir
                    .as_const(values[0])
                    .is_some_and(|bits| Type::B32.is_inline(bits.into(), self.subtarget)) =>
            {
                self.operand(values[0])
            }
            _ => self.gather(values, file_of(slot)).into(),
        }
    }
}
