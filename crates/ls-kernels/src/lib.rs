#![doc = include_str!("../README.md")]

mod centres;
mod cholesky;
mod density;
mod dispatch;
mod elementary;
mod gram;
mod hash;
mod matrix;
mod panel;
mod products;
#[cfg(feature = "random")]
mod random;
mod replicates;
mod vectors;

pub use centres::{BANDWIDTHS, Centres, KernelSums};
pub use cholesky::Cholesky;
pub use density::{PointGroups, QUERIES};
pub use dispatch::vectorized;
pub use elementary::{exp, ln};
pub use gram::{gram, mirror};
pub use hash::mix;
pub use matrix::{RowOrder, matrix};
pub use panel::Panel;
#[cfg(feature = "random")]
pub use random::{Rng, rng};
pub use replicates::{cached, join, map_if_large, map_indices, try_map_indices};
pub use vectors::{add, add_scaled, dot, median, sum};
