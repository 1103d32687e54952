//! The writer, both readers and the tree against each other, on seeded random streams and on edge cases.

use bcforge_bitstream::reference::{Event, events, fast_events};
use bcforge_bitstream::tree::{Node, Stream};
use bcforge_bitstream::{
    Abbrev, AbbrevId, BitWriter, Entry, ErrorKind, Op, Reader, Writer, codes, limits, wrapper,
};

/// SplitMix64.
struct Dice(u64);

impl Dice {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ mixed >> 31
    }

    fn below(&mut self, bound: u64) -> u64 {
        self.next() % bound
    }

    fn number(&mut self) -> u64 {
        self.next() >> self.below(64)
    }

    fn element(&mut self) -> Op {
        match self.below(4) {
            0 => Op::Fixed(1 + self.below(32) as u8),
            1 => Op::Vbr(2 + self.below(31) as u8),
            2 => Op::Vbr(6),
            _ => Op::Char6,
        }
    }

    fn layout(&mut self) -> Vec<Op> {
        let mut ops = vec![Op::Literal(self.below(70))];
        for _ in 0..self.below(5) {
            let rare = [Op::Literal(self.number()), Op::Fixed(0), Op::Vbr(0)];
            ops.push(rare.get(self.below(12) as usize).copied().unwrap_or_else(|| self.element()));
        }
        match self.below(3) {
            0 => ops.extend([Op::Array, self.element()]),
            1 => ops.push(Op::Blob),
            _ => {}
        }
        ops
    }

    fn value(&mut self, op: Op) -> u64 {
        match op {
            Op::Literal(value) => value,
            Op::Fixed(width) => self.below(1 << width),
            Op::Vbr(0) => 0,
            Op::Char6 => b"az_.09AZq"[self.below(9) as usize].into(),
            _ => self.number(),
        }
    }
}

/// Writes a random stream, and lists what a reader should find in it.
struct Generator {
    dice: Dice,
    writer: Writer,
    expected: Vec<Event>,
    shared: Vec<Vec<Op>>,
}

const SHARED_BLOCK: u32 = 9;

impl Generator {
    fn stream(seed: u64) -> (Vec<u8>, Vec<Event>) {
        let mut this =
            Self { dice: Dice(seed), writer: Writer::new(*b"TEST"), expected: vec![], shared: vec![] };
        this.writer.enter_block_info();
        this.writer.select_block(SHARED_BLOCK);
        this.expected.extend([Event::Enter(0), Event::Record(1, vec![SHARED_BLOCK.into()], None)]);
        this.shared = (0..3).map(|_| this.define()).collect();
        this.writer.leave();
        this.expected.push(Event::Leave);
        this.block(0);
        (this.writer.finish(), this.expected)
    }

    fn define(&mut self) -> Vec<Op> {
        let ops = self.dice.layout();
        self.writer.define(&ops);
        self.expected.push(Event::Define(ops.clone()));
        ops
    }

    fn block(&mut self, depth: u32) {
        let id = 8 + self.dice.below(3) as u32;
        self.writer.enter(id, 5 + self.dice.below(28) as u32);
        self.expected.push(Event::Enter(id));
        let mut layouts = if id == SHARED_BLOCK { self.shared.clone() } else { vec![] };
        for _ in 0..self.dice.below(16) {
            match self.dice.below(8) {
                0 if depth < 3 => self.block(depth + 1),
                1 | 2 => layouts.push(self.define()),
                3..7 if !layouts.is_empty() => {
                    let index = self.dice.below(layouts.len() as u64) as usize;
                    self.abbreviated(AbbrevId(4 + index as u32), &layouts[index]);
                }
                _ => {
                    let fields: Vec<_> = (0..self.dice.below(9)).map(|_| self.dice.number()).collect();
                    let code = self.dice.number() as u32;
                    self.writer.record(code, &fields);
                    self.expected.push(Event::Record(code, fields, None));
                }
            }
        }
        self.writer.leave();
        self.expected.push(Event::Leave);
    }

    fn abbreviated(&mut self, id: AbbrevId, ops: &[Op]) {
        let scalars = ops.iter().take_while(|op| !matches!(op, Op::Array | Op::Blob));
        let mut fields: Vec<_> = scalars.map(|&op| self.dice.value(op)).collect();
        let code = fields.remove(0) as u32;
        let length = self.dice.below(40);
        let blob = ops
            .ends_with(&[Op::Blob])
            .then(|| (0..length).map(|_| self.dice.next() as u8).collect::<Vec<_>>());
        if let [.., Op::Array, element] = *ops {
            fields.extend((0..length).map(|_| self.dice.value(element)));
        }
        assert!(Abbrev::new(ops).unwrap().fits(code, &fields, blob.is_some()));
        match &blob {
            Some(blob) => self.writer.blob(id, code, &fields, blob),
            None => self.writer.abbreviated(id, code, &fields),
        }
        self.expected.push(Event::Record(code, fields, blob));
    }
}

