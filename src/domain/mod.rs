//! Plain data and the rules over it. Nothing here touches a disk, a browser or a model.

pub mod book;
pub mod check;
pub mod contract;
pub mod conversation;
pub mod event;
pub mod excerpt;
pub mod id;
pub mod job;
pub mod ledger;
pub mod message;
pub mod money;
pub mod plan;
pub mod recording;
pub mod rubric;
mod scope;
pub mod sensor;
pub mod sprint;
pub mod state;
pub mod step;
pub mod submission;
pub mod surrogates;
pub mod verdict;
pub mod written;
