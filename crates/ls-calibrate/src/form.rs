/// Which parameters of `softmax(a z + b)` a [`Scaling`](crate::Scaling) has (Guo et al. 2017; Alexandari, Kundaje and
/// Shrikumar 2020). `z` is a row's logarithms less their mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Form {
    pub(crate) has_scale_per_class: bool,
    pub(crate) has_biases: bool,
}

impl Form {
    /// Temperature scaling: one scale, and no bias.
    pub const TEMPERATURE: Self = Self { has_scale_per_class: false, has_biases: false };

    /// Bias-corrected temperature scaling: one scale, and a bias for each class.
    pub const BCTS: Self = Self { has_scale_per_class: false, has_biases: true };

    /// No-bias vector scaling: a scale for each class.
    pub const NO_BIAS_VECTOR: Self = Self { has_scale_per_class: true, has_biases: false };

    /// Vector scaling: a scale and a bias for each class.
    pub const VECTOR: Self = Self { has_scale_per_class: true, has_biases: true };
}
