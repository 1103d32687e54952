//! Attachments, and the kinds that every module has.

use crate::NodeId;

/// The kind of an attachment, such as `!tbaa`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct MdKind(pub(crate) u32);

macro_rules! fixed_kinds {
    ($($name:ident = $number:literal $text:literal $(since $since:literal)?,)*) => {
        impl MdKind {
            $(#[doc = concat!("`!", $text, "`")] pub const $name: MdKind = MdKind($number);)*

            /// The first version of LLVM that gives the kind a meaning; 0 for old kinds and custom ones.
            pub(crate) fn since(self) -> u8 {
                match self.0 { $($($number => $since,)?)* _ => 0 }
            }
        }

        pub(crate) const FIXED_KINDS: &[&str] = &[$($text),*];
    };
}

fixed_kinds! {
    DBG = 0 "dbg",
    TBAA = 1 "tbaa",
    PROF = 2 "prof",
    FPMATH = 3 "fpmath",
    RANGE = 4 "range",
    TBAA_STRUCT = 5 "tbaa.struct",
    INVARIANT_LOAD = 6 "invariant.load",
    ALIAS_SCOPE = 7 "alias.scope",
    NOALIAS = 8 "noalias",
    NONTEMPORAL = 9 "nontemporal",
    MEM_PARALLEL_LOOP_ACCESS = 10 "llvm.mem.parallel_loop_access",
    NONNULL = 11 "nonnull",
    DEREFERENCEABLE = 12 "dereferenceable",
    DEREFERENCEABLE_OR_NULL = 13 "dereferenceable_or_null",
    MAKE_IMPLICIT = 14 "make.implicit",
    UNPREDICTABLE = 15 "unpredictable",
    INVARIANT_GROUP = 16 "invariant.group",
    ALIGN = 17 "align",
    LOOP = 18 "llvm.loop",
    TYPE = 19 "type",
    SECTION_PREFIX = 20 "section_prefix",
    ABSOLUTE_SYMBOL = 21 "absolute_symbol",
    ASSOCIATED = 22 "associated",
    CALLEES = 23 "callees",
    IRR_LOOP = 24 "irr_loop",
    ACCESS_GROUP = 25 "llvm.access.group",
    CALLBACK = 26 "callback",
    PRESERVE_ACCESS_INDEX = 27 "llvm.preserve.access.index",
    VCALL_VISIBILITY = 28 "vcall_visibility",
    NOUNDEF = 29 "noundef",
    ANNOTATION = 30 "annotation",
    NOSANITIZE = 31 "nosanitize" since 15,
    FUNC_SANITIZE = 32 "func_sanitize" since 15,
    EXCLUDE = 33 "exclude" since 15,
    MEMPROF = 34 "memprof" since 15,
    CALLSITE = 35 "callsite" since 15,
    KCFI_TYPE = 36 "kcfi_type" since 16,
    PCSECTIONS = 37 "pcsections" since 16,
    DI_ASSIGN_ID = 38 "DIAssignID" since 16,
    CORO_OUTSIDE_FRAME = 39 "coro.outside.frame" since 18,
    MMRA = 40 "mmra" since 19,
    NOALIAS_ADDRSPACE = 41 "noalias.addrspace" since 20,
    CALLEE_TYPE = 42 "callee_type" since 22,
    NOFREE = 43 "nofree" since 22,
    CAPTURES = 44 "captures" since 22,
    ALLOC_TOKEN = 45 "alloc_token" since 22,
    IMPLICIT_REF = 46 "implicit.ref" since 22,
}

/// A node attached to an instruction or a global.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attachment {
    /// What the node says.
    pub kind: MdKind,
    /// The node.
    pub node: NodeId,
}
