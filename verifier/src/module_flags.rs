//! Module flags, and the other named metadata that LLVM knows.

use bcforge_ir::{Md, Name, NodeId, NodeKind};
use hashbrown::HashMap;

use crate::Place;
use crate::attachments::{ranges, tbaa};
use crate::constants::stripped_global;
use crate::describe::quoted;
use crate::facts::Facts;
use crate::problem::{Check, Faults, Problem};

/// How two modules' flags with one key are merged.
mod behaviour {
    pub const ERROR: u64 = 1;
    pub const REQUIRE: u64 = 3;
    pub const APPEND: u64 = 5;
    pub const APPEND_UNIQUE: u64 = 6;
    pub const MAX: u64 = 7;
    pub const MIN: u64 = 8;
}

const POINTER_AUTHENTICATION_FLAGS: [&str; 2] =
    ["aarch64-elf-pauthabi-platform", "aarch64-elf-pauthabi-version"];

pub fn check(facts: &Facts<'_>, faults: &mut Faults) {
    let mut flags = Flags { facts, values: HashMap::new(), requirements: Vec::new() };
    for &node in facts.module.named_nodes("llvm.module.flags") {
        faults.add_at(Place::node(node), flags.add(node));
    }
    for &(node, key, value) in &flags.requirements {
        faults.add_at(Place::node(node), flags.check_requirement(key, value));
    }
    faults.add_at(Place::default(), check_pointer_authentication(facts));
    for named in &facts.module.named_metadata {
        let name = &facts.ctx.names[named.name];
        faults.add_at(Place::default(), check_name(name, &named.nodes));
        for &node in &named.nodes {
            faults.add_at(Place::node(node), check_entry(facts, name, node));
        }
    }
}

struct Flags<'a> {
    facts: &'a Facts<'a>,
    values: HashMap<Name, Md>,
    /// Each `require` flag, with the key and the value that it requires.
    requirements: Vec<(NodeId, Name, Md)>,
}

impl Flags<'_> {
    fn add(&mut self, node: NodeId) -> Check {
        let facts = self.facts;
        let [how, key, value] = *facts.ctx.metadata.node(node).refs else {
            fail!(ModuleFlag, "a module flag must have three operands: a behaviour, a key and a value");
        };
        let Some(how @ behaviour::ERROR..=behaviour::MIN) = facts.ctx.md_u64(how) else {
            fail!(ModuleFlag, "a module flag's behaviour must be a number from 1 to 8");
        };
        let Some(key) = key.as_string() else { fail!(ModuleFlag, "a module flag's key must be a string") };
        let name = &facts.ctx.names[key];
        let about = |problem: Problem| problem.about(format_args!("module flag {}", quoted(name)));
        self.note(node, how, key, value).map_err(about)?;
        check_merging(facts, how, value).and_then(|()| check_known_flag(facts, name, value)).map_err(about)
    }

    fn note(&mut self, node: NodeId, how: u64, key: Name, value: Md) -> Check {
        if how != behaviour::REQUIRE {
            ensure!(self.values.insert(key, value).is_none(), ModuleFlag, "the key is used twice");
            return Ok(());
        }
        let pair = self.facts.operands_of(value).and_then(|pair| <[Md; 2]>::try_from(pair).ok());
        let Some((key, value)) = pair.and_then(|[key, value]| Some((key.as_string()?, value))) else {
            fail!(ModuleFlag, "a requirement must be a node of a key and a value");
        };
        self.requirements.push((node, key, value));
        Ok(())
    }

    fn check_requirement(&self, key: Name, required: Md) -> Check {
        let name = || quoted(&self.facts.ctx.names[key]);
        let Some(&value) = self.values.get(&key) else {
            fail!(ModuleFlag, "the required flag {} is absent", name())
        };
        ensure!(
            value == required,
            ModuleFlag,
            "the flag {} does not have the value that is required",
            name()
        );
        Ok(())
    }
}

