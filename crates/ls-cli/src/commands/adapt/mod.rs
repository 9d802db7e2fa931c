mod passes;

use std::path::PathBuf;
use std::sync::Arc;

use clap::{Args, ValueEnum};
use ls_adapt::{
    ClassWeighted, Dataset, FittedAdapter, FittedClassifierQuantifier, LabelShiftedClassifier,
    Learner, Prefitted, Preprocessing, Repairs, Strategy, Validated, Validation,
};
use ls_analyze::{Adaptation, Analysis, Analyzer, Layout, Plan, Shares, Workflow, registry};
use ls_io::{Input, LabelledFeatures, PendingFile, Samples, ScoreForm, Setting, WrittenFile};
use ls_quantify::Pacc;

use crate::exports::{ExportFlags, Exports};
use crate::failure::{Failure, Result, about, usage};
use crate::feature_target::bad_value;
use crate::flags::{FileFlags, WeightFlags, flag_for, stated_positive};
use crate::help::{self, classifiers_help, methods_help};
use crate::inputs::Inputs;
use crate::outputs::{CorrectedOutput, is_stdout, save_after};
use crate::periods;
use crate::plan::{PlanFlags, planned};
use crate::report::{self, Format, Question, Style, file_warnings};
use passes::{Passes, Training};

/// Train a classifier, estimate a target's class mix, and adapt the classifier to it
#[derive(Args)]
#[command(after_help = "Examples:
  labelshift adapt --train train.csv --target batch.csv --out predictions.csv
  labelshift adapt --train train.csv --holdout-by port --target batch.csv --out predictions.csv
  labelshift adapt --train train.csv --target batch.csv --classifier forest --method rlls
  labelshift adapt --train train.csv --target catches --submission mixes.csv")]
pub struct Adapt {
    /// Labelled features. Without a column called `label`, the label is the last column
    #[arg(long, value_name = "FILE")]
    train: PathBuf,

    /// The features of the rows to predict, or a folder with a file of them for each sample
    #[arg(long, value_name = "FILE")]
    target: PathBuf,

    /// Write the target's predictions
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    #[arg(long, default_value = "logistic", help = classifiers_help(), help_heading = help::FITTING)]
    classifier: String,

    #[arg(long, default_value = "auto", help = format!("{}; and on features {}", methods_help(), registry::ON_FEATURES.join(", ")), help_heading = help::FITTING)]
    method: String,

    /// The training rows' column of periods or sites, from which auto learns how this data drifts
    #[arg(long, value_name = "COLUMN", help_heading = help::FITTING)]
    holdout_by: Option<String>,

