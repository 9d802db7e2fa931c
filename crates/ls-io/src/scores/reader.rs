use ls_core::ndarray::Array2;
use ls_core::{Classes, Posteriors, look_like_probabilities};

use super::binder::Binder;
use super::layout::{Form, Layout, Naming};
use super::names::is_decision_name;
use super::recorded::{Recorded, ScoreForm};
use super::stack_search::{open_items, refuse_stacked};
use crate::block::{Block, Row};
use crate::classes::ClassIndex;
use crate::error::{Error, ErrorKind, Result, listed, quoted};
use crate::input::Input;
use crate::options::Setting;
use crate::parallel::pipeline;
use crate::side::{Roles, Side, SideColumns};
use crate::table::Table;

/// A file of scores, in chunks.
pub struct ScoreReader {
    pub(super) table: Table,
    pub(super) layout: Layout,
    pub(super) side: SideColumns,
    form: ScoreForm,
}

/// The cells of a table that corrected scores can replace. Columns are counted from 0.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ScorePlace {
    /// Columns of numbers, each with its class.
    Columns(Vec<(usize, usize)>),
    /// A column of vectors, and the class at each position.
    Vector(usize, Vec<usize>),
}

impl ScoreReader {
    /// Reads scores that have the form of a holdout's. `group` names a column that is kept for
    /// [`Side::groups`].
    ///
    /// # Errors
    ///
    /// The file cannot be read, lacks a column that was named, or has neither the holdout's columns nor ones whose
    /// names say what they are.
    pub fn in_form(input: &Input, holdout: &ScoreForm, group: Option<&str>) -> Result<Self> {
        let classes = ClassIndex::new(input, holdout.classes.labels());
        let stated = ClassIndex::new(input, &input.options().classes);
        if stated.len() > 0 && !(stated.len() == classes.len() && stated.has_all(&classes)) {
            let message = format_args!(
                "{} must be the classes of the fit: {}",
                input.setting(Setting::Classes),
                listed(&classes.names)
            );
            return Err(input.error(ErrorKind::Columns, message));
        }
        let table = open_items(input, Some(&classes), holdout.stacking())?;
        let mut roles = Roles::with_picks(&table, group)?;
        let last = table.width() - 1;
        let free = table.columns_besides(&roles.columns());
        if !table.has_header
            && roles.label.is_none()
            && free.len() > classes.len()
            && free.contains(&last)
            && table.sample().all(|row| classes.find(&row.text(last)).is_some())
        {
            roles.label = Some(last);
        }
        let binder = target_binder(&table, &mut roles, &classes);
        let layout = refuse_stacked(&binder, &classes, binder.like(holdout, &classes))?;
        let mut reader = Self::new(table, layout, roles, holdout.recorded.clone())?;
        reader.find_decisions();
        Ok(reader)
    }

    /// Looks beside the scores for a column of the model's own decisions. One called `decision` comes first.
    fn find_decisions(&mut self) {
        let Self { table, layout, .. } = &*self;
        let scores = layout.form.columns();
        let holds_decisions = |&column: &usize| {
            let mut known = table.sample().filter(|row| !row.has_no_word(column)).peekable();
            !scores.contains(&column)
                && is_decision_name(&table.names[column])
                && known.peek().is_some()
                && known.all(|row| layout.classes.find(&row.text(column)).is_some())
        };
        let free = table.columns_besides(&self.side.roles.columns()).into_iter();
        let found = free
            .filter(holds_decisions)
            .min_by_key(|&column| !table.name_has(column, &["decision"]));
        if let Some(column) = found.filter(|_| !self.form.is_paired && !layout.has_verdicts()) {
            self.set_reading(&format!(
                ", and the model's decisions in {}",
                quoted(&table.names[column])
            ));
            self.side.decision = Some(column);
        }
    }

