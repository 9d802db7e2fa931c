//! Kernel densities of each class's posteriors.

use std::ops::Range;

use ls_calibrate::centred_logs;
use ls_core::Posteriors;
use ls_core::ndarray::{Array2, ArrayRef2, ArrayView2, Axis};
use ls_kernels::{Panel, PointGroups, QUERIES, RowOrder, dot, map_indices, matrix};
use ls_store::State;

use crate::error::Result;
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
    fn name(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Root => "root",
            Self::LogRatio => "log_ratio",
        }
    }

    /// The coordinates of each row of posteriors.
    fn embed(self, rows: &ArrayRef2<f64>) -> Array2<f64> {
        match self {
            Self::Plain => rows.to_owned(),
            Self::Root => rows.mapv(f64::sqrt),
            Self::LogRatio => {
                let mut points = Vec::with_capacity(rows.len());
                for mut panel in Panel::split(&rows.mapv(|value| value + LOG_FLOOR)) {
                    centred_logs(&mut panel, LOG_FLOOR);
                    panel.append_rows_to(&mut points);
                }
                matrix(points, rows.ncols())
            }
        }
    }
}

/// The holdout rows that the densities are made of.
#[derive(Debug)]
pub(crate) struct Support {
    /// Their posteriors, class after class.
    rows: Array2<f64>,
    sizes: Vec<usize>,
}

impl Support {
    /// At most `per_class` rows of each class, and where each holdout row or its copies are among them.
    pub(crate) fn new(holdout: &Holdout, per_class: usize) -> (Self, Vec<Range<usize>>) {
        let classes = holdout.spread_rows(per_class);
        let posteriors = holdout.posteriors().view();
        let mut values = Vec::new();
        // Duplicates are neighbours in the order of `spread_rows`.
        let mut of_originals = vec![0..0; holdout.n_rows()];
        for (position, &row) in classes.iter().flatten().enumerate() {
            values.extend_from_slice(posteriors.row_slice(row));
            let range = &mut of_originals[holdout.duplicates().original(row)];
            *range = position - range.len()..position + 1;
        }
        let position = |row| of_originals[holdout.duplicates().original(row)].clone();
        let positions = (0..holdout.n_rows()).map(position).collect();
        let sizes = classes.iter().map(Vec::len).collect();
        (Self { rows: matrix(values, holdout.n_classes()), sizes }, positions)
    }

    /// Densities with the kernel `exp(−γ d²)`. `gamma` is given the total variance of the points.
    pub(crate) fn densities(&self, space: Space, gamma: impl Fn(f64) -> f64) -> Densities {
        let mut points = space.embed(&self.rows);
        let n_points = points.nrows() as f64;
        let mut centre = vec![0.0; points.ncols()];
        for point in points.row_slices() {
            ls_kernels::add(&mut centre, point);
        }
        for sum in &mut centre {
            *sum /= n_points;
        }
        subtract(&mut points, &centre);
        let gamma = gamma(dot(points.flat(), points.flat()) / n_points);
        Densities { space, gamma, centre, groups: PointGroups::new(&points, &self.sizes, gamma) }
    }

    pub(crate) fn restore(state: &State, n_classes: usize) -> Result<Self> {
        let sizes = state.indices("sizes", u32::MAX as usize)?;
        State::check("sizes", sizes.len() == n_classes && !sizes.contains(&0))?;
        Ok(Self { rows: state.matrix("rows", (sizes.iter().sum(), n_classes))?, sizes })
    }
}

#[derive(Debug)]
pub(crate) struct Densities {
    space: Space,
    gamma: f64,
    /// Distances are taken from inner products, which are exact enough only near the origin.
    centre: Vec<f64>,
    groups: PointGroups,
}

impl Densities {
    /// For one block of rows: the class densities at each bandwidth, scaled to sum to 1 in each row.
    pub(crate) fn likelihoods<const LEVELS: usize>(&self, block: &Block<'_>) -> [Panel; LEVELS] {
        let mut queries = self.space.embed(&block.rows);
        subtract(&mut queries, &self.centre);
        let mut panels = self.groups.log_densities(&queries, block.left_out);
        for panel in &mut panels {
            panel.softmax();
        }
        panels
    }

    /// For one block of rows: the mean of the kernel over each class's points.
    pub(crate) fn kernel_means(&self, block: &Block<'_>) -> Array2<f64> {
        let mut queries = self.space.embed(&block.rows);
        subtract(&mut queries, &self.centre);
        let [logs] = self.groups.log_densities(&queries, block.left_out);
        let mut means = logs.to_array();
        for (row, query) in means.row_slices_mut().zip(queries.row_slices()) {
            let left_out = self.gamma * dot(query, query);
            for log in row.iter_mut() {
                *log -= left_out;
            }
            ls_kernels::exp(row);
        }
        means
    }

    /// All but the support, which several densities may share.
    pub(crate) fn state(&self) -> State {
        State::of_kind(self.space.name())
            .with_number("gamma", self.gamma)
            .with_numbers("centre", &self.centre)
    }

    pub(crate) fn restore(state: &State, support: &Support) -> Result<Self> {
        let name = state.kind()?;
        let space = [Space::Plain, Space::Root, Space::LogRatio]
            .into_iter()
            .find(|space| space.name() == name);
        let space = space.ok_or_else(|| State::unknown(name))?;
        let gamma = state.number("gamma")?;
        let centre = state.vector("centre", support.sizes.len())?;
        let mut points = space.embed(&support.rows);
        subtract(&mut points, &centre);
        Ok(Self { space, gamma, centre, groups: PointGroups::new(&points, &support.sizes, gamma) })
    }
}

fn subtract(points: &mut Array2<f64>, centre: &[f64]) {
    for point in points.row_slices_mut() {
        for (value, centre) in point.iter_mut().zip(centre) {
            *value -= centre;
        }
    }
}

/// As many rows as the kernel takes at once.
pub(crate) struct Block<'a> {
    pub(crate) rows: ArrayView2<'a, f64>,
    left_out: &'a [Range<usize>],
}

/// Stacks the results of `work` on each block, across threads. `left_out` is empty or, for the
/// holdout's own rows, their positions in the [`Support`].
pub(crate) fn map_blocks(
    rows: &Posteriors,
    left_out: &[Range<usize>],
    work: impl Fn(&Block<'_>) -> Array2<f64> + Send + Sync,
) -> Array2<f64> {
    let view = rows.view();
    let results = map_indices(rows.n_rows().div_ceil(QUERIES), |index| {
        let range = index * QUERIES..rows.n_rows().min((index + 1) * QUERIES);
        work(&Block {
            rows: view.slice_axis(Axis(0), range.clone().into()),
            left_out: left_out.get(range).unwrap_or_default(),
        })
    });
    let parts: Vec<&[f64]> = results.iter().map(|result| result.flat()).collect();
    matrix(parts.concat(), results[0].ncols())
}
