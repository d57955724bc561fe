//! Reports show the values of `--by`, `--pair` and `--stratify`, so under `--no-text` those fields may not
//! lead to anything that a model wrote.

use anyhow::bail;

use crate::analysis::LayoutUse;

/// Where providers and tracers keep a model's words, the names of the tools that it called included.
const MODEL_WORDS: &str = "body candidates choices completion content error events generations message modelOutput \
    output output_messages output_text outputs refusal response result tool tool_calls tool_name";

/// Refuses any of `fields` that may hold response text. `layouts` adds where the answers proved to be.
pub fn refuse<'a>(fields: impl IntoIterator<Item = &'a String>, layouts: &[LayoutUse]) -> anyhow::Result<()> {
    match fields.into_iter().find(|field| may_quote(field, layouts)) {
        Some(field) => bail!(
            "`{field}` may hold what the model wrote, which --no-text keeps out of every output: \
             choose another field, or drop --no-text"
        ),
        None => Ok(()),
    }
}

fn may_quote(field: &str, layouts: &[LayoutUse]) -> bool {
    let path = steps(field);
    let overlaps = |used: &LayoutUse| match steps(&used.field) {
        // A provider's body holds more than its answer.
        answer if answer.is_empty() => used.layout == "bare",
        answer => answer.iter().zip(&path).all(|(theirs, ours)| theirs == ours),
    };
    match path[..] {
        [] => true,
        ["file"] => false,
        _ if layouts.iter().any(overlaps) => true,
        ["request" | "input" | "inputs" | "metadata", ..] => false,
        _ => path.iter().any(|step| MODEL_WORDS.split(' ').any(|word| word == *step)),
    }
}

/// The keys of a path however it is spelt. A span's attributes are found without `attributes.` too.
fn steps(path: &str) -> Vec<&str> {
    let steps = path.split(['$', '.', '[', ']', '\'', '"']).filter(|step| !step.is_empty());
    steps.skip_while(|&step| step == "attributes").collect()
}
