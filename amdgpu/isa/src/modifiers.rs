//! Everything in an instruction besides its operation and operands.

/// Converts a modifier's value to and from the bits of its field.
trait Bits {
    fn to_bits(self) -> u32;
    fn from_bits(bits: u32) -> Self;
}

impl Bits for bool {
    fn to_bits(self) -> u32 {
        self.into()
    }
    fn from_bits(bits: u32) -> bool {
        bits != 0
    }
}

macro_rules! integer_bits {
    ($($ty:ty)*) => {$(
        impl Bits for $ty {
            fn to_bits(self) -> u32 {
                self as u32
            }
            fn from_bits(bits: u32) -> $ty {
                bits as $ty
            }
        }
    )*};
}
integer_bits!(u8 u32 i32);

macro_rules! modifiers {
    ($($(#[$doc:meta])* $variant:ident $field:ident: $ty:ty = $default:expr,)*) => {
        /// The modifiers of an instruction. The encoder refuses one that differs from its default
        /// where the instruction has no place for it. In masks, bit N belongs to source N.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct Modifiers {
            $($(#[$doc])* pub $field: $ty,)*
            /// The second and later address VGPRs of an image instruction, if they are not one run.
            pub nsa: NsaAddresses,
        }

        /// Names one field of [`Modifiers`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Modifier {
            $(#[doc = concat!("[`Modifiers::", stringify!($field), "`]")] $variant,)*
        }

        impl Modifier {
            /// Every modifier.
            pub const ALL: &[Modifier] = &[$(Modifier::$variant,)*];

            /// The name of its field in [`Modifiers`].
            pub fn name(self) -> &'static str {
                match self {
                    $(Modifier::$variant => stringify!($field),)*
                }
            }
        }

        impl Modifiers {
            /// What an instruction has if its assembly names no modifier.
            pub const DEFAULT: Modifiers = Modifiers { $($field: $default,)* nsa: NsaAddresses::EMPTY };

            /// The bits of a field.
            pub fn get(&self, modifier: Modifier) -> u32 {
                match modifier {
                    $(Modifier::$variant => Bits::to_bits(self.$field),)*
                }
            }

            /// Every field, in the order of [`Modifier::ALL`].
            pub(crate) const fn values(&self) -> [u32; Modifier::ALL.len()] {
                [$(self.$field as u32,)*]
            }

            /// Sets a field to the low bits of `value`.
            pub fn set(&mut self, modifier: Modifier, value: u32) {
                match modifier {
                    $(Modifier::$variant => self.$field = Bits::from_bits(value),)*
                }
            }
        }
    };
}

modifiers! {
    /// Mask of sources whose absolute value is taken.
    Abs abs: u8 = 0,
    /// Mask of negated sources; `neg_lo` of packed operations.
    Neg neg: u8 = 0,
    /// Mask of packed sources whose high half is negated.
    NegHi neg_hi: u8 = 0,
    /// Mask of sources whose high half is read, as `op_sel` or `v1.h`. Bit 3 writes the result's high half.
    OpSel op_sel: u8 = 0,
    /// [`Inst::new`](crate::Inst::new) sets all three bits for packed operations.
    OpSelHi op_sel_hi: u8 = 0,
    /// A float result is kept within 0 and 1, and an integer saturates.
    Clamp clamp: bool = false,
    /// 1 doubles the result, 2 quadruples it and 3 halves it.
    Omod omod: u8 = 0,
    /// The truth table of `v_bitop3`.
    Bitop3 bitop3: u8 = 0,

    /// SDWA: mask of sign-extended sources.
    Sext sext: u8 = 0,
    /// SDWA: 0 to 3 select a byte, 4 and 5 a word, and 6 the dword.
    DstSel dst_sel: u8 = 6,
    /// SDWA: the rest of the result is zeroed (0), sign-extended (1) or preserved (2).
    DstUnused dst_unused: u8 = 2,
    /// SDWA: the part of the first source, coded as `dst_sel` is.
    Src0Sel src0_sel: u8 = 6,
    /// The same for the second source.
    Src1Sel src1_sel: u8 = 6,

    /// DPP16's control, as `llvm.amdgcn.update.dpp` takes it, or DPP8's eight 3-bit selectors.
    DppCtrl dpp_ctrl: u32 = 0,
    /// DPP16: the rows of 16 lanes that are written.
    RowMask row_mask: u8 = 0xf,
    /// DPP16: the groups of four lanes in each row that are written.
    BankMask bank_mask: u8 = 0xf,
    /// DPP16: a lane with no valid source reads zero, instead of keeping its result.
    BoundCtrl bound_ctrl: bool = false,
    /// DPP: inactive lanes are read too.
    Fi fi: bool = false,

    /// MFMA: the logarithm of how many blocks share one block of the first factor.
    Cbsz cbsz: u8 = 0,
    /// MFMA: which block they share.
    Abid abid: u8 = 0,
    /// MFMA: how the second factor's lanes are rearranged.
    Blgp blgp: u8 = 0,

    /// The offset in bytes, on every generation; `offset0` of a two-address LDS instruction, in its units.
    Offset offset: i32 = 0,
    /// The second offset of a two-address LDS instruction.
    Offset1 offset1: u8 = 0,
    /// Scalar memory on gfx9: a zero offset is encoded beside the SGPR offset. The meaning is the same.
    ZeroOffset zero_offset: bool = false,
    /// A `ds_` instruction goes to the global data share.
    Gds gds: bool = false,
    /// `sc0` on gfx942. An atomic's result implies it, so it need not be set there.
    Glc glc: bool = false,
    /// `nt` on gfx942.
    Slc slc: bool = false,
    /// gfx10 and gfx11: the policy for the caches beyond the nearest.
    Dlc dlc: bool = false,
    /// `sc1` on gfx942.
    Scc scc: bool = false,
    /// gfx12's temporal hint. An atomic's result implies bit 0, so it need not be set there.
    Th th: u8 = 0,
    /// gfx12: compute unit (0), shader engine (1), device (2) or system (3).
    Scope scope: u8 = 0,
    /// A buffer access adds an offset from a VGPR.
    Offen offen: bool = false,
    /// A buffer access takes an index from a VGPR.
    Idxen idxen: bool = false,
    /// gfx6 and gfx7: a buffer access adds 64 bits from VGPRs.
    Addr64 addr64: bool = false,
    /// The load goes to LDS and has no result.
    Lds lds: bool = false,
    /// One more result says whether the memory was resident.
    Tfe tfe: bool = false,
    /// The format of a `tbuffer` access; before gfx10, `dfmt | nfmt << 4`.
    Format format: u8 = 1,

    /// Image: mask of the components that are moved.
    Dmask dmask: u8 = 0,
    /// From gfx10 on: 1D, 2D, 3D, cube, 1D array, 2D array, 2D MSAA or 2D MSAA array.
    Dim dim: u8 = 0,
    /// Image: coordinates count texels.
    Unorm unorm: bool = false,
    /// Before gfx10: the image is an array.
    Da da: bool = false,
    /// Image: the resource has four dwords, not eight.
    R128 r128: bool = false,
    /// Image: addresses have 16 bits.
    A16 a16: bool = false,
    /// Image: one more result warns of a clamped level of detail.
    Lwe lwe: bool = false,
    /// Image: data has 16 bits.
    D16 d16: bool = false,

    /// An export's target, as `llvm.amdgcn.exp` takes it.
    ExportTarget export_target: u8 = 0,
    /// The export is the last of its kind.
    Done done: bool = false,
    /// Sources 0 and 1 name the first packed register, 2 and 3 the second.
    Compr compr: bool = false,
    /// Export: `exec` says which pixels are valid.
    Vm vm: bool = false,
    /// Export: `m0` names the row.
    RowEn row_en: bool = false,

    /// Interpolation and parameter loads: the attribute's number.
    Attr attr: u8 = 0,
    /// The attribute's component.
    AttrChan attr_chan: u8 = 0,
    /// A 16-bit interpolation reads the high half of the attribute.
    High high: bool = false,
    /// An interpolation first waits until at most so many parameter loads are in flight.
    WaitExp wait_exp: u8 = 0,
    /// A parameter load first waits until at most so many vector results are pending.
    WaitVdst wait_vdst: u8 = 0,
    /// gfx12: if clear, a parameter load first waits for memory instructions to read their sources.
    WaitVsrc wait_vsrc: bool = false,
}

impl Default for Modifiers {
    fn default() -> Modifiers {
        Modifiers::DEFAULT
    }
}

/// Up to twelve further address operands. Only on gfx11 and gfx12 may one be a run of registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NsaAddresses {
    len: u8,
    /// The number of each operand's first VGPR, and its length.
    runs: [[u8; 2]; NsaAddresses::CAPACITY],
}

impl NsaAddresses {
    pub(crate) const CAPACITY: usize = 12;
    /// No further addresses.
    pub const EMPTY: NsaAddresses = NsaAddresses { len: 0, runs: [[0; 2]; NsaAddresses::CAPACITY] };

    /// None if there are too many, or one is not a VGPR.
    pub fn new(regs: &[crate::Reg]) -> Option<NsaAddresses> {
        let mut list = NsaAddresses::EMPTY;
        for reg in regs {
            let run =
                list.runs.get_mut(usize::from(list.len)).filter(|_| reg.file() == crate::RegFile::Vector)?;
            *run = [reg.number() as u8, reg.count()];
            list.len += 1;
        }
        Some(list)
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The registers of each.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = crate::Reg> + '_ {
        self.runs[..usize::from(self.len)]
            .iter()
            .map(|&[number, count]| crate::Reg::vgpr(number.into(), count))
    }
}
