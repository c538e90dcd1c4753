//! Seeded random choices, for the generator and for the program that it writes.

/// The generator SplitMix64.
pub struct Random(u64);

impl Random {
    /// The sequence of one item, such as a kernel. It does not depend on how many other items there are.
    pub fn new(seed: u64, item: usize) -> Self {
        Self(Self(seed).bits() ^ Self(!(item as u64)).bits())
    }

    /// 64 random bits.
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ z >> 31
    }

    /// A number from 0 up to, but not including, `end`.
    pub fn below(&mut self, end: usize) -> usize {
        (self.bits() % end as u64) as usize
    }

    /// One of the items.
    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }
}
