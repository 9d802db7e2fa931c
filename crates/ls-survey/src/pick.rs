//! Choosing the rows to label.
//!
//! Half of the budget is spread evenly, since a classifier may be sure and wrong. The other half goes
//! to the rows in proportion to the deviation of their label (Neyman's allocation). The rows are then
//! sorted by score and taken at even steps of their chances, so that every kind has its due.
//!
//! Rows in clusters are taken a whole cluster at a time, with the summed weight and the mean score of its rows. A large
//! cluster is then likelier to be taken, as in sampling with probability proportional to size.

use ls_core::Prior;
use ls_quantify::intervals::critical_value;
use ls_quantify::{Error, Result, check_setting};
use rand::seq::SliceRandom;
use rand::{Rng, RngExt};

use crate::clusters::ClusterId;
use crate::sample::TargetRow;
use crate::survey::{bernoulli_variance, unseen};

/// The share of the budget that takes no notice of the scores.
const EVEN_SHARE: f64 = 0.5;

/// A class's doubt counts by `1 / √share`, so that a rare class is served, down to this share.
const RAREST: f64 = 1e-3;

/// Chooses the rows whose labels tell most about a target's mix. It keeps 48 bytes for each row.
#[derive(Clone, Debug)]
pub struct Picker {
    estimate: Prior,
    rows: Vec<Candidate>,
    /// For each class, the weighted sum of the rows' doubts.
    doubts: Vec<f64>,
    squares: f64,
    fewest_clusters: usize,
}

#[derive(Clone, Copy, Debug)]
struct Candidate {
    row: usize,
    cluster: ClusterId,
    /// The predicted class plus half of its probability.
    order: f64,
    mass: f64,
    /// The sum over classes, and the root of the same sum with a rare class counting more.
    doubt: f64,
    deviation: f64,
}

/// The rows to label.
#[derive(Clone, Debug, PartialEq)]
pub struct Picked {
    rows: Vec<(usize, f64)>,
    widths: Vec<f64>,
    clusters: Option<usize>,
}

impl Picked {
    /// Each row's number, from 0, and its pick weight: one over the chance that it had. They are in
    /// random order, so one may stop labelling at any point.
    pub fn rows(&self) -> &[(usize, f64)] {
        &self.rows
    }

    /// For each class, the width that its interval should have once they are labelled, if the
    /// probabilities are about right.
    pub fn expected_width(&self) -> &[f64] {
        &self.widths
    }

    /// The number of clusters, if whole ones were picked. Each one's rows are then together, and the
    /// expected widths hold only as far as they are independent.
    pub fn clusters(&self) -> Option<usize> {
        self.clusters
    }
}

impl Picker {
    /// A picker for a target whose mix is about this.
    pub fn new(estimate: &Prior) -> Self {
        Self {
            estimate: estimate.clone(),
            rows: Vec::new(),
            doubts: vec![0.0; estimate.len()],
            squares: 0.0,
            fewest_clusters: 2,
        }
    }

    /// Picks single rows, in spite of their clusters, if the budget buys fewer clusters than this, or if one cluster would
    /// take over half of it. It is 2 by default.
    #[must_use]
    pub fn with_fewest_clusters(self, fewest_clusters: usize) -> Self {
        Self { fewest_clusters: fewest_clusters.max(1), ..self }
    }

    /// Takes the next row, with its probabilities as corrected for that mix. Its label is not used.
    ///
    /// # Errors
    ///
    /// Those of [`TargetRow::check`].
    pub fn add(&mut self, row: &TargetRow<'_>) -> Result<()> {
        row.check(self.estimate.len())?;
        let mut candidate = Candidate {
            row: self.rows.len(),
            cluster: row.cluster.unwrap_or(ClusterId::BLANK),
            order: 0.0,
            mass: row.mass(),
            doubt: 0.0,
            deviation: 0.0,
        };
        let mut largest = 0.0;
        for (class, &probability) in row.probabilities.iter().enumerate() {
            if probability > largest {
                largest = probability;
                candidate.order = class as f64 + 0.5 * probability;
            }
            self.doubts[class] += row.mass() * bernoulli_variance(probability);
            candidate.doubt += bernoulli_variance(probability);
            candidate.deviation +=
                bernoulli_variance(probability) / self.estimate[class].max(RAREST).sqrt();
        }
        self.squares += row.square();
        self.rows.push(Candidate { deviation: candidate.deviation.sqrt(), ..candidate });
        Ok(())
    }

