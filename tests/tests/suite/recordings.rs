//! Recording launches, and replaying them.

use crate::support::*;
use gpu_layout::{
    Lend, Loan, Recording, Result,
    accumulate::Least,
    memory::{Managed, MemoryResource, Pinned, StreamOrdered},
    prelude::*,
    team::GridBarrier,
};
use gpu_layout_kernels::reduce_into;
use gpu_layout_tests::{basics::*, teams};

#[test]
fn a_replay_repeats_launches_copies_and_scratch_work() {
    on_each_device(|device| {
        let (mut total, mut step) = (upload(device, [0.0; 300]), upload(device, [1.0; 300]));
        let mut recording = Recording::new(device, || {
            let before = total.to_layout::<Aos>()?;
            add(&mut total, &before, &step)
        })?;
        recording.replay((&mut total, &step))?;
        Stream::new(device)?.run(|| step.fill(10.0))?;
        recording.replay((&mut total, &step))?;
        assert_eq!(total.to_vec()?, [12.0; 300]);
        Ok(())
    });
}

#[test]
fn a_replay_needs_its_containers_as_they_were() {
    on_each_device(|device| {
        let (mut out, mut input) = (upload(device, [0.0; 2]), upload(device, [1.0; 2]));
        let mut recording = Recording::new(device, || add(&mut out, &input, &input))?;
        assert_fails(recording.replay(&mut out), "reads a container that was not passed");
        assert_fails(recording.replay((&out, &input)), "not passed by `&mut`");
        input.truncate(1);
        assert_fails(recording.replay((&mut out, &input)), "resized or dropped");

        let mut recording = Recording::new(device, || expect_positive(&mut out))?;
        out.reserve(1000)?;
        assert_fails(recording.replay(&mut out), "resized or dropped");
        let mut recording = Recording::new(device, || expect_positive(&mut out))?;
        drop(out);
        assert_fails(recording.replay(&mut input), "resized or dropped");
        Ok(())
    });
}

#[test]
fn what_involves_the_host_or_another_stream_cannot_be_recorded() {
    on_each_device(|device| {
        let (mut values, other) = (upload(device, [1.0]), Stream::new(device)?);
        assert_fails(Recording::new(device, || values.to_vec().map(drop)), "cannot download");
        assert_fails(Recording::new(device, || values.push(2.0)), "cannot upload");
        assert_fails(Recording::new(device, || device.synchronize()), "cannot wait");
        assert_fails(
            Recording::new(device, || other.run(|| expect_positive(&mut values))),
            "one stream only",
        );
        assert_eq!(values.len(), 1);
        values.push(2.0)
    });
}

#[test]
fn a_panic_in_a_replay_is_reported() {
    on_each_device(|device| {
        let mut values = upload(device, [1.0]);
        let mut recording = Recording::new(device, || expect_positive(&mut values))?;
        values.fill(-1.0).and_then(|()| recording.replay(&mut values))?;
        assert_fails(values.to_vec(), "must be positive");
        values.fill(1.0).and_then(|()| recording.replay(&mut values))?;
        assert_eq!(values.to_vec()?, [2.0]);
        Ok(())
    });
}

#[test]
fn a_cooperative_launch_is_replayed() {
    on_each_device(|device| {
        let (mut barrier, mut values, mut lanes) =
            (GridBarrier::new(device), upload(device, [1.0; 4]), upload(device, [0]));
        barrier.set_teams(Some(3));
        barrier.set_up()?;
        let mut recording =
            Recording::new(device, || teams::normalise(&mut barrier, &mut values, &mut lanes))?;
        recording.replay((&mut barrier, &mut values, &mut lanes))?;
        assert_eq!((values.to_vec()?, lanes.get(0)?), (vec![0.25; 4], 2 * 3 * 256));
        Ok(())
    });
}

