//! `atomicrmw` and `cmpxchg`. What the hardware lacks becomes a loop of compare-and-swap.

use bcforge_ir::{self as ir, BinaryOp, InstId, Ordering, RmwOp};
use bcforge_isa::{Features, Generation, op};
use smallvec::smallvec;

use super::Lowerer;
use super::access::Pointer;
use super::bits::{Scalar, Shape};
use super::float::{ADD, Real};
use super::memory_model::{Action, Reach, Scope};
use crate::abi::space;
use crate::error::{Fault, Result};
use crate::lir::builder::Builder;
use crate::lir::{IntOp, Op, Predicate, Space, Value, Words, low_bits};
use crate::subtarget::{GlobalAccess, Subtarget};

/// The instruction that does an atomic operation in some space, found by the part of its name that says which.
pub(super) fn atomic_instruction(prefix: &str, operation: &str, words: usize) -> Option<bcforge_isa::Op> {
    bcforge_isa::Op::from_name(&format!("{prefix}_{operation}{}", 32 * words))
}

fn operation_name(op: RmwOp) -> Option<&'static str> {
    Some(match op {
        RmwOp::Xchg => "swap_b",
        RmwOp::Add => "add_u",
        RmwOp::Sub => "sub_u",
        RmwOp::And => "and_b",
        RmwOp::Or => "or_b",
        RmwOp::Xor => "xor_b",
        RmwOp::Max => "max_i",
        RmwOp::Min => "min_i",
        RmwOp::UMax => "max_u",
        RmwOp::UMin => "min_u",
        RmwOp::UIncWrap => "inc_u",
        RmwOp::UDecWrap => "dec_u",
        RmwOp::FAdd => "add_f",
        _ => return None,
    })
}

/// The instructions with and without a result.
fn instructions(
    subtarget: &Subtarget,
    space: Space,
    operation: &str,
    words: usize,
) -> Option<[bcforge_isa::Op; 2]> {
    let family = match (space, subtarget.global_access()) {
        (Space::Private, _) => return None,
        (Space::Local | Space::Region, _) if operation == "swap_b" => {
            return atomic_instruction("ds", "storexchg_rtn_b", words).map(|op| [op; 2]);
        }
        (Space::Local | Space::Region, _) => {
            let returning = atomic_instruction("ds", &operation.replace('_', "_rtn_"), words)?;
            return Some([returning, atomic_instruction("ds", operation, words)?]);
        }
        (Space::Buffer, _) => "buffer_atomic",
        (Space::Flat, _) | (_, GlobalAccess::Flat) => "flat_atomic",
        (_, GlobalAccess::Buffer) => "buffer_atomic",
        (_, GlobalAccess::Global) => "global_atomic",
    };
    atomic_instruction(family, operation, words).map(|op| [op; 2])
}

/// A compare-and-swap of whole words.
#[derive(Clone, Copy)]
struct Swap {
    ops: [bcforge_isa::Op; 2],
    expected_comes_first: bool,
}

/// The aligned words that hold an atomic value, which may be narrower than they are.
struct Cell {
    pointer: Pointer,
    bits: u32,
    /// The value's distance from the bottom of its word, in bits.
    shift: Value,
}

impl Builder {
    fn cell(&mut self, pointer: &Pointer, bits: u32) -> Cell {
        let mut pointer = pointer.clone();
        let mut shift = self.constant(0);
        if pointer.align < 4 {
            let byte = self.int_const(IntOp::And, pointer.words[0], 3);
            shift = self.int_const(IntOp::Shl, byte, 3);
            (pointer.words[0], pointer.align) = (self.int_const(IntOp::And, pointer.words[0], !3), 4);
        }
        Cell { pointer, bits, shift }
    }

    fn cell_value(&mut self, cell: &Cell, contents: &[Value]) -> Words {
        if cell.bits < 32 {
            smallvec![self.int(IntOp::LShr, contents[0], cell.shift)]
        } else {
            Words::from_slice(contents)
        }
    }

