//! The figures of each route.

use super::statistics::acceptance;
use super::summary::funnel;
use super::{Audit, Route};
use crate::check::Layer;
use crate::tally::{Counts, KeyId, RouteId};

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
        (0..).zip(&self.routes).map(|(id, route)| route.counted(self.tally.route(id))).collect()
    }

    /// The routes that have a record of this group.
    pub(super) fn routes_of(&self, group: KeyId) -> Vec<Route> {
        let routes = (0..).zip(&self.routes);
        routes.filter_map(|(id, route)| Some(route.counted(*self.tally.routed.get(&(group, id))?))).collect()
    }
}

impl RouteSettings {
    fn counted(&self, counts: Counts) -> Route {
        Route {
            name: self.name.clone(),
            min_acceptance: self.min_acceptance,
            records: counts.records,
            responses: counts.responses,
            accepted: counts.share().passed(),
            acceptance: acceptance(counts.share()),
            layers: funnel(&self.layers, &counts),
            counts,
        }
    }
}
