//! The built-in methods by name, as the command line, experiment files and Python know them.
//!
//! A name may be followed by settings, as in `rlls:alpha=0.1` or `pacc:calibration=bcts`.
//!
//! | methods | settings |
//! | --- | --- |
//! | all | `calibration`: `ts`, `bcts`, `nbvs` or `vs` |
//! | `acc`, `pacc`, `bbse-hard`, `bbse-soft` | `solver`: `constrained`, `exact-clip` or `exact-project` |
//! | `rlls`, `rlls-hard` | `alpha`, `delta` |
//! | `kdey`, `kdey-aitchison` | `bandwidth` |
//! | `dmy` | `bins` |

use crate::calibration::Calibration;
use crate::error::{Error, Result};
use crate::holdout::Holdout;
use crate::internal::spec::Spec;
use crate::internal::state::State;
use crate::methods::{
    self, Acc, Auto, Bbse, Calibrated, Cc, Dmy, Edy, Em, FittedCalibrated, Hdy, Kdey, MaxThreshold,
    MedianSweep, Pacc, Pcc, Rlls,
};
use crate::quantifier::{Method, Quantifier};

type Built = Result<Box<dyn Method>, String>;

type Build = fn(&mut Spec<'_>) -> Built;

const METHODS: &[(&str, Build)] = &[
    ("auto", |_| boxed(Auto::new())),
    ("cc", |_| boxed(Cc::new())),
    ("pcc", |_| boxed(Pcc::new())),
    ("acc", |spec| boxed(spec.set(Acc::new(), "solver", Acc::solver)?)),
    ("pacc", |spec| boxed(spec.set(Pacc::new(), "solver", Pacc::solver)?)),
    ("bbse-hard", |spec| boxed(spec.set(Bbse::hard(), "solver", Bbse::solver)?)),
    ("bbse-soft", |spec| boxed(spec.set(Bbse::soft(), "solver", Bbse::solver)?)),
    ("rlls", |spec| rlls(spec, Rlls::soft())),
    ("rlls-hard", |spec| rlls(spec, Rlls::hard())),
    ("em", |_| boxed(Em::new())),
    ("em-ts", |_| boxed(Calibrated::new(Calibration::Temperature, Em::new()))),
    ("em-bcts", |_| boxed(Calibrated::new(Calibration::Bcts, Em::new()))),
    ("em-nbvs", |_| boxed(Calibrated::new(Calibration::NoBiasVector, Em::new()))),
    ("em-vs", |_| boxed(Calibrated::new(Calibration::Vector, Em::new()))),
    ("kdey", |spec| boxed(spec.set(Kdey::gaussian(), "bandwidth", Kdey::bandwidth)?)),
    ("kdey-aitchison", |spec| boxed(spec.set(Kdey::aitchison(), "bandwidth", Kdey::bandwidth)?)),
    ("hdy", |_| boxed(Hdy::new())),
    ("dmy", |spec| boxed(spec.set(Dmy::new(), "bins", Dmy::bins)?)),
    ("edy", |_| boxed(Edy::new())),
    ("max", |_| boxed(MaxThreshold::new())),
    ("median-sweep", |_| boxed(MedianSweep::new())),
];

fn boxed(method: impl Method + 'static) -> Built {
    Ok(Box::new(method))
}

fn rlls(spec: &mut Spec<'_>, rlls: Rlls) -> Built {
    let rlls = spec.set(rlls, "alpha", Rlls::alpha)?;
    boxed(spec.set(rlls, "delta", Rlls::delta)?)
}

/// The name of every built-in method.
pub fn names() -> impl Iterator<Item = &'static str> {
    METHODS.iter().map(|(name, _)| *name)
}

/// The names of those that need only each row's predicted class.
pub fn hard_names() -> Vec<&'static str> {
    let is_hard =
        |name: &&str| build(name).is_ok_and(|method| !method.requirements().needs_probabilities());
    names().filter(is_hard).collect()
}

/// The method that a name, with any settings, stands for.
///
/// ```
/// assert!(ls_quantify::registry::method("rlls:alpha=0.1").is_ok());
/// assert!(ls_quantify::registry::method("rlls:alpha=-1").is_err());
/// ```
///
/// # Errors
///
/// [`Error::Spec`] for an unknown name or setting, and [`Error::Setting`] for one out of range.
pub fn method(spec: &str) -> Result<Box<dyn Method>> {
    let method = build(spec).map_err(|problem| Error::Spec { spec: spec.to_owned(), problem })?;
    method.check_settings()?;
    Ok(method)
}

fn build(text: &str) -> Built {
    let mut spec = Spec::parse(text)?;
    let Some((_, build)) = METHODS.iter().find(|(name, _)| name.eq_ignore_ascii_case(spec.name()))
    else {
        let names = names().collect::<Vec<_>>().join(", ");
        return Err(format!("there is no such method; the methods are {names}"));
    };
    let mut method = build(&mut spec)?;
    if let Some(calibration) = spec.take("calibration")? {
        method = Box::new(Calibrated::new(calibration, method));
    }
    spec.finish()?;
    Ok(method)
}

/// The quantifier that gave this state, on the holdout that it had. Nothing is fitted.
#[doc(hidden)]
pub fn restore(state: &State, holdout: &Holdout) -> Result<Box<dyn Quantifier>> {
    match state.kind()? {
        "acc" => methods::acc::restore(state, holdout),
        "auto" => methods::auto::restore(state, holdout),
        "bbse" => methods::bbse::restore(state, holdout),
        "calibrated" => Ok(Box::new(FittedCalibrated::restore(state, holdout, restore)?)),
        "count" => methods::count::restore(state, holdout),
        "edy" => methods::energy::restore(state, holdout),
        "em" => methods::em::restore(state, holdout),
        "histograms" => methods::histogram::restore(state, holdout),
        "kdey" => methods::kdey::restore(state, holdout),
        "rlls" => methods::rlls::restore(state, holdout),
        "thresholds" => methods::threshold::restore(state, holdout),
        kind => Err(State::unknown(kind)),
    }
}
