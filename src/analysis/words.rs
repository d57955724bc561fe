//! The sentences and number styles that every format shares. They quote names from the log as they
//! are, so a renderer escapes them like any other log text.

use jiff::Timestamp;

use super::{Change, Comparison, GateResult, Rate, Report, Retries, SetAside, Timeline, Trend};
use crate::check::Layer;
use crate::tally::Aside;

/// `1,234,567`.
pub fn count(number: u64) -> String {
    let digits = number.to_string();
    let mut grouped = String::with_capacity(digits.len() * 4 / 3);
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            grouped.push(',');
        }
        grouped.push(digit);
    }
    grouped
}

/// `1 record`, `2 records`.
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

/// `shard 2`, `shards 2, 5, 6 and 9 more`.
pub(super) fn shard_list(mut shards: impl Iterator<Item = u32>) -> String {
    let first: Vec<_> = shards.by_ref().take(8).map(|number| number.to_string()).collect();
    let named = format!("shard{} {}", if first.len() == 1 { "" } else { "s" }, first.join(", "));
    match shards.count() {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}

/// `29.3%`.
pub fn percent(rate: f64) -> String {
    format!("{}%", hundredths(rate))
}

/// A difference of rates in percentage points, with its sign: `-4.0`.
pub fn points(difference: f64) -> String {
    let sign = if difference > 0.0 { "+" } else { "" };
    format!("{sign}{}", hundredths(difference))
}

/// A proportion times 100, with one decimal, or as many as keep it from reading as none or as all.
pub(super) fn hundredths(rate: f64) -> String {
    format!("{:.*}", decimals(rate) as usize, if rate.abs() < 1e-12 { 0.0 } else { rate * 100.0 })
}

fn decimals(rate: f64) -> i32 {
    let gap = rate.abs().min((1.0 - rate.abs()).abs()) * 100.0;
    if gap < 1e-10 { 1 } else { (1..8).find(|&n| gap * 10f64.powi(n) >= 0.95).unwrap_or(8) }
}

/// The difference of two rates, with no more digits than the rates themselves are shown with.
pub fn change(before: f64, after: f64) -> f64 {
    let scale = 10f64.powi(decimals(before).max(decimals(after)) + 2);
    ((after - before) * scale).round() / scale
}

impl Rate {
    /// `24.2 to 34.9`.
    pub fn interval(&self) -> String {
        format!("{} to {}", hundredths(self.low), hundredths(self.high))
    }
}

impl Report {
    /// `79 of 270 responses accepted: 29.3% (24.2 to 34.9)`.
    pub fn headline(&self) -> String {
        let Some(acceptance) = self.acceptance else { return "No response was found".into() };
        let (accepted, responses) = (count(self.accepted), counted(self.responses, "response"));
        format!("{accepted} of {responses} accepted: {} ({})", percent(acceptance.rate), acceptance.interval())
    }

    /// What "accepted" leaves open, in a few words. Every format shows it beside the headline.
    pub fn caveat(&self) -> &'static str {
        match (self.facts_checked, self.layers.iter().any(|row| row.layer != Layer::Syntax)) {
            (true, _) => "only the listed facts checked",
            (false, true) => "facts not checked",
            (false, false) => "syntax only, facts not checked",
        }
    }

    /// What makes the figures partial. Every format shows these prominently.
    pub fn warnings(&self) -> Vec<String> {
        const NAMED: usize = 3;
        let mut cut = self.inputs.iter().filter_map(|input| Some((&input.name, input.error.as_ref()?)));
        let mut warnings: Vec<_> = (cut.by_ref().take(NAMED))
            .map(|(name, error)| format!("Incomplete: {name} was not read to its end: {error}"))
            .collect();
        match cut.count() {
            0 => {}
            more => warnings.push(format!("Incomplete: {} not read to the end.", counted(more as u64, "more input"))),
        }
        warnings.extend(self.shards_sentence());
        warnings
    }

    pub fn shards_sentence(&self) -> Option<String> {
        let shards = self.shards.as_ref()?;
        let (held, missing) = (shard_list(shards.held.iter().copied()), shard_list(shards.missing()));
        Some(format!("Incomplete: this is only {held} of {}; merge it with {missing}.", shards.of))
    }

    /// What else a reader should know: wrappers, tolerated errors, a shift, retries, records set aside.
    pub fn notes(&self) -> Vec<String> {
        let shift = self.time.as_ref().and_then(Timeline::shift_sentence);
        let retries = self.retries.as_ref().map(Retries::sentence);
        [self.unwrapping_sentence(), shift, retries].into_iter().flatten().chain(self.accounting_notes()).collect()
    }

    /// Those of the notes that say what the rate leaves out or lets through.
    pub fn accounting_notes(&self) -> Vec<String> {
        let set_aside = Aside::ALL.map(|outcome| self.set_aside_sentence(outcome));
        [self.tolerated_sentence()].into_iter().chain(set_aside).flatten().collect()
    }

    /// `Read 270 records from orders.jsonl as openai-chat in response.`
    pub fn source_sentence(&self) -> String {
        const NAMED: usize = 3;
        let source = match &self.inputs[..] {
            [input] => input.name.clone(),
            inputs => counted(inputs.len() as u64, "input"),
        };
        let mut layouts: Vec<_> = (self.layouts.iter().take(NAMED))
            .map(|used| match used.field.as_str() {
                "$" | "" => used.layout.clone(),
                field => format!("{} in `{field}`", used.layout),
            })
            .collect();
        if self.layouts.len() > NAMED {
            layouts.push(format!("{} more", self.layouts.len() - NAMED));
        }
        let layouts = if layouts.is_empty() { String::new() } else { format!(" as {}", layouts.join(", ")) };
        format!("Read {} from {source}{layouts}.", counted(self.records.read, "record"))
    }

    fn unwrapping_sentence(&self) -> Option<String> {
        let mut options = Vec::new();
        for error in self.wrappers.iter().flat_map(|wrapped| &wrapped.tolerate) {
            let option = format!("--tolerate {error}");
            if !options.contains(&option) {
                options.push(option);
            }
        }
        let more = counted(self.accepted_if_unwrapped, "more response");
        (!options.is_empty()).then(|| format!("{more} would be accepted once unwrapped: try {}", options.join(" ")))
    }

    fn tolerated_sentence(&self) -> Option<String> {
        let rows = self.tolerated.iter();
        let rows: Vec<_> = rows.map(|row| format!("{} in {}", row.error, counted(row.responses, "response"))).collect();
        (!rows.is_empty()).then(|| format!("Tolerated: {}.", rows.join(", ")))
    }

    pub fn set_aside_sentence(&self, outcome: Aside) -> Option<String> {
        let (records, what) = match outcome {
            Aside::Unreadable => (self.records.unreadable, "unreadable"),
            Aside::ProviderError => (self.records.provider_error, "with a provider error"),
            Aside::NoOutput => (self.records.no_output, "with no output"),
            Aside::Skipped => (self.records.skipped, "skipped"),
        };
        let rows: Vec<&SetAside> = self.set_aside.iter().filter(|row| row.outcome == outcome).collect();
        let first = rows.iter().filter_map(|row| row.first.first()).min()?;
        let commonest = rows.iter().max_by_key(|row| row.records)?;
        let reason = match &commonest.reason {
            _ if outcome == Aside::ProviderError => String::new(),
            reason if commonest.records == records => format!(" ({reason})"),
            reason => format!(" ({}: {reason})", count(commonest.records)),
        };
        Some(format!("Not in the rate: {} {what}{reason}, first at {first}.", counted(records, "record")))
    }
}

