//! Recognising the line of an instruction that was parsed before, with other local values.
//!
//! Apart from their local values and attached nodes, a module's instructions repeat a few thousand lines. With
//! those cut out as *holes*, a line is looked up as a whole. If it is known, only the holes are left to resolve,
//! which takes a fifth of the time of lexing and checking it.
//!
//! A template is made only from a statement that the parser accepted, that filled its line, and in which each hole
//! was read as an operand or an attachment. So it stands for what the parser would do, and never for a guess.

use smallvec::SmallVec;

use super::Parser;
use super::lexer::{Kind, Lexer, NOT_SMALL, Token};
use crate::error::Result;
use crate::model::interner::Span;
use crate::{Attachment, Inst, InstId, MdKind, Op, TailKind, TypeId, Value, ValueKind};

/// The bounds on how many templates are kept, and how many bytes of text pay for one.
const FEWEST_TEMPLATES: usize = 16;
const MOST_TEMPLATES: usize = 4096;
const BYTES_PER_TEMPLATE: usize = 1024;

/// A line with more words in its key is not looked up.
const LONGEST_KEY: usize = 64;

/// In a key, this follows a `%` or `!` that starts no hole. No text gives it, since a word ends at a `%`.
const NO_HOLE: u64 = u64::from_le_bytes([b'%'; 8]);

/// How compilers start the names of types, which are better left in the key than taken for local values.
const TYPE_PREFIXES: [&[u8]; 3] = [b"struct.", b"class.", b"union."];

/// What the parser made of a name or a number.
#[derive(Clone, Copy)]
pub(super) enum Use {
    Operand(Value, TypeId),
    Attachment(MdKind),
}

/// What to make of a hole.
#[derive(Clone, Copy)]
enum Role {
    Operand { index: u32, ty: TypeId },
    Attachment(MdKind),
}

type Roles = SmallVec<[Role; 4]>;

/// `%name`, `%12` or `!12`.
#[derive(Clone, Copy)]
struct Hole {
    start: usize,
    end: usize,
    /// [`NOT_SMALL`] for a name.
    number: u64,
}

/// The rest of a line.
struct Line {
    /// Whether it follows the name of a result.
    is_named: bool,
    /// The text outside the holes, eight bytes to a word. A word ends early, in zeros, after `%`, `!` or the line.
    /// The first `length` words are the key.
    words: [u64; LONGEST_KEY],
    length: usize,
    hash: u64,
    holes: Vec<Hole>,
    end: usize,
}

/// The lists of a usual line lie within, so that finding it costs one wait for memory.
#[derive(Default)]
struct Template {
    /// The hash of the line that last missed here. A line gets a template when it misses twice in a row.
    candidate: u64,
    is_named: bool,
    key: SmallVec<[u64; 12]>,
    inst: Option<Inst>,
    operands: SmallVec<[Value; 4]>,
    roles: Roles,
    groups: SmallVec<[u32; 2]>,
}

pub(super) struct Templates {
    /// By hash. The length is a power of two.
    slots: Vec<Template>,
    line: Line,
}

/// Sets the top bit of the lowest byte that is `%`, `!` or a line feed, and of no lower one.
#[inline(always)]
fn stops(word: u64) -> u64 {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    const DIFFERENCE: u8 = b'%' ^ b'!';
    let zeros = |word: u64| word.wrapping_sub(ONES) & !word;
    let sigils = (word | (ONES * u64::from(DIFFERENCE))) ^ (ONES * u64::from(b'%'));
    (zeros(sigils) | zeros(word ^ (ONES * u64::from(b'\n')))) & (ONES << 7)
}

