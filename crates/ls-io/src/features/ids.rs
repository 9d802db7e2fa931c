//! The clusters of a table of labelled features.

use crate::block::Block;
use crate::clusters::{self, FEWEST_IDS, Named, Numbering};
use crate::error::{ErrorKind, Result};
use crate::options::Setting;
use crate::side::cluster_name;
use crate::table::Table;

/// An id that is not named for a unit, such as that of a shop, is a category if it has fewer values than this, or so
/// many rows for each on average.
const FEWEST_CLUSTERS: usize = 20;
const ROWS_OF_CATEGORY: usize = 10;

/// The columns that may have clusters. One that is ignored still counts, since an id is no feature anyway.
pub(super) struct Ids(Vec<(usize, Option<Named>, Numbering)>);

impl Ids {
    pub(super) fn new(table: &Table, label: Option<usize>, categorical: &[Option<usize>]) -> Self {
        if table.input.options().cluster.is_some() {
            return Self(Vec::from_iter(
                clusters::stated(table).map(|column| (column, None, Numbering::default())),
            ));
        }
        let free =
            (0..table.width()).filter(|&i| label != Some(i) && !categorical.contains(&Some(i)));
        Self(
            free.filter_map(|i| Some((i, Some(clusters::named(table, i)?), Numbering::default())))
                .collect(),
        )
    }

    pub(super) fn add(&mut self, block: &Block) {
        for (column, _, numbering) in &mut self.0 {
            for row in block.rows() {
                numbering.push(&cluster_name(row, *column));
            }
        }
    }

    /// The column with the fewest clusters, and each row's number in it. The only feature stays one. A few units
    /// are refused, since they could as well be a category.
    pub(super) fn finish(
        self,
        table: &Table,
        n_rows: usize,
        n_features: usize,
    ) -> Result<Option<(usize, Vec<usize>)>> {
        let mut found = Vec::new();
        for (column, named, numbering) in self.0 {
            let (len, is_ignored) = (numbering.len, table.is_ignored(column));
            let has_clusters = match named {
                None => true,
                Some(_) if len == n_rows || (n_features == 1 && !is_ignored) => false,
                Some(Named::Id) => len >= FEWEST_CLUSTERS && ROWS_OF_CATEGORY * len > n_rows,
                Some(Named::Unit) if (3..FEWEST_IDS).contains(&len) && !is_ignored => {
                    let advice = |setting| table.input.advice(&[(setting, &table.names[column])]);
                    let message = format_args!(
                        "its {len} values could be clusters or categories; pass {} to keep each one's rows together in \
                         the folds, or {} to make it a feature",
                        advice(Setting::Cluster),
                        advice(Setting::Categorical)
                    );
                    return Err(table.column_error(ErrorKind::Ambiguous, column, message));
                }
                Some(Named::Unit) => len >= FEWEST_IDS,
            };
            found.extend(has_clusters.then_some((column, numbering)));
        }
        let Some((column, numbering)) =
            found.into_iter().min_by_key(|(_, numbering)| numbering.len)
        else {
            return Ok(None);
        };
        table.input.set_cluster(&table.names[column]);
        Ok(numbering.finish(false).map(|numbers| (column, numbers)))
    }
}
