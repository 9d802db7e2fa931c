//! One command to a file: its flags, and what it does with them.

pub mod adapt;
pub mod correct;
pub mod demo;
pub mod estimate;
pub mod eval;
pub mod predict;

/// The help of `--method`.
fn methods_help() -> String {
    format!("The estimator: {}", ls_quantify::registry::names().collect::<Vec<_>>().join(", "))
}

/// The help of `--classifier`.
fn classifiers_help() -> String {
    format!("The learner: {}", ls_adapt::registry::names().collect::<Vec<_>>().join(", "))
}
