//! Model APIs: three wire protocols over one message type.
