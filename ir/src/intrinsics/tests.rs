use super::*;
use crate::MemoryEffects;

fn intrinsic(name: &str) -> Intrinsic {
    Intrinsic::named(name).unwrap()
}

#[test]
fn names_are_found_by_whole_components() {
    for (name, expected) in [
        ("llvm.memcpy.p0.p0.i64", Some("llvm.memcpy")),
        ("llvm.memcpy.inline.p0.p0.i64", Some("llvm.memcpy.inline")),
        ("llvm.memcpy", Some("llvm.memcpy")),
        ("llvm.memcpy.element.other", None),
        ("llvm.memcpyx", None),
        ("llvm.trap", Some("llvm.trap")),
        ("llvm.trap.i32", None),
        ("llvm.trap\tvoid", None),
        ("llvm.zzz", None),
        ("llvm.", None),
        ("memcpy", None),
    ] {
        assert_eq!(Intrinsic::lookup(name.as_bytes()).map(Intrinsic::name), expected, "{name}");
    }
}

#[test]
fn every_intrinsic_is_found_by_its_name() {
    for intrinsic in Intrinsic::all() {
        assert_eq!(Intrinsic::named(intrinsic.name()).map(Intrinsic::name), Some(intrinsic.name()));
    }
}

/// A module that declares each intrinsic once, with overloads that suit them all.
fn declare_all() -> (Module, Vec<(Intrinsic, GlobalId, Vec<TypeId>)>) {
    // Divisible by every number of parts that a vector is cut into.
    const LANES: u32 = 840;
    let mut module = Module::default();
    let [ints, floats, pointers] =
        [TypeId::I64, TypeId::DOUBLE, TypeId::PTR].map(|element| module.ctx.types.vector(element, LANES));
    let choose = |overload: &Overload| match overload {
        Overload::Float => floats,
        Overload::Pointer => TypeId::PTR,
        Overload::Pointers(_) => pointers,
        _ => ints,
    };
    let declare = |intrinsic: Intrinsic| {
        let overloads: Vec<_> = intrinsic.signature().overloads().iter().map(choose).collect();
        let function = intrinsic.declare(&mut module, &overloads).unwrap_or_else(|| panic!("{intrinsic:?}"));
        (intrinsic, function, overloads)
    };
    let declared = Intrinsic::all().map(declare).collect();
    (module, declared)
}

#[test]
fn every_line_is_found_built_and_matched() {
    let (module, declared) = declare_all();
    assert_eq!(module.globals.count(), 16_123);
    for (intrinsic, function, overloads) in declared {
        assert_eq!(Intrinsic::named(intrinsic.name()), Some(intrinsic));
        let ty = module.globals[function].ty;
        assert_eq!(intrinsic.signature().match_type(&module.ctx.types, ty).unwrap()[..], overloads);
    }
}

fn printed(module: &Module) -> String {
    let mut text = Vec::new();
    crate::text::print(module, &mut text).unwrap();
    String::from_utf8(text).unwrap()
}

/// Each declaration, after the comment that lists its function attributes, without their group's number.
fn declarations(text: &str) -> std::collections::BTreeSet<&str> {
    let paragraphs = text.split("\n\n").filter(|paragraph| paragraph.contains("declare "));
    paragraphs
        .map(|paragraph| paragraph.rsplit_once(" #").map_or(paragraph, |(before, _)| before).trim())
        .collect()
}

