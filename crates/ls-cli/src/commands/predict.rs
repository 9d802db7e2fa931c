use std::path::{Path, PathBuf};

use clap::Args;
use ls_adapt::{Classifier, Model};
use ls_io::FeatureReader;

use crate::failure::{Failure, Result, about};
use crate::feature_target::{for_each_chunk, in_target};
use crate::flags::FileFlags;
use crate::help;
use crate::inputs::Inputs;
use crate::outputs::{CorrectedOutput, is_stdout};
use crate::plan::CostFlags;
use crate::{saved, terminal};

/// Predict with a saved model, which estimates nothing
#[derive(Args)]
#[command(after_help = "Example:
  labelshift adapt --train train.csv --target batch.csv --save adapted.model
  labelshift predict --model adapted.model --target batch.csv --out predictions.csv")]
pub struct Predict {
    /// A file from `adapt --save`
    #[arg(long, value_name = "FILE")]
    model: PathBuf,

    /// The features of the rows to predict
    #[arg(long, value_name = "FILE")]
    target: PathBuf,

    /// Where to write the predictions [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    #[command(flatten)]
    costs: CostFlags,

    /// Insist on sets at this level. They are those that `adapt --sets` saved, and are written anyway
    #[arg(long, value_name = "LEVEL", help_heading = help::DECIDING)]
    sets: Option<f64>,

    #[command(flatten)]
    reading: FileFlags,
}

impl Predict {
    pub fn run(&self) -> Result<()> {
        let out = self.out.as_deref().unwrap_or(Path::new("-"));
        let mut inputs = Inputs::new(self.reading.options(), &[Some(out)]);
        inputs.options.row_by_row = true;
        let file = inputs.open(&self.model)?;
        let target = inputs.open(&self.target)?;
        let model = Model::from_bytes(&saved::read(&file)?).map_err(about(file.name()))?;
        let unnamed = || {
            Failure::Data(format!(
                "{}: the model was saved with no preprocessor, so its columns have no names",
                file.name()
            ))
        };
        let preprocessor = model.preprocessor().ok_or_else(unnamed)?;

        let mut decider = model.decider().cloned().unwrap_or_default();
        decider.costs = self.costs.read(&mut inputs, model.classes())?.or(decider.costs);
        if let Some(level) = self
            .sets
            .filter(|&level| decider.sets.as_ref().is_none_or(|sets| sets.level() != level))
        {
            return Err(Failure::Usage(format!(
                "{}: it has no sets at {level}, which take the labelled rows; save it again with adapt --sets {level}",
                file.name()
            )));
        }

        let mut reader =
            FeatureReader::new(&target, &preprocessor.columns(), model.classes(), None)?;
        let mut writer = CorrectedOutput::create(
            out,
            reader.side_columns().carry(),
            model.classes(),
            (&decider).into(),
        )?;
        let mut rows = 0;
        let mut labelled = 0;
        let mut right = 0;
        let repairs = for_each_chunk(
            &target,
            reader,
            preprocessor,
            model.classes().n_classes(),
            "adapt again with",
            |x, side| {
                let posteriors =
                    model.predict_proba(x).map_err(in_target(&target, preprocessor, side))?;
                rows += x.n_rows();
                labelled += side.labels().iter().flatten().count();
                right += side
                    .labels()
                    .iter()
                    .zip(posteriors.predicted())
                    .filter(|(label, class)| **label == Some(*class))
                    .count();
                writer.write_rows(side, &posteriors, &decider)
            },
        )?;
        writer.close()?.commit()?;

        let repairs = repairs.warnings("the target").into_iter().map(|warning| warning.to_string());
        for warning in inputs.warnings().into_iter().chain(repairs) {
            terminal::note("warning", warning);
        }
        if is_stdout(Some(out)) {
            return Ok(());
        }
        let accuracy = (labelled > 0).then(|| {
            format!(
                "\nAgainst the target's labels: accuracy {:.4}.",
                right as f64 / labelled as f64
            )
        });
        terminal::print(format_args!(
            "Wrote {rows} predictions to {}.{}",
            terminal::printable(&out.display().to_string()),
            accuracy.unwrap_or_default()
        ))
    }
}
