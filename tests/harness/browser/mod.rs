//! The browser, on real Chromium and pages served from this process.

mod lifecycle;
mod parity;
mod programs;
mod sensors;
mod site;
