//! Runs a planned vector instruction: gathers the sources, runs the kernel, and writes the result.
//!
//! Every NaN that arithmetic produces is the positive quiet one, so that results depend neither on
//! the host nor on the order of operands.

use bcforge_isa::{Effects, Encoding, Modifiers, Operand};

use super::plan::{Part, Pass, Plan, Rest, Source};
use super::{Machine, lanes};
use crate::alu::{HALF, Half, Inputs, Kind, Mode, Outputs, Plane, Real, Taint};
use crate::error::Outcome;
use crate::wave::{Scalar, Wave, lanes_of, low_bits};

/// The planes that vector instructions work in.
#[derive(Default)]
pub struct Workspace {
    inputs: Inputs,
    outputs: [Outputs; 2],
}

/// Rewrites the first `lanes` values of a plane as floats.
#[inline(always)]
fn map_floats<T: Real>(plane: &mut Plane, lanes: usize, function: impl Fn(T) -> T) {
    for (low, high) in plane.low[..lanes].iter_mut().zip(&mut plane.high) {
        let bits = function(T::with_bits(u64::from(*high) << 32 | u64::from(*low))).bits();
        *low = bits as u32;
        if T::WIDTH == 64 {
            *high = (bits >> 32) as u32;
        }
    }
}

fn flush(plane: &mut Plane, lanes: usize, kind: Kind) {
    match kind {
        Kind::F16 => map_floats(plane, lanes, Half::flushed),
        Kind::F32 => map_floats(plane, lanes, f32::flushed),
        Kind::F64 => map_floats(plane, lanes, f64::flushed),
        _ => {}
    }
}

/// Copies an operand into a plane, and gives the mask of its undefined lanes.
fn load(wave: &Wave, source: &Source, plane: &mut Plane, lanes: usize) -> u64 {
    let is_wide = source.kind.as_bits() == Kind::B64;
    if let Some(reg) = source.operand.reg().filter(|reg| !reg.is_scalar()) {
        let ((low, low_undefined), (high, high_undefined)) =
            (wave.vector(reg, 0), wave.vector(reg, is_wide.into()));
        plane.low = *low;
        if is_wide {
            plane.high = *high;
        }
        // Code often leaves half of a 64-bit integer undefined, and ignores that half of the result.
        return low_undefined & high_undefined;
    }
    let value = wave.uniform(source.operand);
    if source.kind == Kind::Mask {
        plane.low[..lanes]
            .iter_mut()
            .enumerate()
            .for_each(|(lane, bit)| *bit = (value.bits >> lane & 1) as u32);
        return value.undefined;
    }
    plane.low[..lanes].fill(value.bits as u32);
    if is_wide {
        plane.high[..lanes].fill((value.bits >> 32) as u32);
    }
    let all_bits = low_bits(if is_wide { 64 } else { 32 });
    if value.undefined & all_bits == all_bits { u64::MAX } else { 0 }
}

/// Applies a source's select, `abs`, `neg` and denormal mode.
fn prepare(source: &Source, plane: &mut Plane, lanes: usize, mode: Mode, always_flushes: bool) {
    let Source { part: Part { shift, width }, sign_extends, abs, neg, .. } = *source;
    if width < 32 {
        let extract = |bits: u32| {
            if sign_extends { (bits as i32 >> (32 - width)) as u32 } else { bits >> (32 - width) }
        };
        plane.low[..lanes].iter_mut().for_each(|bits| *bits = extract(*bits << (32 - width - shift)));
    }
    let kind = if source.widens { Kind::F16 } else { source.kind };
    if abs || neg {
        let sign = if kind.as_bits() == Kind::B16 { 1 << 15 } else { 1 << 31 };
        let dwords = if kind.as_bits() == Kind::B64 { &mut plane.high } else { &mut plane.low };
        let (cleared, flipped) = (sign * u32::from(abs), sign * u32::from(neg));
        dwords[..lanes].iter_mut().for_each(|bits| *bits = *bits & !cleared ^ flipped);
    }
    if kind.is_float() && ((always_flushes && !source.widens) || mode.flushes_sources(kind)) {
        flush(plane, lanes, kind);
    }
    if source.widens {
        plane.low[..lanes].iter_mut().for_each(|bits| *bits = (HALF.widen(*bits) as f32).to_bits());
    }
}

/// Applies `omod` and `clamp`, and settles NaNs.
fn finish_floats<T: Real>(plane: &mut Plane, lanes: usize, mods: &Modifiers, mode: Mode) {
    if mods.omod != 0 {
        let factor = T::nearest([1.0, 2.0, 4.0, 0.5][usize::from(mods.omod & 3)]);
        map_floats(plane, lanes, |value| T::mul(value, factor, mode));
    }
    let nan = if mods.clamp && mode.clamps_nan_to_zero() { T::with_bits(0) } else { T::QUIET_NAN };
    map_floats(plane, lanes, |value: T| if value.is_nan() { nan } else { value });
    if mods.clamp {
        let bounded = |value: T| if value.wide() <= 0.0 { 0.0 } else { value.wide().clamp(0.0, 1.0) };
        map_floats(plane, lanes, |value| T::nearest(bounded(value)));
    }
}

