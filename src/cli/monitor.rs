//! Shows how a run goes.

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::pipeline::Monitor;

/// Notes and warnings on stderr and, if that is a terminal, a progress bar.
pub struct Terminal(ProgressBar);

impl Terminal {
    pub fn new() -> Self {
        Terminal(ProgressBar::hidden())
    }
}

impl Monitor for Terminal {
    fn begin(&self, total: Option<u64>) {
        let template = match total {
            Some(_) => "{wide_bar} {percent:>3}% of {decimal_total_bytes}  {decimal_bytes_per_sec:>12}  {eta:>3} left",
            None => "{spinner} {decimal_bytes} read  {decimal_bytes_per_sec}",
        };
        self.0.reset();
        self.0.set_length(total.unwrap_or(u64::MAX));
        self.0.set_style(ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()));
        self.0.set_draw_target(ProgressDrawTarget::stderr_with_hz(10));
    }

    fn advance(&self, bytes: u64) {
        self.0.inc(bytes);
    }

    fn end(&self) {
        self.0.finish_and_clear();
    }

    fn note(&self, message: &str) {
        super::note(message);
    }

    fn warn(&self, message: &str) {
        super::warn(message);
    }
}
