//! Moving a range, or some fields only, and keeping columns on the host too.

use gpu_layout::{HostVec, prelude::*};
use tutorials::drift::{Particle, drift};

fn main() -> gpu_layout::Result<()> {
    let mut host: HostVec<_> =
        (0..100).map(|id| Particle { pos: [0.0; 3], vel: [1.0; 3], mass: 1.0, id }).collect();
    let mut particles = GpuVec::<Particle>::new(&Device::best()?);
    particles.extend_from_slice(host.view())?;

    // A host vector's columns are plain slices. Change one, and upload the first half of it.
    let [mut along_x, _, _] = host.columns_mut().vel.fields();
    along_x.fill(4.0);
    particles.slice_mut(..50)?.upload_fields(host.view().slice(..50), select!(Particle { vel[0] }))?;

    drift(&mut particles, 0.5)?;
    particles.as_slice().download_fields(host.view_mut(), select!(Particle { pos }))?;
    let [x, _, _] = host.columns().pos.fields();
    assert_eq!(x[49..51], [2.0, 0.5]);
    println!("x jumps from {} to {}", x[49], x[50]);
    Ok(())
}
