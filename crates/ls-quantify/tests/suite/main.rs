//! This crate's tests, in one binary so that they link once.

mod calibration;
mod intervals;
mod known_pitfalls;
mod optimality;
mod own_methods;
