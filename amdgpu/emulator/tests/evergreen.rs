//! Each check of the Evergreen emulator, on code that breaks it and on the nearest code that does not.

use bcforge_emulator::{Arg, Error, EvergreenObject, FaultKind, Grid, Options};
use bcforge_isa::code_object::{Binding, Definition, SectionKind, Symbol, SymbolKind, Visibility};
use bcforge_isa::evergreen::AluOp::*;
use bcforge_isa::evergreen::{
    Alu, AluClause, AluOp, Chip, Config, Control, Fetch, Flow, Group, Lock, Object, Program, Register,
    Source, Stack, Write, WriteOp,
};

const ONE: Source = Source::Inline(2);
/// The address of the buffer.
const OUT: Source = Source::Constant { lock: 0, index: 2, channel: 1 };
const CONFIG: Config = Config { registers: 6, stack_entries: 1, lds_dwords: 1 };

fn t(index: u8, channel: u8) -> Source {
    Source::Register(Register::new(index, channel))
}

fn constant(index: u8, channel: u8) -> Source {
    Source::Constant { lock: 0, index, channel }
}

/// An instruction that writes a channel of T5.
fn alu(op: AluOp, channel: u8, sources: &[Source]) -> Alu {
    let result = (!op.name().starts_with("LDS") && op != MOVA_INT).then_some(Register::new(5, channel));
    Alu::new(op, result, sources.iter().map(|&source| source.into()).collect())
}

fn into(index: u8, mut inst: Alu) -> Alu {
    inst.result.index = index;
    inst
}

fn swizzled(swizzle: u8, mut inst: Alu) -> Alu {
    inst.bank_swizzle = swizzle;
    inst
}

fn clause_with(stack: Stack, groups: &[&[Alu]]) -> Control {
    let groups = groups.iter().map(|insts| Group { insts: insts.to_vec(), literals: Vec::new() }).collect();
    Control::Alu(AluClause { stack, locks: [Some(Lock { buffer: 0, line: 0 }), None], groups })
}

fn clause(groups: &[&[Alu]]) -> Control {
    clause_with(Stack::Keep, groups)
}

fn flow(op: Flow, target: u32, pops: u8) -> Control {
    Control::Flow { op, target, pops }
}

/// Runs four lanes on a buffer of four words, and returns that.
fn run_on(chip: &str, config: Config, controls: &[Control]) -> Result<Vec<u8>, Error> {
    let text = Program { controls: [controls, &[Control::End]].concat() }.encode().bytes;
    let definition = Some(Definition { section: SectionKind::Text, offset: 0, size: text.len() as u64 });
    let symbol = Symbol {
        name: b"k".to_vec(),
        kind: SymbolKind::Function,
        binding: Binding::Global,
        visibility: Visibility::Default,
        definition,
    };
    let object = Object {
        chip: Chip::from_name(chip).unwrap(),
        text,
        symbols: vec![symbol],
        relocations: Vec::new(),
        configs: vec![config],
    };
    let (mut args, mut options) = ([Arg::Buffer(vec![0; 16])], Options::default());
    options.max_steps = 1000;
    EvergreenObject::load(&object.write().unwrap())?.run(
        None,
        &Grid::new([4, 1, 1], [4, 1, 1]),
        &mut args,
        &options,
    )?;
    let [Arg::Buffer(bytes)] = args else { unreachable!() };
    Ok(bytes)
}

#[track_caller]
fn check(good: &[Control], bad: &[Control], kind: FaultKind, cause: &str) {
    run_on("cypress", CONFIG, good).unwrap();
    let error = run_on("cypress", CONFIG, bad).unwrap_err();
    assert!(error.fault_kind() == Some(kind) && error.to_string().contains(cause), "{error}");
}

#[track_caller]
fn check_group(good: &[Alu], bad: &[Alu], cause: &str) {
    check(&[clause(&[good])], &[clause(&[bad])], FaultKind::Packing, cause);
}

#[test]
fn units() {
    let (copy, count, product) =
        (alu(MOV, 0, &[ONE]), alu(BCNT_INT, 0, &[ONE]), alu(MULLO_INT, 1, &[ONE, ONE]));
    check_group(&[count.clone(), into(4, copy.clone())], &[copy.clone(), into(4, count)], "one unit");
    check_group(&[copy.clone(), product.clone()], &[product.clone(), into(4, product.clone())], "one unit");
    check_group(&[copy.clone(), product.clone()], &[product, copy.clone()], "order");
    check_group(&[copy.clone(), into(4, copy.clone())], &[copy.clone(), copy], "write one register");
    let fma = [clause(&[&[alu(FMA, 0, &[ONE; 3])]])];
    assert!(run_on("cypress", CONFIG, &fma).is_ok());
    assert_eq!(
        run_on("juniper", CONFIG, &fma).unwrap_err().fault_kind(),
        Some(FaultKind::InvalidInstruction)
    );
}

