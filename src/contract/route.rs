//! One route: the calls that it takes, and all that their answers are held to.

use std::sync::Arc;

use serde_json::json;
use twox_hash::XxHash3_64;

use crate::check::rules::{Condition, Revisions};
use crate::check::schema::{CallSchemas, LoggedSchemas, Schemas};
use crate::check::validator::Validator;
use crate::check::{Kind, Kinds, Layer};
use crate::path::FieldPath;

const DEFAULT_MAX_RESPONSE_BYTES: usize = 16 << 20;

#[derive(Default)]
pub struct Route {
    pub(super) index: usize,
    pub(super) name: Option<String>,
    pub(super) when: Option<Condition>,
    pub(super) min_acceptance: Option<f64>,
    /// A longer answer is `too_large`.
    pub max_response_bytes: usize,
    pub(super) tolerated: Kinds,
    pub expected: CallSchemas,
    /// `schema_at`, which takes the place of `expected`.
    pub(super) logged: Option<LoggedSchemas>,
    /// With its name.
    pub(super) validator: Option<(String, Arc<dyn Validator>)>,
    /// The rules, then the facts.
    pub(super) checks: Vec<CompiledCheck>,
    /// The name and fingerprint of each table.
    pub(super) tables: Vec<(String, u64)>,
}

/// A rule or a fact.
pub(super) struct CompiledCheck {
    pub layer: Layer,
    pub name: String,
    pub condition: Condition,
    /// Where a failure is reported, as reports write it: `$.lines[*].item`.
    pub field: String,
    /// The value to mark: the field, or the container in which its `*` ranges.
    pub marked: FieldPath,
    pub message: Option<String>,
    /// The only tool whose calls it applies to.
    pub tool: Option<String>,
}

impl Route {
    /// A route that takes every call, and checks syntax alone.
    pub(super) fn new(tolerated: Kinds) -> Self {
        Route { max_response_bytes: DEFAULT_MAX_RESPONSE_BYTES, tolerated, ..Route::default() }
    }

    /// Its position among the contract's routes.
    pub fn index(&self) -> usize {
        self.index
    }

    /// `None` in a contract with no `[[route]]`.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    pub fn min_acceptance(&self) -> Option<f64> {
        self.min_acceptance
    }

    /// The layers that run, in order.
    pub fn layers(&self) -> Vec<Layer> {
        let mut layers = vec![Layer::Syntax];
        let has_schema = self.expected.schema.is_some() || self.expected.tools.is_some() || self.logged.is_some();
        layers.extend(has_schema.then_some(Layer::Schema));
        layers.extend(self.validator.as_ref().map(|_| Layer::Rules));
        layers.extend(self.checks.iter().map(|check| check.layer));
        layers.dedup();
        layers
    }

    /// The layer, name and `message` of every rule and fact.
    pub fn checks(&self) -> impl Iterator<Item = (Layer, &str, Option<&str>)> {
        self.checks.iter().map(|check| (check.layer, check.name.as_str(), check.message.as_deref()))
    }

    /// Whether a rule or a fact reads `record`.
    pub fn reads_record(&self) -> bool {
        self.checks.iter().any(|check| check.condition.reads_record())
    }

    pub(super) fn needs(&self, column: &[&str]) -> bool {
        let mut conditions = self.when.iter().chain(self.checks.iter().map(|check| &check.condition));
        conditions.any(|condition| condition.needs(column))
            || self.logged.as_ref().is_some_and(|logged| logged.needs(column))
    }

    /// Covers what can change the verdict on an answer, and not where the files are or how they are worded.
    ///
    /// Saved reports hold it, so a new feature adds to it only in the contracts that use that feature.
    pub(super) fn fingerprint(&self) -> u64 {
        let mut checks: Vec<_> = (self.checks.iter())
            .map(|check| (check.layer, &check.name, one_spelling(&check.condition), &check.field, &check.tool))
            .collect();
        checks.sort();
        let tolerated: Vec<_> = self.tolerated.iter().map(Kind::name).collect();
        let schema = self.expected.schema.as_ref().map(Schemas::fingerprint);
        let mut parts =
            vec![json!(self.max_response_bytes), json!(tolerated), json!(schema), json!(checks), json!(self.tables)];
        parts.extend(self.expected.tools.as_ref().map(|tools| json!({"tools": tools.fingerprint()})));
        parts
            .extend(self.logged.as_ref().map(|logged| json!({"schema_at": logged.path().names().collect::<Vec<_>>()})));
        parts.extend(self.validator.as_ref().map(|(name, _)| json!({"validator": name})));
        let revisions: Vec<_> = self.checks.iter().map(|check| check.condition.revisions()).collect();
        parts.extend(Revisions::notes(&revisions).into_iter().map(Into::into));
        XxHash3_64::oneshot(json!(parts).to_string().as_bytes())
    }
}

/// An expression's text with Unix line ends, so that saving the file on Windows changes no fingerprint.
pub(super) fn one_spelling(condition: &Condition) -> String {
    condition.source().trim().replace("\r\n", "\n")
}
