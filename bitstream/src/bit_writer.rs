//! Packs fields into bytes.

/// Writes fields from the least significant bit of each byte upwards.
#[derive(Clone, Debug, Default)]
pub struct BitWriter {
    /// The first `len` are written, and the rest is room for more.
    bytes: Vec<u8>,
    len: usize,
    /// The bits after those: `pending_width` of them, fewer than 64.
    pending: u64,
    pending_width: u32,
}

impl BitWriter {
    /// Starts an empty buffer.
    pub fn new() -> Self {
        Self::default()
    }

    /// How many bits have been written.
    #[inline]
    pub fn position(&self) -> u64 {
        self.len as u64 * 8 + u64::from(self.pending_width)
    }

    /// Makes room for so many more bytes.
    pub fn reserve(&mut self, bytes: usize) {
        self.bytes.reserve((self.len + bytes).saturating_sub(self.bytes.len()));
    }

    /// Starts on a run of fields.
    #[inline(always)]
    pub(crate) fn packer(&mut self) -> Packer<'_> {
        Packer { pending: self.pending, width: self.pending_width, writer: self }
    }

    /// Writes a field of up to 32 bits, which `value` must fit.
    #[inline]
    pub fn fixed(&mut self, value: u64, width: u32) {
        self.packer().fixed(value, width);
    }

    /// Writes a variable-width field in chunks of 2 to 32 bits.
    #[inline]
    pub fn vbr(&mut self, value: u64, width: u32) {
        self.packer().vbr(value, width);
    }

    fn flush(&mut self) {
        self.packer().flush();
    }

    /// Stores a word after the written bytes, for which there is no room yet. The step is small, so that few bytes
    /// are zeroed and never used.
    #[cold]
    #[inline(never)]
    fn store_in_new_room(&mut self, word: u64) {
        self.bytes.truncate(self.len);
        self.bytes.extend_from_slice(&word.to_le_bytes());
        self.bytes.resize(self.bytes.len() + (256 + self.len).min(4 << 10), 0);
    }

    #[inline(never)]
    pub(crate) fn long_vbr(&mut self, mut value: u64, width: u32) {
        let (mut packer, more) = (self.packer(), 1 << (width - 1));
        // Hashes and the bits of doubles are this long.
        while width == 6 && value >> (CHUNKS * 5) != 0 {
            let (chunks, _) = short_vbr(value & ((1 << (CHUNKS * 5)) - 1), 6);
            packer.fixed(chunks | 0b100000_100000_100000_100000, CHUNKS * 6);
            value >>= CHUNKS * 5;
        }
        while value >= more {
            packer.fixed(value & (more - 1) | more, width);
            value >>= width - 1;
        }
        packer.fixed(value, width);
    }

    /// Pads with zeros to a multiple of 32 bits.
    #[inline]
    pub fn align(&mut self) {
        self.fixed(0, (self.position().wrapping_neg() % 32) as u32);
    }

    /// Writes bytes, by a plain copy when the position is a multiple of 8 bits.
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.flush();
        if self.pending_width == 0 {
            let (within, beyond) = bytes.split_at(bytes.len().min(self.bytes.len() - self.len));
            self.bytes[self.len..][..within.len()].copy_from_slice(within);
            self.bytes.extend_from_slice(beyond);
            self.len += bytes.len();
        } else {
            bytes.iter().for_each(|&byte| self.fixed(byte.into(), 8));
        }
    }

    /// Overwrites the 32 bits at `position`.
    ///
    /// # Panics
    /// If they have not all been written yet.
    pub fn patch32(&mut self, position: u64, value: u32) {
        assert!(position + 32 <= self.position(), "patching bits that are not written yet");
        self.flush();
        let mask = (u64::from(u32::MAX) << (position % 8)).to_le_bytes();
        let bits = (u64::from(value) << (position % 8)).to_le_bytes();
        let mut pending = self.pending.to_le_bytes();
        let written = self.bytes[(position / 8) as usize..self.len].iter_mut().chain(&mut pending);
        for (byte, (mask, bits)) in written.zip(mask.into_iter().zip(bits)) {
            *byte = *byte & !mask | bits;
        }
        self.pending = u64::from_le_bytes(pending);
    }

    /// Pads to a multiple of 32 bits and gives the bytes.
    pub fn finish(mut self) -> Vec<u8> {
        self.align();
        self.flush();
        self.bytes.truncate(self.len);
        self.bytes
    }
}

