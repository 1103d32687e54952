//! The waits, cache bits and invalidations that make atomics, fences and volatile accesses mean what
//! they say. The rules are those of "Memory Model" in LLVM's AMDGPUUsage.

use bcforge_ir::{self as ir, InstId, MdKind, Ordering, SyncScope, TypeId};
use bcforge_isa::{Features, Generation, op};

use super::Lowerer;
use super::access::Pointer;
use crate::error::{Fault, Result};
use crate::lir::{Cache, Op, Space, Template};
use crate::mir::Drain;
use crate::subtarget::Os;

/// gfx12's temporal hint for data that will not be used again soon, and that for its last use.
const TH_NON_TEMPORAL: u8 = 1;
const TH_LAST_USE: u8 = 3;

/// What an instruction does to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    Load,
    Store,
    Update,
}

/// Who must see an access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reach {
    Wave,
    Group,
    Device,
    System,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Scope {
    pub reach: Reach,
    orders_global: bool,
    orders_local: bool,
}

fn acquires(ordering: Ordering) -> bool {
    matches!(ordering, Ordering::Acquire | Ordering::AcqRel | Ordering::SeqCst)
}

fn releases(ordering: Ordering) -> bool {
    matches!(ordering, Ordering::Release | Ordering::AcqRel | Ordering::SeqCst)
}

