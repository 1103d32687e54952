//! Evergreen's encodings. The compiler's tests compare them with llc's.

use bcforge_isa::code_object::{Binding, Definition, SectionKind, Symbol, SymbolKind, Visibility};
use bcforge_isa::evergreen::{
    Alu, AluClause, AluOp, Chip, Config, Control, Fetch, Flow, Format, Group, Literal, Lock, Object, Operand,
    Program, Register, Relocation, Source, Stack, Write, WriteOp,
};

const SOURCES: [Source; 7] = [
    Source::Register(Register { index: 127, channel: 3, is_relative: true }),
    Source::Constant { lock: 1, index: 31, channel: 2 },
    Source::Inline(4),
    Source::Literal(2),
    Source::PreviousVector(1),
    Source::PreviousTrans,
    Source::Queue,
];

fn group(op: AluOp, variant: usize) -> Group {
    let operand = |position: usize| Operand {
        source: SOURCES[(variant + position) % SOURCES.len()],
        neg: position == 0 && op.takes_floats(),
        abs: position == 1 && op.format() == Format::Two,
    };
    let result = (op.format() != Format::Lds).then_some(Register::new(127, 3));
    let mut inst = Alu::new(op, result, (0..op.arity()).map(operand).collect());
    (inst.bank_swizzle, inst.predicate) = (5, [None, Some(false), Some(true)][variant % 3]);
    let count = if inst.operands.iter().any(|operand| operand.source == Source::Literal(2)) { 3 } else { 0 };
    Group {
        insts: vec![inst],
        literals: (0..count).map(|bits| Literal { bits: !bits, symbol: None }).collect(),
    }
}

fn sample() -> Program {
    let clause = |&op: &AluOp| {
        let (locks, groups) = (
            [None, Some(Lock { buffer: 15, line: 254 })],
            (0..SOURCES.len()).map(|variant| group(op, variant)),
        );
        Control::Alu(AluClause { stack: Stack::PushBefore, locks, groups: groups.collect() })
    };
    let fetch = |bytes: u8| {
        let dwords = [None, Some(bytes.div_ceil(4) - 1), None, Some(0)];
        Fetch { resource: 3, bytes, address: Register::new(127, 2), offset: u16::MAX, result: 126, dwords }
    };
    let write =
        Write { op: WriteOp::Decrement, returns: true, data: 127, mask: 15, index: 126, ends_program: true };
    let others = [
        Control::Fetch([1, 2, 4, 8, 16].map(fetch).to_vec()),
        Control::Write(write),
        Control::Flow { op: Flow::Else, target: (1 << 24) - 1, pops: 7 },
        Control::End,
    ];
    Program { controls: AluOp::ALL.iter().map(clause).chain(others).collect() }
}

#[test]
fn every_operation_decodes_to_itself() {
    assert_eq!(Program::decode(&sample().encode().bytes), Ok(sample()));
}

#[test]
fn a_flipped_bit_is_refused_or_changes_the_program() {
    let program = Program { controls: sample().controls.split_off(AluOp::ALL.len() - 1) };
    let bytes = program.encode().bytes;
    // The padding after the control instructions, and after an odd literal, is not read.
    let unread = 64 + 32 * program.text(&|_| String::new()).matches(", 0(0.000000e+00)").count();
    let is_unnoticed = |&bit: &usize| {
        let mut damaged = bytes.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        Program::decode(&damaged).as_ref() == Ok(&program)
    };
    assert_eq!((0..8 * bytes.len()).filter(is_unnoticed).count(), unread);
    let error = Program::decode(&bytes[..16]).unwrap_err().to_string();
    assert!(error.starts_with("at 0x") && error.ends_with("cut short"), "{error}");
}

#[test]
fn an_object_reads_back() {
    let symbol = |name: &str, kind, binding, offset: Option<u64>| {
        let definition = offset.map(|offset| Definition { section: SectionKind::Text, offset, size: 8 });
        Symbol { name: name.into(), kind, binding, visibility: Visibility::Default, definition }
    };
    let object = Object {
        chip: Chip::from_name("turks").unwrap(),
        text: vec![7; 272],
        symbols: vec![
            symbol("table", SymbolKind::Data, Binding::Local, Some(264)),
            symbol("second", SymbolKind::Function, Binding::Weak, Some(256)),
            symbol("first", SymbolKind::Function, Binding::Global, Some(0)),
            symbol("elsewhere", SymbolKind::Data, Binding::Global, None),
        ],
        relocations: vec![Relocation { offset: 4, symbol: 0 }, Relocation { offset: 260, symbol: 3 }],
        configs: vec![Config { registers: 1, stack_entries: 2, lds_dwords: 3 }, Config::default()],
    };
    let file = object.write().unwrap();
    assert!(Object::is_in(&file));
    assert_eq!(Object::read(&file).as_ref(), Ok(&object));
    assert_eq!(object.kernels()[0], (&object.symbols[2], 0, object.configs[0]));
}
