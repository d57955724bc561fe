//! Gates. One passes only on complete input, and only if it would with every lost record counted against it.

use super::statistics::ratio;
use super::words::{counted, hundredths, percent, points};
use super::{Comparison, Gate, GateResult, Report};

const INCOMPLETE: &str = "an input was not read to its end.";

impl Report {
    /// Applies `--min-acceptance`, and keeps the result in the report.
    pub fn gate_acceptance(&mut self, rate: f64) -> Gate {
        let (lost, least) = (self.records.lost(), format!("{}%", threshold(rate)));
        let worst = ratio(self.accepted, self.responses + lost).unwrap_or_default();
        let (outcome, reason) = match ratio(self.accepted, self.responses) {
            None => (Gate::Inconclusive, "there is no response.".into()),
            Some(seen) if seen < rate => (Gate::Failed, format!("{} accepted is under {least}.", apart(seen, rate))),
            Some(_) if !self.complete => (Gate::Inconclusive, INCOMPLETE.into()),
            Some(seen) if worst < rate => {
                let (seen, lost, worst) = (percent(seen), counted(lost, "record"), apart(worst, rate));
                let against = format!("counting {lost} unreadable or with no output as rejected");
                (Gate::Inconclusive, format!("{seen} accepted reaches {least}, but {against} gives {worst}."))
            }
            Some(seen) => (Gate::Passed, format!("{} accepted reaches {least}.", percent(seen))),
        };
        self.gate = Some(GateResult { option: "min-acceptance".into(), threshold: rate, outcome, reason });
        outcome
    }
}

/// Applies `--margin` to each comparison, which comes with the top of its interval at worst. The worst outcome counts.
pub fn margin(
    margin: f64,
    comparisons: &mut [(Comparison, f64)],
    complete: bool,
    all_answered: bool,
) -> Option<GateResult> {
    let results = comparisons.iter_mut().map(|(comparison, worst_high)| {
        let (seen, candidate) = (comparison.deciding(), &comparison.candidate);
        let interval = format!("the interval of {candidate}, {} to {} points,", points(seen.low), points(seen.high));
        let limit = format!("the {}-point margin", threshold(margin));
        let (outcome, reason) = if seen.low > margin {
            (Gate::Failed, format!("{interval} lies above {limit}."))
        } else if seen.high >= margin {
            (Gate::Inconclusive, format!("{interval} includes {limit}."))
        } else if !complete {
            (Gate::Inconclusive, INCOMPLETE.into())
        } else if !all_answered {
            (Gate::Inconclusive, "a version has no response.".into())
        } else if *worst_high >= margin {
            let lost = "records that are unreadable or have no output could take it to";
            (Gate::Inconclusive, format!("{interval} lies below {limit}, but {lost} {}.", points(*worst_high)))
        } else {
            (Gate::Passed, format!("{interval} lies below {limit}."))
        };
        comparison.gate = Some(outcome);
        (seen.high, GateResult { option: "margin".into(), threshold: margin, outcome, reason })
    });
    results.max_by(|a, b| a.1.outcome.cmp(&b.1.outcome).then(a.0.total_cmp(&b.0))).map(|(_, result)| result)
}

/// In hundredths, with the digits that the user typed.
fn threshold(rate: f64) -> String {
    format!("{:.9}", rate * 100.0).trim_end_matches('0').trim_end_matches('.').into()
}

/// `rate` as a percentage, with as many digits as show that it is under `limit`.
fn apart(rate: f64, limit: f64) -> String {
    let shown = (1..10).map(|decimals| format!("{:.decimals$}", rate * 100.0));
    let mut under = shown.filter(|shown| shown.parse().is_ok_and(|shown: f64| shown < limit * 100.0 - 1e-10));
    under.next().unwrap_or_else(|| hundredths(rate)) + "%"
}
