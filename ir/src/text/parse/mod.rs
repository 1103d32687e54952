//! The parser: one pass of recursive descent, straight into the model.
//!
//! Whatever is used before its definition gets its handle at once, and the definition fills it in.
//! Only local values need a stand-in, which is replaced at the end of their function. The parser
//! checks what it needs to give every value a type; the rest is for the verifier.

mod attributes;
mod calls;
mod constants;
mod debug_info;
mod finish;
mod functions;
mod globals;
mod instructions;
mod lexer;
mod locals;
mod memory;
mod metadata;
mod spellings;
mod summary;
mod summary_tree;
mod symbols;
mod templates;
mod tokens;
mod types;
mod use_lists;
mod usual;

use std::collections::BTreeMap;

use hashbrown::HashMap;

use self::attributes::Groups;
use self::lexer::{Kind, Lexer, Token};
use self::locals::Locals;
use self::spellings::Spellings;
use self::symbols::{Counter, Symbol, SymbolMap};
use self::templates::{Templates, Use};
use self::use_lists::UseCounts;
use crate::error::{Error, Result};
use crate::limits::Budget;
use crate::model::body::Room;
use crate::model::type_limits::CheckedTypes;
use crate::{Align, BlockId, Body, ComdatId, GlobalId, Module, Name, NodeBuilder, NodeId, TypeId};

struct Parser<'a> {
    lexer: Lexer<'a>,
    token: Token<'a>,
    depth: u32,
    /// Whether an instruction has passed a comma that turned out to belong to its attachments.
    after_comma: bool,
    budget: Budget,
    module: Module,

    types: SymbolMap<'a, TypeId>,
    globals: SymbolMap<'a, GlobalId>,
    global_numbers: Counter,
    nodes: SymbolMap<'a, NodeId>,
    comdats: HashMap<Name, ComdatId>,
    /// The index of each piece of named metadata.
    named_metadata: HashMap<Name, usize>,
    groups: Groups,
    spellings: Spellings<'a>,
    /// Made for the first body, and taken out while one is parsed.
    templates: Option<Box<Templates>>,
    /// The local values and the numbered attachments of the current statement, with their places.
    uses: Vec<(usize, Use)>,
    /// The alignment of each type that an access gave none for, by whether it is the preferred one.
    default_alignments: HashMap<(TypeId, bool), Align>,
    checked_types: CheckedTypes,
    undefined: Undefined<'a>,
    use_counts: UseCounts,
    summary_entries: Vec<summary::Entry<'a>>,
    /// Whether the first look at an entry may pass over its summaries by counting brackets.
    may_skip_summaries: bool,
    /// Whether an entry has begun, even one that then failed.
    has_summary: bool,
    /// Whether the text has debug records, and where it first calls a debug intrinsic.
    has_records: bool,
    debug_call: Option<usize>,
    has_typed_pointers: bool,

    /// The function being parsed. Outside one, `body` is empty.
    function: Option<GlobalId>,
    body: Body,
    room: Room,
    locals: Locals<'a>,
    /// Storage for nodes, reused from one to the next.
    builders: Vec<NodeBuilder>,
}