/// Up to this many chunks are put together without a branch.
const CHUNKS: u32 = 4;

/// The chunks of a value that needs at most [`CHUNKS`] of them, and their length in bits.
#[inline(always)]
const fn short_vbr(value: u64, width: u32) -> (u64, u32) {
    let payload_width = width - 1;
    // Gaps for the continue bits are opened between the pairs of chunks, then within each pair.
    let pairs = value + (value >> (2 * payload_width) << (2 * payload_width)) * 3;
    let odd_chunks = (((1 << payload_width) - 1) << payload_width) * (1 | 1 << (2 * width));
    let payloads = pairs + (pairs & odd_chunks);
    let continue_bits = ((1 | 1 << width) * (1 | 1 << (2 * width))) << payload_width;
    let last_start = (value | 1).ilog2() / payload_width * width;
    (payloads | continue_bits & ((1 << last_start) - 1), last_start + width)
}

/// [`short_vbr`] of the usual fields, which have one or two chunks of six bits. The length is in the lowest four bits.
const SMALL_VBR6: [u16; 1024] = {
    let (mut table, mut value) = ([0; 1024], 0);
    while value < table.len() {
        let (bits, length) = short_vbr(value as u64, 6);
        table[value] = (bits as u16) << 4 | length as u16;
        value += 1;
    }
    table
};

/// The chunks of a value and their length, if they are few and take at most 32 bits.
#[inline(always)]
fn spell_short_vbr(value: u64, width: u32) -> Option<(u64, u32)> {
    if width == 6 && value < SMALL_VBR6.len() as u64 {
        let entry = SMALL_VBR6[value as usize];
        return Some(((entry >> 4).into(), (entry & 15).into()));
    }
    (width * CHUNKS <= 32 && value >> (CHUNKS * (width - 1)) == 0).then(|| short_vbr(value, width))
}

/// Holds a writer's pending bits apart from it, where they can stay in registers, until it is dropped.
pub(crate) struct Packer<'a> {
    writer: &'a mut BitWriter,
    pending: u64,
    width: u32,
}

impl Drop for Packer<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        (self.writer.pending, self.writer.pending_width) = (self.pending, self.width);
    }
}

impl Packer<'_> {
    /// Lets the writer itself do something.
    #[inline(always)]
    pub(crate) fn by_writer(&mut self, work: impl FnOnce(&mut BitWriter)) {
        (self.writer.pending, self.writer.pending_width) = (self.pending, self.width);
        work(self.writer);
        (self.pending, self.width) = (self.writer.pending, self.writer.pending_width);
    }

    #[inline(always)]
    pub(crate) fn fixed(&mut self, value: u64, width: u32) {
        debug_assert!(width <= 32 && value >> width == 0, "{value} does not fit in {width} bits");
        if self.width + width >= u64::BITS {
            self.flush();
        }
        self.pending |= value << self.width;
        self.width += width;
    }

    /// Moves the whole bytes out of `pending`. If each record starts so, few need it again, which keeps the
    /// branch in [`Packer::fixed`] predictable.
    #[inline(always)]
    pub(crate) fn flush(&mut self) {
        let (len, count) = (self.writer.len, self.width / 8 % 8);
        // A whole word is stored, since a branch on the length would be mispredicted.
        match self.writer.bytes.get_mut(len..len + 8) {
            Some(room) => room.copy_from_slice(&self.pending.to_le_bytes()),
            None => self.writer.store_in_new_room(self.pending),
        }
        self.writer.len = len + count as usize;
        (self.pending, self.width) = (self.pending >> (count * 8), self.width % 8);
    }

    #[inline(always)]
    pub(crate) fn vbr(&mut self, value: u64, width: u32) {
        match spell_short_vbr(value, width) {
            Some((bits, length)) => self.fixed(bits, length),
            None => self.by_writer(|writer| writer.long_vbr(value, width)),
        }
    }
}
