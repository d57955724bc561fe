//! What the name of a field says that it holds.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::words::{Words, is_among};

/// What a field of a flat record is read as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Response(Claim),
    /// Of several ids or times, the lowest rank wins.
    Id(u8),
    Time(u8),
    Model,
    Finish,
    Tokens,
    Usage,
    Tool,
    ToolCalls,
    Reasoning,
    Refusal,
    Error,
    Status,
    /// What kind of record this is: a prompt, say, or a logger's error line.
    Speaker,
}

/// How sure a name is to mean the model's output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
    /// Only if it holds a provider's body: `message` is also a line of any application's log.
    #[default]
    Body,
    /// Unless a surer field is beside it: `text` is as often the input, and `answer` the expected one.
    Likely,
    Sure,
}

const LISTED: &[(Role, &str)] = &[
    (
        Role::Response(Claim::Sure),
        "response output completion generation response_text output_text completion_text response_body response_json \
         response_content",
    ),
    (Role::Response(Claim::Likely), "content text result answer reply"),
    (Role::Response(Claim::Body), "message body raw resp outputs"),
    (Role::Id(0), "id"),
    (Role::Id(1), "request_id"),
    (Role::Id(2), "custom_id"),
    (Role::Time(0), "timestamp"),
    (Role::Time(1), "time ts datetime"),
    (Role::Time(2), "created_at created start_time"),
    (Role::Model, "model model_name model_id"),
    (Role::Finish, "finish_reason stop_reason done_reason finish"),
    (Role::Tokens, "output_tokens completion_tokens generation_token_count"),
    (Role::Usage, "usage token_usage"),
    (Role::Tool, "tool tool_name"),
    (Role::ToolCalls, "tool_calls"),
    (Role::Reasoning, "reasoning reasoning_content thinking"),
    (Role::Refusal, "refusal"),
    (Role::Error, "error"),
    (Role::Status, "status status_code http_status error_code state outcome ok success succeeded"),
    (Role::Speaker, "role event type kind direction level levelname severity"),
];

static ROLES: LazyLock<HashMap<&str, Role>> =
    LazyLock::new(|| LISTED.iter().flat_map(|(role, names)| names.split(' ').map(|name| (name, *role))).collect());

/// `finishReason`, `Finish Reason` and `FINISH-REASON` all have the role of `finish_reason`.
pub fn role(key: &str) -> Option<Role> {
    if !may_have_role(key) {
        return None;
    }
    listed(key).or_else(|| {
        let words = Words(key);
        let mut each = words.iter();
        match (each.next(), each.next(), each.next()) {
            _ if key.contains('.') => None,
            _ if is_prediction(words) => Some(Role::Response(Claim::Sure)),
            _ if words.ends_in(ERROR) => Some(Role::Error),
            (Some(first), Some(second), None) if is_among(first, ERROR) && is_among(second, ERROR_PARTS) => {
                Some(Role::Error)
            }
            _ => listed(&words.snake_case()),
        }
    })
}

fn listed(name: &str) -> Option<Role> {
    ROLES.get(name).copied()
}

/// Rules out most keys cheaply: a name that has a role has a word that begins as a listed name or a telling word does.
fn may_have_role(key: &str) -> bool {
    static TELLING: LazyLock<Box<[bool]>> = LazyLock::new(|| {
        let names = LISTED.iter().map(|(_, names)| *names).chain([OUTPUT, PREDICTIONS, FORMS, ERROR]);
        let mut telling = vec![false; 1 << 15];
        names.flat_map(|names| names.split(' ')).for_each(|name| telling[opening(name.as_bytes())] = true);
        telling.into()
    });
    Words(key).iter().any(|word| TELLING[opening(word)])
}

/// The first three letters of a word, in any case, as a number.
fn opening(word: &[u8]) -> usize {
    word.iter().take(3).fold(0, |number, letter| number << 5 | usize::from(letter & 31))
}

/// What any name suggests, for weighing the fields that might hold the answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hint {
    /// What was sent to the model, or the answer that was expected of it.
    Given,
    /// Made from the answer, as `parsed` is, or written about it.
    Derived,
    /// A holder of other fields, as `metadata` is.
    Container,
    Output,
    None,
}

pub fn hint(key: &str) -> Hint {
    let words = Words(key);
    // Such words only tell apart fields of one kind, as in `response_a`, `output_v2` or `answer_json`.
    let is_tag =
        |word: &&[u8]| word.len() == 1 || is_among(word, FORMS) || (is_among(word, MAKERS) && !is_among(word, "model"));
    // Elasticsearch keeps each record in `_source`.
    if key == "_source" {
        Hint::Container
    } else if words.any_of(GIVEN) || (words.any_of(SUBJECTS) && !words.any_of(OUTPUT)) {
        Hint::Given
    } else if words.any_of(DERIVED) {
        Hint::Derived
    } else if words.ends_in(CONTAINERS) {
        Hint::Container
    } else if is_prediction(words)
        || words.iter().filter(|word| !is_tag(word)).last().is_some_and(|last| is_among(last, OUTPUT))
    {
        Hint::Output
    } else {
        Hint::None
    }
}

