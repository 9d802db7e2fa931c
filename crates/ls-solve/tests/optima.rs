//! Problems whose optimum is known.

use ls_kernels::Panel;
use ls_solve::ndarray::Array2;
use ls_solve::{BadStart, Domain, MixtureSum, NormalEquations, maximize};

fn is_near(found: &[f64], expected: [f64; 3]) -> bool {
    found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-8)
}

#[test]
fn least_squares_with_orthonormal_rows_is_a_projection() {
    let equations = NormalEquations::new(Array2::eye(3), &[1.0 / 3.0; 3]);
    for (domain, expected) in
        [(Domain::NonNegative, [0.9, 0.5, 0.0]), (Domain::Simplex, [0.7, 0.3, 0.0])]
    {
        let optimum = equations.solve([0.9, 0.5, -0.1].into_iter(), domain);
        assert!(optimum.is_optimal && is_near(&optimum.point, expected), "{optimum:?}");
    }
}

#[test]
fn the_likelihood_of_certain_rows_is_greatest_at_their_shares() {
    let rows = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
    let panels = [Panel::from_rows(rows.iter().map(|row| &row[..]), 3)];
    let mut likelihood = MixtureSum::mean_log_likelihood(&panels, Some(&[3.0, 1.0]), 4.0);
    let optimum = maximize(&mut likelihood, &[1.0 / 3.0; 3]).unwrap();
    assert!(optimum.is_optimal && is_near(&optimum.point, [0.75, 0.25, 0.0]), "{optimum:?}");
    assert_eq!(maximize(&mut likelihood, &[0.0; 3]), Err(BadStart::NoShares));
}
