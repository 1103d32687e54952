//! What an assembler cannot tell about an instruction. These facts follow from its name.
//!
//! A pattern is a list of names, each of which may begin or end with `*`.

use bcforge_isa::format::{Field, Format};
use bcforge_isa::{Accepts, Class, Effects, Type};

use super::probe::Operand;
use super::sample::Sample;

fn is(name: &str, patterns: &str) -> bool {
    patterns.split_whitespace().any(|pattern| match (pattern.strip_prefix('*'), pattern.strip_suffix('*')) {
        (Some(_), Some(_)) => name.contains(pattern.trim_matches('*')),
        (Some(suffix), None) => name.ends_with(suffix),
        (None, Some(prefix)) => name.starts_with(prefix),
        (None, None) => name == pattern,
    })
}

/// The type of a 64-bit operand.
pub fn wide_type(mnemonic: &str, field: Field) -> Type {
    let is_source = matches!(field, Field::Src0 | Field::Src1 | Field::Src2);
    match () {
        _ if is(mnemonic, "v_*")
            && mnemonic.contains("f64")
            && field != Field::Sdst
            && field != Field::Vcc =>
        {
            Type::F64
        }
        _ if is_source && is(mnemonic, "*_i64 *_i64_i32") => Type::I64,
        _ => Type::B64,
    }
}

/// For operands that take no literal, whose range would have shown it.
pub fn is_packed(mnemonic: &str) -> bool {
    is(mnemonic, "v_pk_* v_dot* v_wmma* v_cvt_scale*")
}

/// For operands that take no literal, whose range would have shown it.
pub fn is_short_integer(mnemonic: &str, field: Field) -> bool {
    let wide_addend = is(mnemonic, "v_mad_u32_u16 v_mad_i32_i16") && field == Field::Src2;
    let exponent = mnemonic == "v_ldexp_f16" && field == Field::Src1;
    exponent
        || (is(mnemonic, "*_u16 *_i16 *_b16") && !is(mnemonic, "v_pk_* v_dot* v_sad* v_sat*") && !wide_addend)
}

/// Gives each operand its slot, and adds those that assembly leaves out. `can_return` tells
/// whether an atomic has a form with a result.
pub fn place(sample: &Sample, can_return: bool, operands: &mut Vec<Operand>) {
    let name = sample.mnemonic.as_str();
    if name == "v_dual_cndmask_b32" {
        operands.push(Operand {
            slot: "-",
            field: Field::Vcc,
            dwords: 1,
            ty: Type::B32,
            accepts: Accepts::SGPR,
        });
    }
    if sample.format == Format::Smem || (Format::Ds..Format::Export).contains(&sample.format) {
        return place_memory(sample, can_return, operands);
    }
    let (mut defs, mut srcs) = (["d0", "d1"].into_iter(), ["s0", "s1", "s2", "s3"].into_iter());
    let mut seen_source = false;
    for operand in operands.iter_mut().filter(|operand| !matches!(operand.field, Field::Mod(_))) {
        let is_def = match operand.field {
            Field::Sdst => !is(name, "s_cmpk_* s_setreg* s_waitcnt_* s_wait_* s_cbranch_i_fork"),
            Field::Vdst => true,
            Field::Vcc => !seen_source,
            _ => false,
        };
        seen_source |= !is_def;
        operand.slot = if is_def { defs.next() } else { srcs.next() }.unwrap_or("-");
        if operand.field == Field::Imm && is(name, "s_branch s_cbranch* s_call* s_subvector_loop*") {
            operand.ty = Type::Label;
        }
    }
}

