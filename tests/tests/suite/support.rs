//! What several tests need: random records, comparison by bits, and errors as text.

use gpu_layout::{Result, prelude::*, random::Random};
use gpu_layout_tests::{
    enums::*,
    groups::{Bundle, Couple},
    records::*,
};
use proptest::{
    strategy::Strategy,
    test_runner::{Config, RngSeed, TestRunner},
};
use std::{fmt::Debug, num::NonZero, time::Duration};
use upstream::{Complex, Span};

pub use gpu_layout_tests::{devices, gpu_or_skip, skip};

pub fn on_each_device(mut test: impl FnMut(&Device) -> Result<()>) {
    for device in devices() {
        eprintln!("on {device}");
        test(&device).unwrap();
    }
}

/// Runs `$test::<L>` on each device in each kind of layout. The narrow tiles have `$lanes` records, or 4.
macro_rules! in_each_layout {
    ($test:ident) => {
        in_each_layout!($test, 4)
    };
    ($test:ident, $lanes:literal) => {
        on_each_device(|device| {
            $test::<Soa>(device)?;
            $test::<Aos>(device)?;
            $test::<Aosoa<$lanes>>(device)?;
            $test::<Aosoa<32>>(device)
        })
    };
}
pub(crate) use in_each_layout;

/// Runs `test` on each device with the same ten seeded cases. A failure is shrunk, and reported with the layout `L`.
pub fn for_random_cases<L, S: Strategy>(cases: S, test: impl Fn(&Device, S::Value) -> Result<()>) {
    for device in devices() {
        let config =
            Config { cases: 10, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
        let outcome = TestRunner::new(config).run(&cases, |case| Ok(test(&device, case)?));
        outcome.unwrap_or_else(|failure| panic!("{} on {device}: {failure}", std::any::type_name::<L>()));
    }
}

/// Checks that every device gives the same result, and returns it.
pub fn same_on_each_device<T: PartialEq + Debug>(test: impl Fn(&Device) -> Result<T>) -> T {
    let reference = test(&Device::cpu_with_threads(3).unwrap()).unwrap();
    let check = |device: &Device| test(device).map(|found| assert!(found == reference, "{device} differs"));
    check(&Device::cpu_with_threads(1).unwrap()).unwrap();
    on_each_device(check);
    reference
}

/// Whether the device has managed memory. Windows and WSL2 cannot share it with a busy GPU, so there this says that a
/// part of the test is skipped.
pub fn has_managed_memory(device: &Device) -> bool {
    match GpuVec::<u8>::with_capacity_in(device, 1, gpu_layout::memory::Managed) {
        Err(gpu_layout::Error::Invalid(reason)) if reason.contains("cannot share managed") => {
            skip::<()>(&reason).is_some()
        }
        outcome => outcome.map(|_| true).unwrap(),
    }
}

pub fn upload<T: GpuLayout>(device: &Device, records: impl IntoIterator<Item = T>) -> GpuVec<T> {
    GpuVec::from_slice(device, &Vec::from_iter(records)).unwrap()
}

#[track_caller]
pub fn assert_fails<T>(result: Result<T>, expected: &str) {
    let message = result.err().expect("this should fail").to_string();
    assert!(message.contains(expected), "`{message}` should mention `{expected}`");
}

/// Makes `slow_increment` of a few thousand records outlast many calls of the host.
pub fn slow_turns(device: &Device) -> u32 {
    if device.is_gpu() { 1_000_000 } else { 10 }
}

/// A record that can be made from random bits, and compared bit for bit.
pub trait Sample: GpuLayout {
    fn random(random: &mut Random) -> Self;
    fn bits(&self) -> String;

    fn many(seed: u64, count: usize) -> Vec<Self> {
        (0..count).map(|i| Self::random(&mut Random::new(seed, i as u64, 0))).collect()
    }
}

#[track_caller]
pub fn assert_same_bits<T: Sample>(found: &[T], expected: &[T]) {
    assert_eq!(found.len(), expected.len());
    for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert_eq!(found.bits(), expected.bits(), "at {index}");
    }
}

/// Half are the values that careless code changes: -0.0, and quiet and signalling NaNs with payloads.
pub fn single(random: &mut Random) -> f32 {
    let bits = random.next_u32();
    f32::from_bits([bits, bits, 1 << 31, bits | 0x7f80_0001][random.next_u32() as usize % 4])
}

pub fn double(random: &mut Random) -> f64 {
    let bits = random.next_u64();
    f64::from_bits([bits, bits, 1 << 63, bits | 0x7ff0_0000_0000_0001][random.next_u32() as usize % 4])
}

pub fn coin(random: &mut Random) -> bool {
    random.next_u32() % 2 == 1
}

macro_rules! samples {
    ($($type:ty: |$random:pat_param| $make:expr, |$this:pat_param| $bits:expr;)*) => {$(
        impl Sample for $type {
            fn random($random: &mut Random) -> Self {
                $make
            }

            fn bits(&self) -> String {
                let $this = self;
                format!("{:?}", $bits)
            }
        }
    )*};
}

