//! Tables of text cells, as programs export them and people save them: CSV, TSV and XLSX.

mod dialect;
mod header;
mod rows;
pub(super) mod workbook;

pub(super) use header::Header;
pub(super) use rows::SheetItems;

/// Whether a file of this name is a sheet, whatever its first bytes look like.
pub(super) fn is_named_so(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let name = name.trim_end_matches(".gz").trim_end_matches(".zst");
    [".csv", ".tsv", ".xlsx", ".xlsm"].iter().any(|ending| name.ends_with(ending))
}
