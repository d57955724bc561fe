//! Standard output and standard error.

use std::fmt::Display;
use std::io::{self, Write};

use anstyle::AnsiColor;

use crate::text;

/// Writes to stdout, byte for byte.
pub fn print(text: &[u8]) -> anyhow::Result<()> {
    Ok(Pipe(io::stdout().lock()).put(text)?)
}

/// Writes to stdout, without styles and control characters unless it is a terminal.
pub fn print_styled(text: &[u8]) -> anyhow::Result<()> {
    Ok(Pipe(anstream::stdout().lock()).put(text)?)
}

/// A standard stream that ignores a closed pipe, so that the exit status is still the gate's.
pub struct Pipe<W>(pub W);

impl<W: Write> Pipe<W> {
    pub fn put(mut self, text: &[u8]) -> io::Result<()> {
        self.write_all(text).and_then(|()| self.flush())
    }
}

impl<W: Write> Write for Pipe<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        unless_closed(self.0.write_all(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        unless_closed(self.0.flush())
    }
}

fn unless_closed(written: io::Result<()>) -> io::Result<()> {
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(io::Error::other(format!("cannot write to standard output: {error}")))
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
