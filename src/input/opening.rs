//! Tells when two logs hold the same records: one is a copy of the other, compressed or not, or has grown from it.

use std::fmt::{self, Write};

use memchr::memmem;
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use super::Identity;
use super::decoded::DecodedText;
use super::records::is_gap;
use super::source::partition;

/// How a log begins, in the head of its text. A log whose like could arise by chance has none.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Opening {
    /// Hashes of ever more lines, end to end. Those of a log begin those of the log that it grows into.
    prefixes: String,
    /// The hash of all its lines.
    hash: String,
    /// How many whole lines the log has, if it has no more than these.
    lines: Option<usize>,
    /// The same text can be packed into different bytes.
    packed: bool,
}

impl Opening {
    pub(super) fn of_text(DecodedText { head, header, is_packed: packed, .. }: &DecodedText) -> Option<Self> {
        // Different sheets may share a header.
        let header = header.as_ref().and_then(|header| header.as_ref().ok());
        let (skipped, newline) = header.map_or((0, '\n'), |header| (header.end, header.dialect.newline.into()));
        let (header, text) = head.text.split_at_checked(skipped)?;
        let is_whole = head.is_whole;
        let is_last_whole = text.ends_with(newline) || is_whole && text.trim_end_matches(is_gap).ends_with('}');
        let text = if is_whole { text.trim_end_matches(is_gap) } else { text };
        let (mut hash, mut hashes) = (0, Vec::new());
        let (mut prefixes, mut next) = (String::new(), 1);
        let mut start = 0;
        let ends = memchr::memchr_iter(newline as u8, text.as_bytes()).chain([text.len()]);
        let lines = ends.map(|end| &text[std::mem::replace(&mut start, end + 1)..end]);
        let mut lines = lines.map(|line| line.trim_matches(is_gap)).filter(|line| !line.is_empty()).peekable();
        while let Some(line) = lines.next() {
            hashes.push((XxHash3_64::oneshot(line.as_bytes()), line.len()));
            hash = XxHash3_64::oneshot_with_seed(hash, &hashes[hashes.len() - 1].0.to_le_bytes());
            if hashes.len() == 1 {
                prefixes = format!("{hash:016x}");
            } else if hashes.len() == next && (is_last_whole || lines.peek().is_some()) {
                let _: fmt::Result = write!(prefixes, "{:04x}", hash as u16);
            }
            next += if hashes.len() == next { next.div_ceil(4) } else { 0 };
        }
        let lines = is_whole.then_some(hashes.len().saturating_sub(usize::from(!is_last_whole)));
        let is_stamped =
            header.split(|c: char| c.is_control() || ",;|\"".contains(c)).any(is_stamp) || has_stamps(text);
        (!prefixes.is_empty() && (is_stamped || is_varied(hashes, is_whole))).then(|| Opening {
            prefixes,
            hash: format!("{hash:016x}"),
            lines,
            packed: *packed,
        })
    }

    /// Of a file that is no text, and so can only be known by its stored bytes.
    pub(super) fn of_bytes(identity: &Identity) -> Self {
        Opening { prefixes: identity.hash.clone(), hash: identity.hash.clone(), lines: None, packed: false }
    }

    /// Whether a log that begins as `later` does may be this one, or have grown from it.
    fn begins(&self, later: &Opening) -> bool {
        let is_shorter = self.lines.is_some_and(|lines| later.lines.is_none_or(|later| lines < later));
        self.hash == later.hash || is_shorter && later.prefixes.starts_with(&self.prefixes)
    }
}

/// Whether a field of this name holds an id or a time.
pub(super) fn is_stamp(name: &str) -> bool {
    let last_word = name.rsplit(['_', '.', ' ', '@', '-']).next().unwrap_or_default().to_ascii_lowercase();
    let is_stamp = ["id", "uuid", "time", "timestamp", "datetime", "ts", "created", "at"].contains(&&*last_word)
        || ["Id", "ID", "Time", "At"].iter().any(|ending| name.ends_with(ending));
    is_stamp && !name.to_ascii_lowercase().starts_with("model")
}

/// Whether the first records have ids or times, or their lines begin with a date.
fn has_stamps(text: &str) -> bool {
    let text = &text[..text.floor_char_boundary(16 << 10)];
    let keys =
        memmem::find_iter(text.as_bytes(), "\":").filter(|&end| !text[end + 2..].trim_ascii_start().starts_with('n'));
    let is_dated =
        |line: &str| line.trim_start_matches('[').get(..10).is_some_and(|day| crate::time::parse(day).is_some());
    keys.filter_map(|end| text[..end].rsplit('"').next()).any(is_stamp) || text.lines().take(8).any(is_dated)
}

/// Whether lines with these hashes and lengths are too varied to recur by chance.
fn is_varied(mut lines: Vec<(u64, usize)>, is_whole: bool) -> bool {
    lines.dedup();
    let changes = lines.len();
    lines.sort_unstable();
    lines.dedup();
    lines.len() > 2 && lines.iter().map(|(_, length)| length).sum::<usize>() > 4096 || !is_whole && changes > 100
}

/// The positions of each two inputs that hold the same records, as far as their identities tell.
///
/// Inputs of reports from before openings were kept are matched only by their bytes, and only to a newer one.
pub fn repeats(inputs: &[Identity]) -> Vec<(usize, usize)> {
    let mut pairs = Vec::new();
    let mut openings: Vec<_> =
        inputs.iter().zip(0_usize..).filter_map(|(input, at)| Some((input.opening.as_ref()?, at))).collect();
    openings.sort();
    for (position, &(one, a)) in openings.iter().enumerate() {
        let alike = openings[position + 1..].iter().take_while(|(other, _)| other.prefixes.starts_with(&one.prefixes));
        let is_edited = |other: &Opening, b: &Identity| {
            !one.packed && !other.packed && inputs[a].bytes == b.bytes && inputs[a].hash != b.hash
        };
        let same =
            alike.filter(|&&(other, b)| (one.begins(other) || other.begins(one)) && !is_edited(other, &inputs[b]));
        pairs.extend(same.map(|&(_, b)| (a.min(b), a.max(b))));
    }
    let by_bytes: foldhash::HashMap<_, _> =
        openings.iter().map(|&(_, at)| ((inputs[at].bytes, &inputs[at].hash), at)).collect();
    for (a, input) in inputs.iter().enumerate().filter(|(_, input)| input.opening.is_none()) {
        pairs.extend(by_bytes.get(&(input.bytes, &input.hash)).map(|&b| (a.min(b), a.max(b))));
    }
    pairs.retain(|&(a, b)| !in_different_partitions(&inputs[a].name, &inputs[b].name));
    pairs.sort_unstable();
    pairs
}

/// Hive folders are fields of the records, which then differ.
fn in_different_partitions(a: &str, b: &str) -> bool {
    let (a, b) = (partition(a), partition(b));
    a.iter().any(|(key, value)| b.iter().any(|(other_key, other_value)| key == other_key && value != other_value))
}
