//! Tables of scores.

use ls_analyze::{Analyzer, Layout, Result, RowWeights, Target};
use ls_core::Posteriors;
use ls_io::{Input, ScoreForm, ScoreReader, Side};

/// The columns that a [`target`] is not to have, though they were read.
#[derive(Clone, Copy, Debug, Default)]
pub struct LeftOut {
    /// The rows' groups.
    pub groups: bool,
    /// Their labels.
    pub labels: bool,
}

/// The scores of a chunk, with whatever groups, clusters, weights and labels came beside them.
///
/// # Errors
///
/// A count or a weight that is out of range.
pub fn target<'a>(
    posteriors: &'a Posteriors,
    side: &'a Side,
    left_out: LeftOut,
) -> Result<Target<'a>> {
    let mut target = Target::new(posteriors);
    if !left_out.groups && side.groups().len() > 0 {
        target = target.groups(side.groups())?;
    }
    if !left_out.labels && !side.labels().is_empty() {
        target = target.labels(side.labels())?;
    }
    if !left_out.labels && !side.unknown().is_empty() {
        target = target.unknown(side.unknown())?;
    }
    if let Some((name, ids)) = side.clusters() {
        // Values that came as an argument are in a column that is named for it, such as `cluster=`.
        target = target.clusters(name.trim_end_matches('='), ids)?;
    }
    if !side.decisions().is_empty() {
        target = target.decisions(side.decisions())?;
    }
    if !side.unscored().is_empty() {
        target = target.unscored(side.unscored())?;
    }
    if !side.pick_weights().is_empty() {
        target = target.picked(side.pick_weights())?;
    }
    match row_weights(side)? {
        Some(weights) => target.weights(weights),
        None => Ok(target),
    }
}

/// The counts and sampling weights of a chunk, if it has any.
///
/// # Errors
///
/// One that is out of range.
pub fn row_weights(side: &Side) -> Result<Option<RowWeights>> {
    Ok(RowWeights::new(side.counts().map(<[f64]>::to_vec), side.weights().map(<[f64]>::to_vec))?)
}

/// What a fit remembers of the form of its holdout.
pub fn layout(form: &ScoreForm) -> Layout {
    let mut layout = Layout::default();
    layout.is_hard = form.is_hard;
    layout.is_paired = form.is_paired;
    layout.positive = form.positive;
    layout.columns = form.columns();
    layout.verdicts.clone_from(&form.verdicts);
    layout
}

/// The form in which a fit's targets are read.
///
/// # Errors
///
/// The fit's record of its columns is damaged.
pub fn score_form(analyzer: &Analyzer) -> Result<ScoreForm, crate::Failure> {
    let (layout, mut form) = (analyzer.layout(), ScoreForm::new(analyzer.classes().clone()));
    form.is_hard = layout.is_hard;
    form.is_paired = layout.is_paired;
    form.positive = layout.positive;
    form.verdicts = layout.verdicts.clone().filter(|verdicts| !verdicts.are_classes());
    Ok(form
        .with_columns(layout.columns.as_deref())
        .ok_or("the quantifier's record of its columns is damaged")?)
}

/// An experiment's sample of scores.
///
/// # Errors
///
/// It cannot be read in this form.
pub fn sample_scores(input: &Input, form: &ScoreForm) -> Result<ls_eval::Rows, crate::Failure> {
    Ok(ls_eval::Rows::Posteriors(ScoreReader::in_form(input, form, None)?.into_posteriors()?))
}
