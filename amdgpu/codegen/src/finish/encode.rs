//! Resolves branches, and gives a function as bytes and as assembly.

use std::fmt::Write;

use bcforge_isa::code_object::RelocationKind;
use bcforge_isa::{Inst, Op, Operand, Reg, op};
use hashbrown::HashMap;

use super::{Item, peephole, reads, writes};
use crate::error::{Fault, Result};
use crate::mir::BlockId;
use crate::module::SymbolId;
use crate::subtarget::Subtarget;

/// The bytes of `s_getpc_b64`, two additions with literals, and `s_setpc_b64`.
const LONG_JUMP_SIZE: usize = 24;

#[derive(Debug, Default)]
pub(crate) struct Code {
    pub bytes: Vec<u8>,
    /// Empty unless asked for.
    pub text: String,
    pub references: Vec<Reference>,
    /// One more than the highest register of each file that is named.
    pub sgprs: u32,
    pub vgprs: u32,
    pub uses_vcc: bool,
}

#[derive(Debug)]
pub(crate) struct Reference {
    pub offset: usize,
    pub kind: RelocationKind,
    pub symbol: SymbolId,
    pub addend: i64,
}

/// What is needed to print a function.
pub(crate) struct Names<'a> {
    /// Makes the function's labels unique in the module.
    pub function_number: usize,
    pub symbol: &'a dyn Fn(SymbolId) -> String,
}

struct Encoder<'a> {
    subtarget: &'a Subtarget,
    names: Option<Names<'a>>,
    /// Free for a long jump.
    temporary: Reg,
    code: Code,
    /// Where the latest `s_getpc_b64` ends.
    program_counter: usize,
}

pub(crate) fn run(
    items: &[Item],
    subtarget: &Subtarget,
    temporary: Reg,
    names: Option<Names<'_>>,
) -> Result<Code> {
    let mut encoder = Encoder { subtarget, names, temporary, code: Code::default(), program_counter: 0 };
    let (labels, is_long) = match items.iter().any(|item| matches!(item, Item::Branch(..))) {
        true => lay_out(items, subtarget)?,
        false => (HashMap::new(), vec![false; items.len()]),
    };
    for (item, is_long) in items.iter().zip(is_long) {
        match item {
            Item::Inst(inst) => encoder.inst(inst, None)?,
            Item::Label(label) => encoder.label(*label),
            Item::Branch(op, label) if is_long => encoder.long_branch(*op, labels[label])?,
            Item::Branch(op, label) => {
                let distance = (labels[label] as i64 - encoder.code.bytes.len() as i64) / 4 - 1;
                encoder.inst(&Inst::new(*op, &[], &[Operand::int(distance)]), encoder.label_name(*label))?;
            }
            Item::Relocated(inst, symbol, kind) => encoder.relocated(inst, *symbol, *kind)?,
            Item::Drain(_) => unreachable!("waits have been placed"),
            Item::Asm(asm) => {
                asm.insts.iter().for_each(|inst| encoder.count_registers(reads(inst).chain(writes(inst))));
                encoder.count_registers(asm.regs.iter().copied());
                encoder.code.bytes.extend(&asm.bytes);
                if encoder.names.is_some() {
                    let _ = writeln!(encoder.code.text, "\t;;#ASMSTART\n\t{}\n\t;;#ASMEND", asm.text);
                }
            }
        }
    }
    Ok(encoder.code)
}

/// Selection checks what it chooses, so this comes from the immediates or registers that the input gave.
fn refused(error: bcforge_isa::Error) -> Fault {
    Fault::invalid(error.to_string())
}

