//! Every layout that a table could have, by its names, its types and the options.

use std::collections::BTreeSet;

use ls_core::{Verdicts, conventional_positive};

use super::binder::Binder;
use super::layout::{Form, Layout, Naming};
use super::names::{
    Wrapping, is_class_name, is_decision_name, is_score_name, is_verdict_name, negates,
};
use crate::classes::ClassIndex;
use crate::lists::List;

/// How far rounding to two decimals may move a score.
const ROUNDING: f64 = 0.005;

/// Among other numbers, a column for each class is looked for in so many places.
const MOST_RUNS: usize = 20;

/// In fewer rows, a score may part two classes by chance.
const FEW_ROWS: usize = 20;

/// The classes that scores are looked for.
#[derive(Clone, Copy)]
pub(super) enum Known<'a> {
    /// All of them, in order.
    Classes(&'a ClassIndex),
    /// A holdout's labels. Its columns may show more classes, and their order.
    Labels(&'a ClassIndex),
}

impl Binder<'_> {
    pub(super) fn candidates(&self, known: Known<'_>) -> Vec<Layout> {
        let index = |names: &[String]| ClassIndex::new(&self.table.input, names);
        let (classes, usual, is_open) = match known {
            Known::Classes(classes) => (classes.clone(), classes.clone(), false),
            Known::Labels(labels) => {
                (index(&labels.sorted_names()), index(&labels.usual_order()), true)
            }
        };
        if let Some(column) = self.stated_verdict() {
            return vec![self.layout(Form::Verdicts(column), &classes, Naming::Classes)];
        }
        let has_order = !self.table.input.options().classes.is_empty();
        if self.is_stated
            && has_order
            && self.scores.len() == classes.len()
            && self.stated_classes().is_empty()
        {
            return vec![self.layout(
                self.in_stated_order(&self.scores, &classes),
                &classes,
                Naming::Classes,
            )];
        }
        let fractions = self.fractions();
        if !self.stated_classes().is_empty() {
            return self.stated_pairs(&fractions, &usual);
        }
        let mut all = self.named(&classes, is_open, &fractions);
        if all.is_empty() {
            all.extend(self.positional(&usual, is_open, &fractions));
        }
        all.extend(self.in_cells(&usual, is_open, &fractions));
        all.extend(self.several_pairs(&usual, &fractions));

        let is_taken = |column: usize| {
            let keeps = |layout: &&Layout| {
                layout.naming > Naming::Nothing || !is_score_name(self.name(column))
            };
            all.iter().filter(keeps).any(|layout| layout.form.columns().contains(&column))
        };
        let singles = Vec::from_iter(fractions.iter().copied().filter(|&column| !is_taken(column)));
        if classes.len() == 2 {
            // Among a few rows that are to be corrected, a score may well be 0 or 1 in each.
            let is_sure = |&&i: &&usize| {
                !is_open && fractions.is_empty() && self.is_stated && self.table.is_numeric(i)
            };
            let columns = singles.iter().chain(self.scores.iter().filter(is_sure));
            let is_alone = !self.table.has_header && fractions.len() == 1;
            all.extend(columns.map(|&column| self.single(column, &classes, is_alone)));
        }
        if !(self.table.input.options().logits || self.is_stated && classes.len() == 2) {
            all.extend(self.top_classes(&usual, &singles));
        }
        if !(self.table.input.options().logits || self.is_stated) {
            all.extend(self.verdicts(&classes));
        }
        all
    }

    /// Columns that are named for the classes, or for one of two.
    fn named(&self, classes: &ClassIndex, is_open: bool, fractions: &[usize]) -> Vec<Layout> {
        let numeric =
            self.scores.iter().filter(|&&i| self.table.has_header && self.table.is_numeric(i));
        let wrappings = Wrapping::candidates(numeric.map(|&i| self.name(i)), classes);
        let layout = |wrapping: Wrapping| {
            let columns = self.scores.iter().map(|&i| (i, self.name(i)));
            let mut matched = wrapping.matches(columns.filter(|_| self.table.has_header), classes);
            matched.sort_by_key(|&(_, class)| class);
            let mut columns = Vec::from_iter(matched.iter().map(|&(column, _)| column));
            // Beside other scores, columns of 0 and 1 are a feature or the truth.
            let are_scores = fractions.is_empty() || columns.iter().any(|i| fractions.contains(i));
            if matched.is_empty()
                || !are_scores
                || matched.windows(2).any(|pair| pair[0].1 == pair[1].1)
            {
                return None;
            }
            let naming = if wrapping.is_telling() { Naming::Classes } else { Naming::Scores };
            let is_whole = matched.len() == classes.len();
            let strays =
                if is_open || !is_whole { self.strays(&wrapping, &columns) } else { Vec::new() };
            if let (&[(column, positive)], 2) = (&matched[..], classes.len()) {
                // pandas calls any column that has no name 0.
                let is_named =
                    naming == Naming::Classes && strays.is_empty() && self.name(column) != "0";
                let form = Form::Score { column, positive };
                return (is_named && fractions.contains(&column))
                    .then(|| self.layout(form, classes, naming));
            }
            if !is_open {
                return is_whole.then(|| self.layout(Form::Columns(columns), classes, naming));
            }
            columns.extend(strays);
            columns.sort_unstable();
            let name = |&column: &usize| {
                let name = wrapping.strip(self.name(column)).unwrap_or_default();
                let mangled = classes.find_mangled(name).filter(|_| classes.find(name).is_none());
                mangled.map_or(name, |label| &classes.names[label]).to_owned()
            };
            let own = ClassIndex::new(&self.table.input, &Vec::from_iter(columns.iter().map(name)));
            let is_enough = is_whole
                || (matched.len() > 1 && !self.is_series(&columns) && !self.is_series(fractions));
            (is_enough && columns.len() > 1)
                .then(|| self.layout(Form::Columns(columns), &own, naming))
        };
        let mut all = Vec::from_iter(wrappings.into_iter().filter_map(layout));
        all.dedup_by(|a, b| a.form == b.form);
        all
    }

    /// The position of each class among scores that are not named for them.
    fn positions(&self, classes: &ClassIndex) -> Vec<usize> {
        let stated = ClassIndex::new(&self.table.input, &self.table.input.options().classes);
        classes
            .names
            .iter()
            .enumerate()
            .map(|(own, name)| stated.find(name).unwrap_or(own))
            .collect()
    }

    fn in_stated_order(&self, columns: &[usize], classes: &ClassIndex) -> Form {
        Form::Columns(
            self.positions(classes).into_iter().map(|position| columns[position]).collect(),
        )
    }

    /// A column for each class, in order.
    fn positional(&self, classes: &ClassIndex, is_open: bool, fractions: &[usize]) -> Vec<Layout> {
        let has_order = !self.table.input.options().classes.is_empty();
        let is_numeric = |&i: &usize| self.table.is_numeric(i);
        let has_only_scores =
            self.scores.len() == classes.len() && self.scores.iter().all(is_numeric);
        let all = if has_only_scores && (fractions.len() != 1 || self.sum_to_one(&self.scores)) {
            &self.scores
        } else {
            fractions
        };
        let is_unnamed = !self.table.has_header || self.is_series(all);
        let layout = |columns: &[usize], classes: &ClassIndex, is_pointed_at: bool| {
            let naming = if is_pointed_at { Naming::Scores } else { Naming::Nothing };
            Layout {
                is_positional: true,
                ..self.layout(self.in_stated_order(columns, classes), classes, naming)
            }
        };
        let numbered = ClassIndex::numbered(all.len());
        let adds_up = || {
            self.table.input.options().logits
                || self.table.input.options().normalize
                || self.sum_to_one(all)
        };
        if is_open && is_unnamed && numbered.are_positions(classes) && adds_up() {
            return vec![layout(all, &numbered, true)];
        }
        if all.len() == classes.len() {
            // A column that is named for a class must be in that class's place.
            let positions = self.positions(classes);
            let agrees = |(position, &column): (usize, &usize)| {
                classes.find(self.name(column)).is_none_or(|class| positions[class] == position)
            };
            let is_pointed_at = is_unnamed || (has_order && all.iter().enumerate().all(agrees));
            // A second number beside a single score is something else, unless the two sum to 1.
            let is_possible = (all.len() > 2 || adds_up() || (is_unnamed && has_only_scores))
                && (is_unnamed || all.iter().enumerate().all(agrees));
            return Vec::from_iter(is_possible.then(|| layout(all, classes, is_pointed_at)));
        }
        let shares = Vec::from_iter(fractions.iter().copied().filter(|&i| self.table.is_share(i)));
        let runs = shares.windows(classes.len().max(2)).take(MOST_RUNS);
        runs.filter(|run| run.len() == classes.len() && self.sum_to_one(run))
            .map(|run| layout(run, classes, false))
            .collect()
    }

    /// Vectors, classes with their scores in one cell, and a list of classes beside a list of scores.
    fn in_cells(&self, classes: &ClassIndex, is_open: bool, fractions: &[usize]) -> Vec<Layout> {
        let mut all = Vec::new();
        for &column in &self.scores {
            let is_telling = fractions.is_empty() || is_score_name(self.name(column));
            let naming = if is_telling { Naming::Scores } else { Naming::Nothing };
            match self.first_list(column) {
                Some(List::Pairs(pairs))
                    if pairs.iter().any(|pair| classes.find_mangled(&pair.0).is_some()) =>
                {
                    all.push(self.layout(Form::Listed(column), classes, naming));
                }
                Some(List::Numbers(scores)) if scores.len() > 1 => {
                    let (len, numbered) = (scores.len(), ClassIndex::numbered(scores.len()));
                    let is_numbered = is_open && numbered.are_positions(classes);
                    let own = if is_numbered { &numbered } else { classes };
                    // Of a longer vector, the classes may be some positions.
                    let positions = match len == own.len() {
                        true => Some(self.positions(own)),
                        false => own.names.iter().map(|name| numbered.find(name)).collect(),
                    };
                    let lists = self.class_columns(classes, true);
                    let is_a_list_of_classes = lists.contains(&column) && self.scores.len() > 1;
                    let names_them = lists
                        .iter()
                        .any(|&class| matches!(self.first_list(class), Some(List::Names(_))));
                    for class in
                        lists.into_iter().filter(|&class| class != column && !is_a_list_of_classes)
                    {
                        all.push(self.layout(Form::Paired(vec![(class, column)]), classes, naming));
                    }
                    let vector = positions.filter(|_| !is_a_list_of_classes && !names_them);
                    all.extend(vector.map(|positions| {
                        self.layout(Form::Vector { column, len, positions }, own, naming)
                    }));
                }
                _ => {}
            }
        }
        all
    }

    fn stated_pairs(&self, fractions: &[usize], classes: &ClassIndex) -> Vec<Layout> {
        let stated = self.stated_classes();
        let shares = Vec::from_iter(fractions.iter().copied().filter(|&i| self.is_in_range(i)));
        let scores = if self.is_stated { &self.scores } else { &shares };
        let paired = |scores: &[usize]| {
            let pairs = stated.iter().copied().zip(scores.iter().copied()).collect();
            self.layout(Form::Paired(pairs), classes, Naming::Scores)
        };
        scores.chunks_exact(stated.len()).map(paired).collect()
    }

    /// Whether something besides its values says that a column of classes goes with scores. A `label` of 0 or 1 is the truth.
    fn pair_naming(&self, class: usize) -> Naming {
        let is_named = is_class_name(self.name(class)) && self.spare != Some(class);
        if is_named || !self.table.is_numeric(class) { Naming::Scores } else { Naming::Nothing }
    }

    /// Several columns of classes, each followed by its scores or all followed by theirs.
    fn several_pairs(&self, classes: &ClassIndex, fractions: &[usize]) -> Option<Layout> {
        let mut columns = Some(fractions)
            .filter(|all| all.len() > 1)
            .map(|_| self.class_columns(classes, false))?;
        columns.retain(|&column| Some(column) != self.spare);
        let followed = columns.iter().map(|&class| (class, class + 1));
        let mut pairs = Vec::from_iter(followed.filter(|(_, score)| fractions.contains(score)));
        if pairs.len() < 2 && columns.len() == fractions.len() {
            pairs = columns.iter().copied().zip(fractions.iter().copied()).collect();
        }
        let naming = self.pair_naming(pairs.get(1)?.0);
        let layout = self.layout(Form::Paired(pairs), classes, naming);
        layout.decodes(self.table).then_some(layout)
    }

    pub(super) fn single(&self, column: usize, classes: &ClassIndex, is_alone: bool) -> Layout {
        let name = self.name(column);
        let is_plain = !negates(name) && name != "0";
        let positive = match &self.table.input.options().positive {
            Some(class) => classes.find(class),
            None => conventional_positive(&classes.names).filter(|_| is_plain),
        };
        let naming = if is_alone || is_score_name(name) { Naming::Scores } else { Naming::Nothing };
        let form = Form::Score { column, positive: positive.unwrap_or(1) };
        Layout { is_class_open: positive.is_none(), ..self.layout(form, classes, naming) }
    }

    /// The predicted class with its own score.
    fn top_classes(&self, classes: &ClassIndex, scores: &[usize]) -> Vec<Layout> {
        let scores = Vec::from_iter(scores.iter().copied().filter(|&i| self.table.is_share(i)));
        let columns =
            if scores.is_empty() { Vec::new() } else { self.class_columns(classes, false) };
        let pairs =
            columns.iter().flat_map(|&class| scores.iter().map(move |&score| (class, score)));
        let layout = |(class, score)| {
            // Among several scores, the names must tell which is the class's.
            let is_clear = scores.len() == 1 || is_score_name(self.name(score));
            let naming = if is_clear { self.pair_naming(class) } else { Naming::Nothing };
            self.layout(Form::Paired(vec![(class, score)]), classes, naming)
        };
        pairs
            .filter(|&(class, score)| self.could_be_top(class, score, classes))
            .map(layout)
            .collect()
    }

    /// The largest of a row's scores is not below an even share. Of two classes, a model may also part them at
    /// another threshold; but if one threshold on the scores as they are does so, they are all of one class.
    fn could_be_top(&self, class: usize, score: usize, classes: &ClassIndex) -> bool {
        let floor = 1.0 / classes.len() as f64 - ROUNDING;
        let is_top = self.table.sample_numbers(score).all(|value| value >= floor);
        if classes.len() > 2 || self.table.sample().count() < FEW_ROWS {
            return is_top;
        }
        let [a, b] = [0, 1].map(|wanted| {
            let rows = self
                .table
                .sample()
                .filter(|row| classes.find_mangled(&row.text(class)) == Some(wanted));
            let scores = rows.filter_map(|row| row.number(score, self.table.mark));
            scores.fold((f64::INFINITY, f64::NEG_INFINITY), |(least, most), x| {
                (least.min(x), most.max(x))
            })
        });
        match a.0.is_finite() && b.0.is_finite() {
            true => a.0 + b.0 >= 1.0 - 2.0 * ROUNDING && a.1 >= b.0 && b.1 >= a.0,
            false => is_top,
        }
    }

    /// The columns that have only a few different values.
    fn verdicts(&self, classes: &ClassIndex) -> Vec<Layout> {
        let n_rows = self.table.sample().count();
        let layout = |column: usize| {
            let name = self.name(column);
            let has_shares = self.table.has_fractions(column) && self.table.is_share(column);
            let is_named = is_verdict_name(name) || (is_score_name(name) && !has_shares);
            let naming = if is_named { Naming::Scores } else { Naming::Nothing };
            let layout = self.layout(Form::Verdicts(column), classes, naming);
            let mut words = BTreeSet::new();
            for row in self.table.sample() {
                words.insert(row.word(column));
                if words.len() > classes.len() + Verdicts::MOST_EXTRA {
                    return None;
                }
            }
            let repeats = (2..=n_rows / 2).contains(&words.len());
            let are_words = layout.naming > Naming::Nothing && !self.table.has_fractions(column);
            // A verdict such as `grade 2` has the form of a class with its score.
            let is_list = self.first_list(column).is_some_and(|list| match &list {
                List::Pairs(pairs) => {
                    list.has_scores()
                        || pairs.iter().any(|pair| classes.find_mangled(&pair.0).is_some())
                }
                List::Numbers(_) => true,
                List::Names(_) => false,
            });
            (!is_list
                && (repeats || are_words || words.iter().all(|word| classes.find(word).is_some())))
            .then_some(layout)
        };
        self.free.iter().copied().filter_map(layout).collect()
    }

    /// Whether a column is named for a model's decisions.
    pub(super) fn holds_decisions(&self, layout: &Layout) -> bool {
        matches!(layout.form, Form::Verdicts(column) if is_decision_name(self.name(column)))
    }
}
