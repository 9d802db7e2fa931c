//! Each group against the first.

use ls_analyze::{Analysis, Error, Target, Workflow};
use ls_core::Posteriors;
use ls_tests::{World, labels, shares};

use ls_tests::{assert_close, assert_error};

const ROWS: usize = 4000;

/// Groups with these rates, in worlds with these separations. Every `step`-th row has a label.
fn compared(seed: u64, groups: &[(usize, f64)], step: Option<usize>) -> Analysis {
    let analyzer = Workflow::new()
        .method("pacc")
        .unwrap()
        .fit(&World::new(seed, 1.5).holdout(&[50, 50]))
        .unwrap();
    let mut rows = Vec::new();
    let mut known = Vec::new();
    for (index, &(rate, separation)) in groups.iter().enumerate() {
        let mut world = World::new(1000 * (1 + index as u64) + seed, separation);
        let counts = world.counts(&shares(&[100 - rate, rate]), ROWS);
        rows.extend(world.posteriors(&counts, &shares(&[1, 1])).rows().map(<[f64]>::to_vec));
        known.extend(
            labels(&counts)
                .into_iter()
                .enumerate()
                .map(|(row, label)| step.filter(|step| row % step == 0).map(|_| label)),
        );
    }
    let rows = Posteriors::from_rows(&rows).unwrap();
    let names = ["a", "b", "c"][..groups.len()].iter().flat_map(|&name| vec![name; ROWS]);
    let target = Target::new(&rows).groups(names).unwrap().labels(&known).unwrap();
    let mut analysis = if step.is_some() {
        analyzer.analyze_with_labels(&target)
    } else {
        analyzer.analyze(&target)
    }
    .unwrap();
    analysis.compare().unwrap();
    analysis
}

#[test]
fn the_holdout_s_noise_cancels_in_a_difference() {
    let mut covered = 0;
    let mut ratio = 0.0;
    for seed in 0..200 {
        let reports = compared(seed, &[(40, 1.5), (44, 1.5)], None).reports();
        let difference = reports[1].difference().unwrap();
        let [a, b] = [0, 1].map(|group| reports[group].estimate().target_prior()[1]);
        assert_close!(difference.value(), [a - b, b - a], 1e-12);
        assert!(reports[0].difference().is_none());
        covered += usize::from((difference.lower()[1]..=difference.upper()[1]).contains(&0.04));
        let alone = reports[0].interval().unwrap();
        ratio += (difference.upper()[1] - difference.lower()[1])
            / (alone.upper()[1] - alone.lower()[1])
            / 200.0;
    }
    assert!(covered >= 184 && ratio < 0.5, "{covered} {ratio}");
}

#[test]
fn more_comparisons_share_the_level() {
    let reports = compared(0, &[(40, 1.5); 3], None).reports();
    assert_close!(
        [1, 2].map(|group| reports[group].difference().unwrap().level()),
        [0.975; 2],
        1e-12
    );
}

#[test]
fn with_labels_the_classifier_may_err_differently_in_each_group() {
    let reports = compared(0, &[(15, 1.5), (15, 0.5)], Some(20)).reports();
    let difference = reports[1].difference().unwrap();
    assert!(!difference.assumes_label_shift());
    assert!(
        difference.value()[1].abs() < 0.05
            && (difference.lower()[1]..difference.upper()[1]).contains(&0.0)
    );
}

#[test]
fn a_comparison_needs_two_groups_and_intervals() {
    let mut world = World::new(0, 1.5);
    let analyzer = Workflow::new().fit(&world.holdout(&[20, 20])).unwrap();
    let rows = world.posteriors(&[1, 1], &shares(&[1, 1]));
    assert_error!(analyzer.analyze(&Target::new(&rows)).unwrap().compare(), Error::OneGroup);
    let groups = Target::new(&rows).groups(["a", "b"]).unwrap();
    assert_error!(
        analyzer.point_only().analyze(&groups).unwrap().compare(),
        Error::NeedsIntervals { .. }
    );
}
