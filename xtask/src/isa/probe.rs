//! Learns what each operand of a sample accepts, and which modifiers the instruction has.

use std::collections::{BTreeSet, HashMap};

use bcforge_isa::format::{Field, Format, leading_word};
use bcforge_isa::{Accepts, Generation, Modifier, Target, Type};

use super::sample::{Sample, register};
use super::{Result, mc, rules, survey};

#[derive(Clone, PartialEq)]
pub struct Operand {
    /// `d0`, `d1`, `s0` to `s3`, or `-` for a modifier that is written like an operand.
    pub slot: &'static str,
    pub field: Field,
    pub dwords: u32,
    pub ty: Type,
    pub accepts: Accepts,
}

#[derive(Clone)]
pub struct Row {
    pub operands: Vec<Operand>,
    /// The names of the table's `Forms` flags.
    pub forms: BTreeSet<&'static str>,
    /// `op_sel_hi` is all ones by default.
    pub packed: bool,
}

/// Each flag, with the suffix that replaces the sample's own and the modifiers that reveal it.
const VECTOR_FORMS: &[(&str, Option<&str>, &str)] = &[
    ("CLAMP", None, "clamp"),
    ("OMOD", None, "mul:2"),
    ("OP_SEL", None, "op_sel:[0]"),
    ("OP_SEL_HI", None, "op_sel_hi:[1]"),
    ("NEG_LO", None, "neg_lo:[0]"),
    ("BYTE_SEL", None, "byte_sel:1"),
    ("INDEX_KEY", None, "index_key:1"),
    ("BITOP3", None, "bitop3:1"),
    ("BLGP_IS_NEG", None, "neg:[1,0,0]"),
    ("SDWA", Some("_sdwa"), ""),
    ("DPP", Some("_dpp"), "row_newbcast:1"),
    ("DPP", Some("_dpp"), "quad_perm:[0,1,2,3]"),
];

/// Constants that are inline for only some types.
const TELLTALES: [&str; 6] = ["1", "0x1234", "0x12345", "0x3c00", "0x3f80", "0x3f800000"];

/// Answers "does this line assemble, and to how many bytes?" It first only collects the questions,
/// so that llvm-mc runs once for all of them.
#[derive(Default)]
struct Oracle {
    asked: BTreeSet<String>,
    sizes: HashMap<String, usize>,
}

impl Oracle {
    fn size(&mut self, line: String) -> Option<usize> {
        let size = self.sizes.get(&line).copied();
        self.asked.insert(line);
        size
    }

    fn consult(&mut self, target: &Target) -> Result<()> {
        let lines: Vec<String> = std::mem::take(&mut self.asked).into_iter().collect();
        let answers = mc::assemble(target, &lines)?;
        self.sizes.extend(
            lines.into_iter().zip(answers).filter_map(|(line, answer)| Some((line, answer?.bytes.len()))),
        );
        Ok(())
    }
}

/// The row of each sample.
pub fn rows(target: &Target, samples: &[Sample]) -> Result<Vec<Row>> {
    let mut oracle = Oracle::default();
    for sample in samples {
        Probe { target, sample, oracle: &mut oracle }.row();
    }
    oracle.consult(target)?;
    Ok(samples.iter().map(|sample| Probe { target, sample, oracle: &mut oracle }.row()).collect())
}

/// Gives each operand of a 32-bit row the type and modifiers that its VOP3 form showed:
/// they apply under SDWA and DPP.
pub fn share_between_encodings(samples: &[Sample], rows: &mut [Row]) {
    let is_wide = |(sample, _): &(&Sample, Row)| sample.format.is_e64();
    let pairs = samples.iter().zip(rows.to_vec()).filter(is_wide);
    let wide: HashMap<&str, Row> = pairs.map(|(sample, row)| (sample.mnemonic.as_str(), row)).collect();
    for (sample, row) in samples.iter().zip(rows).filter(|(sample, _)| sample.format.is_e32()) {
        let Some(model) = wide.get(sample.mnemonic.as_str()) else { continue };
        row.forms.extend(model.forms.get("OMOD"));
        for (operand, model) in row.operands.iter_mut().zip(&model.operands) {
            operand.accepts |= model.accepts & Accepts::FLOAT_MODIFIERS;
            if !operand.accepts.contains(Accepts::INLINE) {
                operand.ty = model.ty;
            }
        }
    }
}

/// Every question is asked whatever the answers so far, since the first pass has none.
struct Probe<'a> {
    target: &'a Target,
    sample: &'a Sample,
    oracle: &'a mut Oracle,
}

