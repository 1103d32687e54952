//! Damage that leaves a file well formed on the surface, so that it gets past the first checks of a reader.
//! Flipping bits rarely does: it shifts everything after it, or makes a word that is no keyword.

use bcforge_bitstream::tree::{Block, Node, Record, Stream};

use crate::dice::Dice;

/// Bitcode with one record changed, doubled or removed. `choices` says which and how.
pub fn record(bitcode: &[u8], choices: &[u8]) -> Option<Vec<u8>> {
    let (mut stream, mut dice) = (Stream::read(bitcode).ok()?, Dice::new(choices));
    let mut skipped = dice.below(stream.blocks.iter().map(record_count).sum());
    let (block, index) = stream.blocks.iter_mut().find_map(|block| nth_record(block, &mut skipped))?;
    match (dice.below(12), &mut block.nodes[index]) {
        (2.., Node::Record(record)) => edit(record, &mut dice),
        (1, _) => block.nodes.insert(index, block.nodes[index].clone()),
        _ => drop(block.nodes.remove(index)),
    }
    stream.write().ok()
}

fn record_count(block: &Block) -> usize {
    block.records().count() + block.blocks().map(record_count).sum::<usize>()
}

/// The block and place of the record that comes after `skipped` others.
fn nth_record<'a>(block: &'a mut Block, skipped: &mut usize) -> Option<(&'a mut Block, usize)> {
    let mut places = (0..block.nodes.len()).filter(|&index| matches!(block.nodes[index], Node::Record(_)));
    if let Some(index) = places.nth(*skipped) {
        return Some((block, index));
    }
    *skipped -= block.records().count();
    block.blocks_mut().find_map(|inner| nth_record(inner, skipped))
}

fn edit(record: &mut Record, dice: &mut Dice<'_>) {
    let index = dice.below(record.fields.len());
    match (dice.below(10), record.fields.get_mut(index)) {
        (0..3, Some(field)) => *field = field.wrapping_add_signed(dice.pick(&[1, -1, 2, -2])),
        (3 | 4, Some(field)) => *field = dice.below(24) as u64,
        (5, Some(field)) => *field ^= 1 << dice.below(20),
        (6, Some(field)) => *field = dice.number(),
        (7, _) => record.fields.truncate(index),
        (8, _) => record.code = dice.below(70) as u32,
        _ => record.fields.insert(index, dice.below(8) as u64),
    }
}

/// Text with one word removed, or with another of its words put before it or in its place.
pub fn word(text: &[u8], choices: &[u8]) -> Option<Vec<u8>> {
    let is_separator = |byte: &u8| b" \n,()[]{}<>".contains(byte);
    let mut words = text.split_inclusive(is_separator).map(<[u8]>::to_vec).collect::<Vec<Vec<u8>>>();
    let places: Vec<usize> = (0..words.len()).filter(|&index| words[index].len() > 1).collect();
    let mut dice = Dice::new(choices);
    let place = *places.get(dice.below(places.len()))?;
    // A word with the same first letter or sigil is most likely to fit.
    let alike: Vec<usize> =
        places.iter().copied().filter(|&index| words[index][0] == words[place][0]).collect();
    let pool = if dice.one_in(3) { &places } else { &alike };
    let mut other = words[dice.pick(pool)].clone();
    other.pop();
    let end = words[place].len() - 1;
    match dice.below(6) {
        0 => words[place].splice(..end, []).for_each(drop),
        1 => words[place].splice(..0, other.into_iter().chain([b' '])).for_each(drop),
        _ => words[place].splice(..end, other).for_each(drop),
    }
    Some(words.concat())
}
