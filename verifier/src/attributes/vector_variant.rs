//! The names in `"vector-function-abi-variant"`: `_ZGV<isa><mask><lanes><parameters>_<scalar>[(<vector>)]`.

use bcforge_ir::FunctionType;

use super::strings::decimal;
use crate::describe::quoted;
use crate::problem::Check;

/// The value may list several names, but LLVM reads it as one, whose later names fall into its last part.
pub fn check(signature: &FunctionType, name: &[u8]) -> Check {
    let Some(count) = parameter_count(name) else {
        fail!(
            AttributeString,
            "the vector variant {} is not of the form _ZGV<isa><mask><lanes><parameters>_<name>",
            quoted(name)
        );
    };
    let expected = signature.params.len();
    ensure!(
        count == expected,
        AttributeString,
        "the vector variant {} has {count} parameters, but the function has {expected}",
        quoted(name)
    );
    Ok(())
}

/// How many parameters a well-formed name describes.
fn parameter_count(name: &[u8]) -> Option<usize> {
    let name = name.strip_prefix(b"_ZGV")?;
    let (isa, rest) = name.split_at_checked(if name.starts_with(b"_LLVM_") { 6 } else { 1 })?;
    let mut rest = rest.strip_prefix(b"M").or(rest.strip_prefix(b"N"))?;
    rest = match rest {
        [b'x', after @ ..] if matches!(isa, b"s" | b"r") => after,
        _ => number(rest).filter(|&(lanes, _)| lanes > 0)?.1,
    };
    let mut count = 0;
    while !rest.starts_with(b"_") {
        rest = after_parameter(rest)?;
        count += 1;
    }
    let mut names = rest[1..].splitn(2, |&byte| byte == b'(');
    let scalar = names.next()?;
    // LLVM's own variants have no name but the one in brackets.
    let has_vector_name = names.next().map_or(isa.len() == 1, |vector| matches!(vector, [_, .., b')']));
    (count > 0 && !scalar.is_empty() && has_vector_name).then_some(count)
}

fn after_parameter(text: &[u8]) -> Option<&[u8]> {
    let rest = match text {
        [b'v' | b'u', rest @ ..] => rest,
        [b'l' | b'R' | b'L' | b'U', b's', position @ ..] => number(position)?.1,
        [b'l' | b'R' | b'L' | b'U', b'n', step @ ..] | [b'l' | b'R' | b'L' | b'U', step @ ..] => {
            number(step).map_or(step, |(_, rest)| rest)
        }
        _ => return None,
    };
    let Some(alignment) = rest.strip_prefix(b"a") else { return Some(rest) };
    number(alignment).filter(|(bytes, _)| bytes.is_power_of_two()).map(|(_, rest)| rest)
}

fn number(text: &[u8]) -> Option<(u32, &[u8])> {
    let (digits, rest) = text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count());
    Some((decimal(digits)?, rest))
}
