//! What every method in the registry must do.

use ls_core::{Posteriors, Prior};
use ls_quantify::{
    Bbse, Em, Error, Holdout, ImportanceWeightQuantifier, Quantifier, Rlls, WarningKind,
};
use ls_tests::{World, labels, shares};
use proptest::collection::vec;
use proptest::prelude::*;

use ls_tests::{
    assert_close, assert_error, every_quantifier, fit, mean_row, permuted, seeded, warned,
};

/// A holdout, and a target in which some classes may be absent.
fn case() -> impl Strategy<Value = (Holdout, Posteriors)> {
    let counts = |k| (vec(15..60usize, k), vec(prop_oneof![Just(0), 1..60usize], k));
    (any::<u64>(), 1.0..4.0, (2..6usize).prop_flat_map(counts)).prop_map(
        |(seed, separation, (source, mut target))| {
            let mut world = World::new(seed, separation);
            target[0] += 1;
            (world.holdout(&source), world.posteriors(&target, &shares(&source)))
        },
    )
}

proptest! {
    #![proptest_config(seeded(30))]

    #[test]
    fn the_prior_is_on_the_simplex_and_matches_the_weights((holdout, target) in case()) {
        for (name, quantifier) in every_quantifier(&holdout) {
            let estimate = quantifier.estimate(&target).unwrap();
            let prior = estimate.target_prior();
            assert!(prior.iter().all(|&share| share >= 0.0), "{name}");
            assert_close!([prior.iter().sum::<f64>()], [1.0], 1e-12, name);
            let is_held_back = estimate.calibrated_by().is_some();
            if !is_held_back {
                assert_close!(estimate.weights().target_prior(estimate.source_prior()).unwrap(), prior, 1e-12, name);
            }
            assert_eq!(warned(&estimate, WarningKind::NotConverged), None, "{name}");
        }
    }

    #[test]
    fn row_order_and_sharding_are_irrelevant((holdout, target) in case()) {
        let reversed: Vec<usize> = (0..target.n_rows()).rev().collect();
        for (name, quantifier) in every_quantifier(&holdout) {
            let expected = quantifier.estimate(&target).unwrap();
            let backwards = quantifier.estimate(&target.select(&reversed).unwrap()).unwrap();
            assert_close!(backwards.target_prior(), expected.target_prior(), 1e-5, name);

            let encoded = quantifier.encode(&target).unwrap();
            let mut shards = reversed.chunks(7).map(|rows| encoded.summarize(rows).unwrap());
            let mut summary = shards.next().unwrap();
for shard in shards {
summary.merge(shard).unwrap();
}
            assert_close!(quantifier.solve(&summary).unwrap().target_prior(), expected.target_prior(), 1e-5, name);
        }
    }

    #[test]
    fn permuting_the_classes_permutes_the_answer((holdout, target) in case()) {
        let k = holdout.n_classes();
        let order: Vec<usize> = (0..k).map(|class| (class + 1) % k).collect();
        let moved_labels: Vec<usize> = holdout.labels().iter().map(|label| (label + k - 1) % k).collect();
        let moved = Holdout::new(permuted(holdout.posteriors(), &order), &moved_labels).unwrap();
        for (name, quantifier) in every_quantifier(&holdout).into_iter().filter(|(name, _)| *name != "t50") {
            let estimate = quantifier.estimate(&target).unwrap();
            let expected: Vec<f64> = order.iter().map(|&class| estimate.target_prior()[class]).collect();
            let found = fit(name, &moved).estimate(&permuted(&target, &order)).unwrap();
            assert_close!(found.target_prior(), expected, 1e-4, name);
        }
    }

    #[test]
    fn exact_moments_recover_the_truth((holdout, _) in case(), copies in vec(0..4usize, 6)) {
        // Whole copies of each class's holdout rows have exactly that class's moments.
        let copies = |class: usize| copies[class] + usize::from(class == 0);
        let rows: Vec<usize> = holdout.labels().iter().enumerate().flat_map(|(row, &y)| vec![row; copies(y)]).collect();
        let truth = Prior::from_counts(holdout.label_prior().iter().enumerate().map(|(k, p)| p * copies(k) as f64)).unwrap();
        let target = holdout.posteriors().select(&rows).unwrap();
        for name in ["acc", "pacc", "bbse-hard", "bbse-soft"] {
            assert_close!(fit(name, &holdout).estimate(&target).unwrap().target_prior(), truth, 1e-8, name);
        }
    }

    #[test]
    fn em_is_the_mean_of_its_rescaled_posteriors((holdout, target) in case()) {
        let estimate = Em::new().fit(&holdout).unwrap().estimate(&target).unwrap();
        let rescaled = target.reweight(estimate.weights()).unwrap();
        assert_close!(mean_row(&rescaled), estimate.target_prior(), 1e-8);
    }
}

