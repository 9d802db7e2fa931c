#![doc = include_str!("../README.md")]

mod cell_test;
mod cells;
mod coarse;
mod diagnosis;
mod diagnostics;
mod feature_diagnostics;
mod overfit;

pub use diagnosis::{Diagnosis, GoodnessOfFit};
pub use diagnostics::Diagnostics;
pub use feature_diagnostics::FeatureDiagnostics;
pub use ls_quantify as quantify;
pub use ls_quantify::{Error, Holdout, Posteriors, Result};
