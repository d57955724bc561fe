//! The words in the name of a record's field.

/// What providers, tracers and applications call a model's words, the names of the tools that it called included.
const MODEL_WORDS: &str = "answer args argument assistant body candidate choice completion content conversation delta \
    error event exception explanation generated generation history justification logprob message output parsed pred \
    prediction rationale raw reasoning refusal reply resp response result summary text thinking thought tool \
    traceback transcript";

/// A name that ends in one of these tells about a text and does not hold it: `response_format`, `reasoning_effort`.
const ABOUT_A_TEXT: &str = "budget choice class code cost count effort enabled format id index kind latency length \
    level mode model ms schema score size status time timestamp token type usd version";

/// The words of a name in snake case, in camel case or with spaces.
#[derive(Clone, Copy)]
pub struct Words<'n>(pub &'n str);

impl<'n> Words<'n> {
    /// Whether any word is in `list`, whose words are singular, in lower case, and parted by spaces.
    pub fn any_of(self, list: &str) -> bool {
        self.iter().any(|word| is_among(word, list))
    }

    pub fn ends_in(self, list: &str) -> bool {
        self.iter().last().is_some_and(|word| is_among(word, list))
    }

    /// Whether a field of this name may hold what a model wrote.
    pub fn name_model_text(self) -> bool {
        self.any_of(MODEL_WORDS) && !(self.iter().count() > 1 && self.ends_in(ABOUT_A_TEXT))
    }

    /// Without digits or signs: `Finish Reason 2` gives `finish_reason`.
    pub(super) fn snake_case(self) -> String {
        String::from_utf8_lossy(&self.iter().collect::<Vec<_>>().join(&b'_')).to_ascii_lowercase()
    }

    pub(super) fn iter(self) -> impl Iterator<Item = &'n [u8]> {
        let joined = |a: &u8, b: &u8| match (a.is_ascii_lowercase(), a.is_ascii_uppercase()) {
            (true, _) => b.is_ascii_lowercase(),
            (_, upper) => upper && b.is_ascii_alphabetic(),
        };
        self.0.as_bytes().chunk_by(joined).filter(|word| word[0].is_ascii_alphabetic())
    }
}

pub(super) fn is_among(word: &[u8], list: &str) -> bool {
    let singular = if let [stem @ .., b's' | b'S'] = word { stem } else { word };
    list.split(' ')
        .map(str::as_bytes)
        .any(|listed| listed.eq_ignore_ascii_case(word) || listed.eq_ignore_ascii_case(singular))
}
