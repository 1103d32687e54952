//! A chip together with the choices that code is built for.

use std::fmt;

use crate::{Error, Features, Generation, Op, Processor, Reg, op, table};

/// The state of `xnack` or `sramecc` in a target ID.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Setting {
    /// The chip lacks the feature.
    Unsupported,
    /// The code must work either way.
    Any,
    /// The code needs the feature off.
    Off,
    /// The code needs the feature on.
    On,
}

/// The settings in the order of their ELF codes.
const SETTINGS: [Setting; 4] = [Setting::Unsupported, Setting::Any, Setting::Off, Setting::On];
const XNACK_SHIFT: u32 = 8;
const SRAMECC_SHIFT: u32 = 10;
const GENERIC_VERSION_SHIFT: u32 = 24;

/// What instructions are encoded for. Displays as its target ID, such as `gfx90a:xnack+`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Target {
    /// The chip.
    pub processor: &'static Processor,
    /// 64 lanes, not 32. Always set before gfx10.
    pub wave64: bool,
    /// From gfx10 on: a work-group stays on one compute unit, not a pair.
    pub cu_mode: bool,
    /// Whether a memory instruction may be run again after a page fault.
    pub xnack: Setting,
    /// Whether on-chip memory corrects errors.
    pub sramecc: Setting,
    /// The position of the processor's bit in the instruction table's sets.
    pub(crate) index: u8,
}

impl Target {
    /// The chip with LLVM's defaults: wave32 from gfx10 on, and any `xnack` and `sramecc`.
    pub fn new(processor: &'static Processor) -> Target {
        let setting =
            |feature| if processor.features.contains(feature) { Setting::Any } else { Setting::Unsupported };
        let index = Processor::all().iter().take_while(|chip| chip.elf_mach != processor.elf_mach).count();
        Target {
            processor,
            wave64: processor.generation < Generation::Gfx10,
            cu_mode: processor.generation < Generation::Gfx10,
            xnack: setting(Features::XNACK),
            sramecc: setting(Features::SRAMECC),
            index: index as u8,
        }
    }

    /// Reads a chip's name or a target ID, such as `tonga` or `gfx90a:sramecc+:xnack-`.
    pub fn parse(id: &str) -> Result<Target, Error> {
        let mut parts = id.split(':');
        let name = parts.next().unwrap_or_default();
        let processor = Processor::from_name(name).ok_or_else(|| {
            Error::new(format!("unknown processor {name:?}: the supported ones run from gfx600 to gfx1201"))
        })?;
        let mut target = Target::new(processor);
        for part in parts {
            let (setting, value) = match part {
                "xnack+" => (&mut target.xnack, Setting::On),
                "xnack-" => (&mut target.xnack, Setting::Off),
                "sramecc+" => (&mut target.sramecc, Setting::On),
                "sramecc-" => (&mut target.sramecc, Setting::Off),
                _ => return Err(Error::new(format!("unknown setting {part:?} in target ID {id:?}"))),
            };
            if *setting == Setting::Unsupported {
                return Err(Error::new(format!("{} has no setting {part:?}", processor.name)));
            }
            *setting = value;
        }
        Ok(target)
    }

    /// The target of a code object of version 4 or later, from its ELF header's flags.
    pub fn from_elf_flags(flags: u32) -> Result<Target, Error> {
        let mach = flags as u8;
        let processor = Processor::from_elf_mach(mach)
            .ok_or_else(|| Error::new(format!("unsupported processor {mach:#x} in the ELF flags")))?;
        let setting = |shift: u32| SETTINGS[(flags >> shift & 3) as usize];
        Ok(Target { xnack: setting(XNACK_SHIFT), sramecc: setting(SRAMECC_SHIFT), ..Target::new(processor) })
    }

    /// The ELF header's flags for a code object of version 4 or later.
    pub fn elf_flags(&self) -> u32 {
        u32::from(self.processor.elf_mach)
            | (self.xnack as u32) << XNACK_SHIFT
            | (self.sramecc as u32) << SRAMECC_SHIFT
            | u32::from(self.processor.is_generic()) << GENERIC_VERSION_SHIFT
    }

