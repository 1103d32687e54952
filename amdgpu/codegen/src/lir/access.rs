//! Accesses to memory: where they go, how wide they may be, and what they may be moved past.

use bcforge_isa::{Class, Effects, Generation};

use super::{Op, Template};
use crate::mir::Kind;
use crate::subtarget::Subtarget;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Space {
    Flat,
    Global,
    Local,
    /// The global data share.
    Region,
    /// Behind a fat pointer. Only lowering sees it.
    Buffer,
    Private,
}

impl Space {
    /// Whether `ds_` instructions reach it.
    pub fn is_data_share(self) -> bool {
        matches!(self, Space::Local | Space::Region)
    }

    /// The memories in which its addresses may lie.
    pub fn reach(self) -> Memories {
        match self {
            Space::Flat => Memories::GLOBAL | Memories::LOCAL | Memories::PRIVATE,
            Space::Global | Space::Buffer => Memories::GLOBAL,
            Space::Local => Memories::LOCAL,
            Space::Region => Memories::REGION,
            Space::Private => Memories::PRIVATE,
        }
    }

    pub fn address_words(self) -> usize {
        if matches!(self, Space::Flat | Space::Global) { 2 } else { 1 }
    }
}

/// The cache policy of a memory instruction, in the fields of [`bcforge_isa::Modifiers`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Cache {
    pub glc: bool,
    pub slc: bool,
    pub dlc: bool,
    pub scc: bool,
    pub th: u8,
    pub scope: u8,
}

impl Cache {
    /// Adds the policy to what `mods` already ask for.
    pub fn apply(self, mods: &mut bcforge_isa::Modifiers) {
        (mods.glc, mods.slc) = (mods.glc | self.glc, mods.slc | self.slc);
        (mods.dlc, mods.scc) = (mods.dlc | self.dlc, mods.scc | self.scc);
        (mods.th, mods.scope) = (mods.th | self.th, mods.scope.max(self.scope));
    }
}

/// One access, of a size and alignment that its space allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Access {
    pub space: Space,
    pub bytes: u8,
    /// At most 64.
    pub align: u8,
    pub cache: Cache,
    pub is_volatile: bool,
    /// No store of this wave can have changed what the load reads.
    pub is_unchanging: bool,
    /// A load of less than a dword extends its sign.
    pub is_signed: bool,
    /// On Evergreen, what a global address is an offset into.
    pub resource: crate::r600::Resource,
}

impl Access {
    pub fn plain(space: Space, bytes: u8) -> Access {
        Access {
            space,
            bytes,
            align: 4,
            cache: Cache::default(),
            is_volatile: false,
            is_unchanging: false,
            is_signed: false,
            resource: Default::default(),
        }
    }

    /// Aligned dwords that the driver has set up.
    pub fn constant(bytes: u8) -> Access {
        Access { is_unchanging: true, ..Access::plain(Space::Global, bytes) }
    }

    pub fn words(self) -> usize {
        self.bytes.div_ceil(4).into()
    }

    /// Whether the scalar cache may serve it. That knows of no stores, and only of whole aligned dwords.
    pub fn may_be_scalar(self) -> bool {
        self.is_unchanging && self.align >= 4 && self.bytes >= 4
    }
}

/// The sizes of the accesses to one space.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Widths {
    /// The most bytes that one vector access moves.
    pub widest: u8,
    /// An access needs the alignment of its size, up to this much.
    pub strictest: u8,
    /// Whether there are accesses of three dwords.
    pub has_triples: bool,
    /// Whether one instruction moves two halves, each aligned to its own size.
    pub has_pairs: bool,
}

impl Widths {
    pub fn of(space: Space, subtarget: &Subtarget) -> Widths {
        let is_gfx6 = subtarget.is_before(Generation::Gfx7);
        let (widest, strictest) = match space {
            // A scratch buffer interleaves the lanes dword by dword.
            Space::Private if !subtarget.has_flat_scratch() => (4, 4),
            Space::Local | Space::Region => (if is_gfx6 { 8 } else { 16 }, 16),
            Space::Global | Space::Buffer if subtarget.unaligned_access && !is_gfx6 => (16, 1),
            // Should the address be in LDS, it must be aligned: before gfx9 by rule, and on gfx101x by erratum.
            Space::Flat if subtarget.is_before(Generation::Gfx9) => (16, 16),
            Space::Flat if subtarget.is_rdna1() && subtarget.spans_compute_units() => (16, 16),
            _ => (16, 4),
        };
        Widths { widest, strictest, has_triples: !is_gfx6, has_pairs: space == Space::Local && !is_gfx6 }
    }

    /// How many of `bytes` the first of the accesses like `access` moves.
    pub fn first_piece(self, access: Access, bytes: u32) -> u8 {
        let widest = if access.is_unchanging && access.align >= 4 { 64 } else { self.widest };
        let is_allowed = |size: u8| match size {
            8 | 16 if self.has_pairs => access.align >= size / 2,
            _ => {
                access.align >= size.next_power_of_two().min(self.strictest)
                    && (size != 12 || self.has_triples)
            }
        };
        let fits = |size: u8| size <= widest && u32::from(size) <= bytes;
        [64, 32, 16, 12, 8, 4, 2].into_iter().find(|&size| fits(size) && is_allowed(size)).unwrap_or(1)
    }
}

bitflags::bitflags! {
    /// Memories that share no address.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Memories: u8 {
        const GLOBAL = 1 << 0;
        const LOCAL = 1 << 1;
        const REGION = 1 << 2;
        const PRIVATE = 1 << 3;
    }
}

/// What an instruction must keep its order with, besides those that give it operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    Free,
    /// With whatever writes these.
    Reads(Memories),
    /// With whatever reads these, and with every other write. A volatile load and a fence count as writes.
    Writes(Memories),
    /// With everything. It may change `exec` or the rounding mode, or not return.
    Fixed,
}

impl Op {
    pub fn order(&self) -> Order {
        match self {
            Op::Load(access) if !access.is_volatile => Order::Reads(access.space.reach()),
            Op::Load(access) | Op::Store(access) | Op::Atomic(access, _) => {
                Order::Writes(access.space.reach())
            }
            Op::Drain(_) => Order::Writes(Memories::all()),
            Op::Machine(template) => template.order(),
            Op::Evergreen(_) => Order::Fixed,
            _ => Order::Free,
        }
    }
}

impl Template {
    fn order(&self) -> Order {
        let Kind::Machine { op, ref mods, .. } = self.kind else { return Order::Fixed };
        let is_plain_buffer = op.class() == Class::Buffer && !mods.lds;
        match (self.has_effects, op.effects().intersects(Effects::ATOMIC)) {
            (false, false) if op.class().is_valu() => Order::Free,
            // A resource may describe private memory too.
            (false, true) if is_plain_buffer => Order::Reads(Memories::GLOBAL | Memories::PRIVATE),
            (true, true) if is_plain_buffer => Order::Writes(Memories::GLOBAL | Memories::PRIVATE),
            _ => Order::Fixed,
        }
    }
}
