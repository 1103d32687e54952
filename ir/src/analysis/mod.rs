//! Analyses of control flow. Each is a snapshot: after changing edges, compute it again.

mod cfg;
mod dominators;

pub use cfg::Cfg;
pub use dominators::Dominators;
