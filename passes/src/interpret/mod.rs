//! A reference interpreter, which says what a module means. It tracks poison, and stops at undefined behaviour.
//!
//! ```
//! use bcforge_passes::interpret::{Datum, Machine, Options};
//!
//! let text = b"define i8 @next(i8 %x) {
//!     %y = add nsw i8 %x, 1
//!     ret i8 %y
//! }";
//! let module = bcforge_ir::read(text, &bcforge_ir::ReadOptions::new("next.ll"))?;
//! let next = module.global_named(b"next").unwrap();
//! let mut machine = Machine::new(&module, Options::default())?;
//! assert_eq!(machine.call(next, &[Datum::Bits(5)])?, Datum::Bits(6));
//! assert_eq!(machine.call(next, &[Datum::Bits(127)])?, Datum::Poison);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Where IR allows several results, a run gives one of them:
//!
//! - `undef`, frozen poison and fresh memory consist of [`Options::fill`]. What depends on them shows as a
//!   difference between two runs with different fills.
//! - A NaN that is computed is the positive quiet one. Denormals are kept, `llvm.fmuladd` is fused, and the only
//!   fast-math flags with an effect are `nnan` and `ninf`.
//! - A pointer is a bare address, the same in every address space. An access is checked against the object
//!   that the address lies in, not the one that it was derived from.
//! - A `void` function without a body does nothing.
//!
//! Integers have at most 128 bits, and memory tracks poison by whole bytes. There are no exceptions, scalable
//! vectors or operations across lanes.

mod access;
mod constants;
mod datum;
mod float;
mod integer;
mod intrinsics;
mod launch;
mod layout;
mod memory;
mod operations;
mod promises;
mod stop;
mod thread;

use bcforge_ir::intrinsics::Intrinsic;
use bcforge_ir::{Align, GlobalId, Module};
use hashbrown::HashMap;

pub use self::datum::Datum;
use self::launch::WorkItem;
use self::layout::Layout;
pub use self::memory::Byte;
use self::memory::Memory;
pub use self::stop::{Stop, StopKind};
use self::thread::Pause;

/// What a run may choose.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The value of every byte that IR leaves open.
    pub fill: u8,
    /// The most instructions that one machine runs in all.
    pub max_steps: u64,
}

impl Default for Options {
    fn default() -> Options {
        Options { fill: 0, max_steps: 100_000_000 }
    }
}

/// A module, which must pass the verifier, with its memory.
#[derive(Clone)]
pub struct Machine<'m> {
    module: &'m Module,
    layout: Layout<'m>,
    options: Options,
    memory: Memory,
    addresses: HashMap<GlobalId, u64>,
    globals: HashMap<u64, GlobalId>,
    intrinsics: HashMap<GlobalId, Option<Intrinsic>>,
    steps: u64,
}

impl<'m> Machine<'m> {
    /// Lays out the module's variables.
    pub fn new(module: &'m Module, options: Options) -> Result<Machine<'m>, Stop> {
        let mut machine = Machine {
            module,
            layout: Layout(module),
            options,
            memory: Memory::default(),
            addresses: HashMap::new(),
            globals: HashMap::new(),
            intrinsics: HashMap::new(),
            steps: 0,
        };
        machine.place_globals()?;
        Ok(machine)
    }

    /// Makes a buffer that holds `bytes`, and returns a pointer to it.
    pub fn allocate(&mut self, bytes: &[u8]) -> Result<Datum, Stop> {
        let size = bytes.len() as u64;
        let address = self.memory.allocate(size, Align::at_least(constants::OBJECT_ALIGNMENT), 0)?;
        self.memory.write(address, size)?.iter_mut().zip(bytes).for_each(|(slot, &byte)| *slot = Some(byte));
        Ok(Datum::Bits(address.into()))
    }

    /// The bytes from `pointer` to the end of its buffer or variable; none if it points into neither.
    pub fn contents(&self, pointer: &Datum) -> &[Byte] {
        let address = pointer.bits().unwrap_or(0) as u64;
        let bytes =
            self.memory.bounds(address).and_then(|it| self.memory.read(address, it.end() - address).ok());
        bytes.unwrap_or_default()
    }

    /// The value of type `ty` that these little-endian bytes hold, such as an argument of a kernel.
    pub fn decode(&self, ty: bcforge_ir::TypeId, bytes: &[u8]) -> Result<Datum, Stop> {
        let mut bytes: Vec<Byte> = bytes.iter().copied().map(Some).collect();
        bytes.resize(self.layout.store_size(ty) as usize, Some(0));
        self.layout.decode(ty, &bytes)
    }

    /// Calls a function with arguments of its parameters' types.
    pub fn call(&mut self, function: GlobalId, args: &[Datum]) -> Result<Datum, Stop> {
        let mut thread = self.start(function, args, WorkItem::default())?;
        loop {
            if let Pause::Returned(value) = self.resume(&mut thread)? {
                return Ok(value);
            }
        }
    }
}
