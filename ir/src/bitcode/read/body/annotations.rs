//! The records that say more about instructions: locations, debug records, attachments, names and
//! use-list orders.

use bcforge_bitstream::codes::function::*;
use bcforge_bitstream::codes::uselist::USELIST_CODE_BB;
use bcforge_bitstream::codes::value_symtab::{VST_CODE_BBENTRY, VST_CODE_ENTRY};

use super::super::records::{Fields, check_name, entry, missing, require, too_short, unknown};
use super::{Decoded, Decoder};
use crate::bitcode::encoding::NO_METADATA;
use crate::error::{Error, Result};
use crate::{
    Assignment, Attachment, DebugRecord, InstId, Md, MdKind, MdOperand, Metadata, Node, NodeId,
    PlainLocation, RecordKind, TypeId, UseListOrder, Value,
};

/// The `DILocation`s of a body, which are not interned yet.
#[derive(Clone, Default)]
pub(super) struct Locations {
    plain: Vec<PlainLocation>,
    /// For the few that have further numbers, their index and those: the implicit flag, the atom group and its rank.
    further: Vec<(usize, [u64; 3])>,
}

impl Locations {
    pub(super) fn clear(&mut self) {
        self.plain.clear();
        self.further.clear();
    }

    fn intern(&self, metadata: &mut Metadata) -> Vec<NodeId> {
        let mut nodes = Vec::with_capacity(self.plain.len());
        let ends = self.further.iter().map(|&(index, numbers)| (index, Some(numbers)));
        for (end, numbers) in ends.chain([(self.plain.len(), None)]) {
            for location in &self.plain[nodes.len()..end] {
                nodes.push(metadata.add_inline(location.node(false)));
            }
            if let Some([implicit, group, rank]) = numbers {
                let node = self.plain[end].node(false);
                nodes.push(metadata.add(Node { ints: &[node.ints[0], implicit, group, rank], ..node }));
            }
        }
        nodes
    }
}

#[inline(never)]
pub(super) fn intern_locations(metadata: &mut Metadata, decoded: &mut Decoded) {
    let nodes = decoded.locations.intern(metadata);
    for location in &mut decoded.body.locations {
        *location = location.map(|index| nodes[index.0 as usize]).into();
    }
    for &(inst, node) in &decoded.attached_locations {
        decoded.body.set_location(inst, Some(node));
    }
}

