//! MFMA and WMMA: D = A × B + C, with each matrix spread over the lanes of a wave.
//!
//! Lane `l` holds part of row `l % size` of A, and of column `l % size` of B, C and D. Its group,
//! `l / size`, decides the block, and which stretch of the shared dimension or which rows it has.
//! Sums are made in doubles and rounded once, so they may differ from hardware's in the last place.

use bcforge_isa::{Generation, Inst, Operand, Reg, Target, Type};

use super::Machine;
use crate::alu::{BFLOAT, HALF, Minifloat, byte_floats, element_of};
use crate::error::{FaultKind, Outcome};
use crate::wave::{lanes_of, low_bits};

#[derive(Clone, Copy)]
enum Element {
    Double,
    Single,
    /// A single with only ten bits of fraction.
    Reduced,
    Narrow(Minifloat, u32),
    Integer {
        width: u32,
        is_signed: bool,
    },
}

impl Element {
    fn new(name: &str, is_signed: bool, target: &Target) -> Option<Element> {
        Some(match name {
            "f64" => Element::Double,
            "f32" => Element::Single,
            "xf32" => Element::Reduced,
            "f16" => Element::Narrow(HALF, 16),
            "bf16" => Element::Narrow(BFLOAT, 16),
            "fp8" | "bf8" => Element::Narrow(byte_floats(target)[usize::from(name == "bf8")], 8),
            "i32" => Element::Integer { width: 32, is_signed: true },
            "i8" => Element::Integer { width: 8, is_signed: true },
            "iu8" => Element::Integer { width: 8, is_signed },
            "iu4" => Element::Integer { width: 4, is_signed },
            _ => return None,
        })
    }

    fn width(self) -> u32 {
        match self {
            Element::Double => 64,
            Element::Single | Element::Reduced => 32,
            Element::Narrow(_, width) | Element::Integer { width, .. } => width,
        }
    }

    /// Every element fits a double exactly, and so does any sum of integer products.
    fn value(self, bits: u64) -> f64 {
        match self {
            Element::Double => f64::from_bits(bits),
            Element::Single => f32::from_bits(bits as u32).into(),
            Element::Reduced => f32::from_bits(bits as u32 & !0x1fff).into(),
            Element::Narrow(format, _) => format.widen(bits as u32),
            Element::Integer { width, is_signed } => element_of(bits as u32, 0, width, is_signed) as f64,
        }
    }

