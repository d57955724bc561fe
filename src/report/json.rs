//! JSON: the report itself, which is also its saved form.

use crate::analysis::Report;

pub fn render(report: &Report, out: &mut Vec<u8>) -> anyhow::Result<()> {
    serde_json::to_writer_pretty(&mut *out, report)?;
    out.push(b'\n');
    Ok(())
}
