//! Files in which an item takes several rows. They are gathered, whole, into a row for each item.

use std::collections::{BTreeSet, HashMap};

use super::form::SUM_TOLERANCE;
use super::names::Wrapping;
use crate::block::{Block, Records, Row};
use crate::cell::Cell;
use crate::classes::ClassIndex;
use crate::error::{ErrorKind, Result, quoted};
use crate::formats::{Names, Opened, gathered};
use crate::input::Input;
use crate::labels::label_column;
use crate::limits::MAX_STACKED_ROWS;
use crate::options::Setting;
use crate::table::Table;

/// A wider table is not looked at.
const MOST_COLUMNS: usize = 24;

/// So many items whose scores add up are no accident.
const FEWEST_ITEMS: usize = 5;

/// Small scores may be left out, but on average this much of an item's probability is there.
const LEAST_MEAN_SUM: f64 = 0.75;

/// The items that are followed through a file that is sorted by class.
const FOLLOWED_ITEMS: usize = 50;

/// A table of scores with one row for each item. `classes` are those that are known.
pub(crate) fn open_scores(input: &Input, classes: Option<&ClassIndex>) -> Result<Table> {
    open_scores_like(input, classes, false)
}

/// As `open_scores`. If the holdout's scores came with their classes, one item shows the layout.
pub(super) fn open_scores_like(
    input: &Input,
    classes: Option<&ClassIndex>,
    expects_pairs: bool,
) -> Result<Table> {
    let table = Table::open(input)?;
    if input.options().verdict.is_some() || table.width() > MOST_COLUMNS {
        return Ok(table);
    }
    if let Some(len) = flat_len(&table) {
        return unflatten(&table, len);
    }
    match find_stack(&table, classes, expects_pairs)? {
        Some(stack) => stack.gather(&table),
        None => Ok(table),
    }
}

/// The number of classes, if the file is a matrix of probabilities written as one column.
fn flat_len(table: &Table) -> Option<usize> {
    let values: Vec<f64> = table.sample_numbers(0).collect();
    if table.width() > 1 || !table.is_share(0) || table.words(0).len() < FEWEST_ITEMS {
        return None;
    }
    let adds_up = |item: &[f64]| (item.iter().sum::<f64>() - 1.0).abs() <= SUM_TOLERANCE;
    (2..=values.len() / FEWEST_ITEMS)
        .find(|&len| values.chunks_exact(len).all(adds_up) && varies(&values, len))
}

/// Many small scores add up to about the same anyway. Those of items do so only from an item's start.
fn varies(values: &[f64], len: usize) -> bool {
    values.windows(len).any(|run| (run.iter().sum::<f64>() - 1.0).abs() > 10.0 * SUM_TOLERANCE)
}

fn unflatten(table: &Table, len: usize) -> Result<Table> {
    let mut records = Records::new();
    let mut n_rows = 0;
    table.each_row(|row| {
        check_size(row, &mut n_rows)?;
        if (n_rows - 1) % len == 0 {
            records.push((row.place(), vec![Cell::Numbers(Vec::new().into())]));
        }
        if let Some((_, cells)) = records.last_mut()
            && let Cell::Numbers(scores) = &mut cells[0]
        {
            scores.to_mut().push(table.number(row, 0, &"")?);
        }
        Ok(())
    })?;
    regrouped(table, records, vec!["scores".to_owned()], &format!("{len} rows for each item"))
}

fn check_size(row: Row<'_>, n_rows: &mut usize) -> Result<()> {
    *n_rows += 1;
    if *n_rows <= MAX_STACKED_ROWS {
        return Ok(());
    }
    let message = format_args!(
        "a file with several rows for each item is past the limit of {MAX_STACKED_ROWS} rows; save a column for each class"
    );
    Err(row.error(ErrorKind::Limit, message))
}

fn regrouped(table: &Table, records: Records, names: Vec<String>, layout: &str) -> Result<Table> {
    let format = format!("{} with {layout}", table.traits.format);
    let source = gathered(&table.input, records.into_iter().map(Ok));
    let mut regrouped =
        Table::new(&table.input, Opened::new(&format, source, Names::Given(names)))?;
    regrouped.decimal = table.decimal;
    Ok(regrouped)
}

/// The columns of a table with a row for each item and class.
struct Stack {
    /// If there are none, an item ends before a class comes again.
    key: Vec<usize>,
    class: usize,
    wrapping: Wrapping,
    score: usize,
}

