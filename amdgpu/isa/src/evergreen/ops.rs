//! The operations, with their opcodes and the units that run them.

/// Which of the three layouts of an ALU instruction an opcode belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Up to two sources, which may have `abs`.
    Two,
    /// Three sources. The result is always written.
    Three,
    /// An access to LDS. A result goes to a queue, and not to a register.
    Lds,
}

/// The units of a group that can run an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Units {
    /// All five.
    Any,
    /// X, Y, Z or W: the one of its result's channel.
    Vector,
    /// The fifth, transcendental unit.
    Trans,
}

/// What an operation takes its sources for.
#[derive(PartialEq)]
enum Sources {
    Bits,
    Float,
}

struct Row {
    name: &'static str,
    format: Format,
    opcode: u8,
    arity: u8,
    sources: Sources,
    units: Units,
}

macro_rules! alu_ops {
    ($($name:ident: $format:ident $opcode:literal, $arity:literal $sources:ident, $units:ident;)*) => {
        /// An ALU operation, named as in llc's assembly.
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum AluOp {
            $(#[doc = concat!("Opcode ", stringify!($opcode), " of the format `", stringify!($format), "`.")] $name,)*
        }

        impl AluOp {
            /// Every operation.
            pub const ALL: &[AluOp] = &[$(AluOp::$name,)*];
        }

        const ROWS: &[Row] = &[$(Row {
            name: stringify!($name),
            format: Format::$format,
            opcode: $opcode,
            arity: $arity,
            sources: Sources::$sources,
            units: Units::$units,
        },)*];
    };
}

alu_ops! {
    ADD: Two 0x00, 2 Float, Any;
    MUL: Two 0x01, 2 Float, Any;
    MUL_IEEE: Two 0x02, 2 Float, Any;
    MAX: Two 0x03, 2 Float, Any;
    MIN: Two 0x04, 2 Float, Any;
    MAX_DX10: Two 0x05, 2 Float, Any;
    MIN_DX10: Two 0x06, 2 Float, Any;
    SETE: Two 0x08, 2 Float, Any;
    SETGT: Two 0x09, 2 Float, Any;
    SETGE: Two 0x0a, 2 Float, Any;
    SETNE: Two 0x0b, 2 Float, Any;
    SETE_DX10: Two 0x0c, 2 Float, Any;
    SETGT_DX10: Two 0x0d, 2 Float, Any;
    SETGE_DX10: Two 0x0e, 2 Float, Any;
    SETNE_DX10: Two 0x0f, 2 Float, Any;
    FRACT: Two 0x10, 1 Float, Any;
    TRUNC: Two 0x11, 1 Float, Any;
    CEIL: Two 0x12, 1 Float, Any;
    RNDNE: Two 0x13, 1 Float, Any;
    FLOOR: Two 0x14, 1 Float, Any;
    ASHR: Two 0x15, 2 Bits, Any;
    LSHR: Two 0x16, 2 Bits, Any;
    LSHL: Two 0x17, 2 Bits, Any;
    MOV: Two 0x19, 1 Bits, Any;
    PRED_SETE: Two 0x20, 2 Float, Any;
    PRED_SETNE: Two 0x23, 2 Float, Any;
    AND_INT: Two 0x30, 2 Bits, Any;
    OR_INT: Two 0x31, 2 Bits, Any;
    XOR_INT: Two 0x32, 2 Bits, Any;
    NOT_INT: Two 0x33, 1 Bits, Any;
    ADD_INT: Two 0x34, 2 Bits, Any;
    SUB_INT: Two 0x35, 2 Bits, Any;
    MAX_INT: Two 0x36, 2 Bits, Any;
    MIN_INT: Two 0x37, 2 Bits, Any;
    MAX_UINT: Two 0x38, 2 Bits, Any;
    MIN_UINT: Two 0x39, 2 Bits, Any;
    SETE_INT: Two 0x3a, 2 Bits, Any;
    SETGT_INT: Two 0x3b, 2 Bits, Any;
    SETGE_INT: Two 0x3c, 2 Bits, Any;
    SETNE_INT: Two 0x3d, 2 Bits, Any;
    SETGT_UINT: Two 0x3e, 2 Bits, Any;
    SETGE_UINT: Two 0x3f, 2 Bits, Any;
    PRED_SETE_INT: Two 0x42, 2 Bits, Any;
    PRED_SETNE_INT: Two 0x45, 2 Bits, Any;
    FLT_TO_INT: Two 0x50, 1 Float, Any;
    BFREV_INT: Two 0x51, 1 Bits, Any;
    ADDC_UINT: Two 0x52, 2 Bits, Any;
    SUBB_UINT: Two 0x53, 2 Bits, Any;
    GROUP_BARRIER: Two 0x54, 0 Bits, Any;
    EXP_IEEE: Two 0x81, 1 Float, Trans;
    LOG_IEEE: Two 0x83, 1 Float, Trans;
    RECIP_IEEE: Two 0x86, 1 Float, Trans;
    RECIPSQRT_CLAMPED: Two 0x87, 1 Float, Trans;
    RECIPSQRT_IEEE: Two 0x89, 1 Float, Trans;
    SQRT_IEEE: Two 0x8a, 1 Float, Trans;
    SIN: Two 0x8d, 1 Float, Trans;
    COS: Two 0x8e, 1 Float, Trans;
    MULLO_INT: Two 0x8f, 2 Bits, Trans;
    MULHI_INT: Two 0x90, 2 Bits, Trans;
    MULLO_UINT: Two 0x91, 2 Bits, Trans;
    MULHI: Two 0x92, 2 Bits, Trans;
    RECIP_UINT: Two 0x94, 1 Bits, Trans;
    FLT_TO_UINT: Two 0x9a, 1 Float, Trans;
    INT_TO_FLT: Two 0x9b, 1 Bits, Trans;
    UINT_TO_FLT: Two 0x9c, 1 Bits, Trans;
    BFM_INT: Two 0xa0, 2 Bits, Vector;
    FLT32_TO_FLT16: Two 0xa2, 1 Float, Vector;
    FLT16_TO_FLT32: Two 0xa3, 1 Bits, Vector;
    BCNT_INT: Two 0xaa, 1 Bits, Vector;
    FFBH_UINT: Two 0xab, 1 Bits, Vector;
    FFBL_INT: Two 0xac, 1 Bits, Vector;
    MULHI_UINT24: Two 0xb2, 2 Bits, Vector;
    MUL_UINT24: Two 0xb5, 2 Bits, Vector;
    DOT4: Two 0xbe, 2 Float, Vector;
    MOVA_INT: Two 0xcc, 1 Bits, Vector;
    BFE_UINT: Three 0x04, 3 Bits, Vector;
    BFE_INT: Three 0x05, 3 Bits, Vector;
    BFI_INT: Three 0x06, 3 Bits, Vector;
    FMA: Three 0x07, 3 Float, Vector;
    BIT_ALIGN_INT: Three 0x0c, 3 Bits, Vector;
    MULADD_UINT24: Three 0x10, 3 Bits, Vector;
    MULADD: Three 0x14, 3 Float, Any;
    MULADD_IEEE: Three 0x18, 3 Float, Any;
    CNDE: Three 0x19, 3 Bits, Any;
    CNDGT: Three 0x1a, 3 Bits, Any;
    CNDGE: Three 0x1b, 3 Bits, Any;
    CNDE_INT: Three 0x1c, 3 Bits, Any;
    CNDGT_INT: Three 0x1d, 3 Bits, Any;
    CNDGE_INT: Three 0x1e, 3 Bits, Any;
    LDS_ADD: Lds 0x00, 2 Bits, Vector;
    LDS_SUB: Lds 0x01, 2 Bits, Vector;
    LDS_INC: Lds 0x03, 2 Bits, Vector;
    LDS_DEC: Lds 0x04, 2 Bits, Vector;
    LDS_MIN_INT: Lds 0x05, 2 Bits, Vector;
    LDS_MAX_INT: Lds 0x06, 2 Bits, Vector;
    LDS_MIN_UINT: Lds 0x07, 2 Bits, Vector;
    LDS_MAX_UINT: Lds 0x08, 2 Bits, Vector;
    LDS_AND: Lds 0x09, 2 Bits, Vector;
    LDS_OR: Lds 0x0a, 2 Bits, Vector;
    LDS_XOR: Lds 0x0b, 2 Bits, Vector;
    LDS_WRITE: Lds 0x0d, 2 Bits, Vector;
    LDS_CMPST: Lds 0x10, 3 Bits, Vector;
    LDS_BYTE_WRITE: Lds 0x12, 2 Bits, Vector;
    LDS_SHORT_WRITE: Lds 0x13, 2 Bits, Vector;
    LDS_ADD_RET: Lds 0x20, 2 Bits, Vector;
    LDS_SUB_RET: Lds 0x21, 2 Bits, Vector;
    LDS_INC_RET: Lds 0x23, 2 Bits, Vector;
    LDS_DEC_RET: Lds 0x24, 2 Bits, Vector;
    LDS_MIN_INT_RET: Lds 0x25, 2 Bits, Vector;
    LDS_MAX_INT_RET: Lds 0x26, 2 Bits, Vector;
    LDS_MIN_UINT_RET: Lds 0x27, 2 Bits, Vector;
    LDS_MAX_UINT_RET: Lds 0x28, 2 Bits, Vector;
    LDS_AND_RET: Lds 0x29, 2 Bits, Vector;
    LDS_OR_RET: Lds 0x2a, 2 Bits, Vector;
    LDS_XOR_RET: Lds 0x2b, 2 Bits, Vector;
    LDS_WRXCHG_RET: Lds 0x2d, 2 Bits, Vector;
    LDS_CMPST_RET: Lds 0x30, 3 Bits, Vector;
    LDS_READ_RET: Lds 0x32, 1 Bits, Vector;
    LDS_BYTE_READ_RET: Lds 0x36, 1 Bits, Vector;
    LDS_UBYTE_READ_RET: Lds 0x37, 1 Bits, Vector;
    LDS_SHORT_READ_RET: Lds 0x38, 1 Bits, Vector;
    LDS_USHORT_READ_RET: Lds 0x39, 1 Bits, Vector;
}

/// Set in the opcode of an LDS or memory operation that returns the old value.
pub(super) const RETURNS: u8 = 0x20;

impl AluOp {
    fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    pub(super) fn find(format: Format, opcode: u32) -> Option<AluOp> {
        AluOp::ALL.iter().copied().find(|op| op.format() == format && op.opcode() == opcode)
    }

    pub(super) fn opcode(self) -> u32 {
        self.row().opcode.into()
    }

    /// The mnemonic.
    pub fn name(self) -> &'static str {
        self.row().name
    }

    /// How it is encoded.
    pub fn format(self) -> Format {
        self.row().format
    }

    /// How many sources it has.
    pub fn arity(self) -> usize {
        self.row().arity.into()
    }

    /// Where it can run.
    pub fn units(self) -> Units {
        self.row().units
    }

    /// Whether every source is a `float`, of which a subnormal counts as zero.
    pub fn takes_floats(self) -> bool {
        self.row().sources == Sources::Float
    }

    /// Whether it adds a value to the LDS queue.
    pub fn fills_queue(self) -> bool {
        self.format() == Format::Lds && self.row().opcode & RETURNS != 0
    }

    /// The LDS operation that changes memory in the same way, and returns nothing.
    pub fn without_result(self) -> Option<AluOp> {
        AluOp::find(Format::Lds, self.opcode() & !u32::from(RETURNS)).filter(|_| self.format() == Format::Lds)
    }
}

