//! Packs fields into bytes.

/// Writes fields from the least significant bit of each byte upwards.
#[derive(Clone, Debug, Default)]
pub struct BitWriter {
    bytes: Vec<u8>,
    /// The bits of the unfinished byte: `pending_width` of them, fewer than 8.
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

    /// Writes a field of up to 32 bits, which `value` must fit.
    #[inline(always)]
    pub fn fixed(&mut self, value: u64, width: u32) {
        debug_assert!(width <= 32 && value >> width == 0, "{value} does not fit in {width} bits");
        let (bits, width) = (self.pending | value << self.pending_width, self.pending_width + width);
        // A whole word is stored and then cut to length, since a branch on the length would be mispredicted.
        let end = self.bytes.len() + (width / 8) as usize;
        self.bytes.extend_from_slice(&bits.to_le_bytes());
        self.bytes.truncate(end);
        (self.pending, self.pending_width) = (bits >> (width / 8 * 8), width % 8);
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
        let (mut payloads, mut continue_bits) = (0, 0);
        for chunk in 0..CHUNKS {
            payloads |= value << chunk & ((1 << payload_width) - 1) << (chunk * width);
            continue_bits |= 1 << (chunk * width + payload_width);
        }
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
        self.bytes
    }
}
