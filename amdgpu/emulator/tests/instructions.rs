//! Single instructions against values worked out from the instruction-set manuals.

use bcforge_emulator::{Finished, Options, Shader};
use bcforge_isa::{Target, assemble};

/// Runs statements separated by `;`, with `v0` holding the lane's number and `v1` onwards `inputs`.
/// The same inputs are in `s1` onwards.
fn run(chip: &str, text: &str, inputs: &[u32]) -> Finished {
    let target = Target::parse(chip).unwrap();
    let code = assemble(&text.replace(';', "\n"), &target).unwrap().bytes;
    let mut shader = Shader::new(target, &code);
    shader.sgprs = [&[0], inputs].concat();
    shader.vgprs = vec![std::array::from_fn(|lane| lane as u32)];
    shader.vgprs.extend(inputs.iter().map(|value| [*value; 64]));
    shader.lds_bytes = 256;
    shader.run(&Options::default()).unwrap_or_else(|error| panic!("{text}: {error}"))
}

/// Each case leaves its result in `v1`.
fn check(chip: &str, cases: &[(&str, &[u32], u32)]) {
    for (text, inputs, expected) in cases {
        let got = run(chip, text, inputs).vgpr(1)[0];
        assert!(got == *expected, "{chip}: {text} on {inputs:x?} gave {got:#x}, not {expected:#x}");
    }
}

const ONE: u32 = 0x3f80_0000;
const NAN: u32 = 0x7fc0_0000;
const SIGNALLING: u32 = 0x7f80_0001;
const SIGN: u32 = 1 << 31;

#[test]
fn integer_operations() {
    check(
        "gfx1100",
        &[
            ("v_add_nc_u32 v1, v1, v2 clamp", &[u32::MAX, 2], u32::MAX),
            ("v_sub_nc_i32 v1, v1, v2 clamp", &[SIGN, 1], SIGN),
            ("v_mad_i32_i24 v1, v1, v2, 1", &[0x55ff_ffff, 3], -2i32 as u32),
            ("v_mul_hi_i32 v1, v1, v2", &[SIGN, 4], -2i32 as u32),
            ("v_bfe_i32 v1, v1, 4, 4", &[0x80], -8i32 as u32),
            ("v_bfe_u32 v1, v1, 4, 32", &[!0], 0),
            ("v_alignbit_b32 v1, v1, v2, 40", &[0x11, 0x2233_4455], 0x1122_3344),
            ("v_perm_b32 v1, v1, v2, 0x0d0c0804", &[0xaa, 0x8000], 0xff00_ffaa),
            ("v_cls_i32 v1, v1", &[0xffff_0000], 16),
            ("v_clz_i32_u32 v1, v1", &[0], u32::MAX),
            ("v_med3_i32 v1, v1, 5, -3", &[100], 5),
            ("v_dot4_i32_iu8 v1, v1, v2, 1 neg_lo:[1,0,0]", &[0x02ff, 0x03ff], -248i32 as u32),
            (
                "v_pk_add_u16 v1, v1, v2 op_sel:[1,0] op_sel_hi:[0,1]",
                &[0x0001_0002, 0x0030_0040],
                0x0032_0041,
            ),
            ("v_dual_mov_b32 v1, v2 :: v_dual_mov_b32 v2, v1; v_sub_nc_u32 v1, v1, v2", &[1, 10], 9),
        ],
    );
}

