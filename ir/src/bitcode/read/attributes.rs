//! Attribute groups and lists.

use bcforge_bitstream::codes::{attribute_kind as kind_code, paramattr};

use super::LazyModule;
use super::records::{Fields, missing, require, too_short, unknown};
use super::tables::{FileType, FileTypes};
use crate::bitcode::encoding::{FUNCTION_INDEX, MEMORY_VERSION_SHIFT, decode_signed, shape};
use crate::error::{Error, Result};
use crate::limits::MAX_INTEGER_BITS;
use crate::model::attributes::payload::UWTABLE_ASYNC;
use crate::{
    Align, AttrKind, AttrList, AttrListId, AttrShape, Attribute, ConstId, Context, MemoryEffects,
    MemoryLocation, Name, UnknownPayload, upgrade,
};

/// The attributes that were bits of one word before LLVM 3.3, from the lowest bit. Alignments lie between.
const OLD_BITS: [(u32, &[&str]); 3] = [
    (
        0,
        &[
            "zeroext",
            "signext",
            "noreturn",
            "inreg",
            "sret",
            "nounwind",
            "noalias",
            "byval",
            "nest",
            "readnone",
            "readonly",
            "noinline",
            "alwaysinline",
            "optsize",
            "ssp",
            "sspreq",
        ],
    ),
    (32, &["nocapture", "noredzone", "noimplicitfloat", "naked", "inlinehint"]),
    (
        40,
        &[
            "returns_twice",
            "uwtable",
            "nonlazybind",
            "sanitize_address",
            "minsize",
            "noduplicate",
            "sspstrong",
            "sanitize_thread",
            "sanitize_memory",
            "nobuiltin",
            "returned",
            "cold",
        ],
    ),
];
const OLD_ALIGNMENT_SHIFT: u32 = 16;
const OLD_STACK_ALIGNMENT_SHIFT: u32 = 37;

/// The attributes of one position as they are read.
struct Group {
    index: u64,
    items: Vec<Attribute>,
    /// What the retired attributes of a function say.
    memory: MemoryEffects,
}

impl Group {
    fn new(index: u64) -> Group {
        Group { index, items: Vec::new(), memory: MemoryEffects::ANY }
    }

    /// Adds an attribute without payload. One that now needs a type stays a flag until the type is known.
    fn add_flag(&mut self, keyword: &str) -> Result<()> {
        let retired =
            MemoryEffects::from_retired(keyword.as_bytes()).filter(|_| self.index == FUNCTION_INDEX);
        match (retired, AttrKind::from_keyword(keyword.as_bytes())) {
            (Some(effects), _) => self.memory = self.memory.intersect(effects),
            _ if keyword == "nocapture" => self.items.push(Attribute::Int(AttrKind::Captures, 0)),
            (_, Some(AttrKind::UWTable)) => self.items.push(Attribute::Int(AttrKind::UWTable, UWTABLE_ASYNC)),
            (_, Some(kind)) if kind.shape() == AttrShape::Flag || POINTEE_KINDS.contains(&kind) => {
                self.items.push(Attribute::Flag(kind));
            }
            _ => {
                return Err(Error::new(format!(
                    "the attribute `{keyword}` lacks its payload, or is misplaced"
                )));
            }
        }
        Ok(())
    }
}

/// The attributes whose type was once that of the pointee.
const POINTEE_KINDS: [AttrKind; 3] = [AttrKind::ByVal, AttrKind::StructRet, AttrKind::InAlloca];

fn keyword_of(code: u64) -> Option<&'static str> {
    AttrKind::from_code(code).map(AttrKind::keyword).or(match u32::try_from(code) {
        Ok(kind_code::ATTR_KIND_NO_CAPTURE) => Some("nocapture"),
        Ok(kind_code::ATTR_KIND_ARGMEMONLY) => Some("argmemonly"),
        Ok(kind_code::ATTR_KIND_INACCESSIBLEMEM_ONLY) => Some("inaccessiblememonly"),
        Ok(kind_code::ATTR_KIND_INACCESSIBLEMEM_OR_ARGMEMONLY) => Some("inaccessiblemem_or_argmemonly"),
        _ => None,
    })
}

