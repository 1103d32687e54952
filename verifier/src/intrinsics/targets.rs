//! The intrinsics of other targets that have rules beyond their signatures.

use super::Rule;

/// The starts of the names of intrinsics that had other types in earlier releases, without `llvm.`.
///
/// LLVM rewrites the old forms on reading. They are carried here as written, so they are not faults.
const CHANGED_TYPES: &[&str] = &[
    "aarch64.neon.bf",
    "aarch64.sve.addqv",
    "aarch64.sve.fcvt.bf16f32",
    "aarch64.sve.fcvtnt.bf16f32",
    "arm.mve.vctp64",
    "arm.neon.bf",
    "nvvm.cp.async.bulk.global.to.shared.cluster",
    "nvvm.cp.async.bulk.shared.cta.to.cluster",
    "nvvm.cp.async.bulk.tensor.g2s.",
    "nvvm.mapa.shared.cluster",
    "riscv.aes32",
    "riscv.sha256",
    "riscv.sm3p",
    "riscv.sm4",
    "x86.avx.dp.ps.256",
    "x86.avx10.vpdp",
    "x86.avx2.mpsadbw",
    "x86.avx2.vpdp",
    "x86.avx512.mask.cmp.p",
    "x86.avx512.vpdp",
    "x86.avx512bf16.",
    "x86.rdtscp",
    "x86.sse41.dpp",
    "x86.sse41.insertps",
    "x86.sse41.mpsadbw",
    "x86.sse41.ptest",
    "x86.xop.vfrcz.s",
    "x86.xop.vpermil2p",
];

pub fn has_changed_type(name: &str) -> bool {
    let short = name.strip_prefix("llvm.").unwrap_or(name);
    // These passed `bfloat`s as integers.
    let is_bfloat_arithmetic = short.contains(".bf16")
        && ["nvvm.fma.", "nvvm.fmax.", "nvvm.fmin.", "nvvm.neg."]
            .iter()
            .any(|start| short.starts_with(start));
    is_bfloat_arithmetic || CHANGED_TYPES.iter().any(|start| short.starts_with(start))
}

pub fn rule(name: &str) -> Option<Rule> {
    Some(match name {
        "aarch64.ldaxr" | "aarch64.ldxr" | "arm.ldaex" | "arm.ldrex" => |call| call.require_element_type(0),
        "aarch64.stlxr" | "aarch64.stxr" | "arm.stlex" | "arm.strex" => |call| call.require_element_type(1),
        "aarch64.prefetch" => {
            |call| (1..).zip([1, 3, 1, 1]).try_for_each(|(index, most)| call.require_at_most(index, most))
        }
        "aarch64.range.prefetch" => |call| call.require_at_most(1, 1).and(call.require_at_most(2, 1)),
        "nvvm.setmaxnreg.dec.sync.aligned.u32" | "nvvm.setmaxnreg.inc.sync.aligned.u32" => {
            |call| call.require(0, call.number(0)?.is_multiple_of(8), "a multiple of 8")
        }
        _ => return None,
    })
}
