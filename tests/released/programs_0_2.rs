//! What release 0.2 added to the libraries.
//!
//! The scores 0.1, 0.4, 0.6 and 0.9 are calibrated on a holdout that is half fraud. The target is an exact mix of
//! its classes with a quarter fraud, so the weights are 1.5 and 0.5, and a score of 0.9 becomes 0.75.

use ls_analyze::{Analyzer, Classes, Holdout, Posteriors, Prior, Target, Workflow, registry};
use ls_tests::gap;

type Outcome = Result<(), Box<dyn std::error::Error>>;

const MIX: [f64; 2] = [0.75, 0.25];

/// So many of 25 rows that are ok, and then of 25 that are fraud, with their labels.
pub fn cards(ok: usize, fraud: usize) -> (Posteriors, Vec<usize>) {
    let scores = |counts: [usize; 4]| -> Vec<f64> {
        [0.1, 0.4, 0.6, 0.9].iter().zip(counts).flat_map(|(&score, n)| vec![score; n]).collect()
    };
    let all = [scores([18, 3, 2, 2]).repeat(ok), scores([2, 2, 3, 18]).repeat(fraud)].concat();
    (Posteriors::binary(&all).unwrap(), [vec![0; 25 * ok], vec![1; 25 * fraud]].concat())
}

fn classes() -> Classes<&'static str> {
    Classes::new(["ok", "fraud"]).unwrap()
}

fn holdout() -> Holdout {
    let (scores, labels) = cards(40, 40);
    Holdout::from_indices(scores, &classes(), &labels).unwrap()
}

fn pacc() -> Analyzer {
    Workflow::new().method("pacc").unwrap().fit(&holdout()).unwrap()
}

#[test]
fn the_new_methods() -> Outcome {
    use ls_quantify::*;

    let methods: Vec<Box<dyn Method>> = vec![
        Box::new(Dys::new().bins(4)),
        Box::new(Smm::new()),
        Box::new(ThresholdPolicy::x()),
        Box::new(ThresholdPolicy::t50()),
        Box::new(ThresholdPolicy::median_sweep_2()),
        Box::new(KdeyHd::new().bandwidth(0.1)),
        Box::new(KdeyCs::new().bandwidth(0.1)),
        Box::new(OneVsAll::new(Smm::new())),
        Box::new(Ensemble::mean().with(Acc::new().smoothing(0.0)).with(Pacc::new().smoothing(0.0))),
        Box::new(Ensemble::median().with(Em::new().smoothing(0.0)).with(Smm::new())),
    ];
    for (index, method) in methods.iter().enumerate() {
        let found = method.fit(&holdout())?.estimate(&cards(3, 1).0)?;
        assert!(gap(found.target_prior(), &MIX) < 0.01, "{index}");
    }
    let needs: Requirements = Smm::new().requirements();
    assert!(
        needs.needs_two_classes() && needs.needs_probabilities() && needs.check_classes(3).is_err()
    );
    assert!(!needs.needs_several_passes() && !needs.needs_train_prior() && !needs.calibrates());
    assert!(registry::hard_names().contains(&"acc"));
    Ok(())
}

#[test]
fn methods_of_one_s_own_from_both_families() -> Outcome {
    use ls_quantify::family::*;
    use ls_quantify::ndarray::Array2;
    use ls_quantify::solve::{Domain, LeastSquares};
    use ls_quantify::{Estimate, Method, Quantifier, Requirements, Result, conformance};

    struct Roots(LeastSquares);
    impl Matching for Roots {
        fn features(&self, rows: &Posteriors) -> Option<RowFeatures> {
            Some(RowFeatures::values(rows.view().sqrt()))
        }
        fn solve(&self, holdout: &Holdout, mean: &[f64]) -> Result<Estimate> {
            self.0.solve(mean, Domain::Simplex)?.into_estimate(holdout.label_prior())
        }
    }
    struct ByMoments;
    impl Method for ByMoments {
        fn fit(&self, holdout: &Holdout) -> Result<Box<dyn Quantifier>> {
            let means = holdout.class_means(&holdout.posteriors().view().sqrt())?;
            let roots = Roots(LeastSquares::new(&means, holdout.label_prior())?);
            Ok(Box::new(FittedMoments::new(FitId::new(holdout, "roots", &[]), holdout, roots)?))
        }
        fn requirements(&self) -> Requirements {
            Requirements::moments(Prediction::Soft)
        }
    }
    struct ByLikelihood;
    impl Likelihoods for ByLikelihood {
        fn per_row(&self, rows: &Posteriors) -> Array2<f64> {
            rows.view().to_owned()
        }
    }
    impl Method for ByLikelihood {
        fn fit(&self, holdout: &Holdout) -> Result<Box<dyn Quantifier>> {
            Ok(Box::new(FittedMixture::new(FitId::new(holdout, "own", &[1]), holdout, Self)?))
        }
        fn requirements(&self) -> Requirements {
            Requirements::mixture()
        }
    }

    conformance::check(&ByMoments)?;
    for workflow in [
        Workflow::new().own_method("own", ByMoments),
        Workflow::new().own_method("own", ByLikelihood),
    ] {
        let reports = workflow.fit(&holdout())?.analyze(&Target::new(&cards(3, 1).0))?.reports();
        assert!(gap(reports[0].estimate().target_prior(), &MIX) < 1e-6);
    }
    Ok(())
}

