//! A schema in the form that a provider's strict mode takes.
