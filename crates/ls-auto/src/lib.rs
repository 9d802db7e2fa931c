#![doc = include_str!("../README.md")]

mod auto;
mod average;
mod backtest;
mod batch;
mod calibrations;
mod centres;
mod distance;
mod evidence;
mod features;
mod fitted;
mod history;
mod interval;
mod kernels;
mod label_shift;
mod likelihood;
mod migrations;
mod model;
mod panels;
mod sample;
mod solved;
mod stored;
mod unfamiliar;

pub use auto::Auto;
pub use average::{ModelAverage, Probabilities, pool};
pub use fitted::FittedAuto;
pub use history::History;
pub use ls_quantify as quantify;
pub use model::ShiftModel;
pub use solved::Solved;
pub use stored::{restore, restore_likelihood};
