//! Why a record has no response.

macro_rules! reasons {
    ($($reason:ident => $text:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Reason {
            $($reason,)*
        }

        impl Reason {
            /// Saved reports hold this text and are added up by it, so it never changes.
            pub fn text(self) -> &'static str {
                match self { $(Reason::$reason => $text,)* }
            }

            pub fn from_text(text: &str) -> Option<Reason> {
                match text { $($text => Some(Reason::$reason),)* _ => None }
            }
        }
    };
}

reasons! {
    NoField => "no known response field",
    Ambiguous => "several possible response fields",
    Unexplained => "failures that may or may not be rejected answers",
    NotAtPath => "nothing at the response path",
    UnknownBody => "bodies in an unknown layout",
    NotLogged => "calls logged without their output",
    Redacted => "outputs redacted or cut by the logger",
    Offloaded => "outputs stored in S3, outside the log",
    Unfinished => "unfinished calls",
    NotACall => "steps that are not model calls",
    BatchRequest => "batch requests",
    Fragment => "streaming fragments",
    Printed => "responses printed by Python, not saved as JSON",
    BuiltInTool => "turns that only use a tool of the provider's own",
    Repeated => "second records of a call",
    LogEvent => "OpenTelemetry log events, which can repeat the spans",

    NoTime => "records with no time to hold against --since or --until",
    TooEarly => "records before --since",
    TooLate => "records at or after --until",
    Unwanted => "records for which --where is false",
    Undecided => "records on which --where cannot be evaluated",

    NoRoute => "records that match no route",
    Prose => "turns in prose, with no tool call",
    NoSchema => "records with no schema",
    UnusableSchema => "records whose schema cannot be used",
    LargeSchema => "records whose schema is too large",
}

impl Reason {
    /// Whether a filter left the record out.
    pub fn is_filter(self) -> bool {
        matches!(self, Reason::NoTime | Reason::TooEarly | Reason::TooLate | Reason::Unwanted | Reason::Undecided)
    }

    /// Whether such records tend to be the failures, so that even a few make the rest no fair sample.
    /// A reference and a prediction differ just where the model is wrong.
    pub fn hides_failure(self) -> bool {
        matches!(self, Reason::Ambiguous | Reason::Unexplained)
    }

    /// Whether the model answered, and the way it was logged hides what it said.
    pub fn hides_answer(self) -> bool {
        matches!(self, Reason::Redacted | Reason::Offloaded | Reason::Printed | Reason::Fragment)
    }

    /// Whether the record has an answer that the contract could not judge, which a gate counts against passing.
    pub fn is_unjudged(self) -> bool {
        matches!(self, Reason::NoRoute | Reason::NoSchema | Reason::UnusableSchema | Reason::LargeSchema)
    }
}

impl std::fmt::Display for Reason {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.text())
    }
}