#[test]
fn the_solver_for_concave_functions() -> Outcome {
    use ls_quantify::ndarray::ArrayRef2;
    use ls_quantify::solve::{Concave, Solution, maximize};

    struct Multinomial;
    impl Concave for Multinomial {
        fn evaluate(&mut self, q: &[f64], gradient: &mut [f64]) -> f64 {
            gradient.copy_from_slice(&[MIX[0] / q[0], MIX[1] / q[1]]);
            MIX[0] * q[0].ln() + MIX[1] * q[1].ln()
        }
        fn add_curvature(&mut self, q: &[f64], classes: &[usize], out: &mut ArrayRef2<f64>) {
            for (i, &k) in classes.iter().enumerate() {
                out[[i, i]] += MIX[k] / (q[k] * q[k]);
            }
        }
    }
    let solution: Solution = maximize(&mut Multinomial, &[0.5, 0.5])?;
    assert!(solution.is_optimal() && gap(solution.point(), &MIX) < 1e-8);
    Ok(())
}

#[test]
fn a_report_and_its_correction() -> Outcome {
    use ls_analyze::quantify::{Calibration, Limit, Weights};
    use ls_analyze::{Corrector, Verdict};

    let (scores, labels) = cards(30, 10);
    let labels: Vec<Option<usize>> = labels.into_iter().map(Some).collect();
    let target = Target::new(&scores).labels(&labels)?;
    let workflow = Workflow::new().method("pacc")?.calibration(Calibration::Bcts);
    workflow.check(2)?;
    let analyzer = workflow.fit(&holdout())?.at_level(Analyzer::DEFAULT_LEVEL);
    assert!(
        analyzer.method().starts_with("pacc") && analyzer.classes().labels() == ["ok", "fraud"]
    );

    let analysis = analyzer.analyze(&target)?;
    let report = &analysis.reports()[0];
    assert_eq!((report.group(), report.rows(), report.effective_rows()), (None, 1000, 1000.0));
    assert_eq!(report.verdict().map(Verdict::name), Some("changed"));
    assert!(gap(report.weights(), &[1.5, 0.5]) < 0.01 && report.readings_differ());
    assert!(report.if_inputs_shifted().is_some_and(|mix| mix[1] > 0.35));
    let interval = report.interval().ok_or("no interval")?;
    assert!(interval.contains(1, 0.25) && interval.limited_by() != Some(Limit::Drift));
    assert!(
        report.diagnosis().is_some()
            && report.calibration().and(report.calibration_after()).is_some()
    );
    assert!(report.warnings().iter().all(|warning| !warning.to_string().is_empty()));
    assert!(report.to_json().contains("\"target_prior\""));

    let scored = report.scores().ok_or("no scores")?;
    assert!(
        scored.rows() == 1000
            && gap(scored.true_prior(), &MIX) < 1e-12
            && scored.absolute_error() < 1e-6
    );
    assert!(gap(&[scored.accuracy_before(), scored.accuracy_after()], &[0.84, 0.87]) < 1e-12);
    let performance = report.performance().ok_or("no performance")?;
    let after = performance.after().ok_or("nothing after")?;
    assert!(
        gap(&[performance.before().accuracy().value(), after.accuracy().value()], &[0.84, 0.87])
            < 0.01
    );
    assert_eq!(performance.doubt(), 0.0);

    let saved = analyzer.with_corrections(analysis.corrections().clone()).to_bytes()?;
    let opened = Analyzer::from_bytes(&saved)?;
    assert!(
        gap(&opened.corrections()?.of_group(None)?.correct_row(&[0.1, 0.9])?, &[0.25, 0.75]) < 0.01
    );
    let known = Corrector::from_weights(&classes(), Weights::new([1.5, 0.5])?)?;
    assert!(gap(known.correct(&Posteriors::binary(&[0.9])?)?.as_slice(), &[0.25, 0.75]) < 1e-12);
    Ok(())
}

