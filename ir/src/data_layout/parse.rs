//! The text of a data layout.

use std::str::FromStr;

use nom::bytes::complete::take_till;
use nom::character::complete::{char, u32 as number};
use nom::combinator::{all_consuming, opt};
use nom::multi::many0;
use nom::sequence::preceded;
use nom::{IResult, Parser};

use super::{DataLayout, PointerRule, Rule};
use crate::Align;

const MAX_FIELD: u32 = (1 << 24) - 1;

/// Letters, then perhaps a number, then numbers after colons: `p1:64:64`.
fn specification(text: &str) -> IResult<&str, (&str, Option<u32>, Vec<u32>)> {
    let letters = take_till(|c: char| c.is_ascii_digit() || c == ':');
    all_consuming((letters, opt(number), many0(preceded(char(':'), number)))).parse(text)
}

fn width(bits: u32) -> Result<u32, &'static str> {
    if (1..=MAX_FIELD).contains(&bits) { Ok(bits) } else { Err("a size must be from 1 to 2^24 - 1 bits") }
}

fn address_space(space: u32) -> Result<u32, &'static str> {
    if space <= MAX_FIELD { Ok(space) } else { Err("an address space must be below 2^24") }
}

fn alignment(bits: u32) -> Result<Align, &'static str> {
    let is_whole = bits.is_multiple_of(8) && bits <= u16::MAX.into();
    let align = Align::from_bytes((bits / 8).into()).filter(|_| is_whole);
    align.ok_or("an alignment must be 8 times a power of two, below 2^16")
}

fn rule(bits: u32, abi: u32, preferred: Option<&u32>) -> Result<Rule, &'static str> {
    let (abi, preferred) = (alignment(abi)?, alignment(preferred.copied().unwrap_or(abi))?);
    if preferred < abi {
        return Err("the preferred alignment is less than the ABI alignment");
    }
    Ok(Rule { bits, abi, preferred })
}

fn set_rule(rules: &mut Vec<Rule>, rule: Rule) {
    match rules.binary_search_by_key(&rule.bits, |other| other.bits) {
        Ok(index) => rules[index] = rule,
        Err(index) => rules.insert(index, rule),
    }
}

impl FromStr for DataLayout {
    type Err = String;

    fn from_str(text: &str) -> Result<DataLayout, String> {
        let mut layout = DataLayout { text: text.into(), ..DataLayout::default() };
        for part in text.split('-').filter(|_| !text.is_empty()) {
            layout
                .apply(part)
                .map_err(|cause| format!("in the data layout, {part:?} is not valid: {cause}"))?;
        }
        Ok(layout)
    }
}

impl DataLayout {
    fn apply(&mut self, part: &str) -> Result<(), &'static str> {
        if let Some(mode) = part.strip_prefix("m:") {
            self.mangling = mode.parse().ok().filter(|&mode| "elomxwa".contains(mode));
            return self.mangling.map(drop).ok_or("there is no such mangling mode");
        }
        let (_, (letters, first, rest)) =
            specification(part).map_err(|_| "expected numbers separated by colons")?;
        match (letters, first, rest.as_slice()) {
            ("e" | "E", None, []) => self.big_endian = letters == "E",
            ("P", Some(space), []) => self.program_space = address_space(space)?,
            ("A", Some(space), []) => self.alloca_space = address_space(space)?,
            ("G", Some(space), []) => self.globals_space = address_space(space)?,
            ("S" | "Fi" | "Fn", Some(bits), []) => drop(alignment(bits)?),
            ("n", Some(bits), more) => {
                more.iter().chain([&bits]).try_for_each(|&bits| width(bits).map(drop))?
            }
            ("ni", None, spaces @ [_, ..]) => {
                spaces.iter().try_for_each(|&space| self.add_non_integral(space))?
            }
            ("i", Some(8), [abi, ..]) if *abi != 8 => return Err("i8 must be aligned to 8 bits"),
            ("i" | "f" | "v", Some(bits), [abi, more @ ..]) if more.len() <= 1 => {
                let rules = match letters {
                    "i" => &mut self.ints,
                    "f" => &mut self.floats,
                    _ => &mut self.vectors,
                };
                set_rule(rules, rule(width(bits)?, *abi, more.first())?);
            }
            ("a", None | Some(0), [abi, more @ ..]) if more.len() <= 1 => {
                self.aggregate = rule(0, if *abi == 0 { 8 } else { *abi }, more.first())?;
            }
            (_, space, [bits, abi, more @ ..]) if letters.starts_with('p') && more.len() <= 2 => {
                let rule = rule(width(*bits)?, *abi, more.first())?;
                let index_bits = width(more.get(1).copied().unwrap_or(*bits))?;
                let space = address_space(space.unwrap_or(0))?;
                self.set_pointer(&letters[1..], PointerRule { space, rule, index_bits })?;
            }
            // An alignment for stack objects, which LLVM has ignored since 3.5.
            _ if letters.starts_with('s') => {}
            _ => return Err("there is no such specification, or it has the wrong number of fields"),
        }
        Ok(())
    }

    fn set_pointer(&mut self, flags: &str, pointer: PointerRule) -> Result<(), &'static str> {
        if pointer.index_bits > pointer.rule.bits {
            return Err("the index is wider than the pointer");
        }
        for flag in flags.chars() {
            match flag {
                'u' | 'e' => self.add_non_integral(pointer.space)?,
                _ => return Err("a pointer's flags are u and e"),
            }
        }
        match self.pointers.iter_mut().find(|other| other.space == pointer.space) {
            Some(other) => *other = pointer,
            None => self.pointers.push(pointer),
        }
        Ok(())
    }

    fn add_non_integral(&mut self, space: u32) -> Result<(), &'static str> {
        if space == 0 {
            return Err("address space 0 is always integral");
        }
        self.non_integral.push(address_space(space)?);
        Ok(())
    }
}
