//! The built-in methods by name, as the command line, experiment files and Python know them.
//!
//! A name may be followed by settings, as in `rlls:alpha=0.1` or `pacc:calibration=bcts`.
//!
//! | methods | settings |
//! | --- | --- |
//! | all | `calibration`: `ts`, `bcts`, `nbvs` or `vs` |
//! | `auto` | `assume`: `label-shift` |
//! | `acc`, `pacc`, `bbse-hard`, `bbse-soft` | `solver`: `constrained`, `exact-clip` or `exact-project` |
//! | `rlls`, `rlls-hard` | `alpha`, `delta` |
//! | `acc`, `pacc`, `em` and its calibrated forms | `smoothing` |
//! | `kdey`, `kdey-aitchison`, `kdey-hd`, `kdey-cs` | `bandwidth` |
//! | `dmy`, `dys`, `dmx` | `bins` |
//! | `bayes-cc` | `draws`, `seed` |
//! | `one-vs-all` | `of`: a method, in brackets if it has settings |
//! | `ensemble` | `of`: such methods joined by `+`; `by`: `mean` or `median` |

use ls_auto::Auto;
use ls_quantify::Spec;
use ls_quantify::{
    Acc, BayesCc, Bbse, Calibrated, Calibration, Cc, Dmx, Dmy, Dys, Edx, Edy, Em, Ensemble, Error,
    Hdx, Hdy, Holdout, Kdey, KdeyCs, KdeyHd, Leip, MaxThreshold, MedianSweep, Method, OnFeatures,
    OneVsAll, Pacc, Pcc, Quantifier, Result, Rlls, Smm, ThresholdPolicy,
};
use ls_store::State;

/// This bounds how deep methods lie inside each other.
const MOST_BRACKETS: usize = 8;

type Built = Result<Box<dyn Method>, String>;