fn check_merging(facts: &Facts<'_>, how: u64, value: Md) -> Check {
    let number = facts.md_int(value);
    match how {
        behaviour::MIN => {
            let fits = number.is_some_and(|number| !ranges::is_negative(facts, number));
            ensure!(fits, ModuleFlag, "a flag that merges by minimum must be a number that is not negative");
        }
        behaviour::MAX => {
            ensure!(number.is_some(), ModuleFlag, "a flag that merges by maximum must be a number");
        }
        behaviour::APPEND | behaviour::APPEND_UNIQUE => {
            ensure!(value.as_node().is_some(), ModuleFlag, "a flag that merges by appending must be a node");
        }
        _ => {}
    }
    Ok(())
}

fn check_known_flag(facts: &Facts<'_>, name: &[u8], value: Md) -> Check {
    match name {
        b"wchar_size" | b"SemanticInterposition" => {
            ensure!(facts.md_int(value).is_some(), ModuleFlag, "the value must be a number");
        }
        b"Linker Options" => {
            let is_replaced = facts
                .module
                .named_metadata
                .iter()
                .any(|named| &facts.ctx.names[named.name] == b"llvm.linker.options");
            ensure!(is_replaced, ModuleFlag, "this flag is retired; use `!llvm.linker.options`");
        }
        b"CG Profile" => {
            let fits = facts
                .operands_of(value)
                .is_some_and(|edges| edges.iter().all(|&edge| is_call_edge(facts, edge)));
            ensure!(fits, ModuleFlag, "each entry must be a node of two functions or nulls, and a count");
        }
        _ => {}
    }
    Ok(())
}

fn is_call_edge(facts: &Facts<'_>, edge: Md) -> bool {
    let function = |md: Md| facts.function(stripped_global(facts, md.as_const()?)?);
    let is_end = |md: Md| md.is_null() || function(md).is_some();
    let is_count = |md: Md| {
        md.as_const().is_some_and(|count| facts.types.int_bits(facts.ctx.constants.ty(count)).is_some())
    };
    matches!(facts.operands_of(edge), Some(&[from, to, count]) if is_end(from) && is_end(to) && is_count(count))
}

fn check_pointer_authentication(facts: &Facts<'_>) -> Check {
    let [platform, version] = POINTER_AUTHENTICATION_FLAGS;
    let has = |key| facts.module.flag(key).and_then(|value| facts.md_int(value)).is_some();
    ensure!(
        has(platform) == has(version),
        ModuleFlag,
        "the flags \"{platform}\" and \"{version}\" must come together"
    );
    Ok(())
}

fn check_name(name: &[u8], nodes: &[NodeId]) -> Check {
    let is_unknown = name.starts_with(b"llvm.dbg.") && name != b"llvm.dbg.cu";
    ensure!(
        !is_unknown,
        DebugUnit,
        "the named metadata {} is not known; only \"llvm.dbg.cu\" may start so",
        quoted(name)
    );
    ensure!(
        name != b"llvm.errno.tbaa" || !nodes.is_empty(),
        NamedMetadata,
        "`!llvm.errno.tbaa` must list at least one access tag"
    );
    Ok(())
}

fn check_entry(facts: &Facts<'_>, name: &[u8], id: NodeId) -> Check {
    let node = facts.ctx.metadata.node(id);
    match name {
        b"llvm.ident" | b"llvm.commandline" => {
            let fits = matches!(node.refs, [text] if text.as_string().is_some());
            ensure!(fits, NamedMetadata, "each entry of `!{}` must hold one string", name.escape_ascii());
        }
        b"llvm.dbg.cu" => {
            ensure!(
                node.kind == NodeKind::CompileUnit,
                DebugUnit,
                "`!llvm.dbg.cu` lists {}, but is only for compile units",
                facts.md(id.into())
            );
        }
        b"llvm.errno.tbaa" => tbaa::check_tag(facts, node.refs)?,
        _ => {}
    }
    Ok(())
}