impl Decoder<'_> {
    /// The instruction that a location or a debug record is about. They are written after it.
    #[inline]
    fn last_instruction(&self) -> Result<InstId> {
        self.listed.last().copied().ok_or_else(|| Error::new("this record must follow an instruction"))
    }

    #[inline(always)]
    fn node(&self, id: u64) -> Result<NodeId> {
        self.md(id)?.as_node().ok_or_else(|| Error::new(format!("metadata {id} should be a node")))
    }

    #[inline(always)]
    pub(super) fn location_record(&mut self, code: u32, mut fields: Fields<'_>) -> Result<()> {
        let inst = self.last_instruction()?;
        if code == FUNC_CODE_DEBUG_LOC {
            let (line, column) = (fields.next()? as u32, u16::try_from(fields.next()?).unwrap_or(0));
            let mut refs = [Md::NULL; 2];
            for md in &mut refs {
                if let Some(id) = fields.next()?.checked_sub(1) {
                    *md = self.node(id)?.into();
                }
            }
            require(!refs[0].is_null(), "a location has no scope")?;
            if !matches!(fields.0, [] | [0] | [0, 0, 0]) {
                let further = [(fields.or_zero() != 0).into(), fields.or_zero(), fields.or_zero() & 0xFF];
                self.locations.further.push((self.locations.plain.len(), further));
            }
            self.locations.plain.push(PlainLocation::new(refs, line.into(), column.into()));
        }
        if let Some(index) = self.locations.plain.len().checked_sub(1) {
            self.out.body.set_location(inst, Some(NodeId(index as u32)));
        }
        Ok(())
    }

    /// A node of a debug record. One that is missing is for the verifier to report.
    fn record_node(&self, fields: &mut Fields<'_>) -> Result<Md> {
        match fields.next()? {
            NO_METADATA => Ok(Md::NULL),
            id => self.node(id).map(Md::from),
        }
    }

    pub(super) fn debug_record(&mut self, code: u32, mut fields: Fields<'_>) -> Result<()> {
        let inst = self.last_instruction()?;
        let kind = RecordKind::from_code(code.into()).unwrap_or(RecordKind::Value);
        let (location, variable) = (self.record_node(&mut fields)?, self.record_node(&mut fields)?);
        let mut record = DebugRecord::new(kind, MdOperand::Md(Md::NULL), variable, Md::NULL, location);
        if kind != RecordKind::Label {
            record.expression = self.record_node(&mut fields)?;
            record.value = if code == FUNC_CODE_DEBUG_RECORD_VALUE_SIMPLE {
                let value = self.typed_value(&mut fields)?.value;
                require(
                    value.as_index().is_none(),
                    "a debug record uses an expression that is no longer a constant",
                )?;
                value.into()
            } else {
                self.md_operand(fields.next()?)?
            };
        }
        if kind == RecordKind::Assign {
            let (id, expression) = (self.record_node(&mut fields)?, self.record_node(&mut fields)?);
            record.assign =
                Some(Box::new(Assignment { id, expression, address: self.md_operand(fields.next()?)? }));
        }
        self.out.body.push_record(inst, record);
        Ok(())
    }

    /// The attachments of an instruction or, without one before them, of the function.
    #[inline(always)]
    pub(super) fn attachment_record(&mut self, mut fields: Fields<'_>) -> Result<()> {
        let inst = (fields.len() % 2 == 1)
            .then(|| entry(&self.listed, fields.next()?, "instruction"))
            .transpose()?;
        while let Some(kind) = fields.optional() {
            let (kind, id) = (self.tables.md_kind(kind)?, fields.next()?);
            match inst {
                // Attachments could once be local values.
                Some(_) if self.md(id)?.is_null() => {}
                Some(inst) => match (kind, self.node(id)?) {
                    (MdKind::DBG, node) => self.out.attached_locations.push((inst, node)),
                    (_, node) => self.out.body.add_attachment(inst, Attachment { kind, node }),
                },
                None => self.out.attachments.push(Attachment { kind, node: self.node(id)? }),
            }
        }
        Ok(())
    }

    pub(super) fn name_record(&mut self, code: u32, mut fields: Fields<'_>) -> Result<()> {
        let number = fields.next()?;
        let value = match code {
            VST_CODE_BBENTRY => self.block(number)?.into(),
            VST_CODE_ENTRY => self.defined(number as u32).ok_or_else(|| missing("value", number))?.value,
            _ => return Err(unknown("the record", code)),
        };
        let name: smallvec::SmallVec<[u8; 64]> = fields.0.iter().map(|&field| field as u8).collect();
        check_name(&name)?;
        self.give_name(value, &name);
        Ok(())
    }

    /// Names a local value. A name that is taken gets a number after it.
    pub(super) fn give_name(&mut self, value: Value, name: &[u8]) {
        let body = &mut self.out.body;
        if name.is_empty() || value.as_inst().is_some_and(|inst| body[inst].ty == TypeId::VOID) {
            return;
        }
        let names = self.names.get_or_insert_default();
        let mut unique = std::borrow::Cow::Borrowed(name);
        while names.find(names.hash(&*unique), |other| body.name(other) == &*unique).is_some() {
            self.last_suffix += 1;
            unique = [name, self.last_suffix.to_string().as_bytes()].concat().into();
        }
        body.set_name(value, &unique);
        names.insert(names.hash(&*unique), value);
    }

    /// As in LLVM, an order that does not fit is passed over.
    pub(super) fn use_list_record(&mut self, code: u32, fields: Fields<'_>) -> Result<()> {
        let (&number, indices) = fields.0.split_last().ok_or_else(too_short)?;
        let value = match code {
            USELIST_CODE_BB => Some(self.block(number)?.into()),
            _ => self
                .defined(number as u32)
                .map(|slot| slot.value)
                .filter(|it| it.as_inst().is_some() || it.as_arg().is_some()),
        };
        if let Some(value) = value {
            let indices: Box<[u32]> = indices.iter().map(|&index| index as u32).collect();
            if UseListOrder::is_permutation(&indices) {
                self.out.body.use_list_orders.push(UseListOrder { value, indices });
            }
        }
        Ok(())
    }
}
