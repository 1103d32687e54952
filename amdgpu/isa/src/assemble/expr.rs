//! Integer expressions over symbols.

use hashbrown::HashMap;

use super::tokens::{Token, Tokens};
use crate::Error;

/// The most operators in one expression, and the longest chain of symbols defined by one another.
const MAX_DEPTH: usize = 256;

#[derive(Clone, Debug)]
pub enum Expr {
    Number(i64),
    /// A name and what follows its `@`, such as `rel32@lo`.
    Symbol(String, String),
    Binary(&'static str, Box<(Expr, Expr)>),
}

/// What a name stands for.
#[derive(Clone, Debug)]
pub enum Definition {
    /// An offset in the code.
    Label(usize),
    Value(Expr),
}

#[derive(Default)]
pub struct Symbols {
    pub defined: HashMap<String, Definition>,
    /// How often each numbered label, such as `1:`, has been defined so far.
    pub numbered: HashMap<i64, usize>,
}

/// An expression reduced to a number, with at most one symbol added to it.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    pub number: i64,
    /// The name and its variant.
    pub symbol: Option<(&'a str, &'a str)>,
}

/// The operators, from the loosest to the tightest.
const LEVELS: [&[&str]; 6] = [
    &["||"],
    &["&&"],
    &["==", "!=", "<=", ">=", "<", ">"],
    &["+", "-"],
    &["|", "^", "&"],
    &["*", "/", "%", "<<", ">>"],
];

fn binary(operator: &'static str, left: Expr, right: Expr) -> Expr {
    Expr::Binary(operator, Box::new((left, right)))
}

struct Reader<'a, 't> {
    tokens: &'a mut Tokens<'t>,
    symbols: &'a Symbols,
    budget: usize,
}

