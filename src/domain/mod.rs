//! Plain data and the rules over it. Nothing here touches a disk, a browser or a model.

pub mod message;
pub mod money;
pub mod sensor;
