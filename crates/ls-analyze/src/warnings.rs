//! The warnings of many groups, each said once.

use std::collections::HashMap;

use ls_quantify::Warning;

/// Each different warning of some groups once, with the groups that have it unless all do. Those of two groups are the
/// same if they differ only in their figures. `unit` is what a group is called, such as `group` or `period`.
pub fn distinct_warnings<'a>(
    unit: &str,
    groups: impl IntoIterator<Item = (&'a str, Vec<Warning>)>,
) -> Vec<Warning> {
    let mut shared: Vec<Shared<'_>> = Vec::new();
    let mut positions = HashMap::new();
    let mut n_groups = 0;
    for (group, warnings) in groups {
        n_groups += 1;
        let mut seen: HashMap<String, Vec<Warning>> = HashMap::new();
        for warning in warnings {
            let classes = format!("{:?}", warning.classes());
            let words = classes + &warning.to_string().replace(|c: char| c.is_ascii_digit(), "");
            // Within one group, other figures make another warning.
            let alike = seen.entry(words.clone()).or_default();
            if alike.contains(&warning) {
                continue;
            }
            alike.push(warning.clone());
            let position = *positions.entry((words, alike.len())).or_insert(shared.len());
            match shared.get_mut(position) {
                Some(shared) => {
                    shared.n_groups += 1;
                    shared.is_identical &= shared.first == warning;
                }
                None => {
                    shared.push(Shared { first: warning, group, n_groups: 1, is_identical: true })
                }
            }
        }
    }
    shared.into_iter().map(|shared| shared.placed(unit, n_groups)).collect()
}

struct Shared<'a> {
    first: Warning,
    /// The first that has it.
    group: &'a str,
    n_groups: usize,
    is_identical: bool,
}

impl Shared<'_> {
    fn placed(self, unit: &str, of: usize) -> Warning {
        let Self { first, group, n_groups, is_identical } = self;
        let place = match n_groups {
            _ if n_groups == of && is_identical => return first,
            1 => format!("in the {unit} '{group}'"),
            _ => format!("in {n_groups} of {of} {unit}s, such as '{group}'"),
        };
        first.placed(&place)
    }
}
