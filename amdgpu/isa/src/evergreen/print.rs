//! Programs as text, in llc's syntax. No assembler reads it.

use std::fmt::{self, Display, Formatter};

use super::control::Extent;
use super::{
    Alu, AluClause, AluOp, Control, Fetch, Flow, Format, Group, Literal, Lock, Operand, Program, Register,
    Source, Stack, Write, WriteOp,
};

const INLINE_NAMES: [&str; 5] = ["0.0", "1.0", "1", "-1", "0.5"];
const SWIZZLE_NAMES: [&str; 8] = [
    "",
    "BS:VEC_021/SCL_122",
    "BS:VEC_120/SCL_212",
    "BS:VEC_102/SCL_221",
    "BS:VEC_201",
    "BS:VEC_210",
    "BS:6",
    "BS:7",
];

fn letter(channel: u8) -> char {
    ['X', 'Y', 'Z', 'W'][usize::from(channel)]
}

impl Display for Register {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.is_relative {
            true => write!(f, "T({} + AR.x).{}+", self.index, letter(self.channel)),
            false => write!(f, "T{}.{}", self.index, letter(self.channel)),
        }
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (sign, bar) = (if self.neg { "-" } else { "" }, if self.abs { "|" } else { "" });
        write!(f, "{sign}{bar}")?;
        match self.source {
            Source::Register(register) => write!(f, "{register}"),
            Source::Constant { lock, index, channel } => write!(f, "KC{lock}[{index}].{}", letter(channel)),
            Source::Inline(index) => f.write_str(INLINE_NAMES[usize::from(index)]),
            Source::Literal(index) => write!(f, "literal.{}", letter(index).to_ascii_lowercase()),
            Source::PreviousVector(channel) => write!(f, "PV.{}", letter(channel)),
            Source::PreviousTrans => f.write_str("PS"),
            Source::Queue => f.write_str("OQAP"),
        }?;
        f.write_str(bar)
    }
}

impl Alu {
    /// The text of the result, unless there is none.
    fn result_text(&self) -> Option<String> {
        let updates = [(self.sets_exec, "ExecMask,"), (self.sets_predicate, "Pred,")];
        let updates: String = updates.iter().filter(|row| row.0).map(|row| row.1).collect();
        let place = match self.op {
            _ if self.op.format() == Format::Lds => return self.op.fills_queue().then(|| "OQAP".to_owned()),
            AluOp::MOVA_INT => "AR.x".to_owned(),
            _ if !self.writes && !updates.is_empty() => "PredicateBit".to_owned(),
            _ => self.result.to_string(),
        };
        Some(format!("{updates}{place}{}", if self.writes { "" } else { " (MASKED)" }))
    }

    /// A star marks the last instruction of a group.
    pub fn text(&self, is_last: bool) -> String {
        if self.op == AluOp::GROUP_BARRIER {
            return self.op.name().to_owned();
        }
        let parts: Vec<String> =
            self.result_text().into_iter().chain(self.operands.iter().map(Operand::to_string)).collect();
        let separator = if self.op.format() == Format::Lds && self.op.arity() == 1 { "" } else { "," };
        let predicate =
            self.predicate.map_or("", |value| if value { "Pred_sel_one" } else { "Pred_sel_zero" });
        let (star, swizzle) =
            (if is_last { '*' } else { ' ' }, SWIZZLE_NAMES[usize::from(self.bank_swizzle)]);
        let line = format!("{} {star} {}{separator} {predicate} {swizzle}", self.op.name(), parts.join(", "));
        line.trim_end().to_owned()
    }
}

/// As an integer, and as a float in the form of C's `%e`.
fn number_text(bits: u32) -> String {
    let value = f32::from_bits(bits);
    let float = match format!("{:.6e}", f64::from(value)).split_once('e') {
        Some((digits, exponent)) => format!("{digits}e{:+03}", exponent.parse::<i32>().unwrap_or(0)),
        None if value.is_nan() => "nan".to_owned(),
        None => value.to_string().to_uppercase(),
    };
    format!("{}({float})", bits as i32)
}

