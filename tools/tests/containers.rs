//! Each kind of container, on files that the real tools made (see `containers/make.sh`).

use bcforge::{File, Member};
use bcforge_bitstream::tree::Stream;

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/containers/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn open(bytes: &[u8]) -> File {
    File::new("file", bytes.to_vec())
}

/// Each member as `name=source`, after checking that it is a whole stream.
fn contents(file: &[u8]) -> Vec<String> {
    let describe = |member: &Member| {
        assert_eq!(Stream::read(member.bytes()).unwrap().write().unwrap(), member.bytes());
        format!("{}={}", member.name(), member.read().unwrap().source_filename())
    };
    open(file).members().unwrap().iter().map(describe).collect()
}

const BUNDLED: [&str; 2] = ["hip-amdgcn-amd-amdhsa--gfx900=one.c", "hip-amdgcn-amd-amdhsa--gfx1100=two.c"];

#[test]
fn a_single_module_just_opens() {
    for name in ["one.bc", "wrapped.bc", "one.o", "fat-lto.o", "mach.o", "coff.obj"] {
        assert_eq!(contents(&fixture(name)), ["=one.c"], "{name}");
    }
    assert_eq!(open(b"define void @f()").members().unwrap()[0].bytes(), b"define void @f()");
}

#[test]
fn several_modules_are_named_by_their_sources() {
    for name in ["linked.elf", "two-modules.bc"] {
        assert_eq!(contents(&fixture(name)), ["one.c=one.c", "two.c=two.c"], "{name}");
    }
    let padded = [fixture("one.bc"), vec![0; 7], fixture("wrapped.bc"), fixture("two-modules.bc")].concat();
    assert_eq!(contents(&padded).len(), 4);
}

#[test]
fn archives_and_universal_binaries() {
    assert_eq!(contents(&fixture("archive.bc")), ["one.bc=one.c", "two.o=two.c"]);
    let mut slices = contents(&fixture("universal.o"));
    slices.sort();
    assert_eq!(slices, ["aarch64=one.c", "x86_64=two.c"]);
    let rlib = contents(&fixture("libone.rlib"));
    assert!(matches!(&rlib[..], [only] if only.contains(".rcgu.o=one.")), "{rlib:?}");
}

#[test]
fn offload_bundles() {
    for name in ["bundle.bin", "compressed-v2.bin", "compressed-v3.bin"] {
        assert_eq!(contents(&fixture(name)), BUNDLED, "{name}");
    }
    assert_eq!(contents(&fixture("bundled.o")), BUNDLED[..1]);
    assert_eq!(contents(&fixture("several-bundles.o")), BUNDLED.repeat(3));
}

/// Clang prefers zstd wherever it has it, so the zlib form is made here.
fn compressed(bundle: &[u8], declared_size: u32) -> Vec<u8> {
    let data = miniz_oxide::deflate::compress_to_vec_zlib(bundle, 6);
    [&b"CCOB\x01\0\0\0"[..], &declared_size.to_le_bytes(), &[0; 8], &data].concat()
}

#[test]
fn zlib_bundles() {
    let bundle = fixture("bundle.bin");
    assert_eq!(contents(&compressed(&bundle, bundle.len() as u32)), BUNDLED);
}

#[test]
fn offload_binaries() {
    for name in ["offload.bin", "offloading.o"] {
        let expected = ["amdgcn-amd-amdhsa-gfx900=one.c", "amdgcn-amd-amdhsa-gfx1100=two.c"];
        assert_eq!(contents(&fixture(name)), expected, "{name}");
    }
}

#[test]
fn refusals_name_the_cause() {
    let nested = (0..=8).fold(fixture("one.bc"), |inner, _| compressed(&inner, inner.len() as u32));
    for (file, cause) in [
        (fixture("plain.o"), "this object file holds no bitcode"),
        (fixture("thin.a"), "a thin archive only names its members"),
        (fixture("bundle.bin")[..500].to_vec(), "cannot open this offload bundle: the file is cut short"),
        (compressed(b"small", u32::MAX), "it would expand to over"),
        (compressed(b"small", 6), "does not decompress to the 6 bytes"),
        (nested, "containers nest more than"),
    ] {
        let message = open(&file).members().unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn damaged_headers_give_members_or_an_error() {
    for name in ["bundle.bin", "compressed-v3.bin", "offload.bin", "archive.bc", "universal.o", "wrapped.bc"]
    {
        let whole = fixture(name);
        for (place, byte) in (0..96).flat_map(|place| [(place, 0), (place, 0xFF)]) {
            let mut file = whole.clone();
            file[place] = byte;
            for file in [&file[..], &whole[..place]] {
                assert_ne!(open(file).members().ok().map(|found| found.len()), Some(0), "{name} at {place}");
            }
        }
    }
}
