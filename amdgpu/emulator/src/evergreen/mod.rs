//! Runs kernels for the Evergreen family, which LLVM calls R600.
//!
//! An object says nothing of a kernel's arguments, so the launch lays them out as they are given. The
//! whole program is checked against the packing limits before anything runs.

mod arithmetic;
mod clause;
mod memory;
mod packing;
mod wave;

use std::io;

use bcforge_isa::evergreen::{self as isa, Config, Object, Program};

use self::memory::Memory;
use self::wave::{Kernel, Wave};
use crate::error::{Error, Outcome};
use crate::launch::{Arg, Grid, choose_kernel};
use crate::options::{Counts, Options};

/// A loaded object for an Evergreen chip.
#[derive(Clone, Debug)]
pub struct EvergreenObject {
    /// Its relocations have been applied, as far as their symbols are defined.
    object: Object,
    /// Those of the kernels, in the object's order.
    names: Vec<String>,
}

impl EvergreenObject {
    /// Whether a file is for an R600 chip, and not a [`CodeObject`](crate::CodeObject).
    pub fn is_in(file: &[u8]) -> bool {
        Object::is_in(file)
    }

    /// Loads an ELF object for an Evergreen chip.
    pub fn load(file: &[u8]) -> Result<EvergreenObject, Error> {
        let mut object = Object::read(file).map_err(Error::launch)?;
        for relocation in &object.relocations {
            let symbol = &object.symbols[relocation.symbol];
            let definition = symbol.definition.ok_or_else(|| {
                Error::launch(format!(
                    "the symbol \"{}\" is not defined in .text",
                    symbol.name.escape_ascii()
                ))
            })?;
            let place = object.text.get_mut(relocation.offset as usize..).and_then(<[u8]>::first_chunk_mut);
            let place = place.ok_or_else(|| Error::launch("a relocation lies outside .text"))?;
            *place = u32::from_le_bytes(*place).wrapping_add(definition.offset as u32).to_le_bytes();
        }
        let kernels = object.kernels();
        let names = kernels.iter().map(|kernel| String::from_utf8_lossy(&kernel.0.name).into()).collect();
        Ok(EvergreenObject { object, names })
    }

    /// The name of each kernel.
    pub fn kernel_names(&self) -> Vec<&str> {
        self.names.iter().map(String::as_str).collect()
    }

    /// The name of the kernel that [`EvergreenObject::run`] would choose.
    pub fn kernel(&self, name: Option<&str>) -> Result<&str, Error> {
        Ok(&self.names[choose_kernel(&self.names, name)?])
    }

    fn program(&self, offset: usize) -> Result<Program, bcforge_isa::Error> {
        Program::decode(self.object.text.get(offset..).unwrap_or_default())
    }

    /// Prints every kernel in llc's syntax.
    pub fn disassemble(&self, out: &mut dyn io::Write) -> io::Result<()> {
        for (symbol, offset, _) in self.object.kernels() {
            writeln!(out, "{}:", symbol.name.escape_ascii())?;
            match self.program(offset) {
                Ok(program) => write!(out, "{}", program.text(&|_| String::new()))?,
                Err(error) => writeln!(out, "\t; {error}")?,
            }
        }
        Ok(())
    }

    /// Runs the kernel of this name, or without a name the only one. The buffers among `args` change
    /// only if it succeeds.
    ///
    /// An argument is aligned to the largest power of two that divides its size, which is right for
    /// scalars, pointers and vectors. Give a structure or an array member by member.
    pub fn run(
        &self,
        kernel: Option<&str>,
        grid: &Grid,
        args: &mut [Arg],
        options: &Options,
    ) -> Result<Counts, Error> {
        let (_, offset, config) = self.object.kernels()[choose_kernel(&self.names, kernel)?];
        let program = self.program(offset).map_err(Error::launch)?;
        check_grid(grid)?;
        check_config(config)?;
        let mut memory = Memory::new(&self.object.text, 4 * config.lds_dwords, grid, args)?;
        let kernel = Kernel { chip: self.object.chip, program, offset, config, options };
        packing::check(&kernel).map_err(Error::Fault)?;
        let counts = run_groups(&kernel, grid, &mut memory).map_err(Error::Fault)?;
        memory.return_buffers(args);
        Ok(counts)
    }
}

fn check_grid(grid: &Grid) -> Result<(), Error> {
    let size = grid.local.iter().fold(1u32, |size, extent| size.saturating_mul(*extent));
    if !(1..=isa::MAX_GROUP_SIZE).contains(&size) {
        return Err(Error::launch(format!(
            "a work-group needs from 1 to {} work-items, not {size}",
            isa::MAX_GROUP_SIZE
        )));
    }
    if grid.global.iter().zip(grid.local).any(|(global, local)| *global == 0 || global % local != 0) {
        return Err(Error::launch("on Evergreen, a grid must be one or more whole work-groups"));
    }
    Ok(())
}

fn check_config(config: Config) -> Result<(), Error> {
    if usize::from(config.registers) > isa::REGISTERS || config.lds_dwords > isa::LDS_BYTES / 4 {
        return Err(Error::launch(format!(
            "{} registers and {} dwords of LDS are more than the chip has",
            config.registers, config.lds_dwords
        )));
    }
    Ok(())
}

/// The position of item `number` in a box, of which X counts fastest.
fn coordinates(number: u64, extents: [u32; 3]) -> [u32; 3] {
    let [width, height, _] = extents.map(u64::from);
    [number % width, number / width % height, number / width / height].map(|id| id as u32)
}

fn run_groups(kernel: &Kernel<'_>, grid: &Grid, memory: &mut Memory) -> Outcome<Counts> {
    let groups = grid.groups();
    let items: Vec<[u32; 3]> = (0..grid.local.iter().product::<u32>())
        .map(|number| coordinates(number.into(), grid.local))
        .collect();
    let mut counts = Counts::default();
    for number in 0..groups.iter().fold(1u64, |total, count| total.saturating_mul((*count).into())) {
        let group = coordinates(number, groups);
        let lanes = items.chunks(kernel.chip.wave_size as usize);
        let mut waves: Vec<Wave<'_>> =
            (0..).zip(lanes).map(|(number, items)| Wave::new(kernel, group, number, items)).collect();
        memory.start_group();
        // Each round takes every wave to its next barrier. One that has ended holds nobody up.
        while !waves.iter().all(Wave::has_ended) {
            waves.iter_mut().try_for_each(|wave| wave.run(memory, &mut counts))?;
        }
    }
    Ok(counts)
}
