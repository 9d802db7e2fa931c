//! Performance without labels.

use ls_analyze::decide::{Batch, Rate, StandIn};
use ls_analyze::{Target, Workflow};
use ls_core::Prior;
use ls_tests::{World, labels, shares};

use ls_tests::assert_close;

fn values(ranges: &[Rate]) -> Vec<f64> {
    ranges.iter().map(|range| range.value()).collect()
}

fn covers(range: Rate, truth: f64) -> bool {
    (range.lower()..=range.upper()).contains(&truth)
}

fn accuracy(predicted: impl IntoIterator<Item = usize>, truth: &[usize]) -> f64 {
    predicted.into_iter().zip(truth).filter(|(class, label)| class == *label).count() as f64
        / truth.len() as f64
}

#[test]
fn the_measures_are_those_of_the_confusion_under_the_new_mix() {
    // Of 100 new rows, 80 are of class 0 and 60 of those are found; of the other 20, half are.
    let truth = [0, 0, 0, 0, 1, 1];
    let batch = Batch::new(&Prior::binary(0.2).unwrap(), 100.0, 0.95).unwrap();
    let stand_in = StandIn::new(&truth, batch).unwrap();
    let found = stand_in.performance(&[0, 0, 0, 1, 0, 1]).unwrap();
    assert_close!([found.accuracy().value()], [0.7], 1e-12);
    assert_close!(values(found.recall()), [0.75, 0.5], 1e-12);
    assert_close!(values(found.precision()), [60.0 / 70.0, 10.0 / 30.0], 1e-12);
    assert_close!(values(found.f1()), [120.0 / 150.0, 20.0 / 50.0], 1e-12);

    let never = stand_in.performance(&[0; 6]).unwrap().precision()[1];
    assert_eq!([never.value(), never.lower(), never.upper()], [0.0, 0.0, 1.0]);
}

#[test]
fn raking_follows_a_shift_of_the_inputs() {
    // The sure rows, in cell 0, are all right, and the others half of the time. The sure fall to a fifth.
    let truth = [0, 0, 0, 0, 1, 1, 1, 1];
    let batch = Batch::new(&Prior::binary(0.5).unwrap(), 1e12, 0.95).unwrap();
    let stand_in =
        StandIn::new(&truth, batch).unwrap().raked(&[0, 0, 1, 1, 0, 0, 1, 1], &[0.2, 0.8]).unwrap();
    assert_close!(
        [stand_in.performance(&[0, 0, 0, 1, 1, 1, 1, 0]).unwrap().accuracy().value()],
        [0.6],
        1e-9
    );
}

#[test]
fn the_intervals_cover_with_a_small_holdout() {
    for method in ["auto", "pacc"] {
        let mut covered = [0; 3];
        for seed in 0..150 {
            let mut world = World::new(seed, 1.5);
            let analyzer = Workflow::new()
                .method(method)
                .unwrap()
                .fit(&world.holdout(&[120, 60, 30]))
                .unwrap();
            let mix = world.prior(3);
            let counts = world.counts(&mix, 1000);
            let rows = world.posteriors(&counts, &shares(&[4, 2, 1]));
            let analysis = analyzer.analyze(&Target::new(&rows)).unwrap();
            let after = analysis
                .corrections()
                .correct(&Target::new(&rows))
                .unwrap()
                .to_posteriors()
                .unwrap()
                .predicted();
            let performance = analysis.reports()[0].performance().unwrap().clone();
            let truth = labels(&counts);
            covered[0] += usize::from(covers(
                performance.before().accuracy(),
                accuracy(rows.predicted(), &truth),
            ));
            covered[1] += usize::from(covers(
                performance.after().unwrap().accuracy(),
                accuracy(after, &truth),
            ));
            let flagged: Vec<usize> = rows
                .predicted()
                .iter()
                .zip(&truth)
                .filter(|(class, _)| **class == 2)
                .map(|(_, &label)| label)
                .collect();
            covered[2] += usize::from(covers(
                performance.before().precision()[2],
                accuracy(std::iter::repeat(2), &flagged),
            ));
        }
        assert!(covered.iter().all(|&count| count >= 135), "{method}: {covered:?}");
    }
}

#[test]
fn it_carries_the_doubt_of_a_rejected_assumption() {
    let analyzer = Workflow::new().fit(&World::new(0, 2.0).holdout(&[2000, 2000])).unwrap();
    for (separation, has_drifted) in [(2.0, false), (1.0, true)] {
        let rows = World::new(1, separation).posteriors(&[2000, 2000], &shares(&[1, 1]));
        let performance = analyzer.analyze(&Target::new(&rows)).unwrap().reports()[0]
            .performance()
            .unwrap()
            .clone();
        assert_eq!(performance.doubt() > 0.05, has_drifted, "{}", performance.doubt());
        assert!(
            covers(
                performance.before().accuracy(),
                accuracy(rows.predicted(), &labels(&[2000, 2000]))
            ),
            "{performance:?}"
        );
    }
}
