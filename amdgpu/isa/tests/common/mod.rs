//! Makes encodable instructions of every operation, with boundary operands and random modifiers.

use bcforge_isa::*;

pub struct Dice(pub u64);

impl Dice {
    pub fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        self.0 >> 32
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.next() as usize % choices.len()]
    }
}

/// One chip of each instruction set, and wave64 where it is not the default.
pub fn distinct_targets() -> Vec<Target> {
    let names = "gfx600 gfx700 gfx803 gfx810 gfx900 gfx906 gfx908 gfx90a gfx942 gfx950 gfx1011 gfx1013 gfx1030 \
                 gfx1100 gfx1150 gfx1200 gfx1030/64 gfx1100/64 gfx1200/64";
    let target = |name: &str| {
        let mut target = Target::parse(name.trim_end_matches("/64")).unwrap();
        target.wave64 |= name.ends_with("/64");
        target
    };
    names.split_whitespace().map(target).collect()
}

fn constant(ty: Type, dice: &mut Dice) -> Operand {
    let float = match ty {
        Type::F16 | Type::PackedF16 => [0x3c00, 0xc400, 0x3118],
        Type::Bf16 | Type::PackedBf16 => [0x3f80, 0xc080, 0x3e22],
        Type::B32 => [0x3f80_0000, 0xc080_0000, 0x3e22_f983],
        Type::F64 => [0x3ff0 << 48, 0x4008 << 48, 0x3fc4_5f30_6dc9_c882],
        Type::Immediate | Type::Label => return Operand::Const(dice.pick(&[0, 1, 2])),
        _ => [0x3c00, 0x7fff, 0xffff],
    };
    let integer = dice.pick(&[0, 64, 65, -1, -16, -17, 0x1234]) as u64;
    Operand::Const(ty.truncate(dice.pick(&[integer, integer, float[0], float[1], float[2]])))
}

/// `lane` keeps the vector operands of one instruction apart, as some operations demand.
fn operand(info: OperandInfo, lane: u16, is_plain: bool, target: &Target, dice: &mut Dice) -> Operand {
    let count = if info.dwords == 0 { dice.pick(&[1, 1, 2, 3, 4]) } else { info.dwords };
    let kinds: Vec<Accepts> = (info.accepts - Accepts::HALF - Accepts::FLOAT_MODIFIERS).iter().collect();
    let number = if lane == 0 {
        dice.pick(&[0, 1, 2, 256 - u16::from(count)])
    } else {
        36 * lane + dice.pick(&[0, 1, 2])
    };
    match kinds.first().map(|_| dice.pick(&kinds)) {
        _ if is_plain && info.accepts.contains(Accepts::VGPR) => Reg::vgpr(number, count).into(),
        Some(Accepts::VGPR) => Reg::vgpr(number, count).into(),
        Some(Accepts::AGPR) => Reg::agpr(number, count).into(),
        Some(Accepts::SGPR) => {
            if count == 1 && dice.next().is_multiple_of(8) {
                return Reg::NULL.into();
            }
            let last = (target.addressable_sgprs() as u16 - u16::from(count)) & !3;
            let vcc = if count <= 2 && info.accepts == Accepts::SGPR { Reg::VCC.index() } else { 4 };
            Reg::new(
                dice.pick(&[0, 4, last, vcc, vcc, if count == 1 && is_plain { Reg::M0.index() } else { 8 }]),
                count,
            )
            .into()
        }
        _ => constant(info.ty, dice),
    }
}

/// The values to try for a modifier: those that mean something on every chip that has the field.
fn values(modifier: Modifier) -> &'static [u32] {
    use Modifier::*;
    match modifier {
        Abs | Neg | NegHi | OpSelHi | Sext => &[1, 2, 3, 4],
        OpSel => &[1, 2, 8],
        Omod | Scope | AttrChan | Cbsz | Abid | Blgp | WaitExp | WaitVdst => &[1, 2, 3],
        DstSel | Src0Sel | Src1Sel => &[0, 3, 5],
        DppCtrl => &[0x1b, 0x101, 0x11f, 0x140],
        Offset => &[4, 252, 1020, 2047, 4095, 65535, -4i32 as u32, -2048i32 as u32],
        Offset1 | Bitop3 => &[1, 0x96, 0xff],
        Format | Attr => &[4, 22, 32],
        Th => &[2],
        Lds | Gds | Offen => &[0, 1],
        _ => &[1],
    }
}

