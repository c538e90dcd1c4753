//! Sums of particles' values at the nodes of a mesh.

use super::{
    checks::{expect_indexable, expect_len},
    index_map::IndexMap,
    points::Points,
    scratch::unspecified,
    sort::sort_pairs,
};
use crate::{
    Collecting, Depositing, Mesh, Sums,
    device::{
        LANES,
        mesh::{
            collect::{CollectingArguments, Emptying, EmptyingArguments, clear},
            deposit::DepositingArguments,
            fixed,
            sums::{RUN, SumsArguments},
            tiles::{Batch, Tiling, find_ends, key_by_node, key_by_turn},
        },
    },
};
#[cfg(feature = "checkpoint")]
use gpu_layout::checkpoint::{Reader, Writer};
use gpu_layout::{
    Argument, Coordinates, Error, Layout, Lend, Loan, RecordsMut, Result, ToKernel, Vector,
    accumulate::Number, prelude::*, profile, team::Teams,
};
use std::ops::Range;

/// The most particles that a block takes. Each can then add its whole scale to one node of the tile.
const BATCH: usize = 1024;

/// A block waits for its slowest warp before it adds its tile to the mesh. Smaller blocks overlap that with each other's work.
const DEPOSITING_LANES: usize = 128;

/// A tile with fewer particles is not worth a block.
const FEWEST: usize = 16;

/// The most planes of integers, whose tile fits the shared memory of every card.
const MOST_PLANES: usize = 8;

/// Sums of particles' values at the nodes of a [`Mesh`], with the same bits on every run, on both devices and in any order of
/// the particles.
///
/// `V` is what a node holds: a number of type `R`, or a [`Vector`] of up to 8 `f32` or 4 `f64`. One kernel adds to it through
/// [`Depositing`], and another takes it, by `&`, as [`Sums`].
///
/// ```
/// use gpu_layout::prelude::*;
/// use gpu_layout_kernels::{Deposit, Depositing, Domain, Mesh, Sums};
///
/// #[derive(Clone, Copy, GpuLayout)]
/// struct Ion { pos: [f32; 2], charge: f32 }
///
/// #[kernel]
/// fn spread(ions: Depositing<Ion, f32, f32, 2>) {
///     ions.for_each(|ion, nodes| nodes.add(nodes.mesh().linear(ion.pos), ion.charge));
/// }
///
/// #[kernel]
/// fn read(charge: &mut f32, #[index] node: [usize; 2], sums: Sums<f32, f32, 2>) {
///     *charge = sums.at(node);
/// }
///
/// # fn main() -> gpu_layout::Result<()> {
/// let (device, mesh) = (Device::cpu(), Mesh::new(Domain::new([0.0; 2], [4.0; 2], [true; 2]), [4, 4])?);
/// let mut ions: GpuVec<_> = GpuVec::from_slice(&device, &[Ion { pos: [3.25, 0.0], charge: 2.0 }])?;
/// let (mut deposit, mut charges) = (Deposit::new(&device, mesh, 2.0)?, GpuArray2::filled(&device, mesh.nodes(), 0.0)?);
///
/// deposit.keep_sorted(&mut ions, |ions| ions.fields().pos)?;
/// deposit.clear()?;
/// spread(deposit.of(&mut ions)?)?;
/// read(&mut charges, &deposit)?;
/// assert_eq!(charges.to_vec()?[..4], [0.5, 0.0, 0.0, 1.5]);
/// # Ok(()) }
/// ```
///
/// # Precision
///
/// The sums are integers. What a particle adds to a node is rounded to 2⁻²⁰ of the deposit's scale or finer in `f32`, and to 2⁻⁴¹
/// in `f64`. Values above the scale are right too, but slower. Before a sum could overflow, the kernel panics: that takes 2⁴¹
/// times the scale between two calls of [`clear`](Self::clear), or 2³¹ blocks of particles.
#[derive(Debug)]
#[doc(alias("P2G", "scatter", "ScatterView"))]
pub struct Deposit<V: Number, R: Real = f32, const D: usize = 3> {
    mesh: Mesh<R, D>,
    gain: V,
    unit: V,
    planes: GpuVec<i64>,
    flags: GpuVec<u32>,
    counters: GpuVec<u64>,
    /// The batches together hold each of `len` particles once.
    batches: GpuVec<Batch<D>>,
    len: usize,
    /// Where the particles of each tile ended when they were sorted.
    ends: Vec<u32>,
    /// The calls of `keep_sorted` since these particles were sorted, if they were, and how many it lets pass.
    age: Option<usize>,
    period: usize,
}

