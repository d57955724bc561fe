//! Why a record has no response. Each reads after a count.

pub const NO_FIELD: &str = "records with no known response field";
pub const AMBIGUOUS: &str = "records with several possible response fields";
pub const NOT_AT_PATH: &str = "records with nothing at the response path";
pub const UNKNOWN_BODY: &str = "calls with a body of an unknown layout";
pub const NOT_LOGGED: &str = "calls whose output was not logged";
pub const REDACTED: &str = "outputs redacted or cut by the logger";
pub const OFFLOADED: &str = "outputs stored in S3, outside the log";
pub const UNFINISHED: &str = "calls that had not finished";
pub const NOT_A_CALL: &str = "records that are not model calls";
pub const BATCH_REQUEST: &str = "batch requests";
pub const FRAGMENT: &str = "streaming fragments";
pub const LOG_EVENT: &str = "OpenTelemetry log events, which can repeat the spans";
