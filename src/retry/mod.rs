//! New requests for rejected answers.
