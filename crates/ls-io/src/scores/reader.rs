use ls_core::ndarray::Array2;
use ls_core::{Classes, Posteriors, Verdicts, conventional_positive, look_like_probabilities};

use super::binder::Binder;
use super::decoder::Decoder;
use super::form::Form;
use super::names::is_decision_name;
use super::stacked::{open_scores, open_scores_like};
use crate::block::{Block, Row};
use crate::classes::ClassIndex;
use crate::error::{Error, ErrorKind, Result, quoted};
use crate::input::Input;
use crate::parallel::pipeline;
use crate::side::{Roles, Side, SideColumns};
use crate::table::Table;

/// The form of a holdout's scores, in which a target's are then read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ScoreForm {
    /// The classes, in the order of the posteriors' columns.
    pub classes: Classes<String>,
    /// Whether there are only predicted labels.
    pub is_hard: bool,
    /// The class that a single score column stands for.
    pub positive: Option<usize>,
    /// What a judge's verdicts stand for, if there are those and they are not the classes.
    pub verdicts: Option<Verdicts>,
    /// Whether each score comes with the name of its class.
    pub is_paired: bool,
}

impl ScoreForm {
    /// A probability for each class.
    pub fn new(classes: Classes<String>) -> Self {
        Self { classes, is_hard: false, positive: None, verdicts: None, is_paired: false }
    }

    /// Of two classes, the positive one: the one called `stated`, or the class of a single score
    /// column, or the one by convention, such as 1 over 0 and yes over no.
    pub fn positive_class(&self, stated: Option<&str>) -> Option<usize> {
        let classes = ClassIndex::ignoring_case(self.classes.labels());
        match stated {
            Some(name) => classes.find(name),
            None => self.positive.or_else(|| conventional_positive(&classes.names)),
        }
    }
}

/// A file of scores, in chunks.
pub struct ScoreReader {
    pub(super) decoder: Decoder,
    classes: Classes<String>,
    pub(super) side: SideColumns,
}

impl ScoreReader {
    /// Reads scores that have the form of a holdout's. `group` names a column that is kept for
    /// [`Side::groups`].
    ///
    /// # Errors
    ///
    /// The file cannot be read, lacks a column that was named, or has no scores for these classes.
    pub fn in_form(input: &Input, holdout: &ScoreForm, group: Option<&str>) -> Result<Self> {
        let classes = ClassIndex::new(input, holdout.classes.labels());
        let table = open_scores_like(input, Some(&classes), holdout.is_paired)?;
        let mut roles = Roles::with_picks(&table, group)?;
        let last = table.width() - 1;
        let free = table.columns_besides(&roles.columns());
        let holds_labels = table.sample().all(|row| classes.find(&row.text(last)).is_some());
        if !table.has_header
            && roles.label.is_none()
            && holds_labels
            && free.len() > classes.len()
            && free.contains(&last)
        {
            roles.label = Some(last);
        }
        let positive = holdout.positive.filter(|&class| class < 2 && classes.len() == 2);
        let verdicts = holdout.verdicts.clone().map(|verdicts| {
            let names = ClassIndex::ignoring_case(verdicts.names());
            (verdicts, names)
        });
        let binder = Binder {
            expects_pairs: holdout.is_paired,
            ..target_binder(&table, &mut roles, &classes)
        };
        let form = match &verdicts {
            Some((_, names)) => binder.for_verdicts(names)?,
            None if input.options().verdict.is_some() => binder.for_verdicts(&classes)?,
            None => match binder.for_classes(&classes, positive) {
                Err(_) if holdout.is_hard && !binder.has_scores() => {
                    binder.for_verdicts(&classes)?
                }
                form => form?,
            },
        };
        if matches!(form, Form::Predicted(_)) && !holdout.is_hard && verdicts.is_none() {
            let message =
                "it has predicted labels, but the holdout has probabilities; give both in one form";
            return Err(input.error(ErrorKind::Columns, message));
        }
        let mut reader = Self::new(Decoder { table, form, classes, verdicts }, roles)?;
        reader.find_decisions();
        Ok(reader)
    }

