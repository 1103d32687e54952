//! The waits, cache bits and invalidations that make atomics, fences and volatile accesses mean what
//! they say. The rules are those of "Memory Model" in LLVM's AMDGPUUsage.

use bcforge_ir::{self as ir, InstId, MdKind, Ordering, SyncScope, TypeId};
use bcforge_isa::{Generation, op};

use super::Lowerer;
use super::access::Pointer;
use crate::error::{Fault, Result};
use crate::lir::{Cache, Op, Space, Template};
use crate::mir::Drain;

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
            _ => Reach::System,
        };
        // LDS accesses are in order among themselves, so they only need a wait against other spaces.
        let orders_global = own_space_only.is_none() || space != Some(Space::Local);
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

    /// What must come before an access or fence of this ordering.
    pub(super) fn release(&mut self, ordering: Ordering, scope: Scope) {
        if releases(ordering) && scope.reach >= Reach::Group {
            let vector = self.crosses_caches(scope) || (scope.orders_global && self.subtarget.is_rdna());
            self.drain(Drain { vector_loads: vector, vector_stores: vector, local: scope.orders_local });
        }
    }

    /// What must come after one.
    pub(super) fn acquire(&mut self, ordering: Ordering, scope: Scope) {
        if !acquires(ordering) || scope.reach < Reach::Group {
            return;
        }
        let vector = self.crosses_caches(scope);
        self.drain(Drain { vector_loads: vector, vector_stores: vector, local: scope.orders_local });
        let invalidations: &[_] = match (vector, self.subtarget.is_rdna(), scope.reach) {
            (false, ..) => &[],
            (_, false, _) => &[op::BUFFER_WBINVL1_VOL],
            (_, true, Reach::Group) => &[op::BUFFER_GL0_INV],
            (_, true, _) => &[op::BUFFER_GL1_INV, op::BUFFER_GL0_INV],
        };
        invalidations.iter().for_each(|&op| drop(self.b.machine(Template::new(op, &[], &[]), &[])));
    }

    pub(super) fn fence(&mut self, ordering: Ordering, scope: SyncScope) -> Result<()> {
        let scope = self.scope(scope, None)?;
        self.release(ordering, scope);
        self.acquire(ordering, scope);
        Ok(())
    }

    /// The bits that make a load see the stores of the other waves in scope.
    pub(super) fn coherent_load(&self, scope: Scope) -> Cache {
        let glc = self.crosses_caches(scope);
        let dlc = glc && scope.reach >= Reach::Device && self.subtarget.generation() == Generation::Gfx10;
        Cache { glc, slc: false, dlc }
    }

    pub(super) fn volatile_cache(&self, is_store: bool) -> Cache {
        let least = if is_store { Generation::Gfx11 } else { Generation::Gfx10 };
        Cache { glc: !is_store, slc: false, dlc: self.subtarget.generation() >= least }
    }

    fn streaming_cache(&self, is_store: bool) -> Cache {
        let dlc = self.subtarget.generation() >= Generation::Gfx11;
        Cache { glc: is_store || !self.subtarget.is_rdna(), slc: true, dlc }
    }

    /// A volatile access completes before anything else starts.
    pub(super) fn complete_volatile(&mut self, is_store: bool) {
        self.drain(Drain { vector_loads: !is_store, vector_stores: is_store, local: false });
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
            (self.scope(access.scope, Some(pointer.space()))?, pointer.space() != Space::Local);
        if is_atomic {
            self.check_atomic(ty, pointer.align)?;
        }
        pointer.access.is_volatile = access.volatile || is_atomic;
        pointer.access.cache = match access.ordering {
            _ if !is_cached => Cache::default(),
            Ordering::NotAtomic if access.volatile => self.volatile_cache(is_store),
            Ordering::NotAtomic
                if self.body.attachment(inst, MdKind::NONTEMPORAL).is_some()
                    && !pointer.access.may_be_scalar =>
            {
                self.streaming_cache(is_store)
            }
            ordering if ordering >= Ordering::Monotonic && !is_store => self.coherent_load(scope),
            _ => Cache::default(),
        };
        self.release(access.ordering, scope);
        let result = perform(self, pointer)?;
        if access.volatile && !is_atomic && is_cached {
            self.complete_volatile(is_store);
        }
        if !is_store {
            self.acquire(access.ordering, scope);
        }
        Ok(result)
    }
}
