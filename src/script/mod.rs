//! Runs a JavaScript program statement by statement while its text is still arriving.
