//! Random streams that do not depend on the thread count.

use rand::SeedableRng;

/// The one random number generator of the workspace.
pub type Rng = rand::rngs::ChaCha8Rng;

/// The generator for one replicate: a fold, a tree, a batch.
pub fn rng(seed: u64, replicate: usize) -> Rng {
    let mut rng = Rng::seed_from_u64(seed);
    rng.set_stream(replicate as u64);
    rng
}
