//! How often each design gives a verdict, with no true difference and with one. The draws are seeded.

use super::statistics::{ALPHA, EffectiveShare, PairTable, Z95, acceptance, fisher, newcombe, stratified};
use super::{Difference, Trend};
use crate::tally::{FailedPairs, Share};

const RUNS: u32 = 2000;
/// 5% and three standard errors.
const MOST_FALSE: f64 = 0.065;

struct Dice(u64);

/// The failure rate of a unit, drawn anew for each.
#[derive(Clone, Copy)]
enum UnitRate {
    Even(f64),
    /// This share of the units fails nine times in ten, and the rest once in fifty.
    SomeHard(f64),
    /// This share of the units always fails, and the rest never.
    AllOrNone(f64),
}
use UnitRate::{AllOrNone, Even, SomeHard};

/// How many units, the responses of each in turn, and how they fail.
type Sample = (usize, &'static [u64], UnitRate);

impl Dice {
    fn toss(&mut self, chance: f64) -> bool {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 as f64) < chance * u64::MAX as f64
    }

    fn rate(&mut self, rate: UnitRate) -> f64 {
        match rate {
            Even(rate) => rate,
            SomeHard(hard) => [0.02, 0.9][usize::from(self.toss(hard))],
            AllOrNone(rate) => self.toss(rate).into(),
        }
    }

    fn failures(&mut self, responses: u64, rate: f64) -> u64 {
        (0..responses).filter(|_| self.toss(rate)).count() as u64
    }

    fn side(&mut self, (units, sizes, rate): Sample) -> Share {
        let mut share = Share::default();
        for &total in sizes.iter().cycle().take(units) {
            let rate = self.rate(rate);
            let failed = self.failures(total, rate);
            let failed_pairs = FailedPairs { first: failed * (total - 1), both: failed * failed.saturating_sub(1) };
            share += Share { failed, total, pairs: total * (total - 1), failed_pairs };
        }
        share
    }

    /// Inputs with so many responses on each side. The candidate fails `more` often on each.
    fn paired(&mut self, inputs: usize, runs: [u64; 2], rate: UnitRate, more: f64) -> PairTable {
        let mut table = PairTable::default();
        for _ in 0..inputs {
            let rate = self.rate(rate);
            let mut share = |runs: u64, rate| self.failures(runs, rate) as f64 / runs as f64;
            table.add(1.0, (share(runs[0], rate), share(runs[1], rate + more)), runs[0].min(runs[1]));
        }
        table
    }

    fn strata(&mut self, strata: &[[Sample; 2]]) -> Difference {
        let sample = |sides: &[Sample; 2]| {
            (EffectiveShare::from(self.side(sides[0])), EffectiveShare::from(self.side(sides[1])))
        };
        stratified(&strata.iter().map(sample).collect::<Vec<_>>(), Z95)
    }
}

fn how_often(mut happens: impl FnMut(&mut Dice) -> bool) -> f64 {
    let mut dice = Dice(2027);
    (0..RUNS).filter(|_| happens(&mut dice)).count() as f64 / f64::from(RUNS)
}

fn trend(difference: Difference) -> Trend {
    match difference {
        Difference { low: 0.0.., .. } => Trend::Worse,
        Difference { high: ..0.0, .. } => Trend::Better,
        _ => Trend::Unclear,
    }
}

#[track_caller]
fn assert_rare(shares: &[f64]) {
    assert!(shares.iter().all(|&share| share < MOST_FALSE) && shares.iter().any(|&share| share > 0.02), "{shares:?}");
}

#[track_caller]
fn assert_usual(shares: &[f64]) {
    assert!(shares.iter().all(|&share| share > 0.8), "{shares:?}");
}

/// Sides whose true rates are equal.
const ALIKE: [[Sample; 2]; 7] = [
    [(300, &[1], Even(0.1)), (300, &[1], Even(0.1))],
    [(1500, &[1], Even(0.02)), (100, &[1], Even(0.02))],
    [(150, &[8], SomeHard(0.1)), (150, &[8], SomeHard(0.1))],
    [(300, &[8], SomeHard(0.1)), (20, &[8], SomeHard(0.1))],
    [(200, &[4], AllOrNone(0.02)), (400, &[1], Even(0.02))],
    [(100, &[1, 1, 1, 20], SomeHard(0.2)), (100, &[1, 1, 1, 20], SomeHard(0.2))],
    [(6, &[30], SomeHard(0.3)), (6, &[30], SomeHard(0.3))],
];

