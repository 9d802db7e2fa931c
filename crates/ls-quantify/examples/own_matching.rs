//! A method of your own, from the public family and solver: PACC on the square roots of the
//! probabilities, which tempers an overconfident classifier.

use ls_quantify::family::{FitId, FittedMoments, Matching, RowFeatures};
use ls_quantify::solve::{Domain, LeastSquares};
use ls_quantify::{Estimate, Holdout, Method, Posteriors, Quantifier, Result, conformance};

struct RootMatching;

struct Roots(LeastSquares);

impl Method for RootMatching {
    fn fit(&self, holdout: &Holdout) -> Result<Box<dyn Quantifier>> {
        let class_means = holdout.class_means(&holdout.posteriors().view().sqrt())?;
        let roots = Roots(LeastSquares::new(&class_means, holdout.label_prior())?);
        Ok(Box::new(FittedMoments::new(FitId::new(holdout, "roots", &[]), holdout, roots)?))
    }
}

impl Matching for Roots {
    fn features(&self, rows: &Posteriors) -> Option<RowFeatures> {
        Some(RowFeatures::values(rows.view().sqrt()))
    }

    fn solve(&self, holdout: &Holdout, mean: &[f64]) -> Result<Estimate> {
        self.0.solve(mean, Domain::Simplex)?.into_estimate(holdout.label_prior())
    }
}

fn main() -> Result<(), conformance::Violation> {
    conformance::check(&RootMatching)?;
    println!("it streams, takes counts and weights, gives intervals, and finds a known shift");
    Ok(())
}
