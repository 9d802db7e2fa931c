//! One posterior, corrected step by step.

use ls_analyze::Corrector;
use ls_analyze::decide::Decider;
use ls_core::Posteriors;
use serde::Serialize;

use crate::failure::{Failure, Result, about};
use crate::terminal;

/// The field names are the JSON keys that scripts rely on.
#[derive(Serialize)]
pub struct Steps<'a> {
    classes: &'a [String],
    /// The class that a single number stands for, where the classes have names.
    #[serde(skip_serializing_if = "Option::is_none")]
    positive: Option<&'a str>,
    #[serde(skip)]
    given: Vec<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    calibrated: Option<Vec<f64>>,
    weights: &'a [f64],
    normalizer: f64,
    posterior: Vec<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    decision: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    set: Option<Vec<&'a str>>,
}

impl<'a> Steps<'a> {
    pub fn new(
        corrector: &'a Corrector,
        decider: &'a Decider,
        row: ls_core::Result<Posteriors>,
        positive: Option<usize>,
    ) -> Result<Self> {
        let row = row.map_err(without_place)?;
        let calibrated = corrector.calibrate(&row)?;
        let correction =
            corrector.weights().correct_row(calibrated.as_slice()).map_err(without_place)?;
        let classes = corrector.classes().labels();
        Ok(Self {
            classes,
            positive: positive.map(|class| classes[class].as_str()),
            given: row.as_slice().to_vec(),
            calibrated: (calibrated != row).then(|| calibrated.as_slice().to_vec()),
            weights: corrector.weights(),
            normalizer: correction.normalizer(),
            posterior: correction.posterior().to_vec(),
            decision: decider.decision(correction.posterior()),
            set: decider.sets.as_ref().map(|sets| {
                sets.members(correction.posterior()).map(|class| classes[class].as_str()).collect()
            }),
        })
    }

    /// `origin` says what the weights are.
    pub fn print(&self, origin: &str, as_json: bool) -> Result<()> {
        if as_json {
            return terminal::print_json(self);
        }
        let source = self.calibrated.as_ref().unwrap_or(&self.given);
        let products: Vec<f64> = source.iter().zip(self.weights).map(|(s, w)| s * w).collect();
        let mut columns = vec![("posterior", self.given.as_slice())];
        columns.extend(self.calibrated.as_deref().map(|values| ("calibrated", values)));
        columns.extend([
            ("weight", self.weights),
            ("product", &products),
            ("corrected", &self.posterior),
        ]);

        let header: Vec<&str> =
            std::iter::once("class").chain(columns.iter().map(|(name, _)| *name)).collect();
        let row = |(class, name): (usize, &String)| {
            let cells = columns.iter().map(|(_, values)| short(values[class]));
            std::iter::once(name.clone()).chain(cells).collect()
        };
        terminal::print(format_args!(
            "{}\n\nweight     = {origin}\nnormalizer = sum of the products = {}\ncorrected  = product / normalizer",
            terminal::table(&header, self.classes.iter().enumerate().map(row)),
            short(self.normalizer)
        ))?;
        if let Some(action) = self.decision {
            terminal::print(format_args!("decision   = {}", terminal::printable(action)))?;
        }
        if let Some(set) = &self.set {
            terminal::print(format_args!(
                "set        = {}",
                terminal::printable(&format!("{set:?}"))
            ))?;
        }
        match self.positive {
            Some(class) => terminal::print(format_args!(
                "\nThe positive class, which a single number stands for, is {}.",
                terminal::printable(class)
            )),
            None => Ok(()),
        }
    }
}

/// A single posterior has no row or column to name.
fn without_place(error: ls_core::Error) -> Failure {
    let message = error
        .to_string()
        .replace("row 0 is", "it is")
        .replace("pass them as logits", "pass --logits");
    match message.split_once(": ").filter(|_| message.starts_with("row 0")) {
        Some((_, rest)) => about("--posterior")(rest),
        None => about("--posterior")(&message),
    }
}

/// Six significant digits, with no trailing zeros.
pub fn short(number: f64) -> String {
    format!("{number:.5e}").parse::<f64>().unwrap_or(number).to_string()
}
