//! Buffers that the host and kernels share.

use crate::support::*;
use gpu_layout::{Mirrored, Result, ZeroCopy, memory::*, prelude::*};
use gpu_layout_tests::basics::slow_increment;
use std::mem::forget;

fn for_each_kind(test: fn(&Device, &mut dyn HostDeviceBuffer<u32>) -> Result<()>) {
    on_each_device(|device| {
        test(device, &mut ZeroCopy::filled(device, 2000, 0)?)?;
        test(device, &mut Mirrored::<_>::filled(device, 2000, 0)?)?;
        if !has_managed_memory(device) {
            return Ok(());
        }
        let mut managed = ZeroCopy::new_in(device, Managed)?;
        managed.resize(2000, 0).and_then(|()| test(device, &mut managed))
    });
}

#[test]
fn the_host_sees_all_the_writes_of_a_slow_kernel_on_any_stream() {
    for_each_kind(|device, buffer| {
        slow_increment(buffer.device_slice_mut()?, slow_turns(device))?;
        assert_eq!(buffer.host()?, [1; 2000]);
        Stream::new(device)?.run(|| slow_increment(buffer.device_slice_mut()?, slow_turns(device)))?;
        assert_eq!(buffer.host()?, [2; 2000]);
        Ok(())
    });
}

#[test]
fn the_host_does_not_write_under_a_pending_copy_even_if_its_handles_are_forgotten() {
    for_each_kind(|device, buffer| {
        let (stream, mut copy) = (Stream::new(device)?, upload(device, [9; 2000]));
        let mut target = copy.as_mut_slice();
        stream.run(|| {
            slow_increment(&mut target, slow_turns(device))
                .and_then(|()| target.copy_from(buffer.device_slice()?))
        })?;
        forget((target, stream.record()?));
        buffer.host_mut()?.fill(5);
        assert_eq!((copy.to_vec()?, buffer.device_slice()?.to_vec()?), (vec![0; 2000], vec![5; 2000]));
        Ok(())
    });
}

#[test]
fn the_source_of_a_pending_copy_can_be_dropped_and_its_memory_reused() {
    on_each_device(|device| {
        let (pool, stream) = (std::sync::Arc::new(Pool::new(Pinned)), Stream::new(device)?);
        let (mut source, mut target) = (ZeroCopy::new_in(device, pool.clone())?, upload(device, [0; 2000]));
        source.resize(2000, 3)?;
        stream.run(|| {
            slow_increment(&mut target, slow_turns(device))
                .and_then(|()| target.as_mut_slice().copy_from(source.device_slice()?))
        })?;
        drop(source);
        let mut next = ZeroCopy::new_in(device, pool)?;
        next.resize(2000, 0).and_then(|()| next.host_mut())?.fill(8_u32);
        assert_eq!(target.to_vec()?, [3; 2000]);
        Ok(())
    });
}

#[test]
fn resizing_keeps_the_newer_contents() {
    for_each_kind(|_, buffer| {
        buffer.fill(4)?;
        buffer.resize(5000, 6)?;
        buffer.host_mut()?[0] = 1;
        buffer.resize(9000, 7)?;
        let all = buffer.device_slice()?.to_vec()?;
        assert_eq!([0, 1999, 2000, 4999, 8999].map(|i| all[i]), [1, 4, 6, 6, 7]);
        buffer.resize(0, 0)?;
        assert!(buffer.is_empty() && buffer.host()?.is_empty());
        Ok(())
    });
}

#[test]
fn a_mirror_copies_only_when_the_other_side_has_changed() {
    on_each_device(|device| {
        let mut mirror = Mirrored::<u32>::filled(device, 10, 0)?;
        _ = (
            mirror.host()?.len(),
            mirror.device_slice()?.len(),
            mirror.host_mut()?.len(),
            mirror.host()?.len(),
        );
        assert_eq!(mirror.copies(), 0);
        _ = (
            mirror.device_slice()?.len(),
            mirror.host()?.len(),
            mirror.device_slice_mut()?.len(),
            mirror.device_slice()?.len(),
        );
        assert_eq!(mirror.copies(), 1);
        _ = (mirror.host()?.len(), mirror.host()?.len(), mirror.device_slice()?.len());
        assert_eq!(mirror.copies(), 2);
        assert_eq!(ZeroCopy::<u32>::new_in(device, StreamOrdered).is_err(), device.is_gpu());
        Ok(())
    });
}

#[test]
fn only_a_zero_copy_buffer_has_the_same_pinned_bytes_on_both_sides() {
    fn has_one_copy(device: &Device, buffer: &mut dyn HostDeviceBuffer<u32>) -> Result<bool> {
        assert!(buffer.is_empty() && buffer.device() == device);
        buffer.resize(5, 0)?;
        buffer.host_mut()?.copy_from_slice(&[1, 2, 3, 4, 5]);
        buffer.resize(3, 0)?;
        assert_eq!((buffer.len(), buffer.device_slice()?.to_vec()?), (3, vec![1, 2, 3]));
        let on_host = buffer.host()?.as_ptr().addr();
        Ok(buffer.device_slice()?.as_device_ptr().unwrap().addr() == on_host)
    }
    on_each_device(|device| {
        let mut zero_copy = ZeroCopy::new(device)?;
        assert!(
            has_one_copy(device, &mut zero_copy)? && !has_one_copy(device, &mut Mirrored::<_>::new(device)?)?
        );
        assert_eq!(zero_copy.device_slice()?.allocator().kind(), MemoryKind::Pinned);
        Ok(())
    });
}
