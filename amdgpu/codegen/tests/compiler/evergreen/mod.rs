//! The Evergreen back end.

mod arithmetic;
mod llc;
mod oracle;
mod refusals;
mod shapes;

use std::path::PathBuf;

use bcforge_codegen::{FileType, Level, Options};
use bcforge_emulator::{Arg, EvergreenObject, Grid};
use bcforge_isa::evergreen::Chip;

use crate::harness::{compile, words};

fn options(cpu: &str, file_type: FileType) -> Options {
    let mut options = Options::for_cpu(cpu);
    options.level = Level::O0;
    (options.triple, options.file_type, options.validate) = (Some("r600".to_owned()), file_type, true);
    options
}

fn object(text: &str, cpu: &str) -> Vec<u8> {
    compile(text, &options(cpu, FileType::Object)).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// Runs `@main` in groups of one wave on buffers of words, and returns the last of them.
fn run(text: &str, cpu: &str, items: u32, buffers: &[Vec<u32>]) -> Vec<u32> {
    let buffer = |words: &Vec<u32>| Arg::Buffer(words.iter().flat_map(|word| word.to_le_bytes()).collect());
    let mut args: Vec<Arg> = buffers.iter().map(buffer).collect();
    let (code, grid) =
        (EvergreenObject::load(&object(text, cpu)).unwrap(), Grid::new([items, 1, 1], [items.min(32), 1, 1]));
    code.run(Some("main"), &grid, &mut args, &Default::default())
        .unwrap_or_else(|error| panic!("{error}\n{text}"));
    let Some(Arg::Buffer(bytes)) = args.last() else { unreachable!() };
    words(bytes)
}

fn own_kernels() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/compiler/evergreen/kernels")
}

#[test]
fn our_kernels_agree_with_the_interpreter_on_every_chip() {
    for (path, text) in oracle::sources(&own_kernels()) {
        let cases = oracle::cases(&text);
        assert!(!cases.is_empty(), "{path:?} has no meaning");
        for chip in Chip::ALL {
            let code = object(&text, chip.name);
            cases.iter().for_each(|case| assert_eq!(case.check(&code), Ok(()), "{path:?} on {}", chip.name));
        }
    }
}
