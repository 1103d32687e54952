//! The summary for link-time optimisation.

use std::io::{self, Write};

use hashbrown::HashMap;

use crate::model::summary::*;
use crate::text::output::Output;

/// So much text is gathered before it is written.
const WRITE_SIZE: usize = 128 << 10;

struct SummaryPrinter {
    out: Output,
    modules: Vec<usize>,
    values: HashMap<Guid, usize>,
    types: HashMap<Guid, usize>,
    /// By the list's lead, its length and its bits. Few differ.
    flag_texts: HashMap<(&'static str, usize, u64), Box<[u8]>>,
}

/// Entries are numbered in this order: modules by path, values, compatible tables, types.
pub(super) fn print(summary: &Summary, out: Output, sink: &mut dyn Write) -> io::Result<()> {
    let mut by_path: Vec<usize> = (0..summary.modules.len()).collect();
    by_path.sort_by_key(|&index| &summary.modules[index].path);
    let first_table = by_path.len() + summary.values.len();
    let first_type = first_table + summary.compatible_tables.len();
    let mut printer = SummaryPrinter {
        out,
        modules: vec![0; by_path.len()],
        values: summary.values.keys().copied().zip(by_path.len()..).collect(),
        types: summary.type_ids.keys().map(|(guid, _)| *guid).zip(first_type..).collect(),
        flag_texts: HashMap::new(),
    };
    printer.out.char(b'\n');
    for (number, &index) in by_path.iter().enumerate() {
        let module = &summary.modules[index];
        printer.modules[index] = number;
        printer.open(number, "module: (path: ").quoted(&module.path);
        printer.numbers(", hash: ", &module.hash.map(u64::from));
        printer.out.str(")\n");
    }
    for (number, (guid, entry)) in (by_path.len()..).zip(&summary.values) {
        printer.value_entry(number, *guid, entry);
        if printer.out.len() >= WRITE_SIZE {
            sink.write_all(printer.out.text())?;
            printer.out.clear();
        }
    }
    for (number, ((guid, name), resolution)) in (first_type..).zip(&summary.type_ids) {
        printer.open(number, "typeid: (name: ").quoted(name);
        printer.type_resolution(resolution);
        printer.out.str(") ; guid = ").number(*guid).char(b'\n');
    }
    for (number, (name, tables)) in (first_table..).zip(&summary.compatible_tables) {
        printer.open(number, "typeidCompatibleVTable: (name: ").quoted(name);
        printer.list(", summary: ", tables, |printer, &(offset, table)| {
            printer.out.str("(offset: ").number(offset);
            printer.value(", ", Some(table)).char(b')');
        });
        printer.out.str(") ; guid = ").number(guid_of_name(name)).char(b'\n');
    }
    let last = first_type + summary.type_ids.len();
    if summary.flags != 0 {
        printer.open(last, "flags: ").number(summary.flags).char(b'\n');
    }
    printer
        .open(last + usize::from(summary.flags != 0), "blockcount: ")
        .number(summary.block_count)
        .char(b'\n');
    sink.write_all(printer.out.text())
}

impl SummaryPrinter {
    fn open(&mut self, number: usize, text: &str) -> &mut Output {
        self.out.char(b'^').number(number as u64).str(" = ").str(text)
    }

    fn value(&mut self, lead: &str, guid: Option<Guid>) -> &mut Output {
        match guid.and_then(|guid| self.values.get(&guid)) {
            Some(&number) => self.out.str(lead).char(b'^').number(number as u64),
            None => self.out.str(lead).str("null"),
        }
    }

    /// Prints `lead` and the items in parentheses.
    fn list<T>(
        &mut self,
        lead: &str,
        items: impl IntoIterator<Item = T>,
        mut print: impl FnMut(&mut Self, T),
    ) {
        self.out.str(lead).char(b'(');
        for (index, item) in items.into_iter().enumerate() {
            self.out.comma(index);
            print(self, item);
        }
        self.out.char(b')');
    }

    fn list_if_any<T>(&mut self, lead: &str, items: &[T], print: impl FnMut(&mut Self, &T)) {
        if !items.is_empty() {
            self.list(lead, items, print);
        }
    }

    fn numbers(&mut self, lead: &str, numbers: &[u64]) {
        self.list(lead, numbers, |printer, &number| printer.named(&[], number));
    }

