//! Gives LDS variables their addresses.
//!
//! The variables that callable functions name form one block at address zero, in every kernel that may
//! call such a function. A kernel's own variables follow, and then its dynamic LDS: the external
//! variables of no size, which all share one address. Shaders count as kernels here.
//!
//! The few variables in the global data share have the same addresses in every function.

use std::cmp::Reverse;

use bcforge_ir::GlobalId;
use hashbrown::HashMap;

use super::Program;
use super::routine::is_entry;
use crate::error::{Error, Fault};

#[derive(Clone, Debug, Default)]
struct Arena {
    addresses: HashMap<GlobalId, u64>,
    size: u64,
    /// The alignment of the dynamic LDS, if any is named.
    dynamic_align: Option<u64>,
}

#[derive(Default)]
pub(crate) struct LdsLayout {
    shared: Arena,
    kernels: HashMap<GlobalId, Arena>,
    gds: Arena,
}

impl Arena {
    fn add(&mut self, program: &Program<'_>, variables: impl Iterator<Item = GlobalId>) -> Result<(), Error> {
        let (module, layout) = (program.module, &program.layout);
        let mut sized = Vec::new();
        for id in variables {
            let global = &module.globals[id];
            if global
                .as_variable()
                .is_none_or(|v| v.initializer.is_some_and(|value| !module.ctx.constants.is_undefined(value)))
            {
                return Err(Fault::unsupported("an initial value in LDS").in_global(module, id));
            }
            let size = layout.alloc_size(&module.ctx.types, global.ty);
            let align =
                global.align.unwrap_or_else(|| layout.abi_align(&module.ctx.types, global.ty)).bytes();
            match size == 0 && module.is_declaration(id) {
                true => self.dynamic_align = self.dynamic_align.max(Some(align)),
                false => sized.push((Reverse(align), id, size)),
            }
        }
        sized.sort_unstable();
        sized.dedup();
        for (Reverse(align), id, size) in sized {
            let address = self.size.next_multiple_of(align);
            self.addresses.insert(id, address);
            self.size = address.saturating_add(size).min(u32::MAX.into());
        }
        Ok(())
    }
}

impl LdsLayout {
    pub(super) fn new(program: &Program<'_>) -> Result<LdsLayout, Error> {
        let calls = &program.calls;
        let (kernels, others): (Vec<GlobalId>, Vec<GlobalId>) =
            calls.functions.iter().partition(|&&id| is_entry(program.module, id));
        let mut layout = LdsLayout::default();
        layout.shared.add(program, others.iter().flat_map(|&id| calls.nodes[id].lds.iter().copied()))?;
        let module = program.module;
        let in_gds =
            |&id: &GlobalId| module.globals[id].address_space(&module.ctx) == crate::abi::space::REGION;
        layout.gds.add(program, module.globals.variables().filter(in_gds))?;
        for &kernel in &kernels {
            let mut arena =
                if calls.needs[kernel].shared_lds { layout.shared.clone() } else { Arena::default() };
            let own: Vec<GlobalId> = calls.nodes[kernel]
                .lds
                .iter()
                .copied()
                .filter(|id| !arena.addresses.contains_key(id))
                .collect();
            arena.add(program, own.into_iter())?;
            arena.size = arena.size.next_multiple_of(arena.dynamic_align.unwrap_or(1));
            layout.kernels.insert(kernel, arena);
        }
        if layout.shared.dynamic_align.is_some() {
            layout
                .align_dynamic_lds(kernels.iter().copied().filter(|&kernel| calls.needs[kernel].shared_lds));
        }
        let (limit, chip) = (program.subtarget.lds_bytes(), program.subtarget.processor.name);
        match kernels
            .iter()
            .map(|kernel| (*kernel, layout.kernels[kernel].size))
            .find(|&(_, size)| size > limit.into())
        {
            Some((kernel, size)) => {
                Err(Fault::limit(format!("{size} bytes of LDS are more than the {limit} of {chip}"))
                    .in_global(program.module, kernel))
            }
            None => Ok(layout),
        }
    }

    /// A function knows one address for dynamic LDS, so it must start there in all the `kernels`.
    fn align_dynamic_lds(&mut self, kernels: impl Iterator<Item = GlobalId> + Clone) {
        let arenas = || kernels.clone().map(|kernel| &self.kernels[&kernel]).chain([&self.shared]);
        let align = arenas().filter_map(|arena| arena.dynamic_align).max().unwrap_or(1);
        self.shared.size = arenas().map(|arena| arena.size).max().unwrap_or(0).next_multiple_of(align);
        for kernel in kernels {
            self.kernels.entry(kernel).or_default().size = self.shared.size;
        }
    }

    fn arena(&self, function: GlobalId) -> &Arena {
        self.kernels.get(&function).unwrap_or(&self.shared)
    }

    pub fn address(&self, function: GlobalId, variable: GlobalId) -> u32 {
        let arena = self.arena(function);
        *arena.addresses.get(&variable).unwrap_or(&arena.size) as u32
    }

    /// Where a variable lies among those in the global data share.
    pub fn gds_address(&self, variable: GlobalId) -> u32 {
        *self.gds.addresses.get(&variable).unwrap_or(&self.gds.size) as u32
    }

    pub fn gds_size(&self) -> u32 {
        self.gds.size as u32
    }

    pub fn static_size(&self, function: GlobalId) -> u32 {
        self.arena(function).size as u32
    }

    pub(super) fn is_dynamic(&self, kernel: GlobalId) -> bool {
        self.arena(kernel).dynamic_align.is_some()
    }
}
