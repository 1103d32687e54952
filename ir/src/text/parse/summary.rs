use super::Parser;
use crate::error::Result;
impl Parser<'_> {
    pub(super) fn summary_entry(&mut self) -> Result<()> {
        Err(self.error("summaries are not supported"))
    }
    pub(super) fn finish_summary(&mut self) -> Result<()> {
        Ok(())
    }
}
