//! One answer, and what a contract says of it.

use std::ops::Range;
use std::str::FromStr;

use anyhow::anyhow;

use super::{Error, ErrorKind, Finish, Layer};
use crate::record::Ending;
use crate::{check, record};

/// An answer, with what is known of it beside its text.
///
/// ```
/// use tamis::{Answer, Contract, Finish};
///
/// let contract = Contract::from_toml("[[fact]]\nname = 'quoted'\ncheck = 'record.mail.contains(quote)'")?;
/// let record = serde_json::json!({"mail": "Two lamps, please."});
/// assert!(contract.judge(Answer::new(r#"{"quote": "Two lamps"}"#).record(&record)).is_accepted());
///
/// let cut_off = contract.judge(Answer::new("The mail asks for").finish(Finish::Length));
/// assert_eq!(cut_off.findings()[0].error, "truncated");
/// # Ok::<(), tamis::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Answer<'a> {
    pub(super) answer: record::Answer<'a>,
    pub(super) record: Record<'a>,
    pub(super) route: Option<&'a str>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Record<'a> {
    Value(&'a serde_json::Value),
    Json(&'a str),
}

impl<'a> Answer<'a> {
    /// The text as the model wrote it.
    pub fn new(text: &'a str) -> Self {
        Answer {
            answer: record::Answer { text: Some(text), ..record::Answer::default() },
            record: Record::Json(""),
            route: None,
        }
    }

    /// The text is the arguments of a call of this tool.
    #[must_use]
    pub fn tool(mut self, name: &'a str) -> Self {
        self.answer.tool = Some(name);
        self
    }

    /// Why the model stopped.
    #[must_use]
    pub fn finish(mut self, finish: Finish) -> Self {
        self.answer.finish = Some(finish);
        self
    }

    /// The route of the contract that is to judge it. Otherwise the routes' `when`s choose, by the record.
    #[must_use]
    pub fn route(self, name: &'a str) -> Self {
        Answer { route: Some(name), ..self }
    }

    /// What rules and facts read as `record`.
    #[must_use]
    pub fn record(self, record: &'a serde_json::Value) -> Self {
        Answer { record: Record::Value(record), ..self }
    }

    /// [`Answer::record`], as the text of a log's line. Text that is not JSON stands for no record.
    #[must_use]
    pub fn record_json(self, record: &'a str) -> Self {
        Answer { record: Record::Json(record), ..self }
    }
}

impl<'a, T: AsRef<str> + ?Sized> From<&'a T> for Answer<'a> {
    fn from(text: &'a T) -> Self {
        Answer::new(text.as_ref())
    }
}

/// Reads a finish reason in any provider's words, such as `length`, `max_tokens` or `end_turn`.
impl FromStr for Finish {
    type Err = Error;

    fn from_str(reason: &str) -> Result<Self, Error> {
        match Ending::of_word(reason) {
            Ending::Finished(finish) => Ok(finish),
            _ => Err(ErrorKind::Options
                .error(anyhow!("`{reason}` is not a finish reason such as stop, length or tool_calls"))),
        }
    }
}

/// Whether an answer is accepted and, if not, why. Accepted does not mean true.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Verdict {
    layer: Option<Layer>,
    findings: Vec<Finding>,
    feedback: String,
    json: Option<Range<usize>>,
    skipped: Option<record::Reason>,
}

/// One fault of an answer.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// The name of an error, such as `quoted_scalar`, or of a rule or a fact.
    pub error: String,
    /// The field under which reports count it, such as `$.lines[*].quantity`.
    pub field: String,
    /// The exact place, such as `$.lines[2].quantity`.
    pub path: String,
    /// What was expected and what was found.
    pub message: String,
    /// The bytes of the answer that are at fault.
    pub span: Option<Range<usize>>,
    /// The rule or fact could not be evaluated.
    pub undecided: bool,
}

impl Verdict {
    pub(super) fn new(answer: &record::Answer<'_>, verdict: check::Verdict<'_>, json: Option<Range<usize>>) -> Self {
        let feedback = check::feedback(answer, &verdict);
        let findings = verdict.findings.into_iter().map(|finding| Finding {
            error: finding.error.name().into(),
            field: finding.field.into(),
            path: finding.path.into(),
            message: finding.message.into(),
            span: finding.span,
            undecided: finding.undecided,
        });
        Verdict { layer: verdict.layer, findings: findings.collect(), feedback, json, skipped: None }
    }

    pub(super) fn unjudged(reason: record::Reason) -> Self {
        Verdict { skipped: Some(reason), ..Verdict::default() }
    }

    /// Whether the answer passed every layer of the contract.
    pub fn is_accepted(&self) -> bool {
        self.layer.is_none() && self.skipped.is_none()
    }

    /// Why the answer is neither accepted nor rejected: it matches no route, or is prose where tools may be called.
    pub fn skipped(&self) -> Option<&'static str> {
        self.skipped.map(record::Reason::text)
    }

    /// The first layer that objected.
    pub fn layer(&self) -> Option<Layer> {
        self.layer
    }

    /// All of that layer's findings.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// For a rejected answer, a message for the model that lists the faults and asks for the whole corrected JSON.
    ///
    /// ```
    /// let contract = tamis::Contract::from_schema(r#"{"required": ["total"]}"#)?;
    /// assert!(contract.judge("{}").feedback().unwrap().contains("$.total"));
    /// assert_eq!(contract.judge(r#"{"total": 1}"#).feedback(), None);
    /// # Ok::<(), tamis::Error>(())
    /// ```
    pub fn feedback(&self) -> Option<&str> {
        self.layer.map(|_| self.feedback.as_str())
    }

    /// For an accepted answer, the bytes of its text to parse: all of it, unless a wrapper was tolerated.
    ///
    /// ```
    /// let contract = tamis::Contract::from_toml("tolerate = ['surrounding_text']")?;
    /// let text = "Here it is: [1, 2]";
    /// assert_eq!(&text[contract.judge(text).json_span().unwrap()], "[1, 2]");
    /// # Ok::<(), tamis::Error>(())
    /// ```
    pub fn json_span(&self) -> Option<Range<usize>> {
        self.json.clone()
    }
}
