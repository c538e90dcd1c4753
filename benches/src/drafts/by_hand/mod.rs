//! The drafts' peers on the CPU: loops over plain columns, on rayon's threads and with the widest vectors.

pub mod grids;
pub mod lists;
pub mod mpm;
pub mod records;

use crate::harness::vectorised;
use glam::{Mat3, Vec3};
use rayon::prelude::*;
use std::{
    array,
    sync::atomic::{AtomicU32, Ordering::Relaxed},
};

/// Each thread takes runs of this many records.
const RUN: usize = 4096;

pub type Columns<const N: usize> = [Vec<f32>; N];

/// Makes a column of each number that `fields` takes from a record.
pub fn columns<T, const N: usize>(records: &[T], fields: impl Fn(&T) -> [f32; N]) -> Columns<N> {
    array::from_fn(|k| records.iter().map(|record| fields(record)[k]).collect())
}

/// Turns columns back into records.
pub fn rows<const N: usize>(columns: &Columns<N>) -> Vec<[f32; N]> {
    (0..columns[0].len()).map(|i| array::from_fn(|k| columns[k][i])).collect()
}

/// Shares `len` records between the threads. `work` gets a run's start and length, and its part of each output.
fn in_runs_of<const N: usize>(
    run: usize,
    len: usize,
    outputs: [&mut Vec<f32>; N],
    work: impl Fn(usize, usize, [&mut [f32]; N]) + Sync,
) {
    let mut chunks = outputs.map(|column| column.chunks_mut(run));
    let mut next = || chunks.each_mut().map(|chunks| chunks.next().expect("an output is too short"));
    let runs: Vec<_> = (0..len).step_by(run).map(|start| (start, next())).collect();
    runs.into_par_iter().for_each(|(start, mut parts)| {
        vectorised(
            #[inline(always)]
            || {
                // Slices of one known length spare the loops their bounds checks.
                let count = run.min(len - start);
                for part in &mut parts {
                    *part = &mut std::mem::take(part)[..count];
                }
                work(start, count, parts);
            },
        );
    });
}

fn in_runs<const N: usize>(
    len: usize,
    outputs: [&mut Vec<f32>; N],
    work: impl Fn(usize, usize, [&mut [f32]; N]) + Sync,
) {
    in_runs_of(RUN, len, outputs, work);
}

/// Cuts one range out of each column.
#[inline(always)]
fn parts<const N: usize>(columns: &Columns<N>, start: usize, count: usize) -> [&[f32]; N] {
    let mut parts = [&[][..]; N];
    for (part, column) in parts.iter_mut().zip(columns) {
        *part = &column[start..][..count];
    }
    parts
}

/// Reads record `i` of the first three columns.
#[inline(always)]
fn vector(columns: &[impl AsRef<[f32]>], i: usize) -> Vec3 {
    Vec3::new(columns[0].as_ref()[i], columns[1].as_ref()[i], columns[2].as_ref()[i])
}

#[inline(always)]
fn set_vector(columns: &mut [&mut [f32]], i: usize, value: Vec3) {
    (columns[0][i], columns[1][i], columns[2][i]) = value.into();
}

/// Reads record `i` of the first nine columns.
#[inline(always)]
fn matrix(columns: &[impl AsRef<[f32]>], i: usize) -> Mat3 {
    Mat3::from_cols(vector(columns, i), vector(&columns[3..], i), vector(&columns[6..], i))
}

#[inline(always)]
fn set_matrix(columns: &mut [&mut [f32]], i: usize, value: Mat3) {
    set_vector(columns, i, value.x_axis);
    set_vector(&mut columns[3..], i, value.y_axis);
    set_vector(&mut columns[6..], i, value.z_axis);
}

/// A column that all threads may update. It starts as zeros.
pub struct Shared(Vec<AtomicU32>);

impl Shared {
    pub fn new(len: usize) -> Self {
        Self((0..len).map(|_| AtomicU32::new(0)).collect())
    }

    pub fn fill(&self, value: f32) {
        self.0.iter().for_each(|bits| bits.store(value.to_bits(), Relaxed));
    }

    pub fn to_vec(&self) -> Vec<f32> {
        self.0.iter().map(|bits| f32::from_bits(bits.load(Relaxed))).collect()
    }

    #[inline(always)]
    fn add(&self, i: usize, term: f32) {
        _ = self.0[i].fetch_update(Relaxed, Relaxed, |old| Some((f32::from_bits(old) + term).to_bits()));
    }

    #[inline(always)]
    fn raise(&self, i: usize, value: f32) {
        _ = self.0[i]
            .fetch_update(Relaxed, Relaxed, |old| (value > f32::from_bits(old)).then_some(value.to_bits()));
    }
}