#[test]
fn counts_weights_blocks_and_shards() -> Outcome {
    use ls_analyze::{RowWeights, Shard};

    let (analyzer, scores) = (pacc().point_only(), cards(1, 1).0);
    let factors = [vec![3.0; 25], vec![1.0; 25]].concat();
    for weights in [RowWeights::counts(factors.clone())?, RowWeights::sampling(factors)?] {
        let reports = analyzer.analyze(&Target::new(&scores).weights(weights)?)?.reports();
        assert!(gap(reports[0].estimate().target_prior(), &MIX) < 1e-9);
    }

    let (mut stream, mut shards) = (analyzer.stream(), Vec::new());
    for part in [cards(2, 0).0, scores] {
        stream.add(&Target::new(&part))?;
        shards.push(Shard::from_bytes(&analyzer.shard(&Target::new(&part))?.to_bytes())?);
    }
    let sharded = analyzer.analyze_shards(|point| {
        Ok(shards.iter().map(|shard| shard.reduce(point).unwrap()).collect())
    })?;
    for analysis in [stream.finish()?, sharded] {
        assert!(gap(analysis.reports()[0].estimate().target_prior(), &MIX) < 1e-9);
    }
    Ok(())
}

#[test]
fn history_and_a_comparison() -> Outcome {
    let months: Vec<usize> = (0..2000).map(|row| row / 25 % 5).collect();
    let analyzer = Workflow::new().fit(&holdout().holdout_by(&months)?)?;
    let scores = cards(60, 20).0;
    let groups = (0..2000).map(|row| if (500..1500).contains(&row) { "b" } else { "a" });
    let mut analysis = analyzer.analyze(&Target::new(&scores).groups(groups)?)?;
    analysis.compare()?;
    assert_eq!(analysis.corrections().groups(), ["a", "b"]);

    let report = &analysis.reports()[1];
    let history = report.history().ok_or("no history")?;
    assert_eq!(
        (history.periods(), history.inputs_drifted(), history.blend()),
        (5, false, [0.0, 0.0, 1.0])
    );
    let difference = report.difference().ok_or("no difference")?;
    assert!(gap(difference.value(), &[0.5, -0.5]) < 0.03 && difference.assumes_label_shift());
    assert!(difference.lower()[0] < difference.upper()[0]);
    Ok(())
}

#[test]
fn a_few_labels_and_a_judge() -> Outcome {
    use ls_analyze::{LabelStream, Verdicts};

    let (analyzer, (scores, truth)) = (pacc(), cards(30, 10));
    let mut picker = analyzer.analyze(&Target::new(&scores))?.picker()?;
    picker.add(&Target::new(&scores))?;
    let picked = picker.pick(200, 0.95, 1)?;
    assert_eq!((picked.rows().len(), picked.expected_width().len()), (200, 2));
    let (mut labels, mut weights) = (vec![None; 1000], vec![None; 1000]);
    for &(row, weight) in picked.rows() {
        (labels[row], weights[row]) = (Some(truth[row]), Some(weight));
    }
    let target = Target::new(&scores).labels(&labels)?.picked(&weights)?;
    let mut alone = LabelStream::without_holdout(&classes(), None, 0.95)?;
    alone.add(&target)?;
    for analysis in [analyzer.analyze_with_labels(&target)?, alone.finish()?] {
        let report = &analysis.reports()[0];
        assert!(gap(report.estimate().target_prior(), &MIX) < 0.08);
        assert_eq!(report.labels().map(|used| used.rows()), Some(200));
    }

    let (said, labels) =
        (["fine", "unsure", "unsure", "bad"].repeat(100), [0, 0, 1, 1].repeat(100));
    let verdicts =
        Verdicts::fit(&classes(), &said, &Vec::from_iter(labels.iter().copied().map(Some)))?;
    assert!(verdicts.names().len() == 3 && !verdicts.are_classes());
    let judged = Holdout::from_indices(verdicts.posteriors(&said)?, &classes(), &labels)?;
    let runs =
        verdicts.posteriors(&[vec!["fine"; 30], vec!["unsure"; 40], vec!["bad"; 10]].concat())?;
    let judge = Workflow::new().method("pacc")?.verdicts(verdicts).fit(&judged)?;
    assert!(judge.layout().verdicts.is_some());
    assert!(
        gap(judge.analyze(&Target::new(&runs))?.reports()[0].estimate().target_prior(), &MIX)
            < 1e-9
    );
    Ok(())
}

