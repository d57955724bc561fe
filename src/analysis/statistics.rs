//! Intervals and tests for proportions. Each is held to scipy and statsmodels by `tests/data/statistics.json`.

use statrs::distribution::{ContinuousCDF, Normal};

use super::{Difference, Rate};
use crate::tally::Share;

/// The chance of a false alarm that every interval and test allows.
pub const ALPHA: f64 = 0.05;
/// The normal quantile of a two-sided 95% interval.
pub const Z95: f64 = 1.959963984540054;

/// The normal quantile of a two-sided interval that misses with chance `alpha`.
pub fn quantile(alpha: f64) -> f64 {
    if alpha == ALPHA { Z95 } else { -Normal::standard().inverse_cdf(alpha / 2.0) }
}

/// `None` when there is nothing to divide by.
pub fn ratio(count: u64, total: u64) -> Option<f64> {
    (total > 0).then(|| count as f64 / total as f64)
}

/// The share that passed, with its 95% interval.
pub fn acceptance(share: Share) -> Option<Rate> {
    (share.total > 0).then(|| wilson(share.passed(), share.total, Z95))
}

/// Wilson's score interval. `total` is not 0.
pub fn wilson(count: u64, total: u64, z: f64) -> Rate {
    let (n, rate) = (total as f64, count as f64 / total as f64);
    let centre = (count as f64 + z * z / 2.0) / (n + z * z);
    let reach = z * (n * rate * (1.0 - rate) + z * z / 4.0).sqrt() / (n + z * z);
    Rate {
        rate,
        low: if count == 0 { 0.0 } else { centre - reach },
        high: if count == total { 1.0 } else { centre + reach },
    }
}

/// The failure rate of `after` minus that of `before`, with Newcombe's score interval. Neither is empty.
pub fn newcombe(before: Share, after: Share, z: f64) -> Difference {
    square_and_add(before, after, 0.0, z)
}

fn square_and_add(before: Share, after: Share, correlation: f64, z: f64) -> Difference {
    let [before, after] = [before, after].map(|side| wilson(side.failed, side.total, z));
    let reach = |a: f64, b: f64| (a * a - 2.0 * correlation * a * b + b * b).max(0.0).sqrt();
    let difference = after.rate - before.rate;
    Difference {
        difference,
        low: difference - reach(after.rate - after.low, before.high - before.rate),
        high: difference + reach(after.high - after.rate, before.rate - before.low),
    }
}

/// How inputs fared under two versions.
#[derive(Clone, Copy, Debug, Default)]
pub struct PairTable {
    pub both_accepted: u64,
    pub fixed: u64,
    pub broken: u64,
    pub both_rejected: u64,
}

impl PairTable {
    pub fn pairs(self) -> u64 {
        self.both_accepted + self.fixed + self.broken + self.both_rejected
    }

    /// Newcombe's interval for paired data: his method 10, whose corrected correlation keeps it from collapsing.
    pub fn newcombe(self, z: f64) -> Difference {
        let total = self.pairs();
        let [before, after] = [self.fixed, self.broken].map(|only| Share { failed: only + self.both_rejected, total });
        let margins = [before, after].map(|side| side.failed as f64 * side.passed() as f64);
        let cross = self.both_accepted as f64 * self.both_rejected as f64 - self.fixed as f64 * self.broken as f64;
        let cross = if cross > 0.0 { (cross - total as f64 / 2.0).max(0.0) } else { cross };
        let correlation = if cross == 0.0 { 0.0 } else { cross / (margins[0] * margins[1]).sqrt() };
        square_and_add(before, after, correlation, z)
    }

    /// McNemar's exact test, two-sided.
    pub fn mcnemar(self) -> f64 {
        let changed = self.fixed + self.broken;
        exact_p(self.fixed, (0, changed / 2, changed), |k| (changed - k) as f64 / (k + 1) as f64)
    }
}

/// Fisher's exact test, two-sided.
pub fn fisher(a: Share, b: Share) -> f64 {
    let failed = a.failed + b.failed;
    let (least, most) = (failed.saturating_sub(b.total), failed.min(a.total));
    let mode = u128::from(failed + 1) * u128::from(a.total + 1) / u128::from(a.total + b.total + 2);
    exact_p(a.failed, (least, (mode as u64).clamp(least, most), most), |k| {
        (a.total - k) as f64 * (failed - k) as f64 / ((k + 1) as f64 * (b.total + k + 1 - failed) as f64)
    })
}

