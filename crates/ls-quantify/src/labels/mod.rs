//! Using a few labels of the target itself, and choosing the rows to label.

mod assisted;
mod pick;
mod sample;
mod survey;

pub use assisted::{Assisted, LabelUse};
pub use pick::{Picked, Picker};
pub use sample::{LabelledSample, TargetRow};
