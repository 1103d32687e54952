//! Reads one operand, and gives it its meaning once its type is known.

use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Status};

use super::Context;
use super::expr::Expr;
use super::immediates::within;
use super::tokens::{Token, Tokens};
use crate::{Error, Op, Operand, Reg, Target, Type, reg};

/// An operand as written, within its modifiers.
#[derive(Clone)]
pub enum Written {
    Off,
    Reg(Reg),
    /// Registers in brackets.
    List(Vec<Reg>),
    Float(f64),
    Expr(Expr),
}

#[derive(Clone)]
pub struct Decorated {
    pub value: Written,
    pub abs: bool,
    pub neg: bool,
    pub sext: bool,
    /// Written within `lit(...)`.
    pub is_literal: bool,
    pub is_high_half: bool,
}

impl From<Written> for Decorated {
    fn from(value: Written) -> Decorated {
        Decorated { value, abs: false, neg: false, sext: false, is_literal: false, is_high_half: false }
    }
}

/// Each file's prefix, its first register and its size.
const FILES: [(&str, Reg, i64); 5] = [
    ("v", Reg::vgpr(0, 1), 256),
    ("s", Reg::sgpr(0, 1), 106),
    ("acc", Reg::agpr(0, 1), 256),
    ("a", Reg::agpr(0, 1), 256),
    ("ttmp", Reg::ttmp(0, 1), 16),
];
const LONGEST_RUN: i64 = 32;

fn named_register(word: &str) -> Option<Reg> {
    reg::NAMED.iter().find_map(|&(name, reg)| {
        let short = name.trim_start_matches("src_");
        match word.strip_prefix(name).or(word.strip_prefix(short))? {
            "" => Some(reg),
            "_lo" if reg.count() == 2 => Some(reg.part(0, 1)),
            "_hi" if reg.count() == 2 => Some(reg.part(1, 1)),
            _ => None,
        }
    })
}

impl Context<'_> {
    pub fn operand(&self, op: Op, tokens: &mut Tokens) -> Result<Decorated, Error> {
        if let Some(value) = self.symbolic_immediate(op, tokens)? {
            return Ok(Written::Expr(Expr::Number(value)).into());
        }
        let mut operand = Decorated::from(Written::Off);
        let mut closers = Vec::new();
        // Before a number, `-` is its sign.
        let mut ahead = tokens.clone();
        if ahead.eat("-")
            && (ahead.eat("|") || ahead.peek_call() == Some("abs") || self.register(&mut ahead)?.is_some())
        {
            operand.neg = tokens.eat("-");
        }
        for (name, flag) in [
            ("sext", &mut operand.sext),
            ("neg", &mut operand.neg),
            ("abs", &mut operand.abs),
            ("lit", &mut operand.is_literal),
        ] {
            if tokens.peek_call() == Some(name) {
                tokens.skip(2);
                closers.push(")");
                *flag = true;
            } else if name == "abs" && tokens.eat("|") {
                closers.push("|");
                *flag = true;
            }
        }
        self.bare_operand(tokens, closers.last() == Some(&"|"), &mut operand)?;
        closers.iter().rev().try_for_each(|closer| tokens.expect(closer))?;
        Ok(operand)
    }

    fn bare_operand(
        &self,
        tokens: &mut Tokens,
        within_bars: bool,
        operand: &mut Decorated,
    ) -> Result<(), Error> {
        if let Some((reg, is_high_half)) = self.register(tokens)? {
            (operand.value, operand.is_high_half) = (Written::Reg(reg), is_high_half);
            return Ok(());
        }
        let (value, length) = match (tokens.peek(), tokens.peek_at(1)) {
            (Some(Token::Word("off")), _) => (Written::Off, 1),
            (Some(Token::Float(value)), _) => (Written::Float(value), 1),
            (Some(Token::Mark("-")), Some(Token::Float(value))) => (Written::Float(-value), 2),
            (Some(Token::Mark("[")), _) => {
                tokens.skip(1);
                let item = |tokens: &mut Tokens| {
                    Ok(self.register(tokens)?.ok_or_else(|| tokens.unexpected("a register"))?.0)
                };
                (Written::List(tokens.list("]", item)?), 0)
            }
            _ if within_bars => (Written::Expr(self.symbols.parse_unary(tokens)?), 0),
            _ => (Written::Expr(self.symbols.parse(tokens)?), 0),
        };
        tokens.skip(length);
        operand.value = value;
        Ok(())
    }

    /// The register that comes next, if one does, and whether it ends in `.h`.
    fn register(&self, tokens: &mut Tokens) -> Result<Option<(Reg, bool)>, Error> {
        let Some(Token::Word(word)) = tokens.peek() else { return Ok(None) };
        if let Some(reg) = named_register(word) {
            tokens.skip(1);
            return Ok(Some((reg, false)));
        }
        let bare = word.strip_suffix(".l").or(word.strip_suffix(".h")).unwrap_or(word);
        for (prefix, file, size) in FILES {
            let (first, last) = match bare.strip_prefix(prefix).map(|digits| (digits, digits.parse::<u32>()))
            {
                Some((_, Ok(number))) => {
                    tokens.skip(1);
                    (number.into(), number.into())
                }
                Some(("", _)) if tokens.peek_at(1) == Some(Token::Mark("[")) => {
                    self.register_range(tokens)?
                }
                _ => continue,
            };
            if !(0 <= first && first <= last && last < size && last - first < LONGEST_RUN) {
                return Err(Error::new(format!("there are no registers {prefix}[{first}:{last}]")));
            }
            let reg = Reg::new(file.index() + first as u16, (last - first + 1) as u8);
            return Ok(Some((reg, word.ends_with(".h"))));
        }
        Ok(None)
    }

    fn register_range(&self, tokens: &mut Tokens) -> Result<(i64, i64), Error> {
        tokens.skip(2);
        let first = self.symbols.number(tokens)?;
        let last = if tokens.eat(":") { self.symbols.number(tokens)? } else { first };
        tokens.expect("]").map(|()| (first, last))
    }
}

