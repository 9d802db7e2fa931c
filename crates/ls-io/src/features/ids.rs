//! The clusters of a table of labelled features.

use crate::block::Block;
use crate::clusters::{self, Named, Numbering};
use crate::side::cluster_name;
use crate::table::Table;

/// A column with fewer values is a category, whatever it is called.
const FEWEST_CLUSTERS: usize = 20;

/// So is an id, such as that of a shop, whose values have so many rows on average.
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

    /// The column with the fewest clusters, and each row's number in it. The only feature stays one.
    pub(super) fn finish(
        self,
        table: &Table,
        n_rows: usize,
        n_features: usize,
    ) -> Option<(usize, Vec<usize>)> {
        let has_clusters =
            |(column, named, numbering): &(usize, Option<Named>, Numbering)| match named {
                None => true,
                Some(named) => {
                    (FEWEST_CLUSTERS..n_rows).contains(&numbering.len)
                        && (*named == Named::Unit || ROWS_OF_CATEGORY * numbering.len > n_rows)
                        && (n_features > 1 || table.is_ignored(*column))
                }
            };
        let (column, _, numbering) =
            self.0.into_iter().filter(has_clusters).min_by_key(|(.., numbering)| numbering.len)?;
        table.input.set_cluster(&table.names[column]);
        Some((column, numbering.finish()?))
    }
}
