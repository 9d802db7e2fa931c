//! The batches that protocols draw.

use ls_core::Prior;
use ls_eval::{Error, Protocol};
use ls_tests::labels;

use ls_tests::{assert_close, assert_error};

fn priors(protocol: Protocol, counts: &[usize]) -> Vec<Vec<f64>> {
    let pool = labels(counts);
    let check = |batch: ls_eval::Batch| {
        let drawn: Vec<usize> = batch.rows().iter().map(|&row| pool[row]).collect();
        assert_eq!(batch.prior(), &Prior::from_labels(&drawn, counts.len()).unwrap());
        batch.prior().to_vec()
    };
    protocol.draw(&pool, counts.len()).unwrap().iter().map(check).collect()
}

#[test]
fn a_grid_has_each_prior_once() {
    let expected = [
        [0.0, 0.0, 1.0],
        [0.0, 0.5, 0.5],
        [0.0, 1.0, 0.0],
        [0.5, 0.0, 0.5],
        [0.5, 0.5, 0.0],
        [1.0, 0.0, 0.0],
    ];
    assert_eq!(priors(Protocol::grid(3), &[5, 6, 7]), expected);
    assert_eq!(priors(Protocol::grid(11).batches(2).batch_size(10), &[1; 4]).len(), 2 * 286);
}

#[test]
fn a_grid_of_ten_classes_is_refused_with_its_count() {
    let error = Protocol::grid(21).batches(10).draw(&labels(&[1; 10]), 10).unwrap_err();
    assert!(
        error.to_string().contains("100150050 batches") && error.to_string().contains("uniformly"),
        "{error}"
    );
}

#[test]
fn dirichlet_priors_have_the_right_moments() {
    for alpha in [0.01, 0.1, 1.0, 5.0] {
        let shares: Vec<f64> =
            priors(Protocol::dirichlet(alpha).batches(3000).batch_size(200), &[9, 1, 1])
                .iter()
                .map(|p| p[0])
                .collect();
        let mean = shares.iter().sum::<f64>() / 3000.0;
        let variance = shares.iter().map(|share| (share - mean).powi(2)).sum::<f64>() / 3000.0;
        assert_close!([mean], [1.0 / 3.0], 0.025, alpha);
        assert_close!([variance * (3.0 * alpha + 1.0) * 4.5], [1.0], 0.08, alpha);
    }
}

#[test]
fn the_named_shifts_have_their_shapes() {
    let sorted = |protocol: Protocol| {
        let mut prior = priors(protocol.batches(1).batch_size(700), &[10; 4]).remove(0);
        prior.sort_by(f64::total_cmp);
        prior
    };
    assert_close!(sorted(Protocol::tweak_one(0.7)), [0.1, 0.1, 0.1, 0.7], 1e-12);
    assert_close!(sorted(Protocol::minority(2, 0.01)), [0.01, 0.01, 0.49, 0.49], 1e-12);
    assert_close!(
        sorted(Protocol::knock_out(0.5)),
        [1.0 / 7.0, 2.0 / 7.0, 2.0 / 7.0, 2.0 / 7.0],
        1e-12
    );
    let natural = priors(Protocol::natural().batch_size(10_000).batches(2), &[30, 10]);
    assert_close!(natural[0], [0.75, 0.25], 0.02);
    assert_ne!(natural[0], natural[1]);
}

#[test]
fn a_seed_fixes_each_batch_whatever_their_number() {
    let batch = |protocol: Protocol| protocol.draw(&labels(&[50, 50]), 2).unwrap().get(3).unwrap();
    assert_eq!(batch(Protocol::uniform().seed(1)), batch(Protocol::uniform().seed(1).batches(4)));
    assert_ne!(batch(Protocol::uniform().seed(1)), batch(Protocol::uniform().seed(2)));
}

#[test]
fn bad_settings_are_named() {
    let draw = |protocol: Protocol| protocol.draw(&[0, 1], 2);
    assert_error!(draw(Protocol::dirichlet(0.0)), Error::Setting { name: "alpha", .. });
    assert_error!(
        draw(Protocol::uniform().batch_size(0)),
        Error::Setting { name: "batch_size", .. }
    );
    assert_error!(draw(Protocol::minority(2, 0.1)), Error::Setting { name: "classes", .. });
    assert_error!(draw(Protocol::fixed([Prior::uniform(3).unwrap()])), Error::Count { .. });
    assert_error!(Protocol::uniform().draw(&[0, 2], 3), Error::EmptyClass { class: 1, .. });
}
