//! The counts of a failure row, in each group.

use std::ops::AddAssign;

use foldhash::HashMap;

use super::{FailedPairs, KeyId};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RowCounts {
    pub responses: u64,
    pub occurrences: u64,
    pub undecided: u64,
    pub sole_cause: u64,
    pub pairs: FailedPairs,
}

/// All rows together may have millions of counts, so each is held in 32 bits, and what overflows is held apart.
#[derive(Clone, Debug, Default)]
pub struct ByGroup {
    low: HashMap<KeyId, [u32; 6]>,
    overflow: HashMap<KeyId, RowCounts>,
}

impl RowCounts {
    fn to_array(self) -> [u64; 6] {
        [self.responses, self.occurrences, self.undecided, self.sole_cause, self.pairs.first, self.pairs.both]
    }

    fn from_array([responses, occurrences, undecided, sole_cause, first, both]: [u64; 6]) -> Self {
        RowCounts { responses, occurrences, undecided, sole_cause, pairs: FailedPairs { first, both } }
    }
}

impl AddAssign for RowCounts {
    fn add_assign(&mut self, other: RowCounts) {
        let (ours, theirs) = (self.to_array(), other.to_array());
        *self = RowCounts::from_array(std::array::from_fn(|index| ours[index] + theirs[index]));
    }
}

impl ByGroup {
    #[inline]
    pub fn add(&mut self, group: KeyId, more: RowCounts) {
        let low = self.low.entry(group).or_default();
        let mut sum = RowCounts::from_array(low.map(u64::from));
        sum += more;
        if sum.to_array().iter().all(|&count| count <= u32::MAX.into()) {
            *low = sum.to_array().map(|count| count as u32);
        } else {
            *low = [0; 6];
            *self.overflow.entry(group).or_default() += sum;
        }
    }

    pub fn get(&self, group: KeyId) -> Option<RowCounts> {
        self.low.get(&group).map(|low| self.whole(group, low))
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (KeyId, RowCounts)> {
        self.low.iter().map(|(&group, low)| (group, self.whole(group, low)))
    }

    fn whole(&self, group: KeyId, low: &[u32; 6]) -> RowCounts {
        let mut counts = self.overflow.get(&group).copied().unwrap_or_default();
        counts += RowCounts::from_array(low.map(u64::from));
        counts
    }

    /// Replaces the pairs of each group, given its responses.
    pub(super) fn set_pairs(&mut self, pairs: impl Fn(KeyId, u64) -> FailedPairs) {
        for (group, counts) in std::mem::take(self).iter() {
            self.add(group, RowCounts { pairs: pairs(group, counts.responses), ..counts });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_pass_32_bits() {
        let mut groups = ByGroup::default();
        for responses in [u32::MAX.into(), 1, 2, 1 << 40, 4] {
            groups.add(7, RowCounts { responses, occurrences: 1, ..RowCounts::default() });
        }
        let want = RowCounts { responses: (1 << 32) + (1 << 40) + 6, occurrences: 5, ..RowCounts::default() };
        assert_eq!(Vec::from_iter(groups.iter()), [(7, want)]);
    }
}
