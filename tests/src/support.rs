//! Assertions and fixtures that the tests share.

#[cfg(feature = "learners")]
use ls_adapt::Learner;
use ls_analyze::registry;
use ls_core::Posteriors;
use ls_core::ndarray::Axis;
use ls_quantify::{Estimate, Holdout, Quantifier, WarningKind};
use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Asserts that two slices differ by at most a tolerance.
#[macro_export]
macro_rules! assert_close {
    ($a:expr, $b:expr, $tolerance:expr $(, $context:expr)?) => {{
        let a = $a[..].to_vec();
        let b = $b[..].to_vec();
        let gap = $crate::gap(&a, &b);
        let context = ($(&$context,)?);
        assert!(gap <= $tolerance, "{context:?}: off by {gap:e}\n{:?}\n{:?}", &a[..a.len().min(12)], &b[..b.len().min(12)]);
    }};
}

/// Asserts that a result is an error of this pattern.
#[macro_export]
macro_rules! assert_error {
    ($result:expr, $pattern:pat $(if $guard:expr)?) => {
        match $result {
            Err($pattern) $(if $guard)? => {}
            Err(other) => panic!("wrong error: {other:?}"),
            Ok(_) => panic!("expected an error"),
        }
    };
}

/// The method of this name, fitted.
pub fn fit(name: &str, holdout: &Holdout) -> Box<dyn Quantifier> {
    registry::method(name).unwrap().fit(holdout).unwrap()
}

/// Every method that takes this holdout, fitted.
pub fn every_quantifier(holdout: &Holdout) -> Vec<(&'static str, Box<dyn Quantifier>)> {
    let fit = |name| match registry::method(name).unwrap().fit(holdout) {
        Err(ls_quantify::Error::NotBinary { .. }) => None,
        Err(ls_quantify::Error::Unusable { what: "each class's recall", .. }) => None,
        result => Some((name, result.unwrap())),
    };
    registry::names().filter_map(fit).collect()
}

/// Every built-in learner.
#[cfg(feature = "learners")]
pub fn every_learner() -> impl Iterator<Item = (&'static str, Box<dyn Learner>)> {
    ls_adapt::registry::names().map(|name| (name, ls_adapt::registry::learner(name, 7).unwrap()))
}

/// The classes that the warning of this kind names, if there is one.
pub fn warned(estimate: &Estimate, kind: WarningKind) -> Option<Vec<usize>> {
    let warning = estimate.warnings().iter().find(|warning| warning.kind() == kind)?;
    Some(warning.classes().iter().map(|class| class.index()).collect())
}

/// The posteriors whose column `k` is the old column `order[k]`.
pub fn permuted(posteriors: &Posteriors, order: &[usize]) -> Posteriors {
    Posteriors::new(posteriors.view().select(Axis(1), order)).unwrap()
}

/// The mean of the rows.
pub fn mean_row(posteriors: &Posteriors) -> Vec<f64> {
    posteriors.view().mean_axis(Axis(0)).unwrap().to_vec()
}
