//! What holds for a whole log, and no one record can tell.

use super::names::{self, Claim, Role};
use super::{ResponsePath, layout};
use crate::json::{Node, same_text};

/// The survey's decision about one log. By default, each record is read on its own evidence.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    /// The keys of the log's records, in their usual order, so that each name is weighed once.
    keys: Vec<(Box<str>, Option<Role>)>,
    /// None of `keys` marks a layout, so a record that has no others is a flat one.
    pub(super) is_flat: bool,
    pub form: ResponseForm,
    /// Where a record that has no known response field keeps a provider's body.
    pub body_at: Option<ResponsePath>,
    pub wrapper: Option<Wrapper>,
    pub otel_output: OtelOutput,
    /// The logger cuts texts to this many characters.
    pub cut_at: Option<usize>,
    /// An application's error with no answer is a second record of a call that is logged with it.
    pub app_errors_repeat: bool,
}

/// What the response field of a log's flat records holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ResponseForm {
    #[default]
    Unknown,
    Answers,
    Bodies,
    Both,
}

/// What an application puts around each answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Wrapper {
    /// An object, with the answer under this key.
    Key(String),
    /// A list of samples.
    List,
    /// A list of the pieces of one streamed text.
    Pieces,
}

/// Where an OpenTelemetry log keeps what the model said.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OtelOutput {
    #[default]
    Unknown,
    Spans,
    Events,
}

/// Records whose keys are data would otherwise make the list as long as the log's head.
const MOST_KEYS: usize = 96;

impl Profile {
    /// A profile that knows only the keys of `records`.
    pub(super) fn of_keys<'a>(records: impl Iterator<Item = Node<'a>>) -> Self {
        let mut profile = Profile::default();
        for (position, (key, _)) in records.flat_map(|record| record.members().enumerate()) {
            if profile.keys.len() < MOST_KEYS && profile.known_role(position, key).is_none() {
                profile.keys.push((key.into(), names::role(key)));
            }
        }
        profile.is_flat = !profile.keys.iter().any(|(key, _)| layout::is_mark(key));
        profile
    }

    /// The usual keys whose names claim to be the response.
    pub fn claims(&self) -> impl Iterator<Item = (&str, Claim)> {
        self.keys.iter().filter_map(|(key, role)| match role {
            Some(Role::Response(claim)) => Some((&**key, *claim)),
            _ => None,
        })
    }

    /// Rules out a field as the response, even in a record that has no other.
    pub fn rule_out(&mut self, key: &str) {
        self.keys.iter_mut().filter(|(known, _)| **known == *key).for_each(|(_, role)| *role = None);
    }

    /// The role of a key, if it is one of the log's usual keys.
    #[inline(always)]
    pub(super) fn known_role(&self, position: usize, key: &str) -> Option<Option<Role>> {
        let is_it = |(known, _): &&(Box<str>, _)| same_text(key, known);
        self.keys.get(position).filter(is_it).or_else(|| self.keys.iter().find(is_it)).map(|(_, role)| *role)
    }

    pub fn role(&self, key: &str) -> Option<Role> {
        self.known_role(0, key).unwrap_or_else(|| names::role(key))
    }
}

/// For values inside a record, of whose keys the survey knows nothing.
pub(super) static NO_PROFILE: Profile = Profile {
    keys: Vec::new(),
    is_flat: false,
    form: ResponseForm::Unknown,
    body_at: None,
    wrapper: None,
    otel_output: OtelOutput::Unknown,
    cut_at: None,
    app_errors_repeat: false,
};
