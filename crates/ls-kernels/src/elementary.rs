//! `exp` and `ln` as branch-free polynomials, which the compiler turns into vector code.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use pulp::{Arch, Simd, WithSimd};

/// ln 2 in two parts. The first has 32 trailing zero bits, so its multiples are exact.
const LN_2_HIGH: f64 = f64::from_bits(LN_2.to_bits() >> 32 << 32);
const LN_2_LOW: f64 = (LN_2 - LN_2_HIGH) + 2.319_046_813_846_299_6e-17;

/// Adding 1.5 × 2⁵² rounds to a whole number and leaves that number in the low bits.
const ROUNDER: f64 = (3u64 << 51) as f64;

/// `exp` gives 0 below this, so that products of two results stay normal numbers, and fast.
const SMALLEST_EXPONENT: f64 = -340.0;

/// Replaces each `x ≤ 709` by `exp(x)`, or by 0 where `x < −340`.
pub fn exp(values: &mut [f64]) {
    Arch::new().dispatch(Exp(values));
}

/// Replaces each positive, normal `x` by `ln(x)`.
pub fn ln(values: &mut [f64]) {
    Arch::new().dispatch(Ln(values));
}

/// `a b + c`. Without vector instructions there may be no fused multiply-add either.
#[inline(always)]
fn mul_add<S: Simd>(a: f64, b: f64, c: f64) -> f64 {
    if S::F64_LANES > 1 { a.mul_add(b, c) } else { a * b + c }
}

#[inline(always)]
fn polynomial<S: Simd, const N: usize>(x: f64, coefficients: [f64; N]) -> f64 {
    let mut sum = coefficients[N - 1];
    for degree in (0..N - 1).rev() {
        sum = mul_add::<S>(sum, x, coefficients[degree]);
    }
    sum
}

struct Exp<'a>(&'a mut [f64]);

impl WithSimd for Exp<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        for x in self.0 {
            *x = exp_one::<S>(*x);
        }
    }
}

/// `exp(x) = 2ⁿ exp(r)`, with `|r| ≤ ln(2) / 2` and a Taylor series for `exp(r)`.
#[inline(always)]
pub(crate) fn exp_one<S: Simd>(x: f64) -> f64 {
    /// From 1 / 1! to 1 / 12!, in fours.
    const INVERSE_FACTORIALS: [[f64; 4]; 3] = {
        let mut terms = [[0.0; 4]; 3];
        let mut factorial = 1.0;
        let mut index = 0;
        while index < 12 {
            factorial *= (index + 1) as f64;
            terms[index / 4][index % 4] = 1.0 / factorial;
            index += 1;
        }
        terms
    };
    let rounded = mul_add::<S>(x, LOG2_E, ROUNDER);
    let n = rounded - ROUNDER;
    let r = mul_add::<S>(n, -LN_2_LOW, mul_add::<S>(n, -LN_2_HIGH, x));
    // Three short polynomials run side by side, where each step of a long one waits for the last.
    let low = polynomial::<S, 4>(r, INVERSE_FACTORIALS[0]);
    let middle = polynomial::<S, 4>(r, INVERSE_FACTORIALS[1]);
    let high = polynomial::<S, 4>(r, INVERSE_FACTORIALS[2]);
    let square = r * r;
    let series = mul_add::<S>(r, polynomial::<S, 3>(square * square, [low, middle, high]), 1.0);
    let scaled = f64::from_bits(series.to_bits().wrapping_add(rounded.to_bits() << 52));
    if x < SMALLEST_EXPONENT { 0.0 } else { scaled }
}

struct Ln<'a>(&'a mut [f64]);

impl WithSimd for Ln<'_> {
    type Output = ();

    /// `ln(x) = n ln 2 + 2 atanh(z)`, with `x = 2ⁿ m`, `m` in [√½, √2) and `z = (m − 1) / (m + 1)`.
    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        const ATANH_TERMS: [f64; 10] = {
            let mut terms = [0.0; 10];
            let mut index = 0;
            while index < terms.len() {
                terms[index] = 2.0 / (2 * index + 1) as f64;
                index += 1;
            }
            terms
        };
        const CARRY: u64 = 1f64.to_bits() - FRAC_1_SQRT_2.to_bits();
        for x in self.0 {
            let shifted = x.to_bits().wrapping_add(CARRY);
            let n = f64::from_bits(ROUNDER.to_bits() + (shifted >> 52)) - (ROUNDER + 1023.0);
            let m = f64::from_bits((shifted << 12 >> 12) + FRAC_1_SQRT_2.to_bits());
            let z = (m - 1.0) / (m + 1.0);
            *x = mul_add::<S>(n, LN_2, z * polynomial::<S, 10>(z * z, ATANH_TERMS));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_close(inputs: &[f64], outputs: &[f64], exact: fn(f64) -> f64) {
        for (&x, &y) in inputs.iter().zip(outputs) {
            assert!((y - exact(x)).abs() <= 7e-16 * exact(x).abs(), "at {x}: {y}");
        }
    }

    #[test]
    fn exp_matches_the_standard_library() {
        let inputs: Vec<f64> = (-34_000..70_900).map(|i| f64::from(i) / 100.003).collect();
        for arch in crate::dispatch::every_arch() {
            let mut outputs = inputs.clone();
            arch.dispatch(Exp(&mut outputs));
            assert_close(&inputs, &outputs, f64::exp);
        }
    }

    #[test]
    fn exp_underflows_to_zero() {
        let mut values = [-341.0, -1e300, f64::NEG_INFINITY, 0.0];
        exp(&mut values);
        assert_eq!(values, [0.0, 0.0, 0.0, 1.0]);
    }

    #[test]
    fn ln_matches_the_standard_library() {
        let wide = (-70_000..70_000).map(|i| (f64::from(i) / 100.003).exp());
        let inputs: Vec<f64> = wide.chain([1.0 + 1e-12, 1.0 - 1e-12, f64::MIN_POSITIVE]).collect();
        for arch in crate::dispatch::every_arch() {
            let mut outputs = inputs.clone();
            arch.dispatch(Ln(&mut outputs));
            assert_close(&inputs, &outputs, f64::ln);
        }
    }
}
