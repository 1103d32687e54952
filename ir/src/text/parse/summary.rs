//! The entries of a summary for link-time optimisation.
//!
//! Entries refer to each other and to globals in any order, so they are kept as trees until the end.

use hashbrown::HashMap;

use super::Parser;
use super::lexer::Kind;
use super::summary_tree::Item;
use crate::Module;
use crate::error::Result;
use crate::model::summary::*;

/// An entry that waits for the end of the text, since it may refer to later ones.
pub(super) struct Entry<'a> {
    number: u64,
    start: usize,
    /// Enough of it to declare it.
    outline: Item<'a>,
}

/// What each `^N` stands for.
#[derive(Default)]
struct Numbers {
    modules: HashMap<u64, usize>,
    values: HashMap<u64, Guid>,
    types: HashMap<u64, Guid>,
}

impl Parser<'_> {
    /// `^0 = ...`
    pub(super) fn summary_entry(&mut self) -> Result<()> {
        self.has_summary = true;
        let number = self.advance().number;
        self.expect(b'=')?;
        let (start, mut outline) = (self.here(), self.summary_item(self.may_skip_summaries)?);
        // The tree of a value's summaries takes ten times the room of its text, so it is parsed again later.
        if outline.key == b"gv" {
            outline.items.iter_mut().for_each(|part| part.items = Vec::new());
        }
        self.summary_entries.push(Entry { number, start, outline });
        Ok(())
    }

    pub(super) fn finish_summary(&mut self) -> Result<()> {
        let entries = std::mem::take(&mut self.summary_entries);
        let (mut summary, mut numbers) = (Summary::default(), Numbers::default());
        for entry in &entries {
            numbers.declare(&self.module, &mut summary, entry.number, &entry.outline)?;
        }
        for entry in &entries {
            self.lexer.seek(entry.start);
            self.advance();
            numbers.define(&mut summary, entry.number, &self.summary_item(false)?)?;
        }
        if !summary.values.is_empty() || summary.flags != 0 {
            self.module.summary = Some(Box::new(summary));
        }
        Ok(())
    }
}

fn lookup<T: Copy>(table: &HashMap<u64, T>, item: &Item<'_>, what: &str) -> Result<T> {
    let found = table.get(&item.token.number).filter(|_| item.token.kind == Kind::SummaryNumber);
    found.copied().ok_or_else(|| item.error(format!("this must be the number of an entry for {what}")))
}

impl Numbers {
    /// Takes in what an entry says without referring to others.
    fn declare(
        &mut self,
        module: &Module,
        summary: &mut Summary,
        number: u64,
        item: &Item<'_>,
    ) -> Result<()> {
        match item.key {
            b"module" => {
                let hash = item.only(&["path", "hash"])?.each("hash", Item::number)?;
                let hash = hash.try_into().map_err(|_| item.error("a module's hash is five numbers"))?;
                self.modules.insert(number, summary.modules.len());
                summary.modules.push(ModuleEntry { path: item.get("path")?.string()?, hash });
            }
            b"gv" => {
                let name =
                    item.only(&["name", "guid", "summaries"])?.find("name").map(Item::string).transpose()?;
                let global = |name: &[u8]| {
                    module
                        .global_named(name)
                        .ok_or_else(|| item.error("the module has no global of this name"))
                };
                let guid = name
                    .as_deref()
                    .map_or_else(|| item.get("guid")?.number(), |name| Ok(guid_of(module, global(name)?)))?;
                self.values.insert(number, guid);
                summary.values.entry(guid).or_default().name = name.unwrap_or_default();
            }
            b"typeid" => {
                let name = item.only(&["name", "summary"])?.get("name")?.string()?;
                self.types.insert(number, guid_of_name(&name));
                summary.type_ids.insert((guid_of_name(&name), name), type_resolution(item.get("summary")?)?);
            }
            b"typeidCompatibleVTable" => {
                self.types
                    .insert(number, guid_of_name(&item.only(&["name", "summary"])?.get("name")?.string()?));
            }
            b"flags" => summary.flags = item.number()?,
            b"blockcount" => summary.block_count = item.number()?,
            _ => {
                return Err(item
                    .error("an entry is a module, gv, typeid, typeidCompatibleVTable, flags or blockcount"));
            }
        }
        Ok(())
    }

    fn define(&self, summary: &mut Summary, number: u64, item: &Item<'_>) -> Result<()> {
        if item.key == b"gv" {
            let definitions = item.each("summaries", |item| self.definition(item))?;
            summary.values.entry(self.values[&number]).or_default().definitions.extend(definitions);
        } else if item.key == b"typeidCompatibleVTable" {
            let tables =
                item.each("summary", |pair| Ok((pair.get("offset")?.number()?, self.value(pair.get("")?)?)))?;
            summary.compatible_tables.entry(item.get("name")?.string()?).or_default().extend(tables);
        }
        Ok(())
    }

