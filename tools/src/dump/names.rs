//! Names for blocks and records: those that the stream gives itself, or else LLVM IR's.

use std::borrow::Cow;
use std::collections::HashMap;

use bcforge_bitstream::codes::block::BLOCKINFO_BLOCK_ID;
use bcforge_bitstream::codes::blockinfo::*;
use bcforge_bitstream::{IR_MAGIC, codes};

use crate::escape::safe;

/// A name is printed for every record, so a longer one would make the output quadratic.
const MAX_NAME_BYTES: usize = 128;

pub(super) struct Names {
    is_ir: bool,
    /// The block that BLOCKINFO is describing.
    selected: u64,
    /// By block ID, and by record code unless it is the block's own name.
    declared: HashMap<(u64, Option<u64>), String>,
}

impl Names {
    pub fn new(stream: &[u8]) -> Self {
        Self { is_ir: stream.starts_with(&IR_MAGIC), selected: 0, declared: HashMap::new() }
    }

    /// Takes in a record of BLOCKINFO.
    pub fn learn(&mut self, code: u32, fields: &[u64]) {
        let (record, name) = match (code, fields) {
            (BLOCKINFO_CODE_SETBID, &[id, ..]) => return self.selected = id,
            (BLOCKINFO_CODE_BLOCKNAME, name) => (None, name),
            (BLOCKINFO_CODE_SETRECORDNAME, [record, name @ ..]) => (Some(*record), name),
            _ => return,
        };
        let name: Vec<u8> = name.iter().take(MAX_NAME_BYTES).map(|&field| field as u8).collect();
        self.declared.insert((self.selected, record), safe(&name));
    }

    pub fn block(&self, id: u32) -> Cow<'_, str> {
        self.find(id, None, codes::block_name(id)).map_or_else(|| format!("BLOCK_{id}").into(), Cow::Borrowed)
    }

    pub fn record(&self, block_id: u32, code: u32) -> Cow<'_, str> {
        let name = self.find(block_id, Some(code), codes::record_name(block_id, code));
        name.map_or_else(|| format!("RECORD_{code}").into(), Cow::Borrowed)
    }

    fn find(&self, block_id: u32, code: Option<u32>, standard: Option<&'static str>) -> Option<&str> {
        let declared = self.declared.get(&(block_id.into(), code.map(u64::from)));
        declared.map(String::as_str).or(standard.filter(|_| self.is_ir || block_id == BLOCKINFO_BLOCK_ID))
    }
}
