//! Takes the disk space for a large file ahead of the writes.
//!
//! Otherwise ext4 books each page singly, and writes all of them out when the file is renamed. That is a quarter of
//! the cost of writing. Other file systems gain less, and Btrfs would stop compressing.

use std::fs::File;
use std::io::{self, Write};

/// How far ahead of the writes space is taken.
const STEP: u64 = 4 << 20;

/// A new file that is written from its start.
pub(super) struct Preallocated<'a> {
    file: &'a File,
    /// No space is taken for a file that is shorter.
    least: u64,
    written: u64,
    taken: u64,
}

impl<'a> Preallocated<'a> {
    pub(super) fn new(file: &'a File, least: usize) -> Self {
        Preallocated { file, least: least as u64, written: 0, taken: 0 }
    }

    /// Gives back the space that was not used.
    pub(super) fn finish(self) -> io::Result<()> {
        if self.taken > self.written { self.file.set_len(self.written) } else { Ok(()) }
    }
}

impl Write for Preallocated<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let end = self.written + bytes.len() as u64;
        if end > self.taken && end >= self.least {
            take_space(self.file, self.taken, end + STEP - self.taken);
            self.taken = end + STEP;
        }
        let count = self.file.write(bytes)?;
        self.written += count as u64;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

#[cfg(target_os = "linux")]
fn take_space(file: &File, start: u64, length: u64) {
    use rustix::fs::{FallocateFlags, FsWord, fallocate, fstatfs};
    const EXT4: FsWord = 0xEF53;
    if fstatfs(file).is_ok_and(|system| system.f_type == EXT4) {
        // If the disk is nearly full, the writes may still fit.
        let _ = fallocate(file, FallocateFlags::KEEP_SIZE, start, length);
    }
}

#[cfg(not(target_os = "linux"))]
fn take_space(_: &File, _: u64, _: u64) {}
