//! The chips of the family.

/// An Evergreen chip, or one of the Northern Islands chips that have the same instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Chip {
    /// What `-mcpu` calls it.
    pub name: &'static str,
    /// The flags of an ELF header for it.
    pub elf_flags: u32,
    /// The lanes of a wave.
    pub wave_size: u32,
    /// Whether it has a fused multiply-add.
    pub has_fma: bool,
    /// `ALU_PUSH_BEFORE` goes wrong when the stack is at the edge of an entry.
    pub has_push_erratum: bool,
    /// Whether it is of the later family.
    pub is_northern_islands: bool,
}

const COMMON: Chip = Chip {
    name: "",
    elf_flags: 0,
    wave_size: 64,
    has_fma: false,
    has_push_erratum: true,
    is_northern_islands: false,
};

impl Chip {
    /// Every chip.
    pub const ALL: [Chip; 8] = [
        Chip { name: "cedar", elf_flags: 0x8, wave_size: 32, ..COMMON },
        Chip { name: "cypress", elf_flags: 0x9, has_fma: true, has_push_erratum: false, ..COMMON },
        Chip { name: "juniper", elf_flags: 0xa, has_push_erratum: false, ..COMMON },
        Chip { name: "redwood", elf_flags: 0xb, ..COMMON },
        Chip { name: "sumo", elf_flags: 0xc, ..COMMON },
        Chip { name: "barts", elf_flags: 0xd, is_northern_islands: true, ..COMMON },
        Chip { name: "caicos", elf_flags: 0xe, is_northern_islands: true, ..COMMON },
        Chip { name: "turks", elf_flags: 0x10, is_northern_islands: true, ..COMMON },
    ];

    /// The chip that `-mcpu` calls so.
    pub fn from_name(name: &str) -> Option<Chip> {
        Chip::ALL.into_iter().find(|chip| chip.name == name)
    }
}