impl Display for Fetch {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Fetch { resource, bytes, address, offset, result, dwords } = *self;
        let channels: String = (0..)
            .zip(dwords)
            .filter(|(_, dword)| dword.is_some())
            .map(|(channel, _)| letter(channel))
            .collect();
        write!(f, "VTX_READ_{} T{result}.{channels}, {address}, {offset}, #{resource}", 8 * u32::from(bytes))
    }
}

impl Display for Write {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Write { op, data, index, mask, .. } = *self;
        if self.is_store() {
            let channels: String = (0..4).filter(|channel| mask >> channel & 1 != 0).map(letter).collect();
            let ends = u8::from(self.ends_program);
            return write!(f, "MEM_RAT_CACHELESS STORE_RAW T{data}.{channels}, T{index}.X, {ends}");
        }
        let channels = if op == WriteOp::MaskOr { ".XW" } else { "" };
        write!(f, "MEM_RAT {} T{data}{channels}, T{index}.X", op.name())
    }
}

fn lock_text(lock: Option<Lock>) -> String {
    lock.map_or_else(String::new, |lock| {
        let first = lock.first_vector();
        format!("CB{}:{first}-{}", lock.buffer, first + 2 * Lock::VECTORS_PER_LINE)
    })
}

fn control_text(control: &Control, Extent { start, count }: Extent) -> String {
    let last = count.saturating_sub(1);
    match *control {
        Control::Alu(AluClause { stack, locks, .. }) => {
            let name = match stack {
                Stack::Keep => "ALU",
                Stack::PushBefore => "ALU_PUSH_BEFORE",
                Stack::PopAfter => "ALU_POP_AFTER",
            };
            format!("{name} {last}, @{start}, KC0[{}], KC1[{}]", lock_text(locks[0]), lock_text(locks[1]))
        }
        Control::Fetch(_) => format!("TEX {last} @{start}"),
        Control::Write(write) => write.to_string(),
        Control::Flow { op, target, pops } => match op {
            Flow::LoopStart => format!("LOOP_START_DX10 @{target}"),
            Flow::LoopEnd => format!("END_LOOP @{target}"),
            Flow::Break => format!("LOOP_BREAK @{target}"),
            Flow::Jump => format!("JUMP @{target} POP:{pops}"),
            Flow::Push => format!("PUSH @{target} POP:{pops}"),
            Flow::Else => format!("ELSE @{target} POP:{pops}"),
            Flow::Pop => format!("POP @{target} POP:{pops}"),
        },
        Control::End => "CF_END".to_owned(),
    }
}

fn group_lines(group: &Group, symbol_name: &dyn Fn(u32) -> String, lines: &mut Vec<String>) {
    for (position, inst) in group.insts.iter().enumerate() {
        lines.push(format!("  {}", inst.text(position + 1 == group.insts.len())));
    }
    let text = |literal: Literal| match (literal.symbol, literal.bits as i32) {
        (None, _) => number_text(literal.bits),
        (Some(symbol), 0) => format!("@{}", symbol_name(symbol)),
        (Some(symbol), addend) => format!("@{}{addend:+}", symbol_name(symbol)),
    };
    for pair in group.literals.chunks(2) {
        lines.push(format!("{}, {}", text(pair[0]), text(pair.get(1).copied().unwrap_or_default())));
    }
}

impl Program {
    /// The text of each control instruction, without the contents of its clause.
    pub fn control_lines(&self) -> Vec<String> {
        self.controls
            .iter()
            .zip(self.extents())
            .map(|(control, extent)| control_text(control, extent))
            .collect()
    }

    /// The whole program, each line indented by a tab.
    pub fn text(&self, symbol_name: &dyn Fn(u32) -> String) -> String {
        let (mut lines, extents) = (self.control_lines(), self.extents());
        lines.resize(lines.len().next_multiple_of(2), "PAD".to_owned());
        for (position, control) in self.clauses() {
            let start = extents[position].start;
            if let Control::Fetch(fetches) = control {
                lines.push(format!("Fetch clause starting at {start}:"));
                lines.extend(fetches.iter().map(|fetch| format!("  {fetch}")));
            } else if let Control::Alu(clause) = control {
                lines.push(format!("ALU clause starting at {start}:"));
                clause.groups.iter().for_each(|group| group_lines(group, symbol_name, &mut lines));
            }
        }
        lines.iter().flat_map(|line| ["\t", line, "\n"]).collect()
    }
}
