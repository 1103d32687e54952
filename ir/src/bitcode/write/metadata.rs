//! The module's metadata.

use bcforge_bitstream::Op::{self, Array, Blob, Fixed, Literal, Vbr};
use bcforge_bitstream::codes::block::{METADATA_BLOCK_ID, METADATA_KIND_BLOCK_ID};
use bcforge_bitstream::codes::metadata::*;
use bcforge_bitstream::{AbbrevId, BitWriter};

use super::abbreviations::ByCode;
use super::constants::wide_words;
use super::{ModuleWriter, NARROW};
use crate::bitcode::encoding::LENGTH_CHUNK_BITS;
use crate::bitcode::node_layout::{Entry, LANGUAGE_NAME_BIT, POINTER_AUTHENTICATION, layout, version_bits};
use crate::debug_info::{ABSENT, Field, FieldType, Specialised, compile_unit, enumerator, fixed_point_type};
use crate::version::since;
use crate::{LlvmVersion, Md, Node, NodeId, NodeKind};

const ABBREVIATION_BITS: u32 = 4;

/// The first abbreviation of the block.
const PLAIN_LOCATION: [Op; 8] =
    [Fixed(1), Vbr(6), Vbr(6), Vbr(8), Vbr(8), Literal(0), Literal(0), Literal(0)];