impl Reader<'_, '_> {
    fn level(&mut self, level: usize) -> Result<Expr, Error> {
        let Some(operators) = LEVELS.get(level) else { return self.unary() };
        let mut left = self.level(level + 1)?;
        while let Some(operator) = operators.iter().find(|operator| self.tokens.eat(operator)) {
            left = binary(operator, left, self.level(level + 1)?);
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Expr, Error> {
        self.budget = self.budget.checked_sub(1).ok_or_else(|| Error::new("the expression is too long"))?;
        let unexpected = self.tokens.unexpected("a number or a name");
        let token = self.tokens.peek();
        self.tokens.skip(1);
        match token {
            Some(Token::Integer(value)) => Ok(Expr::Number(value)),
            Some(Token::Word(name) | Token::Quoted(name)) => self.symbol(name),
            Some(Token::Mark("+")) => self.unary(),
            Some(Token::Mark("-")) => Ok(binary("-", Expr::Number(0), self.unary()?)),
            Some(Token::Mark("~")) => Ok(binary("^", Expr::Number(-1), self.unary()?)),
            Some(Token::Mark("!")) => {
                Ok(binary("&", Expr::Number(1), binary("==", Expr::Number(0), self.unary()?)))
            }
            Some(Token::Mark("(")) => self.level(0).and_then(|inner| self.tokens.expect(")").map(|()| inner)),
            _ => Err(unexpected),
        }
    }

    fn symbol(&mut self, name: &str) -> Result<Expr, Error> {
        if let Some(operator) = ["max", "or"].into_iter().find(|known| *known == name && self.tokens.eat("("))
        {
            let mut all = self.level(0)?;
            while self.tokens.eat(",") {
                all = binary(operator, all, self.level(0)?);
            }
            return self.tokens.expect(")").map(|()| all);
        }
        let mut variant = Vec::new();
        while self.tokens.eat("@") {
            variant.push(self.tokens.word("a relocation's name")?);
        }
        // A name may be set again later, so a known number is taken now.
        match self.symbols.defined.get(name) {
            Some(Definition::Value(Expr::Number(value))) if variant.is_empty() => Ok(Expr::Number(*value)),
            _ => Ok(Expr::Symbol(self.symbols.resolve_numbered(name), variant.join("@"))),
        }
    }
}

impl Symbols {
    pub fn parse(&self, tokens: &mut Tokens) -> Result<Expr, Error> {
        Reader { tokens, symbols: self, budget: MAX_DEPTH }.level(0)
    }

    /// An expression without binary operators, for places where `|` closes something.
    pub fn parse_unary(&self, tokens: &mut Tokens) -> Result<Expr, Error> {
        Reader { tokens, symbols: self, budget: MAX_DEPTH }.unary()
    }

    /// An expression whose value is known at this point.
    pub fn number(&self, tokens: &mut Tokens) -> Result<i64, Error> {
        let expr = self.parse(tokens)?;
        match self.evaluate(&expr)? {
            Value { number, symbol: None } => Ok(number),
            Value { symbol: Some((name, _)), .. } => {
                Err(Error::new(format!("{name:?} is not a known number")))
            }
        }
    }

    pub fn known_number(&self, expr: &Expr) -> Option<i64> {
        self.evaluate(expr).ok().filter(|value| value.symbol.is_none()).map(|value| value.number)
    }

    /// The name of one definition of a numbered label. No name in the source can equal it.
    pub fn numbered_name(number: i64, occurrence: usize) -> String {
        format!("{number}\"{occurrence}")
    }

    /// Turns `1b` and `1f` into the names of the previous and the next `1:`.
    fn resolve_numbered(&self, name: &str) -> String {
        let Some(number) = name.strip_suffix(['b', 'f']).and_then(|digits| digits.parse().ok()) else {
            return name.to_owned();
        };
        let seen = self.numbered.get(&number).copied().unwrap_or(0);
        Symbols::numbered_name(number, seen + usize::from(name.ends_with('f')))
    }

    pub fn label(&self, name: &str) -> Option<usize> {
        match self.defined.get(name)? {
            Definition::Label(offset) => Some(*offset),
            Definition::Value(_) => None,
        }
    }

    pub fn evaluate<'a>(&'a self, expr: &'a Expr) -> Result<Value<'a>, Error> {
        self.reduce(expr, &mut (MAX_DEPTH * 4))
    }

    fn reduce<'a>(&'a self, expr: &'a Expr, budget: &mut usize) -> Result<Value<'a>, Error> {
        *budget = budget
            .checked_sub(1)
            .ok_or_else(|| Error::new("a name is defined by itself, or by too many others"))?;
        match expr {
            Expr::Number(number) => Ok(Value { number: *number, symbol: None }),
            Expr::Symbol(name, variant) => match self.defined.get(name) {
                Some(Definition::Value(expr)) => match self.reduce(expr, budget)? {
                    Value { symbol: Some(_), .. } if !variant.is_empty() => {
                        Ok(Value { number: 0, symbol: Some((name, variant)) })
                    }
                    Value { number, .. } if variant == "abs32@hi" => {
                        Ok(Value { number: number >> 32, symbol: None })
                    }
                    value => Ok(value),
                },
                _ => Ok(Value { number: 0, symbol: Some((name, variant)) }),
            },
            Expr::Binary(operator, sides) => {
                let (left, right) = (self.reduce(&sides.0, budget)?, self.reduce(&sides.1, budget)?);
                self.combine(operator, left, right)
            }
        }
    }

    fn combine<'a>(&self, operator: &str, left: Value<'a>, right: Value<'a>) -> Result<Value<'a>, Error> {
        let number =
            apply(operator, left.number, right.number).ok_or_else(|| Error::new("division by zero"))?;
        let unknown =
            |name: &str| Error::new(format!("`{operator}` needs the value of {name:?}, which is not known"));
        match (left.symbol, operator, right.symbol) {
            (None, _, None) => Ok(Value { number, symbol: None }),
            (symbol, "+" | "-", None) | (None, "+", symbol) => Ok(Value { number, symbol }),
            (Some((to, "")), "-", Some((from, ""))) => {
                let offset = |name| self.label(name).ok_or_else(|| unknown(name));
                Ok(Value {
                    number: number.wrapping_add(offset(to)? as i64 - offset(from)? as i64),
                    symbol: None,
                })
            }
            (Some((name, _)), ..) | (.., Some((name, _))) => Err(unknown(name)),
        }
    }
}

fn apply(operator: &str, a: i64, b: i64) -> Option<i64> {
    // A true comparison is all ones.
    let truth = |holds: bool| -i64::from(holds);
    Some(match operator {
        "+" => a.wrapping_add(b),
        "-" => a.wrapping_sub(b),
        "*" => a.wrapping_mul(b),
        "/" => a.checked_div(b)?,
        "%" => a.checked_rem(b)?,
        "<<" => a.wrapping_shl(b as u32),
        ">>" => (a as u64).wrapping_shr(b as u32) as i64,
        "&" => a & b,
        "|" | "or" => a | b,
        "^" => a ^ b,
        "max" => a.max(b),
        "&&" => (a != 0 && b != 0).into(),
        "||" => (a != 0 || b != 0).into(),
        "==" => truth(a == b),
        "!=" => truth(a != b),
        "<" => truth(a < b),
        "<=" => truth(a <= b),
        ">" => truth(a > b),
        _ => truth(a >= b),
    })
}
