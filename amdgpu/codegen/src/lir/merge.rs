//! Joins the loads, or the stores, of neighbouring addresses within a block.
//!
//! Accesses that share a base collect in a *group* until something comes that they may not pass. A joined
//! load stands where the first of its parts stood, and a joined store where the last did.

use smallvec::SmallVec;

use super::access::{Access, Order, Widths};
use super::builder::Builder;
use super::{BlockId, Function, InstId, IntOp, Op, Template, Value, Words, low_bits};
use crate::mir::Kind;
use crate::subtarget::Subtarget;

/// These keep the work for each access constant.
const MOST_OPEN_GROUPS: usize = 24;
const LARGEST_GROUP: usize = 128;
/// No access is wider.
const WIDEST: i64 = 64;
/// A wider load gains only if it turns out scalar, and may otherwise hold many VGPRs for nothing. So its
/// parts must stand within `NEAR` instructions.
const WIDEST_IN_VGPRS: i64 = 16;
const NEAR: usize = 32;

#[derive(Clone, Copy)]
struct Part {
    position: usize,
    inst: InstId,
    offset: i64,
    access: Access,
}

impl Part {
    fn end(&self) -> i64 {
        self.offset + i64::from(self.access.bytes)
    }

    fn overlaps(&self, other: &Part) -> bool {
        self.offset < other.end() && other.offset < self.end()
    }
}

struct Group {
    is_store: bool,
    base: Words,
    parts: SmallVec<[Part; 2]>,
}

impl Group {
    fn access(&self) -> Access {
        self.parts[0].access
    }

    fn is_like(&self, other: &Group) -> bool {
        let key = |access: Access| (access.space, access.cache, access.is_unchanging);
        self.is_store == other.is_store
            && self.base == other.base
            && key(self.access()) == key(other.access())
    }

    /// Whether a part may move past an instruction. `plain` describes that, if it is a plain access.
    fn may_pass(&self, order: Order, plain: Option<&Group>) -> bool {
        let own = self.access();
        let clashes = match order {
            Order::Free => false,
            Order::Reads(spaces) => self.is_store && spaces.intersects(own.space.reach()),
            Order::Writes(spaces) => !own.is_unchanging && spaces.intersects(own.space.reach()),
            Order::Fixed => true,
        };
        // A load that joins later could be the one that overlaps, so only stores are known well enough.
        let is_apart = |other: &Group| {
            self.is_store
                && (other.access().space, &other.base) == (own.space, &self.base)
                && !self.parts.iter().any(|part| part.overlaps(&other.parts[0]))
        };
        !clashes || plain.is_some_and(is_apart)
    }
}

/// Parts in the order of their addresses, and the one access that replaces them.
struct Joined {
    group: Group,
    access: Access,
}

pub(crate) fn run(function: &mut Function, subtarget: &Subtarget) {
    let mut replacement: Vec<(Value, Value)> = Vec::new();
    let mut b = Builder::resume(std::mem::take(function));
    for block in 0..b.function.blocks.len() {
        let joined = plan(&b.function, block, subtarget);
        if !joined.is_empty() {
            rewrite(&mut b, block, &joined, &mut replacement);
        }
    }
    *function = b.function;
    function.replace(&replacement);
}

fn plan(function: &Function, block: BlockId, subtarget: &Subtarget) -> Vec<Joined> {
    let (mut open, mut joined): (Vec<Group>, _) = (Vec::new(), Vec::new());
    let mut close = |group: Group| divide(function, group, subtarget, &mut joined);
    for (position, &id) in function.blocks[block].insts.iter().enumerate() {
        let order = function.inst(id).op.order();
        if order == Order::Free {
            continue;
        }
        let plain = lone_group(function, position, id);
        open.extract_if(.., |group| !group.may_pass(order, plain.as_ref())).for_each(&mut close);
        let Some(new) = plain else { continue };
        match open.iter_mut().find(|group| group.is_like(&new) && group.parts.len() < LARGEST_GROUP) {
            Some(group) => group.parts.extend(new.parts),
            None => open.push(new),
        }
        if open.len() > MOST_OPEN_GROUPS {
            close(open.remove(0));
        }
    }
    open.into_iter().for_each(close);
    joined
}

/// A group of just this instruction, if it is a plain load or store.
fn lone_group(function: &Function, position: usize, id: InstId) -> Option<Group> {
    let inst = function.inst(id);
    let (Op::Load(access) | Op::Store(access)) = inst.op else { return None };
    let (base, offset) = function.split_constant(&inst.args[..access.space.address_words()]);
    let part = Part { position, inst: id, offset, access };
    let is_near = i32::try_from(offset).is_ok();
    let is_store = matches!(inst.op, Op::Store(_));
    (is_near && !access.is_volatile).then(|| Group { is_store, base, parts: smallvec::smallvec![part] })
}

