//! The table of attribute kinds. A new kind is one new row.

/// What an attribute carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AttrShape {
    /// Nothing.
    Flag,
    /// A type.
    Type,
    /// A number, in the encoding that bitcode uses.
    Int,
    /// A range of integers.
    Range,
    /// Ranges of byte offsets.
    RangeList,
}

const FUNCTION: u8 = 1;
const PARAM: u8 = 2;
const RESULT: u8 = 4;

macro_rules! attribute_kinds {
    ($($variant:ident = $code:literal $keyword:literal $(since $since:literal)?, $shape:ident, $places:expr;)*) => {
        crate::model::keywords::keyword_enum! {
            /// The kind of an attribute that is not a string.
            #[non_exhaustive]
            AttrKind { $($variant = $code $keyword $(since $since)?,)* }
        }

        impl AttrKind {
            /// What an attribute of this kind carries.
            pub fn shape(self) -> AttrShape {
                match self { $(AttrKind::$variant => AttrShape::$shape,)* }
            }

            fn places(self) -> u8 {
                match self { $(AttrKind::$variant => $places,)* }
            }
        }
    };
}

impl AttrKind {
    /// Whether the kind may stand on a function or a call as a whole.
    pub fn fits_function(self) -> bool {
        self.places() & FUNCTION != 0
    }

    /// Whether the kind may stand on a parameter or an argument.
    pub fn fits_param(self) -> bool {
        self.places() & PARAM != 0
    }

    /// Whether the kind may stand on a result.
    pub fn fits_result(self) -> bool {
        self.places() & RESULT != 0
    }
}

