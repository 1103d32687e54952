//! The flags of `bcforge_compile`: those of `llc-lite` that are not about its input and output files.

use std::error::Error;
use std::ffi::CStr;

use bcforge::{CompileOptions, File, FileType, Level};

#[derive(Default)]
pub(crate) struct Flags {
    pub options: CompileOptions,
    /// Whether the diagnostics include notes.
    pub is_verbose: bool,
}

impl Flags {
    /// The error names the first flag that is wrong, and why.
    pub fn parse(flags: &[&CStr]) -> Result<Flags, String> {
        flags.iter().try_fold(Flags::default(), |so_far, flag| {
            so_far.with(flag).map_err(|cause| format!("the flag {flag:?}: {cause}"))
        })
    }

    fn with(self, flag: &CStr) -> Result<Flags, Box<dyn Error>> {
        let flag = flag.to_str()?;
        let bare = flag.strip_prefix("--").or(flag.strip_prefix('-')).ok_or("it needs a dash in front")?;
        let (name, value) = bare.split_once('=').map_or((bare, None), |(name, value)| (name, Some(value)));
        let options = self.options;
        let options = match (name, value) {
            ("v", None) => return Ok(Flags { options, is_verbose: true }),
            ("O0", None) => options.level(Level::O0),
            ("O1", None) => options.level(Level::O1),
            ("O2", None) => options.level(Level::O2),
            ("O3", None) => options.level(Level::O3),
            ("verify-machineinstrs", None) => options.self_check(true),
            ("mcpu", Some(cpu)) => options.cpu(cpu),
            ("mtriple", Some(triple)) => options.triple(triple),
            ("march", Some(architecture @ ("amdgcn" | "r600"))) => options.architecture(architecture),
            ("mattr", Some(features)) => options.features(features),
            ("filetype", Some("asm")) => options.file_type(FileType::Assembly),
            ("filetype", Some("obj")) => options.file_type(FileType::Object),
            ("filetype", Some("hsaco")) => options.file_type(FileType::Loadable),
            ("link", Some(path)) => options.library(File::open(path)?),
            ("max-sgprs", Some(count)) => options.max_sgprs(count.parse()?),
            ("max-vgprs", Some(count)) => options.max_vgprs(count.parse()?),
            _ => {
                return Err("there is no such flag or value; a value follows `=`, as in -mcpu=gfx1100".into());
            }
        };
        Ok(Flags { options, ..self })
    }
}
