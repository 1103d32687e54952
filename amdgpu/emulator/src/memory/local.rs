//! LDS and scratch: memory that starts undefined, and takes room only as far as it is used.

use super::byte_mask;
use crate::error::{FaultKind, Outcome};
use crate::wave::POISON;

#[derive(Clone, Copy)]
struct Cell {
    value: u32,
    /// The mask of the bits that are defined.
    known: u32,
}

const UNWRITTEN: Cell = Cell { value: POISON, known: 0 };

/// Memory of `size` bytes for each of `lanes`, interleaved dword by dword. LDS has one lane.
pub struct Local {
    name: &'static str,
    lanes: usize,
    size: u32,
    cells: Vec<Cell>,
}

impl Local {
    pub fn new(name: &'static str, lanes: u32) -> Local {
        Local { name, lanes: lanes as usize, size: 0, cells: Vec::new() }
    }

    pub fn restart(&mut self, size: u32) {
        self.size = size;
        self.cells.clear();
    }

    /// The position of the cell that holds the first byte.
    fn position(&self, offset: u32, length: u32, lane: usize) -> Outcome<usize> {
        if offset.checked_add(length).is_some_and(|end| end <= self.size) {
            return Ok(offset as usize / 4 * self.lanes + lane);
        }
        let Local { name, size, .. } = self;
        Err(FaultKind::BadAccess
            .because(format!("{length} bytes at offset {} lie outside the {size} of {name}", offset as i32)))
    }

    /// Reads one to four bytes, and tells whether all of them are undefined.
    pub fn read(&self, offset: u32, length: u32, lane: usize) -> Outcome<(u32, bool)> {
        let first = self.position(offset, length, lane)?;
        let [low, high] =
            [first, first + self.lanes].map(|at| self.cells.get(at).copied().unwrap_or(UNWRITTEN));
        let pick = |low: u32, high: u32| {
            ((u64::from(high) << 32 | u64::from(low)) >> (8 * (offset % 4))) as u32 & byte_mask(length)
        };
        Ok((pick(low.value, high.value), pick(low.known, high.known) == 0))
    }

    /// Writes one to four bytes.
    pub fn write(
        &mut self,
        offset: u32,
        length: u32,
        lane: usize,
        (value, is_undefined): (u32, bool),
    ) -> Outcome {
        let first = self.position(offset, length, lane)?;
        let shift = 8 * (offset % 4);
        let (mask, value) = (u64::from(byte_mask(length)) << shift, u64::from(value) << shift);
        for (at, half) in [(first, 0), (first + self.lanes, 32)] {
            let mask = (mask >> half) as u32;
            if mask == 0 {
                break;
            }
            if self.cells.len() <= at {
                self.cells.resize(at + self.lanes, UNWRITTEN);
            }
            let cell = &mut self.cells[at];
            cell.value = cell.value & !mask | (value >> half) as u32 & mask;
            cell.known = if is_undefined { cell.known & !mask } else { cell.known | mask };
        }
        Ok(())
    }
}
