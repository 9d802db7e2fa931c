//! What is saved comes back the same, and shards give the answer of the whole.

use ls_adapt::{Classifier, Dataset, Error, Features, Model, Resampled};
use ls_adapt::{Learner, Prior, Weights};
use ls_analyze::StorableQuantifier;
use ls_quantify::{Quantifier, Summary};
use ls_tests::World;

use ls_tests::{assert_close, assert_error, every_learner, every_quantifier};

fn counts() -> Dataset {
    let (x, labels) = World::new(1, 2.0).features(&[20, 20, 20]);
    Dataset::new(Features::from_array(x.view().mapv(|x| (3.0 * x).abs().round())).unwrap(), &labels)
        .unwrap()
}

#[test]
fn a_loaded_model_predicts_the_same_bits() {
    let data = counts();
    let weights = Weights::new([0.3, 1.0, 2.1]).unwrap();
    for (name, learner) in every_learner() {
        let classifier = learner.fit(&data, &weights).unwrap();
        let loaded =
            Model::from_bytes(&Model::new(&classifier, data.classes()).unwrap().to_bytes())
                .unwrap();
        assert!(
            loaded.predict_proba(data.features()).unwrap()
                == classifier.predict_proba(data.features()).unwrap(),
            "{name}"
        );
        assert_error!(
            Model::new(&classifier, &ls_core::Classes::new([1, 2]).unwrap()),
            Error::Stored(_)
        );
    }
    let foreign = Resampled::new(|_, _| Ok::<_, String>(()), |(), x| Ok(vec![0; x.nrows()]))
        .fit(&data, &weights)
        .unwrap();
    assert_error!(Model::new(&foreign, data.classes()), Error::CannotSave);
}

#[test]
fn a_loaded_quantifier_takes_a_loaded_summary() {
    let mut world = World::new(2, 2.0);
    let holdout =
        world.holdout(&[40, 30]).with_train_prior(Prior::from_counts([1.0, 2.0]).unwrap()).unwrap();
    let target = world.posteriors(&[100, 300], holdout.train_prior());
    for name in ls_analyze::registry::names() {
        let original = StorableQuantifier::fit(name, &holdout).unwrap();
        let loaded = StorableQuantifier::from_bytes(&original.to_bytes()).unwrap();
        let bytes = original.encode(&target).unwrap().summarize_all().to_bytes();
        assert_eq!(
            loaded.solve(&Summary::from_bytes(&bytes).unwrap()).unwrap(),
            original.estimate(&target).unwrap(),
            "{name}"
        );
        assert_error!(
            Summary::from_bytes(&bytes[..bytes.len() - 8]),
            ls_quantify::Error::Stored(_)
        );
    }
}

#[test]
fn passes_over_shards_give_the_answer_of_the_whole() {
    let mut world = World::new(3, 1.5);
    let holdout = world.holdout(&[100, 100, 100]);
    let target = world.posteriors(&[2000, 3000, 0], holdout.label_prior());
    let rows: Vec<usize> = (0..5000).collect();
    for (name, quantifier) in every_quantifier(&holdout) {
        let encoded = quantifier.encode(&target).unwrap();
        let shards: Vec<_> =
            rows.chunks(1200).map(|rows| encoded.summarize(rows).unwrap()).collect();
        let mut passes = 0;
        let mut pass = |point: &[f64]| {
            passes += 1;
            let mut total = shards[0].reduce(point)?;
            shards[1..].iter().try_for_each(|shard| total.merge(shard.reduce(point)?))?;
            // These have a sum for each of about 2,000 points, of HDy's 660 bins, and of 48 distances.
            let most = match name {
                "kdey-hd" => 25_000,
                "one-vs-all" => 6_000,
                "auto" => 400 + 2 * 8 * (48 + 3),
                _ => 400,
            };
            assert!(total.to_bytes().len() < most, "{name}");
            Ok(total)
        };
        let found = quantifier.solve_in_passes(&mut pass, Some(0.9));
        if name == "leip" {
            assert!(matches!(found, Err(ls_quantify::Error::NeedsWholeBatch { .. })));
            continue;
        }
        let (estimate, interval) = found.unwrap();
        let (expected, expected_interval) =
            quantifier.estimate_with_interval(&target, 0.9).unwrap();
        assert_close!(estimate.target_prior(), expected.target_prior(), 1e-7, name);
        assert_close!(interval.unwrap().upper(), expected_interval.upper(), 1e-7, name);
        assert!(passes <= 30, "{name}: {passes}");

        let mut failing = |point: &[f64]| {
            if point.is_empty() && name.starts_with("em") {
                shards[0].reduce(point)
            } else {
                Err(ls_quantify::Error::NoInterval)
            }
        };
        assert_error!(
            quantifier.solve_in_passes(&mut failing, None),
            ls_quantify::Error::NoInterval
        );
    }
}
