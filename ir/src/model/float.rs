//! Floating-point formats.

use super::keywords::keyword_enum;

keyword_enum! {
    /// A floating-point format. The code is that of its type record.
    #[non_exhaustive]
    FloatKind {
        Half = 10 "half", BFloat = 23 "bfloat", Float = 3 "float", Double = 4 "double",
        X86Fp80 = 13 "x86_fp80", Fp128 = 14 "fp128", PpcFp128 = 15 "ppc_fp128",
    }
}

impl FloatKind {
    /// The width of the format.
    pub fn bits(self) -> u32 {
        match self {
            FloatKind::Half | FloatKind::BFloat => 16,
            FloatKind::Float => 32,
            FloatKind::Double => 64,
            FloatKind::X86Fp80 => 80,
            FloatKind::Fp128 | FloatKind::PpcFp128 => 128,
        }
    }
}
