use std::path::PathBuf;
use std::sync::Arc;

use clap::{Args, ValueEnum};
use ls_adapt::{
    Dataset, FittedAdapter, FittedClassifierQuantifier, LabelShiftedClassifier, Learner, Prefitted,
    Preprocessing, Preprocessor, Repairs, Strategy, Validated, Validation,
};
use ls_io::{FeatureReader, Input, LabelledFeatures, PredictionWriter};
use ls_quantify::Quantifier;

use crate::analysis::{Analysis, DEFAULT_LEVEL};
use crate::failure::{Failure, Result, about, usage};
use crate::feature_target::for_each_chunk;
use crate::files::{Inputs, frame, is_stdout};
use crate::flags::FileFlags;
use crate::report::Report;
use crate::scoring::Tally;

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

    /// Save the adapted classifier with its preprocessing, for `predict`
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,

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
    super::is_named(classifier, "multinomial-nb")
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
        let learner: Arc<dyn Learner> = ls_adapt::registry::learner(&self.classifier, seed)
            .map_err(usage("--classifier"))?
            .into();
        let method = ls_quantify::registry::method(&self.method).map_err(usage("--method"))?;
        if self
            .save
            .as_deref()
            .is_some_and(|save| is_stdout(Some(save)) || Some(save) == self.out.as_deref())
        {
            return Err(Failure::Usage("--save needs a file of its own".to_owned()));
        }
        let mut options = self.reading.options();
        options.categorical.clone_from(&self.categorical);
        let mut inputs = Inputs::new(options, &[self.out.as_deref(), self.save.as_deref()]);
        let train = inputs.open(&self.train)?;
        let target = inputs.open(&self.target)?;
        let training =
            self.read(&train, inputs.open_optional(self.train_labels.as_deref())?.as_ref())?;
        let Training { preprocessor, data, .. } = &training;
        let mut reader = training.reader(&target)?;
        // Opened now, so that a bad path is refused before the work.
        let writer = self.out.as_ref().map(|out| {
            PredictionWriter::create(out, reader.side_columns().names(), data.classes())
        });
        let mut writer = writer.transpose()?;

        let validated = Validation::folds(self.folds as usize)
            .seed(seed)
            .run(&learner, data)
            .map_err(about(train.name()))?;
        let unadapted = validated.classifier();
        let quantifier = method.fit(validated.holdout()).map_err(about(train.name()))?;
        let mut analysis = Analysis::new(
            &*quantifier,
            validated.holdout(),
            (!self.point_only).then_some(DEFAULT_LEVEL),
        );
        let repairs = for_each_chunk(&target, reader, preprocessor, data.n_classes(), |x, _| {
            analysis.add(
                &unadapted.predict_proba(x).map_err(about(target.name()))?,
                &[(0, (0..x.n_rows()).collect())],
            )
        })?;
        let mut finding = analysis.finish().map_err(about(target.name()))?.remove(0);
        let adapted =
            self.adapter(learner, &validated, quantifier, data)?.adapt_to(&finding.estimate)?;
        finding.estimate =
            adapted.estimate().clone().with_warnings(validated.warnings().iter().cloned());

        let mut reader = training.reader(&target)?;
        let mut tally = Tally::new(data.n_classes());
        if writer.is_some() || reader.side_columns().has_labels() {
            reader.side_columns().carry();
            for_each_chunk(&target, reader, preprocessor, data.n_classes(), |x, side| {
                let posteriors = adapted.predict_proba(x)?;
                if !side.labels().is_empty() {
                    let predicted = unadapted
                        .predict_proba(x)?
                        .predicted()
                        .into_iter()
                        .zip(posteriors.predicted());
                    for (&label, (before, after)) in side.labels().iter().zip(predicted) {
                        tally.add(label, before, Some(after));
                    }
                }
                Ok(writer
                    .as_mut()
                    .map_or(Ok(()), |writer| writer.write(side, posteriors.rows().map(Some)))?)
            })?;
        }
        writer.map(PredictionWriter::finish).transpose()?;
        if let Some(path) = &self.save {
            ls_io::write_whole(
                path,
                &adapted.to_model()?.with_preprocessor(preprocessor.clone())?.to_bytes(),
            )?;
        }

        let mut report = Report::new(&self.method, data.classes(), &finding);
        report.weights = adapted.weights().to_vec();
        report.warn(preprocessor.warnings());
        report.warn(&repairs.warnings("the target"));
        report.warn_of_files(inputs.warnings());
        report.score(&tally, &finding.estimate)?;
        Report::print_all(&[report], self.json, is_stdout(self.out.as_deref()))
    }

    fn read(&self, train: &Input, labels: Option<&Input>) -> Result<Training> {
        let LabelledFeatures { columns, classes, labels, label_name, .. } =
            LabelledFeatures::read(train, labels)?;
        let frame = frame(columns)?;
        let standardize = !self.no_standardize && !needs_counts(&self.classifier);
        let preprocessor = Preprocessing::new()
            .standardize(standardize)
            .fit(&frame)
            .map_err(about(train.name()))?;
        let x = preprocessor.transform(&frame, &mut Repairs::default())?;
        Ok(Training {
            data: Dataset::from_indices(x, &classes, &labels).map_err(about(train.name()))?,
            preprocessor,
            label_name,
        })
    }

    /// The quantifier's classifier is of the base learner's kind, so rescaling need not train another.
    fn adapter(
        &self,
        learner: Arc<dyn Learner>,
        validated: &Validated,
        quantifier: Box<dyn Quantifier>,
        data: &Dataset,
    ) -> Result<FittedAdapter<String>> {
        let unadapted = validated.classifier();
        let quantifier =
            Prefitted::new(FittedClassifierQuantifier::new(unadapted.clone(), quantifier));
        let adapter = match self.strategy {
            StrategyFlag::Retrain => LabelShiftedClassifier::new(learner, quantifier),
            StrategyFlag::Rescale => {
                LabelShiftedClassifier::new(Prefitted::new(unadapted.clone()), quantifier)
                    .strategy(Strategy::Rescale)
            }
        };
        adapter
            .weight_epsilon(self.weight_epsilon)
            .fit_dataset(data.clone())
            .map_err(usage("--weight-epsilon"))
    }
}
