mod samples;

use std::path::PathBuf;

use clap::Args;
use ls_adapt::Auto;
use ls_adapt::{
    ClassifierQuantifier, Features, LabelShiftedClassifier, Logistic, Prefitted, Prior,
};
use ls_core::ndarray::Axis;
use ls_eval::{Protocol, metrics};

use crate::builtin;
use crate::failure::Result;
use crate::terminal::{self, percent};

/// Batches that the closing averages are taken over.
const BATCHES: usize = 20;

/// See the whole job on built-in data: handwritten digits whose mix has changed
#[derive(Args)]
#[command(after_help = "Examples:\n  labelshift demo\n  labelshift demo --files samples")]
pub struct Demo {
    /// Instead, write the made-up files that the examples in the help and the manual run on
    #[arg(long, value_name = "FOLDER")]
    files: Option<PathBuf>,
}

impl Demo {
    pub fn run(&self, seed: u64) -> Result<()> {
        if let Some(folder) = &self.files {
            return samples::write(folder, seed);
        }
        // On whole images the classifier is right 96% of the time, and no prior can add much.
        let (images, labels) = builtin::load("digits")?;
        let x = Features::from_array(&images.view().slice_axis(Axis(1), (..3 * 8).into()) / 16.0)?;
        let (train, pool): (Vec<usize>, Vec<usize>) =
            (0..labels.len()).partition(|row| row % 2 == 0);
        let labels_of = |rows: &[usize]| rows.iter().map(|&row| labels[row]).collect::<Vec<_>>();
        let x_train = x.select(&train)?;
        let y_train = labels_of(&train);
        let x_pool = x.select(&pool)?;
        let y_pool = labels_of(&pool);

        let quantifier =
            ClassifierQuantifier::new(Logistic::new(), Auto::new()).fit(&x_train, &y_train)?;
        let adapter =
            LabelShiftedClassifier::new(Logistic::new(), Prefitted::new(quantifier.clone()))
                .fit(&x_train, &y_train)?;

        let mut outcomes = Vec::new();
        for batch in Protocol::dirichlet(0.5).batches(BATCHES).seed(seed).draw(&y_pool, 10)?.iter()
        {
            let x = x_pool.select(batch.rows())?;
            let y = batch.rows().iter().map(|&row| y_pool[row]).collect::<Vec<_>>();
            let adapted = adapter.get_classifier(&x)?;
            let before = metrics::accuracy(&y, &quantifier.classifier().predict_proba(&x)?)?;
            let after = metrics::accuracy(&y, &adapted.predict_proba(&x)?)?;
            outcomes.push(Outcome {
                truth: batch.prior().clone(),
                estimate: adapted.estimate().clone(),
                before,
                after,
            });
        }
        print(&outcomes, train.len())
    }
}

struct Outcome {
    truth: Prior,
    estimate: ls_quantify::Estimate,
    before: f64,
    after: f64,
}

fn print(outcomes: &[Outcome], n_train: usize) -> Result<()> {
    let Outcome { truth, estimate, before, after } = &outcomes[0];
    let row = |digit: usize| {
        let shares = [estimate.source_prior()[digit], truth[digit], estimate.target_prior()[digit]];
        [digit.to_string()].into_iter().chain(shares.map(percent)).collect()
    };
    let mean =
        |of: fn(&Outcome) -> f64| outcomes.iter().map(of).sum::<f64>() / outcomes.len() as f64;
    terminal::print(format_args!(
        "A classifier learns {n_train} handwritten digits, from the top 3 of their 8 pixel rows.\n\
         It then meets 500 unlabelled digits in another mix, which labelshift estimates.\n\n{}\n\n\
         Adapting to that estimate takes its accuracy from {} to {}.\n\
         Over {BATCHES} random mixes, it goes from {} to {}.",
        terminal::table(&["digit", "in training", "true share now", "estimate"], (0..10).map(row)),
        percent(*before),
        percent(*after),
        percent(mean(|outcome| outcome.before)),
        percent(mean(|outcome| outcome.after)),
    ))
}