    fn value(&self, item: &Item<'_>) -> Result<Guid> {
        lookup(&self.values, item, "a value")
    }

    fn optional_value(&self, item: &Item<'_>) -> Result<Option<Guid>> {
        (item.token.text != b"null").then(|| self.value(item)).transpose()
    }

    fn ty(&self, item: &Item<'_>) -> Result<Guid> {
        if item.token.kind == Kind::Int { item.number() } else { lookup(&self.types, item, "a type") }
    }

    fn definition(&self, item: &Item<'_>) -> Result<Definition> {
        let kind = match item.key {
            b"function" => DefinitionKind::Function(Box::new(self.function(item)?)),
            b"variable" => {
                let flags = item
                    .only(&["module", "flags", "varFlags", "vTableFuncs", "refs"])?
                    .get("varFlags")?
                    .flags(VARIABLE_FLAGS)?;
                let function =
                    |pair: &Item<'_>| Ok((self.value(pair.get("virtFunc")?)?, pair.get("offset")?.number()?));
                DefinitionKind::Variable(flags, item.each("vTableFuncs", function)?)
            }
            b"alias" => DefinitionKind::Alias(
                self.optional_value(item.only(&["module", "flags", "aliasee"])?.get("aliasee")?)?,
            ),
            _ => return Err(item.error("a summary is of a function, a variable or an alias")),
        };
        let mut refs = item.each("refs", |item| match item.key {
            b"" => Ok((self.value(item)?, RefAccess::Any)),
            b"readonly" => Ok((self.value(item)?, RefAccess::ReadOnly)),
            b"writeonly" => Ok((self.value(item)?, RefAccess::WriteOnly)),
            _ => Err(item.error("a reference is plain, `readonly` or `writeonly`")),
        })?;
        sort_refs(&mut refs);
        let (module, flags) =
            (lookup(&self.modules, item.get("module")?, "a module")?, item.get("flags")?.flags(VALUE_FLAGS)?);
        Ok(Definition { refs, ..Definition::new(module, flags, kind) })
    }

    fn function(&self, item: &Item<'_>) -> Result<FunctionFacts> {
        item.only(&[
            "module",
            "flags",
            "insts",
            "funcFlags",
            "calls",
            "typeIdInfo",
            "allocs",
            "callsites",
            "params",
            "refs",
        ])?;
        let mut facts = FunctionFacts {
            instructions: item.get("insts")?.number::<u32>()?.into(),
            flags: item.find("funcFlags").map_or(Ok(0), |flags| flags.flags(FUNCTION_FLAGS))?,
            calls: item.each("calls", |item| self.edge(item))?,
            params: item.each("params", |item| self.param_access(item))?,
            allocations: item.each("allocs", allocation)?,
            call_sites: item.each("callsites", |site| {
                let callee = self.optional_value(site.get("callee")?)?;
                Ok(CallSite {
                    callee,
                    clones: site.each("clones", Item::number)?,
                    stack: site.each("stackIds", Item::number)?,
                })
            })?,
            ..FunctionFacts::default()
        };
        if let Some(information) = item.find("typeIdInfo") {
            facts.type_tests = information
                .only(&[["typeTests"].as_slice(), &VIRTUAL_CALL_LISTS].concat())?
                .each("typeTests", |it| self.ty(it))?;
            for (calls, key) in facts.virtual_calls.iter_mut().zip(VIRTUAL_CALL_LISTS) {
                *calls = information.each(key, |item| self.virtual_call(item))?;
            }
        }
        Ok(facts)
    }

    fn edge(&self, item: &Item<'_>) -> Result<Edge> {
        let hotness = item
            .only(&["callee", "hotness", "relbf", "tail"])?
            .find("hotness")
            .map_or(Ok(0), |it| it.named(HOTNESS))?;
        let (frequency, is_tail) = (item.number_or_zero("relbf")?, item.number_or_zero("tail")? != 0);
        if hotness >= HOTNESS.len() as u64 || (hotness != 0 && frequency != 0) {
            return Err(item.error("a call has either a known hotness or a relative frequency"));
        }
        Ok(Edge { callee: self.value(item.get("callee")?)?, hotness, frequency, is_tail })
    }

