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

/// Whether a registry takes `spec`, with any settings, for this name.
fn is_named(spec: &str, name: &str) -> bool {
    ls_kernels::Spec::parse(spec).is_ok_and(|spec| spec.name().eq_ignore_ascii_case(name))
}

/// The methods that use nothing but each row's predicted class.
const HARD_METHODS: [&str; 4] = ["acc", "cc", "bbse-hard", "rlls-hard"];
