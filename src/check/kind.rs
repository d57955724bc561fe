//! The one table of error kinds. Reports, `tamis explain` and docs/errors.md all come from it.

use std::fmt;

use super::Layer;

macro_rules! kinds {
    ($($kind:ident => $name:literal, $layer:ident, $meaning:literal, $cure:literal;)*) => {
        /// A cause of failure in the syntax or schema layer, in order of precedence.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Kind {
            $(#[doc = $meaning] $kind,)*
        }

        impl Kind {
            pub const ALL: &[Kind] = &[$(Kind::$kind),*];

            pub fn name(self) -> &'static str {
                match self { $(Kind::$kind => $name,)* }
            }

            pub fn layer(self) -> Layer {
                match self { $(Kind::$kind => Layer::$layer,)* }
            }

            pub fn meaning(self) -> &'static str {
                match self { $(Kind::$kind => $meaning,)* }
            }

            /// What usually makes it go away.
            pub fn cure(self) -> &'static str {
                match self { $(Kind::$kind => $cure,)* }
            }
        }
    };
}

kinds! {
    TooLarge => "too_large", Syntax,
        "The answer is longer than the limit: 16 MiB, or the contract's `max_response_bytes`.",
        "Lower the output token limit, or raise `max_response_bytes` if such answers are expected.";
    TooDeep => "too_deep", Syntax,
        "Lists and objects are nested more than 128 deep.",
        "The model is usually in a loop: flatten a recursive schema, or bound its depth in the prompt.";
    Repetition => "repetition", Syntax,
        "The answer never completes, and ends in one piece repeated over and over.",
        "A higher token limit will not help. Bound lists and strings, ask for JSON in the prompt as well as by mode, or add a repetition penalty.";
    Truncated => "truncated", Syntax,
        "The answer is cut off before its JSON is complete.",
        "Raise the output token limit, which reasoning also uses up, or ask for less. If the finish reason is not `length`, check the stop sequences.";
    RejectedByApp => "rejected_by_app", Syntax,
        "The application logged its own parsing or validation error, and not the answer.",
        "Log the raw answer beside the error, so that its cause can be named.";
    AnswerInReasoning => "answer_in_reasoning", Syntax,
        "The content is empty, and the JSON is in the reasoning field.",
        "Check that the server's reasoning parser suits the model, or turn reasoning off for structured output.";
    ToolMarkup => "tool_markup", Syntax,
        "A tool call stayed in the text, in the model's own markup or as JSON.",
        "Turn on the server's tool-call parser, and check that it and the chat template suit the model.";
    Refusal => "refusal", Syntax,
        "The model or the provider's filter declined to answer.",
        "Read the inputs that were refused, and give the schema a way to say that there is no answer.";
    Empty => "empty", Syntax,
        "The answer is blank or null.",
        "Retry. If it is frequent, check the stop sequences, and that the answer is not in a tool call or another field.";
    NoJson => "no_json", Syntax,
        "The answer is prose or another format, with no JSON in it.",
        "Turn on the provider's structured output, or ask for JSON and show an example.";
    Restarted => "restarted", Syntax,
        "The answer begins again inside itself.",
        "Check for a stream that was resumed or joined twice, and for a prefill that the model repeats.";
    DuplicateKey => "duplicate_key", Syntax,
        "An object has the same key twice, so parsers disagree on its value.",
        "Turn on strict structured output. Where several values are wanted, make the field a list.";
    NonFiniteNumber => "non_finite_number", Syntax,
        "A number is `NaN` or `Infinity`, which JSON cannot hold.",
        "Make the field nullable, and ask for null when there is no value.";
    InvalidNumber => "invalid_number", Syntax,
        "A number has a leading zero, a separator, a unit or arithmetic in it.",
        "Ask for the computed value in plain digits. Make codes with leading zeros strings.";
    TrailingComma => "trailing_comma", Syntax,
        "A comma has nothing after it.",
        "Turn on JSON mode or structured output, and check the prompt's examples for the same slip.";
    Comment => "comment", Syntax,
        "The JSON has a comment in it.",
        "Take comments out of the prompt's examples, and give the model a field for its remarks.";
    PythonLiteral => "python_literal", Syntax,
        "The answer is written as Python: single quotes, `True`, `False` or `None`.",
        "Put examples into the prompt with `json.dumps`, not `str`, and check that the logger does the same.";
    UnquotedKey => "unquoted_key", Syntax,
        "A key has no quotes, as in JavaScript.",
        "Show the shape as JSON rather than as a TypeScript type, or turn on JSON mode.";
    UnicodePunctuation => "unicode_punctuation", Syntax,
        "A curly quote, a full-width sign or an unusual space stands where JSON needs ASCII.",
        "Check that no editor has restyled the prompt's examples, or turn on JSON mode.";
    UnescapedQuote => "unescaped_quote", Syntax,
        "A string holds a double quote with no backslash before it.",
        "Turn on structured output, which matters most for fields that quote their input.";
    ControlCharacter => "control_character", Syntax,
        "A string holds a raw line break, tab or other control character.",
        "Turn on structured output, or ask for a list of lines rather than one long string.";
    InvalidEscape => "invalid_escape", Syntax,
        "A backslash starts no JSON escape, or an escape is half of a surrogate pair.",
        "Turn on structured output. For LaTeX, patterns and Windows paths, ask for doubled backslashes.";
    MissingDelimiter => "missing_delimiter", Syntax,
        "A comma, a colon or a closing quote is missing.",
        "Turn on JSON mode or structured output.";
    UnbalancedBrackets => "unbalanced_brackets", Syntax,
        "A bracket is missing, stray, doubled or of the wrong kind.",
        "Turn on structured output, or flatten the schema. If you prefill `{`, log it with the answer; check templates for `{{`.";
    Placeholder => "placeholder", Syntax,
        "`...` or `<value>` stands for data.",
        "Take `...` and `<placeholders>` out of the prompt's examples, and ask for every item in full.";
    InvalidJson => "invalid_json", Syntax,
        "The JSON is broken in some other way, such as a bare word for a value.",
        "Read the examples, and turn on structured output.";
    MultipleValues => "multiple_values", Syntax,
        "The answer holds several JSON values where one was expected.",
        "Ask for exactly one value. If there can be several results, give the schema a list for them.";
    ReasoningLeak => "reasoning_leak", Syntax,
        "The JSON is intact, but the model's reasoning is in the answer with it.",
        "Turn on the server's reasoning parser, so that reasoning goes to a field of its own.";
    SpecialToken => "special_token", Syntax,
        "The JSON is intact, but a token of the chat template is in the answer with it.",
        "Check the server's chat template, stop tokens and tool-call parser.";
    CodeFence => "code_fence", Syntax,
        "The JSON is intact, but inside a Markdown code fence.",
        "Turn on JSON mode, or ask for bare JSON and take the fences out of the prompt's examples.";
    SurroundingText => "surrounding_text", Syntax,
        "The JSON is intact, but has other text before or after it.",
        "Turn on JSON mode, or ask for JSON alone and give the model a field for its remarks.";
    NoToolCall => "no_tool_call", Schema,
        "The contract is a list of tools, and the answer calls none.",
        "Force a call with `tool_choice`, or leave out turns that need none with `--where`.";
    UnknownTool => "unknown_tool", Schema,
        "The answer calls a tool that the contract does not list.",
        "Add the tool to the contract, or take its name out of the prompt.";
    SchemaEcho => "schema_echo", Schema,
        "The answer repeats the schema instead of filling it in.",
        "Show an example answer, and pass the schema as a response format rather than in the prompt.";
    WrapperKey => "wrapper_key", Schema,
        "The expected answer sits one key down, inside another object.",
        "Show an example of the top level, or turn on strict structured output.";
    UnknownVariant => "unknown_variant", Schema,
        "The tag that selects a branch of a union is absent or unknown.",
        "List the tags in the prompt, and put the tag first in each branch.";
    RenamedField => "renamed_field", Schema,
        "A required key is missing, and a similar one stands in its place.",
        "Use one spelling in the prompt, its examples and the schema, or adopt the name that the model prefers.";
    MissingField => "missing_field", Schema,
        "A required key is absent.",
        "Name the field in the prompt. If it can be unknown, make it nullable and ask for null.";
    ExtraField => "extra_field", Schema,
        "An object has a key that the schema does not allow.",
        "Turn on strict structured output, or add the field if the model keeps needing it.";
    DoubleEncoded => "double_encoded", Schema,
        "An object or a list is given as a string of JSON.",
        "Show the nested value in an example, and check that nothing serialises it twice.";
    QuotedScalar => "quoted_scalar", Schema,
        "A number, a boolean or null is given as a string.",
        "Show the value without quotes in the prompt's examples, or turn on strict structured output.";
    NullNotAllowed => "null_not_allowed", Schema,
        "A value is null where the schema does not allow it.",
        "Make the field nullable, or say what to write when the value is unknown.";
    FloatForInteger => "float_for_integer", Schema,
        "An integer is written with a fraction or an exponent, such as `2.0`.",
        "Show whole numbers in the prompt's examples.";
    WrongType => "wrong_type", Schema,
        "A value has another type than the schema asks for.",
        "Give the type in the field's description with an example, or turn on strict structured output.";
    EnumCase => "enum_case", Schema,
        "A value is one of those allowed, but for its case.",
        "List the values in the prompt exactly as the schema spells them.";
    NotInEnum => "not_in_enum", Schema,
        "A value is not on the schema's list of allowed values.",
        "List the values in the prompt, and add one such as `other` for what fits none.";
    OutOfRange => "out_of_range", Schema,
        "A number is below its minimum or above its maximum.",
        "State the range and the unit in the field's description, since strict modes may not enforce bounds.";
    NotMultiple => "not_multiple", Schema,
        "A number is not a multiple of `multipleOf`.",
        "State the precision, or ask for an integer in the smallest unit.";
    WrongLength => "wrong_length", Schema,
        "A string, a list or an object is too short or too long.",
        "State the limit in the field's description. Models count characters badly, so ask for less than the limit.";
    MissingTimezone => "missing_timezone", Schema,
        "A date and time is right but for its missing offset.",
        "Show an example that ends in `Z` or `+02:00`, and say which zone the input is in.";
    BadFormat => "bad_format", Schema,
        "A string is not the date, address or other `format` that the schema asks for.",
        "Show an example in the field's description, and allow null for what the input does not say.";
    PatternMismatch => "pattern_mismatch", Schema,
        "A string does not match its `pattern`.",
        "Describe the pattern in words, with an example.";
    DuplicateItems => "duplicate_items", Schema,
        "A list repeats an item in spite of `uniqueItems`.",
        "Ask for distinct items, and check that `minItems` does not force padding.";
    OtherConstraint => "other_constraint", Schema,
        "Another keyword of the schema is not met, such as `not` or `contains`.",
        "State the constraint in the prompt, or write it as a rule, which is counted under its own name.";
}

