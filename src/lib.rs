//! Turns one sentence into a working web app, and proves that it works.
//!
//! The modules stand in rows, and each uses only those in the rows above it. `docs/architecture.md` has the map.

pub mod config;
pub mod domain;

pub mod journal;
pub mod llm;
pub mod prompts;
pub mod sandbox;
pub mod script;

pub mod app;
pub mod browser;
pub mod tree;
pub mod workspace;

pub mod host;

pub mod checks;

pub mod tool;

pub mod agent;
pub mod mcp;

pub mod run;

pub mod report;
pub mod ui;

pub mod cli;
