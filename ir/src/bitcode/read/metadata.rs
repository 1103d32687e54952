//! Blocks of metadata.

use bcforge_bitstream::codes::metadata::*;
use bcforge_bitstream::{BitReader, BlockHeader, Reader};
use hashbrown::HashMap;

use super::LazyModule;
use super::old_debug_info::OldDebugInfo;
use super::records::{Fields, each_record, entry, missing, require, unknown};
use crate::bitcode::encoding::LENGTH_CHUNK_BITS;
use crate::error::{Error, Result};
use crate::limits::MAX_INDEX;
use crate::model::uniquing::Merges;
use crate::{
    Md, MdOperand, Name, NamedMetadata, Node, NodeBuilder, NodeId, NodeKind, PlainLocation, TypeId, Value,
};

/// Metadata that holds a function's values, by its ID, with the type that each value should have. The
/// values are stand-ins that carry their number.
pub(super) type LocalMetadata = HashMap<u32, (MdOperand, Vec<TypeId>)>;

#[derive(Default)]
pub(super) struct MetadataState {
    /// The ID of the next record. The table may go further, with null or reserved nodes.
    next: usize,
    /// The IDs that the current block has room for.
    limit: usize,
    pub(super) merges: Merges,
    pub(super) local: LocalMetadata,
    pub(super) old: OldDebugInfo,
    /// What debug-info nodes have where a string belongs. Each must turn out to refer forward to one.
    pub(super) unsettled_names: Vec<Md>,
    /// How many blocks have had named metadata or attachments of globals.
    pub(super) blocks_with_roots: usize,
    /// The name for the next named metadata.
    name: Option<Name>,
    named: HashMap<Name, usize>,
}

