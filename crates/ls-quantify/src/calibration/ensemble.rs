//! The blend of models that gives each row its class likelihoods.
//!
//! Every model gives likelihoods that sum to 1 in each row: posteriors under a uniform prior. All
//! fitting weighs the classes equally, since the target may favour any of them.

use std::ops::Range;

use ls_core::Posteriors;
use ls_core::ndarray::{Array2, Axis};
use ls_kernels::{Panel, RowOrder, add_scaled, dot};

use super::kind::Calibration;
use super::scaling::Scaling;
use super::table::Table;
use crate::density::{Block, Densities, Space, Support, map_blocks};
use crate::error::Result;
use crate::holdout::Holdout;
use crate::internal::state::State;
use crate::logs::log_floor;
use crate::solve::{MixtureSum, Shape, Solution, maximize};

const SPACES: [Space; 2] = [Space::Root, Space::LogRatio];

/// The bandwidths in each space. Each is half of the one before.
const LEVELS: usize = 5;

/// The widest kernel is `exp(−4 d² / V)`, where `V` is the total variance in its space.
const WIDEST_GAMMA: f64 = 4.0;

/// Posteriors that vary less than this are all the same, but for rounding.
const SMALLEST_VARIANCE: f64 = 1e-16;

const N_MODELS: usize = 1 + SPACES.len() * LEVELS;

/// No class is ever ruled out by more than this factor.
const FLOOR: f64 = 1e-12;

/// The standard errors by which the kernels must lower the loss.
const CLEAR_GAIN: f64 = 2.0;

/// With more classes than this, and fewer rows than this for each, no density is worth estimating.
const MANY_CLASSES: usize = 100;
const FEWEST_ROWS: usize = 25;

/// The kernels are tried on every 16th row, then every 4th, then all, in samples of at least this many.
const STRIDES: [usize; 3] = [16, 4, 1];
const FEWEST_TRIED: usize = 500;

/// A sample ends the trial if its gain would, on all the rows, be under this many standard errors.
const PROMISING_GAIN: f64 = 1.5;

/// Up to so many likelihoods are kept from choosing the shares, and not worked out again for the blend.
const MOST_KEPT: usize = 1 << 22;

/// The pull of each temperature towards 1, in rows. The blend is nearly calibrated already.
const FIRST_RIDGE: f64 = 1e-3;
const LAST_RIDGE: f64 = 1.0;

#[derive(Debug)]
pub(crate) struct Ensemble {
    form: Form,
    pub(crate) is_optimal: bool,
}

#[derive(Debug)]
enum Form {
    Blend {
        models: Box<Models>,
        shares: Vec<f64>,
        recalibration: Scaling,
    },
    /// The first model alone, where the kernels would add nothing to it.
    Scaled(Scaling),
    /// For two classes, the blend is put in order and looked up.
    Table(Table),
}

impl Ensemble {
    /// Also returns the holdout's likelihoods, with each row left out of the densities.
    pub(crate) fn fit(holdout: &Holdout, support_per_class: usize) -> Result<(Self, Array2<f64>)> {
        let rows = holdout.posteriors();
        let labels = holdout.labels();
        let weights = balanced_weights(holdout);

        let floor = log_floor(rows.as_slice());
        let bcts =
            Scaling::fit(Calibration::Bcts, &rows.view(), labels, &weights, floor, FIRST_RIDGE);
        let alone = |bcts: Scaling| {
            let out_of_sample = bcts.apply(&rows.view());
            Ok((Self { is_optimal: bcts.is_optimal, form: Form::Scaled(bcts) }, out_of_sample))
        };
        if holdout.n_classes() > MANY_CLASSES
            && holdout.n_rows() < FEWEST_ROWS * holdout.n_classes()
        {
            return alone(bcts);
        }
        let (support, positions) = Support::new(holdout, support_per_class);
        let gamma = |variance: f64| WIDEST_GAMMA / variance.max(SMALLEST_VARIANCE);
        let densities = SPACES.map(|space| support.densities(space, gamma));
        let models = Models { bcts, support, densities };

        let Some((blend, kept)) = models.best_shares(holdout, &positions, &weights)? else {
            return alone(models.bcts);
        };
        let blended = kept.map_or_else(
            || models.blend(rows, &positions, &blend.point),
            |all| blend_kept(&all, &blend.point),
        );
        let recalibration =
            Scaling::fit(Calibration::Bcts, &blended, labels, &weights, FLOOR, LAST_RIDGE);
        let is_optimal = blend.is_optimal && models.bcts.is_optimal && recalibration.is_optimal;
        let out_of_sample = recalibration.apply(&blended);
        let is_rising = models.bcts.scales[0] >= 0.0;
        let form = Form::Blend { models: Box::new(models), shares: blend.point, recalibration };
        let ensemble = Self { form, is_optimal };
        if holdout.n_classes() > 2 {
            return Ok((ensemble, out_of_sample));
        }
        let (table, raw) = Table::fit(rows, &weights, &out_of_sample, floor, is_rising, |rows| {
            ensemble.likelihoods(rows)
        })?;
        let out_of_sample = table.left_out(&raw, rows, &out_of_sample);
        Ok((Self { form: Form::Table(table), is_optimal }, out_of_sample))
    }

