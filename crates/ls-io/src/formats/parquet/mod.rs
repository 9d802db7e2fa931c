//! Parquet: one file, or a folder of parts.

mod file;
mod folder;
mod schema;

pub(super) use file::open;
pub(super) use folder::open_folder;
pub(crate) use schema::with_intervals;
