//! A vector type of your own in a cell list, and a kernel that writes one field while it reads another of any record.

use gpu_layout::prelude::*;
use gpu_layout_kernels::{CellList, Domain};
use tutorials::grains::{DIAMETER, Grain, V2, repel};

fn main() -> gpu_layout::Result<()> {
    // The first two touch across the periodic side.
    let host =
        [(0.25, 5.0), (9.5, 5.0), (5.0, 5.0)].map(|(x, y)| Grain { pos: V2 { x, y }, ..Grain::default() });
    let device = Device::best()?;
    let (mut grains, mut net) = (GpuVec::<Grain>::from_slice(&device, &host)?, Total::new(&device)?);

    let domain = Domain::from_vectors(V2::default(), V2 { x: 10.0, y: 10.0 }, [true, false]);
    let mut cells = CellList::new(&device, domain, DIAMETER)?;
    cells.build(grains.fields().pos)?;
    repel(&mut grains, &cells, &mut net)?;

    let forces = grains.fields().force.to_vec()?;
    assert!((forces[0].x - 0.25).abs() < 1e-12 && forces[2] == V2::default());
    assert_eq!(net.get()?, V2::default());
    println!("forces: {forces:?}");
    Ok(())
}
