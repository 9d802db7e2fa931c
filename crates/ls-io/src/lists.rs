//! Several values in one cell, as JSON, Python, NumPy, R and people print them.

/// What fastText puts before each class.
pub(crate) const LABEL_MARK: &str = "__label__";

/// Keys that head a field of a record, where any other key is a class.
const FIELD_KEYS: [&str; 4] = ["label", "class", "score", "values"];

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum List {
    Numbers(Vec<f64>),
    Names(Vec<String>),
    /// Classes, each with its score.
    Pairs(Vec<(String, f64)>),
}

/// A word or a number, and the latest key before it.
struct Value<'a> {
    key: Option<&'a str>,
    text: &'a str,
    number: Option<f64>,
    /// How many brackets it is inside.
    depth: usize,
}

impl List {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let values = values(text)?;
        let first = values.first()?;
        let all: Vec<&Value<'_>> = values.iter().collect();
        if first.key.is_some() {
            return keyed(&all);
        }
        let (words, numbers): (Vec<_>, Vec<_>) = all.iter().partition(|v| v.number.is_none());
        let evens: Vec<_> = values.iter().step_by(2).collect();
        let odds: Vec<_> = values.iter().skip(1).step_by(2).collect();
        match (words.len(), numbers.len()) {
            // Numbered classes: [(0, 0.25), (1, 0.75)].
            (0, _) if text.contains("),") && first.depth > 1 && are_whole(&evens) => {
                pairs(&evens, &odds)
            }
            (0, _) => scores(&all).map(Self::Numbers),
            (_, 0) if first.depth > 0 => Some(Self::Names(names(&all))),
            _ if first.depth > 0 => pairs(&words, &numbers),
            _ if evens.iter().all(|value| value.number.is_none()) => pairs(&evens, &odds),
            _ => None,
        }
    }

    pub(crate) fn len(&self) -> Option<usize> {
        if let Self::Numbers(numbers) = self { Some(numbers.len()) } else { None }
    }

    /// Whether it holds several scores, or one with its class, and not just whole numbers.
    pub(crate) fn has_scores(&self) -> bool {
        let is_fraction = |score: &f64| score.fract() != 0.0;
        match self {
            Self::Numbers(scores) => scores.len() > 1 && scores.iter().any(is_fraction),
            Self::Pairs(pairs) => pairs.iter().any(|pair| is_fraction(&pair.1)),
            Self::Names(_) => false,
        }
    }
}

