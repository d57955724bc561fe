//! Gathers the answers of one call, by the rules that all layouts share.

use bumpalo::collections::{String, Vec};

use super::ending::Ending;
use super::value::LoggedValue;
use super::{Answer, Finish, Origin, Outcome, ProviderError, Reason};
use crate::json::{self, Arena, Node};

/// Takes each choice's text parts and tool calls, then its ending. A choice with tool calls gives one
/// answer for each and loses its prose; any other gives one answer, its parts joined.
pub struct Answers<'a> {
    pub arena: &'a Arena,
    list: Vec<'a, Answer<'a>>,
    /// Where the open choice's tool calls begin in `list`.
    choice: usize,
    prose: Answer<'a>,
    /// The open choice's text, once it has a second part.
    joined: Option<String<'a>>,
    /// The pieces of the open choice's reasoning, which are decoded only if it says nothing else.
    reasoning: Vec<'a, Node<'a>>,
    /// The outcome if no choice gives an answer.
    otherwise: Outcome<'a>,
}

impl<'a> Answers<'a> {
    #[inline]
    pub fn new(arena: &'a Arena) -> Self {
        Answers {
            arena,
            list: Vec::new_in(arena),
            choice: 0,
            prose: Answer::default(),
            joined: None,
            reasoning: Vec::new_in(arena),
            otherwise: Outcome::NoOutput(Reason::NotLogged),
        }
    }

    #[inline]
    pub fn text(&mut self, part: Node<'a>) {
        let part = Answer::of(part, self.arena);
        match (self.prose.text, part.text) {
            (_, None) => {}
            (None | Some(""), _) => self.prose = Answer { finish: self.prose.finish, ..part },
            (Some(first), Some(next)) => {
                self.joined.get_or_insert_with(|| String::from_str_in(first, self.arena)).push_str(next);
            }
        }
    }

    /// A tool call, unless it is only the zero values with which some servers fill unused fields.
    pub fn call(&mut self, name: Node<'a>, arguments: Node<'a>) {
        if !name.is_blank() || !arguments.is_blank() {
            self.push(Answer { tool: name.label(self.arena), ..Answer::of(arguments, self.arena) });
        }
    }

    /// A tool call that is already an answer.
    pub fn push(&mut self, call: Answer<'a>) {
        self.list.push(call);
    }

    #[inline]
    pub fn reason(&mut self, piece: Node<'a>) {
        if piece.is_string() {
            self.reasoning.push(piece);
        }
    }

    pub fn refuse(&mut self) {
        self.prose.finish = Some(Finish::Refusal);
    }

    /// Whether the open choice has called a tool.
    #[inline]
    pub fn has_calls(&self) -> bool {
        self.list.len() > self.choice
    }

    /// Whether anything has been said in the open choice.
    pub fn has_begun(&self) -> bool {
        self.has_calls() || self.prose.text.is_some() || self.prose.finish.is_some()
    }

    #[inline]
    pub fn end_choice(&mut self, ending: Ending) {
        let mut prose = std::mem::take(&mut self.prose);
        if let Some(joined) = self.joined.take() {
            prose.text = Some(joined.into_bump_str());
        }
        let ending = prose.finish.map_or(ending, Ending::Finished);
        if let Ending::Failed | Ending::Paused = ending {
            self.list.truncate(self.choice);
            self.otherwise = match ending {
                Ending::Paused => Outcome::Skipped(Reason::Unfinished),
                _ => Outcome::ProviderError(ProviderError::BROKE_OFF),
            };
        } else if self.has_calls() {
            let calls = &mut self.list[self.choice..];
            calls.iter_mut().for_each(|call| call.finish = Some(Finish::Tool));
            end_calls(calls, ending);
        } else {
            self.list.push(prose.ended(ending).after(self.reasoning.iter().copied(), self.arena));
        }
        self.reasoning.clear();
        self.choice = self.list.len();
    }

    /// Ends the only choice, or the last.
    #[inline]
    pub fn end(mut self, ending: Ending) -> Outcome<'a> {
        self.end_choice(ending);
        self.outcome()
    }

    #[inline]
    pub fn outcome(self) -> Outcome<'a> {
        match self.list.into_bump_slice() {
            [] => self.otherwise,
            [first, ..] if first.is_redacted() => Outcome::NoOutput(Reason::Redacted),
            answers => Outcome::Answered(answers),
        }
    }
}

impl<'a> Answer<'a> {
    /// The answer that a value of a record is.
    #[inline]
    pub fn of(value: Node<'a>, arena: &'a Arena) -> Self {
        Answer::of_decoded(value, value.str_in(arena), arena)
    }

