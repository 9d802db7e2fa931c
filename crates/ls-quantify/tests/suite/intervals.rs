//! Small simulations of the intervals and the tests. The long ones are in the benchmarks.

use ls_core::{Posteriors, Prior};
use ls_diagnose::Diagnostics;
use ls_quantify::{Covers, Error, Holdout};
use ls_tests::{World, labels};

use ls_tests::{assert_close, assert_error, every_quantifier, fit};

#[test]
fn intervals_allow_for_a_small_holdout() {
    for name in ["auto", "em-bcts", "acc", "pacc", "bbse-hard", "bbse-soft", "kdey"] {
        let mut world = World::new(1, 2.0);
        let mut covered = 0;
        let mut width = 0.0;
        for _ in 0..100 {
            let holdout = world.holdout(&[50; 3]);
            let prior = world.prior(3);
            let counts = world.counts(&prior, 1500);
            let target = world.posteriors(&counts, holdout.label_prior());
            let (_, interval) = fit(name, &holdout).estimate_with_interval(&target, 0.95).unwrap();
            covered += (0..3)
                .filter(|&k| (interval.lower()[k]..=interval.upper()[k]).contains(&prior[k]))
                .count();
            width += (interval.upper()[0] - interval.lower()[0]) / 100.0;
        }
        assert!(covered >= 276 && width < 0.25, "{name}: {covered} of 300, width {width}");
    }
}

#[test]
fn counting_gives_wilson_s_interval() {
    let holdout = World::new(2, 2.0).holdout(&[50, 50]);
    let target = Posteriors::binary(&[[0.9; 81].as_slice(), &[0.1; 182]].concat()).unwrap();
    let (_, interval) = fit("cc", &holdout).estimate_with_interval(&target, 0.95).unwrap();
    // Newcombe (1998), for 81 of 263.
    assert_close!([interval.lower()[1], interval.upper()[1]], [0.2553, 0.3662], 1e-4);
}

#[test]
fn every_interval_holds_its_estimate_and_says_what_it_covers() {
    let holdout = World::new(3, 3.0).holdout(&[200, 200]);
    let one_row = Posteriors::binary(&[0.99]).unwrap();
    for (name, quantifier) in every_quantifier(&holdout) {
        let (estimate, interval) = quantifier.estimate_with_interval(&one_row, 0.95).unwrap();
        let range = interval.lower()[1]..=interval.upper()[1];
        assert!(
            range.contains(&estimate.target_prior()[1]) && range.contains(&0.25),
            "{name}: {range:?}"
        );
        assert_eq!(
            interval.covers() == Covers::SamplingNoise,
            ["cc", "pcc", "em", "one-vs-all"].contains(&name)
        );
        assert_error!(quantifier.estimate_with_interval(&one_row, 95.0), Error::Setting { .. });
    }
}

/// How many of 200 runs each test rejects.
fn rejections(mut target: impl FnMut(&mut World) -> Posteriors) -> [usize; 2] {
    let mut world = World::new(4, 2.5);
    let mut rejected = [0; 2];
    for _ in 0..200 {
        let counts = world.counts(&uniform(), 1000);
        let holdout =
            Holdout::new(world.posteriors(&counts, &uniform()), &labels(&counts)).unwrap();
        let diagnosis = Diagnostics::fit(&holdout).test(&target(&mut world)).unwrap();
        rejected[0] += usize::from(diagnosis.shift_p_value() < 0.05);
        rejected[1] += usize::from(diagnosis.assumption_p_value().unwrap() < 0.05);
    }
    rejected
}

fn uniform() -> Prior {
    Prior::uniform(4).unwrap()
}

fn drawn(world: &mut World, prior: &Prior) -> Posteriors {
    let counts = world.counts(prior, 1000);
    world.posteriors(&counts, &uniform())
}

#[test]
fn the_tests_keep_their_level_and_find_what_they_are_for() {
    let [shift, assumption] = rejections(|world| drawn(world, &uniform()));
    assert!(shift <= 16 && assumption <= 16, "{shift}, {assumption}");
    let [shift, assumption] =
        rejections(|world| drawn(world, &Prior::new([0.4, 0.35, 0.25, 0.0]).unwrap()));
    assert!(shift == 200 && assumption <= 16, "{shift}, {assumption}");

    let cooled = |world: &mut World| {
        Posteriors::from_logits(drawn(world, &uniform()).view().ln() / 1.5).unwrap()
    };
    assert!(rejections(cooled)[1] >= 190);
    let with_new_class = |world: &mut World| {
        let five = world.posteriors(&[190, 190, 190, 190, 250], &Prior::uniform(5).unwrap());
        Posteriors::from_logits(five.view().select(ls_core::ndarray::Axis(1), &[0, 1, 2, 3]).ln())
            .unwrap()
    };
    assert!(rejections(with_new_class)[1] >= 180);
}

#[test]
fn predicted_labels_alone_cannot_test_the_assumption() {
    let holdout = Holdout::new(
        Posteriors::binary(&[[0.0; 50], [1.0; 50]].concat()).unwrap(),
        &labels(&[45, 55]),
    )
    .unwrap();
    let diagnosis = Diagnostics::fit(&holdout).test(holdout.posteriors()).unwrap();
    assert!(diagnosis.shift_p_value() > 0.99 && diagnosis.assumption_p_value().is_none());
}
