//! Gives LDS variables their addresses.
//!
//! The variables that callable functions name form one block at address zero, in every kernel that may
//! call such a function. A kernel's own variables follow, and then its dynamic LDS: the external
//! variables of no size, which all share one address. Shaders count as kernels here.
//!
//! LLVM may have done all this already. Then each variable has a fixed address, and each kernel states its size.
//!
//! The few variables in the global data share have the same addresses in every function.

use std::cmp::Reverse;

use bcforge_ir::{GlobalId, Module};
use hashbrown::HashMap;

use super::Program;
use super::routine::{attachment, is_entry, number_in};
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

/// The one address that a variable's `!absolute_symbol` allows.
pub(super) fn fixed_address(module: &Module, variable: GlobalId) -> Option<u32> {
    let &[start, end] = attachment(module, variable, "absolute_symbol")? else { return None };
    let (start, end) = (module.ctx.md_u64(start)?, module.ctx.md_u64(end)?);
    u32::try_from(start).ok().filter(|_| end == start + 1)
}

/// The bytes at address zero that a kernel asks for, whether or not it names a variable there.
fn stated_size(module: &Module, kernel: GlobalId) -> Option<u32> {
    number_in(&module.ctx, module.globals[kernel].as_function()?.attributes, "amdgpu-lds-size", 0)
}

/// The shared block is laid out before any kernel's variables, so it could cover a fixed address among those.
fn check_not_mixed(program: &Program<'_>, shared: &Arena) -> Result<(), Error> {
    let (module, calls) = (program.module, &program.calls);
    let is_fixed = |id: GlobalId| fixed_address(module, id).is_some();
    let mut named = calls.functions.iter().flat_map(|&id| calls.nodes[id].lds.iter().copied());
    match named.find(|&id| is_fixed(id)) {
        Some(fixed) if !shared.addresses.keys().all(|&id| is_fixed(id)) => {
            let what = "a fixed LDS address, beside functions whose LDS variables have none,";
            Err(Fault::unsupported(what).in_global(module, fixed))
        }
        _ => Ok(()),
    }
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
            let is_dynamic = size == 0 && module.is_declaration(id);
            if is_dynamic {
                self.dynamic_align = self.dynamic_align.max(Some(align));
            }
            if let Some(address) = fixed_address(module, id).map(u64::from) {
                self.addresses.insert(id, address);
                self.size = self.size.max(address.saturating_add(size)).min(u32::MAX.into());
            } else if !is_dynamic {
                sized.push((Reverse(align), id, size));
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
        check_not_mixed(program, &layout.shared)?;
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
            arena.size = arena.size.max(stated_size(module, kernel).unwrap_or(0).into());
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