impl Line {
    /// Takes the line apart from `position` on, unless it is too long or at the very end of the text.
    #[inline(never)]
    fn scan(&mut self, lexer: &Lexer<'_>, mut position: usize) -> Option<()> {
        self.holes.clear();
        let (mut slots, mut sum) = (self.words.iter_mut(), 0u64);
        loop {
            let word = lexer.eight_bytes(position)?;
            let stops = stops(word);
            let word = word & (stops ^ stops.wrapping_sub(1));
            *slots.next()? = word;
            sum = sum.rotate_left(13).wrapping_add(word);
            if stops == 0 {
                position += 8;
                continue;
            }
            let shift = stops.trailing_zeros() - 7;
            position += shift as usize / 8;
            let sigil = (word >> shift) as u8;
            if sigil == b'\n' {
                break;
            }
            let hole = Hole::at(lexer, sigil, position)?;
            if hole.end == position + 1 {
                *slots.next()? = NO_HOLE;
            } else {
                self.holes.push(hole);
            }
            position = hole.end;
        }
        const ODD: u64 = 0x9E37_79B9_7F4A_7C15;
        (self.length, self.hash, self.end) =
            (LONGEST_KEY - slots.len(), (sum ^ sum >> 32).wrapping_mul(ODD), position);
        Some(())
    }

    #[inline(always)]
    fn key(&self) -> &[u64] {
        &self.words[..self.length]
    }
}

impl Hole {
    /// What follows the sigil at `start`. If that is no hole, it ends just after the sigil.
    #[inline(always)]
    fn at(lexer: &Lexer<'_>, sigil: u8, start: usize) -> Option<Hole> {
        let (end, number) = lexer.digits(start + 1);
        if end > start + 1 {
            return u32::try_from(number).is_ok().then_some(Hole { start, end, number });
        }
        Some(Hole {
            start,
            end: if sigil == b'%' { local_name_end(lexer, end) } else { end },
            number: NOT_SMALL,
        })
    }
}

#[inline(never)]
fn local_name_end(lexer: &Lexer<'_>, start: usize) -> usize {
    if TYPE_PREFIXES.iter().any(|prefix| lexer.has_at(start, prefix)) { start } else { lexer.name_end(start) }
}

impl Templates {
    /// Room for the templates of a text of this length.
    pub(super) fn new(length: usize) -> Templates {
        let count = (length / BYTES_PER_TEMPLATE).clamp(FEWEST_TEMPLATES, MOST_TEMPLATES).next_power_of_two();
        Templates {
            slots: std::iter::repeat_with(Template::default).take(count).collect(),
            line: Line {
                is_named: false,
                words: [0; LONGEST_KEY],
                length: 0,
                hash: 0,
                holes: Vec::new(),
                end: 0,
            },
        }
    }

    #[inline(always)]
    fn slot(&mut self) -> (&mut Template, &Line) {
        let index =
            (self.line.hash >> (u64::BITS - MOST_TEMPLATES.ilog2())) as usize & (self.slots.len() - 1);
        (&mut self.slots[index], &self.line)
    }
}

impl Template {
    #[inline(always)]
    fn fits(&self, line: &Line) -> bool {
        // For so few words, a loop is faster than a call of `memcmp`.
        (self.is_named, self.key.len()) == (line.is_named, line.length)
            && self.key.iter().zip(line.key()).fold(0, |all, (a, b)| all | (a ^ b)) == 0
    }
}

/// Whether a token can only start something new, whatever instruction stands before it.
#[inline(always)]
fn ends_any_instruction(token: &Token<'_>) -> bool {
    match token.kind {
        Kind::LocalNumber
        | Kind::Local
        | Kind::LabelNumber
        | Kind::Label
        | Kind::Record
        | Kind::Punct(b'}') => true,
        Kind::Word => matches!(
            token.text,
            b"br" | b"store" | b"call" | b"tail" | b"ret" | b"invoke" | b"switch" | b"unreachable" | b"fence"
        ),
        _ => false,
    }
}

/// What became of looking up a line.
pub(super) enum Lookup {
    Added(Inst),
    /// The line should be [learnt](Parser::learn_line) once it is parsed.
    Recurring,
    Unknown,
}

