//! The git repository of a run.