    /// Looks beside the scores for a column of the model's own decisions. One called `decision` comes first.
    fn find_decisions(&mut self) {
        let Decoder { table, form, classes, .. } = &self.decoder;
        let holds_decisions = |&column: &usize| {
            let mut known = table.sample().filter(|row| !row.has_no_word(column)).peekable();
            is_decision_name(&table.names[column])
                && !form.columns().contains(&column)
                && known.peek().is_some()
                && known.all(|row| classes.find(&row.text(column)).is_some())
        };
        let free = table.columns_besides(&self.side.roles.columns()).into_iter();
        let found = free
            .filter(holds_decisions)
            .min_by_key(|&column| !table.name_has(column, &["decision"]));
        if let Some(column) =
            found.filter(|_| !form.is_paired() && !matches!(form, Form::Predicted(_)))
        {
            self.side.decision = Some(column);
            let name = quoted(&table.names[column]);
            table.input.set_reading(format_args!(
                "{}, and the model's decisions in {name}",
                form.describe(table, classes)
            ));
        }
    }

    /// Reads scores for classes that are known by name.
    ///
    /// # Errors
    ///
    /// A file that cannot be read, or whose columns do not clearly give a probability for each
    /// class.
    pub fn with_classes(input: &Input, classes: &[String]) -> Result<Self> {
        let classes = ClassIndex::new(input, classes);
        let table = open_scores(input, Some(&classes))?;
        let mut roles = Roles::find(&table, None)?;
        let form = target_binder(&table, &mut roles, &classes).for_classes(&classes, None)?;
        if matches!(form, Form::Predicted(_)) {
            return Err(input.error(
                ErrorKind::Columns,
                "it has predicted labels, but probabilities are needed",
            ));
        }
        Self::new(Decoder { table, form, classes, verdicts: None }, roles)
    }

    /// Reads scores of which only the number of classes is known.
    ///
    /// # Errors
    ///
    /// A file that cannot be read, or whose columns do not clearly give a probability for each
    /// class.
    pub fn with_n_classes(input: &Input, n_classes: usize) -> Result<Self> {
        let table = open_scores(input, None)?;
        let mut roles = Roles::find(&table, None)?;
        let binder = target_binder(&table, &mut roles, &ClassIndex::numbered(n_classes));
        let (form, classes) = binder.for_count(n_classes)?;
        Self::new(Decoder { table, form, classes, verdicts: None }, roles)
    }

    pub(super) fn new(decoder: Decoder, mut roles: Roles) -> Result<Self> {
        let Decoder { table, form, classes: index, .. } = &decoder;
        let classes = index.to_classes(&table.input)?;
        if table.input.options().logits
            && matches!(form, Form::Columns(_) | Form::Score { .. })
            && holds_probabilities(table, &form.columns())
        {
            table.input.warn("the scores were read as logits, but look like probabilities");
        }
        table.input.set_reading(form.describe(table, index));
        roles.label = roles.label.filter(|&label| form.class_column() != Some(label));
        let side = SideColumns::new(table, &form.columns(), roles, index.clone());
        Ok(Self { decoder, classes, side })
    }

    /// The classes, in the order of the posteriors' columns.
    pub fn classes(&self) -> &Classes<String> {
        &self.classes
    }

    /// The form that its scores were found to have.
    pub fn form(&self) -> ScoreForm {
        let Decoder { form, verdicts, .. } = &self.decoder;
        ScoreForm {
            classes: self.classes.clone(),
            is_hard: matches!(form, Form::Predicted(_)) && verdicts.is_none(),
            positive: form.positive(),
            verdicts: verdicts.as_ref().map(|(verdicts, _)| verdicts.clone()),
            is_paired: form.is_paired(),
        }
    }

