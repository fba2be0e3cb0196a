//! Model APIs: three wire protocols over one message type.
//!
//! A [`Model`] turns a [`Request`] into a [`Stream`] of program text, and that into a [`Completion`] whose reply the
//! API accepts as history however the turn ended. Retrying, the budget and the size of the history are the caller's.

mod arguments;
mod catalog;
mod draft;
mod endpoint;
mod error;
mod estimate;
pub mod gateway;
mod model;
mod picture;
mod probe;
mod provider;
mod request;
mod stream;
mod wire;

pub use catalog::{Catalog, Facts};
pub use draft::{Completion, Delta, Draft, Stop};
pub use endpoint::BaseUrl;
pub use error::{Error, ErrorKind, SetupError, retry_delay};
pub use model::{Model, Options};
pub use probe::{Ability, Probe, Proof, probe};
pub use provider::{Effort, Env, Protocol, default_model, keys};
pub use request::{Request, Tool};
pub use stream::Stream;
