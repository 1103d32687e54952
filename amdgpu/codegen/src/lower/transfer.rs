//! `memcpy`, `memmove`, `memset`, and masked loads and stores.

use bcforge_ir::{self as ir, AttrKind, AttrListId};

use super::Lowerer;
use super::access::Pointer;
use crate::abi::space;
use crate::error::Result;
use crate::lir::builder::Builder;
use crate::lir::{IntOp, Predicate, Space, Value, Words};

/// Up to this many bytes are moved without a loop, all read before any is written.
const LONGEST_STRAIGHT: u32 = 128;
/// The bytes that one round of a loop moves.
const STRIDE: u32 = 16;

#[derive(Clone)]
pub(super) enum Source {
    Memory(Pointer),
    /// A word with the same byte four times.
    Fill(Value),
}

impl Builder {
    /// Moves `bytes` at `offset`, which is a multiple of `stride`.
    fn move_piece(&mut self, to: &Pointer, from: &Source, offset: &[Value], stride: u32, bytes: u32) {
        let data: Words = match from {
            Source::Memory(from) => {
                let from = self.advance(from, offset, stride.into());
                self.load_bytes(&from, bytes)
            }
            Source::Fill(word) => std::iter::repeat_n(*word, bytes.div_ceil(4) as usize).collect(),
        };
        let to = self.advance(to, offset, stride.into());
        self.store_bytes(&to, &data, bytes);
    }

    /// Runs `body` for each number from `start` up to `end` in steps of `step`, which divides their distance.
    fn count(
        &mut self,
        start: &[Value],
        end: &[Value],
        step: u32,
        mut body: impl FnMut(&mut Self, &[Value]),
    ) {
        let has_work = self.compare_words(Predicate::Ne, start, end);
        self.fork(has_work, |this, has_work| {
            if has_work {
                this.repeat(start, |this, number| {
                    body(this, number);
                    let step = this.constant_words(step.into(), number.len());
                    let next = this.add_words(number, &step);
                    let goes_on = this.compare_words(Predicate::Ne, &next, end);
                    (next, goes_on)
                });
            }
            Words::new()
        });
    }

    fn short_length(&self, length: &[Value]) -> Option<u32> {
        self.as_const(length[0]).filter(|&bytes| length.len() == 1 && bytes <= LONGEST_STRAIGHT)
    }

    /// Moves `length` bytes, from the lowest up.
    pub(super) fn transfer(&mut self, to: &Pointer, from: &Source, length: &[Value]) {
        let zero = self.constant_words(0, length.len());
        if let Some(bytes) = self.short_length(length) {
            return self.move_piece(to, from, &zero, 0, bytes);
        }
        let mut whole = Words::from_slice(length);
        whole[0] = self.int_const(IntOp::And, length[0], !(STRIDE - 1));
        self.count(&zero, &whole, STRIDE, |this, offset| this.move_piece(to, from, offset, STRIDE, STRIDE));
        match self.as_const(length[0]) {
            Some(bytes) => self.move_piece(to, from, &whole, STRIDE, bytes % STRIDE),
            None => self.count(&whole, length, 1, |this, offset| this.move_piece(to, from, offset, 1, 1)),
        }
    }

    /// Moves `length` bytes, from the highest down.
    fn transfer_backwards(&mut self, to: &Pointer, from: &Source, length: &[Value]) {
        let step = 1 << self.possible(length[0]).trailing_zeros().min(STRIDE.ilog2());
        let (zero, size) =
            (self.constant_words(0, length.len()), self.constant_words(step.into(), length.len()));
        let last = self.sub_words(length, &size);
        self.count(&zero, length, step, |this, done| {
            let offset = this.sub_words(&last, done);
            this.move_piece(to, from, &offset, step, step);
        });
    }
}

