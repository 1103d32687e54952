//! Shows bytes of the input to people, so that they cannot steer a terminal.

use std::fmt::Write;

/// Turns bytes into text, with `\XX` for each byte of what is not UTF-8 or would steer a terminal.
pub fn safe(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            if steers_a_terminal(character) {
                escape(&mut text, character.encode_utf8(&mut [0; 4]).as_bytes());
            } else {
                text.push(character);
            }
        }
        escape(&mut text, chunk.invalid());
    }
    text
}

/// Control characters other than the tab, and the marks that reorder text.
fn steers_a_terminal(character: char) -> bool {
    (character.is_control() && character != '\t')
        || matches!(character, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

fn escape(text: &mut String, bytes: &[u8]) {
    for byte in bytes {
        let _ = write!(text, "\\{byte:02X}");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_cannot_steer_a_terminal() {
        assert_eq!(safe(b"a\x1b[2J\xFF\n\xC3\xA9\xE2\x80\xAE"), "a\\1B[2J\\FF\\0A\u{e9}\\E2\\80\\AE");
    }
}
