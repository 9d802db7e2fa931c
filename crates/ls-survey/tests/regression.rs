//! Regressions on partly labelled rows, against closed forms and known coefficients.

use ls_survey::regression::{Covariate, Error, Model, Regression, Rows};
use ls_survey::{ClusterId, TargetRow};
use rand::RngExt;

#[derive(Clone, Copy)]
struct Row {
    x: f64,
    score: f64,
    label: Option<usize>,
    count: f64,
    weight: f64,
    cluster: Option<usize>,
}

fn row(x: f64, score: f64, label: Option<usize>) -> Row {
    Row { x, score, label, count: 1.0, weight: 1.0, cluster: None }
}

fn gathered(rows: &[Row]) -> Rows {
    let mut gathered = Rows::new(1);
    for row in rows {
        let scores = [1.0 - row.score, row.score];
        let own = TargetRow::new(&scores, row.label).weighted(row.count, row.weight);
        let id = row.cluster.map(|id| ClusterId::of(&id.to_string()));
        gathered.add(&id.map_or(own, |id| own.in_cluster(id))).unwrap();
    }
    gathered
}

fn numbers(name: &str, rows: &[Row], value: impl Fn(f64) -> f64) -> Covariate {
    Covariate::numbers(name, rows.iter().map(|row| Some(value(row.x))).collect())
}

fn fit(rows: &[Row], model: Model) -> Result<Regression, Error> {
    gathered(rows).fit(&[numbers("x", rows, |x| x)], model, 0.95)
}

fn by_category(rows: &[Row]) -> Result<Regression, Error> {
    let positions = rows.iter().map(|row| Some(row.x as usize)).collect();
    let covariate = Covariate::categories("x", ["a", "b", "c"].map(String::from).into(), positions);
    gathered(rows).fit(&[covariate], Model::Linear, 0.95)
}

/// The share is `0.2 + 0.3 x`, and the scores' errors grow with `x`. Every `step`th row has a label.
fn drawn(seed: u64, n_rows: usize, step: usize) -> Vec<Row> {
    let mut rng = ls_kernels::rng(seed, 0);
    let draw = |index: usize| {
        let x: f64 = rng.random();
        let y = rng.random_bool(0.2 + 0.3 * x);
        let score = 0.5 * f64::from(y) + 0.3 * x + 0.2 * rng.random::<f64>();
        row(
            x,
            if rng.random_bool(0.2) { x } else { score },
            index.is_multiple_of(step).then_some(y.into()),
        )
    };
    (0..n_rows).map(draw).collect()
}

fn coverage(truth: f64, run: impl Fn(u64) -> Regression) -> f64 {
    let covers = |&seed: &u64| {
        let slope = run(seed).terms()[1].clone();
        (slope.lower..slope.upper).contains(&truth)
    };
    (0..500).filter(covers).count() as f64 / 500.0
}

#[test]
fn with_every_label_a_table_of_two_by_two_gives_its_closed_forms() {
    let cell = |x, label, count| Row { count, ..row(x, 0.3, Some(label)) };
    let rows = [cell(0.0, 1, 20.0), cell(0.0, 0, 80.0), cell(1.0, 1, 30.0), cell(1.0, 0, 20.0)];
    // In a group of n, HC3 gives a mean the variance p (1 − p) n / (n − 1)².
    let of_mean = |p: f64, n: f64| p * (1.0 - p) * n / (n - 1.0).powi(2);
    let linear = fit(&rows, Model::Linear).unwrap();
    let [intercept, slope] = linear.terms() else { panic!() };
    assert!((intercept.coefficient - 0.2).abs() < 1e-12 && (slope.coefficient - 0.4).abs() < 1e-12);
    assert!(
        (slope.standard_error.powi(2) - of_mean(0.2, 100.0) - of_mean(0.6, 50.0)).abs() < 1e-12
    );

    let slope = fit(&rows, Model::Logistic).unwrap().terms()[1].clone();
    assert!((slope.coefficient - 6f64.ln()).abs() < 1e-9);
    let variance = of_mean(0.2, 100.0) / 0.16f64.powi(2) + of_mean(0.6, 50.0) / 0.24f64.powi(2);
    assert!((slope.standard_error.powi(2) - variance).abs() < 1e-5);
}

#[test]
fn intervals_cover_although_the_errors_depend_on_the_covariate() {
    let covered = coverage(0.3, |seed| fit(&drawn(seed, 1500, 10), Model::Linear).unwrap());
    assert!((0.93..0.975).contains(&covered), "{covered}");
}