fn find_stack(
    table: &Table,
    classes: Option<&ClassIndex>,
    expects_pairs: bool,
) -> Result<Option<Stack>> {
    let options = table.input.options();
    let stated = |name: &Option<String>| name.as_ref().and_then(|name| table.find_own(name));
    let named: Vec<usize> = (0..table.width()).filter(|&i| !table.names[i].is_empty()).collect();
    let mut scores: Vec<usize> =
        options.score_columns.iter().filter_map(|name| table.find_own(name)).collect();
    if scores.is_empty() {
        scores = named
            .iter()
            .copied()
            .filter(|&i| table.is_share(i) && table.has_fractions(i))
            .collect();
    }
    let item = stated(&options.item_column);
    if scores.len() > 2 && item.is_none() {
        return Ok(None);
    }
    let labels = label_column(table)
        .map(|column| ClassIndex::ignoring_case(&Vec::from_iter(table.words(column))));
    // Melted columns leave their names, such as `p_cat`, as the classes.
    let wrapping = |column: usize| {
        let (words, known) = (table.words(column), classes.or(labels.as_ref())?);
        [Wrapping::default()].into_iter().chain(Wrapping::usual()).find(|wrapping| {
            let found = words.iter().filter_map(|word| known.find_mangled(wrapping.strip(word)?));
            2 * found.count() > words.len()
        })
    };
    let known = |column: usize| wrapping(column).is_some();
    let mut columns = match stated(&options.class_column) {
        Some(column) => vec![column],
        None => {
            named.iter().copied().filter(|&i| !table.has_fractions(i) && Some(i) != item).collect()
        }
    };
    columns.retain(|&column| classes.is_none() || known(column) || item.is_some());
    columns.sort_by_key(|&column| {
        (!known(column), table.is_numeric(column), table.name_has(column, &["rank"]))
    });

    let sample: Vec<Row<'_>> = table.sample().collect();
    for (&class, &score) in
        columns.iter().flat_map(|class| scores.iter().map(move |score| (class, score)))
    {
        let wrapping = wrapping(class).unwrap_or_default();
        let stack = |key: Vec<usize>| Stack { key, class, wrapping: wrapping.clone(), score };
        if let Some(item) = item {
            if stack(vec![item]).items(table, &sample).is_some() {
                return Ok(Some(stack(vec![item])));
            }
            continue;
        }
        let others: Vec<usize> =
            named.iter().copied().filter(|i| *i != class && !scores.contains(i)).collect();
        let all_but = |left: &usize| others.iter().copied().filter(|i| i != left).collect();
        let keys = std::iter::once(others.clone()).chain(others.iter().map(all_but));
        let keys = keys.chain(others.iter().map(|&i| vec![i])).chain([Vec::new()]);
        let is_telling = classes.is_some_and(|classes| expects_pairs || !classes.is_numeric())
            && label_column(table) != Some(class);
        if let Some(found) = keys.map(stack).find(|stack| stack.fits(table, &sample, is_telling)) {
            return Ok(Some(found));
        }
        if let Some((id, followed)) = follow(table, class, &others)?
            && stack(vec![id]).fits(
                table,
                &Vec::from_iter(followed.iter().flat_map(Block::rows)),
                false,
            )
        {
            return Ok(Some(stack(vec![id])));
        }
    }
    match item {
        None => Ok(None),
        Some(item) => {
            let message = format_args!(
                "no other columns give each of these items its classes, once each, with scores that sum to at most 1; is it the right {}?",
                table.input.setting(Setting::ItemColumn)
            );
            Err(table.column_error(ErrorKind::Columns, item, message))
        }
    }
}

/// In a file that has all items for one class and then all for the next: the column of the items,
/// and all the rows of the first few.
fn follow(table: &Table, class: usize, others: &[usize]) -> Result<Option<(usize, Vec<Block>)>> {
    let start = |column: usize| {
        Vec::from_iter(table.sample().take(FOLLOWED_ITEMS).map(|row| row.text(column)))
    };
    let distinct = |column: usize| BTreeSet::from_iter(start(column)).len();
    let id = others.iter().copied().find(|&column| distinct(column) == FOLLOWED_ITEMS);
    let Some(id) = id.filter(|_| !table.is_all_sampled && distinct(class) == 1) else {
        return Ok(None);
    };
    let (ids, first_class) = (start(id), &start(class)[0]);

    let whole = Table::open(&table.input)?;
    let mut followed = Vec::new();
    let mut has_restarted = false;
    while let Some(block) = whole.next_block()? {
        for (index, row) in block.rows().enumerate() {
            if !has_restarted && row.text(class) != *first_class {
                if row.text(id) != ids[0] {
                    return Ok(None);
                }
                has_restarted = true;
            }
            if (has_restarted || followed.len() < ids.len()) && ids.contains(&row.text(id)) {
                let mut rest = block.clone();
                rest.take(index);
                followed.push(rest.take(1));
            }
        }
    }
    Ok(Some((id, followed)))
}

/// Numbers the items, in the order in which their rows come.
#[derive(Default)]
struct Items {
    by_key: HashMap<Vec<String>, usize>,
    /// Each item's classes with their scores.
    pairs: Vec<Vec<(String, f64)>>,
}

