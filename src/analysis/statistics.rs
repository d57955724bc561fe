//! Intervals and tests for proportions. `tests/data/statistics.json` holds them to scipy and statsmodels where
//! responses are independent, and simulations hold their error rates where they are not.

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

/// Failures among responses that need not be independent.
#[derive(Clone, Copy, Debug)]
pub struct EffectiveShare {
    pub failed: f64,
    pub total: f64,
    /// The design effect: how many of the responses say as much as one independent response. At least 1.
    pub effect: f64,
}

impl From<Share> for EffectiveShare {
    fn from(share: Share) -> Self {
        EffectiveShare { failed: share.failed as f64, total: share.total as f64, effect: design_effect(share) }
    }
}

impl EffectiveShare {
    pub fn rate(self) -> f64 {
        self.failed / self.total
    }

    /// The effective sample size.
    pub fn size(self) -> f64 {
        self.total / self.effect
    }

    /// The nearest counts of independent responses.
    fn rounded(self) -> Share {
        Share::new((self.failed / self.effect).round() as u64, self.size().round() as u64)
    }
}

/// The variance of the rate between units, over what it would be if their responses were independent.
///
/// A few failures cannot show whether failures come together. So two imaginary units are added, one that wholly
/// fails and one that wholly passes. With no failure seen, each unit then counts as one response.
fn design_effect(share: Share) -> f64 {
    if share.pairs == 0 || share.total == 0 {
        return 1.0;
    }
    let (failed, total) = (share.failed as f64, share.total as f64);
    let rate = failed / total;
    let sizes_squared = total + share.pairs as f64;
    let between = (failed + share.failed_pairs.both as f64) - 2.0 * rate * (failed + share.failed_pairs.first as f64)
        + rate * rate * sizes_squared;
    let size = sizes_squared / total;
    let imaginary = size * (rate * rate + (1.0 - rate) * (1.0 - rate));
    ((between + size * imaginary) / (total * rate * (1.0 - rate) + imaginary)).clamp(1.0, total)
}

/// The share that passed, with its 95% interval.
pub fn acceptance(share: Share) -> Option<Rate> {
    (share.total > 0).then(|| wilson(EffectiveShare { failed: share.passed() as f64, ..share.into() }, Z95))
}

/// Wilson's score interval of the failure rate. The sample is not empty.
fn wilson(sample: EffectiveShare, z: f64) -> Rate {
    let (n, rate) = (sample.size(), sample.rate());
    let centre = (sample.failed / sample.effect + z * z / 2.0) / (n + z * z);
    let reach = z * (n * rate * (1.0 - rate) + z * z / 4.0).sqrt() / (n + z * z);
    Rate {
        rate,
        low: if rate == 0.0 { 0.0 } else { centre - reach },
        high: if rate >= 1.0 { 1.0 } else { centre + reach },
    }
}

/// The failure rate of `after` minus that of `before`, with Newcombe's score interval. Neither is empty.
pub fn newcombe(before: impl Into<EffectiveShare>, after: impl Into<EffectiveShare>, z: f64) -> Difference {
    square_and_add(before.into(), after.into(), 0.0, z)
}

fn square_and_add(before: EffectiveShare, after: EffectiveShare, correlation: f64, z: f64) -> Difference {
    let [before, after] = [before, after].map(|side| wilson(side, z));
    let reach = |a: f64, b: f64| (a * a - 2.0 * correlation * a * b + b * b).max(0.0).sqrt();
    let difference = after.rate - before.rate;
    Difference {
        difference,
        low: difference - reach(after.rate - after.low, before.high - before.rate),
        high: difference + reach(after.high - after.rate, before.rate - before.low),
    }
}

/// How inputs fared under two versions. An input whose responses differ is spread over the cells: failing a half
/// of them before and a fifth after makes 0.2 rejected on both sides, 0.3 fixed and 0.5 accepted on both.
#[derive(Clone, Copy, Debug, Default)]
pub struct PairTable {
    both_accepted: f64,
    fixed: f64,
    broken: f64,
    both_rejected: f64,
    /// The sum of the squared differences.
    squares: f64,
    /// The sum of one over the responses of each input's smaller side.
    inverse_runs: f64,
}

