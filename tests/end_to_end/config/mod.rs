//! Reading and checking configuration.

mod check;
mod defaults;
mod layers;
mod omnigent;
