//! What a caller may pass for a parameter. The file of each kind implements this, with `encoder!`.

use super::call::Call;
use crate::Result;

/// What a kernel's launcher takes for the parameter `P`: an [`Argument`], or anything that can make one.
///
/// Implement it to pass a container of your own for a struct that derives [`Parameter`](crate::Parameter). The module
/// [`parameter`](crate::parameter) says how `P` is spelled.
///
/// ```
/// use gpu_layout::{Argument, Parameter, ToKernel, prelude::*};
///
/// pub struct Polygon { corners: GpuVec<[f32; 2]>, scale: f32 }
///
/// #[derive(Parameter)]
/// pub struct Outline<'a> { corners: View<'a, [f32; 2]>, scale: f32 }
///
/// impl ToKernel<fn(Outline)> for &Polygon {
///     fn to_kernel(self) -> impl Argument<Self::Parameter> {
///         OutlineArguments { corners: &self.corners, scale: self.scale }
///     }
/// }
///
/// /// Called as `widths(&mut out, &polygon)`.
/// #[kernel]
/// pub fn widths(out: &mut f32, #[index] i: usize, outline: Outline) {
///     *out = outline.scale * outline.corners.at(i)[0];
/// }
///
/// # fn main() -> gpu_layout::Result<()> {
/// let device = Device::cpu();
/// let polygon = Polygon { corners: GpuVec::from_slice(&device, &[[3.0, 1.0]])?, scale: 2.0 };
/// let mut out: GpuVec<f32> = GpuVec::filled(&device, 1, 0.0)?;
/// widths(&mut out, &polygon)?;
/// assert_eq!(out.to_vec()?, [6.0]);
/// # Ok(()) }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed for this kernel parameter",
    label = "the parameter is `{P}`",
    note = "pass `&vector` where the kernel reads and `&mut vector` where it writes, with records of the parameter's type",
    note = "a parameter `&T` is one record of a container; to give all invocations the same value, drop the `&` there and here"
)]
#[doc(alias = "toKernel")]
pub trait ToKernel<P>: Names<P, Parameter = P> {
    /// Returns what is passed in its place. Write `P` as `Self::Parameter` in the type of the result.
    fn to_kernel(self) -> impl Argument<P>;
}

/// Gives `P` a name in an implementation of [`ToKernel`]. The compiler would take a second `fn(…)` with a lifetime in it for
/// another type, and warn.
pub trait Names<P> {
    type Parameter;
}

impl<P, A> Names<P> for A {
    type Parameter = P;
}

impl<P, A: Argument<P>> ToKernel<P> for A {
    #[inline]
    fn to_kernel(self) -> impl Argument<P> {
        self
    }
}

/// Something that can be passed for the kernel parameter `P`. Sealed.
///
/// [`kernel`](crate::kernel) lists what goes with what.
///
/// [`ToKernel`] has an example.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed for this kernel parameter",
    label = "the parameter is `{P}`",
    note = "pass `&vector` where the kernel reads and `&mut vector` where it writes, with records of the parameter's type",
    note = "a parameter `&T` is one record of a container; to give all invocations the same value, drop the `&` there and here"
)]
pub trait Argument<P>: Bind<P> {}

impl<P, A: Bind<P>> Argument<P> for A {}

/// The work behind [`Argument`].
///
/// # Safety
///
/// `bind` must do all that it says.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed for this kernel parameter",
    label = "the parameter is `{P}`",
    note = "pass `&vector` where the kernel reads and `&mut vector` where it writes, with records of the parameter's type",
    note = "a parameter `&T` is one record of a container; to give all invocations the same value, drop the `&` there and here"
)]
pub unsafe trait Bind<P> {
    /// Writes the words that `P` decodes, and notes what the kernel may touch through them.
    fn bind<'a>(self, call: &mut Call<'a>) -> Result<()>
    where
        Self: 'a;
}
