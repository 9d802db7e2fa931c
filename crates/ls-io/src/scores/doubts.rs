//! What a holdout's labels say about how its columns were read.

use ls_core::Posteriors;

use super::binder::{Binder, FEW_ROWS};
use super::decoder::Decoder;
use super::form::Form;
use crate::error::{ErrorKind, Result, listed, quoted};
use crate::labels::is_named_as_truth;
use crate::lists::List;
use crate::options::Setting;

/// A difference in mean score that a useless classifier does not reach by chance.
const CLEAR_GAP: f64 = 0.05;

/// Some tools call the predicted class `label`. No value shows which of two columns is the truth.
pub(super) fn check_truth(binder: &Binder<'_>, form: &Form, label: usize) -> Result<()> {
    let table = binder.table;
    let Some(class) = form.class_column().filter(|_| table.has_header) else { return Ok(()) };
    let options = table.input.options();
    let heads_score = label + 1 == form.columns()[0] && !binder.is_prediction(class);
    if options.label.is_some()
        || options.class_column.is_some()
        || matches!(binder.first_list(form.columns()[0]), Some(List::Numbers(scores)) if scores.len() > 1)
        || !(heads_score || is_named_as_truth(table, class))
    {
        return Ok(());
    }
    let choices = table.input.choices(Setting::Label, [binder.name(class), binder.name(label)]);
    let message = format_args!(
        "each score is that of a predicted class, and two columns hold classes; name the true one with {choices}"
    );
    Err(table.input.error(ErrorKind::Ambiguous, message))
}

/// A holdout has rows of both classes, so scores that are all high are not those of one class.
pub(super) fn check_single(binder: &Binder<'_>, form: &Form) -> Result<()> {
    let table = binder.table;
    let &Form::Score { column, .. } = form else { return Ok(()) };
    let is_high = table.sample().count() >= FEW_ROWS
        && table.is_share(column)
        && table.sample_numbers(column).all(|score| score >= 0.5);
    let has_two_words =
        |&i: &usize| !table.is_numeric(i) && binder.is_prediction(i) && table.words(i).len() == 2;
    let mut others =
        binder.free.iter().copied().chain(binder.spare).filter(|_| is_high && !binder.is_stated);
    let Some(class) = others.find(has_two_words) else { return Ok(()) };
    let message = format_args!(
        "each score seems to be that of its row's {}, which the labels do not spell so; spell them alike or, if all \
         scores are of one class, pass {}",
        listed(&table.words(class)),
        table.input.advice(&[(Setting::ScoreColumns, binder.name(column))])
    );
    Err(table.column_error(ErrorKind::Ambiguous, class, message))
}

/// A confidence in percent is no probability, and would be passed over without a word.
pub(super) fn warn_of_unused_scores(binder: &Binder<'_>, predicted: usize) {
    let is_unused = |&&column: &&usize| column != predicted && binder.is_score(column);
    if let Some(&column) = binder.free.iter().find(is_unused) {
        binder.table.input.warn(format_args!(
            "{} holds no probabilities, so only {} was used; if it is in percent, divide it by 100",
            quoted(binder.name(column)),
            quoted(binder.name(predicted))
        ));
    }
}

/// Refuses an order that the labels contradict, unless the user has stated it.
pub(super) fn check_order(
    decoder: &Decoder,
    posteriors: &Posteriors,
    labels: &[usize],
) -> Result<()> {
    let Decoder { table, form, classes, .. } = decoder;
    let input = &table.input;
    let options = input.options();
    let message = match *form {
        Form::Score { positive, .. }
            if options.positive.is_none() && gap(posteriors, labels, positive) < -CLEAR_GAP =>
        {
            let is_named = table.names[form.columns()[0]].contains(&classes.names[positive]);
            let advice = input.advice(&[(Setting::Positive, &classes.names[1 - positive])]);
            format!(
                "the score was taken for that of {}, but is lower on its rows; {}name its class with {advice}",
                quoted(&classes.names[positive]),
                if is_named { "take that out of the column's name, and " } else { "" }
            )
        }
        Form::Columns(_) | Form::Vector { .. } if options.classes.is_empty() => {
            let Some(order) = posteriors.better_order(labels) else { return Ok(()) };
            let names: Vec<&String> = order.iter().map(|&class| &classes.names[class]).collect();
            let all = Vec::from_iter(0..classes.len());
            format!(
                "the columns seem to be in another order: they were taken for {}, but the labels fit {} far better; \
                 pass {} to read them so, or {} to keep them",
                listed(&classes.names),
                listed(names),
                choice(decoder, table.has_header, &all, &order),
                choice(decoder, table.has_header, &all, &all)
            )
        }
        _ => return Ok(()),
    };
    Err(input.error(ErrorKind::Ambiguous, message))
}

pub(super) fn unseen_advice(decoder: &Decoder, labels: &[usize]) -> Option<String> {
    let seen = Vec::from_iter(std::collections::BTreeSet::from_iter(labels.iter().copied()));
    let can_choose = match decoder.form {
        Form::Columns(_) => true,
        Form::Vector { .. } => decoder.classes.is_numeric(),
        _ => false,
    };
    (can_choose && (2..decoder.classes.len()).contains(&seen.len())).then(|| {
        let advice = choice(decoder, true, &seen, &seen);
        format!("if only the labelled classes occur, pass {advice}")
    })
}

/// The settings that read the columns of some classes as those of others.
fn choice(
    decoder: &Decoder,
    names_columns: bool,
    columns_of: &[usize],
    classes: &[usize],
) -> String {
    let join =
        |names: &mut dyn Iterator<Item = &String>| names.cloned().collect::<Vec<_>>().join(",");
    let classes = join(&mut classes.iter().map(|&class| &decoder.classes.names[class]));
    let input = &decoder.table.input;
    match &decoder.form {
        Form::Columns(all)
            if names_columns && !all.iter().any(|&i| decoder.table.is_unnamed(i)) =>
        {
            let columns =
                join(&mut columns_of.iter().map(|&class| &decoder.table.names[all[class]]));
            input.advice(&[(Setting::ScoreColumns, &columns), (Setting::Classes, &classes)])
        }
        _ => input.advice(&[(Setting::Classes, &classes)]),
    }
}

/// How much higher one class's score is on its own rows than on those of the other.
fn gap(posteriors: &Posteriors, labels: &[usize], positive: usize) -> f64 {
    let mut sums = [0.0; 2];
    let mut counts = [0.0; 2];
    for (row, &label) in posteriors.rows().zip(labels) {
        sums[label] += row[positive];
        counts[label] += 1.0;
    }
    sums[positive] / counts[positive] - sums[1 - positive] / counts[1 - positive]
}
