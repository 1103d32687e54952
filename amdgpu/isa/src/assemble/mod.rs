//! An assembler for LLVM's syntax.
//!
//! It produces the `.text` section only. Directives that describe symbols, other sections, kernel
//! descriptors and metadata are passed over.

mod directive;
mod expr;
mod immediates;
mod instruction;
mod operand;
mod tokens;

use std::collections::BTreeMap;

use crate::code_object::KernelCode;
use crate::{Error, Inst, Target, Type};
use expr::{Definition, Expr, Symbols, Value};
use tokens::{Token, Tokens};

/// The most code that one text may give. A short directive can ask for any amount.
const MAX_CODE_BYTES: usize = 1 << 28;

/// Assembled code.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Assembly {
    /// Instructions, padding and data.
    pub bytes: Vec<u8>,
    /// Each instruction with its offset. Padding and data are only in `bytes`.
    pub instructions: Vec<(usize, Inst)>,
    /// The offset of each label.
    pub labels: BTreeMap<String, usize>,
    /// The uses of symbols that the text does not define.
    pub relocations: Vec<SymbolUse>,
}

/// A place in the code that needs a symbol's address. Its bytes are left zero.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SymbolUse {
    /// The position in [`Assembly::bytes`].
    pub offset: usize,
    /// 2 for a branch's distance, otherwise the width of the literal or data.
    pub size: usize,
    /// The symbol's name.
    pub symbol: String,
    /// What follows the `@`, such as `rel32@lo`; empty if nothing does.
    pub variant: String,
    /// What is added to its address.
    pub addend: i64,
}

/// Assembles a text, such as llc's output or a piece of inline assembly.
pub fn assemble(text: &str, target: &Target) -> Result<Assembly, Error> {
    let mut assembler = Assembler {
        target,
        out: Assembly::default(),
        symbols: Symbols::default(),
        fixups: Vec::new(),
        line: 0,
        is_in_text: true,
        skipping_until: None,
        kernel_code: None,
    };
    for (index, line) in strip_block_comments(text.trim_start_matches('\u{feff}')).lines().enumerate() {
        assembler.line = index + 1;
        assembler.statement(line).map_err(|error| error.at_line(index + 1))?;
    }
    if let Some(end) =
        assembler.skipping_until.or(assembler.kernel_code.as_ref().map(|_| directive::END_KERNEL_CODE))
    {
        return Err(Error::new(format!("the text ends before {end}")).at_line(assembler.line));
    }
    for fixup in std::mem::take(&mut assembler.fixups) {
        assembler.resolve(&fixup).map_err(|error| error.at_line(fixup.line))?;
    }
    Ok(assembler.out)
}

/// Replaces each `/* */` with a space and its line breaks.
fn strip_block_comments(text: &str) -> String {
    let (mut out, mut is_open) = (String::with_capacity(text.len()), false);
    for mut line in text.lines() {
        loop {
            if is_open {
                let Some((_, rest)) = line.split_once("*/") else { break };
                (line, is_open) = (rest, false);
            }
            let code = line.find([';', '"']).unwrap_or(line.len()).min(line.find("//").unwrap_or(line.len()));
            let Some(start) = line[..code].find("/*") else {
                out += line;
                break;
            };
            out.extend([&line[..start], " "]);
            (line, is_open) = (&line[start + 2..], true);
        }
        out.push('\n');
    }
    out
}

/// What reading an instruction needs to know.
struct Context<'a> {
    target: &'a Target,
    symbols: &'a Symbols,
}

/// Bytes whose value waits for the end of the text.
struct Fixup {
    offset: usize,
    size: usize,
    expr: Expr,
    is_branch: bool,
    /// The position in `instructions` of the instruction that they belong to.
    instruction: Option<usize>,
    line: usize,
}

struct Assembler<'a> {
    target: &'a Target,
    out: Assembly,
    symbols: Symbols,
    fixups: Vec<Fixup>,
    line: usize,
    is_in_text: bool,
    /// The directive that ends the block being passed over.
    skipping_until: Option<&'static str>,
    /// The `.amd_kernel_code_t` block being read.
    kernel_code: Option<Box<KernelCode>>,
}