/// The chance of a count no more likely than `observed`, where `step(k)` is P(k + 1) / P(k).
///
/// Walks out from the mode until the weights vanish, so a billion responses take milliseconds and lose no digits.
fn exact_p(observed: u64, (least, mode, most): (u64, u64, u64), step: impl Fn(u64) -> f64) -> f64 {
    const VANISHED: f64 = 1e-305;
    const TIE: f64 = 1.0 + 1e-9;
    let step = &step;
    let weights = || {
        let up =
            std::iter::successors(Some((mode, 1.0)), move |&(k, weight)| (k < most).then(|| (k + 1, weight * step(k))));
        let down = std::iter::successors(Some((mode, 1.0)), move |&(k, weight)| {
            (k > least).then(|| (k - 1, weight / step(k - 1)))
        });
        let counts = |&(_, weight): &(u64, f64)| weight > VANISHED;
        up.take_while(counts).chain(down.skip(1).take_while(counts))
    };
    let Some((_, limit)) = weights().find(|&(k, _)| k == observed) else { return 0.0 };
    let (tails, all) = weights().fold((0.0, 0.0), |(tails, all), (_, weight)| {
        (tails + if weight <= limit * TIE { weight } else { 0.0 }, all + weight)
    });
    tails / all
}

/// Benjamini and Hochberg's adjusted p-values, in the same order.
pub fn benjamini_hochberg(p: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..p.len()).collect();
    order.sort_by(|&a, &b| p[a].total_cmp(&p[b]));
    let mut adjusted = vec![1.0; p.len()];
    let mut ceiling = 1.0_f64;
    for (rank, &index) in order.iter().enumerate().rev() {
        ceiling = ceiling.min(p[index] * p.len() as f64 / (rank + 1) as f64);
        adjusted[index] = ceiling;
    }
    adjusted
}

/// The Mantel-Haenszel difference over the strata that have both sides; `None` if there is none.
///
/// The interval is Sato's or, where his variance is zero, as wide as Newcombe's on the same strata pooled.
pub fn mantel_haenszel(strata: &[(Share, Share)], z: f64) -> Option<Difference> {
    let (mut weight, mut weighted, mut sato_p, mut sato_q) = (0.0, 0.0, 0.0, 0.0);
    let mut pooled = [Share::default(); 2];
    for &(before, after) in strata.iter().filter(|(before, after)| before.total > 0 && after.total > 0) {
        let [x0, n0, x1, n1] = [before.failed, before.total, after.failed, after.total].map(|count| count as f64);
        let n = n0 + n1;
        weight += n0 * n1 / n;
        weighted += (x1 * n0 - x0 * n1) / n;
        sato_p += (n1 * n1 * x0 - n0 * n0 * x1 + n0 * n1 * (n0 - n1) / 2.0) / (n * n);
        sato_q += (x1 * (n0 - x0) + x0 * (n1 - x1)) / (2.0 * n);
        pooled[0] += before;
        pooled[1] += after;
    }
    if weight == 0.0 {
        return None;
    }
    let difference = weighted / weight;
    let spread = difference * sato_p + sato_q;
    // Rounding can leave a trace where the two terms cancel.
    let (below, above) = if spread > 1e-12 * sato_q {
        (z * spread.sqrt() / weight, z * spread.sqrt() / weight)
    } else {
        let crude = newcombe(pooled[0], pooled[1], z);
        (crude.difference - crude.low, crude.high - crude.difference)
    };
    Some(Difference { difference, low: (difference - below).max(-1.0), high: (difference + above).min(1.0) })
}

