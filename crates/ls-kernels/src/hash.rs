//! The hash that identifies fits. Stored summaries hold its values, so it never changes.

/// An odd number near 2⁶⁴ / φ. Multiplying by it spreads each bit, and loses none.
const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

/// Continues a hash with more words.
pub fn mix(hash: u64, words: impl Iterator<Item = u64>) -> u64 {
    let mut hash = !hash;
    for word in words {
        hash = (hash ^ word).wrapping_mul(MULTIPLIER).rotate_left(29);
    }
    hash
}
