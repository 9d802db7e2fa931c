//! Bounding the memory of a summary that keeps rows of likelihoods.
//!
//! Past a limit, the rows fall into fixed cells: by their most likely class, the odds of that class, and a
//! hash of the row. A cell keeps the weight of all its rows, and the one row with the least hash. That is
//! a stratified sample, and it does not depend on the order of the rows or on how they were split.

use ls_kernels::{Panel, mix};

/// A summary keeps 64 MiB of rows whole, and at least so many rows.
const MOST_VALUES: usize = 1 << 23;
const FEWEST_ROWS: usize = 100_000;

/// The odds of the most likely class fall into so many bins, each twice the one before, from these odds.
const BINS: usize = 16;
const LOWEST_ODDS: f64 = 1.0 / 16.0;

pub(crate) fn most_rows(n_classes: usize) -> usize {
    (MOST_VALUES / n_classes).max(FEWEST_ROWS)
}

/// One row for each cell that has any, with the cell's `Σ c w` and `Σ c w²`.
#[derive(Default)]
pub(crate) struct Pooled {
    pub(crate) panels: Vec<Panel>,
    pub(crate) masses: Vec<f64>,
    pub(crate) squares: Vec<f64>,
}

#[derive(Clone, Default)]
struct Cell {
    least_hash: u64,
    mass: f64,
    squares: f64,
}

/// Pools rows into at most half of the limit, or else one row for each class and bin.
pub(crate) fn pool(panels: Vec<Panel>, masses: &[f64], squares: &[f64]) -> Pooled {
    let width = panels[0].n_columns();
    let buckets = (most_rows(width) / (2 * width * BINS)).max(1);
    let mut cells = vec![Cell::default(); width * BINS * buckets];
    let mut kept = vec![0.0; cells.len() * width];
    let mut factors = masses.iter().zip(squares);
    for panel in panels {
        let mut values = Vec::new();
        panel.append_rows_to(&mut values);
        for (row, (mass, square)) in values.chunks_exact(width).zip(&mut factors) {
            let hash = mix(0, row.iter().map(|value| value.to_bits()));
            let index = stratum(row) * buckets + (hash % buckets as u64) as usize;
            let cell = &mut cells[index];
            if cell.mass == 0.0 || hash < cell.least_hash {
                cell.least_hash = hash;
                kept[index * width..][..width].copy_from_slice(row);
            }
            cell.mass += mass;
            cell.squares += square;
        }
    }

    let mut pooled = Pooled::default();
    let mut rows = Vec::new();
    for (cell, row) in
        cells.iter().zip(kept.chunks_exact(width)).filter(|(cell, _)| cell.mass > 0.0)
    {
        pooled.masses.push(cell.mass);
        pooled.squares.push(cell.squares);
        rows.push(row);
    }
    let panel = |rows: &[&[f64]]| Panel::from_rows(rows.iter().copied(), width);
    Pooled { panels: rows.chunks(Panel::MAX_ROWS).map(panel).collect(), ..pooled }
}

fn stratum(row: &[f64]) -> usize {
    let top = (0..row.len()).fold(0, |top, class| if row[class] > row[top] { class } else { top });
    let odds = row[top] / (row.iter().sum::<f64>() - row[top]);
    let doublings = ((odds / LOWEST_ODDS) as u32).max(1).ilog2();
    top * BINS + (doublings as usize).min(BINS - 1)
}

#[cfg(test)]
mod tests {
    use ls_kernels::{dot, matrix};

    use super::*;

    /// Rows of 1,000 classes have three cells for each class and bin. One row in 500 is sure of class 2.
    fn rows(numbers: std::ops::Range<usize>) -> Pooled {
        let row = |number: usize| {
            let share = (number * 7919 % 10_007) as f64 / 10_007.0;
            let first = if number % 500 == 7 { [0.0, 0.0, 1.0] } else { [share, 1.0 - share, 0.0] };
            first.into_iter().chain([0.0; 997])
        };
        let ones = vec![1.0; numbers.len()];
        let panels = Panel::split(&matrix(numbers.flat_map(row).collect(), 1000)).collect();
        pool(panels, &ones, &ones)
    }

    fn column(pooled: &Pooled, class: usize) -> Vec<f64> {
        pooled.panels.iter().flat_map(|panel| panel.column(class)).copied().collect()
    }

    #[test]
    fn a_rare_class_keeps_its_weight_however_the_rows_are_split() {
        let whole = rows(0..3000);
        assert!(whole.masses.len() <= 3 * 2 * BINS + 1);
        assert_eq!(whole.masses.iter().sum::<f64>(), 3000.0);
        assert_eq!(dot(&column(&whole, 2), &whole.masses), 6.0);

        let (late, early) = (rows(1234..3000), rows(0..1234));
        let masses = [late.masses, early.masses].concat();
        let joined = pool([late.panels, early.panels].concat(), &masses, &masses);
        assert_eq!((column(&joined, 0), joined.masses), (column(&whole, 0), whole.masses));
    }
}
