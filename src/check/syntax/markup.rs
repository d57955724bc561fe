//! The marks that chat templates, reasoning models and Markdown leave around an answer.

/// No special token or tag is longer.
const LONGEST: usize = 48;

/// A longer run of marks counts as several fences.
const LONGEST_FENCE: usize = 16;

const REASONING_TAGS: &[&str] = &[
    "think",
    "thinking",
    "thought",
    "thoughts",
    "reasoning",
    "reason",
    "reflection",
    "analysis",
    "scratchpad",
    "scratch_pad",
    "inner_monologue",
    "chain_of_thought",
    "thought_process",
    "thinking_process",
    "cot",
];

/// Tags that a prompt asks for, to be put around the answer.
const ANSWER_TAGS: &[&str] = &["answer", "final_answer", "json", "output", "response", "result"];

/// Special tokens that look like tags.
const ANGLE_TOKENS: &[&str] = &[
    "s",
    "bos",
    "eos",
    "eot",
    "eom",
    "eod",
    "eop",
    "sop",
    "pad",
    "unk",
    "sep",
    "cls",
    "mask",
    "endoftext",
    "im_start",
    "im_end",
    "tool_call",
    "tool_calls",
    "toolcall",
    "function_call",
];

const ANGLE_TOKEN_FAMILIES: &[&str] =
    &["start_of_", "end_of_", "extra_id_", "unused", "special_", "ctrl", "0x", "function="];

const SQUARE_TOKENS: &[&str] =
    &["INST", "TOOL_CALLS", "TOOL_RESULTS", "ARGS", "EOS", "BOS", "PAD", "UNK", "SEP", "CLS", "MASK", "gMASK"];

/// Words that a template writes straight after a token.
const ROLES: &[&str] = &["assistant", "user", "system", "model", "json"];

/// Reasoning whose marks are plain words, and so count only at the very start: its opening and its end.
const PLAIN_REASONING: [(&str, &str); 2] = [("analysis", "assistantfinal"), ("Thinking...", "...done thinking.")];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Markup {
    /// A fence that names a language can only open a block.
    Fence {
        names_language: bool,
    },
    /// The backtick of inline code.
    Tick,
    Token,
    /// A token that also ends any reasoning before it.
    AnswerChannel,
    ReasoningStart,
    ReasoningEnd,
    AnswerTag,
}

/// Whether markup can begin with this byte.
pub const fn may_begin(byte: u8) -> bool {
    matches!(byte, b'`' | b'~' | b'\'' | b'<' | b'[' | 0xe2)
}

/// The markup with which `text` begins, and its length.
pub fn leading(text: &str) -> Option<(Markup, usize)> {
    match *text.as_bytes().first()? {
        mark @ (b'`' | b'~' | b'\'') => fence(text, mark),
        b'<' => angled(text),
        b'[' => {
            let (name, length) = enclosed(text, "[", "]")?;
            let bare = name.trim_start_matches('/');
            let token = || SQUARE_TOKENS.contains(&bare) || bare.starts_with('|') && bare.ends_with('|');
            reasoning_tag(name)
                .filter(|_| bare == "THINK")
                .or(token().then_some(Markup::Token))
                .map(|markup| (markup, length))
        }
        0xe2 => enclosed(text, "◁", "▷").and_then(|(name, length)| Some((reasoning_tag(name)?, length))),
        _ => None,
    }
}

/// The length of the reasoning with which `text` begins, if its marks are plain words.
pub fn plain_reasoning(text: &str) -> Option<usize> {
    let (_, end) = PLAIN_REASONING.into_iter().find(|(opening, _)| text.trim_ascii_start().starts_with(opening))?;
    text.find(end).map(|at| at + end.len())
}

fn fence(text: &str, mark: u8) -> Option<(Markup, usize)> {
    let marks = text.bytes().take(LONGEST_FENCE).take_while(|&byte| byte == mark).count();
    if marks < 3 {
        return (mark == b'`').then_some((Markup::Tick, marks));
    }
    let info = text[marks..].trim_start_matches(' ');
    let is_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"+-_/.:".contains(byte);
    let (language, after) = info.split_at(info.bytes().take_while(is_name).count());
    let names_language = language.starts_with(|c: char| c.is_ascii_alphabetic())
        && (language.eq_ignore_ascii_case("json") || after.trim_start_matches(' ').starts_with(['\n', '\r', '{', '[']));
    Some((Markup::Fence { names_language }, if names_language { text.len() - after.len() } else { marks }))
}

fn angled(text: &str) -> Option<(Markup, usize)> {
    let (name, mut length) = enclosed(text, "<<", ">>").or_else(|| enclosed(text, "<", ">"))?;
    let bare = name.trim_matches(['|', '｜']);
    let is_barred = bare.len() < name.len();
    let after = &text[length..];
    let word = &after[..after.bytes().take_while(u8::is_ascii_alphabetic).count()];
    let markup = if name == "channel|" {
        Markup::ReasoningEnd
    } else if is_barred && bare == "channel" {
        length += word.len();
        if matches!(word, "analysis" | "thought") { Markup::ReasoningStart } else { Markup::AnswerChannel }
    } else if let Some(markup) = reasoning_tag(bare) {
        markup
    } else if is_barred || is_angle_token(name.trim_matches('/')) {
        length += if ROLES.contains(&word) { word.len() } else { 0 };
        Markup::Token
    } else if is_one_of(name.trim_start_matches('/'), ANSWER_TAGS) {
        Markup::AnswerTag
    } else {
        return None;
    };
    Some((markup, length))
}

fn is_angle_token(name: &str) -> bool {
    let begins = |family: &&str| name.get(..family.len()).is_some_and(|start| start.eq_ignore_ascii_case(family));
    matches!(name, "SYS" | "function") || is_one_of(name, ANGLE_TOKENS) || ANGLE_TOKEN_FAMILIES.iter().any(begins)
}

/// Reads `think`, `/think`, `seed:think`, `begin_of_thought`, `END_THINKING` and the like.
fn reasoning_tag(name: &str) -> Option<Markup> {
    let without =
        |prefix: &&str| name.split_at_checked(prefix.len()).filter(|(start, _)| start.eq_ignore_ascii_case(prefix));
    let (markup, (_, rest)) = match ["/", "end_of_", "end_"].iter().find_map(without) {
        Some(parts) => (Markup::ReasoningEnd, parts),
        None => (Markup::ReasoningStart, ["begin_of_", "start_of_", "begin_", "start_", ""].iter().find_map(without)?),
    };
    is_one_of(rest.split(' ').next()?.rsplit(':').next()?, REASONING_TAGS).then_some(markup)
}

fn is_one_of(name: &str, names: &[&str]) -> bool {
    names.iter().any(|known| known.eq_ignore_ascii_case(name))
}

/// The short name between `open` and `close` at the start of `text`, and the length of all three.
fn enclosed<'t>(text: &'t str, open: &str, close: &str) -> Option<(&'t str, usize)> {
    let rest = text.strip_prefix(open)?;
    let stop = close.as_bytes()[0];
    let length =
        rest.bytes().take(LONGEST).position(|byte| byte == stop || matches!(byte, b'\n' | b'<' | b'{' | b'['))?;
    rest[length..].starts_with(close).then(|| (&rest[..length], open.len() + length + close.len()))
}
