//! Resolves branches, and gives a function as bytes and as assembly.

use std::fmt::Write;

use bcforge_isa::code_object::RelocationKind;
use bcforge_isa::{Inst, Op, Operand, Reg, RegFile, op};
use hashbrown::HashMap;

use super::{Item, hazards, peephole, reads, writes};
use crate::error::{Fault, Result};
use crate::mir::BlockId;
use crate::module::Symbol;
use crate::subtarget::Subtarget;

#[derive(Debug, Default)]
pub(crate) struct Code {
    pub bytes: Vec<u8>,
    /// Empty unless asked for.
    pub text: String,
    pub references: Vec<Reference>,
    /// One more than the highest register of each file that is named.
    pub sgprs: u32,
    pub vgprs: u32,
    pub agprs: u32,
    pub uses_vcc: bool,
    pub uses_flat_scratch: bool,
}

#[derive(Debug)]
pub(crate) struct Reference {
    pub offset: usize,
    pub kind: RelocationKind,
    pub symbol: Symbol,
    pub addend: i64,
}

/// What is needed to print a function.
pub(crate) struct Names<'a> {
    /// Makes the function's labels unique in the module.
    pub function_number: usize,
    pub symbol: &'a dyn Fn(&Symbol) -> String,
}

struct Encoder<'a> {
    subtarget: &'a Subtarget,
    names: Option<Names<'a>>,
    /// Free for a long jump.
    temporary: Option<Reg>,
    code: Code,
    /// Where the latest `s_getpc_b64` ends.
    program_counter: usize,
}

