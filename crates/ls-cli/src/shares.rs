use std::str::FromStr;

use ls_core::{Classes, LabelMatcher, Prior};

use crate::failure::{Failure, Result, about};

/// Probabilities as typed: `0.25`, `0.75,0.25` or `cat=0.75,dog=0.25`.
#[derive(Clone, Debug)]
pub struct Shares {
    /// Empty, or one for each value.
    pub names: Vec<String>,
    pub values: Vec<f64>,
}

impl FromStr for Shares {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut names = Vec::new();
        let mut values = Vec::new();
        for item in text.trim().trim_start_matches('[').trim_end_matches(']').split(',') {
            let (name, value) =
                item.rsplit_once('=').map_or((None, item), |(name, value)| (Some(name), value));
            names.extend(name.map(|name| name.trim().to_owned()));
            values.push(value.trim().parse().map_err(|_| format!("'{value}' is not a number"))?);
        }
        if !names.is_empty() && (names.len() != values.len() || names.len() < 2) {
            return Err("name every class, or none".to_owned());
        }
        Ok(Self { names, values })
    }
}

impl Shares {
    pub fn n_classes(&self) -> usize {
        self.values.len().max(2)
    }

    /// The values in the order of `classes`.
    pub fn ordered(&self, classes: &Classes<String>, flag: &str) -> Result<Vec<f64>> {
        let mismatch = |problem: String| {
            Failure::Data(format!(
                "{flag} {problem}, but the classes are {}",
                classes.labels().join(", ")
            ))
        };
        if self.n_classes() != classes.n_classes() {
            return Err(mismatch(format!("is for {} classes", self.n_classes())));
        }
        if self.names.is_empty() {
            return Ok(self.values.clone());
        }
        let names = LabelMatcher::ignoring_case(&self.names);
        let mut is_taken = vec![false; self.names.len()];
        let value = |class: &String| match names.find(class) {
            Some(position) if std::mem::replace(&mut is_taken[position], true) => {
                Err(mismatch(format!("does not name '{class}'")))
            }
            Some(position) => Ok(self.values[position]),
            None => Err(mismatch(format!("does not name '{class}'"))),
        };
        classes.labels().iter().map(value).collect()
    }

    /// The prior for `classes`. One number is the share of the class at `positive`.
    pub fn prior(
        &self,
        classes: &Classes<String>,
        positive: Option<usize>,
        flag: &str,
    ) -> Result<Prior> {
        let prior = match (&self.ordered(classes, flag)?[..], positive) {
            (&[share], Some(1)) => Prior::binary(share),
            (&[share], Some(_)) => {
                Prior::binary(share).and_then(|prior| Prior::new([prior[1], prior[0]]))
            }
            ([_], None) => {
                let classes = classes.labels().join(" or ");
                return Err(Failure::Data(format!(
                    "{flag}: say with --positive whether it is the share of {classes}"
                )));
            }
            (shares, _) => Prior::new(shares.iter().copied()),
        };
        prior.map_err(about(flag))
    }
}