impl Items {
    /// The row's item, unless that has this class already.
    fn add(&mut self, stack: &Stack, row: Row<'_>, score: f64) -> Option<usize> {
        let word = row.word(stack.class);
        let class = stack.wrapping.strip(&word).unwrap_or(&word).to_owned();
        let has_class = |pairs: &[(String, f64)]| pairs.iter().any(|pair| pair.0 == class);
        let next = self.pairs.len();
        let item = if stack.key.is_empty() {
            next - usize::from(self.pairs.last().is_some_and(|pairs| !has_class(pairs)))
        } else {
            *self
                .by_key
                .entry(stack.key.iter().map(|&i| row.text(i).into_owned()).collect())
                .or_insert(next)
        };
        if item == next {
            self.pairs.push(Vec::new());
        } else if has_class(&self.pairs[item]) {
            return None;
        }
        self.pairs[item].push((class, score));
        Some(item)
    }
}

fn sum(pairs: &[(String, f64)]) -> f64 {
    pairs.iter().map(|pair| pair.1).sum()
}

impl Stack {
    /// The items in some rows, unless one has a class twice or too much probability.
    fn items(&self, table: &Table, rows: &[Row<'_>]) -> Option<Items> {
        let mut items = Items::default();
        for &row in rows {
            let item =
                items.add(self, row, row.number(self.score, table.decimal).unwrap_or(0.0))?;
            if sum(&items.pairs[item]) > 1.0 + SUM_TOLERANCE && !table.input.options().logits {
                return None;
            }
        }
        Some(items)
    }

    /// `is_telling` says that the class column surely names classes, so that few items are enough.
    fn fits(&self, table: &Table, rows: &[Row<'_>], is_telling: bool) -> bool {
        let Some(Items { mut pairs, .. }) = self.items(table, rows) else { return false };
        if pairs.len() > 1 && !table.is_all_sampled {
            pairs.pop();
        }
        let several = pairs.iter().filter(|pairs| pairs.len() > 1).count();
        let is_whole =
            pairs.iter().all(|pairs| pairs.len() > 1 && sum(pairs) >= 1.0 - SUM_TOLERANCE);
        let mean = pairs.iter().map(|pairs| sum(pairs)).sum::<f64>() / pairs.len() as f64;
        match self.key.is_empty() {
            _ if table.input.options().logits => false,
            true => {
                is_whole
                    && (is_telling || (several >= FEWEST_ITEMS && !table.is_numeric(self.class)))
            }
            false => {
                (is_whole && is_telling) || (several >= FEWEST_ITEMS && mean >= LEAST_MEAN_SUM)
            }
        }
    }

    /// The columns that are the same for all of an item's rows, and one with its classes and scores.
    fn gather(&self, table: &Table) -> Result<Table> {
        let mut items = Items::default();
        let mut records = Records::new();
        let mut is_kept: Vec<bool> =
            (0..table.width()).map(|i| i != self.class && i != self.score).collect();
        let mut n_rows = 0;
        let (mut has_gone_back, mut is_unordered) = (false, false);
        table.each_row(|row| {
            check_size(row, &mut n_rows)?;
            let item =
                items.add(self, row, table.number(row, self.score, &"")?).ok_or_else(|| {
                    let message = format_args!(
                        "this row's item has the class {} twice",
                        quoted(&row.text(self.class))
                    );
                    table.cell_error(ErrorKind::Value, row, self.class, message)
                })?;
            has_gone_back |= item + 1 < records.len();
            is_unordered |= has_gone_back && item == records.len();
            let cells = (0..table.width()).map(|column| row.cell(column));
            match records.get(item) {
                None => records.push((row.place(), cells.map(Cell::into_owned).collect())),
                Some((_, first)) => {
                    for ((is_kept, first), cell) in is_kept.iter_mut().zip(first).zip(cells) {
                        *is_kept &= first.borrowed().text() == cell.text();
                    }
                }
            }
            Ok(())
        })?;
        is_kept[self.score] = true;
        for ((_, cells), pairs) in records.iter_mut().zip(items.pairs) {
            cells[self.score] = Cell::Text(
                serde_json::Value::from_iter(pairs.into_iter().map(|pair| serde_json::json!(pair)))
                    .to_string()
                    .into(),
            );
            let mut is_kept = is_kept.iter();
            cells.retain(|_| is_kept.next() == Some(&true));
        }
        let names =
            table.names.iter().zip(&is_kept).filter(|kept| *kept.1).map(|kept| kept.0.clone());
        let layout = format!("a row for each item and {}", quoted(&table.names[self.class]));
        let mut table = regrouped(table, records, names.collect(), &layout)?;
        table.traits.is_unordered = is_unordered;
        Ok(table)
    }
}
