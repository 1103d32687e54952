//! Reads the symbolic forms of immediates, such as `vmcnt(0)` and `hwreg(HW_REG_MODE)`.

use super::Context;
use super::tokens::{Token, Tokens};
use crate::imm::{self, Waitcnt};
use crate::{Error, Features, Generation, Op, op, syntax};

/// Without `HW_REG_`, and gfx12's further `WAVE_`. Each name has one number on all chips that know it.
const HARDWARE_REGISTERS: &str = "MODE=1 STATUS=2 TRAPSTS=3 HW_ID=4 STATE_PRIV=4 GPR_ALLOC=5 LDS_ALLOC=6 IB_STS=7 \
    SH_MEM_BASES=15 TBA_LO=16 TBA_HI=17 TMA_LO=18 TMA_HI=19 EXCP_FLAG_PRIV=17 EXCP_FLAG_USER=18 TRAP_CTRL=19 \
    FLAT_SCR_LO=20 FLAT_SCR_HI=21 SCRATCH_BASE_LO=20 SCRATCH_BASE_HI=21 XCC_ID=20 XNACK_MASK=22 HW_ID1=23 \
    HW_ID2=24 POPS_PACKER=25 SCHED_MODE=26 SHADER_CYCLES=29 SHADER_CYCLES_LO=29 SHADER_CYCLES_HI=30 \
    DVGPR_ALLOC_LO=31 DVGPR_ALLOC_HI=32";

/// Without `MSG_`.
const MESSAGES: &str = "INTERRUPT=1 GS=2 HS_TESSFACTOR=2 GS_DONE=3 DEALLOC_VGPRS=3 SAVEWAVE=4 STALL_WAVE_GEN=5 \
    HALT_WAVES=6 ORDERED_PS_DONE=7 EARLY_PRIM_DEALLOC=8 GS_ALLOC_REQ=9 GET_DOORBELL=10 GET_DDID=11 SYSMSG=15 \
    RTN_GET_DOORBELL=128 RTN_GET_DDID=129 RTN_GET_TMA=130 RTN_GET_REALTIME=131 RTN_SAVE_WAVE=132 RTN_GET_TBA=133 \
    RTN_GET_TBA_TO_PC=134 RTN_GET_SE_AID_ID=135 GS_OP_NOP=0 GS_OP_CUT=1 GS_OP_EMIT=2 GS_OP_EMIT_CUT=3 \
    SYSMSG_OP_ECC_ERR_INTERRUPT=1 SYSMSG_OP_REG_RD=2 SYSMSG_OP_HOST_TRAP_ACK=3 SYSMSG_OP_TTRACE_PC=4";

const INDEXED_OPERANDS: &str = "SRC0=1 SRC1=2 SRC2=4 DST=8";

/// The buffer data formats, from number 1.
const DATA_FORMATS: [&str; 15] = [
    "8",
    "16",
    "8_8",
    "32",
    "16_16",
    "10_11_11",
    "11_11_10",
    "10_10_10_2",
    "2_10_10_10",
    "8_8_8_8",
    "32_32",
    "16_16_16_16",
    "32_32_32",
    "32_32_32_32",
    "RESERVED_15",
];
const NUMBER_FORMATS: [&str; 8] =
    ["UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", "RESERVED_6", "FLOAT"];
/// For each data format, the mask of the number formats that have a unified format on gfx10.
const UNIFIED_GFX10: [u8; 14] =
    [0x3f, 0xbf, 0x3f, 0xb0, 0xbf, 0xbf, 0xbf, 0x3f, 0x3f, 0x3f, 0xb0, 0xbf, 0xb0, 0xb0];
const UNIFIED_GFX11: [u8; 14] =
    [0x3f, 0xbf, 0x3f, 0xb0, 0xbf, 0x80, 0x80, 0x33, 0x3f, 0x3f, 0xb0, 0xbf, 0xb0, 0xb0];

pub fn position(names: &[&str], name: &str) -> Result<i64, Error> {
    let found = names.iter().position(|known| *known == name).map(|position| position as i64);
    found.ok_or_else(|| Error::new(format!("{name:?} is not one of {}", names.join(", "))))
}

pub fn within(value: i64, least: i64, most: i64) -> Result<i64, Error> {
    let fits = (least..=most).contains(&value).then_some(value);
    fits.ok_or_else(|| Error::new(format!("{value} is not between {least} and {most}")))
}

