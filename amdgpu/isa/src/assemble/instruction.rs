//! Reads one instruction: its mnemonic, operands and modifiers.

use super::Context;
use super::expr::Expr;
use super::immediates::{pack_lanes, position, within};
use super::operand::{self, Decorated, Written};
use super::tokens::{Token, Tokens};
use crate::format::{Extension, Field, Format};
use crate::syntax::{self, Style};
use crate::table::{self, Row, Slot, Spec};
use crate::{
    Dual, Encoding, Error, Generation, Inst, Modifier, NsaAddresses, Operand, Type, encode, op, shape, slot,
};

/// An instruction, with the expression that its literal or branch distance still waits for.
pub struct Parsed {
    pub inst: Inst,
    pub pending: Option<(Expr, Type)>,
}

const SUFFIXES: [(&str, Encoding); 5] = [
    ("_e64_dpp", Encoding::E64Dpp),
    ("_e32", Encoding::Shortest),
    ("_e64", Encoding::E64),
    ("_sdwa", Encoding::Sdwa),
    ("_dpp", Encoding::Dpp),
];

impl Context<'_> {
    pub fn instruction(&self, tokens: &mut Tokens) -> Result<Parsed, Error> {
        let mut first = self.half(tokens)?;
        if let Some(dual) = &mut first.inst.dual {
            tokens.expect("::")?;
            let Parsed { inst, pending } = self.half(tokens)?;
            let [a, b, c, _] = inst.srcs;
            **dual = Dual { op: inst.op, def: inst.defs[0], srcs: [a, b, c] };
            first.pending = first.pending.or(pending);
        }
        if tokens.is_done() { Ok(first) } else { Err(tokens.unexpected("the end of the line")) }
    }

    /// A whole instruction, or one half of a pair.
    fn half(&self, tokens: &mut Tokens) -> Result<Parsed, Error> {
        let word = tokens.word("an instruction")?.to_ascii_lowercase();
        let (suffix, encoding) =
            SUFFIXES.into_iter().find(|(suffix, _)| word.ends_with(suffix)).unwrap_or_default();
        let op = table::by_mnemonic(&word[..word.len() - suffix.len()], self.target)
            .ok_or_else(|| Error::new(format!("there is no instruction {word:?}")))?;
        let dual =
            word.starts_with("v_dual_").then_some(Dual { op, def: Operand::None, srcs: Default::default() });
        let inst = Inst { encoding, dual: dual.map(Box::new), ..Inst::new(op, &[], &[]) };
        let (row, _) = encode::candidates(&inst, self.target)
            .last()
            .ok_or_else(|| Error::new(format!("{} does not have {word}", self.target.processor.name)))?;
        let mut reader = Reader { context: self, row, parsed: Parsed { inst, pending: None } };
        reader.operands(tokens)?;
        reader.modifiers(tokens)?;
        reader.settle_atomic();
        if reader.parsed.inst.mods.compr {
            // Only the first of each two sources counts.
            let [first, _, second, _] = reader.parsed.inst.srcs;
            reader.parsed.inst.srcs = [first, first, second, second];
        }
        let is_wide =
            encode::select(&reader.parsed.inst, self.target).is_ok_and(|encoded| encoded.row.format.is_e64());
        if suffix == "_e32" && is_wide {
            return Err(Error::new(format!("these operands do not fit {word}")));
        }
        Ok(reader.parsed)
    }
}

struct Reader<'a> {
    context: &'a Context<'a>,
    /// The most general row. The others have the same operands, or `vcc` in place of some.
    row: &'static Row,
    parsed: Parsed,
}