impl Assembler<'_> {
    fn statement(&mut self, line: &str) -> Result<(), Error> {
        if let Some(end) = self.skipping_until {
            self.skipping_until = Some(end).filter(|end| !line.trim_start().starts_with(end));
            return Ok(());
        }
        if line.trim_start().starts_with('#') {
            return Ok(());
        }
        let mut tokens = Tokens::new(line)?;
        if let Some(code) = self.kernel_code.take_if(|_| !tokens.is_done()) {
            return self.kernel_code_line(code, &mut tokens);
        }
        while tokens.peek_at(1) == Some(Token::Mark(":")) {
            self.label(&mut tokens)?;
        }
        match (tokens.peek(), tokens.peek_at(1)) {
            (None, _) => Ok(()),
            (_, Some(Token::Mark("="))) => self.assignment(&mut tokens, "="),
            (Some(Token::Word(word)), _) if word.starts_with('.') => self.directive(&mut tokens),
            _ if self.is_in_text => self.instruction(&mut tokens),
            _ => Err(Error::new("an instruction stands outside the .text section")),
        }
    }

    fn label(&mut self, tokens: &mut Tokens) -> Result<(), Error> {
        let offset = self.out.bytes.len();
        if let Some(Token::Integer(number)) = tokens.peek() {
            let seen = self.symbols.numbered.entry(number).or_default();
            *seen += 1;
            self.symbols.defined.insert(Symbols::numbered_name(number, *seen), Definition::Label(offset));
            tokens.skip(2);
            return Ok(());
        }
        let name = tokens.word("a label")?;
        tokens.skip(1);
        if self.is_in_text {
            if self.symbols.defined.insert(name.to_owned(), Definition::Label(offset)).is_some() {
                return Err(Error::new(format!("{name:?} is defined twice")));
            }
            self.out.labels.insert(name.to_owned(), offset);
        }
        Ok(())
    }

    fn instruction(&mut self, tokens: &mut Tokens) -> Result<(), Error> {
        let parsed = Context { target: self.target, symbols: &self.symbols }.instruction(tokens)?;
        let start = self.out.bytes.len();
        parsed.inst.encode(self.target, &mut self.out.bytes)?;
        if let Some((expr, ty)) = parsed.pending {
            let is_branch = ty == Type::Label;
            let (offset, size) = if is_branch { (start, 2) } else { (self.out.bytes.len() - 4, 4) };
            let instruction = Some(self.out.instructions.len());
            self.fixups.push(Fixup { offset, size, expr, is_branch, instruction, line: self.line });
        }
        self.out.instructions.push((start, parsed.inst));
        Ok(())
    }

    fn resolve(&mut self, fixup: &Fixup) -> Result<(), Error> {
        let Value { number, symbol } = self.symbols.evaluate(&fixup.expr)?;
        let label = symbol.filter(|_| fixup.is_branch).and_then(|(name, _)| self.symbols.label(name));
        let value = match (symbol, label) {
            (None, _) => number,
            (_, Some(label)) => {
                let dwords = number.wrapping_add(label as i64 - fixup.offset as i64 - 4) / 4;
                i16::try_from(dwords)
                    .map_err(|_| Error::new(format!("a branch cannot span {dwords} dwords")))?
                    .into()
            }
            (Some((name, _)), None) if name.contains('"') => {
                return Err(Error::new("there is no such numbered label"));
            }
            (Some((name, variant)), None) => {
                let (symbol, variant) = (name.to_owned(), variant.to_owned());
                self.out.relocations.push(SymbolUse {
                    offset: fixup.offset,
                    size: fixup.size,
                    symbol,
                    variant,
                    addend: number,
                });
                return Ok(());
            }
        };
        self.out.bytes[fixup.offset..][..fixup.size].copy_from_slice(&value.to_le_bytes()[..fixup.size]);
        if let Some(index) = fixup.instruction {
            let (start, inst) = &mut self.out.instructions[index];
            *inst = Inst::decode(&self.out.bytes[*start..], self.target)?.0;
        }
        Ok(())
    }
}
