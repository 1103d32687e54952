//! Scalar integer operations. The scalar float ones run as vector operations of one lane.

use bcforge_isa::{Effects, Inst, Operand, Reg, Type};

use super::Machine;
use crate::error::Outcome;
use crate::wave::{Scalar, low_bits};

/// The inputs of an operation, zero-extended from their width.
#[derive(Clone, Copy)]
struct In {
    a: u64,
    b: u64,
    scc: u64,
    /// The width of the first source.
    width: u32,
    is_signed: bool,
}

impl In {
    fn extend(self, value: u64) -> i128 {
        let unused = 64 - self.width;
        if self.is_signed { ((value << unused) as i64 >> unused).into() } else { value.into() }
    }

    fn x(self) -> i128 {
        self.extend(self.a)
    }

    fn y(self) -> i128 {
        self.extend(self.b)
    }

    fn shift(self) -> u32 {
        self.b as u32 % self.width
    }

    /// A sum or difference, and whether it does not fit.
    fn overflowing(self, exact: i128) -> (i128, bool) {
        (exact, exact != self.extend(exact as u64 & low_bits(self.width)))
    }
}

#[derive(Clone, Copy)]
enum Function {
    /// Gives the result and SCC.
    Flagged(fn(In) -> (i128, bool)),
    /// SCC, if it is written, tells whether the result is not zero.
    Plain(fn(In) -> i128),
    /// Like `Plain`, but it may mask a source out, so one undefined source does not spoil the result.
    Masking(fn(In) -> i128),
    /// A function of each pair of bits, by its truth table: bit `2a + b`.
    Bitwise(u8),
    /// The first source if SCC is set, otherwise the second.
    Select,
}

#[derive(Clone, Copy)]
pub struct Operation {
    function: Function,
    sources: [Operand; 2],
    width: u32,
    result_width: u32,
    is_signed: bool,
    effects: Effects,
    /// The result register receives the old `exec`, not the new one.
    saves_exec: bool,
}

const COPY_FIRST: u8 = 0b1100;

fn truth_table(stem: &str) -> Option<u8> {
    Some(match stem {
        "mov" | "movk" => COPY_FIRST,
        "not" => 0b0011,
        "and" => 0b1000,
        "or" => 0b1110,
        "xor" => 0b0110,
        "nand" => 0b0111,
        "nor" => 0b0001,
        "xnor" => 0b1001,
        "and_not0" => 0b0010,
        "and_not1" => 0b0100,
        "or_not0" => 0b1011,
        "or_not1" => 0b1101,
        _ => return None,
    })
}

fn flagged(stem: &str) -> Option<fn(In) -> (i128, bool)> {
    fn shifted_sum(i: In, amount: u32) -> (i128, bool) {
        i.overflowing((i.x() << amount) + i.y())
    }
    Some(match stem {
        "add" | "addk" | "add_nc" => |i| i.overflowing(i.x() + i.y()),
        "sub" | "sub_nc" => |i| i.overflowing(i.x() - i.y()),
        "addc" => |i| i.overflowing(i.x() + i.y() + i128::from(i.scc)),
        "subb" => |i| i.overflowing(i.x() - i.y() - i128::from(i.scc)),
        "lshl1_add" => |i| shifted_sum(i, 1),
        "lshl2_add" => |i| shifted_sum(i, 2),
        "lshl3_add" => |i| shifted_sum(i, 3),
        "lshl4_add" => |i| shifted_sum(i, 4),
        "min" => |i| (i.x().min(i.y()), i.x() < i.y()),
        "max" => |i| (i.x().max(i.y()), i.x() > i.y()),
        "cmp_eq" | "cmpk_eq" => |i| (0, i.x() == i.y()),
        "cmp_lg" | "cmpk_lg" => |i| (0, i.x() != i.y()),
        "cmp_lt" | "cmpk_lt" => |i| (0, i.x() < i.y()),
        "cmp_le" | "cmpk_le" => |i| (0, i.x() <= i.y()),
        "cmp_gt" | "cmpk_gt" => |i| (0, i.x() > i.y()),
        "cmp_ge" | "cmpk_ge" => |i| (0, i.x() >= i.y()),
        "bitcmp0" => |i| (0, i.a >> i.shift() & 1 == 0),
        "bitcmp1" => |i| (0, i.a >> i.shift() & 1 != 0),
        _ => return None,
    })
}

