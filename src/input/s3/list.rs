//! From an `s3://` location to the objects that it names.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Context, ensure};
use glob::{MatchOptions, Pattern};
use object_store::aws::AmazonS3;
use object_store::list::{PaginatedListOptions, PaginatedListStore};
use object_store::path::Path;
use object_store::{ObjectMeta, ObjectStoreExt};

use super::errors::describe;
use super::task::Task;
use super::{Remote, settings};
use crate::input::lake::{LAKES, Lake};

pub struct Listing {
    /// In the order in which a folder of the same files is read.
    pub objects: Vec<Remote>,
    /// The location is the key of the one object.
    pub exact: bool,
}

/// `location` is a bucket, then a folder, a key, a glob or the beginning of some keys: the first that there is.
pub fn list(location: &str) -> anyhow::Result<Listing> {
    let (bucket, key) = location.split_once('/').unwrap_or((location, ""));
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.' | b'_');
    ensure!(!bucket.is_empty() && bucket.bytes().all(is_plain), "write it as s3://bucket/prefix");
    let store = Arc::new(settings::connect(bucket)?);
    let wildcard = key.find(['*', '?', '[']);
    let search = Task::spawn(search(Arc::clone(&store), key.to_owned(), wildcard));
    let (listed, exact) = search.wait()?;

    let pattern = wildcard.filter(|_| !exact).map(|_| Pattern::new(key.trim_end_matches('/'))).transpose();
    let pattern = pattern.context("it is not a valid glob")?;
    let matches = |object: &&ObjectMeta| {
        let (found, options) =
            (object.location.as_ref(), MatchOptions { require_literal_separator: true, ..MatchOptions::new() });
        let mut enclosing = found.match_indices('/').map(|(end, _)| &found[..end]).chain([found]);
        pattern.as_ref().is_none_or(|pattern| {
            enclosing.any(|path| path == key.trim_end_matches('/') || pattern.matches_with(path, options))
        })
    };
    let mut found: Vec<_> = listed.iter().filter(matches).collect();
    let files = found.iter().map(|object| object.location.as_ref()).filter(|key| !exact && Lake::may_hold(key));
    if let Some((lake, folder)) = enclosing_lake(&store, files, listed, &key[..wildcard.unwrap_or(key.len())]) {
        return lake.refuse(format!("s3://{bucket}/{folder}").trim_end_matches('/'));
    }
    found.sort_by(|a, b| a.location.parts().cmp(b.location.parts()));
    let objects = found.into_iter().map(|object| Remote::new(Arc::clone(&store), bucket, object)).collect();
    Ok(Listing { objects, exact: *exact })
}

/// A table that holds one of `files`, and its folder with a closing slash. The keys that begin with
/// `prefix` were `listed`; the folders above are asked for, and count as no table if that is denied.
fn enclosing_lake<'k>(
    store: &Arc<AmazonS3>,
    files: impl Iterator<Item = &'k str>,
    listed: &[ObjectMeta],
    prefix: &str,
) -> Option<(Lake, &'k str)> {
    let folders = |key: &'k str| [""].into_iter().chain(key.match_indices('/').map(|(slash, _)| &key[..=slash]));
    let folders: BTreeSet<_> = files.flat_map(folders).collect();
    let mut keys: Vec<String> = listed.iter().map(|object| object.location.to_string()).collect();
    let above = folders.iter().filter(|folder| prefix.starts_with(**folder) && prefix != **folder);
    let probes: Vec<_> = above
        .flat_map(|folder| LAKES.map(|lake| format!("{folder}{}/", lake.marker)))
        .map(|marker| Task::spawn(first_page(Arc::clone(store), marker)))
        .collect();
    keys.extend(probes.iter().flat_map(|probe| probe.wait().into_iter().flatten().cloned()));
    LAKES.into_iter().find_map(|lake| {
        let marked = keys
            .iter()
            .filter(|key| key.ends_with(lake.ending))
            .filter_map(|key| key.rsplit_once('/')?.0.strip_suffix(lake.marker));
        marked.filter_map(|folder| folders.get(folder)).map(|folder| (lake, *folder)).next()
    })
}

async fn first_page(store: Arc<AmazonS3>, prefix: String) -> Result<Vec<String>, String> {
    let page =
        store.list_paginated(Some(&prefix), PaginatedListOptions::default()).await.map_err(|error| describe(&error))?;
    Ok(page.result.objects.iter().map(|object| object.location.to_string()).collect())
}

/// The candidates, and whether `key` is that of the only one.
async fn search(store: Arc<AmazonS3>, key: String, wildcard: Option<usize>) -> Result<(Vec<ObjectMeta>, bool), String> {
    let is_folder = key.is_empty() || key.ends_with('/');
    let inside = beginning_with(&store, &if is_folder { key.clone() } else { format!("{key}/") }).await;
    if inside.as_ref().is_ok_and(|objects| !objects.is_empty()) {
        return Ok((inside.unwrap_or_default(), false));
    }
    // Someone who may not list the bucket may still read an object; someone who cannot reach it may not.
    let reachable = inside.as_ref().err().is_none_or(|error| error.starts_with("access is denied"));
    if let (true, Ok(path)) = (reachable && !is_folder, Path::parse(&key)) {
        match store.head(&path).await {
            Ok(object) => return Ok((vec![object], true)),
            Err(object_store::Error::NotFound { .. }) => {}
            Err(error) if wildcard.is_none() => return Err(inside.err().unwrap_or_else(|| describe(&error))),
            Err(_) => {}
        }
    }
    inside?;
    Ok((beginning_with(&store, &key[..wildcard.unwrap_or(key.len())]).await?, false))
}

async fn beginning_with(store: &AmazonS3, prefix: &str) -> Result<Vec<ObjectMeta>, String> {
    let (mut objects, mut page_token) = (Vec::new(), None);
    loop {
        let options = PaginatedListOptions { page_token, ..PaginatedListOptions::default() };
        let page = store.list_paginated(Some(prefix).filter(|prefix| !prefix.is_empty()), options).await;
        let page = page.map_err(|error| describe(&error))?;
        // What consoles show as a folder is an empty object.
        objects.extend(page.result.objects.into_iter().filter(|object| object.size > 0));
        // Some stores send an empty token with the last page.
        page_token = page.page_token.filter(|token| !token.is_empty());
        if page_token.is_none() {
            return Ok(objects);
        }
    }
}
