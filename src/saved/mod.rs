//! Saved reports.
