//! Names a place in an answer: exactly, and folded so that like faults are counted together.

use std::fmt::Write;

use bumpalo::collections::{String, Vec};

use crate::check::schema::graph::{Applied, Member, ROOT};
use crate::check::schema::{Leniency, Schema};
use crate::check::{Detail, Finding};
use crate::json::{Arena, Step};
use crate::path::push_key;
use crate::text::head;

/// Keys that the model chose are cut to this many characters.
const MAX_KEY: usize = 100;

#[derive(Clone, Copy)]
pub enum PlaceStep<'k> {
    /// A key that the schema names.
    Named(&'k str),
    /// One of the keys of an open map.
    MapKey(&'k str),
    /// Any other key.
    Invented(&'k str),
    Index(usize),
}

/// A finding that has only its place.
pub fn place<'a>(segments: &[PlaceStep<'_>], detail: Detail, arena: &'a Arena) -> Finding<'a> {
    let spell = |map_keys: bool, invented: bool, indices: bool| {
        let mut text = String::with_capacity_in(48, arena);
        text.push('$');
        for &segment in segments {
            match segment {
                PlaceStep::Named(key) => push_key(&mut text, key),
                PlaceStep::MapKey(key) if map_keys => push_key(&mut text, &head(key, MAX_KEY)),
                PlaceStep::Invented(key) if invented => push_key(&mut text, &head(key, MAX_KEY)),
                PlaceStep::MapKey(_) | PlaceStep::Invented(_) => text.push_str(".*"),
                // Writing to memory cannot fail.
                PlaceStep::Index(index) if indices => drop(write!(text, "[{index}]")),
                PlaceStep::Index(_) => text.push_str("[*]"),
            }
        }
        text.into_bump_str()
    };
    let with_text = detail != Detail::NoText;
    let has_invented = segments.iter().any(|segment| matches!(segment, PlaceStep::Invented(_)));
    Finding {
        field: spell(false, with_text, false),
        anonymous_field: (has_invented && with_text).then(|| spell(false, false, false)),
        path: if detail == Detail::Count { "" } else { spell(with_text, with_text, true) },
        ..Finding::default()
    }
}

/// [`place`] for a path whose values are unknown, as in an answer that could not be parsed.
pub fn locate<'a>(schema: Option<&Schema>, steps: &[Step<'_>], detail: Detail, arena: &'a Arena) -> Finding<'a> {
    let graph = schema.map(|schema| schema.graph(Leniency::STRICT));
    let mut ids = bumpalo::vec![in arena; ROOT];
    let mut segments = Vec::with_capacity_in(steps.len(), arena);
    for &step in steps {
        let applied = graph.map(|graph| Applied::new(graph, &ids, None, arena));
        segments.push(match (step, applied) {
            (Step::Index(index), applied) => {
                applied.inspect(|applied| applied.element(index, &mut ids));
                PlaceStep::Index(index)
            }
            (Step::Key(key), None) => PlaceStep::Invented(key),
            (Step::Key(key), Some(applied)) => {
                let member = applied.member(key);
                let segment = member.segment(key);
                ids = member.ids;
                segment
            }
        });
    }
    place(&segments, detail, arena)
}

impl Member<'_> {
    pub fn segment<'k>(&self, key: &'k str) -> PlaceStep<'k> {
        match (self.is_named, self.is_map_key) {
            (true, _) => PlaceStep::Named(key),
            (_, true) => PlaceStep::MapKey(key),
            _ => PlaceStep::Invented(key),
        }
    }
}
