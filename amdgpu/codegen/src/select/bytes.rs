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
const SELECT_ZERO: u32 = 0x0c;

/// Each byte of a word, lowest first, as a byte of some value. `None` is zero.
type Bytes = [Option<(Value, u32)>; 4];

struct Search {
    /// Whether an `or` below the first is looked into.
    enters_or: bool,
    /// The operations that only this word needs.
    absorbed: u32,
}

impl Selector<'_> {
    /// Selects `result`, which is an `or`, as a move of bytes if that saves an instruction. Says whether it did.
    pub(super) fn shuffle_bytes(&mut self, result: Value) -> Result<bool> {
        let found = [true, false].into_iter().filter(|_| !self.lir[result].is_bool).find_map(|enters_or| {
            let mut search = Search { enters_or, absorbed: 0 };
            let mut bytes = self.parts_of(result, 0, &mut search)?;
            let mut sources: SmallVec<[Value; 4]> = SmallVec::new();
            for (index, byte) in bytes.iter_mut().enumerate() {
                *byte = byte.filter(|_| self.lir[result].demanded >> (8 * index) & 0xff != 0);
                sources.extend(byte.map(|(source, _)| source).filter(|source| !sources.contains(source)));
            }
            (1..=2)
                .contains(&sources.len())
                .then(|| (bytes, [sources[0], sources[sources.len() - 1]], search.absorbed))
        });
        let Some((bytes, [low, high], absorbed)) = found else { return Ok(false) };
        let selector = |byte: Option<(Value, u32)>| {
            byte.map_or(SELECT_ZERO, |(source, index)| index + 4 * u32::from(source != low))
        };
        let selectors = u32::from_le_bytes(bytes.map(|byte| selector(byte) as u8));
        let matters = u32::from_le_bytes(
            self.lir[result].demanded.to_le_bytes().map(|bits| if bits == 0 { 0 } else { 0xff }),
        );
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
