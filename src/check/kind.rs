//! The one table of error kinds. Reports, `tamis explain` and docs/errors.md all come from it.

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
    TooLarge => "too_large", Syntax, "", "";
    TooDeep => "too_deep", Syntax, "", "";
    Repetition => "repetition", Syntax, "", "";
    Truncated => "truncated", Syntax, "", "";
    Refusal => "refusal", Syntax, "", "";
    Empty => "empty", Syntax, "", "";
    NoJson => "no_json", Syntax, "", "";
    DuplicateKey => "duplicate_key", Syntax, "", "";
    NonFiniteNumber => "non_finite_number", Syntax, "", "";
    InvalidNumber => "invalid_number", Syntax, "", "";
    TrailingComma => "trailing_comma", Syntax, "", "";
    Comment => "comment", Syntax, "", "";
    PythonLiteral => "python_literal", Syntax, "", "";
    UnquotedKey => "unquoted_key", Syntax, "", "";
    UnicodePunctuation => "unicode_punctuation", Syntax, "", "";
    UnescapedQuote => "unescaped_quote", Syntax, "", "";
    ControlCharacter => "control_character", Syntax, "", "";
    InvalidEscape => "invalid_escape", Syntax, "", "";
    MissingDelimiter => "missing_delimiter", Syntax, "", "";
    UnbalancedBrackets => "unbalanced_brackets", Syntax, "", "";
    InvalidJson => "invalid_json", Syntax, "", "";
    ReasoningLeak => "reasoning_leak", Syntax, "", "";
    SpecialToken => "special_token", Syntax, "", "";
    CodeFence => "code_fence", Syntax, "", "";
    MultipleValues => "multiple_values", Syntax, "", "";
    SurroundingText => "surrounding_text", Syntax, "", "";
    NoToolCall => "no_tool_call", Schema, "", "";
    UnknownTool => "unknown_tool", Schema, "", "";
    SchemaEcho => "schema_echo", Schema, "", "";
    WrapperKey => "wrapper_key", Schema, "", "";
    UnknownVariant => "unknown_variant", Schema, "", "";
    RenamedField => "renamed_field", Schema, "", "";
    MissingField => "missing_field", Schema, "", "";
    ExtraField => "extra_field", Schema, "", "";
    DoubleEncoded => "double_encoded", Schema, "", "";
    QuotedScalar => "quoted_scalar", Schema, "", "";
    NullNotAllowed => "null_not_allowed", Schema, "", "";
    FloatForInteger => "float_for_integer", Schema, "", "";
    WrongType => "wrong_type", Schema, "", "";
    EnumCase => "enum_case", Schema, "", "";
    NotInEnum => "not_in_enum", Schema, "", "";
    OutOfRange => "out_of_range", Schema, "", "";
    NotMultiple => "not_multiple", Schema, "", "";
    WrongLength => "wrong_length", Schema, "", "";
    MissingTimezone => "missing_timezone", Schema, "", "";
    BadFormat => "bad_format", Schema, "", "";
    PatternMismatch => "pattern_mismatch", Schema, "", "";
    DuplicateItems => "duplicate_items", Schema, "", "";
    OtherConstraint => "other_constraint", Schema, "", "";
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
    pub fn insert(&mut self, kind: Kind) {
        self.0 |= 1 << kind as u32;
    }

    pub fn contains(self, kind: Kind) -> bool {
        self.0 & 1 << kind as u32 != 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn iter(self) -> impl Iterator<Item = Kind> {
        Kind::ALL.iter().copied().filter(move |&kind| self.contains(kind))
    }
}
