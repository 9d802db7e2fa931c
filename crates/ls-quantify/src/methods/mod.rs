//! The built-in methods, one paper or one idea to a file.

mod acc;
mod auto;
mod bbse;
mod count;
mod em;
mod energy;
mod histogram;
mod inversion;
mod kdey;
mod rlls;
mod threshold;

pub use acc::{Acc, Pacc};
pub use auto::Auto;
pub use bbse::Bbse;
pub use count::{Cc, Pcc};
pub use em::Em;
pub use energy::Edy;
pub use histogram::{Dmy, Hdy};
pub use inversion::Solver;
pub use kdey::Kdey;
pub use rlls::Rlls;
pub use threshold::{MaxThreshold, MedianSweep};

/// Implements [`Method`](crate::Method) through each type's inherent `fit`.
macro_rules! impl_method {
    ($($method:ty),*) => {$(
        impl crate::Method for $method {
            fn fit(&self, holdout: &crate::Holdout) -> crate::Result<Box<dyn crate::Quantifier>> {
                Ok(Box::new(<$method>::fit(self, holdout)?))
            }
        }
    )*};
}
use impl_method;

fn check_binary(method: &'static str, holdout: &crate::Holdout) -> crate::Result<()> {
    match holdout.n_classes() {
        2 => Ok(()),
        found => Err(crate::Error::NotBinary { method, found }),
    }
}

fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.collect();
    let last = values.len().checked_sub(1)?;
    let mut nth = |index| *values.select_nth_unstable_by(index, f64::total_cmp).1;
    Some(f64::midpoint(nth(last / 2), nth(last.div_ceil(2))))
}
