//! Outside HSA, what a driver is told about each entry point agrees with what llc tells it.

use bcforge_codegen::{FileType, Options};

use crate::harness::compile;
use crate::llvm::tool;

const CPUS: [&str; 6] = ["gfx600", "gfx802", "gfx900", "gfx1030", "gfx1100", "gfx1200"];

/// Each leaves its second VGPR input unused, and has no scratch, so that only counts of registers may differ.
fn entry_points() -> Vec<String> {
    let shader = |stage: &str| {
        format!(
            "define amdgpu_{stage} float @f(i32 inreg %s, <2 x float> %unused, <2 x float> %v, float %x) {{ ret float %x }}"
        )
    };
    let others = [
        "define amdgpu_kernel void @f(ptr addrspace(1) %p, i8 %x) { store i8 %x, ptr addrspace(1) %p ret void }",
        "define amdgpu_ps void @f() { ret void }",
        r#"define amdgpu_ps float @f(float %a, float %b, float %c) "InitialPSInputAddr"="3" { ret float %c }"#,
    ];
    ["ps", "vs", "gs", "hs", "es", "ls", "cs"]
        .map(shader)
        .into_iter()
        .chain(others.map(str::to_owned))
        .collect()
}

/// Our object, our assembly as llvm-mc reads it, and llc's object.
fn objects(text: &str, triple: &str, cpu: &str) -> [Vec<u8>; 3] {
    let mut options = Options::for_cpu(cpu);
    options.triple = Some(triple.to_owned());
    let assembly = compile(text, &options).unwrap();
    options.file_type = FileType::Object;
    [
        compile(text, &options).unwrap(),
        tool("llvm-mc-22", &["-triple", triple, "-mcpu", cpu, "-filetype=obj"], &assembly),
        tool("llc-22", &["-mtriple", triple, "-mcpu", cpu, "-filetype=obj"], text.as_bytes()),
    ]
}

fn section(object: &[u8], name: &str) -> Vec<u32> {
    let dump = format!("--dump-section={name}=-");
    crate::harness::words(&tool("llvm-objcopy-22", &[&dump, "-", "/dev/null"], object))
}

/// The counts of VGPRs and SGPRs in a `PGM_RSRC1`.
const COUNTS: u32 = 0x3ff;

fn is_rsrc1(address: u32) -> bool {
    address == 0xb848 || (address & 0xf0ff == 0xb028 && address >> 16 == 0)
}

#[test]
#[ignore = "needs LLVM 22"]
fn configurations_and_kernel_headers_are_llcs() {
    for (triple, cpu) in
        ["amdgcn--", "amdgcn-mesa-mesa3d"].into_iter().flat_map(|triple| CPUS.map(|cpu| (triple, cpu)))
    {
        for text in entry_points() {
            let [ours, assembled, theirs] = objects(&text, triple, cpu).map(|object| {
                let pairs = section(&object, ".AMDGPU.config");
                let pairs: Vec<[u32; 2]> = pairs
                    .chunks(2)
                    .map(|pair| [pair[0], pair[1] & if is_rsrc1(pair[0]) { !COUNTS } else { !0 }])
                    .collect();
                let has_header = triple.contains("mesa") && text.contains("kernel");
                let mut header =
                    if has_header { section(&object, ".text")[..64].to_vec() } else { vec![0; 64] };
                (header[12], header[21]) = (header[12] & !COUNTS, 0);
                // From gfx10 on llvm-mc sets the last bit of `PGM_RSRC2`, which no text can name.
                header[13] &= u32::MAX >> 1;
                // The OS, and the flags.
                (object[7], object[48..52].to_vec(), pairs, header)
            });
            assert_eq!((&ours, &assembled), (&theirs, &theirs), "{triple} {cpu} {text}");
        }
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn pal_metadata_is_llcs() {
    for cpu in CPUS {
        for text in entry_points() {
            let [ours, assembled, theirs] = objects(&text, "amdgcn--amdpal", cpu).map(|object| {
                let notes = String::from_utf8(tool("llvm-readelf-22", &["--notes", "-"], &object)).unwrap();
                let entry = |line: &str| match line.trim().split_once(": ").and_then(|(key, value)| {
                    Some((key.parse::<u32>().ok()?, value.trim().parse::<u32>().ok()?))
                }) {
                    Some((register, value)) if is_rsrc1(4 * register) => {
                        format!("{register} {}", value & !COUNTS)
                    }
                    _ => line.to_owned(),
                };
                let lines = notes.lines().skip_while(|line| !line.contains("amdpal.pipelines"));
                lines.filter(|line| !line.contains("gpr_count")).map(entry).collect::<Vec<_>>()
            });
            assert!(!theirs.is_empty());
            assert_eq!((&ours, &assembled), (&theirs, &theirs), "{cpu} {text}");
        }
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn addends_stand_in_the_code_as_llvm_mc_puts_them() {
    let text =
        "declare amdgpu_gfx void @g() define amdgpu_cs void @f() { call amdgpu_gfx void @g() ret void }";
    let [ours, assembled, _] = objects(text, "amdgcn-mesa-mesa3d", "gfx900");
    assert_eq!(section(&ours, ".text"), section(&assembled, ".text"));
}