impl<V: Number, R: Real, const D: usize> Deposit<V, R, D> {
    /// The most nodes that a deposit takes, with each axis rounded up to a multiple of 8 nodes, or of 32 in 2-D.
    pub const MAX_NODES: usize = 1 << 31;

    /// Makes sums of zero. For each component, `scale` is about the largest magnitude that one particle has.
    pub fn new<const N: usize>(device: &Device, mesh: Mesh<R, D>, scale: V) -> Result<Self>
    where
        V: Vector<R, N>,
    {
        const {
            assert!(
                N > 0 && N * fixed::parts::<R>() <= MOST_PLANES,
                "a deposit takes up to 8 `f32` or 4 `f64` for each node"
            )
        };
        let scale = scale.into_components();
        let unit = scale.map(|scale| {
            let power = f64::from_bits(scale.to_f64().to_bits() & f64::INFINITY.to_bits());
            R::from_f64(power / f64::from(1 << fixed::SCALE_BITS))
        });
        if !(0..N).all(|c| scale[c] > R::ZERO && unit[c].is_finite() && unit[c].recip().is_finite()) {
            return Err(Error::Invalid(format!(
                "a deposit needs a finite scale well above zero, not {scale:?}"
            )));
        }
        if Tiling::tiles(&mesh).iter().fold(Tiling::<D>::KEYS, |keys, &tiles| keys.saturating_mul(tiles))
            > Self::MAX_NODES
        {
            return Err(Error::TooLarge {
                what: format!("a deposit on {:?} nodes", mesh.nodes()),
                limit: Self::MAX_NODES,
            });
        }
        let runs = mesh.nodes().iter().product::<usize>().div_ceil(RUN);
        Ok(Self {
            mesh,
            gain: V::from_components(unit.map(R::recip)),
            unit: V::from_components(unit),
            planes: GpuVec::filled(device, N * fixed::parts::<R>() * RUN * runs, 0)?,
            flags: GpuVec::filled(device, runs, 0)?,
            counters: GpuVec::filled(device, 2, 0)?,
            batches: GpuVec::new(device),
            len: 0,
            ends: Vec::new(),
            age: None,
            period: 16,
        })
    }

    /// Returns the mesh.
    pub fn mesh(&self) -> Mesh<R, D> {
        self.mesh
    }

    /// Sets every sum to zero. It takes time mostly for the nodes that were added to, and does not wait.
    pub fn clear(&mut self) -> Result<()> {
        let _call = profile::algorithm("Deposit::clear");
        clear(self.emptying())
    }

    fn emptying(&mut self) -> impl Argument<fn(Emptying)> {
        let Self { planes, flags, counters, .. } = self;
        EmptyingArguments {
            team: Teams::new(flags.len().div_ceil(LANES)).with_lanes(LANES),
            planes,
            flags,
            counters,
        }
    }

