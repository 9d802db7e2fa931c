//! Rows that must stay on one side of a split: those of a cluster, and the copies of a row.

use std::collections::{HashMap, HashSet};

use crate::features::Features;
use crate::folds::hash;

/// With fewer different rows than this, equal ones are chance.
const FEWEST_ROWS: usize = 20;

/// Copies have one label. If this share of the sets of equal rows have several, the rows are only alike.
const DISAGREEING: f64 = 0.1;

/// A row that is more than this share of its class is a common one, and will be in the target too.
const COMMON: f64 = 0.2;

/// Whether a feature is continuous is judged on so many different rows.
const JUDGED_ROWS: usize = 200;

/// For each row, the first row of its unit.
///
/// Equal rows are copies if they agree in their labels, and some feature is continuous. Where all features are
/// categories, equal rows are common, and new ones will equal them too.
#[derive(Clone, Debug)]
pub struct Units(Vec<usize>);

impl Units {
    /// It is `None` if each row is a unit by itself. Rows with one number in `clusters` are in one unit.
    pub fn find(
        features: Option<&Features<'_>>,
        labels: &[usize],
        clusters: Option<&[usize]>,
    ) -> Option<Self> {
        let copies =
            features.filter(|x| x.n_rows() == labels.len()).and_then(|x| copies(x, labels));
        let mut firsts = Vec::from_iter(0..labels.len());
        for keys in copies.as_deref().into_iter().chain(clusters) {
            let mut seen = HashMap::new();
            for (row, key) in keys.iter().enumerate().take(labels.len()) {
                let roots =
                    [row, *seen.entry(key).or_insert(row)].map(|row| root(&mut firsts, row));
                firsts[roots[0].max(roots[1])] = roots[0].min(roots[1]);
            }
        }
        let firsts = Vec::from_iter((0..labels.len()).map(|row| root(&mut firsts, row)));
        firsts.iter().enumerate().any(|(row, &first)| first != row).then_some(Self(firsts))
    }

    /// Each row's unit, as a number.
    pub fn numbers(&self) -> &[usize] {
        &self.0
    }

    /// The number of units that these rows are in.
    pub(crate) fn count(&self, rows: impl IntoIterator<Item = usize>) -> usize {
        HashSet::<usize>::from_iter(rows.into_iter().map(|row| self.0[row])).len()
    }

    /// Deals whole units into parts, so that each part has about its share of each class. `classes` has each class's
    /// rows in random order, and the result has them for each part.
    ///
    /// The units of the rarest class go first. Each goes to the part that is least full of its classes.
    pub fn deal(&self, classes: &[Vec<usize>], shares: &[f64]) -> Vec<Vec<Vec<usize>>> {
        let mut order = Vec::from_iter(0..classes.len());
        order.sort_by_key(|&class| classes[class].len());
        let mut places = HashMap::new();
        let mut units: Vec<Vec<(usize, usize)>> = Vec::new();
        for class in order {
            for &row in &classes[class] {
                let place = *places.entry(self.0.get(row)).or_insert(units.len());
                units.resize(places.len(), Vec::new());
                units[place].push((class, row));
            }
        }
        let mut parts = vec![vec![Vec::new(); classes.len()]; shares.len()];
        let mut sizes = vec![0; shares.len()];
        for unit in units {
            let fullness = |&part: &usize| {
                let of_class = |&(class, _): &(usize, usize)| {
                    parts[part][class].len() as f64 / classes[class].len() as f64
                };
                (unit.iter().map(of_class).sum::<f64>() / shares[part], sizes[part])
            };
            let emptier =
                |a: &usize, b: &usize| fullness(a).partial_cmp(&fullness(b)).unwrap_or(a.cmp(b));
            let Some(part) = (0..shares.len()).min_by(emptier) else { break };
            sizes[part] += unit.len();
            for (class, row) in unit {
                parts[part][class].push(row);
            }
        }
        parts
    }
}

fn root(firsts: &mut [usize], mut row: usize) -> usize {
    while firsts[row] != row {
        firsts[row] = firsts[firsts[row]];
        row = firsts[row];
    }
    row
}

/// For each row, the first that equals it, if equal rows are copies.
fn copies(x: &Features<'_>, labels: &[usize]) -> Option<Vec<usize>> {
    let mut seen = HashMap::new();
    let firsts =
        Vec::from_iter((0..x.n_rows()).map(|row| *seen.entry(hash(x, row)).or_insert(row)));
    let (mut sizes, mut of_classes) = (vec![0.0; firsts.len()], HashMap::new());
    for (&first, label) in firsts.iter().zip(labels) {
        sizes[first] += 1.0;
        *of_classes.entry(label).or_insert(0.0) += 1.0;
    }
    let unless_common = |(row, &first): (usize, &usize)| {
        if sizes[first] > COMMON * of_classes[&labels[first]] { row } else { first }
    };
    let repeats = || firsts.iter().enumerate().filter(|(row, first)| row != *first);
    let sets = HashSet::<usize>::from_iter(repeats().map(|(_, &first)| first)).len();
    let others = repeats().filter(|&(row, &first)| labels[row] != labels[first]);
    let disagreeing = HashSet::<usize>::from_iter(others.map(|(_, &first)| first)).len();
    if seen.len() < FEWEST_ROWS || disagreeing as f64 >= DISAGREEING * sets as f64 {
        return None;
    }
    let judged =
        Vec::from_iter((0..x.n_rows()).filter(|&row| firsts[row] == row).take(JUDGED_ROWS));
    let mut values: HashMap<usize, HashSet<u64>> = HashMap::new();
    for (column, value) in judged.iter().flat_map(|&row| x.nonzeros(row)) {
        values.entry(column).or_default().insert(value.to_bits());
    }
    values
        .values()
        .any(|values| 2 * values.len() >= judged.len())
        .then(|| firsts.iter().enumerate().map(unless_common).collect())
}