    fn cell_with(&mut self, cell: &Cell, contents: &[Value], value: &[Value]) -> Words {
        if cell.bits >= 32 {
            return Words::from_slice(value);
        }
        let (mask, value) = (self.constant(low_bits(cell.bits)), self.clean(value, cell.bits, false)[0]);
        let (mask, value) = (self.int(IntOp::Shl, mask, cell.shift), self.int(IntOp::Shl, value, cell.shift));
        let others = self.not(mask);
        let kept = self.and(contents[0], others);
        smallvec![self.or(kept, value)]
    }

    /// What a cell may hold. A stale value only costs another round.
    fn guess(&mut self, cell: &Cell) -> Words {
        let access = crate::lir::Access::plain(cell.pointer.space(), 0);
        self.load_bytes(&Pointer { access, ..cell.pointer.clone() }, cell.bits.max(32) / 8)
    }

    /// Returns what was in memory.
    fn swap_if(&mut self, swap: Swap, pointer: &Pointer, expected: &[Value], new: &[Value]) -> Words {
        let (first, second) = if swap.expected_comes_first { (expected, new) } else { (new, expected) };
        self.access_memory(
            Op::Atomic(pointer.access, swap.ops),
            &pointer.words,
            &[first, second].concat(),
            new.len(),
        )
    }

    /// Replaces the value in a cell by `update` of it, and returns the old one.
    fn update_by_swapping(
        &mut self,
        swap: Swap,
        cell: &Cell,
        mut update: impl FnMut(&mut Self, &[Value]) -> Words,
    ) -> Words {
        let guess = self.guess(cell);
        let last = self.repeat(&guess, |this, expected| {
            let old = this.cell_value(cell, expected);
            let new = update(this, &old);
            let new = this.cell_with(cell, expected, &new);
            let found = this.swap_if(swap, &cell.pointer, expected, &new);
            let failed = this.compare_words(Predicate::Ne, &found, expected);
            (found, failed)
        });
        self.cell_value(cell, &last)
    }

    /// A narrow exchange is tried again only if the rest of its word got in the way.
    fn swap_within_word(&mut self, swap: Swap, cell: &Cell, expected: &[Value], new: &[Value]) -> Words {
        let guess = self.guess(cell);
        let last = self.repeat(&guess, |this, rest| {
            let (before, after) = (this.cell_with(cell, rest, expected), this.cell_with(cell, rest, new));
            let found = this.swap_if(swap, &cell.pointer, &before, &after);
            let found_rest = this.cell_with(cell, &found, expected);
            let was_disturbed = this.compare_words(Predicate::Ne, &found_rest, &before);
            (found, was_disturbed)
        });
        self.cell_value(cell, &last)
    }

    /// For memory that no other lane can reach.
    fn update_privately(
        &mut self,
        pointer: &Pointer,
        bytes: u32,
        update: impl FnOnce(&mut Self, &[Value]) -> Words,
    ) -> Words {
        let pointer = &Pointer { access: crate::lir::Access::plain(pointer.space(), 0), ..pointer.clone() };
        let old = self.load_bytes(pointer, bytes);
        let new = update(self, &old);
        self.store_bytes(pointer, &new, bytes);
        old
    }

    fn combine(&mut self, op: RmwOp, scalar: Scalar, old: &[Value], operand: &[Value]) -> Words {
        let bits = scalar.bits;
        if let (Some(kind), true) = (scalar.float, op.is_float()) {
            let (a, b) = (Real::new(kind, old), Real::new(kind, operand));
            return Words::from(match op {
                RmwOp::FAdd => self.fp(ADD, &[a, b]),
                RmwOp::FSub => self.fsub(a, b),
                RmwOp::FMax | RmwOp::FMin => self.min_max_number(op == RmwOp::FMax, a, b, true),
                _ => self.min_max_strict(op == RmwOp::FMaximum, a, b),
            });
        }
        let (zero, one) = (self.constant_words(0, old.len()), self.constant_words(1, old.len()));
        let reaches = self.icmp(Predicate::Uge, old, operand, bits);
        match op {
            RmwOp::Add => self.int_binary(BinaryOp::Add, old, operand, bits),
            RmwOp::Sub => self.int_binary(BinaryOp::Sub, old, operand, bits),
            RmwOp::And => self.bitwise(IntOp::And, old, operand),
            RmwOp::Or => self.bitwise(IntOp::Or, old, operand),
            RmwOp::Xor => self.bitwise(IntOp::Xor, old, operand),
            RmwOp::Nand => {
                self.bitwise(IntOp::And, old, operand).iter().map(|&word| self.not(word)).collect()
            }
            RmwOp::Max => self.int_min_max(IntOp::SMax, old, operand, bits),
            RmwOp::Min => self.int_min_max(IntOp::SMin, old, operand, bits),
            RmwOp::UMax => self.int_min_max(IntOp::UMax, old, operand, bits),
            RmwOp::UMin => self.int_min_max(IntOp::UMin, old, operand, bits),
            RmwOp::UIncWrap => {
                let more = self.add_words(old, &one);
                self.select_each(reaches, &zero, &more)
            }
            RmwOp::UDecWrap => {
                // One less than zero is above every operand.
                let less = self.sub_words(old, &one);
                self.int_min_max(IntOp::UMin, &less, operand, bits)
            }
            RmwOp::USubCond | RmwOp::USubSat => {
                let difference = self.sub_words(old, operand);
                self.select_each(reaches, &difference, if op == RmwOp::USubSat { &zero } else { old })
            }
            _ => Words::from_slice(operand),
        }
    }

