//! Lines, columns and quotations of places in text.

use crate::escape::safe;

/// How many bytes of a long line are shown on each side of the place.
const CONTEXT_BYTES: usize = 100;

/// Finds and quotes places in a text file.
pub struct Excerpts<'a> {
    text: &'a [u8],
    line_starts: Vec<usize>,
}

impl<'a> Excerpts<'a> {
    /// Indexes the lines of `text`. A UTF-8 byte-order mark is no part of the first.
    pub fn new(text: &'a [u8]) -> Self {
        let first = text.len() - text.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(text).len();
        let others = memchr::memchr_iter(b'\n', text).map(|newline| newline + 1);
        Self { text, line_starts: [first].into_iter().chain(others).collect() }
    }

    /// The line and the column in bytes of an offset, both counted from 1.
    pub fn line_and_column(&self, offset: usize) -> (usize, usize) {
        let line = self.line_starts.partition_point(|&start| start <= offset).max(1);
        (line, offset.saturating_sub(self.line_starts[line - 1]) + 1)
    }

    /// Two lines: the line at `offset` with its number, and a caret under the place.
    pub fn quote(&self, offset: usize) -> String {
        let (number, column) = self.line_and_column(offset);
        let end = self.line_starts.get(number).map_or(self.text.len(), |next| next - 1);
        let line = &self.text[self.line_starts[number - 1]..end];
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        let (before, after) = line.split_at((column - 1).min(line.len()));

        let ellipsis = |part: &[u8]| if part.len() > CONTEXT_BYTES { "..." } else { "" };
        let lead = ellipsis(before).to_owned() + &safe(&before[before.len().saturating_sub(CONTEXT_BYTES)..]);
        let rest = safe(&after[..after.len().min(CONTEXT_BYTES)]) + ellipsis(after);
        let indent: String =
            lead.chars().map(|character| if character == '\t' { '\t' } else { ' ' }).collect();
        format!("{number:>5} | {lead}{rest}\n{:>1$} | {indent}^", "", number.to_string().len().max(5))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn places_ignore_the_mark_and_carriage_returns() {
        let excerpts = Excerpts::new(b"\xEF\xBB\xBFone\r\n\ttwo three\r\nend");
        assert_eq!(excerpts.line_and_column(4), (1, 2));
        assert_eq!(excerpts.quote(13), "    2 | \ttwo three\n      | \t    ^");
        assert_eq!(excerpts.quote(23), "    3 | end\n      |    ^");
    }

    #[test]
    fn long_lines_are_cut_around_the_place() {
        let text = "x".repeat(5000);
        let shown = "x".repeat(2 * CONTEXT_BYTES);
        assert!(Excerpts::new(text.as_bytes()).quote(2500).starts_with(&format!("    1 | ...{shown}...\n")));
    }
}
