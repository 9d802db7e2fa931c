use std::path::PathBuf;
use std::sync::Arc;

use clap::{Args, ValueEnum};
use ls_adapt::{
    AdaptedClassifier, ClassWeighted, Dataset, FittedAdapter, FittedClassifierQuantifier,
    LabelShiftedClassifier, Learner, Prefitted, Preprocessing, Preprocessor, Repairs, Strategy,
    Validated, Validation,
};
use ls_analyze::{Adaptation, Analysis, Analyzer, Layout, Plan, Shares, Target, Workflow};
use ls_io::{FeatureReader, Input, LabelledFeatures, PendingFile, ScoreForm, Setting};

use crate::exports::ExportFlags;
use crate::failure::{Result, about, usage};
use crate::feature_target::{bad_value, for_each_chunk, frame, in_target};
use crate::flags::{FileFlags, WeightFlags, flag_for, stated_positive};
use crate::help::{self, classifiers_help, methods_help};
use crate::inputs::Inputs;
use crate::outputs::{CorrectedOutput, WrittenRows, distinct, is_stdout, save_after};
use crate::periods;
use crate::plan::{PlanFlags, planned};
use crate::report::{self, Format, Question, Style, file_warnings};
use crate::target::{located, located_in_file, row_weights, target};

/// Train a classifier, estimate a target's class mix, and adapt the classifier to it
#[derive(Args)]
#[command(after_help = "Examples:
  labelshift adapt --train train.csv --target batch.csv --out predictions.csv
  labelshift adapt --train train.csv --holdout-by port --target batch.csv --out predictions.csv
  labelshift adapt --train train.csv --target batch.csv --classifier forest --method rlls")]
pub struct Adapt {
    /// Labelled features. Without a column called `label`, the label is the last column
    #[arg(long, value_name = "FILE")]
    train: PathBuf,

    /// The features of the rows to predict
    #[arg(long, value_name = "FILE")]
    target: PathBuf,

    /// Write the target's predictions
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    #[arg(long, default_value = "logistic", help = classifiers_help(), help_heading = help::FITTING)]
    classifier: String,

    #[arg(long, default_value = "auto", help = methods_help(), help_heading = help::FITTING)]
    method: String,

    /// The training rows' column of periods or sites, from which auto learns how this data drifts
    #[arg(long, value_name = "COLUMN", help_heading = help::FITTING)]
    holdout_by: Option<String>,

    /// How the weights reach the classifier
    #[arg(long, value_enum, default_value_t = StrategyFlag::Retrain, help_heading = help::FITTING)]
    strategy: StrategyFlag,

    /// The folds of the cross-validation that gives the holdout
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(2..), help_heading = help::FITTING)]
    folds: u32,

    /// The floor of the class weights
    #[arg(long, default_value_t = LabelShiftedClassifier::DEFAULT_WEIGHT_EPSILON, help_heading = help::FITTING)]
    weight_epsilon: f64,

    /// Leave the features in their own units, as multinomial-nb always does
    #[arg(long, help_heading = help::FITTING)]
    no_standardize: bool,

    /// The training labels, if they are not a column of that file
    #[arg(long, value_name = "FILE", help_heading = help::FITTING)]
    train_labels: Option<PathBuf>,

    #[command(flatten)]
    weights: WeightFlags,

    /// Of two classes, the one of interest
    #[arg(long, value_name = "CLASS", allow_hyphen_values = true, help_heading = help::DECIDING)]
    positive: Option<String>,

    #[command(flatten)]
    plan: PlanFlags,

    /// Save the adapted classifier with its preprocessing, for `predict`
    #[arg(long, value_name = "FILE", help_heading = help::SAVING)]
    save: Option<PathBuf>,

    #[command(flatten)]
    exports: ExportFlags,

    /// Print JSON
    #[arg(long, help_heading = help::REPORTING)]
    json: bool,

    /// Skip the intervals and the tests
    #[arg(long, conflicts_with = "performance", help_heading = help::REPORTING)]
    point_only: bool,

    /// Columns that hold categories, though they look like numbers
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',', help_heading = help::READING)]
    categorical: Vec<String>,

    #[command(flatten)]
    reading: FileFlags,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum StrategyFlag {
    /// Train again with the weights in the loss
    Retrain,
    /// Correct the probabilities of the unweighted classifier, as `estimate --out` does
    Rescale,
}

