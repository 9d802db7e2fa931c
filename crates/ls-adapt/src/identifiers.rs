//! Columns that say who a row is. A model learns nothing from them that holds for new rows, and would store them.

use std::collections::HashSet;

use crate::frame::Values;

/// Fewer values than this are all different by chance.
const FEWEST_VALUES: usize = 20;

/// A column that is named as an id is a category, such as a shop, if its values have so many rows on average.
const ROWS_OF_CATEGORY: usize = 10;

const ID_WORDS: [&str; 6] = ["id", "uuid", "guid", "email", "phone", "username"];

/// These may name a category or a measurement too.
const DOUBTFUL_WORDS: [&str; 3] = ["index", "key", "code"];

pub(crate) fn is_identifier(name: &str, values: &Values) -> bool {
    let is_named = |words: &[&str]| {
        name.split(|c: char| !c.is_alphanumeric())
            .any(|word| words.contains(&&*word.to_lowercase()))
    };
    let (rows, different, suffices_to_differ) = match values {
        Values::Sparse(_) => return false,
        Values::Text(values) => {
            let known = Vec::from_iter(values.iter().flatten());
            if 2 * known.iter().filter(|text| is_address(text)).count() > known.len() {
                return true;
            }
            (known.len(), known.iter().collect::<HashSet<_>>().len(), true)
        }
        Values::Numbers(values) => {
            let known = Vec::from_iter(values.iter().flatten().copied());
            if known.is_empty() || known.iter().any(|value| value.fract() != 0.0) {
                return false;
            }
            // In a file with no header, the first column is named "1".
            let counts_rows =
                known.is_sorted() && known[known.len() - 1] - known[0] < 2.0 * known.len() as f64;
            let different = known.iter().map(|value| value.to_bits()).collect::<HashSet<_>>().len();
            (known.len(), different, counts_rows || name == "1" || is_named(&DOUBTFUL_WORDS))
        }
    };
    let is_called_id = name.ends_with("Id")
        || name.ends_with("ID") && name.contains(char::is_lowercase)
        || is_named(&ID_WORDS);
    different >= FEWEST_VALUES
        && (suffices_to_differ && 10 * different >= 9 * rows
            || is_called_id && ROWS_OF_CATEGORY * different > rows)
}

fn is_address(text: &str) -> bool {
    let has_domain =
        text.split_once('@').is_some_and(|(name, domain)| !name.is_empty() && domain.contains('.'));
    has_domain && !text.contains(' ')
}
