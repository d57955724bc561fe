//! CSV, TSV and XLSX files as logs.
