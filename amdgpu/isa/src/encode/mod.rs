//! Turns an instruction into bytes.
//!
//! Each row that the instruction's [`Encoding`] allows is tried in turn, shortest first. An attempt
//! fills in the row's fields and gives up at the first operand or modifier that does not fit.

mod memory;
mod operands;
mod vector;

use std::fmt;

use smallvec::SmallVec;

use crate::format::{Extension, Field, Fields, Format, Frame};
use crate::table::{self, Forms, Row, Slot};
use crate::{Encoding, Error, Inst, Modifier, Modifiers, Mods, Reg, Target};

/// The size of the longest instruction, in bytes.
const LONGEST: usize = 20;

/// An instruction's bytes, and the row that gave them.
pub(crate) struct Encoded {
    pub row: &'static Row,
    pub extension: Extension,
    bytes: [u8; LONGEST],
    pub size: usize,
}

/// Why a row cannot hold an instruction. Cheap to make, since most are dropped for the next row.
#[derive(Clone, Copy)]
pub(crate) enum Refusal {
    Operand(Slot, &'static str),
    Modifier(Modifier),
    Whole(&'static str),
}

type Attempt<T = ()> = Result<T, Refusal>;

fn require(condition: bool, refusal: Refusal) -> Attempt {
    if condition { Ok(()) } else { Err(refusal) }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Refusal::Operand(Slot::Def(index), why) => write!(f, "result {index} {why}"),
            Refusal::Operand(Slot::Src(index), why) => write!(f, "source {index} {why}"),
            Refusal::Operand(Slot::Modifier, why) | Refusal::Whole(why) => f.write_str(why),
            Refusal::Modifier(modifier) => write!(f, "it cannot have this {}", modifier.name()),
        }
    }
}

impl Inst {
    /// Appends the instruction's bytes. It refuses operands and modifiers that the target cannot
    /// encode, misaligned tuples and too many scalar sources.
    pub fn encode(&self, target: &Target, out: &mut Vec<u8>) -> Result<(), Error> {
        let Encoded { bytes, size, .. } = self.checked(target)?;
        // Copying a fixed length and dropping the excess is quicker than copying just enough.
        out.extend_from_slice(&bytes);
        out.truncate(out.len() - (LONGEST - size));
        Ok(())
    }

    /// The length in bytes.
    pub fn size(&self, target: &Target) -> Result<usize, Error> {
        Ok(self.checked(target)?.size)
    }

    /// Whether [`Inst::encode`] would succeed. Cheaper, as it words no error.
    pub fn is_encodable(&self, target: &Target) -> bool {
        select(self, target).is_ok()
    }

    fn checked(&self, target: &Target) -> Result<Encoded, Error> {
        select(self, target).map_err(|refusal| {
            Error::new(format!(
                "{} cannot encode `{}`: {refusal}",
                target.processor.name,
                self.display(target)
            ))
        })
    }
}

/// The rows that the instruction may use, each with the extension it would carry.
pub(crate) fn candidates(inst: &Inst, target: &Target) -> impl Iterator<Item = (&'static Row, Extension)> {
    let (extension, needed, wide_only) = match inst.encoding {
        Encoding::Shortest => (Extension::None, Forms::empty(), false),
        Encoding::E64 => (Extension::None, Forms::empty(), true),
        Encoding::Sdwa => (Extension::Sdwa, Forms::SDWA, false),
        Encoding::Dpp => (Extension::Dpp, Forms::DPP, false),
        Encoding::Dpp8 => (Extension::Dpp8, Forms::DPP, false),
        Encoding::E64Dpp => (Extension::Dpp, Forms::DPP, true),
        Encoding::E64Dpp8 => (Extension::Dpp8, Forms::DPP, true),
    };
    let fits = move |row: &&Row| {
        row.forms.contains(needed)
            && !(wide_only && row.format.is_e32())
            && (row.format == Format::Vopd) == inst.dual.is_some()
    };
    table::rows(inst.op, target).filter(fits).map(move |row| (row, extension))
}

