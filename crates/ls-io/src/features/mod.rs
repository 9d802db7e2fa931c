//! Tables of features.

mod column;
mod ids;
mod labelled;
mod reader;

pub use column::Column;
pub use labelled::LabelledFeatures;
pub use reader::FeatureReader;
