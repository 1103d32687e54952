//! The passes, through the library.

mod folds;
mod link;
mod shapes;

use bcforge_ir::{Module, ReadOptions};

fn parse(text: &str) -> Module {
    let module = bcforge_ir::read(text.as_bytes(), &ReadOptions::new("test"))
        .unwrap_or_else(|error| panic!("{error}\n{text}"));
    assert_valid(&module);
    module
}

fn print(module: &Module) -> String {
    let mut text = Vec::new();
    bcforge_ir::text::print(module, &mut text).unwrap();
    String::from_utf8(text).unwrap()
}

fn assert_valid(module: &Module) {
    if let Some(fault) = bcforge_verifier::verify(module).faults().first() {
        panic!("{fault:?}\n{}", print(module));
    }
}
