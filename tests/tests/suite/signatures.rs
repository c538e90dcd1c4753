//! Structs of parameters, kernels that write some fields, and values that come from the device.

use crate::support::*;
use gpu_layout::{
    Argument, Layout, Recording, Result, ToKernel,
    accumulate::{Add, Operator},
    parameter::{Mut, Ref},
    prelude::*,
    random::Random,
    team::Teams,
};
use gpu_layout_tests::{algorithms::Merge, basics::expect_positive, enums::Matter, signatures::*};

#[test]
fn a_struct_of_parameters_gives_each_field_its_own_argument() {
    on_each_device(|device| {
        let (mut out, which, values) =
            (upload(device, [0.0; 3]), upload(device, [1, 9, 0]), upload(device, [2.0, 4.0]));
        let weights = GpuArray2::from_slice(device, [3, 2], &[0.0, 0.0, 0.0, 10.0, 20.0, 30.0])?;
        let (shift, mut hits, mut misses) =
            (upload(device, [0.5]), upload(device, [0; 2]), Total::new(device)?);
        let table = TableArguments { values: &values, fallback: -1.0, misses: &mut misses };
        look_up::<f64>(JobArguments {
            out: &mut out,
            which: &which,
            table,
            scale: 2.0,
            weights: &weights,
            shift: &shift,
            hits: &mut hits,
        })?;
        assert_eq!((out.to_vec()?, misses.get()?, hits.to_vec()?), (vec![18.5, 18.5, 34.5], 1, vec![2, 0]));

        let (table, which) =
            (TableArguments { values: &values, fallback: -1.0, misses: &mut misses }, which.slice(1..)?);
        let short = JobArguments {
            out: &mut out,
            which,
            table,
            scale: 2.0,
            weights: &weights,
            shift: &shift,
            hits: &mut hits,
        };
        assert_fails(look_up::<f64>(short), "`out` has 3 records, but `which` has 2");
        Ok(())
    });
}

#[test]
fn a_users_own_container_is_one_argument() {
    struct Cache {
        values: GpuVec<f32>,
        misses: Total<u32>,
    }
    impl ToKernel<fn(Table<f32>)> for &mut Cache {
        fn to_kernel(self) -> impl Argument<Self::Parameter> {
            TableArguments { values: &self.values, fallback: 7.0, misses: &mut self.misses }
        }
    }
    on_each_device(|device| {
        let (mut cache, mut out) =
            (Cache { values: upload(device, [3.0]), misses: Total::new(device)? }, upload(device, [0.0; 2]));
        look_up_in_a_struct(&mut out, &upload(device, [5, 0]), &mut cache)?;
        assert_eq!((out.to_vec()?, cache.misses.get()?), (vec![7.0, 3.0], 1));
        Ok(())
    });
}

/// The first release's launchers took `impl Argument`, so programs have wrappers like this.
#[test]
fn a_wrapper_that_is_generic_over_arguments_can_call_a_kernel() -> Result<()> {
    fn wrapper(
        out: impl Argument<Mut<f32>>,
        which: impl Argument<Ref<u32>>,
        values: impl Argument<fn(View<f32>)>,
    ) -> Result<()> {
        look_up_in_parts(out, which, values, 0.0, &mut Total::new(&Device::cpu())?)
    }
    let (device, mut out) = (Device::cpu(), upload(&Device::cpu(), [0.0]));
    wrapper(&mut out, &upload(&device, [1]), &upload(&device, [2.0, 3.0]))?;
    assert_eq!(out.get(0)?, 3.0);
    Ok(())
}

fn beads(len: u32) -> Vec<Bead> {
    let bead = |i: u32| Bead {
        pos: (i * i) as f32,
        force: 0.5,
        spin: [1, 2, 3],
        partner: (!i.is_multiple_of(3)).then_some(i * 7 % len),
    };
    (0..len).map(bead).collect()
}

#[test]
fn a_kernel_writes_some_fields_while_it_reads_the_others_of_any_record() {
    fn check<L: Layout>(device: &Device) -> Result<()> {
        let model = beads(700);
        let mut beads = GpuVec::<Bead, L>::from_slice(device, &model)?;
        pull(&mut beads)?;
        let pulled = model.iter().map(|&bead| match bead.partner {
            Some(j) => {
                Bead { force: 0.5 + (model[j as usize].pos - bead.pos), spin: [1, j as u8, 3], ..bead }
            }
            None => bead,
        });
        assert_eq!(beads.to_vec()?, Vec::from_iter(pulled));
        Ok(())
    }
    in_each_layout!(check);
    on_each_device(|device| {
        let mut sheet = GpuArray2::from_slice(device, [3, 2], &beads(6))?;
        pull_from_above(&mut sheet)?;
        assert_eq!(sheet.fields().force.to_vec()?, [9.0, 16.0, 25.0].repeat(2));
        Ok(())
    });
}

