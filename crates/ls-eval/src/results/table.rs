//! The tidy table of `results.csv`.

use super::cell::{ADAPTATIONS, Cell, Scores};
use super::finished::Results;
use crate::metric::Metric;

impl Results {
    /// The tidy table: a header, then one row per data set, split, method and batch. A failed cell
    /// has one row, which says why. There are no timings, so a seed fixes every byte.
    pub fn table(&self) -> impl Iterator<Item = Vec<String>> {
        let scores = Scores::NAMES
            .iter()
            .flat_map(|score| ADAPTATIONS.map(|adaptation| format!("{score}_{adaptation}")));
        let keys =
            ["dataset", "split", "method", "batch", "classifier", "setting", "failure", "shift"];
        let numbers = keys
            .into_iter()
            .chain(Metric::ALL.map(Metric::name))
            .chain(["coverage", "width"])
            .map(String::from);
        let header: Vec<String> = numbers
            .chain(scores)
            .chain(
                ["true_prior", "estimated_prior", "period", "rows", "source_error", "pcc_error"]
                    .map(String::from),
            )
            .collect();
        let width = header.len();
        std::iter::once(header)
            .chain(self.cells().iter().flat_map(move |cell| table_rows(cell, width)))
    }
}

fn table_rows(cell: &Cell, width: usize) -> Vec<Vec<String>> {
    let keys = |batch: String, [classifier, setting, failure]: [&str; 3]| {
        vec![
            cell.dataset.clone(),
            cell.split.to_string(),
            cell.method.clone(),
            batch,
            classifier.into(),
            setting.into(),
            failure.into(),
        ]
    };
    let outcome = match &cell.outcome {
        Ok(outcome) => outcome,
        Err(failure) => {
            return vec![
                keys(String::new(), ["", "", failure])
                    .into_iter()
                    .chain(std::iter::repeat(String::new()))
                    .take(width)
                    .collect(),
            ];
        }
    };
    let text = |number: f64| zmij::Buffer::new().format(number).to_owned();
    ls_kernels::map_indices(outcome.batches.len(), |index| {
        let batch = &outcome.batches[index];
        let mut row = keys(index.to_string(), [&outcome.classifier, &outcome.setting, ""]);
        let scores = (0..Scores::NAMES.len())
            .flat_map(|score| batch.adaptation.map(|scores| Some(scores?.0[score])));
        let optional = [0, 1].map(|part| Some(batch.interval?[part])).into_iter().chain(scores);
        row.extend([batch.shift].iter().chain(&batch.errors).copied().map(text));
        row.extend(optional.map(|number| number.map(text).unwrap_or_default()));
        row.extend(
            [&batch.true_prior, &batch.estimated_prior]
                .map(|prior| prior.iter().copied().map(text).collect::<Vec<_>>().join(" ")),
        );
        row.extend([batch.period.clone().unwrap_or_default(), batch.rows.to_string()]);
        row.extend(batch.baselines.map(text));
        row
    })
}
