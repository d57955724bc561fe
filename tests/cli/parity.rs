//! Verdicts that agree with a lax application.