    fn bits(self, value: f64, clamp: bool) -> u64 {
        let value = if value.is_nan() { f64::NAN } else { value };
        match self {
            Element::Double => value.to_bits(),
            Element::Single | Element::Reduced => (value as f32).to_bits().into(),
            Element::Narrow(format, _) => format.nearest(value).into(),
            Element::Integer { .. } => {
                u64::from(if clamp { value as i32 } else { value as i64 as i32 } as u32)
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Family {
    Mfma,
    /// Every group holds the whole of A and B, and a 16-bit result takes half of a register to itself.
    Wmma11,
    Wmma12,
}

#[derive(Clone, Copy)]
pub struct Shape {
    family: Family,
    /// The rows and columns of D.
    size: usize,
    /// The shared dimension.
    depth: usize,
    blocks: usize,
    factors: [Element; 2],
    result: Element,
}

impl Shape {
    /// Reads a name such as `v_mfma_f32_16x16x4_4b_f16` or `v_mfma_i32_32x32x8i8`.
    pub fn new(inst: &Inst, target: &Target) -> Option<Shape> {
        let words: Vec<&str> = inst.op.name().split('_').collect();
        let family = match words[1] {
            "mfma" => Family::Mfma,
            "wmma" if target.generation() == Generation::Gfx11 => Family::Wmma11,
            "wmma" => Family::Wmma12,
            _ => return None,
        };
        let [size, _, rest] = words[3].splitn(3, 'x').collect::<Vec<_>>()[..] else { return None };
        let (depth, attached) = rest.split_at(rest.find(char::is_alphabetic).unwrap_or(rest.len()));
        let types: Vec<&str> = words[4..]
            .iter()
            .copied()
            .chain([attached])
            .filter(|word| word.starts_with(char::is_alphabetic))
            .collect();
        let factor = |name: &str, bit: u8| Element::new(name, inst.mods.neg & bit != 0, target);
        let (size, result): (usize, _) = (size.parse().ok()?, Element::new(words[2], true, target)?);
        let results = usize::from(inst.defs[0].reg()?.count()) * 32 * 64 / result.width() as usize;
        Some(Shape {
            family,
            size,
            depth: depth.parse().ok()?,
            blocks: if family == Family::Mfma { results / (size * size) } else { 1 },
            factors: [factor(types.first()?, 1)?, factor(types.last()?, 2)?],
            result,
        })
    }

    /// The block and row of a lane's element of C and D.
    fn result_position(&self, group: usize, groups: usize, element: usize) -> (usize, usize) {
        match (self.family, self.size, self.result) {
            (Family::Wmma11, ..) => (0, element * groups + group),
            (Family::Wmma12, ..) => (0, 8 * (group % 2) + 4 * (group / 2) + element),
            (_, 4, Element::Double) => (group % 4, group / 4),
            (_, _, Element::Double) => (0, 4 * element + group),
            (_, 4, _) => (group, element),
            (_, 16, _) => (element / 4, 4 * group + element % 4),
            _ => (element / 16, 8 * (element / 4 % 4) + 4 * group + element % 4),
        }
    }
}

/// The lane that supplies B in place of `lane` under `blgp`.
fn regrouped(lane: usize, pattern: u8) -> usize {
    match pattern {
        0 => lane,
        1 | 2 => lane % 32 + 32 * usize::from(pattern - 1),
        3 => (lane + 16) % 64,
        _ => lane % 16 + 16 * usize::from(pattern - 4),
    }
}

impl Machine<'_, '_> {
    /// The bits from `position` on of a lane's part of a matrix.
    fn matrix_bits(&self, operand: Operand, lane: usize, position: usize) -> u64 {
        let Some(reg) = operand.reg().filter(|reg| !reg.is_scalar()) else {
            return self.wave.uniform(operand).bits;
        };
        let dword = |index: usize| u64::from(self.wave.lane(reg, (index as u8).min(reg.count() - 1), lane).0);
        (dword(position / 32 + 1) << 32 | dword(position / 32)) >> (position % 32)
    }

    /// A or B, indexed by block, then row or column, then the shared dimension.
    fn factor(&self, shape: &Shape, inst: &Inst, source: usize) -> Outcome<Vec<f64>> {
        let (mods, element) = (&inst.mods, shape.factors[source]);
        let width = element.width() as usize;
        let per_lane =
            inst.srcs[source].reg().map_or(1, |reg| 32 * usize::from(reg.count()) / width).min(shape.depth);
        let is_double = matches!(element, Element::Double);
        let value = |index: usize, copy: usize| {
            let (k, line, block) =
                (index % shape.depth, index / shape.depth % shape.size, index / shape.depth / shape.size);
            let shared = (1 << mods.cbsz) - 1;
            let block = if source == 0 && !is_double {
                (block & !shared | usize::from(mods.abid) & shared) % shape.blocks
            } else {
                block
            };
            let lane = line + shape.size * (block + shape.blocks * (k / per_lane) + copy);
            let lane = if source == 1 && !is_double { regrouped(lane, mods.blgp) } else { lane };
            let negations = match element {
                Element::Double => mods.blgp,
                Element::Narrow(_, 16) => [mods.neg, mods.neg_hi][k % 2],
                _ => 0,
            };
            let value = element.value(self.matrix_bits(inst.srcs[source], lane, k % per_lane * width));
            if negations >> source & 1 != 0 { -value } else { value }
        };
        let values: Vec<f64> =
            (0..shape.blocks * shape.size * shape.depth).map(|index| value(index, 0)).collect();
        let copies =
            if shape.family == Family::Wmma11 { self.target().wave_size() as usize / shape.size } else { 1 };
        let differs =
            |&(copy, index): &(usize, usize)| value(index, copy).to_bits() != values[index].to_bits();
        match (1..copies).flat_map(|copy| (0..values.len()).map(move |index| (copy, index))).find(differs) {
            Some((copy, index)) if self.environment.options.checks.undefined => {
                let cause = format!("source {source} of a WMMA must be the same in every group of 16 lanes");
                Err(FaultKind::UndefinedValue.because(cause).in_lane(copy * shape.size + index / shape.depth))
            }
            _ => Ok(values),
        }
    }

    pub(super) fn matrix(&mut self, shape: &Shape, inst: &Inst) -> Outcome {
        let Some(result) = inst.defs[0].reg() else { return Ok(()) };
        let (mods, a, b) = (&inst.mods, self.factor(shape, inst, 0)?, self.factor(shape, inst, 1)?);
        let width = shape.result.width() as usize;
        let stride = if shape.family == Family::Wmma11 { 32 } else { width };
        let first_bit = if stride > width && mods.op_sel & 4 != 0 { 16 } else { 0 };
        let is_float = !matches!(shape.result, Element::Integer { .. });
        let negates = is_float && (if width == 64 { mods.blgp } else { mods.neg }) & 4 != 0;
        let line = |matrix: &[f64], block: usize, line: usize| {
            (block * shape.size + line) * shape.depth % matrix.len()
        };
        let addend = match inst.srcs[2] {
            Operand::Const(bits)
                if width == 16 && Type::B32.is_inline(bits, self.target()) && bits >> 16 != 0 =>
            {
                Operand::Const(shape.result.bits(Element::Single.value(bits), false))
            }
            other => other,
        };

        // These operations ignore `exec`.
        let groups = self.target().wave_size() as usize / shape.size;
        for lane in lanes_of(self.wave.all) {
            let mut sums = smallvec::SmallVec::<[u64; 32]>::new();
            for element in 0..32 * usize::from(result.count()) / stride {
                let (block, row) = shape.result_position(lane / shape.size, groups, element);
                let c = shape.result.value(self.matrix_bits(addend, lane, element * stride + first_bit));
                let c = if is_float && mods.neg_hi & 4 != 0 { c.abs() } else { c };
                let terms = a[line(&a, block, row)..][..shape.depth]
                    .iter()
                    .zip(&b[line(&b, block, lane % shape.size)..]);
                let start = if negates { -c } else { c };
                let sum = terms
                    .fold(start, |sum, (a, b)| if width == 64 { a.mul_add(*b, sum) } else { sum + a * b });
                sums.push(shape.result.bits(sum, mods.clamp));
            }
            for (element, bits) in sums.into_iter().enumerate() {
                self.put_bits(result, lane, element * stride + first_bit, width, bits);
            }
        }
        Ok(())
    }

    fn put_bits(&mut self, reg: Reg, lane: usize, position: usize, width: usize, bits: u64) {
        let mask = (low_bits(width.min(32) as u32) << (position % 32)) as u32;
        for part in 0..width.div_ceil(32) {
            let dword = (position / 32 + part) as u8;
            let value = ((bits >> (32 * part)) as u32) << (position % 32);
            self.wave.set_lane(
                reg,
                dword,
                lane,
                (self.wave.lane(reg, dword, lane).0 & !mask | value & mask, false),
            );
        }
    }
}
