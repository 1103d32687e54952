//! Turns the verifier's faults into diagnostics.

use std::collections::BTreeMap;

use bcforge_ir::Module;
use bcforge_verifier::{Code, Describer, Description, Fault, Report};

use super::excerpts::Excerpts;
use super::{Diagnostic, Place, Severity};

/// How many different messages a summary has for one code.
const MESSAGES_PER_CODE: usize = 10;

/// How many of the other globals that have the same fault are named.
const GLOBALS_PER_MESSAGE: usize = 4;

/// Describes the faults of one module. Making one takes time linear in the module's size.
pub(crate) struct FaultWriter<'a> {
    file: &'a str,
    module: &'a Module,
    describer: Describer<'a>,
    excerpts: Option<Excerpts<'a>>,
    severity: Severity,
}

impl<'a> FaultWriter<'a> {
    /// `text` is what `module` was parsed from.
    pub fn new(file: &'a str, module: &'a Module, text: Option<&'a [u8]>, severity: Severity) -> Self {
        Self { file, module, describer: Describer::new(module), excerpts: text.map(Excerpts::new), severity }
    }

    /// Every fault, one by one.
    pub fn each(&self, faults: &[Fault]) -> Vec<Diagnostic> {
        let described = faults.iter().zip(self.describer.describe(faults));
        described.map(|(fault, description)| self.diagnostic(fault, description)).collect()
    }

    /// The faults with the `wanted` codes, with repeats counted rather than shown.
    pub fn summary(&self, report: &Report, wanted: impl Fn(Code) -> bool) -> Vec<Diagnostic> {
        let mut summary = Vec::new();
        let mut shown_and_hidden = BTreeMap::<Code, (usize, usize)>::new();
        for group in report.groups().into_iter().filter(|group| wanted(group[0].code)) {
            let (shown, hidden) = shown_and_hidden.entry(group[0].code).or_default();
            if *shown == MESSAGES_PER_CODE {
                *hidden += group.len();
                continue;
            }
            *shown += 1;
            let mut first = self.each(std::slice::from_ref(group[0])).remove(0);
            if group.len() > 1 {
                first.add_line(&self.repeats(&group[1..]));
            }
            summary.push(first);
        }
        for (code, (_, hidden)) in shown_and_hidden.into_iter().filter(|(_, (_, hidden))| *hidden > 0) {
            let message = format!("{hidden} more; `bc-verify --all` shows each");
            summary.push(
                Diagnostic::new(self.severity, Place::in_file(self.file), message).with_code(code.name()),
            );
        }
        summary
    }

    fn diagnostic(&self, fault: &Fault, description: Description) -> Diagnostic {
        let context = description.global.as_ref().map(|global| match &description.block {
            Some(block) => format!("  in {global}, block {block}"),
            None => format!("  in {global}"),
        });
        let quotes = self.quotes(fault, &description);
        let in_text = self.excerpts.as_ref().zip(fault.place.position(self.module));
        let (line, column) = in_text.map(|(excerpts, offset)| excerpts.line_and_column(offset)).unzip();
        let Description { global, block, instruction, node, .. } = description;
        let place = Place { line, column, global, block, instruction, node, ..Place::in_file(self.file) };

        let mut diagnostic =
            Diagnostic::new(self.severity, place, &fault.message).with_code(fault.code.name());
        context.iter().chain(&quotes).for_each(|line| diagnostic.add_line(line));
        diagnostic
    }

    /// The lines of the source that the fault is on or, failing those, the same things printed afresh.
    fn quotes(&self, fault: &Fault, place: &Description) -> Vec<String> {
        let node = fault.place.node.and_then(|node| self.module.ctx.metadata.position(node));
        let mut offsets: Vec<usize> = fault.place.position(self.module).into_iter().chain(node).collect();
        if let Some(excerpts) = self.excerpts.as_ref().filter(|_| !offsets.is_empty()) {
            offsets.dedup_by_key(|offset| excerpts.line_and_column(*offset).0);
            return offsets.into_iter().map(|offset| excerpts.quote(offset)).collect();
        }
        let printed = place.instruction.iter().chain(&place.node).flat_map(|text| text.lines());
        printed.map(|line| format!("      | {line}")).collect()
    }

    fn repeats(&self, others: &[&Fault]) -> String {
        let mut globals: Vec<_> = others.iter().filter_map(|fault| fault.place.global).collect();
        globals.dedup();
        let mut names: Vec<_> =
            globals.iter().take(GLOBALS_PER_MESSAGE).map(|&id| self.describer.global(id)).collect();
        names.extend((globals.len() > GLOBALS_PER_MESSAGE).then(|| "...".to_owned()));
        let places = if names.is_empty() { String::new() } else { format!(", in {}", names.join(", ")) };
        format!("  and {} more like this{places}", others.len())
    }
}
