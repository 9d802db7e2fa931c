//! What users of each crate write.

use ls_tests::gap;

type Outcome = Result<(), Box<dyn std::error::Error>>;

#[test]
fn core_alone() -> Outcome {
    use ls_core::{Classes, Error, Posteriors, Prior, Weights, ndarray::array};

    let classes = Classes::from_labels(&["b", "a"])?;
    let source = Prior::from_labels(&classes.encode(&["a", "b"])?, classes.n_classes())?;
    let weights = Weights::from_priors(&source, &Prior::new([0.75, 0.25])?)?;
    assert_eq!(weights.correct_binary(0.75)?.normalizer(), 0.75);
    assert_eq!(weights.correct_row(&[0.25, 0.75])?.posterior(), [0.5, 0.5]);
    assert_eq!(weights.rebase(&source, &weights.target_prior(&source)?)?, Weights::ones(2)?);

    let mut posteriors = Posteriors::new(array![[0.25, 0.75], [0.0, 1.0]])?;
    let only_a = Weights::new(vec![1.0, 0.0])?;
    assert!(matches!(posteriors.reweight(&only_a), Err(Error::UndefinedPosterior { row: 1, .. })));
    assert_eq!(posteriors.reweight_partial(&only_a)?.undefined_rows(), [1]);
    posteriors.reweight_in_place(&Weights::from_sampling_rates(&[0.25, 0.75])?)?;
    assert!(gap(posteriors.select(&[0])?.as_slice(), &[0.5, 0.5]) < 1e-15);
    Ok(())
}

#[test]
fn quantify_alone() -> Outcome {
    use ls_analyze::registry;
    use ls_auto::Auto;
    use ls_quantify::*;

    let scores =
        Posteriors::from_rows(&[[0.875, 0.125], [0.625, 0.375], [0.375, 0.625], [0.125, 0.875]])?;
    let holdout = Holdout::with_classes(scores, &Classes::new(["a", "b"])?, &["a", "a", "b", "b"])?
        .with_train_prior(Prior::uniform(2)?)?;
    let target = Posteriors::binary(&[0.25, 0.75, 0.875])?;
    let (prevalence, weights) =
        Bbse::soft().solver(Solver::ExactClip).fit(&holdout)?.quantify_and_weigh(&target)?;
    assert!(gap(&prevalence, &[0.25, 0.75]) + gap(&weights, &[0.5, 1.5]) < 1e-12);
    assert!(
        gap(
            &Rlls::soft().alpha(0.0).delta(0.1).fit(&holdout)?.get_importance_weights(&target)?,
            &weights
        ) < 1e-9
    );

    let methods: Vec<Box<dyn Method>> = vec![
        Box::new(Auto::new()),
        Box::new(Cc::new()),
        Box::new(Pcc::new()),
        Box::new(Acc::new()),
        Box::new(Pacc::new()),
        Box::new(Calibrated::new(Calibration::Bcts, Em::new())),
        Box::new(Kdey::gaussian().bandwidth(0.2)),
        Box::new(Kdey::aitchison()),
        Box::new(Hdy::new()),
        Box::new(Dmy::new().bins(4)),
        Box::new(Edy::new()),
        Box::new(MaxThreshold::new()),
        Box::new(MedianSweep::new()),
        Box::new(Prefitted::new(Rlls::hard().fit(&holdout)?)),
        registry::method("bbse-hard")?,
    ];
    for method in methods {
        let quantifier = method.fit(&holdout)?;
        let (estimate, interval) = quantifier.estimate_with_interval(&target, 0.95)?;
        assert!(
            interval.lower()[1] <= estimate.target_prior()[1]
                && estimate.target_prior()[1] <= interval.upper()[1]
        );
        assert!(
            estimate.warnings().iter().any(|warning| warning.kind() == WarningKind::TooFewRows)
        );
        let mut summary = quantifier.encode(&target)?.summarize(&[0])?;
        summary.update(&quantifier, &target.select(&[1, 2])?)?;
        assert!(
            gap(
                quantifier.solve(&summary)?.weights(),
                quantifier.estimate_and_rescale(&target)?.0.weights()
            ) < 1e-6
        );
    }
    Ok(())
}

