//! The mix of the classes whose shares of some cells are nearest to a target's.

use std::ops::Range;

use ls_core::ndarray::Array2;
use ls_kernels::{Panel, RowOrder};

use crate::error::{Error, Result};
use crate::solve::{MixtureSum, Shape, Solution, maximize};

/// So many halvings leave a share exact to 10⁻¹².
const HALVINGS: usize = 40;

/// The cells that the target and some class are both in. `shares` has a row for each cell.
fn shared(shares: &Array2<f64>, target: &[f64], cells: Range<usize>) -> Result<Vec<usize>> {
    let is_shared = |&cell: &usize| {
        target[cell] > 0.0 && shares.row_slice(cell).iter().any(|&share| share > 0.0)
    };
    Some(Vec::from_iter(cells.filter(is_shared)))
        .filter(|cells| !cells.is_empty())
        .ok_or(Error::Unexplained)
}

/// The least squared Hellinger distance over some cells is the greatest `Σ sqrt(target × mixture)`. The point is a multiple of the mix.
pub(super) fn least_hellinger(
    shares: &Array2<f64>,
    target: &[f64],
    cells: Range<usize>,
    start: &[f64],
) -> Result<Solution> {
    let total: f64 = target[cells.clone()].iter().sum();
    let shared = shared(shares, target, cells)?;
    let panel = |cells: &[usize]| {
        Panel::from_rows(cells.iter().map(|&cell| shares.row_slice(cell)), start.len())
    };
    let panels: Vec<Panel> = shared.chunks(Panel::MAX_ROWS).map(panel).collect();
    let roots = shared.iter().map(|&cell| target[cell].sqrt() / total).collect();
    maximize(&mut MixtureSum::new(&panels, roots, Shape::Root), start)
}

/// For two classes, the mix `p` with the least `Σ p ln(2p / (p + t)) + t ln(2t / (p + t))`. That is convex.
pub(super) fn least_topsoe(
    shares: &Array2<f64>,
    target: &[f64],
    start: &[f64],
) -> Result<Solution> {
    let cells = shared(shares, target, 0..target.len())?;
    // Each class's shares sum to 1, so the slope's terms in ln 2 cancel, and empty cells add nothing.
    let slope = |share: f64| -> f64 {
        let term = |&cell: &usize| {
            let rise = shares[[cell, 1]] - shares[[cell, 0]];
            let mix = (1.0 - share) * shares[[cell, 0]] + share * shares[[cell, 1]];
            rise * (mix / (mix + target[cell])).ln()
        };
        cells.iter().map(term).sum()
    };
    let share = match (slope(0.0) >= 0.0, slope(1.0) <= 0.0) {
        (true, true) => start[1],
        (true, false) => 0.0,
        (false, true) => 1.0,
        (false, false) => {
            let (mut low, mut high) = (0.0, 1.0);
            for _ in 0..HALVINGS {
                let middle = f64::midpoint(low, high);
                (low, high) = if slope(middle) < 0.0 { (middle, high) } else { (low, middle) };
            }
            f64::midpoint(low, high)
        }
    };
    Ok(Solution::new(vec![1.0 - share, share], true))
}