    pub(crate) fn likelihoods(&self, rows: &Posteriors) -> Array2<f64> {
        match &self.form {
            Form::Blend { models, shares, recalibration } => {
                recalibration.apply(&models.blend(rows, &[], shares))
            }
            Form::Scaled(bcts) => bcts.apply(&rows.view()),
            Form::Table(table) => table.likelihoods(rows),
        }
    }

    pub(crate) fn state(&self) -> State {
        let state = State::of_kind("ensemble").with_flag("is_optimal", self.is_optimal);
        match &self.form {
            Form::Blend { models, shares, recalibration } => state
                .with_part("bcts", models.bcts.state())
                .with_part("support", models.support.state())
                .with_parts("densities", models.densities.iter().map(Densities::state))
                .with_numbers("shares", shares)
                .with_part("recalibration", recalibration.state()),
            Form::Scaled(bcts) => state.with_part("scaled", bcts.state()),
            Form::Table(table) => state.with_part("table", table.state()),
        }
    }

    pub(crate) fn restore(state: &State, n_classes: usize) -> Result<Self> {
        let is_optimal = state.flag("is_optimal")?;
        if let Ok(table) = state.part("table") {
            return Ok(Self { form: Form::Table(Table::restore(table, n_classes)?), is_optimal });
        }
        if let Ok(bcts) = state.part("scaled") {
            return Ok(Self { form: Form::Scaled(Scaling::restore(bcts, n_classes)?), is_optimal });
        }
        let support = Support::restore(state.part("support")?, n_classes)?;
        let [first, second] = state.parts("densities")? else {
            return Err(State::damaged("densities"));
        };
        let densities =
            [Densities::restore(first, &support)?, Densities::restore(second, &support)?];
        let bcts = Scaling::restore(state.part("bcts")?, n_classes)?;
        let form = Form::Blend {
            models: Box::new(Models { bcts, support, densities }),
            shares: state.vector("shares", N_MODELS)?,
            recalibration: Scaling::restore(state.part("recalibration")?, n_classes)?,
        };
        Ok(Self { form, is_optimal })
    }
}

/// The blend of the likelihoods that [`Models::of_labels`] kept.
fn blend_kept(all: &Array2<f64>, shares: &[f64]) -> Array2<f64> {
    let n_classes = all.ncols() / N_MODELS - 1;
    let mut blend = Array2::zeros((all.nrows(), n_classes));
    for (sums, row) in blend.row_slices_mut().zip(all.row_slices()) {
        for (likelihoods, &share) in row[N_MODELS..].chunks_exact(n_classes).zip(shares) {
            add_scaled(sums, share, likelihoods);
        }
    }
    blend
}

/// Whether the blend's log loss is so many standard errors below that of the scaling alone, which is
/// its first model. The kernels are nearly all of a target row's cost.
fn gains(of_labels: &Array2<f64>, weights: &[f64], shares: &[f64], errors: f64) -> bool {
    let gains: Vec<f64> =
        of_labels.row_slices().map(|row| (dot(row, shares) / row[0]).ln()).collect();
    let gain = dot(&gains, weights);
    let variance: f64 =
        gains.iter().zip(weights).map(|(row, weight)| (weight * (row - gain)).powi(2)).sum();
    gain > errors * variance.sqrt() && shares[0] < 1.0 - FLOOR.sqrt()
}

/// Row weights that sum to 1, and are the same in total for each class.
///
/// The exception is a lone row whose own class has a probability of 0, as cross-validation leaves
/// the only row of a class. It looks like a row of another class, and must not claim all such rows.
fn balanced_weights(holdout: &Holdout) -> Vec<f64> {
    let counts = holdout.counts();
    let weight = |(row, &label): (&[f64], &usize)| {
        let is_unknown = counts[label] == 1 && row[label] == 0.0;
        1.0 / if is_unknown { holdout.n_rows() } else { counts[label] } as f64
    };
    let weights: Vec<f64> = holdout.posteriors().rows().zip(holdout.labels()).map(weight).collect();
    let total: f64 = weights.iter().sum();
    weights.into_iter().map(|weight| weight / total).collect()
}

