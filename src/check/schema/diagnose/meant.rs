//! Undoes tolerated faults in a copy of the value, for the schema and the rules to read.
//! The answer's text is never changed.

use foldhash::HashMap;

use crate::check::decimal::Decimal;
use crate::check::schema::graph::{JsonTypes, Literal};
use crate::check::{Kind, Kinds};
use crate::json::{self, Arena, Builder, Node, Type};

/// What to change in a value, by the address of each part.
#[derive(Default)]
pub struct Edits<'a> {
    list: Vec<(usize, Edit<'a>)>,
    /// The faults that they undo.
    pub kinds: Kinds,
}

#[derive(Clone, Copy)]
pub enum Edit<'a> {
    Replace(Node<'a>),
    /// Of a member's value: the whole member goes.
    Remove,
    /// There is an edit further in.
    Inside,
}

impl<'a> Edits<'a> {
    pub fn len(&self) -> usize {
        self.list.len()
    }

    pub fn add(&mut self, kind: Kind, node: Node<'a>, edit: Edit<'a>) {
        self.kinds.insert(kind);
        self.list.push((node.address(), edit));
    }

    /// Notes that `node` holds the edits that were added since there were `before`.
    pub fn enclose(&mut self, node: Node<'a>, before: usize) {
        if self.list.len() > before {
            self.list.push((node.address(), Edit::Inside));
        }
    }

    /// A copy of `root` with the edits made. What they leave alone keeps its place in the text.
    pub fn apply(&self, root: Node<'a>, arena: &'a Arena) -> Node<'a> {
        let mut builder = Builder::new(arena);
        copy(root, &self.list.iter().copied().collect(), &mut builder);
        builder.finish()
    }
}

fn copy<'a>(node: Node<'a>, edits: &HashMap<usize, Edit<'a>>, builder: &mut Builder<'a>) {
    match edits.get(&node.address()) {
        Some(&Edit::Replace(meant)) => builder.copy(meant),
        Some(Edit::Inside) if node.is_array() => {
            let open = builder.begin();
            node.elements().for_each(|element| copy(element, edits, builder));
            builder.end_array(open, node.len());
        }
        Some(Edit::Inside) => {
            let open = builder.begin();
            for (key, value) in
                node.members().filter(|(_, value)| !matches!(edits.get(&value.address()), Some(Edit::Remove)))
            {
                builder.string(key);
                copy(value, edits, builder);
            }
            builder.end_object(open);
        }
        Some(Edit::Remove) | None => builder.copy(node),
    }
}

/// The one of `literals` that a string is, but for its letter case.
pub fn recased<'a>(node: Node<'a>, literals: &[Literal], arena: &'a Arena) -> Option<Node<'a>> {
    let lowercase = node.as_str()?.to_lowercase();
    let literal = literals.iter().find(|literal| literal.lowercase.as_ref() == Some(&lowercase))?;
    json::parse(arena.alloc_str(&literal.text), arena).ok()
}

/// The number or boolean among `types` that a lax parser reads in a string. No such parser reads `"null"` as null.
pub fn unquoted<'a>(node: Node<'a>, types: JsonTypes, arena: &'a Arena) -> Option<Node<'a>> {
    let text = node.str_in(arena)?;
    let json = match ["true", "false"].into_iter().find(|word| word.eq_ignore_ascii_case(text)) {
        Some(word) if types.admits(Type::Boolean) => word,
        None if types.admits(Type::Number) => number(text.trim(), types.admits_fractions(), arena)?,
        _ => return None,
    };
    json::parse(json, arena).ok()
}

/// `text` in JSON's spelling, from one that may have a `+`, leading zeros, a bare point or `_` between digits.
fn number<'a>(text: &'a str, may_have_fraction: bool, arena: &'a Arena) -> Option<&'a str> {
    let is_between_digits = |mark| {
        let is_digit = |c: char| c.is_ascii_digit();
        text.match_indices(mark).all(|(at, _)| text[..at].ends_with(is_digit) && text[at + 1..].starts_with(is_digit))
    };
    let plain = text.replace('_', "");
    let value = Decimal::parse(&plain).filter(|_| is_between_digits('_'))?;
    if !may_have_fraction && (text.contains(['e', 'E']) || !is_between_digits('.')) {
        return None;
    }
    Some(match plain.trim_start_matches(['+', '-', '0']) {
        _ if json::parse(text, arena).is_ok() => text,
        _ if plain.contains(['.', 'e', 'E']) => arena.alloc_str(&value.to_string()),
        "" => "0",
        digits => arena.alloc_str(&format!("{}{digits}", if value.negative { "-" } else { "" })),
    })
}
