//! The exact search for nearest neighbours: a k-d tree, whose leaves are compared with many queries at once.
//!
//! With few features, the tree's boxes rule out most leaves. With many they rule out none, and the search is then a matrix
//! product. That gives each distance only to within rounding, so the rows that may be near are measured again one by one.

use std::ops::Range;

use ls_kernels::{Panel, dot, vectorized};

/// A leaf has at most so many points, or with many features as many as a panel holds.
const SMALL_LEAF: usize = 64;
const FEW_FEATURES: usize = 8;

/// A point is a row of features, which several training rows may share.
pub(super) struct Index {
    width: usize,
    /// The mean point, which is taken from all others before they are multiplied.
    centre: Vec<f64>,
    /// The training rows, with those of one point together, and each point's place among them.
    rows: Vec<usize>,
    points: Vec<Range<usize>>,
    /// Children come after their parent.
    nodes: Vec<Node>,
}

struct Node {
    /// The box around its points.
    low: Vec<f64>,
    high: Vec<f64>,
    content: Content,
}

enum Content {
    /// Points below a value of a feature are in the first child.
    Split { feature: usize, value: f64, children: [usize; 2] },
    /// The number of its first point; the points less the centre; and their squared lengths.
    Leaf { first: usize, centred: Panel, squares: Vec<f64> },
}

/// One row's search so far.
struct Query<'a> {
    row: &'a [f64],
    centred: Vec<f64>,
    /// The leaf that it falls in.
    home: usize,
    /// Points with their squared distances, which include all that are nearest so far.
    found: Vec<(f64, usize)>,
    /// No point that is further than this is among the nearest.
    reach: f64,
}

impl Index {
    /// `x` has rows of this width, one after another.
    pub(super) fn new(x: &[f64], width: usize) -> Self {
        let row = |row: usize| &x[row * width..][..width];
        let mut rows = Vec::from_iter(0..x.len() / width);
        rows.sort_by(|&a, &b| row(a).partial_cmp(row(b)).unwrap_or(std::cmp::Ordering::Equal));
        let mut end = 0;
        let mut points = Vec::from_iter(rows.chunk_by(|&a, &b| row(a) == row(b)).map(|same| {
            end += same.len();
            end - same.len()..end
        }));
        let mut centre = vec![0.0; width];
        for &own in &rows {
            ls_kernels::add_scaled(&mut centre, 1.0 / rows.len() as f64, row(own));
        }
        let mut index = Self { width, centre, rows, points: Vec::new(), nodes: Vec::new() };
        index.build(x, &mut points, 0);
        Self { points, ..index }
    }

    /// Adds the node of some points, which are numbered from `first`, and gives its position.
    fn build(&mut self, x: &[f64], points: &mut [Range<usize>], first: usize) -> usize {
        let (mut low, mut high) =
            (vec![f64::INFINITY; self.width], vec![f64::NEG_INFINITY; self.width]);
        for point in &*points {
            for ((low, high), &value) in low.iter_mut().zip(&mut high).zip(self.values(x, point)) {
                (*low, *high) = (low.min(value), high.max(value));
            }
        }
        let position = self.nodes.len();
        if points.len() <= if self.width <= FEW_FEATURES { SMALL_LEAF } else { Panel::MAX_ROWS } {
            let rows =
                Vec::from_iter(points.iter().map(|point| self.centred(self.values(x, point))));
            let squares = rows.iter().map(|row| dot(row, row)).collect();
            let centred = Panel::from_rows(rows.iter().map(Vec::as_slice), self.width);
            self.nodes.push(Node { low, high, content: Content::Leaf { first, centred, squares } });
            return position;
        }
        let feature = (0..self.width)
            .max_by(|&a, &b| (high[a] - low[a]).total_cmp(&(high[b] - low[b])))
            .unwrap_or(0);
        let middle = points.len() / 2;
        points.select_nth_unstable_by(middle, |a, b| {
            self.values(x, a)[feature].total_cmp(&self.values(x, b)[feature])
        });
        let value = self.values(x, &points[middle])[feature];
        self.nodes.push(Node {
            low,
            high,
            content: Content::Split { feature, value, children: [0; 2] },
        });
        let (below, above) = points.split_at_mut(middle);
        let children = [self.build(x, below, first), self.build(x, above, first + middle)];
        self.nodes[position].content = Content::Split { feature, value, children };
        position
    }