impl Lowerer<'_> {
    /// Argument `index` of a call, with the alignment that the call promises.
    fn pointer_argument(
        &mut self,
        attributes: AttrListId,
        args: &[ir::Value],
        index: usize,
    ) -> Result<Pointer> {
        self.pointer(
            args[index],
            self.ctx.attributes.of_param(attributes, index).int(AttrKind::Alignment).unwrap_or(1),
        )
    }

    /// The intrinsic `name`, which is one of the three kinds of transfer.
    pub(super) fn memory_transfer(
        &mut self,
        name: &str,
        attributes: AttrListId,
        args: &[ir::Value],
    ) -> Result<Words> {
        let (length, shape) = self.shaped(args[2])?;
        let mut length = self.b.extend(&length, shape.bits(), false, length.len().min(2));
        if length.len() == 2 && self.b.as_const(length[1]) == Some(0) {
            length.pop();
        }
        let is_volatile = self.immediate(args[3])? != 0;
        let pointer = |this: &mut Self, index: usize| {
            let mut pointer = this.pointer_argument(attributes, args, index)?;
            pointer.access.is_volatile = is_volatile;
            if is_volatile && !pointer.space().is_data_share() {
                pointer.access.cache = this.volatile_cache(index == 0);
            }
            Ok(pointer)
        };
        let to = pointer(self, 0)?;
        if name.starts_with("memset") {
            let byte = self.word(args[1], false)?;
            let word = self.b.int_const(IntOp::Mul, byte, 0x0101_0101);
            self.b.transfer(&to, &Source::Fill(word), &length);
            return Ok(Words::new());
        }
        let from = pointer(self, 1)?;
        let spaces = [to.space(), from.space()];
        let may_alias = spaces[0] == spaces[1]
            || (spaces.contains(&Space::Flat)
                && !spaces.contains(&Space::Region)
                && !spaces.contains(&Space::Buffer));
        let may_overlap = name == "memmove" && may_alias && self.b.short_length(&length).is_none();
        let goes_down = if may_overlap { self.is_above(&to, &from) } else { self.b.truth(false) };
        let from = Source::Memory(from);
        if self.b.as_const(goes_down) == Some(0) {
            self.b.transfer(&to, &from, &length);
            return Ok(Words::new());
        }
        Ok(self.b.fork(goes_down, |b, goes_down| {
            if goes_down {
                b.transfer_backwards(&to, &from, &length)
            } else {
                b.transfer(&to, &from, &length)
            }
            Words::new()
        }))
    }

    /// Whether `a` is above `b` in the flat address space.
    fn is_above(&mut self, a: &Pointer, b: &Pointer) -> Value {
        let [a, b] = [a, b].map(|pointer| {
            let mut words = pointer.words.clone();
            match pointer.space() {
                _ if a.space() == b.space() => {}
                Space::Local => words.push(self.aperture(space::LOCAL)),
                Space::Private => words.push(self.aperture(space::PRIVATE)),
                _ => {}
            }
            words
        });
        self.b.compare_words(Predicate::Ugt, &a, &b)
    }

    /// `llvm.masked.load` or `llvm.masked.store`, as one branch for each element.
    pub(super) fn masked_access(
        &mut self,
        is_store: bool,
        attributes: AttrListId,
        args: &[ir::Value],
    ) -> Result<Words> {
        let [address, mask, data] = if is_store { [1, 2, 0] } else { [0, 1, 2] };
        let (pointer, mask) = (self.pointer_argument(attributes, args, address)?, self.value(args[mask])?);
        let (data, shape) = self.shaped(args[data])?;
        if !shape.scalar.bits.is_multiple_of(8) {
            return Err(crate::error::Fault::unsupported(
                "a masked access to elements that are not whole bytes",
            ));
        }
        let (bytes, mut result) = (shape.scalar.bits / 8, Words::new());
        for ((element, is_on), index) in shape.elements(&data).zip(mask).zip(0..) {
            let at = self.b.advance_by(&pointer, index * u64::from(bytes));
            result.extend(self.b.fork(is_on, |b, is_on| match (is_store, is_on) {
                (false, true) => b.load_bytes(&at, bytes),
                (false, false) => Words::from_slice(element),
                (true, _) => {
                    b.store_bytes(&at, element, if is_on { bytes } else { 0 });
                    Words::new()
                }
            }));
        }
        Ok(result)
    }
}
