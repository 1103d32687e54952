//! What keeps an older LLVM from reading a file as it is.
//!
//! Reading upgrades a module, so this looks at the records themselves. Only the declarations and module
//! flags come from a reader, before it upgrades them.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use bcforge_bitstream::codes::block::*;
use bcforge_bitstream::codes::constants::*;
use bcforge_bitstream::codes::function::*;
use bcforge_bitstream::codes::summary::FS_VERSION;
use bcforge_bitstream::codes::types::*;
use bcforge_bitstream::{Entry, Reader, wrapper};

use super::LazyModule;
use super::encoding::{MEMORY_VERSION_SHIFT, shape, summary_version};
use super::node_layout::{layout, size_is_metadata_bit};
use crate::debug_info::{FieldType, expression_ops};
use crate::error::Result;
use crate::intrinsics::Intrinsic;
use crate::version::since;
use crate::{
    AttrKind, CastOp, IntPredicate, LlvmVersion, Module, NodeKind, Op, ReadOptions, RecordKind, RmwOp,
};

const CASTS_WITH_FLAGS: u8 = 18;
const MIN_BEHAVIOUR: u64 = 8;

/// Something in a file that a version of LLVM refuses or misreads.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Obstacle {
    /// What it is, such as ``the attribute `captures` (kind 102)``.
    pub what: String,
    /// The first version of LLVM that has it. For what is newer than this crate, the next one.
    pub since: u8,
}

impl Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.since > LlvmVersion::LATEST.number() {
            true => write!(f, "{}, from after {}", self.what, LlvmVersion::LATEST),
            false => write!(f, "{}, since LLVM {}", self.what, self.since),
        }
    }
}

struct Scan {
    version: LlvmVersion,
    found: BTreeMap<String, u8>,
}

/// The things in `bitcode` that are newer than `version`, the newest first. The file's validity is another matter.
pub fn obstacles(bitcode: &[u8], version: LlvmVersion) -> Result<Vec<Obstacle>> {
    let mut scan = Scan { version, found: BTreeMap::new() };
    scan.declarations(LazyModule::open(bitcode, &ReadOptions::new(""))?.module());
    let (mut reader, mut fields) = (Reader::new(wrapper::unwrap(bitcode)?)?, Vec::new());
    let mut blocks: Vec<u32> = Vec::new();
    loop {
        match reader.next(&mut fields)? {
            Entry::Block(block) => {
                reader.enter(&block)?;
                blocks.push(block.id);
            }
            Entry::Record(record) => scan.record(blocks.last().copied().unwrap_or(0), record.code, &fields),
            Entry::End if blocks.pop().is_none() => break,
            Entry::End => {}
        }
    }
    let mut found: Vec<Obstacle> =
        scan.found.into_iter().map(|(what, since)| Obstacle { what, since }).collect();
    found.sort_by_key(|obstacle| std::cmp::Reverse(obstacle.since));
    Ok(found)
}

fn after_latest() -> u8 {
    LlvmVersion::LATEST.number() + 1
}

/// The fields after a value, which has its type beside it only if it is defined later.
fn after_value(fields: &[u64]) -> &[u64] {
    let is_forward = fields.first().is_some_and(|&distance| (distance as u32).cast_signed() <= 0);
    fields.get(1 + usize::from(is_forward)..).unwrap_or_default()
}

impl Scan {
    fn note(&mut self, since: u8, what: impl Display) {
        if !self.version.has(since) {
            self.found.insert(what.to_string(), since);
        }
    }

