//! What stands for the instructions that a pass has removed.

use bcforge_ir::{Body, InstId, Value};
use cranelift_entity::SecondaryMap;

/// A replacement may be replaced in turn, but never by itself: passes only look at reachable code.
#[derive(Default)]
pub(crate) struct Replacements {
    values: SecondaryMap<InstId, Option<Value>>,
    any: bool,
}

impl Replacements {
    pub fn set(&mut self, inst: InstId, value: Value) {
        self.values[inst] = Some(value);
        self.any = true;
    }

    #[inline]
    fn next(&self, value: Value) -> Option<Value> {
        self.values[value.as_inst()?]
    }

    /// What stands for a value now. This shortens the chain that it follows.
    #[inline]
    pub fn resolve(&mut self, mut value: Value) -> Value {
        let mut end = value;
        while let Some(next) = self.next(end) {
            end = next;
        }
        while let Some(inst) = value.as_inst().filter(|_| value != end) {
            value = self.values[inst].replace(end).unwrap_or(end);
        }
        end
    }

    /// Brings the operands of one instruction up to date.
    #[inline]
    pub fn update(&mut self, body: &mut Body, inst: InstId) {
        if self.any {
            body.operands_mut(inst).iter_mut().for_each(|operand| *operand = self.resolve(*operand));
        }
    }

    /// Brings the whole body up to date, and says whether anything was replaced.
    pub fn apply(mut self, body: &mut Body) -> bool {
        if self.any {
            body.map_values(|value| self.resolve(value));
        }
        self.any
    }
}