fn place_memory(sample: &Sample, can_return: bool, operands: &mut Vec<Operand>) {
    let (name, format) = (sample.mnemonic.as_str(), sample.format);
    let shared_field = format == Format::Smem || format.is_buffer() || format.is_image();
    let mut results = Vec::new();
    for operand in operands.iter_mut() {
        let is_register = !operand.accepts.is_empty();
        operand.slot = match operand.field {
            Field::Vdst => "d0",
            Field::Addr => "s0",
            Field::Data if shared_field && is_register && !is(name, "*store* *atomic*") => "d0",
            Field::Data => "s1",
            Field::Base => "s2",
            Field::Soffset | Field::Data1 | Field::Sampler => "s3",
            _ => "-",
        };
        // Modifiers decide these lengths.
        let varies = match operand.field {
            Field::Addr => format.is_buffer() || format.is_image() || format == Format::Global,
            Field::Data => format.is_image(),
            _ => false,
        };
        if varies {
            (operand.dwords, operand.ty) = (0, Type::B32);
        }
        if operand.field == Field::Base && format == Format::Global {
            operand.dwords = 2;
        }
        if operand.field == Field::Data && shared_field && is(name, "*atomic*") && can_return {
            let dwords = if is(name, "*cmpswap*") { operand.dwords / 2 } else { operand.dwords };
            results.push(Operand { slot: "d0", dwords, ..operand.clone() });
        }
    }
    operands.extend(results);
}

pub fn class(name: &str, format: Format) -> Class {
    const BRANCHES: &str =
        "s_branch s_cbranch* s_setpc* s_swappc* s_call* s_endpgm* s_rfe* s_subvector_loop*";
    const TRANSCENDENTAL: &str = "v_exp_* v_log_* v_rcp_* v_rsq_* v_sqrt_* v_sin_* v_cos_* v_s_*";
    match format {
        _ if is(name, BRANCHES) => Class::Branch,
        _ if is(name, "s_wait* s_barrier* s_version") => Class::Control,
        _ if is(name, TRANSCENDENTAL) => Class::Trans,
        _ if is(name, "*mfma* *wmma*") => Class::Matrix,
        Format::Sopp => Class::Control,
        Format::Sopc | Format::Sop1 | Format::Sopk | Format::Sop2 => Class::Salu,
        Format::Smem => Class::Smem,
        Format::LdsDirect => Class::LdsDirect,
        Format::Ds => Class::Lds,
        Format::Mubuf | Format::Mtbuf => Class::Buffer,
        Format::Flat => Class::Flat,
        Format::Global => Class::Global,
        Format::Scratch => Class::Scratch,
        Format::Mimg | Format::Vsample => Class::Image,
        Format::Export => Class::Export,
        _ => Class::Valu,
    }
}

const SCALAR_FLOAT: &str = "*_f16 *_f32 s_cvt_*";

/// Each effect with the operations that have it, and the exceptions.
const EFFECTS: &[(Effects, &str, &str)] = &[
    (Effects::READS_SCC, "s_addc_u32 s_subb_u32 s_cselect* s_cmov* s_cbranch_scc*", ""),
    (Effects::WRITES_SCC, "s_cmp_* s_cmpk_* s_bitcmp* s_barrier_signal_isfirst s_barrier_leave", ""),
    (Effects::WRITES_SCC, "s_add* s_sub_* s_subb_* s_min_* s_max_*", "*_f16 *_f32 *_nc_u64"),
    (Effects::WRITES_SCC, "s_and* s_or* s_xor* s_nand* s_nor* s_xnor* s_not* s_lshl* s_lshr* s_ashr*", ""),
    (Effects::WRITES_SCC, "s_bfe* s_abs* s_wqm* s_bcnt* s_quadmask* s_alloc_vgpr", SCALAR_FLOAT),
    (Effects::READS_VCC, "v_div_fmas* s_cbranch_vcc*", ""),
    (
        Effects::READS_EXEC,
        "*_saveexec_* *_wrexec_* s_cbranch_exec* s_subvector_loop* *_fork s_cbranch_join",
        "",
    ),
    (
        Effects::WRITES_EXEC,
        "*_saveexec_* *_wrexec_* v_cmpx_* v_cmpsx_* s_subvector_loop* *_fork s_cbranch_join",
        "",
    ),
    (Effects::READS_M0, "*_movrel* v_swaprel* s_sendmsg s_sendmsghalt s_ttracedata s_set_gpr_idx*", ""),
    (
        Effects::READS_M0,
        "v_interp_* lds_* ds_append ds_consume ds_gws* ds_ordered_count",
        "v_interp_p10* *_f16_f32",
    ),
    (Effects::READS_M0, "ds_load_addtid* ds_store_addtid* *_load_lds_* *_store_lds_*", ""),
    (Effects::READS_DEF, "v_mac_* *_fmac_* *acc_f32_* v_dot2c* v_dot4c* v_dot8c* v_smfmac* v_swmmac*", ""),
    (Effects::READS_DEF, "v_writelane* v_permlane* v_swap* *_mixlo_* *_mixhi_* v_cvt_pkaccum*", ""),
    (Effects::READS_DEF, "v_cvt_pk_fp8* v_cvt_pk_bf8* v_cvt_sr_* v_interp_p2_f32", ""),
    (Effects::READS_DEF, "s_cmov* s_addk* s_mulk* s_bitset* s_subvector_loop*", ""),
    (Effects::READS_DEF, "*_load_d16_* ds_load_u8_d16* ds_load_i8_d16* ds_load_u16_d16*", "*_xy *_xyzw"),
];

