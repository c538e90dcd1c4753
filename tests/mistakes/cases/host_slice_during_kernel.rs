use gpu_layout::{ZeroCopy, prelude::*};

fn main() -> gpu_layout::Result<()> {
    let mut buffer = ZeroCopy::filled(&Device::cpu(), 4, 0)?;
    let host = buffer.host()?;
    buffer.device_slice_mut()?.fill(1)?;
    println!("{}", host[0]);
    Ok(())
}
