use gpu_layout::{Parameter, prelude::*};

struct Params {
    factor: f32,
}

#[derive(Clone, Copy, GpuLayout)]
struct Constants {
    factor: f32,
}

#[kernel]
fn scale(x: &mut f32, factors: Vec<f32>) {
    *x *= factors[0];
}

#[kernel]
fn borrowed(x: &mut f32, params: &Params) {
    *x *= params.factor;
}

#[kernel]
fn zipped(x: &mut f32, constants: &Constants) {
    *x *= constants.factor;
}

#[kernel]
fn marked(_: &mut f32, #[column] _: f32) {}

#[derive(Parameter)]
struct Group<'a> {
    values: View<'a, f32>,
    label: String,
}

#[kernel]
fn grouped(_: &mut f32, _: Group) {}

// Only the call of `zipped` is wrong in itself.
fn main() -> gpu_layout::Result<()> {
    let (mut xs, ys) = (GpuVec::<f32>::new(&Device::cpu()), GpuVec::<f32>::new(&Device::cpu()));
    scale(&mut xs, vec![1.0])?;
    borrowed(&mut xs, &Params { factor: 1.0 })?;
    zipped(&mut xs, &Constants { factor: 1.0 })?;
    grouped(&mut xs, GroupArguments { values: &ys, label: String::new() })
}
