//! Gates. A gate passes only if every input was read, and it would still pass if all the records that the rate leaves
//! out had failed.

use super::sides::Sides;
use super::statistics::{EffectiveShare, fisher, newcombe, quantile, ratio};
use super::version::Version;
use super::words::{counted_each, hundredths, list, percent, points};
use super::worst_case::WorstCase;
use super::{CompareSettings, Comparison, FailureName, Gate, GateResult, Report, Trend};
use crate::input::Shards;
use crate::tally::{Counts, Gap, Share};

const NOTHING_CHECKED: &str = "no check could have failed, as the log holds parsed values: give a schema or a rule.";
const ALLOW: &str = " To leave provider errors out, use --allow-provider-errors.";
/// `--no-regression` passes only on enough responses to see a new failure of this rate.
const VISIBLE_RATE: f64 = 0.05;

impl Report {
    /// Holds the acceptance to `minimum`, and each route's to its own, and keeps the results.
    /// `None` if there is no gate.
    pub fn apply_minimum(&mut self, minimum: Option<f64>, allow_provider_errors: bool) -> Option<Gate> {
        let result = |route: Option<&String>, counts: &Counts, threshold| {
            let (outcome, reason) = self.acceptance_gate(counts, threshold, allow_provider_errors);
            let reason = route.map(|name| format!("in {name}, {reason}")).unwrap_or(reason);
            GateResult { route: route.cloned(), option: "min-acceptance".into(), threshold, outcome, reason }
        };
        let mut gates = Vec::from_iter(minimum.map(|least| result(None, &self.totals.counts, least)));
        // A record that has no route might have been any route's.
        let mut unrouted = Counts::default();
        unrouted.records.unreadable = self.totals.counts.records.unreadable;
        unrouted.breakdown.unjudged = self.totals.counts.breakdown.unjudged
            - self.routes.iter().map(|route| route.totals.counts.breakdown.unjudged).sum::<u64>();
        // A shard is gated once it is merged, and a comparison has gates of its own.
        for route in self.routes.iter().filter(|_| self.shards.is_none() && self.comparisons.is_empty()) {
            let mut counts = route.totals.counts;
            counts += unrouted;
            gates.extend(route.min_acceptance.map(|least| result(Some(&route.name), &counts, least)));
        }
        let worst = gates.iter().map(|gate| gate.outcome).max()?;
        self.gates = gates;
        Some(worst)
    }

    fn acceptance_gate(&self, counts: &Counts, rate: f64, allow_provider_errors: bool) -> (Gate, String) {
        let (accepted, least) = (counts.share().passed(), format!("{}%", threshold(rate)));
        let errors = if allow_provider_errors { 0 } else { counts.records.provider_error };
        let left_out = (counts.lost() + errors + self.untimed) as f64 * counts.responses_per_call();
        let worst = accepted as f64 / (counts.responses as f64 + left_out);
        match ratio(accepted, counts.responses) {
            None => (Gate::Inconclusive, "there is no response.".into()),
            Some(seen) if seen < rate => (Gate::Failed, format!("{} accepted is under {least}.", apart(seen, rate))),
            Some(_) if !self.complete => (Gate::Inconclusive, incomplete(&self.shards)),
            Some(_) if counts.nothing_checked() => (Gate::Inconclusive, NOTHING_CHECKED.into()),
            Some(seen) if worst < rate => {
                let against = counted_each(&[
                    (errors, "provider error", ""),
                    (counts.records.unreadable, "unreadable record", ""),
                    (counts.records.no_output, "record", " with no output"),
                    (counts.breakdown.unjudged, "record", " with no route or schema"),
                    (self.untimed, "record", " with no time"),
                ]);
                let (seen, worst, mend) = (percent(seen), apart(worst, rate), if errors > 0 { ALLOW } else { "" });
                let reason =
                    format!("{seen} accepted reaches {least}, but counting {against} as rejected gives {worst}.{mend}");
                (Gate::Inconclusive, reason)
            }
            Some(seen) => (Gate::Passed, format!("{} accepted reaches {least}.", percent(seen))),
        }
    }
}

/// The evidence on which the gates of one candidate are decided.
pub struct Gating<'a> {
    pub sides: &'a Sides<'a>,
    pub comparison: &'a Comparison,
    pub settings: &'a CompareSettings,
    /// The records that have no version.
    pub unnamed: &'a Version,
    pub worst: WorstCase,
    /// Whether every version has a response.
    pub all_answered: bool,
}

