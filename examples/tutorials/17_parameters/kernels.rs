use gpu_layout::{Parameter, prelude::*};

/// A curve through equally spaced values, as a kernel sees it. Each field is written as a parameter would be.
#[derive(Parameter)]
pub struct Curve<'a> {
    pub values: View<'a, f32>,
    pub spacing: f32,
}

impl Curve<'_> {
    pub fn at(&self, x: f32) -> f32 {
        let (i, share) = ((x / self.spacing) as usize, (x / self.spacing).fract());
        (1.0 - share) * self.values.near(i, 0) + share * self.values.near(i, 1)
    }
}

/// Such structs nest, and may hold accumulators.
#[derive(Parameter)]
pub struct Oven<'a> {
    pub heating: Curve<'a>,
    pub cooling: Curve<'a>,
    pub hottest: Max<'a, f32>,
}

#[kernel]
pub fn bake(temperature: &mut f32, oven: Oven) {
    *temperature += oven.heating.at(*temperature) - oven.cooling.at(*temperature);
    oven.hottest.add(*temperature);
}