#[test]
fn work_that_a_recording_refuses_changes_nothing_and_none_is_left_out_in_silence() {
    on_each_device(|device| {
        let (mut values, other) = (upload(device, [1.0_f32; 100]), Stream::new(device)?);
        let (mut sum, mut least, mut most, mut count) =
            (Total::new(device)?, Total::new(device)?, Total::new(device)?, Total::new(device)?);
        let mut total_of =
            |len| totals::<f32>(values.slice(..len)?, &mut sum, &mut least, &mut most, &mut count);
        total_of(100)?;
        assert_fails(Recording::new(device, || other.run(|| total_of(5))), "one stream only");
        assert_eq!(sum.get()?, 100.0);
        let elsewhere =
            || std::thread::scope(|scope| scope.spawn(|| expect_positive(&mut values)).join().unwrap());
        assert_fails(Recording::new(device, elsewhere), "one thread only");
        Ok(())
    });
}

#[test]
fn fills_and_plain_copies_are_replayed_in_order_in_any_memory() {
    fn check(device: &Device, resource: impl MemoryResource) -> Result<()> {
        let (mut source, mut target) = (upload(device, [1_u32; 3]), GpuVec::<u32>::new_in(device, resource)?);
        target.resize(5, 2)?;
        let mut recording = Recording::new(device, || {
            target.slice_mut(1..4)?.copy_from(&source)?;
            source.slice_mut(1..)?.fill(u32::MAX)
        })?;
        source.as_mut_slice().upload(&[7, 8, 9])?;
        recording.replay((&mut source, &mut target))?;
        assert_eq!((source.to_vec()?, target.to_vec()?), (vec![7, u32::MAX, u32::MAX], vec![2, 7, 8, 9, 2]));
        Recording::new(device, || Ok(()))?.replay(&source)
    }
    on_each_device(|device| {
        check(device, StreamOrdered).and(check(device, Pinned))?;
        if has_managed_memory(device) { check(device, Managed) } else { Ok(()) }
    });
}

#[test]
fn recording_goes_on_while_another_thread_waits_for_the_whole_device() {
    on_each_device(|device| {
        let (mut values, other) = (upload(device, [1.0]), Stream::new(device)?);
        std::thread::scope(|scope| {
            let recorder = scope.spawn(|| {
                (0..50).try_for_each(|_| {
                    Recording::new(device, || expect_positive(&mut values))?.replay(&mut values)
                })
            });
            while !recorder.is_finished() {
                StreamOrdered.release(&other);
                std::thread::yield_now();
            }
            recorder.join().unwrap()
        })?;
        assert_eq!(values.to_vec()?, [101.0]);
        Ok(())
    });
}

#[test]
fn a_users_struct_lends_its_containers() {
    struct State([GpuVec<f32>; 2]);
    impl Lend for State {
        fn lend<'a>(&'a mut self, loan: &mut Loan<'a>) {
            self.0.iter_mut().for_each(|values| values.lend(loan));
        }
    }
    on_each_device(|device| {
        let mut state = State([upload(device, [1.0]), upload(device, [5.0])]);
        Recording::new(device, || state.0.iter_mut().try_for_each(expect_positive))?.replay(&mut state)?;
        assert_eq!([state.0[0].get(0)?, state.0[1].get(0)?], [3.0, 7.0]);
        Ok(())
    });
}

#[test]
fn a_reduction_that_does_not_wait_is_replayed_with_its_scratch_space() {
    fn check(device: &Device, resource: impl MemoryResource) -> Result<()> {
        let (mut values, mut least) = (GpuVec::<f32>::new_in(device, resource)?, upload(device, [0.0]));
        values.resize(20_000, 3.0)?;
        let mut recording = Recording::new(device, || reduce_into(&mut least, &values, Least))?;
        values.set(19_999, 2.0)?;
        recording.replay((&mut least, &values))?;
        assert_eq!(least.get(0)?, 2.0);
        Ok(())
    }
    on_each_device(|device| check(device, StreamOrdered).and(check(device, Pinned)));
}
