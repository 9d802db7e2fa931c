#![doc = include_str!("../README.md")]

mod assisted;
mod balance;
mod clusters;
mod difference;
mod influence;
mod moments;
mod pick;
pub mod regression;
mod ridge;
mod sample;
mod survey;

pub use assisted::{Assisted, LabelUse};
pub use balance::{Balance, Imbalance};
pub use clusters::{ClusterId, Clusters};
pub use difference::{Comparer, Difference, Group};
pub use influence::Influence;
pub use ls_quantify as quantify;
pub use ls_quantify::{Error, Result};
pub use pick::{Picked, Picker};
pub use sample::{LabelledSample, TargetRow};
