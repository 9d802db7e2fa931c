//! Each stage on simulated data, to see what a change does to it: `cargo bench -p ls-benches`.

use criterion::Criterion;
use ls_core::Weights;
use ls_tests::World;

fn methods(criterion: &mut Criterion) {
    for n_classes in [2, 10, 100] {
        let mut world = World::new(0, 3.0);
        let holdout = world.holdout(&vec![5_000 / n_classes; n_classes]);
        let prior = world.prior(n_classes);
        let counts = world.counts(&prior, 500);
        let batch = world.posteriors(&counts, holdout.label_prior());
        for name in ls_analyze::registry::names() {
            let method = ls_analyze::registry::method(name).expect("a registered name");
            // Some methods take only two classes.
            let Ok(quantifier) = method.fit(&holdout) else { continue };
            criterion.bench_function(&format!("fit/{name}/{n_classes}"), |b| {
                b.iter(|| method.fit(&holdout))
            });
            criterion.bench_function(&format!("estimate/{name}/{n_classes}"), |b| {
                b.iter(|| quantifier.estimate(&batch))
            });
        }
        let weights = Weights::from_priors(holdout.label_prior(), &prior).expect("positive priors");
        criterion.bench_function(&format!("correct/{n_classes}"), |b| {
            b.iter(|| holdout.posteriors().reweight(&weights))
        });
    }
}

fn learners(criterion: &mut Criterion) {
    let data = World::new(0, 2.0).dataset(&[300; 10]);
    let weights = Weights::new((1..=10).map(f64::from)).expect("positive weights");
    for name in ["logistic", "tree", "forest", "gaussian-nb"] {
        let learner = ls_adapt::registry::learner(name, 0).expect("a registered name");
        criterion
            .bench_function(&format!("train/{name}"), |b| b.iter(|| learner.fit(&data, &weights)));
    }
}

fn main() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    methods(&mut criterion);
    learners(&mut criterion);
    criterion.final_summary();
}