impl PairTable {
    /// Adds `inputs` that each failed these shares of their responses, of which the smaller side had `runs`.
    pub fn add(&mut self, inputs: f64, (before, after): (f64, f64), runs: u64) {
        self.both_accepted += inputs * (1.0 - before.max(after));
        self.fixed += inputs * (before - after).max(0.0);
        self.broken += inputs * (after - before).max(0.0);
        self.both_rejected += inputs * before.min(after);
        self.squares += inputs * (after - before).powi(2);
        self.inverse_runs += inputs / runs as f64;
    }

    fn inputs(self) -> f64 {
        self.both_accepted + self.fixed + self.broken + self.both_rejected
    }

    /// How many pairs of single responses an input is worth: the variance that the cells imply, over that of the
    /// differences. It is 1 if each input wholly fails or passes.
    ///
    /// One imaginary input that changes wholly, and a limit set by the runs, keep a few small differences from
    /// passing for certainty.
    fn worth(self) -> f64 {
        let mean_part = (self.broken - self.fixed).powi(2) / self.inputs();
        let ratio = (self.fixed + self.broken - mean_part + 1.0) / (self.squares - mean_part + 1.0);
        ratio.min(2.0 * self.inputs() / self.inverse_runs)
    }

    /// The mean difference, with Newcombe's interval for paired data: his method 10, whose corrected correlation
    /// keeps it from collapsing.
    pub fn newcombe(self, z: f64) -> Difference {
        let (total, effect) = (self.inputs(), 1.0 / self.worth());
        let [before, after] =
            [self.fixed, self.broken].map(|only| EffectiveShare { failed: only + self.both_rejected, total, effect });
        let margins = [before, after].map(|side| side.failed * (total - side.failed));
        let cross = self.both_accepted * self.both_rejected - self.fixed * self.broken;
        let cross = if cross > 0.0 { (cross - total * effect / 2.0).max(0.0) } else { cross };
        let correlation = if cross == 0.0 { 0.0 } else { cross / (margins[0] * margins[1]).sqrt() };
        square_and_add(before, after, correlation, z)
    }

    /// McNemar's exact test, two-sided.
    pub fn mcnemar(self) -> f64 {
        let [fixed, broken] = [self.fixed, self.broken].map(|cell| (cell * self.worth()).round() as u64);
        let changed = fixed + broken;
        exact_p(fixed, (0, changed / 2, changed), |k| (changed - k) as f64 / (k + 1) as f64)
    }

    /// About the variance of one input's difference. Two more of each outcome keep it above zero.
    pub fn variance(self) -> f64 {
        (self.squares + 2.0) / (self.inputs() + 4.0)
    }
}

