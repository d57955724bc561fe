//! A client for a bucket, from the `AWS_` environment variables.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::{Certificate, ClientOptions, RetryConfig};

/// With the default back-off, a few seconds in all.
const RETRIES: usize = 8;

const EXPORT: &str = r#"eval "$(aws configure export-credentials --format env)""#;

/// Any of these keeps the client from asking the instance metadata service for credentials.
const CREDENTIALS: [&[&str]; 4] = [
    &["AWS_ACCESS_KEY_ID"],
    &["AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_ROLE_ARN"],
    &["AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"],
    &["AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"],
];

pub fn connect(bucket: &str) -> anyhow::Result<AmazonS3> {
    let variables =
        std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    // The builder's errors may quote a value.
    builder(variables)?
        .with_bucket_name(bucket)
        .build()
        .map_err(|_| anyhow!("an AWS_ variable has a value that is not valid"))
}

fn builder(variables: impl Iterator<Item = (String, String)>) -> anyhow::Result<AmazonS3Builder> {
    // An environment file from Windows leaves a carriage return, and a CI system an empty variable for an unset one.
    let variables: BTreeMap<String, String> = variables
        .map(|(name, value)| (name, value.trim().to_owned()))
        .filter(|(name, value)| name.starts_with("AWS_") && !value.is_empty())
        .collect();
    let is_set = |name: &str| variables.contains_key(name);
    let is_true = |name: &str| variables.get(name).is_some_and(|value| value.eq_ignore_ascii_case("true"));
    ensure!(
        is_set("AWS_ACCESS_KEY_ID") == is_set("AWS_SECRET_ACCESS_KEY"),
        "set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither"
    );
    if !is_true("AWS_SKIP_SIGNATURE") && !CREDENTIALS.iter().any(|names| names.iter().all(|name| is_set(name))) {
        // The client would ask the instance for its role instead, and read as someone else.
        ensure!(
            !is_set("AWS_CONTAINER_CREDENTIALS_FULL_URI"),
            "AWS_CONTAINER_CREDENTIALS_FULL_URI is used only with AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE; \
             set that, or export the credentials with: {EXPORT}"
        );
        ensure!(!is_set("AWS_PROFILE"), "tamis does not read AWS profiles; export yours with: {EXPORT}");
        ensure!(
            !is_true("AWS_EC2_METADATA_DISABLED"),
            "no credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_SKIP_SIGNATURE=true for a public bucket"
        );
    }

    let endpoint = ["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"]
        .iter()
        .find_map(|name| variables.get_key_value(*name));
    if let Some((name, url)) = endpoint {
        ensure!(
            url.starts_with("http://") || url.starts_with("https://"),
            "{name} must begin with https:// or http://"
        );
    }
    let retry = RetryConfig { max_retries: RETRIES, retry_timeout: Duration::from_secs(180), ..RetryConfig::default() };
    let authorities = variables.get("AWS_CA_BUNDLE").map(|path| certificates(path)).transpose()?;
    let client = authorities.into_iter().flatten().fold(ClientOptions::new(), ClientOptions::with_root_certificate);
    let builder = AmazonS3Builder::new()
        .with_client_options(client)
        .with_retry(retry)
        .with_allow_http(endpoint.is_some_and(|(_, url)| url.starts_with("http://")));
    // By name, so that AWS_REGION comes after AWS_DEFAULT_REGION, and wins.
    let known = variables.iter().filter_map(|(name, value)| Some((name.to_ascii_lowercase().parse().ok()?, value)));
    Ok(known.fold(builder, |builder, (key, value)| builder.with_config(key, value)))
}

fn certificates(bundle: &str) -> anyhow::Result<Vec<Certificate>> {
    let pem = std::fs::read(bundle).with_context(|| format!("cannot read AWS_CA_BUNDLE, {bundle}"))?;
    let certificates = Certificate::from_pem_bundle(&pem).ok().filter(|certificates| !certificates.is_empty());
    certificates.with_context(|| format!("AWS_CA_BUNDLE, {bundle}, holds no certificate in PEM"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(variables: &[(&str, &str)]) -> Option<String> {
        builder(variables.iter().map(|&(name, value)| (name.into(), value.into()))).err().map(|error| error.to_string())
    }

    #[test]
    fn no_client_is_made_that_would_seek_credentials_against_the_users_wish() {
        let (disabled, profile) = (("AWS_EC2_METADATA_DISABLED", "True"), ("AWS_PROFILE", "work"));
        let keys = [("AWS_ACCESS_KEY_ID", "a"), ("AWS_SECRET_ACCESS_KEY", "b")];
        assert!(refusal(&[disabled]).unwrap().starts_with("no credentials"));
        assert!(refusal(&[disabled, (keys[0].0, ""), (keys[1].0, "")]).unwrap().starts_with("no credentials"));
        assert!(refusal(&[disabled, ("AWS_ROLE_ARN", "r")]).unwrap().starts_with("no credentials"));
        assert!(refusal(&[profile]).unwrap().contains("export-credentials"));
        let container = ("AWS_CONTAINER_CREDENTIALS_FULL_URI", "http://127.0.0.1/credentials");
        assert!(refusal(&[container]).unwrap().contains("TOKEN_FILE"));
        assert_eq!(refusal(&[container, ("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", "token")]), None);
        assert!(refusal(&[keys[0], keys[1], ("AWS_CA_BUNDLE", "Cargo.toml")]).unwrap().contains("no certificate"));
        assert!(refusal(&keys[..1]).unwrap().starts_with("set both"));
        assert_eq!(refusal(&[disabled, profile, keys[0], keys[1]]), None);
        assert_eq!(refusal(&[disabled, ("AWS_SKIP_SIGNATURE", "true")]), None);
    }
}