    fn declarations(&mut self, module: &Module) {
        for id in module.globals.functions() {
            let convention = module.globals[id].as_function().map(|it| it.convention).unwrap_or_default();
            self.note(convention.since(), format_args!("the calling convention {convention}"));
            let Some(intrinsic) = Intrinsic::of(module, id) else { continue };
            // LLVM corrects the suffixes of an overloaded name, and upgrades the forms from before its time.
            let fits = |form: Intrinsic| {
                form.signature().match_type(&module.ctx.types, module.globals[id].ty).is_ok()
                    && (form.is_overloaded() || form.name().as_bytes() == module.name_of(id))
            };
            if let Some(first) = LlvmVersion::all().find(|&it| intrinsic.form_in(it).is_some_and(fits)) {
                let is_known = LlvmVersion::all().any(|it| it < first && intrinsic.form_in(it).is_some());
                let what = if is_known { "this form of the intrinsic" } else { "the intrinsic" };
                self.note(first.number(), format_args!("{what} {}", intrinsic.name()));
            }
        }
        for &flag in module.named_nodes("llvm.module.flags") {
            if module.ctx.metadata.node(flag).refs.first().and_then(|&it| module.ctx.md_u64(it))
                == Some(MIN_BEHAVIOUR)
            {
                self.note(since::MIN_MODULE_FLAGS, "a module flag that merges by its least value");
            }
        }
    }

    fn record(&mut self, block: u32, code: u32, fields: &[u64]) {
        match (block, code) {
            (PARAMATTR_GROUP_BLOCK_ID, _) => drop(self.attributes(fields.get(2..).unwrap_or_default())),
            (TYPE_BLOCK_ID_NEW, TYPE_CODE_OPAQUE_POINTER) => {
                self.note(since::OPAQUE_POINTERS, "opaque pointers")
            }
            (TYPE_BLOCK_ID_NEW, TYPE_CODE_TARGET_TYPE) => self.note(since::TARGET_TYPES, "target types"),
            (CONSTANTS_BLOCK_ID, _) => self.constant(code, fields),
            (FUNCTION_BLOCK_ID, _) => self.instruction(code, fields),
            (METADATA_BLOCK_ID, _) => self.node(code, fields),
            (GLOBALVAL_SUMMARY_BLOCK_ID | FULL_LTO_GLOBALVAL_SUMMARY_BLOCK_ID, FS_VERSION) => {
                let number = fields.first().copied().unwrap_or(0);
                let first = LlvmVersion::all().find(|&version| summary_version(version) >= number);
                let what = format_args!("a summary for link-time optimisation of version {number}");
                self.note(first.map_or(after_latest(), LlvmVersion::number), what);
            }
            _ => {}
        }
    }

    /// Stops at the first shape that is unknown, since what follows it cannot be found.
    fn attributes(&mut self, mut fields: &[u64]) -> Option<()> {
        let after_string = |fields: &[u64]| fields.iter().position(|&byte| byte == 0).map(|end| end + 1);
        loop {
            let (&[shape, code], rest) = fields.split_first_chunk()?;
            let bounds = |width: u64, words: u64| {
                if width > 64 { 1 + (words >> 32) + (words & 0xFFFF_FFFF) } else { 2 }
            };
            let length = match shape {
                shape::KEY | shape::KEY_VALUE => {
                    let key = 1 + after_string(&fields[1..])?;
                    fields =
                        &fields[key + if shape == shape::KEY { 0 } else { after_string(&fields[key..])? }..];
                    continue;
                }
                shape::FLAG | shape::TYPE_OMITTED => 0,
                shape::INT | shape::TYPE => 1,
                shape::RANGE => 1 + bounds(*rest.first()?, *rest.get(1)?),
                shape::RANGE_LIST => rest.first()?.checked_mul(2)?.checked_add(2)?,
                _ => return None,
            };
            self.attribute(code, rest.first().copied().filter(|_| shape == shape::INT));
            fields = rest.get(usize::try_from(length).ok()?..)?;
        }
    }

    fn attribute(&mut self, code: u64, number: Option<u64>) {
        let is_later = AttrKind::ALL.iter().all(|kind| kind.code() < code);
        match (AttrKind::from_code(code), number) {
            (Some(AttrKind::UWTable), Some(_)) => {
                self.note(since::UNWIND_TABLE_KINDS, "`uwtable` with a kind")
            }
            (Some(AttrKind::Memory), Some(bits)) if bits >> MEMORY_VERSION_SHIFT != 0 => {
                self.note(since::VERSIONED_MEMORY, "the attribute `memory` (kind 86) with `errnomem`")
            }
            (Some(kind), _) => {
                self.note(kind.since(), format_args!("the attribute `{}` (kind {code})", kind.keyword()))
            }
            (None, _) if is_later => self.note(after_latest(), format_args!("the attribute kind {code}")),
            (None, _) => {}
        }
    }

