//! One command to a file: its flags, and what it does with them.

pub mod adapt;
pub mod correct;
pub mod demo;
pub mod estimate;
pub mod eval;
pub mod monitor;
pub mod pick;
pub mod predict;
pub mod regress;
mod steps;
