//! Reads what went wrong from a logged error: a status, an error body, an exception's class or its message.

use std::sync::LazyLock;

use regex::Regex;

use super::value::LoggedValue;
use super::{AppError, Finish, ProviderFault};
use crate::json::{Arena, Node};

/// What the words of an error point to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    Status(u16),
    Provider(ProviderFault),
    /// The application could not use the answer.
    App(AppError),
    /// A client raised this in place of an answer that was cut off, refused or filtered.
    Ended(Finish),
}

/// Patterns in lower case, in which a space also stands for `_` or for nothing.
const SIGNS: &[(Sign, &str)] = &[
    (
        Sign::Ended(Finish::Length),
        "length finish reason error|as the length limit was reached|incomplete output exception\
         |incomplete due to a max tokens|output token limit exceeded|exceeded while generating|max tokens reached",
    ),
    (Sign::Ended(Finish::Filter), "content filter finish reason error|response content as the request was rejected"),
    (Sign::Ended(Finish::Refusal), "refusal error"),
    // These begin as an application's own errors do, but are about the request or the provider's reply to it.
    (
        Sign::Provider(ProviderFault::Request),
        r"validation errors? for \w*request\b|param validation error|invalid json payload|invalid schema",
    ),
    (Sign::Provider(ProviderFault::Server), "api response validation error"),
    (
        Sign::App(AppError::Parsing),
        "json (?:decode|pars|syntax|reader|exception|invalid|not found|is malformed)|(?:invalid|malformed) json\
         |parser? (?:error|exception|failure|failed)|parsing (?:error|failed)|not? (?:a )?(?:valid )?json|in json at position\
         |expecting (?:value|property|'[,:]' delim)|unterminated string|extra data: line|invalid \\\\escape\
         |unexpected (?:token|end of json|non-whitespace)|invalid (?:control )?character|eof while parsing|could not extract json\
         |expected value at line|(?:failed|unable) to (?:parse|decode) (?:the )?(?:json|response|output|structured)\
         |(?:^failed to|could not) parse[.:]|could not parse (?:the |llm )?(?:json|response\\.|output)",
    ),
    (
        Sign::App(AppError::Validation),
        "(?:invalid argument: schema )?validation (?:error|failed)|(?:failed|output) validation|zod error|schema (?:error|mismatch|violation)\
         |not match (?:the )?schema|is a required property|is not (?:of type|one of)|field required\
         |missing required (?:field|key|property)|invalid enum value|cannot unmarshal|<failed attempts>\
         |(?:instructor retry|mismatched input|unrecognized property|output parser) exception\
         |failed to parse \\w+ from completion|output retries|input should be",
    ),
    (Sign::Provider(ProviderFault::Throttling), "rate limit|throttl|too many requests|resource exhausted|quota"),
    (
        Sign::Provider(ProviderFault::Request),
        "bad request|invalid request|invalid argument|invalid api key|authentication|unauthori[sz]ed|unauthenticated\
         |permission|forbidden|access denied|not found|validation exception|unprocessable|context (?:length|window)\
         |content policy|too large|too long|failed precondition|billing|unsupported param",
    ),
    (
        Sign::Provider(ProviderFault::Server),
        "timed? out|deadline|expired|overloaded|unavailable|internal|server error|api error|bad gateway|connect\
         |econn|socket hang up|fetch failed|model (?:error|not ready|stream error)|insufficient system resource",
    ),
];

/// A status after its label, or at the start of a message, as in `RateLimitError('429 Slow down')`.
const STATUS: &str = r#"(?:\b(?:status|code|http|statuscode|status_code|error)[\s:='"(]{1,4}|^(?:[\w.]+(?:error|exception)(?:\(['"]|: ))?\[?)([45]\d\d)\b"#;

/// A stack trace may follow, whose words say nothing of the error.
const SEARCHED_BYTES: usize = 400;

/// The keys of an error object, the most telling first.
const KEYS: [&str; 18] = [
    "error",
    "status_code",
    "statusCode",
    "status",
    "code",
    "errorCode",
    "error_code",
    "type",
    "name",
    "error_class",
    "exception.type",
    "exc_type",
    "message",
    "errorMessage",
    "error_message",
    "exception.message",
    "exc_value",
    "value",
];

