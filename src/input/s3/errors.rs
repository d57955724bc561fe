//! Words for a failed request.
//!
//! A store's own words are never passed on: S3 quotes the access key and the session token in
//! them, and `object_store` adds how long it waited, which would make two reports differ.

use std::error::Error;

use object_store::client::{HttpError, HttpErrorKind};

pub const CHANGED: &str = "it changed while it was read; audit it again once its writer is done";

pub fn describe(error: &object_store::Error) -> String {
    let causes = || std::iter::successors(Some(error as &dyn Error), |&error| error.source());
    let text: String = causes().map(ToString::to_string).collect();
    let word_after = |marker: &str| {
        let rest = text.split_once(marker)?.1;
        rest.split(|c: char| !c.is_ascii_alphanumeric()).next()
    };
    let (status, code) = (word_after("status code: "), word_after("<Code>"));
    let transport = causes().find_map(|cause| cause.downcast_ref::<HttpError>()).map(HttpError::kind);
    match (status, code) {
        _ if matches!(error, object_store::Error::InvalidPath { .. }) => {
            "a key there has `//`, `..` or a control character in it; name a prefix without that key".into()
        }
        _ if text.contains("/latest/api/token") => {
            "no credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY (~/.aws is not read)".into()
        }
        _ if text.contains("redirect without LOCATION") => "the bucket is in another region: set AWS_REGION".into(),
        (_, Some("AuthorizationHeaderMalformed" | "IllegalLocationConstraintException")) => {
            "the bucket is in another region: set AWS_REGION".into()
        }
        (_, Some("NoSuchBucket")) => "there is no such bucket".into(),
        (_, Some("ExpiredToken")) => "the credentials have expired; renew them".into(),
        (_, Some("InvalidObjectState")) => "it is archived; restore it first".into(),
        (Some("404"), _) => "it was deleted while it was read".into(),
        (Some("412" | "416"), _) => CHANGED.into(),
        (Some("401" | "403"), _) => format!(
            "access is denied ({}); check the credentials, which need s3:ListBucket and s3:GetObject",
            code.unwrap_or("Forbidden")
        ),
        (Some(status), _) => format!(
            "the store answers with status {status}{}",
            code.map(|code| format!(" ({code})")).unwrap_or_default()
        ),
        (None, _) => match transport {
            Some(HttpErrorKind::Connect) => {
                "cannot connect to the store; check AWS_ENDPOINT_URL, its certificate and the network"
            }
            Some(HttpErrorKind::Timeout) => "the store does not answer in time; AWS_TIMEOUT=2m waits longer",
            Some(_) => "the connection to the store broke, and could not be resumed",
            None => "the store's answer is not what was asked for: the object changed, or the endpoint is not S3",
        }
        .into(),
    }
}