impl Reader<'_> {
    fn operands(&mut self, tokens: &mut Tokens) -> Result<(), Error> {
        if self.row.format == Format::Export {
            self.parsed.inst.mods.export_target = export_target(tokens.word("an export target")?)?;
            tokens.eat(",");
        }
        let (row, target) = (self.row, self.context.target);
        let mut specs: Vec<&Spec> = row.shape().iter().filter(|spec| !row.hides(spec)).collect();
        let mut written = Vec::new();
        while written.len() < specs.len() && !tokens.is_done() && (written.is_empty() || tokens.eat(",")) {
            written.push(self.context.operand(row.op, tokens)?);
        }
        // The 32-bit encoding's `vcc`, a result that goes nowhere and a scalar offset may be left out.
        let short = table::rows(row.op, target).next().unwrap_or(row);
        let is_vcc = |slot| short.spec(slot).is_some_and(|spec| spec.field == Field::Vcc);
        if written.len() < specs.len() || row.format == Format::Vopd {
            for slot in row.shape().iter().map(|spec| spec.slot).filter(|slot| is_vcc(*slot)) {
                slot.set(&mut self.parsed.inst, target.vcc().into());
            }
            let is_optional = |spec: &Spec| match row.format {
                Format::Smem => spec.field == Field::Soffset,
                format if format.is_flat() || format.is_buffer() => spec.slot == Slot::Def(0),
                _ => is_vcc(spec.slot),
            };
            specs.retain(|spec| !is_optional(spec));
        }
        if written.len() != specs.len() {
            return Err(tokens.unexpected("another operand"));
        }
        specs.into_iter().zip(written).try_for_each(|(spec, operand)| self.bind(spec, operand))
    }

    fn bind(&mut self, spec: &Spec, written: Decorated) -> Result<(), Error> {
        let mods = &mut *self.parsed.inst.mods;
        let flags =
            [(&mut mods.abs, written.abs), (&mut mods.neg, written.neg), (&mut mods.sext, written.sext)];
        for (mask, is_set) in flags.into_iter().chain([(&mut mods.op_sel, written.is_high_half)]) {
            *mask |= if is_set { spec.slot.bit() } else { 0 };
        }
        let ty = spec.info.ty;
        let operand = match written.value {
            Written::Off => Operand::None,
            Written::Reg(reg) => reg.into(),
            Written::List(regs)
                if self.row.format.is_image() && spec.field == Field::Addr && !regs.is_empty() =>
            {
                mods.nsa =
                    NsaAddresses::new(&regs[1..]).ok_or_else(|| Error::new("these cannot be addresses"))?;
                regs[0].into()
            }
            Written::List(regs) => operand::joined(&regs)?.into(),
            Written::Float(value) => Operand::Const(operand::float(value, ty)?),
            Written::Expr(expr) => self.expression(spec, expr, written.is_literal)?,
        };
        let operand = match operand {
            Operand::Const(value) if written.is_literal => {
                ty.literal(value).map_or(operand, Operand::Literal)
            }
            _ => operand,
        };
        spec.slot.set(&mut self.parsed.inst, operand);
        Ok(())
    }

    fn expression(&mut self, spec: &Spec, expr: Expr, is_literal: bool) -> Result<Operand, Error> {
        let (ty, target, mods) = (spec.info.ty, self.context.target, &mut self.parsed.inst.mods);
        let is_offset =
            self.row.format == Format::Smem && matches!(spec.field, Field::Soffset | Field::Mod(_));
        match (self.context.symbols.known_number(&expr), expr) {
            (_, Expr::Symbol(name, _)) if spec.field == Field::Mod(Modifier::Attr) => {
                (mods.attr, mods.attr_chan) = attribute(&name)?;
                Ok(Operand::None)
            }
            (_, Expr::Symbol(name, _)) if self.row.op == op::V_INTERP_MOV_F32 => {
                position(&syntax::INTERPOLATION_SLOTS, &name).map(Operand::int)
            }
            (Some(value), _) if is_offset && target.generation() <= Generation::Gfx7 => {
                mods.offset = (within(value, 0, (u32::MAX / 4).into())? * 4) as i32;
                Ok(Operand::None)
            }
            (Some(value), _) if is_offset => {
                mods.offset = within(value, i32::MIN.into(), i32::MAX.into())? as i32;
                Ok(Operand::None)
            }
            (Some(value), _) if spec.field == Field::Imm => operand::integer(value, Type::I16, target),
            (Some(value), _) if is_literal => {
                Ok(Operand::Literal(within(value, i32::MIN.into(), u32::MAX.into())? as u32))
            }
            (Some(value), _) => operand::integer(value, ty, target),
            (None, _) if ty == Type::Immediate || is_offset => {
                Err(Error::new("this operand must be a known number"))
            }
            (None, expr) => {
                self.parsed.pending = Some((expr, ty));
                Ok(if ty == Type::Label { Operand::Const(0) } else { Operand::Literal(0) })
            }
        }
    }

    fn modifiers(&mut self, tokens: &mut Tokens) -> Result<(), Error> {
        while !tokens.is_done() && tokens.peek() != Some(Token::Mark("::")) {
            tokens.eat(",");
            let name = tokens.word("a modifier")?;
            let (modifier, style) = self
                .find_modifier(name)
                .ok_or_else(|| Error::new(format!("there is no modifier {name:?} here")))?;
            let value = self.modifier_value(modifier, name, style, tokens)?;
            let inst = &mut self.parsed.inst;
            let halves = if modifier == Modifier::OpSel { inst.mods.op_sel.into() } else { 0 };
            inst.mods.set(modifier, value as u32 | halves);
            if i64::from(inst.mods.get(modifier) as i32) != value | i64::from(halves) {
                return Err(Error::new(format!("{name} cannot be {value}")));
            }
            inst.encoding = match (modifier, style, inst.encoding) {
                (Modifier::DstSel | Modifier::DstUnused | Modifier::Src0Sel | Modifier::Src1Sel, ..) => {
                    Encoding::Sdwa
                }
                (_, Style::DppCtrl, Encoding::Shortest) => Encoding::Dpp,
                (_, Style::Dpp8, Encoding::E64Dpp) => Encoding::E64Dpp8,
                (_, Style::Dpp8, _) => Encoding::Dpp8,
                (.., encoding) => encoding,
            };
            let is_gfx9_scalar =
                self.row.format == Format::Smem && self.context.target.generation() == Generation::Gfx9;
            inst.mods.zero_offset |= is_gfx9_scalar && modifier == Modifier::Offset && value == 0;
        }
        Ok(())
    }

    fn find_modifier(&self, name: &str) -> Option<(Modifier, Style)> {
        let target = self.context.target;
        if name == "mul" || name == "div" {
            return Some((Modifier::Omod, Style::Omod));
        }
        if name == "quad_perm" || syntax::dpp_controls(target).any(|control| control.0 == name) {
            return Some((Modifier::DppCtrl, Style::DppCtrl));
        }
        syntax::ORDER.iter().find_map(|&modifier| {
            let (known, style) = syntax::spelling(modifier, self.row, Extension::Dpp8, false, target)?;
            (known == name).then_some((modifier, style))
        })
    }

    fn modifier_value(
        &self,
        modifier: Modifier,
        name: &str,
        style: Style,
        tokens: &mut Tokens,
    ) -> Result<i64, Error> {
        let context = self.context;
        match style {
            Style::Flag => return Ok(1),
            Style::DppCtrl => return self.dpp_control(name, tokens),
            _ => tokens.expect(":")?,
        }
        let scatter = |bits: &[u8], value: i64| {
            (0..).zip(bits).fold(0, |all, (from, to)| all | (value >> from & 1) << to)
        };
        match (modifier, style) {
            (Modifier::Offset, _) if tokens.peek_call() == Some("swizzle") => context.swizzle(tokens),
            (Modifier::Format, _) if tokens.eat("[") => context.buffer_format(tokens),
            // Old assembly sets the bit with `bound_ctrl:0`.
            (Modifier::BoundCtrl, _) => within(context.symbols.number(tokens)?, 0, 1).map(|_| 1),
            (_, Style::Named(names)) => named_value(names, tokens.word("a name")?),
            (_, Style::Bits(bits)) => {
                let given = self.numbers(tokens, 1..=4)?;
                let usual =
                    i64::from(self.parsed.inst.mods.op_sel_hi) * i64::from(modifier == Modifier::OpSelHi);
                let unnamed = usual & !scatter(bits, (1 << given.len()) - 1);
                Ok(scatter(bits, pack_lanes(&given, 1)?) | unnamed)
            }
            (_, Style::Scattered(bits)) => Ok(scatter(bits, within(context.symbols.number(tokens)?, 0, 3)?)),
            (_, Style::Dpp8) => pack_lanes(&self.numbers(tokens, 8..=8)?, 3),
            (_, Style::Omod) => match (name, context.symbols.number(tokens)?) {
                (_, 1) => Ok(0),
                ("mul", factor @ (2 | 4)) => Ok(factor / 2),
                ("div", 2) => Ok(3),
                _ => Err(Error::new("the output modifiers are mul:2, mul:4 and div:2")),
            },
            _ => context.symbols.number(tokens),
        }
    }

    fn numbers(
        &self,
        tokens: &mut Tokens,
        count: std::ops::RangeInclusive<usize>,
    ) -> Result<Vec<i64>, Error> {
        tokens.expect("[")?;
        let numbers = tokens.list("]", |tokens| self.context.symbols.number(tokens))?;
        let fits = count.contains(&numbers.len());
        if fits {
            Ok(numbers)
        } else {
            Err(Error::new(format!("this list cannot have {} numbers", numbers.len())))
        }
    }

    fn dpp_control(&self, name: &str, tokens: &mut Tokens) -> Result<i64, Error> {
        if name == "quad_perm" {
            return tokens.expect(":").and_then(|()| pack_lanes(&self.numbers(tokens, 4..=4)?, 2));
        }
        let number =
            if tokens.eat(":") { within(self.context.symbols.number(tokens)?, 0, 31)? as u32 } else { 0 };
        let mut controls = syntax::dpp_controls(self.context.target);
        let (_, first, numbers) = controls
            .find(|(known, _, numbers)| *known == name && numbers.contains(&number))
            .ok_or_else(|| Error::new(format!("{name} cannot be {number}")))?;
        Ok((first + number - numbers.start()).into())
    }

    /// Assembly asks for an atomic's result with a cache-policy bit, and an `Inst` by having one.
    fn settle_atomic(&mut self) {
        let (row, inst) = (self.row, &mut self.parsed.inst);
        let Some(spec) =
            row.spec(Slot::Def(0)).filter(|_| row.is_atomic() && (inst.mods.glc || inst.mods.th & 1 != 0))
        else {
            return;
        };
        if let Some(data) = inst.srcs[slot::DATA].reg().filter(|_| row.hides(spec)) {
            let dwords = shape::dwords(spec, row, inst, self.context.target);
            inst.defs[0] = data.with_count(dwords.unwrap_or(1)).into();
        }
        if !inst.defs[0].is_none() {
            (inst.mods.glc, inst.mods.th) = (false, inst.mods.th & !1);
        }
    }
}

