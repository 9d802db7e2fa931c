//! Why a command lacks a flag that another has.

use clap::error::{ContextKind, ErrorKind};

const ESTIMATES_NOTHING: &str = "it estimates nothing; give that flag to estimate or adapt, and --save the result for this command";

/// A command, flags, and the reason.
const REASONS: [(&str, &str, &str); 18] = [
    (
        "monitor",
        "--by --compare --reference",
        "it follows one stream of rows; run it on each group's, with a --state for each",
    ),
    (
        "monitor",
        "--picked",
        "it needs the labels of all of a period's rows, or of a random sample, with --use-labels",
    ),
    ("monitor", "--save", "--state keeps what it has seen, and estimate --save keeps the fit"),
    (
        "adapt",
        "--by --compare --reference",
        "it trains one classifier for one target; run it on each group's rows",
    ),
    (
        "adapt",
        "--use-labels --picked",
        "the target's labels only score it; to use them, give a classifier's probabilities to estimate",
    ),
    (
        "adapt",
        "--holdout-count --holdout-weight",
        "its learners count each row once; give a classifier's scores for the weighted rows to estimate",
    ),
    (
        "adapt",
        "--quantifier",
        "it fits its own, on the classifier that it trains; predict applies a saved model",
    ),
    (
        "pick",
        "--by --compare --reference",
        "it picks from all groups at once; give that flag to estimate, with --picked",
    ),
    (
        "pick",
        "--count",
        "a label is for one row, and not for many; repeat the rows, or use --weight",
    ),
    (
        "pick",
        "--cost --costs --precision --recall --sets",
        "it picks the rows that tell most about the mix; give that flag to estimate, with --picked",
    ),
    (
        "pick",
        "--use-labels --picked",
        "each round is picked afresh; pick with another --seed, and append the rows",
    ),
    (
        "regress",
        "--holdout --quantifier --method",
        "it learns the classifier's errors from labels of the target itself; leave the flag out and, if there are none, label the rows that pick chooses",
    ),
    ("regress", "--use-labels", "it always uses the target's labels; leave the flag out"),
    ("regress", "--by --compare", "name that column in --on, and each group gets a coefficient"),
    ("regress", "--report", "--table writes its coefficients, and estimate --by draws the shares"),
    (
        "monitor",
        "--table",
        "--json has each period's shares, and estimate --by writes a table of them",
    ),
    (
        "correct",
        "--count --weight --cluster --use-labels --picked --holdout-by --precision --recall --sets",
        ESTIMATES_NOTHING,
    ),
    ("predict", "--count --weight --cluster --holdout-by --precision --recall", ESTIMATES_NOTHING),
];

/// The message for a flag that clap did not know, if there is a reason for that.
pub fn explain(error: &clap::Error, cli: clap::Command) -> Option<String> {
    let flag = error
        .get(ContextKind::InvalidArg)
        .filter(|_| error.kind() == ErrorKind::UnknownArgument)?
        .to_string();
    let matches = cli.ignore_errors(true).try_get_matches().ok()?;
    let command = matches.subcommand_name()?;
    let (.., reason) = REASONS
        .iter()
        .find(|(of, flags, _)| *of == command && flags.split(' ').any(|known| known == flag))?;
    Some(format!("{command} takes no {flag}: {reason}"))
}