impl ModuleWriter<'_> {
    pub(super) fn metadata(&mut self) {
        let (module, numbers) = (self.module, self.numbers);
        self.kinds();
        if numbers.md_count() == 0 && module.named_metadata.is_empty() {
            return;
        }
        self.out.enter(METADATA_BLOCK_ID, ABBREVIATION_BITS);
        let abbreviations = ByCode::define(
            &mut self.out,
            &[
                (METADATA_LOCATION, &PLAIN_LOCATION),
                (METADATA_LOCATION, &[Fixed(1), Vbr(6), Vbr(6), Vbr(8), Vbr(8), Literal(0)]),
                (METADATA_NODE, &[Array, Vbr(8)]),
                (METADATA_NAME, &[Array, Fixed(8)]),
            ],
        );
        self.strings();
        for &constant in &numbers.md_constants {
            self.out.record(
                METADATA_VALUE,
                &[numbers.ty(module.ctx.constants.ty(constant)), numbers.value(constant)],
            );
        }
        for &id in numbers.distinct_nodes.iter().chain(&numbers.uniqued_nodes) {
            if self.plain_location(id).is_none() {
                let code = self.node_record(&module.ctx.metadata.node(id));
                abbreviations.write(&mut self.out, code, &self.fields);
                self.fields.clear();
            }
        }
        for named in &module.named_metadata {
            abbreviations.write(&mut self.out, METADATA_NAME, &module.ctx.names[named.name]);
            self.fields.extend(named.nodes.iter().map(|&node| numbers.node(node)));
            self.emit(METADATA_NAMED_NODE);
        }
        self.global_attachments();
        self.out.leave();
    }

    /// All kinds are written, since their order is that in which attachments are printed.
    fn kinds(&mut self) {
        self.out.enter(METADATA_KIND_BLOCK_ID, NARROW);
        let abbreviations = ByCode::define(&mut self.out, &[(METADATA_KIND, &[Vbr(6), Array, Fixed(7)])]);
        for (number, &name) in (0..).zip(&self.module.ctx.md_kinds) {
            self.fields.extend(
                [number].into_iter().chain(self.module.ctx.names[name].iter().map(|&byte| u64::from(byte))),
            );
            abbreviations.write(&mut self.out, METADATA_KIND, &self.fields);
            self.fields.clear();
        }
        self.out.leave();
    }

    fn strings(&mut self) {
        let (strings, names) = (&self.numbers.strings, &self.module.ctx.names);
        if strings.is_empty() {
            return;
        }
        let mut lengths = BitWriter::new();
        strings.iter().for_each(|&name| lengths.vbr(names[name].len() as u64, LENGTH_CHUNK_BITS));
        lengths.align();
        let mut blob = lengths.finish();
        blob.reserve_exact(strings.iter().map(|&name| names[name].len()).sum());
        let fields = [strings.len() as u64, blob.len() as u64];
        strings.iter().for_each(|&name| blob.extend_from_slice(&names[name]));
        let abbreviation = self.out.define(&[Literal(METADATA_STRINGS.into()), Vbr(6), Vbr(6), Blob]);
        self.out.blob(abbreviation, METADATA_STRINGS, &fields, &blob);
    }

    /// Those of a function with a body are written with the body.
    fn global_attachments(&mut self) {
        for (number, &id) in (0..).zip(&self.numbers.globals) {
            let attachments = &self.module.globals[id].attachments;
            if !attachments.is_empty() && !self.module.bodies.is_defined(id) {
                self.fields.push(number);
                self.fields
                    .extend(attachments.iter().flat_map(|it| [it.kind.0.into(), self.numbers.node(it.node)]));
                self.emit(METADATA_GLOBAL_DECL_ATTACHMENT);
            }
        }
    }

    fn push_references(&mut self, refs: &[Md]) {
        self.fields.extend(refs.iter().map(|&md| self.numbers.md_or_null(md)));
    }

    /// Writes what the table of layouts gives for most nodes, faster.
    #[inline(always)]
    fn plain_location(&mut self, id: NodeId) -> Option<()> {
        let (metadata, numbers) = (&self.module.ctx.metadata, self.numbers);
        let location = metadata.plain_location(id).filter(|_| numbers.version == LlvmVersion::LATEST)?;
        let ([scope, inlined_at], [line, column]) = (location.refs, location.line_and_column());
        let (scope, inlined_at) = (numbers.md_or_null(scope).wrapping_sub(1), numbers.md_or_null(inlined_at));
        let fields = [metadata.is_distinct(id).into(), line, column, scope, inlined_at, 0, 0, 0];
        self.out
            .abbreviated_as(AbbrevId::FIRST_APPLICATION_ABBREV, PLAIN_LOCATION, fields, None)
            .then_some(())
    }

    /// Gathers the fields of a node's record, and returns its code.
    fn node_record(&mut self, node: &Node<'_>) -> u32 {
        if node.kind == NodeKind::Tuple {
            self.push_references(node.refs);
            return if node.distinct { METADATA_DISTINCT_NODE } else { METADATA_NODE };
        }
        let version = self.numbers.version;
        let layout = layout(node.kind);
        self.fields.push(
            u64::from(node.distinct)
                | version_bits(node.kind, version)
                | layout.flag.map_or(0, |flag| node.int(flag) << 1),
        );
        node.kind.specialise(
            #[cfg_attr(not(debug_assertions), inline(always))]
            |special| self.push_entries(special, node),
        );
        match node.kind {
            NodeKind::Expression => self.fields.extend_from_slice(node.ints),
            NodeKind::Generic => self.push_references(node.refs.get(1..).unwrap_or_default()),
            NodeKind::Enumerator => self.fields[1] = self.push_wide_int(node, enumerator::VALUE).0,
            NodeKind::FixedPointType => {
                for field in [fixed_point_type::NUMERATOR, fixed_point_type::DENOMINATOR] {
                    let (sizes, (bits, words)) = (self.fields.len(), self.push_wide_int(node, field));
                    self.fields.insert(sizes, words << 32 | bits);
                }
            }
            // Without a source, the record has no word for it.
            NodeKind::File => drop(self.fields.pop_if(|source| *source == 0)),
            _ => {}
        }
        node.kind.code() as u32
    }

    /// Appends the entries of a node's layout, up to the first that the version lacks.
    #[inline(always)]
    fn push_entries(&mut self, special: Specialised, node: &Node<'_>) {
        let _ = special.try_each(
            layout(special.kind).entries,
            #[cfg_attr(not(debug_assertions), inline(always))]
            |_, entry| {
                if !self.numbers.version.has(entry.since()) {
                    return Err(());
                }
                self.fields.push(self.entry(node, entry));
                Ok(())
            },
        );
    }

    #[inline(always)]
    fn entry(&self, node: &Node<'_>, entry: &Entry) -> u64 {
        match *entry {
            Entry::Plain(field) if !field.ty.is_ref() => node.int(field),
            Entry::Plain(field)
                if field.ty == FieldType::Size && !self.numbers.version.has(since::SIZES_AS_METADATA) =>
            {
                self.module.ctx.md_u64(node.get(field)).unwrap_or(0)
            }
            // Only a module that a program built can have anything else here, and LLVM could not read that.
            Entry::Plain(field)
                if matches!(field.ty, FieldType::String | FieldType::OptionalString)
                    && node.get(field).as_string().is_none() =>
            {
                0
            }
            Entry::Plain(field) | Entry::TypeRef(field) => self.numbers.md_or_null(node.get(field)),
            Entry::Required(field) => self.numbers.md_or_null(node.get(field)).wrapping_sub(1),
            Entry::Shifted(field) => node.int(field).wrapping_add(1),
            Entry::Optional(field, none) => {
                Some(node.int(field)).filter(|&value| value != ABSENT).unwrap_or(none)
            }
            Entry::Language => {
                match (node.int(compile_unit::LANGUAGE), node.int(compile_unit::SOURCE_LANGUAGE_NAME)) {
                    (ABSENT, ABSENT) => 0,
                    (ABSENT, name) => LANGUAGE_NAME_BIT | name,
                    (language, _) => language,
                }
            }
            Entry::PointerAuthentication => {
                POINTER_AUTHENTICATION.iter().map(|&(field, shift, _)| node.int(field) << shift).sum()
            }
            Entry::Zero => 0,
        }
    }

    /// Appends the words of an integer, and returns its width and their number.
    fn push_wide_int(&mut self, node: &Node<'_>, field: Field) -> (u64, u64) {
        let (ctx, start) = (&self.module.ctx, self.fields.len());
        let value = node.get(field).as_const();
        match value {
            Some(value) => self.fields.extend(wide_words(ctx, value)),
            None => self.fields.push(0),
        }
        (
            value.map_or(1, |value| ctx.types.primitive_bits(ctx.constants.ty(value))),
            (self.fields.len() - start) as u64,
        )
    }
}
