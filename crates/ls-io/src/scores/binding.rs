//! Which columns of a file hold the scores of which classes.

use ls_core::conventional_positive;

use super::binder::{Binder, FEW_ROWS, preferred};
use super::form::Form;
use super::named::Named;
use super::names::{PREDICTED_NAMES, Wrapping, is_series};
use crate::classes::ClassIndex;
use crate::error::{Error, ErrorKind, Result, listed, quoted};
use crate::options::Setting;

impl Binder<'_> {
    /// For a holdout. The columns say which classes there are, and the labels how they are named.
    pub(super) fn for_labels(&self, labels: &ClassIndex) -> Result<(Form, ClassIndex)> {
        let input = &self.table.input;
        if !input.options().classes.is_empty() {
            let classes = ClassIndex::new(input, &input.options().classes);
            return Ok((self.for_classes(&classes, None)?, classes));
        }
        let is_series =
            self.score_columns(labels.len()).is_some_and(|found| self.is_series(&found));
        let is_enough = |named: &Named| {
            (named.matched.len() > 1 || !self.strays(named).is_empty())
                && (named.matched.len() == labels.len() || !is_series)
        };
        if let Some(named) = self.named(labels)?.filter(is_enough) {
            let mut columns: Vec<usize> = named.matched.iter().map(|&(column, _)| column).collect();
            columns.extend(self.strays(&named));
            columns.sort_unstable();
            let name = |&column: &usize| {
                let name = self.class_name(&named.wrapping, column);
                let mangled = labels.find_mangled(&name).filter(|_| labels.find(&name).is_none());
                mangled.map_or(name, |label| labels.names[label].clone())
            };
            let names: Vec<String> = columns.iter().map(name).collect();
            return Ok((Form::Columns(columns), ClassIndex::new(input, &names)));
        }

        let (names, is_order_known) = labels.usual_order();
        let usual = ClassIndex::new(input, &names);
        let (form, classes) = if let Some(form) = self.pairs(&usual)? {
            (form, usual)
        } else if let Some(len) = self.vector_len()? {
            let classes =
                Some(ClassIndex::numbered(len)).filter(|all| has_all(all, labels)).unwrap_or(usual);
            (self.for_classes(&classes, None)?, classes)
        } else if let Some(form) = self.shape(&usual, None)? {
            (form, usual)
        } else {
            let classes = match self.table.has_header || self.candidates.len() < 2 {
                _ if is_series => usual,
                true => ClassIndex::new(input, &labels.sorted_names()),
                false => self.unnamed_classes(labels)?,
            };
            classes.to_classes(input)?;
            (self.for_classes(&classes, None)?, classes)
        };
        if matches!(form, Form::Columns(_) | Form::Vector { .. }) && !is_order_known {
            self.warn_of_order(&classes);
        }
        Ok((form, classes))
    }

    /// For known classes. `positive` is the class that a single score column stood for elsewhere.
    pub(super) fn for_classes(
        &self,
        classes: &ClassIndex,
        positive: Option<usize>,
    ) -> Result<Form> {
        let has_classes = !self.table.input.options().classes.is_empty();
        if self.is_stated && has_classes && self.candidates.len() == classes.len() {
            return Ok(Form::Columns(self.candidates.clone()));
        }
        let named = self.named(classes)?;
        if let Some(named) = named.as_ref().filter(|named| named.matched.len() == classes.len()) {
            return self.by_name(named);
        }
        let form = match self.shape(classes, positive)? {
            Some(form) => form,
            None => self.by_position(classes, named.as_ref(), positive)?,
        };
        let is_positional = matches!(form, Form::Columns(_) | Form::Vector { .. });
        if is_positional && !has_classes && classes.names != classes.sorted_names() {
            self.warn_of_order(classes);
        }
        Ok(form)
    }

    /// For a file with no labels to go by.
    pub(super) fn for_count(&self, n_classes: usize) -> Result<(Form, ClassIndex)> {
        let input = &self.table.input;
        if let Some(found) = self.shape_for_count(n_classes)? {
            return Ok(found);
        }
        let columns = self.score_columns(n_classes).ok_or_else(|| {
            let message = format_args!(
                "the priors have {n_classes} classes, but it is not clear which of the columns {} hold \
                 their probabilities; {}",
                listed(&self.table.names),
                self.columns_advice(n_classes)
            );
            input.error(ErrorKind::Columns, message)
        })?;
        if let [column] = columns[..] {
            return Ok((Form::Score { column, positive: 1 }, ClassIndex::numbered(2)));
        }
        if !self.table.has_header || columns.iter().any(|&column| self.table.is_unnamed(column)) {
            return Ok((Form::Columns(columns), ClassIndex::numbered(n_classes)));
        }
        let wraps_all =
            |wrapping: &Wrapping| columns.iter().all(|&i| wrapping.strip(self.name(i)).is_some());
        let wrapping = Wrapping::usual().find(wraps_all).unwrap_or_default();
        let names: Vec<_> =
            columns.iter().map(|&column| self.class_name(&wrapping, column)).collect();
        Ok((Form::Columns(columns), ClassIndex::new(input, &names)))
    }

    fn by_name(&self, named: &Named) -> Result<Form> {
        let is_used = |&column: &usize| self.table.sample_numbers(column).any(|score| score != 0.0);
        if let Some(stray) = self.strays(named).into_iter().find(is_used) {
            let message = format!(
                "this looks like the column of a class that the holdout lacks; if it is not, pass {}",
                self.table.input.advice(&[(Setting::Ignore, self.name(stray))])
            );
            return Err(self.table.column_error(ErrorKind::Columns, stray, message));
        }
        let mut matched = named.matched.clone();
        matched.sort_unstable_by_key(|&(_, class)| class);
        Ok(Form::Columns(matched.into_iter().map(|(column, _)| column).collect()))
    }

    /// `named` are the columns that are named for some of the classes.
    fn by_position(
        &self,
        classes: &ClassIndex,
        named: Option<&Named>,
        positive: Option<usize>,
    ) -> Result<Form> {
        let matched = named.map_or(&[][..], |named| &named.matched);
        let mut columns = self.score_columns(classes.len()).unwrap_or_default();
        if columns.len() == classes.len() {
            let is_told = self.is_stated || !self.table.input.options().classes.is_empty();
            let agrees = matched.iter().all(|&(column, class)| columns[class] == column);
            if !self.table.has_header || self.is_series(&columns) || (is_told && agrees) {
                return Ok(Form::Columns(columns));
            }
        }
        // In a few rows, the holdout's one score and a feature may sum to 1 by chance.
        if positive.is_some() && self.has_few_rows() {
            columns = preferred(columns, |column| self.is_score(column));
        }
        if let [column] = columns[..]
            && (self.is_stated
                || self.table.has_fractions(column)
                || (positive.is_some() && self.may_be_sure_scores(column)))
        {
            return match matched.iter().find(|matched| matched.0 == column) {
                Some(&(_, positive)) => Ok(Form::Score { column, positive }),
                None => self.score_form(column, classes, positive),
            };
        }
        self.predicted_column(classes).map(Form::Predicted).ok_or_else(|| self.unbound(classes))
    }

    fn is_series(&self, columns: &[usize]) -> bool {
        self.table.has_header
            && is_series(&Vec::from_iter(columns.iter().map(|&i| self.name(i).as_str())))
    }

    fn warn_of_order(&self, classes: &ClassIndex) {
        self.table.input.warn(format_args!(
            "the columns were taken for {}; if their order is another, pass {}",
            listed(&classes.names),
            self.table.input.setting(Setting::Classes)
        ));
    }

    /// The classes of columns with no names: their positions from 0, or the labels in order.
    fn unnamed_classes(&self, labels: &ClassIndex) -> Result<ClassIndex> {
        let input = &self.table.input;
        let n_columns = self.candidates.len();
        let positions = ClassIndex::numbered(n_columns);
        let is_among_others = || {
            self.score_columns(labels.len()).is_some()
                && !self.sum_to_one(&self.candidates)
                && !input.options().logits
        };
        let names = labels.sorted_names();
        if labels.len() != n_columns && is_among_others() {
            return Ok(ClassIndex::new(input, &names));
        }
        if has_all(&positions, labels) {
            return Ok(positions);
        }
        if labels.len() == n_columns {
            return Ok(ClassIndex::new(input, &names));
        }
        let advice = match labels.len() < n_columns {
            true => self.columns_advice(labels.len()),
            false => format!("is {} the right column?", input.setting(Setting::Label)),
        };
        let message = format_args!(
            "there are {n_columns} columns of scores with no names, and {} different labels; {advice}",
            labels.len()
        );
        Err(input.error(ErrorKind::Ambiguous, message))
    }

    /// The `n_classes` columns that hold scores, or the one that does for two classes.
    fn score_columns(&self, n_classes: usize) -> Option<Vec<usize>> {
        let table = self.table;
        let is_logits = table.input.options().logits;
        let keep = |test: &dyn Fn(usize) -> bool| {
            self.numeric.iter().copied().filter(|&i| test(i)).collect::<Vec<_>>()
        };
        let wrapped =
            Wrapping::usual().map(|wrapping| keep(&|i| wrapping.strip(self.name(i)).is_some()));
        let mut guesses: Vec<Vec<usize>> = wrapped.collect();
        if !is_logits {
            let shares = self.shares();
            let named = shares.iter().copied().filter(|&i| self.is_score(i)).collect();
            let run = shares
                .windows(n_classes)
                .take(FEW_ROWS)
                .find(|run| self.sum_to_one(run))
                .map(<[_]>::to_vec);
            guesses.extend([shares, keep(&|i| table.is_share(i)), run.unwrap_or_default(), named]);
        }
        guesses.push(keep(&|i| table.has_fractions(i)));
        // A second column beside a single score is something else, unless the two sum to 1.
        let is_whole = |columns: &&Vec<usize>| {
            columns.len() == n_classes
                && (n_classes > 2
                    || (is_logits && columns.iter().all(|&i| table.has_fractions(i)))
                    || self.sum_to_one(columns))
        };
        let single = || guesses.iter().find(|columns| columns.len() == 1 && n_classes == 2);
        let all = || {
            Some(&self.numeric)
                .filter(|all| all.len() == n_classes || (all.len() == 1 && n_classes == 2))
        };
        guesses.iter().find(is_whole).or_else(single).or_else(all).cloned()
    }

    fn score_form(
        &self,
        column: usize,
        classes: &ClassIndex,
        known: Option<usize>,
    ) -> Result<Form> {
        let stated = self.table.input.options().positive.as_ref();
        let positive = stated.map_or_else(
            || known.or_else(|| conventional_positive(&classes.names)),
            |name| classes.find(name),
        );
        positive.map(|positive| Form::Score { column, positive }).ok_or_else(|| {
            let choices = self.table.input.choices(Setting::Positive, classes.names.iter().rev());
            let message =
                format_args!("say which class this is the probability of, with {choices}");
            self.table.column_error(ErrorKind::Ambiguous, column, message)
        })
    }

    /// Whether a column with no fraction may be scores that happen to be 0 or 1, as in a request of
    /// one row. Many such rows are predicted labels.
    fn may_be_sure_scores(&self, column: usize) -> bool {
        let is_named = PREDICTED_NAMES.iter().any(|name| self.table.named(name) == Some(column));
        !is_named && self.has_few_rows()
    }

    fn predicted_column(&self, classes: &ClassIndex) -> Option<usize> {
        let by_name = PREDICTED_NAMES
            .iter()
            .find_map(|name| self.table.named(name).filter(|i| self.free.contains(i)));
        let holds_labels =
            |&&i: &&usize| self.table.sample().all(|row| classes.find(&row.text(i)).is_some());
        let by_values: Vec<&usize> = self.free.iter().filter(holds_labels).collect();
        by_name
            .or_else(|| (by_values.len() == 1).then(|| *by_values[0]))
            .filter(|_| !self.has_scores())
    }

    /// Beside scores that could not be bound, predicted labels would hide the mistake.
    pub(super) fn has_scores(&self) -> bool {
        let holds_lists =
            |&column: &usize| self.first_list(column).is_some_and(|list| list.is_of_shares());
        self.is_stated || !self.shares().is_empty() || self.candidates.iter().any(holds_lists)
    }

    /// Names the likeliest columns: any one for two classes, or those with the most probability.
    fn columns_advice(&self, n_classes: usize) -> String {
        let input = &self.table.input;
        let mut columns = match input.options().logits {
            true => self.numeric.iter().copied().filter(|&i| self.table.has_fractions(i)).collect(),
            false => self.shares(),
        };
        if n_classes == 2 && !columns.is_empty() && !self.sum_to_one(&columns) {
            let choices =
                input.choices(Setting::ScoreColumns, columns.iter().map(|&i| self.name(i)));
            return format!("name the score's column with {choices}");
        }
        if columns.len() < n_classes {
            return format!("each of the {n_classes} classes needs a score");
        }
        let total = |column: usize| self.table.sample_numbers(column).sum::<f64>();
        let mut totals: Vec<(f64, usize)> = columns.iter().map(|&i| (total(i), i)).collect();
        totals.sort_by(|a, b| b.0.total_cmp(&a.0));
        columns = totals[..n_classes].iter().map(|&(_, column)| column).collect();
        columns.sort_unstable();
        format!(
            "name the classes' columns, as in {}",
            input.advice(&[(Setting::ScoreColumns, &self.joined(&columns))])
        )
    }

    fn unbound(&self, classes: &ClassIndex) -> Error {
        let input = &self.table.input;
        let has_column =
            |class: &&String| self.table.names.iter().any(|name| name.contains(class.as_str()));
        let problem = match classes.names.iter().find(|class| !has_column(class)) {
            Some(class) if self.table.has_header => {
                format!("there is no probability column for class {}", quoted(class))
            }
            _ => format!("there is not one score for each of the {} classes", classes.len()),
        };
        let is_whole = |columns: &Vec<usize>| {
            columns.len() == classes.len() && (input.options().logits || self.sum_to_one(columns))
        };
        let advice = if let Some(columns) = self.score_columns(classes.len()).filter(is_whole) {
            let settings = [
                (Setting::ScoreColumns, &*self.joined(&columns)),
                (Setting::Classes, &classes.names.join(",")),
            ];
            format!("give the classes in column order, as in {}", input.advice(&settings))
        } else if let (&[score], &[class, ..]) =
            (&self.shares()[..], &self.class_columns(classes)[..])
        {
            let settings = [
                (Setting::ScoreColumns, &**self.name(score)),
                (Setting::ClassColumn, self.name(class)),
            ];
            format!(
                "if each row is one item with one of its scores, pass {}; if an item has several rows, name its column with {}",
                input.advice(&settings),
                input.setting(Setting::ItemColumn)
            )
        } else {
            self.columns_advice(classes.len())
        };
        let message =
            format_args!("{problem} among the columns {}; {advice}", listed(&self.table.names));
        input.error(ErrorKind::Columns, message)
    }
}

fn has_all(classes: &ClassIndex, labels: &ClassIndex) -> bool {
    labels.names.iter().all(|label| classes.find(label).is_some())
}
