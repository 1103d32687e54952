//! What must hold for any input. Each function panics if it does not, and is one fuzz target.

use std::collections::HashSet;

use bcforge::{File, dump};
use bcforge_bitstream::IR_MAGIC;
use bcforge_bitstream::reference::{Event, events, fast_events};
use bcforge_bitstream::tree::Stream;
use bcforge_ir::{self as ir, LlvmVersion, Module, ReadOptions, bitcode, downgrade, text};
use bcforge_verifier::verify;

use crate::{generate, kernel, stream};

/// Reads a module, keeping its debug info whatever its version.
pub fn read(bytes: &[u8]) -> Result<Module, ir::Error> {
    let mut options = ReadOptions::new("<stdin>");
    options.keep_debug_info = true;
    ir::read(bytes, &options)
}

/// The text of a module.
pub fn print(module: &Module) -> String {
    let mut out = Vec::new();
    text::print(module, &mut out).expect("writing to memory does not fail");
    String::from_utf8(out).expect("the printer gives UTF-8")
}

/// Panics at the first line that differs.
#[track_caller]
pub fn assert_same_text(got: &str, expected: &str) {
    got.lines().zip(expected.lines()).for_each(|(got, expected)| assert_eq!(got, expected));
    assert_eq!(got.len(), expected.len(), "one text has more lines");
}

fn through_bitcode(module: &Module) -> Module {
    let bytes =
        bitcode::write(module).unwrap_or_else(|error| panic!("a valid module cannot be written: {error}"));
    read(&bytes).unwrap_or_else(|error| panic!("our bitcode cannot be read: {error}"))
}

fn through_text(module: &Module) -> Module {
    parsed(&print(module))
}

pub(crate) fn parsed(text: &str) -> Module {
    read(text.as_bytes()).unwrap_or_else(|error| {
        let &ir::Location::Text { offset } = error.location() else { panic!("{error}") };
        let line = text[text[..offset].rfind('\n').map_or(0, |end| end + 1)..].lines().next();
        panic!("{error}, in: {}", line.unwrap_or_default())
    })
}

pub(crate) fn assert_valid(module: &Module) {
    if let Some(fault) = verify(module).faults().first() {
        panic!("the module should be valid: {fault:?}");
    }
}

/// What is written is read back, by the fast cursor and by the plain one. Both also agree on any bytes,
/// and whatever the tree reads, it writes back bit for bit.
pub fn bitstream(data: &[u8]) {
    let (written, records) = stream::generate(data);
    let found = fast_events(&written).into_iter().filter_map(|event| match event {
        Event::Record(code, fields, blob) => Some((code, fields, blob)),
        _ => None,
    });
    assert_eq!(found.collect::<Vec<_>>(), records);
    for bytes in [&written, data] {
        assert_eq!(fast_events(bytes), events(bytes));
        if let Ok(tree) = Stream::read(bytes) {
            assert_eq!(tree.write().expect("an unedited tree can be written"), bytes);
        }
    }
}

/// A generated module is valid, and is the same after it is written as bitcode and read back.
pub fn bitcode_round_trip(data: &[u8]) {
    let module = parsed(&generate::module(data));
    assert_valid(&module);
    assert_same_text(&print(&through_bitcode(&module)), &print(&module));
    check_batches(&bitcode::write(&module).expect("it was written before"));
}

/// If bitcode can be printed in batches, that gives the text and the warnings of the whole module. Says whether it can.
pub fn check_batches(bytes: &[u8]) -> bool {
    let options = ReadOptions::new("<stdin>");
    let lazy = bitcode::LazyModule::open(bytes, &options).ok();
    let Some(lazy) = lazy.filter(|lazy| lazy.suits_batches()) else { return false };
    let mut text = Vec::new();
    let Some(printed) = lazy.print_in_batches(&mut text).expect("writing to memory does not fail") else {
        return false;
    };
    text[..printed.start.len()].copy_from_slice(&printed.start);
    let whole = ir::read(bytes, &options).expect("what is printed in batches can be read whole");
    assert_same_text(str::from_utf8(&text).expect("the printer gives UTF-8"), &print(&whole));
    assert_eq!(printed.rest.warnings, whole.warnings);
    true
}

/// A generated module is the same after it is printed and parsed, and still valid.
pub fn text_round_trip(data: &[u8]) {
    check_text_round_trip(&generate::module(data));
}

