//! Finding whether an item takes several rows of a file, and which columns tie those rows together.

use super::binder::Binder;
use super::layout::{Form, Layout, SUM_TOLERANCE};
use super::names::{Wrapping, is_class_name};
use super::stacked::{Items, Stack, Stacking};
use crate::block::{Block, Row};
use crate::classes::ClassIndex;
use crate::error::{ErrorKind, Result};
use crate::input::Input;
use crate::labels::label_column;
use crate::options::Setting;
use crate::table::Table;

/// A wider table is not looked at.
const MOST_COLUMNS: usize = 24;

/// So many items whose scores add up are no accident.
const FEWEST_ITEMS: usize = 5;

/// Small scores may be left out, but on average this much of an item's probability is there.
const LEAST_MEAN_SUM: f64 = 0.75;

/// A table with a row for each item, as the options say or else as the holdout had its rows.
pub(crate) fn open_items(
    input: &Input,
    classes: Option<&ClassIndex>,
    holdout: Option<&Stacking>,
) -> Result<Table> {
    let table = Table::open(input)?;
    let stated = classes.map(|classes| stated_stacking(&table, classes)).transpose()?.flatten();
    Stacking::apply(stated.as_ref().or(holdout), table)
}

fn stated_stacking(table: &Table, classes: &ClassIndex) -> Result<Option<Stacking>> {
    let options = table.input.options();
    let key = table.find_each(&options.item_columns);
    if key.is_empty() && !options.stacked {
        return Ok(None);
    }
    let lacks_classes =
        !options.class_columns.is_empty() && table.find_each(&options.class_columns).is_empty();
    let pairs = pairs(table, classes, true);
    let names_classes = |&(column, _): &(usize, usize)| match classes.len() {
        0 => is_class_name(&table.names[column]),
        _ => wrapping(table, column, classes).is_some(),
    };
    if key.is_empty()
        && options.class_columns.is_empty()
        && pairs.iter().any(|pair| pair.1 != pairs[0].1)
    {
        // This file has a column for each class, and another is the stacked one.
        return Ok(None);
    }
    let has_classes = !options.class_columns.is_empty() || pairs.iter().any(names_classes);
    if options.stacked && (table.width() == 1 || !has_classes) {
        let len = classes.len();
        if len == 0 {
            let message = format_args!(
                "nothing says how many rows an item has; name the classes with {}",
                table.input.setting(Setting::Classes)
            );
            return Err(table.input.error(ErrorKind::Ambiguous, message));
        }
        return Ok(match &pairs[..] {
            _ if table.width() == 1 => Some(Stacking::Flat(len)),
            [(_, score), ..] => {
                Some(Stacking::FlatColumn { len, score: table.names[*score].clone() })
            }
            [] => None,
        });
    }
    if lacks_classes {
        return Ok(None);
    }
    let sample = Vec::from_iter(table.sample());
    let stacks = pairs
        .into_iter()
        .map(|(class, score)| Stack::new(table, key.clone(), class, score, classes));
    match stacks
        .filter(|stack| !key.contains(&stack.class))
        .find(|stack| stack.items(table, &sample).is_some())
    {
        None if !key.is_empty() => {
            let message = format_args!(
                "no other columns give each of these items its classes, once each, with scores that sum to at most 1; is it the right {}?",
                table.input.setting(Setting::ItemColumn)
            );
            Err(table.column_error(ErrorKind::Columns, key[0], message))
        }
        found => Ok(found.map(|stack| stack.named(table))),
    }
}