impl LazyModule<'_> {
    pub(super) fn attribute_group(&mut self, code: u32, mut fields: Fields<'_>) -> Result<()> {
        if code != paramattr::PARAMATTR_GRP_CODE_ENTRY {
            return Err(unknown("the record", code));
        }
        let (number, mut group) = (fields.next()?, Group::new(fields.next()? & FUNCTION_INDEX));
        while let Some(shape) = fields.optional() {
            if let shape::KEY | shape::KEY_VALUE = shape {
                let key = self.terminated_string(&mut fields)?;
                let value =
                    if shape == shape::KEY { Name::EMPTY } else { self.terminated_string(&mut fields)? };
                group.items.push(Attribute::String(key, value));
            } else {
                let code = fields.next()?;
                let payload = self.payload(shape, &mut fields)?;
                self.add_attribute(&mut group, code, payload)?;
            }
        }
        let entry = (group.index, self.group_set(group));
        self.groups.insert(number, entry);
        Ok(())
    }

    fn group_set(&mut self, mut group: Group) -> crate::AttrSetId {
        if group.memory != MemoryEffects::ANY {
            group.items.push(Attribute::Int(AttrKind::Memory, group.memory.0));
        }
        let ctx = &mut self.module.ctx;
        upgrade::string_attributes(&mut ctx.names, &mut group.items);
        ctx.attributes.set(&ctx.names, group.items)
    }

    fn terminated_string(&mut self, fields: &mut Fields<'_>) -> Result<Name> {
        let length = fields.0.iter().position(|&field| field == 0).ok_or_else(too_short)?;
        let text = fields.take(length as u64 + 1)?.bytes();
        Ok(self.module.ctx.names.intern(&text[..length]))
    }

    fn payload(&mut self, shape: u64, fields: &mut Fields<'_>) -> Result<UnknownPayload> {
        Ok(match shape {
            shape::FLAG | shape::TYPE_OMITTED => UnknownPayload::Flag,
            shape::INT => UnknownPayload::Int(fields.next()?),
            shape::TYPE => UnknownPayload::Type(self.tables.types.get(fields.next()?)?.id),
            shape::RANGE => {
                let [lower, upper] = self.range(fields)?;
                UnknownPayload::Range(lower, upper)
            }
            shape::RANGE_LIST => {
                let count = fields.next()?;
                require(fields.next()? == 64, "a list of ranges must be of 64-bit offsets")?;
                let bounds = fields.take(count.saturating_mul(2))?.0;
                UnknownPayload::RangeList(
                    bounds.chunks(2).map(|pair| (decode_signed(pair[0]), decode_signed(pair[1]))).collect(),
                )
            }
            _ => return Err(unknown("the shape of attribute", shape)),
        })
    }

    /// A width, then two integers of it.
    pub(super) fn range(&mut self, fields: &mut Fields<'_>) -> Result<[ConstId; 2]> {
        let bits = fields.next()?;
        let counts = if bits > 64 { fields.next()? } else { 1 << 32 | 1 };
        Ok([
            self.wide_int(bits, fields.take(counts & 0xFFFF_FFFF)?)?,
            self.wide_int(bits, fields.take(counts >> 32)?)?,
        ])
    }

    /// An integer of so many bits, from its words.
    pub(super) fn wide_int(&mut self, bits: u64, words: Fields<'_>) -> Result<ConstId> {
        require((1..=MAX_INTEGER_BITS.into()).contains(&bits), "an integer has from 1 to 2^23 bits")?;
        let ctx = &mut self.module.ctx;
        let ty = ctx.types.int(bits as u32);
        let words: smallvec::SmallVec<[u64; 2]> =
            words.0.iter().map(|&word| decode_signed(word) as u64).collect();
        Ok(ctx.int_from_words(ty, &words))
    }

    fn add_attribute(&mut self, group: &mut Group, code: u64, payload: UnknownPayload) -> Result<()> {
        let Some(keyword) = keyword_of(code) else {
            require(code != 0, "there is no attribute kind 0")?;
            group.items.push(Attribute::Unknown(code, payload));
            return Ok(());
        };
        let kind = AttrKind::from_code(code);
        group.items.push(match (kind.map(|kind| (kind, kind.shape())), payload) {
            (_, UnknownPayload::Flag) => return group.add_flag(keyword),
            (Some((kind, AttrShape::Int)), UnknownPayload::Int(value)) => match int_payload(kind, value)? {
                Some(value) => Attribute::Int(kind, value),
                None => return Ok(()),
            },
            (Some((kind, AttrShape::Type)), UnknownPayload::Type(ty)) => Attribute::Type(kind, ty),
            (Some((kind, AttrShape::RangeList)), UnknownPayload::RangeList(ranges)) => {
                Attribute::RangeList(kind, ranges)
            }
            (Some((kind, AttrShape::Range)), UnknownPayload::Range(lower, upper)) => {
                let is_empty_set = self.module.ctx.constants.is_zero(lower);
                require(
                    lower != upper || is_empty_set,
                    "the bounds of a range can be equal only if both are 0",
                )?;
                Attribute::Range(kind, lower, upper)
            }
            // A later LLVM has given a payload to a kind that had none.
            (Some((_, AttrShape::Flag)), payload) => Attribute::Unknown(code, payload),
            _ => return Err(Error::new(format!("the attribute `{keyword}` has the wrong kind of payload"))),
        });
        Ok(())
    }

    pub(super) fn attribute_list(&mut self, code: u32, fields: Fields<'_>) -> Result<()> {
        let groups: Result<Vec<_>> = match code {
            paramattr::PARAMATTR_CODE_ENTRY => {
                let group = |number: &u64| {
                    self.groups.get(number).copied().ok_or_else(|| missing("attribute group", *number))
                };
                fields.0.iter().map(group).collect()
            }
            paramattr::PARAMATTR_CODE_ENTRY_OLD => {
                fields.0.chunks(2).map(|pair| self.old_group(Fields(pair))).collect()
            }
            _ => Err(unknown("the record", code)),
        };
        let mut list = AttrList::default();
        for (index, added) in groups? {
            let set = match index {
                FUNCTION_INDEX => &mut list.function,
                0 => &mut list.result,
                _ => {
                    self.budget.spend(index.saturating_sub(list.params.len() as u64)).map_err(Error::new)?;
                    list.param_mut(index as usize - 1)
                }
            };
            let ctx = &mut self.module.ctx;
            *set = ctx.attributes.union(&ctx.names, *set, added);
        }
        let list = self.module.ctx.attributes.list(list);
        self.tables.has_untyped_attributes |= lacks_types(&self.module.ctx, list);
        self.tables.attribute_lists.push(list);
        Ok(())
    }

    fn old_group(&mut self, mut pair: Fields<'_>) -> Result<(u64, crate::AttrSetId)> {
        let (mut group, bits) = (Group::new(pair.next()? & FUNCTION_INDEX), pair.next()?);
        for (first, keywords) in OLD_BITS {
            let mut set = (first..u64::BITS).zip(keywords).filter(|(bit, _)| bits >> bit & 1 != 0);
            set.try_for_each(|(_, keyword)| group.add_flag(keyword))?;
        }
        if let Some(bytes) = int_payload(AttrKind::Alignment, bits >> OLD_ALIGNMENT_SHIFT & 0xFFFF)? {
            group.items.push(Attribute::Int(AttrKind::Alignment, bytes));
        }
        if let Some(log2) = (bits >> OLD_STACK_ALIGNMENT_SHIFT & 7).checked_sub(1) {
            group.items.push(Attribute::Int(AttrKind::StackAlignment, 1 << log2));
        }
        Ok((group.index, self.group_set(group)))
    }
}

