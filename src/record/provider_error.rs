//! What is kept of a call that failed: never the error's text, which may quote a prompt or a key.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ProviderError {
    pub kind: ProviderFault,
    /// The HTTP status, if the log gives one.
    pub status: Option<u16>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ProviderFault {
    Throttling,
    /// The provider broke, timed out or could not be reached.
    Server,
    /// The provider refused the request as it was written.
    Request,
    Unknown,
}

impl ProviderError {
    /// The provider gave up in the middle of an answer.
    pub const BROKE_OFF: ProviderError = ProviderError { kind: ProviderFault::Server, status: None };

    pub fn with_status(status: u16) -> Self {
        let kind = match status {
            429 => ProviderFault::Throttling,
            408 | 500.. => ProviderFault::Server,
            _ => ProviderFault::Request,
        };
        ProviderError { kind, status: Some(status) }
    }
}