    fn named(&mut self, names: &[&str], number: u64) {
        match names.get(number as usize).filter(|name| !name.is_empty()) {
            Some(name) => self.out.str(name),
            None => self.out.number(number),
        };
    }

    fn flags(&mut self, lead: &'static str, table: &[BitField], bits: u64) {
        let (key, start) = ((lead, table.len(), bits), self.out.len());
        if let Some(text) = self.flag_texts.get(&key) {
            self.out.bytes(text);
            return;
        }
        self.list(lead, table, |printer, &(name, shift, mask, names)| {
            printer.out.str(name).str(": ");
            printer.named(names, bits >> shift & mask);
        });
        self.flag_texts.insert(key, self.out.text()[start..].into());
    }

    fn value_entry(&mut self, number: usize, guid: Guid, entry: &ValueEntry) {
        match entry.name.as_slice() {
            [] => self.open(number, "gv: (guid: ").number(guid),
            name => self.open(number, "gv: (name: ").quoted(name),
        };
        self.list_if_any(", summaries: ", &entry.definitions, Self::definition);
        self.out.char(b')');
        if !entry.name.is_empty() {
            self.out.str(" ; guid = ").number(guid);
        }
        self.out.char(b'\n');
    }

    fn definition(&mut self, definition: &Definition) {
        self.out.str(match definition.kind {
            DefinitionKind::Function(_) => "function",
            DefinitionKind::Variable(..) => "variable",
            DefinitionKind::Alias(_) => "alias",
        });
        self.out.str(": (module: ^").number(self.modules[definition.module] as u64);
        self.flags(", flags: ", VALUE_FLAGS, definition.flags);
        match &definition.kind {
            DefinitionKind::Function(facts) => self.function(facts),
            DefinitionKind::Variable(flags, functions) => {
                self.flags(
                    ", varFlags: ",
                    &VARIABLE_FLAGS[..VARIABLE_FLAGS.len() - usize::from(functions.is_empty())],
                    *flags,
                );
                self.list_if_any(", vTableFuncs: ", functions, |printer, &(function, offset)| {
                    printer.value("(virtFunc: ", Some(function)).str(", offset: ").number(offset).char(b')');
                });
            }
            DefinitionKind::Alias(aliasee) => {
                self.value(", aliasee: ", *aliasee);
            }
        }
        self.list_if_any(", refs: ", &definition.refs, |printer, &(guid, access)| {
            printer.value(["", "readonly ", "writeonly "][access as usize], Some(guid));
        });
        self.out.char(b')');
    }

    fn function(&mut self, facts: &FunctionFacts) {
        self.out.str(", insts: ").number(facts.instructions);
        if facts.flags != 0 {
            self.flags(", funcFlags: ", FUNCTION_FLAGS, facts.flags);
        }
        self.list_if_any(", calls: ", &facts.calls, Self::edge);
        self.type_information(facts);
        self.list_if_any(", allocs: ", &facts.allocations, |printer, allocation| {
            printer.list("(versions: ", &allocation.versions, |printer, &version| {
                printer.named(ALLOCATION_TYPES, version)
            });
            printer.list(", memProf: ", &allocation.contexts, |printer, (ty, stack)| {
                printer.out.str("(type: ");
                printer.named(ALLOCATION_TYPES, *ty);
                printer.numbers(", stackIds: ", stack);
                printer.out.char(b')');
            });
            printer.out.char(b')');
        });
        self.list_if_any(", callsites: ", &facts.call_sites, |printer, site| {
            printer.value("(callee: ", site.callee);
            printer.numbers(", clones: ", &site.clones);
            printer.numbers(", stackIds: ", &site.stack);
            printer.out.char(b')');
        });
        self.list_if_any(", params: ", &facts.params, |printer, access| {
            printer.param_range("(", access.param, access.range);
            printer.list_if_any(", calls: ", &access.calls, |printer, &(callee, param, range)| {
                printer.value("(callee: ", Some(callee));
                printer.param_range(", ", param, range).char(b')');
            });
            printer.out.char(b')');
        });
    }

