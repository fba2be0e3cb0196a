//! Tests of `llm`.