/// Registers in brackets as one run.
pub fn joined(regs: &[Reg]) -> Result<Reg, Error> {
    let follows =
        |pair: &[Reg]| pair[0].indices().end == pair[1].indices().start && pair[0].file() == pair[1].file();
    let count: usize = regs.iter().map(|reg| usize::from(reg.count())).sum();
    match regs.first() {
        Some(first) if regs.windows(2).all(follows) && count <= LONGEST_RUN as usize => {
            Ok(first.with_count(count as u8))
        }
        _ => Err(Error::new("the registers in brackets must follow one another")),
    }
}

/// An integer that is not inline gives the literal dword, which for a double is the high half.
pub fn integer(value: i64, ty: Type, target: &Target) -> Result<Operand, Error> {
    let fits_dword = |value| within(value, i32::MIN.into(), u32::MAX.into());
    match ty.bits() {
        16 => within(value, i16::MIN.into(), u16::MAX.into())
            .map(|value| Operand::Const(ty.truncate(value as u64))),
        32 => fits_dword(value).map(|value| Operand::Const(ty.truncate(value as u64))),
        _ if ty.is_inline(value as u64, target) || fits_dword(value).is_err() => Ok(Operand::int(value)),
        _ => Ok(ty.literal_operand(value as u32, target)),
    }
}

/// The bits of a float at the operand's precision.
pub fn float(value: f64, ty: Type) -> Result<u64, Error> {
    fn narrow<F: Float>(value: f64) -> Option<u64>
    where
        Double: FloatConvert<F>,
    {
        let result = Double::from_bits(value.to_bits().into()).convert(&mut false);
        (!result.status.intersects(Status::OVERFLOW | Status::UNDERFLOW))
            .then(|| result.value.to_bits() as u64)
    }
    let bits = match ty {
        Type::F16 | Type::PackedF16 | Type::I16 => narrow::<Half>(value),
        // 1/2π is the one inline constant that is truncated, not rounded.
        Type::Bf16 | Type::PackedBf16 if value as f32 == 0.159_154_94 => {
            narrow::<Single>(value).map(|bits| bits >> 16)
        }
        Type::Bf16 | Type::PackedBf16 => narrow::<BFloat>(value),
        Type::B32 => narrow::<Single>(value),
        Type::B64 | Type::I64 | Type::F64 => Some(value.to_bits()),
        Type::Immediate | Type::Label => None,
    };
    bits.ok_or_else(|| Error::new(format!("the operand cannot hold {value:?}")))
}
