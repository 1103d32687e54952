//! Generates `docs/targets.md` by compiling one probe for each row on each chip.

use bcforge_codegen::{ErrorKind, Options};

use crate::harness::compile;

const CHIPS: [&str; 14] = [
    "gfx600", "gfx700", "gfx803", "gfx900", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1010",
    "gfx1030", "gfx1100", "gfx1150", "gfx1200",
];

const PARAMETERS: &str = "ptr %flat, ptr addrspace(1) %global, ptr addrspace(2) %gds, ptr addrspace(3) %lds, ptr addrspace(7) %fat, \
    ptr addrspace(8) inreg %buffer, <8 x i32> inreg %image, <4 x i32> inreg %sampler, i32 %i, float %x, half %h";

/// A row's title, and the instruction that stands for it. `@` is short for `@llvm.amdgcn.`, and `Z` for `zeroinitializer`.
const PROBES: [(&str, &str); 37] = [
    ("Flat pointers", "load i32, ptr %flat"),
    ("GDS", "load i32, ptr addrspace(2) %gds"),
    ("Buffer fat pointers", "load i32, ptr addrspace(7) %fat"),
    ("`half` arithmetic", "fadd half %h, %h"),
    (
        "16-bit buffer formats",
        "call half @raw.ptr.buffer.load.format(ptr addrspace(8) %buffer, i32 %i, i32 0, i32 0)",
    ),
    (
        "Buffer `fadd` with a result",
        "call float @raw.ptr.buffer.atomic.fadd(float %x, ptr addrspace(8) %buffer, i32 %i, i32 0, i32 0)",
    ),
    (
        "Buffer `fmin` of `float`",
        "call float @raw.ptr.buffer.atomic.fmin(float %x, ptr addrspace(8) %buffer, i32 %i, i32 0, i32 0)",
    ),
    (
        "`global.load.lds`",
        "call void @global.load.lds(ptr addrspace(1) %global, ptr addrspace(3) %lds, i32 4, i32 0, i32 0)",
    ),
    ("`global.load.tr`", "call <8 x half> @global.load.tr.b128(ptr addrspace(1) %global)"),
    ("`image.load`", "call float @image.load.1d(i32 1, i32 %i, <8 x i32> %image, i32 0, i32 0)"),
    (
        "`image.gather4`",
        "call <4 x float> @image.gather4.2d(i32 1, float %x, float %x, <8 x i32> %image, <4 x i32> %sampler, i1 0, i32 0, i32 0)",
    ),
    (
        "16-bit image addresses",
        "call float @image.sample.1d(i32 1, half %h, <8 x i32> %image, <4 x i32> %sampler, i1 0, i32 0, i32 0)",
    ),
    (
        "`image.bvh.intersect.ray`",
        "call <4 x i32> @image.bvh.intersect.ray(i32 %i, float %x, <3 x float> Z, <3 x float> Z, <3 x float> Z, <4 x i32> %sampler)",
    ),
    ("`exp`", "call void @exp.f32(i32 0, i32 1, float %x, float %x, float %x, float %x, i1 1, i1 1)"),
    ("`exp.compr`", "call void @exp.compr.v2f16(i32 0, i32 3, <2 x half> Z, <2 x half> Z, i1 1, i1 1)"),
    ("`interp.p1`", "call float @interp.p1(float %x, i32 0, i32 0, i32 0)"),
    ("`lds.param.load`", "call float @lds.param.load(i32 0, i32 0, i32 0)"),
    ("`strict.wwm`, `wqm`, `kill`", "call i32 @strict.wwm(i32 %i)"),
    ("`update.dpp`", "call i32 @update.dpp(i32 0, i32 %i, i32 1, i32 15, i32 15, i1 0)"),
    ("`mov.dpp8`", "call i32 @mov.dpp8(i32 %i, i32 1)"),
    ("`ds.bpermute`", "call i32 @ds.bpermute(i32 %i, i32 %i)"),
    ("`permlane16`", "call i32 @permlane16(i32 %i, i32 %i, i32 0, i32 0, i1 0, i1 0)"),
    ("`permlane16.swap`", "call {i32, i32} @permlane16.swap(i32 %i, i32 %i, i1 0, i1 0)"),
    ("`permlane64`", "call i32 @permlane64(i32 %i)"),
    ("`ds.gws.barrier`", "call void @ds.gws.barrier(i32 %i, i32 0)"),
    ("`fdot2`", "call float @fdot2(<2 x half> Z, <2 x half> Z, float %x, i1 0)"),
    ("`sdot4`", "call i32 @sdot4(i32 %i, i32 %i, i32 %i, i1 0)"),
    ("`sudot4`", "call i32 @sudot4(i1 1, i32 %i, i1 0, i32 %i, i32 %i, i1 0)"),
    ("`cvt.f32.fp8`", "call float @cvt.f32.fp8(i32 %i, i32 0)"),
    ("`cvt.scalef32`", "call float @cvt.scalef32.f32.fp8(i32 %i, float %x, i32 0)"),
    (
        "MFMA of `float`",
        "call <4 x float> @mfma.f32.16x16x4f32(float %x, float %x, <4 x float> Z, i32 0, i32 0, i32 0)",
    ),
    (
        "MFMA of `double`",
        "call double @mfma.f64.4x4x4f64(double 1.0, double 1.0, double 1.0, i32 0, i32 0, i32 0)",
    ),
    (
        "SMFMAC",
        "call <4 x float> @smfmac.f32.16x16x32.f16(<4 x half> Z, <8 x half> Z, <4 x float> Z, i32 %i, i32 0, i32 0)",
    ),
    (
        "WMMA of `<16 x half>`",
        "call <8 x float> @wmma.f32.16x16x16.f16(<16 x half> Z, <16 x half> Z, <8 x float> Z)",
    ),
    (
        "WMMA of `<8 x half>`",
        "call <8 x float> @wmma.f32.16x16x16.f16(<8 x half> Z, <8 x half> Z, <8 x float> Z)",
    ),
    (
        "SWMMAC",
        "call <8 x float> @swmmac.f32.16x16x32.f16(<8 x half> Z, <16 x half> Z, <8 x float> Z, i16 0)",
    ),
    ("`s.barrier.signal`", "call void @s.barrier.signal(i32 -1)"),
];