#[test]
fn intervals_cover_with_few_clusters_that_share_a_covariate() {
    let clustered = |seed: u64| {
        let mut rng = ls_kernels::rng(seed, 0);
        let mut rows = Vec::new();
        for cluster in 0..24 {
            let (x, effect): (f64, f64) = (rng.random(), rng.random_range(-0.2..0.2));
            for index in 0..30 {
                let y = rng.random_bool(0.2 + 0.3 * x + effect);
                let score = 0.6 * f64::from(y) + 0.4 * rng.random::<f64>() * x;
                rows.push(Row {
                    cluster: Some(cluster),
                    ..row(x, score, (index < 6).then_some(y.into()))
                });
            }
        }
        fit(&rows, Model::Linear).unwrap()
    };
    let covered = coverage(0.3, clustered);
    assert!((0.93..0.985).contains(&covered), "{covered}");
}

#[test]
fn good_scores_narrow_the_interval() {
    let rows = drawn(0, 4000, 20);
    let blind = Vec::from_iter(rows.iter().map(|&row| Row { score: 0.5, ..row }));
    for model in [Model::Linear, Model::Logistic] {
        let [with, without] =
            [&rows, &blind].map(|rows| fit(rows, model).unwrap().terms()[1].standard_error);
        assert!(with < 0.85 * without, "{with} {without}");
    }
}

#[test]
fn counts_are_repeated_rows_and_units_only_scale() {
    let rows = drawn(1, 600, 4);
    let counted = Vec::from_iter(rows.iter().map(|&row| Row {
        count: 2.0,
        weight: 1e80,
        x: 1e9 + 1e3 * row.x,
        ..row
    }));
    for model in [Model::Linear, Model::Logistic] {
        let [counted, repeated] =
            [&counted, &rows.repeat(2)].map(|rows| fit(rows, model).unwrap().terms()[1].clone());
        assert!((1e3 * counted.lower - repeated.lower).abs() < 1e-6);
        assert!((1e3 * counted.upper - repeated.upper).abs() < 1e-6);
    }
}

#[test]
fn each_category_may_be_labelled_at_its_own_rate() {
    // 40 labels in each, of 2,000 and of 100 rows. A quarter and a half of them are of the class.
    let group = |x: f64, n_rows: usize, step: usize| {
        (0..n_rows).map(move |index| {
            row(x, 0.2 + 0.5 * x, (index < 40).then_some(usize::from(index % step == 0)))
        })
    };
    let found =
        by_category(&Vec::from_iter(group(0.0, 2000, 4).chain(group(1.0, 100, 2)))).unwrap();
    assert_eq!(found.terms()[1].kind.to_string(), "x=b");
    assert!((found.terms()[1].coefficient - 0.25).abs() < 1e-9);
}

#[test]
fn what_cannot_support_a_model_is_refused() {
    let rows = drawn(2, 1000, 5);
    let changed = |change: &dyn Fn(Row) -> Row| Vec::from_iter(rows.iter().copied().map(change));
    let linear = |change: &dyn Fn(Row) -> Row| fit(&changed(change), Model::Linear).unwrap_err();
    assert!(matches!(linear(&|row| Row { label: None, ..row }), Error::NoLabels));
    assert!(matches!(linear(&|row| Row { x: 3.0, ..row }), Error::Constant { .. }));
    assert!(matches!(linear(&|row| Row { x: f64::NAN, ..row }), Error::Values { .. }));
    assert!(matches!(linear(&|row| Row { x: 1e300 * row.x, ..row }), Error::Scale { .. }));
    assert!(matches!(
        linear(&|row| Row { label: row.label.filter(|_| row.x < 0.5), ..row }),
        Error::LabelsNotRandom
    ));
    assert!(matches!(
        linear(&|row| Row { cluster: Some(usize::from(row.x < 0.5)), ..row }),
        Error::TooFewLabels { .. }
    ));

    let rare =
        changed(&|row| Row { x: if row.label.is_none() { 2.0 } else { row.x.round() }, ..row });
    assert!(by_category(&rare).unwrap_err().to_string().starts_with("'x=c' has fewer than two"));
    let twice = [
        numbers("x", &rows, |x| x),
        numbers("double", &rows, |x| 2.0 * x),
        numbers("square", &rows, |x| x * x),
    ];
    assert!(
        gathered(&rows)
            .fit(&twice, Model::Linear, 0.95)
            .unwrap_err()
            .to_string()
            .contains("'double'")
    );
    let separated = changed(&|row| Row { label: Some(usize::from(row.x > 0.5)), ..row });
    assert!(matches!(fit(&separated, Model::Logistic), Err(Error::Separation)));
    let absent =
        changed(&|row| Row { x: row.x.round(), label: Some(usize::from(row.x > 0.75)), ..row });
    assert!(matches!(fit(&absent, Model::Logistic), Err(Error::Separation)));
}
