//! Compiling a module for an AMD GPU.

use bcforge_codegen as codegen;
use bcforge_passes::{amdgpu, link};

use crate::ir::Ledger;
use crate::{Artifact, Diagnostic, Error, ErrorKind, File, Level, Module, Place, Result, Severity};

/// The form of compiled code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FileType {
    /// Text that `llvm-mc` assembles.
    Assembly,
    /// An ELF file for a linker. Mesa, PAL and Evergreen drivers take this too.
    Object,
    /// An HSA code object that a runtime loads. It may have no undefined symbols.
    Loadable,
}

/// What [`Module::compile`] compiles for, and what it makes. Each option is a flag of `llc-lite`.
///
/// The default is a code object that is ready to load, at [`Level::O2`], for the chip that the functions name in
/// their `target-cpu`.
#[derive(Clone, Debug)]
#[must_use]
pub struct CompileOptions {
    back_end: codegen::Options,
    architecture: Option<String>,
    libraries: Vec<File>,
}

impl Default for CompileOptions {
    fn default() -> CompileOptions {
        let back_end = codegen::Options::default();
        CompileOptions { back_end, architecture: None, libraries: Vec::new() }.file_type(FileType::Loadable)
    }
}

impl CompileOptions {
    /// The default options.
    pub fn new() -> CompileOptions {
        CompileOptions::default()
    }

    /// The chip or target ID, such as `gfx1100` or `gfx906:xnack-`.
    pub fn cpu(mut self, cpu: &str) -> CompileOptions {
        self.back_end.cpu = Some(cpu.to_owned());
        self
    }

    /// Replaces the module's triple. If neither has one, it is `amdgcn-amd-amdhsa`.
    pub fn triple(mut self, triple: &str) -> CompileOptions {
        self.back_end.triple = Some(triple.to_owned());
        self
    }

    /// `amdgcn` or `r600`. As in llc, a module whose triple has another architecture, or that has no triple, is
    /// compiled for this one with no operating system.
    pub fn architecture(mut self, architecture: &str) -> CompileOptions {
        self.architecture = Some(architecture.to_owned());
        self
    }

    /// Adds features, such as `+wavefrontsize64,-xnack`. A function's `target-features` come on top.
    pub fn features(mut self, features: &str) -> CompileOptions {
        let all = &mut self.back_end.features;
        all.push_str(if all.is_empty() { "" } else { "," });
        all.push_str(features);
        self
    }

    /// The form of the output.
    pub fn file_type(mut self, file_type: FileType) -> CompileOptions {
        self.back_end.file_type = match file_type {
            FileType::Assembly => codegen::FileType::Assembly,
            FileType::Object => codegen::FileType::Object,
            FileType::Loadable => codegen::FileType::Loadable,
        };
        self
    }

    /// Which passes run on the IR first.
    pub fn level(mut self, level: Level) -> CompileOptions {
        self.back_end.level = level.raw();
        self
    }

    /// Adds a library, such as `ocml.bc`, from which the module takes what it needs.
    pub fn library(mut self, library: File) -> CompileOptions {
        self.libraries.push(library);
        self
    }

    /// Whether to check the compiler's own work between passes, and prove each register allocation.
    pub fn self_check(mut self, is_on: bool) -> CompileOptions {
        self.back_end.validate = is_on;
        self
    }

    /// Allocates at most this many SGPRs, and spills the rest. Those that the ABI or inline assembly names come on top.
    pub fn max_sgprs(mut self, count: u32) -> CompileOptions {
        self.back_end.max_sgprs = Some(count);
        self
    }

    /// As [`CompileOptions::max_sgprs`], for VGPRs.
    pub fn max_vgprs(mut self, count: u32) -> CompileOptions {
        self.back_end.max_vgprs = Some(count);
        self
    }
}

/// Compiling for AMD GPUs.
impl Module {
    /// Repairs, verifies, links, optimises and compiles a copy of the module.
    ///
    /// The repairs are of what JITs emit and LLVM 22 refuses, such as an `alloca` in the flat address space. Each
    /// leaves a note. Broken debug info is stripped with a warning.
    pub fn compile(&self, options: &CompileOptions) -> Result<Artifact> {
        self.clone().compile_in_place(options)
    }

    /// As [`Module::compile`], without the copy. Even after an error the module is left as the compiler has
    /// rewritten it, which is for reading and not for compiling again, and its earlier handles are not accepted.
    pub fn compile_in_place(&mut self, options: &CompileOptions) -> Result<Artifact> {
        self.ledger = Ledger::new();
        let compiled = self.prepare(options).and_then(|back_end| {
            codegen::compile_in_place(self.change(), &back_end).map_err(|error| self.refusal(&error))
        });
        let diagnostics = self.take_diagnostics();
        match compiled {
            Ok(bytes) => Ok(Artifact { bytes, diagnostics }),
            Err(error) => Err(error.after(diagnostics)),
        }
    }

    /// Verifies the module, and finds each instruction that asks for what a chip lacks or has in another shape,
    /// such as an intrinsic of another generation. Each has the code `not-on-chip`.
    pub fn faults_on_chip(&self, cpu: &str) -> Result<Vec<Diagnostic>> {
        self.verify()?;
        let mut options = codegen::Options::for_cpu(cpu);
        // With no operating system, both kernels and shaders are allowed.
        options.triple = self.model.triple.is_empty().then(|| "amdgcn--".to_owned());
        let gaps = codegen::check_chip(&self.model, &options).map_err(|error| self.refusal(&error))?;
        Ok(gaps.iter().map(|gap| self.explain(gap)).collect())
    }

    /// Makes the module valid and whole, and gives the options for it.
    fn prepare(&mut self, options: &CompileOptions) -> Result<codegen::Options> {
        // A repair keeps a valid module valid, and leaves everything in its place in the text.
        amdgpu::repair(&mut self.model);
        self.verify_leniently()?;
        if !options.libraries.is_empty() {
            let added = self.link_needed(&options.libraries)?;
            link::internalize(&mut self.model, &added);
            // A module without a triple has that of the libraries now.
            amdgpu::repair(&mut self.model);
            self.verify_linked()?;
        }
        let mut back_end = options.back_end.clone();
        if let Some(other) =
            options.architecture.as_ref().filter(|it| !self.model.triple.starts_with(it.as_bytes()))
        {
            back_end.triple.get_or_insert(format!("{other}--"));
        }
        Ok(back_end)
    }

    fn explain(&self, error: &codegen::Error) -> Diagnostic {
        let global = error.global().map(str::to_owned);
        let instruction = error.instruction().map(|text| text.trim_start().to_owned());
        let place = Place { global, instruction, ..Place::in_file(&self.label) };
        let diagnostic = Diagnostic::new(Severity::Error, place, error.message()).worded(error);
        if error.kind() == codegen::ErrorKind::Chip {
            diagnostic.with_code("not-on-chip")
        } else {
            diagnostic
        }
    }

    fn refusal(&self, error: &codegen::Error) -> Error {
        let kind = match error.kind() {
            codegen::ErrorKind::Target => ErrorKind::Usage,
            codegen::ErrorKind::Invalid => ErrorKind::Invalid,
            codegen::ErrorKind::Internal => ErrorKind::Internal,
            _ => ErrorKind::Unsupported,
        };
        Error::of(kind, vec![self.explain(error)])
    }
}
