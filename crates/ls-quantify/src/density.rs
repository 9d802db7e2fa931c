//! Kernel densities of each class's posteriors.

use ls_core::Posteriors;
use ls_kernels::{Panel, PointGroups, QUERIES, map_indices};

use crate::calibration::centred_logs;
use crate::holdout::Holdout;

/// Keeps the logarithm of a probability of 0 finite, and of a tiny one from dominating distances.
const LOG_FLOOR: f64 = 1e-12;

/// Where distances between posteriors are measured.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Space {
    Plain,
    /// Square roots, in which the distance is Hellinger's.
    Root,
    /// Centred logarithms, in which the distance is Aitchison's.
    LogRatio,
}

impl Space {
    /// The coordinates of posteriors that are given row by row.
    pub(crate) fn embed(self, rows: &[f64], n_classes: usize) -> Vec<f64> {
        match self {
            Self::Plain => rows.to_vec(),
            Self::Root => rows.iter().map(|value| value.sqrt()).collect(),
            Self::LogRatio => {
                let shifted = rows.iter().map(|value| value + LOG_FLOOR).collect::<Vec<_>>();
                let mut points = Vec::new();
                for mut panel in Panel::split(&shifted, n_classes) {
                    centred_logs(&mut panel, LOG_FLOOR);
                    panel.append_rows_to(&mut points);
                }
                points
            }
        }
    }
}

/// The holdout rows that the densities are made of.
#[derive(Debug)]
pub(crate) struct Support {
    /// Their posteriors, class after class.
    rows: Vec<f64>,
    sizes: Vec<usize>,
    /// For each holdout row, its position among them.
    pub(crate) positions: Vec<Option<usize>>,
}

impl Support {
    /// At most `per_class` rows of each class.
    pub(crate) fn new(holdout: &Holdout, per_class: usize) -> Self {
        let classes = holdout.spread_rows(per_class);
        let n = holdout.n_classes();
        let mut rows = Vec::new();
        let mut positions = vec![None; holdout.n_rows()];
        for (position, &row) in classes.iter().flatten().enumerate() {
            rows.extend_from_slice(&holdout.posteriors().as_slice()[row * n..][..n]);
            positions[row] = Some(position);
        }
        Self { rows, sizes: classes.iter().map(Vec::len).collect(), positions }
    }

    /// Densities with the kernel `exp(−γ d²)`. `gamma` is given the total variance of the points.
    pub(crate) fn densities(&self, space: Space, gamma: impl Fn(f64) -> f64) -> Densities {
        let n_classes = self.sizes.len();
        let mut points = space.embed(&self.rows, n_classes);
        let n_points = (points.len() / n_classes) as f64;
        let centre: Vec<f64> = (0..n_classes)
            .map(|j| points[j..].iter().step_by(n_classes).sum::<f64>() / n_points)
            .collect();
        subtract(&mut points, &centre);
        let variance = ls_kernels::dot(&points, &points) / n_points;
        Densities { space, groups: PointGroups::new(&points, &self.sizes, gamma(variance)), centre }
    }
}

#[derive(Debug)]
pub(crate) struct Densities {
    space: Space,
    /// Distances are taken from inner products, which are exact enough only near the origin.
    centre: Vec<f64>,
    groups: PointGroups,
}

impl Densities {
    /// For one block of rows: the class densities at each bandwidth, scaled to sum to 1 in each row.
    pub(crate) fn likelihoods<const LEVELS: usize>(&self, block: &Block<'_>) -> [Panel; LEVELS] {
        let mut queries = self.space.embed(block.rows, self.centre.len());
        subtract(&mut queries, &self.centre);
        let mut panels = self.groups.log_densities(&queries, block.left_out);
        for panel in &mut panels {
            panel.softmax();
        }
        panels
    }
}

fn subtract(rows: &mut [f64], centre: &[f64]) {
    for (value, centre) in rows.iter_mut().zip(centre.iter().cycle()) {
        *value -= centre;
    }
}

/// As many rows as the kernel takes at once.
pub(crate) struct Block<'a> {
    pub(crate) first_row: usize,
    pub(crate) rows: &'a [f64],
    left_out: &'a [Option<usize>],
}

/// Joins the results of `work` on each block, across threads. `left_out` is empty or, for the
/// holdout's own rows, [`Support::positions`].
pub(crate) fn map_blocks(
    rows: &Posteriors,
    left_out: &[Option<usize>],
    work: impl Fn(&Block<'_>) -> Vec<f64> + Send + Sync,
) -> Vec<f64> {
    let block = |index: usize| {
        let start = index * QUERIES;
        let end = rows.n_rows().min((index + 1) * QUERIES);
        let values = &rows.as_slice()[start * rows.n_classes()..end * rows.n_classes()];
        work(&Block {
            first_row: start,
            rows: values,
            left_out: left_out.get(start..end).unwrap_or_default(),
        })
    };
    map_indices(rows.n_rows().div_ceil(QUERIES), block).concat()
}