type Build = fn(&mut Spec<'_>) -> Built;

const METHODS: &[(&str, Build)] = &[
    ("auto", auto),
    ("cc", |_| boxed(Cc::new())),
    ("pcc", |_| boxed(Pcc::new())),
    ("acc", |spec| {
        let method = spec.set(Acc::new(), "solver", Acc::solver)?;
        boxed(spec.set(method, "smoothing", Acc::smoothing)?)
    }),
    ("pacc", |spec| {
        let method = spec.set(Pacc::new(), "solver", Pacc::solver)?;
        boxed(spec.set(method, "smoothing", Pacc::smoothing)?)
    }),
    ("bbse-hard", |spec| boxed(spec.set(Bbse::hard(), "solver", Bbse::solver)?)),
    ("bbse-soft", |spec| boxed(spec.set(Bbse::soft(), "solver", Bbse::solver)?)),
    ("rlls", |spec| rlls(spec, Rlls::soft())),
    ("rlls-hard", |spec| rlls(spec, Rlls::hard())),
    ("em", |spec| boxed(em(spec)?)),
    ("em-ts", |spec| boxed(Calibrated::new(Calibration::Temperature, em(spec)?))),
    ("em-bcts", |spec| boxed(Calibrated::new(Calibration::Bcts, em(spec)?))),
    ("em-nbvs", |spec| boxed(Calibrated::new(Calibration::NoBiasVector, em(spec)?))),
    ("em-vs", |spec| boxed(Calibrated::new(Calibration::Vector, em(spec)?))),
    ("kdey", |spec| boxed(spec.set(Kdey::gaussian(), "bandwidth", Kdey::bandwidth)?)),
    ("kdey-aitchison", |spec| boxed(spec.set(Kdey::aitchison(), "bandwidth", Kdey::bandwidth)?)),
    ("hdy", |_| boxed(Hdy::new())),
    ("dmy", |spec| boxed(spec.set(Dmy::new(), "bins", Dmy::bins)?)),
    ("edy", |_| boxed(Edy::new())),
    ("max", |_| boxed(MaxThreshold::new())),
    ("median-sweep", |_| boxed(MedianSweep::new())),
    ("median-sweep-2", |_| boxed(ThresholdPolicy::median_sweep_2())),
    ("x", |_| boxed(ThresholdPolicy::x())),
    ("t50", |_| boxed(ThresholdPolicy::t50())),
    ("dys", |spec| boxed(spec.set(Dys::new(), "bins", Dys::bins)?)),
    ("smm", |_| boxed(Smm::new())),
    ("kdey-hd", |spec| boxed(spec.set(KdeyHd::new(), "bandwidth", KdeyHd::bandwidth)?)),
    ("kdey-cs", |spec| boxed(spec.set(KdeyCs::new(), "bandwidth", KdeyCs::bandwidth)?)),
    ("leip", |_| boxed(Leip::new())),
    ("bayes-cc", |spec| {
        let method = spec.set(BayesCc::new(), "draws", BayesCc::draws)?;
        boxed(spec.set(method, "seed", BayesCc::seed)?)
    }),
    ("one-vs-all", |spec| {
        boxed(OneVsAll::new(member(spec.take::<String>("of")?.as_deref().unwrap_or("hdy"))?))
    }),
    ("ensemble", ensemble),
];

/// The methods that take features, and need no classifier.
pub const ON_FEATURES: [&str; 3] = ["hdx", "dmx", "edx"];

fn boxed(method: impl Method + 'static) -> Built {
    Ok(Box::new(method))
}

fn auto(spec: &mut Spec<'_>) -> Built {
    match spec.take::<String>("assume")?.as_deref() {
        None => boxed(Auto::new()),
        Some("label-shift") => boxed(Auto::new().assuming_label_shift()),
        Some(other) => {
            Err(format!("assume cannot be '{other}'; write assume=label-shift, or leave it out"))
        }
    }
}

fn em(spec: &mut Spec<'_>) -> Result<Em, String> {
    spec.set(Em::new(), "smoothing", Em::smoothing)
}

fn ensemble(spec: &mut Spec<'_>) -> Built {
    let members = spec.take("of")?.unwrap_or_else(|| "pacc+em-bcts+kdey".to_owned());
    let empty = match spec.take::<String>("by")?.as_deref() {
        None | Some("mean") => Ensemble::mean(),
        Some("median") => Ensemble::median(),
        Some(other) => return Err(format!("by cannot be '{other}'; it is mean or median")),
    };
    boxed(
        Spec::split(&members, '+')
            .try_fold(empty, |all, text| member(text).map(|one| all.with(one)))?,
    )
}

/// A method inside another. One with settings stands in brackets.
fn member(text: &str) -> Built {
    if text.matches('(').count() > MOST_BRACKETS {
        return Err(format!("it has over {MOST_BRACKETS} brackets"));
    }
    let inner = text.strip_prefix('(').and_then(|text| text.strip_suffix(')')).unwrap_or(text);
    build(inner).map_err(|problem| format!("in '{inner}': {problem}"))
}

fn rlls(spec: &mut Spec<'_>, rlls: Rlls) -> Built {
    let rlls = spec.set(rlls, "alpha", Rlls::alpha)?;
    boxed(spec.set(rlls, "delta", Rlls::delta)?)
}

/// The name of every built-in method on a classifier's scores.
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
/// assert!(ls_analyze::registry::method("rlls:alpha=0.1").is_ok());
/// assert!(ls_analyze::registry::method("rlls:alpha=-1").is_err());
/// ```
///
/// # Errors
///
/// [`Error::Spec`] for an unknown name or setting, and [`Error::Setting`] for one out of range.
pub fn method(spec: &str) -> Result<Box<dyn Method>> {
    let method = build(spec).map_err(|problem| Error::spec(spec, problem))?;
    method.check_settings()?;
    Ok(method)
}

/// The method on features that a name, with any settings, stands for. It is `None` for a name that is not in [`ON_FEATURES`].
///
/// # Errors
///
/// Those of [`method`].
pub fn on_features(text: &str) -> Result<Option<Box<dyn OnFeatures>>> {
    let build = || {
        let mut spec = Spec::parse(text)?;
        let method: Box<dyn OnFeatures> = match spec.name().to_ascii_lowercase().as_str() {
            "hdx" => Box::new(Hdx::new()),
            "dmx" => Box::new(spec.set(Dmx::new(), "bins", Dmx::bins)?),
            "edx" => Box::new(Edx::new()),
            _ => return Ok(None),
        };
        spec.finish().map(|()| Some(method))
    };
    let method = build().map_err(|problem: String| Error::spec(text, problem))?;
    method.as_ref().map(|method| method.check(2)).transpose()?;
    Ok(method)
}

fn build(text: &str) -> Built {
    let mut spec = Spec::parse(text)?;
    if ON_FEATURES.iter().any(|name| name.eq_ignore_ascii_case(spec.name())) {
        return Err("it takes features and not scores, so it is for adapting and for experiments; on scores, hdy, dmy and edy are its like".to_owned());
    }
    let Some((_, build)) = METHODS.iter().find(|(name, _)| name.eq_ignore_ascii_case(spec.name()))
    else {
        let names = names().collect::<Vec<_>>().join(", ");
        return Err(format!(
            "there is no such method; the methods are {names}, and on features {}",
            ON_FEATURES.join(", ")
        ));
    };
    let mut method = build(&mut spec)?;
    if let Some(calibration) = spec.take("calibration")? {
        method = Box::new(Calibrated::new(calibration, method));
    }
    spec.finish()?;
    Ok(method)
}

/// The quantifier that gave this state, on the holdout that it had.
///
/// # Errors
///
/// [`Error::Stored`] if the state is damaged, or of a later release.
pub fn restore(state: &State, holdout: &Holdout) -> Result<Box<dyn Quantifier>> {
    match state.kind()? {
        "auto" => Ok(Box::new(ls_auto::restore(state, holdout)?)),
        _ => ls_quantify::restore(state, holdout, restore),
    }
}
