//! The names of the layouts.

macro_rules! layouts {
    ($($layout:ident => $name:literal,)*) => {
        /// Whose way of logging a call a record follows.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Layout {
            $($layout,)*
        }

        impl Layout {
            /// As reports write it.
            pub fn name(self) -> &'static str {
                match self { $(Layout::$layout => $name,)* }
            }
        }
    };
}

layouts! {
    Flat => "flat",
    Bare => "bare",
    Message => "message",
    Envelope => "envelope",
    OpenaiChat => "openai-chat",
    OpenaiResponses => "openai-responses",
    OpenaiBatch => "openai-batch",
    AnthropicMessages => "anthropic-messages",
    AnthropicBatch => "anthropic-batch",
    Gemini => "gemini",
    GeminiBatch => "gemini-batch",
    VertexBatch => "vertex-batch",
    BedrockConverse => "bedrock-converse",
    BedrockNative => "bedrock-native",
    BedrockInvocationLog => "bedrock-invocation-log",
    BedrockBatch => "bedrock-batch",
    Ollama => "ollama",
    Litellm => "litellm",
    Langchain => "langchain",
    Langsmith => "langsmith",
    Langfuse => "langfuse",
    Openinference => "openinference",
    OtelGenai => "otel-genai",
    OtelEvents => "otel-events",
    OpenaiAgents => "openai-agents",
    Mlflow => "mlflow",
    Stream => "stream",
}

impl std::fmt::Display for Layout {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}
