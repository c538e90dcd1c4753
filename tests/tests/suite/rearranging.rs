//! Gathers, scatters and permutations.

use crate::support::*;
use gpu_layout::{Layout, Result, prelude::*};
use gpu_layout_kernels::*;
use gpu_layout_tests::records::Wide;

fn check<L: Layout, M: Layout>(device: &Device, len: usize) -> Result<()> {
    let (host, mut longer) = (Wide::many(1, len), Wide::many(2, 2 * len));
    let (mut source, mut target): (GpuVec<_, L>, GpuVec<_, M>) =
        (GpuVec::from_slice(device, &host)?, GpuVec::from_slice(device, &longer)?);
    let (keys, mut order) = (random_values(len, |random| random.next_u32()), Vec::from_iter(0..len as u32));
    order.sort_by_key(|&i| keys[i as usize]);

    // The indices are a field of structs, and so not a plain column.
    let indices =
        Vec::from_iter(order.iter().zip(&keys).map(|(i, key)| (2 * i + key % 2, key % len as u32, *i)));
    let on_device: GpuVec<_, Aos> = GpuVec::from_slice(device, &indices)?;
    scatter(&mut target, &source, on_device.fields().0)?;
    indices.iter().zip(&host).for_each(|(index, &record)| longer[index.0 as usize] = record);
    assert_same_bits(&target.to_vec()?, &longer);
    gather(target.slice_mut(len..)?, &source, on_device.fields().1)?;
    longer.splice(len.., indices.iter().map(|index| host[index.1 as usize]));
    assert_same_bits(&target.to_vec()?, &longer);
    permute(&mut source, on_device.fields().2)?;
    assert_same_bits(&source.to_vec()?, &Vec::from_iter(order.iter().map(|&i| host[i as usize])));
    Ok(())
}

#[test]
fn records_go_where_the_indices_say_between_any_layouts() {
    on_each_device(|device| {
        for len in [0, 1, 255, 256, 257, 9001] {
            check::<Soa, Soa>(device, len)?;
            check::<Aos, Aosoa<32>>(device, len)?;
            check::<Aosoa<4>, Aos>(device, len)?;
        }
        Ok(())
    });
}

#[test]
fn a_bad_index_is_an_error_that_loses_no_record() {
    on_each_device(|device| {
        let host = Wide::many(3, 3000);
        let (mut records, others) = (upload(device, host.clone()), upload(device, Wide::many(4, 3000)));
        for (bad, cause) in [(3000, "out of range"), (u32::MAX, "out of range"), (17, "repeated")] {
            let indices = upload(device, (0..3000).rev().map(|i| if i == 1234 { bad } else { i }));
            scatter(&mut records, &others, &indices)?;
            assert_fails(device.synchronize(), cause);
            permute(&mut records, &indices)?;
            // This is skipped, since the error has not been taken yet.
            sort_by_field(&mut records, |wide| wide.fields().id)?;
            assert_fails(device.synchronize(), cause);
            assert_same_bits(&records.to_vec()?, &host);
        }
        gather(records.slice_mut(..2)?, &others, &upload(device, [0, 3000]))?;
        assert_fails(device.synchronize(), "out of range");
        assert_fails(permute(&mut records, &upload(device, [0])), "1 indices for 3000 records");
        Ok(())
    });
}
