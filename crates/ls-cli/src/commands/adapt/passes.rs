//! The target of `adapt`, which is read once to estimate and once more to predict or to score.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use ls_adapt::{
    AdaptedClassifier, Dataset, Features, Preprocessor, Repairs, Scorer, TestStream, Validated,
};
use ls_analyze::{Analysis, Analyzer, Stream, Target};
use ls_io::{FeatureReader, Input, Samples, Side};
use ls_quantify::{Estimate, FittedOnFeatures, RowWeights, Summary};
use rayon::prelude::*;

use crate::failure::{Result, about};
use crate::feature_target::{check_repairs, for_each_chunk, in_target, visit_chunks};
use crate::outputs::{CorrectedOutput, WrittenRows};
use crate::target::{located, located_in_file, target};
use crate::terminal::Progress;

/// The first error among so many samples is reported before any more are read.
const SAMPLES_AT_ONCE: usize = 256;

pub struct Training {
    pub preprocessor: Preprocessor,
    pub data: Dataset,
    pub label_name: Option<String>,
}

impl Training {
    pub fn reader(&self, target: &Input) -> Result<FeatureReader> {
        Ok(FeatureReader::new(
            target,
            &self.preprocessor.columns(),
            self.data.classes(),
            self.label_name.as_deref(),
        )?)
    }
}

pub struct Passes<'a> {
    pub training: &'a Training,
    pub validated: &'a Validated,
    pub analyzer: &'a Analyzer,
    /// Whether the method estimates from the scores of the folds' classifiers.
    pub needs_folds: bool,
    pub on_features: Option<&'a FittedOnFeatures>,
}

/// The first pass over one file.
struct Sums<'a> {
    /// The sample that it is, if it is one.
    name: Option<&'a str>,
    scorer: Scorer<'a>,
    scores: Stream<'a>,
    tests: Option<TestStream<'a>>,
    features: Option<Summary>,
}

impl<'a> Passes<'a> {
    pub fn estimate(&self, input: &Input, reader: FeatureReader) -> Result<(Analysis, Repairs)> {
        let Training { preprocessor, data, .. } = self.training;
        let mut sums = self.sums(None);
        let add = |x: &Features<'_>, side: &Side| self.add(&mut sums, input, x, side);
        let repairs = for_each_chunk(input, reader, preprocessor, data.n_classes(), "pass", add)?;
        let analysis = match &sums.tests {
            Some(tests) => sums.scores.finish_with_tests(
                |design_effect| tests.diagnosis(design_effect),
                |feature| preprocessor.feature_name(feature),
            ),
            None => sums.scores.finish(),
        };
        let analysis = analysis.or_else(|error| {
            let mut reader = self.training.reader(input)?;
            Err(located_in_file(error, input, || Ok(reader.next_chunk(1)?.map(|(_, side)| side))))
        })?;
        match self.estimate_on_features(input, sums.features)? {
            Some(estimate) => Ok((analysis.with_estimates(vec![estimate])?, repairs)),
            None => Ok((analysis, repairs)),
        }
    }

    /// Each sample is read and solved on any thread, and nothing is kept of its rows.
    pub fn estimate_samples(&self, samples: &Samples) -> Result<(Analysis, Repairs)> {
        let Training { preprocessor, data, .. } = self.training;
        let names = Vec::from_iter(samples.names());
        let (progress, done) = (Progress::new("estimating"), AtomicUsize::new(0));
        let solve = |index: usize| -> Result<_> {
            let input = samples.open(index)?;
            let mut sums = self.sums(Some(names[index]));
            let add = |x: &Features<'_>, side: &Side| self.add(&mut sums, &input, x, side);
            let repairs = visit_chunks(
                &input,
                self.training.reader(&input)?,
                preprocessor,
                data.n_classes(),
                add,
            )?;
            check_repairs(&input, preprocessor, &repairs, "pass")?;
            sums.scores.close_groups(0).map_err(about(input.name()))?;
            progress.set(done.fetch_add(1, Ordering::Relaxed) as f64 / names.len() as f64);
            Ok((sums.scores, repairs, self.estimate_on_features(&input, sums.features)?))
        };
        let (mut all, mut repairs, mut estimates) =
            (self.analyzer.stream(), Repairs::default(), HashMap::new());
        // The first sample alone fills the fit's caches.
        let others = Vec::from_iter(1..names.len());
        for indices in [&[0][..]].into_iter().chain(others.chunks(SAMPLES_AT_ONCE)) {
            let solved: Vec<_> = indices.par_iter().map(|&index| solve(index)).collect();
            for (&index, solved) in indices.iter().zip(solved) {
                let (scores, own_repairs, estimate) = solved?;
                all.append(scores)?;
                repairs.merge(&own_repairs);
                estimates.extend(estimate.map(|estimate| (names[index], estimate)));
            }
        }
        let analysis = all.finish()?;
        if estimates.is_empty() {
            return Ok((analysis, repairs));
        }
        let groups = analysis.corrections().groups().iter();
        let estimates = groups.filter_map(|name| estimates.remove(name.as_str())).collect();
        Ok((analysis.with_estimates(estimates)?, repairs))
    }

