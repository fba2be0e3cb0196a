//! Confines the commands and file access of generated code, and owns every child process.
