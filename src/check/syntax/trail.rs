//! Retraces the sound JSON before a fault, to learn what the parser had last read.

use std::ops::Range;

use super::token;
use crate::json::{self, Arena, Step};

pub struct Trail {
    /// The open containers, outermost first.
    frames: Vec<Frame>,
    /// The last key or scalar, quotes included; `None` if a bracket or a colon came after it.
    pub last: Option<Range<usize>>,
}

enum Frame {
    Object { key: Range<usize>, wants_key: bool },
    Array { index: usize },
}

impl Trail {
    /// `text[span]` is JSON that is sound as far as it goes, and does not end inside a string.
    pub fn retrace(text: &str, span: Range<usize>) -> Self {
        let bytes = &text.as_bytes()[..span.end];
        let mut trail = Trail { frames: Vec::new(), last: None };
        let mut at = span.start;
        while let Some(&byte) = bytes.get(at) {
            let start = at;
            at += 1;
            match (byte, trail.frames.last_mut()) {
                (b'{', _) => trail.frames.push(Frame::Object { key: 0..0, wants_key: true }),
                (b'[', _) => trail.frames.push(Frame::Array { index: 0 }),
                (b'}' | b']', _) => drop(trail.frames.pop()),
                (b',', Some(Frame::Array { index })) => *index += 1,
                (b',' | b':', Some(Frame::Object { wants_key, .. })) => *wants_key = byte == b',',
                (b' ' | b'\t' | b'\r' | b'\n', _) => {}
                (b'"', frame) => {
                    at = token::end_of_string(&text[..span.end], start).unwrap_or(span.end);
                    if let Some(Frame::Object { key, wants_key: true }) = frame {
                        *key = start + 1..at - 1;
                    }
                    trail.last = Some(start..at);
                }
                _ => {
                    at += bytes[at..].iter().take_while(|byte| !b",]} \t\r\n".contains(byte)).count();
                    trail.last = Some(start..at);
                }
            }
            if matches!(byte, b'{' | b'[' | b'}' | b']' | b':') {
                trail.last = None;
            }
        }
        trail
    }

    pub fn in_array(&self) -> bool {
        matches!(self.frames.last(), Some(Frame::Array { .. }))
    }

    /// Whether a key is due, or has been read and lacks its colon.
    pub fn at_key(&self) -> bool {
        matches!(self.frames.last(), Some(Frame::Object { wants_key: true, .. }))
    }

    /// The step from the innermost container to its latest value.
    pub fn step<'a>(&self, text: &'a str, arena: &'a Arena) -> Option<Step<'a>> {
        match self.frames.last()? {
            Frame::Array { index } => Some(Step::Index(*index)),
            Frame::Object { key, .. } => {
                let quoted = text.get(key.start.checked_sub(1)?..key.end + 1)?;
                json::parse(quoted, arena).ok()?.str_in(arena).map(Step::Key)
            }
        }
    }
}
