//! Which rules are tried on which operation, and in what order.

use bcforge_ir::{BinaryOp, CastOp, Op, Value};

use super::{
    Folder, Site, arithmetic, bit_test, casts, compare, constants, demanded, floats, int, logic, pointers,
    select, shifts, vectors,
};

pub(super) struct Rule {
    pub name: &'static str,
    /// Whether it may make instructions.
    pub creates: bool,
    pub apply: fn(&mut Folder<'_, '_>, &Site) -> Option<Value>,
}

/// The name for replacing an instruction by the one value that its facts allow.
pub(super) const KNOWN_VALUE: &str = "known_value";

/// Each row is a pattern of operations, the rules that only simplify, and those that may make instructions.
macro_rules! rules {
    ($($pattern:pat => [$($module:ident::$name:ident),*] [$($maker_module:ident::$maker:ident),*],)*) => {
        fn for_operation(op: Op) -> &'static [Rule] {
            use {BinaryOp::*, CastOp::*};
            match op {
                $($pattern => &[
                    $(Rule { name: stringify!($name), creates: false, apply: $module::$name },)*
                    $(Rule { name: stringify!($maker), creates: true, apply: $maker_module::$maker },)*
                ],)*
                _ => &[],
            }
        }

        const NAMES: &[&str] = &[KNOWN_VALUE, $($(stringify!($name),)* $(stringify!($maker),)*)*];
    };
}

rules! {
    Op::Binary(Add | Sub) =>
        [constants::integers, arithmetic::identity, arithmetic::cancel]
        [arithmetic::subtract_constant, arithmetic::merge_constants, arithmetic::negated_truth],
    Op::Binary(Mul) =>
        [constants::integers, arithmetic::identity]
        [arithmetic::merge_constants, arithmetic::power_of_two],
    Op::Binary(UDiv | URem | SDiv | SRem) =>
        [constants::integers, arithmetic::identity, arithmetic::small_dividend]
        [arithmetic::unsigned_division, arithmetic::power_of_two],
    Op::Binary(And | Or | Xor) =>
        [constants::integers, arithmetic::identity, logic::same_operands, logic::redundant_bits]
        [arithmetic::merge_constants, logic::inverted_compare, logic::logic_of_extensions, demanded::unused_bits],
    Op::Binary(Shl | LShr | AShr) =>
        [constants::integers, arithmetic::identity, shifts::overshift, shifts::shift_of_sign, shifts::undone_shift]
        [shifts::shift_of_shift, shifts::shift_of_shifted_constant, shifts::shift_pair_to_mask,
         shifts::shift_of_scaled_operand, shifts::shift_into_tree, shifts::lshr_of_sext, shifts::lshr_of_bswap,
         shifts::carry_of_truths, shifts::ashr_of_non_negative],
    Op::Binary(FAdd | FSub | FMul | FDiv) => [floats::float_constants, floats::float_identity] [],
    Op::FNeg => [floats::float_constants, floats::double_negation] [],
    Op::FCmp(_) | Op::Cast(FpToUi | FpToSi | UiToFp | SiToFp | FpTrunc | FpExt) => [floats::float_constants] [],
    Op::Cast(Trunc | ZExt | SExt) =>
        [constants::integers, casts::round_trip]
        [casts::cast_of_cast, casts::extension_of_trunc, casts::sext_of_shift_pair, casts::sext_of_bit_test,
         casts::cast_of_inverted_sign, casts::sext_of_non_negative, demanded::unused_bits],
    Op::Cast(Bitcast | AddrSpaceCast | PtrToInt | IntToPtr) =>
        [constants::reinterpretation, casts::round_trip] [casts::cast_of_cast],
    Op::ICmp(_) =>
        [constants::integers, compare::compare_by_facts, compare::compare_of_related, compare::compare_of_truth]
        [bit_test::opposite_shifts, compare::compare_of_extensions, compare::compare_of_offset, compare::sign_test],
    Op::Select =>
        [select::known_choice]
        [select::inverted_condition, select::select_of_truths, select::select_to_abs, select::select_to_min_max],
    Op::Phi => [select::one_incoming] [],
    Op::Freeze => [constants::frozen_constant] [],
    Op::ExtractElement => [vectors::known_lane] [vectors::lane_of_operation],
    Op::InsertElement | Op::ShuffleVector => [vectors::vector_constants, vectors::rebuilt_vector] [],
    Op::ExtractValue => [vectors::known_member] [],
    Op::Gep(_) => [pointers::zero_offset, pointers::constant_address] [pointers::merge_offsets],
    Op::Load(_) => [pointers::load_of_constant] [],
    Op::Call(_) => [constants::intrinsic_constants, select::decided_min_max] [],
}

/// The name of every fold, sorted.
pub fn fold_names() -> Vec<&'static str> {
    let mut names = NAMES.to_vec();
    names.sort_unstable();
    names.dedup();
    names
}

pub(super) fn for_site(site: &Site) -> &'static [Rule] {
    match site.op {
        _ if site.bits <= int::MAX_BITS => for_operation(site.op),
        // Only what needs no arithmetic at the result's width.
        Op::Binary(BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr) => {
            &[Rule { name: "shift_of_shift", creates: true, apply: shifts::shift_of_shift }]
        }
        Op::Phi => for_operation(Op::Phi),
        _ => &[],
    }
}