#[test]
fn both_readers_find_what_was_written() {
    for seed in 0..200 {
        let (bytes, expected) = Generator::stream(seed);
        assert_eq!(fast_events(&bytes), expected, "seed {seed}");
        assert_eq!(events(&bytes), expected, "seed {seed}");
    }
}

#[test]
fn damaged_streams_read_alike_and_survive_the_tree() {
    let (mut readable, mut refused) = (0, 0);
    for seed in 0..600 {
        let (mut bytes, _) = Generator::stream(seed);
        let mut dice = Dice(!seed);
        for _ in 0..=dice.below(2) {
            let bit = dice.below(bytes.len() as u64 * 8);
            bytes[bit as usize / 8] ^= 1 << (bit % 8);
        }
        let seen = events(&bytes);
        assert_eq!(fast_events(&bytes), seen, "seed {seed}");
        let tree = Stream::read(&bytes);
        assert_eq!(tree.is_err(), seen.last() == Some(&Event::Damage), "seed {seed}");
        match tree {
            Ok(tree) => {
                assert_eq!(tree.write().unwrap(), bytes, "seed {seed}");
                readable += 1;
            }
            Err(_) => refused += 1,
        }
    }
    assert!(readable > 100 && refused > 100, "{readable} readable, {refused} refused");
}

#[test]
fn every_cut_inside_a_block_is_called_a_cut() {
    let (bytes, _) = Generator::stream(5);
    let mut whole = 0;
    for length in 0..bytes.len() {
        assert_eq!(fast_events(&bytes[..length]), events(&bytes[..length]));
        match Stream::read(&bytes[..length]) {
            Ok(_) => whole += 1,
            Err(error) => assert_eq!(error.kind(), ErrorKind::Truncated, "at {length}"),
        }
    }
    assert_eq!(whole, 2, "only after the magic and after BLOCKINFO");
}

/// A block with ID 8 and three-bit abbreviation IDs, whose contents are given field by field.
fn handmade(fields: &[(u64, u32)]) -> Vec<u8> {
    let mut bits = BitWriter::new();
    bits.bytes(b"TEST");
    for &(value, width) in [(1, 2), (8, 8), (3, 4), (0, 18), (7, 32)].iter().chain(fields) {
        bits.fixed(value, width);
    }
    bits.finish()
}

#[test]
fn the_tree_keeps_irregular_spellings_and_edits_override_them() {
    // Record 1 with the field 5 in three chunks, then END_BLOCK with dirty padding; the length is wrong.
    let mut stream = handmade(&[(3, 3), (1, 6), (1, 6), (32 | 5, 6), (32, 6), (0, 6), (0, 3), (0xABC, 28)]);
    stream.extend(b"\0\0tail");
    let mut file = wrapper::wrap(&stream, 7);
    file.extend(b"more");
    let mut tree = Stream::read(&file).unwrap();
    assert_eq!(tree.write().unwrap(), file);

    let Node::Record(record) = &mut tree.blocks[0].nodes[0] else { panic!() };
    assert_eq!(record.fields, [5]);
    record.fields = vec![u64::MAX, 9];
    let edited = tree.write().unwrap();
    let expected = [Event::Enter(8), Event::Record(1, vec![u64::MAX, 9], None), Event::Leave];
    assert_eq!(events(wrapper::unwrap(&edited).unwrap()), expected);

    tree.blocks[0].records_mut().for_each(|record| record.blob = Some(vec![1]));
    assert_eq!(tree.write().unwrap_err().kind(), ErrorKind::BlobNeedsAbbrev);
}

#[test]
fn faults_are_named_and_placed() {
    let huge_count = [(3, 3), (1, 6)].into_iter().chain([(63, 6); 11]).chain([(1, 6)]).collect::<Vec<_>>();
    let endless = [(3, 3)].into_iter().chain([(63, 6); 20]).collect::<Vec<_>>();
    for (fields, kind) in [
        (huge_count, ErrorKind::Truncated),
        (endless, ErrorKind::VbrOverflow),
        (vec![(5, 3)], ErrorKind::UnknownAbbrev(5)),
        (vec![(2, 3), (31, 5), (15, 5)], ErrorKind::AbbrevTooLong(255)),
    ] {
        let error = Stream::read(&handmade(&fields)).unwrap_err();
        assert_eq!((error.kind(), error.bit_offset()), (kind, 96));
    }
}

#[test]
fn a_failed_visit_leaves_the_reader_after_its_record() {
    let mut writer = Writer::new(*b"DEMO");
    writer.enter(8, 3);
    (0..40).for_each(|code| writer.record(code, &[u64::from(code) * 1000]));
    writer.leave();
    let bytes = writer.finish();
    let (mut reader, mut fields) = (Reader::new(&bytes).unwrap(), Vec::new());
    let Entry::Block(block) = reader.next(&mut fields).unwrap() else { panic!() };
    reader.enter(&block).unwrap();
    let mut one_by_one = reader.clone();
    (0..=5).for_each(|_| assert!(one_by_one.next(&mut fields).is_ok()));
    let outcome = reader.visit_records(|record, _, bits| if record.code == 5 { Err(bits) } else { Ok(()) });
    assert_eq!(outcome, Err(one_by_one.item_start()..one_by_one.position()));
    let Entry::Record(record) = reader.next(&mut fields).unwrap() else { panic!() };
    assert_eq!((record.code, fields), (6, vec![6000]));
}