    /// How the weights reach the classifier [default: retrain, or rescale for a folder of samples]
    #[arg(long, value_enum, help_heading = help::FITTING)]
    strategy: Option<StrategyFlag>,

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

impl Adapt {
    pub fn run(&self, seed: u64) -> Result<()> {
        let learner =
            ls_adapt::registry::learner(&self.classifier, seed).map_err(usage("--classifier"))?;
        let learner: Arc<dyn Learner> = learner.into();
        let on_features = registry::on_features(&self.method).map_err(usage("--method"))?;
        // A method on features gives only the estimate, so the scores are still summed for the tests.
        let method = match on_features {
            Some(_) => Box::new(Pacc::new()),
            None => registry::method(&self.method).map_err(usage("--method"))?,
        };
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
        let outputs = self.exports.beside(&self.out, &self.save)?;
        let mut inputs = Inputs::new(options, &outputs);
        let train = inputs.open(&self.train)?;
        let input = inputs.open(&self.target)?;
        let samples = self.exports.samples(&input, None)?;
        let strategy = self.strategy(samples.is_some())?;
        let labels = inputs.open_optional(self.train_labels.as_deref())?;
        let training = self.read(&train, labels.as_ref(), &learner)?;
        let data = &training.data;

        // All that can be refused is refused before the work.
        let workflow = workflow.layout(self.layout(data)?);
        workflow.check(data.n_classes()).map_err(about(train.name()))?;
        let plan = self.plan.read(&mut inputs, data.classes(), Plan::new())?;
        let on_features = on_features.map(|method| data.fit_on_features(&*method));
        let on_features = on_features.transpose().map_err(about(train.name()))?;
        let mut reader = match &samples {
            Some(samples) if self.out.is_some() => training.reader(&samples.table())?,
            Some(samples) => training.reader(&samples.open(0)?)?,
            None => training.reader(&input)?,
        };
        // Only the JSON has the scores of each sample on its own labels.
        let is_scored = reader.side_columns().has_labels() && (samples.is_none() || self.json);
        let is_predicted = self.out.is_some() || is_scored;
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
            .with_tests(!self.point_only && samples.is_none())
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
        let style = self.style(samples.is_some(), data);
        if style.question == Question::Rate && !self.json {
            analyzer = analyzer.without_performance();
        }
        let passes = Passes {
            training: &training,
            validated: &validated,
            analyzer: &analyzer,
            needs_folds,
            on_features: on_features.as_ref(),
        };
        let (mut analysis, repairs) = match &samples {
            Some(samples) => passes.estimate_samples(samples)?,
            None => passes.estimate(&input, reader)?,
        };
        let adapter = || self.adapter(strategy, Arc::clone(&learner), &validated, &analyzer, data);
        let mut files = Vec::new();
        if let Some(samples) = &samples {
            if is_predicted {
                let (adapter, reports) = (adapter()?, analysis.reports());
                let adapted = |group: usize| Ok(adapter.adapt_to(reports[group].estimate())?);
                let written = passes.predict(&samples.table(), adapted, &mut analysis, writer)?;
                files.extend(written.map(|rows| rows.file));
            }
        } else {
            let adapted = adapter()?.adapt_to(analysis.reports()[0].estimate())?;
            let plan = analyzer.plan();
            let is_needed = strategy == StrategyFlag::Retrain
                && (self.plan.performance || plan.goal().is_some() || plan.sets().is_some());
            let weighted = ClassWeighted::new(learner, adapted.weights().clone());
            let again =
                is_needed.then(|| validation.with_tests(false).run(&weighted, data)).transpose()?;
            let how = match strategy {
                StrategyFlag::Retrain => {
                    Adaptation::Retrained(again.as_ref().map(Validated::holdout))
                }
                StrategyFlag::Rescale => Adaptation::Rescaled,
            };
            analysis = analysis.adapted(adapted.estimate(), adapted.weights(), how)?;
            let written = match is_predicted {
                true => passes.predict(&input, |_| Ok(adapted.clone()), &mut analysis, writer),
                false => Ok(None),
            };
            files = save_after(written, save, || {
                let model = adapted.to_model()?.with_preprocessor(training.preprocessor.clone())?;
                let model = model.with_decider(analysis.corrections().deciders()[0].clone())?;
                Ok((model.to_bytes(), model.saves_rows()))
            })?;
        }

        analysis.warn(validated.warnings().iter().chain(training.preprocessor.warnings()).cloned());
        analysis.warn(repairs.warnings("the target"));

        analysis.warn(file_warnings(inputs.warnings()));
        let style = Style {
            is_retrained: strategy == StrategyFlag::Retrain,
            positive: analyzer.positive(),
            ..style
        };
        self.print(&analysis, exports, files, style, &inputs)
    }

    /// Each sample would need a classifier of its own, so a folder is only rescaled.
    fn strategy(&self, has_samples: bool) -> Result<StrategyFlag> {
        if has_samples && (self.strategy == Some(StrategyFlag::Retrain) || self.save.is_some()) {
            let message = "--strategy retrain and --save are for one target, and a folder has many; name one of its files";
            return Err(Failure::Usage(message.to_owned()));
        }
        Ok(self.strategy.unwrap_or(if has_samples {
            StrategyFlag::Rescale
        } else {
            StrategyFlag::Retrain
        }))
    }

    fn style(&self, has_samples: bool, data: &Dataset) -> Style<'static> {
        let is_written = self.out.is_some() || self.save.is_some();
        let is_rate = has_samples && !is_written && !self.plan.performance;
        let question = if is_rate { Question::Rate } else { Question::Correction { is_written } };
        Style {
            by: "sample",
            by_class: self.plan.performance,
            is_exported: self.exports.has_shares(),
            takes_labels: false,
            ..Style::new(question, &ScoreForm::new(data.classes().clone()))
        }
    }

    fn print(
        &self,
        analysis: &Analysis,
        exports: Exports,
        files: Vec<WrittenFile>,
        style: Style<'_>,
        inputs: &Inputs,
    ) -> Result<()> {
        let reports = analysis.reports();
        let mut shares = Shares::of(&reports);
        shares.by = reports[0].group().map(|_| Samples::COLUMN.to_owned());
        exports.write(&shares, &report::warnings(&reports), files)?;
        let format = Format::new(self.json, is_stdout(self.out.as_deref()));
        report::print(&reports, format, style, &inputs.readings())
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
        let frame = ls_convert::frame(columns)?;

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
        strategy: StrategyFlag,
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
        let adapter = match strategy {
            StrategyFlag::Retrain => LabelShiftedClassifier::new(learner, quantifier),
            StrategyFlag::Rescale => {
                LabelShiftedClassifier::new(Prefitted::new(Arc::clone(unadapted)), quantifier)
                    .strategy(Strategy::Rescale)
            }
        };
        Ok(adapter.weight_epsilon(self.weight_epsilon).fit_dataset(data.clone())?)
    }
}