/// Sides of which the second is worse, by about the least that so many units can be expected to show.
const APART: [[Sample; 2]; 4] = [
    [(400, &[1], Even(0.1)), (400, &[1], Even(0.175))],
    [(1500, &[1], Even(0.01)), (150, &[1], Even(0.06))],
    [(150, &[8], SomeHard(0.1)), (150, &[8], SomeHard(0.25))],
    [(150, &[8], Even(0.1)), (150, &[8], Even(0.15))],
];

#[test]
fn an_interval_holds_the_true_rate() {
    let misses = |(side, truth): (Sample, f64)| {
        how_often(|dice| {
            acceptance(dice.side(side)).is_none_or(|rate| !(rate.low..=rate.high).contains(&(1.0 - truth)))
        })
    };
    let cases: [(Sample, f64); 5] = [
        ((150, &[8], SomeHard(0.1)), 0.108),
        ((20, &[8], SomeHard(0.1)), 0.108),
        ((200, &[4], AllOrNone(0.01)), 0.01),
        ((100, &[1, 1, 1, 20], SomeHard(0.2)), 0.196),
        ((150, &[8], Even(0.1)), 0.1),
    ];
    assert_rare(&cases.map(misses));
}

#[test]
fn two_rates() {
    let verdict =
        |dice: &mut Dice, [before, after]: [Sample; 2]| trend(newcombe(dice.side(before), dice.side(after), Z95));
    assert_rare(&ALIKE.map(|sides| how_often(|dice| verdict(dice, sides) != Trend::Unclear)));
    assert_usual(&APART.map(|sides| how_often(|dice| verdict(dice, sides) == Trend::Worse)));
}

#[test]
fn stars_on_failure_rows() {
    let starred = |[before, after]: [Sample; 2]| how_often(|dice| fisher(dice.side(before), dice.side(after)) < ALPHA);
    assert_rare(&ALIKE.map(starred));
    assert_usual(&APART.map(starred));
}

#[test]
fn strata() {
    let even = |units: [usize; 2], rates: [f64; 2]| [0, 1].map(|side| (units[side], &[1_u64][..], Even(rates[side])));
    let alike: [&[[Sample; 2]]; 4] = [
        &[even([750, 25], [0.02; 2]); 2],
        &[even([400, 40], [0.02; 2]), even([40, 400], [0.3; 2])],
        &[even([3, 2], [0.2; 2]); 40],
        &[ALIKE[2], ALIKE[0]],
    ];
    assert_rare(&alike.map(|strata| how_often(|dice| trend(dice.strata(strata)) != Trend::Unclear)));
    let apart: [&[[Sample; 2]]; 3] = [
        &[even([750, 75], [0.01, 0.06]); 2],
        &[even([400, 100], [0.02, 0.11]), even([100, 400], [0.3, 0.39])],
        &[APART[2], APART[0]],
    ];
    assert_usual(&apart.map(|strata| how_often(|dice| trend(dice.strata(strata)) == Trend::Worse)));
}

#[test]
fn pairs() {
    let alike = [
        (300, [1, 1], SomeHard(0.2)),
        (300, [4, 1], Even(0.1)),
        (30, [4, 1], Even(0.1)),
        (90, [40, 1], Even(0.03)),
        (80, [12, 12], SomeHard(0.1)),
        (5, [30, 30], Even(0.2)),
    ];
    assert_rare(
        &alike.map(|(inputs, runs, rate)| how_often(|dice| dice.paired(inputs, runs, rate, 0.0).mcnemar() < ALPHA)),
    );

    let apart = [
        (300, [1, 1], SomeHard(0.2), 0.07),
        (300, [4, 1], Even(0.1), 0.08),
        (80, [12, 12], SomeHard(0.1), 0.045),
        (20, [12, 12], Even(0.2), 0.2),
    ];
    assert_usual(
        &apart.map(|(inputs, runs, rate, more)| {
            how_often(|dice| dice.paired(inputs, runs, rate, more).mcnemar() < ALPHA)
        }),
    );
    // A margin that the true difference just reaches is passed no more often than a verdict is false.
    let passes =
        |(inputs, runs, rate, more)| how_often(|dice| dice.paired(inputs, runs, rate, more).newcombe(Z95).high < more);
    let passes = apart.map(passes);
    assert!(passes.iter().all(|&share| share < MOST_FALSE / 1.6), "{passes:?}");
}
