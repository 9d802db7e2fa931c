//! Verdicts in place of probabilities.

use ls_analyze::{Analyzer, Error, Holdout, Target, Workflow};
use ls_core::{Classes, Posteriors, Verdicts};

use ls_tests::{assert_close, assert_error};

/// So many rows of each verdict.
fn said(names: &[&'static str], counts: &[usize]) -> Vec<&'static str> {
    names.iter().zip(counts).flat_map(|(&name, &count)| vec![name; count]).collect()
}

/// `counts` has a row for each class, and a column for each verdict.
fn fit(
    workflow: Workflow,
    names: &[&'static str],
    counts: &[&[usize]],
) -> Result<(Analyzer, Verdicts), Error> {
    let classes = Classes::new(["fail", "pass", "skip"][..counts.len()].iter().copied())?;
    let verdicts: Vec<&str> = counts.iter().flat_map(|counts| said(names, counts)).collect();
    let truth = ls_tests::labels(&Vec::from_iter(counts.iter().map(|counts| counts.iter().sum())));
    let meanings =
        Verdicts::fit(&classes, &verdicts, &Vec::from_iter(truth.iter().copied().map(Some)))?;
    let holdout = Holdout::from_indices(meanings.posteriors(&verdicts)?, &classes, &truth)?;
    Ok((workflow.verdicts(meanings.clone()).fit(&holdout)?, meanings))
}

fn auto() -> Workflow {
    Workflow::new().method("auto").unwrap()
}

#[test]
fn auto_gives_the_rogan_gladen_rate_and_bayes_probabilities() {
    // The judge passes 20% of failures and 90% of passes, so 41% passed means a rate of 0.3.
    let (analyzer, verdicts) =
        fit(auto(), &["fail", "pass"], &[&[1600, 400], &[200, 1800]]).unwrap();
    let rows = verdicts.posteriors(&said(&["fail", "pass"], &[2950, 2050])).unwrap();
    let analysis = analyzer.analyze(&Target::new(&rows)).unwrap();
    assert_close!(analysis.reports()[0].estimate().target_prior(), [0.7, 0.3], 0.005);
    let request = verdicts.posteriors(&["fail", "pass"]).unwrap();
    let corrected =
        analysis.corrections().correct(&Target::new(&request)).unwrap().to_posteriors().unwrap();
    assert_close!(corrected.as_slice(), [56.0 / 59.0, 3.0 / 59.0, 14.0 / 41.0, 27.0 / 41.0], 0.015);
}

#[test]
fn grades_need_not_be_the_classes_and_are_saved() {
    let grades = ["1", "2", "3", "4", "5"];
    let (analyzer, _) =
        fit(Workflow::new(), &grades, &[&[400, 300, 200, 80, 20], &[20, 80, 100, 300, 500]])
            .unwrap();
    let opened = Analyzer::from_bytes(&analyzer.to_bytes().unwrap()).unwrap();
    // One failure to three passes.
    let today = said(&["1.0", "2", "3", "4", "5"], &[460, 540, 500, 980, 1520]);
    let rows = opened.layout().verdicts.as_ref().unwrap().posteriors(&today).unwrap();
    let report = opened.analyze(&Target::new(&rows)).unwrap().reports().remove(0);
    assert_close!(report.estimate().target_prior(), [0.25, 0.75], 0.005);
    assert!(
        report.diagnosis().unwrap().assumption_p_value().unwrap() > 0.5
            && report.warnings().is_empty()
    );
}

#[test]
fn too_few_verdicts_and_unknown_ones_are_errors() {
    let counts: [&[usize]; 3] = [&[9, 1], &[1, 9], &[5, 5]];
    for names in [["bad", "good"], ["fail", "pass"]] {
        assert_error!(
            fit(Workflow::new(), &names, &counts),
            Error::TooFewVerdicts { verdicts: 2, classes: 3, .. }
        );
    }
    let (_, verdicts) = fit(auto(), &["bad", "good"], &counts[..2]).unwrap();
    assert_error!(
        verdicts.posteriors(&["Good", "unsure"]),
        ls_core::Error::UnknownVerdict { row: 1, .. }
    );
}

#[test]
fn predicted_labels_are_picked_by_how_often_they_are_wrong() {
    // A verdict of fail is always right, and one of pass only half of the time.
    let (analyzer, verdicts) =
        fit(Workflow::new(), &["fail", "pass"], &[&[800, 100], &[0, 100]]).unwrap();
    let rows: Posteriors = verdicts.posteriors(&said(&["fail", "pass"], &[8000, 2000])).unwrap();
    let mut picker = analyzer.analyze(&Target::new(&rows)).unwrap().picker().unwrap();
    picker.add(&Target::new(&rows)).unwrap();
    let picked = picker.pick(100, 0.95, 0).unwrap();
    assert!(picked.rows().iter().filter(|(row, _)| *row >= 8000).count() > 50);
    // 55 labels of a coin, for a fifth of the rows, have a deviation of 0.013. One error among the other
    // 45 would move the estimate by 0.018. The two variances add as a hypotenuse does.
    assert_close!(
        [picked.expected_width()[1]],
        [3.92 * 0.013_f64.powi(2).hypot(0.018_f64.powi(2)).sqrt()],
        0.01
    );
}
