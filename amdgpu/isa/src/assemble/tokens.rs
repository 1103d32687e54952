//! Splits a line of assembly into tokens.

use nom::branch::alt;
use nom::bytes::complete::{escaped, is_not, tag, tag_no_case, take_while, take_while1};
use nom::character::complete::{anychar, char, digit1, hex_digit1, one_of};
use nom::combinator::{map, map_res, not, opt, recognize};
use nom::sequence::{delimited, preceded, terminated};
use nom::{IResult, Parser};

use crate::Error;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token<'a> {
    /// A name, or a reference to a numbered label such as `1b`.
    Word(&'a str),
    /// The text between double quotes, escapes included.
    Quoted(&'a str),
    Integer(i64),
    Float(f64),
    Mark(&'a str),
}

fn is_word_letter(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || "_.$".contains(letter)
}

fn integer(input: &str) -> IResult<&str, Token<'_>> {
    let in_radix =
        |radix| move |digits| u64::from_str_radix(digits, radix).map(|value| Token::Integer(value as i64));
    alt((
        map_res(preceded(tag_no_case("0x"), hex_digit1), in_radix(16)),
        map_res(preceded(tag_no_case("0b"), digit1), in_radix(2)),
        map_res(preceded(char('0'), digit1), in_radix(8)),
        map_res(digit1, in_radix(10)),
    ))
    .parse(input)
}

fn float(input: &str) -> IResult<&str, Token<'_>> {
    let exponent = || recognize((one_of("eE"), opt(one_of("+-")), digit1));
    let text = recognize((
        digit1,
        alt((
            recognize((char('.'), take_while(|letter: char| letter.is_ascii_digit()), opt(exponent()))),
            exponent(),
        )),
    ));
    map_res(text, |text: &str| text.parse().map(Token::Float)).parse(input)
}

fn token(input: &str) -> IResult<&str, Token<'_>> {
    let quoted = recognize(opt(escaped(is_not("\\\""), '\\', anychar)));
    let pairs = alt(["::", "<<", ">>", "==", "!=", "<=", ">=", "&&", "||"].map(tag));
    alt((
        terminated(alt((float, integer)), not(take_while1(is_word_letter))),
        map(take_while1(is_word_letter), Token::Word),
        map(delimited(char('"'), quoted, char('"')), Token::Quoted),
        map(alt((pairs, recognize(one_of(",:()[]+-*/%&|^~!<>=@#")))), Token::Mark),
    ))
    .parse(input)
}

/// The tokens of one line, read from the front.
#[derive(Clone)]
pub struct Tokens<'a> {
    all: Vec<Token<'a>>,
    next: usize,
}

impl<'a> Tokens<'a> {
    /// Reads up to the end of the line, or a `;` or `//` comment.
    pub fn new(mut line: &'a str) -> Result<Tokens<'a>, Error> {
        let mut all = Vec::new();
        loop {
            line = take_while::<_, _, ()>(char::is_whitespace).parse(line).map_or(line, |(rest, _)| rest);
            if line.is_empty() || line.starts_with(';') || line.starts_with("//") {
                return Ok(Tokens { all, next: 0 });
            }
            let letter = line.chars().next().unwrap_or_default();
            let (rest, token) = token(line).map_err(|_| Error::new(format!("{letter:?} starts no token")))?;
            all.push(token);
            line = rest;
        }
    }

    pub fn peek(&self) -> Option<Token<'a>> {
        self.peek_at(0)
    }

    pub fn peek_at(&self, distance: usize) -> Option<Token<'a>> {
        self.all.get(self.next + distance).copied()
    }

    pub fn skip(&mut self, count: usize) {
        self.next = self.all.len().min(self.next + count);
    }

    pub fn is_done(&self) -> bool {
        self.peek().is_none()
    }

    /// Takes the mark if it comes next.
    pub fn eat(&mut self, mark: &str) -> bool {
        let found = self.peek() == Some(Token::Mark(mark));
        self.skip(found.into());
        found
    }

    pub fn expect(&mut self, mark: &str) -> Result<(), Error> {
        if self.eat(mark) { Ok(()) } else { Err(self.unexpected(&format!("`{mark}`"))) }
    }

    pub fn word(&mut self, wanted: &str) -> Result<&'a str, Error> {
        match self.peek() {
            Some(Token::Word(word) | Token::Quoted(word)) => {
                self.skip(1);
                Ok(word)
            }
            _ => Err(self.unexpected(wanted)),
        }
    }

    /// The name of the call, such as `hwreg(`, that comes next.
    pub fn peek_call(&self) -> Option<&'a str> {
        match (self.peek()?, self.peek_at(1)?) {
            (Token::Word(name), Token::Mark("(")) => Some(name),
            _ => None,
        }
    }

    /// Items separated by commas, up to and including the closing mark.
    pub fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub fn unexpected(&self, wanted: &str) -> Error {
        let found = match self.peek() {
            None => "the end of the line".to_owned(),
            Some(Token::Word(text) | Token::Mark(text)) => format!("`{text}`"),
            Some(Token::Quoted(text)) => format!("{text:?}"),
            Some(Token::Integer(value)) => value.to_string(),
            Some(Token::Float(value)) => format!("{value:?}"),
        };
        Error::new(format!("expected {wanted}, but found {found}"))
    }
}
