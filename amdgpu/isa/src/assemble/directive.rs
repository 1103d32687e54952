//! The assembler's directives.

use super::expr::{Definition, Expr};
use super::immediates::within;
use super::tokens::{Token, Tokens};
use super::{Assembler, Fixup, MAX_CODE_BYTES};
use crate::Error;
use crate::code_object::KernelCode;

/// Blocks that put nothing in `.text`, and the directives that end them.
const BLOCKS: [(&str, &str); 3] = [
    (".amdhsa_kernel", ".end_amdhsa_kernel"),
    (".amdgpu_metadata", ".end_amdgpu_metadata"),
    (".amdgpu_pal_metadata", ".end_amdgpu_pal_metadata"),
];

/// Directives that only describe the file or its symbols.
const DESCRIPTIONS: &str = ".globl .global .weak .weak_reference .local .hidden .protected .internal .type .size \
    .file .loc .ident .no_dead_strip .addrsig .addrsig_sym .comm .lcomm .amdgcn_target .amdhsa_code_object_version .amdgpu_lds \
    .amdgpu_hsa_kernel .amd_amdgpu_isa .amd_amdgpu_pal_metadata";

pub(super) const END_KERNEL_CODE: &str = ".end_amd_kernel_code_t";

const S_NOP: u32 = 0xbf80_0000;

impl Assembler<'_> {
    pub(super) fn directive(&mut self, tokens: &mut Tokens) -> Result<(), Error> {
        let name = tokens.word("a directive")?;
        self.skipping_until = BLOCKS.iter().find(|(start, _)| *start == name).map(|block| block.1);
        match name {
            ".set" | ".equ" => return self.assignment(tokens, ","),
            ".text" | ".data" | ".bss" | ".rodata" => self.is_in_text = name == ".text",
            ".section" => self.is_in_text = tokens.word("a section's name")? == ".text",
            ".amd_kernel_code_t" => self.kernel_code = Some(Box::new(KernelCode::new(self.target))),
            _ if self.skipping_until.is_some() || !self.is_in_text || name.starts_with(".cfi_") => {}
            _ if DESCRIPTIONS.split_whitespace().any(|known| known == name) => {}
            _ => return self.content(name, tokens),
        }
        Ok(())
    }

    /// Reads one field of an `.amd_kernel_code_t` block, or its end.
    pub(super) fn kernel_code_line(
        &mut self,
        mut code: Box<KernelCode>,
        tokens: &mut Tokens,
    ) -> Result<(), Error> {
        let name = tokens.word("the name of a field")?;
        if name == END_KERNEL_CODE {
            self.out.bytes.extend(code.bytes.iter().filter(|_| self.is_in_text));
            return Ok(());
        }
        tokens.expect("=")?;
        if !code.set(name, self.symbols.number(tokens)?) {
            return Err(Error::new(format!("amd_kernel_code_t has no field {name:?}")));
        }
        self.kernel_code = Some(code);
        Ok(())
    }

    /// Reads `name = value` or `name, value`.
    pub(super) fn assignment(&mut self, tokens: &mut Tokens, separator: &str) -> Result<(), Error> {
        let name = tokens.word("a name")?;
        tokens.expect(separator)?;
        let expr = self.symbols.parse(tokens)?;
        let expr = self.symbols.known_number(&expr).map_or(expr, Expr::Number);
        match self.symbols.defined.insert(name.to_owned(), Definition::Value(expr)) {
            Some(Definition::Label(_)) => Err(Error::new(format!("{name:?} is a label already"))),
            _ => Ok(()),
        }
    }

    fn content(&mut self, name: &str, tokens: &mut Tokens) -> Result<(), Error> {
        match name {
            ".byte" => self.data(1, tokens),
            ".short" | ".2byte" => self.data(2, tokens),
            ".long" | ".int" | ".4byte" => self.data(4, tokens),
            ".quad" | ".8byte" => self.data(8, tokens),
            ".p2align" | ".p2alignl" | ".align" | ".balign" => {
                let [amount, filler] = self.numbers(tokens)?;
                let amount = amount.unwrap_or(0);
                let alignment = if name.starts_with(".p2") {
                    1 << within(amount, 0, 16)?
                } else {
                    within(amount, 1, 1 << 16)?
                };
                let length = self.out.bytes.len().next_multiple_of(alignment as usize) - self.out.bytes.len();
                match filler {
                    Some(byte) if name != ".p2alignl" => self.fill(length as i64, 1, byte),
                    _ => self.fill(length as i64 % 4, 1, 0).and(self.fill(
                        length as i64 / 4,
                        4,
                        filler.unwrap_or(S_NOP.into()),
                    )),
                }
            }
            ".fill" => {
                let [count, size, value] = self.numbers(tokens)?;
                self.fill(count.unwrap_or(0), within(size.unwrap_or(1), 1, 8)?, value.unwrap_or(0))
            }
            ".zero" | ".space" | ".skip" => {
                let [count, value] = self.numbers(tokens)?;
                self.fill(count.unwrap_or(0), 1, value.unwrap_or(0))
            }
            _ => Err(Error::new(format!("the directive {name:?} is not supported"))),
        }?;
        if tokens.is_done() { Ok(()) } else { Err(tokens.unexpected("the end of the line")) }
    }

    /// Up to `N` numbers, any of which may be left out.
    fn numbers<const N: usize>(&self, tokens: &mut Tokens) -> Result<[Option<i64>; N], Error> {
        let mut numbers = [None; N];
        for number in &mut numbers {
            if !tokens.is_done() && tokens.peek() != Some(Token::Mark(",")) {
                *number = Some(self.symbols.number(tokens)?);
            }
            tokens.eat(",");
        }
        Ok(numbers)
    }

    fn fill(&mut self, count: i64, size: i64, value: i64) -> Result<(), Error> {
        let room = MAX_CODE_BYTES.saturating_sub(self.out.bytes.len()) as i64;
        let count = within(count, 0, room / size)?;
        self.out.bytes.extend(value.to_le_bytes()[..size as usize].repeat(count as usize));
        Ok(())
    }

    fn data(&mut self, size: usize, tokens: &mut Tokens) -> Result<(), Error> {
        loop {
            let (offset, expr) = (self.out.bytes.len(), self.symbols.parse(tokens)?);
            self.fixups.push(Fixup {
                offset,
                size,
                expr,
                is_branch: false,
                instruction: None,
                line: self.line,
            });
            self.out.bytes.resize(offset + size, 0);
            if !tokens.eat(",") {
                return Ok(());
            }
        }
    }
}