/// The offset of each label, and which items are branches that cannot reach theirs.
fn lay_out(items: &[Item], subtarget: &Subtarget) -> Result<(HashMap<BlockId, usize>, Vec<bool>)> {
    let size_of = |item: &Item| match item {
        Item::Inst(inst) | Item::Relocated(inst, ..) => inst.size(subtarget).map_err(refused),
        Item::Branch(..) => Ok(4),
        Item::Asm(asm) => Ok(asm.bytes.len()),
        Item::Label(_) | Item::Drain(_) => Ok(0),
    };
    let mut sizes: Vec<usize> = items.iter().map(size_of).collect::<Result<_>>()?;
    let mut is_long = vec![false; items.len()];
    loop {
        let ends: Vec<usize> =
            sizes.iter().scan(0, |end, size| Some(std::mem::replace(end, *end + size) + size)).collect();
        let labels = items.iter().zip(&ends).filter_map(|(item, &at)| match item {
            Item::Label(label) => Some((*label, at)),
            _ => None,
        });
        let labels: HashMap<BlockId, usize> = labels.collect();
        let mut grew = false;
        for (index, item) in items.iter().enumerate() {
            if let Item::Branch(op, label) = item
                && !is_long[index]
                && i16::try_from((labels[label] as i64 - ends[index] as i64) / 4).is_err()
            {
                sizes[index] = LONG_JUMP_SIZE + if *op == op::S_BRANCH { 0 } else { 4 };
                (is_long[index], grew) = (true, true);
            }
        }
        if !grew {
            return Ok((labels, is_long));
        }
    }
}

impl Encoder<'_> {
    fn inst(&mut self, inst: &Inst, symbol: Option<String>) -> Result<()> {
        inst.encode(self.subtarget, &mut self.code.bytes).map_err(refused)?;
        self.count_registers(reads(inst).chain(writes(inst)));
        if inst.op == op::S_GETPC_B64 {
            self.program_counter = self.code.bytes.len();
        }
        if self.names.is_some() {
            let display = inst.display(self.subtarget);
            let _ = match &symbol {
                Some(symbol) => writeln!(self.code.text, "\t{}", display.symbol(symbol)),
                None => writeln!(self.code.text, "\t{display}"),
            };
        }
        Ok(())
    }

    fn count_registers(&mut self, regs: impl Iterator<Item = Reg>) {
        for reg in regs {
            let end = u32::from(reg.number()) + u32::from(reg.count());
            if reg.is_sgpr() {
                self.code.sgprs = self.code.sgprs.max(end);
            } else if !reg.is_scalar() {
                self.code.vgprs = self.code.vgprs.max(end);
            }
            self.code.uses_vcc |= reg.overlaps(Reg::VCC);
        }
    }

    fn label_name(&self, label: BlockId) -> Option<String> {
        self.names.as_ref().map(|names| format!(".LBB{}_{label}", names.function_number))
    }

    fn label(&mut self, label: BlockId) {
        if let Some(name) = self.label_name(label) {
            let _ = writeln!(self.code.text, "{name}:");
        }
    }

    fn relocated(&mut self, inst: &Inst, symbol: SymbolId, kind: RelocationKind) -> Result<()> {
        let offset = self.code.bytes.len() + 4;
        let addend = (offset - self.program_counter) as i64;
        self.code.references.push(Reference { offset, kind, symbol, addend });
        let specifier = match kind {
            RelocationKind::GotPcRel32Lo => "gotpcrel32@lo",
            RelocationKind::GotPcRel32Hi => "gotpcrel32@hi",
            RelocationKind::Rel32Lo => "rel32@lo",
            _ => "rel32@hi",
        };
        self.inst(
            inst,
            self.names.as_ref().map(|names| format!("{}@{specifier}+{addend}", (names.symbol)(symbol))),
        )
    }

    fn long_branch(&mut self, op: Op, target: usize) -> Result<()> {
        if let Some(inverse) = peephole::inverse(op) {
            self.inst(&Inst::new(inverse, &[], &[Operand::Const(LONG_JUMP_SIZE as u64 / 4)]), None)?;
        }
        let pair = self.temporary;
        self.inst(&Inst::new(op::S_GETPC_B64, &[pair.into()], &[]), None)?;
        let distance = target as i64 - self.program_counter as i64;
        for (half, op) in (0..).zip([op::S_ADD_U32, op::S_ADDC_U32]) {
            let (reg, bits) = (pair.part(half, 1).into(), (distance >> (32 * half)) as u32);
            // Spelt so that an assembler keeps the literal, whose size the layout counted on.
            self.inst(
                &Inst::new(op, &[reg], &[reg, Operand::Literal(bits)]),
                Some(format!("lit({bits:#x})")),
            )?;
        }
        self.inst(&Inst::new(op::S_SETPC_B64, &[], &[pair.into()]), None)
    }
}
