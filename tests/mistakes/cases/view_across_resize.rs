use gpu_layout::prelude::*;

fn main() -> gpu_layout::Result<()> {
    let mut values = GpuVec::<f32>::new(&Device::cpu());
    let view = values.as_slice().host_view()?;
    values.resize(1000, 0.0)?;
    println!("{}", view.len());
    Ok(())
}
