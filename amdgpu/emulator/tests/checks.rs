//! Each check stops code that lacks one instruction, and passes the same code with it.

use bcforge_emulator::{Error, FaultKind, Options, Shader};
use bcforge_isa::{Target, assemble};

/// Runs statements separated by `;`. `s[0:1]` and `v[2:3]` point at a buffer of 32 bytes, `v0` and `v1` are
/// zero, and so are `s2` to `s5`.
fn run(chip: &str, text: &str) -> Result<(), Error> {
    let target = Target::parse(chip).unwrap();
    let code = assemble(&text.replace(';', "\n"), &target).unwrap().bytes;
    let mut shader = Shader::new(target, &code);
    let address = [0, 32].map(|shift| (Shader::buffer_address(0) >> shift) as u32);
    shader.sgprs = [&address[..], &[0; 4]].concat();
    shader.vgprs = [0, 0, address[0], address[1]].map(|value| [value; 64]).to_vec();
    (shader.buffers, shader.lds_bytes) = (vec![vec![0; 32]], 64);
    let mut options = Options::default();
    options.max_steps = 1000;
    shader.run(&options).map(drop)
}

/// The part of each text in braces is what makes it right.
fn check(kind: FaultKind, cases: &[(&str, &str)]) {
    for (chip, text) in cases {
        let ((before, _), (_, after)) = (text.split_once('{').unwrap(), text.split_once('}').unwrap());
        assert_eq!(run(chip, &text.replace(['{', '}'], "")), Ok(()), "{chip}: {text}");
        let fault = run(chip, &format!("{before}{after}")).err().and_then(|error| error.fault_kind());
        assert_eq!(fault, Some(kind), "{chip}: {text}");
    }
}

#[test]
fn missing_waits() {
    check(
        FaultKind::MissingWait,
        &[
            ("gfx900", "global_load_dword v4, v0, s[0:1]; {s_waitcnt vmcnt(0);} v_mov_b32 v5, v4"),
            ("gfx900", "global_load_dword v4, v0, s[0:1]; {s_waitcnt vmcnt(0);} v_mov_b32 v4, 0"),
            ("gfx900", "ds_read_b32 v4, v0; {ds_read_b32 v5, v0;} s_waitcnt lgkmcnt(1); v_mov_b32 v6, v4"),
            // Scalar loads return in any order.
            (
                "gfx900",
                "s_load_dword s6, s[0:1]; s_load_dword s7, s[0:1]; s_waitcnt lgkmcnt(1); {s_waitcnt 0;} s_mov_b32 s8, s6",
            ),
            // From gfx10 on, a store does not push a load along.
            (
                "gfx1030",
                "global_load_dword v4, v0, s[0:1]; global_store_dword v0, v0, s[0:1]; \
                 s_waitcnt vmcnt(1); {s_waitcnt vmcnt(0);} v_mov_b32 v5, v4",
            ),
            ("gfx1200", "ds_load_b32 v4, v0; s_wait_kmcnt 0; {s_wait_dscnt 0;} v_mov_b32 v5, v4"),
            ("gfx600", "buffer_store_dword v0, off, s[0:3], 0; {s_waitcnt expcnt(0);} v_mov_b32 v0, 0"),
        ],
    );
}

#[test]
fn hazards() {
    check(
        FaultKind::Hazard,
        &[
            ("gfx900", "v_readfirstlane_b32 s0, v2; s_nop 3; {s_nop 0;} global_load_dword v4, v0, s[0:1]"),
            ("gfx600", "v_readfirstlane_b32 s0, v2; {s_nop 3;} s_load_dword s4, s[0:1], 0"),
            ("gfx803", "v_cmp_eq_u32 vcc, v0, v0; {s_nop 3;} v_div_fmas_f32 v4, v0, v0, v0"),
            ("gfx900", "v_mov_b32 v4, 0; s_nop 0; {s_nop 0;} v_mov_b32_dpp v0, v4 row_shl:1"),
            ("gfx900", "s_setreg_b32 hwreg(1, 0, 2), s2; {s_nop 1;} s_getreg_b32 s4, hwreg(1)"),
            ("gfx900", "global_store_dwordx4 v0, v[0:3], s[0:1]; {s_nop 0;} v_mov_b32 v1, 0"),
            ("gfx942", "v_rcp_f32 v4, v0; {s_nop 0;} v_mov_b32 v5, v4"),
            (
                "gfx942",
                "v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[0:1], 0; s_nop 5; {s_nop 0;} v_mov_b32 v8, v4",
            ),
            ("gfx1010", "global_load_dword v4, v0, s[0:1]; {s_waitcnt_depctr 0xffe3;} s_mov_b32 s0, 0"),
            ("gfx1100", "v_rcp_f32 v4, v0; {s_waitcnt_depctr 0xfff;} v_mov_b32 v5, v4"),
            ("gfx1100", "v_cmpx_eq_u32 v0, v0; {v_mov_b32 v0, v0;} v_permlane16_b32 v0, v0, 0, 0"),
            ("gfx1200", "v_mov_b32 v4, s2; s_mov_b32 s2, 1; {s_wait_alu 0xfffe;} v_mov_b32 v5, s2"),
        ],
    );
}

