//! What every layout is read into.

use jiff::Timestamp;

use super::{Encoding, Layout, ProviderError, Reason, Retry};
use crate::json::Node;

/// One request to a model, as its log record tells it. Each counts as one record read.
#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    pub outcome: Outcome<'a>,
    pub layout: Layout,
    /// What tamis undid to get at the answers.
    pub encoding: Option<Encoding>,
    /// Where in the record the body or the answer was found, such as `response`; `$` for the record itself.
    pub field: &'a str,
    /// What `--by` paths and `record` in a rule refer to: the record, or one span of a batch of spans.
    pub record: Node<'a>,
    pub id: Option<&'a str>,
    pub model: Option<&'a str>,
    pub time: Option<Timestamp>,
    /// For the whole call, however many answers it has.
    pub output_tokens: Option<u64>,
    /// Set once the result of a retry has taken `record`, `model` and `time` from the call that it retries.
    pub retry: Option<&'a Retry<'a>>,
}

impl<'a> Call<'a> {
    /// A call of which only the outcome is known so far.
    #[inline]
    pub fn of(outcome: Outcome<'a>) -> Self {
        let record = Node::NULL;
        Call {
            outcome,
            layout: Layout::Flat,
            encoding: None,
            field: "$",
            record,
            id: None,
            model: None,
            time: None,
            output_tokens: None,
            retry: None,
        }
    }

    /// How the record was read, as reports write it.
    #[inline]
    pub fn reading(&self) -> &'static str {
        self.encoding.map_or(self.layout.name(), Encoding::name)
    }

    /// Whether the record has no answer of its own, but an application's error that stands for one.
    #[inline]
    pub fn is_app_error(&self) -> bool {
        matches!(self.outcome, Outcome::Answered(_)) && self.layout == Layout::Flat && self.field == "$"
    }

    /// Whether the record keeps the text of an answer, other than as quoted in an error.
    #[inline]
    pub fn logs_answer(&self) -> bool {
        self.outcome.text().is_some() && !self.is_app_error()
    }

    pub(super) fn not_logged() -> Self {
        Call::of(Outcome::NoOutput(Reason::NotLogged))
    }

    pub(super) fn not_a_call() -> Self {
        Call::of(Outcome::Skipped(Reason::NotACall))
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Outcome<'a> {
    /// One answer for each choice or tool call; never none.
    Answered(&'a [Answer<'a>]),
    ProviderError(ProviderError),
    /// The output is absent, redacted or cut by the logger.
    NoOutput(Reason),
    /// Not a model call, or filtered out.
    Skipped(Reason),
}

/// One response of a model: the thing that is judged.
#[derive(Clone, Copy, Debug, Default)]
pub struct Answer<'a> {
    /// `None` when the call has no text, as with a refusal or a `null` response.
    pub text: Option<&'a str>,
    pub origin: Origin,
    /// The tool that this answer calls.
    pub tool: Option<&'a str>,
    pub finish: Option<Finish>,
    /// The provider or tracer says that the model broke the format, whatever text it kept.
    pub malformed: bool,
    /// The model's reasoning, when the answer itself is blank.
    pub reasoning: Option<&'a str>,
    /// The application logged its own error in place of the answer.
    pub app_error: Option<AppError>,
}

/// What an application's error says of an answer that it did not log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AppError {
    Parsing,
    Validation,
}

/// Who wrote an answer's text, which decides how much its spelling says about the model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Origin {
    /// The model: the log holds the answer as a string.
    #[default]
    Text,
    /// The logger: the log holds a JSON value, and the text is that value's source.
    Inline,
    /// tamis, from Parquet columns, where a null cannot be told from an absent key.
    Columns,
}

/// Why the model stopped, in one vocabulary for all providers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finish {
    Stop,
    Tool,
    Length,
    Refusal,
    Filter,
}

impl Finish {
    pub fn name(self) -> &'static str {
        match self {
            Finish::Stop => "stop",
            Finish::Tool => "tool",
            Finish::Length => "length",
            Finish::Refusal => "refusal",
            Finish::Filter => "filter",
        }
    }
}
