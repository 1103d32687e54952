//! How much of a stream each kind of block and record takes.

use std::collections::BTreeMap;

use bcforge_bitstream::BlockHeader;
use hashbrown::HashMap;

/// A count of items and their total size.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    pub count: u64,
    pub bits: u64,
}

/// All the blocks with one ID. Their size leaves out the blocks inside them.
pub(super) struct BlockSizes {
    pub id: u32,
    pub tally: Tally,
    records: HashMap<u32, Tally>,
}

impl BlockSizes {
    /// The kinds of record by code, largest first.
    pub fn records(&self) -> Vec<(u32, Tally)> {
        let mut records: Vec<_> = self.records.iter().map(|(&code, &tally)| (code, tally)).collect();
        records.sort_by_key(|&(code, tally)| (std::cmp::Reverse(tally.bits), code));
        records
    }
}

#[derive(Default)]
pub(super) struct Sizes {
    blocks: Vec<BlockSizes>,
    index_of_id: BTreeMap<u32, usize>,
    /// Indices of the open blocks.
    open: Vec<usize>,
    /// The bit up to which sizes have been credited to blocks.
    counted: u64,
}

impl Sizes {
    pub fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    /// The kinds of block, by ID.
    pub fn blocks(&self) -> impl Iterator<Item = &BlockSizes> {
        self.index_of_id.values().map(|&index| &self.blocks[index])
    }

    pub fn enter(&mut self, block: &BlockHeader) {
        self.count_to(block.start);
        let index = *self.index_of_id.entry(block.id).or_insert_with(|| {
            self.blocks.push(BlockSizes { id: block.id, tally: Tally::default(), records: HashMap::new() });
            self.blocks.len() - 1
        });
        self.blocks[index].tally.count += 1;
        self.open.push(index);
    }

    pub fn leave(&mut self, end: u64) {
        self.count_to(end);
        self.open.pop();
    }

    pub fn record(&mut self, code: u32, bits: u64) {
        if let Some(&index) = self.open.last() {
            let tally = self.blocks[index].records.entry(code).or_default();
            tally.count += 1;
            tally.bits += bits;
        }
    }

    fn count_to(&mut self, bit: u64) {
        if let Some(&index) = self.open.last() {
            self.blocks[index].tally.bits += bit - self.counted;
        }
        self.counted = bit;
    }
}
