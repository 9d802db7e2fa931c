//! Each row's likelihood under each class.
//!
//! It is a linear pool of a scaling (BCTS) and of [`Kernels`] at four bandwidths, with the shares that
//! have the least leave-one-out log loss, and is then scaled again. Unless that is evidently better than
//! the first scaling alone, the scaling is kept. With two classes the pool is made monotone in the score.

use ls_calibrate::{Form, Isotonic, Scaling};
use ls_core::Posteriors;
use ls_core::ndarray::Array2;
use ls_kernels::{BANDWIDTHS, Panel, add_scaled, dot, vectorized};
use ls_quantify::Result;
use ls_quantify::calibration::LikelihoodModel;
use ls_store::State;

use crate::kernels::Kernels;
use crate::panels::{by_panels, stack};
use crate::sample::{FLOOR, RIDGE, Sample};

pub(crate) const KIND: &str = "likelihood";

/// The scaling, and each bandwidth.
const MEMBERS: usize = 1 + BANDWIDTHS;

/// The steps of EM that find the pool's shares.
const STEPS: usize = 200;

#[derive(Debug)]
pub(crate) enum Likelihood {
    Scaling(Scaling),
    Pool(Box<Pool>),
    Isotonic(Isotonic),
}

#[derive(Debug)]
pub(crate) struct Pool {
    first: Scaling,
    kernels: Kernels,
    shares: Vec<f64>,
    last: Scaling,
}

impl Likelihood {
    /// Also gives the sample's likelihoods, with each row left out of the kernels.
    pub(crate) fn fit(sample: &Sample) -> Result<(Self, Array2<f64>)> {
        let rows = sample.rows.posteriors();
        let labels = sample.rows.labels();
        let weights = sample.balanced_weights();
        let first = Scaling::fit_weighted(
            Form::BCTS,
            &rows.view(),
            labels,
            &weights,
            sample.floor,
            sample.ridge(),
        );
        let scaled = first.apply(&rows.view());
        // Kernels would find each row's relatives, and take that for a gain.
        if sample.rows.has_dependent_rows() {
            return Ok((Self::Scaling(first), scaled));
        }
        let Some((kernels, own)) = Kernels::fit(sample, &scaled, &weights)? else {
            return Ok((Self::Scaling(first), scaled));
        };

        let members =
            by_panels(&scaled, |first_row, scaled| members(&kernels, scaled, &own[first_row..]));
        let shares = best_shares(&members, labels, &weights);
        let pooled = stack(&Vec::from_iter(members.iter().map(|members| pooled(members, &shares))));
        let last = Scaling::fit_weighted(Form::BCTS, &pooled, labels, &weights, FLOOR, RIDGE);
        let left_out = last.apply(&pooled);
        if !sample.is_evident_gain([&scaled, &left_out], &weights, kernels.optimism()) {
            return Ok((Self::Scaling(first), scaled));
        }

        let is_rising = first.scales()[0] >= 0.0;
        let pool = Self::Pool(Box::new(Pool { first, kernels, shares, last }));
        if rows.n_classes() > 2 {
            return Ok((pool, left_out));
        }
        let isotonic = Isotonic::fit(rows, &weights, sample.floor, is_rising, |knots| {
            pool.likelihoods(knots)
        })?;
        let likelihoods = isotonic.likelihoods(rows);
        Ok((Self::Isotonic(isotonic), likelihoods))
    }

    pub(crate) fn is_optimal(&self) -> bool {
        match self {
            Self::Scaling(scaling) => scaling.is_optimal(),
            Self::Pool(pool) => pool.first.is_optimal() && pool.last.is_optimal(),
            Self::Isotonic(_) => true,
        }
    }

    pub(crate) fn restore(state: &State, n_classes: usize) -> Result<Self> {
        if let Ok(isotonic) = state.part("isotonic") {
            return Ok(Self::Isotonic(Isotonic::restore(isotonic, n_classes)?));
        }
        let first = Scaling::restore(state.part("first")?, n_classes)?;
        let Ok(kernels) = state.part("kernels") else { return Ok(Self::Scaling(first)) };
        Ok(Self::Pool(Box::new(Pool {
            first,
            kernels: Kernels::restore(kernels, n_classes)?,
            shares: state.vector("shares", MEMBERS)?,
            last: Scaling::restore(state.part("last")?, n_classes)?,
        })))
    }
}

impl LikelihoodModel for Likelihood {
    fn likelihoods(&self, rows: &Posteriors) -> Array2<f64> {
        match self {
            Self::Scaling(scaling) => scaling.apply(&rows.view()),
            Self::Isotonic(isotonic) => isotonic.likelihoods(rows),
            Self::Pool(pool) => stack(&by_panels(&rows.view(), |_, rows| {
                let members = members(&pool.kernels, pool.first.apply_to_panel(rows), &[]);
                pool.last.apply_to_panel(pooled(&members, &pool.shares))
            })),
        }
    }

    fn state(&self) -> State {
        let state = State::of_kind(KIND);
        match self {
            Self::Scaling(scaling) => state.with_part("first", scaling.state()),
            Self::Isotonic(isotonic) => state.with_part("isotonic", isotonic.state()),
            Self::Pool(pool) => state
                .with_part("first", pool.first.state())
                .with_part("kernels", pool.kernels.state())
                .with_numbers("shares", &pool.shares)
                .with_part("last", pool.last.state()),
        }
    }
}

/// Each member's likelihoods of some scaled rows.
fn members(kernels: &Kernels, scaled: Panel, own: &[Option<usize>]) -> Vec<Panel> {
    let densities = kernels.likelihoods(&scaled, own);
    [scaled].into_iter().chain(densities).collect()
}

fn pooled(members: &[Panel], shares: &[f64]) -> Panel {
    let mut pooled = Panel::zeros(members[0].n_rows(), members[0].n_columns());
    vectorized(
        #[inline(always)]
        || {
            for (member, &share) in members.iter().zip(shares) {
                for (sums, column) in pooled.columns_mut().zip(member.columns()) {
                    add_scaled(sums, share, column);
                }
            }
        },
    );
    pooled
}

/// The shares with the least weighted log loss. They are the proportions of a mixture, over each
/// member's likelihood of the true label.
fn best_shares(members: &[Vec<Panel>], labels: &[usize], weights: &[f64]) -> Vec<f64> {
    let of_label = |(row, &label): (usize, &usize)| -> [f64; MEMBERS] {
        let members = &members[row / Panel::MAX_ROWS];
        std::array::from_fn(|member| members[member].column(label)[row % Panel::MAX_ROWS] + FLOOR)
    };
    let of_labels = Vec::from_iter(labels.iter().enumerate().map(of_label));
    let mut shares = [1.0 / MEMBERS as f64; MEMBERS];
    for _ in 0..STEPS {
        let mut gradient = [0.0; MEMBERS];
        for (row, weight) in of_labels.iter().zip(weights) {
            add_scaled(&mut gradient, weight / dot(row, &shares), row);
        }
        shares = std::array::from_fn(|member| shares[member] * gradient[member]);
    }
    shares.to_vec()
}