#[test]
fn adapting_a_smartcore_classifier() -> Outcome {
    use ls_adapt::quantify::Acc;
    use ls_adapt::*;
    use smartcore::linear::logistic_regression::LogisticRegression;

    let rows: Vec<[f64; 1]> = (0..40).map(|row| [f64::from(row % 2 * 10 + row % 3)]).collect();
    let (x, labels) = (Features::from_rows(&rows)?, ["low", "high"].repeat(20));
    let learners: Vec<Box<dyn Learner>> = vec![
        Box::new(
            Resampled::new(
                |x, y| LogisticRegression::fit(x, y, Default::default()),
                |model, x| model.predict(x),
            )
            .n_models(3)
            .seed(1),
        ),
        Box::new(ClassWeighted::balanced(Logistic::new().c(10.0))),
        Box::new(DecisionTree::new().max_depth(2).min_samples_leaf(2)),
        Box::new(RandomForest::new().n_trees(5).seed(1)),
        Box::new(KNearest::new().k(3)),
    ];
    let quantifier = ClassifierQuantifier::new(GaussianNb::new(), Acc::new())
        .validation(Validation::folds(2).seed(1))
        .fit(&x, &labels)?;
    assert!(
        gap(&quantifier.quantify_and_weigh(&x)?.1, &quantifier.get_importance_weights(&x)?) == 0.0
    );
    for learner in learners {
        let adapter = LabelShiftedClassifier::new(learner, Prefitted::new(quantifier.clone()))
            .weight_epsilon(1e-3)
            .strategy(Strategy::Retrain)
            .fit(&x, &labels)?;
        assert_eq!(adapter.get_classifier(&x)?.predict(&x)?, labels);
        assert_eq!(
            (adapter.predict(&x)?, adapter.predict_proba(&x)?.n_rows()),
            (labels.clone(), 40)
        );
        assert!(gap(&adapter.get_importance_weights(&x)?, &[1.0, 1.0]) < 1e-9);
    }
    Ok(())
}

#[test]
fn a_learner_and_a_method_of_one_s_own_in_an_experiment() -> Outcome {
    use ls_eval::adapt::{self, Classifier, Dataset, Features, Frame, Learner};
    use ls_eval::quantify::{
        self, Classes, Estimate, Holdout, Method, Posteriors, Prior, Quantifier, Weights,
    };
    use ls_eval::{Data, Experiment, Metric, Protocol};

    struct Own;
    impl Learner for Own {
        fn fit(&self, _: &Dataset, _: &Weights) -> adapt::Result<Box<dyn Classifier>> {
            Ok(Box::new(Own))
        }
    }
    impl Classifier for Own {
        fn predict_proba(&self, x: &Features<'_>) -> adapt::Result<Posteriors> {
            Ok(Posteriors::binary(
                &x.rows().map(|row| f64::from(row[0] > 0.0)).collect::<Vec<_>>(),
            )?)
        }
    }
    impl Method for Own {
        fn fit(&self, _: &Holdout) -> quantify::Result<Box<dyn Quantifier>> {
            Ok(Box::new(Own))
        }
    }
    impl Quantifier for Own {
        fn estimate(&self, target: &Posteriors) -> quantify::Result<Estimate> {
            Estimate::from_prior(Prior::uniform(2)?, Prior::from_labels(&target.predicted(), 2)?)
        }
    }
    let labels = [0, 1].repeat(20);
    let frame =
        Frame::new().numbers("x", labels.iter().map(|&label| Some(label as f64)).collect())?;
    let experiment = Experiment::new(Protocol::uniform().batches(3).batch_size(6))
        .data(Data::features("sure", frame, &Classes::new(["no", "yes"])?, &labels)?)
        .learner("own", Own)
        .method("own", Own)
        .splits(2)
        .retrain(true)
        .intervals(true)
        .seed(1);
    let results = experiment.run()?;
    assert_eq!(results.mean_error("sure", "own", Metric::AbsoluteError), Some(0.0));
    assert!(
        results.table().count() == 7
            && [results.markdown(), results.latex(), results.html()]
                .iter()
                .all(|page| page.contains("sure"))
    );

    // A seed's splits and batches are part of the promise.
    let split = experiment.each_split().next().ok_or("no split")??;
    assert_eq!(split.batch_rows().next(), Some(vec![2, 32, 36, 2, 32, 4]));
    Ok(())
}
