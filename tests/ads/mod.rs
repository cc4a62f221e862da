//! Native Ads, through `import` and GraphQL. Times are seconds after the first block.

mod market;
mod operations;

mod hiding;
mod lifecycle;
mod lists;
mod money;
mod random_steps;
mod refusals;
mod slots;

mod prelude {
    pub use super::market::*;
    pub use super::operations::*;
    pub use crate::hivemind::prelude::*;
}