// Rows stand in the order in which LLVM prints attributes: by shape, then by name. A kind with `since` is
// dropped for older versions, unless `downgrade/attributes.rs` says otherwise.
attribute_kinds! {
    AllocAlign = 80 "allocalign" since 15, Flag, PARAM;
    AllocatedPointer = 81 "allocptr" since 15, Flag, PARAM;
    AlwaysInline = 2 "alwaysinline", Flag, FUNCTION;
    Builtin = 35 "builtin", Flag, FUNCTION;
    Cold = 36 "cold", Flag, FUNCTION;
    Convergent = 43 "convergent", Flag, FUNCTION;
    CoroDestroyOnlyWhenComplete = 90 "coro_only_destroy_when_complete" since 18, Flag, FUNCTION;
    CoroElideSafe = 98 "coro_elide_safe" since 20, Flag, FUNCTION;
    DeadOnReturn = 103 "dead_on_return" since 21, Flag, PARAM;
    DeadOnUnwind = 91 "dead_on_unwind" since 18, Flag, PARAM;
    DisableSanitizerInstrumentation = 78 "disable_sanitizer_instrumentation", Flag, FUNCTION;
    FnRetThunkExtern = 84 "fn_ret_thunk_extern" since 15, Flag, FUNCTION;
    Hot = 72 "hot", Flag, FUNCTION;
    HybridPatchable = 95 "hybrid_patchable" since 19, Flag, FUNCTION;
    ImmArg = 60 "immarg", Flag, PARAM;
    InReg = 5 "inreg", Flag, PARAM | RESULT;
    InlineHint = 4 "inlinehint", Flag, FUNCTION;
    JumpTable = 40 "jumptable", Flag, FUNCTION;
    MinSize = 6 "minsize", Flag, FUNCTION;
    MustProgress = 70 "mustprogress", Flag, FUNCTION;
    Naked = 7 "naked", Flag, FUNCTION;
    Nest = 8 "nest", Flag, PARAM;
    NoAlias = 9 "noalias", Flag, PARAM | RESULT;
    NoBuiltin = 10 "nobuiltin", Flag, FUNCTION;
    NoCallback = 71 "nocallback", Flag, FUNCTION;
    NoCfCheck = 56 "nocf_check", Flag, FUNCTION;
    NoCreateUndefOrPoison = 105 "nocreateundeforpoison" since 22, Flag, FUNCTION;
    NoDivergenceSource = 100 "nodivergencesource" since 20, Flag, FUNCTION;
    NoDuplicate = 12 "noduplicate", Flag, FUNCTION;
    NoExt = 99 "noext" since 20, Flag, PARAM | RESULT;
    NoFree = 62 "nofree", Flag, FUNCTION | PARAM;
    NoImplicitFloat = 13 "noimplicitfloat", Flag, FUNCTION;
    NoInline = 14 "noinline", Flag, FUNCTION;
    NoMerge = 66 "nomerge", Flag, FUNCTION;
    NoProfile = 73 "noprofile", Flag, FUNCTION;
    NoRecurse = 48 "norecurse", Flag, FUNCTION;
    NoRedZone = 16 "noredzone", Flag, FUNCTION;
    NoReturn = 17 "noreturn", Flag, FUNCTION;
    NoSanitizeBounds = 79 "nosanitize_bounds" since 15, Flag, FUNCTION;
    NoSanitizeCoverage = 76 "nosanitize_coverage", Flag, FUNCTION;
    NoSync = 63 "nosync", Flag, FUNCTION;
    NoUndef = 68 "noundef", Flag, PARAM | RESULT;
    NoUnwind = 18 "nounwind", Flag, FUNCTION;
    NonLazyBind = 15 "nonlazybind", Flag, FUNCTION;
    NonNull = 39 "nonnull", Flag, PARAM | RESULT;
    NullPointerIsValid = 67 "null_pointer_is_valid", Flag, FUNCTION;
    OptForFuzzing = 57 "optforfuzzing", Flag, FUNCTION;
    OptimizeForDebugging = 88 "optdebug" since 18, Flag, FUNCTION;
    OptimizeForSize = 19 "optsize", Flag, FUNCTION;
    OptimizeNone = 37 "optnone", Flag, FUNCTION;
    PresplitCoroutine = 83 "presplitcoroutine" since 15, Flag, FUNCTION;
    ReadNone = 20 "readnone", Flag, PARAM;
    ReadOnly = 21 "readonly", Flag, PARAM;
    Returned = 22 "returned", Flag, PARAM;
    ReturnsTwice = 23 "returns_twice", Flag, FUNCTION;
    SExt = 24 "signext", Flag, PARAM | RESULT;
    SafeStack = 44 "safestack", Flag, FUNCTION;
    SanitizeAddress = 30 "sanitize_address", Flag, FUNCTION;
    SanitizeAllocToken = 104 "sanitize_alloc_token" since 22, Flag, FUNCTION;
    SanitizeHWAddress = 55 "sanitize_hwaddress", Flag, FUNCTION;
    SanitizeMemTag = 64 "sanitize_memtag", Flag, FUNCTION;
    SanitizeMemory = 32 "sanitize_memory", Flag, FUNCTION;
    SanitizeNumericalStability = 93 "sanitize_numerical_stability" since 19, Flag, FUNCTION;
    SanitizeRealtime = 96 "sanitize_realtime" since 20, Flag, FUNCTION;
    SanitizeRealtimeBlocking = 97 "sanitize_realtime_blocking" since 20, Flag, FUNCTION;
    SanitizeThread = 31 "sanitize_thread", Flag, FUNCTION;
    SanitizeType = 101 "sanitize_type" since 20, Flag, FUNCTION;
    ShadowCallStack = 58 "shadowcallstack", Flag, FUNCTION;
    SkipProfile = 85 "skipprofile" since 16, Flag, FUNCTION;
    Speculatable = 53 "speculatable", Flag, FUNCTION;
    SpeculativeLoadHardening = 59 "speculative_load_hardening", Flag, FUNCTION;
    StackProtect = 26 "ssp", Flag, FUNCTION;
    StackProtectReq = 27 "sspreq", Flag, FUNCTION;
    StackProtectStrong = 28 "sspstrong", Flag, FUNCTION;
    StrictFP = 54 "strictfp", Flag, FUNCTION;
    SwiftAsync = 75 "swiftasync", Flag, PARAM;
    SwiftError = 47 "swifterror", Flag, PARAM;
    SwiftSelf = 46 "swiftself", Flag, PARAM;
    WillReturn = 61 "willreturn", Flag, FUNCTION;
    Writable = 89 "writable" since 18, Flag, PARAM;
    WriteOnly = 52 "writeonly", Flag, PARAM;
    ZExt = 34 "zeroext", Flag, PARAM | RESULT;
    ByRef = 69 "byref", Type, PARAM;
    ByVal = 3 "byval", Type, PARAM;
    ElementType = 77 "elementtype", Type, PARAM;
    InAlloca = 38 "inalloca", Type, PARAM;
    Preallocated = 65 "preallocated", Type, FUNCTION | PARAM;
    StructRet = 29 "sret", Type, PARAM;
    Alignment = 1 "align", Int, PARAM | RESULT;
    AllocKind = 82 "allockind" since 15, Int, FUNCTION;
    AllocSize = 51 "allocsize", Int, FUNCTION;
    Captures = 102 "captures" since 20, Int, PARAM;
    Dereferenceable = 41 "dereferenceable", Int, PARAM | RESULT;
    DereferenceableOrNull = 42 "dereferenceable_or_null", Int, PARAM | RESULT;
    Memory = 86 "memory" since 16, Int, FUNCTION;
    NoFPClass = 87 "nofpclass" since 17, Int, PARAM | RESULT;
    StackAlignment = 25 "alignstack", Int, FUNCTION | PARAM | RESULT;
    UWTable = 33 "uwtable", Int, FUNCTION;
    VScaleRange = 74 "vscale_range", Int, FUNCTION;
    Range = 92 "range" since 19, Range, PARAM | RESULT;
    Initializes = 94 "initializes" since 19, RangeList, PARAM;
}
