//! The periods of a data set's rows, in order.

use ls_analyze::time::{Moment, Result, TimeReader};
use ls_core::LabelMatcher;

#[derive(Clone, Debug, Hash)]
pub(super) struct Periods {
    pub(super) names: Vec<String>,
    /// Each row's position in `names`.
    pub(super) of_rows: Vec<usize>,
    /// Whether the order is only that of first appearance, in rows that are not sorted by period.
    pub(super) is_doubtful: bool,
}

impl Periods {
    pub(super) fn new(periods: &[impl AsRef<str>], reader: &TimeReader) -> Result<Self> {
        let of_rows = LabelMatcher::number(periods);
        let mut names: Vec<String> = Vec::new();
        for (name, &position) in periods.iter().zip(&of_rows) {
            if position == names.len() {
                names.push(name.as_ref().to_owned());
            }
        }
        let Some(order) = reader.order(&names)? else {
            // One date that cannot be read would leave all the others in the file's order.
            let reader = reader.for_column(&names);
            let errors = Vec::from_iter(names.iter().filter_map(|name| reader.read(name).err()));
            let is_date =
                |name: &&String| !matches!(reader.read(name), Ok(Moment::Number(_)) | Err(_));
            return match errors
                .first()
                .filter(|_| names.iter().filter(is_date).count() > errors.len())
            {
                Some(error) => Err(error.clone()),
                None => Ok(Self { is_doubtful: !of_rows.is_sorted(), names, of_rows }),
            };
        };
        let mut ranks = vec![0; names.len()];
        for (rank, &position) in order.iter().enumerate() {
            ranks[position] = rank;
        }
        Ok(Self {
            names: order.iter().map(|&position| names[position].clone()).collect(),
            of_rows: of_rows.into_iter().map(|position| ranks[position]).collect(),
            is_doubtful: false,
        })
    }
}
