//! Calibration, and the registries' settings.

use ls_analyze::registry;
use ls_core::Posteriors;
use ls_quantify::{Calibration, CalibrationQuality, Error, Holdout, Quantifier, Rlls};
use ls_tests::World;
use proptest::prelude::*;

use ls_tests::{assert_close, assert_error, fit, seeded};

#[test]
fn each_calibration_undoes_its_own_distortion() {
    let truth = World::new(1, 1.5).holdout(&[6000; 3]);
    for (kind, scale, bias) in [
        (Calibration::Temperature, 3.0, 0.0),
        (Calibration::NoBiasVector, 0.5, 0.0),
        (Calibration::Bcts, 3.0, 2.0),
        (Calibration::Vector, 40.0, -20.0),
    ] {
        let mut logits = truth.posteriors().view().mapv(|p| scale * p.ln());
        logits.column_mut(0).mapv_inplace(|logit| logit + bias);
        let holdout =
            Holdout::new(Posteriors::from_logits(logits).unwrap(), truth.labels()).unwrap();
        let calibrator = kind.fit(&holdout).unwrap();
        assert_eq!(calibrator.warning(), None);
        assert_close!(calibrator.scales(), [1.0 / scale; 3], 0.06 / scale, kind);
        let calibrated = calibrator.calibrated_holdout().unwrap();
        assert_close!(
            calibrated.posteriors().as_slice(),
            truth.posteriors().as_slice(),
            0.03,
            kind
        );
        // The truth is in the family, so the optimum is at least as good.
        assert!(
            CalibrationQuality::of(&calibrated).log_loss()
                <= CalibrationQuality::of(&truth).log_loss()
        );
    }
}

#[test]
fn quality_follows_its_definitions() {
    let holdout =
        Holdout::new(Posteriors::binary(&[0.9, 0.9, 0.3, 0.3]).unwrap(), &[1, 0, 0, 0]).unwrap();
    let quality = CalibrationQuality::of(&holdout);
    assert_close!([quality.log_loss()], [-(0.9f64 * 0.1 * 0.7 * 0.7).ln() / 4.0], 1e-12);
    assert_close!([quality.calibration_error()], [0.5 * 0.4 + 0.5 * 0.3], 1e-12);
}

#[test]
fn settings_reach_the_method() {
    let mut world = World::new(2, 1.0);
    let holdout = world.holdout(&[100, 100]);
    let target = world.posteriors(&[20, 80], holdout.label_prior());
    let estimate = |spec| fit(spec, &holdout).estimate(&target).unwrap();
    assert_eq!(
        estimate("rlls:alpha=0.2"),
        Rlls::soft().alpha(0.2).fit(&holdout).unwrap().estimate(&target).unwrap()
    );
    assert_eq!(estimate("em:calibration=bcts"), estimate("em-bcts"));
    for (spec, cause) in [
        ("rlls:alfa=1", "alpha, delta"),
        ("emq", "em-bcts"),
        ("dmy:bins=x", "cannot be 'x'"),
        ("em:ts", "key=value"),
    ] {
        assert_error!(registry::method(spec), Error::Spec { problem, .. } if problem.contains(cause));
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_setting_gives_an_answer_or_an_error(spec in "(rlls:alpha|rlls:delta|kdey:bandwidth|dmy:bins)=(-?[0-9]{1,3}(e-?[0-9]{1,3})?|nan|inf|[:=]{0,2})") {
        let holdout = World::new(3, 1.0).holdout(&[20, 20]);
        match registry::method(&spec).and_then(|method| method.fit(&holdout)) {
            Ok(quantifier) => assert_close!([quantifier.estimate(holdout.posteriors()).unwrap().target_prior().iter().sum::<f64>()], [1.0], 1e-12),
            Err(error) => assert!(matches!(error, Error::Spec { .. } | Error::Setting { .. })),
        }
    }
}
