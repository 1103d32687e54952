//! Prints an instruction in LLVM's syntax.

use std::fmt::{self, Write};

use crate::encode::{candidates, select};
use crate::format::{Extension, Field, Format};
use crate::imm::{Waitcnt, split_hwreg};
use crate::syntax::{self, Style};
use crate::table::{Forms, Row, Slot, Spec};
use crate::{Accepts, Generation, Inst, Modifier, Operand, Target, Type, op, shape, slot};

/// An instruction ready to print. It prints even if it cannot be encoded.
#[derive(Clone, Copy)]
pub struct InstDisplay<'a> {
    inst: &'a Inst,
    target: &'a Target,
    symbol: Option<&'a str>,
}

impl Inst {
    /// The instruction as `llvm-mc` spells it for the target.
    pub fn display<'a>(&'a self, target: &'a Target) -> InstDisplay<'a> {
        InstDisplay { inst: self, target, symbol: None }
    }
}

impl<'a> InstDisplay<'a> {
    /// Prints this text in place of an [`Operand::Literal`] or a branch's distance.
    pub fn symbol(self, text: &'a str) -> InstDisplay<'a> {
        InstDisplay { symbol: Some(text), ..self }
    }
}

impl fmt::Display for InstDisplay<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let InstDisplay { inst, target, symbol } = *self;
        let chosen = select(inst, target).ok().map(|encoded| (encoded.row, encoded.extension));
        let Some((row, extension)) = chosen.or_else(|| candidates(inst, target).last()) else {
            return print_unknown(inst, f);
        };
        Printer { inst, target, symbol, row, extension }.print(f)?;
        let Some(dual) = &inst.dual else { return Ok(()) };
        let inst = &Inst { dual: Some(dual.clone()), ..Inst::new(dual.op, &[dual.def], &dual.srcs) };
        f.write_str(" :: ")?;
        match candidates(inst, target).next() {
            Some((row, extension)) => Printer { inst, target, symbol, row, extension }.print(f),
            None => print_unknown(inst, f),
        }
    }
}

/// For an operation or encoding that the target lacks.
fn print_unknown(inst: &Inst, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    f.write_str(inst.op.name())?;
    let operands = inst.defs.iter().chain(&inst.srcs).filter(|operand| !operand.is_none());
    for (index, operand) in operands.enumerate() {
        f.write_str(if index == 0 { " " } else { ", " })?;
        match *operand {
            Operand::Reg(reg) => write!(f, "{reg}")?,
            Operand::Const(value) => write!(f, "{value:#x}")?,
            Operand::Literal(dword) => write!(f, "lit({dword:#x})")?,
            Operand::None => {}
        }
    }
    Ok(())
}

fn print_list<T: fmt::Display>(
    items: impl Iterator<Item = T>,
    separator: &str,
    f: &mut impl Write,
) -> fmt::Result {
    items
        .enumerate()
        .try_for_each(|(index, item)| write!(f, "{}{item}", if index == 0 { "" } else { separator }))
}

fn print_signed_hex(value: i32, f: &mut impl Write) -> fmt::Result {
    write!(f, "{}{:#x}", if value < 0 { "-" } else { "" }, value.unsigned_abs())
}

struct Printer<'a> {
    inst: &'a Inst,
    target: &'a Target,
    symbol: Option<&'a str>,
    row: &'static Row,
    extension: Extension,
}