    /// Returns the argument for a kernel's [`Collecting`], which visits only the nodes that hold a sum, and leaves the deposit
    /// clear. `records` has one record for each node, and those of the other nodes stay as they are.
    ///
    /// ```
    /// use gpu_layout::prelude::*;
    /// use gpu_layout_kernels::{Collecting, Deposit, Depositing, Domain, Mesh};
    ///
    /// #[kernel]
    /// fn spread(points: Depositing<[f32; 2], f32, f32, 2>) {
    ///     points.for_each(|point, nodes| nodes.add(nodes.mesh().linear(*point), 1.0));
    /// }
    ///
    /// #[kernel]
    /// fn accumulate(nodes: Collecting<f32, f32, f32, 2>) {
    ///     nodes.for_each(|total, _index, sum| *total += sum);
    /// }
    ///
    /// # fn main() -> gpu_layout::Result<()> {
    /// let (device, mesh) = (Device::cpu(), Mesh::new(Domain::new([0.0; 2], [4.0; 2], [true; 2]), [4, 4])?);
    /// let mut points: GpuVec<_> = GpuVec::from_slice(&device, &[[0.5, 0.0]])?;
    /// let (mut deposit, mut totals) = (Deposit::new(&device, mesh, 1.0)?, GpuArray2::filled(&device, mesh.nodes(), 0.0)?);
    /// for _ in 0..3 {
    ///     spread(deposit.of(&mut points)?)?;
    ///     accumulate(deposit.collect(&mut totals)?)?;
    /// }
    /// assert_eq!(totals.to_vec()?[..3], [1.5, 1.5, 0.0]);
    /// # Ok(()) }
    /// ```
    #[expect(clippy::type_complexity, reason = "an alias would hide which parameter the argument is for")]
    pub fn collect<'a, T: GpuLayout>(
        &'a mut self,
        records: impl RecordsMut<Item = T, Index = [usize; D]> + 'a,
    ) -> Result<impl Argument<fn(Collecting<T, V, R, D>)>>
    where
        [usize; D]: Coordinates,
    {
        let (records, mesh, unit) = (records.into_slice_mut(), self.mesh, self.unit);
        if records.extent() != mesh.nodes() {
            let (extent, nodes) = (records.extent(), mesh.nodes());
            return Err(Error::LengthMismatch(format!(
                "the array has {extent:?} records, and the mesh {nodes:?} nodes"
            )));
        }
        Ok(CollectingArguments { sums: self.emptying(), records, mesh, unit })
    }

    /// Returns the argument for a kernel's [`Depositing`], which adds to what the sums hold already. Any particles will do, but
    /// those that were last [sorted](Self::keep_sorted) here are several times as quick.
    #[expect(clippy::type_complexity, reason = "an alias would hide which parameter the argument is for")]
    pub fn of<'a, T: GpuLayout>(
        &'a mut self,
        particles: impl RecordsMut<Item = T, Index = usize> + 'a,
    ) -> Result<impl Argument<fn(Depositing<T, V, R, D>)>> {
        let particles = particles.into_slice_mut();
        if particles.len() != self.len {
            expect_indexable("deposit", particles.len())?;
            self.set_batches(Vec::new(), particles.len())?;
            self.age = None;
        }
        Ok(DepositingArguments {
            team: Teams::new(self.batches.len()).with_lanes(DEPOSITING_LANES),
            tile: self.planes.len() / (RUN * self.flags.len()) * Tiling::<D>::NODES,
            batches: &self.batches,
            particles,
            mesh: self.mesh,
            gain: self.gain,
            planes: &mut self.planes,
            flags: &mut self.flags,
            counters: &mut self.counters,
        })
    }

    /// Calls [`sort`](Self::sort) when that pays, and otherwise does nothing. Call it before each deposit. It sorts new
    /// particles at once, and then in every 64th call or sooner, according to how many have left their tiles. A *tile* is the
    /// patch of the mesh that one thread block sums in shared memory.
    pub fn keep_sorted<T: GpuLayout, L: Layout, P: Vector<R, D>>(
        &mut self,
        particles: &mut GpuVec<T, L>,
        position: impl FnOnce(GpuSlice<T>) -> GpuSlice<P>,
    ) -> Result<Option<IndexMap>> {
        if let Some(age) = &mut self.age
            && particles.len() == self.len
        {
            *age += 1;
            if *age < self.period {
                return Ok(None);
            }
            // A sort costs about four deposits, and a stray about as much as a hundred other particles.
            match self.counters.get(1)? as f64 / self.len as f64 {
                0.08.. => self.period -= self.period / 3,
                ..0.02 => self.period = (self.period + self.period / 2).min(64),
                _ => {}
            }
        }
        self.sort(particles, position).map(Some)
    }

    /// Moves particles into the order in which they are quickest to deposit and to interpolate at, by the field that `position`
    /// picks. It returns the map of that, for other containers. It waits for the device.
    pub fn sort<T: GpuLayout, L: Layout, P: Vector<R, D>>(
        &mut self,
        particles: &mut GpuVec<T, L>,
        position: impl FnOnce(GpuSlice<T>) -> GpuSlice<P>,
    ) -> Result<IndexMap> {
        let _call = profile::algorithm("Deposit::sort");
        let (len, tiles) = (particles.len(), Tiling::tiles(&self.mesh).iter().product());
        expect_indexable("sort", len)?;
        let points = Points::new(position(particles.as_slice()))?;
        expect_len("positions", points.as_slice().len(), len)?;
        let numbers = |len| unspecified::<u32>(&*particles, len);
        let (mut by_node, mut by_turn, mut order, mut ends) =
            (numbers(len)?, numbers(len)?, numbers(len)?, numbers(tiles)?);
        key_by_node::<R, D>(&mut by_node, &mut order, points.as_slice(), self.mesh)?;
        drop(points);
        sort_pairs(&mut by_node, &mut order)?;
        key_by_turn(&mut by_turn, &by_node)?;
        sort_pairs(&mut by_turn, &mut order)?;
        find_ends(&mut ends, &by_node, Tiling::<D>::KEYS)?;
        let (ends, map) = (ends.to_vec()?, IndexMap::new(order, len, self.age.is_none())?);
        self.counters.slice_mut(1..)?.fill(0)?;
        // The device moves the particles while the host plans the batches.
        map.apply(particles)?;
        self.set_batches(ends, len)?;
        self.age = Some(0);
        Ok(map)
    }

    /// Shares `len` particles among batches, given where those of each tile end.
    fn set_batches(&mut self, ends: Vec<u32>, len: usize) -> Result<()> {
        let (tiles, mut batches) = (Tiling::tiles(&self.mesh), Vec::new());
        let mut add = |range: Range<usize>, mut tile: usize, is_tiled| {
            let origin = tiles.map(|count| {
                let along = tile % count;
                tile /= count;
                (along * Tiling::<D>::CORE) as i32 - Tiling::<D>::MARGIN as i32
            });
            // Each batch has a tile to clear and to add to the mesh, so none should be much shorter than the others.
            let step = range
                .len()
                .div_ceil(range.len().div_ceil(BATCH).max(1))
                .max(1)
                .next_multiple_of(DEPOSITING_LANES);
            for start in range.clone().step_by(step) {
                batches.push(Batch {
                    start: start as u32,
                    end: range.end.min(start + step) as u32,
                    origin,
                    is_tiled,
                });
            }
        };
        // The kernel's safety rests on batches that do not overlap, so that must hold for any `ends`.
        let (mut shared, mut start) = (0, 0);
        for (tile, &end) in ends.iter().enumerate() {
            let end = (end as usize).clamp(start, len);
            if end - start >= FEWEST {
                add(shared..start, tile, false);
                add(start..end, tile, true);
                shared = end;
            }
            start = end;
        }
        add(shared..len, 0, false);
        // Blocks start in order, so the short ones fill the end of a launch.
        batches.sort_by_key(|batch| batch.end - batch.start <= BATCH as u32 / 2);
        (self.batches, self.len, self.ends) = (GpuVec::from_slice(self.flags.device(), &batches)?, len, ends);
        Ok(())
    }
}