/// Fails with the refusal of the most general row.
pub(crate) fn select(inst: &Inst, target: &Target) -> Attempt<Encoded> {
    let mut refusal = None;
    for (row, extension) in candidates(inst, target) {
        match Encoder::frame(row, extension, target)
            .and_then(|frame| Encoder::new(inst, row, extension, frame, target).run())
        {
            Ok(encoded) => return Ok(encoded),
            Err(why) => refusal = Some(why),
        }
    }
    Err(refusal.unwrap_or_else(|| match target.has(inst.op) {
        true => Refusal::Whole("the operation lacks this encoding"),
        false => Refusal::Whole("the chip lacks this operation"),
    }))
}

/// One attempt to fit an instruction into a row.
struct Encoder<'a> {
    inst: &'a Inst,
    row: &'static Row,
    extension: Extension,
    target: &'a Target,
    frame: Frame,
    fields: Fields,
    /// The modifiers that remain to be stored, each in its own field.
    mods: Mods,
    /// Whether the instruction has any that differ from their defaults.
    has_modifiers: bool,
    literal: Option<u32>,
    /// The dwords of further image addresses.
    trailer: SmallVec<[u32; 3]>,
    /// The distinct scalar registers among the sources.
    scalars: SmallVec<[Reg; 6]>,
    /// Whether the operands that share the `Acc` bit are AGPRs, once one has been seen.
    accumulators: Option<bool>,
}

impl<'a> Encoder<'a> {
    fn frame(row: &Row, extension: Extension, target: &Target) -> Attempt<Frame> {
        let frame = row.format.frame(target).ok_or(Refusal::Whole("the chip lacks this format"))?;
        Ok(frame.extended(row.format, extension))
    }

    /// Inlined, so that this large value is built in place.
    #[inline(always)]
    fn new(
        inst: &'a Inst,
        row: &'static Row,
        extension: Extension,
        frame: Frame,
        target: &'a Target,
    ) -> Self {
        Encoder {
            inst,
            row,
            extension,
            target,
            frame,
            fields: Fields::default(),
            mods: inst.mods.clone(),
            has_modifiers: !inst.mods.are_default(),
            literal: None,
            trailer: SmallVec::new(),
            scalars: SmallVec::new(),
            accumulators: None,
        }
    }

    fn run(&mut self) -> Attempt<Encoded> {
        self.fields[Field::Opcode] = self.row.opcode.into();
        self.operands()?;
        if self.row.op.class().is_valu() {
            self.vector()?;
        } else {
            self.memory()?;
        }
        self.modifiers()?;
        let (mut bytes, mut size) = ([0; LONGEST], 4 * self.frame.dwords());
        bytes[..size_of::<u128>()].copy_from_slice(&self.frame.pack(&self.fields).to_le_bytes());
        for dword in self.trailer.iter().chain(&self.literal) {
            bytes[size..size + 4].copy_from_slice(&dword.to_le_bytes());
            size += 4;
        }
        Ok(Encoded { row: self.row, extension: self.extension, bytes, size })
    }

    fn modifiers(&mut self) -> Attempt {
        const DEFAULTS: [u32; Modifier::ALL.len()] = Modifiers::DEFAULT.values();
        if self.mods.are_default() {
            self.fields.set_modifiers(&DEFAULTS);
            return Ok(());
        }
        require(self.mods.nsa.is_empty(), Refusal::Whole("it cannot list addresses"))?;
        let values = self.mods.values();
        self.fields.set_modifiers(&values);
        let misfits = || {
            let each = values.iter().zip(&DEFAULTS).zip(self.frame.modifier_capacities());
            each.map(|((value, default), room)| (value != default) & ((room == 0) | (value & !room != 0)))
        };
        // With no early exit, the first walk uses vector instructions.
        match misfits().fold(false, |any, misfit| any | misfit).then(|| misfits().position(|misfit| misfit)) {
            Some(Some(index)) => Err(Refusal::Modifier(Modifier::ALL[index])),
            _ => Ok(()),
        }
    }
}
