//! Scalings whose optimum is known.

use ls_calibrate::{Error, Form, Posteriors, Scaling};

/// With two different scores, a scale and a bias can give each its own share of the labels.
#[test]
fn bcts_reaches_the_frequencies_of_two_scores() {
    let rows = Posteriors::binary(&[[0.1; 100], [0.6; 100]].concat()).unwrap();
    let labels = Vec::from_iter((0..200).map(|row| usize::from(row % 100 < [30, 90][row / 100])));
    let scaling = Scaling::fit(Form::BCTS, &rows, &labels).unwrap();
    let calibrated = scaling.calibrate(&Posteriors::binary(&[0.1, 0.6]).unwrap()).unwrap();
    assert!(scaling.is_optimal());
    assert!(calibrated.rows().zip([0.3, 0.9]).all(|(row, share)| (row[1] - share).abs() < 1e-4));
}

#[test]
fn rows_and_labels_that_do_not_fit_are_refused() {
    let rows = Posteriors::binary(&[0.1, 0.6]).unwrap();
    assert!(matches!(Scaling::fit(Form::VECTOR, &rows, &[0]), Err(Error::LabelCount { .. })));
    assert!(matches!(Scaling::fit(Form::VECTOR, &rows, &[0, 2]), Err(Error::Core(_))));
    let scaling = Scaling::fit(Form::TEMPERATURE, &rows, &[0, 1]).unwrap();
    let wider = Posteriors::from_rows(&[[0.5, 0.25, 0.25]]).unwrap();
    assert!(matches!(scaling.calibrate(&wider), Err(Error::ClassCount { .. })));
}