/// When a deposit will next sort.
#[cfg(feature = "checkpoint")]
#[derive(Clone, Copy, GpuLayout)]
struct Schedule {
    len: u32,
    age: Option<u8>,
    period: u8,
    strays: u64,
}

#[cfg(feature = "checkpoint")]
impl<V: Number, R: Real, const D: usize> Deposit<V, R, D> {
    /// Adds what [`keep_sorted`](Self::keep_sorted) remembers to a checkpoint, in parts whose names start with `name`. Needs the
    /// feature `checkpoint`.
    ///
    /// The sums are not saved. They do not depend on this, but the order of the particles does.
    pub fn save(&self, to: &mut Writer, name: &str) -> Result<()> {
        let (len, age, period) = (self.len as u32, self.age.map(|age| age as u8), self.period as u8);
        to.save_value(name, Schedule { len, age, period, strays: self.counters.get(1)? })?;
        to.save(&format!("{name}.ends"), &GpuVec::<_>::from_slice(&Device::cpu(), &self.ends)?)
    }

    /// Takes what [`save`](Self::save) left, so that the particles are sorted in the very steps in which they would have been.
    pub fn restore(&mut self, from: &mut Reader, name: &str) -> Result<()> {
        let Schedule { len, age, period, strays } = from.load_value(name)?;
        let ends = from.load::<u32, Soa>(&Device::cpu(), &format!("{name}.ends"))?.to_vec()?;
        if !ends.is_empty() && ends.len() != Tiling::tiles(&self.mesh).iter().product::<usize>() {
            return Err(from.reject(name, "it is of another mesh"));
        }
        self.set_batches(ends, len as usize)?;
        (self.age, self.period) = (age.map(usize::from), period.into());
        self.counters.set(1, strays)
    }
}

impl<V: Number, R: Real, const D: usize> ToKernel<fn(Sums<V, R, D>)> for &Deposit<V, R, D> {
    fn to_kernel(self) -> impl Argument<Self::Parameter> {
        SumsArguments { mesh: self.mesh, unit: self.unit, planes: &self.planes, flags: &self.flags }
    }
}

impl<V: Number, R: Real, const D: usize> Lend for Deposit<V, R, D> {
    fn lend<'a>(&'a mut self, loan: &mut Loan<'a>) {
        self.planes.lend(loan);
        self.flags.lend(loan);
        self.counters.lend(loan);
        self.batches.lend(loan);
    }
}
