//! The constraints of inline assembly, against its type and its call.

use bcforge_ir::{AttrKind, InlineAsm, Op, TypeId};
use hashbrown::HashMap;

use super::CallSite;
use crate::describe::quoted;
use crate::problem::Check;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Output,
    Input,
    Label,
    Clobber,
}

#[derive(Clone, Copy)]
struct Constraint {
    role: Role,
    /// Whether the operand is in memory, and the call passes its address.
    is_indirect: bool,
}

impl Constraint {
    fn is_result(self) -> bool {
        self.role == Role::Output && !self.is_indirect
    }

    fn is_argument(self) -> bool {
        self.role == Role::Input || (self.role == Role::Output && self.is_indirect)
    }
}

pub fn check(call: &CallSite<'_>, asm: &InlineAsm) -> Check {
    let mut parser = Parser::default();
    for text in asm.constraints.split(|&byte| byte == b',').filter(|_| !asm.constraints.is_empty()) {
        ensure!(
            parser.add(text).is_some(),
            InlineAsm,
            "constraint {}, {}, is malformed",
            parser.constraints.len(),
            quoted(text)
        );
    }
    check_order(&parser.constraints)?;
    check_counts(call, &parser.constraints)?;
    let arguments = parser.constraints.iter().filter(|constraint| constraint.is_argument());
    for (index, (constraint, &argument)) in arguments.zip(call.args).enumerate() {
        let has_element_type = call.own_attributes(index).has(AttrKind::ElementType);
        let is_pointer = call.site.types.address_space(call.site.type_of(argument)).is_some();
        ensure!(
            !constraint.is_indirect || (is_pointer && has_element_type),
            InlineAsm,
            "argument {index} has an indirect constraint, so it must be a pointer with `elementtype`"
        );
        ensure!(
            constraint.is_indirect || !has_element_type,
            InlineAsm,
            "argument {index} has `elementtype`, but its constraint is not indirect"
        );
    }
    Ok(())
}

/// Outputs come first and clobbers last.
fn check_order(constraints: &[Constraint]) -> Check {
    let rank = |constraint: &Constraint| match constraint.role {
        Role::Output => 0,
        Role::Input | Role::Label => 1,
        Role::Clobber => 2,
    };
    ensure!(
        constraints.is_sorted_by_key(rank),
        InlineAsm,
        "the constraints must be outputs, then inputs and labels, then clobbers"
    );
    Ok(())
}

fn check_counts(call: &CallSite<'_>, constraints: &[Constraint]) -> Check {
    let count =
        |test: fn(Constraint) -> bool| constraints.iter().filter(|&&constraint| test(constraint)).count();
    let (results, arguments) = (count(Constraint::is_result), count(Constraint::is_argument));
    let (site, fields) =
        (&call.site, call.site.types.as_struct(call.site.ty).map(|structure| structure.fields.len()));
    ensure!(!call.signature.variadic, InlineAsm, "inline assembly cannot be variadic");
    let result_fits = match results {
        0 => site.ty == TypeId::VOID,
        1 => fields.is_none(),
        _ => fields == Some(results),
    };
    ensure!(
        result_fits,
        InlineAsm,
        "the constraints give {results} results, but the call returns {}",
        site.facts.ty(site.ty)
    );
    ensure!(
        arguments == call.args.len(),
        InlineAsm,
        "the constraints take {arguments} arguments, but the call passes {}",
        call.args.len()
    );
    let labels = count(|constraint| constraint.role == Role::Label);
    let destinations = if let Op::CallBr(_) = site.op { call.parts.targets.len() - 1 } else { 0 };
    ensure!(
        labels == destinations,
        InlineAsm,
        "the constraints name {labels} labels, but the call has {destinations} indirect destinations"
    );
    Ok(())
}

/// Reads constraints one by one. Each method gives `None` at a malformed one.
#[derive(Default)]
struct Parser {
    constraints: Vec<Constraint>,
    /// The input that is tied to each output, in each alternative.
    ties: HashMap<(usize, usize), usize>,
}

impl Parser {
    fn add(&mut self, text: &[u8]) -> Option<()> {
        let (role, rest) = match text {
            [b'~', rest @ ..] => (Role::Clobber, Some(rest).filter(|rest| rest.starts_with(b"{"))?),
            [b'=', rest @ ..] => (Role::Output, rest),
            [b'!', rest @ ..] => (Role::Label, rest),
            _ => (Role::Input, text),
        };
        let (is_indirect, rest) = rest.strip_prefix(b"*").map_or((false, rest), |rest| (true, rest));
        let (modifiers, codes) = rest.split_at(rest.iter().position(|byte| !b"&%#*".contains(byte))?);
        let is_allowed = matches!((modifiers, role), (b"" | b"%", _) | (b"&" | b"&%" | b"%&", Role::Output));
        is_allowed.then(|| self.codes(role, codes))??;
        self.constraints.push(Constraint { role, is_indirect });
        Some(())
    }

    fn codes(&mut self, role: Role, mut codes: &[u8]) -> Option<()> {
        let mut alternative = 0;
        while let Some(first) = codes.first() {
            let length = match first {
                b'{' => codes.iter().position(|&byte| byte == b'}')? + 1,
                b'0'..=b'9' => {
                    let digits = codes.iter().take_while(|byte| byte.is_ascii_digit()).count();
                    self.tie(role, str::from_utf8(&codes[..digits]).ok()?.parse().ok()?, alternative)?;
                    digits
                }
                b'^' => 3,
                b'@' => 2 + char::from(*codes.get(1)?).to_digit(10)? as usize,
                _ => 1,
            };
            alternative += usize::from(*first == b'|');
            codes = codes.get(length..).unwrap_or_default();
        }
        Some(())
    }

    /// An input may share the place of an earlier output that no other input shares.
    fn tie(&mut self, role: Role, output: usize, alternative: usize) -> Option<()> {
        let input = self.constraints.len();
        let roles_fit = role == Role::Input && self.constraints.get(output)?.role == Role::Output;
        (roles_fit && *self.ties.entry((output, alternative)).or_insert(input) == input).then_some(())
    }
}
