//! Methods from outside the crate, through the public families and the conformance suite.

use ls_analyze::{Target, Workflow, registry};
use ls_core::ndarray::Array2;
use ls_quantify::family::{
    FitId, FittedMixture, FittedMoments, Likelihoods, Matching, Prediction, RowFeatures,
};
use ls_quantify::solve::{Domain, LeastSquares};
use ls_quantify::{
    Error, Estimate, Holdout, Method, Posteriors, Quantifier, Requirements, Result, RowWeights,
    WarningKind, conformance,
};
use ls_tests::World;

use ls_tests::{assert_close, assert_error, warned};

type PerRow = fn(&Posteriors) -> Array2<f64>;

/// Moment matching on any features, with any claims about itself.
struct Moments(PerRow, Requirements);

struct Matched(PerRow, LeastSquares);

impl Method for Moments {
    fn fit(&self, holdout: &Holdout) -> Result<Box<dyn Quantifier>> {
        let class_means = holdout.class_means(&self.0(holdout.posteriors()))?;
        let matched = Matched(self.0, LeastSquares::new(&class_means, holdout.label_prior())?);
        Ok(Box::new(FittedMoments::new(FitId::new(holdout, "own", &[]), holdout, matched)?))
    }

    fn requirements(&self) -> Requirements {
        self.1
    }
}

impl Matching for Matched {
    fn features(&self, rows: &Posteriors) -> Option<RowFeatures> {
        Some(RowFeatures::values(self.0(rows)))
    }

    fn solve(&self, holdout: &Holdout, mean: &[f64]) -> Result<Estimate> {
        self.1.solve(mean, Domain::Simplex)?.into_estimate(holdout.label_prior())
    }
}

/// A mixture whose likelihoods are any function of the posteriors, over the training prior.
struct Mixture(PerRow);

struct Ratios(PerRow, Vec<f64>);

impl Method for Mixture {
    fn fit(&self, holdout: &Holdout) -> Result<Box<dyn Quantifier>> {
        let ratios = Ratios(self.0, holdout.train_prior().to_vec());
        Ok(Box::new(FittedMixture::new(FitId::new(holdout, "own", &[]), holdout, ratios)?))
    }
}

impl Likelihoods for Ratios {
    fn per_row(&self, rows: &Posteriors) -> Array2<f64> {
        let values = self.0(rows);
        // In column order, as a user's matrix may be.
        Array2::from_shape_fn((values.ncols(), values.nrows()), |(k, row)| {
            values[[row, k]] / self.1[k]
        })
        .reversed_axes()
    }
}

fn roots() -> Moments {
    Moments(|rows| rows.view().sqrt(), Requirements::moments(Prediction::Soft))
}

#[test]
fn every_method_of_the_registry_conforms() {
    for name in registry::names().chain([
        "pacc:calibration=vs",
        "acc:solver=exact-project",
        "pacc:smoothing=0.001",
        "em:smoothing=0.01",
        "ensemble:of=auto+acc+(one-vs-all:of=em):by=median",
    ]) {
        conformance::check(&registry::method(name).unwrap())
            .unwrap_or_else(|violation| panic!("{name}: {violation}"));
    }
    assert_eq!(registry::hard_names(), ["auto", "cc", "acc", "bbse-hard", "rlls-hard", "bayes-cc"]);
}

#[test]
fn a_method_of_either_family_conforms() {
    conformance::check(&roots()).unwrap();
    conformance::check(&Mixture(|rows| rows.view().to_owned())).unwrap();
}

#[test]
fn the_suite_finds_faults() {
    let faulty: [(Box<dyn Method>, &str); 3] = [
        (Box::new(Mixture(|rows| rows.view().powf(0.2))), "near the truth"),
        (Box::new(Moments(roots().0, Requirements::moments(Prediction::Hard))), "requirements"),
        (
            Box::new(Moments(|rows| &rows.view() * (1.0 + 1.0 / rows.n_rows() as f64), roots().1)),
            "any shards",
        ),
    ];
    for (method, property) in faulty {
        let violation = conformance::check(&method).unwrap_err();
        assert!(violation.property().contains(property), "{violation}");
    }
}

#[test]
fn a_method_of_one_s_own_gets_groups_and_intervals() {
    let holdout = World::new(1, 2.0).holdout(&[200, 200]);
    let analyzer = Workflow::new().own_method("roots", roots()).fit(&holdout).unwrap();
    // Each group is one class's own holdout rows, and so has exactly that class's moments.
    let groups = holdout.labels().iter().map(|&label| ["first", "second"][label]);
    let target = Target::new(holdout.posteriors()).groups(groups).unwrap();
    let reports = analyzer.analyze(&target).unwrap().reports();
    for (report, truth) in reports.iter().zip([[1.0, 0.0], [0.0, 1.0]]) {
        assert_close!(report.estimate().target_prior(), truth, 1e-9);
        let interval = report.interval().unwrap();
        assert!((0.01..0.2).contains(&(interval.upper()[0] - interval.lower()[0])));
    }
    assert_error!(analyzer.to_bytes(), ls_analyze::Error::Quantify(Error::CannotSave));
}

#[test]
fn what_a_method_gives_is_checked() {
    let holdout = World::new(2, 2.0).holdout(&[30, 30]);
    let estimate = |method: &dyn Method| method.fit(&holdout)?.estimate(holdout.posteriors());
    let faults: [PerRow; 3] = [
        |rows| &rows.view() * f64::NAN,
        |_| Array2::ones((3, 2)),
        |rows| Array2::zeros((rows.n_rows(), 0)),
    ];
    for fault in faults {
        assert_error!(estimate(&Moments(fault, roots().1)), Error::Unusable { .. });
        assert_error!(estimate(&Mixture(fault)), Error::Unusable { .. });
    }
    assert_error!(estimate(&Mixture(|rows| -&rows.view())), Error::Unusable { .. });
    let only_sure = Mixture(|rows| rows.view().mapv(|s| f64::from(s > 0.9)));
    assert!(warned(&estimate(&only_sure).unwrap(), WarningKind::Other).is_some());
}

#[test]
fn a_quantifier_outside_the_families_has_no_interval_and_refuses_weights() {
    struct NoShift;
    impl Quantifier for NoShift {
        fn estimate(&self, _: &Posteriors) -> Result<Estimate> {
            Estimate::from_prior(ls_tests::shares(&[1, 1]), ls_tests::shares(&[1, 1]))
        }
    }
    let holdout = World::new(3, 2.0).holdout(&[30, 30]);
    let analyzer = Workflow::new()
        .own_method("none", ls_quantify::Prefitted::new(NoShift))
        .fit(&holdout)
        .unwrap();
    let target = Target::new(holdout.posteriors());
    let report = &analyzer.analyze(&target).unwrap().reports()[0];
    assert!(report.interval().is_none() && report.verdict().is_some());
    let weighted = target.weights(RowWeights::sampling(vec![2.0; 60]).unwrap()).unwrap();
    assert_error!(analyzer.analyze(&weighted), ls_analyze::Error::Quantify(Error::WeightsNotTaken));
}