#[test]
fn float_operations() {
    check(
        "gfx1030",
        &[
            ("v_add_f32 v1, -|v1|, v1 clamp", &[ONE | SIGN], 0),
            ("v_mul_f32 v1, v1, v1 div:2", &[ONE], 0x3f00_0000),
            ("v_mul_legacy_f32 v1, 0, v1", &[NAN], 0),
            ("v_min_f32 v1, v1, 1.0", &[NAN], ONE),
            ("v_min_f32 v1, v1, 1.0", &[SIGNALLING], NAN),
            ("v_max_f32 v1, v1, 0", &[SIGN], 0),
            ("v_fract_f32 v1, v1", &[0x8000_0001], ONE - 1),
            ("v_rcp_f32 v1, v1", &[0x7f00_0000], 0),
            ("v_cos_f32 v1, 0.5", &[0], ONE | SIGN),
            ("v_cvt_i32_f32 v1, v1", &[0x7f80_0000], i32::MAX as u32),
            ("v_cvt_pkrtz_f16_f32 v1, v1, v2", &[0x4780_0000, 0x3f80_1fff], 0x3c00_7bff),
            (
                "v_fma_mix_f32 v1, v1, 2.0, -v2 op_sel:[1,0,0] op_sel_hi:[1,0,0]",
                &[0x4000_0000, ONE],
                0x4040_0000,
            ),
            ("v_pk_fma_f16 v1, v1, v1, v1 neg_hi:[0,0,1]", &[0x4000_3c00], 0x4000_4000),
        ],
    );
    check(
        "gfx1200",
        &[
            ("v_min_num_f32 v1, v1, 1.0", &[SIGNALLING], ONE),
            ("v_minimum_f32 v1, v1, 1.0", &[NAN], NAN),
            ("s_add_f32 s1, s1, 1.0; v_mov_b32 v1, s1", &[ONE], 0x4000_0000),
            ("v_cvt_f32_fp8 v1, v1 byte_sel:1", &[0x7e00], 448f32.to_bits()),
        ],
    );
    check(
        "gfx942",
        &[
            ("v_cvt_f32_fp8 v1, v1", &[0x7f], 240f32.to_bits()),
            ("v_cvt_f32_fp8_sdwa v1, v1 src0_sel:BYTE_2", &[0x7f_0000], 240f32.to_bits()),
        ],
    );
}

#[test]
fn rounding_and_denormal_modes() {
    const TINY: u32 = 0x3080_0000;
    check(
        "gfx1030",
        &[
            ("s_round_mode 1; v_add_f32 v1, 1.0, v1", &[TINY], ONE + 1),
            ("s_round_mode 3; v_sub_f32 v1, 1.0, v1", &[TINY], ONE - 1),
            ("s_round_mode 2; v_sub_f32 v1, v1, v1", &[ONE], SIGN),
            ("s_round_mode 12; v_cvt_f16_f32 v1, v1; v_and_b32 v1, 0xffff, v1", &[0x4780_0000], 0x7bff),
            ("s_round_mode 4; v_add_f64 v[1:2], v[1:2], 1.0", &[1, 0], 1),
            ("v_mul_f32 v1, 0.5, v1", &[0x0080_0000], 0x0040_0000),
            ("s_denorm_mode 13; v_mul_f32 v1, 0.5, v1", &[0x0080_0000], 0),
            ("s_denorm_mode 14; v_mul_f32 v1, 4.0, v1", &[0x0040_0000], 0),
        ],
    );
}

#[test]
fn the_high_half_under_a_16_bit_result_depends_on_the_generation() {
    let (add, mad) = ("v_add_f16 v1, v1, v1", "v_fma_f16 v1, v1, v1, v1");
    check("gfx803", &[(add, &[0x1234_3c00], 0x4000), (mad, &[0x1234_3c00], 0x4000)]);
    check("gfx900", &[(add, &[0x1234_3c00], 0x4000), (mad, &[0x1234_3c00], 0x1234_4000)]);
    check("gfx1030", &[(add, &[0x1234_3c00], 0x1234_4000)]);
    check("gfx1100", &[("v_add_f16 v1.h, v1.l, v1.l", &[0x1234_3c00], 0x4000_3c00)]);
    let sdwa = "v_add_u32_sdwa v1, sext(v1), v2 dst_sel:WORD_1 dst_unused:UNUSED_PAD src0_sel:BYTE_1";
    check("gfx900", &[(sdwa, &[0xfe00, 1], 0xffff_0000)]);
}

