//! The summary that link-time optimisation keeps beside a module, or for a whole program.
//!
//! It is carried from file to file, and never computed. Values are known by their GUID.

use std::collections::BTreeMap;

use crate::{GlobalId, Module};

pub(crate) type Guid = u64;

/// The GUID of a name that is visible across modules.
pub(crate) fn guid_of_name(name: &[u8]) -> Guid {
    u128::from_le_bytes(md5::compute(name).0) as u64
}

/// The GUID of a global. That of a local one includes the name of its source file.
pub(crate) fn guid_of(module: &Module, id: GlobalId) -> Guid {
    let name = module.name_of(id);
    let name = name.strip_prefix(b"\x01").unwrap_or(name);
    match module.source_filename.as_slice() {
        _ if !module.globals[id].linkage.is_local() => guid_of_name(name),
        [] => guid_of_name(&[b"<unknown>;", name].concat()),
        file => guid_of_name(&[file, b";", name].concat()),
    }
}

/// A summary for link-time optimisation. It describes the module as it was read: whoever changes the
/// module's functions or variables should drop it.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    pub(crate) modules: Vec<ModuleEntry>,
    pub(crate) values: BTreeMap<Guid, ValueEntry>,
    pub(crate) type_ids: BTreeMap<(Guid, Vec<u8>), TypeResolution>,
    /// For each type, the offset at which each virtual table is compatible with it.
    pub(crate) compatible_tables: BTreeMap<Vec<u8>, Vec<(u64, Guid)>>,
    /// The names of the functions with control-flow-integrity jump tables: the defined, then the declared.
    pub(crate) cfi_functions: [Vec<Vec<u8>>; 2],
    pub(crate) flags: u64,
    pub(crate) block_count: u64,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct ModuleEntry {
    pub(crate) path: Vec<u8>,
    pub(crate) hash: [u32; 5],
}

#[derive(Clone, Debug, Default)]
pub(crate) struct ValueEntry {
    /// Empty if only the GUID is known.
    pub(crate) name: Vec<u8>,
    pub(crate) definitions: Vec<Definition>,
}

