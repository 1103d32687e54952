//! Lets an instruction read a byte or a half of a VGPR itself, in place of one that extracts it.
//!
//! From gfx8 to gfx10 that takes the SDWA encoding. Later chips can name a half where they read 16 bits.

use bcforge_isa::{Accepts, Class, Effects, Encoding, Generation, Op, OperandInfo, Signature, op};

use super::{Constraint, File, Function, Inst, Kind, Operand, Run};
use crate::subtarget::Subtarget;

/// SDWA's selector of the low half. Those of the bytes come before it.
const SELECT_LOW_HALF: u32 = 4;
/// SDWA: the result is written whole. Some operations have no field for that.
const PAD: u8 = 0;

#[derive(Clone, Copy)]
struct Part {
    whole: Run,
    offset: u32,
    width: u32,
    is_signed: bool,
    block: usize,
}

impl Part {
    fn selector(self) -> u8 {
        (self.offset / self.width + if self.width == 16 { SELECT_LOW_HALF } else { 0 }) as u8
    }

    /// The part that an SDWA source must name in order to read this one, if there is any.
    fn as_read_by(self, op: Op, source: OperandInfo) -> Option<Part> {
        match op.byte_float_source_bits() {
            Some(width) => (width <= self.width).then_some(Part { width, is_signed: false, ..self }),
            // A source has a bit for its sign only where it has none for `neg`.
            None if self.is_signed && source.accepts.contains(Accepts::FLOAT_MODIFIERS) => None,
            None => Some(self),
        }
    }
}

pub(crate) fn run(function: &mut Function, subtarget: &Subtarget) {
    if subtarget.is_before(Generation::Gfx8) {
        return;
    }
    let mut parts: hashbrown::HashMap<super::Var, Part> = hashbrown::HashMap::new();
    let mut blocks = std::mem::take(&mut function.blocks);
    for (block, inst) in blocks
        .iter_mut()
        .enumerate()
        .flat_map(|(id, block)| block.insts.iter_mut().map(move |inst| (id, inst)))
    {
        let extracted = extraction(function, inst, block);
        for index in 0..inst.srcs.len().min(3) {
            let source = inst.srcs[index].run().filter(|run| run.count == 1 && !parts.is_empty());
            if let Some(&part) =
                source.and_then(|run| parts.get(&run.first)).filter(|part| part.block == block)
            {
                read_part(function, inst, index, part, subtarget);
            }
        }
        parts.extend(extracted);
    }
    function.blocks = blocks;
}

/// The variable that an instruction defines, if it just extracts a byte or a half.
fn extraction(function: &Function, inst: &Inst, block: usize) -> Option<(super::Var, Part)> {
    use Operand::Const;
    let Kind::Machine { op, encoding: Encoding::Shortest, .. } = inst.kind else { return None };
    let (whole, offset, width) = match (op, &inst.srcs[..]) {
        (op::V_LSHRREV_B32 | op::V_ASHRREV_I32, &[Const(offset @ (16 | 24)), whole]) => {
            (whole, offset, 32 - offset)
        }
        (op::V_AND_B32, &[Const(mask @ (0xff | 0xffff)), whole]) => (whole, 0, mask.count_ones().into()),
        (op::V_BFE_U32 | op::V_BFE_I32, &[whole, Const(offset @ ..32), Const(width @ (8 | 16))]) => {
            (whole, offset, width)
        }
        _ => return None,
    };
    let is_plain = |run: &Run| {
        function.file(run.first) == File::Vector && function.group(run.first).constraint == Constraint::Free
    };
    let whole = whole.run().filter(|run| is_plain(run) && offset % width == 0)?;
    let is_signed = matches!(op, op::V_ASHRREV_I32 | op::V_BFE_I32);
    Some((
        inst.defs[0].run()?.first,
        Part { whole, offset: offset as u32, width: width as u32, is_signed, block },
    ))
}

fn read_part(function: &Function, inst: &mut Inst, index: usize, part: Part, subtarget: &Subtarget) {
    let Kind::Machine { op, encoding: Encoding::Shortest | Encoding::Sdwa, ref mods } = inst.kind else {
        return;
    };
    let is_simple = matches!(op.class(), Class::Valu | Class::Trans)
        && !op.effects().intersects(Effects::READS_DEF | Effects::PACKED | Effects::READS_M0)
        && inst.tied.is_empty()
        && !inst.has_effects;
    let Some(signature) = op.signature(subtarget).filter(|_| is_simple) else { return };
    let Some(info) = signature.srcs[index] else { return };
    if info.accepts.contains(Accepts::HALF) && part.width == 16 && mods.op_sel >> index & 1 == 0 {
        inst.mods().op_sel |= u8::from(part.offset == 16) << index;
    } else if index < 2
        && takes_sdwa(function, inst, op, &signature, subtarget)
        && let Some(part) = part.as_read_by(op, info)
    {
        let mut mods = **mods;
        if !is_comparison(&signature) && op.byte_float_source_bits().is_none() {
            mods.dst_unused = PAD;
        }
        *(if index == 0 { &mut mods.src0_sel } else { &mut mods.src1_sel }) = part.selector();
        mods.sext |= u8::from(part.is_signed) << index;
        inst.kind = Kind::with_mods(op, Encoding::Sdwa, &mods);
    } else {
        return;
    }
    inst.srcs[index] = part.whole.into();
}

fn is_comparison(signature: &Signature) -> bool {
    signature.defs[0].is_some_and(|def| !def.accepts.contains(Accepts::VGPR))
}

fn takes_sdwa(
    function: &Function,
    inst: &Inst,
    op: Op,
    signature: &Signature,
    subtarget: &Subtarget,
) -> bool {
    // On gfx8 every source must be a VGPR, and a comparison writes `vcc`.
    let is_general = !subtarget.is_before(Generation::Gfx9);
    let suits = |(src, info): (&Operand, OperandInfo)| match *src {
        Operand::Run(run) => is_general || function.file(run.first) == File::Vector,
        Operand::Const(bits) => is_general && info.ty.is_inline(bits, subtarget),
        _ => false,
    };
    signature.has_sdwa
        && op != op::V_MOV_B32
        && inst.defs.len() == 1
        && inst.srcs.len() <= 2
        && (is_general || !is_comparison(signature))
        && inst.srcs.iter().zip(signature.srcs.into_iter().flatten()).all(suits)
}
