//! What the name of a field says that it holds.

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

/// `finishReason`, `Finish Reason` and `FINISH-REASON` all have the role of `finish_reason`.
pub fn role(key: &str) -> Option<Role> {
    listed(key).or_else(|| {
        let name = snake_case(key);
        let words: Vec<_> = name.split('_').collect();
        match words[..] {
            _ if key.contains('.') => None,
            _ if is_prediction(&words) => Some(Role::Response(Claim::Sure)),
            [.., last] if has(ERROR, last) => Some(Role::Error),
            [first, second] if has(ERROR, first) && has(ERROR_PARTS, second) => Some(Role::Error),
            _ => listed(&name),
        }
    })
}

fn listed(name: &str) -> Option<Role> {
    Some(match name {
        "response" | "output" | "completion" | "generation" | "response_text" | "output_text" | "completion_text"
        | "response_body" | "response_json" | "response_content" => Role::Response(Claim::Sure),
        "content" | "text" | "result" | "answer" | "reply" => Role::Response(Claim::Likely),
        "message" | "body" | "raw" | "resp" | "outputs" => Role::Response(Claim::Body),
        "id" => Role::Id(0),
        "request_id" => Role::Id(1),
        "custom_id" => Role::Id(2),
        "timestamp" | "@timestamp" => Role::Time(0),
        "time" | "ts" | "datetime" => Role::Time(1),
        "created_at" | "created" | "start_time" => Role::Time(2),
        "model" | "model_name" | "model_id" => Role::Model,
        "finish_reason" | "stop_reason" | "done_reason" | "finish" => Role::Finish,
        "output_tokens" | "completion_tokens" | "generation_token_count" => Role::Tokens,
        "usage" | "token_usage" => Role::Usage,
        "tool" | "tool_name" => Role::Tool,
        "tool_calls" => Role::ToolCalls,
        "reasoning" | "reasoning_content" | "thinking" => Role::Reasoning,
        "refusal" => Role::Refusal,
        "error" => Role::Error,
        "status" | "status_code" | "http_status" | "error_code" => Role::Status,
        "role" => Role::Speaker,
        _ => return None,
    })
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
    let name = snake_case(key);
    let words: Vec<_> = name.split('_').collect();
    let any = |list| words.iter().any(|word| has(list, word));
    if any(GIVEN) || (any(SUBJECTS) && !any(OUTPUT)) {
        Hint::Given
    } else if any(DERIVED) {
        Hint::Derived
    } else if words.last().is_some_and(|last| has(CONTAINERS, last)) {
        Hint::Container
    } else if is_prediction(&words) || words.iter().rfind(|word| !is_tag(word)).is_some_and(|last| has(OUTPUT, last)) {
        Hint::Output
    } else {
        Hint::None
    }
}

/// Whether data sets and benchmarks often keep their input or their reference answer under this name.
pub fn may_be_given(key: &str) -> bool {
    let name = snake_case(key);
    matches!(name.as_str(), "output" | "completion" | "output_text")
        || listed(&name) == Some(Role::Response(Claim::Likely))
}

/// Whether a name is made only of words that tamis knows, and so tells nothing of what a model wrote.
pub fn is_common(key: &str) -> bool {
    let is_known =
        |word| listed(word).is_some() || [MAKERS, OUTPUT, FORMS, CONTAINERS].iter().any(|list| has(list, word));
    snake_case(key).split('_').all(is_known)
}

const MAKERS: &str =
    "model llm lm ai assistant generated gen predicted pred actual raw gpt chatgpt claude gemini llama";
const OUTPUT: &str = "response responses resp resps output outputs completion completions generation generations \
                      answer answers reply result prediction predictions";
const PREDICTIONS: &str = "prediction predictions pred predict predicted generated hypothesis";
const FORMS: &str = "text json str string content message body raw";
const GIVEN: &str = "prompt prompts input inputs request req instruction instructions system history example examples \
                     shots schema template tools params parameters kwargs arguments args config headers gold golden \
                     expected expect reference references ref target truth gt ideal correct true solution canonical \
                     human annotation annotations label labels chosen rejected assert vars";
/// Given to the model, unless the name goes on to say otherwise, as `query_response` does.
const SUBJECTS: &str = "question query context user doc document documents source test";
const DERIVED: &str = "parsed clean cleaned repaired fixed validated normalized normalised processed judge grader grading \
                       score scores feedback critique tool reasoning thinking rationale explanation error errors preview";
const CONTAINERS: &str = "metadata meta extra attributes tags usage labels info details stats record records samples \
                          results rows items events";
const ERROR: &str = "error err exception exc traceback";
const ERROR_PARTS: &str = "message msg str text type class name detail details info reason kind";

fn has(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// Whether a name says outright that a model wrote the value: `generated_output`, `llm_reply`, `prediction`.
fn is_prediction(words: &[&str]) -> bool {
    let is_maker = |word: &str| has(MAKERS, word.trim_end_matches(|c: char| c.is_ascii_digit() || c == 'o'));
    match words {
        [only] => has(PREDICTIONS, only),
        [first, rest @ ..] if has(PREDICTIONS, first) && rest.iter().all(|word| has(FORMS, word)) => true,
        // `raw_text` and `raw_message` are as often the input.
        [first, form] if has("llm ai assistant", first) && has(FORMS, form) => true,
        [first, output, rest @ ..] => {
            is_maker(first) && has(OUTPUT, output) && rest.iter().all(|word| has(FORMS, word))
        }
        [] => false,
    }
}

/// Whether a word only tells apart fields of one kind, as in `response_a`, `output_v2` or `answer_json`.
fn is_tag(word: &str) -> bool {
    word.len() == 1
        || word.contains(|c: char| c.is_ascii_digit())
        || has(FORMS, word)
        || (has(MAKERS, word) && word != "model")
}

fn snake_case(key: &str) -> String {
    let (mut name, mut after_lower) = (String::with_capacity(key.len() + 4), false);
    for c in key.trim().chars() {
        if after_lower && c.is_ascii_uppercase() {
            name.push('_');
        }
        after_lower = c.is_ascii_lowercase();
        name.push(if matches!(c, ' ' | '-' | '.') { '_' } else { c.to_ascii_lowercase() });
    }
    name
}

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
