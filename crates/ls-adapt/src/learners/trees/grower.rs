//! Growing one classification tree (Breiman, Friedman, Olshen and Stone 1984).

use std::ops::Range;

use ls_kernels::Rng;
use rand::RngExt;

use super::columns::{Cells, Columns, Entry};
use super::flat::{Node, Tree};
use super::gini::{Sample, Search, Side, Split};

/// Fewer entries than this are sorted by comparison.
const FEW_ENTRIES: usize = 48;

/// A tree in the making. The rows of each node are together in `rows`.
pub(super) struct Grower<'a> {
    x: &'a Columns,
    sample: Sample<'a>,
    n_classes: usize,
    /// For a forest's tree, how many columns each node draws, and from what.
    drawing: Option<(usize, Rng)>,
    rows: Vec<u32>,
    /// Where each row is in `rows`, if the cells are sparse.
    places: Vec<usize>,
    /// The columns, of which those that a node has drawn come first.
    order: Vec<usize>,
    node: Side,
    search: Search,
    entries: Vec<Entry>,
    spare: Vec<Entry>,
    starts: Vec<usize>,
    /// For each column, the node's entries, as gathered from its rows.
    gathered: Vec<Vec<Entry>>,
}

impl<'a> Grower<'a> {
    /// For the rows of the sample that have any weight.
    pub(super) fn new(
        x: &'a Columns,
        sample: Sample<'a>,
        n_classes: usize,
        drawing: Option<(usize, Rng)>,
    ) -> Self {
        let rows = Vec::from_iter(
            (0..sample.weights.len() as u32).filter(|&row| sample.weights[row as usize] > 0.0),
        );
        let mut places = vec![usize::MAX; sample.weights.len()];
        for (place, &row) in rows.iter().enumerate() {
            places[row as usize] = place;
        }
        Self {
            x,
            sample,
            n_classes,
            drawing,
            rows,
            places,
            order: (0..x.columns.len()).collect(),
            node: Side::default(),
            search: Search::default(),
            entries: Vec::new(),
            spare: Vec::new(),
            starts: Vec::new(),
            gathered: vec![Vec::new(); x.columns.len()],
        }
    }

    /// Splits each node until it is pure, is at `max_depth`, or has no split.
    pub(super) fn grow(mut self, max_depth: Option<usize>) -> Tree {
        let mut nodes = vec![Node::Leaf(Vec::new())];
        let mut open = vec![(0, 0..self.rows.len(), 0)];
        while let Some((index, range, depth)) = open.pop() {
            self.node.fill(
                self.rows[range.clone()].iter().map(|&row| row as usize),
                self.sample,
                self.n_classes,
            );
            let is_mixed = self.node.classes.iter().filter(|&&weight| weight > 0.0).count() > 1;
            let may_split = is_mixed && max_depth.is_none_or(|most| depth < most);
            let Some(split) = may_split.then(|| self.best_split(range.clone())).flatten() else {
                let present =
                    self.node.classes.iter().enumerate().filter(|(_, weight)| **weight > 0.0);
                nodes[index] = Node::Leaf(
                    present.map(|(class, weight)| (class, weight / self.node.weight)).collect(),
                );
                continue;
            };
            let [low, high] =
                split.ranks.map(|rank| self.x.columns[split.column].levels[rank as usize]);
            let threshold = Some(low.midpoint(high)).filter(|&middle| middle < high).unwrap_or(low);
            nodes[index] = Node::Split { feature: split.column, threshold, below: nodes.len() };
            for part in self.partition(range, split) {
                open.push((nodes.len(), part, depth + 1));
                nodes.push(Node::Leaf(Vec::new()));
            }
        }
        Tree::new(nodes)
    }

    /// The best split on the columns that are drawn. If those have none, more are tried until one has.
    fn best_split(&mut self, range: Range<usize>) -> Option<Split> {
        let width = self.order.len();
        let wanted = self.drawing.as_ref().map_or(width, |(count, _)| *count);
        self.search.best = None;
        let mut tried = 0;
        // It is quicker to read a small node's own rows than to look for them in each column.
        let is_small = |columns: usize| range.len() * width <= columns * self.places.len();
        let by_rows = matches!(self.x.cells, Cells::Sparse { .. })
            .then(|| is_small(wanted) || wanted == width);
        while tried < width
            && by_rows != Some(true)
            && (tried < wanted || (by_rows.is_none() && self.search.best.is_none()))
        {
            let column = self.draw(tried);
            self.read_column(column, range.clone());
            self.try_entries(column);
            tried += 1;
        }
        if by_rows.is_some() && self.search.best.is_none() {
            self.try_gathered(range, tried..wanted.max(tried));
        }
        self.search.best
    }

    /// The column at this place in the order, which a forest's tree draws from those that are left.
    fn draw(&mut self, place: usize) -> usize {
        if let Some((_, rng)) = &mut self.drawing {
            let drawn = rng.random_range(place..self.order.len());
            self.order.swap(place, drawn);
        }
        self.order[place]
    }

