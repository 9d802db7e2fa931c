//! The built-in methods, one paper or one idea to a file.

mod acc;
mod bbse;
mod count;
mod em;
mod inversion;
mod rlls;

pub use acc::{Acc, Pacc};
pub use bbse::Bbse;
pub use count::{Cc, Pcc};
pub use em::Em;
pub use inversion::Solver;
pub use rlls::Rlls;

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
