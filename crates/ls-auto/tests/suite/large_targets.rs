//! The default method on a target that is too large for it to keep whole.

use ls_auto::Auto;
use ls_quantify::Quantifier;
use ls_tests::{World, shares};

use ls_tests::assert_close;

/// The same rows many times over have the same likelihood per row, so the estimate is that of the counts.
#[test]
fn past_the_limit_a_summary_stays_small_and_gives_the_same_estimate() {
    let mut world = World::new(3, 2.0);
    let auto = Auto::new().fit(&world.holdout(&[300, 200, 100, 100, 100, 100, 100, 100])).unwrap();
    let rows = world
        .posteriors(&[100, 900, 5000, 2, 0, 1000, 2000, 998], &shares(&[3, 2, 1, 1, 1, 1, 1, 1]));
    let encoded = auto.encode(&rows).unwrap();
    let block = encoded.summarize_all();
    let mut total = block.clone();
    for _ in 1..420 {
        total.merge(block.clone()).unwrap();
    }
    assert_eq!(total.n_rows(), 4_200_000);
    assert!(total.to_bytes().len() < 64 << 20);

    let counts = ls_quantify::RowWeights::counts(vec![420.0; 10_000]).unwrap();
    let counted = encoded.summarize_weighted(&Vec::from_iter(0..10_000), &counts).unwrap();
    let expected = auto.solve(&counted).unwrap();
    assert_close!(auto.solve(&total).unwrap().target_prior(), expected.target_prior(), 1e-3);
}
