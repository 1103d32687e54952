//! The verifier's faults, as text for people and as JSON for tools.

use std::collections::BTreeMap;

use bcforge_ir::{Error, Location, Module};
use bcforge_verifier::{Code, Describer, Description, Fault, Report};
use serde_json::{Value, json};

use super::{Excerpts, Source};

/// How many different messages are shown for one code.
const MESSAGES_PER_CODE: usize = 10;

/// How many of the other globals that have the same fault are named.
const GLOBALS_PER_MESSAGE: usize = 4;

/// Whether faults stop the command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// They do.
    Error,
    /// They are put right, and the command goes on.
    Warning,
}

/// Writes the faults of one module as text.
pub struct TextReport<'a> {
    name: String,
    module: &'a Module,
    describer: Describer<'a>,
    excerpts: Option<Excerpts<'a>>,
    label: &'static str,
    lines: Vec<String>,
}

impl<'a> TextReport<'a> {
    /// `module` was read from `source`.
    pub fn new(source: &Source<'a>, module: &'a Module, severity: Severity) -> Self {
        let label = if severity == Severity::Error { "error" } else { "warning" };
        let (describer, excerpts) = (Describer::new(module), source.excerpts());
        Self { name: source.name(), module, describer, excerpts, label, lines: Vec::new() }
    }

    /// Every fault, one by one.
    pub fn all(mut self, report: &Report) -> String {
        self.faults(report.faults());
        self.lines.join("\n")
    }

    /// The faults with the `wanted` codes, with repeats counted rather than shown.
    pub fn grouped(mut self, report: &Report, wanted: impl Fn(Code) -> bool) -> String {
        let mut shown_and_hidden = BTreeMap::<Code, (usize, usize)>::new();
        for group in report.groups().into_iter().filter(|group| wanted(group[0].code)) {
            let (shown, hidden) = shown_and_hidden.entry(group[0].code).or_default();
            if *shown == MESSAGES_PER_CODE {
                *hidden += group.len();
                continue;
            }
            *shown += 1;
            self.faults(std::slice::from_ref(group[0]));
            self.repeats(&group[1..]);
        }
        for (code, (_, hidden)) in shown_and_hidden.into_iter().filter(|(_, (_, hidden))| *hidden > 0) {
            self.lines.push(format!(
                "{}[{code}]: {}: {hidden} more; `bc-verify --all` shows each",
                self.label, self.name
            ));
        }
        self.lines.join("\n")
    }

    fn faults(&mut self, faults: &[Fault]) {
        for (fault, place) in faults.iter().zip(self.describer.describe(faults)) {
            let in_text = self.excerpts.as_ref().zip(fault.place.position(self.module));
            let numbers = in_text.map(|(excerpts, offset)| excerpts.line_and_column(offset));
            let numbers = numbers.map(|(line, column)| format!(":{line}:{column}")).unwrap_or_default();
            self.lines
                .push(format!("{}[{}]: {}{numbers}: {}", self.label, fault.code, self.name, fault.message));
            self.lines.extend(place.global.as_ref().map(|global| match &place.block {
                Some(block) => format!("  in {global}, block {block}"),
                None => format!("  in {global}"),
            }));
            self.lines.extend(self.quotes(fault, &place));
        }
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

    fn repeats(&mut self, others: &[&Fault]) {
        if others.is_empty() {
            return;
        }
        let mut globals: Vec<_> = others.iter().filter_map(|fault| fault.place.global).collect();
        globals.dedup();
        let mut names: Vec<_> =
            globals.iter().take(GLOBALS_PER_MESSAGE).map(|&id| self.describer.global(id)).collect();
        names.extend((globals.len() > GLOBALS_PER_MESSAGE).then(|| "...".to_owned()));
        let places = if names.is_empty() { String::new() } else { format!(", in {}", names.join(", ")) };
        self.lines.push(format!("  and {} more like this{places}", others.len()));
    }
}

/// One object for each fault.
pub fn faults_as_json(source: &Source<'_>, module: &Module, report: &Report) -> Vec<Value> {
    if report.is_valid() {
        return Vec::new();
    }
    let (places, excerpts) = (Describer::new(module).describe(report.faults()), source.excerpts());
    let object = |(fault, place): (&Fault, Description)| {
        let numbers = excerpts
            .as_ref()
            .zip(fault.place.position(module))
            .map(|(text, offset)| text.line_and_column(offset));
        json!({
            "code": fault.code.name(),
            "message": fault.message,
            "global": place.global,
            "block": place.block,
            "instruction": place.instruction,
            "node": place.node,
            "line": numbers.map(|(line, _)| line),
            "column": numbers.map(|(_, column)| column),
        })
    };
    report.faults().iter().zip(places).map(object).collect()
}

/// The object for a module that cannot be read.
pub fn error_as_json(source: &Source<'_>, error: &Error) -> Value {
    let mut object = json!({"code": "unreadable", "message": error.message()});
    match (error.location(), source.excerpts()) {
        (&Location::Text { offset }, Some(excerpts)) => {
            let (line, column) = excerpts.line_and_column(offset);
            (object["line"], object["column"]) = (line.into(), column.into());
        }
        (Location::Bitcode(place), _) => {
            (object["bit"], object["global"]) = (place.bit.into(), json!(place.function))
        }
        _ => {}
    }
    object
}
