//! Every bound that the readers and the verifier put on a module. Below them, time and memory grow linearly.

/// The deepest nesting of types, of constants, and of metadata written inline in text.
pub const MAX_NESTING: u32 = 256;

/// The most parts that one type or constant may have once its shared parts are written out, apart from
/// [`EXPANSION_PER_BYTE`]. Sharing lets a few records describe more text than any disk holds.
pub const MAX_PARTS: u32 = 1 << 16;

/// The most lanes and words that all constants may have, apart from [`EXPANSION_PER_BYTE`]. A few bytes
/// can ask for a vector of a million lanes, or an integer of a million bits.
pub const MAX_EXPANSION: u32 = 1 << 24;

/// The widest integer type, as in LLVM.
pub const MAX_INTEGER_BITS: u32 = 1 << 23;

/// The highest address space, as in LLVM.
pub const MAX_ADDRESS_SPACE: u32 = (1 << 24) - 1;

/// The base-2 logarithm of the largest alignment, as in LLVM.
pub const MAX_ALIGNMENT_LOG2: u8 = 32;

/// The largest index of `extractvalue` and `insertvalue`, and the most instructions, blocks or
/// constants: what an operand has room for.
pub const MAX_INDEX: u32 = (1 << 29) - 1;

/// The largest input. Positions in it are 32 bits wide.
pub const MAX_INPUT_BYTES: usize = u32::MAX as usize - 1;

/// The most digits of an integer literal: enough for 300,000 bits. Conversion time is quadratic.
pub const MAX_DIGITS: usize = 100_000;

/// The longest decimal floating-point literal. Conversion time is quadratic.
pub const MAX_DECIMAL_BYTES: usize = 20_000;

/// The most synchronisation scopes in a module, as in LLVM.
pub const MAX_SYNC_SCOPES: usize = 256;

/// The most types between a TBAA tag and its root. Each tag has a path of its own, which must be walked.
/// This is four times as deep as C++ compilers nest templates by default.
pub const MAX_TBAA_DEPTH: usize = 4096;

/// How much each byte of input adds to [`MAX_PARTS`] and to [`MAX_EXPANSION`].
pub const EXPANSION_PER_BYTE: u64 = 64;

/// What is left of the parts that one input may expand to.
#[derive(Clone, Debug)]
pub(crate) struct Budget {
    left: u64,
    /// The most parts of one type or constant.
    pub(crate) max_parts: u64,
}

impl Budget {
    pub(crate) fn for_input(bytes: usize) -> Budget {
        let earned = EXPANSION_PER_BYTE * bytes as u64;
        Budget { left: u64::from(MAX_EXPANSION) + earned, max_parts: u64::from(MAX_PARTS) + earned }
    }

    /// Pays for a constant of type `ty` that may be stored lane by lane and word by word.
    pub(crate) fn spend_on(&mut self, types: &crate::Types, ty: crate::TypeId) -> Result<(), String> {
        let lanes = types.vector_shape(ty).map_or(1, |(lanes, _)| u64::from(lanes));
        self.spend(lanes * 4 + types.primitive_bits(types.scalar(ty)))
    }

    pub(crate) fn spend(&mut self, parts: u64) -> Result<(), String> {
        self.left =
            self.left.checked_sub(parts).ok_or("the module expands to far more than the size of its file")?;
        Ok(())
    }
}