struct Training {
    preprocessor: Preprocessor,
    data: Dataset,
    label_name: Option<String>,
}

impl Training {
    fn reader(&self, target: &Input) -> Result<FeatureReader> {
        Ok(FeatureReader::new(
            target,
            &self.preprocessor.columns(),
            self.data.classes(),
            self.label_name.as_deref(),
        )?)
    }
}

impl Adapt {
    pub fn run(&self, seed: u64) -> Result<()> {
        let learner =
            ls_adapt::registry::learner(&self.classifier, seed).map_err(usage("--classifier"))?;
        let learner: Arc<dyn Learner> = learner.into();
        let method = ls_analyze::registry::method(&self.method).map_err(usage("--method"))?;
        let needs_folds = method.requirements().needs_holdout_scores();
        let workflow = Workflow::new().own_method(&self.method, method);
        LabelShiftedClassifier::check_weight_epsilon(self.weight_epsilon)
            .map_err(usage("--weight-epsilon"))?;
        let mut options = self.reading.options();
        options.categorical.clone_from(&self.categorical);
        self.weights.add_to(&mut options);
        options.ignore.extend(self.holdout_by.clone());
        options.setting_names =
            Some(
                |setting| {
                    if setting == Setting::LabelFile { "--train-labels" } else { flag_for(setting) }
                },
            );
        let ExportFlags { table, report } = &self.exports;
        let outputs = distinct([
            ("--out", &self.out),
            ("--save", &self.save),
            ("--table", table),
            ("--report", report),
        ])?;
        let mut inputs = Inputs::new(options, &outputs);
        let train = inputs.open(&self.train)?;
        let input = inputs.open(&self.target)?;
        let labels = inputs.open_optional(self.train_labels.as_deref())?;
        let training = self.read(&train, labels.as_ref(), &learner)?;
        let data = &training.data;

        // All that can be refused is refused before the work.
        let workflow = workflow.layout(self.layout(data)?);
        workflow.check(data.n_classes()).map_err(about(train.name()))?;
        let plan = self.plan.read(&mut inputs, data.classes(), Plan::new())?;
        let mut reader = training.reader(&input)?;
        inputs.check_cluster()?;
        let save = self.save.as_deref().map(PendingFile::create).transpose()?;
        let exports = self.exports.prepare()?;
        let writer = self.out.as_ref().map(|out| {
            CorrectedOutput::create(
                out,
                reader.side_columns().names(),
                data.classes(),
                (&plan).into(),
            )
        });
        let writer = writer.transpose()?;

        let validation = Validation::folds(self.folds as usize)
            .seed(seed)
            .with_tests(!self.point_only)
            .standardized(self.standardizes(&learner));
        let validated = validation.run(&learner, data).map_err(|error| {
            match bad_value(&error, &training.preprocessor) {
                Some((row, problem)) => {
                    about(train.name())(format!("row {} of the data: {problem}", row + 1))
                }
                None => about(train.name())(error),
            }
        })?;
        let mut analyzer =
            planned(&workflow.fit(validated.holdout()).map_err(about(train.name()))?, plan)?
                .trusting_holdout();
        if self.point_only {
            analyzer = analyzer.point_only();
        }
        let passes = Passes { input: &input, training: &training, validated: &validated };
        let (analysis, repairs) = passes.estimate(&analyzer, reader, needs_folds)?;
        let adapter = self.adapter(Arc::clone(&learner), &validated, &analyzer, data)?;
        let adapted = adapter.adapt_to(analysis.reports()[0].estimate())?;
        let is_retrained = self.strategy == StrategyFlag::Retrain;
        let plan = analyzer.plan();
        let is_needed = is_retrained
            && (self.plan.performance || plan.goal().is_some() || plan.sets().is_some());
        let weighted = ClassWeighted::new(learner, adapted.weights().clone());
        let again =
            is_needed.then(|| validation.with_tests(false).run(&weighted, data)).transpose()?;
        let how = match self.strategy {
            StrategyFlag::Retrain => Adaptation::Retrained(again.as_ref().map(Validated::holdout)),
            StrategyFlag::Rescale => Adaptation::Rescaled,
        };
        let mut analysis = analysis.adapted(adapted.estimate(), adapted.weights(), how)?;
        let written = passes.predict(&adapted, &mut analysis, writer);
        save_after(written, save, || {
            let model = adapted.to_model()?.with_preprocessor(training.preprocessor.clone())?;
            let model = model.with_decider(analysis.corrections().deciders()[0].clone())?;
            Ok((model.to_bytes(), model.saves_rows()))
        })?;

        analysis.warn(validated.warnings().iter().chain(training.preprocessor.warnings()).cloned());
        analysis.warn(repairs.warnings("the target"));

        analysis.warn(file_warnings(inputs.warnings()));
        let reports = analysis.reports();
        exports.write(&Shares::of(&reports), &report::warnings(&reports))?;
        let question =
            Question::Correction { is_written: self.out.is_some() || self.save.is_some() };
        let style = Style {
            by_class: self.plan.performance,
            is_retrained,
            takes_labels: false,
            positive: analyzer.positive(),
            ..Style::new(question, &ScoreForm::new(data.classes().clone()))
        };
        report::print(
            &reports,
            Format::new(self.json, is_stdout(self.out.as_deref())),
            style,
            &inputs.readings(),
        )
    }

