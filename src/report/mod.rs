//! One file for each format, each a plain rendering of one `Report`.