/// How a holdout's items are stacked, if its labels confirm that they are: each item has one label, and there are
/// `n_items` if the labels have a file of their own. It may read the table.
pub(super) fn find_stacking(
    table: &Table,
    labels: &ClassIndex,
    n_items: Option<usize>,
) -> Result<Option<Stacking>> {
    let options = table.input.options();
    let stated = ClassIndex::new(&table.input, &options.classes);
    let classes = if stated.len() == 0 { labels } else { &stated };
    if let Some(stacking) = stated_stacking(table, classes)? {
        return Ok(Some(stacking));
    }
    if let Some(n_items) = n_items.filter(|_| table.width() <= MOST_COLUMNS) {
        let mut n_rows = 0;
        while let Some(block) = table.next_block()? {
            n_rows += block.n_rows();
        }
        if n_rows <= n_items || table.width() == 1 {
            let is_flat = n_rows > n_items && n_rows == n_items * classes.len();
            return Ok(is_flat.then_some(Stacking::Flat(classes.len())));
        }
    }
    let label = label_column(table).filter(|_| n_items.is_none());
    Ok(search(table, classes, label)?.map(|stack| stack.named(table)))
}

/// Refuses a target that seems to have several rows for each item, where it was to be read a row at a time.
pub(super) fn refuse_stacked(
    binder: &Binder<'_>,
    classes: &ClassIndex,
    layout: Result<Layout>,
) -> Result<Layout> {
    let table = binder.table;
    let has_all = |layout: &Layout| {
        matches!(layout.form, Form::Columns(_) | Form::Vector { .. } | Form::Listed(_))
    };
    if binder.is_stated || layout.as_ref().is_ok_and(has_all) {
        return layout;
    }
    let Some(Stack { key, class, score, .. }) = search(table, classes, None)? else {
        return layout;
    };
    let items = if key.is_empty() {
        (Setting::Stacked, String::new())
    } else {
        (Setting::ItemColumn, table.joined(&key))
    };
    let columns = [
        (Setting::ClassColumn, table.joined(&[class])),
        (Setting::ScoreColumns, table.joined(&[score])),
    ];
    let advice = table.input.advice(&[&[items][..], &columns].concat());
    Err(table.input.error(
        ErrorKind::Ambiguous,
        format_args!(
            "it seems to have a row for each item and class; to read it so, pass {advice}"
        ),
    ))
}

/// Each column that could hold the classes, with each that could hold their scores.
fn pairs(table: &Table, classes: &ClassIndex, is_stated: bool) -> Vec<(usize, usize)> {
    let options = table.input.options();
    let stated_or = |names: &[String], fits: &dyn Fn(usize) -> bool| match table.find_each(names) {
        none if none.is_empty() => {
            Vec::from_iter((0..table.width()).filter(|&i| !table.is_unnamed(i) && fits(i)))
        }
        stated => stated,
    };
    let scores = stated_or(&options.score_columns, &|i| {
        table.has_fractions(i) && (options.logits || table.is_share(i))
    });
    if scores.is_empty() || (!is_stated && (scores.len() > 2 || options.logits)) {
        return Vec::new();
    }
    let is_known = |column: usize| wrapping(table, column, classes).is_some();
    let mut columns = stated_or(&options.class_columns, &|i| {
        !table.has_fractions(i) && (is_stated || is_known(i))
    });
    columns.sort_by_key(|&column| {
        (
            !is_known(column),
            table.is_numeric(column),
            table.name_has(column, &["rank"]),
            !is_class_name(&table.names[column]),
        )
    });
    columns.iter().flat_map(|&class| scores.iter().map(move |&score| (class, score))).collect()
}

/// Melted columns leave their names, such as `p_cat`, as the classes.
fn wrapping(table: &Table, column: usize, classes: &ClassIndex) -> Option<Wrapping> {
    let words = table.words(column);
    [Wrapping::default()].into_iter().chain(Wrapping::usual()).find(|wrapping| {
        2 * words.iter().filter_map(|word| classes.find_mangled(wrapping.strip(word)?)).count()
            > words.len()
    })
}