impl<'a> LazyModule<'a> {
    pub(super) fn metadata_block(&mut self, reader: &mut Reader<'a>, block: &BlockHeader) -> Result<()> {
        /// No metadata takes fewer bits than this.
        const LEAST_BITS: u64 = 4;
        let first = self.tables.metadata.len();
        let bits = block.end().min(self.bytes.len() as u64 * 8).saturating_sub(block.body);
        self.metadata.next = first;
        self.metadata.limit = (first + (bits / LEAST_BITS) as usize).min(MAX_INDEX as usize);
        let (mut builder, mut has_roots) = (NodeBuilder::new(NodeKind::Tuple), false);
        each_record(
            reader,
            block,
            #[inline(always)]
            |code, fields, blob| {
                has_roots |= code == METADATA_NAMED_NODE || code == METADATA_GLOBAL_DECL_ATTACHMENT;
                self.metadata_record(code, fields, blob, &mut builder)
            },
        )?;
        self.metadata.blocks_with_roots += usize::from(has_roots);
        require(self.tables.metadata.len() == self.metadata.next, "metadata is used but never defined")?;
        self.resolve_old_type_references();
        let mut merges = std::mem::take(&mut self.metadata.merges);
        let are_strings =
            self.metadata.unsettled_names.drain(..).all(|md| merges.apply(md).as_string().is_some());
        require(are_strings, "a name in a debug-info node is not a string")?;
        self.module.ctx.metadata.settle(&mut merges);
        if !merges.is_empty() {
            self.tables.metadata[first..].iter_mut().for_each(|md| *md = merges.apply(*md));
            self.metadata.old.apply(&merges);
            if has_roots {
                self.module.map_metadata_roots(|md| merges.apply(md));
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn metadata_record(
        &mut self,
        code: u32,
        fields: Fields<'_>,
        blob: Option<&[u8]>,
        builder: &mut NodeBuilder,
    ) -> Result<()> {
        match (code, fields.0) {
            (METADATA_NODE | METADATA_DISTINCT_NODE, operands) => {
                builder.refs.clear();
                for &field in operands {
                    builder.refs.push(self.md_or_null(field)?);
                }
                let distinct = code == METADATA_DISTINCT_NODE;
                self.define(Node { kind: NodeKind::Tuple, distinct, refs: &builder.refs, ints: &[] })
                    .map(drop)
            }
            // What the table of layouts gives for most locations, faster.
            (
                METADATA_LOCATION,
                &([flags, line, column, scope, inlined_at, 0]
                | [flags, line, column, scope, inlined_at, 0, 0, 0]),
            ) if line <= u32::MAX.into() && column <= u16::MAX.into() => {
                let refs = [self.md(scope)?, self.md_or_null(inlined_at)?];
                self.define(PlainLocation::new(refs, line, column).node(flags & 1 != 0)).map(drop)
            }
            _ => self.other_metadata_record(code, fields, blob, builder),
        }
    }

    #[inline(never)]
    fn other_metadata_record(
        &mut self,
        code: u32,
        mut fields: Fields<'_>,
        blob: Option<&[u8]>,
        builder: &mut NodeBuilder,
    ) -> Result<()> {
        match code {
            METADATA_STRINGS => self.strings(fields, blob.unwrap_or_default()),
            METADATA_STRING_OLD => {
                let md = self.module.ctx.md_string(&fields.bytes());
                self.define_md(md)
            }
            METADATA_VALUE => self.value_record(fields),
            METADATA_OLD_FN_NODE if fields.len() == 2 => self.value_record(fields),
            METADATA_OLD_NODE | METADATA_OLD_FN_NODE => self.old_node(code, fields, builder),
            METADATA_ARG_LIST => self.argument_list(fields),
            METADATA_NAME => {
                self.metadata.name = Some(self.module.ctx.names.intern(&fields.bytes()));
                Ok(())
            }
            METADATA_NAMED_NODE => self.named_metadata(fields),
            METADATA_KIND => {
                let number = fields.next()?;
                require(!fields.is_empty(), "a kind of attachment has no name")?;
                let kind = self.module.ctx.md_kind(&fields.bytes());
                self.tables.add_md_kind(number, kind)
            }
            METADATA_GLOBAL_DECL_ATTACHMENT => {
                let global = self.global_by_number(fields.next()?)?;
                while let Some(kind) = fields.optional() {
                    let (kind, node) = (self.tables.md_kind(kind)?, self.node_by_id(fields.next()?)?);
                    self.module.globals[global].attach(kind, node);
                }
                Ok(())
            }
            METADATA_INDEX_OFFSET | METADATA_INDEX => Ok(()),
            _ => {
                let kind =
                    NodeKind::from_code(code.into()).ok_or_else(|| unknown("the kind of metadata", code))?;
                kind.specialise(
                    #[cfg_attr(not(debug_assertions), inline(always))]
                    |special| self.debug_node(special, fields, builder),
                )
            }
        }
    }

    /// The metadata with this ID. For one that comes later, a node is reserved.
    #[inline(always)]
    pub(super) fn md(&mut self, id: u64) -> Result<Md> {
        match self.tables.metadata.get(id as usize) {
            Some(&md) if !md.is_null() => Ok(md),
            _ => self.later_md(id),
        }
    }

    #[inline(never)]
    fn later_md(&mut self, id: u64) -> Result<Md> {
        require(id >= self.metadata.next as u64, "a node cannot refer to a function's local values")?;
        if id >= self.metadata.limit as u64 {
            return Err(missing("metadata", id));
        }
        let table = &mut self.tables.metadata;
        table.resize(table.len().max(id as usize + 1), Md::NULL);
        table[id as usize] = self.module.ctx.metadata.reserve().into();
        Ok(table[id as usize])
    }

    /// The metadata with one less than this ID, or null for 0.
    #[inline(always)]
    pub(super) fn md_or_null(&mut self, field: u64) -> Result<Md> {
        if field == 0 { Ok(Md::NULL) } else { self.md(field - 1) }
    }

    fn node_by_id(&mut self, id: u64) -> Result<NodeId> {
        self.md(id)?.as_node().ok_or_else(|| Error::new("only a node can be attached or named"))
    }

    /// Gives the next ID to `md`, which is null for local metadata.
    #[inline(always)]
    pub(super) fn define_md(&mut self, md: Md) -> Result<()> {
        match self.tables.metadata.get_mut(self.metadata.next) {
            None => self.tables.metadata.push(md),
            Some(slot) => {
                if let Some(reserved) = std::mem::replace(slot, md).as_node().filter(|&it| md != it.into()) {
                    require(!md.is_null(), "a node cannot refer to a function's local values")?;
                    self.metadata.merges.insert(reserved, md);
                }
            }
        }
        self.metadata.next += 1;
        Ok(())
    }

    /// Gives the next ID to a node.
    pub(super) fn define_node(&mut self, builder: &NodeBuilder) -> Result<NodeId> {
        self.define(builder.node())
    }

    #[inline(always)]
    fn define(&mut self, node: Node<'_>) -> Result<NodeId> {
        let metadata = &mut self.module.ctx.metadata;
        let id = match self.tables.metadata.get(self.metadata.next).and_then(|md| md.as_node()) {
            Some(reserved) => {
                metadata.define(reserved, node);
                reserved
            }
            None => metadata.add_unsettled(node),
        };
        self.define_md(id.into()).map(|()| id)
    }

    fn strings(&mut self, mut fields: Fields<'_>, blob: &[u8]) -> Result<()> {
        let (count, offset) = (fields.next()?, fields.next()?);
        let (lengths, mut text) = blob
            .split_at_checked(offset as usize)
            .ok_or_else(|| Error::new("the strings start after their end"))?;
        require(
            count <= lengths.len() as u64 * 8 / u64::from(LENGTH_CHUNK_BITS),
            "there are more strings than lengths",
        )?;
        self.module.ctx.names.reserve(count as usize, text.len());
        let mut lengths = BitReader::new(lengths);
        for _ in 0..count {
            let length =
                usize::try_from(lengths.vbr(LENGTH_CHUNK_BITS)).ok().filter(|_| lengths.check().is_ok());
            let string = length.and_then(|length| text.split_off(..length));
            let md = self
                .module
                .ctx
                .md_string(string.ok_or_else(|| Error::new("the lengths of the strings are damaged"))?);
            self.define_md(md)?;
        }
        Ok(())
    }

    fn value_record(&mut self, mut fields: Fields<'_>) -> Result<()> {
        let (ty, number) = (self.tables.types.get(fields.next()?)?.id, fields.next()?);
        if ty == TypeId::VOID || ty == TypeId::METADATA {
            let empty = self.module.ctx.metadata.tuple(&[]);
            return self.define_md(empty.into());
        }
        let is_local =
            self.tables.values.get(number as usize).is_none_or(|slot| slot.value.as_arg().is_some());
        if is_local {
            require(number <= MAX_INDEX.into(), "the number of a value is too large")?;
            return self.define_local(MdOperand::Local(Value::forward(number as u32)), vec![ty]);
        }
        // An expression that is no longer a constant cannot become instructions here.
        let is_retired = self.tables.values[number as usize].value.as_index().is_some();
        let constant =
            if is_retired { self.module.ctx.poison(ty).into() } else { self.typed_constant(ty, number)? };
        self.define_md(constant)
    }

    fn typed_constant(&self, ty: TypeId, number: u64) -> Result<Md> {
        let constant = self.tables.constant(number)?;
        require(
            self.module.ctx.constants.ty(constant) == ty,
            "a value in metadata does not have the type given for it",
        )?;
        Ok(constant.into())
    }

    fn define_local(&mut self, operand: MdOperand, types: Vec<TypeId>) -> Result<()> {
        self.metadata.local.insert(self.metadata.next as u32, (operand, types));
        self.define_md(Md::NULL)
    }

    fn argument_list(&mut self, fields: Fields<'_>) -> Result<()> {
        let argument = |&id: &u64| match (
            entry(&self.tables.metadata, id, "metadata")?.as_const(),
            self.metadata.local.get(&(id as u32)),
        ) {
            (Some(constant), _) => Ok((constant.into(), self.module.ctx.constants.ty(constant))),
            (_, Some((MdOperand::Local(value), types))) => Ok((*value, types[0])),
            _ => Err(Error::new("an argument list can hold only values")),
        };
        let (values, types): (Vec<Value>, Vec<TypeId>) =
            fields.0.iter().map(argument).collect::<Result<_>>()?;
        self.define_local(MdOperand::ArgList(values.into()), types)
    }

    /// A tuple from before LLVM 3.6, whose operands have types. One with local values becomes empty.
    fn old_node(&mut self, code: u32, mut fields: Fields<'_>, builder: &mut NodeBuilder) -> Result<()> {
        builder.reset(NodeKind::Tuple);
        while let Some(ty) = fields.optional().filter(|_| code == METADATA_OLD_NODE) {
            let (ty, number) = (self.tables.types.get(ty)?.id, fields.next()?);
            builder.refs.push(match ty {
                TypeId::VOID => Md::NULL,
                TypeId::METADATA => self.md(number)?,
                _ => self.typed_constant(ty, number)?,
            });
        }
        self.define_node(builder).map(drop)
    }

    fn named_metadata(&mut self, fields: Fields<'_>) -> Result<()> {
        let name = self.metadata.name.take().filter(|name| !name.is_empty());
        let name = name.ok_or_else(|| Error::new("named metadata has no name before it"))?;
        let nodes: Vec<NodeId> = fields.0.iter().map(|&id| self.node_by_id(id)).collect::<Result<_>>()?;
        let all = &mut self.module.named_metadata;
        let index = *self.metadata.named.entry(name).or_insert_with(|| {
            all.push(NamedMetadata { name, nodes: Vec::new() });
            all.len() - 1
        });
        all[index].nodes.extend(nodes);
        Ok(())
    }
}
