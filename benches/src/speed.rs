//! The work that peers do too.

use std::sync::Arc;

use ls_adapt::{
    ClassifierQuantifier, Dataset, Features, LabelShiftedClassifier, Learner, Logistic,
};
use ls_analyze::{Analyzer, Target, Workflow, registry};
use ls_core::ndarray::Axis;
use ls_core::{Posteriors, Weights};
use ls_eval::metrics::accuracy;
use ls_quantify::{Acc, Classes, Corrector, Estimate, Quantifier, WarningKind};
use serde_json::{Value, json};

use crate::arrays::Arrays;
use crate::{Result, seconds};

/// Each batch's estimate and its accuracy once corrected, and its estimate beside the other batches.
pub fn estimates(arrays: &Arrays, method: &str) -> Result<Value> {
    let quantifier: Arc<dyn Quantifier> = registry::method(method)?.fit(&arrays.holdout()?)?.into();
    let pool = arrays.posteriors("pool")?;
    let classes = Classes::new(0..pool.n_classes())?;
    let labels = arrays.indices("pool_labels")?;
    let encoded = quantifier.encode(&pool)?;
    let mut estimates = Vec::new();
    let mut accuracies = Vec::new();
    for rows in arrays.batches()? {
        let estimate = quantifier.solve(&encoded.summarize(&rows)?)?;
        if estimate.warnings().iter().any(|warning| warning.kind() == WarningKind::NotConverged) {
            return Err(format!("{method} did not converge").into());
        }
        let corrector = Corrector::new(&classes, Arc::clone(&quantifier), &estimate)?;
        let labels: Vec<usize> = rows.iter().map(|&row| labels[row]).collect();
        accuracies.push(accuracy(&labels, &corrector.correct(&pool.select(&rows)?)?)?);
        estimates.push(estimate);
    }
    let priors = |estimates: &[Estimate]| {
        Vec::from_iter(estimates.iter().map(|one| one.target_prior().to_vec()))
    };
    let alone = priors(&estimates);
    Ok(
        json!({ "priors": alone, "accuracies": accuracies, "together": priors(&ls_auto::pool(estimates)?) }),
    )
}

/// Both times start from plain arrays, so they include copying and checking them.
pub fn per_batch(arrays: &Arrays, method: &str) -> Result<Value> {
    let method = registry::method(method)?;
    let pool = arrays.matrix("pool")?;
    let scores = arrays.matrix("holdout")?;
    let labels = arrays.indices("holdout_labels")?;
    let fit =
        || Ok(method.fit(&ls_quantify::Holdout::new(Posteriors::new(scores.clone())?, &labels)?)?);
    let fit_seconds = seconds(fit)?;
    let quantifier = fit()?;
    let batches: Vec<_> = arrays.batches()?.iter().map(|rows| pool.select(Axis(0), rows)).collect();
    let all = seconds(|| {
        batches.iter().try_for_each(|batch| {
            Ok(quantifier.estimate(&Posteriors::new(batch.clone())?).map(drop)?)
        })
    })?;
    Ok(json!({ "fit": fit_seconds, "batch": all / batches.len() as f64 }))
}

/// Opening a saved quantifier, and correcting the pool from it row by row and at once.
pub fn serving(arrays: &Arrays, method: &str) -> Result<Value> {
    let pool = arrays.posteriors("pool")?;
    let analyzer = Workflow::new().method(method)?.fit(&arrays.holdout()?)?;
    let corrections = analyzer.analyze(&Target::new(&pool))?.corrections().clone();
    let bytes = analyzer.with_corrections(corrections).to_bytes()?;
    let open = seconds(|| Ok(Analyzer::from_bytes(&bytes)?))?;

    let opened = Analyzer::from_bytes(&bytes)?;
    let corrector = opened.corrections()?.of_group(None)?;
    let singly = seconds(|| {
        for row in pool.rows() {
            std::hint::black_box(corrector.correct_row(row)?);
        }
        Ok(())
    })?;
    let at_once = seconds(|| Ok(corrector.correct(&pool)?))?;
    let rows = pool.n_rows() as f64;
    Ok(
        json!({ "bytes": bytes.len(), "open": open, "row": singly / rows, "in_batch": at_once / rows }),
    )
}

pub fn adapter(arrays: &Arrays) -> Result<Value> {
    let x = Features::from_array(arrays.matrix("x")?)?;
    let labels = arrays.indices("y")?;
    let target = Features::from_array(arrays.matrix("target")?)?;
    let settings = LabelShiftedClassifier::new(
        Logistic::new(),
        ClassifierQuantifier::new(Logistic::new(), Acc::new()),
    );
    let whole = seconds(|| Ok(settings.fit(&x, &labels)?.predict(&target)?))?;
    let adapter = settings.fit(&x, &labels)?;
    let further = seconds(|| Ok(adapter.get_classifier(&target)?))?;

    // The losses are compared at the peer's weights. These rows' posteriors give our coefficients.
    let classifier = Logistic::new()
        .fit(&Dataset::new(x, &labels)?, &Weights::new(arrays.matrix("weights")?)?)?;
    let probes = classifier.predict_proba(&Features::from_array(arrays.matrix("probes")?)?)?;
    Ok(json!({ "whole": whole, "further": further, "probes": probes.rows().collect::<Vec<_>>() }))
}

pub fn learner(arrays: &Arrays, name: &str) -> Result<Value> {
    let data = Dataset::new(Features::from_array(arrays.matrix("x")?)?, &arrays.indices("y")?)?;
    let target = Features::from_array(arrays.matrix("target")?)?;
    let (learner, weights) =
        (ls_adapt::registry::learner(name, 0)?, Weights::ones(data.n_classes())?);
    let mut predicted = Vec::new();
    let whole = seconds(|| {
        predicted = learner.fit(&data, &weights)?.predict_proba(&target)?.predicted();
        Ok(())
    })?;
    Ok(json!({ "whole": whole, "predicted": predicted }))
}