const COMMUTATIVE: &str = "add addc mul and or xor nand nor xnor min max minimum maximum absdiff mad fma mac fmac \
                           min3 max3 med3 add3 or3 xor3 xad";

/// The effects of the operation with this canonical name.
pub fn effects(name: &str, class: Class) -> Effects {
    let listed = EFFECTS.iter().filter(|(_, names, exceptions)| is(name, names) && !is(name, exceptions));
    let mut effects = listed.fold(Effects::empty(), |all, (effect, ..)| all | *effect);
    effects.set(Effects::COMMUTES, swapped(name).as_deref() == Some(name));
    if class.is_vmem() || matches!(class, Class::Smem | Class::Lds | Class::LdsDirect) {
        effects |= match () {
            _ if is(name, "*atomic* ds_storexchg*") => Effects::ATOMIC,
            _ if is(name, "*_store_*  *_store") => Effects::STORES,
            _ if is(name, "*_load* image_*") => Effects::LOADS,
            _ if class == Class::Lds && !is(name, "*permute* ds_swizzle* ds_nop") => Effects::ATOMIC,
            _ => Effects::empty(),
        };
    }
    effects
}

/// The name of the operation that takes the first two sources in the other order.
pub fn swapped(name: &str) -> Option<String> {
    let mut words: Vec<&str> = name.split('_').collect();
    let is_compare = words.get(1).is_some_and(|word| word.starts_with("cmp") && *word != "cmpk");
    let at = if is_compare || words.get(1) == Some(&"pk") { 2 } else { 1 };
    let asymmetric =
        is(name, "*saveexec* *wrexec* *_not* v_min_legacy* v_max_legacy* v_lshl_or* v_lshl_add* *_mix*");
    if asymmetric || !is(name, "s_* v_*") {
        return None;
    }
    const MIRRORS: [(&str, &str); 8] = [
        ("lt", "gt"),
        ("le", "ge"),
        ("nlt", "ngt"),
        ("nle", "nge"),
        ("sub", "subrev"),
        ("lshl", "lshlrev"),
        ("lshr", "lshrrev"),
        ("ashr", "ashrrev"),
    ];
    let word = *words.get(at)?;
    let mirror = MIRRORS.iter().flat_map(|&(a, b)| [(a, b), (b, a)]).find(|(from, _)| *from == word);
    words[at] = match mirror {
        Some((_, to)) => to,
        None if is_compare && word != "class" => word,
        None if is(word, COMMUTATIVE) => word,
        None => return None,
    };
    Some(words.join("_"))
}