/// Fisher's exact test, two-sided.
pub fn fisher(a: impl Into<EffectiveShare>, b: impl Into<EffectiveShare>) -> f64 {
    let (a, b) = (a.into().rounded(), b.into().rounded());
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

/// The Mantel-Haenszel weight of a stratum.
pub fn stratum_weight((before, after): (EffectiveShare, EffectiveShare)) -> f64 {
    before.total * after.total / (before.total + after.total)
}

/// The Mantel-Haenszel difference, with Miettinen and Nurminen's score interval. No side of a stratum is empty.
pub fn stratified(strata: &[(EffectiveShare, EffectiveShare)], z: f64) -> Difference {
    let weights: f64 = strata.iter().copied().map(stratum_weight).sum();
    let weighted =
        strata.iter().map(|&(before, after)| stratum_weight((before, after)) * (after.rate() - before.rate()));
    let difference = weighted.sum::<f64>() / weights;
    let is_plausible = |truth: f64| {
        let variances = strata.iter().map(|&sides| stratum_weight(sides).powi(2) * variance_given(sides, truth));
        ((difference - truth) * weights).powi(2) <= z * z * variances.sum::<f64>()
    };
    let end = |limit: f64| {
        let (mut inside, mut outside) = (difference, limit);
        for _ in 0..50 {
            let middle = inside.midpoint(outside);
            *if is_plausible(middle) { &mut inside } else { &mut outside } = middle;
        }
        outside
    };
    Difference { difference, low: end(-1.0), high: end(1.0) }
}

/// The variance of a stratum's difference if the true one is `truth`, from the likeliest rates that differ by it.
/// Those are a root of a cubic, solved as by Farrington and Manning (1990).
fn variance_given((before, after): (EffectiveShare, EffectiveShare), truth: f64) -> f64 {
    let (n0, n1, seen0, seen1) = (before.size(), after.size(), before.rate(), after.rate());
    let ratio = n0 / n1;
    let a = 1.0 + ratio;
    let b = -(a + seen1 + ratio * seen0 + truth * (ratio + 2.0)) / (3.0 * a);
    let c = (truth * truth + truth * (2.0 * seen1 + a) + seen1 + ratio * seen0) / a;
    let d = -seen1 * truth * (1.0 + truth) / a;
    let v = b.powi(3) - b * c / 2.0 + d / 2.0;
    let u = (b * b - c / 3.0).max(0.0).sqrt().copysign(v);
    let cosine = if u == 0.0 { 0.0 } else { (v / u.powi(3)).clamp(-1.0, 1.0) };
    let root = 2.0 * u * ((std::f64::consts::PI + cosine.acos()) / 3.0).cos() - b;
    let rate1 = root.clamp(truth.max(0.0), 1.0 + truth.min(0.0));
    let rate0 = rate1 - truth;
    (rate0 * (1.0 - rate0) / n0 + rate1 * (1.0 - rate1) / n1) * (n0 + n1) / (n0 + n1 - 1.0)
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
    use crate::tally::FailedPairs;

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
        Share::new(count(&side["failures"]), count(&side["n"]))
    }

    /// From the inputs accepted on both sides, fixed, broken, and rejected on both.
    fn table(cells: [u64; 4]) -> PairTable {
        let mut table = PairTable::default();
        for (inputs, shares) in cells.into_iter().zip([(0.0, 0.0), (1.0, 0.0), (0.0, 1.0), (1.0, 1.0)]) {
            table.add(inputs as f64, shares, 1);
        }
        table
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
            let rate = wilson(Share::new(count(&case["count"]), count(&case["n"])).into(), Z95);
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
            let table = table(["both_pass", "fixed", "broken", "both_fail"].map(|cell| count(&case[cell])));
            assert_p(table.mcnemar(), &case["mcnemar_exact_p"]);
            let got = table.newcombe(Z95);
            assert_near(&[got.difference], &serde_json::json!([case["difference"]]));
            assert!(got.low <= got.difference && got.difference <= got.high && got.low < got.high, "{case}");
        }
    }

    #[test]
    fn pairing_narrows_the_interval_of_correlated_sides() {
        let paired = table([36, 2, 12, 0]).newcombe(Z95);
        assert_eq!([paired.low, paired.high].map(|end| (end * 1e4).round()), [569.0, 3404.0]);
        let paired = table([500, 0, 0, 500]).newcombe(Z95);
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
            let strata = strata.map(|stratum| (share(&stratum["v1"]), share(&stratum["v2"])));
            let strata = strata.filter(|(before, after)| before.total > 0 && after.total > 0);
            let got = stratified(&strata.map(|(before, after)| (before.into(), after.into())).collect::<Vec<_>>(), Z95);
            assert_near(&[got.difference], &serde_json::json!([case["mh_risk_difference"]]));
            assert!(got.low < got.difference && got.difference < got.high, "{case}");
        }
    }

    /// The values are from a numerical search for the likeliest rates, in place of the cubic.
    #[test]
    fn one_stratum_gives_the_interval_of_miettinen_and_nurminen() {
        for (before, after, want) in [
            ((48, 80), (56, 70), [528.0, 3382.0]),
            ((0, 20), (0, 10), [-1658.0, 2844.0]),
            ((100, 5000), (0, 4), [-243.0, 4700.0]),
            ((0, 29), (5, 56), [-326.0, 1933.0]),
        ] {
            let [before, after] = [before, after].map(|(failed, total)| Share::new(failed, total).into());
            let got = stratified(&[(before, after)], Z95);
            assert_eq!([got.low, got.high].map(|end| (end * 1e4).round()), want);
        }
    }

    #[test]
    fn responses_that_fare_alike_count_as_one() {
        let thrice = |failed: u64, calls: u64| {
            let failed_pairs = FailedPairs { first: 6 * failed, both: 6 * failed };
            EffectiveShare::from(Share { failed: 3 * failed, total: 3 * calls, pairs: 6 * calls, failed_pairs }).size()
        };
        assert_near(&[thrice(0, 40), thrice(9, 40), thrice(40, 40)], &serde_json::json!([40, 40, 40]));
    }

    #[test]
    fn levels_and_sample_sizes() {
        assert!((quantile(0.01) - 2.5758293035489).abs() < 1e-9);
        // 10% against 8% takes 3,211 a side.
        assert_eq!(sample_size(0.1 * 0.9 + 0.08 * 0.92, 0.02, Z95), 3300);
    }
}
