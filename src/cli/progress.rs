//! The progress bar.

use std::io::IsTerminal;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::pipeline::Progress;

pub struct Bar(ProgressBar);

impl Bar {
    /// None in a pipe, where progress would be noise.
    pub fn on_terminal() -> Option<Box<dyn Progress>> {
        std::io::stderr().is_terminal().then(|| Box::new(Bar(ProgressBar::hidden())) as _)
    }
}

impl Progress for Bar {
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
}