#[test]
fn nesting_is_bounded() {
    let header = [(1, 3), (8, 8), (3, 4), (0, 17), (0, 32)];
    let error = Stream::read(&handmade(&header.repeat(limits::MAX_BLOCK_DEPTH))).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::TooDeep);
}

#[test]
fn blocks_are_written_and_read_apart_from_their_stream() {
    let mut writer = Writer::new(*b"TEST");
    writer.enter(8, 3);
    writer.enter_block_info();
    writer.select_block(12);
    let short = writer.define(&[Op::Literal(1), Op::Fixed(4)]);
    writer.leave();
    let mut direct = writer.clone();
    for value in [3u64, 300] {
        let mut detached = writer.detached(12, 4);
        detached.abbreviated(short, 1, &[value]);
        writer.splice(&detached.finish_block());
        direct.enter(12, 4);
        direct.abbreviated(short, 1, &[value]);
        direct.leave();
    }
    writer.leave();
    direct.leave();
    let bytes = writer.finish();
    assert_eq!(bytes, direct.finish());

    let (mut reader, mut fields) = (Reader::new(&bytes).unwrap(), Vec::new());
    let Entry::Block(outer) = reader.next(&mut fields).unwrap() else { panic!() };
    reader.enter(&outer).unwrap();
    let mut found = Vec::new();
    while let Entry::Block(block) = reader.next(&mut fields).unwrap() {
        reader.skip(&block).unwrap();
        let mut inner = Reader::at(&bytes, &block, reader.block_info()).unwrap();
        let Entry::Record(record) = inner.next(&mut fields).unwrap() else { panic!() };
        found.push((record.abbrev, fields.clone()));
    }
    assert_eq!(found, [(short, vec![3]), (AbbrevId::UNABBREV_RECORD, vec![300])]);
}

#[test]
fn fields_are_patched_at_any_bit() {
    for lead in 1..=32 {
        let mut writer = Writer::new(*b"TEST");
        writer.enter(8, 3);
        let id = writer.define(&[Op::Literal(1), Op::Fixed(lead), Op::Fixed(32), Op::Fixed(32)]);
        writer.abbreviated(id, 1, &[1, u32::MAX, 0]);
        writer.patch64(writer.position() - 64, 0x8765_4321_1234_5678);
        writer.leave();
        assert_eq!(events(&writer.finish())[2], Event::Record(1, vec![1, 0x1234_5678, 0x8765_4321], None));
    }
}

#[test]
fn codes_have_names() {
    assert_eq!(codes::block_name(17), Some("TYPE"));
    assert_eq!(codes::record_name(12, 34), Some("INST_CALL"));
    assert_eq!(codes::record_name(12, 14), None);
    assert_eq!(codes::attribute_kind::name(105), Some("NO_CREATE_UNDEF_OR_POISON"));
}

#[test]
fn a_record_with_its_operands_given_has_the_same_bits() {
    let mut dice = Dice(9);
    for _ in 0..2000 {
        let ops: [Op; 10] = std::array::from_fn(|_| match dice.element() {
            Op::Char6 => [Op::Literal(dice.number()), Op::Fixed(0), Op::Vbr(0)][dice.below(3) as usize],
            op => op,
        });
        let fields = ops.map(|op| if dice.below(20) == 0 { dice.number() } else { dice.value(op) });
        let array = (dice.below(2) == 0).then(|| Vec::from_iter((0..dice.below(9)).map(|_| dice.number())));
        let tail = if array.is_some() { &[Op::Array, Op::Vbr(6)][..] } else { &[] };
        let layout = [&[Op::Literal(5)], &ops[..], tail].concat();
        let all_fields = [&fields[..], array.as_deref().unwrap_or_default()].concat();
        let width = 2 + dice.below(4) as u32;

        let mut expected = Writer::new(*b"TEST");
        expected.enter(8, width);
        let id = expected.define(&layout);
        let mut writer = expected.clone();
        let fits = width > 2 && Abbrev::new(&layout).unwrap().fits(5, &all_fields, false);
        assert_eq!(writer.abbreviated_as(id, ops, fields, array.as_deref()), fits);
        if fits {
            expected.abbreviated(id, 5, &all_fields);
        }
        writer.leave();
        expected.leave();
        assert_eq!(writer.finish(), expected.finish());
    }
}

#[test]
fn bytes_of_any_length_follow_fields() {
    let (mut dice, mut writer, mut expected) = (Dice(10), BitWriter::new(), Vec::new());
    for _ in 0..200 {
        let bytes = Vec::from_iter((0..1 << dice.below(14)).map(|_| dice.next() as u8));
        match dice.below(2) {
            0 => writer.bytes(&bytes),
            _ => bytes.iter().for_each(|&byte| writer.fixed(byte.into(), 8)),
        }
        expected.extend(bytes);
    }
    expected.resize(expected.len().next_multiple_of(4), 0);
    assert!(writer.finish() == expected);
}
