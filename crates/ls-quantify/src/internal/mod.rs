//! What the other labelshift crates share with this one: the form of stored files, settings and pages.
//! It promises no stable interface, and they pin this crate's exact version.

pub(crate) mod envelope;
mod escape;
pub(crate) mod spec;
pub(crate) mod state;

pub use envelope::{frame, seal, split_frame, unseal};
pub use escape::escape;
pub use spec::Spec;
pub use state::State;