/// The first stack whose items' scores add up. All of an item's rows must have the same `label`.
fn search(table: &Table, classes: &ClassIndex, label: Option<usize>) -> Result<Option<Stack>> {
    if table.width() > MOST_COLUMNS || table.input.options().verdict.is_some() {
        return Ok(None);
    }
    let pairs = pairs(table, classes, false);
    for &(class, score) in pairs.iter().filter(|pair| Some(pair.0) != label) {
        // A file may have all the items for one class, and then all for the next.
        let mut blocks = table.sample_blocks().to_vec();
        if !table.is_all_sampled && table.words(class).len() == 1 {
            blocks.extend(restarts(table, class)?);
        }
        let rows = Vec::from_iter(blocks.iter().flat_map(Block::rows));
        let is_key = |&i: &usize| {
            i != class
                && Some(i) != label
                && !table.names[i].is_empty()
                && !pairs.iter().any(|pair| pair.1 == i)
        };
        let others = Vec::from_iter((0..table.width()).filter(is_key));
        let all_but = |left: &usize| others.iter().copied().filter(|i| i != left).collect();
        let keys = std::iter::once(others.clone()).chain(others.iter().map(all_but));
        let keys = keys.chain(others.iter().map(|&i| vec![i])).chain([Vec::new()]);
        let mut stacks =
            keys.map(|key| Stack { label, ..Stack::new(table, key, class, score, classes) });
        if let Some(found) = stacks.find(|stack| stack.fits(table, &rows)) {
            return Ok(Some(found));
        }
    }
    Ok(None)
}

/// The first rows of each class after the first, for as long as each class comes in one long run.
fn restarts(table: &Table, class: usize) -> Result<Vec<Block>> {
    let n_rows = table.sample().count();
    let whole = Table::open(&table.input)?;
    let (mut rows, mut latest, mut run) =
        (Vec::new(), table.words(class).pop_first().unwrap_or_default(), n_rows);
    while let Some(mut block) = whole.next_block()?.filter(|_| rows.len() < MOST_COLUMNS * n_rows) {
        while block.n_rows() > 0 {
            let one = block.take(1);
            if one.row(0).word(class) != latest {
                if run < n_rows {
                    return Ok(Vec::new());
                }
                (latest, run) = (one.row(0).word(class).into_owned(), 0);
            }
            run += 1;
            rows.extend((run <= n_rows).then_some(one));
        }
    }
    Ok(rows)
}

fn sum(pairs: &[(String, f64)]) -> f64 {
    pairs.iter().map(|pair| pair.1).sum()
}

impl Stack {
    fn new(
        table: &Table,
        key: Vec<usize>,
        class: usize,
        score: usize,
        classes: &ClassIndex,
    ) -> Self {
        Self {
            key,
            class,
            score,
            wrapping: wrapping(table, class, classes).unwrap_or_default(),
            label: None,
        }
    }

    fn named(&self, table: &Table) -> Stacking {
        let name = |&column: &usize| table.names[column].clone();
        Stacking::Long {
            key: self.key.iter().map(name).collect(),
            class: name(&self.class),
            score: name(&self.score),
        }
    }

    /// The items in some rows, unless one has a class twice, too much probability or two labels.
    fn items(&self, table: &Table, rows: &[Row<'_>]) -> Option<Items> {
        let mut items = Items::default();
        let mut labels = Vec::new();
        for &row in rows {
            let item = items.add(self, row, row.number(self.score, table.mark).unwrap_or(0.0))?;
            let label = self.label.map(|column| row.text(column));
            labels.resize(items.pairs.len(), label.clone());
            if labels[item] != label
                || (sum(&items.pairs[item]) > 1.0 + SUM_TOLERANCE && !table.input.options().logits)
            {
                return None;
            }
        }
        Some(items)
    }

    fn fits(&self, table: &Table, rows: &[Row<'_>]) -> bool {
        let Some(Items { mut pairs, .. }) = self.items(table, rows) else { return false };
        if pairs.len() > 1 && !table.is_all_sampled {
            pairs.pop();
        }
        let several = pairs.iter().filter(|pairs| pairs.len() > 1).count();
        let add_up = pairs.iter().all(|pairs| pairs.len() > 1 && sum(pairs) >= 1.0 - SUM_TOLERANCE);
        let mean = pairs.iter().map(|pairs| sum(pairs)).sum::<f64>() / pairs.len() as f64;
        match self.key.is_empty() {
            true => add_up && several >= FEWEST_ITEMS,
            false => add_up || (several >= FEWEST_ITEMS && mean >= LEAST_MEAN_SUM),
        }
    }
}
