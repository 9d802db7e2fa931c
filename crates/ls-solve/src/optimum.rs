/// A solver's answer.
#[derive(Clone, Debug, PartialEq)]
pub struct Optimum {
    /// The shares, up to scale.
    pub point: Vec<f64>,
    /// Whether the optimality conditions were checked and held.
    pub is_optimal: bool,
}
