//! What a caller may pass for a parameter. The file of each kind implements this, with `encoder!`.

use super::call::Call;
use crate::Result;

/// Something that can be passed for the kernel parameter `P`. Sealed.
///
/// [`kernel`](crate::kernel) lists what goes with what.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed for this kernel parameter",
    label = "the parameter is `{P}`",
    note = "pass `&vector` where the kernel reads and `&mut vector` where it writes, with records of the parameter's type"
)]
pub trait Argument<P>: Bind<P> {}

impl<P, A: Bind<P>> Argument<P> for A {}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed for this kernel parameter",
    label = "the parameter is `{P}`",
    note = "pass `&vector` where the kernel reads and `&mut vector` where it writes, with records of the parameter's type"
)]
pub trait Bind<P> {
    /// Writes the words that `P` decodes, and notes what the kernel may touch through them.
    fn bind<'a>(self, call: &mut Call<'a>) -> Result<()>
    where
        Self: 'a;
}