    /// Text gives the last offset of a range, not the one after it.
    fn param_range(&mut self, lead: &str, param: u64, [start, end]: [i64; 2]) -> &mut Output {
        let (first, last) = if start == end { (0, -1) } else { (start, end.wrapping_sub(1)) };
        self.out
            .str(lead)
            .str("param: ")
            .number(param)
            .str(", offset: [")
            .signed(first)
            .str(", ")
            .signed(last)
            .char(b']')
    }

    fn edge(&mut self, edge: &Edge) {
        self.value("(callee: ", Some(edge.callee));
        if edge.hotness != 0 {
            self.out.str(", hotness: ");
            self.named(HOTNESS, edge.hotness);
        } else if edge.frequency != 0 {
            self.out.str(", relbf: ").number(edge.frequency);
        }
        self.out.str(if edge.is_tail { ", tail: 1)" } else { ")" });
    }

    /// A type by its entry, or else by its GUID after `lead`.
    fn ty(&mut self, lead: &str, guid: Guid) {
        match self.types.get(&guid) {
            Some(&number) => self.out.char(b'^').number(number as u64),
            None => self.out.str(lead).number(guid),
        };
    }

    fn type_information(&mut self, facts: &FunctionFacts) {
        let mut lead = ", typeIdInfo: (";
        if !facts.type_tests.is_empty() {
            self.out.str(std::mem::replace(&mut lead, ", "));
            self.list("typeTests: ", &facts.type_tests, |printer, &guid| printer.ty("", guid));
        }
        for (index, calls) in facts.virtual_calls.iter().enumerate().filter(|(_, calls)| !calls.is_empty()) {
            let (open, close) = if index < 2 { ("", "") } else { ("(", ")") };
            self.out.str(std::mem::replace(&mut lead, ", ")).str(VIRTUAL_CALL_LISTS[index]);
            self.list(": ", calls, |printer, call| {
                printer.out.str(open).str("vFuncId: (");
                printer.ty("guid: ", call.ty);
                printer.out.str(", offset: ").number(call.offset).char(b')');
                printer.list_if_any(", args: ", &call.args, |printer, &arg| printer.named(&[], arg));
                printer.out.str(close);
            });
        }
        self.out.str(if lead == ", " { ")" } else { "" });
    }

    /// A kind by its name, then the other fields that `is_shown` picks by their index.
    fn kind_and_fields(
        &mut self,
        lead: &str,
        kinds: &[&str],
        names: &[&str],
        values: &[u64],
        is_shown: impl Fn(usize) -> bool,
    ) {
        self.list(lead, (0..names.len()).filter(|&index| index == 0 || is_shown(index)), |printer, index| {
            printer.out.str(names[index]).str(": ");
            printer.named(if index == 0 { kinds } else { &[] }, values[index]);
        });
    }

    fn type_resolution(&mut self, resolution: &TypeResolution) {
        let test = &resolution.test;
        self.kind_and_fields(
            ", summary: (typeTestRes: ",
            TYPE_TEST_KINDS,
            &TYPE_TEST_FIELDS,
            test,
            |index| index == 1 || test[index] != 0,
        );
        if !resolution.by_offset.is_empty() {
            self.list(", wpdResolutions: ", &resolution.by_offset, |printer, (&offset, result)| {
                printer.out.str("(offset: ").number(offset).str(", wpdRes: (kind: ");
                printer.devirtualisation(result);
                printer.out.str("))");
            });
        }
        self.out.char(b')');
    }

    fn devirtualisation(&mut self, result: &Devirtualisation) {
        self.named(DEVIRTUALISATION_KINDS, result.kind);
        if DEVIRTUALISATION_KINDS.get(result.kind as usize) == Some(&"singleImpl") {
            self.out.str(", singleImplName: ").quoted(&result.implementation);
        }
        if !result.by_arguments.is_empty() {
            self.list(
                ", resByArg: ",
                &result.by_arguments,
                |printer, (args, values @ [kind, _, byte, bit])| {
                    printer.numbers("args: ", args);
                    let is_shown =
                        |index: usize| if index == 1 { matches!(kind, 1 | 2) } else { byte | bit != 0 };
                    printer.kind_and_fields(
                        ", byArg: ",
                        BY_ARGUMENT_KINDS,
                        &BY_ARGUMENT_FIELDS,
                        values,
                        is_shown,
                    );
                },
            );
        }
    }
}
