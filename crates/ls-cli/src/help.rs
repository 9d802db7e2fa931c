//! Help that lists what the registries hold.

/// The help of `--method`.
pub fn methods_help() -> String {
    format!("The estimator: {}", ls_quantify::registry::names().collect::<Vec<_>>().join(", "))
}

/// The help of `--classifier`.
pub fn classifiers_help() -> String {
    format!("The learner: {}", ls_adapt::registry::names().collect::<Vec<_>>().join(", "))
}
