//! Text that people read, type and save.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::Context;

/// `text` with its control and direction characters spelt out, so that it cannot steer a terminal.
pub fn visible(text: &str) -> Cow<'_, str> {
    let steers = |c: char| {
        c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    if !text.contains(steers) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if steers(c) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    Cow::Owned(shown)
}

/// The first `characters` of `text`, and `…` if there are more.
pub fn head(text: &str, characters: usize) -> Cow<'_, str> {
    text.char_indices().nth(characters).map_or(text.into(), |(end, _)| format!("{}…", &text[..end]).into())
}

/// The last `characters` of `text`, after `…` if there are more.
pub fn tail(text: &str, characters: usize) -> Cow<'_, str> {
    let dropped = text.char_indices().nth_back(characters);
    dropped.map_or(text.into(), |(at, last)| format!("…{}", &text[at + last.len_utf8()..]).into())
}

/// `text` in lines of at most `width` columns. A longer word, such as a path, stays whole.
pub fn wrap(text: &str, width: usize) -> Vec<Cow<'_, str>> {
    let whole_words = textwrap::WordSplitter::NoHyphenation;
    textwrap::wrap(text, textwrap::Options::new(width).break_words(false).word_splitter(whole_words))
}

/// The candidate that `name` is most likely a slip for.
pub fn closest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    candidates
        .into_iter()
        .map(|candidate| (strsim::damerau_levenshtein(&name, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= name.chars().count().div_ceil(3))
        .min()
        .map(|(_, candidate)| candidate)
}

/// A question that names the [`closest`] candidate, if there is one.
pub fn did_you_mean<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<String> {
    closest(name, candidates).map(|candidate| format!("did you mean `{candidate}`?"))
}

/// The line and the column, both from 1, of the character at byte `offset`.
pub fn position(text: &str, offset: usize) -> (usize, usize) {
    let before = &text[..text.floor_char_boundary(offset)];
    (before.matches('\n').count() + 1, before.chars().rev().take_while(|&c| c != '\n').count() + 1)
}

/// Reads a small file that a person saved: UTF-8, or UTF-16 with its byte order mark.
pub fn read_file(path: &Path) -> anyhow::Result<String> {
    let text = File::open(path).and_then(|file| io::read_to_string(decoded(file)));
    text.with_context(|| format!("cannot read {}", path.display()))
}

/// Reads text as [`read_file`] does, but stops just past `limit` bytes, which is enough to tell that it is too long.
pub fn read_past(source: impl Read, limit: usize) -> io::Result<String> {
    let mut bytes = Vec::new();
    decoded(source).take((limit as u64).saturating_add(1)).read_to_end(&mut bytes)?;
    // The cut may fall inside a character.
    if bytes.len() > limit { Ok(String::from_utf8_lossy(&bytes).into()) } else { io::read_to_string(&bytes[..]) }
}

/// The bytes of `source` as UTF-8.
pub fn decoded(source: impl Read) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source)
}
