//! Workbooks, as Excel and its kin save them.

use std::io::Cursor;

use calamine::{Reader, Xlsx};

/// The title among an XLSX file's properties.
pub(super) fn title(bytes: &[u8]) -> Option<String> {
    Xlsx::new(Cursor::new(bytes)).ok()?.workbook_properties().ok()?.title
}
