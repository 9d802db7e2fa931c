use std::path::PathBuf;

use clap::{Args, ValueEnum};
use ls_adapt::{
    Dataset, Features, LabelShiftedClassifier, Prefitted, Preprocessing, Preprocessor, Repairs,
    Strategy, Validation,
};
use ls_io::{FeatureReader, Input, LabelledFeatures, PredictionWriter, Side};

use crate::analysis::{Analysis, DEFAULT_LEVEL};
use crate::failure::{Result, about, usage};
use crate::files::{Inputs, frame, is_stdout};
use crate::flags::FileFlags;
use crate::report::Report;
use crate::scoring::Tally;
use crate::terminal::Progress;

/// Train a classifier, estimate a target's class mix, and adapt the classifier to it
#[derive(Args)]
#[command(after_help = "Examples:
  labelshift adapt --train train.csv --target batch.csv --out predictions.csv
  labelshift adapt --train train.csv --target batch.csv --classifier forest --method rlls")]
pub struct Adapt {
    /// Labelled features. Without a column called `label`, the label is the last column
    #[arg(long, value_name = "FILE")]
    train: PathBuf,

    /// The training labels, if they are not a column of that file
    #[arg(long, value_name = "FILE")]
    train_labels: Option<PathBuf>,

    /// The features of the rows to predict
    #[arg(long, value_name = "FILE")]
    target: PathBuf,

    #[arg(long, default_value = "logistic", help = super::classifiers_help())]
    classifier: String,

    #[arg(long, default_value = "auto", help = super::methods_help())]
    method: String,

    /// How the weights reach the classifier
    #[arg(long, value_enum, default_value_t = StrategyFlag::Retrain)]
    strategy: StrategyFlag,

    /// The folds of the cross-validation that gives the holdout
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(2..))]
    folds: u32,

    /// The floor of the class weights
    #[arg(long, default_value_t = 1e-4)]
    weight_epsilon: f64,

    /// Leave the features in their own units, as multinomial-nb always does
    #[arg(long)]
    no_standardize: bool,

    /// Columns that hold categories, though they look like numbers
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    categorical: Vec<String>,

    /// Write the target's predictions
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    /// Skip the intervals and the tests
    #[arg(long)]
    point_only: bool,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    reading: FileFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum StrategyFlag {
    /// Train again with the weights in the loss
    Retrain,
    /// Rescale the probabilities of the unweighted classifier
    Rescale,
}

/// Whether a learner needs features in their own units.
pub fn needs_counts(classifier: &str) -> bool {
    classifier.starts_with("multinomial-nb")
}

