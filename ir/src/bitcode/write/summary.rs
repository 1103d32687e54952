use super::ModuleWriter;
use crate::error::Result;
impl ModuleWriter<'_> {
    pub(super) fn is_summary_only(&self) -> bool {
        false
    }
    pub(super) fn summary(&mut self) -> Result<()> {
        Ok(())
    }
}
