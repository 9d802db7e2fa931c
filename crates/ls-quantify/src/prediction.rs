use ls_core::Posteriors;
use ls_core::ndarray::Array2;

/// How a row's posterior is read as a prediction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Prediction {
    /// 1 for the most probable class and 0 for the others.
    Hard,
    /// The probabilities themselves.
    Soft,
}

impl Prediction {
    /// Each row's prediction.
    pub(crate) fn per_row(self, posteriors: &Posteriors) -> Array2<f64> {
        if self == Self::Soft {
            return posteriors.view().to_owned();
        }
        let mut rows = Array2::zeros(posteriors.view().dim());
        for (row, class) in posteriors.predicted().into_iter().enumerate() {
            rows[[row, class]] = 1.0;
        }
        rows
    }

    pub(crate) fn from_is_hard(is_hard: bool) -> Self {
        if is_hard { Self::Hard } else { Self::Soft }
    }
}
