//! The table of fault codes, from which `docs/diagnostics.md` is made. A code's name never changes.

macro_rules! codes {
    ($($variant:ident $name:literal $summary:literal,)*) => {
        /// The kind of a fault.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum Code {
            $(#[doc = $summary] $variant,)*
        }

        impl Code {
            /// Every code.
            pub const ALL: &[Code] = &[$(Code::$variant),*];

            /// The stable name, such as `attr-type`.
            pub fn name(self) -> &'static str {
                match self { $(Code::$variant => $name,)* }
            }

            /// One sentence on what such faults have in common.
            pub fn summary(self) -> &'static str {
                match self { $(Code::$variant => $summary,)* }
            }
        }
    };
}

codes! {
    AttributePosition "attr-position" "An attribute stands where its kind is not allowed.",
    AttributeType "attr-type" "An attribute does not suit the type that it sits on.",
    AttributeValue "attr-value" "An attribute's payload is out of range or malformed.",
    AttributeString "attr-string" "A string attribute that LLVM knows has a value that it does not.",
    AttributeConflict "attr-conflict" "Two attributes exclude each other.",
    AttributeRequires "attr-requires" "An attribute needs something else that is missing.",
    AttributeRepeated "attr-repeated" "An attribute that only one parameter may have is on several.",
    AttributeSpeculatable "attr-speculatable" "A call is `speculatable`, but its callee is not declared so.",

    GlobalLinkage "global-linkage" "A global's linkage does not suit its kind, type or initialiser.",
    GlobalVisibility "global-visibility" "DLL storage, visibility and `dso_local` disagree.",
    GlobalType "global-type" "A global variable cannot have this type.",
    GlobalComdat "global-comdat" "A global cannot be in a comdat, or lend its name to one.",
    GlobalReserved "global-reserved" "`llvm.used`, `llvm.global_ctors` or one of their kin is malformed or used.",
    GlobalMetadata "global-metadata" "An attachment of a global is malformed or misplaced.",
    Alias "alias" "An alias does not lead to a definition that it may name.",
    IFunc "ifunc" "An ifunc's resolver is unsuitable.",
    Constant "constant" "A constant expression is malformed.",
    FunctionType "function-type" "A function or call has a parameter or result of a type that it cannot have.",
    FunctionConvention "function-convention" "A function breaks a limit of its calling convention.",
    FunctionBody "function-body" "A function has a body that it may not have, or lacks one that it needs.",
    ModuleFlag "module-flag" "A module flag is malformed, repeated or unmet.",
    NamedMetadata "named-metadata" "Named metadata that LLVM knows is malformed.",

    Structure "structure" "Blocks, terminators or operands are not arranged as the model requires.",
    EntryBlock "entry-block" "The entry block has a predecessor, or its address is taken.",
    Dominance "dominance" "A value is used where its definition may not have run.",
    Phi "phi" "A `phi` is misplaced, or its entries are not its block's predecessors.",
    OperandType "operand-type" "An operand or result has a type that the instruction does not take.",
    SwitchCase "switch-case" "A `switch` has a case that is repeated or no integer constant.",
    Alloca "alloca" "An `alloca` has an unsuitable type or address space.",
    Atomic "atomic" "An atomic operation has an unsuitable type, size or ordering.",
    NakedArgument "naked-argument" "A `naked` function uses an argument.",
    SwiftError "swifterror" "A `swifterror` value comes from, or goes to, a place that it may not.",
    Personality "personality" "Exception handling appears in a function without a personality.",
    ExceptionPad "exception-pad" "An exception pad is misplaced, malformed or wrongly nested.",
    ExceptionEdge "exception-edge" "An edge enters or leaves an exception pad in a way that is not allowed.",

    CallArguments "call-arguments" "A call's arguments do not match its function type.",
    CallConvention "call-convention" "A call uses a convention that only hardware or an intrinsic can enter.",
    CallMustTail "call-musttail" "A `musttail` call cannot be made as a tail call.",
    CallInAlloca "call-inalloca" "An `inalloca` argument comes from a plain `alloca`.",
    CallPreallocated "call-preallocated" "The parts of a call with `preallocated` arguments do not agree.",
    CallBr "callbr" "A `callbr` has an unsuitable callee or destination.",
    Bundle "bundle" "An operand bundle is repeated, or has the wrong inputs.",
    InlineAsm "inline-asm" "Inline assembly is misused, or its constraints do not match its call.",
    Convergence "convergence" "A convergence token or intrinsic is misused.",
    ConvergenceCycle "convergence-cycle" "A convergence token enters a cycle other than through its heart.",

    IntrinsicSignature "intrinsic-signature" "A called intrinsic is declared with a type or name that it cannot have.",
    IntrinsicCallType "intrinsic-call-type" "A call's function type differs from that of the intrinsic.",
    IntrinsicUse "intrinsic-use" "An intrinsic's address is taken, or it is invoked and cannot be.",
    Immediate "immediate" "An `immarg` argument is not a constant, or is out of range.",
    IntrinsicType "intrinsic-type" "An intrinsic's overloads do not suit it or each other.",
    IntrinsicArgument "intrinsic-argument" "An intrinsic's argument is not the kind of value that it needs.",
    IntrinsicContext "intrinsic-context" "An intrinsic is called from a function or place where it may not be.",
    Statepoint "statepoint" "A garbage-collection statepoint or one of its projections is malformed.",

    MetadataPlace "metadata-place" "An attachment is on an instruction that cannot have it.",
    MetadataShape "metadata-shape" "An attachment does not have the operands that its kind needs.",
    MetadataRange "metadata-range" "A list of ranges is empty, unordered, overlapping or of the wrong type.",
    MetadataProfile "metadata-profile" "Profile data is malformed or does not match its instruction.",
    MetadataScope "metadata-scope" "An alias scope, its domain or an access group is malformed.",
    MetadataTbaa "metadata-tbaa" "A TBAA access tag or type node is malformed.",

    DebugField "debug-field" "A field of a debug-info node is missing, or holds the wrong kind of thing.",
    DebugNode "debug-node" "The fields of a debug-info node do not agree with each other.",
    DebugExpression "debug-expression" "A `DIExpression` is invalid, or does not fit its variable.",
    DebugUnit "debug-unit" "The compile units and `llvm.dbg.cu` do not agree.",
    DebugAttachment "debug-attachment" "A `!dbg` attachment is of the wrong kind, repeated or shared.",
    DebugScope "debug-scope" "A location or variable belongs to another subprogram.",
    DebugMissingLocation "debug-missing-location" "A call that could be inlined has no `!dbg` location.",
    DebugRecord "debug-record" "A debug record has a wrong operand, or contradicts another.",
    DebugAssignment "debug-assignment" "A `DIAssignID` is misplaced, or shared between functions.",

    Limit "limit" "Something is beyond a limit, and so was not checked. LLVM may accept it.",
}

impl Code {
    /// Whether such a fault goes away when debug info is stripped.
    pub fn is_debug_info(self) -> bool {
        self.name().starts_with("debug-")
    }
}

impl std::fmt::Display for Code {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}
