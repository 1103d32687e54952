//! Agreement with llc on the calling convention, descriptors and metadata, and with llvm-mc on bytes.

use std::io::Write;
use std::process::{Command, Stdio};

use bcforge_codegen::{FileType, Options};
use bcforge_isa::code_object::{Field, Image, KernelMetadata};

use crate::calls::{CALLEES, CALLER, GRAPHICS_CALLEE, GRAPHICS_CALLER, caller_result};
use crate::harness::{assembly, compile, kernel, launch, words};

const CPUS: [&str; 12] = [
    "gfx600", "gfx700", "gfx802", "gfx803", "gfx900", "gfx908", "gfx90a", "gfx942", "gfx1010", "gfx1030",
    "gfx1100", "gfx1200",
];

pub fn tool(program: &str, args: &[&str], input: &[u8]) -> Vec<u8> {
    let mut child =
        Command::new(program).args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{program} failed");
    output.stdout
}

fn llc(text: &str, cpu: &str, file_type: &str) -> Vec<u8> {
    tool("llc-22", &["-mtriple=amdgcn-amd-amdhsa", "-mcpu", cpu, "-filetype", file_type], text.as_bytes())
}

fn object(text: &str, cpu: &str) -> Vec<u8> {
    let mut options = Options::for_cpu(cpu);
    options.file_type = FileType::Object;
    compile(text, &options).unwrap()
}

fn assemble(text: &str, cpu: &str) -> Vec<u8> {
    tool("llvm-mc-22", &["-triple=amdgcn-amd-amdhsa", "-mcpu", cpu, "-filetype=obj"], text.as_bytes())
}

fn link(objects: &[Vec<u8>]) -> Vec<u8> {
    let files: Vec<_> = objects.iter().map(|_| tempfile::NamedTempFile::new().unwrap()).collect();
    files.iter().zip(objects).for_each(|(file, bytes)| std::fs::write(file, bytes).unwrap());
    let paths = files.iter().map(|file| file.path().to_str().unwrap());
    tool("ld.lld-22", &["-shared", "-o", "-"].into_iter().chain(paths).collect::<Vec<_>>(), b"")
}