    fn virtual_call(&self, item: &Item<'_>) -> Result<VirtualCall> {
        let function = if item.key == b"vFuncId" { item } else { item.get("vFuncId")? };
        let ty = self.ty(function.find("").map_or_else(|| function.get("guid"), Ok)?)?;
        Ok(VirtualCall {
            ty,
            offset: function.get("offset")?.number()?,
            args: item.each("args", Item::number)?,
        })
    }

    fn param_access(&self, item: &Item<'_>) -> Result<ParamAccess> {
        let range = |item: &Item<'_>| match *item.each("offset", Item::number::<i64>)? {
            [first, last] => {
                Ok(if first == last.wrapping_add(1) { [0, 0] } else { [first, last.wrapping_add(1)] })
            }
            _ => Err(item.error("this needs `offset: [first, last]`")),
        };
        let calls = item.each("calls", |call| {
            Ok((self.value(call.get("callee")?)?, call.get("param")?.number()?, range(call)?))
        })?;
        Ok(ParamAccess { param: item.get("param")?.number()?, range: range(item)?, calls })
    }
}

fn allocation(item: &Item<'_>) -> Result<Allocation> {
    Ok(Allocation {
        versions: item.each("versions", |version| version.named(ALLOCATION_TYPES))?,
        contexts: item.each("memProf", |it| {
            Ok((it.get("type")?.named(ALLOCATION_TYPES)?, it.each("stackIds", Item::number)?))
        })?,
    })
}

fn type_resolution(item: &Item<'_>) -> Result<TypeResolution> {
    let test = item
        .only(&["typeTestRes", "wpdResolutions"])?
        .get("typeTestRes")?
        .kind_and_numbers(TYPE_TEST_KINDS, TYPE_TEST_FIELDS)?;
    let by_offset = item.each("wpdResolutions", |pair| {
        Ok((pair.get("offset")?.number()?, devirtualisation(pair.get("wpdRes")?)?))
    })?;
    Ok(TypeResolution { test, by_offset: by_offset.into_iter().collect() })
}

fn devirtualisation(item: &Item<'_>) -> Result<Devirtualisation> {
    let pair = |pair: &[Item<'_>]| match pair {
        [args, result] if args.key == b"args" && result.key == b"byArg" => {
            let args: Vec<u64> = args.items.iter().map(Item::number).collect::<Result<_>>()?;
            Ok((args, result.kind_and_numbers(BY_ARGUMENT_KINDS, BY_ARGUMENT_FIELDS)?))
        }
        _ => Err(pair[0].error("expected `args:` and then `byArg:`")),
    };
    Ok(Devirtualisation {
        kind: item
            .only(&["kind", "singleImplName", "resByArg"])?
            .get("kind")?
            .named(DEVIRTUALISATION_KINDS)?,
        implementation: item.find("singleImplName").map_or(Ok(Vec::new()), Item::string)?,
        by_arguments: item
            .find("resByArg")
            .map_or(&[][..], |list| &list.items)
            .chunks(2)
            .map(pair)
            .collect::<Result<_>>()?,
    })
}

/// Sorts references by access, leaving equal ones in the order that `llvm-as` leaves them.
///
/// That order means nothing, but it shows in the disassembly. It comes from a quicksort that takes the
/// median of three as its pivot and leaves short runs to a stable sort.
fn sort_refs(refs: &mut [(Guid, RefAccess)]) {
    const SHORT_RUN: usize = 16;
    let mut runs = vec![(0, refs.len())];
    while let Some((start, end)) = runs.pop() {
        if end - start > SHORT_RUN {
            let cut = start + partition(&mut refs[start..end]);
            runs.extend([(start, cut), (cut, end)]);
        }
    }
    refs.sort_by_key(|&(_, access)| access);
}

/// Returns a place with nothing greater than the pivot before it, and nothing less from it on.
fn partition(run: &mut [(Guid, RefAccess)]) -> usize {
    let (low, middle, high) = (1, run.len() / 2, run.len() - 1);
    let is_less = |left: usize, right: usize| run[left].1 < run[right].1;
    let median = match (is_less(low, middle), is_less(middle, high), is_less(low, high)) {
        (true, true, _) | (false, false, false) => middle,
        (true, false, true) | (false, true, false) => high,
        (true, false, false) | (false, _, true) => low,
    };
    run.swap(0, median);
    let (pivot, mut left, mut right) = (run[0].1, 1, run.len());
    loop {
        left += run[left..].iter().take_while(|entry| entry.1 < pivot).count();
        right -= 1 + run[..right].iter().rev().take_while(|entry| pivot < entry.1).count();
        if left >= right {
            return left;
        }
        run.swap(left, right);
        left += 1;
    }
}
