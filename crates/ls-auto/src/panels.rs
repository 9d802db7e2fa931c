//! Working on rows a panel at a time.

use ls_core::ndarray::{Array2, ArrayRef2};
use ls_kernels::{Panel, RowOrder, map_if_large, matrix};

/// The operations that the likelihood spends on one probability, about.
const COST: usize = 500;

/// The result of `work` on each panel of the rows, given the number of its first row.
pub(crate) fn by_panels<T: Send>(
    rows: &ArrayRef2<f64>,
    work: impl Fn(usize, Panel) -> T + Send + Sync,
) -> Vec<T> {
    let width = rows.ncols();
    let blocks = Vec::from_iter(rows.flat().chunks(Panel::MAX_ROWS * width));
    map_if_large(COST * rows.len(), blocks.len(), |block| {
        work(block * Panel::MAX_ROWS, Panel::from_rows(blocks[block].chunks_exact(width), width))
    })
}

/// The rows of some panels, as one matrix.
pub(crate) fn stack(panels: &[Panel]) -> Array2<f64> {
    let width = panels.first().map_or(0, Panel::n_columns);
    let mut values = Vec::with_capacity(width * panels.iter().map(Panel::n_rows).sum::<usize>());
    for panel in panels {
        panel.append_rows_to(&mut values);
    }
    matrix(values, width)
}
