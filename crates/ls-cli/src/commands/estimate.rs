use std::path::PathBuf;

use clap::Args;

use ls_io::{LabelledScores, PredictionWriter};
use ls_quantify::{Calibrated, Calibration, Holdout, Quantifier, registry};

use super::HARD_METHODS;
use crate::analysis::{Analysis, DEFAULT_LEVEL};
use crate::failure::{Failure, Result, about, usage};
use crate::files::{CorrectedOutput, Inputs, is_stdout};
use crate::flags::{ScoreFlags, Shares};
use crate::report::{CalibrationReport, Report};
use crate::score_target::{Groups, Target};

/// Estimate the class mix of a target from a classifier's probabilities
#[derive(Args)]
#[command(after_help = "Examples:
  labelshift estimate --holdout validation.csv --target production.csv --out corrected.csv
  labelshift estimate --holdout val.npy --holdout-labels y.npy --target prod.npy --json
  labelshift estimate --holdout validation.csv --target production.csv --by day")]
pub struct Estimate {
    /// Probabilities for labelled rows that the classifier was not trained on
    #[arg(long, value_name = "FILE")]
    holdout: PathBuf,

    /// The holdout's labels, if they are not a column of it
    #[arg(long, value_name = "FILE")]
    holdout_labels: Option<PathBuf>,

    /// Probabilities for the rows whose mix is wanted
    #[arg(long, value_name = "FILE")]
    target: PathBuf,

    #[arg(long, help = super::methods_help() + " [default: auto]")]
    method: Option<String>,

    /// The prior that the classifier was trained under [default: the holdout's label frequency]
    #[arg(long, value_name = "SHARES", allow_hyphen_values = true)]
    train_prior: Option<Shares>,

    /// Give one estimate for each value of this column of the target
    #[arg(long, value_name = "COLUMN")]
    by: Option<String>,

    /// Write the target's corrected probabilities
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    /// Leave a row empty if it is impossible under the estimated prior, and go on
    #[arg(long)]
    allow_undefined: bool,

    /// Calibrate before the method: ts, bcts, nbvs or vs
    #[arg(long, value_name = "KIND")]
    calibration: Option<Calibration>,

    /// The confidence level of the intervals
    #[arg(long, default_value_t = DEFAULT_LEVEL, value_parser = level)]
    level: f64,

    /// Skip the intervals and the tests
    #[arg(long)]
    point_only: bool,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    reading: ScoreFlags,
}

fn level(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|&level| level > 0.0 && level < 1.0)
        .ok_or("give a number between 0 and 1, such as 0.9")
}

impl Estimate {
    pub fn run(&self) -> Result<()> {
        self.method.as_deref().map(registry::method).transpose().map_err(usage("--method"))?;
        let mut inputs = Inputs::new(self.reading.options(), &[self.out.as_deref()]);
        let source = inputs.open(&self.holdout)?;
        let labels = inputs.open_optional(self.holdout_labels.as_deref())?;
        let scores = LabelledScores::read(&source, labels.as_ref())?;
        let mut holdout =
            Holdout::from_indices(scores.posteriors.clone(), &scores.classes, &scores.labels)
                .map_err(about(source.name()))?;
        let method = self.method_for(&scores)?;

        let mut target = Target {
            input: inputs.open(&self.target)?,
            holdout: &scores,
            by: self.by.as_deref(),
            groups: Groups::default(),
        };
        let mut reader = target.reader()?;
        if let Some(shares) = &self.train_prior {
            let prior = shares.prior(&scores.classes, reader.positive(), "--train-prior")?;
            holdout = holdout.with_train_prior(prior).map_err(about("--train-prior"))?;
        }
        // Opened now, so that a bad path is refused before the work.
        let writer = self.out.as_ref().map(|out| {
            PredictionWriter::create(out, reader.side_columns().names(), &scores.classes)
        });
        let mut output =
            writer.transpose()?.map(|writer| CorrectedOutput::new(writer, self.allow_undefined));
        let (quantifier, calibrated) = self.fit(method, &holdout).map_err(about(source.name()))?;

        let mut analysis =
            Analysis::new(&*quantifier, &holdout, (!self.point_only).then_some(self.level));
        target.for_each_chunk(reader, "estimating", |posteriors, _, groups| {
            analysis.add(posteriors, &groups)
        })?;
        let findings = analysis.finish().map_err(about(target.input.name()))?;
        let tallies = target.correct(&*quantifier, &findings, output.as_mut())?;

        let mut file_warnings = inputs.warnings();
        file_warnings.extend(output.map(CorrectedOutput::finish).transpose()?.flatten());
        let calibration =
            (!scores.is_hard).then(|| CalibrationReport::new(&holdout, calibrated.as_ref()));
        let mut reports = Vec::new();
        for ((finding, tally), group) in findings.iter().zip(&tallies).zip(target.groups.names) {
            let mut report = Report::new(method, &scores.classes, finding);
            (report.group, report.calibration) = (self.by.as_ref().map(|_| group), calibration);
            report.score(tally, &finding.estimate)?;
            report.warn_of_files(file_warnings.iter().cloned());
            reports.push(report);
        }
        Report::print_all(&reports, self.json, is_stdout(self.out.as_deref()))
    }

    /// The quantifier and, if there is a `--calibration`, the holdout after it.
    fn fit(
        &self,
        method: &str,
        holdout: &Holdout,
    ) -> ls_quantify::Result<(Box<dyn Quantifier>, Option<Holdout>)> {
        let method = registry::method(method)?;
        let Some(calibration) = self.calibration else { return Ok((method.fit(holdout)?, None)) };
        let fitted = Calibrated::new(calibration, method).fit(holdout)?;
        let calibrated = fitted.calibrator().calibrated_holdout()?;
        Ok((Box::new(fitted), Some(calibrated)))
    }

    fn method_for(&self, scores: &LabelledScores) -> Result<&str> {
        if !scores.is_hard {
            return Ok(self.method.as_deref().unwrap_or("auto"));
        }
        let method = self.method.as_deref().unwrap_or(HARD_METHODS[0]);
        let refuse = |what: String| {
            Err(Failure::Data(format!(
                "{} has only predicted labels, and {what}",
                self.holdout.display()
            )))
        };
        if self.out.is_some() {
            return refuse("--out needs probabilities to correct".to_owned());
        }
        if self.calibration.is_some() || method.contains("calibration") {
            return refuse("calibration needs probabilities".to_owned());
        }
        if !HARD_METHODS.iter().any(|hard| super::is_named(method, hard)) {
            return refuse(format!(
                "{method} needs probabilities; use {}",
                HARD_METHODS.join(", ")
            ));
        }
        Ok(method)
    }
}
