//! The properties on seeded input, and on every input that once broke one.

use std::collections::HashSet;
use std::path::Path;

use bcforge_fuzz::{damage, generate, properties, seeded_bytes};
use bcforge_ir::{AttrKind, BinaryOp, CastOp, FloatKind, NodeKind, RecordKind, bitcode};

fn inputs(count: u64) -> impl Iterator<Item = Vec<u8>> {
    (0..count).map(|seed| seeded_bytes(seed, 3000))
}

/// `whole` with a few bits flipped, and cut short.
fn damaged(whole: &[u8], seed: u64) -> [Vec<u8>; 2] {
    let places: Vec<usize> = seeded_bytes(seed, 12)
        .chunks(3)
        .map(|it| usize::from_le_bytes([it[0], it[1], it[2], 0, 0, 0, 0, 0]))
        .collect();
    let mut flipped = whole.to_vec();
    places[..1 + places[3] % 3].iter().for_each(|place| flipped[place / 8 % whole.len()] ^= 1 << (place % 8));
    [flipped, whole[..places[0] % whole.len()].to_vec()]
}

#[test]
fn bitstreams_come_back() {
    inputs(200).for_each(|data| properties::bitstream(&data));
}

#[test]
fn modules_come_back_from_bitcode() {
    inputs(150).for_each(|data| properties::bitcode_round_trip(&data));
}

#[test]
fn modules_come_back_from_text() {
    inputs(150).for_each(|data| properties::text_round_trip(&data));
}

#[test]
fn nodes_that_print_alike_come_back_as_one() {
    let text = "!named = !{!0, !1}
        !0 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: null, offset: 0)
        !1 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: null)";
    let printed = properties::print(&properties::read(text.as_bytes()).unwrap());
    assert!(printed.contains("!named = !{!0, !1}"), "{printed}");
    properties::check_text_round_trip(text);
}

#[test]
fn damaged_modules_are_read_or_refused() {
    for (seed, data) in (0..).zip(inputs(60)) {
        let text = generate::module(&data);
        let bytes = bitcode::write(&properties::read(text.as_bytes()).unwrap()).unwrap();
        properties::parse_text(generate::mutated(&text, &data).as_bytes());
        damaged(text.as_bytes(), seed).iter().for_each(|it| properties::parse_text(it));
        damaged(&bytes, seed).iter().for_each(|it| properties::read_bitcode(it));
        for choices in data.chunks(32).take(5) {
            damage::word(text.as_bytes(), choices).inspect(|it| properties::parse_text(it));
            damage::record(&bytes, choices).inspect(|it| properties::read_bitcode(it));
        }
    }
}

#[test]
fn damaged_containers_are_read_or_refused() {
    for file in
        std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../tools/tests/containers")).unwrap()
    {
        let whole = std::fs::read(file.unwrap().path()).unwrap();
        (0..4).flat_map(|seed| damaged(&whole, seed)).for_each(|it| properties::read_container(&it));
    }
}

#[test]
fn past_findings_stay_fixed() {
    let files = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/regressions")).unwrap();
    for path in files.map(|file| file.unwrap().path()) {
        println!("{}", path.display());
        properties::parse_text(&std::fs::read(path).unwrap());
    }
}

/// The name of a variant, from how it is shown for debugging.
fn variant(value: &impl std::fmt::Debug) -> String {
    format!("{value:?}").chars().take_while(char::is_ascii_alphanumeric).collect()
}

#[test]
fn the_generator_reaches_every_kind() {
    let mut seen: HashSet<String> = HashSet::new();
    for data in inputs(1000) {
        let module = properties::read(generate::module(&data).as_bytes()).unwrap();
        let (ctx, text) = (&module.ctx, properties::print(&module));
        seen.extend(ctx.constants.ids().map(|id| format!("constant {}", variant(&ctx.constants[id]))));
        seen.extend(
            ctx.constants.ids().map(|id| format!("type {}", variant(&ctx.types[ctx.constants.ty(id)]))),
        );
        seen.extend(text.split(|it: char| !it.is_ascii_alphanumeric() && it != '_').map(str::to_owned));
        seen.extend(
            module
                .definitions()
                .flat_map(|(_, body)| body.all_insts().map(|it| format!("op {}", body[it].op.keyword()))),
        );
    }
    let operations = "ret br switch indirectbr invoke callbr resume catchswitch catchret cleanupret unreachable fneg icmp \
        fcmp select freeze phi extractelement insertelement shufflevector extractvalue insertvalue alloca load store fence \
        cmpxchg atomicrmw getelementptr call va_arg landingpad catchpad cleanuppad";
    let constants = "Int WideInt Float Null Undef Poison Data Aggregate Splat Global Cast Binary Gep ExtractElement \
        InsertElement ShuffleVector BlockAddress DsoLocalEquivalent NoCfi PtrAuth InlineAsm";
    let tabled = BinaryOp::ALL.iter().map(|it| it.keyword()).chain(CastOp::ALL.iter().map(|it| it.keyword()));
    let words = (NodeKind::ALL[1..].iter().map(|it| it.keyword()))
        .chain(AttrKind::ALL.iter().filter(|&&it| it != AttrKind::HybridPatchable).map(|it| it.keyword()))
        .chain(FloatKind::ALL.iter().map(|it| it.keyword()))
        .chain(RecordKind::ALL.iter().map(|it| it.keyword()))
        .chain("void label metadata token x86_amx vscale opaque alias ifunc comdat DIArgList".split(' '));
    let wanted = (operations.split(' ').chain(tabled).map(|it| format!("op {it}")))
        .chain(constants.split(' ').map(|it| format!("constant {it}")))
        .chain("Int Float Ptr Array Vector Struct Target".split(' ').map(|it| format!("type {it}")))
        .chain(words.map(str::to_owned));
    assert_eq!(wanted.filter(|kind| !seen.contains(kind)).collect::<Vec<String>>(), [""; 0]);
}