impl Probe<'_> {
    fn row(&mut self) -> Row {
        let fields: Vec<Field> = self.sample.operands.iter().map(|text| self.field(text)).collect();
        let mut operands: Vec<Operand> =
            (0..fields.len()).map(|index| self.operand(&fields, index)).collect();
        let can_return = self.can_return();
        rules::place(self.sample, can_return, &mut operands);
        let frame = self.sample.format.frame(self.target);
        let op_sel_hi =
            frame.map(|frame| frame.unpack(leading_word(&self.sample.bytes))[Field::Mod(Modifier::OpSelHi)]);
        let packed = op_sel_hi == Some(0b111) && !self.sample.mnemonic.contains("_mix");
        Row { operands, forms: self.forms(), packed }
    }

    /// gfx908's float atomics are the only ones that cannot.
    fn can_return(&mut self) -> bool {
        let Sample { mnemonic, operands, tail, .. } = self.sample;
        let is_in_doubt =
            self.target.processor.name == "gfx908" && mnemonic.contains("atomic") && !tail.contains("glc");
        !is_in_doubt || self.oracle.size(self.sample.line("", operands, "glc")).is_some()
    }

    fn field(&self, text: &str) -> Field {
        let format = self.sample.format;
        let number = register(text).map(|(_, number, _)| number);
        match (number.and_then(survey::field_of), text) {
            (Some(field), _) => field,
            (_, "vcc" | "vcc_lo") => Field::Vcc,
            (_, "null" | "m0") if format == Format::Sopk => Field::Sdst,
            (_, "m0") if format != Format::Sop1 => Field::Src1,
            (_, "off") if self.sample.operands.last().is_some_and(|last| last == "off") => Field::Base,
            (_, "off") => Field::Addr,
            _ if text.starts_with("attr") => Field::Mod(Modifier::Attr),
            _ if parse_number(text) == Some(survey::LITERAL) => Field::Literal,
            _ => match format {
                Format::Sopp | Format::Sopk => Field::Imm,
                Format::Smem if text == "0x0" => Field::Mod(Modifier::Offset),
                Format::Smem => Field::Data,
                Format::Sop1 => Field::Src0,
                _ => Field::Src1,
            },
        }
    }

    /// The size of the sample with the operands at `indices` rewritten.
    fn with(&mut self, indices: &[usize], rewrite: impl Fn(&str) -> String) -> Option<usize> {
        let mut operands = self.sample.operands.clone();
        for &index in indices {
            operands[index] = rewrite(&operands[index]);
        }
        self.oracle.size(self.sample.line(self.sample.suffix, &operands, ""))
    }

    fn operand(&mut self, fields: &[Field], index: usize) -> Operand {
        let (text, field) = (self.sample.operands[index].as_str(), fields[index]);
        let mut operand =
            Operand { slot: "-", field, dwords: 0, ty: Type::Immediate, accepts: Accepts::empty() };
        let (file, dwords) = match (register(text), text) {
            (Some((file, _, dwords)), _) => (file, dwords),
            (_, "vcc") => ('s', 2),
            (_, "vcc_lo" | "m0" | "null") => ('s', 1),
            (_, "off") => (if field == Field::Base { 's' } else { 'v' }, 1),
            _ if field == Field::Literal => {
                operand.accepts = Accepts::INLINE | Accepts::LITERAL;
                operand.ty = if self.sample.mnemonic.ends_with("f16") { Type::F16 } else { Type::B32 };
                return operand;
            }
            _ => return operand,
        };
        operand.dwords = dwords;
        operand.accepts = self.register_files(fields, index, file, dwords);
        let has_halves =
            self.target.generation() >= Generation::Gfx11 && self.sample.format.is_e32() && file == 'v';
        let only_low = has_halves
            && dwords == 1
            && !self.sample.has_halves()
            && self.with(&[index], |_| "v200".to_owned()).is_none();
        operand.accepts.set(Accepts::HALF, only_low || text.ends_with(".l"));
        operand.ty = if dwords == 2 { rules::wide_type(&self.sample.mnemonic, field) } else { Type::B32 };
        if matches!(field, Field::Src0 | Field::Src1 | Field::Src2 | Field::Soffset) {
            self.constants(index, &mut operand);
        }
        operand
    }

    fn register_files(&mut self, fields: &[Field], index: usize, own: char, dwords: u32) -> Accepts {
        let is_source = matches!(fields[index], Field::Src0 | Field::Src1 | Field::Src2);
        // These operands must all be VGPRs or all AGPRs.
        let shares_file = |field: Field| match self.sample.format {
            Format::Mai => {
                field == Field::Vdst || (field == Field::Src2 && self.sample.mnemonic.starts_with("v_mfma"))
            }
            _ => matches!(field, Field::Vdst | Field::Data | Field::Data1),
        };
        let group: Vec<usize> = (0..fields.len())
            .filter(|&other| other == index || (shares_file(fields[index]) && shares_file(fields[other])))
            .collect();
        let scalar = format!("s[{}:{}]", survey::S0.1, survey::S0.1 + dwords - 1);
        let mut accepts = Accepts::empty();
        accepts.set(
            Accepts::SGPR,
            own == 's' || (is_source && self.with(&[index], |_| scalar.clone()).is_some()),
        );
        for (file, flag) in [('v', Accepts::VGPR), ('a', Accepts::AGPR)] {
            let possible = own != 's' && self.target.generation() == Generation::Gfx9;
            let moved = possible && self.with(&group, |text| format!("{file}{}", &text[1..])).is_some();
            accepts.set(flag, own == file || moved);
        }
        accepts
    }

    fn constants(&mut self, index: usize, operand: &mut Operand) {
        if self.sample.format == Format::Smem {
            return;
        }
        let sizes = TELLTALES.map(|constant| self.with(&[index], |_| constant.to_owned()));
        let [one, short, long, half, bfloat, float] = sizes;
        let inline = |size: Option<usize>| size.is_some() && size == one && short != one;
        let negated = self.with(&[index], |text| format!("-{text}"));
        let shares_literal =
            self.sample.operands.iter().any(|text| parse_number(text) == Some(survey::LITERAL));
        // From gfx11 on this operation repeats an inline float in both halves, which no `Type` describes.
        let is_odd = self.sample.mnemonic == "v_pk_fmac_f16" && self.target.generation() >= Generation::Gfx11;
        operand.accepts.set(Accepts::INLINE, one.is_some() && !is_odd);
        operand.accepts.set(Accepts::LITERAL, short.is_some());
        operand.accepts.set(Accepts::FLOAT_MODIFIERS, negated.is_some());
        let is_packed =
            if short.is_some() { long.is_some() } else { rules::is_packed(&self.sample.mnemonic) };
        operand.ty = match () {
            _ if shares_literal && self.sample.mnemonic.ends_with("f16") => Type::F16,
            _ if shares_literal => Type::B32,
            _ if inline(half) && is_packed => Type::PackedF16,
            _ if inline(half) => Type::F16,
            _ if inline(bfloat) && is_packed => Type::PackedBf16,
            _ if inline(bfloat) => Type::Bf16,
            _ if short.is_some() && long.is_none() && operand.dwords == 1 => Type::I16,
            _ if short.is_none() && rules::is_short_integer(&self.sample.mnemonic, operand.field) => {
                Type::I16
            }
            _ if inline(float) => Type::B32,
            _ if self.sample.mnemonic.starts_with("v_mfma_f64") => Type::F64,
            _ => operand.ty,
        };
    }

    fn forms(&mut self) -> BTreeSet<&'static str> {
        let sample = self.sample;
        let mut forms = BTreeSet::new();
        if sample.format == Format::Ds {
            let bare = Sample { tail: String::new(), ..sample.clone() };
            let needs_gds = self.oracle.size(bare.line("", &sample.operands, "")).is_none();
            forms.extend(needs_gds.then_some("GDS_ONLY"));
            forms.extend(
                self.oracle.size(bare.line("", &sample.operands, "offset1:1")).map(|_| "TWO_OFFSETS"),
            );
        }
        if !sample.mnemonic.starts_with("v_") || sample.format == Format::Vopd {
            return forms;
        }
        for &(name, suffix, modifiers) in VECTOR_FORMS {
            let suffix = match suffix {
                Some("_dpp") if sample.format.is_e64() => "_e64_dpp",
                Some(_) if !sample.format.is_e32() => continue,
                Some(suffix) => suffix,
                None if sample.format.is_e32() => continue,
                None => sample.suffix,
            };
            forms.extend(self.oracle.size(sample.line(suffix, &sample.operands, modifiers)).map(|_| name));
        }
        forms.extend(sample.has_halves().then_some("TRUE16"));
        forms.extend((!sample.suffix.is_empty()).then_some("SUFFIX"));
        forms
    }
}

fn parse_number(text: &str) -> Option<u32> {
    text.strip_prefix("0x").map_or_else(|| text.parse().ok(), |hex| u32::from_str_radix(hex, 16).ok())
}
