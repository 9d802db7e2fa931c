//! The default on a target that it thins.

use ls_analyze::{Target, Workflow};
use ls_quantify::RowWeights;
use ls_tests::{World, gap};

#[test]
fn thinned_rows_give_nearly_the_estimate_of_all() {
    let mut world = World::new(0, 2.0);
    let holdout = world.holdout(&[200, 200]);
    let analyzer = Workflow::new().fit(&holdout).unwrap();
    // The classes come one after the other, which would mislead a sample of the first rows.
    let rows = world.posteriors(&[540_000, 60_000], holdout.label_prior());
    let exact = analyzer.quantifier().estimate(&rows).unwrap();
    let weights = RowWeights::sampling(vec![2.5; 600_000]).unwrap();

    let parts =
        Vec::from_iter((0..6).map(|part| {
            rows.select(&Vec::from_iter(part * 100_000..(part + 1) * 100_000)).unwrap()
        }));
    let mut stream = analyzer.stream();
    let mut shards = Vec::new();
    for part in &parts {
        stream.add(&Target::new(part)).unwrap();
        shards.push(analyzer.shard_among(&Target::new(part), 600_000).unwrap());
    }
    let analyses = [
        analyzer.analyze(&Target::new(&rows)).unwrap(),
        stream.finish().unwrap(),
        analyzer.analyze(&Target::new(&rows).weights(weights).unwrap()).unwrap(),
        analyzer
            .analyze_shards(|point| {
                Ok(shards.iter().map(|shard| shard.reduce(point).unwrap()).collect())
            })
            .unwrap(),
    ];
    let reports = analyses.map(|analysis| analysis.reports()[0].clone());
    assert_eq!(reports[0].estimate().target_prior(), reports[1].estimate().target_prior());
    for report in reports {
        assert_eq!(report.rows(), 600_000);
        assert!(gap(report.estimate().target_prior(), exact.target_prior()) < 3e-4);
    }
}
