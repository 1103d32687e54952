//! The checks on the order and spacing of instructions. They know nothing of the values computed.

mod hazards;
mod rdna_hazards;
mod wait_states;
mod waits;

pub use hazards::{Cleared, History};
pub use waits::{Stream, Waits};
