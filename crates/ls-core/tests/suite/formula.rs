//! The correction formula and its inputs.

use ls_core::ndarray::{Array2, Axis, array};
use ls_core::{Classes, Error, Lookalike, Posteriors, Prior, Weights};
use proptest::collection::vec;
use proptest::prelude::*;

use ls_tests::{assert_close, assert_error, seeded};

fn prior(n_classes: usize) -> impl Strategy<Value = Prior> {
    vec(1e-6..1.0, n_classes).prop_map(|counts| Prior::from_counts(counts).unwrap())
}

/// Posteriors, some with exact zeros, and three positive priors.
fn case() -> impl Strategy<Value = (Posteriors, Prior, Prior, Prior)> {
    (2..12usize).prop_flat_map(|k| {
        let logit = prop_oneof![8 => -20.0..20.0, 1 => Just(f64::NEG_INFINITY)];
        let rows = vec(logit, 5 * k).prop_map(move |logits| {
            let mut logits = Array2::from_shape_vec((5, k), logits).unwrap();
            logits.column_mut(0).fill(0.0);
            Posteriors::from_logits(logits).unwrap()
        });
        (rows, prior(k), prior(k), prior(k))
    })
}

fn shift(posteriors: &Posteriors, from: &Prior, to: &Prior) -> Posteriors {
    posteriors.reweight(&Weights::from_priors(from, to).unwrap()).unwrap()
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn equal_priors_change_nothing((s, p, _, _) in case()) {
        assert_close!(shift(&s, &p, &p).as_slice(), s.as_slice(), 1e-14);
    }

    #[test]
    fn there_and_back_is_the_identity((s, p, q, _) in case()) {
        assert_close!(shift(&shift(&s, &p, &q), &q, &p).as_slice(), s.as_slice(), 1e-14);
    }

    #[test]
    fn corrections_compose((s, p, q, r) in case()) {
        assert_close!(shift(&shift(&s, &p, &q), &q, &r).as_slice(), shift(&s, &p, &r).as_slice(), 1e-14);
    }

    #[test]
    fn scaling_the_weights_changes_nothing((s, p, q, _) in case(), exponent in -290..290) {
        let weights = Weights::from_priors(&p, &q).unwrap();
        let scaled = Weights::new(weights.iter().map(|w| w * 10f64.powi(exponent))).unwrap();
        assert_close!(s.reweight(&scaled).unwrap().as_slice(), shift(&s, &p, &q).as_slice(), 1e-14);
    }

    #[test]
    fn every_form_of_the_formula_agrees((s, p, q, _) in case()) {
        let weights = Weights::from_priors(&p, &q).unwrap();
        let whole = s.reweight(&weights).unwrap();
        let partial = s.reweight_partial(&weights).unwrap();
        for ((row, whole), partial) in s.rows().zip(whole.rows()).zip(partial.rows()) {
            let products: Vec<f64> = (0..row.len()).map(|k| row[k] * q[k] / p[k]).collect();
            let normalizer: f64 = products.iter().sum();
            let expected: Vec<f64> = products.iter().map(|x| x / normalizer).collect();
            let single = weights.correct_row(row).unwrap();
            assert_close!([single.normalizer() / normalizer], [1.0], 1e-14);
            for found in [whole, partial.unwrap(), single.posterior()] {
                assert_close!(found, expected, 1e-14);
            }
        }
    }
}

#[test]
fn worked_example() {
    let weights =
        Weights::from_priors(&Prior::binary(0.5).unwrap(), &Prior::binary(0.25).unwrap()).unwrap();
    let correction = weights.correct_binary(0.75).unwrap();
    assert_eq!(weights.as_slice(), [1.5, 0.5]);
    assert_eq!((correction.normalizer(), correction.posterior()), (0.75, &[0.5, 0.5][..]));
}

#[test]
fn an_impossible_row_is_named_and_nothing_is_lost() {
    let weights =
        Weights::from_priors(&Prior::binary(0.5).unwrap(), &Prior::binary(0.0).unwrap()).unwrap();
    let original = Posteriors::binary(&[0.3, 1.0, 0.999]).unwrap();
    let mut posteriors = original.clone();
    assert_error!(posteriors.reweight_in_place(&weights), Error::UndefinedPosterior { row: 1, .. });
    assert_eq!(posteriors, original);
    assert_error!(weights.correct_binary(1.0), Error::UndefinedPosterior { .. });

    let partial = posteriors.reweight_partial(&weights).unwrap();
    assert_eq!(partial.undefined_rows(), [1]);
    assert_eq!(
        partial.rows().collect::<Vec<_>>(),
        [Some(&[1.0, 0.0][..]), None, Some(&[1.0, 0.0][..])]
    );
    assert_eq!(partial.predicted(), [Some(0), None, Some(0)]);
}

