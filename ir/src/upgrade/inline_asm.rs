//! Old inline assembly.

use memchr::memmem;

/// The constraints that take an argument, each with its index among all constraints.
fn with_arguments(constraints: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let takes_argument = |constraint: &[u8]| match constraint {
        [] | [b'~' | b'!', ..] => false,
        [b'=', rest @ ..] => rest.starts_with(b"*"),
        _ => true,
    };
    constraints
        .split(|&byte| byte == b',')
        .enumerate()
        .filter(move |(_, constraint)| takes_argument(constraint))
}

/// The arguments that are addresses of operands, in rising order.
pub(crate) fn indirect_operands(constraints: &[u8]) -> Vec<usize> {
    let is_indirect = |constraint: &[u8]| constraint.starts_with(b"*") || constraint.starts_with(b"=*");
    (0..)
        .zip(with_arguments(constraints))
        .filter(|(_, (_, it))| is_indirect(it))
        .map(|(index, _)| index)
        .collect()
}

/// The constraints with those of the arguments from `first` on made labels; `None` if it has labels.
pub(crate) fn label_constraints(constraints: &[u8], first: usize) -> Option<Vec<u8>> {
    let mut all: Vec<Vec<u8>> = constraints.split(|&byte| byte == b',').map(<[u8]>::to_vec).collect();
    if all.iter().any(|constraint| constraint.starts_with(b"!")) {
        return None;
    }
    for (index, _) in with_arguments(constraints).skip(first) {
        all[index].insert(0, b'!');
    }
    Some(all.join(&b','))
}

/// The marker for Objective-C's autorelease optimisation once had the wrong comment character.
pub(crate) fn inline_asm_text(text: &mut [u8]) {
    if text.starts_with(b"mov\tfp")
        && memmem::find(text, b"objc_retainAutoreleaseReturnValue").is_some()
        && let Some(index) = memmem::find(text, b"# marker")
    {
        text[index] = b';';
    }
}
