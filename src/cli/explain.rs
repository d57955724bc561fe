//! `tamis explain`.

use std::fmt::Write;

use anstyle::Style;

use super::Exit;
use crate::check::{Kind, Kinds, Layer};
use crate::text;

const WIDTH: usize = 80;
const BOLD: Style = Style::new().bold();

/// Words that reports use beside the errors, and what they mean.
const OTHER_WORDS: [(&str, &str); 5] = [
    (
        "undecided",
        "A rule or a fact could not be evaluated on an answer: a field was absent or null, or it divided by zero. \
         The answer is rejected. If that is allowed, guard the check with `has(self.field)` or `field != null`.",
    ),
    ("unreadable", "A record of the log is damaged. It stays out of the acceptance rate, and counts against a gate."),
    (
        "provider_error",
        "The call failed before the model answered. It stays out of the acceptance rate, and counts against a gate \
         unless you give --allow-provider-errors.",
    ),
    (
        "no_output",
        "The logger left out, redacted or cut the answer. It stays out of the acceptance rate, and counts against a gate.",
    ),
    (
        "skipped",
        "A record is not a model call, is a turn in prose, or was left out by a filter. It stays out of the acceptance \
         rate. So does one with no route or no usable schema, which also counts against a gate.",
    ),
];

/// Say what an error means and what usually cures it
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  tamis explain\n  tamis explain code_fence")]
pub struct Args {
    /// The name of an error, as a report gives it [default: list them all]
    error: Option<String>,
}

pub fn run(args: Args) -> anyhow::Result<Exit> {
    let page = match args.error {
        Some(name) => describe(&name)?,
        None => list()?,
    };
    super::print_styled(page.as_bytes())?;
    Ok(Exit::Done)
}

fn describe(typed: &str) -> anyhow::Result<String> {
    let name = typed.trim().to_lowercase().replace(['-', ' '], "_");
    if let Some((word, meaning)) = OTHER_WORDS.into_iter().find(|&(word, _)| word == name) {
        return Ok(format!("{BOLD}{word}{BOLD:#}\n\n{}\n", wrap(meaning, 0)));
    }
    let Some(kind) = Kind::from_name(&name) else {
        let names = Kind::ALL.iter().map(|kind| kind.name()).chain(OTHER_WORDS.map(|(word, _)| word));
        match text::closest(&name, names) {
            Some(closest) => anyhow::bail!("no error is named `{typed}`; did you mean `{closest}`?"),
            None => anyhow::bail!(
                "no error is named `{typed}`; `tamis explain` lists them\n  \
                 a failure in the rules or facts layer has the name of a check in your contract"
            ),
        }
    };
    let mut page = format!("{BOLD}{name}{BOLD:#} ({} layer)\n\n{}\n", kind.layer().name(), wrap(kind.meaning(), 0));
    write!(page, "\n{BOLD}Usual cure{BOLD:#}\n{}\n", wrap(kind.cure(), 0))?;
    if Kinds::TOLERABLE.contains(kind) {
        writeln!(page, "\nIf your application copes with it: --tolerate {name}")?;
    }
    Ok(page)
}

fn list() -> anyhow::Result<String> {
    let column = Kind::ALL.iter().map(|kind| kind.name().len()).max().unwrap_or_default() + 2;
    let mut page = String::new();
    for layer in [Layer::Syntax, Layer::Schema] {
        writeln!(page, "{BOLD}{}{BOLD:#}", layer.name())?;
        for kind in Kind::ALL.iter().filter(|kind| kind.layer() == layer) {
            writeln!(page, "  {:column$}{}", kind.name(), wrap(kind.meaning(), column + 2))?;
        }
        page.push('\n');
    }
    writeln!(page, "{BOLD}rules, facts{BOLD:#}\n  The error is the name of the check in your contract.\n")?;
    writeln!(page, "`tamis explain ERROR` gives the usual cure. It also explains these words:")?;
    writeln!(page, "{}.", OTHER_WORDS.map(|(word, _)| word).join(", "))?;
    Ok(page)
}

/// Breaks `text`, which begins at column `indent`, into lines that keep to it.
fn wrap(text: &str, indent: usize) -> String {
    text::wrap(text, WIDTH - indent).join(&format!("\n{:indent$}", ""))
}