/// What a [`Write`](super::Write) does to global memory. The discriminants are the opcodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum WriteOp {
    /// Stores up to four dwords. With the bit that asks for the old value, this opcode exchanges one.
    Store = 2,
    /// Stores X if memory holds W.
    CompareExchange = 4,
    /// Adds X.
    Add = 7,
    /// Subtracts X.
    Sub = 8,
    /// Keeps the lesser signed number.
    MinInt = 10,
    /// Keeps the lesser unsigned number.
    MinUint = 11,
    /// Keeps the greater signed number.
    MaxInt = 12,
    /// Keeps the greater unsigned number.
    MaxUint = 13,
    /// Keeps the bits of X.
    And = 14,
    /// Sets the bits of X.
    Or = 15,
    /// Flips the bits of X.
    Xor = 16,
    /// Clears the bits of W, and then sets those of X.
    MaskOr = 17,
    /// Counts up, and wraps to zero from X.
    Increment = 18,
    /// Counts down, and wraps to X from zero.
    Decrement = 19,
}

impl WriteOp {
    const NAMES: [(WriteOp, &str); 14] = [
        (WriteOp::Store, "ATOMIC_XCHG_INT"),
        (WriteOp::CompareExchange, "ATOMIC_CMPXCHG_INT"),
        (WriteOp::Add, "ATOMIC_ADD"),
        (WriteOp::Sub, "ATOMIC_SUB"),
        (WriteOp::MinInt, "ATOMIC_MIN_INT"),
        (WriteOp::MinUint, "ATOMIC_MIN_UINT"),
        (WriteOp::MaxInt, "ATOMIC_MAX_INT"),
        (WriteOp::MaxUint, "ATOMIC_MAX_UINT"),
        (WriteOp::And, "ATOMIC_AND"),
        (WriteOp::Or, "ATOMIC_OR"),
        (WriteOp::Xor, "ATOMIC_XOR"),
        (WriteOp::MaskOr, "MSKOR"),
        (WriteOp::Increment, "ATOMIC_INC_UINT"),
        (WriteOp::Decrement, "ATOMIC_DEC_UINT"),
    ];

    pub(super) fn find(opcode: u32) -> Option<WriteOp> {
        WriteOp::NAMES.iter().map(|row| row.0).find(|op| *op as u32 == opcode)
    }

    pub(super) fn name(self) -> &'static str {
        WriteOp::NAMES.iter().find(|row| row.0 == self).map_or("", |row| row.1)
    }
}
