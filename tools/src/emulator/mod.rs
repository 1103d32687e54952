//! Runs AMD GPU kernels on the CPU, more strictly than hardware.
//!
//! A kernel is launched from its descriptor, as a driver would. It stops with an error at the first thing that would
//! be wrong or unpredictable on a GPU, such as an access out of bounds or a result that is used before its wait.
//!
//! ```no_run
//! use bcforge::File;
//! use bcforge::emulator::{Argument, CodeObject, Launch};
//!
//! let code = CodeObject::load(&File::open("saxpy.hsaco")?)?;
//! let (x, mut y) = ([1.0f32; 256], [2.0f32; 256]);
//! let arguments = [Argument::value(256u32), Argument::value(3.0f32), Argument::input(&x), Argument::buffer(&mut y)];
//! code.kernel("saxpy")?.run(&Launch::new([256, 1, 1], [256, 1, 1]), arguments)?;
//! assert_eq!(y, [5.0; 256]);
//! # Ok::<(), bcforge::Error>(())
//! ```

mod argument;
mod launch;

use std::{fmt, io};

use bcforge_emulator::{self as inner, EvergreenObject};

pub use self::argument::{Argument, Scalar};
pub use self::launch::{Check, Counts, Launch};
use crate::{Error, ErrorKind, File, Result};

/// Machine code that is loaded and ready to run.
#[derive(Clone)]
pub struct CodeObject {
    /// The file, as messages name it.
    label: String,
    code: Code,
}

#[derive(Clone)]
enum Code {
    Hsa(Box<inner::CodeObject>),
    Evergreen(EvergreenObject),
}

impl CodeObject {
    /// Loads an HSA code object of version 4 to 6, linked or relocatable, or an object for an Evergreen chip.
    pub fn load(file: &File) -> Result<CodeObject> {
        let code = match EvergreenObject::is_in(file.bytes()) {
            true => EvergreenObject::load(file.bytes()).map(Code::Evergreen),
            false => inner::CodeObject::load(file.bytes()).map(|code| Code::Hsa(Box::new(code))),
        };
        let label = file.to_string();
        let code = code.map_err(|error| Error::in_file(ErrorKind::Unreadable, &label, error))?;
        Ok(CodeObject { label, code })
    }

    /// Every kernel.
    pub fn kernels(&self) -> impl Iterator<Item = Kernel<'_>> {
        let names = match &self.code {
            Code::Hsa(code) => code.kernels().iter().map(|kernel| kernel.name.as_str()).collect(),
            Code::Evergreen(code) => code.kernel_names(),
        };
        names.into_iter().map(|name| Kernel { object: self, name })
    }

    /// The kernel with this name.
    pub fn kernel(&self, name: &str) -> Result<Kernel<'_>> {
        self.choose(Some(name))
    }

    /// The one kernel. It is an error if there are several.
    pub fn only_kernel(&self) -> Result<Kernel<'_>> {
        self.choose(None)
    }

    /// Writes the code as assembly, with addresses.
    pub fn disassemble(&self, mut out: impl io::Write) -> io::Result<()> {
        match &self.code {
            Code::Hsa(code) => code.disassemble(&mut out),
            Code::Evergreen(code) => code.disassemble(&mut out),
        }
    }

    fn choose(&self, name: Option<&str>) -> Result<Kernel<'_>> {
        let name = match &self.code {
            Code::Hsa(code) => code.kernel(name).map(|kernel| kernel.name.as_str()),
            Code::Evergreen(code) => code.kernel(name),
        };
        Ok(Kernel { object: self, name: name.map_err(|error| self.refusal(&error))? })
    }

    fn refusal(&self, error: &inner::Error) -> Error {
        let kind = match error.fault_kind() {
            None => ErrorKind::Usage,
            Some(inner::FaultKind::Unsupported) => ErrorKind::Unsupported,
            Some(_) => ErrorKind::Kernel,
        };
        Error::in_file(kind, &self.label, error)
    }
}

impl fmt::Debug for CodeObject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "CodeObject({})", self.label)
    }
}

/// One kernel of a [`CodeObject`].
#[derive(Clone, Copy, Debug)]
pub struct Kernel<'c> {
    object: &'c CodeObject,
    name: &'c str,
}

impl<'c> Kernel<'c> {
    /// Its name.
    pub fn name(self) -> &'c str {
        self.name
    }

    /// Whether the metadata says that this argument points to global memory. An Evergreen object has no metadata.
    pub fn takes_buffer(self, index: usize) -> bool {
        let Code::Hsa(code) = &self.object.code else { return false };
        let argument = code.kernel(Some(self.name)).ok().and_then(|kernel| kernel.args.get(index));
        argument.is_some_and(|argument| argument.value_kind == "global_buffer")
    }

    /// Runs the kernel with one [`Argument`] for each of its explicit parameters.
    ///
    /// The buffers change only if it succeeds. Of several work-groups that go wrong, the first is reported.
    pub fn run<'a>(
        self,
        launch: &Launch<'_>,
        arguments: impl IntoIterator<Item = Argument<'a>>,
    ) -> Result<Counts> {
        let (mut passed, receivers): (Vec<_>, Vec<_>) =
            arguments.into_iter().map(Argument::into_parts).unzip();
        let counts = match &self.object.code {
            Code::Hsa(code) => code.run(self.name, &launch.grid, &mut passed, &launch.options),
            Code::Evergreen(code) => code.run(Some(self.name), &launch.grid, &mut passed, &launch.options),
        };
        let counts = counts.map_err(|error| self.object.refusal(&error))?;
        for (argument, receiver) in passed.iter().zip(receivers) {
            if let (inner::Arg::Buffer(bytes), Some(receive)) = (argument, receiver) {
                receive(bytes);
            }
        }
        Ok(Counts(counts))
    }
}