#[test]
fn every_method_but_counting_finds_a_large_shift() {
    for (source, target) in
        [(vec![1500, 500], vec![400, 1600]), (vec![1000, 600, 400], vec![200, 600, 1200])]
    {
        let mut world = World::new(1, 2.0);
        let holdout = world.holdout(&source);
        let posteriors = world.posteriors(&target, &shares(&source));
        for (name, quantifier) in every_quantifier(&holdout)
            .iter()
            .filter(|(name, _)| !["cc", "pcc", "one-vs-all"].contains(name))
        {
            let estimate = quantifier.estimate(&posteriors).unwrap();
            assert_close!(estimate.target_prior(), shares(&target), 0.05, name);
            assert_eq!(estimate.warnings(), [], "{name}");
        }
    }
}

#[test]
fn threads_share_one_quantifier() {
    let mut world = World::new(2, 2.0);
    let holdout = world.holdout(&[100, 100, 100]);
    let batches: Vec<_> =
        (1..5).map(|i| world.posteriors(&[20 * i, 50, 10], holdout.label_prior())).collect();
    for (name, quantifier) in every_quantifier(&holdout) {
        let alone: Vec<_> =
            batches.iter().map(|batch| quantifier.estimate(batch).unwrap()).collect();
        let together: Vec<_> = std::thread::scope(|scope| {
            let threads: Vec<_> = batches
                .iter()
                .map(|batch| scope.spawn(|| quantifier.estimate(batch).unwrap()))
                .collect();
            threads.into_iter().map(|thread| thread.join().unwrap()).collect()
        });
        assert_eq!(together, alone, "{name}");
    }
}

#[test]
fn weight_quantifiers_give_weights_first() {
    let mut world = World::new(3, 1.0);
    let holdout = world.holdout(&[200, 100, 100]);
    let target = world.posteriors(&[0, 0, 300], holdout.label_prior());
    let fitted = [
        Bbse::hard().fit(&holdout),
        Bbse::soft().fit(&holdout),
        Rlls::hard().fit(&holdout),
        Rlls::soft().fit(&holdout),
    ];
    for quantifier in fitted.map(Result::unwrap) {
        let (prevalence, weights) = quantifier.quantify_and_weigh(&target).unwrap();
        assert_eq!(weights, quantifier.get_importance_weights(&target).unwrap());
        let masses: Vec<f64> = weights.iter().zip([0.5, 0.25, 0.25]).map(|(w, p)| w * p).collect();
        let total: f64 = masses.iter().sum();
        assert_close!(
            prevalence,
            masses.iter().map(|mass| mass / total).collect::<Vec<_>>(),
            1e-15
        );
    }
}

#[test]
fn a_target_or_summary_from_elsewhere_is_refused() {
    let mut world = World::new(4, 2.0);
    let holdout = world.holdout(&[30, 30]);
    let other = world.holdout(&[30, 30]);
    let wide = world.posteriors(&[5, 5, 5], &shares(&[1, 1, 1]));
    for (name, quantifier) in every_quantifier(&holdout) {
        assert_error!(quantifier.estimate(&wide), Error::ClassCount { expected: 2, found: 3, .. });
        assert_error!(quantifier.source_posteriors(&wide), Error::ClassCount { .. });
        let encoded = quantifier.encode(holdout.posteriors()).unwrap();
        assert_error!(encoded.summarize(&[]), Error::Core(ls_core::Error::NoRows));
        assert_error!(encoded.summarize(&[60]), Error::NoSuchRow { row: 60, .. });
        let foreign = fit(name, &other).encode(holdout.posteriors()).unwrap().summarize_all();
        assert_error!(quantifier.solve(&foreign), Error::DifferentFit);
        assert_error!(encoded.summarize_all().merge(foreign), Error::DifferentFit);
    }
    assert_error!(
        Holdout::new(wide, &labels(&[5, 5, 4])),
        Error::LabelCount { rows: 15, labels: 14, .. }
    );
    assert_error!(Rlls::soft().alpha(-1.0).fit(&holdout), Error::Setting { name: "alpha", .. });
    assert_error!(Rlls::soft().delta(f64::NAN).fit(&holdout), Error::Setting { name: "delta", .. });
}
