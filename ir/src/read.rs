//! Reading a module from either form.

use crate::error::{Error, Result};
use crate::limits::MAX_INPUT_BYTES;
use crate::{Module, text, upgrade};

/// How to read a module.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// The name of the input, which becomes [`Module::identifier`].
    pub identifier: Vec<u8>,
    /// Keep debug info whose version is missing or unknown, which is otherwise dropped with a warning.
    pub keep_debug_info: bool,
}

impl ReadOptions {
    /// The usual options, for an input with this name.
    pub fn new(identifier: impl Into<Vec<u8>>) -> ReadOptions {
        ReadOptions { identifier: identifier.into(), keep_debug_info: false }
    }
}

/// Reads text or bitcode, whichever `bytes` are, and upgrades it to the form of LLVM 22.
///
/// Reading does not verify. What the reader passed over is listed in [`Module::warnings`].
pub fn read(bytes: &[u8], options: &ReadOptions) -> Result<Module> {
    if bcforge_bitstream::is_bitcode(bytes) {
        return crate::bitcode::LazyModule::open(bytes, options)?.finish();
    }
    if bytes.len() > MAX_INPUT_BYTES {
        return Err(Error::new("the input is larger than the limit of 4 GiB"));
    }
    let mut module = text::parse(bytes, &options.identifier)?;
    if !options.keep_debug_info {
        upgrade::drop_outdated_debug_info(&mut module);
    }
    Ok(module)
}