#[test]
#[ignore = "needs LLVM 22"]
fn our_callers_and_callees_work_with_llcs() {
    // A kernel cannot know what another module's functions use, so it claims plenty.
    let caller = kernel(&format!("call void asm sideeffect \"\", \"~{{v63}},~{{s80}}\"()\n{CALLER}"))
        + "declare i32 @mixed(i8 signext, <3 x i16>, i64, i1, {i32, <2 x i8>})
           declare [40 x i32] @large([36 x i32], ptr addrspace(5) byval(i64) align 8, i32)
           declare i32 @fibonacci(i32)";
    for cpu in CPUS {
        for objects in [
            [object(&caller, cpu), llc(CALLEES, cpu, "obj")],
            [llc(&caller, cpu, "obj"), object(CALLEES, cpu)],
        ] {
            let results = words(&launch(&link(&objects), 40, 40, &[vec![0; 160]]).unwrap());
            assert_eq!(results, (0..40).map(caller_result).collect::<Vec<_>>(), "{cpu}");
        }
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn byval_under_the_graphics_convention_works_with_llcs() {
    let entry = kernel(
        "call void asm sideeffect \"\", \"~{v63},~{s80}\"()
        %result = call amdgpu_gfx i32 @give(i32 %id)",
    ) + "declare amdgpu_gfx i32 @give(i32)";
    // llc makes no copy, so what the caller keeps is not looked at.
    let caller = format!(
        "define amdgpu_gfx i32 @give(i32 %id) {{ {GRAPHICS_CALLER} ret i32 %taken }}
        declare hidden amdgpu_gfx i32 @take(i32, ptr addrspace(5) byval([2 x i32]) align 32, [30 x i32],
                                            ptr addrspace(5) byval(i32), i32)"
    );
    for cpu in CPUS {
        // Under HSA, only GlobalISel takes this convention.
        let theirs = |text: &str| {
            let args = ["-mtriple=amdgcn-amd-amdhsa", "-mcpu", cpu, "-filetype=obj", "-global-isel"];
            tool("llc-22", &args, text.as_bytes())
        };
        for [caller, callee] in
            [[object(&caller, cpu), theirs(GRAPHICS_CALLEE)], [theirs(&caller), object(GRAPHICS_CALLEE, cpu)]]
        {
            let code = link(&[object(&entry, cpu), caller, callee]);
            assert_eq!(words(&launch(&code, 3, 3, &[vec![0; 12]]).unwrap()), [4321, 4322, 4323], "{cpu}");
        }
    }
}

const KERNELS: &str = r#"
    @fixed = addrspace(3) global [5 x i32] poison, align 4
    @dynamic = external addrspace(3) global [0 x i64], align 16
    @"odd name" = addrspace(1) global {i8, ptr addrspace(1)} {i8 1, ptr addrspace(1) @"odd name"}
    define amdgpu_kernel void @bare() { ret void }
    define amdgpu_kernel void @args(ptr addrspace(1) noalias readonly %n, i8 %small, <3 x i32> %vector, ptr %flat,
        ptr addrspace(3) align 8 %local, ptr addrspace(4) byref({i16, i64}) align 32 %record) "denormal-fp-math-f32"="preserve-sign" {
      store volatile i32 0, ptr addrspace(3) @fixed
      store volatile i32 0, ptr addrspace(3) @dynamic
      ret void
    }
    define amdgpu_kernel void @lean(ptr addrspace(1) %p) #0 !reqd_work_group_size !{i32 8, i32 4, i32 1}
        !kernel_arg_type !{!"float*"} !kernel_arg_type_qual !{!"const restrict"} { ret void }
    define amdgpu_kernel void @first({} %empty, ptr addrspace(7) %fat) "device-init" "amdgpu-lds-size"="256"
        !vec_type_hint !{<4 x i16> poison, i32 0} { ret void }
    define amdgpu_kernel void @last() "device-fini" !vec_type_hint !{half poison, i32 1} { ret void }
    attributes #0 = { "amdgpu-no-dispatch-ptr" "amdgpu-no-queue-ptr" "amdgpu-no-implicitarg-ptr" "amdgpu-no-dispatch-id"
      "amdgpu-no-workgroup-id-y" "amdgpu-no-workitem-id-z" "amdgpu-no-flat-scratch-init" "amdgpu-no-lds-kernel-id"
      "amdgpu-flat-work-group-size"="32,32" "uniform-work-group-size"="true" }
    !opencl.ocl.version = !{!0}
    !0 = !{i32 2, i32 0}"#;

const ENQUEUED: &str = r#"
    @handle = addrspace(1) externally_initialized constant [2 x i64] zeroinitializer, section ".amdgpu.kernel.runtime.handle"
    define amdgpu_kernel void @block() !associated !{ptr addrspace(1) @handle} { ret void }"#;

const PRELOADED: &str = r#"
    define amdgpu_kernel void @k(ptr addrspace(1) inreg %out, i32 inreg %a, i32 inreg "amdgpu-hidden-argument" %groups) {
      store i32 %groups, ptr addrspace(1) %out
      ret void
    }"#;

#[test]
#[ignore = "needs LLVM 22"]
fn descriptors_and_metadata_say_what_llcs_say() {
    let describe = |object: Vec<u8>| {
        let image = Image::load(&link(&[object]), 0).unwrap();
        let kernel = |kernel: &KernelMetadata| {
            let mut descriptor = image.descriptor(&kernel.symbol).unwrap().0;
            let counts = [
                Field::GRANULATED_WORKITEM_VGPR_COUNT,
                Field::GRANULATED_WAVEFRONT_SGPR_COUNT,
                Field::INST_PREF_SIZE,
            ];
            counts.into_iter().for_each(|field| descriptor.set(field, 0));
            let bytes = descriptor.encode();
            (
                KernelMetadata { sgpr_count: 0, vgpr_count: 0, ..kernel.clone() },
                words(&[&bytes[..16], &bytes[24..]].concat()),
            )
        };
        (
            image.header,
            image.metadata.other.clone(),
            image.metadata.kernels.iter().map(kernel).collect::<Vec<_>>(),
        )
    };
    for cpu in CPUS {
        let text = [KERNELS, ENQUEUED].concat();
        assert_eq!(describe(object(&text, cpu)), describe(llc(&text, cpu, "obj")), "{cpu}");
    }
    assert_eq!(describe(object(PRELOADED, "gfx942")), describe(llc(PRELOADED, "gfx942", "obj")));
}

#[test]
#[ignore = "needs LLVM 22"]
fn assembly_gives_the_same_code_data_and_metadata_as_the_object() {
    let text = kernel(CALLER) + CALLEES + KERNELS;
    let contents = |object: Vec<u8>| {
        let image = Image::load(&link(&[object]), 0).unwrap();
        let from = |name: &str| image.bytes_at(image.symbol(name.as_bytes()).unwrap()).unwrap().to_vec();
        let descriptors: Vec<_> =
            image.metadata.kernels.iter().map(|kernel| from(&kernel.symbol)[24..64].to_vec()).collect();
        (from("bare"), from("odd name")[..8].to_vec(), descriptors, image.metadata.clone())
    };
    for cpu in CPUS {
        assert_eq!(contents(assemble(&assembly(&text, cpu), cpu)), contents(object(&text, cpu)), "{cpu}");
    }
}

/// The waits, invalidations and cache bits around each access, function by function.
fn memory_sequences(code: &str) -> Vec<String> {
    let word = |line: &str| {
        let mut words = line.split_whitespace();
        let name = words.next()?;
        let bits = words.filter(|word| {
            ["glc", "slc", "dlc", "sc0", "sc1", "nt"].contains(word)
                || word.starts_with("th:")
                || word.starts_with("scope:")
        });
        let is_access = ["global_", "flat_", "buffer_"].iter().any(|prefix| name.starts_with(prefix));
        (is_access || (name.starts_with("case") && name.ends_with(':')))
            .then(|| [name].into_iter().chain(bits).collect::<Vec<_>>().join(" "))
    };
    code.lines().filter_map(word).collect()
}

#[test]
#[ignore = "needs LLVM 22"]
fn atomics_have_llcs_cache_bits_and_invalidations() {
    let operations = [
        "%r = load atomic i32, P %p S monotonic, align 4",
        "%r = load atomic i32, P %p S acquire, align 4",
        "%r = load atomic i32, P %p S seq_cst, align 4",
        "%r = atomicrmw add P %p, i32 1 S acq_rel",
        "%r = atomicrmw xchg P %p, i32 1 S release",
        "%r = load i32, P %p\nstore atomic i32 %r, P %p S seq_cst, align 4",
        "%r = load volatile i32, P %p\nfence S acq_rel\nstore volatile i32 %r, P %p",
        "%r = load i32, P %p, !nontemporal !{i32 1}\nfence S release\nstore i32 1, P %p, !nontemporal !{i32 1}",
    ];
    let module = |pointers: &[&str]| {
        let mut text = String::new();
        for pointer in pointers {
            for scope in ["", "agent", "workgroup", "wavefront", "one-as", "workgroup-one-as"] {
                for operation in operations {
                    let body =
                        operation.replace('P', pointer).replace('S', &format!("syncscope(\"{scope}\")"));
                    text +=
                        &format!("define i32 @case{}({pointer} %p) {{\n{body}\nret i32 %r\n}}\n", text.len());
                }
            }
        }
        text
    };
    for cpu in CPUS {
        let text = module(&["ptr", "ptr addrspace(1)"][usize::from(cpu == "gfx600")..]);
        let theirs = String::from_utf8(llc(&text, cpu, "asm")).unwrap();
        assert_eq!(memory_sequences(&assembly(&text, cpu)), memory_sequences(&theirs), "{cpu}");
    }
}
