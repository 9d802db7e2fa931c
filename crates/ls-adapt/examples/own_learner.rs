//! Adapts a learner of your own: here, a nearest-mean rule on one feature.

use ls_adapt::quantify::Bbse;
use ls_adapt::{
    Classifier, ClassifierQuantifier, Dataset, Features, LabelShiftedClassifier, Learner,
    Posteriors, Result, Weights,
};

struct NearestMean;

struct Means {
    means: Vec<f64>,
    log_priors: Vec<f64>,
}

impl Learner for NearestMean {
    fn fit(&self, data: &Dataset, weights: &Weights) -> Result<Box<dyn Classifier>> {
        let mut means = vec![0.0; data.n_classes()];
        for (x, &label) in data.features().rows().zip(data.labels()) {
            means[label] += x[0] / (data.prior()[label] * data.n_rows() as f64);
        }
        let log_priors = weights.target_prior(data.prior())?.iter().map(|p| p.ln()).collect();
        Ok(Box::new(Means { means, log_priors }))
    }
}

impl Classifier for Means {
    fn predict_proba(&self, x: &Features<'_>) -> Result<Posteriors> {
        let logit = |(row, k): (usize, usize)| {
            self.log_priors[k] - 0.5 * (x.view()[(row, 0)] - self.means[k]).powi(2)
        };
        let shape = (x.n_rows(), self.means.len());
        Ok(Posteriors::from_logits(ls_adapt::ndarray::Array2::from_shape_fn(shape, logit))?)
    }
}

fn sample(cod: u32, tuna: u32) -> Result<Features<'static>> {
    let spread =
        |from: f64, n: u32| (0..n).map(move |i| [from + 3.0 * f64::from(i) / f64::from(n)]);
    Features::from_rows(&spread(0.0, cod).chain(spread(1.0, tuna)).collect::<Vec<_>>())
}

fn main() -> Result<()> {
    let quantifier = ClassifierQuantifier::new(NearestMean, Bbse::soft());
    let labels = [["cod"; 200], ["tuna"; 200]].concat();
    let adapter =
        LabelShiftedClassifier::new(NearestMean, quantifier).fit(&sample(200, 200)?, &labels)?;

    let adapted = adapter.get_classifier(&sample(40, 160)?)?;
    println!("estimated prior: {:.2?}", adapted.estimate().target_prior().as_slice());
    println!("a fish of length 1.8: {:?}", adapted.predict(&Features::from_rows(&[[1.8]])?)?);
    Ok(())
}
