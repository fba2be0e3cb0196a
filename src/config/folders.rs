//! The user's folders, by the XDG convention on every platform.

use std::path::PathBuf;

use etcetera::BaseStrategy;

/// Where `harness.yaml` and `models.yaml` are looked for.
pub fn config_dir() -> Option<PathBuf> {
    Some(etcetera::choose_base_strategy().ok()?.config_dir().join("harness"))
}

/// Where package caches are kept between runs.
pub fn cache_dir() -> Option<PathBuf> {
    Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("harness"))
}
