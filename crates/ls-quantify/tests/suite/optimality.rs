//! Our solvers against Clarabel, an interior-point solver for cone programs.

use clarabel::algebra::CscMatrix;
use clarabel::solver::SupportedConeT::{
    self, ExponentialConeT, NonnegativeConeT, SecondOrderConeT, ZeroConeT,
};
use clarabel::solver::{DefaultSettingsBuilder, DefaultSolver, IPSolver};
use ls_core::Posteriors;
use ls_core::ndarray::{Array1, Array2, Axis, aview1};
use ls_quantify::{Acc, Holdout, Pacc, Quantifier, Rlls, Solver, WarningKind};
use ls_tests::{World, shares};
use proptest::collection::vec;
use proptest::prelude::*;

use ls_tests::{assert_close, fit, seeded, warned};

/// Minimises `cost · x`, where each list of affine forms, `(coefficients, constant)`, is in a cone.
struct Program {
    cost: Vec<f64>,
    forms: Vec<(Vec<f64>, f64)>,
    cones: Vec<SupportedConeT<f64>>,
}

impl Program {
    /// The first `k` variables are not negative.
    fn new(k: usize, extra_costs: &[f64]) -> Self {
        let mut program = Self {
            cost: [&vec![0.0; k], extra_costs].concat(),
            forms: vec![],
            cones: vec![NonnegativeConeT(k)],
        };
        for i in 0..k {
            program.variable(i, 0.0);
        }
        program
    }

    fn form(&mut self, coefficients: impl IntoIterator<Item = f64>, constant: f64) {
        let padded = coefficients.into_iter().chain(std::iter::repeat(0.0));
        self.forms.push((padded.take(self.cost.len()).collect(), constant));
    }

    fn variable(&mut self, index: usize, constant: f64) {
        self.form((0..=index).map(|i| f64::from(i == index)), constant);
    }

    fn on_simplex(&mut self, k: usize) {
        self.form(vec![1.0; k], -1.0);
        self.cones.push(ZeroConeT(1));
    }

    /// `‖a x − b‖ ≤ x[bound]`.
    fn norm_at_most(&mut self, a: &Array2<f64>, b: &Array1<f64>, bound: usize) {
        self.variable(bound, 0.0);
        for (row, b) in a.rows().into_iter().zip(b) {
            self.form(row.to_vec(), -b);
        }
        self.cones.push(SecondOrderConeT(1 + b.len()));
    }

    fn minimum(&self) -> f64 {
        let negated: Vec<Vec<f64>> =
            self.forms.iter().map(|(row, _)| row.iter().map(|x| -x).collect()).collect();
        let constants: Vec<f64> = self.forms.iter().map(|form| form.1).collect();
        let settings = DefaultSettingsBuilder::default().verbose(false).build().unwrap();
        let n = self.cost.len();
        let a = CscMatrix::from(&negated);
        let mut solver = DefaultSolver::new(
            &CscMatrix::zeros((n, n)),
            &self.cost,
            &a,
            &constants,
            &self.cones,
            settings,
        )
        .unwrap();
        solver.solve();
        solver.solution.obj_val
    }
}

fn predictions(posteriors: &Posteriors, is_hard: bool) -> Array2<f64> {
    let predicted = posteriors.predicted();
    let one_hot =
        Array2::from_shape_fn(posteriors.view().dim(), |(row, k)| f64::from(predicted[row] == k));
    if is_hard { one_hot } else { posteriors.view().to_owned() }
}

/// `C` and `m`.
fn moments(holdout: &Holdout, target: &Posteriors, is_hard: bool) -> (Array2<f64>, Array1<f64>) {
    let truth = Array2::from_shape_fn((holdout.n_rows(), holdout.n_classes()), |(row, k)| {
        f64::from(holdout.labels()[row] == k)
    });
    let joint =
        predictions(holdout.posteriors(), is_hard).t().dot(&truth) / holdout.n_rows() as f64;
    (joint, predictions(target, is_hard).mean_axis(Axis(0)).unwrap())
}

fn norm(x: Array1<f64>) -> f64 {
    x.dot(&x).sqrt()
}

/// From hopeless to sharp classifiers, with rare classes, so that many matrices are singular.
fn case() -> impl Strategy<Value = (Holdout, Posteriors)> {
    let counts = |k| {
        (vec(prop_oneof![1..5usize, 20..200usize], k), vec(prop_oneof![Just(0), 1..30usize], k))
    };
    (any::<u64>(), 0.1..6.0, (2..12usize).prop_flat_map(counts)).prop_map(
        |(seed, separation, (source, mut target))| {
            let mut world = World::new(seed, separation);
            target[0] += 5;
            (world.holdout(&source), world.posteriors(&target, &shares(&source)))
        },
    )
}

