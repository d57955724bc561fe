//! The ways to parse a text.

use super::parser::{Extent, Parser};
use super::text::MarkedText;
use super::{Arena, Fault, Node};

/// The deepest nesting that an answer may have.
pub const MAX_DEPTH: usize = 128;

/// Parses exactly one RFC 8259 value, with no repeated key and no lone surrogate.
#[inline]
pub fn parse<'a>(text: &'a str, arena: &'a Arena) -> Result<Node<'a>, Fault<'a>> {
    Parser::<true>::new(MarkedText::new::<true>(text, arena), arena).run(0, Extent::Whole).map(|prefix| prefix.value)
}

/// [`parse`] for a text that may go on after its first value. Also gives where that value ends.
/// Takes time in proportion to what it parses, however long the text.
pub fn parse_prefix<'a>(text: &'a str, arena: &'a Arena) -> Result<(Node<'a>, usize), Fault<'a>> {
    let mut length = 1024;
    loop {
        let head = &text[..text.floor_char_boundary(length)];
        let parsed = Parser::<true>::new(MarkedText::new::<true>(head, arena), arena).run(0, Extent::Prefix);
        let reached = parsed.as_ref().map_or_else(|fault| fault.at, |prefix| prefix.end);
        if head.len() == text.len() || reached + "false".len() < head.len() {
            return parsed.map(|prefix| (prefix.value, prefix.end));
        }
        length *= 8;
    }
}

/// Parses one value as loggers write them: `NaN`, `Infinity`, repeated keys, lone surrogates, raw
/// tabs and any nesting pass.
pub fn parse_lenient<'a>(text: &'a str, arena: &'a Arena) -> Result<Node<'a>, Fault<'a>> {
    Parser::<false>::new(MarkedText::new::<false>(text, arena), arena).run(0, Extent::Whole).map(|prefix| prefix.value)
}

/// A text that holds many values, any of which can be parsed as [`parse_lenient`] would.
#[derive(Clone, Copy)]
pub struct Sequence<'a>(MarkedText<'a>);

impl<'a> Sequence<'a> {
    pub fn new(text: &'a str, arena: &'a Arena) -> Self {
        Sequence(MarkedText::new::<false>(text, arena))
    }

    /// The value that begins at `start`. Positions count from the start of the whole text.
    #[inline(always)]
    pub fn value_at(self, start: usize, arena: &'a Arena) -> Result<Prefix<'a>, Fault<'a>> {
        Parser::<false>::new(self.0, arena).run(start, Extent::Prefix)
    }

    /// The keys that a damaged object at `start` shows before its first fault.
    pub fn keys_before_fault(self, start: usize, arena: &'a Arena) -> impl Iterator<Item = &'a str> {
        Parser::<false>::new(self.0, arena).members_before_fault(start).map(|(key, _)| key)
    }
}

/// A value, of a text that may go on.
pub struct Prefix<'a> {
    pub value: Node<'a>,
    pub end: usize,
    /// How many line feeds lie inside it.
    pub newlines: u64,
}

impl<'a> Node<'a> {
    /// The object or array that a string holds as JSON; else the value itself.
    #[inline]
    pub fn decoded(self, arena: &'a Arena) -> Node<'a> {
        if self.is_string() { self.decode(arena).unwrap_or(self) } else { self }
    }

    fn decode(self, arena: &'a Arena) -> Option<Node<'a>> {
        match self.source().trim_ascii_start() {
            "null" => Some(Node::NULL),
            source if source.starts_with(['{', '[', '\\', '\n']) => parse_lenient(self.str_in(arena)?, arena).ok(),
            _ => None,
        }
    }
}
