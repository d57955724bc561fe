//! The one table of finish reasons, for all providers.

use super::Finish;
use super::value::LoggedValue;
use crate::json::Node;

/// What a finish reason says about an answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ending {
    /// Absent, or a reason that says nothing about the answer.
    #[default]
    Unknown,
    Finished(Finish),
    /// The model broke the format, and the provider noticed.
    Malformed,
    /// The provider gave up.
    Failed,
    /// The turn is not over: another call will go on with it.
    Paused,
}

impl Ending {
    #[inline]
    pub fn of(reason: Node<'_>) -> Ending {
        match reason.word() {
            "" => Ending::Unknown,
            "stop" => Ending::Finished(Finish::Stop),
            word => Ending::of_word(word),
        }
    }

    /// Case is ignored, as is the `FinishReason.` with which Python prints an enum.
    pub fn of_word(word: &str) -> Ending {
        let word = word.strip_prefix("FinishReason.").unwrap_or(word);
        let mut buffer = [0; 32];
        let Some(lower) = buffer.get_mut(..word.len()) else {
            return Ending::Unknown;
        };
        lower.copy_from_slice(word.as_bytes());
        lower.iter_mut().for_each(|byte| *byte = if *byte == b'-' { b'_' } else { byte.to_ascii_lowercase() });
        Ending::Finished(match &*lower {
            b"stop" | b"end_turn" | b"stop_sequence" | b"completed" | b"complete" | b"finish" | b"eos"
            | b"eos_token" | b"stop_criteria_met" => Finish::Stop,
            b"tool" | b"tool_calls" | b"tool_call" | b"tool_use" | b"function_call" => Finish::Tool,
            b"length"
            | b"model_length"
            | b"max_tokens"
            | b"max_output_tokens"
            | b"model_context_window_exceeded"
            | b"continuation" => Finish::Length,
            b"refusal" => Finish::Refusal,
            b"filter"
            | b"content_filter"
            | b"content_filtered"
            | b"guardrail_intervened"
            | b"safety"
            | b"recitation"
            | b"language"
            | b"blocklist"
            | b"prohibited_content"
            | b"spii"
            | b"model_armor"
            | b"escalation"
            | b"image_safety"
            | b"image_prohibited_content"
            | b"image_recitation" => Finish::Filter,
            b"error"
            | b"abort"
            | b"aborted"
            | b"insufficient_system_resource"
            | b"missing_thought_signature"
            | b"pup_limited_disabled" => return Ending::Failed,
            b"pause_turn" | b"compaction" | b"server_timeout" => return Ending::Paused,
            b"schema_enforcement_failed" | b"unexpected_tool_call" => return Ending::Malformed,
            other if other.starts_with(b"malformed_") => return Ending::Malformed,
            _ => return Ending::Unknown,
        })
    }

    /// This ending, unless it is unknown.
    #[inline]
    pub fn or_else(self, other: impl FnOnce() -> Ending) -> Ending {
        if self == Ending::Unknown { other() } else { self }
    }
}
