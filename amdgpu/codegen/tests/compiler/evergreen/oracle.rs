//! Launches of any kernel, with what the interpreter says that they must leave in their buffers.

use std::path::{Path, PathBuf};

use bcforge_emulator::{Arg, EvergreenObject, Grid};
use bcforge_ir::{GlobalId, Module};
use bcforge_passes::interpret::{Byte, Datum, Machine, Options};

use crate::harness::Dice;

const DATA_LAYOUT: &str = "e-p:32:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512\
    -v1024:1024-v2048:2048-n32:64-S32-A5-G1";
const BUFFER_BYTES: usize = 4096;
/// How many groups and how many work-items in each, and whether the inputs are small numbers.
const LAUNCHES: [(u32, u32, bool); 4] = [(1, 1, false), (1, 1, true), (2, 5, false), (1, 70, true)];

pub struct Case {
    pub kernel: String,
    grid: Grid,
    args: Vec<Arg>,
    /// The bytes of each buffer, as far as IR fixes them.
    expected: Vec<Vec<Byte>>,
}

/// The `.ll` files of a folder, by name.
pub fn sources(folder: &Path) -> Vec<(PathBuf, String)> {
    let mut paths: Vec<PathBuf> =
        std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "ll"));
    paths.sort();
    paths.into_iter().map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

/// Small integers, or bytes that are moderate numbers in every float format.
fn sample(dice: &mut Dice, size: usize, is_small: bool) -> Vec<u8> {
    let byte = |at: usize| match (is_small, at % 4) {
        (true, 0) => dice.below(9) as u8,
        (true, _) => 0,
        (false, 1 | 3) => [0x3c, 0x41, 0x45, 0xbd, 0xc2, 0x3f][dice.below(6)],
        (false, _) => dice.next() as u8,
    };
    (0..size).map(byte).collect()
}

/// The launches of the module's kernels that have a meaning, and change a buffer.
pub fn cases(text: &str) -> Vec<Case> {
    let Ok(mut module) = bcforge_ir::read(text.as_bytes(), &bcforge_ir::ReadOptions::new("test")) else {
        return Vec::new();
    };
    module.data_layout = DATA_LAYOUT.parse().unwrap();
    let kernels = module.definitions().map(|(id, _)| id).filter(|&id| !module.globals[id].linkage.is_local());
    kernels.flat_map(|id| LAUNCHES.map(|launch| Case::new(&module, id, launch))).flatten().collect()
}

/// One for each parameter.
fn arguments(module: &Module, kernel: GlobalId, dice: &mut Dice, is_small: bool) -> Vec<Arg> {
    let types = &module.ctx.types;
    let argument = |&ty| match types.address_space(ty) {
        Some(1 | 4) => Arg::Buffer(sample(dice, BUFFER_BYTES, is_small)),
        Some(3) => Arg::Local(BUFFER_BYTES as u32),
        _ => Arg::Value(sample(dice, module.data_layout.alloc_size(types, ty) as usize, is_small)),
    };
    module.bodies.get(kernel).unwrap().params().iter().map(argument).collect()
}

fn interpret(
    module: &Module,
    kernel: GlobalId,
    args: &[Arg],
    grid: &Grid,
    fill: u8,
) -> Option<Vec<Vec<Byte>>> {
    let mut options = Options::default();
    (options.fill, options.max_steps) = (fill, 200_000);
    let mut machine = Machine::new(module, options).ok()?;
    let datum = |(arg, &ty): (&Arg, _)| match arg {
        Arg::Buffer(bytes) => machine.allocate(bytes).ok(),
        Arg::Value(bytes) => machine.decode(ty, bytes).ok(),
        _ => machine.allocate(&[fill; BUFFER_BYTES]).ok(),
    };
    let data: Vec<Datum> =
        args.iter().zip(module.bodies.get(kernel)?.params()).map(datum).collect::<Option<_>>()?;
    machine.launch(kernel, &data, [grid.global[0] / grid.local[0], 1, 1], grid.local).ok()?;
    let buffers = args.iter().zip(&data).filter(|(arg, _)| matches!(arg, Arg::Buffer(_)));
    Some(buffers.map(|(_, pointer)| machine.contents(pointer).to_vec()).collect())
}

/// The emulator cannot know how an aggregate is aligned, so values go byte by byte, with their padding.
fn laid_out(module: &Module, kernel: GlobalId, args: Vec<Arg>) -> Vec<Arg> {
    let (mut out, mut end) = (Vec::new(), 0u64);
    for (arg, &ty) in args.into_iter().zip(module.bodies.get(kernel).unwrap().params()) {
        let start = end.next_multiple_of(module.data_layout.abi_align(&module.ctx.types, ty).bytes());
        out.extend((end..start).map(|_| Arg::Value(vec![0])));
        end = start + module.data_layout.alloc_size(&module.ctx.types, ty);
        match arg {
            Arg::Value(bytes) => out.extend(bytes.into_iter().map(|byte| Arg::Value(vec![byte]))),
            pointer => out.push(pointer),
        }
    }
    out
}

fn buffers(args: &[Arg]) -> impl Iterator<Item = &Vec<u8>> {
    args.iter().filter_map(|arg| if let Arg::Buffer(bytes) = arg { Some(bytes) } else { None })
}

impl Case {
    fn new(module: &Module, kernel: GlobalId, (groups, size, is_small): (u32, u32, bool)) -> Option<Case> {
        let args = arguments(module, kernel, &mut Dice(size.into()), is_small);
        let grid = Grid::new([groups * size, 1, 1], [size, 1, 1]);
        // What depends on undefined bytes differs between two runs.
        let (first, second) =
            (interpret(module, kernel, &args, &grid, 0)?, interpret(module, kernel, &args, &grid, 0xff)?);
        let common =
            |(a, b): (&Vec<Byte>, &Vec<Byte>)| a.iter().zip(b).map(|(a, b)| a.filter(|_| a == b)).collect();
        let expected = first.iter().zip(&second).map(common).collect();
        let name = String::from_utf8_lossy(module.name_of(kernel)).into_owned();
        let case = Case { kernel: name, grid, args: laid_out(module, kernel, args), expected };
        case.difference(&case.args).is_some().then_some(case)
    }

    fn difference(&self, args: &[Arg]) -> Option<String> {
        buffers(args).zip(&self.expected).enumerate().find_map(|(number, (got, expected))| {
            let at = got
                .iter()
                .zip(expected)
                .position(|(got, expected)| expected.is_some_and(|byte| byte != *got))?;
            Some(format!("byte {at} of buffer {number} is {:#x}, not {:#x}", got[at], expected[at]?))
        })
    }

    /// Runs an object, and says how it went wrong if it did.
    pub fn check(&self, object: &[u8]) -> Result<(), String> {
        let (mut args, mut options) = (self.args.clone(), bcforge_emulator::Options::default());
        options.max_steps = 200_000;
        let run = EvergreenObject::load(object)
            .and_then(|code| code.run(Some(&self.kernel), &self.grid, &mut args, &options));
        let fault =
            run.err().map(|error| error.to_string().replace('\n', "")).or_else(|| self.difference(&args));
        fault.map_or(Ok(()), |fault| {
            Err(format!("@{} on {} work-items: {fault}", self.kernel, self.grid.global[0]))
        })
    }
}
