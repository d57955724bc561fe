//! From what the user typed to the logs that it names.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use walkdir::WalkDir;

use super::source::split_sheet;
use super::{Source, lake, sheet};

/// Endings of files that lie beside logs and are none.
const NOT_LOGS: &[&str] = &[
    "crc", "htm", "html", "ipynb", "jpg", "lock", "md", "pdf", "png", "py", "sh", "svg", "toml", "xls", "xml", "yaml",
    "yml",
];

#[derive(Debug, Default)]
pub struct Found {
    /// In the order named, a folder's by name, each once.
    pub sources: Vec<Source>,
    /// Files met in a folder or by a glob whose ending says that they are not logs.
    pub passed_over: Vec<PathBuf>,
}

/// Expands files, folders, globs, `s3://` and `-`. The files in `except` are read only if named outright.
pub fn discover(logs: &[PathBuf], except: &[PathBuf]) -> anyhow::Result<Found> {
    let except = except.iter().filter_map(|path| Some(FileId::of(path, &fs::metadata(path).ok()?))).collect();
    let mut search = Search { found: Found::default(), seen: HashMap::new(), except };
    for log in logs {
        search.expand(log)?;
    }
    lake::refuse_any(&search.found.sources)?;
    Ok(search.found)
}

struct Search {
    found: Found,
    /// The position of each log among the sources.
    seen: HashMap<FileId, usize>,
    except: HashSet<FileId>,
}

/// What is the same under each of a log's names and links.
#[derive(PartialEq, Eq, Hash)]
enum FileId {
    Name(PathBuf),
    /// The device and the inode.
    #[cfg(unix)]
    Inode(u64, u64),
}

impl FileId {
    #[cfg(unix)]
    fn of(_: &Path, metadata: &fs::Metadata) -> FileId {
        use std::os::unix::fs::MetadataExt;
        FileId::Inode(metadata.dev(), metadata.ino())
    }

    #[cfg(not(unix))]
    fn of(path: &Path, _: &fs::Metadata) -> FileId {
        FileId::Name(path.canonicalize().unwrap_or_else(|_| path.to_owned()))
    }
}

impl Search {
    fn expand(&mut self, log: &Path) -> anyhow::Result<()> {
        if log == Path::new("-") {
            self.keep(FileId::Name(log.to_owned()), Source::reader("<stdin>", std::io::stdin()));
            return Ok(());
        }
        let pattern = log.to_str().filter(|text| text.contains(['*', '?', '[']));
        let logs = match (fs::metadata(log), pattern) {
            _ if let Some(location) = s3_location(log) => {
                self.bucket(location).with_context(|| format!("cannot read {}", log.display()))?
            }
            _ if split_sheet(log).is_some() => {
                let source = Source::named(log).with_context(|| format!("cannot read {}", log.display()))?;
                self.keep(FileId::Name(log.to_owned()), source);
                1
            }
            (Ok(metadata), _) if metadata.is_dir() => self.walk(log)?,
            (Ok(metadata), _) => self.add(log, &metadata, true),
            (Err(_), Some(pattern)) => self.glob(pattern)?,
            (Err(error), None) if error.kind() == ErrorKind::NotFound => {
                bail!("{}: no such file or folder; {}", log.display(), mend_for_missing(log))
            }
            (Err(error), None) => bail!("cannot read {}: {error}", log.display()),
        };
        if logs == 0 {
            let mend = match self.found.passed_over.iter().rfind(|path| sheet::is_named_so(&path.to_string_lossy())) {
                Some(sheet) => {
                    format!("a sheet such as {} is read only if it is named, or matched by a glob", sheet.display())
                }
                None => "tamis reads JSONL (plain, gzip or zstd), Parquet, CSV and XLSX".into(),
            };
            bail!("{}: no log found there; {mend}", log.display());
        }
        Ok(())
    }

    #[cfg(not(feature = "s3"))]
    fn bucket(&mut self, _: &str) -> anyhow::Result<usize> {
        bail!("this tamis was built without its `s3` feature; build it with that, or copy the logs to a folder")
    }

    #[cfg(feature = "s3")]
    fn bucket(&mut self, location: &str) -> anyhow::Result<usize> {
        let listing = super::s3::list(location)?;
        let pattern = glob::Pattern::new(&format!("s3://{location}"));
        let is_matched = |url: &str| pattern.as_ref().is_ok_and(|pattern| pattern.matches(url));
        let mut logs = 0;
        for object in listing.objects {
            let url = PathBuf::from(&object.url);
            if url.iter().any(|name| is_bookkeeping(name) && !is_spelt(name, location)) {
                continue;
            } else if !listing.exact && is_no_log(&url, is_matched(&object.url)) {
                self.found.passed_over.push(url);
                continue;
            }
            logs += 1;
            self.keep(FileId::Name(url), Source::object(object, listing.exact));
        }
        Ok(logs)
    }