/// The payload in today's form, or `None` if it makes the attribute say nothing.
fn int_payload(kind: AttrKind, value: u64) -> Result<Option<u64>> {
    Ok(match kind {
        AttrKind::Memory if value >> MEMORY_VERSION_SHIFT == 0 => {
            let old = MemoryEffects(value & 0x3F);
            Some(old.with(MemoryLocation::Other, old.at(MemoryLocation::Errno)).0)
        }
        AttrKind::Memory => Some(MemoryEffects(value).intersect(MemoryEffects::ANY).0),
        AttrKind::Captures => Some(value & 0xFF),
        AttrKind::NoFPClass => Some(value & 0x3FF).filter(|&classes| classes != 0),
        AttrKind::AllocKind | AttrKind::AllocSize => Some(value),
        _ if value == 0 => None,
        AttrKind::Alignment | AttrKind::StackAlignment => Some(
            Align::from_bytes(value)
                .ok_or_else(|| Error::new("an alignment must be a power of two"))?
                .bytes(),
        ),
        _ => Some(value),
    })
}

/// Whether a list has an attribute that lacks its type.
pub(super) fn lacks_types(ctx: &Context, list: AttrListId) -> bool {
    let lacks = |set: crate::AttrSetId| {
        POINTEE_KINDS.iter().any(|&kind| ctx.attributes[set].get(kind) == Some(&Attribute::Flag(kind)))
    };
    ctx.attributes[list].sets().any(lacks)
}

/// Gives each parameter the pointee's type in `byval` and its kin, and in what `needed` asks for.
pub(super) fn with_pointee_types(
    ctx: &mut Context,
    types: &FileTypes,
    list: AttrListId,
    params: &[FileType],
    needed: impl Fn(usize) -> Option<AttrKind>,
) -> Result<AttrListId> {
    let mut list = ctx.attributes[list].clone();
    for (index, &param) in params.iter().enumerate() {
        let set = &ctx.attributes[list.param(index)];
        let kinds = POINTEE_KINDS.into_iter().filter(|&kind| set.has(kind)).chain(needed(index));
        let typed = |kind: AttrKind| Ok(Attribute::Type(kind, types.pointee(&ctx.types, param)?.id));
        let added: Vec<Attribute> =
            kinds.filter(|&kind| set.ty(kind).is_none()).map(typed).collect::<Result<_>>()?;
        if !added.is_empty() {
            *list.param_mut(index) = ctx.attributes.with(&ctx.names, list.param(index), &added);
        }
    }
    let list = ctx.attributes.list(list);
    require(
        !lacks_types(ctx, list),
        "an attribute that needs a type has none, and is not on a typed pointer",
    )?;
    Ok(list)
}
