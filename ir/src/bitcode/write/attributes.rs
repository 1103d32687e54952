//! Attribute groups and lists.

use bcforge_bitstream::codes::block::{PARAMATTR_BLOCK_ID, PARAMATTR_GROUP_BLOCK_ID};
use bcforge_bitstream::codes::paramattr::{PARAMATTR_CODE_ENTRY, PARAMATTR_GRP_CODE_ENTRY};
use hashbrown::HashMap;

use super::constants::push_range;
use super::{ModuleWriter, NARROW};
use crate::bitcode::encoding::{FUNCTION_INDEX, MEMORY_VERSION_SHIFT, encode_signed, shape};
use crate::{AttrKind, AttrList, AttrSetId, Attribute, UnknownPayload};

impl ModuleWriter<'_> {
    /// The attributes of the variables that have any, in their order. Each gets a list after the others.
    pub(super) fn variable_attributes(&self) -> impl Iterator<Item = AttrSetId> {
        let variables = self.numbers.globals.iter().filter_map(|&id| self.module.globals[id].as_variable());
        variables.map(|variable| variable.attributes).filter(|&set| set != AttrSetId::EMPTY)
    }

    pub(super) fn attributes(&mut self) {
        let attributes = &self.module.ctx.attributes;
        let of_variables =
            self.variable_attributes().map(|function| AttrList { function, ..AttrList::default() });
        let lists: Vec<AttrList> = self
            .numbers
            .attribute_lists
            .iter()
            .map(|&id| attributes[id].clone())
            .chain(of_variables)
            .collect();
        if lists.is_empty() {
            return;
        }
        let positioned = |list: &AttrList| -> Vec<(u64, AttrSetId)> {
            [FUNCTION_INDEX]
                .into_iter()
                .chain(0..)
                .zip(list.sets())
                .filter(|&(_, set)| set != AttrSetId::EMPTY)
                .collect()
        };
        let mut groups: HashMap<(u64, AttrSetId), u64> = HashMap::new();
        self.out.enter(PARAMATTR_GROUP_BLOCK_ID, NARROW);
        for (index, set) in lists.iter().flat_map(positioned) {
            let next = groups.len() as u64 + 1;
            if *groups.entry((index, set)).or_insert(next) == next {
                self.fields.extend([next, index]);
                attributes[set].items().iter().for_each(|attribute| self.push_attribute(attribute));
                self.emit(PARAMATTR_GRP_CODE_ENTRY);
            }
        }
        self.out.leave();
        self.out.enter(PARAMATTR_BLOCK_ID, NARROW);
        for list in &lists {
            self.fields.extend(positioned(list).iter().map(|group| groups[group]));
            self.emit(PARAMATTR_CODE_ENTRY);
        }
        self.out.leave();
    }

    fn push_attribute(&mut self, attribute: &Attribute) {
        let (code, payload) = match attribute.clone() {
            Attribute::Flag(kind) => (kind.code(), UnknownPayload::Flag),
            Attribute::Int(kind @ AttrKind::Memory, value) => {
                (kind.code(), UnknownPayload::Int(1 << MEMORY_VERSION_SHIFT | value))
            }
            Attribute::Int(kind, value) => (kind.code(), UnknownPayload::Int(value)),
            Attribute::Type(kind, ty) => (kind.code(), UnknownPayload::Type(ty)),
            Attribute::Range(kind, lower, upper) => (kind.code(), UnknownPayload::Range(lower, upper)),
            Attribute::RangeList(kind, ranges) => (kind.code(), UnknownPayload::RangeList(ranges)),
            Attribute::Unknown(code, payload) => (code, payload),
            Attribute::String(key, value) => {
                self.fields.push(if value.is_empty() { shape::KEY } else { shape::KEY_VALUE });
                for name in [Some(key), Some(value).filter(|value| !value.is_empty())].into_iter().flatten() {
                    // A zero would end the string early, and the rest would be taken for more attributes.
                    let bytes = self.module.ctx.names[name].iter().take_while(|&&byte| byte != 0);
                    self.fields.extend(bytes.map(|&byte| u64::from(byte)).chain([0]));
                }
                return;
            }
        };
        match payload {
            UnknownPayload::Flag => self.fields.extend([shape::FLAG, code]),
            UnknownPayload::Int(value) => self.fields.extend([shape::INT, code, value]),
            UnknownPayload::Type(ty) => self.fields.extend([shape::TYPE, code, self.numbers.ty(ty)]),
            UnknownPayload::Range(lower, upper) => {
                self.fields.extend([shape::RANGE, code]);
                push_range(&mut self.fields, &self.module.ctx, [lower, upper]);
            }
            UnknownPayload::RangeList(ranges) => {
                self.fields.extend([shape::RANGE_LIST, code, ranges.len() as u64, 64]);
                self.fields.extend(
                    ranges.iter().flat_map(|&(lower, upper)| [encode_signed(lower), encode_signed(upper)]),
                );
            }
        }
    }
}