/// See [`text_round_trip`]. `text` is a valid module.
pub fn check_text_round_trip(text: &str) {
    let mut module = parsed(text);
    // The order of uses shows in comments, but is not printed itself.
    module.bodies.iter_mut().for_each(|(_, body)| body.use_list_orders.clear());
    let again = through_text(&module);
    assert_valid(&again);
    let first = print(&module);
    if has_twin_nodes(&first) {
        assert!(print(&again).lines().count() < first.lines().count(), "the twins should become one node");
    } else {
        assert_same_text(&print(&again), &first);
    }
}

/// Whether two uniqued nodes print alike. As in LLVM, `offset: 0` and no offset make two nodes, but one text.
fn has_twin_nodes(text: &str) -> bool {
    let definitions = text.lines().filter_map(|line| line.strip_prefix('!')?.split_once(" = "));
    let mut seen = HashSet::new();
    definitions
        .filter(|(number, node)| number.parse::<u32>().is_ok() && !node.starts_with("distinct"))
        .any(|(_, node)| !seen.insert(node))
}

/// Whatever is read can be verified and printed. If it is valid, it goes through either form, which may
/// upgrade it or drop what that form lacks, and after that nothing changes.
fn check_if_readable(bytes: &[u8]) {
    let module = match read(bytes) {
        Ok(module) => module,
        Err(error) => return assert!(!error.to_string().is_empty()),
    };
    print(&module);
    if verify(&module).is_valid() {
        for trip in [through_bitcode, through_text] {
            let once = trip(&trip(&module));
            assert_same_text(&print(&trip(&once)), &print(&once));
        }
    }
}

/// See `check_if_readable` and [`check_batches`]. Input that lacks the magic number is given it.
pub fn read_bitcode(data: &[u8]) {
    let magic: &[u8] = if bcforge_bitstream::is_bitcode(data) { &[] } else { &IR_MAGIC };
    let bytes = [magic, data].concat();
    check_if_readable(&bytes);
    check_batches(&bytes);
}

/// See `check_if_readable`.
pub fn parse_text(data: &[u8]) {
    check_if_readable(data);
}

/// Any file is opened or refused, and so is each module in it; and any file can be dumped.
pub fn read_container(data: &[u8]) {
    let file = File::new("fuzz", data.to_vec());
    for member in file.members().unwrap_or_default() {
        check_if_readable(member.bytes());
        dump::dump(member.bytes(), dump::Options::default(), std::io::sink()).expect("a sink takes anything");
    }
    if let Ok(copy) = file.rewrite::<bcforge::Error>(|member| Ok([member.bytes(), &[0; 4]].concat())) {
        assert!(!file.is_archive() || copy.members().is_ok(), "a rewritten archive opens");
    }
}

/// See [`kernel::check`].
pub fn compile_kernel(data: &[u8]) {
    kernel::check(data);
}

/// See [`passes::check`](crate::passes::check).
pub fn run_passes(data: &[u8]) {
    crate::passes::check(data);
}

/// The bitcode for `version`, unless the module has something that came later.
pub fn downgraded(module: &Module, version: LlvmVersion) -> Option<Vec<u8>> {
    match downgrade::write(module.clone(), version) {
        Ok(written) => Some(written.bitcode),
        Err(error) if error.message().contains("the first version that has it is") => None,
        Err(error) => panic!("for {version}: {error}"),
    }
}

/// For each older version, a generated module is either refused for a named reason, or becomes bitcode that
/// has nothing newer, and that upgrades to a valid module with the same definitions.
pub fn downgrade(data: &[u8]) {
    let module = parsed(&generate::module(data));
    for version in LlvmVersion::all() {
        let Some(bitcode) = downgraded(&module, version) else { continue };
        assert_eq!(
            downgrade::obstacles(&bitcode, version).expect("our bitcode can be read"),
            [],
            "for {version}"
        );
        let again = read(&bitcode)
            .unwrap_or_else(|error| panic!("our bitcode for {version} cannot be read: {error}"));
        assert_valid(&again);
        assert_eq!(again.definitions().count(), module.definitions().count(), "for {version}");
    }
}

/// See [`kernel::check_evergreen`].
pub fn compile_evergreen_kernel(data: &[u8]) {
    kernel::check_evergreen(data);
}
