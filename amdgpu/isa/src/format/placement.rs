//! The layouts as each family of chips has them, worked out at compile time.

use super::layouts::{self, Bits};
use super::{FIELD_COUNT, Fields, Format};

/// No format has more runs of bits in one family.
const MOST_RUNS: usize = 24;

/// A [`Bits`] that the family has.
#[derive(Clone, Copy)]
struct Run {
    mask: u32,
    /// The field's index.
    field: u8,
    position: u8,
    from: u8,
}

/// Where the fields of a format or an extension lie.
pub struct Placement {
    /// Zero if the family lacks the format.
    pub dwords: u32,
    pub prefix_mask: u32,
    pub prefix: u32,
    /// For each field, the bits of its value that have a place.
    pub capacity: Fields,
    run_count: usize,
    runs: [Run; MOST_RUNS],
}

/// What one family of chips has.
pub struct Family {
    pub formats: [Placement; Format::ALL.len()],
    /// In the order of [`layouts::EXTENSIONS`].
    pub extensions: [Placement; layouts::EXTENSIONS.len()],
}

/// By the number of the family's bit.
pub static FAMILIES: [Family; layouts::FAMILY_COUNT] = {
    let mut families = [Family::EMPTY; layouts::FAMILY_COUNT];
    let mut index = 0;
    while index < families.len() {
        families[index] = Family::new(1 << index);
        index += 1;
    }
    families
};

impl Family {
    const EMPTY: Family = Family {
        formats: [Placement::EMPTY; Format::ALL.len()],
        extensions: [Placement::EMPTY; layouts::EXTENSIONS.len()],
    };

    const fn new(bit: u16) -> Family {
        let mut family = Family::EMPTY;
        let mut formats = Format::ALL.as_slice();
        while let [format, rest @ ..] = formats {
            family.formats[*format as usize] = Placement::of(*format, bit);
            formats = rest;
        }
        let mut index = 0;
        while index < family.extensions.len() {
            family.extensions[index].dwords = !layouts::EXTENSIONS[index].is_empty() as u32;
            family.extensions[index].add(layouts::EXTENSIONS[index], bit);
            index += 1;
        }
        family
    }
}

impl Placement {
    const EMPTY: Placement = Placement {
        dwords: 0,
        prefix_mask: 0,
        prefix: 0,
        capacity: Fields([0; FIELD_COUNT]),
        run_count: 0,
        runs: [Run { mask: 0, field: 0, position: 0, from: 0 }; MOST_RUNS],
    };

    const fn of(format: Format, family: u16) -> Placement {
        let mut placement = Placement::EMPTY;
        let layouts::Layout { mut prefixes, mut fields } = *layouts::of(format);
        while let [prefix, rest @ ..] = prefixes {
            if prefix.families & family != 0 {
                (placement.dwords, placement.prefix_mask, placement.prefix) =
                    (prefix.dwords, prefix.mask, prefix.bits);
                break;
            }
            prefixes = rest;
        }
        while let [list, rest @ ..] = fields {
            placement.add(list, family);
            fields = rest;
        }
        placement
    }

    const fn add(&mut self, mut list: &[Bits], family: u16) {
        while let [bits, rest @ ..] = list {
            if bits.families & family != 0 {
                let (field, mask) = (bits.field.index(), bits.mask());
                self.capacity.0[field] |= mask << bits.from;
                self.runs[self.run_count] =
                    Run { mask, field: field as u8, position: bits.position as u8, from: bits.from as u8 };
                self.run_count += 1;
            }
            list = rest;
        }
    }

    fn runs(&self) -> &[Run] {
        &self.runs[..self.run_count]
    }

    pub fn pack(&self, fields: &Fields) -> u128 {
        self.runs().iter().fold(self.prefix.into(), |word: u128, run| {
            word | u128::from(fields.0[usize::from(run.field)] >> run.from & run.mask) << run.position
        })
    }

    /// Adds what `word` holds to `fields`.
    pub fn unpack(&self, word: u128, fields: &mut Fields) {
        for run in self.runs() {
            fields.0[usize::from(run.field)] |= ((word >> run.position) as u32 & run.mask) << run.from;
        }
    }
}
