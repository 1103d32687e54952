//! Attributes, and the numbered groups of them.

use hashbrown::HashMap;

use super::Parser;
use super::lexer::Kind;
use super::tokens::require;
use crate::error::{Error, Result};
use crate::model::attributes::payload::{
    ALLOC_KINDS, CAPTURE_COMPONENTS, FLOAT_CLASSES, NO_ELEMENT_COUNT, UWTABLE_ASYNC, UWTABLE_SYNC,
};
use crate::{
    Align, AttrKind, AttrList, AttrListId, AttrSetId, AttrShape, Attribute, ConstId, GlobalId, GlobalKind,
    InstId, MemoryEffects, MemoryLocation, ModRef, Name, UnknownPayload,
};

/// Groups are mostly defined after their uses, so they are all applied at the end.
#[derive(Default)]
pub(super) struct Groups {
    defined: HashMap<u32, AttrSetId>,
    /// The global or call that uses each group, in the order of the text.
    uses: Vec<(GlobalId, Option<InstId>, u32)>,
    /// The groups of the global or call being parsed.
    waiting: Vec<u32>,
}

impl Groups {
    /// Notes a group of the global or call being parsed.
    #[inline]
    pub(super) fn wait_for(&mut self, group: u32) {
        self.waiting.push(group);
    }

    pub(super) fn waiting(&self) -> &[u32] {
        &self.waiting
    }

    /// Says whose the groups just parsed are.
    #[inline]
    pub(super) fn assign(&mut self, global: GlobalId, call: Option<InstId>) {
        if !self.waiting.is_empty() {
            self.uses.extend(self.waiting.drain(..).map(|group| (global, call, group)));
        }
    }
}

fn bits_named(table: &[(&str, u64)], word: &[u8]) -> Option<u64> {
    table.iter().find(|entry| entry.0.as_bytes() == word).map(|entry| entry.1)
}