    fn values<'a>(&self, x: &'a [f64], point: &Range<usize>) -> &'a [f64] {
        &x[self.rows[point.start] * self.width..][..self.width]
    }

    fn centred(&self, row: &[f64]) -> Vec<f64> {
        row.iter().zip(&self.centre).map(|(value, centre)| value - centre).collect()
    }

    /// The training rows at a point.
    pub(super) fn rows(&self, point: usize) -> &[usize] {
        &self.rows[self.points[point].clone()]
    }

    /// For each row of a block, the points of its `k` nearest rows of `x`, and any that are as near as the last.
    pub(super) fn nearest(&self, x: &[f64], block: &[f64], k: usize) -> Vec<Vec<usize>> {
        let query = |row| Query {
            row,
            centred: self.centred(row),
            home: self.home(row),
            found: Vec::new(),
            reach: f64::INFINITY,
        };
        let mut search = Search {
            index: self,
            x,
            k,
            queries: block.chunks_exact(self.width).map(query).collect(),
            coefficients: Vec::new(),
            products: Panel::default(),
        };
        // Each row's own leaf gives it a reach, by which it rules out others.
        let mut all = Vec::from_iter(0..search.queries.len());
        all.sort_by_key(|&query| search.queries[query].home);
        let homes = Vec::from_iter(search.queries.iter().map(|query| query.home));
        for same in all.chunk_by(|&a, &b| homes[a] == homes[b]) {
            search.scan(homes[same[0]], same);
        }
        search.visit(0, &all);
        let points = |mut query: Query<'_>| {
            self.keep_nearest(&mut query, k);
            query.found.into_iter().map(|(_, point)| point).collect()
        };
        search.queries.into_iter().map(points).collect()
    }

    fn home(&self, row: &[f64]) -> usize {
        let mut node = 0;
        while let Content::Split { feature, value, children } = self.nodes[node].content {
            node = children[usize::from(row[feature] >= value)];
        }
        node
    }

    /// Drops what a query has found beyond its `k`th row, if it has found so many.
    fn keep_nearest(&self, query: &mut Query<'_>, k: usize) {
        query.found.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut rows = 0;
        let reaches_k = |(_, point): &&(f64, usize)| {
            rows += self.points[*point].len();
            rows >= k
        };
        query.reach = query.found.iter().find(reaches_k).map_or(f64::INFINITY, |found| found.0);
        query.found.truncate(query.found.partition_point(|found| found.0 <= query.reach));
    }
}

struct Search<'a> {
    index: &'a Index,
    x: &'a [f64],
    k: usize,
    queries: Vec<Query<'a>>,
    coefficients: Vec<f64>,
    products: Panel,
}

impl Search<'_> {
    /// A bound on the share of a sum of squares that is rounding.
    fn rounding(&self) -> f64 {
        8.0 * f64::EPSILON * (self.index.width + 2) as f64
    }

    /// Searches a node for those of some queries that its box is within reach of.
    fn visit(&mut self, position: usize, queries: &[usize]) {
        let Node { low, high, content } = &self.index.nodes[position];
        let mut gaps = vec![0.0; low.len()];
        let mut near = Vec::with_capacity(queries.len());
        vectorized(
            #[inline(always)]
            || {
                for &number in queries {
                    let query = &self.queries[number];
                    for (((gap, value), low), high) in
                        gaps.iter_mut().zip(query.row).zip(low).zip(high)
                    {
                        let (under, over) = (low - value, value - high);
                        *gap = if under > 0.0 { under } else { 0.0 }
                            + if over > 0.0 { over } else { 0.0 };
                    }
                    if query.home != position
                        && dot(&gaps, &gaps) * (1.0 - self.rounding()) <= query.reach
                    {
                        near.push(number);
                    }
                }
            },
        );
        match content {
            _ if near.is_empty() => {}
            Content::Leaf { .. } => self.scan(position, &near),
            Content::Split { feature, value, children } => {
                let n_above = near
                    .iter()
                    .filter(|&&query| self.queries[query].row[*feature] >= *value)
                    .count();
                let first = usize::from(2 * n_above > near.len());
                self.visit(children[first], &near);
                self.visit(children[1 - first], &near);
            }
        }
    }

    /// Compares a leaf's points with some queries, by `|q − p|² = |q|² + |p|² − 2 q·p`.
    fn scan(&mut self, leaf: usize, queries: &[usize]) {
        let (index, kept) = (self.index, 1.0 - self.rounding());
        let Content::Leaf { first, centred, squares } = &index.nodes[leaf].content else { return };
        self.coefficients.clear();
        for &query in queries {
            self.coefficients.extend(&self.queries[query].centred);
        }
        centred.combine(&self.coefficients, &mut self.products);
        for (&query, products) in queries.iter().zip(self.products.columns()) {
            let query = &mut self.queries[query];
            let own = kept * dot(&query.centred, &query.centred);
            let is_near = |(square, product): (&f64, &f64), reach: f64| {
                kept * square - 2.0 * product + own <= reach
            };
            if !vectorized(
                #[inline(always)]
                || {
                    squares
                        .iter()
                        .zip(products)
                        .fold(false, |any, pair| any | is_near(pair, query.reach))
                },
            ) {
                continue;
            }
            let mut most = 2 * query.found.len().max(self.k);
            for (offset, pair) in squares.iter().zip(products).enumerate() {
                if is_near(pair, query.reach) {
                    let point = index.values(self.x, &index.points[first + offset]);
                    let square = query.row.iter().zip(point).map(|(a, b)| (a - b) * (a - b)).sum();
                    query.found.push((square, first + offset));
                    if query.found.len() >= most {
                        index.keep_nearest(query, self.k);
                        most = 2 * query.found.len().max(self.k);
                    }
                }
            }
            index.keep_nearest(query, self.k);
        }
    }
}
