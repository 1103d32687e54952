//! The physical registers that an instruction touches.

use bcforge_isa::{Effects, Inst, Op, Operand, Reg};

/// At most `N` registers. Every pass asks for these lists, and chained iterators cost several times as much.
///
/// `N` is the most times that the function which fills the list can call [`Regs::add`].
#[derive(Clone)]
pub(super) struct Regs<const N: usize> {
    list: [Reg; N],
    next: usize,
    end: usize,
}

impl<const N: usize> Regs<N> {
    const EMPTY: Self = Regs { list: [Reg::NULL; N], next: 0, end: 0 };

    fn add(&mut self, reg: Option<Reg>) {
        if let Some(reg) = reg {
            self.list[self.end] = reg;
            self.end += 1;
        }
    }

    /// Whether any of them overlaps `reg`.
    pub fn overlaps(&self, reg: Reg) -> bool {
        self.list[self.next..self.end].iter().any(|other| other.overlaps(reg))
    }
}

impl<const N: usize> Iterator for Regs<N> {
    type Item = Reg;

    fn next(&mut self) -> Option<Reg> {
        (self.next < self.end).then(|| {
            self.next += 1;
            self.list[self.next - 1]
        })
    }
}

/// The registers that an instruction writes, SCC aside.
#[inline]
pub(super) fn writes(inst: &Inst) -> Regs<4> {
    let sized = |def: Operand| def.reg().filter(|reg| !reg.is_sizeless());
    let mut regs = Regs::EMPTY;
    regs.add(sized(inst.defs[0]));
    regs.add(sized(inst.defs[1]));
    regs.add(inst.dual.as_ref().and_then(|dual| sized(dual.def)));
    regs.add(inst.op.effects().contains(Effects::WRITES_EXEC).then_some(Reg::EXEC));
    regs
}

/// The registers that an instruction reads, SCC and `exec` aside.
#[inline]
pub(super) fn reads(inst: &Inst) -> Regs<11> {
    let old_result = |op: Op, def: Operand| def.reg().filter(|_| op.effects().contains(Effects::READS_DEF));
    let mut regs = Regs::EMPTY;
    inst.srcs.iter().for_each(|src| regs.add(src.reg()));
    regs.add(old_result(inst.op, inst.defs[0]));
    if let Some(dual) = &inst.dual {
        dual.srcs.iter().for_each(|src| regs.add(src.reg()));
        regs.add(old_result(dual.op, dual.def));
    }
    let (effects, mods) = (inst.op.effects(), &inst.mods);
    regs.add(effects.contains(Effects::READS_VCC).then_some(Reg::VCC));
    regs.add((effects.contains(Effects::READS_M0) || mods.gds || mods.lds || mods.row_en).then_some(Reg::M0));
    regs
}