fn solved(quantifier: &dyn Quantifier, target: &Posteriors) -> (Array1<f64>, Array1<f64>) {
    let estimate = quantifier.estimate(target).unwrap();
    assert_eq!(warned(&estimate, WarningKind::NotConverged), None);
    (aview1(estimate.target_prior()).to_owned(), aview1(estimate.weights()).to_owned())
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn acc_and_bbse_reach_the_optimum((holdout, target) in case(), is_hard: bool) {
        let k = holdout.n_classes();
        let (joint, m) = moments(&holdout, &target, is_hard);
        prop_assume!(joint.t().dot(&m).sum() > 0.0);
        let rates = &joint / &aview1(holdout.label_prior());
        let mut program = Program::new(k, &[1.0]);
        program.norm_at_most(&rates, &m, k);
        let (_, w) = solved(&fit(if is_hard { "bbse-hard" } else { "bbse-soft" }, &holdout), &target);
        assert_close!([norm(joint.dot(&w) - &m)], [program.minimum()], 1e-6, "bbse");

        program.on_simplex(k);
        let (q, _) = solved(&fit(if is_hard { "acc" } else { "pacc" }, &holdout), &target);
        assert_close!([norm(rates.dot(&q) - &m)], [program.minimum()], 1e-6, "acc");
    }

    #[test]
    fn rlls_reaches_the_optimum((holdout, target) in case(), is_hard: bool, exponent in -4.0..0.5) {
        let k = holdout.n_classes();
        let n = holdout.n_rows() as f64;
        let alpha = 10f64.powf(exponent);
        let l = (2.0 * k as f64 / 0.05).ln();
        let lambda = alpha * 3.0 * (2.0 * l / (3.0 * n) + (2.0 * l / n).sqrt());
        let (joint, m) = moments(&holdout, &target, is_hard);
        let mut program = Program::new(k, &[1.0, lambda]);
        program.norm_at_most(&joint, &m, k);
        program.norm_at_most(&Array2::eye(k), &Array1::ones(k), k + 1);

        let rlls = if is_hard { Rlls::hard() } else { Rlls::soft() }.alpha(alpha);
        let (_, w) = solved(&rlls.fit(&holdout).unwrap(), &target);
        let t = w - 1.0;
        let m0 = joint.sum_axis(Axis(1));
        assert_close!([norm(joint.dot(&t) - (m - m0)) + lambda * norm(t)], [program.minimum()], 1e-6);
    }

    #[test]
    fn em_reaches_the_optimum((holdout, target) in case()) {
        let k = holdout.n_classes();
        let n = target.n_rows();
        let ratios = &target.view() / &aview1(holdout.label_prior());
        let mut program = Program::new(k, &vec![-1.0 / n as f64; n]);
        program.on_simplex(k);
        for (index, row) in ratios.rows().into_iter().enumerate() {
            program.variable(k + index, 0.0);
            program.form([], 1.0);
            program.form(row.to_vec(), 0.0);
            program.cones.push(ExponentialConeT());
        }
        let (q, _) = solved(&fit("em", &holdout), &target);
        assert_close!([-ratios.dot(&q).ln().mean().unwrap()], [program.minimum()], 1e-6);
    }
}

#[test]
fn the_exact_solvers_clip_or_project() {
    // M = 0.7 I + 0.1, so the exact solution for m is (m − 0.1) / 0.7 = (−1, 2, 6) / 7.
    let rows = [[0.8, 0.1, 0.1], [0.1, 0.8, 0.1], [0.1, 0.1, 0.8]];
    let holdout = Holdout::new(Posteriors::from_rows(&rows).unwrap(), &[0, 1, 2]).unwrap();
    let target = Posteriors::from_rows(&[[0.0, 0.3, 0.7]]).unwrap();
    let prior = |solver| {
        Pacc::new()
            .solver(solver)
            .fit(&holdout)
            .unwrap()
            .estimate(&target)
            .unwrap()
            .target_prior()
            .to_vec()
    };
    assert_close!(prior(Solver::ExactClip), [0.0, 0.25, 0.75], 1e-12);
    assert_close!(prior(Solver::ExactProject), [0.0, 1.5 / 7.0, 5.5 / 7.0], 1e-12);
    let hard = Acc::new().solver(Solver::ExactClip).fit(&holdout).unwrap();
    assert_eq!(hard.estimate(&target).unwrap().target_prior().as_slice(), [0.0, 0.0, 1.0]);
}