#[test]
fn bad_accesses() {
    check(
        FaultKind::BadAccess,
        &[
            ("gfx900", "v_mov_b32 v0, 29; {v_mov_b32 v0, 28;} global_store_dword v0, v1, s[0:1]"),
            ("gfx900", "v_mov_b32 v0, 32; {v_mov_b32 v0, 31;} global_load_ubyte v4, v0, s[0:1]"),
            ("gfx900", "v_mov_b32 v0, 2; {v_mov_b32 v0, 4;} global_atomic_add v0, v1, s[0:1]"),
            ("gfx900", "v_mov_b32 v0, 64; {v_mov_b32 v0, 60;} ds_read_b32 v4, v0"),
            ("gfx803", "s_mov_b32 m0, 0; {s_mov_b32 m0, -1;} ds_read_b32 v4, v0"),
            // The carry into the high half of an address matters.
            (
                "gfx900",
                "v_add_co_u32 v2, vcc, 256, v2; {v_addc_co_u32 v3, vcc, 0, v3, vcc;} global_load_dword v4, v[2:3], off offset:-256",
            ),
        ],
    );
}

#[test]
fn undefined_values() {
    check(
        FaultKind::UndefinedValue,
        &[
            ("gfx900", "{v_mov_b32 v9, 0;} v_add_u32 v4, 4, v9; global_load_dword v5, v4, s[0:1]"),
            ("gfx900", "{s_mov_b32 s9, 0;} s_cmp_eq_u32 s9, 1; s_cbranch_scc1 0"),
            ("gfx900", "{v_mov_b32 v9, 0;} v_cmp_eq_u32 vcc, 0, v9; s_and_saveexec_b64 s[8:9], vcc"),
            ("gfx900", "{ds_write_b32 v0, v0;} ds_read_b32 v4, v0; s_waitcnt 0; ds_read_b32 v5, v4"),
            // A lane mask may be built on undefined bits, as long as none is left.
            ("gfx1030", "{s_andn2_b32 s8, s8, exec_lo;} s_or_b32 s8, s8, s2; s_and_b32 exec_lo, exec_lo, s8"),
        ],
    );
    assert_eq!(run("gfx900", "global_store_dword v0, v9, s[0:1]"), Ok(()));
}

#[test]
fn waves_that_would_never_end() {
    check(FaultKind::Deadlock, &[("gfx1200", "{s_barrier_signal -1;} s_barrier_wait -1; s_endpgm")]);
    check(FaultKind::StepBudget, &[("gfx900", "{s_endpgm;} again: s_branch again")]);
    check(FaultKind::Trap, &[("gfx900", "{s_endpgm;} s_trap 2")]);
    check(FaultKind::InvalidInstruction, &[("gfx900", "{s_endpgm;} s_setpc_b64 s[2:3]")]);
}

#[test]
fn a_fault_names_its_instruction_wave_and_lane() {
    let text = "v_mbcnt_lo_u32_b32 v0, -1, 0; v_lshlrev_b32 v0, 2, v0; global_store_b32 v0, v0, s[0:1]";
    assert_eq!(
        run("gfx1100", text).unwrap_err().to_string(),
        "bad access: 4 bytes at offset 32 lie outside the 32 of buffer 0\n  \
         at 0xc: global_store_b32 v0, v0, s[0:1]\n  in work-group (0,0,0), wave 0, lane 8"
    );
}

#[test]
fn random_code_never_panics() {
    let mut state = 1u64;
    let mut next = || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 32) as u32
    };
    let (mut options, mut finished) = (Options::default(), 0);
    (options.max_steps, options.checks.undefined) = (20, false);
    let rounds = std::env::var("ROUNDS").map_or(500, |rounds| rounds.parse().unwrap());
    for chip in ["gfx700", "gfx803", "gfx942", "gfx1030", "gfx1100", "gfx1200"] {
        let target = Target::parse(chip).unwrap();
        for _ in 0..rounds {
            let code: Vec<u8> = [next() | next() & 1 << 31, next(), next() & next()]
                .iter()
                .flat_map(|dword| dword.to_le_bytes())
                .collect();
            let Ok((_, size)) = bcforge_isa::Inst::decode(&code, &target) else { continue };
            let mut shader = Shader::new(target, &code[..size]);
            let mut value = || [0, 1, 1 << 31, u32::MAX, next()][next() as usize % 5];
            shader.sgprs = (0..100).map(|_| value()).collect();
            shader.vgprs = (0..256).map(|_| [value(); 64]).collect();
            finished += usize::from(shader.run(&options).is_ok());
        }
    }
    assert!(finished > rounds, "only {finished} instructions ran");
}

#[test]
fn a_conversion_from_8_bit_floats_needs_a_selector_of_its_width() {
    let cases = [
        ("v_cvt_f32_fp8_sdwa v4, v0", "BYTE_2", "WORD_1"),
        ("v_cvt_pk_f32_bf8_sdwa v[4:5], v0", "WORD_1", "BYTE_2"),
    ];
    for (inst, right, wrong) in cases {
        assert_eq!(run("gfx942", &format!("{inst} src0_sel:{right}")), Ok(()));
        assert!(run("gfx942", &format!("{inst} src0_sel:{wrong}")).is_err(), "{inst}");
    }
}
