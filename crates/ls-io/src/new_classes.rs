//! Telling the label of a new class from a slip or a note.

use crate::classes::ClassIndex;
use crate::error::{listed, quoted};
use crate::header::is_in;

/// What people write where they have no label.
const NOTES: &str = "-1 unsure unclear skip skipped tbd todo pending unlabeled unlabelled";

/// A class with a shorter name is one letter away from too many other words.
const SHORTEST_NAME: usize = 4;

/// What is wrong with a label that is no class, unless it can be that of a new one.
pub(crate) fn problem(label: &str, classes: &ClassIndex) -> Option<String> {
    let text = label.to_lowercase();
    let advice = if let Some(class) =
        classes.names.iter().find(|name| is_slip(&text, &name.to_lowercase()))
    {
        format!(
            "; if it means {}, spell it so, and if it is a new class, give it a name that is less alike",
            quoted(class)
        )
    } else if is_in(NOTES, &text) || !text.contains(char::is_alphanumeric) {
        "; leave the cell empty if the row has no label, or name its class if that is a new one"
            .to_owned()
    } else if has_several(label, classes) {
        String::new()
    } else {
        return None;
    };
    Some(no_class(label, classes) + &advice)
}

pub(crate) fn no_class(label: &str, classes: &ClassIndex) -> String {
    let advice = match has_several(label, classes) {
        true => {
            "; where a row may have several classes, estimate each by itself, from its one score and labels of yes or no"
        }
        false => "",
    };
    format!("the label {} is none of the classes {}{advice}", quoted(label), listed(&classes.names))
}

fn has_several(label: &str, classes: &ClassIndex) -> bool {
    let mut parts = label.split(|c: char| ",;|+ []'\"".contains(c)).filter(|part| !part.is_empty());
    parts.clone().count() > 1 && parts.all(|part| classes.find(part).is_some())
}

/// Whether a label is the start of a name, or the name with a letter more, a letter less or two exchanged. Digits
/// tell classes apart, as in `type1` and `type12`.
fn is_slip(label: &str, name: &str) -> bool {
    let [label, name] = [label, name].map(|text| Vec::from_iter(text.chars()));
    let same = label.iter().zip(&name).take_while(|(a, b)| a == b).count();
    let is_long = name.len() >= SHORTEST_NAME;
    match (&label[same..], &name[same..]) {
        ([], [next, ..]) => next.is_alphabetic(),
        ([more, rest @ ..], other) if rest == other => {
            !more.is_alphanumeric() || (is_long && more.is_alphabetic())
        }
        (other, [less, rest @ ..]) if rest == other => is_long && !less.is_numeric(),
        ([a, b, rest @ ..], [c, d, other @ ..]) => {
            (a, b) == (d, c) && rest == other && a.is_alphabetic()
        }
        _ => false,
    }
}
