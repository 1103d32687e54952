//! The small enumerations of the IR, each with its bitcode number, its keyword and, if it is recent, the
//! version of LLVM that introduced it.

macro_rules! keyword_enum {
    ($(#[$meta:meta])* $name:ident {
        $($(#[$vmeta:meta])* $variant:ident = $code:literal $keyword:literal $(since $since:literal)?,)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum $name {
            $(#[doc = concat!("`", $keyword, "`")] $(#[$vmeta])* $variant,)*
        }

        impl $name {
            /// Every variant.
            pub const ALL: &[$name] = &[$($name::$variant),*];

            /// The spelling in text.
            pub const fn keyword(self) -> &'static str {
                match self { $($name::$variant => $keyword,)* }
            }

            /// The variant that is spelt `word`.
            #[inline]
            pub fn from_keyword(word: &[u8]) -> Option<$name> {
                $(if word == $keyword.as_bytes() { return Some($name::$variant); })*
                None
            }

            /// The number in bitcode.
            pub const fn code(self) -> u64 {
                match self { $($name::$variant => $code,)* }
            }

            /// The first version of LLVM that has it, or 0 if all that can be written for do.
            #[allow(dead_code)]
            pub(crate) fn since(self) -> u8 {
                match self { $($name::$variant => [$($since,)? 0][0],)* }
            }

            /// The first variant whose number in bitcode is `code`.
            #[inline]
            #[allow(unreachable_patterns)]
            pub fn from_code(code: u64) -> Option<$name> {
                match code { $($code => Some($name::$variant),)* _ => None }
            }
        }
    };
}
pub(crate) use keyword_enum;

keyword_enum! {
    /// An operation on two operands of one type. A float operation shares its code with an integer one.
    #[non_exhaustive]
    BinaryOp {
        Add = 0 "add", Sub = 1 "sub", Mul = 2 "mul", UDiv = 3 "udiv", SDiv = 4 "sdiv",
        URem = 5 "urem", SRem = 6 "srem", Shl = 7 "shl", LShr = 8 "lshr", AShr = 9 "ashr",
        And = 10 "and", Or = 11 "or", Xor = 12 "xor",
        FAdd = 0 "fadd", FSub = 1 "fsub", FMul = 2 "fmul", FDiv = 4 "fdiv", FRem = 6 "frem",
    }
}

impl BinaryOp {
    /// Whether the operands are floating-point.
    pub const fn is_float(self) -> bool {
        self as u8 >= BinaryOp::FAdd as u8
    }
}

keyword_enum! {
    /// A conversion.
    #[non_exhaustive]
    CastOp {
        Trunc = 0 "trunc", ZExt = 1 "zext", SExt = 2 "sext", FpToUi = 3 "fptoui", FpToSi = 4 "fptosi",
        UiToFp = 5 "uitofp", SiToFp = 6 "sitofp", FpTrunc = 7 "fptrunc", FpExt = 8 "fpext",
        PtrToInt = 9 "ptrtoint", IntToPtr = 10 "inttoptr", Bitcast = 11 "bitcast",
        AddrSpaceCast = 12 "addrspacecast", PtrToAddr = 13 "ptrtoaddr" since 22,
    }
}

keyword_enum! {
    /// The condition of an `icmp`.
    IntPredicate {
        Eq = 32 "eq", Ne = 33 "ne", Ugt = 34 "ugt", Uge = 35 "uge", Ult = 36 "ult", Ule = 37 "ule",
        Sgt = 38 "sgt", Sge = 39 "sge", Slt = 40 "slt", Sle = 41 "sle",
    }
}

keyword_enum! {
    /// The condition of an `fcmp`. The code's bits are, from the lowest: equal, greater, less, unordered.
    FloatPredicate {
        False = 0 "false", Oeq = 1 "oeq", Ogt = 2 "ogt", Oge = 3 "oge", Olt = 4 "olt", Ole = 5 "ole",
        One = 6 "one", Ord = 7 "ord", Uno = 8 "uno", Ueq = 9 "ueq", Ugt = 10 "ugt", Uge = 11 "uge",
        Ult = 12 "ult", Ule = 13 "ule", Une = 14 "une", True = 15 "true",
    }
}

keyword_enum! {
    /// The operation of an `atomicrmw`.
    #[non_exhaustive]
    RmwOp {
        Xchg = 0 "xchg", Add = 1 "add", Sub = 2 "sub", And = 3 "and", Nand = 4 "nand", Or = 5 "or",
        Xor = 6 "xor", Max = 7 "max", Min = 8 "min", UMax = 9 "umax", UMin = 10 "umin",
        FAdd = 11 "fadd", FSub = 12 "fsub", FMax = 13 "fmax" since 15, FMin = 14 "fmin" since 15,
        UIncWrap = 15 "uinc_wrap" since 16, UDecWrap = 16 "udec_wrap" since 16, USubCond = 17 "usub_cond" since 20,
        USubSat = 18 "usub_sat" since 20, FMaximum = 19 "fmaximum" since 21, FMinimum = 20 "fminimum" since 21,
    }
}

impl RmwOp {
    /// Whether the operand is floating-point.
    pub fn is_float(self) -> bool {
        use RmwOp::*;
        matches!(self, FAdd | FSub | FMax | FMin | FMaximum | FMinimum)
    }
}

keyword_enum! {
    /// The memory ordering of an access.
    #[derive(Default)]
    Ordering {
        #[default] NotAtomic = 0 "", Unordered = 1 "unordered", Monotonic = 2 "monotonic",
        Acquire = 3 "acquire", Release = 4 "release", AcqRel = 5 "acq_rel", SeqCst = 6 "seq_cst",
    }
}

keyword_enum! {
    /// The tail-call marker of a `call`. The code is its bits in the call's record.
    #[derive(Default)]
    TailKind {
        #[default] None = 0 "", Tail = 0x1 "tail", MustTail = 0x4001 "musttail", NoTail = 0x10000 "notail",
    }
}

keyword_enum! {
    /// How a global is linked.
    #[derive(Default)]
    #[non_exhaustive]
    Linkage {
        #[default] External = 0 "external", Appending = 2 "appending", Internal = 3 "internal",
        ExternWeak = 7 "extern_weak", Common = 8 "common", Private = 9 "private",
        AvailableExternally = 12 "available_externally", Weak = 16 "weak", WeakOdr = 17 "weak_odr",
        LinkOnce = 18 "linkonce", LinkOnceOdr = 19 "linkonce_odr",
    }
}

impl Linkage {
    /// Whether the symbol is invisible outside its module.
    pub fn is_local(self) -> bool {
        matches!(self, Linkage::Internal | Linkage::Private)
    }

    /// Whether the linker may pick a definition with another meaning.
    pub fn is_interposable(self) -> bool {
        matches!(self, Linkage::Weak | Linkage::LinkOnce | Linkage::Common | Linkage::ExternWeak)
    }
}

keyword_enum! {
    /// Who outside the linked object sees a global.
    #[derive(Default)]
    Visibility { #[default] Default = 0 "default", Hidden = 1 "hidden", Protected = 2 "protected", }
}

keyword_enum! {
    /// A global's DLL storage class.
    #[derive(Default)]
    DllStorage { #[default] Default = 0 "", Import = 1 "dllimport", Export = 2 "dllexport", }
}

keyword_enum! {
    /// A global's thread-local storage model.
    #[derive(Default)]
    ThreadLocal {
        #[default] No = 0 "", GeneralDynamic = 1 "thread_local", LocalDynamic = 2 "localdynamic",
        InitialExec = 3 "initialexec", LocalExec = 4 "localexec",
    }
}

keyword_enum! {
    /// Where a global's address is of no significance.
    #[derive(Default)]
    UnnamedAddr { #[default] None = 0 "", Global = 1 "unnamed_addr", Local = 2 "local_unnamed_addr", }
}

keyword_enum! {
    /// How the linker chooses among comdats of one name.
    #[derive(Default)]
    SelectionKind {
        #[default] Any = 1 "any", ExactMatch = 2 "exactmatch", Largest = 3 "largest",
        NoDeduplicate = 4 "nodeduplicate", SameSize = 5 "samesize",
    }
}

keyword_enum! {
    /// The code model of a global variable.
    CodeModel { Tiny = 1 "tiny", Small = 2 "small", Kernel = 3 "kernel", Medium = 4 "medium", Large = 5 "large", }
}

keyword_enum! {
    /// The kind of a debug record.
    #[non_exhaustive]
    RecordKind {
        Value = 61 "dbg_value" since 19, Declare = 62 "dbg_declare" since 19, Assign = 63 "dbg_assign" since 19,
        Label = 65 "dbg_label" since 19, DeclareValue = 66 "dbg_declare_value" since 22,
    }
}
