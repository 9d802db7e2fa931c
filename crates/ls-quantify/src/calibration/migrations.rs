//! The calibration of release 0.2's `auto`, as far as it takes to serve rows from the files that hold it.
//!
//! It blends a scaling with kernel densities of holdout rows, in two spaces and at five bandwidths each.

use std::sync::Arc;

use ls_calibrate::Isotonic;
use ls_calibrate::Scaling;
use ls_core::Posteriors;
use ls_core::ndarray::Array2;
use ls_kernels::{Panel, RowOrder, add_scaled};
use ls_store::State;

use super::likelihood_model::LikelihoodModel;
use crate::density::{Block, Densities, Support, map_blocks};
use crate::error::Result;

const BANDWIDTHS: usize = 5;

/// Opens a state of the kind `ensemble`, which release 0.2's `auto` wrote.
///
/// # Errors
///
/// [`Error::Stored`](crate::Error::Stored) if it is damaged.
pub fn restore_kernel_blend(state: &State, n_classes: usize) -> Result<Arc<dyn LikelihoodModel>> {
    let form = if let Ok(table) = state.part("table") {
        Form::Isotonic(Isotonic::restore(table, n_classes)?)
    } else if let Ok(scaling) = state.part("scaled") {
        Form::Scaling(Scaling::restore(scaling, n_classes)?)
    } else {
        Form::Blend(Blend::restore(state, n_classes)?)
    };
    Ok(Arc::new(Stored { form, state: state.clone() }))
}

#[derive(Debug)]
struct Stored {
    form: Form,
    /// It is written again as it was read.
    state: State,
}

#[derive(Debug)]
enum Form {
    Isotonic(Isotonic),
    Scaling(Scaling),
    Blend(Blend),
}

impl LikelihoodModel for Stored {
    fn likelihoods(&self, rows: &Posteriors) -> Array2<f64> {
        match &self.form {
            Form::Isotonic(isotonic) => isotonic.likelihoods(rows),
            Form::Scaling(scaling) => scaling.apply(&rows.view()),
            Form::Blend(blend) => blend.last.apply(&map_blocks(rows, &[], |block| blend.of(block))),
        }
    }

    fn state(&self) -> State {
        self.state.clone()
    }
}

#[derive(Debug)]
struct Blend {
    first: Scaling,
    spaces: Vec<Densities>,
    /// That of the first scaling, and then of each space's bandwidths.
    shares: Vec<f64>,
    last: Scaling,
}

impl Blend {
    fn restore(state: &State, n_classes: usize) -> Result<Self> {
        let support = Support::restore(state.part("support")?, n_classes)?;
        let spaces = state.parts("densities")?;
        Ok(Self {
            first: Scaling::restore(state.part("bcts")?, n_classes)?,
            spaces: spaces
                .iter()
                .map(|space| Densities::restore(space, &support))
                .collect::<Result<_>>()?,
            shares: state.vector("shares", 1 + spaces.len() * BANDWIDTHS)?,
            last: Scaling::restore(state.part("recalibration")?, n_classes)?,
        })
    }

    fn of(&self, block: &Block<'_>) -> Array2<f64> {
        let scaled = self.first.apply(&block.rows) * self.shares[0];
        let mut blend = Panel::from_rows(scaled.row_slices(), scaled.ncols());
        for (space, shares) in self.spaces.iter().zip(self.shares[1..].chunks(BANDWIDTHS)) {
            if shares.iter().all(|&share| share == 0.0) {
                continue;
            }
            for (densities, &share) in space.likelihoods::<BANDWIDTHS>(block).iter().zip(shares) {
                for (sums, column) in blend.columns_mut().zip(densities.columns()) {
                    add_scaled(sums, share, column);
                }
            }
        }
        blend.to_array()
    }
}
