//! The small enumerations of the IR.
//!
//! Each has a twin in the model, with the same variants. They are kept apart so that the model is free to change.

use std::fmt;

macro_rules! keywords {
    ($($(#[$meta:meta])* $name:ident { $($variant:ident $keyword:literal,)* })*) => {
        $(
            $(#[$meta])*
            #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
            #[non_exhaustive]
            pub enum $name {
                $(#[doc = concat!("`", $keyword, "`")] $variant,)*
            }

            /// The keyword in text.
            impl fmt::Display for $name {
                fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                    f.pad(match self { $($name::$variant => $keyword,)* })
                }
            }

            impl $name {
                pub(crate) fn raw(self) -> bcforge_ir::$name {
                    match self { $($name::$variant => bcforge_ir::$name::$variant,)* }
                }

                #[allow(dead_code, unreachable_patterns)]
                pub(crate) fn of(raw: bcforge_ir::$name) -> $name {
                    match raw {
                        $(bcforge_ir::$name::$variant => $name::$variant,)*
                        _ => unreachable!("a test holds that every variant has its twin"),
                    }
                }
            }
        )*

        #[test]
        fn every_variant_of_the_model_has_its_twin() {
            $(for &raw in bcforge_ir::$name::ALL.iter().filter(|raw| !raw.keyword().is_empty()) {
                assert_eq!($name::of(raw).to_string(), raw.keyword());
            })*
        }
    };
}

keywords! {
    /// An operation on two operands of one type.
    BinaryOp {
        Add "add", Sub "sub", Mul "mul", UDiv "udiv", SDiv "sdiv", URem "urem", SRem "srem",
        Shl "shl", LShr "lshr", AShr "ashr", And "and", Or "or", Xor "xor",
        FAdd "fadd", FSub "fsub", FMul "fmul", FDiv "fdiv", FRem "frem",
    }

    /// A conversion.
    CastOp {
        Trunc "trunc", ZExt "zext", SExt "sext", FpTrunc "fptrunc", FpExt "fpext",
        FpToUi "fptoui", FpToSi "fptosi", UiToFp "uitofp", SiToFp "sitofp",
        PtrToInt "ptrtoint", PtrToAddr "ptrtoaddr", IntToPtr "inttoptr",
        Bitcast "bitcast", AddrSpaceCast "addrspacecast",
    }

    /// The condition of an `icmp`.
    IntPredicate {
        Eq "eq", Ne "ne", Ugt "ugt", Uge "uge", Ult "ult", Ule "ule", Sgt "sgt", Sge "sge", Slt "slt", Sle "sle",
    }

    /// The condition of an `fcmp`. If an operand is a NaN, those with `O` are false and those with `U` true.
    FloatPredicate {
        False "false", Oeq "oeq", Ogt "ogt", Oge "oge", Olt "olt", Ole "ole", One "one", Ord "ord",
        Uno "uno", Ueq "ueq", Ugt "ugt", Uge "uge", Ult "ult", Ule "ule", Une "une", True "true",
    }

    /// The operation of an `atomicrmw`.
    RmwOp {
        Xchg "xchg", Add "add", Sub "sub", And "and", Nand "nand", Or "or", Xor "xor",
        Max "max", Min "min", UMax "umax", UMin "umin",
        UIncWrap "uinc_wrap", UDecWrap "udec_wrap", USubCond "usub_cond", USubSat "usub_sat",
        FAdd "fadd", FSub "fsub", FMax "fmax", FMin "fmin", FMaximum "fmaximum", FMinimum "fminimum",
    }

    /// The memory ordering of an atomic access or a fence.
    Ordering {
        Unordered "unordered", Monotonic "monotonic", Acquire "acquire", Release "release",
        AcqRel "acq_rel", SeqCst "seq_cst",
    }

    /// How a global is linked.
    Linkage {
        External "external", Internal "internal", Private "private", Appending "appending", Common "common",
        AvailableExternally "available_externally", ExternWeak "extern_weak",
        Weak "weak", WeakOdr "weak_odr", LinkOnce "linkonce", LinkOnceOdr "linkonce_odr",
    }

    /// A floating-point format.
    FloatKind {
        Half "half", BFloat "bfloat", Float "float", Double "double",
        X86Fp80 "x86_fp80", Fp128 "fp128", PpcFp128 "ppc_fp128",
    }
}