#[test]
fn a_tiny_normalizer_is_not_zero() {
    let weights = Weights::new([0.0, 1e-300, 1.0]).unwrap();
    assert_eq!(weights.correct_row(&[1.0, 1e-300, 0.0]).unwrap().posterior(), [0.0, 1.0, 0.0]);
}

#[test]
fn target_mass_needs_source_mass() {
    let result = Weights::from_priors(&Prior::binary(0.0).unwrap(), &Prior::binary(0.1).unwrap());
    assert_error!(result, Error::UnseenClass { class: 1, .. });
}

#[test]
fn sampling_rates_and_priors_give_the_same_correction() {
    // One in ten of 9,900 negatives was kept, and all 100 positives.
    let original = ls_tests::shares(&[9_900, 100]);
    let sampled = ls_tests::shares(&[990, 100]);
    let by_rates = Weights::from_sampling_rates(&[0.1, 1.0]).unwrap().correct_binary(0.6).unwrap();
    let by_priors = Weights::from_priors(&sampled, &original).unwrap().correct_binary(0.6).unwrap();
    assert_close!(by_rates.posterior(), by_priors.posterior(), 1e-15);
    assert_close!([by_rates.posterior()[1]], [0.06 / (0.06 + 0.4)], 1e-15);
}

#[test]
fn what_is_not_a_probability_is_named() {
    let rows = |row: [f64; 2]| Posteriors::from_rows(&[[0.5, 0.5], row]);
    assert_error!(
        rows([0.5, f64::NAN]),
        Error::NotProbability { row: 1, column: 1, looks_like: None, .. }
    );
    assert_error!(rows([0.5, 0.4]), Error::RowSum { row: 1, .. });
    assert_error!(rows([1.2, -0.2]), Error::NotProbability { looks_like: None, .. });
    for (row, expected) in [
        ([0.3f64.ln(), 0.7f64.ln()], Lookalike::LogProbabilities),
        ([30.0, 70.0], Lookalike::Percentages),
        ([-3.0, 7.0], Lookalike::Logits),
    ] {
        assert_error!(rows(row), Error::NotProbability { looks_like, .. } if looks_like == Some(expected));
    }
    assert_error!(Posteriors::new(Array2::zeros((0, 3))), Error::NoRows);
    assert_error!(Posteriors::from_rows(&[[1.0]]), Error::TooFewClasses { found: 1, .. });
    assert_error!(
        Posteriors::from_rows(&[&[0.5, 0.5][..], &[1.0]]),
        Error::RaggedRow { row: 1, .. }
    );
    assert_error!(
        Posteriors::from_logits(array![[0.0, f64::INFINITY]]),
        Error::NotLogit { column: 1, .. }
    );
    assert_error!(Prior::new([0.5, 0.6]), Error::PriorSum { .. });
    assert_error!(Prior::new([f64::NAN, 0.6]), Error::PriorValue { class: 0, .. });
    assert_error!(Weights::new([1.0, -1.0]), Error::ClassValue { class: 1, .. });
    assert_error!(Weights::new([0.0, 0.0]), Error::AllZero { .. });
}

#[test]
fn rounding_is_accepted_and_removed() {
    let posteriors =
        Posteriors::from_rows(&[[1.00001, 0.0], [0.5002, 0.5002], [-0.0, 1.0]]).unwrap();
    assert_eq!(posteriors.as_slice(), [1.0, 0.0, 0.5, 0.5, 0.0, 1.0]);
    assert_eq!(posteriors.predicted(), [0, 0, 1]);
}

#[test]
fn any_memory_layout_gives_the_same_rows() {
    let matrix = array![[0.1, 0.9], [0.2, 0.8], [0.3, 0.7]];
    let by_columns = matrix.t().as_standard_layout().into_owned().reversed_axes();
    assert_eq!(Posteriors::new(by_columns).unwrap().view(), matrix);
    assert_eq!(
        Posteriors::new(matrix.slice_axis_move(Axis(0), (1..2).into())).unwrap().as_slice(),
        [0.2, 0.8]
    );
}

#[test]
fn classes_keep_their_stated_order() {
    let classes = Classes::new(["dog", "cat"]).unwrap();
    assert_eq!(classes.encode(&["cat", "dog"]).unwrap(), [1, 0]);
    assert_error!(classes.encode(&["cat", "cow"]), Error::UnknownLabel { row: 1, .. });
    assert_error!(Classes::new([1, 2, 1]), Error::DuplicateClass { .. });
    assert_eq!(Classes::from_labels(&[10, 9, -1, 9]).unwrap().labels(), [-1, 9, 10]);
}