    /// Chooses `budget` rows or, if there are fewer with any weight, all of those. The widths are for
    /// intervals at `level`. Whole clusters of unequal sizes come to the budget only on average.
    ///
    /// # Errors
    ///
    /// A budget of 0, a level that is not between 0 and 1, or [`Error::NoWeight`].
    pub fn pick(mut self, budget: usize, level: f64, seed: u64) -> Result<Picked> {
        check_setting("the budget", budget as f64, budget > 0, "at least 1")?;
        self.rows.retain(|row| row.mass > 0.0);
        if self.rows.is_empty() {
            return Err(Error::NoWeight);
        }
        let budget = budget.min(self.rows.len());
        let mut rng = ls_kernels::rng(seed, 0);
        self.rows.sort_by_key(|row| row.cluster);
        let is_same =
            |a: &Candidate, b: &Candidate| a.cluster == b.cluster && a.cluster != ClusterId::BLANK;
        let sizes = || self.rows.chunk_by(is_same).map(<[Candidate]>::len);
        let largest = sizes().max().unwrap_or(1);
        // The mean size of a picked cluster is that of the cluster of a random row.
        let affordable = (budget as u128 * self.rows.len() as u128
            / sizes().map(|size| (size as u128).pow(2)).sum::<u128>())
            as usize;
        if largest == 1 || 2 * largest > budget || affordable < self.fewest_clusters {
            let (chances, drawn) = draw(&mut self.rows, budget, &mut rng);
            let rows = drawn.iter().map(|&index| (self.rows[index].row, 1.0 / chances[index]));
            let widths = self.widths(&chances, level)?;
            return Ok(Picked { rows: rows.collect(), widths, clusters: None });
        }

        let members = Vec::from_iter(self.rows.chunk_by(is_same));
        let mut clusters = Vec::from_iter(members.iter().enumerate().map(Candidate::of_cluster));
        let (chances, drawn) = draw(&mut clusters, affordable, &mut rng);
        let mut rows = Vec::new();
        for &index in &drawn {
            let members = members[clusters[index].row];
            rows.extend(members.iter().map(|member| (member.row, 1.0 / chances[index])));
        }
        let mut of_members = vec![Vec::new(); members.len()];
        for (cluster, &chance) in clusters.iter().zip(&chances) {
            of_members[cluster.row] = vec![chance; members[cluster.row].len()];
        }
        Ok(Picked {
            rows,
            widths: self.widths(&of_members.concat(), level)?,
            clusters: Some(drawn.len()),
        })
    }

    fn widths(&self, chances: &[f64], level: f64) -> Result<Vec<f64>> {
        let z = critical_value(level)?;
        let mass: f64 = self.rows.iter().map(|row| row.mass).sum();
        let all_doubts: f64 = self.doubts.iter().sum();
        let noise = |(row, chance): (&Candidate, &f64)| {
            (row.mass / mass).powi(2) * (1.0 - chance) / chance * row.doubt
        };
        // The share of the mean that a row in doubt has, if it is picked.
        let typical = self.rows.iter().zip(chances).map(noise).sum::<f64>() / (all_doubts / mass);
        let any: f64 = self.rows.iter().zip(chances).map(|pair| noise(pair) / pair.0.doubt).sum();
        let width = |(doubts, share): (&f64, &f64)| {
            let batch = share * (1.0 - share) * self.squares / mass / mass;
            let unseen = unseen(typical, any, *share, self.estimate.len());
            let margin = z * ((typical * doubts / mass).hypot(unseen) + batch).sqrt();
            (share + margin).min(1.0) - (share - margin).max(0.0)
        };
        Ok(self.doubts.iter().zip(self.estimate.iter()).map(width).collect())
    }
}

impl Candidate {
    /// One that stands for a cluster, whose number is its `row`.
    fn of_cluster((row, members): (usize, &&[Self])) -> Self {
        let mean =
            |value: fn(&Self) -> f64| members.iter().map(value).sum::<f64>() / members.len() as f64;
        Self {
            row,
            cluster: members[0].cluster,
            order: mean(|member| member.order),
            mass: members.iter().map(|member| member.mass).sum(),
            doubt: mean(|member| member.doubt),
            deviation: mean(|member| member.deviation),
        }
    }
}

/// Sorts the candidates, and gives each one's chance and the places of those that were drawn, in random order.
fn draw(candidates: &mut [Candidate], budget: usize, rng: &mut impl Rng) -> (Vec<f64>, Vec<usize>) {
    // Equal scores are put in random order, since a file's order may follow the class.
    candidates.shuffle(rng);
    candidates.sort_by(|a, b| a.order.total_cmp(&b.order));
    let chances = chances(candidates, budget);
    let mut drawn = Vec::new();
    let mut reached: f64 = rng.random();
    for (index, chance) in chances.iter().enumerate() {
        reached += chance;
        if reached >= 1.0 {
            reached -= 1.0;
            drawn.push(index);
        }
    }
    drawn.shuffle(rng);
    (chances, drawn)
}

/// Each one's chance, at most 1. They sum to the budget.
fn chances(rows: &[Candidate], budget: usize) -> Vec<f64> {
    let mass: f64 = rows.iter().map(|row| row.mass).sum();
    let deviation: f64 = rows.iter().map(|row| row.mass * row.deviation).sum();
    let due = |row: &Candidate| {
        row.mass * (EVEN_SHARE / mass + (1.0 - EVEN_SHARE) * row.deviation / deviation)
    };
    let mut dues: Vec<f64> = rows.iter().map(due).collect();
    dues.sort_unstable_by(f64::total_cmp);
    // The largest dues are taken for certain, and the others share what is left.
    let mut rest = 0.0;
    let mut scale = f64::INFINITY;
    for (index, &due) in dues.iter().enumerate() {
        rest += due;
        let left = budget as f64 - (dues.len() - 1 - index) as f64;
        if left > 0.0 && due * left <= rest {
            scale = left / rest;
        }
    }
    let is_all = budget == dues.len();
    rows.iter().map(|row| if is_all { 1.0 } else { (scale * due(row)).min(1.0) }).collect()
}