impl Printer<'_> {
    fn print(&self, f: &mut impl Write) -> fmt::Result {
        write!(f, "{}{}", self.row.name.text(), self.suffix())?;
        if self.row.format == Format::Export {
            self.export_target(f)?;
        }
        let is_omitted = |spec: &Spec| {
            matches!(spec.slot, Slot::Def(_))
                && spec.slot.get(self.inst).is_none()
                && !self.row.format.is_image()
        };
        let shown = self.row.shape().iter().filter(|spec| !self.row.hides(spec) && !is_omitted(spec));
        for (index, spec) in shown.enumerate() {
            f.write_str(if index == 0 { " " } else { ", " })?;
            self.operand(spec, f)?;
        }
        syntax::ORDER.iter().try_for_each(|&modifier| self.modifier(modifier, f))
    }

    fn suffix(&self) -> &'static str {
        match (self.extension, self.row.format.is_e64()) {
            (Extension::Sdwa, _) => "_sdwa",
            (Extension::Dpp | Extension::Dpp8, false) => "_dpp",
            (Extension::Dpp | Extension::Dpp8, true) => "_e64_dpp",
            (Extension::None, _) if !self.row.forms.contains(Forms::SUFFIX) => "",
            (Extension::None, false) => "_e32",
            (Extension::None, true) => "_e64",
        }
    }

    fn export_target(&self, f: &mut impl Write) -> fmt::Result {
        let code = self.inst.mods.export_target;
        match syntax::EXPORT_TARGETS.iter().find(|(_, first, count)| (*first..first + count).contains(&code))
        {
            Some((name, _, 1)) => write!(f, " {name}"),
            Some((name, first, _)) => write!(f, " {name}{}", code - first),
            None => write!(f, " invalid_target_{code}"),
        }
    }

    fn operand(&self, spec: &Spec, f: &mut impl Write) -> fmt::Result {
        let (mods, format) = (&self.inst.mods, self.row.format);
        match (spec.field, spec.slot.get(self.inst)) {
            (Field::Mod(Modifier::Attr), _) => {
                write!(f, "attr{}.{}", mods.attr, syntax::CHANNELS[usize::from(mods.attr_chan & 3)])
            }
            (Field::Mod(_), _) => print_signed_hex(mods.offset, f),
            (Field::Soffset, Operand::None) if self.offset_is_operand() && !self.has_offset_spec() => {
                match self.target.generation() {
                    Generation::Gfx6 | Generation::Gfx7 => write!(f, "{:#x}", mods.offset as u32 / 4),
                    _ => print_signed_hex(mods.offset, f),
                }
            }
            (Field::Soffset, Operand::None) => {
                f.write_str(if self.target.generation() >= Generation::Gfx12 { "null" } else { "0" })
            }
            (Field::Addr, Operand::Reg(_)) if format.is_image() => {
                let addresses = shape::image_addresses(self.inst, format, self.target);
                let (open, close) = if addresses.len() > 1 { ("[", "]") } else { ("", "") };
                f.write_str(open)?;
                print_list(addresses.iter(), ", ", f)?;
                f.write_str(close)
            }
            (_, operand) => self.decorated(spec, operand, f),
        }
    }

    fn has_offset_spec(&self) -> bool {
        self.row.shape().iter().any(|spec| spec.field == Field::Mod(Modifier::Offset))
    }

    /// Scalar memory writes its offset as an operand, unless a register stands there.
    fn offset_is_operand(&self) -> bool {
        self.row.format == Format::Smem && (self.inst.srcs[slot::SOFFSET].is_none() || self.has_offset_spec())
    }

    /// The operand within its source modifiers.
    fn decorated(&self, spec: &Spec, operand: Operand, f: &mut impl Write) -> fmt::Result {
        let mods = &self.inst.mods;
        let has = |mask: u8| matches!(spec.slot, Slot::Src(_)) && mask & spec.slot.bit() != 0;
        let is_negated = has(mods.neg) && !self.row.forms.contains(Forms::NEG_LO);
        let (open, close) = match (is_negated, has(mods.abs)) {
            _ if has(mods.sext) => ("sext(", ")"),
            (true, true) => ("-|", "|"),
            (false, true) => ("|", "|"),
            // `-1` would be another constant.
            (true, false) if operand.reg().is_none() => ("neg(", ")"),
            (true, false) => ("-", ""),
            (false, false) => ("", ""),
        };
        f.write_str(open)?;
        self.value(spec, operand, f)?;
        if self.shows_half(spec) {
            f.write_str(if mods.op_sel & spec.slot.bit() != 0 { ".h" } else { ".l" })?;
        }
        f.write_str(close)
    }

    fn shows_half(&self, spec: &Spec) -> bool {
        let is_vgpr = spec.slot.get(self.inst).reg().is_some_and(|reg| !reg.is_scalar());
        let is_named_so =
            self.row.forms.contains(Forms::TRUE16) || self.inst.mods.op_sel & spec.slot.bit() != 0;
        is_vgpr && is_named_so && spec.info.accepts.contains(Accepts::HALF)
    }

    fn value(&self, spec: &Spec, operand: Operand, f: &mut impl Write) -> fmt::Result {
        let ty = spec.info.ty;
        match (operand, self.symbol) {
            (Operand::None, _) => f.write_str("off"),
            (Operand::Reg(reg), _) => write!(f, "{reg}"),
            (Operand::Literal(_), Some(symbol)) => f.write_str(symbol),
            (_, Some(symbol)) if ty == Type::Label => f.write_str(symbol),
            (Operand::Literal(dword), None) if spec.field == Field::Literal => write!(f, "{dword:#x}"),
            (Operand::Literal(dword), None) => write!(f, "lit({dword:#x})"),
            (Operand::Const(value), _) if matches!(ty, Type::Immediate | Type::Label) => {
                self.immediate(spec, value as u16, f)
            }
            (Operand::Const(value), _) => self.constant(spec, value, f),
        }
    }

    fn constant(&self, spec: &Spec, value: u64, f: &mut impl Write) -> fmt::Result {
        let ty = spec.info.ty;
        if let Some(text) = ty.inline_text(value, self.target).filter(|_| spec.field != Field::Literal) {
            let is_inline =
                shape::accepts(spec, self.extension, self.row, self.target).contains(Accepts::INLINE);
            return if is_inline { f.write_str(&text) } else { write!(f, "lit({:#x})", ty.truncate(value)) };
        }
        let is_modified = (self.inst.mods.abs | self.inst.mods.neg) & spec.slot.bit() != 0;
        match ty.literal(value) {
            // llvm-mc takes `abs` and `neg` on a double only if it is written as one.
            Some(_) if ty == Type::F64 && is_modified && f64::from_bits(value).is_finite() => {
                write!(f, "{:?}", f64::from_bits(value))
            }
            // The high half of a double could be taken for a small integer.
            Some(dword) if ty == Type::F64 && ty.is_inline(dword.into(), self.target) => {
                write!(f, "lit({dword:#x})")
            }
            Some(dword) => write!(f, "{dword:#x}"),
            None => write!(f, "{value:#x}"),
        }
    }

    fn immediate(&self, spec: &Spec, bits: u16, f: &mut impl Write) -> fmt::Result {
        match self.row.op {
            op::S_WAITCNT => self.waitcnt(bits, f),
            op::S_DELAY_ALU => print_delay(bits, f),
            op::S_GETREG_B32 | op::S_SETREG_B32 | op::S_SETREG_IMM32_B32 => {
                let (id, offset, size) = split_hwreg(bits);
                write!(f, "hwreg({id}, {offset}, {size})")
            }
            op::V_INTERP_MOV_F32 => {
                f.write_str(syntax::INTERPOLATION_SLOTS.get(usize::from(bits)).unwrap_or(&"invalid"))
            }
            op::S_BARRIER_WAIT => write!(f, "{}", bits as i16),
            _ if spec.info.ty == Type::Label || (bits < 64 && self.row.format != Format::Sopk) => {
                write!(f, "{bits}")
            }
            _ => write!(f, "{bits:#x}"),
        }
    }

    fn waitcnt(&self, bits: u16, f: &mut impl Write) -> fmt::Result {
        let counts = Waitcnt::decode(bits, self.target);
        if counts.encode(self.target) != bits || counts == Waitcnt::default() {
            return write!(f, "{bits:#x}");
        }
        let named = [("vmcnt", counts.vm), ("expcnt", counts.exp), ("lgkmcnt", counts.lgkm)];
        print_list(named.into_iter().filter_map(|(name, count)| Some(format!("{name}({})", count?))), " ", f)
    }

    /// The modifier's value as assembly states it, unless it goes without saying.
    fn stated(&self, modifier: Modifier) -> Option<u32> {
        let (inst, row) = (self.inst, self.row);
        let returns = row.is_atomic() && !inst.defs[0].is_none();
        let is_gfx12 = self.target.generation() >= Generation::Gfx12;
        let (value, usual) = (inst.mods.get(modifier), row.op.default_modifiers().get(modifier));
        let is_sdwa = self.extension == Extension::Sdwa;
        let always = match modifier {
            Modifier::Glc if returns && !is_gfx12 => return Some(1),
            Modifier::Th if returns && is_gfx12 => return Some(value | 1),
            Modifier::Offset if self.offset_is_operand() => return None,
            Modifier::OpSel => {
                let shown =
                    row.shape().iter().filter(|spec| self.shows_half(spec)).map(|spec| spec.slot.bit());
                return (inst.mods.op_sel & !shown.sum::<u8>() != 0).then_some(value);
            }
            Modifier::OpSelHi => {
                return ((value ^ usual) & !(!0 << row.source_count()) != 0).then_some(value);
            }
            Modifier::Offset => inst.mods.zero_offset,
            Modifier::DstSel | Modifier::DstUnused => is_sdwa && row.has_result_selector(),
            Modifier::Src0Sel => is_sdwa && row.source_count() > 0,
            Modifier::Src1Sel => is_sdwa && row.source_count() > 1,
            Modifier::DppCtrl => matches!(self.extension, Extension::Dpp | Extension::Dpp8),
            Modifier::RowMask | Modifier::BankMask => self.extension == Extension::Dpp,
            Modifier::WaitVsrc => row.format == Format::LdsDirect && is_gfx12,
            Modifier::Dim => {
                row.format.is_image()
                    && self.target.generation() >= Generation::Gfx10
                    && !shape::is_ray_query(row.op)
            }
            _ => false,
        };
        (always || value != usual).then_some(value)
    }

    fn modifier(&self, modifier: Modifier, f: &mut impl Write) -> fmt::Result {
        let Some(value) = self.stated(modifier) else { return Ok(()) };
        let spelling =
            syntax::spelling(modifier, self.row, self.extension, self.inst.mods.scope == 3, self.target);
        let Some((name, style)) = spelling else { return Ok(()) };
        match style {
            Style::Flag => write!(f, " {name}"),
            Style::Decimal => write!(f, " {name}:{}", value as i32),
            Style::Hex => write!(f, " {name}:").and_then(|()| print_signed_hex(value as i32, f)),
            Style::Named(names) => write!(f, " {name}:{}", names.get(value as usize).unwrap_or(&"invalid")),
            Style::Bits(bits) => print_bracketed(name, bits.iter().map(|bit| value >> bit & 1), f),
            Style::Scattered(bits) => {
                write!(
                    f,
                    " {name}:{}",
                    bits.iter().rev().fold(0, |number, bit| number << 1 | value >> bit & 1)
                )
            }
            Style::Omod => f.write_str(["", " mul:2", " mul:4", " div:2"][value as usize & 3]),
            Style::Dpp8 => print_bracketed(name, (0..8).map(|lane| value >> (3 * lane) & 7), f),
            Style::DppCtrl => self.dpp_control(value, f),
        }
    }

    fn dpp_control(&self, code: u32, f: &mut impl Write) -> fmt::Result {
        if code <= 0xff {
            return print_bracketed("quad_perm", (0..4).map(|lane| code >> (2 * lane) & 3), f);
        }
        for (name, first, numbers) in syntax::dpp_controls(self.target) {
            match code.checked_sub(first).map(|step| numbers.start() + step) {
                Some(0) if numbers == (0..=0) => return write!(f, " {name}"),
                Some(number) if numbers.contains(&number) => return write!(f, " {name}:{number}"),
                _ => {}
            }
        }
        write!(f, " invalid_dpp_ctrl:{code:#x}")
    }
}

fn print_bracketed(name: &str, items: impl Iterator<Item = u32>, f: &mut impl Write) -> fmt::Result {
    write!(f, " {name}:[")?;
    print_list(items, ",", f)?;
    f.write_str("]")
}

fn print_delay(bits: u16, f: &mut impl Write) -> fmt::Result {
    const USED_BITS: u32 = 11;
    let used = syntax::DELAY_FIELDS.into_iter().filter_map(|(name, shift, width, values)| {
        let value = usize::from(bits >> shift & ((1 << width) - 1));
        (value != 0).then(|| values.get(value).map(|value| format!("{name}({value})")))
    });
    match used.collect::<Option<Vec<String>>>() {
        Some(parts) if !parts.is_empty() && bits >> USED_BITS == 0 => print_list(parts.iter(), " | ", f),
        _ => write!(f, "{bits}"),
    }
}