    /// Puts a node's entries for one column in `entries`, in order.
    fn read_column(&mut self, column: usize, range: Range<usize>) {
        self.entries.clear();
        match &self.x.cells {
            Cells::Dense(ranks) => {
                let (ranks, usual) = (&ranks[column], self.x.columns[column].usual);
                let entries =
                    self.rows[range].iter().map(|&row| Entry::new(ranks[row as usize], row));
                self.entries.extend(entries.filter(|entry| entry.rank() != usual));
                self.sort_entries(column);
            }
            Cells::Sparse { by_column, .. } => {
                self.entries.extend(
                    by_column[column]
                        .iter()
                        .filter(|entry| range.contains(&self.places[entry.row()])),
                );
            }
        }
    }

    /// Gathers a node's entries from its rows, and tries the columns that are drawn for these places. If those have no split,
    /// it tries the others that vary, in random order.
    fn try_gathered(&mut self, range: Range<usize>, places: Range<usize>) {
        let Cells::Sparse { by_row, .. } = &self.x.cells else { return };
        let mut varied = Vec::new();
        for &row in &self.rows[range] {
            for &(column, rank) in &by_row[row as usize] {
                let entries = &mut self.gathered[column as usize];
                varied.extend(entries.is_empty().then_some(column as usize));
                entries.push(Entry::new(rank, row));
            }
        }
        if self.drawing.is_none() {
            varied.sort_unstable();
        }
        for place in places.filter(|_| self.drawing.is_some()).collect::<Vec<_>>() {
            let column = self.draw(place);
            self.take_gathered(column);
        }
        while !varied.is_empty() {
            let last = varied.len() - 1;
            let drawn = self.drawing.as_mut().map_or(last, |(_, rng)| rng.random_range(0..=last));
            let column = varied.swap_remove(drawn);
            if self.drawing.is_none() || self.search.best.is_none() {
                self.take_gathered(column);
            }
            self.gathered[column].clear();
        }
    }

    fn take_gathered(&mut self, column: usize) {
        self.entries.clear();
        self.entries.append(&mut self.gathered[column]);
        self.sort_entries(column);
        self.try_entries(column);
    }

    fn try_entries(&mut self, column: usize) {
        self.search.try_column(
            (column, self.x.columns[column].usual),
            &self.entries,
            &self.node,
            self.sample,
        );
    }

    /// By rank, which is quickest by counting where there are few ranks.
    fn sort_entries(&mut self, column: usize) {
        let n_ranks = self.x.columns[column].levels.len();
        if n_ranks <= 2 {
            return;
        }
        if self.entries.len() < FEW_ENTRIES || n_ranks > 4 * self.entries.len() {
            return self.entries.sort_unstable();
        }
        self.starts.clear();
        self.starts.resize(n_ranks + 1, 0);
        for entry in &self.entries {
            self.starts[entry.rank() as usize + 1] += 1;
        }
        for rank in 0..n_ranks {
            self.starts[rank + 1] += self.starts[rank];
        }
        self.spare.resize(self.entries.len(), Entry::default());
        for &entry in &self.entries {
            let start = &mut self.starts[entry.rank() as usize];
            self.spare[*start] = entry;
            *start += 1;
        }
        std::mem::swap(&mut self.entries, &mut self.spare);
    }

    /// Puts the rows of a node's two children together, and gives their ranges: that below the split first.
    fn partition(
        &mut self,
        range: Range<usize>,
        Split { column, ranks: [last_below, _], .. }: Split,
    ) -> [Range<usize>; 2] {
        let is_usual_below = self.x.columns[column].usual <= last_below;
        let moves = |rank: u32| (rank <= last_below) != is_usual_below;
        // The rows that are not with the usual ones go to the front.
        let mut border = range.start;
        match &self.x.cells {
            Cells::Dense(ranks) => {
                for place in range.clone() {
                    if moves(ranks[column][self.rows[place] as usize]) {
                        self.rows.swap(border, place);
                        border += 1;
                    }
                }
            }
            Cells::Sparse { by_column, by_row } => {
                let rank_of = |&row: &u32| {
                    let cells = &by_row[row as usize];
                    Some(Entry::new(
                        cells[cells.binary_search_by_key(&(column as u32), |cell| cell.0).ok()?].1,
                        row,
                    ))
                };
                self.entries.clear();
                match range.len() < by_column[column].len() {
                    true => {
                        self.entries.extend(self.rows[range.clone()].iter().filter_map(rank_of))
                    }
                    false => self.entries.extend(
                        by_column[column]
                            .iter()
                            .filter(|entry| range.contains(&self.places[entry.row()])),
                    ),
                }
                for entry in self.entries.iter().filter(|entry| moves(entry.rank())) {
                    let place = std::mem::replace(&mut self.places[entry.row()], border);
                    if place != border {
                        self.places[self.rows[border] as usize] = place;
                        self.rows.swap(border, place);
                    }
                    border += 1;
                }
            }
        }
        let [moved, stayed] = [range.start..border, border..range.end];
        if is_usual_below { [stayed, moved] } else { [moved, stayed] }
    }
}