/// What has been used but not yet defined, with the place of its first use.
#[derive(Default)]
struct Undefined<'a> {
    types: HashMap<TypeId, (Symbol<'a>, usize)>,
    globals: HashMap<GlobalId, (Symbol<'a>, usize)>,
    comdats: HashMap<ComdatId, usize>,
    /// Where each structure got its body.
    struct_positions: HashMap<TypeId, usize>,
    /// Not kept up to date: a node is undefined for as long as it is reserved.
    nodes: Vec<(NodeId, u32, u32)>,
    /// The blocks whose address was taken before their function's body. They get its first handles.
    blocks: HashMap<GlobalId, BTreeMap<Symbol<'a>, (BlockId, usize)>>,
}

/// Parses a module and upgrades it.
pub(crate) fn parse(source: &[u8], identifier: &[u8]) -> Result<Module> {
    if matches!(
        source,
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [1..0x80, 0, 1..0x80, 0, ..] | [0, 1..0x80, 0, 1..0x80, ..]
    ) {
        return Err(Error::new("the text is in UTF-16; save it as UTF-8"));
    }
    let mut parser = Parser::new(source, identifier, true);
    let (outcome, has_summary) = (parser.contents(), parser.has_summary);
    match outcome.and_then(|()| parser.finish()) {
        // A fault in a list that was skipped can show as another one, elsewhere.
        Err(_) if has_summary => {
            let mut parser = Parser::new(source, identifier, false);
            parser.contents().and_then(|()| parser.finish())
        }
        outcome => outcome,
    }
}

impl<'a> Parser<'a> {
    fn new(source: &'a [u8], identifier: &[u8], may_skip_summaries: bool) -> Self {
        let mut lexer = Lexer::new(source);
        // A definition takes at least this many bytes.
        let dense_limit = source.len() / 8;
        Parser {
            token: lexer.next(),
            lexer,
            depth: 0,
            after_comma: false,
            budget: Budget::for_input(source.len()),
            module: Module {
                identifier: identifier.to_vec(),
                source_filename: identifier.to_vec(),
                ..Module::default()
            },
            types: SymbolMap::new(0),
            globals: SymbolMap::new(dense_limit),
            global_numbers: Counter::default(),
            nodes: SymbolMap::new(dense_limit),
            comdats: HashMap::new(),
            named_metadata: HashMap::new(),
            groups: Groups::default(),
            spellings: Spellings::default(),
            templates: None,
            uses: Vec::new(),
            default_alignments: HashMap::new(),
            checked_types: CheckedTypes::by_value(),
            undefined: Undefined::default(),
            use_counts: UseCounts::default(),
            summary_entries: Vec::new(),
            may_skip_summaries,
            has_summary: false,
            has_records: false,
            debug_call: None,
            has_typed_pointers: false,
            function: None,
            body: Body::default(),
            room: Room::default(),
            locals: Locals::new(),
            builders: Vec::new(),
        }
    }

    fn contents(&mut self) -> Result<()> {
        self.make_room_for_nodes();
        self.target_definitions()?;
        while self.token.kind != Kind::End {
            self.top_level()?;
        }
        Ok(())
    }

    /// These come first, because default alignments and address spaces depend on them.
    fn target_definitions(&mut self) -> Result<()> {
        loop {
            if self.word() == b"source_filename" {
                self.source_filename()?;
            } else if !self.eat_word("target") {
                return Ok(());
            } else if self.eat_word("triple") {
                self.expect(b'=')?;
                self.module.triple = self.string()?.into();
            } else if self.eat_word("datalayout") {
                self.expect(b'=')?;
                let start = self.here();
                let layout = String::from_utf8_lossy(&self.string()?).parse();
                self.module.data_layout = layout.map_err(|cause: String| Error::at(start, cause))?;
            } else {
                return Err(self.expected("`triple` or `datalayout`"));
            }
        }
    }

    fn source_filename(&mut self) -> Result<()> {
        self.advance();
        self.expect(b'=')?;
        self.module.source_filename = self.string()?.into();
        Ok(())
    }

    fn top_level(&mut self) -> Result<()> {
        match (self.token.kind, self.word()) {
            (Kind::MdNumber, _) => self.node_definition(),
            (Kind::MdName, _) => self.named_metadata(),
            (Kind::Global | Kind::GlobalNumber, _) => self.global_definition(),
            (Kind::Local | Kind::LocalNumber, _) => self.type_definition(),
            (Kind::Comdat, _) => self.comdat_definition(),
            (Kind::SummaryNumber, _) => self.summary_entry(),
            (_, b"define" | b"declare") => self.function(),
            (_, b"attributes") => self.group_definition(),
            (_, b"module") => self.module_asm(),
            (_, b"source_filename") => self.source_filename(),
            (_, b"uselistorder") => self.use_list_order(),
            (_, b"uselistorder_bb") => self.block_use_list_order(),
            (_, b"target") => {
                Err(self.error("the target must be given before everything else in the module"))
            }
            _ => Err(self.expected("a function, a global, a type, metadata or another part of a module")),
        }
    }

    fn module_asm(&mut self) -> Result<()> {
        self.advance();
        self.expect_word("asm")?;
        let line = self.string()?;
        let asm = &mut self.module.asm;
        asm.extend_from_slice(&line);
        if asm.last().is_some_and(|&last| last != b'\n') {
            asm.push(b'\n');
        }
        Ok(())
    }
}