impl Timeline {
    /// `2026-10-21 09:00`, in UTC, or the date alone when periods are days or longer.
    pub fn label(&self, start: Timestamp) -> String {
        start.strftime(if self.step_hours < 24 { "%Y-%m-%d %H:%M" } else { "%Y-%m-%d" }).to_string()
    }

    fn shift_sentence(&self) -> Option<String> {
        let shift = self.shift.as_ref()?;
        let (moved, led) = if shift.after < shift.before { ("fell", "more") } else { ("rose", "less") };
        let when = match shift.until {
            Some(until) => format!("between {} and {}", self.label(shift.at), self.label(until)),
            None => format!("at {}", self.label(shift.at)),
        };
        let (before, after) = (percent(shift.before), percent(shift.after));
        Some(format!("Acceptance {moved} from {before} to {after} {when} UTC, led by {led} {}.", shift.error))
    }
}

impl Retries {
    fn sentence(&self) -> String {
        let mut sentence = format!(
            "Of {}, {} were accepted at the first try and {} in the end",
            counted(self.requests, "request"),
            percent(self.first.rate),
            percent(self.finally.rate),
        );
        if let Some(attempts) = self.attempts_per_success {
            sentence += &format!(", at {attempts:.2} attempts per success");
        }
        if self.output_tokens > 0 {
            let (rejected, all) = (count(self.rejected_output_tokens), count(self.output_tokens));
            sentence += &format!(". Rejected answers took {rejected} of {all} output tokens");
        }
        sentence + "."
    }
}

impl Change {
    /// The responses of each side that reached the row's layer.
    pub fn bases(&self, of: &Comparison) -> [u64; 2] {
        let layer = of.layers.iter().find(|row| row.layer == self.layer);
        layer.map_or([0, 0], |row| [row.baseline_checked, row.candidate_checked])
    }

    pub fn trend(&self) -> Trend {
        match self.significant {
            true if self.difference < 0.0 => Trend::Better,
            true => Trend::Worse,
            false => Trend::Unclear,
        }
    }

    /// Such as `gone`, or `up, may be chance`.
    pub fn describe(&self, of: &Comparison) -> String {
        match (self.bases(of), self.movement()) {
            ([0, _], _) => "not reached before".into(),
            ([_, 0], _) => "no longer reached".into(),
            (_, movement) if self.significant || movement == "same" => movement.into(),
            (_, movement) => format!("{movement}, may be chance"),
        }
    }
}

impl GateResult {
    /// `Gate passed: ...`.
    pub fn sentence(&self) -> String {
        format!("Gate {}: {}", self.outcome.name(), self.reason)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rate_never_rounds_to_none_or_to_all() {
        assert_eq!([0.0, 0.2926, 1.0].map(percent), ["0.0%", "29.3%", "100.0%"]);
        assert_eq!([0.000_002, 0.999_96].map(percent), ["0.0002%", "99.996%"]);
        assert_eq!([-0.04, -0.0, 0.0003].map(points), ["-4.0", "0.0", "+0.03"]);
    }

    #[test]
    fn a_change_is_no_finer_than_its_rates() {
        assert_eq!(points(change(0.048, 0.048_009)), "0.0");
        assert_eq!(points(change(0.000_01, 0.000_04)), "+0.003");
    }

    #[test]
    fn counts_are_grouped() {
        assert_eq!([0, 999, 1000, 1_234_567].map(count), ["0", "999", "1,000", "1,234,567"]);
    }
}
