//! Samples whose answer is known.

use ls_survey::quantify::Prior;
use ls_survey::{ClusterId, LabelledSample, Picker, TargetRow};

#[test]
fn labels_for_every_row_give_their_own_mix() {
    let mut sample = LabelledSample::new(3);
    for label in [0, 0, 1, 2].repeat(25) {
        sample.add(&TargetRow::new(&[0.2, 0.3, 0.5], Some(label))).unwrap();
    }
    let assisted = sample.solve(None, 0.95).unwrap().unwrap();
    let found = assisted.estimate().target_prior();
    assert!(
        found.iter().zip([0.5, 0.25, 0.25]).all(|(found, share)| (found - share).abs() < 1e-12)
    );
}

#[test]
fn equal_rows_are_picked_with_equal_chances() {
    let mut picker = Picker::new(&Prior::uniform(2).unwrap());
    for _ in 0..1000 {
        picker.add(&TargetRow::new(&[0.5, 0.5], None)).unwrap();
    }
    let picked = picker.pick(50, 0.95, 0).unwrap();
    assert!(
        picked.rows().len() == 50
            && picked.rows().iter().all(|(_, weight)| (weight - 20.0).abs() < 1e-9)
    );
}

#[test]
fn picked_clusters_stand_for_the_large_ones_too() {
    // Ten clusters of 40 rows come first, and then 600 single rows.
    let cluster = |row: usize| ClusterId::of(&(if row < 400 { row / 40 } else { row }).to_string());
    let mut picker = Picker::new(&Prior::uniform(2).unwrap());
    for row in 0..1000 {
        picker.add(&TargetRow::new(&[0.5, 0.5], None).in_cluster(cluster(row))).unwrap();
    }
    let (mut of_large, mut n_rows) = (0.0, 0);
    for seed in 0..2000 {
        let picked = picker.clone().pick(200, 0.95, seed).unwrap();
        assert!(picked.clusters().is_some());
        of_large += picked
            .rows()
            .iter()
            .filter(|(row, _)| *row < 400)
            .map(|(_, weight)| weight)
            .sum::<f64>();
        n_rows += picked.rows().len();
    }
    assert!((of_large / 2000.0 - 400.0).abs() < 10.0, "{of_large}");
    assert!((190..=205).contains(&(n_rows / 2000)), "{n_rows}");
}