    fn standardizes(&self, learner: &dyn Learner) -> bool {
        !self.no_standardize && !learner.needs_raw_features()
    }

    fn layout(&self, data: &Dataset) -> Result<Layout> {
        let mut layout = Layout::default();
        layout.positive =
            stated_positive(&ScoreForm::new(data.classes().clone()), self.positive.as_deref())?;
        Ok(layout)
    }

    fn read(
        &self,
        train: &Input,
        labels: Option<&Input>,
        learner: &dyn Learner,
    ) -> Result<Training> {
        let periods = self
            .holdout_by
            .as_ref()
            .map(|column| periods::read(column, train, None, labels))
            .transpose()?;
        let LabelledFeatures { columns, classes, labels, label_name, clusters, .. } =
            LabelledFeatures::read(train, labels)?;
        let frame = frame(columns)?;

        let preprocessor = Preprocessing::new()
            .standardize(self.standardizes(learner))
            .fit(&frame)
            .map_err(about(train.name()))?;
        let x = preprocessor.transform(&frame, &mut Repairs::default())?;
        let mut data = Dataset::from_indices(x, &classes, &labels).map_err(about(train.name()))?;
        if let Some(periods) = periods {
            data = data.holdout_by(&periods).map_err(about(train.name()))?;
        }
        if let Some(clusters) = clusters {
            data = data.clusters(&clusters)?;
        }
        Ok(Training { preprocessor, data, label_name })
    }

    /// The quantifier's classifier is of the base learner's kind, so rescaling need not train another.
    fn adapter(
        &self,
        learner: Arc<dyn Learner>,
        validated: &Validated,
        analyzer: &Analyzer,
        data: &Dataset,
    ) -> Result<FittedAdapter<String>> {
        let unadapted = validated.classifier();
        let pair = FittedClassifierQuantifier::new(
            Arc::clone(unadapted),
            Arc::clone(analyzer.quantifier()),
        );
        let quantifier = Prefitted::new(pair);
        let adapter = match self.strategy {
            StrategyFlag::Retrain => LabelShiftedClassifier::new(learner, quantifier),
            StrategyFlag::Rescale => {
                LabelShiftedClassifier::new(Prefitted::new(Arc::clone(unadapted)), quantifier)
                    .strategy(Strategy::Rescale)
            }
        };
        Ok(adapter.weight_epsilon(self.weight_epsilon).fit_dataset(data.clone())?)
    }
}

