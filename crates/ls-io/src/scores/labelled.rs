//! Scores that come with labels, by which their layout is decided.

use std::collections::BTreeSet;

use ls_core::{Classes, Posteriors, Prior, Verdicts};

use super::binder::Binder;
use super::candidates::Known;
use super::decoder::verdict;
use super::evidence::Sample;
use super::layout::{Form, Layout, Naming};
use super::names::is_class_name;
use super::reader::ScoreReader;
use super::recorded::ScoreForm;
use super::stack_search::find_stacking;
use super::stacked::Stacking;
use crate::classes::ClassIndex;
use crate::clusters::Numbering;
use crate::error::{ErrorKind, Result, listed};
use crate::input::Input;
use crate::labels::{
    Labels, is_named_as_truth, label_column, missing_label_column, missing_target_labels,
};
use crate::limits::MAX_CLASSES;
use crate::options::Setting;
use crate::side::Roles;
use crate::table::Table;

/// A whole file of scores with their true labels.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LabelledScores {
    /// The classes, in the order of the file's columns.
    pub classes: Classes<String>,
    /// The scores as probabilities.
    pub posteriors: Posteriors,
    /// The class index of each row.
    pub labels: Vec<usize>,
    /// Each row's count, if the file has them. Only that it is a number is checked.
    pub counts: Option<Vec<f64>>,
    /// In the same way, each row's sampling weight. That of a picked row includes its pick weight.
    pub weights: Option<Vec<f64>>,
    /// Each row's cluster as a number, if some cluster has several rows.
    pub clusters: Option<Vec<usize>>,
    form: ScoreForm,
    unseen_advice: Option<String>,
}

impl LabelledScores {
    /// Reads scores whose labels are in a column beside them, or in the file `labels`.
    ///
    /// # Errors
    ///
    /// A file that cannot be read, labels that are missing or unknown, columns that do not
    /// clearly give a score for each class, or one that looks like weights and is neither used nor ignored.
    pub fn read(input: &Input, labels: Option<&Input>) -> Result<Self> {
        let column_of = |table: &Table| {
            let last =
                (!table.has_header && input.options().label.is_none()).then_some(table.width() - 1);
            label_column(table).or(last).ok_or_else(|| missing_label_column(table))
        };
        let read_labels = |table: &Table| match labels {
            Some(file) => Labels::read_file(file),
            None => Labels::read(table, column_of(table)?, true),
        };
        let rows = Table::open(input)?;
        let mut found = read_labels(&rows)?;
        let n_items = labels.map(|_| found.indices.len());
        let stacking = find_stacking(&rows, &found.seen, n_items)?;
        let open = || Stacking::apply(stacking.as_ref(), Table::open(input)?);
        if stacking.is_some() && labels.is_none() {
            found = read_labels(&open()?)?;
        }
        let table = open()?;
        if labels.is_some() && table.traits.is_unordered {
            let message = "its items' rows are scattered, so labels cannot be matched to them by order; sort it by item, or put the labels in a column";
            return Err(input.error(ErrorKind::Ambiguous, message));
        }
        let label = labels.is_none().then(|| column_of(&table)).transpose()?;
        let spare = label_column(&table).filter(|_| label.is_none());
        let roles = Roles::of_holdout(&table, label)?;
        check_weights(&table, roles, &found.seen)?;
        let binder = Binder::new(&table, &[&roles.columns()[..], &[spare]].concat(), spare);
        let layout = binder.for_labels(&found, label, Some(roles), open).map_err(|error| {
            let is_measure =
                !table.has_header && label.is_some_and(|column| table.has_fractions(column));
            let message = format!(
                "the last column does not hold labels; give them with {}",
                input.setting(Setting::LabelFile)
            );
            if is_measure { input.error(ErrorKind::Columns, message) } else { error }
        })?;
        layout.classes.warn_of_equal_numbers(input);
        let recorded = binder.record(&layout, stacking.clone());
        let mut reader = ScoreReader::new(table, layout, roles, recorded)?;
        // The labels have been read.
        reader.side.roles.label = None;
        let (mut counts, mut weights, mut clusters) =
            (Vec::new(), Vec::new(), Numbering::default());
        let posteriors = reader.read_all(|side| {
            counts.extend_from_slice(side.counts().unwrap_or_default());
            weights.extend_from_slice(side.weights().unwrap_or_default());
            for name in side.clusters().into_iter().flat_map(|(_, names)| names) {
                clusters.push(&name);
            }
        })?;
        let [counts, weights] =
            [counts, weights].map(|values| (!values.is_empty()).then_some(values));
        let clusters = clusters.finish(counts.is_some());
        if let Some(name) = reader.side.cluster().filter(|_| clusters.is_some()) {
            input.set_cluster(name);
        }
        let ScoreReader { table, layout, .. } = &reader;
        let labels = found.encode(&layout.classes, posteriors.n_rows(), input)?;
        layout.check_order(table, &posteriors, &labels)?;
        let (form, unseen_advice) = (reader.form(), layout.unseen_advice(table, &labels));
        Ok(Self {
            classes: form.classes.clone(),
            posteriors,
            labels,
            counts,
            weights,
            clusters,
            form,
            unseen_advice,
        })
    }