/// Whether data sets and benchmarks often keep their input or their reference answer under this name.
pub fn may_be_given(key: &str) -> bool {
    let name = Words(key).snake_case();
    matches!(name.as_str(), "output" | "completion" | "output_text")
        || listed(&name) == Some(Role::Response(Claim::Likely))
}

/// Whether a field may be named for the model that wrote it, as `mistral_7b` and `finetuned` are.
pub fn may_be_model(key: &str) -> bool {
    let models =
        "gpt chatgpt claude gemini llama mistral qwen gemma deepseek phi ours baseline finetuned tuned sft lora";
    Words(key).any_of(models) && may_be_output(key)
}

/// Whether nothing in a name speaks against its holding what a model wrote.
pub fn may_be_output(key: &str) -> bool {
    let about = "id name title subject topic category class type domain task note comment description summary text \
        content message msg body ticket review email passage sentence article customer author date time version reason";
    match hint(key) {
        Hint::Output => true,
        Hint::None => role(key).is_none() && !Words(key).ends_in(about),
        _ => false,
    }
}

/// Whether a name says outright that a model wrote the value: `generated_output`, `llm_reply`, `y_pred`.
pub fn is_prediction(words: Words<'_>) -> bool {
    let words: Vec<_> = words.iter().filter(|word| word.len() > 1).collect();
    let are_forms = |rest: &[&[u8]]| rest.iter().all(|word| is_among(word, FORMS));
    match words[..] {
        [first, ref rest @ ..] if is_among(first, PREDICTIONS) && are_forms(rest) => true,
        // `raw_text` and `raw_message` are as often the input.
        [first, form] if is_among(first, "llm ai assistant") && is_among(form, FORMS) => true,
        [first, output, ref rest @ ..] => is_among(first, MAKERS) && is_among(output, OUTPUT) && are_forms(rest),
        _ => false,
    }
}

/// Whether a name is made only of words that tamis knows, and so tells nothing of what a model wrote.
pub fn is_common(key: &str) -> bool {
    let is_known =
        |word| [MAKERS, OUTPUT, PREDICTIONS, FORMS, CONTAINERS, ERROR].iter().any(|list| is_among(word, list));
    key.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_') && Words(key).iter().all(is_known)
}

const MAKERS: &str =
    "model llm lm ai assistant generated gen predicted pred actual raw gpt chatgpt claude gemini llama";
const OUTPUT: &str = "response resp output completion generation answer reply result prediction";
const PREDICTIONS: &str = "prediction pred predict predicted generated hypothesis";
const FORMS: &str = "text json str string content message body raw";
const GIVEN: &str = "prompt input request req instruction history example shot schema template tools param parameter \
    kwargs argument args config header gold golden expected expect reference ref target truth gt ideal correct true \
    solution canonical human annotation label chosen rejected assert vars";
/// Given to the model, unless the name goes on to say otherwise, as `query_response` does.
const SUBJECTS: &str = "question query context system user doc document source test";
const DERIVED: &str = "parsed clean cleaned repaired fixed validated normalized normalised processed judge grader \
    grading score feedback critique tool reasoning thinking rationale explanation error preview";
const CONTAINERS: &str =
    "metadata meta extra attributes tags usage info details stats record samples results rows items events";
const ERROR: &str = "error err exception exc traceback failure";
const ERROR_PARTS: &str = "message msg str text type class name detail info reason kind";

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_read_by_its_words() {
        let sure = "Response rawResponse llm_output MODEL_OUTPUT generated_text generated_output gpt4o_answer predict \
                    actual_output model_response_json llm_completion";
        for key in sure.split(' ').chain(["Model Output"]) {
            assert_eq!(role(key), Some(Role::Response(Claim::Sure)), "{key}");
        }
        for key in ["raw_text", "response_model", "model_output_tokens", "predicted_label", "error_rate", "a.error"] {
            assert_eq!(role(key), None, "{key}");
        }
        for key in ["Error", "errorMessage", "parsing_error", "exc_info"] {
            assert_eq!(role(key), Some(Role::Error), "{key}");
        }
        let hints = ["expected_output", "parsed_response", "baseline_output_v2", "output_format"].map(hint);
        assert_eq!(hints, [Hint::Given, Hint::Derived, Hint::Output, Hint::None]);
    }
}
