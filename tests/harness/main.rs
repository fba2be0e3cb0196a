//! Tests against real git, the real sandbox and real Chromium. Only the model is scripted.
#![allow(clippy::unwrap_used, clippy::print_stdout, clippy::print_stderr)]

mod binary;
mod scripted;

mod app;
mod browser;
mod exec;
mod llm;
mod report;
mod runs;
mod sandbox;
mod script;
mod structure;
mod tree;
mod workspace;
