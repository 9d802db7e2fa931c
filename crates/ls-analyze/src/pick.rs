//! The pass that chooses a target's rows to label.

use ls_core::Prior;
use ls_survey::{Picked, Picker};

use crate::analysis::Analysis;
use crate::best_guess::BestGuess;
use crate::error::{Error, Result};
use crate::target::Target;

impl Analysis {
    /// Starts a second pass over the same target, which has no groups, to choose the rows to label.
    ///
    /// # Errors
    ///
    /// [`Error::GroupsNeeded`] if the target has groups.
    pub fn picker(&self) -> Result<PickStream> {
        self.corrections.groups.check(false)?;
        Ok(PickStream {
            guess: Some(BestGuess::of(self)?),
            picker: Picker::new(self.reports[0].estimate.target_prior()),
        })
    }
}

/// A pass that chooses the rows whose labels tell most.
#[derive(Debug)]
pub struct PickStream {
    /// With no holdout, the scores are taken as they are.
    guess: Option<BestGuess>,
    picker: Picker,
}

impl PickStream {
    /// Starts a pass over a target for which there is no label yet, and whose
    /// [mean probability](Target::probability_sums) is this.
    pub fn without_holdout(mean_probability: &Prior) -> Self {
        Self { guess: None, picker: Picker::new(mean_probability) }
    }

    /// States whether the user named the target's clusters. Whole clusters are then picked if the budget buys two.
    /// Ones that were only guessed at are picked whole if it buys twenty, and otherwise single rows are.
    #[must_use]
    pub fn with_stated_clusters(self, are_stated: bool) -> Self {
        Self { picker: self.picker.with_fewest_clusters(if are_stated { 2 } else { 20 }), ..self }
    }

    /// Takes the next block.
    ///
    /// # Errors
    ///
    /// Those of [`Analysis::correct`], and [`Error::CountedPick`].
    pub fn add(&mut self, target: &Target<'_>) -> Result<()> {
        let mut rows = 0..target.posteriors.n_rows();
        if let Some(row) = rows.find(|&row| target.count_and_weight(row).0 > 1.0) {
            return Err(Error::CountedPick { row });
        }
        let guessed = self.guess.as_ref().map(|guess| guess.rows(target)).transpose()?;
        for (row, probabilities) in guessed.as_ref().unwrap_or(target.posteriors).rows().enumerate()
        {
            self.picker.add(&target.row(row, probabilities))?;
        }
        Ok(())
    }

    /// Chooses so many rows. Their numbers count over all the blocks.
    ///
    /// # Errors
    ///
    /// A budget of 0, a level that is not between 0 and 1, or no rows.
    pub fn pick(self, budget: usize, level: f64, seed: u64) -> Result<Picked> {
        Ok(self.picker.pick(budget, level, seed)?)
    }
}
