//! The parts of the help that commands share: what the registries hold, and the headings of the flags.

/// The help of `--method`.
pub fn methods_help() -> String {
    format!("The estimator: {}", ls_analyze::registry::names().collect::<Vec<_>>().join(", "))
}

/// The help of `--classifier`.
pub fn classifiers_help() -> String {
    format!("The learner: {}", ls_adapt::registry::names().collect::<Vec<_>>().join(", "))
}

pub const FITTING: &str = "Fitting";
pub const ROWS: &str = "Groups and weights";
pub const LABELS: &str = "Using the target's labels";
pub const DECIDING: &str = "Deciding";
pub const SAVING: &str = "Saving and writing";
pub const REPORTING: &str = "The report";
pub const READING: &str = "Reading files";

/// What follows the list of commands.
pub const TASKS: &str =
    "To correct a classifier:  estimate --out, or adapt to retrain it; then correct or predict
To measure a rate:        estimate, and pick for the rows to label
To explain a rate:        regress
To decide:                estimate or adapt, with --cost or --sets
To monitor:               monitor
To compare methods:       eval

Each command's --help has examples. They run on the files from labelshift demo --files FOLDER.";
