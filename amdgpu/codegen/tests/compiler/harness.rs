use bcforge_codegen::{Error, FileType, Options};
use bcforge_emulator::{Arg, CodeObject, Grid};

/// One chip of each generation, and both wave sizes.
pub fn chips() -> Vec<Options> {
    let cpus = [
        "gfx600", "gfx700", "gfx803", "gfx900", "gfx90a", "gfx942", "gfx1010", "gfx1030", "gfx1100",
        "gfx1200",
    ];
    let wide = [("gfx1100", "+wavefrontsize64")];
    cpus.into_iter().map(|cpu| (cpu, "")).chain(wide).map(|(cpu, features)| checked(cpu, features)).collect()
}

pub fn checked(cpu: &str, features: &str) -> Options {
    let mut options = Options::for_cpu(cpu);
    (options.features, options.validate, options.file_type) = (features.to_owned(), true, FileType::Loadable);
    options
}

/// The same options with so few registers that nearly everything is spilled.
pub fn starved(mut options: Options) -> Options {
    (options.max_sgprs, options.max_vgprs) = (Some(14), Some(8));
    options
}

pub fn compile(text: &str, options: &Options) -> Result<Vec<u8>, Error> {
    let module = bcforge_ir::read(text.as_bytes(), &bcforge_ir::ReadOptions::new("test"))
        .unwrap_or_else(|e| panic!("{e}\n{text}"));
    assert!(bcforge_verifier::verify(&module).is_valid(), "{text}");
    // These tests are of the back end, so nothing may be folded away before it.
    let mut options = options.clone();
    options.level = bcforge_codegen::Level::O0;
    bcforge_codegen::compile(&module, &options)
}

pub fn assembly(text: &str, cpu: &str) -> String {
    String::from_utf8(compile(text, &Options::for_cpu(cpu)).unwrap()).unwrap()
}

/// Runs the kernel `@main` of a code object on buffers, and returns the last of them.
pub fn launch(code: &[u8], items: u32, group: u32, buffers: &[Vec<u8>]) -> Result<Vec<u8>, String> {
    let object = CodeObject::load(code).unwrap();
    let mut args: Vec<Arg> = buffers.iter().cloned().map(Arg::Buffer).collect();
    let mut options = bcforge_emulator::Options::default();
    options.parallel = false;
    let grid = Grid::new([items, 1, 1], [group, 1, 1]);
    object.run("main", &grid, &mut args, &options).map_err(|error| error.to_string())?;
    match args.pop() {
        Some(Arg::Buffer(bytes)) => Ok(bytes),
        _ => unreachable!(),
    }
}

pub fn run(text: &str, options: &Options, items: u32, group: u32, buffers: &[Vec<u8>]) -> Vec<u8> {
    let result = compile(text, options)
        .map_err(|error| error.to_string())
        .and_then(|code| launch(&code, items, group, buffers));
    result.unwrap_or_else(|error| panic!("{error}\n{options:?}\n{text}"))
}

pub fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

/// Runs `@main(ptr %out)` as one group on every chip, with and without spilling. Each work-item must
/// leave `expected` of its number in its word of `%out`.
pub fn check_lanes(text: &str, items: u32, expected: impl Fn(u32) -> u32) {
    check_lanes_on(chips(), text, items, expected);
}

pub fn check_lanes_on(chips: Vec<Options>, text: &str, items: u32, expected: impl Fn(u32) -> u32) {
    let expected: Vec<u32> = (0..items).map(expected).collect();
    for options in chips.into_iter().flat_map(|options| [starved(options.clone()), options]) {
        assert_eq!(
            words(&run(text, &options, items, items, &[vec![0; 4 * items as usize]])),
            expected,
            "{options:?}\n{text}"
        );
    }
}

/// A kernel for [`check_lanes`]. `body` has `%id`, and leaves `%result`.
pub fn kernel(body: &str) -> String {
    format!(
        "define amdgpu_kernel void @main(ptr addrspace(1) %out) {{
        entry:
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          {body}
          %slot = getelementptr i32, ptr addrspace(1) %out, i32 %id
          store i32 %result, ptr addrspace(1) %slot
          ret void
        }}\n"
    )
}

/// An expression over `%a`, `%b` and `%c` that leaves `%r`. Its other names start with `%r` too.
pub struct Expression {
    pub text: String,
    pub result_type: String,
}

/// The bits of each expression for each input. With `is_uniform` each input has a wave to itself, so
/// that the scalar unit does the work.
pub fn evaluate(
    ty: &str,
    expressions: &[Expression],
    inputs: &[[u128; 3]],
    options: &Options,
    is_uniform: bool,
) -> Vec<Vec<u128>> {
    let (count, id) = (expressions.len(), if is_uniform { "workgroup" } else { "workitem" });
    let mut text = format!(
        "define amdgpu_kernel void @main(ptr addrspace(1) %in, ptr addrspace(1) %out) {{\n%id = call i32 @llvm.amdgcn.{id}.id.x()\n"
    );
    for (index, name) in ["a", "b", "c"].into_iter().enumerate() {
        text += &format!("%p{name} = getelementptr [3 x i128], ptr addrspace(1) %in, i32 %id, i32 {index}\n");
        text += &format!("%{name} = load {ty}, ptr addrspace(1) %p{name}, align 16\n");
    }
    for (index, Expression { text: expression, result_type }) in expressions.iter().enumerate() {
        text += &expression.replace("%r", &format!("%r{index}."));
        text += &format!(
            "\n%q{index} = getelementptr [{count} x i128], ptr addrspace(1) %out, i32 %id, i32 {index}\n"
        );
        text += &format!("store {result_type} %r{index}., ptr addrspace(1) %q{index}, align 16\n");
    }
    text += "ret void\n}";
    let input = inputs.iter().flatten().flat_map(|value| value.to_le_bytes()).collect();
    let items = inputs.len() as u32;
    let output = run(
        &text,
        options,
        items,
        if is_uniform { 1 } else { items },
        &[input, vec![0; 16 * count * inputs.len()]],
    );
    output
        .as_chunks()
        .0
        .chunks(count)
        .map(|row| row.iter().map(|&value| u128::from_le_bytes(value)).collect())
        .collect()
}

/// SplitMix64.
pub struct Dice(pub u64);

impl Dice {
    pub fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (self.next() % bound as u64) as usize
    }

    /// A `bits`-wide number, often one at the edge of some range.
    pub fn integer(&mut self, bits: u32) -> u128 {
        let (random, place) =
            (u128::from(self.next()) << 64 | u128::from(self.next()), self.below(bits as usize));
        let value = match self.below(6) {
            0 => self.below(3) as u128,
            1 => (1u128 << (bits - 1)).wrapping_sub(self.below(2) as u128),
            2 => (1u128 << place).wrapping_sub(self.below(2) as u128),
            3 => random >> (127 - place),
            4 => !(random >> (127 - place)),
            _ => random,
        };
        value & (u128::MAX >> (128 - bits))
    }
}

/// How many times more than usual the seeded tests run.
pub fn rounds() -> u64 {
    std::env::var("BCFORGE_ROUNDS").map_or(1, |text| text.parse().unwrap())
}
