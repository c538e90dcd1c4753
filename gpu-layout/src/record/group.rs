//! Groups: members of a struct that share one wide column.
//!
//! The groups' columns follow those of the other members. In a group, each member has its stored form, and the most
//! aligned come first, so that no padding lies between them.

use super::shape::{Member, Node, Shape};
use gpu_layout_runtime::mapping::{Offset, column_width};

/// The width of the column of a group, which is 0 if it has no members.
const fn width(members: &[Member], group: usize) -> usize {
    let (mut bytes, mut index) = (0, 0);
    while index < members.len() {
        bytes += if members[index].group == group { members[index].shape.size } else { 0 };
        index += 1;
    }
    column_width(bytes)
}

/// The sum of the widths of the columns that come before that of a group, and the narrowest of those that are groups.
pub(super) const fn columns_before(members: &[Member], mut group: usize) -> (usize, usize) {
    let (mut bytes, mut narrowest, mut index) = (0, 16, 0);
    while index < members.len() {
        bytes += if members[index].group == 0 { members[index].shape.packed } else { 0 };
        index += 1;
    }
    while group > 1 {
        group -= 1;
        let width = width(members, group);
        bytes += width;
        narrowest = if width != 0 && width < narrowest { width } else { narrowest };
    }
    (bytes, narrowest)
}

impl Shape {
    /// Where the member of a struct at this position lies among the packed columns. It must be in a group.
    pub const fn place_in_group(&self, position: usize) -> Offset {
        let Node::Struct(members) = self.node else { panic!("only a struct has groups") };
        let (Member { group, shape: own, .. }, mut inner, mut index) = (&members[position], 0, 0);
        while index < members.len() {
            let Member { group: its_group, shape: other, .. } = &members[index];
            let is_earlier = other.align > own.align || (other.align == own.align && index < position);
            inner += if *its_group == *group && is_earlier { other.size } else { 0 };
            index += 1;
        }
        Offset {
            packed: columns_before(members, *group).0,
            group: width(members, *group),
            inner,
            ..Offset::ZERO
        }
    }
}