    fn combine_packed(&mut self, op: RmwOp, shape: Shape, old: &[Value], operand: &[Value]) -> Words {
        let old = self.unpack(shape, old);
        let pairs = shape.elements(&old).zip(shape.elements(operand));
        let new: Words =
            pairs.flat_map(|(old, operand)| self.combine(op, shape.scalar, old, operand)).collect();
        self.pack(shape, &new)
    }
}

impl Lowerer<'_> {
    fn swap(&self, space: Space, words: usize) -> Option<Swap> {
        let expected_comes_first = space.is_data_share() && self.subtarget.has(op::DS_CMPST_B32);
        let operation = match space {
            _ if expected_comes_first => "cmpst_b",
            Space::Local | Space::Region => "cmpstore_b",
            _ => "cmpswap_b",
        };
        Some(Swap { ops: instructions(self.subtarget, space, operation, words)?, expected_comes_first })
    }

    pub(super) fn has_note(&self, inst: InstId, name: &str) -> bool {
        self.ctx.find_md_kind(name.as_bytes()).is_some_and(|kind| self.body.attachment(inst, kind).is_some())
    }

    /// The single instruction for an operation, if it is right for any memory that the address may be in.
    fn native(
        &self,
        inst: InstId,
        op: RmwOp,
        shape: Shape,
        space: Space,
        scope: Scope,
    ) -> Option<[bcforge_isa::Op; 2]> {
        let is_coarse = self.has_note(inst, "amdgpu.no.fine.grained.memory");
        let keeps_subnormals = shape.bits() == 64
            || self.subtarget.has_feature(Features::CDNA3)
            || self.subtarget.generation() >= Generation::Gfx11;
        let rounds_rightly = keeps_subnormals
            || self.routine.mode.flushes_float()
            || self.has_note(inst, "amdgpu.ignore.denormal.mode");
        let is_near = space.is_data_share() || is_coarse || self.has_note(inst, "amdgpu.no.remote.memory");
        let is_sound = match op {
            // Only these cross a PCIe bus.
            RmwOp::Xchg | RmwOp::Add => true,
            RmwOp::FAdd => shape.len == 1 && (space.is_data_share() || (is_coarse && rounds_rightly)),
            _ => is_near || scope.reach < Reach::System,
        };
        let ops = instructions(self.subtarget, space, operation_name(op)?, shape.bits() as usize / 32)?;
        let can_return = ops[0].signature(self.subtarget)?.defs[0].is_some();
        (is_sound && (can_return || (!self.is_used[inst] && space != Space::Buffer))).then_some(ops)
    }

    /// Runs `shared` or `private`, by what the pointer points to. A 64-bit flat atomic does nothing to private memory.
    fn by_memory(
        &mut self,
        pointer: &Pointer,
        bytes: u32,
        mut shared: impl FnMut(&mut Builder) -> Words,
        mut update: impl FnMut(&mut Builder, &[Value]) -> Words,
    ) -> Words {
        match pointer.space() {
            Space::Private => self.b.update_privately(pointer, bytes, update),
            Space::Flat if bytes == 8 => {
                let aperture = self.aperture(space::PRIVATE);
                let is_private = self.b.compare(Predicate::Eq, pointer.words[1], aperture);
                self.b.fork(is_private, |b, is_private| {
                    if is_private { b.update_privately(pointer, bytes, &mut update) } else { shared(b) }
                })
            }
            _ => shared(&mut self.b),
        }
    }

    pub(super) fn read_modify_write(&mut self, inst: InstId, op: RmwOp, access: ir::Access) -> Result<Words> {
        let operands = self.body.operands(inst);
        let (mut pointer, (operand, shape)) =
            (self.pointer(operands[0], access.align.bytes())?, self.shaped(operands[1])?);
        let (bytes, space) = (self.check_atomic(self.body[inst].ty, pointer.align)?, pointer.space());
        let scope = self.scope(access.scope, Some(space))?;
        pointer.access.cache = self.coherent_cache(Action::Update, scope, space);
        let (native, swap) =
            (self.native(inst, op, shape, space, scope), self.swap(space, bytes.div_ceil(4) as usize));
        let update = |b: &mut Builder, old: &[Value]| b.combine_packed(op, shape, old, &operand);
        let shared = |b: &mut Builder| match (native, swap) {
            (Some(ops), _) => {
                let data = b.pack(shape, &operand);
                b.access_memory(Op::Atomic(pointer.access, ops), &pointer.words, &data, data.len())
            }
            (None, swap) => {
                let cell = b.cell(&pointer, shape.bits());
                b.update_by_swapping(swap.expect("shared memory has compare-and-swap"), &cell, update)
            }
        };
        self.release(access.ordering, scope);
        let old = self.by_memory(&pointer, bytes, shared, update);
        self.acquire(access.ordering, scope);
        Ok(self.b.unpack(shape, &old))
    }

    pub(super) fn compare_exchange(
        &mut self,
        inst: InstId,
        access: ir::Access,
        failure: Ordering,
    ) -> Result<Words> {
        let operands = self.body.operands(inst);
        let mut pointer = self.pointer(operands[0], access.align.bytes())?;
        let (expected, new) = (self.value(operands[1])?, self.value(operands[2])?);
        let bytes = self.check_atomic(self.type_of(operands[1]), pointer.align)?;
        let (scope, swap) =
            (self.scope(access.scope, Some(pointer.space()))?, self.swap(pointer.space(), new.len()));
        pointer.access.cache = self.coherent_cache(Action::Update, scope, pointer.space());
        let update = |b: &mut Builder, old: &[Value]| {
            let matches = b.icmp(Predicate::Eq, old, &expected, 8 * bytes);
            b.select_each(matches, &new, old)
        };
        let shared = |b: &mut Builder| {
            let (swap, cell) =
                (swap.expect("shared memory has compare-and-swap"), b.cell(&pointer, 8 * bytes));
            if bytes < 4 {
                b.swap_within_word(swap, &cell, &expected, &new)
            } else {
                b.swap_if(swap, &pointer, &expected, &new)
            }
        };
        self.release(if failure == Ordering::SeqCst { failure } else { access.ordering }, scope);
        let mut result = self.by_memory(&pointer, bytes, shared, update);
        self.acquire(if failure >= Ordering::Acquire { failure } else { access.ordering }, scope);
        result.push(self.b.icmp(Predicate::Eq, &result, &expected, 8 * bytes));
        Ok(result)
    }

    /// An intrinsic that is one atomic instruction on global or flat memory.
    pub(super) fn memory_atomic(&mut self, op: bcforge_isa::Op, args: &[ir::Value]) -> Result<Words> {
        self.subtarget.signature(op)?;
        let (pointer, data) = (self.pointer(args[0], 4)?, self.packed(args[1])?);
        let space = if op.class() == bcforge_isa::Class::Flat { Space::Flat } else { Space::Global };
        if pointer.words.len() != 2 || (space, pointer.space()) == (Space::Global, Space::Flat) {
            return Err(Fault::unsupported("this atomic in this address space"));
        }
        let access = crate::lir::Access::plain(space, 0);
        Ok(self.b.append(
            Op::Atomic(access, [op; 2]),
            &[&pointer.words[..], &data].concat(),
            vec![false; data.len()],
        ))
    }
}
