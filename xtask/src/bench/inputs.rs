//! Makes the inputs from installed packages, and keeps them for the next run.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::measure::output;
use crate::Result;

/// From Debian's `libclc-22`.
const LIBCLC: &str = "/usr/lib/clc/amdgcn-amd-amdhsa.bc";

/// From Debian's `rocm-device-libs`.
const OCML: &str = "/usr/lib/x86_64-linux-gnu/amdgcn/bitcode/ocml.bc";

const KERNEL_SOURCE: &str = include_str!("kernels.cl");

/// The kernels in `kernels.cl`, each of which becomes a module of its own.
pub const KERNELS: [&str; 6] = ["saxpy", "reduce", "transpose", "softmax", "matmul", "attention"];

/// Calls of OpenCL's larger built-in functions, with the type that they work on.
const BUILTINS: [(&str, &str, &str); 5] = [
    ("pow", "float", "pow(in[i], in[i + 1])"),
    ("sin", "float", "sin(in[i])"),
    ("tgamma", "float", "tgamma(in[i])"),
    ("mad_sat", "long", "mad_sat(in[i], in[i + 1], in[i + 2])"),
    ("rotate", "char", "rotate(in[i], in[i + 1])"),
];

const VECTOR_WIDTHS: [&str; 5] = ["", "2", "4", "8", "16"];

/// A library that a real toolchain wrote.
#[derive(Clone, Copy, Debug)]
pub enum Library {
    /// Many functions without debug info.
    Libclc,
    /// Rust's standard library: mostly debug info, with a ThinLTO summary.
    Libstd,
    /// ROCm's maths library, which an older LLVM wrote. It is small enough for start-up to show.
    Ocml,
}

impl Library {
    pub fn name(self) -> &'static str {
        match self {
            Library::Libclc => "libclc",
            Library::Libstd => "libstd",
            Library::Ocml => "ocml",
        }
    }
}

/// The folder of inputs. Remove it to have them made again.
pub struct Inputs {
    folder: PathBuf,
    /// The GPU that kernels are compiled for.
    pub cpu: String,
}

impl Inputs {
    pub fn new(folder: PathBuf, cpu: &str) -> Result<Inputs> {
        fs::create_dir_all(&folder)?;
        Ok(Inputs { folder, cpu: cpu.to_owned() })
    }

    /// A place for a file that need not last.
    pub fn scratch(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    pub fn bitcode(&self, library: Library) -> Result<PathBuf> {
        match library {
            Library::Libclc => Ok(LIBCLC.into()),
            Library::Ocml => Ok(OCML.into()),
            Library::Libstd => self.kept("libstd.bc", |path| self.extract_libstd(path)),
        }
    }

    pub fn text(&self, library: Library) -> Result<PathBuf> {
        self.kept(&format!("{}.ll", library.name()), |path| {
            output(Command::new("llvm-dis-22").arg(self.bitcode(library)?).arg("-o").arg(path)).map(drop)
        })
    }

    /// One of [`KERNELS`] as text, which is what a JIT hands over.
    pub fn kernel(&self, name: &str) -> Result<PathBuf> {
        self.kept(&format!("{name}.{}.ll", self.cpu), |path| {
            self.compile_opencl(KERNEL_SOURCE, &[name.to_owned()], &["-S"], path)
        })
    }

    /// For each of [`BUILTINS`], a module that calls it on every width of vector.
    pub fn modules(&self) -> Result<Vec<PathBuf>> {
        BUILTINS.iter().map(|builtin| self.builtin_module(builtin.0, &[*builtin])).collect()
    }

    /// All of [`Inputs::modules`] in one.
    pub fn large_module(&self) -> Result<PathBuf> {
        self.builtin_module("builtins", &BUILTINS)
    }

    fn builtin_module(&self, name: &str, builtins: &[(&str, &str, &str)]) -> Result<PathBuf> {
        let (mut source, mut kernels) = (String::new(), Vec::new());
        for (function, scalar, call) in builtins {
            for width in VECTOR_WIDTHS {
                let (kernel, ty) = (format!("test_{function}{width}"), format!("{scalar}{width}"));
                source += &format!("kernel void {kernel}(global {ty} *out, global const {ty} *in) {{\n");
                source += &format!("  size_t i = get_global_id(0);\n  out[i] = {call};\n}}\n");
                kernels.push(kernel);
            }
        }
        self.kept(&format!("{name}.{}.bc", self.cpu), |path| {
            self.compile_opencl(&source, &kernels, &[], path)
        })
    }

    /// Compiles with libclc linked in, and keeps only what `kernels` need.
    fn compile_opencl(
        &self,
        source: &str,
        kernels: &[String],
        opt_flags: &[&str],
        path: &Path,
    ) -> Result<()> {
        let (source_path, linked) = (self.scratch("source.cl"), self.scratch("linked.bc"));
        fs::write(&source_path, source)?;
        let mut clang = Command::new("clang-22");
        clang.args(["--target=amdgcn-amd-amdhsa", &format!("-mcpu={}", self.cpu), "-O2", "-nogpulib", "-w"]);
        clang.args(["-Xclang", "-mlink-builtin-bitcode", "-Xclang", LIBCLC, "-emit-llvm", "-c"]);
        output(clang.arg(source_path).arg("-o").arg(&linked))?;
        let mut opt = Command::new("opt-22");
        opt.arg("-passes=internalize,globaldce")
            .arg(format!("-internalize-public-api-list={}", kernels.join(",")));
        output(opt.args(opt_flags).arg(linked).arg("-o").arg(path)).map(drop)
    }

    /// The bitcode in the one object file of the installed `libstd` rlib.
    fn extract_libstd(&self, path: &Path) -> Result<()> {
        let folder = output(Command::new("rustc").args(["--print", "target-libdir"]))?;
        let is_libstd = |name: &str| name.starts_with("libstd-") && name.ends_with(".rlib");
        let found =
            fs::read_dir(folder.trim())?.flatten().find(|it| it.file_name().to_str().is_some_and(is_libstd));
        let rlib = found.ok_or("Rust has no libstd rlib")?.path();
        let members = output(Command::new("llvm-ar-22").arg("t").arg(&rlib))?;
        let member = members.lines().find(|name| name.ends_with(".o")).ok_or("libstd has no object file")?;
        let object = self.scratch("libstd.o");
        output(Command::new("llvm-ar-22").arg("p").arg(&rlib).arg(member).stdout(File::create(&object)?))?;
        let section = format!("--dump-section=.llvmbc={}", path.display());
        output(Command::new("llvm-objcopy-22").arg(section).arg(object)).map(drop)
    }

    /// The file `name`, which `make` writes unless an earlier run did.
    fn kept(&self, name: &str, make: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
        let (path, draft) = (self.folder.join(name), self.scratch(&format!("draft-{name}")));
        if !path.exists() {
            make(&draft)?;
            fs::rename(draft, &path)?;
        }
        Ok(path)
    }
}