impl Lowerer<'_> {
    /// The scope of an access to `space`, or of a fence.
    pub(super) fn scope(&self, scope: SyncScope, space: Option<Space>) -> Result<Scope> {
        let name = self.ctx.sync_scope_name(scope);
        let own_space_only = name.strip_suffix(b"one-as").map(|rest| rest.strip_suffix(b"-").unwrap_or(rest));
        let reach = match own_space_only.unwrap_or(name) {
            b"singlethread" | b"wavefront" => Reach::Wave,
            b"workgroup" => Reach::Group,
            b"cluster" | b"agent" => Reach::Device,
            b"" => Reach::System,
            _ => return Err(Fault::unsupported(format!("syncscope(\"{}\")", name.escape_ascii()))),
        };
        let widest = match space {
            Some(Space::Private) => Reach::Wave,
            Some(Space::Local) => Reach::Group,
            Some(Space::Region) => Reach::Device,
            _ => Reach::System,
        };
        // LDS accesses are in order among themselves, so they only need a wait against other spaces.
        let orders_global = own_space_only.is_none() || !space.is_some_and(Space::is_data_share);
        Ok(Scope { reach: reach.min(widest), orders_global, orders_local: own_space_only.is_none() })
    }

    /// Whether the waves in scope may be behind different vector caches.
    fn crosses_caches(&self, scope: Scope) -> bool {
        let least = if self.subtarget.spans_compute_units() { Reach::Group } else { Reach::Device };
        scope.orders_global && scope.reach >= least
    }

    pub(super) fn drain(&mut self, drain: Drain) {
        self.b.append(Op::Drain(drain), &[], []);
    }

    /// Hardware keeps the accesses of one wave in order, so it is enough that the compiler does too.
    pub(super) fn keep_order(&mut self) {
        if self.program.chip.is_none() {
            self.drain(Drain::default());
        }
    }

    fn maintain_cache(&mut self, op: bcforge_isa::Op, reach: Reach) {
        let names_scope =
            matches!(op, op::GLOBAL_INV | op::GLOBAL_WB) || self.subtarget.has_feature(Features::CDNA3);
        let cache = if names_scope { self.scope_bits(reach) } else { Cache::default() };
        self.b.machine(Template::new(op, &[], &[]).with_mods(|mods| cache.apply(mods)), &[]);
    }

    /// What must come before an access or fence of this ordering.
    pub(super) fn release(&mut self, ordering: Ordering, scope: Scope) {
        if !releases(ordering) {
            return;
        }
        if scope.reach < Reach::Group {
            return self.keep_order();
        }
        let least = if self.subtarget.has_feature(Features::CDNA3) { Reach::Device } else { Reach::System };
        let write_back = [op::BUFFER_WBL2, op::GLOBAL_WB].into_iter().find(|&op| self.subtarget.has(op));
        if let Some(op) = write_back.filter(|_| scope.orders_global && scope.reach >= least) {
            if self.subtarget.is_gfx12() {
                // The write-back does not wait for the accesses before it.
                self.drain(Drain::memory(true, false));
            }
            self.maintain_cache(op, scope.reach);
        }
        self.complete_earlier(scope);
    }

    fn complete_earlier(&mut self, scope: Scope) {
        let vector = self.crosses_caches(scope) || (scope.orders_global && self.subtarget.is_rdna());
        self.drain(Drain::memory(vector, scope.orders_local));
    }

    /// What must come after one.
    pub(super) fn acquire(&mut self, ordering: Ordering, scope: Scope) {
        if !acquires(ordering) {
            return;
        }
        if scope.reach < Reach::Group {
            return self.keep_order();
        }
        let (vector, subtarget) = (self.crosses_caches(scope), self.subtarget);
        self.drain(Drain::memory(vector, scope.orders_local));
        let invalidations: &[_] = match subtarget.generation() {
            _ if !vector => &[],
            Generation::Gfx12 => &[op::GLOBAL_INV],
            _ if subtarget.is_rdna() && scope.reach == Reach::Group => &[op::BUFFER_GL0_INV],
            _ if subtarget.is_rdna() => &[op::BUFFER_GL1_INV, op::BUFFER_GL0_INV],
            _ if subtarget.has(op::BUFFER_INV) => &[op::BUFFER_INV],
            _ if subtarget.has(op::BUFFER_INVL2) && scope.reach == Reach::System => {
                &[op::BUFFER_INVL2, op::BUFFER_WBINVL1_VOL]
            }
            // Graphics drivers do not mark shared memory as volatile.
            Generation::Gfx6 => &[op::BUFFER_WBINVL1],
            _ if matches!(subtarget.os, Os::Mesa | Os::Pal) => &[op::BUFFER_WBINVL1],
            _ => &[op::BUFFER_WBINVL1_VOL],
        };
        invalidations.iter().for_each(|&op| self.maintain_cache(op, scope.reach));
    }

    pub(super) fn fence(&mut self, ordering: Ordering, scope: SyncScope) -> Result<()> {
        let scope = self.scope(scope, None)?;
        self.release(ordering, scope);
        self.acquire(ordering, scope);
        Ok(())
    }

    /// How gfx942 and gfx12 name a scope in an instruction.
    fn scope_bits(&self, reach: Reach) -> Cache {
        match reach {
            Reach::Group if self.subtarget.is_gfx12() && !self.subtarget.spans_compute_units() => {
                Cache::default()
            }
            _ if self.subtarget.is_gfx12() => Cache { scope: reach as u8, ..Cache::default() },
            _ => Cache {
                glc: matches!(reach, Reach::Group | Reach::System),
                scc: reach >= Reach::Device,
                ..Cache::default()
            },
        }
    }

    /// The bits that make an atomic access coherent with the other waves in scope.
    pub(super) fn coherent_cache(&self, action: Action, scope: Scope, space: Space) -> Cache {
        let is_cdna3 = self.subtarget.has_feature(Features::CDNA3);
        match action {
            _ if !matches!(space, Space::Flat | Space::Global | Space::Buffer) => Cache::default(),
            Action::Update if is_cdna3 => Cache { scc: scope.reach == Reach::System, ..Cache::default() },
            _ if is_cdna3 || self.subtarget.is_gfx12() => self.scope_bits(scope.reach),
            Action::Load => {
                let glc = self.crosses_caches(scope);
                let dlc =
                    glc && scope.reach >= Reach::Device && self.subtarget.generation() == Generation::Gfx10;
                Cache { glc, dlc, ..Cache::default() }
            }
            _ => Cache::default(),
        }
    }

    pub(super) fn volatile_cache(&self, is_store: bool) -> Cache {
        if self.subtarget.is_gfx12() || self.subtarget.has_feature(Features::CDNA3) {
            return self.scope_bits(Reach::System);
        }
        let least = if is_store { Generation::Gfx11 } else { Generation::Gfx10 };
        Cache { glc: !is_store, dlc: self.subtarget.generation() >= least, ..Cache::default() }
    }

    /// The policy of an access that is not atomic.
    fn plain_cache(&self, inst: InstId, is_volatile: bool, is_store: bool) -> Cache {
        let is_streaming = self.body.attachment(inst, MdKind::NONTEMPORAL).is_some();
        let cache = if is_volatile { self.volatile_cache(is_store) } else { Cache::default() };
        match self.subtarget.generation() {
            Generation::Gfx12 if !is_store && self.has_note(inst, "amdgpu.last.use") => {
                Cache { th: TH_LAST_USE, ..cache }
            }
            Generation::Gfx12 if is_streaming => Cache { th: TH_NON_TEMPORAL, ..cache },
            _ if is_volatile || !is_streaming => cache,
            _ if self.subtarget.has_feature(Features::CDNA3) => Cache { slc: true, ..cache },
            generation => Cache {
                glc: is_store || generation < Generation::Gfx10,
                slc: true,
                dlc: generation >= Generation::Gfx11,
                ..cache
            },
        }
    }

    /// On gfx12 a store that bypasses every cache must not overtake earlier accesses.
    pub(super) fn prepare_volatile(&mut self, is_store: bool) {
        if is_store && self.subtarget.is_gfx12() {
            self.drain(Drain::memory(true, true));
        }
    }

    /// A volatile access completes before anything else starts.
    pub(super) fn complete_volatile(&mut self, is_store: bool) {
        self.drain(Drain { vector_loads: !is_store, vector_stores: is_store, ..Drain::default() });
    }

    /// An atomic access must be one instruction.
    pub(super) fn check_atomic(&self, ty: TypeId, align: u64) -> Result<u32> {
        let bytes = self.shape(ty)?.bits() / 8;
        if !matches!(bytes, 1 | 2 | 4 | 8) || align < bytes.into() {
            return Err(Fault::unsupported(format!(
                "an atomic access of {bytes} bytes with alignment {align}"
            )));
        }
        Ok(bytes)
    }

    /// Performs the load or store `inst` of a value of type `ty`, with all that its flags ask for.
    pub(super) fn with_memory_model<T>(
        &mut self,
        inst: InstId,
        access: ir::Access,
        pointer: &mut Pointer,
        ty: TypeId,
        perform: impl FnOnce(&mut Self, &Pointer) -> Result<T>,
    ) -> Result<T> {
        let (is_store, is_atomic) =
            (matches!(self.body[inst].op, ir::Op::Store(_)), access.ordering != Ordering::NotAtomic);
        let (scope, is_cached) =
            (self.scope(access.scope, Some(pointer.space()))?, !pointer.space().is_data_share());
        if is_atomic {
            self.check_atomic(ty, pointer.align)?;
        }
        pointer.access.is_volatile = access.volatile || is_atomic;
        let action = if is_store { Action::Store } else { Action::Load };
        pointer.access.cache = match access.ordering {
            _ if !is_cached || pointer.access.is_unchanging => Cache::default(),
            Ordering::NotAtomic => self.plain_cache(inst, access.volatile, is_store),
            Ordering::Unordered => Cache::default(),
            _ => self.coherent_cache(action, scope, pointer.space()),
        };
        let is_volatile = access.volatile && !is_atomic && is_cached;
        if is_volatile {
            self.prepare_volatile(is_store);
        } else if is_store {
            self.release(access.ordering, scope);
        } else if access.ordering == Ordering::SeqCst && scope.reach >= Reach::Group {
            self.complete_earlier(scope);
        }
        let result = perform(self, pointer)?;
        if is_volatile {
            self.complete_volatile(is_store);
        }
        if !is_store {
            self.acquire(access.ordering, scope);
        }
        Ok(result)
    }
}