/// Reads a table of features chunk by chunk, and returns what had to be made up in it.
pub fn for_each_chunk(
    input: &Input,
    mut reader: FeatureReader,
    preprocessor: &Preprocessor,
    mut visit: impl FnMut(&Features<'_>, &Side) -> Result<()>,
) -> Result<Repairs> {
    let (mut repairs, progress) = (Repairs::default(), Progress::new("predicting"));
    let names: Vec<String> = preprocessor.columns().into_iter().map(|(name, _)| name).collect();
    while let Some((columns, side)) = reader.next_chunk(preprocessor.n_features().max(100))? {
        let x = preprocessor.transform(&frame(names.iter().cloned().zip(columns))?, &mut repairs);
        let located = |error: ls_adapt::Error| match error {
            ls_adapt::Error::FeatureValue { row, value, expected, .. } => side
                .error_at(row, format_args!("a feature is {value}; it must be {expected}"))
                .into(),
            _ => about(input.name())(error),
        };
        visit(&x.map_err(located)?, &side)?;
        progress.set(input.progress());
    }
    Ok(repairs)
}

impl Adapt {
    pub fn run(&self, seed: u64) -> Result<()> {
        let learner: std::sync::Arc<dyn ls_adapt::Learner> =
            ls_adapt::registry::learner(&self.classifier, seed)
                .map_err(usage("--classifier"))?
                .into();
        let method = ls_quantify::registry::method(&self.method).map_err(usage("--method"))?;
        let mut options = self.reading.options();
        options.categorical.clone_from(&self.categorical);
        let mut inputs = Inputs::new(options, &[self.out.as_deref()]);
        let (train, target) = (inputs.open(&self.train)?, inputs.open(&self.target)?);
        let LabelledFeatures { columns, classes, labels, label_name, .. } = LabelledFeatures::read(
            &train,
            inputs.open_optional(self.train_labels.as_deref())?.as_ref(),
        )?;

        let standardize = !self.no_standardize && !needs_counts(&self.classifier);
        let training = frame(columns)?;
        let preprocessor = Preprocessing::new()
            .standardize(standardize)
            .fit(&training)
            .map_err(about(train.name()))?;
        let x = preprocessor.transform(&training, &mut Repairs::default())?;
        let data = Dataset::from_indices(x, &classes, &labels).map_err(about(train.name()))?;
        drop(training);
        let open_target = || {
            FeatureReader::new(&target, &preprocessor.columns(), &classes, label_name.as_deref())
        };
        let mut reader = open_target()?;
        let writer = self
            .out
            .as_ref()
            .map(|out| PredictionWriter::create(out, reader.side_columns().names(), &classes));
        let mut writer = writer.transpose()?;

        let validation = Validation::folds(self.folds as usize).seed(seed);
        let validated = validation.run(&learner, &data).map_err(about(train.name()))?;
        let (unadapted, quantifier) =
            (validated.classifier(), method.fit(validated.holdout()).map_err(about(train.name()))?);
        let mut analysis = Analysis::new(
            &*quantifier,
            validated.holdout(),
            (!self.point_only).then_some(DEFAULT_LEVEL),
        );
        let repairs = for_each_chunk(&target, reader, &preprocessor, |x, _| {
            let posteriors = unadapted.predict_proba(x).map_err(about(target.name()))?;
            analysis.add(&posteriors, &[(0, (0..x.n_rows()).collect())])
        })?;
        let mut finding = analysis.finish().map_err(about(target.name()))?.remove(0);
        let estimate = finding.estimate.with_warnings(validated.warnings().iter().cloned());

        let pair = Prefitted::new(ls_adapt::FittedClassifierQuantifier::new(
            unadapted.clone(),
            quantifier,
        ));
        let adapter = match self.strategy {
            StrategyFlag::Retrain => LabelShiftedClassifier::new(learner, pair),
            StrategyFlag::Rescale => {
                LabelShiftedClassifier::new(Prefitted::new(unadapted.clone()), pair)
                    .strategy(Strategy::Rescale)
            }
        };
        let adapter = adapter
            .weight_epsilon(self.weight_epsilon)
            .fit_dataset(data)
            .map_err(usage("--weight-epsilon"))?;
        let adapted = adapter.adapt_to(&estimate)?;

        let (mut reader, mut tally) = (open_target()?, Tally::new(classes.n_classes()));
        if writer.is_some() || reader.side_columns().has_labels() {
            reader.side_columns().carry();
            for_each_chunk(&target, reader, &preprocessor, |x, side| {
                let posteriors = adapted.predict_proba(x)?;
                if !side.labels().is_empty() {
                    let predicted = unadapted
                        .predict_proba(x)?
                        .predicted()
                        .into_iter()
                        .zip(posteriors.predicted());
                    side.labels().iter().zip(predicted).for_each(|(&label, (before, after))| {
                        tally.add(label, before, Some(after))
                    });
                }
                Ok(writer
                    .as_mut()
                    .map_or(Ok(()), |writer| writer.write(side, posteriors.rows().map(Some)))?)
            })?;
        }
        writer.map(PredictionWriter::finish).transpose()?;

        finding.estimate = adapted.estimate().clone();
        let mut report = Report::new(&self.method, &classes, &finding);
        report.weights = adapted.weights().to_vec();
        report.warn(preprocessor.warnings());
        report.warn(&repairs.warnings("the target"));
        report.warn_of_files(inputs.warnings());
        report.score(&tally, adapted.estimate())?;
        Report::print_all(&[report], self.json, is_stdout(self.out.as_deref()))
    }
}
