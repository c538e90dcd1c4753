//! Enums with fields and converted types, and kernels over them.

use core::{
    num::{NonZeroI8, NonZeroU32},
    time::Duration,
};
use gpu_layout::{prelude::*, team::*};

/// Its variants use their shared columns for types with different valid values.
#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
pub enum Matter {
    Void,
    Fluid { density: f32, is_hot: bool },
    Solid([f64; 2], char),
    Label(u8, Option<NonZeroU32>, i128),
}

#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
pub enum Either<A, const N: usize> {
    One(A),
    Many { all: [A; N] },
}

gpu_layout::foreign_layout! {
    /// Storing a time that does not fit panics.
    #[derive(Debug, PartialEq)]
    pub struct Micros(Duration) via u32 {
        store: |time| u32::try_from(time.as_micros()).expect("the time is too long"),
        load: |micros| Duration::from_micros(micros.into()),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
pub enum Alarm {
    Off(bool, char),
    Set(u8, #[gpu_layout(with = Micros)] Duration),
}

/// Enums among plain fields, in each place where one can be.
#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
pub struct Parcel {
    pub id: u16,
    pub matter: Matter,
    pub mass: f64,
    pub partners: [Option<u32>; 2],
    pub outcome: Result<Either<Option<bool>, 2>, NonZeroI8>,
    #[gpu_layout(whole)]
    pub wide: (u8, Option<f32>),
    pub alarm: Alarm,
}

/// Too many to be visited one by one.
pub type Sparse = [Option<u16>; 70];

#[kernel]
pub fn weigh(parcel: &mut Parcel, factor: f64) {
    parcel.mass *= factor;
}

#[kernel]
pub fn stir(grain: &mut (Matter, f32, [Option<u32>; 2])) {
    grain.1 = (0..20).fold(grain.1, |x, _| x.sqrt() + 1.0);
}

#[kernel]
pub fn count_fluid(matter: &Matter, count: Sum<u32>) {
    count.add(matches!(matter, Matter::Fluid { .. }).into());
}

#[kernel]
pub fn compress(matter: &mut Matter) {
    if let Matter::Fluid { density, .. } = matter {
        *density = -*density;
    }
}

/// Each variant becomes another, or changes within itself.
pub fn next_state(matter: Matter, spare: Matter) -> Matter {
    match matter {
        Matter::Void => spare,
        Matter::Fluid { is_hot: true, .. } => Matter::Solid([1.0, -2.0], 'é'),
        Matter::Fluid { density, .. } => Matter::Fluid { density, is_hot: true },
        Matter::Solid(_, letter) => Matter::Label(200, NonZeroU32::new(letter.into()), -5),
        Matter::Label(byte, None, wide) => Matter::Label(byte, Some(NonZeroU32::MAX), wide),
        Matter::Label(..) => Matter::Void,
    }
}

#[kernel]
pub fn advance(matter: &mut Matter, spare: Matter) {
    *matter = next_state(*matter, spare);
}

#[kernel]
pub fn flip(sparse: &mut Sparse, at: usize) {
    sparse[at] = sparse[at].xor(Some(7));
}

#[kernel]
pub fn set_alarm(alarm: &mut Alarm, seconds: &u64) {
    *alarm = Alarm::Set(200, Duration::from_secs(*seconds));
}

/// Each warp turns its records round.
#[kernel(block = WARP)]
pub fn reverse_warps(team: Team, mut matter: Chunk<Matter>) {
    let own = team.map(|lane| matter.view().at(lane.index()));
    let other = team.shuffle(&own, |lane| WARP - 1 - lane.index());
    team.write(&mut matter, |lane, _, matter| *matter = other[lane]);
}

/// Keeps the later of two values, unless there is none.
pub struct Latest;

impl gpu_layout::accumulate::Operator<Option<u32>> for Latest {
    const IDENTITY: Option<u32> = None;

    fn combine(a: Option<u32>, b: Option<u32>) -> Option<u32> {
        b.or(a)
    }
}

gpu_layout::instantiate!(
    gpu_layout_kernels::scan<Option<u32>, Latest>,
    crate::basics::assign<Matter>,
    crate::basics::assign<Parcel>,
);