    /// Reads scores for classes that are known by name.
    ///
    /// # Errors
    ///
    /// A file that cannot be read, or whose names do not clearly give a probability for each class.
    pub fn with_classes(input: &Input, classes: &[String]) -> Result<Self> {
        let classes = ClassIndex::new(input, classes);
        let table = open_items(input, Some(&classes), None)?;
        let mut roles = Roles::find(&table, None)?;
        let binder = target_binder(&table, &mut roles, &classes);
        let layout = refuse_stacked(&binder, &classes, binder.alone(&classes, true))?;
        Self::new(table, layout, roles, None)
    }

    /// Reads scores of which only the number of classes is known.
    ///
    /// # Errors
    ///
    /// Those of [`with_classes`](Self::with_classes).
    pub fn with_n_classes(input: &Input, n_classes: usize) -> Result<Self> {
        let numbered = ClassIndex::numbered(n_classes);
        let table = open_items(input, Some(&numbered), None)?;
        let mut roles = Roles::find(&table, None)?;
        let binder = target_binder(&table, &mut roles, &numbered);
        let classes = binder.classes_for(n_classes);
        let mut layout = refuse_stacked(&binder, &classes, binder.alone(&classes, false));
        // Any column of words may hold the classes of several rows for each item.
        for &column in binder.free.iter().filter(|&&column| !table.is_numeric(column)) {
            let words = ClassIndex::new(input, &Vec::from_iter(table.words(column)));
            if words.len() == n_classes {
                layout = refuse_stacked(&binder, &words, layout);
            }
        }
        Self::new(table, layout?, roles, None)
    }

    pub(super) fn new(
        table: Table,
        layout: Layout,
        mut roles: Roles,
        recorded: Option<Recorded>,
    ) -> Result<Self> {
        let form = ScoreForm::of(&layout, layout.classes.to_classes(&table.input)?, recorded);
        if table.input.options().logits && holds_probabilities(&table, &layout) {
            table.input.warn("the scores were read as logits, but look like probabilities");
        }
        let is_used = |label: &usize| {
            layout.form.class_columns().contains(label) || layout.form.columns().contains(label)
        };
        roles.label = roles.label.filter(|label| !is_used(label));
        let side =
            SideColumns::new(&table, &layout.form.columns(), roles, layout.classes.clone(), false);
        let reader = Self { table, layout, side, form };
        reader.set_reading("");
        Ok(reader)
    }

    fn set_reading(&self, more: &str) {
        let Table { input, traits, .. } = &self.table;
        let logits = if input.options().logits { ", as logits" } else { "" };
        input.set_reading(format_args!(
            "{}: {}{logits}{more}",
            traits.format,
            self.layout.describe(&self.table)
        ));
    }

    /// The classes, in the order of the posteriors' columns.
    pub fn classes(&self) -> &Classes<String> {
        &self.form.classes
    }

    /// The form that its scores were found to have.
    pub fn form(&self) -> ScoreForm {
        self.form.clone()
    }

    /// Of two classes, the positive one: as the options say, or the class of a single score
    /// column, or by convention, such as 1 over 0 and yes over no.
    pub fn positive(&self) -> Option<usize> {
        self.form.positive_class(self.table.input.options().positive.as_deref())
    }

    /// Whether its columns of scores are named for their classes.
    pub fn is_named(&self) -> bool {
        self.layout.naming == Naming::Classes
    }

    /// Where its scores are, if probabilities of the classes can take their place.
    pub fn place(&self) -> Option<ScorePlace> {
        match self.layout.form {
            _ if self.table.traits.is_gathered => None,
            Form::Columns(ref columns) => {
                Some(ScorePlace::Columns(columns.iter().copied().zip(0..).collect()))
            }
            Form::Score { column, positive } => Some(ScorePlace::Columns(vec![(column, positive)])),
            Form::Vector { column, ref positions, .. } => {
                let mut classes = Vec::from_iter(0..positions.len());
                classes.sort_by_key(|&class| positions[class]);
                Some(ScorePlace::Vector(column, classes))
            }
            _ => None,
        }
    }

