//! Upgrading.
use crate::error::Result;
use crate::{Context, Module, TypeId};
pub(crate) enum Source {
    Text,
}
pub(crate) fn upgrade(_: &mut Module, _: Source) -> Result<()> {
    Ok(())
}
pub(crate) fn is_retired_intrinsic(_: &Context, _: &[u8], _: TypeId) -> bool {
    false
}
pub(crate) fn drop_outdated_debug_info(_: &mut Module) {}
/// Strips.
pub fn strip_debug_info(_: &mut Module) {}