    fn cast(&mut self, code: Option<&u64>) {
        if let Some(op) = code.and_then(|&code| CastOp::from_code(code)) {
            self.note(op.since(), format_args!("`{}`", op.keyword()));
        }
    }

    fn constant(&mut self, code: u32, fields: &[u64]) {
        match code {
            CST_CODE_CE_GEP | CST_CODE_CE_GEP_WITH_INRANGE => {
                self.note(since::GEP_FLAGS, "today's record for a constant `getelementptr`")
            }
            CST_CODE_PTRAUTH => self.note(since::SIGNED_POINTERS, "`ptrauth` constants"),
            CST_CODE_PTRAUTH2 => {
                self.note(since::DEACTIVATION_SYMBOLS, "today's record for `ptrauth` constants")
            }
            CST_CODE_CE_CAST => self.cast(fields.first()),
            _ => {}
        }
    }

    fn instruction(&mut self, code: u32, fields: &[u64]) {
        match (code, after_value(fields)) {
            (FUNC_CODE_INST_CAST, [_, op, flags @ ..]) => {
                self.cast(Some(op));
                flags.iter().for_each(|_| self.note(CASTS_WITH_FLAGS, "flags on a cast"));
            }
            (FUNC_CODE_INST_CMP2, &[_, predicate, _]) => IntPredicate::from_code(predicate)
                .into_iter()
                .for_each(|predicate| self.note(Op::ICmp(predicate).flags_since(), "the flag `samesign`")),
            // An older reader takes any flag for `inbounds`.
            (FUNC_CODE_INST_GEP, _) if fields.first().is_some_and(|&flags| flags != 0 && flags & 1 == 0) => {
                self.note(since::GEP_FLAGS, "the flags `nusw` and `nuw` on `getelementptr`")
            }
            (FUNC_CODE_INST_ATOMICRMW, value) => {
                if let Some(op) = after_value(value).first().and_then(|&code| RmwOp::from_code(code)) {
                    self.note(op.since(), format_args!("`atomicrmw {}`", op.keyword()));
                }
            }
            (FUNC_CODE_INST_ALLOCA, _) if fields.len() > 4 => {
                self.note(since::ALLOCA_ADDRESS_SPACE, "an alloca with an address space")
            }
            (FUNC_CODE_BLOCKADDR_USERS, _) => {
                self.note(since::BLOCK_ADDRESS_USERS, "the users of block addresses")
            }
            (FUNC_CODE_DEBUG_RECORD_VALUE_SIMPLE, _) => {
                self.note(RecordKind::Value.since(), "`#dbg_value` records")
            }
            _ => RecordKind::from_code(code.into())
                .into_iter()
                .for_each(|kind| self.note(kind.since(), format_args!("`#{}` records", kind.keyword()))),
        }
    }

    fn node(&mut self, code: u32, fields: &[u64]) {
        let Some(kind) = NodeKind::from_code(code.into()).filter(|&kind| kind != NodeKind::Tuple) else {
            return;
        };
        let (keyword, [first, rest @ ..]) = (kind.keyword(), fields) else { return };
        self.note(kind.since(), format_args!("`!{keyword}` nodes"));
        let newest =
            layout(kind).entries.iter().take(rest.len()).map(|entry| entry.since()).max().unwrap_or(0);
        let has_sizes = kind.fields().iter().any(|field| field.ty == FieldType::Size);
        let sizes =
            if has_sizes && first & size_is_metadata_bit(kind) != 0 { since::SIZES_AS_METADATA } else { 0 };
        self.note(newest.max(sizes), format_args!("today's record for `!{keyword}`"));
        if kind == NodeKind::Expression {
            for (operation, _) in expression_ops::split(rest) {
                self.note(
                    expression_ops::since(operation),
                    format_args!("the DWARF operation {operation:#x}"),
                );
            }
        }
    }
}
