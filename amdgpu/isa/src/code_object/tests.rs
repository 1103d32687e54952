use std::process::Command;

use super::*;

const BASE: u64 = 0x7000_0000_0000;

fn symbol(name: &str, section: SectionKind, offset: u64) -> Symbol {
    Symbol {
        name: name.into(),
        kind: if section == SectionKind::Text { SymbolKind::Function } else { SymbolKind::Data },
        binding: Binding::Global,
        visibility: Visibility::Protected,
        definition: Some(Definition { section, offset, size: 8 }),
    }
}

/// A kernel whose code refers to `pointer` directly and to `zeros` through the table.
fn sample() -> Object {
    let mut descriptor = KernelDescriptor::default();
    descriptor.set(Field::USER_SGPR_COUNT, 6);
    let relocation = |offset, kind, symbol, addend| Relocation { offset, kind, symbol, addend };
    let section = |bytes, align, relocations| Section { bytes, zeroed: 0, align, relocations };
    let arg = KernelArg { size: 4, value_kind: "by_value".into(), ..KernelArg::default() };
    let kernel =
        KernelMetadata { name: "k".into(), symbol: "k.kd".into(), args: vec![arg], ..Default::default() };
    let code =
        vec![relocation(0, RelocationKind::Rel32Lo, 2, 0), relocation(4, RelocationKind::GotPcRel32Lo, 3, 0)];
    Object {
        header: Header { os_abi: 64, abi_version: 4, flags: 0x41 },
        sections: [
            section(descriptor.encode().to_vec(), 64, vec![relocation(16, RelocationKind::Rel64, 0, 16)]),
            section(vec![0; 8], 256, code),
            section(vec![0; 8], 8, vec![relocation(0, RelocationKind::Abs64, 3, 4)]),
            Section { zeroed: 100, align: 16, ..Section::default() },
        ],
        symbols: vec![
            symbol("k", SectionKind::Text, 0),
            symbol("k.kd", SectionKind::ReadOnly, 0),
            Symbol { binding: Binding::Local, ..symbol("pointer", SectionKind::Data, 0) },
            symbol("zeros", SectionKind::Zeroed, 16),
        ],
        metadata: Some(Metadata { kernels: vec![kernel], target: "t".into(), ..Metadata::default() }),
        ..Object::default()
    }
}

fn check_sample(file: &[u8]) {
    let image = Image::load(file, BASE).unwrap();
    let address = |name: &str| image.symbol(name.as_bytes()).unwrap();
    let pointer = |at| u64::from_le_bytes(*image.bytes_at(at).unwrap().first_chunk().unwrap());
    let relative = |at: u64| {
        at.wrapping_add_signed(i32::from_le_bytes(*image.bytes_at(at).unwrap().first_chunk().unwrap()).into())
    };
    let (descriptor, at) = image.descriptor("k.kd").unwrap();
    assert_eq!(descriptor.get(Field::USER_SGPR_COUNT), 6);
    assert_eq!(at.wrapping_add_signed(descriptor.entry_offset()), address("k"));
    assert_eq!(relative(address("k")), address("pointer"));
    assert_eq!(pointer(relative(address("k") + 4)), address("zeros"));
    assert_eq!(pointer(address("pointer")), address("zeros") + 4);
    assert_eq!(image.bytes_at(address("zeros")).unwrap(), [0; 84]);
    assert_eq!((image.header, Some(image.metadata)), (sample().header, sample().metadata));
}

#[test]
fn loadable_object_resolves_every_reference() {
    check_sample(&sample().to_loadable().unwrap());
}

#[test]
#[ignore = "needs LLVM 22"]
fn lld_links_the_relocatable_object_alike() {
    let path = std::env::temp_dir().join(format!("bcforge-code-object-{}.o", std::process::id()));
    std::fs::write(&path, sample().to_relocatable().unwrap()).unwrap();
    let linked = Command::new("ld.lld-22").args(["-shared", "-o", "-"]).arg(&path).output().unwrap();
    std::fs::remove_file(path).unwrap();
    assert_eq!(String::from_utf8_lossy(&linked.stderr), "");
    check_sample(&linked.stdout);
}

#[test]
fn an_object_with_no_relocations_loads() {
    let mut object = sample();
    object.sections.iter_mut().for_each(|section| section.relocations.clear());
    assert!(Image::load(&object.to_loadable().unwrap(), BASE).unwrap().descriptor("k.kd").is_ok());
}

#[test]
fn undefined_symbol_is_named() {
    let mut object = sample();
    object.symbols[3].definition = None;
    assert!(object.to_loadable().unwrap_err().to_string().contains("@zeros is used but not defined"));
}

#[test]
fn truncated_files_are_refused() {
    let file = sample().to_loadable().unwrap();
    assert!((0..file.len()).step_by(37).all(|length| Image::load(&file[..length], BASE).is_err()));
}

#[test]
fn descriptor_fields_lie_where_the_abi_says() {
    let mut descriptor = KernelDescriptor::default();
    descriptor.set(Field::ENABLE_WAVEFRONT_SIZE32, 1);
    descriptor.set(Field::ENABLE_VGPR_WORKITEM_ID, 2);
    let bytes = descriptor.encode();
    let ones: Vec<usize> = (0..512).filter(|bit| bytes[bit / 8] >> (bit % 8) & 1 == 1).collect();
    assert_eq!(ones, [416 + 12, 458]);
}

#[test]
fn yaml_quotes_what_would_not_read_back_as_a_string() {
    let names = Node::Array(["x", "n", "a;b"].map(Node::from).to_vec());
    let yaml = Node::Map([(".names".to_owned(), names)].into()).to_yaml();
    assert_eq!(yaml, "---\n.names:\n  - x\n  - !str \"n\"\n  - !str \"a\\U0000003bb\"\n...\n");
}
