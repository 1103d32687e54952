//! The types of operands and results, for instructions that neither call nor touch memory.

use bcforge_ir::{BinaryOp, Op, Type, TypeId};
use hashbrown::HashSet;

use super::{Site, memory};
use crate::constants::check_cast;
use crate::problem::Check;

#[inline]
pub fn check(site: &Site<'_>) -> Check {
    let types = site.types;
    match site.op {
        Op::Binary(op) => check_binary(site, op),
        Op::Cast(op) => check_cast(site.facts, op, site.operand_type(0), site.ty),
        Op::ICmp(_) => check_comparison(
            site,
            |ty| types.is_int_like(ty) || types.is_ptr_like(ty),
            "integers or pointers",
        ),
        Op::FCmp(_) => check_comparison(site, |ty| types.is_float_like(ty), "floating-point numbers"),
        Op::FNeg => site
            .expect_kind(0, types.is_float_like(site.operand_type(0)), "floating-point")
            .and(site.expect(0, site.ty)),
        Op::Freeze => site.expect(0, site.ty),
        Op::Select => check_select(site),
        Op::Ret => check_return(site),
        Op::Br if site.operands.len() > 1 => site.expect(0, TypeId::I1),
        Op::Switch => check_switch(site),
        Op::IndirectBr => site.expect_pointer(0),
        Op::ExtractElement => check_lane(site, site.ty, 1),
        Op::InsertElement => check_lane(site, site.operand_type(1), 2).and(site.expect(0, site.ty)),
        Op::ShuffleVector => check_shuffle(site),
        Op::ExtractValue => check_member(site, site.ty),
        Op::InsertValue => check_member(site, site.operand_type(1)).and(site.expect(0, site.ty)),
        _ => memory::check(site),
    }
}

impl Site<'_> {
    /// Operand `index` must have the type `expected`.
    #[inline(always)]
    pub(super) fn expect(&self, index: usize, expected: TypeId) -> Check {
        if self.operand_type(index) == expected { Ok(()) } else { self.wrong_type(index, expected) }
    }

    #[cold]
    fn wrong_type(&self, index: usize, expected: TypeId) -> Check {
        self.wrong_operand(index, &self.facts.ty(expected))
    }

    /// Operand `index` must be of some kind of type; `holds` says whether it is.
    #[inline]
    pub(super) fn expect_kind(&self, index: usize, holds: bool, kind: &str) -> Check {
        if holds { Ok(()) } else { self.wrong_operand(index, kind) }
    }

    #[inline]
    pub(super) fn expect_pointer(&self, index: usize) -> Check {
        self.expect_kind(index, self.types.address_space(self.operand_type(index)).is_some(), "a pointer")
    }

    /// The result must be as `holds` says.
    #[inline]
    pub(super) fn expect_result(&self, holds: bool, kind: &str) -> Check {
        ensure!(
            holds,
            OperandType,
            "the result of `{}` has type {}, but must be {kind}",
            self.op.keyword(),
            self.facts.ty(self.ty)
        );
        Ok(())
    }

    #[cold]
    fn wrong_operand(&self, index: usize, expected: &str) -> Check {
        let found = self.facts.ty(self.operand_type(index));
        fail!(
            OperandType,
            "operand {index} of `{}` has type {found}, but must be {expected}",
            self.op.keyword()
        )
    }
}

#[inline]
fn check_binary(site: &Site<'_>, op: BinaryOp) -> Check {
    site.expect(0, site.ty)?;
    site.expect(1, site.ty)?;
    if op.is_float() {
        site.expect_kind(0, site.types.is_float_like(site.ty), "floating-point")
    } else {
        site.expect_kind(0, site.types.is_int_like(site.ty), "an integer or a vector of them")
    }
}

#[inline]
fn check_comparison(site: &Site<'_>, compares: impl Fn(TypeId) -> bool, kind: &str) -> Check {
    let (types, ty) = (site.types, site.operand_type(0));
    site.expect_kind(0, compares(ty), kind)?;
    site.expect(1, ty)?;
    site.expect_result(
        types.scalar(site.ty) == TypeId::I1 && types.vector_shape(site.ty) == types.vector_shape(ty),
        "an `i1` for each lane",
    )
}

fn check_select(site: &Site<'_>) -> Check {
    let (types, condition) = (site.types, site.operand_type(0));
    let has_same_lanes =
        types.scalar(condition) == TypeId::I1 && types.vector_shape(condition) == types.vector_shape(site.ty);
    site.expect_kind(0, condition == TypeId::I1 || has_same_lanes, "`i1`, or an `i1` for each lane")?;
    site.expect(1, site.ty)?;
    site.expect(2, site.ty)?;
    site.expect_result(!site.facts.of_type(site.ty).is_token_like, "something other than a token")
}

fn check_return(site: &Site<'_>) -> Check {
    let (facts, expected) = (site.facts, site.func.signature.result);
    let found = site.operands.first().map_or(TypeId::VOID, |&value| site.type_of(value));
    let fits = found == expected && site.operands.is_empty() == (expected == TypeId::VOID);
    ensure!(
        fits,
        OperandType,
        "`ret` gives {}, but the function returns {}",
        facts.ty(found),
        facts.ty(expected)
    );
    Ok(())
}

fn check_switch(site: &Site<'_>) -> Check {
    let ty = site.operand_type(0);
    site.expect_kind(0, site.types.int_bits(ty).is_some(), "an integer")?;
    let mut seen = HashSet::with_capacity(site.operands.len() / 2);
    for (index, &case) in site.operands.iter().enumerate().skip(2).step_by(2) {
        site.expect(index, ty)?;
        ensure!(
            site.int_constant(case).is_some(),
            SwitchCase,
            "the case {} is not an integer constant",
            site.func.value(case)
        );
        ensure!(seen.insert(case), SwitchCase, "the case {} appears twice", site.func.value(case));
    }
    Ok(())
}

/// Operand 0 is a vector of `element`, and operand `index` picks a lane.
fn check_lane(site: &Site<'_>, element: TypeId, index: usize) -> Check {
    let fits =
        matches!(site.types[site.operand_type(0)], Type::Vector { element: found, .. } if found == element);
    site.expect_kind(0, fits, "a vector of the element's type")?;
    site.expect_kind(index, site.types.int_bits(site.operand_type(index)).is_some(), "an integer")
}

fn check_shuffle(site: &Site<'_>) -> Check {
    let (types, vector) = (site.types, site.operand_type(0));
    site.expect(1, vector)?;
    let is_mask = site.operands[2].as_const().is_some_and(|mask| site.facts.ctx.is_valid_mask(vector, mask));
    site.expect_kind(2, is_mask, "a constant vector of `i32` lane numbers in range")?;
    let fits = types.scalar(site.ty) == types.scalar(vector)
        && types.vector_shape(site.ty) == types.vector_shape(site.operand_type(2));
    site.expect_result(fits, "as long as the mask")
}

/// The indices lead from operand 0 to a value of type `member`.
fn check_member(site: &Site<'_>, member: TypeId) -> Check {
    let indices = site.operands.iter().filter_map(|operand| operand.as_index());
    let fits = site.types.member(site.operand_type(0), indices) == Some(member);
    site.expect_kind(0, fits, "an aggregate whose indexed member has the element's type")
}
