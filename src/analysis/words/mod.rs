//! The sentences and number styles that every format shares. They quote names from the log as they
//! are, in backticks, so a renderer escapes them like any other log text.

mod hint;
mod insight;
mod notes;
mod plain;
mod rows;

use jiff::Timestamp;

use super::{Rate, Timeline};
use crate::check::Layer;

/// `1,234,567`.
pub fn count(number: u64) -> String {
    grouped(&number.to_string())
}

fn grouped(digits: &str) -> String {
    let mut grouped = String::with_capacity(digits.len() * 4 / 3);
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            grouped.push(',');
        }
        grouped.push(digit);
    }
    grouped
}

/// A sum: `1,234`, `1,234.50`, `0.0123`.
pub fn amount(number: f64) -> String {
    let digits = format!("{:.*}", amount_decimals(number), number.abs());
    let (whole, fraction) = digits.split_at(digits.find('.').unwrap_or(digits.len()));
    format!("{}{}{fraction}", if number < 0.0 { "-" } else { "" }, grouped(whole))
}

/// The decimals to show: none for a whole number, and otherwise two, or enough for two significant digits.
pub fn amount_decimals(number: f64) -> usize {
    if number.fract() == 0.0 { 0 } else { (1.0 - number.abs().log10().floor()).clamp(2.0, 30.0) as usize }
}

/// `1 record`, `2 records`.
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

/// `3 provider errors and 1 record with no output`, from a number, a noun and what follows it. Zeros are left out.
pub fn counted_each(items: &[(u64, &str, &str)]) -> String {
    let some = items.iter().filter(|item| item.0 > 0);
    list(some.map(|(number, noun, rest)| counted(*number, noun) + rest), items.len())
}

/// `79 of 1,270`.
pub fn part_of(part: u64, whole: u64) -> String {
    format!("{} of {}", count(part), count(whole))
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

impl Timeline {
    /// `2026-10-21 09:00`, in UTC, or the date alone when periods are days or longer.
    pub fn label(&self, start: Timestamp) -> String {
        start.strftime(if self.step_hours < 24 { "%Y-%m-%d %H:%M" } else { "%Y-%m-%d" }).to_string()
    }
}

/// The step of a chart: `hour`, `7 hours`, `day`, `2 days`.
pub fn step(hours: i64) -> String {
    match hours {
        1 => "hour".into(),
        24 => "day".into(),
        _ if hours % 24 == 0 => format!("{} days", hours / 24),
        _ => format!("{hours} hours"),
    }
}

/// What a layer asks of a response.
pub fn question(layer: Layer) -> &'static str {
    match layer {
        Layer::Syntax => "is it well-formed JSON?",
        Layer::Schema => "has it the agreed fields?",
        Layer::Rules => "do its values agree?",
        Layer::Facts => "does it match our data?",
    }
}

/// The parts of a sentence, each with whether it stands in backticks.
pub fn parts(sentence: &str) -> impl Iterator<Item = (&str, bool)> {
    let are_paired = sentence.matches('`').count().is_multiple_of(2);
    sentence.split(move |c| are_paired && c == '`').zip([false, true].into_iter().cycle())
}

/// `a, b and c`. Those after the first `most` are only counted.
pub fn list(items: impl IntoIterator<Item = String>, most: usize) -> String {
    let mut items = items.into_iter();
    let mut first: Vec<_> = items.by_ref().take(most).collect();
    if let more @ 1.. = items.count() {
        first.push(format!("{} more", count(more as u64)));
    }
    match first.split_last() {
        Some((last, rest @ [_, ..])) => format!("{} and {last}", rest.join(", ")),
        _ => first.concat(),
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
        assert_eq!([0.0, 1234.0, -1234.5, 0.5, 0.001_234].map(amount), ["0", "1,234", "-1,234.50", "0.50", "0.0012"]);
    }
}