#[test]
fn a_field_that_is_written_cannot_be_read_in_other_records() {
    on_each_device(|device| {
        peek(&mut upload(device, beads(2)))?;
        assert_fails(device.synchronize(), "signatures.rs");
        Ok(())
    });
}

fn check_totals(lengths: &[usize]) {
    let value = |i: usize| 100.0 * Random::new(1, i as u64, 0).normal::<f32>();
    let all = same_on_each_device(|device| {
        let (mut sum, mut largest, mut moments) =
            (Total::new(device)?, Total::new(device)?, Total::<_, Merge>::new(device)?);
        let (mut out, mut copies) = (upload(device, [[0.0; 2]; 3]), upload(device, [Merge::IDENTITY; 2]));
        let each = lengths.iter().map(|&len| {
            let values = upload(device, (0..len).map(value));
            // The two totals need different numbers of rounds.
            measure(&values, &mut sum, &mut Total::new(device)?)?;
            measure(values.slice(..len.min(40))?, &mut Total::<f32, Add>::new(device)?, &mut largest)?;
            copy_totals(&mut out, &mut sum, &mut largest)?;
            assert_eq!(out.to_vec()?, [[sum.get()?, largest.get()?]; 3], "{len} values");
            count_moments(&values, &mut moments)?;
            copy_moments(Teams::covering(2, 1), &mut copies, &mut moments)?;
            assert_eq!((copies.to_vec()?, moments.get()?.count), (vec![moments.get()?; 2], len as u32));
            out.get(0)
        });
        each.collect::<Result<Vec<_>>>()
    });
    assert_eq!(all[0], [0.0, f32::NEG_INFINITY]);
}

#[test]
fn a_later_kernel_reads_the_bits_that_the_host_gets_from_a_total() {
    check_totals(&[0, 33_000, 1, 1024, 1025, 32 * 1024, 0, 100]);
}

#[test]
fn a_later_kernel_reads_the_total_of_a_million_records() {
    check_totals(&[0, 1 << 19, (1 << 20) + 7]);
}

#[test]
fn an_adaptive_step_is_replayed_with_no_wait() {
    on_each_device(|device| {
        let mut model = Vec::from_iter((1..2000).map(|i| i as f32 / 1000.0));
        let (mut xs, mut dt) = (upload(device, model.clone()), upload(device, [0.0]));
        let (mut sum, mut largest) = (Total::new(device)?, Total::new(device)?);
        let mut step = Recording::new(device, || {
            measure(&xs, &mut sum, &mut largest)?;
            choose_step(&mut dt, &mut largest)?;
            grow(&mut xs, &dt)
        })?;
        (0..3).try_for_each(|_| step.replay((&mut xs, &mut dt, &mut sum, &mut largest)))?;
        for _ in 0..4 {
            let dt = 1.0 / model[model.len() - 1];
            model.iter_mut().for_each(|x| *x += *x * dt);
        }
        assert_eq!(xs.to_vec()?, model);
        Ok(())
    });
}

#[test]
fn a_value_on_the_device_is_one_record_of_any_container() {
    on_each_device(|device| {
        let (model, mut matter) = (Matter::many(1, 40), upload(device, [Matter::Void; 3]));
        let source = GpuVec::<Matter, Aosoa<4>>::from_slice(device, &model)?;
        spread(&mut matter, source.slice(37..38)?)?;
        assert_same_bits(&matter.to_vec()?, &[model[37]; 3]);
        assert_fails(spread(&mut matter, &source), "`first` is one value, but its container has 40 records");
        Ok(())
    });
}

#[test]
fn a_total_is_not_read_after_a_panic() {
    on_each_device(|device| {
        let (mut dt, mut largest) = (upload(device, [5.0]), Total::new(device)?);
        measure(&upload(device, [2.0]), &mut Total::new(device)?, &mut largest)?;
        expect_positive(&mut upload(device, [-1.0]))?;
        choose_step(&mut dt, &mut largest)?;
        assert_fails(dt.get(0), "must be positive");
        assert_eq!(dt.get(0)?, 5.0);
        choose_step(&mut dt, &mut largest)?;
        assert_eq!(dt.get(0)?, 0.5);
        Ok(())
    });
}
