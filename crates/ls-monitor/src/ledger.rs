//! The rows that have been counted, period by period.

use std::collections::BTreeMap;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::entry::{Entry, NO_LABEL};
use crate::unlisted::Unlisted;

/// Sheets are by [`Clock::sheet`](crate::clock::Clock::sheet).
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub(crate) struct Ledger {
    pub(crate) sheets: BTreeMap<i64, Sheet>,
    pub(crate) unlisted: BTreeMap<i64, Unlisted>,
    /// Whether rows that have no id are left off the sheets.
    pub(crate) is_for_one_update: bool,
}

/// One period's rows, in the order in which they came.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub(crate) struct Sheet {
    /// The columns that their keys are of, unless they differ in that.
    pub(crate) columns: Option<Vec<String>>,
    #[serde(serialize_with = "encode", deserialize_with = "decode")]
    pub(crate) entries: Arc<Vec<Entry>>,
}

impl Ledger {
    pub(crate) fn fits(&self, n_classes: usize) -> bool {
        let mut entries = self.sheets.values().flat_map(|sheet| sheet.entries.iter());
        entries.all(|entry| entry.label == NO_LABEL || usize::from(entry.label) <= n_classes)
    }
}

fn encode<S: Serializer>(entries: &Arc<Vec<Entry>>, serializer: S) -> Result<S::Ok, S::Error> {
    let mut bytes = Vec::with_capacity(entries.len() * Entry::BYTES);
    for entry in entries.iter() {
        entry.write(&mut bytes);
    }
    serializer.serialize_str(&STANDARD.encode(bytes))
}

fn decode<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Arc<Vec<Entry>>, D::Error> {
    let bytes = STANDARD.decode(String::deserialize(deserializer)?).map_err(D::Error::custom)?;
    match bytes.as_chunks() {
        (entries, []) => Ok(Arc::new(entries.iter().map(Entry::read).collect())),
        _ => Err(D::Error::custom("a row is cut short")),
    }
}