/// What one module's definition of a value is like.
#[derive(Clone, Debug)]
pub(crate) struct Definition {
    /// An index into [`Summary::modules`].
    pub(crate) module: usize,
    /// See [`VALUE_FLAGS`].
    pub(crate) flags: u64,
    /// The plain references, then those that only read, then those that only write.
    pub(crate) refs: Vec<(Guid, RefAccess)>,
    pub(crate) original_name: Option<Guid>,
    pub(crate) kind: DefinitionKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum RefAccess {
    Any,
    ReadOnly,
    WriteOnly,
}

#[derive(Clone, Debug)]
pub(crate) enum DefinitionKind {
    Function(Box<FunctionFacts>),
    /// See [`VARIABLE_FLAGS`]; and for a virtual table, the offset of each function.
    Variable(u64, Vec<(Guid, u64)>),
    Alias(Option<Guid>),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct FunctionFacts {
    pub(crate) instructions: u64,
    /// See [`FUNCTION_FLAGS`].
    pub(crate) flags: u64,
    pub(crate) calls: Vec<Edge>,
    pub(crate) type_tests: Vec<Guid>,
    /// In the order of [`VIRTUAL_CALL_LISTS`].
    pub(crate) virtual_calls: [Vec<VirtualCall>; 4],
    pub(crate) params: Vec<ParamAccess>,
    pub(crate) call_sites: Vec<CallSite>,
    pub(crate) allocations: Vec<Allocation>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Edge {
    pub(crate) callee: Guid,
    /// An index into [`HOTNESS`].
    pub(crate) hotness: u64,
    pub(crate) frequency: u64,
    pub(crate) is_tail: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct VirtualCall {
    pub(crate) ty: Guid,
    pub(crate) offset: u64,
    pub(crate) args: Vec<u64>,
}

/// The bytes that a function touches through a parameter, or passes on to parameters of callees.
/// Ranges are half-open.
#[derive(Clone, Debug)]
pub(crate) struct ParamAccess {
    pub(crate) param: u64,
    pub(crate) range: [i64; 2],
    pub(crate) calls: Vec<(Guid, u64, [i64; 2])>,
}

#[derive(Clone, Debug)]
pub(crate) struct CallSite {
    pub(crate) callee: Option<Guid>,
    pub(crate) clones: Vec<u64>,
    pub(crate) stack: Vec<u64>,
}

#[derive(Clone, Debug)]
pub(crate) struct Allocation {
    /// Indices into [`ALLOCATION_TYPES`].
    pub(crate) versions: Vec<u64>,
    /// An allocation type for each stack that reaches the allocation.
    pub(crate) contexts: Vec<(u64, Vec<u64>)>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct TypeResolution {
    /// In the order of [`TYPE_TEST_FIELDS`].
    pub(crate) test: [u64; 6],
    pub(crate) by_offset: BTreeMap<u64, Devirtualisation>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Devirtualisation {
    /// An index into [`DEVIRTUALISATION_KINDS`].
    pub(crate) kind: u64,
    pub(crate) implementation: Vec<u8>,
    /// For constant arguments, a result in the order of [`BY_ARGUMENT_FIELDS`].
    pub(crate) by_arguments: BTreeMap<Vec<u64>, [u64; 4]>,
}

/// Some bits of a word of flags: their name, their shift, their mask, and the names of their values if
/// they have any.
pub(crate) type BitField = (&'static str, u32, u64, &'static [&'static str]);

const LINKAGES: &[&str] = &[
    "external",
    "available_externally",
    "linkonce",
    "linkonce_odr",
    "weak",
    "weak_odr",
    "appending",
    "internal",
    "private",
    "extern_weak",
    "common",
];

pub(crate) const VALUE_FLAGS: &[BitField] = &[
    ("linkage", 0, 15, LINKAGES),
    ("visibility", 8, 3, &["default", "hidden", "protected"]),
    ("notEligibleToImport", 4, 1, &[]),
    ("live", 5, 1, &[]),
    ("dsoLocal", 6, 1, &[]),
    ("canAutoHide", 7, 1, &[]),
    ("importType", 10, 1, &["definition", "declaration"]),
];

pub(crate) const FUNCTION_FLAGS: &[BitField] = &[
    ("readNone", 0, 1, &[]),
    ("readOnly", 1, 1, &[]),
    ("noRecurse", 2, 1, &[]),
    ("returnDoesNotAlias", 3, 1, &[]),
    ("noInline", 4, 1, &[]),
    ("alwaysInline", 5, 1, &[]),
    ("noUnwind", 6, 1, &[]),
    ("mayThrow", 7, 1, &[]),
    ("hasUnknownCall", 8, 1, &[]),
    ("mustBeUnreachable", 9, 1, &[]),
];

/// The last is printed only for a virtual table.
pub(crate) const VARIABLE_FLAGS: &[BitField] = &[
    ("readonly", 0, 1, &[]),
    ("writeonly", 1, 1, &[]),
    ("constant", 2, 1, &[]),
    ("vcall_visibility", 3, 3, &[]),
];

pub(crate) const HOTNESS: &[&str] = &["unknown", "cold", "none", "hot", "critical"];
pub(crate) const ALLOCATION_TYPES: &[&str] = &["none", "notcold", "cold", "", "hot"];
pub(crate) const TYPE_TEST_KINDS: &[&str] = &["unsat", "byteArray", "inline", "single", "allOnes", "unknown"];
pub(crate) const DEVIRTUALISATION_KINDS: &[&str] = &["indir", "singleImpl", "branchFunnel"];
pub(crate) const BY_ARGUMENT_KINDS: &[&str] = &["indir", "uniformRetVal", "uniqueRetVal", "virtualConstProp"];
pub(crate) const TYPE_TEST_FIELDS: [&str; 6] =
    ["kind", "sizeM1BitWidth", "alignLog2", "sizeM1", "bitMask", "inlineBits"];
pub(crate) const BY_ARGUMENT_FIELDS: [&str; 4] = ["kind", "info", "byte", "bit"];

/// The calls of the last two lists have constant arguments.
pub(crate) const VIRTUAL_CALL_LISTS: [&str; 4] = [
    "typeTestAssumeVCalls",
    "typeCheckedLoadVCalls",
    "typeTestAssumeConstVCalls",
    "typeCheckedLoadConstVCalls",
];

impl Definition {
    pub(crate) fn new(module: usize, flags: u64, kind: DefinitionKind) -> Definition {
        Definition { module, flags, refs: Vec::new(), original_name: None, kind }
    }
}