/// `{cat: 0.9, dog: 0.1}`, or records or lists under keys such as `label` and `score`.
fn keyed(values: &[&Value<'_>]) -> Option<List> {
    let mut fields: Vec<(&str, Vec<&Value<'_>>)> = Vec::new();
    for &value in values {
        let key = value.key?;
        // Records have few fields, so a key that comes again is among the first.
        match fields.iter_mut().take(8).find(|field| field.0 == key) {
            Some(field) => field.1.push(value),
            None => fields.push((key, vec![value])),
        }
    }
    if fields.len() == values.len()
        && !fields.iter().any(|field| FIELD_KEYS.contains(&field.0))
        && let Some(scores) = scores(values)
    {
        return Some(List::Pairs(
            fields.iter().map(|field| unescaped(field.0)).zip(scores).collect(),
        ));
    }
    let only = |test: &dyn Fn(&[&Value<'_>]) -> bool| {
        let mut found = fields.iter().filter(|field| test(&field.1));
        found.next().filter(|_| found.next().is_none()).map(|field| &field.1)
    };
    // A vector of Spark's, unless it is sparse.
    if let Some((_, vector)) = fields.iter().find(|field| field.0 == "values") {
        let is_sparse =
            fields.iter().any(|field| field.0 == "indices" && scores(&field.1).is_some());
        return scores(vector).filter(|_| !is_sparse).map(List::Numbers);
    }
    let named = |keys: &[&str]| fields.iter().find(|field| keys.contains(&field.0)).map(|f| &f.1);
    let numbers = named(&["score"]).or_else(|| only(&|f| scores(f).is_some() && !are_whole(f)))?;
    let classes = named(&["label", "class"])
        .or_else(|| only(&|f| f.len() == numbers.len() && scores(f).is_none()))
        .or_else(|| only(&|f| f.len() == numbers.len() && are_whole(f)))?;
    pairs(classes, numbers)
}

fn are_whole(values: &[&Value<'_>]) -> bool {
    values.iter().all(|value| value.text.parse::<i64>().is_ok())
}

fn scores(values: &[&Value<'_>]) -> Option<Vec<f64>> {
    values.iter().map(|value| value.number).collect()
}

fn names(values: &[&Value<'_>]) -> Vec<String> {
    values.iter().map(|value| unescaped(value.text)).collect()
}

fn pairs(classes: &[&Value<'_>], numbers: &[&Value<'_>]) -> Option<List> {
    let scores = scores(numbers).filter(|scores| scores.len() == classes.len())?;
    Some(List::Pairs(names(classes).into_iter().zip(scores).collect()))
}

fn unescaped(text: &str) -> String {
    let as_json = || serde_json::from_str(&format!("\"{text}\"")).ok();
    text.contains('\\').then(as_json).flatten().unwrap_or_else(|| text.to_owned())
}

/// The words and numbers in a text, if its quotes and brackets are closed.
fn values(text: &str) -> Option<Vec<Value<'_>>> {
    let mut values = Vec::new();
    let mut key = None;
    let mut depth = 0usize;
    let mut rest = text;
    while let Some(next) = rest.chars().next() {
        if is_mark(next) {
            depth += usize::from("[({".contains(next));
            depth = depth.checked_sub(usize::from("])}".contains(next)))?;
            rest = &rest[next.len_utf8()..];
            continue;
        }
        let is_quoted = ['"', '\''].contains(&next);
        let text;
        (text, rest) = if is_quoted { quoted(&rest[1..], next)? } else { bare(rest) };
        let is_call = !is_quoted && rest.starts_with('(');
        if rest.trim_start().starts_with([':', '=']) {
            key = Some(text);
        } else if !is_call && key != Some("dtype") {
            let number = text.parse().ok().filter(|_| !is_quoted);
            values.push(Value { key, text, number, depth });
        }
    }
    (depth == 0).then_some(values)
}

fn is_mark(c: char) -> bool {
    matches!(c, '[' | ']' | '(' | ')' | '{' | '}' | ',' | ';' | '|' | ':' | '=')
        || c.is_whitespace()
}

/// The text up to a closing quote, and what follows that.
fn quoted(text: &str, quote: char) -> Option<(&str, &str)> {
    let mut is_escaped = false;
    let end = text.find(|c| {
        let is_end = c == quote && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        is_end
    })?;
    Some((&text[..end], &text[end + 1..]))
}

/// A number, or words that only spaces part, and what follows.
fn bare(text: &str) -> (&str, &str) {
    let end_of = |start: usize| start + text[start..].find(is_mark).unwrap_or(text.len() - start);
    let is_word = |word: &str| {
        !word.is_empty() && !word.starts_with(LABEL_MARK) && word.parse::<f64>().is_err()
    };
    let mut end = end_of(0);
    if text[end..].starts_with(' ') && is_word(&text[..end]) {
        while text[end..].starts_with(' ') && is_word(&text[end + 1..end_of(end + 1)]) {
            end = end_of(end + 1);
        }
    }
    text.split_at(end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_a_vector() {
        for text in [
            "[0.25,0.75]",
            "[0.25 0.75 ]",
            "0.25;0.75",
            "{0.25,0.75}",
            "c(0.25, 0.75)",
            "[[2.5e-1, 7.5e-1]]",
            "array([0.25, 0.75], dtype=float32)",
            "[np.float64(0.25), np.float64(0.75)]",
            r#"{"type":1,"values":[0.25,0.75]}"#,
        ] {
            assert_eq!(List::parse(text), Some(List::Numbers(vec![0.25, 0.75])), "{text}");
        }
    }

    #[test]
    fn spellings_of_pairs() {
        let pairs = |a: &str, b: &str| Some(List::Pairs(vec![(a.into(), 0.75), (b.into(), 0.25)]));
        for text in [
            "red fox 0.75 dog 0.25",
            "red fox:0.75|dog:0.25",
            "{'red fox': 0.75, 'dog': 0.25}",
            "[('red fox', 0.75), ('dog', 0.25)]",
            "(('red fox', 'dog'), array([0.75, 0.25]))",
            r#"[{"score": 0.75, "label": "red\u0020fox"}, {"score": 0.25, "label": "dog"}]"#,
            r#"[{"name": "red fox", "p": 0.75, "rank": 1}, {"name": "dog", "p": 0.25, "rank": 2}]"#,
            r#"{"text": "hm", "labels": ["red fox", "dog"], "scores": [0.75, 0.25]}"#,
        ] {
            assert_eq!(List::parse(text), pairs("red fox", "dog"), "{text}");
        }
        for text in ["{1: 0.75, 0: 0.25}", "[(1, 0.75), (0, 0.25)]", "1:0.75 0:0.25"] {
            assert_eq!(List::parse(text), pairs("1", "0"), "{text}");
        }
        for text in ["[0.25, 0.75", "a note", "0.9 0.1 cat", "['cat, 1]"] {
            assert_eq!(List::parse(text), None, "{text}");
        }
    }
}
