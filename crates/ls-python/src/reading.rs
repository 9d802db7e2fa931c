//! Python's tables, which come as Arrow's, through the reader of the command's files.

use std::collections::HashSet;

use ls_analyze::Target;
use ls_convert::LeftOut;
use ls_core::Posteriors;
use ls_core::ndarray::Array2;
use ls_io::{Input, LabelledScores, Options, ScoreForm, ScorePlace, ScoreReader, Setting, Side};
use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3_arrow::PyRecordBatch;

use crate::arguments::{Matrix, value_error};

/// The attributes of Python's `Table`: its rows, what messages call it, and how it is read.
#[derive(FromPyObject)]
pub struct Table {
    batch: PyRecordBatch,
    name: String,
    reading: Reading,
}

/// The attributes of Python's `Reading`.
#[derive(FromPyObject)]
pub struct Reading {
    classes: Vec<String>,
    positive: Option<String>,
    logits: bool,
    verdict: Option<String>,
    score_columns: Vec<String>,
    class_column: Vec<String>,
    item_column: Vec<String>,
    stacked: bool,
    normalize: bool,
    case_sensitive: bool,
    ignore: Vec<String>,
    categorical: Vec<String>,
    label: Option<String>,
    use_labels: bool,
    count: Option<String>,
    weight: Option<String>,
    id: Option<String>,
    holdout_count: Option<String>,
    holdout_weight: Option<String>,
    cluster: Option<String>,
    row_by_row: bool,
    partition: Option<usize>,
    task: String,
}

impl Table {
    pub fn categorical(&self) -> Vec<String> {
        self.reading.categorical.clone()
    }

    pub fn n_rows(&self) -> usize {
        self.batch.as_ref().num_rows()
    }

    pub fn input(self) -> Input {
        Input::of_table(&self.name, self.batch.into_inner(), &self.reading.options())
    }
}

impl Reading {
    pub fn options(self) -> Options {
        let mut options = Options::default();
        options.classes = self.classes;
        options.positive = self.positive;
        options.logits = self.logits;
        options.verdict = self.verdict;
        options.score_columns = self.score_columns;
        options.class_columns = self.class_column;
        options.item_columns = self.item_column;
        options.stacked = self.stacked;
        options.normalize = self.normalize;
        options.case_sensitive = self.case_sensitive;
        options.ignore = self.ignore;
        options.categorical = self.categorical;
        options.label = self.label;
        options.use_labels = self.use_labels;
        options.count = self.count;
        options.weight = self.weight;
        options.id = self.id;
        options.holdout_count = self.holdout_count;
        options.holdout_weight = self.holdout_weight;
        options.cluster = self.cluster;
        options.row_by_row = self.row_by_row;
        options.is_part = self.partition.is_some();
        // An empty name keeps an argument that the task lacks out of the reader's advice.
        options.setting_names = Some(match self.task.as_str() {
            "pick" => |setting| if setting == Setting::Count { "" } else { argument_for(setting) },
            "experiment" => |setting| match setting {
                Setting::Count
                | Setting::Weight
                | Setting::HoldoutCount
                | Setting::HoldoutWeight => "",
                _ => argument_for(setting),
            },
            _ => argument_for,
        });
        options
    }
}

fn argument_for(setting: Setting) -> &'static str {
    match setting {
        Setting::Label | Setting::LabelFile => "labels=",
        Setting::Ignore => "ignore=",
        Setting::Classes => "classes=",
        Setting::Positive => "positive=",
        Setting::Logits => "logits=",
        Setting::CaseSensitive => "case_sensitive=",
        Setting::Count => "count=",
        Setting::Weight => "weight=",
        Setting::HoldoutCount => "holdout_count=",
        Setting::HoldoutWeight => "holdout_weight=",
        Setting::Cluster => "cluster=",
        Setting::Categorical => "categorical=",
        Setting::Id => "id=",
        Setting::Group => "by=",
        Setting::Periods => "holdout_by=",
        Setting::Covariates => "on=",
        Setting::Verdict => "verdict=",
        Setting::Picked => "picked=",
        Setting::ScoreColumns => "score_columns=",
        Setting::ClassColumn => "class_column=",
        Setting::ItemColumn => "item_column=",
        Setting::Stacked => "stacked=",
        Setting::Normalize => "normalize=",
        Setting::Separator => "separator",
        _ => "",
    }
}

/// Runs a reader without the GIL.
fn read<T: Send>(py: Python<'_>, work: impl FnOnce() -> ls_io::Result<T> + Send) -> PyResult<T> {
    py.detach(work).map_err(value_error)
}

/// The form of a holdout's scores.
#[derive(Clone, Debug)]
#[pyclass(frozen, from_py_object, module = "labelshift_rs._core")]
pub struct Form(pub ScoreForm);

#[pymethods]
impl Form {
    /// That of a target with some labels and no holdout.
    #[new]
    fn new(py: Python<'_>, table: Table, group: Option<&str>) -> PyResult<Self> {
        read(py, || ScoreForm::of_partly_labelled(&table.input(), group).map(Self))
    }

    /// That of a target with no label yet.
    #[staticmethod]
    fn unlabelled(py: Python<'_>, table: Table) -> PyResult<Self> {
        read(py, || ScoreForm::of_unlabelled(&table.input()).map(Self))
    }

    #[getter]
    fn classes(&self) -> Vec<String> {
        self.0.classes.labels().to_vec()
    }

    #[getter]
    fn positive(&self) -> Option<usize> {
        self.0.positive
    }

    #[getter]
    fn has_verdicts(&self) -> bool {
        self.0.has_verdicts()
    }
}

