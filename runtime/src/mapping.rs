//! The one formula that places every layout's values in memory.

/// Where a field starts within its record, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Offset {
    /// The offset with the columns back to back, in order of declaration.
    pub packed: usize,
    /// The offset in the struct as it is stored: as the compiler lays it out, unless it holds an enum with fields or a
    /// converted type.
    pub native: usize,
    /// The offset in the Rust value, always as the compiler lays it out.
    pub value: usize,
    /// If the field shares a packed column with others, as a group, this is the column's width, and `packed` is its
    /// start. Otherwise it is 0.
    pub group: usize,
    /// Where the field starts within a value of that column.
    pub inner: usize,
}

impl Offset {
    pub const ZERO: Self = Self::bytes(0);

    /// An offset that is the same in every form of the record.
    #[inline(always)]
    pub const fn bytes(bytes: usize) -> Self {
        Self { packed: bytes, native: bytes, value: bytes, group: 0, inner: 0 }
    }

    #[inline(always)]
    pub const fn plus(self, other: Self) -> Self {
        let (native, value) = (self.native + other.native, self.value + other.value);
        if self.group == 0 {
            Self { packed: self.packed + other.packed, native, value, ..other }
        } else {
            Self { native, value, inner: self.inner + other.native, ..self }
        }
    }
}

/// One column of a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Column {
    pub start: Offset,
    /// The distance between neighbouring values. Only a field kept whole or in a group is wider packed than native.
    pub width: Offset,
    /// The alignment that the struct guarantees.
    pub align: usize,
}

/// The width of a wide column, which aligns its values for the widest loads that fit.
pub const fn column_width(bytes: usize) -> usize {
    match bytes {
        0 => 0,
        1..=16 => bytes.next_power_of_two(),
        _ => bytes.next_multiple_of(16),
    }
}

impl Column {
    /// The column of a field whose own values are `width` apart, unless it is in a group.
    #[inline(always)]
    pub const fn new(start: Offset, width: Offset, align: usize) -> Self {
        let packed = if start.group == 0 { width.packed } else { start.group };
        Self { start, width: Offset { packed, ..width }, align }
    }

    /// The columns with each group as a single one, which is right only in a packed mapping.
    pub fn joining_groups(columns: &[Self]) -> Vec<Self> {
        let joined = |column: &Self| Self { start: Offset::bytes(column.start.packed), ..*column };
        let mut columns = Vec::from_iter(columns.iter().map(joined));
        columns.sort_by_key(|column| column.start.packed);
        columns.dedup_by_key(|column| column.start.packed);
        columns
    }
}

/// Records in tiles of `lanes`, where each tile holds one run of every column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mapping {
    pub base: *mut u8,
    /// The position of record 0 of this view in the whole storage.
    pub first: usize,
    pub lanes: usize,
    /// For another library's array that runs backwards, this has wrapped below zero.
    pub tile_bytes: usize,
    /// The base-2 logarithm of `lanes`; [`Self::ONE_TILE`] when a single tile holds everything.
    pub shift: u32,
    /// Whether columns follow the struct's own offsets. Otherwise `base` and `lanes` are multiples of 16.
    pub native: bool,
    /// Promises one packed tile. Where this is a constant, most of the formula folds away.
    pub flat: bool,
    /// Whether the records are Rust values in a slice, and not in their stored form. A kernel's arguments never are.
    pub values: bool,
}

// SAFETY: a mapping only computes addresses. Whoever dereferences them answers for that.
unsafe impl Send for Mapping {}
// SAFETY: as for `Send`.
unsafe impl Sync for Mapping {}

impl Mapping {
    pub const ONE_TILE: u32 = 63;

    /// Plain columns, each with room for `lanes` values.
    #[inline(always)]
    pub const fn columns(base: *mut u8, lanes: usize) -> Self {
        Self {
            base,
            first: 0,
            lanes,
            tile_bytes: 0,
            shift: Self::ONE_TILE,
            native: false,
            flat: true,
            values: false,
        }
    }

    /// Plain structs of `size` bytes.
    #[inline(always)]
    pub const fn structs(base: *mut u8, size: usize) -> Self {
        Self {
            base,
            first: 0,
            lanes: 1,
            tile_bytes: size,
            shift: 0,
            native: true,
            flat: false,
            values: false,
        }
    }

