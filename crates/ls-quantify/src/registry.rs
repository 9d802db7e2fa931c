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

use ls_kernels::Spec;

use crate::calibration::{Calibrated, Calibration};
use crate::error::{Error, Result};
use crate::methods::*;
use crate::quantifier::Method;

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

/// The method that a name, with any settings, stands for.
pub fn method(spec: &str) -> Result<Box<dyn Method>> {
    let build = || {
        let mut spec = Spec::parse(spec)?;
        let known = METHODS.iter().find(|(name, _)| name.eq_ignore_ascii_case(spec.name()));
        let unknown = || {
            format!(
                "there is no such method; the methods are {}",
                names().collect::<Vec<_>>().join(", ")
            )
        };
        let mut method = known.ok_or_else(unknown)?.1(&mut spec)?;
        if let Some(calibration) = spec.take("calibration")? {
            method = Box::new(Calibrated::new(calibration, method));
        }
        spec.finish().map(|()| method)
    };
    build().map_err(|problem| Error::Spec { spec: spec.to_owned(), problem })
}