    /// If some classes have scores and no labelled row, how to leave them out.
    pub fn unseen_advice(&self) -> Option<&str> {
        self.unseen_advice.as_deref()
    }

    /// The form of its scores.
    pub fn form(&self) -> ScoreForm {
        self.form.clone()
    }
}

fn check_weights(table: &Table, roles: Roles, labels: &ClassIndex) -> Result<()> {
    match roles
        .masses()
        .find(|&(column, _)| table.has_header && labels.find(&table.names[column]).is_some())
    {
        Some((column, setting)) => {
            let message = format_args!(
                "it holds the scores of a class, so it cannot be {}",
                table.input.setting(setting)
            );
            Err(table.column_error(ErrorKind::Columns, column, message))
        }
        None => Ok(()),
    }
}

impl ScoreForm {
    /// The form of a target for which there is no holdout, from its columns and the labels that some
    /// of its rows have. `group` names its column of groups.
    ///
    /// # Errors
    ///
    /// Those of [`LabelledScores::read`], except that labels may be missing.
    pub fn of_partly_labelled(input: &Input, group: Option<&str>) -> Result<Self> {
        let read_labels = |table: &Table| {
            Labels::read(
                table,
                label_column(table).ok_or_else(|| missing_target_labels(table))?,
                false,
            )
        };
        let rows = Table::open(input)?;
        let mut labels = read_labels(&rows)?;
        let stacking = find_stacking(&rows, &labels.seen, None)?;
        let open = || Stacking::apply(stacking.as_ref(), Table::open(input)?);
        if stacking.is_some() {
            labels = read_labels(&open()?)?;
        }
        let table = open()?;
        let roles = Roles::with_picks(&table, group)?;
        let binder = Binder::new(&table, &roles.columns(), None);
        let too_few = |message: String| Err(input.error(ErrorKind::Columns, message));
        if labels.seen.len() == 0 {
            return too_few(
                "no row has a label; label the rows that pick chooses, or a random sample"
                    .to_owned(),
            );
        }
        // The labels of a new class take no part in finding the layout.
        labels.keep_only(&ClassIndex::new(input, &input.options().classes));
        let mut layout = binder.for_labels(&labels, roles.label, None, open);
        if !layout.as_ref().is_ok_and(|layout| layout.naming == Naming::Classes)
            && let Ok(named) = binder.of_probabilities()
            && named.naming == Naming::Classes
            && labels.keep_only(&named.classes)
        {
            layout = Ok(named);
        }
        if labels.seen.len() == 1 && !layout.as_ref().is_ok_and(|layout| layout.classes.len() > 1) {
            let setting = input.setting(Setting::Classes);
            return too_few(format!(
                "every label is {}; name all the classes with {setting}",
                listed(&labels.seen.names)
            ));
        }
        let layout = layout?;
        if layout.has_verdicts() && layout.classes.len() > 2 && input.options().classes.is_empty() {
            input.warn(format_args!(
                "the classes were taken to be the labels {}; clear any that is a slip or a note, or name the classes with {}",
                listed(&layout.classes.names),
                input.setting(Setting::Classes)
            ));
        }
        Ok(Self::of(
            &layout,
            layout.classes.to_classes(input)?,
            binder.record(&layout, stacking.clone()),
        ))
    }
}

