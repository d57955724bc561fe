//! What holds for a whole log, and no one record can tell.

use std::sync::LazyLock;

use super::names::{self, Claim, Role};
use super::{Habits, ResponsePath, layout};
use crate::json::{Node, same_text};

/// The survey's decision about one log. By default, each record is read on its own evidence.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    /// The keys of the log's first record, so that the names in records like it need not be weighed again.
    keys: Vec<(Box<str>, Option<Role>)>,
    /// Fields that are never the response, whatever their names claim.
    ruled_out: Vec<Box<str>>,
    /// None of `keys` marks a layout, so most records are flat ones.
    pub(super) is_flat: bool,
    pub form: ResponseForm,
    /// Where a record that has no known response field keeps a provider's body.
    pub body_at: Option<ResponsePath>,
    pub habits: Habits,
    /// What tells whether another log holds the same calls.
    pub first_calls: String,
    /// The head has too few answers to show how they are logged, as when a log begins with an outage.
    pub saw_few_answers: bool,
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

/// A profile is kept for each of perhaps many thousands of logs.
const MOST_KEYS: usize = 512;

impl Profile {
    /// A profile that knows only the keys of `first`.
    pub fn of_keys(first: Node<'_>) -> Self {
        let mut profile = Profile::default();
        profile.expect(first.members().map(|(key, _)| key));
        profile
    }

    /// Says which keys most records have, in order. That changes no reading, only its speed.
    pub fn expect<'k>(&mut self, keys: impl Iterator<Item = &'k str> + Clone) {
        self.is_flat = !keys.clone().any(layout::is_mark);
        self.keys = keys.take(MOST_KEYS).map(|key| (key.into(), self.role(key))).collect();
    }

    /// Rules out a field as the response, even in a record that has no other.
    pub fn rule_out(&mut self, key: &str) {
        self.keys.iter_mut().filter(|(known, _)| **known == *key).for_each(|(_, role)| *role = None);
        self.ruled_out.push(key.into());
    }

    /// The role of a key, if the first record has it at this position too.
    #[inline(always)]
    pub(super) fn usual_role(&self, position: usize, key: &str) -> Option<Option<Role>> {
        self.keys.get(position).filter(|(known, _)| same_text(key, known)).map(|(_, role)| *role)
    }

    pub fn role(&self, key: &str) -> Option<Role> {
        names::role(key).filter(|_| !self.ruled_out.iter().any(|out| **out == *key))
    }

    /// The keys of `records` whose names claim to be the response.
    pub fn claims<'a>(&self, records: &[Node<'a>]) -> Vec<(&'a str, Claim)> {
        let mut claims = Vec::new();
        for (position, (key, _)) in records.iter().flat_map(|record| record.members().enumerate()) {
            if let Some(Role::Response(claim)) = self.usual_role(position, key).unwrap_or_else(|| self.role(key))
                && !claims.contains(&(key, claim))
                && claims.len() < MOST_CLAIMS
            {
                claims.push((key, claim));
            }
        }
        claims
    }
}

/// Claims are weighed in pairs.
const MOST_CLAIMS: usize = 32;

/// For values inside a record, of whose keys the survey knows nothing.
pub(super) static NO_PROFILE: LazyLock<Profile> = LazyLock::new(Profile::default);
