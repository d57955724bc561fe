//! A contract file, compiled: which route judges a call, and that route's verdict on each answer.

mod checks;
mod file;
mod judge;
mod load;
mod route;
mod routing;
mod source;

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::json;
use twox_hash::XxHash3_64;

pub use judge::Judge;
pub use route::Route;
pub use source::ContractText;

use self::route::one_spelling;
use crate::check::{Kinds, Layer};
use crate::record::Locations;

pub struct Contract {
    /// A contract with no `[[route]]` has one, with no name, that takes every call.
    routes: Vec<Route>,
    locations: Locations,
    files: Vec<PathBuf>,
}

impl Contract {
    pub fn routes(&self) -> &[Route] {
        &self.routes
    }

    /// Whether the file lists `[[route]]`s.
    pub fn is_routed(&self) -> bool {
        self.routes[0].name().is_some()
    }

    /// The layers that run in any route, in order.
    pub fn layers(&self) -> Vec<Layer> {
        BTreeSet::from_iter(self.routes.iter().flat_map(Route::layers)).into_iter().collect()
    }

    /// What any route tolerates.
    pub fn tolerated(&self) -> Kinds {
        self.routes.iter().map(|route| route.tolerated).fold(Kinds::default(), Kinds::union)
    }

    /// The `[log]` table.
    pub fn locations(&self) -> &Locations {
        &self.locations
    }

    /// Whether routing and judging can touch the Parquet column with these names.
    pub fn needs(&self, column: &[&str]) -> bool {
        self.routes.iter().any(|route| route.needs(column))
    }

    pub fn has_validator(&self) -> bool {
        self.routes[0].validator.is_some()
    }

    /// Runs `work`, which judges a few answers: see [`crate::check::validator::Validator::batch`].
    #[inline]
    pub fn batch(&self, mut work: impl FnMut()) {
        match &self.routes[0].validator {
            Some((_, validator)) => validator.batch(&mut work),
            None => work(),
        }
    }

    /// The files that the contract was read from, which no output may overwrite.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// Covers whatever can change a verdict.
    pub fn fingerprint(&self) -> u64 {
        if !self.is_routed() {
            return self.routes[0].fingerprint();
        }
        let parts = |route: &Route| json!([route.name, route.when.as_ref().map(one_spelling), route.fingerprint()]);
        XxHash3_64::oneshot(json!(self.routes.iter().map(parts).collect::<Vec<_>>()).to_string().as_bytes())
    }
}
