//! Slots: a record's scalars, numbered by width. The variants of an enum share columns by sharing slots.
//!
//! `enum Shape { Disc(f32), Box(u32, u32, bool) }` has two slots of 4 bytes, and two of 1 byte, of which the first is
//! the tag. Wider slots lie first, which aligns them all.

/// A count of slots for each width, from 1 byte to 16.
#[derive(Clone, Copy, Debug)]
pub struct Slots([usize; 5]);

// These fold to constants in kernels, so they have no loops that would first have to be unrolled.
impl Slots {
    pub(crate) const NONE: Self = Self([0; 5]);

    /// The slot of one scalar of this size, if it has any bytes.
    #[inline(always)]
    pub(crate) const fn one(bytes: usize) -> Self {
        Self([(bytes == 1) as _, (bytes == 2) as _, (bytes == 4) as _, (bytes == 8) as _, (bytes == 16) as _])
    }

    #[inline(always)]
    pub(crate) const fn plus(self, Self(other): Self) -> Self {
        let [a, b, c, d, e] = self.0;
        Self([a + other[0], b + other[1], c + other[2], d + other[3], e + other[4]])
    }

    pub(crate) const fn times(self, count: usize) -> Self {
        let [a, b, c, d, e] = self.0;
        Self([a * count, b * count, c * count, d * count, e * count])
    }

    /// Enough slots for either.
    pub(crate) const fn or(mut self, other: Self) -> Self {
        let mut width = 0;
        while width < self.0.len() {
            if other.0[width] > self.0[width] {
                self.0[width] = other.0[width];
            }
            width += 1;
        }
        self
    }

    /// How many are `bytes` wide.
    #[inline(always)]
    pub(crate) const fn count(self, bytes: usize) -> usize {
        let [a, b, c, d, e] = self.0;
        match bytes {
            1 => a,
            2 => b,
            4 => c,
            8 => d,
            _ => e,
        }
    }

    /// Where a slot of `bytes` with this number starts, if each slot takes whole units of `unit` bytes.
    #[inline(always)]
    pub(crate) const fn position(self, bytes: usize, number: usize, unit: usize) -> usize {
        let wider = self.units_if_wider(2, bytes, unit)
            + self.units_if_wider(4, bytes, unit)
            + self.units_if_wider(8, bytes, unit)
            + self.units_if_wider(16, bytes, unit);
        wider + number * bytes.div_ceil(unit)
    }

    #[inline(always)]
    const fn units_if_wider(self, width: usize, than: usize, unit: usize) -> usize {
        if width > than { self.count(width) * width.div_ceil(unit) } else { 0 }
    }

    /// The units of `unit` bytes that they all take.
    pub(crate) const fn total(self, unit: usize) -> usize {
        self.position(1, self.count(1), unit)
    }

    /// The widths of the narrowest and the widest. Of no slots, they are 16 and 1.
    pub(crate) const fn extremes(self) -> (usize, usize) {
        let (mut narrowest, mut widest, mut bytes) = (16, 1, 1);
        while bytes <= 16 {
            if self.count(bytes) != 0 {
                (narrowest, widest) = (if bytes < narrowest { bytes } else { narrowest }, bytes);
            }
            bytes *= 2;
        }
        (narrowest, widest)
    }

    /// The width of each, in the order in which they lie.
    pub(crate) fn widths(self) -> impl Iterator<Item = usize> {
        [16, 8, 4, 2, 1].into_iter().flat_map(move |bytes| core::iter::repeat_n(bytes, self.count(bytes)))
    }
}
