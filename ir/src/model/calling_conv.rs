//! Calling conventions.

/// A calling convention, by its number. Any number up to [`CallingConv::MAX`] is valid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct CallingConv(pub u16);

macro_rules! conventions {
    ($($name:ident = $number:literal $keyword:literal $(since $since:literal)?,)*) => {
        impl CallingConv {
            $(#[doc = concat!("`", $keyword, "`")] pub const $name: CallingConv = CallingConv($number);)*

            /// The spelling in text, if the convention has one besides `cc N`.
            pub fn keyword(self) -> Option<&'static str> {
                match self.0 { $($number => Some($keyword),)* _ => None }
            }

            /// The first version of LLVM that has it, or 0 if all that can be written for do.
            pub(crate) fn since(self) -> u8 {
                match self.0 {
                    $($($number => $since,)?)*
                    number if RISCV_VLS.contains(&number) => RISCV_VLS_SINCE,
                    _ => 0,
                }
            }

            /// The convention that is spelt `word`.
            pub fn from_keyword(word: &[u8]) -> Option<CallingConv> {
                $(if word == $keyword.as_bytes() { return Some(CallingConv::$name); })*
                None
            }
        }
    };
}

conventions! {
    C = 0 "ccc",
    FAST = 8 "fastcc",
    COLD = 9 "coldcc",
    GHC = 10 "ghccc",
    ANY_REG = 13 "anyregcc",
    PRESERVE_MOST = 14 "preserve_mostcc",
    PRESERVE_ALL = 15 "preserve_allcc",
    SWIFT = 16 "swiftcc",
    CXX_FAST_TLS = 17 "cxx_fast_tlscc",
    TAIL = 18 "tailcc",
    CFGUARD_CHECK = 19 "cfguard_checkcc",
    SWIFT_TAIL = 20 "swifttailcc",
    PRESERVE_NONE = 21 "preserve_nonecc" since 19,
    X86_STDCALL = 64 "x86_stdcallcc",
    X86_FASTCALL = 65 "x86_fastcallcc",
    ARM_APCS = 66 "arm_apcscc",
    ARM_AAPCS = 67 "arm_aapcscc",
    ARM_AAPCS_VFP = 68 "arm_aapcs_vfpcc",
    MSP430_INTR = 69 "msp430_intrcc",
    X86_THISCALL = 70 "x86_thiscallcc",
    PTX_KERNEL = 71 "ptx_kernel",
    PTX_DEVICE = 72 "ptx_device",
    SPIR_FUNC = 75 "spir_func",
    SPIR_KERNEL = 76 "spir_kernel",
    INTEL_OCL_BI = 77 "intel_ocl_bicc",
    X86_64_SYSV = 78 "x86_64_sysvcc",
    WIN64 = 79 "win64cc",
    X86_VECTORCALL = 80 "x86_vectorcallcc",
    HHVM = 81 "hhvmcc",
    HHVM_C = 82 "hhvm_ccc",
    X86_INTR = 83 "x86_intrcc",
    AVR_INTR = 84 "avr_intrcc",
    AVR_SIGNAL = 85 "avr_signalcc",
    AMDGPU_VS = 87 "amdgpu_vs",
    AMDGPU_GS = 88 "amdgpu_gs",
    AMDGPU_PS = 89 "amdgpu_ps",
    AMDGPU_CS = 90 "amdgpu_cs",
    AMDGPU_KERNEL = 91 "amdgpu_kernel",
    X86_REGCALL = 92 "x86_regcallcc",
    AMDGPU_HS = 93 "amdgpu_hs",
    AMDGPU_LS = 95 "amdgpu_ls",
    AMDGPU_ES = 96 "amdgpu_es",
    AARCH64_VECTOR_PCS = 97 "aarch64_vector_pcs",
    AARCH64_SVE_VECTOR_PCS = 98 "aarch64_sve_vector_pcs",
    AMDGPU_GFX = 100 "amdgpu_gfx",
    AARCH64_SME_PRESERVEMOST_FROM_X0 = 102 "aarch64_sme_preservemost_from_x0" since 16,
    AARCH64_SME_PRESERVEMOST_FROM_X2 = 103 "aarch64_sme_preservemost_from_x2" since 16,
    AMDGPU_CS_CHAIN = 104 "amdgpu_cs_chain" since 17,
    AMDGPU_CS_CHAIN_PRESERVE = 105 "amdgpu_cs_chain_preserve" since 17,
    M68K_RTD = 106 "m68k_rtdcc" since 18,
    GRAAL = 107 "graalcc" since 18,
    RISCV_VECTOR = 110 "riscv_vector_cc" since 19,
    AARCH64_SME_PRESERVEMOST_FROM_X1 = 111 "aarch64_sme_preservemost_from_x1" since 19,
    AMDGPU_GFX_WHOLE_WAVE = 124 "amdgpu_gfx_whole_wave" since 22,
    CHERIOT_COMPARTMENTCALL = 125 "cheriot_compartmentcallcc" since 22,
    CHERIOT_COMPARTMENTCALLEE = 126 "cheriot_compartmentcalleecc" since 22,
    CHERIOT_LIBRARYCALL = 127 "cheriot_librarycallcc" since 22,
}

/// `riscv_vls_cc(N)` takes one number for each power of two from 32 to 65536.
const RISCV_VLS: std::ops::RangeInclusive<u16> = 112..=123;
const RISCV_VLS_SINCE: u8 = 21;

impl CallingConv {
    /// The highest number of a convention.
    pub const MAX: u16 = 1023;

    pub(crate) fn from_code(code: u64) -> Option<CallingConv> {
        (code <= CallingConv::MAX.into()).then_some(CallingConv(code as u16))
    }

    /// The `N` of `riscv_vls_cc(N)`.
    pub(crate) fn riscv_vector_length(self) -> Option<u64> {
        RISCV_VLS.contains(&self.0).then(|| 32 << (self.0 - RISCV_VLS.start()))
    }

    pub(crate) fn from_riscv_vector_length(bits: u64) -> Option<CallingConv> {
        RISCV_VLS.map(CallingConv).find(|convention| convention.riscv_vector_length() == Some(bits))
    }
}

impl std::fmt::Display for CallingConv {
    /// The keyword, or else `cc` and the number.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.keyword() {
            Some(keyword) => f.write_str(keyword),
            None => write!(f, "cc {}", self.0),
        }
    }
}
