//! `DIExpression`s, alone and against the variables that they describe.

use bcforge_ir::debug_info::expression_ops::{self, LLVM_ARG, LLVM_ENTRY_VALUE, LLVM_FRAGMENT};
use bcforge_ir::debug_info::{
    basic_type, composite_type, derived_type, fixed_point_type, string_type, subrange_type,
};
use bcforge_ir::{Md, Node, NodeKind};

use crate::facts::Facts;
use crate::problem::Check;

pub fn check(expression: Node<'_>) -> Check {
    ensure!(
        expression_ops::is_valid(expression.ints),
        DebugExpression,
        "the expression has an operation that is unknown, lacks arguments or is out of place"
    );
    Ok(())
}

/// What the rules for a use of an expression need to know of it.
#[derive(Clone, Copy)]
pub struct Outline {
    /// Whether it is about the value that its one location had on entry to the function.
    pub is_entry_value: bool,
    /// The offset and size in bits of the part of the variable that it describes.
    fragment: Option<[u64; 2]>,
}

impl Outline {
    /// Outlines `expression`, which is the node `md`.
    #[inline]
    pub fn of(facts: &Facts<'_>, md: Md, expression: Node<'_>) -> Outline {
        let elements = expression.ints;
        let outline = || Outline { is_entry_value: is_entry_value(elements), fragment: fragment(elements) };
        facts.long_lists.outline(md, elements.len(), outline)
    }
}

fn fragment(elements: &[u64]) -> Option<[u64; 2]> {
    let (_, arguments) =
        expression_ops::split(elements).find(|&(operation, _)| operation == LLVM_FRAGMENT)?;
    arguments.try_into().ok()
}

fn is_entry_value(elements: &[u64]) -> bool {
    let elements = elements.strip_prefix(&[LLVM_ARG, 0]).unwrap_or(elements);
    elements.first() == Some(&LLVM_ENTRY_VALUE)
        && !expression_ops::split(elements).any(|(operation, _)| operation == LLVM_ARG)
}

/// A fragment must be a proper part of a variable of type `ty`, if the size of that is known.
#[inline]
pub fn check_fragment(facts: &Facts<'_>, expression: Outline, ty: Md) -> Check {
    let Some([offset, size]) = expression.fragment else { return Ok(()) };
    let Some(whole) = size_in_bits(facts, ty) else { return Ok(()) };
    let end = offset.saturating_add(size);
    ensure!(
        end <= whole,
        DebugExpression,
        "the fragment ends at bit {end}, but the variable has only {whole}"
    );
    ensure!(size != whole, DebugExpression, "the fragment is the whole variable, and so must be left out");
    Ok(())
}

fn size_in_bits(facts: &Facts<'_>, ty: Md) -> Option<u64> {
    let sized = facts.ctx.metadata.node(facts.chains.end(ty)?);
    let field = match sized.kind {
        NodeKind::BasicType => basic_type::SIZE,
        NodeKind::FixedPointType => fixed_point_type::SIZE,
        NodeKind::StringType => string_type::SIZE,
        NodeKind::DerivedType => derived_type::SIZE,
        NodeKind::SubrangeType => subrange_type::SIZE,
        NodeKind::CompositeType => composite_type::SIZE,
        _ => return None,
    };
    facts.ctx.md_u64(sized.get(field)).filter(|&bits| bits != 0)
}