fn plain(stem: &str) -> Option<fn(In) -> i128> {
    fn leading(bits: u64, width: u32) -> i128 {
        if bits == 0 { -1 } else { (bits.leading_zeros() + width - 64).into() }
    }
    fn trailing(bits: u64) -> i128 {
        if bits == 0 { -1 } else { bits.trailing_zeros().into() }
    }
    fn quads(bits: u64) -> impl Iterator<Item = u32> {
        (0..16).filter(move |quad| bits >> (4 * quad) & 0xf != 0)
    }
    Some(match stem {
        "mul" | "mulk" => |i| i.x().wrapping_mul(i.y()),
        "mul_hi" => |i| (i.x() * i.y()) >> 32,
        "abs" => |i| i.x().abs(),
        "absdiff" => |i| ((i.x() - i.y()) as i32).unsigned_abs().into(),
        "bcnt0_i32" => |i| (i.width - i.a.count_ones()).into(),
        "bcnt1_i32" => |i| i.a.count_ones().into(),
        "brev" => |i| (i.a.reverse_bits() >> (64 - i.width)).into(),
        "clz_i32" => |i| leading(i.a, i.width),
        "cls" | "cls_i32" => |i| leading((i.x() ^ i.x() >> 127) as u64, i.width),
        "ctz_i32" => |i| trailing(i.a),
        "ff0_i32" => |i| trailing(!i.a & low_bits(i.width)),
        "sext_i32" => |i| i.x(),
        "wqm" => |i| quads(i.a).map(|quad| 0xf << (4 * quad)).sum(),
        "quadmask" => |i| quads(i.a).map(|quad| 1 << quad).sum(),
        "bitreplicate_b64" => |i| (0..32).map(|bit| i128::from(i.a >> bit & 1) * (3 << (2 * bit))).sum(),
        _ => return None,
    })
}

fn masking(stem: &str) -> Option<fn(In) -> i128> {
    fn extract(i: In) -> i128 {
        let unused = 128 - (i.b as u32 >> 16 & 0x7f).min(i.width);
        match (i.x() >> i.shift()).checked_shl(unused) {
            Some(at_top) if i.is_signed => at_top >> unused,
            Some(at_top) => (at_top as u128 >> unused) as i128,
            None => 0,
        }
    }
    fn pack(low: u64, high: u64) -> i128 {
        (low & 0xffff | high << 16).into()
    }
    Some(match stem {
        "lshl" => |i| i.x() << i.shift(),
        "lshr" | "ashr" => |i| i.x() >> i.shift(),
        "bfe" => extract,
        "bfm" => |i| ((1 << (i.a as u32 % i.width)) - 1) << i.shift(),
        "bitset0" => |i| i.x() & !(1 << i.shift()),
        "bitset1" => |i| i.x() | 1 << i.shift(),
        "pack_ll_b32" => |i| pack(i.a, i.b),
        "pack_lh_b32" => |i| pack(i.a, i.b >> 16),
        "pack_hl_b32" => |i| pack(i.a >> 16, i.b),
        "pack_hh_b32" => |i| pack(i.a >> 16, i.b >> 16),
        _ => return None,
    })
}

