//! Tables whose own log says which of their files count. Read as a folder, they give deleted and rewritten rows too.

use std::collections::HashSet;
use std::path::Path;

use anyhow::bail;

use super::Source;

#[derive(Clone, Copy)]
pub(super) struct Lake {
    /// The folder, in the table's own, that gives it away.
    pub marker: &'static str,
    /// How the name of some file in that folder ends.
    pub ending: &'static str,
    name: &'static str,
    /// For Spark, with `{}` for the table's folder.
    reader: &'static str,
}

pub(super) const LAKES: [Lake; 4] = [
    Lake { marker: "_delta_log", ending: "", name: "a Delta Lake table", reader: r#"format("delta").load("{}")"# },
    Lake {
        marker: "metadata",
        ending: "metadata.json",
        name: "an Iceberg table",
        reader: r#"table("CATALOG.DB.TABLE")"#,
    },
    Lake { marker: ".hoodie", ending: "", name: "a Hudi table", reader: r#"format("hudi").load("{}")"# },
    Lake {
        marker: "_spark_metadata",
        ending: "",
        name: "the output of a Spark stream",
        reader: r#"format("FORMAT").load("{}")"#,
    },
];

impl Lake {
    /// Whether a file of this name may be one of a table's.
    pub fn may_hold(name: &str) -> bool {
        let name = name.rsplit(std::path::is_separator).next().unwrap_or(name);
        name.ends_with(".parquet") || name.starts_with("part-")
    }

    pub fn refuse<T>(self, folder: &str) -> anyhow::Result<T> {
        let reader = self.reader.replace("{}", folder);
        bail!(
            "{folder} is {}, whose files also hold rows that were deleted, rewritten or never committed; \
             export its rows and audit those, as with `spark.read.{reader}.write.parquet(\"export\")`",
            self.name
        )
    }

    fn is_in(self, folder: &Path) -> bool {
        let mut entries = std::fs::read_dir(folder.join(self.marker)).into_iter().flatten().flatten();
        entries.any(|entry| entry.file_name().to_string_lossy().ends_with(self.ending))
    }
}

/// Refuses local files that lie in such a table. One file that is named outright may be read.
pub(super) fn refuse_any(sources: &[Source]) -> anyhow::Result<()> {
    let files: Vec<_> = sources.iter().filter(|source| Lake::may_hold(&source.name)).collect();
    if let [Source { named: true, .. }] = files[..] {
        return Ok(());
    }
    let mut seen = HashSet::new();
    let mut parents: Vec<_> = files.iter().filter_map(|source| source.path()?.parent()).collect();
    parents.dedup();
    for parent in parents.into_iter().filter_map(|parent| Path::new(".").join(parent).canonicalize().ok()) {
        for folder in parent.ancestors().take_while(|folder| seen.insert(folder.to_path_buf())) {
            if let Some(lake) = LAKES.iter().find(|lake| lake.is_in(folder)) {
                return lake.refuse(&folder.to_string_lossy());
            }
        }
    }
    Ok(())
}
