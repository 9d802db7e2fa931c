#![doc = include_str!("../README.md")]

mod concave;
mod mixture;
mod normal_equations;
mod optimum;
mod quadratic;

pub use concave::{BadStart, Concave, maximize};
pub use mixture::{MixtureSum, Shape};
pub use ndarray;
pub use normal_equations::NormalEquations;
pub use optimum::Optimum;
pub use quadratic::{Domain, Quadratic};
