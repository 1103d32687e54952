//! Writing the sections of a module's text in order, each on as many threads as suit it.

use std::io::{self, Write};
use std::ops::Range;

use super::struct_order::{StructOrder, identified_structs, used_structs};
use super::{Printer, Shared, summary};
use crate::{Body, GlobalId, Module, parallel};

/// Printing a global takes about as long as so many instructions or nodes.
const GLOBAL_WEIGHT: usize = 4;

/// Writes a module as text. It makes few and large writes, so `sink` needs no buffer.
pub fn print(module: &Module, sink: &mut dyn Write) -> io::Result<()> {
    let mut shared = Shared::new(module, used_structs(module));
    Sections { shared: &shared, module, sink }.before_functions()?;
    // Numbering leaves a batch in the cache for printing.
    let functions = Vec::from_iter(module.globals.functions());
    let (batches, count) = parallel::batches(&function_runs(module, &functions));
    for batch in batches.into_iter().map(|batch| &functions[batch]) {
        shared.add_functions(module, batch);
        Sections { shared: &shared, module, sink }.functions(batch, count)?;
    }
    Sections { shared: &shared, module, sink }.after_functions()
}

fn function_runs(module: &Module, ids: &[GlobalId]) -> Vec<Range<usize>> {
    parallel::runs(ids.iter().map(|&id| GLOBAL_WEIGHT + module.bodies.get(id).map_or(0, Body::inst_count)))
}

/// Writes a module's text while only a few of its bodies are at hand at a time.
///
/// The module has no unnamed structure and takes the address of no block, since the text of either depends on bodies
/// far from where it stands.
pub(crate) struct Instalments {
    shared: Shared,
    structs: StructOrder,
}

impl Instalments {
    /// Writes all before the functions. The structures are not in order yet, since that depends on the bodies.
    pub(crate) fn start(module: &Module, sink: &mut dyn Write) -> io::Result<Instalments> {
        let shared = Shared::new(module, identified_structs(&module.ctx).collect());
        Sections { shared: &shared, module, sink }.before_functions()?;
        Ok(Instalments { shared, structs: StructOrder::new(module) })
    }

    /// Writes the next functions, as one of so many like batches.
    pub(crate) fn add(
        &mut self,
        module: &Module,
        functions: &[GlobalId],
        batches: usize,
        sink: &mut dyn Write,
    ) -> io::Result<()> {
        self.structs.add_globals(module, functions.iter().copied());
        self.shared.add_functions(module, functions);
        Sections { shared: &self.shared, module, sink }.functions(functions, batches)
    }

    /// Writes the rest, and gives what must replace as many bytes at the start. There is no such text if a structure
    /// turns out to be unused.
    pub(crate) fn finish(mut self, module: &Module, sink: &mut dyn Write) -> io::Result<Option<Vec<u8>>> {
        let used = self.structs.finish(module);
        if used.len() != self.shared.types.defined.len() {
            return Ok(None);
        }
        self.shared.types.defined = used;
        Sections { shared: &self.shared, module, sink }.after_functions()?;
        Ok(Some(self.shared.render(module, |printer| printer.header()).text().to_vec()))
    }
}

struct Sections<'a> {
    shared: &'a Shared,
    module: &'a Module,
    sink: &'a mut dyn Write,
}

impl Sections<'_> {
    fn before_functions(&mut self) -> io::Result<()> {
        let globals = &self.module.globals;
        self.write(|printer| printer.header())?;
        for ids in
            [Vec::from_iter(globals.variables()), globals.aliases().collect(), globals.ifuncs().collect()]
        {
            if !ids.is_empty() {
                self.sink.write_all(b"\n")?;
            }
            let runs = parallel::even_runs(ids.len(), GLOBAL_WEIGHT);
            self.write_runs(&runs, 1, |printer, run| ids[run].iter().for_each(|&id| printer.global(id)))?;
        }
        Ok(())
    }

    fn functions(&mut self, ids: &[GlobalId], batches: usize) -> io::Result<()> {
        let runs = function_runs(self.module, ids);
        self.write_runs(&runs, batches, |printer, run| ids[run].iter().for_each(|&id| printer.function(id)))
    }

    fn after_functions(&mut self) -> io::Result<()> {
        let nodes = &self.shared.numbering.nodes;
        self.write(|printer| printer.trailer())?;
        let runs = parallel::even_runs(nodes.len(), 1);
        self.write_runs(&runs, 1, |printer, run| printer.node_definitions(&nodes[run]))?;
        let Some(summary) = &self.module.summary else { return Ok(()) };
        summary::print(summary, self.shared.spare.take().unwrap_or_default(), self.sink)
    }

    fn write(&mut self, print: impl FnOnce(&mut Printer<'_>)) -> io::Result<()> {
        self.sink.write_all(self.shared.render(self.module, print).text())
    }

    /// Prints runs in parallel, and writes them in order.
    fn write_runs(
        &mut self,
        runs: &[Range<usize>],
        batches: usize,
        print: impl Fn(&mut Printer<'_>, Range<usize>) + Sync,
    ) -> io::Result<()> {
        let (shared, module) = (self.shared, self.module);
        let render = |run: Range<usize>| {
            shared.render(module, |printer| {
                printer.out = shared.spare.take().unwrap_or_default();
                print(printer, run);
            })
        };
        parallel::stream_batch(runs, batches, render, |mut buffer| {
            self.sink.write_all(buffer.text())?;
            buffer.clear();
            shared.spare.give(buffer);
            Ok(())
        })
    }
}