    /// Of two classes, the positive one: as the options say, or the class of a single score
    /// column, or by convention, such as 1 over 0 and yes over no.
    pub fn positive(&self) -> Option<usize> {
        let stated = &self.decoder.table.input.options().positive;
        let classes = &self.side.classes;
        stated.as_ref().map_or_else(
            || self.decoder.form.positive().or_else(|| conventional_positive(&classes.names)),
            |name| classes.find(name),
        )
    }

    /// The file's other columns.
    pub fn side_columns(&mut self) -> &mut SideColumns {
        &mut self.side
    }

    /// The next rows, or `None` at the end.
    ///
    /// # Errors
    ///
    /// A row that is cut short, or whose cells are not scores.
    pub fn next_chunk(&mut self) -> Result<Option<(Posteriors, Side)>> {
        self.decoder.table.next_block()?.map(|block| self.chunk(&block)).transpose()
    }

    /// Decodes all the rows that are left on the threads of rayon's pool, and does `work` on each
    /// chunk there. `visit` gets the results in the file's order. No chunk depends on the number of
    /// threads, and only a few are held at a time.
    ///
    /// # Errors
    ///
    /// The first in the file's order, of [`next_chunk`](Self::next_chunk), `work` and `visit`.
    pub fn map_chunks<T: Send, E: From<Error> + Send>(
        &mut self,
        work: impl Fn(Posteriors, Side) -> Result<T, E> + Sync,
        visit: impl FnMut(T) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let table = &self.decoder.table;
        let work = |pending| {
            let Some(block) = table.decode(pending)? else { return Ok(None) };
            let (posteriors, side) = self.chunk(&block)?;
            work(posteriors, side).map(Some)
        };
        pipeline(|| table.next_pending(), work, visit)
    }

    fn chunk(&self, block: &Block) -> Result<(Posteriors, Side)> {
        let side = self.side.read(&self.decoder.table, block)?;
        Ok((self.decoder.posteriors(block)?, side))
    }

    /// All the rows that are left.
    pub(super) fn read_all(&mut self) -> Result<Posteriors> {
        let mut values = Vec::new();
        self.map_chunks(
            |posteriors, _| Ok::<_, Error>(posteriors),
            |posteriors| {
                values.extend_from_slice(posteriors.as_slice());
                Ok(())
            },
        )?;
        let n_classes = self.classes.n_classes();
        let matrix = Array2::from_shape_vec((values.len() / n_classes, n_classes), values);
        Posteriors::new(matrix.expect("the values are whole rows"))
            .map_err(|error| self.decoder.table.input.error(ErrorKind::Value, error))
    }
}

/// In a target, the column that had the holdout's labels may have the scores, or the predictions.
fn target_binder<'a>(table: &'a Table, roles: &mut Roles, classes: &ClassIndex) -> Binder<'a> {
    let holds_scores = |&column: &usize| {
        let is_class = |row: &Row<'_>| classes.find(&row.text(column)).is_some();
        let has_lists = table
            .sample()
            .next()
            .and_then(|row| row.list(column))
            .is_some_and(|list| list.is_of_shares());
        (has_lists || table.has_fractions(column))
            && 2 * table.sample().filter(is_class).count() < table.sample().count()
    };
    roles.label = roles.label.filter(|column| !holds_scores(column));
    let options = table.input.options();
    let is_stated =
        |column: usize| options.label.as_ref().is_none_or(|name| table.find(name) == Some(column));
    let spare = roles.label.filter(|&column| !(options.use_labels && is_stated(column)));
    Binder { spare, ..Binder::new(table, &roles.columns()) }
}

/// Whether these columns look like probabilities in the sampled rows.
fn holds_probabilities(table: &Table, columns: &[usize]) -> bool {
    let rows: Vec<Row<'_>> = table.sample().collect();
    look_like_probabilities(&Array2::from_shape_fn((rows.len(), columns.len()), |(row, column)| {
        rows[row].number(columns[column], table.decimal).unwrap_or(f64::NAN)
    }))
}

impl std::fmt::Debug for ScoreReader {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ScoreReader")
            .field("classes", &self.classes)
            .field("side", &self.side)
            .finish_non_exhaustive()
    }
}