impl Context<'_> {
    /// The value of a symbolic immediate, if one of those that `op` takes comes next.
    pub fn symbolic_immediate(&self, op: Op, tokens: &mut Tokens) -> Result<Option<i64>, Error> {
        let value = match (op, tokens.peek_call()) {
            (op::S_WAITCNT, Some(_)) => self.waitcnt(tokens),
            (op::S_WAITCNT_DEPCTR, Some(_)) => self.depctr(tokens),
            (op::S_DELAY_ALU, Some(_)) => delay(tokens),
            (_, Some("hwreg")) => self.hwreg(tokens),
            (_, Some("sendmsg")) => self.sendmsg(tokens),
            (_, Some("gpr_idx")) => self
                .arguments(tokens, INDEXED_OPERANDS, &[])
                .map(|bits| bits.iter().fold(0, |all, bit| all | bit)),
            _ => return Ok(None),
        };
        value.map(Some)
    }

    /// The arguments of the call that comes next: numbers, or the names in `known` after any `prefixes`.
    fn arguments(&self, tokens: &mut Tokens, known: &str, prefixes: &[&str]) -> Result<Vec<i64>, Error> {
        tokens.skip(2);
        tokens.list(")", |tokens| {
            let Some(Token::Word(word)) = tokens.peek() else { return self.symbols.number(tokens) };
            let name = prefixes.iter().fold(word, |name, prefix| name.strip_prefix(prefix).unwrap_or(name));
            let value =
                known.split(' ').find_map(|entry| entry.strip_prefix(name)?.strip_prefix('=')?.parse().ok());
            tokens.skip(value.is_some().into());
            value.map_or_else(|| self.symbols.number(tokens), Ok)
        })
    }

    fn hwreg(&self, tokens: &mut Tokens) -> Result<i64, Error> {
        let (id, offset, size) = match self.arguments(tokens, HARDWARE_REGISTERS, &["HW_REG_", "WAVE_"])?[..]
        {
            [id] => (id, 0, 32),
            [id, offset, size] => (id, offset, size),
            _ => return Err(Error::new("hwreg takes a register, and optionally an offset and a size")),
        };
        Ok(imm::hwreg(within(id, 0, 63)? as u8, within(offset, 0, 31)? as u8, within(size, 1, 32)? as u8)
            .into())
    }

    fn sendmsg(&self, tokens: &mut Tokens) -> Result<i64, Error> {
        let arguments = self.arguments(tokens, MESSAGES, &["MSG_"])?;
        if !(1..=3).contains(&arguments.len()) {
            return Err(Error::new("sendmsg takes a message, and optionally an operation and a stream"));
        }
        let places = arguments.into_iter().zip([(0, 255), (4, 7), (8, 3)]);
        places
            .into_iter()
            .try_fold(0, |all, (value, (shift, most))| Ok(all | within(value, 0, most)? << shift))
    }

    fn waitcnt(&self, tokens: &mut Tokens) -> Result<i64, Error> {
        let (mut counts, most) = (Waitcnt::default(), Waitcnt::max(self.target));
        fields(tokens, |name, tokens| {
            let counters =
                [(&mut counts.vm, most.vm), (&mut counts.exp, most.exp), (&mut counts.lgkm, most.lgkm)];
            let index = position(&["vmcnt", "expcnt", "lgkmcnt"], name.trim_end_matches("_sat"))?;
            let (value, (count, most)) = (self.symbols.number(tokens)?, &mut { counters }[index as usize]);
            let most = most.unwrap_or(0).into();
            **count =
                Some(within(if name.ends_with("_sat") { value.min(most) } else { value }, 0, most)? as u8);
            Ok(())
        })?;
        Ok(counts.encode(self.target).into())
    }

    fn depctr(&self, tokens: &mut Tokens) -> Result<i64, Error> {
        let known = &imm::DEPCTR_FIELDS[usize::from(!self.target.has_feature(Features::RDNA2))..];
        let mut bits: i64 = known.iter().map(|(_, shift, width)| ((1 << width) - 1) << shift).sum();
        fields(tokens, |name, tokens| {
            let names: Vec<&str> = known.iter().map(|field| field.0).collect();
            let (_, shift, width) = known[position(&names, name)? as usize];
            let most = (1 << width) - 1;
            bits = bits & !(most << shift) | within(self.symbols.number(tokens)?, 0, most)? << shift;
            Ok(())
        })?;
        Ok(bits)
    }

    /// The offset of `ds_swizzle_b32`, from `swizzle(`.
    pub fn swizzle(&self, tokens: &mut Tokens) -> Result<i64, Error> {
        const LANES: i64 = 31;
        let masks =
            |and: i64, or: i64, xor: i64| Ok(and | within(or, 0, LANES)? << 5 | within(xor, 0, LANES)? << 10);
        tokens.skip(2);
        let mode = tokens.word("a swizzle mode")?;
        tokens.expect(",")?;
        if mode == "BITMASK_PERM" {
            let pattern = tokens.word("a pattern such as \"01pip\"")?;
            if pattern.len() != 5 || !pattern.chars().all(|letter| "01pi".contains(letter)) {
                return Err(Error::new("the pattern must be five of 0, 1, p and i"));
            }
            let mask = |letters: &str| {
                pattern.chars().fold(0, |mask, letter| mask << 1 | i64::from(letters.contains(letter)))
            };
            return tokens.expect(")").and(masks(mask("pi"), mask("1"), mask("i")));
        }
        match (mode, &tokens.list(")", |tokens| within(self.symbols.number(tokens)?, 0, 32))?[..]) {
            ("QUAD_PERM", lanes @ [_, _, _, _]) => Ok(0x8000 | pack_lanes(lanes, 2)?),
            ("BROADCAST", &[size, lane]) if size.count_ones() == 1 => {
                masks(LANES + 1 - size, within(lane, 0, size - 1)?, 0)
            }
            ("SWAP", &[size]) if size.count_ones() == 1 => masks(LANES, 0, size),
            ("REVERSE", &[size]) if size.count_ones() == 1 => masks(LANES, 0, size - 1),
            ("FFT", &[pattern]) => Ok(0xe000 | within(pattern, 0, LANES)?),
            ("ROTATE", &[direction, size]) => {
                Ok(0xc000 | within(direction, 0, 1)? << 10 | within(size, 0, LANES)? << 5)
            }
            _ => Err(Error::new(format!("swizzle has no mode {mode:?} with these arguments"))),
        }
    }

    /// The format of a `tbuffer` access, from just after `[`.
    pub fn buffer_format(&self, tokens: &mut Tokens) -> Result<i64, Error> {
        let (mut data, mut number) = (0, 0);
        for name in tokens.list("]", |tokens| tokens.word("a format"))? {
            if let Some(name) = name.strip_prefix("BUF_NUM_FORMAT_") {
                number = position(&NUMBER_FORMATS, name)?;
            } else if name.ends_with("_INVALID") {
                data = -1;
            } else if let Some((first, second)) =
                name.strip_prefix("BUF_FMT_").and_then(|name| name.rsplit_once('_'))
            {
                (data, number) = (position(&DATA_FORMATS, first)?, position(&NUMBER_FORMATS, second)?);
            } else {
                data = position(&DATA_FORMATS, name.trim_start_matches("BUF_DATA_FORMAT_"))?;
            }
        }
        let masks = match self.target.generation() {
            generation if generation < Generation::Gfx10 => return Ok((data + 1) | number << 4),
            _ if data < 0 => return Ok(0),
            Generation::Gfx10 => UNIFIED_GFX10,
            _ => UNIFIED_GFX11,
        };
        let of_format = |(data, mask): (i64, u8)| {
            (0..8).filter(move |bit| mask >> bit & 1 != 0).map(move |bit| (data, bit))
        };
        let found = (0..).zip(masks).flat_map(of_format).position(|pair| pair == (data, number));
        found.map(|index| index as i64 + 1).ok_or_else(|| Error::new("the chip lacks this buffer format"))
    }
}

/// Packs lane numbers of `width` bits each, the first lowest.
pub fn pack_lanes(lanes: &[i64], width: u32) -> Result<i64, Error> {
    lanes.iter().rev().try_fold(0, |all, &lane| Ok(all << width | within(lane, 0, (1 << width) - 1)?))
}

/// Reads `name(value)` to the end of the line, with or without a separator.
fn fields(
    tokens: &mut Tokens,
    mut field: impl FnMut(&str, &mut Tokens) -> Result<(), Error>,
) -> Result<(), Error> {
    while let Some(name) = tokens.peek_call() {
        tokens.skip(2);
        field(name, tokens)?;
        tokens.expect(")")?;
        ["&", ",", "|"].into_iter().any(|separator| tokens.eat(separator));
    }
    Ok(())
}

fn delay(tokens: &mut Tokens) -> Result<i64, Error> {
    let mut bits = 0;
    fields(tokens, |name, tokens| {
        let (_, shift, _, values) =
            syntax::DELAY_FIELDS[position(&syntax::DELAY_FIELDS.map(|field| field.0), name)? as usize];
        bits |= position(values, tokens.word("a delay")?)? << shift;
        Ok(())
    })?;
    Ok(bits)
}
