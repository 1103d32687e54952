//! Labels, expressions, directives and the errors of the assembler and the encoder.

use bcforge_isa::imm::Waitcnt;
use bcforge_isa::{Assembly, Processor, Target, assemble};

fn on(chip: &str, text: &str) -> Result<Assembly, String> {
    assemble(text, &Target::parse(chip).unwrap()).map_err(|error| error.to_string())
}

fn dwords(chip: &str, text: &str) -> Vec<u32> {
    on(chip, text).unwrap().bytes.as_chunks().0.iter().map(|dword| u32::from_le_bytes(*dword)).collect()
}

#[test]
fn known_encodings() {
    let cases: [(&str, &str, &[u32]); 8] = [
        ("gfx700", "s_load_dword s1, s[2:3], 0x1234", &[0xc000_82ff, 0x1234]),
        ("gfx900", "flat_load_dword v1, v[2:3]", &[0xdc50_0000, 0x0100_0002]),
        ("gfx942", "global_load_dword a1, v[2:3], off sc0 nt sc1", &[0xde53_8000, 0x01ff_0002]),
        ("gfx1030", "v_cmpx_eq_u32_e64 v1, v2", &[0xd4d2_007e, 0x0002_0501]),
        ("gfx1100", "v_add_f16 v1.h, v2.l, v3.h", &[0x6503_0702]),
        ("gfx1100", "s_waitcnt_vscnt null, 0", &[0xbc7c_0000]),
        ("gfx1200", "v_mov_b32 v1, lit(1)", &[0x7e02_02ff, 1]),
        ("gfx1200", "buffer_load_b32 v1, off, s[4:7], null offset:16", &[0xc405_007c, 0x0080_0801, 0x1000]),
    ];
    for (chip, text, expected) in cases {
        assert_eq!(dwords(chip, text), expected, "{text}");
    }
}

#[test]
fn labels_and_expressions() {
    let text = "n = 2 + 3 * 4\n1: s_branch 1f\n1: s_branch 1b /* twice */\nend: .long end - start, n\n.set start, end - 8";
    assert_eq!(dwords("gfx900", text), [0xbf82_0000, 0xbf82_ffff, 8, 14]);
    assert_eq!(dwords("gfx900", ".long 7\n.p2align 3\n.fill 2, 2, 1"), [7, 0xbf80_0000, 0x1_0001]);
}

#[test]
fn an_unknown_symbol_becomes_a_relocation() {
    let assembly = on("gfx900", "s_nop 0\ns_add_u32 s4, s4, callee@rel32@lo+4").unwrap();
    let [used] = &assembly.relocations[..] else { panic!("there is one relocation") };
    assert_eq!((used.offset, &*used.symbol, &*used.variant, used.addend), (8, "callee", "rel32@lo", 4));
}

#[test]
fn a_file_as_people_save_it_gives_the_same_bytes() {
    assert_eq!(dwords("gfx900", "\u{feff}s_nop 1\r\ns_endpgm"), dwords("gfx900", "s_nop 1\ns_endpgm\n"));
}

#[test]
fn errors_name_the_line_and_the_cause() {
    let cases = [
        ("s_nop 0\nv_frob v0", "line 2: there is no instruction \"v_frob\""),
        ("v_wmma_f32_16x16x16_f16", "gfx900 does not have v_wmma_f32_16x16x16_f16"),
        ("v_add_f32 v0, s0, s1", "more scalar values than the constant bus carries"),
        ("v_fma_f32 v0, v0, v0, 3.0", "source 2 cannot be a literal in VOP3 before gfx10"),
        ("s_mov_b64 s[1:2], 0", "result 0 is not aligned"),
        ("global_load_dword v0, v[0:1], off offset:4096", "it cannot have this offset"),
        ("v_mov_b32 v256, 0", "there are no registers v[256:256]"),
        ("s_waitcnt vmcnt(64)", "64 is not between 0 and 63"),
        ("x:\nx:", "line 2: \"x\" is defined twice"),
        (".set a, b\n.set b, a\n.long a", "defined by itself"),
        (".fill 1 << 40", "is not between"),
        (&format!(".long {}1", "(".repeat(10_000)), "the expression is too long"),
    ];
    for (text, expected) in cases {
        let message = on("gfx900", text).unwrap_err();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn target_ids_and_wait_counts_survive_encoding() {
    assert_eq!(Target::parse("gfx90a:xnack-:sramecc+").unwrap().to_string(), "gfx90a:sramecc+:xnack-");
    assert_eq!(Target::parse("gfx90a:xnack-:sramecc+").unwrap().elf_flags(), 0xe3f);
    assert!(Target::parse("gfx1100:xnack+").is_err() && Target::parse("gfx1250").is_err());
    for target in Processor::all().iter().map(Target::new) {
        assert_eq!(Target::from_elf_flags(target.elf_flags()), Ok(target));
        let counts = Waitcnt { vm: Waitcnt::max(&target).vm.map(|most| most - 1), exp: None, lgkm: Some(3) };
        assert_eq!(Waitcnt::decode(counts.encode(&target), &target), counts);
    }
}