fn named_value(names: &[&str], word: &str) -> Result<i64, Error> {
    const BYPASS: i64 = 3;
    match word {
        "TH_DEFAULT" => Ok(0),
        "TH_LOAD_BYPASS" | "TH_STORE_BYPASS" => Ok(BYPASS),
        _ => position(names, &format!("SQ_RSRC_IMG_{word}")).or_else(|_| position(names, word)),
    }
}

fn export_target(word: &str) -> Result<u8, Error> {
    let code =
        syntax::EXPORT_TARGETS.iter().find_map(|&(name, first, count)| match word.strip_prefix(name)? {
            "" => (count == 1).then_some(first),
            digits => digits
                .parse()
                .ok()
                .filter(|number| count > 1 && *number < count)
                .map(|number: u8| first + number),
        });
    code.ok_or_else(|| Error::new(format!("there is no export target {word:?}")))
}

/// The number and channel of `attr3.y`.
fn attribute(word: &str) -> Result<(u8, u8), Error> {
    let parts = word.strip_prefix("attr").and_then(|rest| rest.split_once('.'));
    let parsed = parts.and_then(|(number, channel)| {
        Some((number.parse().ok()?, position(&syntax::CHANNELS, channel).ok()? as u8))
    });
    parsed.ok_or_else(|| Error::new(format!("{word:?} is not an attribute such as attr0.x")))
}
