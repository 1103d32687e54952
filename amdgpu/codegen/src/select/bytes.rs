//! Finds the words that shifts, masks and `or` put together from whole bytes of at most two others.

use bcforge_isa::op;
use smallvec::SmallVec;

use super::Selector;
use super::alu::constant;
use crate::error::Result;
use crate::lir::{self, IntOp, Value};

/// How many operations back a byte is followed.
const DEEPEST: u32 = 6;
/// The selector of `v_perm_b32` that gives a zero byte.
const SELECT_ZERO: u8 = 0x0c;

/// Each byte of a word, lowest first, as a byte of some value. `None` is zero.
type Bytes = [Option<(Value, u32)>; 4];

struct Search {
    /// Whether an `or` below the first is looked into.
    enters_or: bool,
    /// The operations that only this word needs.
    absorbed: u32,
}

/// A word as `v_perm_b32` would make it.
struct Permutation {
    /// The low and the high source, which may be the same.
    sources: [Value; 2],
    selectors: u32,
    /// How many operations it makes needless.
    absorbed: u32,
}

impl Selector<'_> {
    fn permutation(&self, result: Value, enters_or: bool) -> Option<Permutation> {
        let mut search = Search { enters_or, absorbed: 0 };
        let bytes = self.parts_of(result, 0, &mut search)?;
        let demanded = self.lir[result].demanded.to_le_bytes();
        let mut sources: SmallVec<[Value; 4]> = SmallVec::new();
        let mut selectors = [SELECT_ZERO; 4];
        for at in (0..4).filter(|&at| demanded[at] != 0) {
            let Some((source, index)) = bytes[at] else { continue };
            if !sources.contains(&source) {
                sources.push(source);
            }
            selectors[at] = index as u8 + if source == sources[0] { 0 } else { 4 };
        }
        let ([low @ high] | [low, high]) = sources[..] else { return None };
        let selectors = u32::from_le_bytes(selectors);
        Some(Permutation { sources: [low, high], selectors, absorbed: search.absorbed })
    }

    /// Selects `result`, which is an `or`, as a move of bytes if that saves an instruction. Says whether it did.
    pub(super) fn shuffle_bytes(&mut self, result: Value) -> Result<bool> {
        if self.lir[result].is_bool {
            return Ok(false);
        }
        let found = self.permutation(result, true).or_else(|| self.permutation(result, false));
        let Some(Permutation { sources: [low, high], selectors, absorbed }) = found else { return Ok(false) };
        let demanded = self.lir[result].demanded.to_le_bytes();
        let matters = u32::from_le_bytes(demanded.map(|bits| if bits == 0 { 0 } else { 0xff }));
        let is = |wanted: u32| (selectors ^ wanted) & matters == 0;
        if is(0x0302_0100) {
            self.runs[result.index()] = Some(self.gather(&[low], self.file(result)));
        } else if self.is_scalar(result) && is(0x0504_0100) && self.subtarget.has(op::S_PACK_LL_B32_B16) {
            let def = self.define([result]).into();
            self.salu(op::S_PACK_LL_B32_B16, &[def], &[self.operand(low), self.operand(high)])?;
        } else if !self.is_scalar(result) && absorbed >= 2 && self.subtarget.has(op::V_PERM_B32) {
            let def = self.define([result]).into();
            self.valu(op::V_PERM_B32, &[def], &[self.operand(high), self.operand(low), constant(selectors)])?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn bytes_of(&self, value: Value, depth: u32, search: &mut Search) -> Bytes {
        let before = search.absorbed;
        if let Some(bytes) = self.parts_of(value, depth, search) {
            search.absorbed += u32::from(self.use_counts[value.index()] == 1 && !self.is_scalar(value));
            return bytes;
        }
        search.absorbed = before;
        [0, 1, 2, 3]
            .map(|index| (self.lir[value].possible >> (8 * index) & 0xff != 0).then_some((value, index)))
    }

    /// The bytes of `value`, if the operation that gives it only moves bytes.
    fn parts_of(&self, value: Value, depth: u32, search: &mut Search) -> Option<Bytes> {
        let inst = self.producer(value).filter(|_| depth < DEEPEST)?;
        let (&lir::Op::Int(op), &[a, b]) = (&inst.op, &inst.args[..]) else { return None };
        let mut bytes = match (op, self.lir.as_const(b)) {
            (IntOp::Or, None) if depth == 0 || search.enters_or => {
                let (a, b) = (self.bytes_of(a, depth + 1, search), self.bytes_of(b, depth + 1, search));
                let are_apart = a.iter().zip(&b).all(|(a, b)| a.is_none() || b.is_none());
                return are_apart.then(|| std::array::from_fn(|index| a[index].or(b[index])));
            }
            (IntOp::And, Some(mask)) if mask.to_le_bytes().iter().all(|byte| matches!(byte, 0 | 0xff)) => {
                let inner = self.bytes_of(a, depth + 1, search);
                return Some(std::array::from_fn(|index| {
                    inner[index].filter(|_| mask.to_le_bytes()[index] != 0)
                }));
            }
            (IntOp::Shl | IntOp::LShr, Some(8 | 16 | 24)) => self.bytes_of(a, depth + 1, search),
            _ => return None,
        };
        let count = self.lir.as_const(b)? as usize / 8;
        if op == IntOp::Shl {
            bytes.rotate_right(count);
            bytes[..count].fill(None);
        } else {
            bytes[..count].fill(None);
            bytes.rotate_left(count);
        }
        Some(bytes)
    }
}