pub(crate) fn run(
    items: &[Item],
    subtarget: &Subtarget,
    temporary: Option<Reg>,
    names: Option<Names<'_>>,
) -> Result<Code> {
    let mut encoder = Encoder { subtarget, names, temporary, code: Code::default(), program_counter: 0 };
    let (plain, sizes) = encode_plain(items, subtarget)?;
    let (labels, forms) = lay_out(items, sizes.clone(), subtarget);
    let mut plain = &plain[..];
    encoder.code.bytes.reserve(sizes.iter().sum());
    for ((item, form), size) in items.iter().zip(forms).zip(sizes) {
        match item {
            Item::Inst(inst) => {
                encoder.code.bytes.extend_from_slice(plain.split_off(..size).unwrap_or_default());
                encoder.record(inst, None);
            }
            Item::Label(label) => encoder.label(*label),
            Item::Branch(op, label) if form == Form::Long => encoder.long_branch(*op, labels[label])?,
            Item::Branch(op, label) => {
                let distance = (labels[label] as i64 - encoder.code.bytes.len() as i64) / 4 - 1;
                encoder.inst(&Inst::new(*op, &[], &[Operand::int(distance)]), encoder.label_name(*label))?;
                if form == Form::Padded {
                    encoder.inst(&Inst::new(op::S_NOP, &[], &[Operand::Const(0)]), None)?;
                }
            }
            Item::Relocated(inst, symbol, kind) => encoder.relocated(inst, symbol, *kind)?,
            Item::Drain(_) => unreachable!("waits have been placed"),
            Item::Asm(asm) => {
                asm.insts.iter().for_each(|inst| encoder.count_operands(inst));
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

/// How a branch is encoded.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Form {
    Short,
    /// With a no-op after it.
    Padded,
    /// As a jump to a computed address.
    Long,
}

/// The instructions that jump by `distance` from the end of the first of them, and may destroy `pair`.
fn long_jump(pair: Reg, distance: i64, subtarget: &Subtarget) -> Vec<Inst> {
    let [low, high] = [0, 1].map(|half| Operand::Reg(pair.part(half, 1)));
    let mut insts = vec![Inst::new(op::S_GETPC_B64, &[pair.into()], &[])];
    insts.extend(hazards::after_scalar_write(subtarget));
    if subtarget.is_gfx12() {
        insts.push(Inst::new(op::S_SEXT_I32_I16, &[high], &[high]));
    }
    insts.push(Inst::new(op::S_ADD_U32, &[low], &[low, Operand::Literal(distance as u32)]));
    insts.extend(hazards::after_scalar_write(subtarget));
    insts.push(Inst::new(op::S_ADDC_U32, &[high], &[high, Operand::Literal((distance >> 32) as u32)]));
    insts.extend(hazards::after_scalar_write(subtarget));
    insts.push(Inst::new(op::S_SETPC_B64, &[], &[pair.into()]));
    insts
}

/// Each instruction takes a dword, as do the two literals.
fn long_jump_dwords(subtarget: &Subtarget) -> usize {
    long_jump(Reg::VCC, 0, subtarget).len() + 2
}

/// The bytes of the instructions that do not depend on where they stand, and the least size of every item.
fn encode_plain(items: &[Item], subtarget: &Subtarget) -> Result<(Vec<u8>, Vec<usize>)> {
    let mut bytes = Vec::with_capacity(8 * items.len());
    let size_of = |item: &Item| match item {
        Item::Inst(inst) => {
            let start = bytes.len();
            inst.encode(subtarget, &mut bytes).map(|()| bytes.len() - start).map_err(refused)
        }
        Item::Relocated(inst, ..) => inst.size(subtarget).map_err(refused),
        Item::Branch(..) => Ok(4),
        Item::Asm(asm) => Ok(asm.bytes.len()),
        Item::Label(_) | Item::Drain(_) => Ok(0),
    };
    let sizes = items.iter().map(size_of).collect::<Result<_>>()?;
    Ok((bytes, sizes))
}

/// The offset of each label, and the form of each item that is a branch.
fn lay_out(
    items: &[Item],
    mut sizes: Vec<usize>,
    subtarget: &Subtarget,
) -> (HashMap<BlockId, usize>, Vec<Form>) {
    let mut forms = vec![Form::Short; items.len()];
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
            let Item::Branch(op, label) = item else { continue };
            let distance = (labels[label] as i64 - (ends[index] - sizes[index]) as i64) / 4 - 1;
            let (form, dwords) = match i16::try_from(distance) {
                Ok(_) if hazards::misjumps(distance, subtarget) => (Form::Padded, 2),
                Ok(_) => continue,
                Err(_) => (Form::Long, long_jump_dwords(subtarget) + usize::from(*op != op::S_BRANCH)),
            };
            if form > forms[index] {
                (forms[index], sizes[index], grew) = (form, 4 * dwords, true);
            }
        }
        if !grew {
            return (labels, forms);
        }
    }
}

impl Encoder<'_> {
    fn inst(&mut self, inst: &Inst, symbol: Option<String>) -> Result<()> {
        inst.encode(self.subtarget, &mut self.code.bytes).map_err(refused)?;
        self.record(inst, symbol);
        Ok(())
    }

    /// Notes the instruction whose bytes have just been added.
    fn record(&mut self, inst: &Inst, symbol: Option<String>) {
        self.count_operands(inst);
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
    }

    fn count_operands(&mut self, inst: &Inst) {
        self.count_registers(reads(inst));
        self.count_registers(writes(inst));
    }

    fn count_registers(&mut self, regs: impl Iterator<Item = Reg>) {
        for reg in regs {
            let end = u32::from(reg.number()) + u32::from(reg.count());
            match reg.file() {
                RegFile::Vector => self.code.vgprs = self.code.vgprs.max(end),
                RegFile::Accumulator => self.code.agprs = self.code.agprs.max(end),
                RegFile::Scalar if reg.is_sgpr() => self.code.sgprs = self.code.sgprs.max(end),
                RegFile::Scalar => {
                    self.code.uses_vcc |= reg.overlaps(Reg::VCC);
                    self.code.uses_flat_scratch |= reg.overlaps(Reg::FLAT_SCRATCH);
                }
            }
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

    fn relocated(&mut self, inst: &Inst, symbol: &Symbol, kind: RelocationKind) -> Result<()> {
        let offset = self.code.bytes.len() + 4;
        let addend = if kind == RelocationKind::Abs32Lo { 0 } else { (offset - self.program_counter) as i64 };
        self.code.references.push(Reference { offset, kind, symbol: symbol.clone(), addend });
        let specifier = match kind {
            RelocationKind::Abs32Lo => "abs32@lo",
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
            self.inst(
                &Inst::new(inverse, &[], &[Operand::Const(long_jump_dwords(self.subtarget) as u64)]),
                None,
            )?;
        }
        let distance = target as i64 - (self.code.bytes.len() + 4) as i64;
        for inst in
            long_jump(self.temporary.ok_or_else(super::frame::no_temporary)?, distance, self.subtarget)
        {
            // Spelt so that an assembler keeps the literal, whose size the layout counted on.
            let literal = if let Operand::Literal(bits) = inst.srcs[1] {
                Some(format!("lit({bits:#x})"))
            } else {
                None
            };
            self.inst(&inst, literal)?;
        }
        Ok(())
    }
}