impl Gating<'_> {
    /// The result of each gate that was asked for.
    pub fn gates(&self) -> Vec<GateResult> {
        let result = |option: &str, threshold, (outcome, reason)| GateResult {
            route: None,
            option: option.into(),
            threshold,
            outcome,
            reason,
        };
        let margin = self.settings.margin.map(|margin| result("margin", margin, self.margin(margin)));
        let regression =
            self.settings.no_regression.then(|| result("no-regression", VISIBLE_RATE, self.no_regression()));
        margin.into_iter().chain(regression).collect()
    }

    /// A reason why no gate can pass, whatever the rates.
    fn obstacle(&self) -> Option<String> {
        if !self.sides.audit.is_complete() {
            Some(incomplete(&self.sides.audit.shards))
        } else if !self.all_answered {
            Some("a version has no response.".into())
        } else {
            self.sides.after.logged.nothing_checked().then(|| NOTHING_CHECKED.into())
        }
    }

    fn margin(&self, margin: f64) -> (Gate, String) {
        let (seen, candidate) = (self.comparison.deciding(), &self.comparison.candidate);
        let interval = format!("the interval of {candidate}, {} to {} points,", points(seen.low), points(seen.high));
        let limit = format!("the {}-point margin", threshold(margin));
        let but = |doubt: String| (Gate::Inconclusive, format!("{interval} lies below {limit}, but {doubt}"));
        if seen.low > margin {
            (Gate::Failed, format!("{interval} lies above {limit}."))
        } else if seen.high >= margin {
            (Gate::Inconclusive, format!("{interval} includes {limit}."))
        } else if let Some(obstacle) = self.obstacle() {
            (Gate::Inconclusive, obstacle)
        } else if self.worst.high >= margin {
            let mend = if self.worst.provider_errors > 0 { ALLOW } else { "" };
            but(format!("counting {} against it gives up to {}.{mend}", self.left_out(), points(self.worst.high)))
        } else if let Some([before, after]) = self.more_prose() {
            but(format!("its turns in prose, which are in no rate, rose from {before} to {after}."))
        } else {
            (Gate::Passed, format!("{interval} lies below {limit}."))
        }
    }

    fn left_out(&self) -> String {
        let WorstCase { provider_errors, lost, never_answered, rejected_alone, .. } = self.worst;
        let only_baseline = match self.sides.matched {
            Some(_) => (never_answered, "input", " that it never answered"),
            None => (never_answered, "response", " in strata that it never reached"),
        };
        counted_each(&[
            (provider_errors, "provider error", " beyond the baseline's"),
            (lost, "record", " that could not be judged"),
            only_baseline,
            (rejected_alone, "rejected response", " with no version or no counterpart"),
        ])
    }

    /// Each side's share of turns in prose, if it has clearly risen.
    fn more_prose(&self) -> Option<[String; 2]> {
        let share = |side: &Counts, more: u64| {
            let prose = side.breakdown.prose + more;
            EffectiveShare::from(Share::new(prose, prose + side.records.answered.max(1)))
        };
        let before = share(&self.sides.before.logged, 0);
        let after = share(&self.sides.after.logged, self.unnamed.logged.breakdown.prose);
        (newcombe(before, after, quantile(self.sides.alpha)).low > 0.0)
            .then(|| [before, after].map(|side| percent(side.rate())))
    }

    fn no_regression(&self) -> (Gate, String) {
        let (sides, candidate) = (self.sides, &self.comparison.candidate);
        if let Some(rows) = self.risen(sides) {
            return (Gate::Failed, format!("{candidate} has more of {rows}."));
        }
        let (before, after) =
            (EffectiveShare::from(sides.before.outcomes()), EffectiveShare::from(sides.after.outcomes()));
        let is_clear = |failed: f64, rows: usize| {
            let (flawless, after) = (EffectiveShare { failed: 0.0, ..before }, EffectiveShare { failed, ..after });
            fisher(flawless, after) < sides.alpha / rows as f64
        };
        // Four times in five, a new row would have this many responses or more.
        let expected = VISIBLE_RATE * after.size();
        let likely = (expected - 0.84 * (expected * (1.0 - VISIBLE_RATE)).sqrt()).max(0.0).floor() * after.effect;
        let missing = self.worst.never_answered as f64;
        let doubt = if let Some(obstacle) = self.obstacle() {
            obstacle
        } else if !is_clear(likely, self.comparison.changes.len() + 1) {
            let rate = threshold(VISIBLE_RATE);
            format!("there are too few responses to see a new failure in {rate}% of {candidate}'s.")
        } else if let Some(rows) = self.risen(&Sides { after: &sides.after.blamed_for(self.unnamed), ..*sides }) {
            format!("if the records with no version are {candidate}'s, it has more of {rows}.")
        } else if missing > 0.0 && is_clear(missing.min(after.total), 1) {
            format!("{candidate} never answered part of what {} did.", self.comparison.baseline)
        } else {
            return (Gate::Passed, format!("no failure is clearly more frequent in {candidate}."));
        };
        (Gate::Inconclusive, doubt)
    }

    /// The rows that are more frequent by more than chance, in words.
    fn risen(&self, sides: &Sides<'_>) -> Option<String> {
        const NAMED: usize = 3;
        let failures = sides.changes().into_iter().filter(|row| row.trend() == Trend::Worse);
        let failures = failures.map(|row| {
            let FailureName { route, error, .. } = row.name;
            (route.map_or(error.clone(), |route| format!("{error} in {route}")), row.baseline_rate, row.candidate_rate)
        });
        let counts = |gap: Gap| !(gap.is_provider_error() && self.settings.allow_provider_errors);
        let gaps = sides.unanswered().into_iter().filter(|(gap, row)| counts(*gap) && row.trend() == Trend::Worse);
        let rows = failures.chain(gaps.map(|(_, row)| (row.kind, row.baseline_rate, row.candidate_rate)));
        let rows = rows.map(|(name, before, after)| format!("{name} ({} to {})", percent(before), percent(after)));
        Some(list(rows, NAMED)).filter(|rows| !rows.is_empty())
    }
}

fn incomplete(shards: &Option<Shards>) -> String {
    if shards.is_some() { "a shard is missing." } else { "an input was not read to its end." }.into()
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
