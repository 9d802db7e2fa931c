//! Conformal prediction sets.

use ls_analyze::decide::{Error as Refusal, Sets};
use ls_analyze::{Error, Plan, Target, Workflow};
use ls_core::Posteriors;
use ls_tests::{World, labels, shares};
use proptest::prelude::*;

use ls_tests::{assert_error, seeded};

proptest! {
    #![proptest_config(seeded(64))]

    /// The definition, with a weighted p-value for each class.
    #[test]
    fn a_set_has_the_classes_whose_p_value_is_above_the_error_rate(
        counts in prop::collection::vec(5..30usize, 2..5),
        level in 0.5..0.83f64,
    ) {
        let mut world = World::new(counts[0] as u64, 1.0);
        let mix = world.prior(counts.len());
        let holdout = world.posteriors(&counts, &mix);
        let truth = labels(&counts);
        let weighted = Sets::weighted(&holdout, &truth, &mix, level).unwrap();
        let per_class = Sets::per_class(&holdout, &truth, level).unwrap();
        for row in world.posteriors(&counts, &mix).rows() {
            let p_value = |class: usize, weight: &dyn Fn(usize) -> f64| {
                let rows = || holdout.rows().zip(&truth);
                let below: f64 = rows().filter(|(p, y)| p[**y] <= row[class]).map(|(_, &y)| weight(y)).sum();
                (weight(class) + below) / (weight(class) + truth.iter().map(|&y| weight(y)).sum::<f64>())
            };
            let classes = || 0..counts.len();
            let expected = classes().filter(|&class| p_value(class, &|y| mix[y] / counts[y] as f64) > 1.0 - level);
            prop_assert!(weighted.members(row).eq(expected));
            let expected = classes().filter(|&class| p_value(class, &|y| f64::from(y == class)) > 1.0 - level);
            prop_assert!(per_class.members(row).eq(expected));
        }
    }
}

/// The mean coverage of 90% sets, of all rows and of the last class's.
fn coverage(method: &str, holdout: &[usize], target: &[usize], per_class: bool) -> [f64; 2] {
    let mut sums = [0.0; 2];
    for seed in 0..60 {
        let mut world = World::new(seed, 1.2);
        let analyzer =
            Workflow::new().method(method).unwrap().fit(&world.holdout(holdout)).unwrap();
        let analyzer = analyzer.with_plan(Plan::new().with_sets(0.9, per_class)).unwrap();
        let rows = world.posteriors(target, &shares(holdout));
        let target_rows = Target::new(&rows);
        let sets = analyzer
            .analyze(&target_rows)
            .unwrap()
            .corrections()
            .correct(&target_rows)
            .unwrap()
            .sets();
        for (set, label) in sets.into_iter().zip(labels(target)) {
            let is_covered = f64::from(set.unwrap().contains(&label));
            sums[0] += is_covered / rows.n_rows() as f64;
            sums[1] += is_covered * f64::from(label + 1 == target.len()) / target[label] as f64;
        }
    }
    sums.map(|sum| sum / 60.0)
}

#[test]
fn sets_cover_under_shift_though_the_holdout_also_calibrates() {
    let many: Vec<usize> = (1..=10).map(|class| 10 * class).collect();
    for method in ["auto", "em-bcts", "pacc"] {
        for (holdout, target) in [(&[200, 150, 50][..], &[50, 100, 350][..]), (&[30; 10], &many)] {
            let [all, _] = coverage(method, holdout, target, false);
            assert!((0.88..0.94).contains(&all), "{method}: {all}");
        }
        let [_, rare] = coverage(method, &[200, 150, 50], &[400, 100, 30], true);
        assert!((0.88..0.93).contains(&rare), "{method}: {rare}");
    }
}

#[test]
fn per_class_sets_do_not_depend_on_the_mix() {
    let mut world = World::new(0, 1.0);
    let analyzer = Workflow::new().fit(&world.holdout(&[50; 3])).unwrap();
    let analyzer = analyzer.with_plan(Plan::new().with_sets(0.9, true)).unwrap();
    let request = world.posteriors(&[100; 3], &shares(&[1; 3]));
    let [first, second] = [[300, 0, 10], [10, 100, 300]].map(|counts| {
        let analysis =
            analyzer.analyze(&Target::new(&world.posteriors(&counts, &shares(&[1; 3])))).unwrap();
        analysis.corrections().correct(&Target::new(&request)).unwrap().sets()
    });
    assert_eq!(first, second);
}

#[test]
fn a_level_that_the_holdout_cannot_support_is_refused() {
    let analyzer = Workflow::new().fit(&World::new(0, 1.0).holdout(&[90, 8])).unwrap();
    let plan = |level, per_class| analyzer.with_plan(Plan::new().with_sets(level, per_class));
    assert_error!(
        plan(0.99, false),
        Error::Decide(Refusal::TooFewRows { needed: 99, found: 98, class: None, .. })
    );
    assert_error!(
        plan(0.9, true),
        Error::Decide(Refusal::TooFewRows { needed: 9, found: 8, class: Some(_), .. })
    );
    assert_error!(plan(1.0, false), Error::Decide(Refusal::Setting { .. }));
    assert_error!(
        Sets::per_class(&Posteriors::binary(&[0.5]).unwrap(), &[0], 0.5),
        Refusal::EmptyClass { class: 1, .. }
    );
}