/// The target file, which is read once to estimate and once more to predict or to score.
struct Passes<'a> {
    input: &'a Input,
    training: &'a Training,
    validated: &'a Validated,
}

impl Passes<'_> {
    fn estimate(
        &self,
        analyzer: &Analyzer,
        reader: FeatureReader,
        needs_folds: bool,
    ) -> Result<(Analysis, Repairs)> {
        let Training { preprocessor, data, .. } = self.training;
        let unadapted = self.validated.classifier();
        let mut scorer = self.validated.folds().scorer();
        let mut stream = analyzer.stream();
        let mut tests = self.validated.tests().map(|tests| tests.stream());
        let repairs = for_each_chunk(
            self.input,
            reader,
            preprocessor,
            data.n_classes(),
            "pass",
            |x, side| {
                let located_row = || in_target(self.input, preprocessor, side);
                let counted = row_weights(side)?.map(|weights| scorer.score_counted(x, &weights));
                let (parts, by_folds, weights, rows) =
                    match counted.transpose().map_err(located_row())? {
                        Some((parts, by_folds, weights, rows)) => {
                            (Some(parts), by_folds, Some(weights), rows)
                        }
                        None => (
                            None,
                            scorer.score(x).map_err(located_row())?,
                            None,
                            Vec::from_iter(0..x.n_rows()),
                        ),
                    };
                if let Some(tests) = &mut tests {
                    match &parts {
                        Some(parts) => tests.add(parts, &by_folds, weights.as_ref()),
                        None => tests.add(x, &by_folds, None),
                    }
                    .map_err(about(self.input.name()))?;
                }
                if !needs_folds {
                    let by_refit = unadapted.predict_proba(x).map_err(located_row())?;
                    return stream.add(&target(&by_refit, side)?).map_err(located(side));
                }
                let mut dealt = match weights {
                    Some(weights) => Target::new(&by_folds).weights(weights)?,
                    None => Target::new(&by_folds),
                };
                if let Some((name, ids)) = side.clusters() {
                    let ids = Vec::from_iter(ids);
                    dealt = dealt.clusters(name, rows.iter().map(|&row| &ids[row]))?;
                }
                stream.add(&dealt).map_err(about(self.input.name()))?;
                Ok(())
            },
        )?;
        let analysis = match &tests {
            Some(tests) => stream.finish_with_tests(
                |design_effect| tests.diagnosis(design_effect),
                |feature| preprocessor.feature_name(feature),
            ),
            None => stream.finish(),
        };
        let analysis = analysis.or_else(|error| {
            let mut reader = self.training.reader(self.input)?;
            Err(located_in_file(error, self.input, || {
                Ok(reader.next_chunk(1)?.map(|(_, side)| side))
            }))
        })?;
        Ok((analysis, repairs))
    }

    fn predict(
        &self,
        adapted: &AdaptedClassifier<String>,
        analysis: &mut Analysis,
        mut writer: Option<CorrectedOutput>,
    ) -> Result<Option<WrittenRows>> {
        let Training { preprocessor, data, .. } = self.training;
        let unadapted = self.validated.classifier();
        let mut reader = self.training.reader(self.input)?;
        if writer.is_none() && !reader.side_columns().has_labels() {
            return Ok(None);
        }
        reader.side_columns().carry();
        for_each_chunk(self.input, reader, preprocessor, data.n_classes(), "pass", |x, side| {
            let after = adapted.predict_proba(x)?;
            if !side.labels().is_empty() {
                let before = unadapted.predict_proba(x)?;
                let predicted: Vec<_> = after.predicted().into_iter().map(Some).collect();
                analysis.score(&target(&before, side)?, &predicted)?;
            }
            if let Some(writer) = &mut writer {
                writer.write_rows(side, &after, &analysis.corrections().deciders()[0])?;
            }
            Ok(())
        })?;
        writer.map(CorrectedOutput::close).transpose()
    }
}
