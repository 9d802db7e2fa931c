//! The tests that compare methods, against published tables and closed forms.

use ls_eval::statistics::{corrected_t_test, critical_difference};
use ls_tests::assert_close;

#[test]
fn the_critical_difference_is_that_of_demsar_s_table() {
    for (k, q) in [(2, 1.960), (3, 2.343), (5, 2.728), (10, 3.164)] {
        let unit = ((k * (k + 1)) as f64 / (6.0 * 14.0)).sqrt();
        assert_close!([critical_difference(k, 14).unwrap() / unit], [q], 1e-3);
    }
    assert!(critical_difference(1, 14).is_err());
}

#[test]
fn the_corrected_t_test_allows_for_shared_rows() {
    // The differences have the mean 2 and the variance 1. With two degrees of freedom, p = 1 − t / √(2 + t²).
    let t = 2.0 / (1.0f64 / 3.0 + 0.25).sqrt();
    let p = corrected_t_test(&[2.0, 3.0, 4.0], &[1.0; 3], 0.2).unwrap();
    assert_close!([p], [1.0 - t / (2.0 + t * t).sqrt()], 1e-12);
    assert_eq!(corrected_t_test(&[1.0; 3], &[1.0; 3], 0.2).unwrap(), 1.0);
    assert_eq!(corrected_t_test(&[2.0; 3], &[1.0; 3], 0.2).unwrap(), 0.0);
    assert!(corrected_t_test(&[1.0], &[2.0], 0.2).is_err());
}