    fn glob(&mut self, pattern: &str) -> anyhow::Result<usize> {
        let mut logs = 0;
        let options = glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
        for path in glob::glob_with(pattern, options).with_context(|| format!("{pattern} is not a valid glob"))? {
            let path = path?;
            if path.iter().all(|name| is_spelt(name, pattern) || !is_bookkeeping(name)) {
                logs += self.walk(&path)?;
            }
        }
        Ok(logs)
    }

    /// Adds the logs at or under `root`, and counts them.
    fn walk(&mut self, root: &Path) -> anyhow::Result<usize> {
        let mut logs = 0;
        let entries = WalkDir::new(root).follow_links(true).sort_by(|a, b| a.file_name().cmp(b.file_name()));
        for entry in entries.into_iter().filter_entry(|entry| entry.depth() == 0 || !is_bookkeeping(entry.file_name()))
        {
            let entry = match entry {
                // A link to a folder above leads only to files that are read anyway.
                Err(error) if error.loop_ancestor().is_some() => continue,
                entry => entry.with_context(|| format!("cannot list {}", root.display()))?,
            };
            let path = entry.path();
            if !entry.file_type().is_file() {
                continue;
            } else if is_no_log(path, entry.depth() == 0) {
                self.found.passed_over.push(path.to_owned());
            } else {
                let metadata = fs::metadata(path).with_context(|| format!("cannot read {}", path.display()))?;
                logs += self.add(path, &metadata, false);
            }
        }
        Ok(logs)
    }

    fn add(&mut self, path: &Path, metadata: &fs::Metadata, named: bool) -> usize {
        let key = FileId::of(path, metadata);
        if !named && self.except.contains(&key) {
            return 0;
        }
        self.keep(key, Source::local(path, metadata, named));
        1
    }

    /// A log that is met twice is read once, and counts as named outright if it was either time.
    fn keep(&mut self, key: FileId, source: Source) {
        let sources = &mut self.found.sources;
        let position = *self.seen.entry(key).or_insert(sources.len());
        match sources.get_mut(position) {
            Some(first) => first.named |= source.named,
            None => sources.push(source),
        }
    }
}

/// What follows the scheme, if `log` is an S3 location. `s3a` is Hadoop's and Spark's name for it.
fn s3_location(log: &Path) -> Option<&str> {
    let (scheme, rest) = log.to_str()?.split_once("://")?;
    matches!(scheme, "s3" | "s3a").then_some(rest)
}

/// What a pattern spells out is wanted; what a wildcard met is held to the rule for folders.
fn is_spelt(name: &std::ffi::OsStr, pattern: &str) -> bool {
    Path::new(pattern).iter().any(|part| part == name)
}

/// Dot files, Excel's locks, and what Spark, Hadoop and Bedrock leave beside their output, such as `_SUCCESS`.
fn is_bookkeeping(name: &std::ffi::OsStr) -> bool {
    let name = name.to_string_lossy();
    name.starts_with('.')
        || name.starts_with("~$")
        || (name.starts_with('_') && !name.contains('='))
        || matches!(&*name, "manifest.json.out" | "amazon-bedrock-logs-permission-check")
}

/// A sheet is a log if a glob matched it. In a folder it is as likely a catalogue, or someone's notes.
fn is_no_log(path: &Path, is_matched: bool) -> bool {
    if sheet::is_named_so(&path.to_string_lossy()) {
        return !is_matched;
    }
    // Bedrock keeps there the requests that are too long for their record.
    let is_prompt = path.parent().is_some_and(|folder| folder.ends_with("data"))
        && path.to_string_lossy().ends_with("_input.json.gz");
    is_prompt
        || path.extension().is_some_and(|ending| NOT_LOGS.iter().any(|listed| ending.eq_ignore_ascii_case(listed)))
}

fn mend_for_missing(log: &Path) -> String {
    let beside = fs::read_dir(log.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new(".")));
    let names: Vec<_> =
        beside.into_iter().flatten().filter_map(|entry| entry.ok()?.file_name().into_string().ok()).collect();
    let name = log.file_name().unwrap_or_default().to_string_lossy();
    match crate::text::closest(&name, names.iter().map(String::as_str)) {
        Some(closest) => format!("did you mean {}?", log.with_file_name(closest).display()),
        None => "name a log file, a folder, a glob, or - for standard input".into(),
    }
}
