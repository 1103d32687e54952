//! Statements that touch memory. No two work-items write the same byte, except by atomic addition.

use bcforge_ir::RmwOp;

use super::Generator;
use super::types::{Ty, WORD};

/// The bytes of the input that a kernel reads, and of each region that a work-item may write.
pub(super) const REGION: u32 = 64;
/// The words of output in which a work-item sums what it observes. They follow its global region.
pub(super) const SLOTS: u32 = 16;
/// The output starts with one region's room for what all work-items add to.
pub(super) const OUTPUT_PER_ITEM: u32 = REGION + 4 * SLOTS;

/// The names and address spaces of the pointers that every function has.
pub(super) const WRITABLE: [(&str, u32); 3] = [("%own", 1), ("%shared", 3), ("%private", 5)];
const READABLE: [(&str, u32); 2] = [("%in", 1), ("@table", 4)];

/// Widths that fill their bytes, so that every bit of memory is defined.
const STORED: &[Ty] = &[
    WORD,
    WORD,
    Ty::int(8),
    Ty::int(16),
    Ty::int(64),
    Ty::int(24),
    Ty::int(128),
    Ty::int(8).times(4),
    Ty::int(16).times(2),
    WORD.times(2),
    WORD.times(3),
    WORD.times(4),
];

impl Generator<'_> {
    pub(super) fn memory(&mut self) {
        if self.wants_uniform {
            return self.load(&READABLE);
        }
        match self.dice.below(10) {
            0 | 1 => self.load(&READABLE),
            2..5 => self.load(&WRITABLE),
            5..8 => self.store(),
            8 => self.atomic(),
            _ => self.transfer(),
        }
    }

    /// A typed pointer with that alignment to at least half a region, at times a flat one into either of two.
    fn address(&mut self, regions: &[(&str, u32)], align: u32) -> String {
        let (base, space) = self.dice.pick(regions);
        let mut pointer = format!("ptr addrspace({space}) {base}");
        if self.profile.flat_pointers && self.dice.one_in(4) {
            let (other, other_space) = self.dice.pick(regions);
            let first = self.temporary(format!("addrspacecast {pointer} to ptr"));
            let second = self.temporary(format!("addrspacecast ptr addrspace({other_space}) {other} to ptr"));
            let condition = self.condition();
            pointer = format!(
                "ptr {}",
                self.temporary(format!("select i1 {condition}, ptr {first}, ptr {second}"))
            );
        }
        let (index, flags) = (self.below(WORD, REGION / 2 / align), self.dice.maybe("inbounds "));
        let name = self.temporary(format!("getelementptr {flags}[{align} x i8], {pointer}, i32 {index}"));
        format!("{} {name}", pointer.rsplit_once(' ').map_or("", |(ty, _)| ty))
    }

    fn alignment(&mut self) -> u32 {
        self.dice.pick(&[4, 4, 4, 8, 16, 2, 1])
    }

    fn load(&mut self, regions: &[(&str, u32)]) {
        let (ty, align) = (self.dice.pick(STORED), self.alignment());
        let (address, volatile) =
            (self.address(regions, align), if self.dice.one_in(8) { "volatile " } else { "" });
        self.define(ty, format!("load {volatile}{ty}, {address}, align {align}"));
    }

    fn store(&mut self) {
        let (ty, align) = (self.dice.pick(STORED), self.alignment());
        let (value, address) = (self.value(ty), self.address(&WRITABLE, align));
        self.emit(format!("store {ty} {value}, {address}, align {align}"));
    }

    fn atomic(&mut self) {
        if self.dice.one_in(4) {
            let value = self.value(WORD);
            self.temporary(format!("atomicrmw add ptr addrspace(1) %out, i32 {value} monotonic"));
            return;
        }
        let ty = if self.profile.any_atomics { self.dice.pick(&STORED[..5]) } else { WORD };
        let regions = &WRITABLE[usize::from(!self.profile.global_atomic_results)..2];
        let (value, address) = (self.value(ty), self.address(regions, 8));
        let scope = self.dice.pick(&["", "syncscope(\"agent\") ", "syncscope(\"workgroup\") "]);
        let ordering = self.dice.pick(&["monotonic", "acq_rel", "seq_cst"]);
        let op = self.dice.pick(RmwOp::ALL);
        if op.is_float() {
            let expected = self.temporary(format!("load {ty}, {address}, align 8"));
            let expected = if self.dice.one_in(2) { self.value(ty) } else { expected };
            let text =
                format!("cmpxchg {address}, {ty} {expected}, {ty} {value} {scope}{ordering} monotonic");
            let pair = self.temporary(text);
            self.define(ty, format!("extractvalue {{ {ty}, i1 }} {pair}, 0"));
            self.define(Ty::int(1), format!("extractvalue {{ {ty}, i1 }} {pair}, 1"));
        } else {
            self.define(ty, format!("atomicrmw {} {address}, {ty} {value} {scope}{ordering}", op.keyword()));
        }
    }

    fn transfer(&mut self) {
        let (align, length) = (self.alignment(), self.below(WORD, REGION / 2));
        let to = self.address(&WRITABLE, align);
        let (name, from) = match self.dice.below(3) {
            0 => ("memcpy", self.address(&READABLE, align)),
            1 => ("memmove", self.address(&WRITABLE, align)),
            _ => ("memset", format!("i8 {}", self.value(Ty::int(8)))),
        };
        self.emit(format!("call void @llvm.{name}({to}, {from}, i32 {length}, i1 false)"));
    }

    /// Mixes a value into a word of the output.
    pub(super) fn observe(&mut self, name: String, ty: Ty) {
        let (bits, slot) = (self.bits_of(name, ty), REGION / 4 + self.dice.below(SLOTS as usize) as u32);
        let address = self.temporary(format!("getelementptr i32, ptr addrspace(1) %own, i32 {slot}"));
        let mut sum = self.temporary(format!("load i32, ptr addrspace(1) {address}"));
        let (ty, scalar) = (ty.as_int(), Ty::int(ty.bits));
        for lane in 0..ty.lanes {
            let element = match ty.lanes {
                1 => bits.clone(),
                _ => self.temporary(format!("extractelement {ty} {bits}, i32 {lane}")),
            };
            for shift in (0..ty.bits).step_by(32) {
                let part = self.temporary(format!("lshr {scalar} {element}, {shift}"));
                let word = self.convert(part, scalar, WORD);
                let scaled = self.temporary(format!("mul i32 {sum}, 31"));
                sum = self.temporary(format!("add i32 {scaled}, {word}"));
            }
        }
        self.emit(format!("store i32 {sum}, ptr addrspace(1) {address}"));
    }
}
