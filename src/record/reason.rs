//! Why a record has no response.

pub const NO_FIELD: &str = "no known response field";
pub const AMBIGUOUS: &str = "several possible response fields";
pub const NOT_AT_PATH: &str = "nothing at the response path";
pub const UNKNOWN_BODY: &str = "bodies in an unknown layout";
pub const NOT_LOGGED: &str = "calls logged without their output";
pub const REDACTED: &str = "outputs redacted or cut by the logger";
pub const OFFLOADED: &str = "outputs stored in S3, outside the log";
pub const UNFINISHED: &str = "unfinished calls";
pub const NOT_A_CALL: &str = "steps that are not model calls";
pub const BATCH_REQUEST: &str = "batch requests";
pub const FRAGMENT: &str = "streaming fragments";
pub const LOG_EVENT: &str = "OpenTelemetry log events, which can repeat the spans";
