//! Covariates as the terms of a model.

use std::fmt;

use ls_core::ndarray::Array2;

use super::error::Error;

/// A larger model would need tens of thousands of labels.
const MOST_TERMS: usize = 500;

/// A term's position, and its value in one row.
pub(super) type Cell = (usize, f64);

/// A column that a class's share may depend on.
#[derive(Clone, Debug)]
pub struct Covariate {
    pub(super) name: String,
    values: Values,
}

#[derive(Clone, Debug)]
enum Values {
    Numbers(Vec<Option<f64>>),
    Categories(Vec<String>, Vec<Option<usize>>),
}

impl Covariate {
    /// A number for each row, or `None` where it is missing. It gives one term.
    pub fn numbers(name: impl Into<String>, values: Vec<Option<f64>>) -> Self {
        Self { name: name.into(), values: Values::Numbers(values) }
    }

    /// Each row's position among some `categories`. The first that has rows is the reference, and each other gives a term.
    pub fn categories(
        name: impl Into<String>,
        categories: Vec<String>,
        positions: Vec<Option<usize>>,
    ) -> Self {
        Self { name: name.into(), values: Values::Categories(categories, positions) }
    }

    pub(super) fn check(&self, rows: usize) -> Result<(), Error> {
        let is_valid = match &self.values {
            Values::Numbers(values) => {
                values.len() == rows && values.iter().flatten().all(|value| value.is_finite())
            }
            Values::Categories(names, positions) => {
                positions.len() == rows
                    && positions.iter().flatten().all(|&position| position < names.len())
            }
        };
        if is_valid { Ok(()) } else { Err(Error::Values { covariate: self.name.clone(), rows }) }
    }

    pub(super) fn has_value(&self, row: usize) -> bool {
        match &self.values {
            Values::Numbers(values) => values[row].is_some(),
            Values::Categories(_, positions) => positions[row].is_some(),
        }
    }

    /// Its categories, if it has any.
    pub(super) fn category_names(&self) -> Option<&[String]> {
        if let Values::Categories(names, _) = &self.values { Some(names) } else { None }
    }

    /// The position of a row's category, or 0 if it has none.
    pub(super) fn category(&self, row: usize) -> usize {
        match &self.values {
            Values::Numbers(_) => 0,
            Values::Categories(_, positions) => positions[row].unwrap_or(0),
        }
    }
}

/// What a coefficient measures, with the other covariates held fixed. It displays as the term's name: `intercept`,
/// `covariate` or `covariate=category`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each variant documents its fields")]
pub enum TermKind {
    /// The level where each number is 0 and each category is the reference.
    Intercept,
    /// The change for one more of a numeric covariate.
    Slope { covariate: String },
    /// The difference of a covariate's category from its reference.
    Contrast { covariate: String, category: String, reference: String },
}

impl fmt::Display for TermKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Intercept => f.write_str("intercept"),
            Self::Slope { covariate } => f.write_str(covariate),
            Self::Contrast { covariate, category, .. } => write!(f, "{covariate}={category}"),
        }
    }
}

/// The design matrix, with one cell in each row for the intercept and one for each covariate. Numbers are standardised.
pub(super) struct Design {
    pub(super) kinds: Vec<TermKind>,
    cells: Vec<Cell>,
    width: usize,
    /// What was taken from each term, and what it was then divided by.
    scalings: Vec<[f64; 2]>,
}