#[test]
fn read_ports() {
    let (first, second) = (alu(ADD_INT, 0, &[t(0, 0), t(1, 0)]), alu(MOV, 1, &[t(2, 0)]));
    check_group(&[first.clone(), swizzled(4, second.clone())], &[first, second], "read port");
    let mixed = alu(MULLO_INT, 0, &[ONE, t(0, 0)]);
    let late = into(4, alu(CNDE_INT, 0, &[ONE, ONE, t(0, 0)]));
    check_group(
        &[alu(MOV, 0, &[ONE]), swizzled(1, late.clone())],
        &[alu(MOV, 0, &[ONE]), late],
        "cycle of a constant",
    );
    check_group(&[swizzled(3, mixed.clone())], &[swizzled(4, mixed)], "no such bank swizzle");
    let all_constant = into(4, alu(CNDE_INT, 0, &[ONE; 3]));
    check_group(
        std::slice::from_ref(&all_constant),
        &[alu(MOV, 0, &[ONE]), all_constant.clone()],
        "three constants",
    );
}

#[test]
fn constants() {
    let with = |third: Source| [alu(CNDE_INT, 0, &[constant(0, 0), constant(1, 0), third])];
    check_group(&with(constant(0, 1)), &with(constant(0, 2)), "two pairs of constants");
    check_group(
        &with(constant(0, 1)),
        &with(Source::Constant { lock: 1, index: 0, channel: 0 }),
        "not locked",
    );
}

#[test]
fn what_lasts_only_within_a_clause() {
    let mut relative = alu(MOV, 0, &[ONE]);
    relative.result = Register { index: 0, channel: 0, is_relative: true };
    let pairs = [
        (alu(MOV, 2, &[ONE]), alu(MOV, 0, &[Source::PreviousVector(2)]), "no such result"),
        (alu(MOVA_INT, 0, &[ONE]), relative, "address register"),
        (alu(LDS_READ_RET, 0, &[Source::Inline(0)]), alu(MOV, 0, &[Source::Queue]), "LDS queue"),
    ];
    for (first, second, cause) in pairs {
        let (first, second) = (&[first][..], &[second][..]);
        check(&[clause(&[first, second])], &[clause(&[first]), clause(&[second])], FaultKind::Packing, cause);
    }
}

fn fetch(address: u8, offset: u16, result: u8) -> Fetch {
    Fetch {
        resource: 1,
        bytes: 4,
        address: Register::new(address, 0),
        offset,
        result,
        dwords: [Some(0), None, None, None],
    }
}

#[test]
fn fetches() {
    let with = |fetches: &[Fetch]| [clause(&[&[alu(MOV, 0, &[OUT])]]), Control::Fetch(fetches.to_vec())];
    let good = with(&[fetch(5, 12, 4); 16]);
    check(&good, &with(&[fetch(5, 0, 4); 17]), FaultKind::Packing, "too many fetches");
    check(&good, &with(&[fetch(5, 0, 4), fetch(4, 0, 3)]), FaultKind::Packing, "the same clause");
    check(&good, &with(&[fetch(5, 16, 4)]), FaultKind::BadAccess, "outside the 16 of argument 0");
    check(&good, &with(&[fetch(5, 2, 4)]), FaultKind::BadAccess, "misaligned");
    check(&good, &with(&[fetch(3, 0, 4)]), FaultKind::UndefinedValue, "an address");
    check(&good, &with(&[fetch(5, 0, 6)]), FaultKind::UndeclaredRegister, "T6");
}

#[test]
fn the_stack() {
    let pushes = |count: usize| vec![flow(Flow::Push, 0, 0); count];
    check(&pushes(3), &pushes(4), FaultKind::BadAccess, "needs 2 entries");
    check(
        &[flow(Flow::Push, 0, 0), flow(Flow::Pop, 0, 1)],
        &[flow(Flow::Pop, 0, 1)],
        FaultKind::InvalidInstruction,
        "stack",
    );
    let looped = |op: Flow| [flow(Flow::LoopStart, 3, 0), flow(op, 2, 0), flow(Flow::LoopEnd, 1, 0)];
    check(&looped(Flow::Break), &looped(Flow::Jump), FaultKind::StepBudget, "1000");
    let deep = [pushes(3), vec![clause_with(Stack::PushBefore, &[&[alu(MOV, 0, &[ONE])]])]].concat();
    let config = Config { stack_entries: 2, ..CONFIG };
    assert!(run_on("cypress", config, &deep).is_ok());
    assert_eq!(run_on("redwood", config, &deep).unwrap_err().fault_kind(), Some(FaultKind::Hazard));
}

#[test]
fn each_arm_of_a_branch_runs_in_its_own_lanes() {
    let mut test = Alu::new(PRED_SETE_INT, None, vec![t(0, 0).into(), ONE.into()]);
    test.sets_exec = true;
    let halve = alu(LSHR, 0, &[Source::PreviousVector(0), ONE]);
    let index = into(4, alu(ADD_INT, 0, &[Source::PreviousVector(0), t(0, 0)]));
    let program = [
        clause_with(
            Stack::PushBefore,
            &[
                &[alu(MOV, 0, &[OUT])],
                std::slice::from_ref(&halve),
                std::slice::from_ref(&halve),
                &[index],
                &[test],
            ],
        ),
        flow(Flow::Jump, 3, 0),
        clause(&[&[alu(MOV, 0, &[Source::Inline(3)])]]),
        flow(Flow::Else, 5, 1),
        clause_with(Stack::PopAfter, &[&[alu(MOV, 0, &[t(0, 0)])]]),
        Control::Write(Write {
            op: WriteOp::Store,
            returns: false,
            data: 5,
            mask: 1,
            index: 4,
            ends_program: false,
        }),
    ];
    assert_eq!(
        run_on("cypress", CONFIG, &program).unwrap(),
        [0, u32::MAX, 2, 3].map(u32::to_le_bytes).concat()
    );
}