samples! {
    Unit: |_| Unit, |unit| unit;
    u8: |r| r.next_u32() as u8, |byte| byte;
    Long: |r| Long([(); 200].map(|()| r.next_u32()), r.next_u32() as u8), |long| (long.0.iter().fold(0_u32, |hash, x| hash.rotate_left(5) ^ x), long.1);
    Padded: |r| Padded { a: r.next_u32() as u8, b: double(r), c: r.next_u32() as u16 }, |p| (p.a, p.b.to_bits(), p.c);
    Wide: |r| Wide { pos: [(); 3].map(|()| single(r)), odd: [(); 3].map(|()| u8::random(r)), padded: Padded::random(r), id: r.next_u32() as u16 },
        |w| (w.pos.map(f32::to_bits), w.odd, w.padded.bits(), w.id);
    Bundle: |r| Bundle {
        r#type: u8::random(r),
        nested: Couple(u8::random(r), r.next_u32() as u16, r.uniform()),
        couples: [(); 2].map(|()| Couple(u8::random(r), r.next_u32() as u16, r.next_u32() as u16)),
        wide: [(); 3].map(|()| single(r)),
        nothing: Unit,
        maybe: coin(r).then(|| r.next_u32()),
        padded: Padded::random(r),
        kept_whole: Couple(u8::random(r), r.next_u32() as u16, r.next_u32()),
        alone: [(); 3].map(|()| u8::random(r)),
    }, |b| (b.r#type, b.nested, b.couples, b.wide.map(f32::to_bits), b.maybe, b.padded.bits(), b.kept_whole, b.alone);
    Matter: |r| match r.next_u32() % 4 {
        0 => Matter::Void,
        1 => Matter::Fluid { density: single(r), is_hot: coin(r) },
        2 => Matter::Solid([double(r), double(r)], char::from_u32(r.next_u32() % 0xd000).unwrap()),
        _ => Matter::Label(u8::random(r), NonZero::new(r.next_u32() % 3), -i128::from(r.next_u64()) << 40),
    }, |matter| (matter, match *matter {
        Matter::Fluid { density, .. } => [density.to_bits().into(); 2],
        Matter::Solid(strain, _) => strain.map(f64::to_bits),
        _ => [0; 2],
    });
    Parcel: |r| Parcel {
        id: r.next_u32() as u16,
        matter: Matter::random(r),
        mass: double(r),
        partners: [(); 2].map(|()| coin(r).then(|| r.next_u32())),
        outcome: match (NonZero::new(r.next_u32() as i8 % 2), [(); 2].map(|()| coin(r).then(|| coin(r)))) {
            (Some(code), _) => Err(code),
            (None, all) => Ok(if coin(r) { Either::One(all[0]) } else { Either::Many { all } }),
        },
        wide: (u8::random(r), coin(r).then(|| single(r))),
        alarm: if coin(r) { Alarm::Off(coin(r), 'z') } else { Alarm::Set(u8::random(r), Duration::from_micros(r.next_u32().into())) },
    }, |p| (p.id, p.matter.bits(), p.mass.to_bits(), p.partners, p.outcome, p.wide.0, p.wide.1.map(f32::to_bits), p.alarm);
    Sparse: |r| [(); 70].map(|()| coin(r).then(|| r.next_u32() as u16)), |sparse| sparse;
    Zoo: |r| Zoo {
        phase: [Phase::Solid, Phase::Liquid, Phase::Gas][r.next_u32() as usize % 3],
        nothing: (Unit, Only::One, [], ()),
        span: Span::new([double(r), double(r)], r.next_u32() as u16),
        matrix: Matrix { cells: [(); 2].map(|()| [(); 3].map(|()| r.next_u32() as i16)) },
        pair: Pair((char::from_u32(r.next_u32() % 0xd000).unwrap(), r.next_u64() as usize), u8::random(r)),
        aligned: Aligned { flag: r.next_u32() % 2 == 1, value: single(r) },
        underived: Underived { small: r.next_u32() as i8, large: i128::from(r.next_u64()) << 64 | i128::from(r.next_u64()) },
        amplitude: Complex { re: single(r), im: single(r) },
        turn: glam::Quat::from_array([(); 4].map(|()| single(r))),
        place: glam::DVec3::from_array([(); 3].map(|()| double(r))),
        small: half::f16::from_bits(r.next_u32() as u16),
    }, |z| (
        (z.phase, z.span.ends.map(f64::to_bits), z.span.tag(), z.matrix.cells, z.pair.0, z.pair.1, z.aligned.flag, z.underived.small, z.underived.large),
        ([z.aligned.value, z.amplitude.re, z.amplitude.im].map(f32::to_bits), z.turn.to_array().map(f32::to_bits)),
        (z.place.to_array().map(f64::to_bits), z.small.to_bits()),
    );
}

/// Short lengths, and those next to the sizes of warps, teams and the algorithms' tiles.
pub fn awkward_lengths() -> impl Iterator<Item = usize> + Clone {
    let sizes = [1, 32, 256, 768, 3840, 4096, 5120, 7936, 8192, 10_240, 16_384, 32_768];
    sizes.into_iter().flat_map(|size| [size - 1, size, size + 1])
}

pub fn random_values<T>(len: usize, mut make: impl FnMut(&mut Random) -> T) -> Vec<T> {
    let mut random = Random::new(len as u64, 0, 0);
    (0..len).map(|_| make(&mut random)).collect()
}
