//! Performance under a known mix.

use ls_decide::{Batch, Prior, StandIn};

/// The recalls are 1, a half and a half, and the second class's errors go to the first.
#[test]
fn the_measures_follow_from_the_recalls_and_the_mix() {
    let batch = Batch::new(&Prior::new([0.2, 0.4, 0.4]).unwrap(), 1000.0, 0.95).unwrap();
    let found =
        StandIn::new(&[0, 0, 1, 1, 2, 2], batch).unwrap().performance(&[0, 0, 1, 0, 2, 1]).unwrap();
    let measures = [found.accuracy(), found.precision()[0], found.recall()[1], found.f1()[2]];
    for (rate, expected) in measures.into_iter().zip([0.6, 0.5, 0.5, 2.0 / 3.0]) {
        assert!(
            (rate.value() - expected).abs() < 1e-12
                && rate.lower() < expected
                && expected < rate.upper()
        );
    }
}