/// Cuts a group into the widest accesses that the chip has.
fn divide(function: &Function, mut group: Group, subtarget: &Subtarget, joined: &mut Vec<Joined>) {
    if group.parts.len() < 2 {
        return;
    }
    group.parts.sort_unstable_by_key(|part| (part.offset, part.position));
    let widths = Widths::of(group.access().space, subtarget);
    let allows_gaps = group.access().is_unchanging && is_scalar_input(function, &group.base);
    let base_align = group.base.first().map_or(u32::BITS, |&low| function[low].possible.trailing_zeros());
    let mut rest = &group.parts[..];
    while let [first, ..] = rest {
        let align = alignment(first.offset, base_align, &group.parts);
        let access = Access { align, ..first.access };
        let (count, access) = widest_run(rest, access, widths, allows_gaps).unwrap_or((1, access));
        if count > 1 {
            let (base, parts) = (group.base.clone(), SmallVec::from_slice(&rest[..count]));
            joined.push(Joined { group: Group { is_store: group.is_store, base, parts }, access });
        }
        rest = &rest[count..];
    }
}

/// Whether an address came in SGPRs. A load from it will be scalar, so unused words cost little.
fn is_scalar_input(function: &Function, base: &[Value]) -> bool {
    base.iter().all(|&word| {
        let Some(inst) = function.producer(word) else { return false };
        let Op::Machine(template) = &inst.op else { return false };
        let mut slots = inst.results().zip(Template::slot_of_each(&template.defs));
        template.kind == Kind::Entry && slots.any(|(result, slot)| result == word && slot.is_scalar())
    })
}

/// What the low zeros of the base, or any part, say of the address at `offset`.
fn alignment(offset: i64, base_zeros: u32, parts: &[Part]) -> u8 {
    let by_part =
        |part: &Part| part.access.align.trailing_zeros().min((offset - part.offset).trailing_zeros());
    let zeros = parts.iter().map(by_part).fold(base_zeros.min(offset.trailing_zeros()), u32::max);
    1 << zeros.min(WIDEST.ilog2())
}

/// How many of the first parts one access can serve, and that access. A quarter of it may be gaps.
fn widest_run(parts: &[Part], access: Access, widths: Widths, allows_gaps: bool) -> Option<(usize, Access)> {
    let start = parts[0].offset;
    let (mut end, mut unused, mut best) = (start, 0, None);
    for (index, part) in parts.iter().enumerate() {
        let (within, gap) = ((part.offset - start) % 4, (part.offset - end).max(0));
        let straddles = within > 0 && within + i64::from(part.access.bytes) > 4;
        end = end.max(part.end());
        let is_near = allows_gaps || part.position.abs_diff(parts[0].position) <= NEAR;
        let widest = if is_near { WIDEST } else { WIDEST_IN_VGPRS };
        if straddles || end - start > widest || (gap > 0 && !allows_gaps) {
            break;
        }
        unused += gap;
        let whole = Access { bytes: (end - start) as u8, ..access };
        if widths.first_piece(whole, whole.bytes.into()) == whole.bytes && 4 * unused <= end - start {
            best = Some((index + 1, whole));
        }
    }
    best
}

fn rewrite(b: &mut Builder, block: BlockId, joined: &[Joined], replacement: &mut Vec<(Value, Value)>) {
    #[derive(Clone, Copy)]
    enum Step<'a> {
        Keep(InstId),
        Drop,
        Join(&'a Joined),
    }
    let mut steps: Vec<Step<'_>> = b.function.blocks[block].insts.drain(..).map(Step::Keep).collect();
    for joined in joined {
        let positions = joined.group.parts.iter().map(|part| part.position);
        positions.clone().for_each(|position| steps[position] = Step::Drop);
        let place = if joined.group.is_store { positions.max() } else { positions.min() };
        steps[place.expect("a group has parts")] = Step::Join(joined);
    }
    b.switch_to(block);
    for step in steps {
        match step {
            Step::Keep(id) => b.function.blocks[block].insts.push(id),
            Step::Drop => {}
            Step::Join(joined) if joined.group.is_store => store(b, joined),
            Step::Join(joined) => load(b, joined, replacement),
        }
    }
}

fn load(b: &mut Builder, Joined { group, access }: &Joined, replacement: &mut Vec<(Value, Value)>) {
    let start = group.parts[0].offset;
    let address = b.add_constant(&group.base, start);
    let words = b.append(Op::Load(*access), &address, std::iter::repeat_n(false, access.words()));
    b.assume(words[0], low_bits(8 * u32::from(access.bytes)));
    for part in &group.parts {
        let bits = 8 * u32::from(part.access.bytes);
        let mut field = b.field(&words, 8 * (part.offset - start) as u32, bits);
        field[0] = b.int_const(IntOp::And, field[0], low_bits(bits));
        replacement.extend(b.function.inst(part.inst).results().zip(field));
    }
}

fn store(b: &mut Builder, Joined { group, access }: &Joined) {
    let mut args = b.add_constant(&group.base, group.parts[0].offset);
    let data = |part: &Part| Words::from_slice(&b.function.inst(part.inst).args[args.len()..]);
    let data: Vec<Words> = group.parts.iter().map(data).collect();
    let sizes = group.parts.iter().map(|part| 8 * u32::from(part.access.bytes));
    args.extend(b.concat(data.iter().map(|words| &words[..]).zip(sizes)));
    b.append(Op::Store(*access), &args, []);
}
