//! Which test each kind of change fails.

use ls_diagnose::{Diagnostics, Holdout, Posteriors};

/// So many scores, evenly spread over each of these ranges.
fn scores(parts: &[(f64, f64, u32)]) -> Posteriors {
    let spread = |&(from, to, rows): &(f64, f64, u32)| {
        (0..rows).map(move |row| from + (to - from) * (f64::from(row) + 0.5) / f64::from(rows))
    };
    Posteriors::binary(&Vec::from_iter(parts.iter().flat_map(spread))).unwrap()
}

#[test]
fn a_new_mix_fails_the_shift_test_and_new_scores_fail_both() {
    let labels = [[0; 2000], [1; 2000]].concat();
    let tests = Diagnostics::fit(
        &Holdout::new(scores(&[(0.0, 0.6, 2000), (0.4, 1.0, 2000)]), &labels).unwrap(),
    );
    let rejects = |parts: &[(f64, f64, u32)]| {
        let found = tests.test(&scores(parts)).unwrap();
        [found.shift_p_value() < 0.001, found.assumption_p_value().unwrap() < 0.001]
    };
    assert_eq!(rejects(&[(0.0, 0.6, 500), (0.4, 1.0, 500)]), [false, false]);
    assert_eq!(rejects(&[(0.0, 0.6, 800), (0.4, 1.0, 200)]), [true, false]);
    assert_eq!(rejects(&[(0.3, 0.7, 1000)]), [true, true]);
}
