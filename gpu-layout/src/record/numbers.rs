//! A shape as other programs see it: a number, or a block of numbers of one type.

use super::shape::{Node, Shape};

/// The names of members that make a struct a vector or a complex number.
const COMPONENTS: [&[&str]; 2] = [&["x", "y", "z", "w"], &["re", "im"]];

impl Shape {
    /// Returns the shape without any `Whole` around it.
    pub(crate) fn bare(&'static self) -> &'static Self {
        if let Node::Whole(inner) = self.node { inner.bare() } else { self }
    }

    /// The scalar that all of it is made of, and how many there are along each axis, outermost first. A struct counts as an axis
    /// if its members are all alike.
    pub(crate) fn block(&'static self) -> Option<(&'static Self, Vec<usize>)> {
        let (len, (scalar, inner)) = match self.node {
            _ if self.packed == 0 => return None,
            Node::Scalar(..) => return Some((self, Vec::new())),
            Node::Whole(inner) => return inner.block(),
            Node::Array(element, len) => (len, element.block()?),
            Node::Struct(members) => {
                let likeness =
                    |shape: &'static Self| shape.block().map(|(scalar, lens)| (scalar.packed_hash, lens));
                let first = members.first()?.shape;
                members.iter().all(|member| likeness(member.shape) == likeness(first)).then_some(())?;
                (members.len(), first.block()?)
            }
            Node::Enum(_) | Node::Converted(_) => return None,
        };
        Some((scalar, [vec![len], inner].concat()))
    }

    /// Whether it is a vector or a matrix, whose numbers belong together. Most structs of like members are not.
    pub(crate) fn is_vector(&'static self) -> bool {
        let is_part = |part: &'static Self| matches!(part.bare().node, Node::Scalar(..)) || part.is_vector();
        self.block().is_some()
            && match self.bare().node {
                Node::Array(element, _) => is_part(element),
                Node::Struct(members) => {
                    let names = Vec::from_iter(members.iter().map(|member| member.name));
                    names.len() > 1
                        && is_part(members[0].shape)
                        && COMPONENTS.iter().any(|all| all.starts_with(&names))
                }
                _ => false,
            }
    }

    /// Whether these bytes are a value of a scalar's type.
    pub(crate) fn admits(&self, bytes: &[u8]) -> bool {
        match self.node {
            Node::Scalar(_, values @ [_, ..]) => {
                values.iter().any(|value| value.to_le_bytes().starts_with(bytes))
            }
            Node::Scalar("char", []) => {
                bytes.try_into().ok().map(u32::from_le_bytes).and_then(char::from_u32).is_some()
            }
            Node::Scalar("bool", []) => bytes[0] < 2,
            Node::Scalar(name, []) if name.starts_with("NonZero") => bytes.iter().any(|&byte| byte != 0),
            _ => true,
        }
    }
}
