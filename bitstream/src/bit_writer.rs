//! Packs fields into bytes.

/// Writes fields from the least significant bit of each byte upwards.
#[derive(Clone, Debug, Default)]
pub struct BitWriter {
    bytes: Vec<u8>,
    /// The bits after `bytes`: `pending_width` of them, fewer than 64.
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
        self.bytes.len() as u64 * 8 + u64::from(self.pending_width)
    }

    /// Makes room for so many more bytes.
    pub fn reserve(&mut self, bytes: usize) {
        self.bytes.reserve(bytes);
    }

    /// Writes a field of up to 32 bits, which `value` must fit.
    #[inline(always)]
    pub fn fixed(&mut self, value: u64, width: u32) {
        debug_assert!(width <= 32 && value >> width == 0, "{value} does not fit in {width} bits");
        if self.pending_width + width >= u64::BITS {
            self.flush();
        }
        self.pending |= value << self.pending_width;
        self.pending_width += width;
    }

    /// Moves the whole bytes out of `pending`. If each record starts so, few need it again, which keeps the
    /// branch in [`BitWriter::fixed`] predictable.
    #[inline(always)]
    pub(crate) fn flush(&mut self) {
        let count = self.pending_width / 8;
        // A whole word is stored and then cut to length, since a branch on the length would be mispredicted.
        let end = self.bytes.len() + count as usize;
        self.bytes.extend_from_slice(&self.pending.to_le_bytes());
        self.bytes.truncate(end);
        (self.pending, self.pending_width) = (self.pending >> (count * 8), self.pending_width % 8);
    }

    /// Writes a variable-width field in chunks of 2 to 32 bits.
    #[inline(always)]
    pub fn vbr(&mut self, value: u64, width: u32) {
        /// Up to this many chunks are put together without a branch.
        const CHUNKS: u32 = 4;
        let payload_width = width - 1;
        if width * CHUNKS > 32 || value >> (CHUNKS * payload_width) != 0 {
            return self.long_vbr(value, width);
        }
        // Gaps for the continue bits are opened between the pairs of chunks, then within each pair.
        let pairs = value + (value >> (2 * payload_width) << (2 * payload_width)) * 3;
        let odd_chunks = (((1 << payload_width) - 1) << payload_width) * (1 | 1 << (2 * width));
        let payloads = pairs + (pairs & odd_chunks);
        let continue_bits = ((1 | 1 << width) * (1 | 1 << (2 * width))) << payload_width;
        let last_start = (value | 1).ilog2() / payload_width * width;
        self.fixed(payloads | continue_bits & ((1 << last_start) - 1), last_start + width);
    }

    fn long_vbr(&mut self, mut value: u64, width: u32) {
        let more = 1 << (width - 1);
        while value >= more {
            self.fixed(value & (more - 1) | more, width);
            value >>= width - 1;
        }
        self.fixed(value, width);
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
            self.bytes.extend_from_slice(bytes);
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
        let written = self.bytes[(position / 8) as usize..].iter_mut().chain(&mut pending);
        for (byte, (mask, bits)) in written.zip(mask.into_iter().zip(bits)) {
            *byte = *byte & !mask | bits;
        }
        self.pending = u64::from_le_bytes(pending);
    }

    /// Pads to a multiple of 32 bits and gives the bytes.
    pub fn finish(mut self) -> Vec<u8> {
        self.align();
        self.flush();
        self.bytes
    }
}
