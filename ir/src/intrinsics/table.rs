//! The table of intrinsics: sorted text that is searched where it lies, so it costs nothing at start-up.
//!
//! A line has up to four columns between tabs: the name, the operands, the function's attributes and the history.
//! Operands stand between spaces, the result first. Each is a [pattern](super::pattern), and then its
//! attributes after commas. A result of several fields has `+` between their patterns, and a last
//! operand `...` allows more arguments. An attribute is `keyword` or `keyword=payload`, where a number
//! is encoded as in bitcode; `default` stands for those that most intrinsics have.
//!
//! The history is the version of LLVM since which the intrinsic has had today's operands. Before that
//! stands `VERSION=OPERANDS;` for each earlier form, with no operands where it was absent. In a form for
//! typed pointers, `to=PATTERN` gives a pointee other than `i8`. Without a history, nothing has changed since 14.

const TEXT: &str = include_str!("table.txt");
static TABLE: &str = TEXT;

/// How many lines [`SIGNPOSTS`] has, and how many bytes of each.
const SIGNPOST_COUNT: usize = 256;
const SIGNPOST_BYTES: usize = 28;

/// The first bytes of evenly spaced lines, and where they start. With these a search touches few pages of the table.
static SIGNPOSTS: [([u8; SIGNPOST_BYTES], u32); SIGNPOST_COUNT] = {
    let (mut signposts, mut index) = ([([0; SIGNPOST_BYTES], 0); SIGNPOST_COUNT], 0);
    while index < SIGNPOST_COUNT {
        let mut start = TEXT.len() / SIGNPOST_COUNT * index;
        while start > 0 && TEXT.as_bytes()[start - 1] != b'\n' {
            start -= 1;
        }
        signposts[index] = (*TEXT.as_bytes().split_at(start).1.first_chunk().unwrap(), start as u32);
        index += 1;
    }
    signposts
};

/// The starts of two lines. The first that does not sort before `prefix` is one of them or between them.
fn bounds(prefix: &[u8]) -> (usize, usize) {
    let prefix = &prefix[..prefix.len().min(SIGNPOST_BYTES)];
    let low = SIGNPOSTS.partition_point(|(text, _)| &text[..prefix.len()] < prefix);
    let is_undecided = |(text, _): &&([u8; SIGNPOST_BYTES], u32)| text == prefix;
    let high = low + SIGNPOSTS[low..].iter().take_while(is_undecided).count();
    let start = |index: usize| SIGNPOSTS.get(index).map_or(TABLE.len(), |&(_, start)| start as usize);
    (start(low.saturating_sub(1)), start(high))
}

/// The whole line that starts at byte `start`.
fn line_at(start: usize) -> &'static str {
    let rest = &TABLE[start..];
    &rest[..memchr::memchr(b'\n', rest.as_bytes()).unwrap_or(rest.len())]
}

/// The first line that does not sort before `prefix`, if it starts with it.
pub(super) fn first_with_prefix(prefix: &[u8]) -> Option<&'static str> {
    // Both bounds are always the starts of lines. The comments at the top sort before every name.
    let (mut low, mut high) = bounds(prefix);
    while low < high {
        let middle = low.midpoint(high);
        let start = memchr::memrchr(b'\n', &TABLE.as_bytes()[..middle]).map_or(0, |newline| newline + 1);
        let line = line_at(start);
        if line.as_bytes() < prefix {
            low = start + line.len() + 1;
        } else {
            high = start;
        }
    }
    Some(line_at(low)).filter(|line| line.as_bytes().starts_with(prefix))
}

pub(super) fn lines() -> impl Iterator<Item = &'static str> {
    TABLE.lines().filter(|line| !line.starts_with('#'))
}

/// The columns of a line.
pub(super) fn columns(line: &'static str) -> [&'static str; 4] {
    let mut columns = line.split('\t');
    std::array::from_fn(|_| columns.next().unwrap_or_default())
}

/// The result or one parameter.
#[derive(Clone, Copy, Debug)]
pub(super) struct Operand {
    pub pattern: &'static str,
    pub attributes: &'static str,
}

impl Operand {
    /// The payload of the attribute `keyword`, which is empty if it has none.
    pub fn attribute(self, keyword: &str) -> Option<&'static str> {
        attributes(self.attributes).find(|&(found, _)| found == keyword).map(|(_, payload)| payload)
    }
}

/// The result and the fixed parameters in a column of operands.
pub(super) fn operands(column: &'static str) -> impl Iterator<Item = Operand> {
    let operands = column.split(' ').map(|word| word.split_once(',').unwrap_or((word, "")));
    operands
        .map(|(pattern, attributes)| Operand { pattern, attributes })
        .filter(|operand| operand.pattern != "...")
}

/// The keywords and payloads in a list of attributes.
pub(super) fn attributes(list: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    list.split_terminator(',').map(|word| word.split_once('=').unwrap_or((word, "")))
}

/// A number in the table. A test reads every line, so a bad one cannot ship.
pub(super) fn number<T: std::str::FromStr>(text: &str) -> T {
    text.parse().unwrap_or_else(|_| panic!("the intrinsic table has `{text}` for a number"))
}