impl Operation {
    pub fn new(inst: &Inst) -> Option<Operation> {
        let (stem, ty) =
            inst.op.name().strip_prefix("s_")?.rsplit_once('_').filter(|(_, ty)| !ty.starts_with('f'))?;
        let (is_signed, effects) = (ty.starts_with('i'), inst.op.effects());
        let width = if stem.starts_with("pack") { 32 } else { ty[1..].parse().ok()? };
        let function = match stem {
            "cselect" | "cmov" | "cmovk" => Function::Select,
            _ => (truth_table(stem.trim_end_matches("_saveexec").trim_end_matches("_wrexec"))
                .map(Function::Bitwise))
            .or_else(|| flagged(stem).map(Function::Flagged))
            .or_else(|| plain(stem).map(Function::Plain))
            .or_else(|| masking(stem).map(Function::Masking))?,
        };
        let has_short_immediate = stem
            .split('_')
            .next()
            .is_some_and(|word| word.ends_with('k') && !["pack", "quadmask"].contains(&word));
        let [first, second] = [inst.srcs[0], inst.srcs[1]].map(|source| match source {
            Operand::Const(bits) if has_short_immediate && is_signed => Operand::int((bits as i16).into()),
            Operand::Literal(dword) if is_signed => Operand::Const(Type::I64.literal_value(dword)),
            other => other,
        });
        let sources = match function {
            _ if effects.contains(Effects::READS_EXEC) => {
                [first, Reg::EXEC.with_count(width as u8 / 32).into()]
            }
            Function::Select if effects.contains(Effects::READS_DEF) => [first, inst.defs[0]],
            _ if effects.contains(Effects::READS_DEF) => [inst.defs[0], first],
            _ => [first, second],
        };
        let is_narrow = inst.defs[0].reg().is_some_and(|reg| reg.count() == 1 && !reg.is_sizeless());
        let result_width = if is_narrow || (width < 64 && !stem.ends_with("b64")) { 32 } else { 64 };
        Some(Operation {
            function,
            sources,
            width,
            result_width,
            is_signed,
            effects,
            saves_exec: stem.ends_with("saveexec"),
        })
    }
}

/// A bit is undefined if changing the undefined inputs could change it.
fn bitwise(table: u8, a: Scalar, b: Scalar) -> Scalar {
    let row = |index: u8| (u64::from(table >> index & 1)).wrapping_neg();
    let apply = |a: u64, b: u64| row(0) & !a & !b | row(1) & !a & b | row(2) & a & !b | row(3) & a & b;
    let (bits, other_a, other_b) = (apply(a.bits, b.bits), a.bits ^ a.undefined, b.bits ^ b.undefined);
    let changes = [apply(other_a, b.bits), apply(a.bits, other_b), apply(other_a, other_b)];
    Scalar { bits, undefined: changes.iter().fold(0, |all, other| all | other ^ bits) }
}

impl Machine<'_, '_> {
    pub(super) fn scalar(&mut self, operation: &Operation, inst: &Inst) -> Outcome {
        let Operation { function, sources, width, result_width, is_signed, effects, saves_exec } = *operation;
        let mask = low_bits(width);
        let ([a, b], scc) = (sources.map(|source| self.wave.uniform(source).masked(mask)), self.wave.scc);
        let inputs = In { a: a.bits, b: b.bits, scc: scc.bits, width, is_signed };
        let is_spoilt = a.undefined == mask
            || b.undefined == mask
            || (effects.contains(Effects::READS_SCC) && scc.undefined != 0);
        let (result, flag) = match function {
            Function::Flagged(function) => {
                let (value, flag) = function(inputs);
                (Scalar::new(value as u64, is_spoilt), Some(Scalar::new(flag.into(), is_spoilt)))
            }
            Function::Plain(function) => (Scalar::new(function(inputs) as u64, is_spoilt), None),
            Function::Masking(function) => {
                let has_other_input = sources[1].reg().is_some() && b.undefined != mask;
                (Scalar::new(function(inputs) as u64, a.undefined == mask && !has_other_input), None)
            }
            Function::Bitwise(table) => (bitwise(table, a, b), None),
            Function::Select => {
                let chosen = if scc.bits != 0 { a } else { b };
                let in_doubt =
                    if scc.undefined != 0 { a.bits ^ b.bits | a.undefined | b.undefined } else { 0 };
                (Scalar { undefined: chosen.undefined | in_doubt, ..chosen }, None)
            }
        };
        let result = result.masked(low_bits(result_width));
        if effects.contains(Effects::WRITES_SCC) {
            self.wave.scc = flag.map_or(result.any(), |flag| flag.masked(1));
        }
        self.write_scalar(inst.defs[0], if saves_exec { b } else { result })?;
        if effects.contains(Effects::WRITES_EXEC) { self.write_scalar(sources[1], result) } else { Ok(()) }
    }
}