    /// [`Answer::of`], given the value's `text` if it is a string.
    #[inline(always)]
    pub(super) fn of_decoded(value: Node<'a>, text: Option<&'a str>, arena: &'a Arena) -> Self {
        let (text, origin) = match text {
            Some(text) => (Some(text), Origin::Text),
            None if value.is_null() => (None, Origin::Text),
            None if value.source().is_empty() => (Some(compact(value, arena)), Origin::Columns),
            None => (Some(value.source()), Origin::Inline),
        };
        Answer { text, origin, ..Answer::default() }
    }

    /// A tool call stays one through a normal end.
    #[inline]
    pub(super) fn ended(self, ending: Ending) -> Self {
        match ending {
            Ending::Finished(Finish::Stop) if self.finish == Some(Finish::Tool) => self,
            Ending::Finished(finish) => Answer { finish: Some(finish), ..self },
            Ending::Malformed => Answer { malformed: true, ..self },
            Ending::Unknown | Ending::Failed | Ending::Paused => self,
        }
    }

    /// Keeps the reasoning that came before this answer, if the answer is blank.
    #[inline]
    pub(super) fn after(self, reasoning: impl IntoIterator<Item = Node<'a>>, arena: &'a Arena) -> Self {
        let mut pieces = reasoning.into_iter().peekable();
        if pieces.peek().is_none() || self.text.is_some_and(|text| !text.trim_ascii().is_empty()) {
            return self;
        }
        let mut joined = String::new_in(arena);
        joined.extend(pieces.filter_map(|piece| piece.str_in(arena)));
        Answer { reasoning: Some(joined.into_bump_str()).filter(|text| !text.is_empty()), ..self }
    }

    /// Whether the text is what LiteLLM, OpenInference or Langfuse leave in place of an output.
    #[inline]
    fn is_redacted(&self) -> bool {
        matches!(self.text, Some("redacted-by-litellm" | "__REDACTED__" | "<truncated due to size exceeding limit>"))
    }
}

impl<'a> Outcome<'a> {
    #[inline(always)]
    pub(super) fn one(answer: Answer<'a>, arena: &'a Arena) -> Self {
        if answer.is_redacted() {
            return Outcome::NoOutput(Reason::Redacted);
        }
        Outcome::Answered(std::slice::from_ref(arena.alloc(answer)))
    }

    /// None unless the call was answered.
    #[inline]
    pub fn answers(self) -> &'a [Answer<'a>] {
        match self {
            Outcome::Answered(answers) => answers,
            _ => &[],
        }
    }

    /// The text of the first answer.
    pub fn text(self) -> Option<&'a str> {
        self.answers().first()?.text
    }

    /// Whether there is no output, for this reason.
    pub fn lacks(self, reason: Reason) -> bool {
        matches!(self, Outcome::NoOutput(it) if it == reason)
    }

    pub(super) fn map(self, arena: &'a Arena, change: impl Fn(Answer<'a>) -> Answer<'a>) -> Self {
        match self {
            Outcome::Answered(answers) => {
                Outcome::Answered(arena.alloc_slice_fill_iter(answers.iter().copied().map(change)))
            }
            other => other,
        }
    }

    /// Applies a finish reason that the log keeps apart from the answers.
    pub(super) fn ended(self, ending: Ending, arena: &'a Arena) -> Self {
        match (self, ending) {
            (_, Ending::Unknown) => self,
            (Outcome::Answered(_), Ending::Failed) => Outcome::ProviderError(ProviderError::BROKE_OFF),
            (Outcome::Answered(_), Ending::Paused) => Outcome::Skipped(Reason::Unfinished),
            (Outcome::Answered(answers), _) => {
                let answers = arena.alloc_slice_copy(answers);
                end_calls(answers, ending);
                Outcome::Answered(answers)
            }
            _ => self,
        }
    }
}

/// Ends the answers of one turn. A limit on tokens can only have cut the last of its tool calls.
fn end_calls(answers: &mut [Answer<'_>], ending: Ending) {
    let last = answers.len().saturating_sub(1);
    for (nth, answer) in answers.iter_mut().enumerate() {
        if nth == last || answer.tool.is_none() || ending != Ending::Finished(Finish::Length) {
            *answer = answer.ended(ending);
        }
    }
}

fn compact<'a>(value: Node<'_>, arena: &'a Arena) -> &'a str {
    let mut text = String::with_capacity_in(256, arena);
    // Writing to memory cannot fail.
    let _ = json::write_compact(&mut text, value);
    text.into_bump_str()
}
