//! What stands for the method in a file that was saved for serving, which has no holdout.

#![cfg_attr(not(feature = "serde"), allow(dead_code, reason = "only a saved file leads here"))]

use ls_core::ndarray::Array2;
use ls_core::{Classes, Posteriors};
use ls_quantify::{
    CalibratedBy, Encoded, Error, Estimate, Holdout, Quantifier, Recalibration, Result,
};

/// The calibrations that the file's corrections use. It refuses all else.
#[derive(Debug)]
pub(crate) struct Served(pub(crate) Vec<(Option<CalibratedBy>, Recalibration)>);

pub(crate) fn no_fit() -> Error {
    Error::Stored(
        "the quantifier was saved for serving, with a correction and none of the holdout's rows, so it cannot \
         estimate; for that, save one from the holdout with no target"
            .to_owned(),
    )
}

/// One certain row of each class, which gives an analyzer the classes and is never estimated from.
pub(crate) fn of_classes(names: &[String]) -> Result<Holdout> {
    let classes = Classes::new(names)?;
    let n_classes = classes.n_classes();
    if n_classes > Holdout::MAX_CLASSES {
        return Err(ls_store::State::damaged("classes").into());
    }
    Holdout::from_indices(
        Posteriors::new(Array2::eye(n_classes))?,
        &classes,
        &Vec::from_iter(0..n_classes),
    )
}

impl Quantifier for Served {
    fn estimate(&self, _: &Posteriors) -> Result<Estimate> {
        Err(no_fit())
    }

    fn encode(&self, _: &Posteriors) -> Result<Encoded> {
        Err(no_fit())
    }

    fn source_posteriors(&self, _: &Posteriors) -> Result<Posteriors> {
        Err(no_fit())
    }

    fn recalibration(&self) -> Option<Recalibration> {
        self.0.first().map(|(_, recalibration)| recalibration.clone())
    }

    fn recalibration_by(&self, by: Option<CalibratedBy>) -> Option<Recalibration> {
        self.0
            .iter()
            .find(|(known, _)| *known == by)
            .map(|(_, recalibration)| recalibration.clone())
    }
}
