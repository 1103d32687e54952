//! Operand types, and which of their values are inline constants or literals.

use crate::{Generation, Operand, Target};

/// How an operand's bits are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Type {
    /// A 16-bit integer.
    I16,
    /// A `half`.
    F16,
    /// A `bfloat`.
    Bf16,
    /// Any 32 bits, float or integer. Each register of a wider vector operand counts as this too.
    B32,
    /// Two halves. An inline constant fills the low one, or as a negative integer, all 32 bits.
    PackedF16,
    /// Two `bfloat`s.
    PackedBf16,
    /// A literal is zero-extended.
    B64,
    /// A literal is sign-extended.
    I64,
    /// A literal gives the high half.
    F64,
    /// A number held in a field of its own.
    Immediate,
    /// A branch's signed distance in dwords from the next instruction.
    Label,
}

/// The source codes of the integers 0 to 64 start here, and those of -1 to -16 follow.
const CODE_ZERO: u32 = 128;
const CODE_MINUS_ONE: u32 = 193;
const CODE_FIRST_FLOAT: u32 = 240;
const CODE_INVERSE_TWO_PI: u32 = 248;

/// The inline floats as written, then as half, bfloat, float and double. The last is 1/2π.
const FLOATS: [(&str, u16, u16, u32, u64); 9] = [
    ("0.5", 0x3800, 0x3f00, 0x3f00_0000, 0x3fe0 << 48),
    ("-0.5", 0xb800, 0xbf00, 0xbf00_0000, 0xbfe0 << 48),
    ("1.0", 0x3c00, 0x3f80, 0x3f80_0000, 0x3ff0 << 48),
    ("-1.0", 0xbc00, 0xbf80, 0xbf80_0000, 0xbff0 << 48),
    ("2.0", 0x4000, 0x4000, 0x4000_0000, 0x4000 << 48),
    ("-2.0", 0xc000, 0xc000, 0xc000_0000, 0xc000 << 48),
    ("4.0", 0x4400, 0x4080, 0x4080_0000, 0x4010 << 48),
    ("-4.0", 0xc400, 0xc080, 0xc080_0000, 0xc010 << 48),
    ("0.15915494", 0x3118, 0x3e22, 0x3e22_f983, 0x3fc4_5f30_6dc9_c882),
];

impl Type {
    /// The width of a constant.
    pub const fn bits(self) -> u32 {
        match self {
            Type::I16 | Type::F16 | Type::Bf16 | Type::Label => 16,
            Type::B64 | Type::I64 | Type::F64 => 64,
            _ => 32,
        }
    }

    /// Drops the bits beyond the type's width.
    pub const fn truncate(self, value: u64) -> u64 {
        value & (u64::MAX >> (64 - self.bits()))
    }

    /// Whether the value costs no literal.
    pub fn is_inline(self, value: u64, target: &Target) -> bool {
        self.inline_code(value, target).is_some()
    }

    /// The literal dword that gives the value, if there is one.
    pub fn literal(self, value: u64) -> Option<u32> {
        let value = self.truncate(value);
        let dword = if self == Type::F64 { (value >> 32) as u32 } else { value as u32 };
        (self.literal_value(dword) == value).then_some(dword)
    }

    /// The value that a literal dword gives.
    pub fn literal_value(self, dword: u32) -> u64 {
        match self {
            Type::F64 => u64::from(dword) << 32,
            Type::I64 => dword as i32 as u64,
            _ => self.truncate(dword.into()),
        }
    }

    /// The operand that stands for a literal dword, and encodes as one again.
    pub(crate) fn literal_operand(self, dword: u32, target: &Target) -> Operand {
        let value = self.literal_value(dword);
        if self.is_inline(value, target) || self.literal(value) != Some(dword) {
            Operand::Literal(dword)
        } else {
            Operand::Const(value)
        }
    }

    /// An inline constant as assembly writes it.
    pub(crate) fn inline_text(self, value: u64, target: &Target) -> Option<String> {
        Some(match self.inline_code(value, target)? {
            code @ ..CODE_MINUS_ONE => (code - CODE_ZERO).to_string(),
            code @ ..CODE_FIRST_FLOAT => format!("-{}", code - CODE_MINUS_ONE + 1),
            CODE_INVERSE_TWO_PI if self.bits() == 64 => "0.15915494309189532".to_owned(),
            code => FLOATS[(code - CODE_FIRST_FLOAT) as usize].0.to_owned(),
        })
    }

    /// The source code of an inline constant.
    pub(crate) fn inline_code(self, value: u64, target: &Target) -> Option<u32> {
        let unused = 64 - self.bits();
        match ((value << unused) as i64) >> unused {
            integer @ 0..=64 => Some(CODE_ZERO + integer as u32),
            integer @ -16..0 => Some(CODE_MINUS_ONE + (-1 - integer) as u32),
            _ if self == Type::I16 => None,
            _ => (CODE_FIRST_FLOAT..CODE_FIRST_FLOAT + FLOATS.len() as u32)
                .find(|&code| self.inline_value(code, target) == Some(self.truncate(value))),
        }
    }

    /// The value of a source code, if it is an inline constant.
    pub(crate) fn inline_value(self, code: u32, target: &Target) -> Option<u64> {
        let value = match code {
            CODE_ZERO..CODE_MINUS_ONE => u64::from(code - CODE_ZERO),
            CODE_MINUS_ONE..=208 => !u64::from(code - CODE_MINUS_ONE),
            _ => {
                let count = FLOATS.len() - usize::from(target.generation() < Generation::Gfx8);
                let &(_, half, bfloat, float, double) =
                    FLOATS[..count].get(code.checked_sub(CODE_FIRST_FLOAT)? as usize)?;
                match self {
                    Type::F16 | Type::PackedF16 => half.into(),
                    Type::Bf16 | Type::PackedBf16 => bfloat.into(),
                    Type::B64 | Type::I64 | Type::F64 => double,
                    _ => float.into(),
                }
            }
        };
        Some(self.truncate(value))
    }
}
