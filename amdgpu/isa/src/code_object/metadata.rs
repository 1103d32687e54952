//! What a runtime learns about kernels from a code object's metadata note.
//!
//! The keys that a launch depends on are fields. Any other key is kept in `other`.

use std::collections::BTreeMap;

use super::{Error, Node};

type Map = BTreeMap<String, Node>;

/// The metadata of a code object.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Metadata {
    /// `amdhsa.kernels`
    pub kernels: Vec<KernelMetadata>,
    /// The triple and target ID, such as `amdgcn-amd-amdhsa--gfx900:xnack-`.
    pub target: String,
    /// Such as `amdhsa.version`.
    pub other: BTreeMap<String, Node>,
}

/// How to launch one kernel. The fields bear the names of their keys.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KernelMetadata {
    /// The kernel's name in the source.
    pub name: String,
    /// The symbol of the kernel's descriptor.
    pub symbol: String,
    /// The explicit arguments, then the hidden ones.
    pub args: Vec<KernelArg>,
    /// The bytes of all arguments, hidden ones included.
    pub kernarg_segment_size: u32,
    /// The alignment that the arguments need.
    pub kernarg_segment_align: u32,
    /// The bytes of LDS for each work-group, dynamic LDS aside.
    pub group_segment_fixed_size: u32,
    /// The bytes of scratch for each work-item, a dynamic stack aside.
    pub private_segment_fixed_size: u32,
    /// The most work-items in a work-group.
    pub max_flat_workgroup_size: u32,
    /// 32 or 64.
    pub wavefront_size: u32,
    /// The SGPRs of a wave, with those behind `vcc` and its kin.
    pub sgpr_count: u32,
    /// The VGPRs of a work-item.
    pub vgpr_count: u32,
    /// Such as `.uses_dynamic_stack`.
    pub other: BTreeMap<String, Node>,
}

/// One argument of a kernel.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KernelArg {
    /// Where it lies in the argument segment.
    pub offset: u32,
    /// Its size in bytes.
    pub size: u32,
    /// `by_value`, `global_buffer`, `dynamic_shared_pointer`, `hidden_block_count_x` and so on.
    pub value_kind: String,
    /// The alignment of the memory behind a `dynamic_shared_pointer`.
    pub pointee_align: Option<u32>,
    /// Such as `.name` and `.address_space`.
    pub other: BTreeMap<String, Node>,
}

impl Metadata {
    /// The document that the note holds.
    pub fn to_node(&self) -> Node {
        let kernels = Node::Array(self.kernels.iter().map(KernelMetadata::to_node).collect());
        map_of(&self.other, [("amdhsa.kernels", kernels), ("amdhsa.target", self.target.as_str().into())])
    }

    /// Reads that document. Fails if a required key is missing or has the wrong type.
    pub fn from_node(node: Node) -> Result<Self, Error> {
        let mut map = into_map(node)?;
        Ok(Self {
            kernels: take_list(&mut map, "amdhsa.kernels", KernelMetadata::from_node)?,
            target: take_string(&mut map, "amdhsa.target")?,
            other: map,
        })
    }
}

impl KernelMetadata {
    fn to_node(&self) -> Node {
        let entries = [
            (".name", self.name.as_str().into()),
            (".symbol", self.symbol.as_str().into()),
            (".args", Node::Array(self.args.iter().map(KernelArg::to_node).collect())),
            (".kernarg_segment_size", self.kernarg_segment_size.into()),
            (".kernarg_segment_align", self.kernarg_segment_align.into()),
            (".group_segment_fixed_size", self.group_segment_fixed_size.into()),
            (".private_segment_fixed_size", self.private_segment_fixed_size.into()),
            (".max_flat_workgroup_size", self.max_flat_workgroup_size.into()),
            (".wavefront_size", self.wavefront_size.into()),
            (".sgpr_count", self.sgpr_count.into()),
            (".vgpr_count", self.vgpr_count.into()),
        ];
        map_of(&self.other, entries)
    }

    fn from_node(node: Node) -> Result<Self, Error> {
        let mut map = into_map(node)?;
        Ok(Self {
            name: take_string(&mut map, ".name")?,
            symbol: take_string(&mut map, ".symbol")?,
            args: take_list(&mut map, ".args", KernelArg::from_node)?,
            kernarg_segment_size: take_int(&mut map, ".kernarg_segment_size")?,
            kernarg_segment_align: take_int(&mut map, ".kernarg_segment_align")?,
            group_segment_fixed_size: take_int(&mut map, ".group_segment_fixed_size")?,
            private_segment_fixed_size: take_int(&mut map, ".private_segment_fixed_size")?,
            max_flat_workgroup_size: take_int(&mut map, ".max_flat_workgroup_size")?,
            wavefront_size: take_int(&mut map, ".wavefront_size")?,
            sgpr_count: take_int(&mut map, ".sgpr_count")?,
            vgpr_count: take_int(&mut map, ".vgpr_count")?,
            other: map,
        })
    }
}

impl KernelArg {
    /// Whether the runtime, and not the caller, supplies the argument.
    pub fn is_hidden(&self) -> bool {
        self.value_kind.starts_with("hidden_")
    }

    fn to_node(&self) -> Node {
        let entries = [
            (".offset", self.offset.into()),
            (".size", self.size.into()),
            (".value_kind", self.value_kind.as_str().into()),
        ];
        let align = self.pointee_align.map(|align| (".pointee_align", align.into()));
        map_of(&self.other, entries.into_iter().chain(align))
    }

    fn from_node(node: Node) -> Result<Self, Error> {
        let mut map = into_map(node)?;
        let has_align = map.contains_key(".pointee_align");
        Ok(Self {
            offset: take_int(&mut map, ".offset")?,
            size: take_int(&mut map, ".size")?,
            value_kind: take_string(&mut map, ".value_kind")?,
            pointee_align: has_align.then(|| take_int(&mut map, ".pointee_align")).transpose()?,
            other: map,
        })
    }
}

fn map_of(other: &Map, entries: impl IntoIterator<Item = (&'static str, Node)>) -> Node {
    let mut map = other.clone();
    map.extend(entries.into_iter().map(|(key, value)| (key.to_owned(), value)));
    Node::Map(map)
}

fn into_map(node: Node) -> Result<Map, Error> {
    match node {
        Node::Map(map) => Ok(map),
        _ => Err(Error::new("the metadata has something else where a map belongs")),
    }
}

fn take_int(map: &mut Map, key: &str) -> Result<u32, Error> {
    let value = match map.remove(key) {
        Some(Node::Int(value)) => u32::try_from(value).ok(),
        _ => None,
    };
    value.ok_or_else(|| Error::new(format!("the metadata lacks a 32-bit number for {key}")))
}

fn take_string(map: &mut Map, key: &str) -> Result<String, Error> {
    match map.remove(key) {
        Some(Node::String(value)) => Ok(value),
        _ => Err(Error::new(format!("the metadata lacks a string for {key}"))),
    }
}

/// A missing list is an empty one.
fn take_list<T>(map: &mut Map, key: &str, read: fn(Node) -> Result<T, Error>) -> Result<Vec<T>, Error> {
    match map.remove(key) {
        None => Ok(Vec::new()),
        Some(Node::Array(items)) => items.into_iter().map(read).collect(),
        Some(_) => Err(Error::new(format!("the metadata's {key} is not a list"))),
    }
}
