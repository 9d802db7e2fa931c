use ls_kernels::add;

/// The weighted sums of some values and of their squares.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Moments {
    pub(crate) mass: f64,
    pub(crate) sums: Vec<f64>,
    pub(crate) squares: Vec<f64>,
}

impl Moments {
    pub(crate) fn new(width: usize) -> Self {
        Self { mass: 0.0, sums: vec![0.0; width], squares: vec![0.0; width] }
    }

    pub(crate) fn add(&mut self, values: impl Iterator<Item = f64>, mass: f64) {
        self.mass += mass;
        for ((sum, square), value) in self.sums.iter_mut().zip(&mut self.squares).zip(values) {
            *sum += mass * value;
            *square += mass * value * value;
        }
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        self.mass += other.mass;
        add(&mut self.sums, &other.sums);
        add(&mut self.squares, &other.squares);
    }

    pub(crate) fn fits(&self, width: usize) -> bool {
        [self.sums.len(), self.squares.len()] == [width; 2]
    }

    pub(crate) fn mean(&self, index: usize) -> f64 {
        self.sums[index] / self.mass
    }

    /// The weighted sum of one value's squared distance from `centre`.
    pub(crate) fn about(&self, index: usize, centre: f64) -> f64 {
        (self.squares[index] - centre * (2.0 * self.sums[index] - centre * self.mass)).max(0.0)
    }
}
