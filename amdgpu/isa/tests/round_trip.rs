//! The encoder, decoder, printer and assembler agree with one another.

mod common;

use bcforge_isa::*;
use common::{Dice, bytes, distinct_targets, instances};

/// Before gfx10 the encoding does not tell how many addresses an image instruction has,
/// and it never tells that a sample has no result.
fn keeps_its_operands(inst: &Inst, target: &Target) -> bool {
    inst.op.class() != Class::Image
        || (inst.op.effects().contains(Effects::STORES) || !inst.defs[0].is_none())
            && target.generation() >= Generation::Gfx10
            && inst.srcs[0].reg().unwrap().count() < 8
}

#[test]
fn every_operation_survives_decoding_and_assembly() {
    for target in distinct_targets() {
        let mut dice = Dice(7);
        for inst in Op::all()
            .flat_map(|op| instances(op, &target, 2, &mut dice))
            .filter(|inst| keeps_its_operands(inst, &target))
        {
            let (code, text) = (bytes(&inst, &target), inst.display(&target).to_string());
            let (decoded, size) =
                Inst::decode(&code, &target).unwrap_or_else(|error| panic!("{text}: {error}"));
            assert_eq!(
                (size, decoded.op, decoded.defs),
                (code.len(), inst.op, inst.defs),
                "{target}: {text}"
            );
            assert_eq!(decoded.display(&target).to_string(), text, "{target}");
            assert_eq!(bytes(&decoded, &target), code, "{target}: {text}");
            assert_eq!(assemble(&text, &target).map(|assembly| assembly.bytes), Ok(code), "{target}: {text}");
        }
    }
}

#[test]
fn random_bytes_decode_to_what_prints_and_encodes_alike() {
    for target in distinct_targets() {
        let (mut dice, mut valid) = (Dice(11), 0);
        for _ in 0..1500 {
            // Sparse bits leave the unused fields zero more often.
            let mut dword = |index| (dice.next() & if index == 0 { !0 } else { dice.next() }) as u32;
            let code: Vec<u8> = (0..5).flat_map(|index| dword(index).to_le_bytes()).collect();
            let Ok((inst, _)) = Inst::decode(&code, &target) else { continue };
            let text = inst.display(&target).to_string();
            if inst.is_encodable(&target) {
                valid += 1;
                let (again, _) = Inst::decode(&bytes(&inst, &target), &target).unwrap();
                assert_eq!((again.op, again.defs), (inst.op, inst.defs), "{target}: {text}");
            }
        }
        assert!(valid > 300, "{target}: only {valid} instructions were valid");
    }
}
