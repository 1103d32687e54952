//! A generator of GPU kernels whose results IR fixes, so that any compilation can be checked against
//! the interpreter.

mod amdgcn;
mod arithmetic;
mod evergreen;
mod functions;
mod graph;
mod memory;
mod operands;
mod types;

use bcforge_emulator::{Arg, Grid};
use bcforge_ir::Module;
use bcforge_passes::interpret::{Byte, Datum, Machine, Options, Stop};

pub use self::amdgcn::check;
pub use self::evergreen::check_evergreen;
use self::functions::Callees;
use self::memory::{OUTPUT_PER_ITEM, REGION};
use self::operands::Value;
use crate::dice::Dice;
use crate::seeded_bytes;

/// Two waves of either size, with a part of a third in wave32.
const MAX_GROUP_SIZE: u32 = 70;

/// What a family of chips has.
pub struct Profile {
    /// The lines that give the triple and the data layout.
    pub header: &'static str,
    /// The intrinsic, without `llvm.` and the axis, that numbers work-items within their group.
    pub item_id: &'static str,
    /// The one that numbers work-groups.
    pub group_id: &'static str,
    /// The barrier for a work-group.
    pub barrier: &'static str,
    /// Floating-point arithmetic is exact, denormals included.
    pub floats: bool,
    /// Address space 0 reaches all the others.
    pub flat_pointers: bool,
    /// Calls can go through pointers.
    pub indirect_calls: bool,
    /// Atomic operations can be on other types than `i32`.
    pub any_atomics: bool,
    /// An atomic operation on global memory can give the old value.
    pub global_atomic_results: bool,
}

/// A module with the kernel `@main(ptr %in, ptr %out, i32, i64)`, and a launch of it.
pub struct Kernel {
    /// The module.
    pub text: String,
    groups: u32,
    group_size: u32,
    /// The bytes of each argument.
    args: [Vec<u8>; 4],
}

struct Generator<'a> {
    dice: Dice<'a>,
    profile: &'a Profile,
    callees: Callees,
    /// The instructions of the current block.
    body: String,
    last_name: u32,
    values: Vec<Value>,
    /// Whether the current statement takes only uniform operands. Left to chance, few would.
    wants_uniform: bool,
}

impl Kernel {
    /// The kernel whose shape `data` chooses.
    pub fn generate(data: &[u8], profile: &Profile) -> Kernel {
        let mut dice = Dice::new(data);
        let (groups, group_size) =
            dice.pick(&[(1, 5), (2, 3), (1, 33), (1, 64), (1, MAX_GROUP_SIZE), (3, 1), (2, 32)]);
        let seed = dice.below(1 << 16) as u64;
        let sizes = [REGION, (1 + groups * group_size) * OUTPUT_PER_ITEM, 4, 8];
        let args = std::array::from_fn(|index| sample(4 * seed + index as u64, sizes[index]));
        let table: String =
            seeded_bytes(seed, REGION as usize).iter().map(|byte| format!("\\{byte:02X}")).collect();
        let mut text = format!(
            "{}@table = internal addrspace(4) constant [{REGION} x i8] c\"{table}\", align 16\n",
            profile.header
        );

        let callees = Callees { result: types::WORD, params: Vec::new(), count: 0 };
        let (body, values) = (String::new(), Vec::new());
        let mut generator =
            Generator { dice, profile, callees, body, last_name: 0, values, wants_uniform: false };
        if generator.dice.one_in(3) {
            generator.callees.result = generator.any_type();
            let count = generator.dice.pick(&[1, 2, 4, 20]);
            generator.callees.params = (0..count).map(|_| generator.any_type()).collect();
            (0..1 + generator.dice.below(3)).for_each(|_| text += &generator.callee());
        }
        text += &generator.kernel(group_size);
        Kernel { text, groups, group_size, args }
    }

    /// What the interpreter leaves in `%out`. `module` is this kernel's, perhaps transformed.
    pub fn interpret(&self, module: &Module) -> Result<Vec<Byte>, Stop> {
        let mut options = Options::default();
        options.max_steps = 1_000_000;
        let mut machine = Machine::new(module, options)?;
        let [input, output, a, b] = &self.args;
        let number =
            |bytes: &[u8]| Datum::Bits(bytes.iter().rev().fold(0, |high, &low| high << 8 | u128::from(low)));
        let args = [machine.allocate(input)?, machine.allocate(output)?, number(a), number(b)];
        let main = module.global_named(b"main").expect("the kernel is kept");
        machine.launch(main, &args, [self.groups, 1, 1], [self.group_size, 1, 1])?;
        Ok(machine.contents(&args[1]).to_vec())
    }

    /// The launch for an emulator. The output is the second argument.
    pub fn launch(&self) -> (Grid, [Arg; 4]) {
        let [input, output, a, b] = self.args.clone();
        let grid = Grid::new([self.groups * self.group_size, 1, 1], [self.group_size, 1, 1]);
        (grid, [Arg::Buffer(input), Arg::Buffer(output), Arg::Value(a), Arg::Value(b)])
    }

    /// Says where `got` first differs from `expected`. Poison allows anything.
    pub fn difference(expected: &[Byte], got: impl IntoIterator<Item = Byte>) -> Option<String> {
        let mut pairs = expected.iter().zip(got).enumerate();
        let (index, (expected, got)) =
            pairs.find(|(_, (expected, got))| expected.is_some() && *expected != got)?;
        let (item, offset) =
            (index as i64 / i64::from(OUTPUT_PER_ITEM) - 1, index % OUTPUT_PER_ITEM as usize);
        Some(format!("byte {offset} of work-item {item} is {got:02x?}, not {expected:02x?}"))
    }
}

/// Random words, many of them small or at the edge of a range.
fn sample(seed: u64, size: u32) -> Vec<u8> {
    let noise = seeded_bytes(seed, 2 * size as usize);
    let word = |bytes: &[u8; 8]| {
        let random = u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]);
        match bytes[4] % 8 {
            0 => random % 8,
            1 => [0, u32::MAX, 1 << 31, u32::MAX >> 1][random as usize % 4],
            2 => (random.cast_signed() >> (bytes[5] % 32)).cast_unsigned(),
            _ => random,
        }
    };
    noise.as_chunks().0.iter().map(word).flat_map(u32::to_le_bytes).collect()
}