#[derive(Debug)]
struct Models {
    bcts: Scaling,
    support: Support,
    densities: [Densities; SPACES.len()],
}

impl Models {
    /// Gives `visit` each model's index and likelihoods. A space with no share is skipped.
    fn visit(&self, block: &Block<'_>, shares: &[f64], mut visit: impl FnMut(usize, &Panel)) {
        let calibrated = self.bcts.apply(&block.rows);
        visit(0, &Panel::from_rows(calibrated.row_slices(), calibrated.ncols()));
        for (space, densities) in self.densities.iter().enumerate() {
            let first = 1 + space * LEVELS;
            if shares[first..first + LEVELS].iter().any(|&share| share > 0.0) {
                for (level, panel) in densities.likelihoods::<LEVELS>(block).iter().enumerate() {
                    visit(first + level, panel);
                }
            }
        }
    }

    /// The shares with the least weighted log loss, unless the kernels do not earn theirs. Choosing them
    /// is itself a mixture problem, over each model's likelihood of the true label. All the models'
    /// likelihoods come too, if they are few enough to keep.
    fn best_shares(
        &self,
        holdout: &Holdout,
        left_out: &[Range<usize>],
        weights: &[f64],
    ) -> Result<Option<(Solution, Option<Array2<f64>>)>> {
        // Two classes get a table, which costs the same with the kernels as without.
        let is_free = holdout.n_classes() == 2;
        let is_tried = |stride: &usize| {
            *stride == 1 || (!is_free && holdout.n_rows() >= stride * FEWEST_TRIED)
        };
        let mut best = None;
        for stride in STRIDES.into_iter().filter(is_tried) {
            let rows: Vec<usize> = (0..holdout.n_rows()).step_by(stride).collect();
            let keeps = stride == 1 && rows.len() * holdout.n_classes() * N_MODELS <= MOST_KEPT;
            let all = self.of_labels(holdout, left_out, &rows, keeps)?;
            let of_labels = all.slice_axis(Axis(1), (..N_MODELS).into()).to_owned();
            let total: f64 =
                if stride == 1 { 1.0 } else { rows.iter().map(|&row| weights[row]).sum() };
            let weights: Vec<f64> = rows.iter().map(|&row| weights[row] / total).collect();
            let panels: Vec<Panel> = Panel::split(&of_labels).collect();
            let mut log_likelihood = MixtureSum::new(&panels, weights.clone(), Shape::Log);
            let shares = maximize(&mut log_likelihood, &[1.0 / N_MODELS as f64; N_MODELS])?;
            let errors =
                if stride == 1 { CLEAR_GAIN } else { PROMISING_GAIN / (stride as f64).sqrt() };
            if !is_free && !gains(&of_labels, &weights, &shares.point, errors) {
                return Ok(None);
            }
            best = Some((shares, keeps.then_some(all)));
        }
        Ok(best)
    }

    /// Each model's likelihood of the true label, for some of the holdout's rows. If it `keeps` them, each
    /// model's likelihoods of all the classes follow.
    fn of_labels(
        &self,
        holdout: &Holdout,
        left_out: &[Range<usize>],
        rows: &[usize],
        keeps: bool,
    ) -> Result<Array2<f64>> {
        let n_kept = if keeps { holdout.n_classes() } else { 0 };
        let left_out: Vec<_> = rows.iter().map(|&row| left_out[row].clone()).collect();
        Ok(map_blocks(&holdout.posteriors().select(rows)?, &left_out, |block| {
            let rows = &rows[block.first_row..][..block.rows.nrows()];
            let mut likelihoods = Array2::from_elem((rows.len(), N_MODELS * (1 + n_kept)), FLOOR);
            self.visit(block, &[1.0; N_MODELS], |model, panel| {
                for (position, &row) in rows.iter().enumerate() {
                    likelihoods[[position, model]] += panel.column(holdout.labels()[row])[position];
                    for class in 0..n_kept {
                        likelihoods[[position, N_MODELS + model * n_kept + class]] =
                            panel.column(class)[position];
                    }
                }
            });
            likelihoods
        }))
    }

    fn blend(&self, rows: &Posteriors, left_out: &[Range<usize>], shares: &[f64]) -> Array2<f64> {
        map_blocks(rows, left_out, |block| {
            let mut blend = Panel::zeros(block.rows.nrows(), block.rows.ncols());
            self.visit(block, shares, |model, panel| {
                for (sums, column) in blend.columns_mut().zip(panel.columns()) {
                    add_scaled(sums, shares[model], column);
                }
            });
            blend.to_array()
        })
    }
}