const PREAMBLE: &str = "# What each target supports

Each row is one instruction, compiled for each chip in its default wave size. Names are those of `llvm.amdgcn`
intrinsics, and stand for their families. `yes` compiles, `-` is something that the chip lacks, and `no` is a gap in
this compiler. `bc-verify -mcpu=GPU` answers the same question for a whole module.

This page is generated: `BLESS=1 cargo test -p bcforge-codegen targets` rewrites it.

";

fn answer(instruction: &str, cpu: &str) -> &'static str {
    let instruction = instruction.replace('@', "@llvm.amdgcn.").replace('Z', "zeroinitializer");
    let body = match instruction.strip_prefix("call ").and_then(|call| call.split_once(" @")) {
        Some(("void", _)) => instruction,
        Some((ty, _)) => format!("%r = {instruction}\nstore {ty} %r, ptr addrspace(1) %global"),
        None => format!("%r = {instruction}"),
    };
    let mut options = Options::for_cpu(cpu);
    options.triple = Some("amdgcn-mesa-mesa3d".to_owned());
    match compile(&format!("define amdgpu_cs void @f({PARAMETERS}) {{\n{body}\nret void }}"), &options) {
        Ok(_) => "yes",
        Err(error) if error.kind() == ErrorKind::Chip => "-",
        Err(error) if error.kind() == ErrorKind::Unsupported => "no",
        Err(error) => panic!("{cpu}: {error}"),
    }
}

#[test]
fn the_table_of_targets_is_current() {
    let mut page = format!(
        "{PREAMBLE}| gfx | {} |\n|---|{}\n",
        CHIPS.map(|chip| &chip[3..]).join(" | "),
        "---|".repeat(CHIPS.len())
    );
    for (title, instruction) in PROBES {
        page += &format!("| {title} | {} |\n", CHIPS.map(|cpu| answer(instruction, cpu)).join(" | "));
    }
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/targets.md");
    if std::env::var_os("BLESS").is_some() {
        std::fs::write(path, &page).unwrap();
    }
    assert_eq!(std::fs::read_to_string(path).unwrap(), page);
}
