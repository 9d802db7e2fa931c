//! The true class mix of each sample.

use std::path::Path;

use ls_core::{Classes, LabelMatcher, Prior};

use crate::error::{ErrorKind, Result, listed, quoted};
use crate::input::Input;
use crate::samples::name_of;
use crate::table::Table;

/// How far from 1 a row's shares may sum, as in LeQua.
const TOLERANCE: f64 = 1e-3 + 1e-9;

/// The mix of each of these samples, from a table with a column of their names and then one for each class.
/// Open it with [`Options::header`](crate::Options::header) set, since classes may be numbers.
///
/// # Errors
///
/// A file that cannot be read, other classes, a sample with no row or with two, or shares that are no mix.
pub fn read_prevalences(
    input: &Input,
    samples: &[impl AsRef<str>],
    classes: &Classes<String>,
) -> Result<Vec<Prior>> {
    let table = Table::open(input)?;
    let (id, columns) = columns(&table, classes)?;
    let matcher = LabelMatcher::new(samples);
    let mut priors = vec![None; samples.len()];
    table.each_row(|row| {
        let name = row.word(id);
        let Some(sample) =
            matcher.find(&name).or_else(|| matcher.find(&name_of(Path::new(&*name))))
        else {
            input.warn_once(
                "this row and any like it are of no sample, and were not used",
                row.place(),
            );
            return Ok(());
        };
        let shares: Vec<f64> =
            columns.iter().map(|&column| table.number(row, column, &"")).collect::<Result<_>>()?;
        let total: f64 = shares.iter().sum();
        let prior = Prior::from_counts(shares).ok().filter(|_| (total - 1.0).abs() <= TOLERANCE);
        let prior = prior.ok_or_else(|| {
            let message = format_args!(
                "the shares must be from 0 to 1, and sum to 1 within 0.001; their sum is {total:.4}"
            );
            row.error(ErrorKind::Value, message)
        })?;
        match priors[sample].replace(prior) {
            Some(_) => Err(row.error(
                ErrorKind::Value,
                format_args!("the sample {} has a row already", quoted(&name)),
            )),
            None => Ok(()),
        }
    })?;
    let found = |(prior, name): (Option<Prior>, &_)| {
        let name: &str = AsRef::as_ref(name);
        prior.ok_or_else(|| {
            input.error(
                ErrorKind::Value,
                format_args!("there is no row for the sample {}", quoted(name)),
            )
        })
    };
    priors.into_iter().zip(samples).map(found).collect()
}

/// The column of the samples' names, and that of each class.
fn columns(table: &Table, classes: &Classes<String>) -> Result<(usize, Vec<usize>)> {
    let matcher = LabelMatcher::ignoring_case(&table.names);
    let found: Option<Vec<usize>> =
        classes.labels().iter().map(|class| matcher.find(class)).collect();
    let refusal = || {
        let message = format_args!(
            "it needs a column of the samples' names, and one for each of the classes {}; its columns are {}",
            listed(classes.labels()),
            listed(&table.names)
        );
        table.input.error(ErrorKind::Columns, message)
    };
    let found = found.ok_or_else(refusal)?;
    let others = Vec::from_iter((0..table.width()).filter(|column| !found.contains(column)));
    // A column with no name is padding, or row numbers, which name the samples only if nothing else does.
    match (
        &Vec::from_iter(others.iter().filter(|&&column| !table.is_unnamed(column)))[..],
        others.first(),
    ) {
        (&[&id], _) | (&[], Some(&id)) => Ok((id, found)),
        _ => table
            .named("id")
            .filter(|id| others.contains(id))
            .map(|id| (id, found))
            .ok_or_else(refusal),
    }
}