    fn sums<'b>(&self, name: Option<&'b str>) -> Sums<'b>
    where
        'a: 'b,
    {
        Sums {
            name,
            scorer: self.validated.folds().scorer(),
            scores: self.analyzer.stream(),
            tests: self.validated.tests().map(|tests| tests.stream()),
            features: None,
        }
    }

    fn add(&self, sums: &mut Sums<'_>, input: &Input, x: &Features<'_>, side: &Side) -> Result<()> {
        let own_weights = ls_convert::row_weights(side).map_err(located(side))?;
        if let Some(fitted) = self.on_features {
            let encoded = fitted.encode(&x.dense()?).map_err(about(input.name()))?;
            let summary = match &own_weights {
                Some(weights) => {
                    encoded.summarize_weighted(&Vec::from_iter(0..x.n_rows()), weights)?
                }
                None => encoded.summarize_all(),
            };
            match &mut sums.features {
                Some(total) => total.merge(summary)?,
                None => sums.features = Some(summary),
            }
        }
        if self.needs_folds || sums.tests.is_some() {
            self.add_by_folds(sums, input, x, side, own_weights)?;
        }
        if self.needs_folds {
            return Ok(());
        }
        let by_refit = self.validated.classifier().predict_proba(x);
        let by_refit = by_refit.map_err(in_target(input, &self.training.preprocessor, side))?;
        let rows = of_sample(target(&by_refit, side)?, sums.name, x.n_rows())?;
        sums.scores.add(&rows).map_err(located(side))
    }

    /// Gives the folds' scores to the tests, and to a method that estimates from them.
    fn add_by_folds(
        &self,
        sums: &mut Sums<'_>,
        input: &Input,
        x: &Features<'_>,
        side: &Side,
        own_weights: Option<RowWeights>,
    ) -> Result<()> {
        let located_row = || in_target(input, &self.training.preprocessor, side);
        let counted = own_weights.map(|weights| sums.scorer.score_counted(x, &weights));
        let (parts, by_folds, weights, rows) = match counted.transpose().map_err(located_row())? {
            Some((parts, by_folds, weights, rows)) => (Some(parts), by_folds, Some(weights), rows),
            None => (
                None,
                sums.scorer.score(x).map_err(located_row())?,
                None,
                Vec::from_iter(0..x.n_rows()),
            ),
        };
        if let Some(tests) = &mut sums.tests {
            match &parts {
                Some(parts) => tests.add(parts, &by_folds, weights.as_ref()),
                None => tests.add(x, &by_folds, None),
            }
            .map_err(about(input.name()))?;
        }
        if !self.needs_folds {
            return Ok(());
        }
        let mut dealt = match weights {
            Some(weights) => Target::new(&by_folds).weights(weights)?,
            None => Target::new(&by_folds),
        };
        if let Some((name, ids)) = side.clusters() {
            let ids = Vec::from_iter(ids);
            dealt = dealt.clusters(name, rows.iter().map(|&row| &ids[row]))?;
        }
        sums.scores.add(&of_sample(dealt, sums.name, rows.len())?).map_err(about(input.name()))
    }

    fn estimate_on_features(
        &self,
        input: &Input,
        summary: Option<Summary>,
    ) -> Result<Option<Estimate>> {
        let estimate =
            self.on_features.zip(summary).map(|(fitted, summary)| fitted.solve(&summary));
        estimate.transpose().map_err(about(input.name()))
    }

    /// `adapted` gives the classifier of the group at a position. A chunk's rows are all of one group.
    pub fn predict(
        &self,
        input: &Input,
        adapted: impl Fn(usize) -> Result<AdaptedClassifier<String>> + Sync,
        analysis: &mut Analysis,
        mut writer: Option<CorrectedOutput>,
    ) -> Result<Option<WrittenRows>> {
        let Training { preprocessor, data, .. } = self.training;
        let groups: HashMap<String, usize> =
            analysis.corrections().groups().iter().cloned().zip(0..).collect();
        let mut reader = self.training.reader(input)?;
        reader.side_columns().carry();
        for_each_chunk(input, reader, preprocessor, data.n_classes(), "pass", |x, side| {
            let group = match side.groups().next() {
                Some(name) => *groups
                    .get(name)
                    .ok_or_else(|| about(name)("this sample's name cannot be read back"))?,
                None => 0,
            };
            let after = adapted(group)?.predict_proba(x)?;
            if !side.labels().is_empty() {
                let before = self.validated.classifier().predict_proba(x)?;
                let predicted: Vec<_> = after.predicted().into_iter().map(Some).collect();
                analysis.score(&target(&before, side)?, &predicted)?;
            }
            if let Some(writer) = &mut writer {
                writer.write_rows(side, &after, &analysis.corrections().deciders()[group])?;
            }
            Ok(())
        })?;
        writer.map(CorrectedOutput::close).transpose()
    }
}

fn of_sample<'a>(rows: Target<'a>, name: Option<&'a str>, n_rows: usize) -> Result<Target<'a>> {
    match name {
        Some(name) => Ok(rows.groups(std::iter::repeat_n(name, n_rows))?),
        None => Ok(rows),
    }
}