/// LLVM gives a declaration its attributes and its mangled name only if its type is right.
#[test]
#[ignore = "needs LLVM 22"]
fn llvm_gives_every_declaration_the_same_name_and_attributes() {
    use std::process::{Command, Stdio};
    let (mut module, declared) = declare_all();
    let ours = printed(&module);
    for (_, function, _) in declared {
        module.globals[function].as_function_mut().unwrap().attributes = AttrListId::EMPTY;
    }
    let mut opt = Command::new("opt-22");
    let mut opt =
        opt.args(["-S", "-disable-verify"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    crate::text::print(&module, &mut opt.stdin.take().unwrap()).unwrap();
    let theirs = String::from_utf8(opt.wait_with_output().unwrap().stdout).unwrap();
    let (ours, theirs) = (declarations(&ours), declarations(&theirs));
    // LLVM replaces these on reading, although they are still in its table.
    let replaced =
        ["@llvm.dbg.", "@llvm.x86.avx512.broadcastm", "@llvm.arm.mve.vrintn.", "@llvm.roundeven.v840i64"];
    let is_kept = |text: &&&str| !replaced.iter().any(|name| text.contains(name));
    let differing: Vec<_> = ours.symmetric_difference(&theirs).filter(is_kept).collect();
    assert!(differing.is_empty(), "{differing:#?}");
}

#[test]
fn mismatches_are_placed_and_explained() {
    let types = &mut Context::default().types;
    let signature = intrinsic("llvm.sadd.with.overflow").signature();
    let expected = "{ T0, i1 for each lane of T0 } (T0, T0), where T0 is an integer or a vector of integers";
    assert_eq!(signature.to_string(), expected);
    let (i8, i1) = (TypeId::I8, TypeId::I1);
    let (pair, packed) = (types.structure(&[i8, i1], false), types.structure(&[i8, i1], true));
    for (result, params, variadic, mismatch) in [
        (packed, &[i8, i8][..], false, Mismatch::Result),
        (pair, &[i8, i1], false, Mismatch::Param(1)),
        (pair, &[i8], false, Mismatch::ParamCount(2)),
        (pair, &[i8, i8], true, Mismatch::Variadic(false)),
    ] {
        let ty = types.function(result, params, variadic);
        assert_eq!(signature.match_type(types, ty), Err(mismatch));
    }
    assert_eq!(signature.function_type(types, &[TypeId::FLOAT]), None);
}

#[test]
fn attributes_and_immediates() {
    let mut module = Module::default();
    let id = intrinsic("llvm.amdgcn.workitem.id.x").declare(&mut module, &[]).unwrap();
    let list = module.globals[id].as_function().unwrap().attributes;
    let bounds = [0, 1024].map(|bound| module.ctx.int(TypeId::I32, bound));
    let attributes = &module.ctx.attributes;
    assert_eq!(attributes.of_function(list).int(AttrKind::Memory), Some(MemoryEffects::NONE.0));
    assert!(attributes.of_function(list).has(AttrKind::NoSync));
    let range = Attribute::Range(AttrKind::Range, bounds[0], bounds[1]);
    assert_eq!(attributes.of_result(list).items(), [Attribute::Flag(AttrKind::NoUndef), range]);

    let memcpy = intrinsic("llvm.memcpy");
    assert_eq!([2, 3, 4].map(|index| memcpy.is_immediate(index)), [false, true, false]);
    assert_eq!(intrinsic("llvm.nvvm.tensormap.replace.fill.mode").argument_range(1), Some(0..2));
}

#[test]
fn structures_without_names_are_numbered() {
    let mut module = Module::default();
    let [first, second] = [(); 2].map(|()| module.ctx.types.new_struct(crate::Name::EMPTY));
    let nested = module.ctx.types.array(first, 2);
    let nested = module.ctx.types.structure(&[nested, TypeId::BFLOAT], false);
    for (ty, suffix) in [(first, "s_s.0"), (second, "s_s.1"), (first, "s_s.0"), (nested, "sl_a2s_sbf16s.0")] {
        let function = intrinsic("llvm.is.constant").declare(&mut module, &[ty]).unwrap();
        assert_eq!(module.name_of(function), format!("llvm.is.constant.{suffix}").as_bytes());
    }
}

#[test]
fn some_arguments_get_comments() {
    let mma = intrinsic("llvm.nvvm.tcgen05.mma.tensor");
    assert_eq!(mma.argument_comment(5, 1).as_deref(), Some("kind=tf32"));
    assert_eq!(mma.argument_comment(6, 1).as_deref(), Some("cta_group="));
    assert_eq!(mma.argument_comment(4, 1), None);
    for intrinsic in Intrinsic::all().filter(|intrinsic| intrinsic.has_argument_comments()) {
        assert!(
            (0..8).filter_map(|index| intrinsic.argument_comment(index, 0)).any(|text| !text.ends_with('='))
        );
    }
}
