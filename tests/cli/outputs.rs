//! The main output and errors of each command, as snapshots.
