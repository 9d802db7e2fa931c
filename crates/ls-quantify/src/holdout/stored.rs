//! A holdout as it is saved.

use std::sync::Arc;

use ls_core::ndarray::Axis;
use ls_core::{ClassId, Classes, Posteriors};
use ls_kernels::mix;
use ls_store::State;

use super::Holdout;
use crate::design::Design;
use crate::error::Result;

impl Holdout {
    /// A hash of its rows and training prior at single precision, which saving does not change.
    pub fn checksum(&self) -> u64 {
        let numbers = self.posteriors().as_slice().iter().chain(self.train_prior.iter());
        let words = numbers.map(|&number| u64::from((number as f32).to_bits()));
        self.checksum
            .unwrap_or_else(|| mix(0, words.chain(self.labels().iter().map(|&label| label as u64))))
    }

    /// The rows are sorted, so that they cannot be matched to those of a file by their order.
    pub fn state(&self) -> State {
        let order = self.spread_rows(usize::MAX).concat();
        let state = match self.design() {
            Some(design) => State::default()
                .with_part("design", design.state())
                .with_numbers("label_prior", self.label_prior().iter()),
            None => State::default(),
        };
        state
            .with_texts("classes", self.classes().iter().map(ClassId::name))
            .with_matrix("posteriors", &self.posteriors().view().select(Axis(0), &order))
            .with_indices("labels", order.iter().map(|&row| self.labels()[row]))
            .with_numbers("train_prior", self.train_prior.iter())
            .with_flag("is_calibrated", self.is_calibrated())
            .with_word("identity", self.identity())
            .with_word("checksum", self.checksum())
    }

    /// Opens a [`state`](Self::state).
    ///
    /// # Errors
    ///
    /// [`Error::Stored`](crate::Error::Stored) if it is damaged.
    pub fn restore(state: &State) -> Result<Self> {
        let classes = Classes::new(state.texts("classes")?)?;
        let n_classes = classes.n_classes();
        let labels = state.indices("labels", n_classes)?;
        let posteriors = Posteriors::new(state.matrix("posteriors", (labels.len(), n_classes))?)?;
        let identity = state.word("identity")?;
        let mut holdout = Self::with_ids(posteriors, classes.ids(), labels, Some(identity))?;
        Arc::get_mut(&mut holdout.rows).expect("it is new").is_calibrated =
            state.flag("is_calibrated")?;
        if let Ok(design) = state.part("design") {
            let design = Design::restore(design, n_classes)?;
            holdout = holdout.with_design(Some(design), state.prior("label_prior", n_classes)?);
        }
        let holdout = holdout.with_train_prior(state.prior("train_prior", n_classes)?)?;
        Ok(Self { checksum: state.word("checksum").ok(), ..holdout })
    }
}
