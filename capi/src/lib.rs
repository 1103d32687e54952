//! The C interface, which `include/bcforge.h` describes. This file has every use of the caller's pointers.

#![deny(missing_docs)]
#![allow(unsafe_code, reason = "C passes raw pointers")]

#[cfg(panic = "abort")]
compile_error!("the C interface turns a panic into a status, so it needs `panic = \"unwind\"`");

mod compile;
mod flags;
#[cfg(test)]
mod tests;

use std::ffi::{CStr, c_char, c_int, c_void};
use std::{ptr, slice};

pub use self::compile::Outcome;
use self::compile::{Status, compile};

/// The release, as a static string.
#[unsafe(no_mangle)]
pub extern "C" fn bcforge_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Compiles one module.
///
/// # Safety
///
/// Each pointer is null or else valid: `name` and each flag for a C string, `ir` for `size` bytes, and `flags`
/// for `flag_count` pointers. Nothing changes them during the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bcforge_compile(
    name: *const c_char,
    ir: *const c_void,
    size: usize,
    flags: *const *const c_char,
    flag_count: usize,
) -> Box<Outcome> {
    // SAFETY: the caller's promise.
    let (name, ir, flags) = unsafe {
        let flags: Option<Vec<&CStr>> =
            array(flags, flag_count).and_then(|flags| flags.iter().map(|&flag| string(flag)).collect());
        (string(name), array(ir.cast::<u8>(), size), flags)
    };
    Box::new(match (ir, flags) {
        (Some(ir), Some(flags)) => compile(name.unwrap_or(c"<input>"), ir, &flags),
        (None, _) => Outcome::failure(Status::Usage, "`ir` is null, or `size` is impossible"),
        (_, None) => {
            Outcome::failure(Status::Usage, "`flags` or a flag is null, or `flag_count` is impossible")
        }
    })
}

/// Whether there is code, and otherwise why not.
#[unsafe(no_mangle)]
pub extern "C" fn bcforge_result_status(result: Option<&Outcome>) -> c_int {
    result.map_or(Status::Usage, |result| result.status) as c_int
}

/// The code, or null.
#[unsafe(no_mangle)]
pub extern "C" fn bcforge_result_code(result: Option<&Outcome>) -> *const c_void {
    result
        .filter(|result| result.status == Status::Ok)
        .map_or(ptr::null(), |result| result.code.as_ptr().cast())
}

/// The bytes of code.
#[unsafe(no_mangle)]
pub extern "C" fn bcforge_result_code_size(result: Option<&Outcome>) -> usize {
    result.map_or(0, |result| result.code.len())
}

/// The diagnostics, as one string.
#[unsafe(no_mangle)]
pub extern "C" fn bcforge_result_diagnostics(result: Option<&Outcome>) -> *const c_char {
    result.map_or(c"", |result| &result.diagnostics).as_ptr()
}

/// Frees a result.
#[unsafe(no_mangle)]
pub extern "C" fn bcforge_result_free(result: Option<Box<Outcome>>) {
    drop(result);
}

/// # Safety
///
/// `start` is null, or a C string that lasts for `'a`.
unsafe fn string<'a>(start: *const c_char) -> Option<&'a CStr> {
    // SAFETY: it is not null, and the rest is the caller's promise.
    (!start.is_null()).then(|| unsafe { CStr::from_ptr(start) })
}

/// An empty array may be null. A length that no array can have, such as a converted -1, gives `None`.
///
/// # Safety
///
/// `start` is null, or has `len` elements that last for `'a`.
unsafe fn array<'a, T>(start: *const T, len: usize) -> Option<&'a [T]> {
    if len == 0 {
        return Some(&[]);
    }
    let is_possible = !start.is_null() && len <= isize::MAX as usize / size_of::<T>();
    // SAFETY: it is not null or too long, and the rest is the caller's promise.
    is_possible.then(|| unsafe { slice::from_raw_parts(start, len) })
}
