//! Tables of features.

mod column;
mod covariates;
mod ids;
mod labelled;
mod reader;

pub use column::Column;
pub use covariates::read_covariates;
pub use labelled::LabelledFeatures;
pub use reader::FeatureReader;