/// About how many observations, each with this variance, show `difference` four times in five. Two digits.
pub fn sample_size(variance: f64, difference: f64, z: f64) -> u64 {
    const Z_POWER: f64 = 0.8416212335729143;
    let size = (variance * ((z + Z_POWER) / difference).powi(2)).max(10.0);
    let unit = 10f64.powi(size.log10() as i32 - 1);
    ((size / unit).ceil() * unit) as u64
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    fn cases(kind: &str) -> Vec<Value> {
        let all: Value = serde_json::from_str(include_str!("../../tests/data/statistics.json")).unwrap();
        let cases = all[kind].as_array().unwrap().clone();
        assert!(!cases.is_empty());
        cases
    }

    fn count(value: &Value) -> u64 {
        value.as_u64().unwrap()
    }

    fn share(side: &Value) -> Share {
        Share { failed: count(&side["failures"]), total: count(&side["n"]) }
    }

    #[track_caller]
    fn assert_near(got: &[f64], want: &Value) {
        let want: Vec<f64> = serde_json::from_value(want.clone()).unwrap();
        assert_eq!(got.len(), want.len());
        assert!(got.iter().zip(&want).all(|(got, want)| (got - want).abs() < 1e-12), "{got:?} is not {want:?}");
    }

    #[track_caller]
    fn assert_p(got: f64, want: &Value) {
        let want = want.as_f64().unwrap();
        assert!((got - want).abs() <= 1e-6 * want + 1e-300, "{got} is not {want}");
    }

    #[test]
    fn wilson_intervals() {
        for case in cases("wilson") {
            let rate = wilson(count(&case["count"]), count(&case["n"]), Z95);
            assert_near(&[rate.low, rate.high], &case["wilson95"]);
        }
    }

    #[test]
    fn two_rates() {
        for case in cases("two_rates") {
            let (before, after) = (share(&case["v1"]), share(&case["v2"]));
            let got = newcombe(before, after, Z95);
            assert_near(&[got.low, got.high], &case["newcombe95"]);
            assert_p(fisher(before, after), &case["fisher_p"]);
        }
    }

    #[test]
    fn pairs() {
        for case in cases("paired") {
            let [both_accepted, fixed, broken, both_rejected] =
                ["both_pass", "fixed", "broken", "both_fail"].map(|cell| count(&case[cell]));
            let table = PairTable { both_accepted, fixed, broken, both_rejected };
            assert_p(table.mcnemar(), &case["mcnemar_exact_p"]);
            let got = table.newcombe(Z95);
            assert_near(&[got.difference], &serde_json::json!([case["difference"]]));
            assert!(got.low <= got.difference && got.difference <= got.high && got.low < got.high, "{case}");
        }
    }

    #[test]
    fn pairing_narrows_the_interval_of_correlated_sides() {
        let paired = PairTable { both_accepted: 36, fixed: 2, broken: 12, both_rejected: 0 }.newcombe(Z95);
        assert_eq!([paired.low, paired.high].map(|end| (end * 1e4).round()), [569.0, 3404.0]);
        let paired = PairTable { both_accepted: 500, fixed: 0, broken: 0, both_rejected: 500 }.newcombe(Z95);
        assert!(0.0 < paired.high && paired.high < 0.005, "{paired:?}");
    }

    #[test]
    fn adjusted_p_values() {
        for case in cases("adjustment") {
            let p: Vec<f64> = serde_json::from_value(case["p"].clone()).unwrap();
            assert_near(&benjamini_hochberg(&p), &case["benjamini_hochberg"]);
        }
    }

    #[test]
    fn strata() {
        for case in cases("stratified") {
            let strata = case["strata"].as_array().unwrap().iter();
            let strata: Vec<_> = strata.map(|stratum| (share(&stratum["v1"]), share(&stratum["v2"]))).collect();
            let got = mantel_haenszel(&strata, Z95).unwrap();
            assert_near(&[got.difference], &serde_json::json!([case["mh_risk_difference"]]));
            assert_near(&[got.low, got.high], &case["sato95"]);
        }
    }

    #[test]
    fn newcombe_stands_in_for_a_variance_of_zero() {
        for (before, after) in [(0, 0), (0, 3), (3, 0), (3, 3)] {
            let (before, after) = (Share { failed: before, total: 3 }, Share { failed: after, total: 3 });
            let (got, crude) = (mantel_haenszel(&[(before, after)], Z95).unwrap(), newcombe(before, after, Z95));
            assert_near(&[got.low, got.high], &serde_json::json!([crude.low, crude.high]));
        }
    }

    #[test]
    fn levels_and_sample_sizes() {
        assert!((quantile(0.01) - 2.5758293035489).abs() < 1e-9);
        // 10% against 8% takes 3,211 a side.
        assert_eq!(sample_size(0.1 * 0.9 + 0.08 * 0.92, 0.02, Z95), 3300);
    }
}
