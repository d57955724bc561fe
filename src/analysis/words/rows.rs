//! Words for one row of a table, or one gate.

use super::{count, counted, percent};
use crate::analysis::{Change, Failure, Gate, GateResult, Trend, Unanswered};

impl Failure {
    /// How far it reaches, in a sentence.
    pub fn extent(&self) -> String {
        let checked = counted(self.checked, "response");
        let route = self.name.route.as_ref().map(|route| format!(" in `{route}`")).unwrap_or_default();
        let mut sentence =
            format!("{} of the {checked}{route} that reached {}", percent(self.rate), self.name.layer.name());
        if self.counts.occurrences > self.counts.responses {
            sentence += &format!(", {} times in all", count(self.counts.occurrences));
        }
        if self.counts.undecided > 0 {
            sentence += &format!(". In {} of them the check could not be worked out", count(self.counts.undecided));
        }
        sentence + "."
    }
}

impl Change {
    /// Whether it is about this row of the report.
    pub fn is_of(&self, failure: &Failure) -> bool {
        let (own, other) = (&self.name, &failure.name);
        (own.layer, &own.field, &own.error) == (other.layer, &other.field, &other.error)
            && (own.route.is_none() || own.route == other.route)
    }

    pub fn trend(&self) -> Trend {
        trend(self.difference, self.significant)
    }

    /// Such as `gone`, or `up, may be chance`.
    pub fn describe(&self) -> String {
        match [self.baseline_checked, self.candidate_checked, self.baseline_responses, self.candidate_responses] {
            [0, ..] => "not reached before".into(),
            [_, 0, ..] => "no longer reached".into(),
            [.., 0, _] => hedged("new", self.significant),
            [.., 0] => hedged("gone", self.significant),
            _ => hedged(direction(self.difference), self.significant),
        }
    }
}

impl Unanswered {
    pub fn trend(&self) -> Trend {
        trend(self.difference, self.significant)
    }

    pub fn describe(&self) -> String {
        hedged(direction(self.difference), self.significant)
    }
}

fn trend(difference: f64, is_significant: bool) -> Trend {
    match is_significant {
        true if difference < 0.0 => Trend::Better,
        true => Trend::Worse,
        false => Trend::Unclear,
    }
}

fn direction(difference: f64) -> &'static str {
    match difference {
        0.0 => "same",
        ..0.0 => "down",
        _ => "up",
    }
}

fn hedged(movement: &str, is_significant: bool) -> String {
    if is_significant || movement == "same" { movement.into() } else { format!("{movement}, may be chance") }
}

impl GateResult {
    /// `Gate passed: ...`.
    pub fn sentence(&self) -> String {
        format!("Gate {}: {}", self.outcome.name(), self.reason)
    }

    /// What this kind of gate is, for someone who did not set it.
    pub fn meaning(&self) -> String {
        let mark = match self.option.as_str() {
            "margin" => "the new version may fail more often by at most the margin, in points (responses in a hundred)",
            "no-regression" => "no kind of failure may have become clearly more frequent",
            _ => "at least this share of the responses must be accepted",
        };
        let doubt =
            if self.outcome == Gate::Inconclusive { " Inconclusive means that the data cannot tell." } else { "" };
        format!("A gate is a pass mark that was set for this run: {mark}.{doubt}")
    }
}