    /// The chip's generation.
    pub fn generation(&self) -> Generation {
        self.processor.generation
    }

    /// Whether the chip has a feature.
    pub fn has_feature(&self, feature: Features) -> bool {
        self.processor.features.contains(feature)
    }

    /// Whether the chip has the operation, in any encoding.
    pub fn has(&self, op: Op) -> bool {
        table::rows(op, self).next().is_some()
    }

    /// The number of lanes in a wave.
    pub fn wave_size(&self) -> u32 {
        if self.wave64 { 64 } else { 32 }
    }

    /// The number of SGPRs that hold a lane mask.
    pub fn mask_dwords(&self) -> u8 {
        if self.wave64 { 2 } else { 1 }
    }

    /// `vcc` or `vcc_lo`, by wave size.
    pub fn vcc(&self) -> Reg {
        Reg::VCC.with_count(self.mask_dwords())
    }

    /// `exec` or `exec_lo`, by wave size.
    pub fn exec(&self) -> Reg {
        Reg::EXEC.with_count(self.mask_dwords())
    }

    /// How many of `s0`, `s1`... code may name; `vcc` and its kin come on top.
    pub fn addressable_sgprs(&self) -> u32 {
        match self.generation() {
            Generation::Gfx6 | Generation::Gfx7 => 104,
            Generation::Gfx8 | Generation::Gfx9 => 102,
            _ => 106,
        }
    }

    /// The VGPRs of one SIMD, for each lane, shared among its waves. From gfx90a on, with the AGPRs.
    pub fn total_vgprs(&self) -> u32 {
        let wave32 = match self.generation() {
            _ if self.has_feature(Features::CDNA2) => return 512,
            generation if generation < Generation::Gfx10 => return 256,
            _ if self.has_feature(Features::LARGE_VGPR_FILE) => 1536,
            _ => 1024,
        };
        wave32 / u32::from(self.mask_dwords())
    }

    /// The step in which hardware hands out VGPRs, which decides occupancy.
    pub fn vgpr_allocation_granule(&self) -> u32 {
        let wave32 = match self.generation() {
            _ if self.has_feature(Features::CDNA2) => return 8,
            _ if self.has_feature(Features::LARGE_VGPR_FILE) => 24,
            _ if self.has_feature(Features::RDNA2) => 16,
            _ => 8,
        };
        wave32 / u32::from(self.mask_dwords())
    }

    /// The unit of a kernel descriptor's VGPR count.
    pub fn vgpr_encoding_granule(&self) -> u32 {
        if self.has_feature(Features::CDNA2) || !self.wave64 { 8 } else { 4 }
    }

    /// The most waves that one SIMD holds.
    pub fn max_waves_per_simd(&self) -> u32 {
        match self.generation() {
            _ if self.has_feature(Features::CDNA2) => 8,
            _ if self.has_feature(Features::RDNA2) => 16,
            Generation::Gfx10 => 20,
            _ => 10,
        }
    }

    /// The most LDS that one work-group may have.
    pub fn lds_bytes(&self) -> u32 {
        match self.generation() {
            Generation::Gfx6 => 32 << 10,
            _ if self.has_feature(Features::CDNA4) => 160 << 10,
            _ => 64 << 10,
        }
    }

    /// How many different SGPRs and literals the vector operation may read, implicit `vcc` included.
    pub fn constant_bus_limit(&self, op: Op) -> u32 {
        let wide_shift = matches!(op, op::V_LSHLREV_B64 | op::V_LSHRREV_B64 | op::V_ASHRREV_I64);
        if self.generation() < Generation::Gfx10 || wide_shift { 1 } else { 2 }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.processor.name)?;
        for (name, setting) in [("sramecc", self.sramecc), ("xnack", self.xnack)] {
            match setting {
                Setting::On => write!(f, ":{name}+")?,
                Setting::Off => write!(f, ":{name}-")?,
                Setting::Any | Setting::Unsupported => {}
            }
        }
        Ok(())
    }
}