impl Design {
    /// That of some rows, which have a value for every covariate.
    pub(super) fn new(covariates: &[Covariate], rows: &[usize]) -> Result<Self, Error> {
        let width = 1 + covariates.len();
        let mut design = Self {
            kinds: vec![TermKind::Intercept],
            cells: vec![(0, 1.0); rows.len() * width],
            width,
            scalings: vec![[0.0, 1.0]],
        };
        for (index, covariate) in covariates.iter().enumerate() {
            let n_before = design.n_terms();
            let cells = match &covariate.values {
                Values::Numbers(values) => design.add_numbers(
                    &covariate.name,
                    &Vec::from_iter(rows.iter().filter_map(|&row| values[row])),
                )?,
                Values::Categories(..) => design.add_categories(covariate, rows),
            };
            let (covariate, categories) = (covariate.name.clone(), 1 + design.n_terms() - n_before);
            if categories == 1 {
                return Err(Error::Constant { covariate });
            }
            if design.n_terms() > MOST_TERMS {
                return Err(Error::TooManyTerms { covariate, categories, limit: MOST_TERMS });
            }
            for (row, cell) in design.cells.chunks_exact_mut(width).zip(cells) {
                row[1 + index] = cell;
            }
        }
        Ok(design)
    }

    /// Adds a term, unless the values are all equal, and gives each row's cell.
    fn add_numbers(&mut self, name: &str, values: &[f64]) -> Result<Vec<Cell>, Error> {
        if values.iter().all(|&value| value == values[0]) {
            return Ok(Vec::new());
        }
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        let variance =
            values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / values.len() as f64;
        if !variance.is_normal() {
            return Err(Error::Scale { term: name.to_owned() });
        }
        let (term, deviation) = (self.n_terms(), variance.sqrt());
        self.kinds.push(TermKind::Slope { covariate: name.to_owned() });
        self.scalings.push([mean, deviation]);
        Ok(values.iter().map(|value| (term, (value - mean) / deviation)).collect())
    }

    /// Adds a term for each category that has rows, except the first, and gives each row's cell.
    fn add_categories(&mut self, covariate: &Covariate, rows: &[usize]) -> Vec<Cell> {
        let names = covariate.category_names().unwrap_or_default();
        let mut has_rows = vec![false; names.len()];
        for &row in rows {
            has_rows[covariate.category(row)] = true;
        }
        let mut cells = vec![(0, 0.0); names.len()];
        let present = Vec::from_iter((0..names.len()).filter(|&category| has_rows[category]));
        for &category in present.iter().skip(1) {
            cells[category] = (self.n_terms(), 1.0);
            self.kinds.push(TermKind::Contrast {
                covariate: covariate.name.clone(),
                category: names[category].clone(),
                reference: names[present[0]].clone(),
            });
            self.scalings.push([0.0, 1.0]);
        }
        rows.iter().map(|&row| cells[covariate.category(row)]).collect()
    }

    pub(super) fn n_terms(&self) -> usize {
        self.kinds.len()
    }

    pub(super) fn row(&self, row: usize) -> &[Cell] {
        &self.cells[row * self.width..][..self.width]
    }

    /// The matrix that turns coefficients of the standardised terms into those of the covariates as they came.
    pub(super) fn to_own_units(&self) -> Array2<f64> {
        let mut matrix = Array2::zeros((self.n_terms(), self.n_terms()));
        for (term, [mean, deviation]) in self.scalings.iter().enumerate() {
            matrix[[0, term]] = -mean / deviation;
            matrix[[term, term]] = 1.0 / deviation;
        }
        matrix
    }
}

/// `xᵀ b`.
pub(super) fn product(x: &[Cell], b: &[f64]) -> f64 {
    x.iter().map(|&(term, value)| value * b[term]).sum()
}

/// `xᵀ A x`.
pub(super) fn quadratic_form(x: &[Cell], a: &Array2<f64>) -> f64 {
    x.iter().flat_map(|&(i, left)| x.iter().map(move |&(j, right)| left * a[[i, j]] * right)).sum()
}

/// Adds `factor × x` to some sums.
pub(super) fn add_row(sums: &mut [f64], factor: f64, x: &[Cell]) {
    for &(term, value) in x {
        sums[term] += factor * value;
    }
}

/// Adds `factor × x zᵀ` to a matrix.
pub(super) fn add_outer(sums: &mut Array2<f64>, factor: f64, x: &[Cell], z: &[Cell]) {
    for &(i, left) in x {
        for &(j, right) in z {
            sums[[i, j]] += factor * left * right;
        }
    }
}