fn random(op: Op, signature: &Signature, target: &Target, dice: &mut Dice) -> Inst {
    let mut inst = Inst::new(op, &[], &[]);
    let is_plain = dice.next().is_multiple_of(3);
    let places = inst.defs.iter_mut().zip(signature.defs).chain(inst.srcs.iter_mut().zip(signature.srcs));
    for (lane, (place, info)) in places.enumerate() {
        if let Some(info) = info.filter(|_| op.class().is_valu() || !dice.next().is_multiple_of(5)) {
            *place = operand(info, lane.saturating_sub(1) as u16, is_plain, target, dice);
        }
    }
    if op.effects().contains(Effects::ATOMIC)
        && matches!(op.class(), Class::Buffer | Class::Smem | Class::Image)
    {
        let tied = inst.defs[0].reg().zip(inst.srcs[slot::DATA].reg());
        inst.defs[0] = tied.map_or(Operand::None, |(result, data)| data.with_count(result.count()).into());
    }
    if op == op::V_DOT2ACC_F32_BF16 || (op.class().is_valu() && dice.next().is_multiple_of(8)) {
        let srcs =
            [Reg::vgpr(dice.pick(&[3, 4]), 1).into(), Reg::vgpr(dice.pick(&[5, 6]), 1).into(), Operand::None];
        inst.dual =
            Some(Box::new(Dual { op: op::V_MUL_F32, def: Reg::vgpr(dice.pick(&[8, 9]), 1).into(), srcs }));
    } else if op.class().is_valu() {
        use Encoding::*;
        inst.encoding = dice.pick(&[Shortest, Shortest, Shortest, E64, Sdwa, Dpp, Dpp8, E64Dpp, E64Dpp8]);
    }
    if op.class() == Class::Image && !op.name().contains("bvh") {
        inst.mods.dmask = dice.pick(&[1, 1, 3, 15]);
        let is_msaa = op == op::IMAGE_MSAA_LOAD;
        inst.mods.dim = if is_msaa {
            6
        } else {
            dice.pick(&[0, 1, 2, 3]) * u8::from(target.generation() >= Generation::Gfx10)
        };
    }
    if op.class() == Class::Image {
        if op.name().starts_with("image_bvh8") || op.name().starts_with("image_bvh_dual") {
            inst.defs[0] = Reg::vgpr(0, 10).into();
        }
        let first = inst.srcs[slot::ADDRESS].reg();
        inst.srcs[slot::ADDRESS] =
            first.map_or(Operand::None, |reg| reg.with_count(1 + dice.next() as u8 % 12).into());
    }
    if op.class() == Class::Smem && inst.srcs[slot::SOFFSET] == Reg::NULL.into() {
        // The two are encoded alike.
        inst.srcs[slot::SOFFSET] = Operand::None;
    }
    inst.mods.gds = op.class() == Class::Lds && dice.next().is_multiple_of(4);
    inst.mods.lds = op == op::BUFFER_STORE_LDS_DWORD;
    inst.mods.offen = op.class() == Class::Buffer && !inst.srcs[slot::ADDRESS].is_none();
    if matches!(inst.encoding, Encoding::Dpp | Encoding::E64Dpp) {
        inst.mods.dpp_ctrl = dice.pick(&[0xe4, 0x151]);
    }
    inst
}

/// Up to `count` different instances of the operation, half of them with modifiers.
pub fn instances(op: Op, target: &Target, count: usize, dice: &mut Dice) -> Vec<Inst> {
    const ATTEMPTS: usize = 400;
    // Many of these will have a number of addresses that LLVM has no form for.
    let count = if op.class() == Class::Image { 3 * count } else { count };
    let Some(signature) = op.signature(target) else { return Vec::new() };
    let attempts = (0..ATTEMPTS * count).map(|_| random(op, &signature, target, dice));
    let mut found: Vec<Inst> = attempts.filter(|inst| inst.is_encodable(target)).take(count).collect();
    for inst in found.iter_mut().skip(1).step_by(2) {
        for _ in 0..12 {
            let (mut changed, modifier) = (inst.clone(), dice.pick(Modifier::ALL));
            changed.mods.set(modifier, dice.pick(values(modifier)));
            if changed.is_encodable(target) {
                *inst = changed;
            }
        }
    }
    found
}

pub fn bytes(inst: &Inst, target: &Target) -> Vec<u8> {
    let mut bytes = Vec::new();
    inst.encode(target, &mut bytes).unwrap();
    bytes
}
