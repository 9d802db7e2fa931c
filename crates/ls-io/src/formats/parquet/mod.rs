//! Parquet: one file, or a folder of parts.

mod columns;
mod file;
mod folder;
mod leaf;

pub(crate) use columns::Columns;
pub(super) use file::open;
pub(super) use folder::open_folder;
pub(crate) use leaf::Leaf;