fn finish(pass: &Pass, plane: &mut Plane, lanes: usize, mods: &Modifiers, mode: Mode) {
    let kind = if pass.narrows { Kind::F16 } else { pass.kernel.result };
    if pass.narrows {
        plane.low[..lanes]
            .iter_mut()
            .for_each(|bits| *bits = Half::rounded(f32::from_bits(*bits).into(), mode).0.into());
    }
    match kind {
        Kind::F16 => finish_floats::<Half>(plane, lanes, mods, mode),
        Kind::F32 => finish_floats::<f32>(plane, lanes, mods, mode),
        Kind::F64 => finish_floats::<f64>(plane, lanes, mods, mode),
        _ => return,
    }
    if (pass.kernel.always_flushes && !pass.narrows) || mode.flushes_results(kind) {
        flush(plane, lanes, kind);
    }
}

/// The lanes whose result is undefined, given those of each source.
fn taint(pass: &Pass, undefined: &[u64; 4], wave: &Wave) -> u64 {
    let sources = pass.sources.iter().zip(undefined);
    match pass.kernel.taint {
        Taint::Any => undefined.iter().fold(0, |all, lanes| all | lanes),
        Taint::All => {
            let registers = sources.filter(|(source, _)| source.operand.reg().is_some());
            registers.map(|(_, lanes)| *lanes).reduce(|all, lanes| all & lanes).unwrap_or(0)
        }
        Taint::Select => {
            let takes_second = wave.uniform(pass.sources[2].operand).bits;
            undefined[2] | undefined[1] & takes_second | undefined[0] & !takes_second
        }
    }
}

/// Writes the active lanes of a result that goes to vector registers.
fn store(wave: &mut Wave, pass: &Pass, plane: &Plane, active: u64, undefined: u64) {
    let Some(reg) = pass.result.reg() else { return };
    let Part { shift, width } = pass.part;
    let mask = (low_bits(width) << shift) as u32;
    for (dword, values) in (0..reg.count()).zip([&plane.low, &plane.high]) {
        let (lanes, old_undefined) = wave.vector_mut(reg, dword);
        let is_run = active & active.wrapping_add(1) == 0;
        if width == 32 && is_run {
            let count = active.count_ones() as usize;
            lanes[..count].copy_from_slice(&values[..count]);
        } else {
            for lane in lanes_of(active) {
                lanes[lane] = match pass.rest {
                    Rest::Zero => values[lane] << shift & mask,
                    Rest::SignExtend => {
                        (((values[lane] << (32 - width)) as i32 >> (32 - width)) << shift) as u32
                    }
                    Rest::Preserve => lanes[lane] & !mask | values[lane] << shift & mask,
                };
            }
        }
        let kept = if width < 32 && pass.rest == Rest::Preserve { *old_undefined } else { u64::MAX };
        *old_undefined = *old_undefined & !active | undefined & kept & active;
    }
}

impl Machine<'_, '_> {
    pub(super) fn vector(&mut self, plan: &Plan) -> Outcome {
        let (wave, Workspace { inputs, outputs }) = (&*self.wave, &mut *self.workspace);
        let (mods, mode) = (&plan.inst.mods, wave.mode);
        let mut active = if plan.is_scalar { 1 } else { wave.exec() };
        let lanes = 64 - active.leading_zeros() as usize;
        let is_dpp = !matches!(plan.inst.encoding, Encoding::Shortest | Encoding::E64 | Encoding::Sdwa);
        (inputs.lanes, inputs.mode) = (lanes, mode);

        // Both passes read their sources before either writes.
        let mut undefined_results = [0; 2];
        for ((pass, output), undefined_result) in plan.passes.iter().zip(outputs).zip(&mut undefined_results)
        {
            let mut undefined = [0; 4];
            for (index, (source, plane)) in pass.sources.iter().zip(&mut inputs.planes).enumerate() {
                undefined[index] = load(wave, source, plane, lanes);
                if is_dpp && index == 0 {
                    active = lanes::permute_for_dpp(&plan.inst, wave.exec(), plane, &mut undefined[0]);
                }
                prepare(source, plane, lanes, mode, pass.kernel.always_flushes);
            }
            output.flags = 0;
            (pass.kernel.run)(inputs, output);
            finish(pass, &mut output.plane, lanes, mods, mode);
            *undefined_result = taint(pass, &undefined, wave);
        }
        (0..plan.passes.len())
            .try_for_each(|index| self.commit(plan, index, active, undefined_results[index]))
    }

    fn commit(&mut self, plan: &Plan, index: usize, active: u64, undefined: u64) -> Outcome {
        let (pass, output) = (&plan.passes[index], &self.workspace.outputs[index]);
        let flags = Scalar { bits: output.flags, undefined }.masked(active);
        if plan.is_scalar {
            if plan.effects.contains(Effects::WRITES_SCC) {
                self.wave.scc = flags;
            }
            return self
                .write_scalar(pass.result, Scalar::new(output.plane.low[0].into(), undefined & 1 != 0));
        }
        store(self.wave, pass, &output.plane, active, undefined);
        self.write_scalar(pass.flags, flags)?;
        let exec = if plan.effects.contains(Effects::WRITES_EXEC) {
            self.target().exec().into()
        } else {
            Operand::None
        };
        self.write_scalar(exec, flags)
    }
}
