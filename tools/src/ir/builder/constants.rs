//! Constants.

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert};

use super::Builder;
use crate::ir::{FloatKind, Type, ValueId};

/// Constants. Their handles serve in every function of the module.
impl Builder<'_> {
    /// An integer, truncated or sign-extended to the type. A vector has it in every lane.
    #[track_caller]
    pub fn int(&self, ty: &Type, value: i64) -> ValueId {
        self.value(|draft| {
            let (id, ctx) = (draft.ty(ty)?, draft.ctx());
            if !ctx.types.is_int_like(id) {
                return Err(format!("an integer cannot have the type `{ty}`"));
            }
            let lane = ctx.signed_int(ctx.types.scalar(id), value);
            Ok(ctx.splat(id, lane))
        })
    }

    /// The floating-point number of the type that is nearest to `value`. A vector has it in every lane.
    #[track_caller]
    pub fn float(&self, ty: &Type, value: f64) -> ValueId {
        self.value(|draft| {
            let (id, ctx) = (draft.ty(ty)?, draft.ctx());
            let scalar = ctx.types.scalar(id);
            let bits = ctx.types.float_kind(scalar).map(|kind| nearest(FloatKind::of(kind), value));
            let bits =
                bits.ok_or_else(|| format!("a floating-point number cannot be made for the type `{ty}`"))?;
            let lane = ctx.float(scalar, bits);
            Ok(ctx.splat(id, lane))
        })
    }

    /// The value whose bits are all zero: `0`, `null` or `zeroinitializer`.
    #[track_caller]
    pub fn zero(&self, ty: &Type) -> ValueId {
        self.value(|draft| draft.sized(ty).map(|ty| draft.ctx().zero(ty)))
    }

    /// `poison`
    #[track_caller]
    pub fn poison(&self, ty: &Type) -> ValueId {
        self.value(|draft| draft.sized(ty).map(|ty| draft.ctx().poison(ty)))
    }
}

/// The bits of the number in a format that is nearest to `value`.
fn nearest(kind: FloatKind, value: f64) -> u128 {
    fn convert<T: Float>(value: Double) -> u128
    where
        Double: FloatConvert<T>,
    {
        value.convert(&mut false).value.to_bits()
    }
    let double = Double::from_bits(value.to_bits().into());
    match kind {
        FloatKind::Half => convert::<Half>(double),
        FloatKind::BFloat => convert::<BFloat>(double),
        FloatKind::Float => convert::<Single>(double),
        FloatKind::X86Fp80 => convert::<X87DoubleExtended>(double),
        FloatKind::Fp128 => convert::<Quad>(double),
        // The second of a pair of doubles is zero.
        FloatKind::Double | FloatKind::PpcFp128 => double.to_bits(),
    }
}
