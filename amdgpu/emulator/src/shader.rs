//! Runs one wave of bare code from given registers, as graphics hardware starts a shader.

use bcforge_isa::{Features, Reg, Target};

use crate::alu::Mode;
use crate::error::Error;
use crate::group::{Environment, Group};
use crate::memory::Global;
use crate::options::{Counts, Options};
use crate::program::Program;
use crate::wave::{Declared, Scalar, Wave, low_bits};

const VGPRS: u16 = 256;

/// Code and the state that it starts in. Registers that are not given are undefined.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Shader<'a> {
    /// The chip and wave size.
    pub target: Target,
    /// It starts at its first byte, and ends at `s_endpgm` or after its last instruction.
    pub code: &'a [u8],
    /// The values of `s0` onwards.
    pub sgprs: Vec<u32>,
    /// The lanes of `v0` onwards.
    pub vgprs: Vec<[u32; 64]>,
    /// All lanes, unless changed.
    pub exec: u64,
    /// The MODE register. By default: round to nearest, keep denormals, IEEE mode and DX10 clamp.
    pub mode: u32,
    /// The size of its LDS.
    pub lds_bytes: u32,
    /// Global memory. Each lies at its [`Shader::buffer_address`].
    pub buffers: Vec<Vec<u8>>,
}

/// What one `exp` instruction sent.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Export {
    /// The number of the position, parameter or colour.
    pub target: u8,
    /// The lanes that took part.
    pub exec: u64,
    /// The lanes of each component that was enabled.
    pub components: [Option<[u32; 64]>; 4],
    /// Whether it was marked as the last of its kind.
    pub done: bool,
}

/// The state in which a shader ended.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finished {
    /// The active lanes.
    pub exec: u64,
    /// The lane mask in `vcc`.
    pub vcc: u64,
    /// The scalar condition.
    pub scc: bool,
    /// The values of `s0` onwards.
    pub sgprs: Vec<u32>,
    vgprs: Vec<[u32; 64]>,
    /// What global memory holds.
    pub buffers: Vec<Vec<u8>>,
    /// In the order in which they were sent.
    pub exports: Vec<Export>,
    /// The instructions that it ran.
    pub counts: Counts,
}

impl Finished {
    /// The lanes of a VGPR.
    pub fn vgpr(&self, number: u8) -> &[u32; 64] {
        &self.vgprs[usize::from(number)]
    }
}

impl<'a> Shader<'a> {
    /// Code with all lanes active, and with no registers or memory given.
    pub fn new(target: Target, code: &'a [u8]) -> Shader<'a> {
        let (exec, mode) = (low_bits(target.wave_size()), Mode::default().0);
        Shader {
            target,
            code,
            sgprs: Vec::new(),
            vgprs: Vec::new(),
            exec,
            mode,
            lds_bytes: 0,
            buffers: Vec::new(),
        }
    }

    /// Where the buffer at this position in [`Shader::buffers`] lies.
    pub fn buffer_address(index: usize) -> u64 {
        Global::buffer_address(index)
    }

    /// Runs the wave to its end.
    pub fn run(&self, options: &Options) -> Result<Finished, Error> {
        let target = self.target;
        let agprs = if target.has_feature(Features::AGPRS) { VGPRS } else { 0 };
        let declared = Declared { sgprs: target.addressable_sgprs() as u16, vgprs: VGPRS, agprs };
        if self.sgprs.len() > declared.sgprs.into() || self.vgprs.len() > VGPRS.into() {
            return Err(Error::launch("more registers are given than the chip has"));
        }
        let mut global = Global::default();
        for (index, bytes) in self.buffers.iter().enumerate() {
            global.add_buffer(format!("buffer {index}"), bytes, true)?;
        }
        let base = global.add_image("the code", 0, self.code, false);
        let program = Program::new(target, declared, base, base, self.code);
        let environment = Environment { program, global, options: *options, may_fall_through: true };
        let mut group = Group::new(&environment);
        group.lds.restart(self.lds_bytes.min(target.lds_bytes()));
        group.waves.push(self.start(base, declared, options));
        group.run().map_err(Error::Fault)?;

        let wave = &mut group.waves[0];
        Ok(Finished {
            exec: wave.exec(),
            vcc: wave.scalar(target.vcc()).bits,
            scc: wave.scc.bits != 0,
            sgprs: (0..declared.sgprs).map(|number| wave.scalar(Reg::sgpr(number, 1)).bits as u32).collect(),
            vgprs: (0..VGPRS).map(|number| *wave.vector(Reg::vgpr(number, 1), 0).0).collect(),
            buffers: (0..self.buffers.len())
                .map(|index| environment.global.contents(Global::buffer_address(index)))
                .collect(),
            exports: std::mem::take(&mut wave.exports),
            counts: group.counts,
        })
    }

    fn start<'p>(&self, pc: u64, declared: Declared, options: &Options) -> Wave<'p> {
        let mut wave = Wave::new(&self.target);
        wave.restart(pc, declared, options.stack_bytes);
        wave.mode = Mode(self.mode).on(&self.target);
        wave.set_scalar(Reg::EXEC, Scalar::known(self.exec & wave.all));
        for (number, value) in (0..).zip(&self.sgprs) {
            wave.set_scalar(Reg::sgpr(number, 1), Scalar::known((*value).into()));
        }
        for (number, values) in (0..).zip(&self.vgprs) {
            let (lanes, undefined) = wave.vector_mut(Reg::vgpr(number, 1), 0);
            (*lanes, *undefined) = (*values, 0);
        }
        wave
    }
}
