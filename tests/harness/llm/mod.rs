//! The model layer, against the scripted server on every protocol.

mod conversation;
mod failures;
mod gateway;
mod probe;
mod providers;
mod setup;
mod turns;