/// A holdout's scores and labels.
#[derive(Debug)]
#[pyclass(frozen, module = "labelshift_rs._core")]
pub struct Labelled {
    pub scores: LabelledScores,
    pub is_logits: bool,
    input: Input,
}

#[pymethods]
impl Labelled {
    #[new]
    fn new(py: Python<'_>, table: Table, labels: Option<Table>) -> PyResult<Self> {
        let is_logits = table.reading.logits;
        let input = table.input();
        let scores = read(py, || LabelledScores::read(&input, labels.map(Table::input).as_ref()))?;
        Ok(Self { scores, is_logits, input })
    }

    #[getter]
    fn form(&self) -> Form {
        Form(self.scores.form())
    }

    #[getter]
    fn labels(&self) -> Vec<usize> {
        self.scores.labels.clone()
    }

    #[getter]
    fn warnings(&self) -> Vec<String> {
        self.input.warnings()
    }

    fn probabilities<'py>(&self, py: Python<'py>) -> Matrix<'py> {
        self.scores.posteriors.clone().into_array().into_pyarray(py)
    }

    /// One of its columns. Unless that `is_needed`, it may be absent or have gaps.
    fn periods(
        &self,
        py: Python<'_>,
        column: &str,
        is_needed: bool,
    ) -> PyResult<Option<Vec<String>>> {
        read(py, || periods_of(&self.input, column, Some(&self.scores.form()), is_needed))
    }
}

fn periods_of(
    input: &Input,
    column: &str,
    form: Option<&ScoreForm>,
    is_needed: bool,
) -> ls_io::Result<Option<Vec<String>>> {
    match is_needed {
        true => ls_io::read_periods(input, column, form).map(Some),
        false => ls_io::find_periods(input, column, form),
    }
}

/// As `Labelled::periods`, for any table.
#[pyfunction]
pub fn periods(
    py: Python<'_>,
    table: Table,
    column: &str,
    is_needed: bool,
) -> PyResult<Option<Vec<String>>> {
    read(py, || periods_of(&table.input(), column, None, is_needed))
}

/// What is known of a target's classes.
#[derive(FromPyObject)]
pub enum Known {
    Form(Py<Form>),
    Count(usize),
    Classes(Vec<String>),
}

/// A target whose scores have been found, and not yet read.
#[derive(Debug)]
#[pyclass(module = "labelshift_rs._core")]
pub struct Reader {
    reader: ScoreReader,
    input: Input,
}

#[pymethods]
impl Reader {
    #[new]
    fn new(py: Python<'_>, table: Table, known: Known, group: Option<&str>) -> PyResult<Self> {
        let input = table.input();
        let reader = read(py, || match known {
            Known::Form(form) => ScoreReader::in_form(&input, &form.get().0, group),
            Known::Count(n_classes) => ScoreReader::with_n_classes(&input, n_classes),
            Known::Classes(classes) => ScoreReader::with_classes(&input, &classes),
        })?;
        Ok(Self { reader, input })
    }

    #[getter]
    fn classes(&self) -> Vec<String> {
        self.reader.classes().labels().to_vec()
    }

    #[getter]
    fn positive(&self) -> Option<usize> {
        self.reader.positive()
    }

    #[getter]
    fn is_named(&self) -> bool {
        self.reader.is_named()
    }

    /// The columns of scores, each with its class or with those of its vectors.
    #[getter]
    fn place(&self) -> Vec<(usize, Vec<usize>)> {
        match self.reader.place() {
            Some(ScorePlace::Columns(columns)) => {
                columns.into_iter().map(|(column, class)| (column, vec![class])).collect()
            }
            Some(ScorePlace::Vector(column, classes)) => vec![(column, classes)],
            _ => Vec::new(),
        }
    }

    #[getter]
    fn warnings(&self) -> Vec<String> {
        self.input.warnings()
    }

    #[getter]
    fn is_picks_alone(&mut self) -> bool {
        self.reader.side_columns().is_picks_alone()
    }

    /// The column that it takes for clusters.
    #[getter]
    fn cluster(&mut self) -> Option<String> {
        self.reader.side_columns().cluster().map(str::to_owned)
    }

    fn rows(&mut self, py: Python<'_>, with_labels: bool) -> PyResult<Rows> {
        let (posteriors, side) = read(py, || self.reader.next_chunk())?
            .ok_or_else(|| value_error("there are no rows"))?;
        Ok(Rows { posteriors, side, with_labels })
    }
}

/// All the rows of a target.
#[derive(Debug)]
#[pyclass(frozen, module = "labelshift_rs._core")]
pub struct Rows {
    pub posteriors: Posteriors,
    pub side: Side,
    with_labels: bool,
}

#[pymethods]
impl Rows {
    fn __len__(&self) -> usize {
        self.side.n_rows()
    }

    fn probabilities<'py>(&self, py: Python<'py>, rows: Vec<usize>) -> PyResult<Matrix<'py>> {
        let selected: Array2<f64> =
            self.posteriors.select(&rows).map_err(value_error)?.into_array();
        Ok(selected.into_pyarray(py))
    }

    /// Each group's name and first row.
    fn groups(&self) -> Vec<(&str, usize)> {
        let mut seen = HashSet::new();
        self.side.groups().zip(0..).filter(|(name, _)| seen.insert(*name)).collect()
    }
}

impl Rows {
    pub fn target(&self) -> ls_analyze::Result<Target<'_>> {
        ls_convert::target(
            &self.posteriors,
            &self.side,
            LeftOut { groups: false, labels: !self.with_labels },
        )
    }

    pub fn ungrouped(&self) -> ls_analyze::Result<Target<'_>> {
        ls_convert::target(
            &self.posteriors,
            &self.side,
            LeftOut { groups: true, labels: !self.with_labels },
        )
    }
}
