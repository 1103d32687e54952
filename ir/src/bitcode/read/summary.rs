use super::LazyModule;
use super::records::Fields;
use crate::error::Result;
use bcforge_bitstream::{BlockHeader, Reader};
impl<'a> LazyModule<'a> {
    pub(super) fn summary_block(&mut self, reader: &mut Reader<'a>, block: &BlockHeader) -> Result<()> {
        Ok(reader.skip(block)?)
    }
    pub(super) fn module_hash(&mut self, _: Fields<'_>) -> Result<()> {
        Ok(())
    }
    pub(super) fn finish_summary(&mut self) -> Result<()> {
        Ok(())
    }
}