    /// The file's other columns.
    pub fn side_columns(&mut self) -> &mut SideColumns {
        &mut self.side
    }

    /// The next rows, or `None` at the end. A table in memory is one chunk.
    ///
    /// # Errors
    ///
    /// A row that is cut short, or whose cells are not scores.
    pub fn next_chunk(&mut self) -> Result<Option<(Posteriors, Side)>> {
        self.table.next_block()?.map(|block| self.chunk(&block)).transpose()
    }

    /// The probabilities of all the rows that are left.
    ///
    /// # Errors
    ///
    /// Those of [`next_chunk`](Self::next_chunk), or there are no rows.
    pub fn into_posteriors(mut self) -> Result<Posteriors> {
        let mut chunks = Vec::new();
        while let Some((posteriors, _)) = self.next_chunk()? {
            chunks.push(posteriors);
        }
        Posteriors::from_rows(&Vec::from_iter(chunks.iter().flat_map(Posteriors::rows)))
            .map_err(|error| self.table.input.error(ErrorKind::Value, error))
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
        let work = |pending| {
            let Some(block) = self.table.decode(pending)? else { return Ok(None) };
            let (posteriors, side) = self.chunk(&block)?;
            work(posteriors, side).map(Some)
        };
        pipeline(|| self.table.next_pending(), work, visit)
    }

    fn chunk(&self, block: &Block) -> Result<(Posteriors, Side)> {
        let mut side = self.side.read(&self.table, block)?;
        let posteriors = self.layout.posteriors(&self.table, block)?;
        side.unscored = self.layout.unscored(&self.table, block);
        Ok((posteriors, side))
    }

    /// All the rows that are left. `visit` sees the other cells of each chunk.
    pub(super) fn read_all(&mut self, mut visit: impl FnMut(&Side) + Send) -> Result<Posteriors> {
        let mut values = Vec::new();
        self.map_chunks(
            |posteriors, side| Ok::<_, Error>((posteriors, side)),
            |(posteriors, side)| {
                visit(&side);
                values.extend_from_slice(posteriors.as_slice());
                Ok(())
            },
        )?;
        let n_classes = self.classes().n_classes();
        let matrix = Array2::from_shape_vec((values.len() / n_classes, n_classes), values);
        Posteriors::new(matrix.expect("the values are whole rows"))
            .map_err(|error| self.table.input.error(ErrorKind::Value, error))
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
            .is_some_and(|list| list.has_scores());
        (has_lists || table.has_fractions(column))
            && 2 * table.sample().filter(is_class).count() < table.sample().count()
    };
    let options = table.input.options();
    roles.label = roles.label.filter(|column| options.use_labels || !holds_scores(column));
    let is_stated =
        |column: usize| options.label.as_ref().is_none_or(|name| table.find(name) == Some(column));
    let spare = roles.label.filter(|&column| !(options.use_labels && is_stated(column)));
    Binder::new(table, &roles.columns(), spare)
}

/// Whether the scores look like probabilities in the first rows.
fn holds_probabilities(table: &Table, layout: &Layout) -> bool {
    let of_row = |row: Row<'_>| match layout.form {
        Form::Vector { column, .. } => row.numbers(column),
        Form::Columns(_) | Form::Score { .. } => {
            layout.form.columns().iter().map(|&i| row.number(i, table.mark)).collect()
        }
        _ => None,
    };
    let Some(rows) = table.sample().map(of_row).collect::<Option<Vec<Vec<f64>>>>() else {
        return false;
    };
    let values =
        Array2::from_shape_vec((rows.len(), rows.first().map_or(0, Vec::len)), rows.concat());
    values.is_ok_and(|values| look_like_probabilities(&values))
}

impl std::fmt::Debug for ScoreReader {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ScoreReader")
            .field("form", &self.form)
            .field("side", &self.side)
            .finish_non_exhaustive()
    }
}
