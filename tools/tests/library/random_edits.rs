//! Whatever edits the builder accepts, the module can be printed and verified, and a valid one can be written.

use bcforge::Module;
use bcforge::ir::*;

use crate::parse;

const MODULES: [&str; 2] = [
    include_str!("../../../ir/tests/modules/instructions.ll"),
    include_str!("../../../ir/tests/modules/debug-info.ll"),
];

const ORDERINGS: [Ordering; 4] =
    [Ordering::Unordered, Ordering::Acquire, Ordering::Release, Ordering::SeqCst];

/// Seeded choices among the parts of one function.
struct Dice {
    state: u64,
    instructions: Vec<ValueId>,
    values: Vec<ValueId>,
    types: Vec<Type>,
    blocks: Vec<BlockId>,
}

impl Dice {
    fn new(function: Function, seed: u64) -> Dice {
        let operands = || function.instructions().flat_map(Instruction::operands);
        Dice {
            state: seed,
            instructions: function.instructions().map(Instruction::id).collect(),
            values: operands().map(Value::id).chain(function.instructions().map(Instruction::id)).collect(),
            types: operands().map(Value::ty).chain([function.ty(), Type::VOID]).collect(),
            blocks: function.blocks().map(Block::id).collect(),
        }
    }

    fn below(&mut self, bound: usize) -> usize {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.state >> 33) as usize % bound
    }

    fn edit(&mut self, b: &Builder) {
        let rolls: [usize; 8] = std::array::from_fn(|_| self.below(1 << 30));
        let inst = self.instructions[rolls[0] % self.instructions.len()];
        let [x, y, z] = [1, 2, 3].map(|roll| self.values[rolls[roll] % self.values.len()]);
        let ty = self.types[rolls[4] % self.types.len()].clone();
        let (block, small, ordering) =
            (self.blocks[rolls[5] % self.blocks.len()], rolls[6] % 4, ORDERINGS[rolls[7] % 4]);
        b.before(inst);
        match self.below(26) {
            0..4 => b.set_operand(inst, small, x),
            4 | 5 => b.set_operand(inst, small, b.int(&ty, rolls[7] as i64 % 9 - 1)),
            6 => b.set_operand(inst, small, b.zero(&ty)),
            7 => b.replace_uses(inst, x),
            8 => b.replace_uses(x, b.poison(&ty)),
            9 => b.remove(inst),
            10 => _ = (b.jump(block), b.remove(inst)),
            11 => _ = (b.switch(x, block, &[(1, block), (1, b.entry())]), b.remove(inst)),
            12 => b.add_incoming(b.phi(&ty), &[(x, block)]),
            13 => _ = b.gep(&ty, x, &[y, z][..small % 3]),
            14 => _ = b.call_indirect(&Type::variadic_function(ty, []), x, &[y]),
            15 => _ = b.select(x, y, z),
            16 => b.set_atomic(b.load(&ty, x), ordering, ""),
            17 => b.set_atomic(b.store(x, y), ordering, "agent"),
            18 => _ = b.atomic_rmw([RmwOp::Xchg, RmwOp::Add, RmwOp::FAdd][small % 3], x, y, ordering, ""),
            19 => _ = b.cmpxchg(x, y, y, ordering, ""),
            20 => _ = b.cast([CastOp::Bitcast, CastOp::PtrToInt, CastOp::ZExt][small % 3], x, &ty),
            21 => _ = b.shuffle(x, x, &[small as u32, u32::MAX][..1 + small % 2]),
            22 => _ = b.intrinsic(["llvm.ctpop", "llvm.fabs", "llvm.ssa.copy"][small % 3], &[ty], &[x]),
            23 => b.set_alignment(inst, 1 << (rolls[7] % 40)),
            24 => _ = b.with_flags([Flags::NUW, Flags::FAST, Flags::INBOUNDS][small % 3], inst),
            _ => _ = (b.name("", x), b.freeze(x)),
        }
    }
}

#[test]
fn no_edit_breaks_the_printer_the_verifier_or_the_writer() {
    let originals = MODULES.map(parse);
    let (mut valid, mut invalid) = (0, 0);
    for seed in 0..std::env::var("BCFORGE_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap()) * 1500 {
        let mut module = originals[usize::from(seed % 8 == 0)].clone();
        let defined: Vec<Function> = module.functions().filter(|it| it.instructions().count() > 1).collect();
        let function = defined[seed as usize / 8 % defined.len()];
        let (function, mut dice) = (function.id(), Dice::new(function, seed));
        if module.build(function, |b| dice.edit(b)).is_err() {
            continue;
        }
        let text = module.to_string();
        if module.verify().is_err() {
            invalid += 1;
            continue;
        }
        valid += 1;
        // The order of a block's predecessors, in its comment, is not kept by an edit.
        let code = |text: &str| {
            text.lines()
                .map(|line| line.split("  ; preds").next().unwrap().trim_end())
                .collect::<Vec<_>>()
                .join("\n")
        };
        for form in [module.to_bitcode().unwrap(), text.clone().into_bytes()] {
            let again = Module::parse("m.ll", form).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
            assert_eq!(code(&again.to_string()), code(&text), "seed {seed}");
        }
    }
    assert!(valid > 50 && invalid > 20, "{valid} valid and {invalid} invalid");
}
