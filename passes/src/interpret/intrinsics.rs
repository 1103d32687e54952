//! The intrinsics that do not depend on a launch. Names here lack `llvm.`.

use bcforge_ir::{Align, BinaryOp, Flags, Op, TypeId};

use super::access::address;
use super::operations::Typed;
use super::stop::{Result, Stop, StopKind};
use super::{Datum, Machine, float};

impl Machine<'_> {
    pub(super) fn intrinsic(
        &mut self,
        name: &str,
        flags: Flags,
        ty: TypeId,
        args: &[Typed],
    ) -> Result<Datum> {
        match name.split('.').collect::<Vec<&str>>()[..] {
            ["assume"] if args[0].1 != Datum::Bits(1) => Err(Stop::undefined("an assumption is false")),
            ["assume" | "donothing" | "sideeffect"] | ["lifetime", _] => Ok(Datum::VOID),
            ["experimental", "noalias", "scope", "decl"] => Ok(Datum::VOID),
            ["trap" | "ubsantrap"] => Err(Stop::new(StopKind::Trap, "the program traps")),
            ["expect", ..] | ["launder" | "strip", "invariant", "group"] => Ok(args[0].1.clone()),
            [kind @ ("memcpy" | "memmove" | "memset")] | [kind @ ("memcpy" | "memset"), "inline"] => {
                self.transfer(kind, args).map(|()| Datum::VOID)
            }
            [op, "with", "overflow"] => self.with_overflow(op, ty, args),
            ["vector", "reduce", op] => self.reduce(op, flags, ty, args),
            _ if args.is_empty() || self.layout.width(ty).is_err() => {
                Err(Stop::unsupported(format_args!("llvm.{name}")))
            }
            _ => self.by_lane(name, flags, ty, args),
        }
    }

    fn by_lane(&self, name: &str, flags: Flags, ty: TypeId, args: &[Typed]) -> Result<Datum> {
        let (types, first) = (&self.module.ctx.types, args[0].0);
        let shape = types.vector_shape(ty);
        if args
            .iter()
            .any(|(_, arg)| matches!(arg, Datum::List(it) if Some((it.len() as u32, false)) != shape))
        {
            return Err(Stop::unsupported(format_args!("llvm.{name}")));
        }
        self.each_defined_lane(ty, flags, args, |lane| {
            if !types.is_float_like(first) {
                return self.width(first)?.intrinsic(name, lane, self.width(ty)?);
            }
            let kind = self.format(first)?;
            Ok(Some(match name {
                "is.fpclass" => (float::class(kind, lane[0])? & lane[1] != 0).into(),
                "ldexp" => float::scale(kind, lane[0], self.width(args[1].0)?.signed(lane[1]))?,
                "fptosi.sat" | "fptoui.sat" => {
                    float::to_integer(kind, lane[0], self.width(ty)?, name == "fptosi.sat")?.0
                }
                _ => float::intrinsic(kind, name, lane)?,
            }))
        })
    }

    fn transfer(&mut self, kind: &str, args: &[Typed]) -> Result<()> {
        let size = args[2].1.bits().ok_or_else(|| Stop::undefined("the length is poison"))? as u64;
        if size == 0 {
            return Ok(());
        }
        let to = address(&args[0].1, Align::ONE)?;
        if kind == "memset" {
            self.memory.write(to, size)?.fill(args[1].1.bits().map(|bits| bits as u8));
            return Ok(());
        }
        let from = address(&args[1].1, Align::ONE)?;
        if kind == "memcpy" && (1..size).contains(&to.abs_diff(from)) {
            return Err(Stop::undefined("the two ranges of memcpy overlap"));
        }
        self.copy(to, from, size)
    }

    /// `name` is such as `uadd`.
    fn with_overflow(&self, name: &str, ty: TypeId, args: &[Typed]) -> Result<Datum> {
        let op = BinaryOp::from_keyword(&name.as_bytes()[1..]).ok_or_else(|| Stop::unsupported(name))?;
        let flag = if name.starts_with('s') { Flags::NSW } else { Flags::NUW };
        let (width, flag_type) = (self.width(args[0].0)?, self.module.ctx.types.element(ty, 1).unwrap_or(ty));
        let overflows = self.each_defined_lane(flag_type, Flags::NONE, args, |lane| {
            Ok(Some(width.wrapping(op, lane[0], lane[1]).under(flag).is_none().into()))
        })?;
        Ok(Datum::List(vec![self.operation(Op::Binary(op), Flags::NONE, args[0].0, args)?, overflows]))
    }

    /// Folds the lanes in order, after the start value of those reductions that have one.
    fn reduce(&self, name: &str, flags: Flags, ty: TypeId, args: &[Typed]) -> Result<Datum> {
        let mut lanes = args.iter().flat_map(|(_, arg)| arg.lanes()).cloned();
        let first = lanes.next().unwrap_or(Datum::Poison);
        lanes.try_fold(first, |sum, lane| {
            let pair = [(ty, sum), (ty, lane)];
            match (name, BinaryOp::from_keyword(name.as_bytes())) {
                (_, Some(op)) => self.operation(Op::Binary(op), flags, ty, &pair),
                ("fmin", _) => self.by_lane("minnum", flags, ty, &pair),
                ("fmax", _) => self.by_lane("maxnum", flags, ty, &pair),
                _ => self.by_lane(name.trim_start_matches('f'), flags, ty, &pair),
            }
        })
    }
}
