//! What `init` did, in words.

use std::path::PathBuf;

use super::TaskDraft;
use super::infer::Rarity;
use super::schemas::{Basis, Draft, Drafted};
use super::split::Split;
use crate::analysis::words::{count, counted};
use crate::text::visible;

const MAX_RARITIES: usize = 12;

pub const MIXED: &str = "the log seems to hold several tasks, but no field of its records tells them apart, \
    so one schema was drafted\ndraft each task with --where, or if every request has its own schema, \
    audit with --schema-at request";

/// `files` begins with the contract.
pub fn whole(files: &[PathBuf], details: Vec<String>) -> String {
    let contract = files[0].display();
    let (others, all) = match &files[1..] {
        [schema] => (schema.display().to_string(), "both files"),
        others => (format!("{} beside it", counted(others.len() as u64, "file")), "the files"),
    };
    let option = if files[0] == *"tamis.toml" { String::new() } else { format!(" -c {contract}") };
    let first = format!("Wrote {contract} and {others}.");
    let last = format!("This is a draft: read {all}, then run `tamis audit LOG{option}`.");
    [first].into_iter().chain(details).chain([last]).map(|line| format!("{}\n", visible(&line))).collect()
}

pub fn routes(split: &Split<'_>, routes: &[TaskDraft]) -> Vec<String> {
    let mut lines =
        vec![format!("The log holds {} tasks, told apart by {}. Each has a route.", routes.len(), split.field)];
    for TaskDraft { name, when, draft } in routes {
        lines.extend([String::new(), format!("{name}: {}", when.as_deref().unwrap_or("any other record"))]);
        lines.extend(task(draft).iter().map(|line| format!("  {line}")));
    }
    lines.push(String::new());
    if !split.left_out.is_empty() {
        let values: Vec<_> = split.left_out.iter().map(|value| value.unwrap_or("absent")).collect();
        let (field, values) = (split.field, values.join(" or "));
        lines.push(format!("No route was drafted where {field} is {values}: too few answers hold JSON."));
    }
    lines
}

pub fn task(draft: &Draft) -> Vec<String> {
    let sampled = counted(draft.sampled as u64, "answer");
    let mut lines: Vec<_> = draft.schema.iter().chain(&draft.tools).flat_map(|it| basis(it, &sampled)).collect();
    lines.extend(draft.schema.is_none().then(|| "Turns in prose are left out of the rate.".into()));
    lines
}

fn basis(drafted: &Drafted, sampled: &str) -> Vec<String> {
    let number = |number: usize| count(number as u64);
    let subject = if drafted.value.is_array() { "The list of tools" } else { "The schema" };
    match &drafted.basis {
        Basis::Requests { answers, others } => {
            let source =
                format!("{subject} is from the requests: {} of the {sampled} sampled had one.", number(*answers));
            let left_out = counted(*others as u64, "less frequent schema");
            let left_out = format!("Left out: {left_out}. `--schema-at request` judges each answer by its own.");
            [source].into_iter().chain((*others > 0).then_some(left_out)).collect()
        }
        Basis::Answers { answers, rarities } => {
            let mut lines =
                vec![format!("{subject} is inferred from the JSON in {} of the {sampled} sampled.", number(*answers))];
            if !rarities.is_empty() {
                lines.push("It takes these rare cases for faults, so allow any that are meant:".into());
            }
            for Rarity { field, what, count, total } in rarities.iter().take(MAX_RARITIES) {
                lines.push(format!("  {field} {what} ({} of {})", number(*count), number(*total)));
            }
            if rarities.len() > MAX_RARITIES {
                lines.push(format!("  and {} more", number(rarities.len() - MAX_RARITIES)));
            }
            lines
        }
    }
}