/// What the values that a log keeps of one error say, taken together.
#[derive(Default)]
pub struct Clues {
    pub status: Option<u16>,
    /// The first kind that is named.
    pub kind: Option<ProviderFault>,
    /// What an error is said to be comes before whatever it quotes.
    pub first: Option<Sign>,
    pub tells_of_syntax: bool,
}

impl Clues {
    pub fn of<'a>(values: &[Node<'a>], arena: &'a Arena) -> Self {
        let mut clues = Clues::default();
        values.iter().for_each(|value| clues.add(*value, 3, arena));
        clues
    }

    /// Whether the provider's status is known, which says all that is kept of its error.
    fn is_settled(&self) -> bool {
        self.status.is_some() && matches!(self.first, Some(Sign::Status(_) | Sign::Provider(_)))
    }

    fn add<'a>(&mut self, value: Node<'a>, levels: usize, arena: &'a Arena) {
        if self.is_settled() {
            return;
        }
        let value = value.decoded(arena);
        if let Some(number) = value.count() {
            self.status = self.status.or((400..600).contains(&number).then_some(number as u16));
        } else if let Some(text) = value.str_in(arena) {
            for sign in signs(&searched(text)) {
                self.first = self.first.or(Some(sign));
                match sign {
                    // A number that follows is part of the answer which the application quotes.
                    Sign::Status(_) if matches!(self.first, Some(Sign::App(_))) => {}
                    Sign::Status(status) => self.status = self.status.or(Some(status)),
                    Sign::Provider(kind) => self.kind = self.kind.or(Some(kind)),
                    Sign::App(error) => self.tells_of_syntax |= error == AppError::Parsing,
                    Sign::Ended(_) => {}
                }
                if self.is_settled() {
                    break;
                }
            }
        } else if value.head().either("path", "loc").is_array() {
            // Zod's or Pydantic's list of issues.
            self.first = self.first.or(Some(Sign::App(AppError::Validation)));
        } else if levels > 0 {
            let inside = KEYS.iter().filter_map(|key| value.get(key)).chain(value.elements().take(1));
            inside.for_each(|inner| self.add(inner, levels - 1, arena));
        }
    }
}

/// Whether a text that could as well be a model's, or be about anything, is what a client says of a call that failed.
pub fn is_clients_message(text: &str) -> bool {
    const WORDS: &str = "rate limit|ratelimit|request timed out|apitimeout|connection error|overloaded|server had an error\
        |error code: 4|error code: 5|status code 4|status code 5";
    let has_words = |said: String| WORDS.split('|').any(|words| said.contains(words));
    !text.starts_with(['{', '[', '`']) && has_words(searched(text))
}

/// The part of a message that names the error, in lower case.
fn searched(text: &str) -> String {
    // Python puts the exception after the last frame of its stack trace, whose lines are indented.
    let frame = text.rfind("\n  File \"").filter(|_| text.contains("Traceback"));
    let is_past = |&(at, _): &(usize, _)| Some(at) > frame && !text[at + 1..].starts_with(' ');
    let text = frame.and_then(|_| text.match_indices('\n').find(is_past)).map_or(text, |(at, _)| &text[at + 1..]);
    text[..text.floor_char_boundary(SEARCHED_BYTES)].to_ascii_lowercase()
}

/// The signs in `text`, in their order.
fn signs(text: &str) -> impl Iterator<Item = Sign> {
    static ANY: LazyLock<Regex> = LazyLock::new(|| {
        let words: String = SIGNS.iter().map(|(_, words)| format!("|({})", words.replace(' ', "[ _]?"))).collect();
        Regex::new(&format!("(?-u){STATUS}{words}")).expect("the patterns are constants")
    });
    ANY.captures_iter(text).filter_map(|groups| match groups.get(1) {
        Some(digits) => digits.as_str().parse().ok().map(Sign::Status),
        None => SIGNS.iter().zip(groups.iter().skip(2)).find_map(|((sign, _), group)| group.map(|_| *sign)),
    })
}
