//! Drafts a contract from the answers in a log.
