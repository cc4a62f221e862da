//! From a range of an index to a page and its cursors, for every kind of list.

pub mod cursor;
pub mod pager;
pub mod scan;