#[test]
fn decisions_on_arrays() -> Outcome {
    use ls_decide::{Batch, Costs, Goal, OperatingPoint, Sets, StandIn};

    let ((scores, labels), mix) = (cards(40, 40), Prior::new(MIX)?);
    let table = [("ok", vec![0.0, 1.0]), ("fraud", vec![4.0, 0.0])];
    for costs in [
        Costs::of_misses(&classes(), &[("fraud", 4.0)])?,
        Costs::table(&classes(), &["ok", "fraud"], &table)?,
    ] {
        assert_eq!(
            (costs.actions().len(), costs.cost(1, 0), costs.decide(&[0.75, 0.25])),
            (2, 4.0, 1)
        );
        let threshold = costs.thresholds(1, |rows| Ok::<_, ls_decide::Error>(rows.clone()))?[0];
        assert!(
            (threshold.score() - 0.2).abs() < 1e-6
                && (threshold.below(), threshold.above()) == (0, 1)
        );
    }

    let batch =
        Batch::new(&mix, 1000.0, 0.95)?.with_bounds(&[0.7, 0.2], &[0.8, 0.3])?.with_doubt(0.0)?;
    let point = OperatingPoint::find(&scores, &labels, 1, &batch, Goal::Recall(0.8))?;
    assert!(
        point.score().is_some() && (point.goal().name(), point.goal().rate()) == ("recall", 0.8)
    );
    assert!(gap(&[point.recall().value(), point.precision().value()], &[0.84, 7.0 / 11.0]) < 0.01);
    let measures = StandIn::new(&labels, batch)?.performance(&scores.predicted())?;
    let rates = [measures.recall()[1], measures.precision()[1], measures.f1()[1]];
    assert!(gap(&rates.map(|rate| rate.value()), &[0.84, 7.0 / 11.0, 21.0 / 29.0]) < 1e-9);
    assert!(rates.iter().all(|rate| rate.lower() < rate.upper()));

    for (sets, per_class) in [
        (Sets::weighted(&scores, &labels, &mix, 0.9)?, false),
        (Sets::per_class(&scores, &labels, 0.9)?, true),
    ] {
        assert_eq!(Vec::from_iter(sets.members(&[0.95, 0.05])), [0]);
        assert_eq!((sets.level(), sets.is_per_class()), (0.9, per_class));
    }
    Ok(())
}

#[test]
fn decisions_in_the_workflow() -> Outcome {
    use ls_analyze::{Costs, Goal, Layout, Plan};

    let scores = cards(30, 10).0;
    let target = Target::new(&scores);
    let plan = Plan::new()
        .with_costs(Costs::of_misses(&classes(), &[("fraud", 4.0)])?)
        .with_sets(0.9, true);
    assert!(plan.costs().is_some() && plan.goal().is_none() && plan.sets() == Some((0.9, true)));
    let mut analysis = pacc().with_plan(plan)?.analyze(&target)?;
    let rows = analysis.correct(&target)?;
    assert_eq!((rows.decisions()[0], rows.predicted()[999]), (Some("ok"), Some(1)));
    assert!(rows.sets()[0] == Some(vec![0]) && rows.rows().len() == rows.to_posteriors()?.n_rows());

    let report = &analysis.reports()[0];
    let decisions = report.decisions().ok_or("no decisions")?;
    // A corrected 0.2 is a score of 3/7.
    let (class, thresholds) = decisions.thresholds().ok_or("no thresholds")?;
    assert!(class == 1 && (thresholds[0].score() - 3.0 / 7.0).abs() < 1e-6);
    assert!(decisions.expected_costs().is_some_and(|costs| gap(&costs, &[0.29, 0.28]) < 1e-3));
    assert!(
        decisions.expected_set_size() > Some(1.0)
            && decisions.decider().decision(&[0.5, 0.5]) == Some("fraud")
    );

    let mut layout = Layout::default();
    layout.positive = Some(1);
    let reports = pacc()
        .with_layout(layout)
        .with_plan(Plan::new().with_goal(Goal::Precision(0.7)))?
        .analyze(&target)?
        .reports();
    let point = reports[0].decisions().and_then(|decisions| decisions.goal()).ok_or("no goal")?;
    assert!((point.precision().value() - 0.75).abs() < 0.01);
    Ok(())
}

