//! The command: one file for each subcommand. Nothing outside this module prints.

mod audit;
mod check;
mod compare;
mod console;
mod explain;
mod init;
mod merge;
mod monitor;
mod options;
mod output;
mod retry;
mod schema;

use std::ffi::OsString;

use clap::{CommandFactory, Parser, Subcommand};

use console::{error, note, print, print_styled, warn};
pub use options::{rate, top};

/// Audit logs of language-model answers that are meant to be JSON.
///
/// Each answer goes through strict syntax, a strict schema and your cross-field rules. Nothing is
/// repaired, and accepted does not mean true.
#[derive(Parser)]
#[command(name = "tamis", version, max_term_width = 100)]
#[command(after_help = "Examples:\n  tamis init day.jsonl\n  tamis audit day.jsonl --by model -o report.html")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Audit(audit::Args),
    Compare(compare::Args),
    Merge(merge::Args),
    Check(check::Args),
    Retry(retry::Args),
    Init(init::Args),
    Schema(schema::Args),
    Explain(explain::Args),
    /// Print completions for a shell
    #[command(after_help = "Example:\n  tamis completions bash > ~/.local/share/bash-completion/completions/tamis")]
    Completions {
        /// The shell that will read them
        shell: clap_complete::Shell,
    },
}

enum Exit {
    Done = 0,
    /// A gate failed, or `check` rejected its answer.
    Failed = 1,
    Trouble = 2,
    Inconclusive = 3,
}

/// Runs a command line as this whole process, and returns its exit status.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    // This fails if a signal is already ignored, as under `nohup`, and then it should stay ignored.
    drop(ctrlc::try_set_handler(|| crate::staged::abandon_all(|| std::process::exit(130))));
    let exit = run(Cli::parse_from(arguments).command).unwrap_or_else(|cause| {
        error(format_args!("{cause:#}"));
        Exit::Trouble
    });
    exit as u8
}

fn run(command: Command) -> anyhow::Result<Exit> {
    match command {
        Command::Audit(args) => audit::run(args),
        Command::Compare(args) => compare::run(args),
        Command::Merge(args) => merge::run(args),
        Command::Check(args) => check::run(args),
        Command::Retry(args) => retry::run(args),
        Command::Init(args) => init::run(args),
        Command::Schema(args) => schema::run(args),
        Command::Explain(args) => explain::run(args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "tamis", &mut script);
            print(&script)?;
            Ok(Exit::Done)
        }
    }
}
