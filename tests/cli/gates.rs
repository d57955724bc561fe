//! What a rate leaves out can never help a gate.
