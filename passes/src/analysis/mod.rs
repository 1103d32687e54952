//! What the passes need to know. Each analysis is a snapshot, computed again when it is needed.

pub(crate) mod alias;
pub(crate) mod call_graph;
mod effects;
pub(crate) mod loops;
pub(crate) mod low_zeros;
pub(crate) mod users;