impl Binder<'_> {
    /// The layout that these labels confirm. A holdout's `masses` weigh its rows, and `open` gives the table from its start.
    fn for_labels(
        &self,
        labels: &Labels,
        label: Option<usize>,
        masses: Option<Roles>,
        open: impl Fn() -> Result<Table>,
    ) -> Result<Layout> {
        let input = &self.table.input;
        let stated = ClassIndex::new(input, &input.options().classes);
        let known =
            if stated.len() == 0 { Known::Labels(&labels.seen) } else { Known::Classes(&stated) };
        self.warn_of_absent_columns();
        let layout = self.by_labels(known, || Sample::draw(&open()?, labels));
        // One label alone makes no layout, which is not the fault of the columns.
        let mut layout = self.with_its_class(layout.or_else(|error| match known {
            Known::Labels(seen) => seen.to_classes(input).and(Err(error)),
            Known::Classes(_) => Err(error),
        })?)?;
        label.map_or(Ok(()), |label| self.check_truth(&layout, label))?;
        if let Form::Verdicts(column) = layout.form {
            fit_verdicts(&mut layout, &open()?, column, labels, masses)?;
        }
        Ok(layout)
    }

    /// Some tools call the predicted class `label`. No value shows which of two columns is the truth.
    fn check_truth(&self, layout: &Layout, label: usize) -> Result<()> {
        let (table, options) = (self.table, self.table.input.options());
        let Form::Paired(pairs) = &layout.form else { return Ok(()) };
        let (class, score) = pairs[0];
        let heads_score = label + 1 == score && !is_class_name(self.name(class));
        let is_stated =
            options.label.is_some() || !options.class_columns.is_empty() || !table.has_header;
        if is_stated
            || self.first_list(score).is_some()
            || !(heads_score || is_named_as_truth(table, class))
        {
            return Ok(());
        }
        let choices =
            table.input.choices(Setting::Label, [&table.names[class], &table.names[label]]);
        let message = format_args!(
            "each score is that of a predicted class, and two columns hold classes; name the true one with {choices}"
        );
        Err(table.input.error(ErrorKind::Ambiguous, message))
    }
}

/// Learns what the verdicts in a column say about the classes.
fn fit_verdicts(
    layout: &mut Layout,
    table: &Table,
    column: usize,
    labels: &Labels,
    masses: Option<Roles>,
) -> Result<()> {
    let index = &layout.classes;
    let classes = index.to_classes(&table.input)?;
    let positions = labels.positions(index)?;
    let mut indices = labels.indices.iter();
    let (mut said, mut known, mut distinct) = (Vec::new(), Vec::new(), BTreeSet::new());
    let mut sizes = Vec::new();
    table.each_row(|row| {
        let word = verdict(table, row, column)?;
        let word = index.find(&word).map_or(&*word, |class| &index.names[class]);
        let class = indices.next().copied().flatten().map(|label| positions[label]);
        // An unlabelled row matters only if its verdict is new.
        if class.is_some() || (distinct.len() <= MAX_CLASSES && distinct.insert(word.to_owned())) {
            said.push(word.to_owned());
            known.push(class);
            sizes.push(masses.map_or(Ok((1.0, 1.0)), |roles| roles.count_and_weight(table, row))?);
        }
        Ok(())
    })?;
    let refuse = |error| table.column_error(ErrorKind::Value, column, error);
    // Weights have no scale of their own, so the rows together count as many as they are.
    let rows: f64 = sizes.iter().map(|(count, _)| count).sum();
    let mass: f64 = sizes.iter().map(|(count, weight)| count * weight).sum();
    let masses = Vec::from_iter(
        sizes.iter().map(|(count, weight)| count * weight * (rows / mass.max(f64::MIN_POSITIVE))),
    );
    let verdicts = Verdicts::fit_weighted(&classes, &said, &known, &masses).map_err(refuse)?;
    let mut totals = vec![0.0; index.len()];
    for (class, mass) in known.iter().zip(&masses) {
        if let &Some(class) = class {
            totals[class] += mass;
        }
    }
    let mix = Prior::from_counts(totals).map_err(refuse)?;
    let names = if verdicts.are_classes() {
        index.clone()
    } else {
        ClassIndex::ignoring_case(verdicts.names())
    };
    layout.verdicts = Some((verdicts, names, mix.to_vec()));
    Ok(())
}
