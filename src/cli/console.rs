//! Standard output and standard error.

use std::fmt::Display;
use std::io::{self, Write};

use anstyle::AnsiColor;

use crate::text;

/// Writes to stdout, byte for byte.
pub fn print(text: &[u8]) -> anyhow::Result<()> {
    write(io::stdout().lock(), text)
}

/// Writes to stdout, less styles and control characters if it is no terminal.
pub fn print_styled(text: &[u8]) -> anyhow::Result<()> {
    write(anstream::stdout().lock(), text)
}

/// A closed pipe is not an error, so the exit status still tells of a gate.
fn write(mut stdout: impl Write, text: &[u8]) -> anyhow::Result<()> {
    match stdout.write_all(text).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            anyhow::bail!("cannot write to standard output: {error}")
        }
        _ => Ok(()),
    }
}

pub fn error(message: impl Display) {
    complain("error", AnsiColor::Red, message);
}

pub fn warn(message: impl Display) {
    complain("warning", AnsiColor::Yellow, message);
}

pub fn note(message: impl Display) {
    complain("note", AnsiColor::Cyan, message);
}

/// Messages quote file names and log text, so their control characters are made visible.
fn complain(label: &str, color: AnsiColor, message: impl Display) {
    let style = color.on_default().bold();
    let message = message.to_string();
    let lines: Vec<_> = message.lines().map(text::visible).collect();
    // With stderr gone there is nobody left to tell.
    let _ = writeln!(anstream::stderr(), "{style}{label}:{style:#} {}", lines.join("\n"));
}