impl Parser<'_> {
    /// The attributes of a parameter, an argument or a result.
    #[inline]
    pub(super) fn value_attributes(&mut self) -> Result<AttrSetId> {
        match self.token.kind {
            Kind::Word | Kind::String => self.familiar_attributes(Self::spelt_out_attributes),
            _ => Ok(AttrSetId::EMPTY),
        }
    }

    fn spelt_out_attributes(&mut self) -> Result<AttrSetId> {
        let mut items = Vec::new();
        loop {
            if self.eat_word("nocapture") {
                items.push(Attribute::Int(AttrKind::Captures, 0));
            } else if let Some(attribute) = self.attribute()? {
                items.push(attribute);
            } else {
                return Ok(self.attribute_set(items));
            }
        }
    }

    /// The attributes of a function, a call or a variable. The caller then assigns the groups.
    pub(super) fn function_attributes(&mut self) -> Result<AttrSetId> {
        let mut items = Vec::new();
        let mut memory = MemoryEffects::ANY;
        loop {
            if self.token.kind == Kind::Group {
                let group = self.advance().number as u32;
                self.groups.wait_for(group);
            } else if let Some(effects) = self.keyword(MemoryEffects::from_retired) {
                memory = memory.intersect(effects);
            } else if let Some(attribute) = self.attribute()? {
                items.push(attribute);
            } else {
                break;
            }
        }
        if memory != MemoryEffects::ANY {
            items.push(Attribute::Int(AttrKind::Memory, memory.0));
        }
        Ok(self.attribute_set(items))
    }

    fn attribute_set(&mut self, mut items: Vec<Attribute>) -> AttrSetId {
        let ctx = &mut self.module.ctx;
        // As in LLVM, a range of `vscale` that says nothing is no attribute.
        items.retain(|item| *item != Attribute::Int(AttrKind::VScaleRange, 0));
        if items.is_empty() { AttrSetId::EMPTY } else { ctx.attributes.set(&ctx.names, items) }
    }

    /// `attributes #0 = { ... }`
    pub(super) fn group_definition(&mut self) -> Result<()> {
        let start = self.advance().start;
        let number = self.take(Kind::Group, "a group's number, such as `#0`")?.number as u32;
        self.expect(b'=')?;
        self.expect(b'{')?;
        let added = self.function_attributes()?;
        if !self.eat(b'}') {
            return Err(self.expected("an attribute or `}`"));
        }
        require(self.groups.waiting.is_empty(), start, "a group cannot refer to another group")?;
        let earlier = self.groups.defined.get(&number).copied().unwrap_or_default();
        let set = self.union(earlier, added);
        self.groups.defined.insert(number, set);
        require(set != AttrSetId::EMPTY, start, "a group needs at least one attribute")
    }

    fn union(&mut self, set: AttrSetId, added: AttrSetId) -> AttrSetId {
        let ctx = &mut self.module.ctx;
        ctx.attributes.union(&ctx.names, set, added)
    }

    /// Adds each group to those who use it. As in LLVM, a group that is never defined is empty.
    pub(super) fn apply_groups(&mut self) {
        let mut merged: HashMap<(AttrListId, AttrSetId), AttrListId> = HashMap::new();
        for (global, call, group) in std::mem::take(&mut self.groups.uses) {
            let added = self.groups.defined.get(&group).copied().unwrap_or_default();
            if let (Some(set), None) =
                (self.module.globals[global].as_variable().map(|it| it.attributes), call)
            {
                let set = self.union(set, added);
                self.module.globals[global].as_variable_mut().into_iter().for_each(|it| it.attributes = set);
            } else if let Some(&mut old) = self.attribute_list_of(global, call) {
                let new = *merged.entry((old, added)).or_insert_with(|| {
                    let list = self.module.ctx.attributes[old].clone();
                    let function = self.union(list.function, added);
                    self.module.ctx.attributes.list(AttrList { function, ..list })
                });
                self.attribute_list_of(global, call).into_iter().for_each(|list| *list = new);
            }
        }
        self.move_function_alignments();
    }

    fn attribute_list_of(&mut self, global: GlobalId, call: Option<InstId>) -> Option<&mut AttrListId> {
        match call {
            Some(call) => Some(&mut self.module.bodies.get_mut(global)?[call].op.as_call_mut()?.attributes),
            None => Some(&mut self.module.globals[global].as_function_mut()?.attributes),
        }
    }

    /// A function's alignment may be written among its attributes, but is not one.
    fn move_function_alignments(&mut self) {
        let ctx = &mut self.module.ctx;
        for global in self.module.globals.arena.values_mut() {
            if let GlobalKind::Function(function) = &mut global.kind
                && let Some(bytes) = ctx.attributes.of_function(function.attributes).int(AttrKind::Alignment)
            {
                let mut list = ctx.attributes[function.attributes].clone();
                list.function = ctx
                    .attributes
                    .without(&ctx.names, list.function, |it| it.kind() == Some(AttrKind::Alignment));
                function.attributes = ctx.attributes.list(list);
                global.align = Align::from_bytes(bytes);
            }
        }
    }

    /// The attribute that stands here, if one does.
    fn attribute(&mut self) -> Result<Option<Attribute>> {
        if self.token.kind == Kind::String {
            let key = self.interned_string()?;
            let value = if self.eat(b'=') { self.interned_string()? } else { Name::EMPTY };
            return Ok(Some(Attribute::String(key, value)));
        }
        if self.eat_word("attribute") {
            return self.parenthesised(Self::unknown_attribute).map(Some);
        }
        let Some(kind) = self.keyword(AttrKind::from_keyword) else { return Ok(None) };
        Ok(Some(match kind.shape() {
            AttrShape::Flag => Attribute::Flag(kind),
            AttrShape::Type => Attribute::Type(kind, self.parenthesised(Self::ty)?),
            AttrShape::Int => Attribute::Int(kind, self.int_payload(kind)?),
            AttrShape::RangeList => Attribute::RangeList(kind, self.range_list()?),
            AttrShape::Range => {
                let (lower, upper) = self.parenthesised(Self::range)?;
                Attribute::Range(kind, lower, upper)
            }
        }))
    }

    /// What stands inside `attribute(...)`.
    fn unknown_attribute(&mut self) -> Result<Attribute> {
        let start = self.here();
        let code = self.unsigned(u64::MAX)?;
        let payload = if !self.eat(b',') {
            UnknownPayload::Flag
        } else if self.eat_word("type") {
            UnknownPayload::Type(self.ty()?)
        } else if self.eat_word("range") {
            self.parenthesised(Self::range).map(|(lower, upper)| UnknownPayload::Range(lower, upper))?
        } else if self.eat_word("ranges") {
            UnknownPayload::RangeList(self.range_list()?)
        } else {
            UnknownPayload::Int(self.unsigned(u64::MAX)?)
        };
        let is_later = AttrKind::ALL.iter().all(|kind| kind.code() < code);
        let had_none = AttrKind::from_code(code).is_some_and(|kind| kind.shape() == AttrShape::Flag);
        let is_unknown = is_later || (had_none && payload != UnknownPayload::Flag);
        require(is_unknown, start, "this kind of attribute is known: write it by its name")?;
        Ok(Attribute::Unknown(code, payload))
    }

    fn int_payload(&mut self, kind: AttrKind) -> Result<u64> {
        match kind {
            AttrKind::Alignment | AttrKind::StackAlignment if !self.at(b'(') => {
                require(self.eat(b'=') || kind == AttrKind::Alignment, self.here(), "expected `(`")?;
                Ok(self.alignment()?.bytes())
            }
            AttrKind::UWTable if !self.at(b'(') => Ok(UWTABLE_ASYNC),
            _ => self.parenthesised(|parser| parser.int_arguments(kind)),
        }
    }

    fn int_arguments(&mut self, kind: AttrKind) -> Result<u64> {
        let start = self.here();
        match kind {
            AttrKind::Alignment | AttrKind::StackAlignment => Ok(self.alignment()?.bytes()),
            AttrKind::UWTable => self.expect_keyword("`sync` or `async`", |word| {
                bits_named(&[("sync", UWTABLE_SYNC), ("async", UWTABLE_ASYNC)], word)
            }),
            AttrKind::AllocSize | AttrKind::VScaleRange => {
                let first = u64::from(self.u32()?);
                let absent = if kind == AttrKind::AllocSize { NO_ELEMENT_COUNT } else { first };
                let second = if self.eat(b',') { self.u32()?.into() } else { absent };
                require(
                    kind != AttrKind::AllocSize || first != second,
                    start,
                    "allocsize names one parameter twice",
                )?;
                Ok(first << 32 | second)
            }
            AttrKind::AllocKind => self.string()?.split(|&byte| byte == b',').try_fold(0, |bits, word| {
                let message = "the kinds are alloc, realloc, free, uninitialized, zeroed and aligned";
                Ok(bits | bits_named(ALLOC_KINDS, word).ok_or_else(|| Error::at(start, message))?)
            }),
            AttrKind::NoFPClass => self.float_classes(),
            AttrKind::Memory => self.memory_effects(),
            AttrKind::Captures => self.captures(),
            _ => {
                let bytes = self.unsigned(u64::MAX)?;
                require(bytes != 0, start, "the number of bytes cannot be 0")?;
                Ok(bytes)
            }
        }
    }

    fn float_classes(&mut self) -> Result<u64> {
        let start = self.here();
        let mut bits = 0;
        if self.token.kind == Kind::Int {
            bits = self.unsigned(FLOAT_CLASSES[0].1)?;
        } else {
            while !self.at(b')') {
                bits |=
                    self.expect_keyword("a class such as `nan`", |word| bits_named(FLOAT_CLASSES, word))?;
            }
        }
        require(bits != 0, start, "nofpclass needs at least one class")?;
        Ok(bits)
    }

    /// `name:`, with or without a space before the colon, if `lookup` knows the name.
    pub(super) fn tag<T>(&mut self, lookup: impl FnOnce(&[u8]) -> Option<T>) -> Result<Option<T>> {
        let is_word = self.token.kind == Kind::Word;
        let Some(found) = lookup(self.token.text).filter(|_| is_word || self.token.kind == Kind::Label)
        else {
            return Ok(None);
        };
        self.advance();
        if is_word {
            self.expect(b':')?;
        }
        Ok(Some(found))
    }

    fn memory_effects(&mut self) -> Result<u64> {
        let mut effects = MemoryEffects::NONE;
        let mut has_location = false;
        loop {
            let start = self.here();
            let location = self.tag(MemoryLocation::from_keyword)?;
            let access =
                self.expect_keyword("`none`, `read`, `write` or `readwrite`", ModRef::from_keyword)?;
            require(location.is_some() || !has_location, start, "the default access must come first")?;
            has_location = location.is_some();
            effects =
                location.map_or(MemoryEffects::everywhere(access), |location| effects.with(location, access));
            if !self.eat(b',') {
                return Ok(effects.0);
            }
        }
    }

    fn captures(&mut self) -> Result<u64> {
        let other = if self.token.text == b"ret" { 0 } else { self.capture_components()? };
        let has_result = self.tag(|word| (word == b"ret").then_some(()))?.is_some();
        Ok(other << 4 | if has_result { self.capture_components()? } else { other })
    }

    /// Components up to the `)` or the `ret:`.
    fn capture_components(&mut self) -> Result<u64> {
        let is_none = self.eat_word("none");
        let mut bits = 0;
        loop {
            if !is_none {
                bits |= self.expect_keyword("a component such as `address`", |word| {
                    bits_named(CAPTURE_COMPONENTS, word)
                })?;
            }
            if !self.eat(b',') || self.token.text == b"ret" {
                return Ok(bits);
            }
            require(!is_none, self.here(), "`none` cannot stand with other components")?;
        }
    }

    fn range(&mut self) -> Result<(ConstId, ConstId)> {
        let start = self.here();
        let ty = self.ty()?;
        let bits = self
            .module
            .ctx
            .types
            .int_bits(ty)
            .ok_or_else(|| Error::at(start, "a range has an integer type"))?;
        let bound = |parser: &mut Self| {
            let (start, value) = (parser.here(), parser.big_int()?);
            require(
                super::constants::least_width(&value) <= bits.into(),
                start,
                "this bound does not fit the type",
            )?;
            parser.int_constant(start, ty, &value)
        };
        let lower = bound(self)?;
        self.expect(b',')?;
        let upper = bound(self)?;
        let is_empty_set = self.module.ctx.constants.is_zero(lower);
        require(
            lower != upper || is_empty_set,
            start,
            "the bounds of a range can be equal only if both are 0",
        )?;
        Ok((lower, upper))
    }

    fn range_list(&mut self) -> Result<Box<[(i64, i64)]>> {
        let start = self.here();
        let mut ranges: Vec<(i64, i64)> = Vec::new();
        self.list(b"()", |parser| {
            let start = parser.here();
            let (lower, upper) = parser.parenthesised(|parser| {
                let lower = parser.signed(64)?;
                parser.expect(b',')?;
                Ok((lower, parser.signed(64)?))
            })?;
            let is_in_order = lower < upper && ranges.last().is_none_or(|last| last.1 < lower);
            ranges.push((lower, upper));
            require(is_in_order, start, "the ranges must rise, and neither be empty nor touch")
        })?;
        require(!ranges.is_empty(), start, "there must be at least one range")?;
        Ok(ranges.into())
    }
}
