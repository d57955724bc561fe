//! What `init` did, in words.

use std::path::Path;

use super::{Basis, Draft};
use crate::analysis::words::{count, counted};
use crate::text::visible;

const MAX_RARITIES: usize = 12;

pub fn summary(draft: &Draft, contract: &Path, schema: &Path) -> String {
    let number = |number: usize| count(number as u64);
    let mut lines = vec![format!("Wrote {} and {}.", contract.display(), schema.display())];
    let sampled = counted(draft.sampled as u64, "answer");
    match &draft.basis {
        Basis::Requests { answers, others } => {
            lines.push(format!(
                "The schema is from the requests: {} of the {sampled} sampled had one.",
                number(*answers)
            ));
            if *others > 0 {
                let others = counted(*others as u64, "less frequent schema");
                lines.push(format!("Left out: {others}. Use --where to draft from one kind of request."));
            }
        }
        Basis::Answers { answers, rarities } => {
            lines.push(format!(
                "The schema is inferred from the JSON in {} of the {sampled} sampled.",
                number(*answers)
            ));
            if !rarities.is_empty() {
                lines.push("It takes these rare cases for faults, so allow any that are meant:".into());
            }
            for rare in rarities.iter().take(MAX_RARITIES) {
                lines.push(format!(
                    "  {} {} ({} of {})",
                    rare.field,
                    rare.what,
                    number(rare.count),
                    number(rare.total)
                ));
            }
            if rarities.len() > MAX_RARITIES {
                lines.push(format!("  and {} more", number(rarities.len() - MAX_RARITIES)));
            }
        }
    }
    let option = if contract == "tamis.toml" { String::new() } else { format!(" -c {}", contract.display()) };
    lines.push(format!("This is a draft: read both files, then run `tamis audit LOG{option}`."));
    lines.iter().map(|line| visible(line) + "\n").collect()
}