#[test]
fn scalar_operations() {
    let cases: [(&str, &[u32], u32, bool); 10] = [
        ("s_add_u32 s1, s1, 1", &[u32::MAX], 0, true),
        ("s_add_i32 s1, s1, 1", &[u32::MAX], 0, false),
        ("s_sub_i32 s1, s1, 1", &[SIGN], !SIGN, true),
        ("s_addk_i32 s1, 0xffff", &[5], 4, false),
        ("s_cmpk_eq_u32 s1, 0xffff", &[0xffff], 0xffff, true),
        ("s_bfe_i32 s1, s1, 0x40004", &[0x80], -8i32 as u32, true),
        ("s_absdiff_i32 s1, s1, 1", &[SIGN], !SIGN, true),
        ("s_wqm_b32 s1, s1", &[0x0102], 0x0f0f, true),
        ("s_lshl_b64 s[2:3], s[2:3], 33; s_and_b32 s1, s3, s3", &[0, 3, 7], 6, true),
        ("s_mov_b32 m0, 1; s_nop 0; s_movrels_b32 s1, s2; s_cmp_eq_u32 0, 1", &[0, 8, 9], 9, false),
    ];
    for (text, inputs, value, scc) in cases {
        let finished = run("gfx1030", text, inputs);
        assert_eq!((finished.sgprs[1], finished.scc), (value, scc), "{text}");
    }
}

#[test]
fn values_cross_lanes() {
    type ByLane = fn(u32) -> u32;
    let cases: [(&str, &str, ByLane); 9] = [
        ("gfx900", "v_mov_b32_dpp v1, v0 row_shr:1", |lane| if lane % 16 == 0 { 99 } else { lane - 1 }),
        ("gfx900", "v_mov_b32_dpp v1, v0 row_bcast:31 row_mask:0x8", |lane| if lane < 48 { 99 } else { 31 }),
        ("gfx900", "v_mov_b32_dpp v1, v0 wave_shl:1 bound_ctrl:1", |lane| (lane + 1) % 64),
        ("gfx900", "ds_swizzle_b32 v1, v0 offset:swizzle(SWAP,4)", |lane| lane ^ 4),
        ("gfx900", "v_lshlrev_b32 v2, 2, v0; ds_bpermute_b32 v1, v2, v0 offset:8", |lane| (lane + 2) % 64),
        ("gfx900", "v_mbcnt_lo_u32_b32 v1, -1, 0; v_mbcnt_hi_u32_b32 v1, -1, v1", |lane| lane),
        ("gfx1100", "v_mov_b32_dpp v1, v0 dpp8:[7,6,5,4,3,2,1,0]", |lane| lane ^ 7),
        ("gfx1100", "v_permlanex16_b32 v1, v0, 0, 0", |lane| !lane & 16),
        ("gfx1100", "v_lshlrev_b32 v2, 2, v0; ds_permute_b32 v1, v2, v0 offset:4", |lane| (lane + 31) % 32),
    ];
    for (chip, text, expected) in cases {
        let lanes = Target::parse(chip).unwrap().wave_size();
        let got = run(chip, text, &[99]).vgpr(1)[..lanes as usize].to_vec();
        assert_eq!(got, (0..lanes).map(expected).collect::<Vec<_>>(), "{text}");
    }
}

#[test]
fn lds_atomics_take_the_lanes_in_order() {
    let text = "v_mov_b32 v2, 0; ds_store_b32 v2, v2; ds_inc_rtn_u32 v1, v2, v1";
    assert_eq!(run("gfx1100", text, &[2]).vgpr(1)[..5], [0, 1, 2, 0, 1]);
}

#[test]
fn a_shader_starts_from_the_given_exec_and_exports() {
    let target = Target::parse("gfx1030").unwrap();
    let text = "s_mov_b32 s0, exec_lo\n s_wqm_b32 exec_lo, exec_lo\n v_mov_b32 v0, 7\n\
                s_mov_b32 exec_lo, s0\n exp mrt0 v0, off, off, off done vm\n s_endpgm";
    let code = assemble(text, &target).unwrap().bytes;
    let mut shader = Shader::new(target, &code);
    (shader.exec, shader.vgprs) = (0b10_0000, vec![[0; 64]]);
    let finished = shader.run(&Options::default()).unwrap();
    assert_eq!(finished.vgpr(0)[3..9], [0, 7, 7, 7, 7, 0]);
    let [export] = &finished.exports[..] else { panic!("there is one export") };
    assert_eq!((export.exec, export.done, export.components[1]), (0b10_0000, true, None));
}
