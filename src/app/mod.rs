//! Installs, builds, starts and resets the app under test.
