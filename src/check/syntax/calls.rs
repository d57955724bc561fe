//! Tool calls that a server failed to parse, and so left in the text.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::Diagnosis;
use super::candidate::{JsonSpan, JsonState, Rank};
use super::pieces::{Piece, TextPieces};
use crate::check::Kind;
use crate::json::{Arena, Problem};

/// Every family of models spells its tags differently, but names them with the same few words.
const CALL: &str = r"(?x)
    [<\[] [^<>\[\]\s]{0,24} (?i-u: tool (?u:[_▁-])? (call|use|request|code|name) | function_?call | python_(start|tag)
        | action_start | start_action ) [^<>\[\]\n]{0,80} [>\]]
    | < [^<>\s]{0,24} (function|invoke|tool) (= | \x20name=)
    | to=functions\. | ```tool_c(ode|all) | (^|\s) call: [0-9A-Za-z_.-]+ (\{|$)";

/// Markup that gives each argument its own tag, or a call in Python. JSON after it is one argument, not the answer.
const ARGUMENT: &str = r"(?x)
    < [^<>\s]{0,24} (parameter (= | \x20name=) | arg_key>)
    | (^|\|>) \s* \[? [a-z_][0-9A-Za-z_.]* \( [0-9A-Za-z_]+ =";

/// The key that names the tool, in a call that is written as JSON.
const NAME: &str = r#"["'](?:name|tool|tool_name|function|action|recipient_name)["']\s*:\s*["']([^"'\n]{1,80})["']"#;
const ARGUMENTS: &str = r#"["'](arguments|parameters|params|args|input|tool_input|action_input)["']\s*:"#;
/// A line that opens with `name(`, `name{` or `<name>`, or has only a name before the JSON.
const DIRECT: &str = r"(?m)^[\s\[`<]*(?:print\()?(?:[a-z_]+[.:])?([0-9A-Za-z_-]+)(?:[(>]|:?\s*\{)";

macro_rules! regex {
    ($pattern:expr) => {{
        static REGEX: LazyLock<Regex> = LazyLock::new(|| Regex::new($pattern).expect("the pattern is valid"));
        &*REGEX
    }};
}

/// A call in a model's own markup, unless the markup only wraps intact JSON. `answer` is the likeliest JSON.
pub(super) fn in_markup(pieces: &TextPieces<'_>, answer: Option<&JsonSpan<'_>>) -> Option<Diagnosis<'static>> {
    let json = answer.filter(|answer| match &answer.content {
        // In `[book(town="Brest")]`, only the bracket is JSON.
        JsonState::Faulty { fault, .. } => {
            fault.token > answer.span.start + 1 || fault.problem != Problem::ExpectedValue
        }
        _ => true,
    });
    let outside = after_reasoning(pieces, json.map_or(pieces.text.len(), |json| json.span.start));
    let text = &pieces.text[outside.clone()];
    // Most text before an answer has none of the signs that the patterns need, and they are slow to compile.
    let has_sign = memchr::memchr3(b'<', b'[', b'=', text.as_bytes()).is_some();
    if !has_sign && !text.contains("call:") && !text.contains("tool_c") {
        return None;
    }
    let is_wrapped = answer.is_some_and(|answer| answer.is_intact() && answer.rank != Rank::Scalar);
    let call = || regex!(CALL).find(text).filter(|_| !is_wrapped);
    let mark = call().or_else(|| regex!(ARGUMENT).find(text))?;
    Some(diagnosis(outside.start, mark.range()))
}

/// The call in `text`, a turn that should have held any call in a field of its own. Markup counts whatever it
/// wraps, and so do a call in JSON and `name(...)`. `is_tool` says whether a name is that of a tool on offer.
pub fn leaked_call<'a>(text: &'a str, is_tool: &dyn Fn(&str) -> bool, arena: &'a Arena) -> Option<Diagnosis<'static>> {
    let outside = after_reasoning(&TextPieces::cut(text, None, false, arena), text.len());
    let text = &text[outside.clone()];
    let as_json = || {
        let arguments = regex!(ARGUMENTS).captures(text)?;
        let mut names = regex!(NAME).captures_iter(text).filter_map(|found| found.get(1));
        names.find(|name| &arguments[1] == "arguments" || is_tool(name.as_str().trim_start_matches("functions.")))
    };
    let direct = || regex!(DIRECT).captures_iter(text).filter_map(|found| found.get(1)).find(|it| is_tool(it.as_str()));
    // Inside an answer that is JSON, a tag is only the content of a string.
    let before_json = if text.trim_ascii_start().starts_with('{') { "" } else { text };
    let mark = regex!(CALL).find(before_json).or_else(|| regex!(ARGUMENT).find(before_json));
    Some(diagnosis(outside.start, mark.or_else(as_json).or_else(direct)?.range()))
}

/// The text before `end` that follows all reasoning, in which a model may rehearse a call.
fn after_reasoning(pieces: &TextPieces<'_>, end: usize) -> Range<usize> {
    let reasoning = pieces.list.iter().filter(|piece| matches!(piece, Piece::Reasoning(_)));
    reasoning.map(|piece| piece.span().end).rfind(|&start| start <= end).unwrap_or(0)..end
}

fn diagnosis(offset: usize, mark: Range<usize>) -> Diagnosis<'static> {
    Diagnosis::new(
        Kind::ToolMarkup,
        "found a tool call written out in the text",
        offset + mark.start..offset + mark.end,
    )
}