impl Kind {
    pub fn from_name(name: &str) -> Option<Kind> {
        Kind::ALL.iter().copied().find(|kind| kind.name() == name)
    }
}

/// A set of kinds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Kinds(u64);

impl Kinds {
    /// The errors that an application can cope with and lose nothing.
    pub const TOLERABLE: Kinds = Kinds(
        1 << Kind::ReasoningLeak as u32
            | 1 << Kind::SpecialToken as u32
            | 1 << Kind::CodeFence as u32
            | 1 << Kind::SurroundingText as u32
            | 1 << Kind::ExtraField as u32
            | 1 << Kind::QuotedScalar as u32
            | 1 << Kind::FloatForInteger as u32
            | 1 << Kind::EnumCase as u32
            | 1 << Kind::MissingTimezone as u32,
    );

    pub fn insert(&mut self, kind: Kind) {
        self.0 |= 1 << kind as u32;
    }

    pub fn contains(self, kind: Kind) -> bool {
        self.0 & 1 << kind as u32 != 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn union(self, other: Kinds) -> Kinds {
        Kinds(self.0 | other.0)
    }

    /// Those that are in `other`, and those that are not.
    pub fn partition(self, other: Kinds) -> (Kinds, Kinds) {
        (Kinds(self.0 & other.0), Kinds(self.0 & !other.0))
    }

    /// In order of precedence.
    pub fn iter(mut self) -> impl Iterator<Item = Kind> {
        std::iter::from_fn(move || {
            let kind = *Kind::ALL.get(self.0.trailing_zeros() as usize)?;
            self.0 &= self.0 - 1;
            Some(kind)
        })
    }
}

impl FromIterator<Kind> for Kinds {
    fn from_iter<I: IntoIterator<Item = Kind>>(kinds: I) -> Self {
        Kinds(kinds.into_iter().fold(0, |bits, kind| bits | 1 << kind as u32))
    }
}

/// The names, with commas between them.
impl fmt::Display for Kinds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.iter().map(Kind::name).collect::<Vec<_>>().join(", "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_holds_the_table() {
        for layer in [Layer::Syntax, Layer::Schema] {
            let kinds = Kind::ALL.iter().filter(|kind| kind.layer() == layer);
            let rows = kinds.map(|kind| format!("| `{}` | {} | {} |\n", kind.name(), kind.meaning(), kind.cure()));
            let table = format!("| Error | Meaning | Usual cure |\n|---|---|---|\n{}\n", rows.collect::<String>());
            assert!(include_str!("../../docs/errors.md").contains(&table), "docs/errors.md should hold:\n\n{table}");
        }
    }
}