#[test]
fn a_monitor_with_a_state() -> Outcome {
    use ls_monitor::{AlarmKind, DateOrder, Every, Monitor, Settings, StateFile};

    let mut settings = Settings::new();
    (settings.every, settings.date_order) = (Some(Every::Day), Some(DateOrder::DayFirst));
    (settings.time_zone, settings.use_labels) = (Some("UTC".into()), false);
    (settings.above, settings.below) = (vec![("fraud".into(), 0.5)], Vec::new());
    let folder = tempfile::tempdir()?;
    for (day, fraud) in [("01/03/2026", 10), ("02/03/2026", 10), ("03/03/2026", 30)] {
        let file = StateFile::lock(&folder.path().join("state"))?;
        let mut monitor = file.resume(Monitor::new(&pacc(), settings.clone())?)?;
        let (scores, times) = (cards(40 - fraud, fraud).0, [day; 1000]);
        let update = monitor.update(&Target::new(&scores), &times)?;
        assert_eq!((update.repeated_rows(), update.late_rows()), (0, 0));
        assert_eq!(update.correcting().correct(&Target::new(&scores), &times)?.rows().len(), 1000);

        let period = &update.periods()[0];
        assert!((period.report().estimate().target_prior()[1] - fraud as f64 / 40.0).abs() < 0.01);
        assert!(period.uncorrected().len() == 2 && period.to_json().contains(period.name()));
        let crossed = period.alarms().iter().find(|alarm| alarm.kind() == AlarmKind::LevelCrossed);
        assert_eq!(
            crossed.map(|alarm| (alarm.class(), alarm.size() > 0.2)),
            (fraud == 30).then_some((Some("fraud"), true))
        );
        assert_eq!(update.new_alarms(), period.alarms().len());
        assert!(monitor.report().contains("<svg") && !monitor.verdict().is_empty());
        file.save(&monitor)?;
    }
    Ok(())
}

#[test]
fn sparse_features_and_a_model_that_decides() -> Outcome {
    use ls_adapt::quantify::Acc;
    use ls_adapt::*;

    let labels = [0, 1].repeat(20);
    let x = Features::sparse(500, labels.iter().map(|&label| [(100 * label, 1.0)]))?;
    assert!(x.is_sparse() && x.nonzeros(1).eq([(100, 1.0)]));
    let frame = Frame::new().sparse("words", x.clone())?;
    assert!(Preprocessing::new().fit(&frame)?.is_sparse());

    let quantifier = ClassifierQuantifier::new(Logistic::new(), Acc::new())
        .validation(Validation::folds(2).with_tests(true).standardized(false));
    let adapter = LabelShiftedClassifier::new(Logistic::new(), quantifier)
        .strategy(Strategy::Rescale)
        .fit(&x, &labels)?;
    let adapted = adapter.get_classifier(&x)?;
    assert!(adapted.corrector().is_some());
    let model = adapted.to_model()?.with_decider(ls_decide::Decider::default())?;
    assert_eq!(Model::from_bytes(&model.to_bytes())?.predict_proba(&x)?.predicted(), labels);
    Ok(())
}

#[test]
fn an_experiment_on_periods() -> Outcome {
    use ls_eval::{Data, Experiment, Metric, Protocol, metrics};

    let parts = [cards(2, 2), cards(2, 2), cards(3, 1), cards(1, 3)];
    let scores: Vec<f64> =
        parts.iter().flat_map(|(rows, _)| rows.rows().map(|row| row[1])).collect();
    let labels: Vec<usize> = parts.iter().flat_map(|(_, labels)| labels.clone()).collect();
    let periods: Vec<String> = (0..400).map(|row| (row / 100).to_string()).collect();
    let data = Data::posteriors("cards", Posteriors::binary(&scores)?, &classes(), &labels)?;
    let results = Experiment::new(Protocol::periods(0.5, 1000))
        .data(data.periods(&periods)?.holdout_by(&periods)?)
        .method_from(
            "mine",
            Experiment::USUAL_METHODS.iter().find(|&&name| name == "pacc").ok_or("no pacc")?,
        )?
        .stop_when(Default::default())
        .run()?;
    assert!(
        results
            .mean_error("cards", "mine", Metric::AbsoluteError)
            .is_some_and(|error| error < 1e-9)
    );
    let ends = [Prior::new([1.0, 0.0, 0.0])?, Prior::new([0.0, 0.0, 1.0])?];
    assert_eq!(metrics::normalized_match_distance(&ends[0], &ends[1])?, 1.0);
    Ok(())
}
