//! Writing results, whole or not at all.

mod delimited;
mod destination;
mod encoder;
mod guard;
mod npy;
#[cfg(feature = "parquet")]
mod parquet;
mod pending;
mod predictions;

pub use destination::WrittenFile;
pub use encoder::{EncodedRows, RowEncoder};
pub use pending::{PendingFile, write_table, write_whole};
pub use predictions::PredictionWriter;
