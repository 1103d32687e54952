//! Which abbreviations are in force: the state that reading and writing both keep.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::codes::block::BLOCKINFO_BLOCK_ID;
use crate::codes::blockinfo::BLOCKINFO_CODE_SETBID;
use crate::limits::{MAX_BLOCK_DEPTH, MAX_FIELD_WIDTH};
use crate::{Abbrev, AbbrevId, ErrorKind};

const TOP_LEVEL_ABBREV_WIDTH: u32 = 2;

/// The abbreviations that a BLOCKINFO block gives to every block of each kind. Cheap to clone and share.
#[derive(Clone, Debug, Default)]
pub struct BlockInfo(Arc<BTreeMap<u32, Arc<[Abbrev]>>>);

/// A BLOCKINFO block that is still open. When it ends, it replaces the one before, as in LLVM.
#[derive(Clone, Debug, Default)]
struct Draft {
    selected: Option<u32>,
    abbrevs: BTreeMap<u32, Vec<Abbrev>>,
}

#[derive(Clone, Debug)]
struct Scope {
    block_id: Option<u32>,
    /// Whether this is a block, and not BLOCKINFO.
    is_ordinary: bool,
    abbrev_width: u32,
    inherited: Option<Arc<[Abbrev]>>,
    own: Vec<Abbrev>,
    draft: Option<Box<Draft>>,
}

/// The open blocks, innermost apart.
#[derive(Clone, Debug)]
pub(crate) struct Scopes {
    current: Scope,
    outer: Vec<Scope>,
    info: BlockInfo,
}

impl Scopes {
    pub fn new(info: BlockInfo) -> Self {
        let current = Scope {
            block_id: None,
            is_ordinary: false,
            abbrev_width: TOP_LEVEL_ABBREV_WIDTH,
            inherited: None,
            own: Vec::new(),
            draft: None,
        };
        Self { current, outer: Vec::new(), info }
    }

    pub fn info(&self) -> &BlockInfo {
        &self.info
    }

    #[inline]
    pub fn block_id(&self) -> Option<u32> {
        self.current.block_id
    }

    /// Whether records can stand here, and [`Scopes::note_record`] need not see them.
    #[inline]
    pub fn is_ordinary(&self) -> bool {
        self.current.is_ordinary
    }

    #[inline]
    pub fn abbrev_width(&self) -> u32 {
        self.current.abbrev_width
    }

    pub fn enter(&mut self, block_id: u32, abbrev_width: u32) -> Result<(), ErrorKind> {
        if !(1..=MAX_FIELD_WIDTH).contains(&abbrev_width) {
            return Err(ErrorKind::BadAbbrevWidth(abbrev_width.into()));
        }
        if self.outer.len() >= MAX_BLOCK_DEPTH {
            return Err(ErrorKind::TooDeep);
        }
        let scope = Scope {
            block_id: Some(block_id),
            is_ordinary: block_id != BLOCKINFO_BLOCK_ID,
            abbrev_width,
            inherited: self.info.0.get(&block_id).cloned(),
            own: Vec::new(),
            draft: (block_id == BLOCKINFO_BLOCK_ID).then(Box::default),
        };
        self.outer.push(std::mem::replace(&mut self.current, scope));
        Ok(())
    }

    pub fn leave(&mut self) {
        let Some(outer) = self.outer.pop() else { return };
        if let Some(draft) = std::mem::replace(&mut self.current, outer).draft {
            let abbrevs = draft.abbrevs.into_iter().map(|(id, list)| (id, list.into()));
            self.info = BlockInfo(Arc::new(abbrevs.collect()));
        }
    }

    /// Adds an abbreviation to the current block or, inside BLOCKINFO, to the selected kind of block.
    pub fn define(&mut self, abbrev: Abbrev) -> Result<AbbrevId, ErrorKind> {
        let (earlier, list) = match &mut self.current.draft {
            Some(draft) => {
                let selected = draft.selected.ok_or(ErrorKind::NoBlockSelected)?;
                (0, draft.abbrevs.entry(selected).or_default())
            }
            None => (self.current.inherited.as_ref().map_or(0, |list| list.len()), &mut self.current.own),
        };
        let id = AbbrevId(AbbrevId::FIRST_APPLICATION_ABBREV.0 + (earlier + list.len()) as u32);
        list.push(abbrev);
        Ok(id)
    }

    /// Must see every record, in case it is one that steers BLOCKINFO.
    #[inline]
    pub fn note_record<T: Copy + Into<u64>>(&mut self, code: u32, fields: &[T]) {
        if let Some(draft) = &mut self.current.draft
            && code == BLOCKINFO_CODE_SETBID
        {
            draft.selected = fields.first().and_then(|&id| u32::try_from(id.into()).ok());
        }
    }

    #[inline]
    pub fn get(&self, id: AbbrevId) -> Option<&Abbrev> {
        let index = id.0.checked_sub(AbbrevId::FIRST_APPLICATION_ABBREV.0)? as usize;
        let inherited = self.current.inherited.as_deref().unwrap_or_default();
        inherited.get(index).or_else(|| self.current.own.get(index - inherited.len()))
    }

    /// The layout of the records that start with `id`.
    #[inline]
    pub fn layout(&self, id: AbbrevId) -> Option<&Abbrev> {
        if id == AbbrevId::UNABBREV_RECORD { Some(Abbrev::NONE) } else { self.get(id) }
    }

    /// The abbreviation `id`, if it can be named in this block and can hold the record.
    #[inline(always)]
    pub fn fitting<T: Copy + Into<u64>>(
        &self,
        id: AbbrevId,
        code: u32,
        fields: &[T],
        has_blob: bool,
    ) -> Option<&Abbrev> {
        let nameable = u64::from(id.0) >> self.abbrev_width() == 0;
        self.get(id).filter(|abbrev| nameable && abbrev.fits(code, fields, has_blob))
    }
}
