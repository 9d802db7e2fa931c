//! The cells in which the tests count rows: predicted class × tercile of some value.

use ls_store::State;

use ls_quantify::Result;

/// Terciles show a change in the value, and still leave enough rows in each cell.
const BINS: usize = 3;

/// A predicted class gets fewer bins, unless each would have this many holdout rows.
const FEWEST_ROWS_PER_BIN: usize = 5;

#[derive(Debug)]
pub(crate) struct Cells {
    /// For each predicted class, the values at which its second and later bins start.
    edges: Vec<Vec<f64>>,
    /// Each predicted class's first cell.
    starts: Vec<usize>,
    pub(crate) len: usize,
}

impl Cells {
    fn new(edges: Vec<Vec<f64>>) -> Self {
        let mut starts = Vec::new();
        let mut len = 0;
        for class_edges in &edges {
            starts.push(len);
            len += class_edges.len() + 1;
        }
        Self { edges, starts, len }
    }

    /// `rows` gives each row's predicted class and value.
    pub(crate) fn fit(rows: impl Iterator<Item = (usize, f64)>, n_classes: usize) -> Self {
        let mut values = vec![Vec::new(); n_classes];
        for (class, value) in rows {
            values[class].push(value);
        }
        Self::new(values.into_iter().map(quantiles).collect())
    }

    /// The cell of a row.
    pub(crate) fn of(&self, (class, value): (usize, f64)) -> usize {
        self.starts[class] + self.edges[class].iter().filter(|&&edge| value >= edge).count()
    }

    /// The sum of the cells' values for each predicted class.
    pub(crate) fn by_class(&self, values: &[f64]) -> Vec<f64> {
        let sum =
            |(&start, edges): (&usize, &Vec<f64>)| values[start..][..=edges.len()].iter().sum();
        self.starts.iter().zip(&self.edges).map(sum).collect()
    }

    /// The lowest bin of each predicted class that has several.
    pub(crate) fn lowest(&self) -> impl Iterator<Item = usize> {
        self.starts
            .iter()
            .zip(&self.edges)
            .filter(|(_, edges)| !edges.is_empty())
            .map(|(&start, _)| start)
    }

    pub(crate) fn state(&self) -> impl Iterator<Item = State> {
        self.edges.iter().map(|edges| State::default().with_numbers("edges", edges))
    }

    pub(crate) fn restore(parts: &[State], n_classes: usize) -> Result<Self> {
        State::check("cells", parts.len() == n_classes)?;
        Ok(Self::new(
            parts.iter().map(|part| part.numbers("edges")).collect::<ls_store::Result<_>>()?,
        ))
    }
}

/// The edges of bins with equal numbers of these values, less any that would leave a bin empty.
fn quantiles(mut values: Vec<f64>) -> Vec<f64> {
    values.sort_unstable_by(f64::total_cmp);
    let n_bins = (values.len() / FEWEST_ROWS_PER_BIN).min(BINS);
    let mut edges: Vec<f64> = (1..n_bins).map(|bin| values[bin * values.len() / n_bins]).collect();
    edges.dedup();
    edges.retain(|&edge| edge > values[0]);
    edges
}
