//! The arrays that both sides work on.

use std::path::PathBuf;

use ls_core::Posteriors;
use ls_core::ndarray::Array2;
use ls_quantify::Holdout;

use crate::Result;

pub struct Arrays(PathBuf);

impl Arrays {
    pub fn new(folder: &str) -> Self {
        Self(folder.into())
    }

    pub fn matrix(&self, name: &str) -> Result<Array2<f64>> {
        let bytes = std::fs::read(self.0.join(name).with_extension("npy"))?;
        let file = npyz::NpyFile::new(&bytes[..])?;
        let rows = file.shape()[0] as usize;
        let len = file.len() as usize;
        Ok(Array2::from_shape_vec((rows, len / rows), file.into_vec()?)?)
    }

    pub fn indices(&self, name: &str) -> Result<Vec<usize>> {
        Ok(self.matrix(name)?.iter().map(|&index| index as usize).collect())
    }

    pub fn posteriors(&self, name: &str) -> Result<Posteriors> {
        Ok(Posteriors::new(self.matrix(name)?)?)
    }

    pub fn holdout(&self) -> Result<Holdout> {
        Ok(Holdout::new(self.posteriors("holdout")?, &self.indices("holdout_labels")?)?)
    }

    /// Each batch's rows in the pool.
    pub fn batches(&self) -> Result<Vec<Vec<usize>>> {
        Ok(self
            .matrix("batches")?
            .rows()
            .into_iter()
            .map(|rows| rows.iter().map(|&row| row as usize).collect())
            .collect())
    }
}
