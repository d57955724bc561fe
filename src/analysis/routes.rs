//! The figures of each route, and the sums, which are kept by group and route.

use std::collections::BTreeMap;

use super::statistics::acceptance;
use super::summary::funnel;
use super::{Audit, Route, Sum};
use crate::check::Layer;
use crate::tally::{Counts, KeyId, RouteId, add_each};

/// What a report keeps of a route of the contract.
#[derive(Clone, Debug, PartialEq)]
pub struct RouteSettings {
    pub name: String,
    pub min_acceptance: Option<f64>,
    pub layers: Vec<Layer>,
}

impl Audit {
    pub(super) fn route_name(&self, id: Option<RouteId>) -> Option<String> {
        Some(self.routes[id? as usize].name.clone())
    }

    /// Every route, in the contract's order.
    pub(super) fn whole_routes(&self) -> Vec<Route> {
        let sums = |route| self.sums(self.groups().map(move |group| (group, Some(route))));
        (0..).zip(&self.routes).map(|(id, route)| route.counted(self.tally.route(id), sums(id))).collect()
    }

    /// The routes that have a record of this group.
    pub(super) fn routes_of(&self, group: KeyId) -> Vec<Route> {
        let counted = |(id, route): (RouteId, &RouteSettings)| {
            Some(route.counted(*self.tally.routed.get(&(group, id))?, self.sums([(group, Some(id))])))
        };
        (0..).zip(&self.routes).filter_map(counted).collect()
    }

    pub(super) fn whole_sums(&self) -> BTreeMap<String, Sum> {
        self.sums(self.tally.sums.keys().copied())
    }

    pub(super) fn sums_of(&self, group: KeyId) -> BTreeMap<String, Sum> {
        self.sums((0..).take(self.routes.len()).map(Some).chain([None]).map(|route| (group, route)))
    }

    fn groups(&self) -> impl Iterator<Item = KeyId> {
        (0..).take(self.tally.groups.len())
    }

    fn sums(&self, parts: impl IntoIterator<Item = (KeyId, Option<RouteId>)>) -> BTreeMap<String, Sum> {
        let mut total = vec![Sum::default(); self.tracking.sums.len()];
        for sums in parts.into_iter().filter_map(|part| self.tally.sums.get(&part)) {
            add_each(&mut total, sums.iter().copied());
        }
        self.tracking.sums.iter().cloned().zip(total).collect()
    }
}

impl RouteSettings {
    fn counted(&self, counts: Counts, sums: BTreeMap<String, Sum>) -> Route {
        Route {
            name: self.name.clone(),
            min_acceptance: self.min_acceptance,
            records: counts.records,
            responses: counts.responses,
            accepted: counts.share().passed(),
            acceptance: acceptance(counts.share()),
            layers: funnel(&self.layers, &counts),
            sums,
            counts,
        }
    }
}
