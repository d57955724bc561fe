//! What a cell of a table can hold, and how it reads.

use std::borrow::Cow;

use jiff::Timestamp;

use crate::analysis::{Difference, Rate, Trend, words};
use crate::check::Layer;
use crate::tally::{Amount, Excerpt, Location};
use crate::text;

#[derive(Clone, Debug)]
pub enum Cell<'a> {
    Empty,
    /// Our own words. Names in them stand in backticks.
    Text(Cow<'a, str>),
    /// A finding's message, whose backticks may be the answer's own.
    Message(&'a str),
    /// A field, an error, an id or a value from the log.
    Name(Cow<'a, str>),
    /// Words that are good or bad news.
    Trend(Trend, Cow<'a, str>),
    Place(&'a Location),
    Excerpt(&'a Excerpt),
    Layer(Layer),
    Time(Timestamp),
    Day(Timestamp),
    Count(u64),
    /// A sum.
    Amount(f64),
    Probability(f64),
    Percent(f64),
    /// A percentage that is also drawn.
    Bar(f64),
    /// A percentage with its counts: so many, of so many.
    Fraction(f64, [u64; 2]),
    /// A difference of failure rates.
    Points(f64),
    Rate(Rate),
    Difference(Difference),
}

impl<'a> Cell<'a> {
    pub fn text(text: impl Into<Cow<'a, str>>) -> Self {
        let text = text.into();
        if text.is_empty() { Cell::Empty } else { Cell::Text(text) }
    }

    pub fn name(name: impl Into<Cow<'a, str>>) -> Self {
        Cell::Name(name.into())
    }

    /// The value of a record's field.
    pub fn value(value: Option<&'a str>) -> Self {
        match value {
            None => Cell::text("(none)"),
            Some("") => Cell::text("(empty)"),
            Some(value) => Cell::name(value),
        }
    }

    pub fn layer(&self) -> Option<Layer> {
        if let Cell::Layer(layer) = self { Some(*layer) } else { None }
    }

    /// What the cell sorts by, if it is a number.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Cell::Count(count) => Some(count as f64),
            Cell::Amount(number)
            | Cell::Probability(number)
            | Cell::Percent(number)
            | Cell::Bar(number)
            | Cell::Fraction(number, _)
            | Cell::Points(number)
            | Cell::Rate(Rate { rate: number, .. })
            | Cell::Difference(Difference { difference: number, .. }) => Some(number),
            _ => None,
        }
    }

    /// The cell in words, less its [`Cell::note`]. Text from the log is as it came.
    pub fn words(&self) -> Cow<'_, str> {
        match self {
            Cell::Empty => "".into(),
            Cell::Text(text) | Cell::Name(text) | Cell::Trend(_, text) => Cow::Borrowed(text),
            Cell::Message(text) => Cow::Borrowed(text),
            Cell::Place(at) => at.to_string().into(),
            Cell::Excerpt(Excerpt { before, marked, after }) => format!("{before}{marked}{after}").into(),
            Cell::Layer(layer) => layer.name().into(),
            Cell::Time(time) => time.strftime("%Y-%m-%d %H:%M").to_string().into(),
            Cell::Day(day) => day.strftime("%Y-%m-%d").to_string().into(),
            Cell::Amount(amount) => words::amount(*amount).into(),
            Cell::Count(count) => words::count(*count).into(),
            Cell::Probability(p) if *p < 0.001 => "< 0.001".into(),
            Cell::Probability(p) => format!("{p:.3}").into(),
            Cell::Percent(rate) | Cell::Bar(rate) | Cell::Fraction(rate, _) | Cell::Rate(Rate { rate, .. }) => {
                words::percent(*rate).into()
            }
            Cell::Points(difference) | Cell::Difference(Difference { difference, .. }) => {
                words::points(*difference).into()
            }
        }
    }

    /// What goes beside the figure: its interval, or its counts.
    pub fn note(&self) -> Option<String> {
        match *self {
            Cell::Rate(rate) => Some(rate.interval()),
            Cell::Difference(range) => Some(format!("{} to {}", words::points(range.low), words::points(range.high))),
            Cell::Fraction(_, [part, whole]) => Some(words::part_of(part, whole)),
            _ => None,
        }
    }
}

impl<'a, T: Into<Cell<'a>>> From<Option<T>> for Cell<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Cell::Empty, T::into)
    }
}

impl From<Amount> for Cell<'_> {
    fn from(amount: Amount) -> Self {
        Cell::Amount(amount.to_f64())
    }
}

impl From<u64> for Cell<'_> {
    fn from(count: u64) -> Self {
        Cell::Count(count)
    }
}

/// Text from a log with its control characters spelt out, and cut visibly after `most` characters.
pub fn shown(text: &str, most: usize) -> String {
    text::head(&text::visible(text), most).into()
}
