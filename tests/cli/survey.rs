//! A log is read rightly, or refused with advice that works.
