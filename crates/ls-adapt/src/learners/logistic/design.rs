use ls_kernels::Panel;

use crate::standardizer::Standardizer;

/// A block of rows in standard units, with a last column of ones.
pub(super) fn design(block: &[f64], units: &Standardizer) -> Panel {
    let n_features = units.means.len();
    let mut panel = Panel::from_rows(block.chunks_exact(n_features), n_features + 1);
    for ((column, mean), deviation) in panel.columns_mut().zip(&units.means).zip(&units.deviations)
    {
        for x in column.iter_mut() {
            *x = (*x - mean) / deviation;
        }
    }
    panel.column_mut(n_features).fill(1.0);
    panel
}
