//! The counts of a set of records, such as a group or a stratum.

use std::ops::AddAssign;

use super::{Breakdown, FailedPairs, Gap, Records, Siblings};
use crate::check::Layer;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub records: Records,
    pub breakdown: Breakdown,
    pub responses: u64,
    /// By layer.
    pub failed: [u64; 4],
    /// Accepted responses that no check could have failed.
    pub unchecked: u64,
    pub siblings: Siblings,
}

/// How many of some responses failed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Share {
    pub failed: u64,
    pub total: u64,
    /// As in [`Siblings`].
    pub pairs: u64,
    pub failed_pairs: FailedPairs,
}

impl Counts {
    pub fn share(&self) -> Share {
        Share {
            pairs: self.siblings.pairs[0],
            failed_pairs: self.siblings.failed,
            ..Share::new(self.failed.iter().sum(), self.responses)
        }
    }

    /// The responses that passed every layer before this one.
    pub fn reached(&self, layer: Layer) -> u64 {
        self.responses - self.failed[..layer as usize].iter().sum::<u64>()
    }

    /// The records that have no verdict for this reason.
    pub fn gap(&self, gap: Gap) -> u64 {
        let Breakdown { throttling, server, request, unjudged, prose } = self.breakdown;
        match gap {
            Gap::Unreadable => self.records.unreadable,
            Gap::NoOutput => self.records.no_output,
            Gap::Unjudged => unjudged,
            Gap::Throttling => throttling,
            Gap::Server => server,
            Gap::Request => request,
            Gap::OtherError => self.records.provider_error - throttling - server - request,
            Gap::Prose => prose,
        }
    }

    /// The records that may hide a rejected response.
    pub fn lost(&self) -> u64 {
        self.records.unreadable + self.records.no_output + self.breakdown.unjudged
    }

    /// The mean number of responses in an answered call, which is what a lost call is taken to have held.
    pub fn responses_per_call(&self) -> f64 {
        (self.responses as f64 / self.records.answered.max(1) as f64).max(1.0)
    }

    /// Whether the accepted responses were all accepted unchecked.
    pub fn nothing_checked(&self) -> bool {
        self.unchecked > 0 && self.unchecked == self.share().passed()
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Counts) {
        self.records += other.records;
        self.breakdown += other.breakdown;
        self.responses += other.responses;
        self.failed = std::array::from_fn(|layer| self.failed[layer] + other.failed[layer]);
        self.unchecked += other.unchecked;
        self.siblings += other.siblings;
    }
}

impl Share {
    /// Of independent responses.
    pub fn new(failed: u64, total: u64) -> Self {
        Share { failed, total, ..Share::default() }
    }

    pub fn passed(self) -> u64 {
        self.total - self.failed
    }
}

impl AddAssign for Share {
    fn add_assign(&mut self, other: Share) {
        self.failed += other.failed;
        self.total += other.total;
        self.pairs += other.pairs;
        self.failed_pairs += other.failed_pairs;
    }
}
