//! The command: one file for each subcommand. Nothing outside this module prints.

mod audit;
mod check;
mod compare;
mod explain;
mod init;
mod merge;
mod options;
mod output;
mod progress;
mod retry;
mod schema;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

/// Audit logs of language-model answers that are meant to be JSON.
///
/// Each answer goes through strict syntax, a strict schema and your cross-field rules. Nothing is
/// repaired, and accepted does not mean true.
#[derive(Parser)]
#[command(name = "tamis", version, max_term_width = 100)]
#[command(after_help = "Example:\n  tamis init day.jsonl\n  tamis audit day.jsonl --by model -o report.html")]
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
        shell: clap_complete::Shell,
    },
}

/// The exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exit {
    Done = 0,
    /// A gate failed, or `check` rejected its answer.
    Failed = 1,
    Trouble = 2,
    Inconclusive = 3,
}

/// Runs the command line of this process.
pub fn main() -> ExitCode {
    let exit = run(Cli::parse().command).unwrap_or_else(|cause| {
        error(format_args!("{cause:#}"));
        Exit::Trouble
    });
    ExitCode::from(exit as u8)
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

/// Writes to stdout, less any styles if it is no terminal. A closed pipe is not an error, so the
/// exit status still tells of a gate.
fn print(text: &[u8]) -> anyhow::Result<()> {
    let mut stdout = anstream::stdout().lock();
    match stdout.write_all(text).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            anyhow::bail!("cannot write to standard output: {error}")
        }
        _ => Ok(()),
    }
}

fn error(message: impl std::fmt::Display) {
    complain("error", anstyle::AnsiColor::Red, message);
}

fn warn(message: impl std::fmt::Display) {
    complain("warning", anstyle::AnsiColor::Yellow, message);
}

fn note(message: impl std::fmt::Display) {
    complain("note", anstyle::AnsiColor::Cyan, message);
}

/// Messages quote file names and log text, so their control characters are made visible.
fn complain(label: &str, color: anstyle::AnsiColor, message: impl std::fmt::Display) {
    let style = color.on_default().bold();
    let message = message.to_string();
    let lines: Vec<_> = message.lines().map(crate::text::visible).collect();
    // With stderr gone there is nobody left to tell.
    let _ = writeln!(anstream::stderr(), "{style}{label}:{style:#} {}", lines.join("\n"));
}
