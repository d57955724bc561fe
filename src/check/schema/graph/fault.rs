//! What is wrong with a value itself, apart from its members and elements.

use super::applied::Applied;
use super::types::JsonTypes;
use super::{Graph, Id, Literal, Subschema};
use crate::check::Kind;
use crate::check::decimal::Decimal;
use crate::check::schema::validate::{Leniency, digest};
use crate::check::schema::words::alternatives;
use crate::json::{self, Arena, Node, Type};

pub struct Violation<'g> {
    pub kind: Kind,
    pub expected: Expected<'g>,
}

pub enum Expected<'g> {
    Types(JsonTypes),
    Among(&'g [Literal]),
    Words(&'g str),
    AtMostItems(usize),
}

impl Expected<'_> {
    pub fn describe(&self) -> String {
        match self {
            Expected::Types(types) => types.describe(),
            Expected::Among(literals) => alternatives(literals.iter().map(|literal| &literal.text)),
            Expected::Words(words) => (*words).to_owned(),
            Expected::AtMostItems(most) => format!("at most {most} item{}", if *most == 1 { "" } else { "s" }),
        }
    }
}

impl Violation<'_> {
    /// Whether the value is so unlike what was asked for that its content is beside the point.
    pub fn hides_content(&self) -> bool {
        self.kind <= Kind::NotInEnum
    }
}

impl Graph {
    /// The first kind that applies to `node`, which the subschemas `ids` refuse.
    pub fn fault<'g>(
        &'g self,
        ids: &[Id],
        applied: &Applied<'g>,
        node: Node<'_>,
        arena: &Arena,
    ) -> Option<Violation<'g>> {
        let types = applied.parts().fold(JsonTypes::default(), |types, part| types.and(part.types));
        let declared = ids.iter().fold(JsonTypes::default(), |types, &id| types.and(self[id].types));
        let unlisted = || {
            let mut lists = applied.parts().filter_map(|part| part.literals.as_deref()).peekable();
            let digest = lists.peek().map(|_| digest(node))?;
            lists.find(|list| list.iter().all(|literal| literal.digest != digest))
        };
        let of_type = |kind| {
            let wanted = if declared.admits(node.kind()) && kind == Kind::WrongType { types } else { declared };
            Some(Violation { kind, expected: unlisted().map_or(Expected::Types(wanted), Expected::Among) })
        };

        if let Some(kind) = self.quoting(ids, types, node, arena) {
            return of_type(kind);
        }
        if node.is_null() {
            return of_type(Kind::NullNotAllowed);
        }
        if !types.admits(node.kind()) {
            return of_type(Kind::WrongType);
        }
        if types.refuses_spelling(node) {
            if !Decimal::of(node.source()).is_whole() {
                return of_type(Kind::WrongType);
            }
            if !self.leniency.includes(Leniency::FLOATS) {
                let expected = Expected::Words("an integer written without a point or an exponent");
                return Some(Violation { kind: Kind::FloatForInteger, expected });
            }
        }
        if let Some(literals) = unlisted() {
            let lowercase = node.as_str().map(|text| text.to_lowercase());
            let same = literals.iter().find(|literal| lowercase.is_some() && literal.lowercase == lowercase);
            return Some(match same {
                Some(literal) => Violation { kind: Kind::EnumCase, expected: Expected::Words(&literal.text) },
                None => Violation { kind: Kind::NotInEnum, expected: Expected::Among(literals) },
            });
        }
        let closed_tuples = applied.parts().filter(|part| part.items.is_some_and(|rest| self[rest].forbids));
        let too_long = closed_tuples
            .map(|part| part.prefix_items.len())
            .filter(|&most| node.is_array() && node.len() > most)
            .map(|most| Violation { kind: Kind::WrongLength, expected: Expected::AtMostItems(most) });
        let failed = applied.parts().flat_map(|part| &part.constraints).filter_map(|constraint| {
            Some(Violation { kind: constraint.fault(node)?, expected: Expected::Words(&constraint.expected) })
        });
        let other = applied.parts().filter_map(|part| self.unmet(part, node));
        let other = other.map(|words| Violation { kind: Kind::OtherConstraint, expected: Expected::Words(words) });
        failed.chain(too_long).chain(other).min_by_key(|fault| fault.kind)
    }

    /// What `not` or `contains` expects, if `node` fails it.
    fn unmet(&self, part: &Subschema, node: Node<'_>) -> Option<&'static str> {
        if part.excluded.is_some_and(|excluded| self[excluded].accepts(node)) {
            return Some("a value other than those that `not` excludes");
        }
        let sought = &self[part.contains.filter(|_| node.is_array())?];
        let count = node.elements().filter(|&element| sought.accepts(element)).count() as f64;
        let is_off = count < part.min_contains.unwrap_or(1.0) || part.max_contains.is_some_and(|most| count > most);
        is_off.then_some("a list with as many items of one sort as `contains` asks for")
    }

    /// Whether `node` is a string that holds the JSON of what was asked for, even if that JSON is broken.
    fn quoting(&self, ids: &[Id], types: JsonTypes, node: Node<'_>, arena: &Arena) -> Option<Kind> {
        let Some(inner) = unquote(node, arena) else {
            let is_broken = !types.admits(Type::String) && types.admits(opened_container(node.str_in(arena)?)?);
            return is_broken.then_some(Kind::DoubleEncoded);
        };
        let is_asked = if types.admits(node.kind()) {
            // A schema that says nothing of types accepts the content without having asked for it.
            let is_specific = |&id: &Id| self[id].types != JsonTypes::default() || self[id].literals.is_some();
            ids.iter().any(is_specific) && self.accepts(ids, inner)
        } else {
            ids.iter().all(|&id| self[id].types.admits(inner.kind()))
        };
        is_asked.then_some(if inner.is_object() || inner.is_array() { Kind::DoubleEncoded } else { Kind::QuotedScalar })
    }
}

/// The list or object that a text begins as. A bracket before a word, as in `[see above]`, begins none.
fn opened_container(text: &str) -> Option<Type> {
    let mut marks = text.bytes().filter(|byte| !byte.is_ascii_whitespace());
    match (marks.next()?, marks.next()?) {
        (b'{', b'"' | b'\'') => Some(Type::Object),
        (b'[', b'"' | b'\'' | b'{' | b'[' | b'0'..=b'9') => Some(Type::Array),
        _ => None,
    }
}

/// The value, other than a string, whose JSON a string holds, however many times it was encoded.
pub fn unquote<'a>(node: Node<'a>, arena: &'a Arena) -> Option<Node<'a>> {
    let text = node.str_in(arena)?.trim();
    let inner = match ["true", "false", "null"].into_iter().find(|word| word.eq_ignore_ascii_case(text)) {
        Some(word) => json::parse(word, arena).ok()?,
        None if text.starts_with(|c| matches!(c, '{' | '[' | '"' | '-' | '0'..='9')) => {
            json::parse(text, arena).ok()?
        }
        None => return None,
    };
    if inner.is_string() { unquote(inner, arena) } else { Some(inner) }
}