    /// The elements of a Rust slice.
    #[inline(always)]
    pub const fn values<T>(first: *mut T) -> Self {
        Self { values: true, ..Self::structs(first.cast(), size_of::<T>()) }
    }

    /// Whichever of the two figures applies to this mapping.
    #[inline(always)]
    pub const fn pick(&self, offset: Offset) -> usize {
        if self.native { offset.native } else { offset.packed }
    }

    /// Where a field of the first record of a tile lies in that tile.
    #[inline(always)]
    pub const fn start(&self, offset: Offset) -> usize {
        self.pick(offset) * self.lanes + if self.native { 0 } else { offset.inner }
    }

    /// The address of the tile that holds a record, and the record's lane in it.
    #[inline(always)]
    pub const fn locate(&self, index: usize) -> (*mut u8, usize) {
        let index = self.first.wrapping_add(index);
        if self.flat {
            (self.base, index)
        } else {
            let tile = (index >> self.shift).wrapping_mul(self.tile_bytes);
            (self.base.wrapping_add(tile), index & ((1 << self.shift) - 1))
        }
    }

    #[inline(always)]
    pub const fn address(&self, column: Column, index: usize) -> *mut u8 {
        let (start, width) = (self.start(column.start), self.pick(column.width));
        if self.flat {
            let column = self.base.wrapping_add(start).wrapping_add(self.first.wrapping_mul(width));
            return column.wrapping_add(index * width);
        }
        let (tile, lane) = self.locate(index);
        tile.wrapping_add(start).wrapping_add(lane * width)
    }

    /// The tile that holds a record, as plain columns in which the records keep their indices. It must be packed.
    #[inline(always)]
    pub const fn tile_of(&self, index: usize) -> Self {
        let (tile, lane) = self.locate(index);
        // The bounds change nothing. They show the optimiser that the columns of a short run cannot overlap.
        let lanes = self.lanes & ((1 << 48) - 1);
        Self { first: lane.wrapping_sub(index), ..Self::columns(tile, if lanes < 16 { 16 } else { lanes }) }
    }

    /// Returns the mapping of one field of these records. A packed mapping of records with groups has only one tile, so a
    /// group's column is an array of structs.
    #[inline(always)]
    pub const fn field(self, offset: Offset) -> Self {
        let offset = Offset { native: if self.values { offset.value } else { offset.native }, ..offset };
        let base = self.base.wrapping_add(self.start(offset));
        if offset.group == 0 || self.native {
            Self { base, ..self }
        } else {
            Self { first: self.first, ..Self::structs(base, offset.group) }
        }
    }

    /// The records from `count` on.
    #[inline(always)]
    pub const fn skip(self, count: usize) -> Self {
        Self { first: self.first + count, ..self }
    }
}

/// How a box of records lies in its storage: `extent[0]` records to a row, rows and planes a pitch apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    pub extent: [usize; 3],
    /// The distance between rows and between planes, in records.
    pub pitch: [usize; 2],
}

impl Region {
    #[inline(always)]
    pub const fn line(len: usize) -> Self {
        Self::dense([len, 1, 1])
    }

    #[inline(always)]
    pub const fn dense(extent: [usize; 3]) -> Self {
        Self { extent, pitch: [extent[0], extent[0] * extent[1]] }
    }

    #[inline(always)]
    pub const fn count(&self) -> usize {
        self.extent[0] * self.extent[1] * self.extent[2]
    }

    /// Whether the records follow each other without gaps.
    #[inline(always)]
    pub const fn is_dense(&self) -> bool {
        let [width, height, depth] = self.extent;
        (height <= 1 || self.pitch[0] == width) && (depth <= 1 || self.pitch[1] == width * height)
    }

    #[inline(always)]
    pub const fn index(&self, [x, y, z]: [usize; 3]) -> usize {
        x + y * self.pitch[0] + z * self.pitch[1]
    }

    /// The coordinates of the `n`th record, counting row by row. The region must not be empty.
    #[inline(always)]
    pub const fn position(&self, n: usize) -> [usize; 3] {
        let [width, height, _] = self.extent;
        // `max` only spares the division its check for zero.
        let (width, height) = (if width > 0 { width } else { 1 }, if height > 0 { height } else { 1 });
        [n % width, n / width % height, n / width / height]
    }

    /// The distance from the first record to one past the last.
    pub const fn span(&self) -> usize {
        let [width, height, depth] = self.extent;
        if self.count() == 0 { 0 } else { self.index([width, height - 1, depth - 1]) }
    }
}