impl<'a> Parser<'a> {
    /// Adds the instruction on the rest of the line, with its attachments, if there is a template for it. Otherwise
    /// nothing is consumed. The current token is the name of its result, or else its first word.
    #[inline(always)]
    pub(super) fn familiar_line(&mut self, templates: &mut Templates, is_named: bool) -> Result<Lookup> {
        let start = if is_named { self.lexer.position() } else { self.here() };
        templates.line.is_named = is_named;
        if templates.line.scan(&self.lexer, start).is_none() {
            return Ok(Lookup::Unknown);
        }
        let (template, line) = templates.slot();
        let Some(inst) = template.inst.filter(|_| template.fits(line)) else {
            let recurs = std::mem::replace(&mut template.candidate, line.hash) == line.hash;
            return Ok(if recurs { Lookup::Recurring } else { Lookup::Unknown });
        };
        let first = self.here();
        self.lexer.seek(line.end);
        self.advance();
        if !ends_any_instruction(&self.token) {
            self.lexer.seek(first);
            self.advance();
            return Ok(Lookup::Unknown);
        }
        template.candidate = line.hash;
        self.fill(template, &line.holes, inst).map(Lookup::Added)
    }

    #[inline(always)]
    fn fill(&mut self, template: &Template, holes: &[Hole], mut inst: Inst) -> Result<Inst> {
        inst.operands = Span::push(&mut self.body.operands, &template.operands);
        let id = self.body.insts.push(inst);
        for (role, hole) in template.roles.iter().zip(holes) {
            match *role {
                Role::Operand { index, ty } => {
                    let value = match hole.number {
                        NOT_SMALL => {
                            self.named_local(self.lexer.text(hole.start + 1..hole.end), ty, hole.start)?
                        }
                        number => self.numbered_local(number as u32, ty, hole.start)?,
                    };
                    self.body.operands[inst.operands.start as usize + index as usize] = value;
                }
                Role::Attachment(kind) => {
                    let node = self.numbered_node(hole.number as u32, hole.start);
                    self.body.add_attachment(id, Attachment { kind, node });
                }
            }
        }
        template.groups.iter().for_each(|&group| self.groups.wait_for(group));
        Ok(inst)
    }

    /// Makes a template of the line last looked up, which was just parsed as `id`, if it can stand for others.
    #[inline(never)]
    pub(super) fn learn_line(&mut self, templates: &mut Templates, id: InstId) {
        let (template, line) = templates.slot();
        let (inst, operands) = (self.body[id], self.body.operands(id));
        let depends_on_function = matches!(inst.op, Op::Ret)
            || inst.op.as_call().is_some_and(|call| call.tail == TailKind::MustTail);
        let are_holes_used =
            line.holes.iter().map(|hole| hole.start).eq(self.uses.iter().map(|&(start, _)| start));
        if depends_on_function || !are_holes_used || !self.lexer.is_blank(line.end..self.here()) {
            return;
        }
        let Some(roles) = roles(&self.uses, operands) else { return };
        (template.is_named, template.inst, template.roles) = (line.is_named, Some(inst), roles);
        (template.key, template.operands) = (line.key().into(), operands.into());
        template.groups = self.groups.waiting().into();
    }
}

/// The role of each use, if the operands that belong to the function are exactly those uses, in order.
fn roles(uses: &[(usize, Use)], operands: &[Value]) -> Option<Roles> {
    let is_local = |value: Value| {
        value.as_forward().is_some()
            || !matches!(value.kind(), ValueKind::Const(_) | ValueKind::Index(_) | ValueKind::Bundle(_))
    };
    let mut locals = operands.iter().enumerate().filter(|&(_, &value)| is_local(value));
    let role = |&(_, found): &(usize, Use)| match found {
        Use::Operand(value, ty) => locals
            .next()
            .filter(|local| *local.1 == value)
            .map(|(index, _)| Role::Operand { index: index as u32, ty }),
        Use::Attachment(kind) => Some(Role::Attachment(kind)),
    };
    uses.iter().map(role).collect::<Option<_>>().filter(|_| locals.next().is_none())
}
