//! Kernels that reach beyond their own record.

use crate::records::*;
use core::sync::atomic::Ordering;
use gpu_layout::prelude::*;

pub const GATHER_LINE: u32 = line!() + 3;
#[kernel(for <f32>, <Wide>, <Whole<[f32; 3]>>)]
pub fn gather<T: GpuLayout>(out: &mut T, which: &u32, table: View<T>) {
    *out = table.at(*which as usize);
}

#[kernel]
pub fn pull_towards_next(force: &mut [f32; 3], #[index] i: usize, pos: View<[f32; 3]>) {
    let (here, next) = (pos.at(i), pos.get(i + 1).or(pos.first()).unwrap());
    *force = [0, 1, 2].map(|k| next[k] - here[k]);
}

/// What the reading operations of a view give.
pub fn survey(records: View<Padded>) -> [u64; 9] {
    let (a, c) = records.select(select!(Padded { a, c }));
    let located = c.as_slice().and_then(|c| records.locate(core::ptr::from_ref(&c[2]).cast()));
    [
        records.len() as u64,
        records.capacity() as u64,
        records.last().map_or(0, |last| last.c.into()),
        records.get(records.len()).is_none().into(),
        records.fields().b.slice(1..3).iter().sum::<f64>() as u64,
        a.iter().rev().fold(0, |digits, a| 10 * digits + u64::from(a)),
        // SAFETY: callers pass three records or more.
        unsafe { c.get_unchecked(1) }.into(),
        located.map_or(99, |(column, index)| (10 * column + index) as u64),
        records.base_ptr().is_null().into(),
    ]
}

#[kernel]
pub fn survey_in_kernel(out: &mut [u64; 9], records: View<Padded>) {
    *out = survey(records);
}

/// Every way of writing through a view, each to another of four records.
pub fn rewrite(mut out: ViewMut<Padded>, source: View<Padded>, other: Wide) {
    let some = select!(Padded { a, c });
    out.set(0, source.at(2));
    out.set_fields(1, some, some.get(&source.at(0)));
    out.set_fields(2, select!(Padded { c }), select!(Wide { id }).get(&other));
    out.reborrow().slice(3..).fields().b.update(0, |b| *b = -*b);
}

#[kernel]
pub fn rewrite_in_kernel(_once: &u8, out: UnsafeView<Padded>, source: View<Padded>, other: Wide) {
    // SAFETY: callers launch one invocation.
    rewrite(unsafe { out.assume_exclusive() }, source, other);
}

#[kernel]
pub fn view_length(out: &mut u64, records: View<u32>) {
    *out = records.len() as u64;
}

#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
pub struct Tally {
    pub count: u32,
    pub lowest: i32,
    pub highest: i64,
    pub bits: u64,
    pub weight: f32,
    pub peak: f64,
    pub claims: u32,
    pub owner: u32,
}

#[kernel]
pub fn tally(value: &i32, #[index] i: usize, bins: AtomicView<Tally>) {
    let (bin, tally) = (i % bins.len(), bins.fields());
    tally.count.fetch_add(bin, 1);
    tally.lowest.fetch_min(bin, *value);
    tally.highest.ordered(Ordering::SeqCst).fetch_max(bin, (*value).into());
    tally.bits.fetch_or(bin, 1 << (i % 61));
    tally.weight.fetch_add(bin, 0.5);
    tally.peak.fetch_max(bin, (*value).into());
    if tally.owner.ordered(Ordering::AcqRel).compare_exchange(bin, 0, 1).is_ok() {
        tally.claims.fetch_add(bin, 1);
    }
}

#[derive(Clone, Copy, Debug, GpuLayout)]
pub struct Extremes {
    pub least: f32,
    pub most: f32,
    pub least_wide: f64,
    pub most_wide: f64,
}

impl Extremes {
    pub fn of(value: f32) -> Self {
        Self { least: value, most: value, least_wide: value.into(), most_wide: value.into() }
    }
}

/// Offers a value to its own record of `kept`, and leaves what was there before.
#[kernel]
pub fn offer(value: &mut Extremes, #[index] i: usize, kept: AtomicView<Extremes>) {
    let kept = kept.fields();
    *value = Extremes {
        least: kept.least.fetch_min(i, value.least),
        most: kept.most.fetch_max(i, value.most),
        least_wide: kept.least_wide.fetch_min(i, value.least_wide),
        most_wide: kept.most_wide.fetch_max(i, value.most_wide),
    };
}

#[kernel]
pub fn powers(base: &u32, #[column] mut out: ViewMut<u32>) {
    for k in 0..out.len() {
        out.set(k, base.wrapping_pow(k as u32));
    }
}

#[kernel]
pub fn column_sums(sum: &mut u32, #[column] column: View<u32>) {
    *sum = column.iter().fold(0, u32::wrapping_add);
}

/// Where the storage is, and what an empty view and one that is pointed elsewhere give.
pub fn edges(records: View<Padded>, other: View<Padded>) -> [u64; 6] {
    let (base, mut view) = (records.base_ptr(), records);
    let nothing = view.slice(..0).last();
    view = other;
    [
        base.addr() as u64,
        (records.locate(base) == Some((0, 0))).into(),
        records.locate(base.wrapping_sub(1)).is_none().into(),
        nothing.is_none().into(),
        view.len() as u64,
        view.last().map_or(0, |last| last.c.into()),
    ]
}

#[kernel]
pub fn edges_in_kernel(out: &mut [u64; 6], records: View<Padded>, other: View<Padded>) {
    *out = edges(records, other);
}

#[kernel]
pub fn far_end(out: &mut [u64; 2], bytes: View<u8>) {
    *out = [bytes.len() as u64, bytes.last().map_or(0, u64::from)];
}

#[kernel]
pub fn clear_and_flip(mask: &u32, words: AtomicView<u32>) {
    words.fetch_and(0, !mask);
    words.fetch_xor(1, *mask);
}
