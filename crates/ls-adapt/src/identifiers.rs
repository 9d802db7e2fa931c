//! Columns that say who a row is. A model learns nothing from them that holds for new rows, and would store them.

use std::collections::HashSet;

use crate::frame::Values;

/// Fewer values than this are all different by chance.
const FEWEST_VALUES: usize = 20;

/// A column that is named as an id is a category, such as a shop, if its values have so many rows on average.
const ROWS_OF_CATEGORY: usize = 10;

const ID_WORDS: [&str; 6] = ["id", "uuid", "guid", "email", "phone", "username"];

/// A column has people's names if it is called one of these, or if its name has one of the endings.
const PEOPLE: [&str; 3] = ["fullname", "givenname", "personname"];
const PEOPLE_ENDINGS: [&str; 3] = ["firstname", "lastname", "surname"];

/// A name that ends in one of these numbers the rows, if its values are in order.
const NUMBER_WORDS: [&str; 4] = ["no", "nr", "num", "number"];

/// These may name a measurement too.
const DOUBTFUL_WORDS: [&str; 3] = ["index", "key", "code"];

/// What a column seems to be.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Feature,
    Identifier,
    /// Whole numbers that hardly repeat, with a telling name, order or place. They may be amounts.
    Doubtful,
}

pub(crate) fn role(name: &str, values: &Values) -> Role {
    let words = Vec::from_iter(name.split(|c: char| !c.is_alphanumeric()).map(str::to_lowercase));
    let (rows, different, if_all_differ) = match values {
        Values::Sparse(_) => return Role::Feature,
        Values::Text(values) => {
            let known = Vec::from_iter(values.iter().flatten());
            if 2 * known.iter().filter(|text| is_address(text)).count() > known.len() {
                return Role::Identifier;
            }
            let whole_name = words.concat();
            let is_of_people = PEOPLE.contains(&&*whole_name)
                || PEOPLE_ENDINGS.iter().any(|end| whole_name.ends_with(end));
            let different = known.iter().collect::<HashSet<_>>().len();
            if is_of_people && different >= FEWEST_VALUES {
                return Role::Identifier;
            }
            (known.len(), different, Role::Identifier)
        }
        Values::Numbers(values) => {
            let known = Vec::from_iter(values.iter().flatten().copied());
            if known.is_empty() || known.iter().any(|value| value.fract() != 0.0) {
                return Role::Feature;
            }
            let spread = known.iter().copied().fold(f64::MIN, f64::max)
                - known.iter().copied().fold(f64::MAX, f64::min);
            // In a file with no header, the first column is named "1".
            let is_telling = known.is_sorted()
                || name == "1"
                || words.iter().any(|word| DOUBTFUL_WORDS.contains(&&**word));
            let is_numbering = spread < 2.0 * known.len() as f64
                || words.last().is_some_and(|word| NUMBER_WORDS.contains(&&**word));
            let if_all_differ = match (is_telling, is_numbering) {
                (true, true) => Role::Identifier,
                (true, false) => Role::Doubtful,
                (false, _) => Role::Feature,
            };
            (
                known.len(),
                known.iter().map(|value| value.to_bits()).collect::<HashSet<_>>().len(),
                if_all_differ,
            )
        }
    };
    let last_word =
        words.iter().rfind(|word| !["number", "no", "address"].contains(&word.as_str()));
    let is_called_id = name.ends_with("Id")
        || (name.ends_with("ID") && name.contains(char::is_lowercase))
        || words[0] == "id"
        || last_word.is_some_and(|word| ID_WORDS.contains(&word.as_str()));
    if different < FEWEST_VALUES {
        Role::Feature
    } else if is_called_id && ROWS_OF_CATEGORY * different > rows {
        Role::Identifier
    } else if 10 * different >= 9 * rows {
        if_all_differ
    } else {
        Role::Feature
    }
}

fn is_address(text: &str) -> bool {
    let has_domain =
        text.split_once('@').is_some_and(|(name, domain)| !name.is_empty() && domain.contains('.'));
    has_domain && !text.contains(' ')
}
