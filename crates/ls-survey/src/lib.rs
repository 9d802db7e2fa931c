#![doc = include_str!("../README.md")]

mod assisted;
mod difference;
mod pick;
mod regression;
mod sample;

pub use assisted::{Assisted, LabelUse};
pub use difference::{Comparer, Difference};
pub use ls_quantify as quantify;
pub use ls_quantify::{Error, Result};
pub use pick::{Picked, Picker};
pub use sample::{LabelledSample, TargetRow};
